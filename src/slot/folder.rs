//! The library's own files in a slot's folder. Every other file is invisible.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashMapExt};

use super::Files;
use super::blob::check_level_file;
use super::index::Row;
use super::names::{SlotFile, level_file_name};
use super::record::damage;
use super::wire::damaged;
use crate::Result;
use crate::disk::Metadata;

#[derive(Clone, PartialEq)]
pub(super) struct Found {
    pub name: OsString,
    pub metadata: Metadata,
}

#[derive(Clone, Default, PartialEq)]
pub(crate) struct Folder {
    pub(super) dir: PathBuf,
    pub(super) players: BTreeMap<u32, Found>,
    pub(super) levels: HashMap<u64, Found>,
    pub(super) seal: Option<Found>,
    /// Second copies of the seal or a level, as under a name in other letter case.
    pub(super) twins: BTreeMap<SlotFile, Vec<Found>>,
}

impl Folder {
    pub fn scan(files: &Files, dir: &Path) -> Result<Self> {
        let names = files.list(dir)?;
        let levels = HashMap::with_capacity(names.len());
        let mut folder = Self {
            dir: dir.into(),
            levels,
            ..Self::default()
        };
        for (name, metadata) in names.into_iter().filter(|(_, metadata)| !metadata.is_dir) {
            if let Some(file) = name.to_str().and_then(SlotFile::parse)
                && let Some(twin) = folder.add(file, Found { name, metadata })
            {
                folder.twins.entry(file).or_default().push(twin);
            }
        }
        folder.choose_among_twins(files)?;
        Ok(folder)
    }

    /// Returns the file that is left over, if another has the same place.
    fn add(&mut self, file: SlotFile, found: Found) -> Option<Found> {
        match file {
            // A player file is written over, so either twin may be the newer save. Both are read.
            SlotFile::Player(mut id) => {
                while self.players.contains_key(&id) {
                    id = id.wrapping_add(crc32fast::hash(found.name.as_encoded_bytes()) | 1);
                }
                self.players.insert(id, found)
            }
            SlotFile::Level(id) => self.levels.insert(id, found),
            // Lower case wins, in whatever order the folder is listed.
            SlotFile::Seal => match &self.seal {
                Some(seal) if seal.name > found.name => Some(found),
                _ => self.seal.replace(found),
            },
        }
    }

    /// Of a level file's copies, a whole one counts, and lower case first.
    fn choose_among_twins(&mut self, files: &Files) -> Result<()> {
        for (file, copies) in &mut self.twins {
            let SlotFile::Level(id) = *file else { continue };
            copies.extend(self.levels.remove(&id));
            copies.sort_unstable_by(|one, other| other.name.cmp(&one.name));
            let mut chosen = 0;
            for (at, copy) in copies.iter().enumerate() {
                if damage(check_level_file(files, &self.dir.join(&copy.name)))?.is_ok() {
                    chosen = at;
                    break;
                }
            }
            self.levels.insert(id, copies.remove(chosen));
        }
        Ok(())
    }

    pub(super) fn path(&self, found: &Found) -> PathBuf {
        self.dir.join(&found.name)
    }

    /// Where a level file is, or where it should be.
    pub(super) fn level_path(&self, row: &Row, id: u64) -> PathBuf {
        match self.levels.get(&id) {
            Some(found) => self.path(found),
            None => self.dir.join(level_file_name(&row.name, id)),
        }
    }

    /// Checks that a row's level file, if it has one, is there and long enough.
    pub(super) fn check_size(&self, row: &Row) -> Result<()> {
        let Some(id) = row.file else { return Ok(()) };
        let cause = match self.levels.get(&id) {
            None => "the file is missing",
            Some(found) if found.metadata.len < row.level_file_len() => "the file is cut short",
            Some(_) => return Ok(()),
        };
        Err(row.section.blame(&row.name)(
            damaged(cause).in_file(self.level_path(row, id)),
        ))
    }

    /// Sums up which level files are here and how long they are, in any order.
    pub(super) fn level_digest(&self) -> u32 {
        let digest = |(id, found): (&u64, &Found)| {
            crc32fast::hash([id.to_le_bytes(), found.metadata.len.to_le_bytes()].as_flattened())
        };
        self.levels.iter().map(digest).fold(0, u32::wrapping_add)
    }

    /// Notes a file that has just been written and closed.
    pub(super) fn look_at(&self, files: &Files, name: OsString) -> Result<Found> {
        let path = self.dir.join(&name);
        let metadata = files.metadata(&path)?;
        let metadata =
            metadata.ok_or_else(|| damaged("the file vanished as it was written").in_file(path))?;
        Ok(Found { name, metadata })
    }
}
