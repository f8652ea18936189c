//! Copying a snapshot into a slot, atomically, writing only what the slot lacks.
//!
//! `docs/durability.md` has the argument for the order of these steps.

use std::ffi::OsString;
use std::path::Path;

use foldhash::{HashSet, HashSetExt};

use super::base::{Base, Kept};
use super::blob::level_head;
use super::files::Output;
use super::folder::Folder;
use super::index::{PlayerFile, Row};
use super::names::{level_file_name, player_file_name};
use super::record::Record;
use super::shelf::Verified;
use super::{Entry, Shelf, Snapshot, Survey};
use crate::disk::{Access, File};
use crate::{Error, ErrorKind, Result};

/// How many files are held open to be synced together.
pub(super) const FILES_PER_SYNC: usize = 64;
static ZEROS: [u8; 4096] = [0; 4096];

/// How a slot's levels are spread over files. Either layout loads whichever is configured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// Each level that the player has left has its own file, and a save writes only what changed.
    #[default]
    FilePerLevel,
    /// A slot is three files however many levels it has, and every save writes them all.
    Packed,
}

/// The files that a commit has begun to write.
#[derive(Default)]
struct Begun {
    levels: Vec<OsString>,
    player: Option<OsString>,
}

impl Shelf {
    /// Commits `snapshot` to `dir`. Unless the slot is warm, `guard` sees it first and may refuse.
    pub fn commit(
        &mut self,
        dir: &Path,
        snapshot: &Snapshot,
        layout: Layout,
        guard: impl FnOnce(&mut Self, &Survey) -> Result<()>,
    ) -> Result<()> {
        // Taken out, so that any failure from here on leaves the slot cold.
        let warm = self.warm.remove(dir);
        let mut verified = self.verified.remove(dir).unwrap_or_default();
        let folder = Folder::scan(&self.files, dir)?;
        let mut base = match warm.filter(|warm| warm.still_holds(&folder, snapshot)) {
            Some(warm) => warm.into_base()?,
            None => {
                let survey = Survey::of_scanned(&self.files, folder)?;
                guard(self, &survey)?;
                self.cold_base(survey, &mut verified)?
            }
        };

        // From here on the record may be in the slot, even if the commit fails.
        self.seen.insert(dir.into(), base.lineage.clone());
        let mut begun = Begun::default();
        let written = self.write_snapshot(&mut base, snapshot, layout, &mut verified, &mut begun);
        let head = written.map_err(|error| {
            let error = self.explain_full_disk(error, dir);
            let _ = self.undo(dir, begun);
            error
        })?;

        // The save is durable. Failing to tidy up only makes the next commit cold.
        if let Ok(warm) = self.tidy(base, head, &mut verified) {
            self.warm.insert(dir.into(), warm);
        }
        self.verified.insert(dir.into(), verified);
        Ok(())
    }

    fn write_snapshot(
        &mut self,
        base: &mut Base,
        snapshot: &Snapshot,
        layout: Layout,
        verified: &mut Verified,
        begun: &mut Begun,
    ) -> Result<Kept> {
        let (rows, lacking) = self.place_entries(base, snapshot, layout, verified);
        let file = PlayerFile::new(base.lineage.clone(), snapshot, &rows)?;
        let level_bytes: u64 = lacking
            .iter()
            .map(|(at, _)| rows[*at].content.stored_len as u64)
            .sum();
        self.meter.expect(level_bytes + file.header.inline_len);

        self.write_levels(&base.folder, &rows, &lacking, begun)?;
        for ((at, _), name) in lacking.iter().zip(&begun.levels) {
            let found = base.folder.look_at(&self.files, name.clone())?;
            base.folder
                .levels
                .extend(rows[*at].file.map(|id| (id, found)));
            verified.note(&base.folder, &rows[*at]);
        }
        let record = self.write_player(base, &file, begun)?;
        Ok(Kept { record, rows })
    }

    /// Decides where each entry goes. Also lists, by row, the levels that need a new file.
    fn place_entries<'a>(
        &mut self,
        base: &Base,
        snapshot: &'a Snapshot,
        layout: Layout,
        verified: &Verified,
    ) -> (Vec<Row>, Vec<(usize, &'a Entry)>) {
        let (mut rows, mut lacking) = (Vec::new(), Vec::new());
        let mut taken = HashSet::with_capacity(base.folder.levels.len());
        let mut foreign = Vec::new();
        for (section, name, entry) in snapshot.entries() {
            let mut row = Row::inline(section, name, entry);
            if layout == Layout::FilePerLevel {
                if let Some(old) = base
                    .reusable(&row, rows.len(), verified)
                    .filter(|old| old.file.is_some_and(|id| !self.unsyncable.contains(&id)))
                    .filter(|old| taken.insert(old.file))
                {
                    (row.content, row.file) = (old.content, old.file);
                    foreign.extend((!base.is_warm).then_some((rows.len(), entry)));
                } else if !snapshot.is_in_play(section, name) {
                    lacking.push((rows.len(), entry));
                }
            }
            rows.push(row);
        }
        // Another program may have copied these here moments ago, without a sync.
        for group in foreign.chunks(FILES_PER_SYNC) {
            if self
                .sync_existing(&base.folder, group.iter().map(|(at, _)| &rows[*at]))
                .is_err()
            {
                self.unsyncable
                    .extend(group.iter().filter_map(|(at, _)| rows[*at].file));
                lacking.extend(group);
            }
        }
        for &(at, entry) in &lacking {
            let ids = std::iter::repeat_with(|| {
                u64::from(self.machine) << 32 | self.ids.for_commit() >> 32
            });
            rows[at].file = ids
                .into_iter()
                .find(|&id| !base.folder.levels.contains_key(&id) && taken.insert(Some(id)));
            rows[at].content = entry.blob.pack().content;
        }
        (rows, lacking)
    }

    fn sync_existing<'a>(
        &self,
        folder: &Folder,
        rows: impl Iterator<Item = &'a Row>,
    ) -> Result<()> {
        let paths = rows.filter_map(|row| Some(folder.level_path(row, row.file?)));
        let open = paths.map(|path| Ok(self.files.write_to(&path, Access::Write)?.file));
        self.files
            .sync(&open.collect::<Result<Vec<_>>>()?, &folder.dir)
    }

    fn write_levels(
        &self,
        folder: &Folder,
        rows: &[Row],
        lacking: &[(usize, &Entry)],
        begun: &mut Begun,
    ) -> Result<()> {
        for group in lacking.chunks(FILES_PER_SYNC) {
            let open = group
                .iter()
                .map(|&(at, entry)| self.write_level(&folder.dir, &rows[at], entry, begun));
            self.files
                .sync(&open.collect::<Result<Vec<_>>>()?, &folder.dir)?;
        }
        // The record names these files, so their names must reach the disk before it does.
        if lacking.is_empty() {
            Ok(())
        } else {
            self.files.sync_dir(&folder.dir)
        }
    }

    fn write_level(
        &self,
        dir: &Path,
        row: &Row,
        entry: &Entry,
        begun: &mut Begun,
    ) -> Result<Box<dyn File>> {
        let stored = entry
            .blob
            .pack()
            .stored()
            .map_err(row.section.blame(&row.name))?;
        let name = level_file_name(&row.name, row.file.unwrap_or_default());
        let path = dir.join(&name);
        let mut cursor = self.files.write_to(&path, Access::Create)?;
        begun.levels.push(name.into());
        let mut out = Output::new(&mut cursor, &path, row.level_file_len());
        out.put(&level_head(&row.content))?;
        out.put(&stored)?;
        out.finish()?;
        self.meter.advance(stored.len() as u64);
        Ok(cursor.file)
    }

    /// The commit itself: a torn player file fails its checksums, and a whole one is the new head.
    fn write_player(&self, base: &Base, file: &PlayerFile, begun: &mut Begun) -> Result<Record> {
        let folder = &base.folder;
        let spare = base
            .spare
            .and_then(|player| Some((player, folder.players.get(&player)?)));
        // A file that another program holds is left for the tidying.
        let reopened = spare.and_then(|(player, found)| {
            let cursor = self
                .files
                .write_to(&folder.path(found), Access::Write)
                .ok()?;
            Some((player, found.name.clone(), cursor, Some(found.metadata.len)))
        });
        let (player, name, mut cursor, old_len) = match reopened {
            Some(reopened) => reopened,
            None => {
                let mut ids = std::iter::repeat_with(|| self.ids.for_commit() as u32);
                let player = ids
                    .find(|id| !folder.players.contains_key(id))
                    .unwrap_or_default();
                let name = OsString::from(player_file_name(player));
                (
                    player,
                    name.clone(),
                    self.files
                        .write_to(&folder.dir.join(name), Access::Create)?,
                    None,
                )
            }
        };
        let path = folder.dir.join(&name);
        begun.player = Some(name);

        // A sync is much cheaper when the length stays the same, so a file that grows gets room to spare.
        let len = file.len();
        let spare_pages = if old_len.is_some_and(|old| old < len) {
            len.min(8 << 20) / 16 / ZEROS.len() as u64 + 1
        } else {
            0
        };
        let padded_len = len + spare_pages * ZEROS.len() as u64;
        let mut out = Output::new(&mut cursor, &path, padded_len);
        file.write(&mut out, &self.meter)?;
        (0..spare_pages).try_for_each(|_| out.put(&ZEROS))?;
        out.finish()?;
        let mut file_len = padded_len.max(old_len.unwrap_or(0));
        if file_len > 2 * (len + ZEROS.len() as u64) {
            cursor
                .file
                .set_len(len)
                .map_err(|cause| Error::io("shorten the file", &path, cause))?;
            file_len = len;
        }
        self.files.sync(&[cursor.file], &path)?;
        if old_len.is_none() {
            self.files.sync_dir(&folder.dir)?;
        }
        Ok(Record {
            player,
            path,
            file_len,
            header: file.header.clone(),
            index_at: file.index_at,
        })
    }

    /// Stops at the first failure: while the record may be on the disk, so must its levels be.
    fn undo(&self, dir: &Path, begun: Begun) -> Result<()> {
        if let Some(name) = begun.player {
            self.files.remove(&dir.join(name))?;
            self.files.sync_dir(dir)?;
        }
        begun
            .levels
            .iter()
            .try_for_each(|name| self.files.remove(&dir.join(name)))
    }

    fn explain_full_disk(&self, error: Error, dir: &Path) -> Error {
        match (error.kind() == ErrorKind::DiskFull).then(|| self.files.0.free_space(dir)) {
            Some(Ok(free)) => error.advise(format_args!(
                "the disk has {free} bytes free, so make room and save again"
            )),
            _ => error,
        }
    }
}
