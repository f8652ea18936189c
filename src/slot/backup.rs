//! Keeping a slot's files, exactly as they are, before something replaces them.

use std::io;
use std::path::{Path, PathBuf};

use super::commit::FILES_PER_SYNC;
use super::folder::{Folder, Found};
use super::seal::Seal;
use super::wire::Put;
use super::{Record, Shelf, Survey};
use crate::disk::{Access, File};
use crate::{Error, Result};

impl Shelf {
    /// Durably copies one record and its levels, or with `None` all of the slot's files, to a new
    /// folder in `backups` whose name starts with `label`. Damaged files are copied too.
    pub fn back_up(
        &mut self,
        survey: &Survey,
        record: Option<&Record>,
        backups: &Path,
        label: &str,
    ) -> Result<PathBuf> {
        let from = &survey.folder;
        let (mut levels, players, seal): (Vec<&Found>, Vec<&Found>, _) = match record {
            Some(record) => {
                let levels = self.level_files(&[record])?;
                let levels = levels.iter().filter_map(|id| from.levels.get(id)).collect();
                (
                    levels,
                    Vec::from_iter(from.players.get(&record.player)),
                    None,
                )
            }
            None => (
                from.levels.values().collect(),
                from.players.values().collect(),
                from.seal.as_ref(),
            ),
        };
        levels.sort_unstable_by_key(|found| &found.name);
        let groups = [levels, players, Vec::from_iter(seal)];

        // Named after the files, so that a save that fails again and again keeps one backup.
        let mut identity = Vec::new();
        for found in groups.iter().flatten() {
            identity.put(found.name.as_encoded_bytes());
            identity.put_u64(found.metadata.revision);
        }
        let dir = backups.join(format!(
            "{label}.{:016x}",
            twox_hash::XxHash3_128::oneshot(&identity) as u64
        ));

        self.delete(&Survey::of_folder(&self.files, &dir)?)?;
        if let Err(error) = self.copy_groups(from, &groups, &dir) {
            let _ = Survey::of_folder(&self.files, &dir).and_then(|partial| self.delete(&partial));
            return Err(error.context("cannot keep a backup, so nothing was replaced"));
        }
        if let Some(record) = record {
            let copy = Folder::scan(&self.files, &dir);
            let _ = copy.and_then(|mut copy| Seal::write(&self.files, &mut copy, record));
        }
        Ok(dir)
    }

    /// Each group is durable before the next, so that a record never stands without its levels.
    fn copy_groups(&mut self, from: &Folder, groups: &[Vec<&Found>], dir: &Path) -> Result<()> {
        self.make_reachable(dir)?;
        self.meter.expect(
            groups
                .iter()
                .flatten()
                .map(|found| found.metadata.len)
                .sum(),
        );
        for group in groups.iter().filter(|group| !group.is_empty()) {
            for some in group.chunks(FILES_PER_SYNC) {
                let copies = some
                    .iter()
                    .map(|found| self.copy_file(&from.path(found), &dir.join(&found.name)));
                self.files.sync(&copies.collect::<Result<Vec<_>>>()?, dir)?;
            }
            self.files.sync_dir(dir)?;
        }
        Ok(())
    }

    fn copy_file(&self, from: &Path, to: &Path) -> Result<Box<dyn File>> {
        let mut original = io::BufReader::with_capacity(256 << 10, self.files.read_from(from, 0)?);
        let mut copy = self.files.write_to(to, Access::Create)?;
        let len = io::copy(&mut original, &mut copy)
            .map_err(|cause| Error::io("copy the file", from, cause))?;
        self.meter.advance(len);
        Ok(copy.file)
    }
}
