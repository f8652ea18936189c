//! Removing snapshots from a slot. It writes nothing, so it works on a full disk.

use std::collections::HashSet;
use std::io;

use super::folder::{Folder, Found};
use super::names::SlotFile;
use super::record::{Record, damage};
use super::seal::Seal;
use super::{Shelf, Survey};
use crate::Result;
use crate::disk::Access;

impl Shelf {
    /// Empties a slot. At every step it reads as it did before, or as empty.
    pub fn delete(&mut self, survey: &Survey) -> Result<()> {
        let folder = &survey.folder;
        self.distrust(&folder.dir);
        self.seen.remove(&folder.dir);
        self.prepare_removal(survey)?;
        let head_record = survey.records.first();
        let is_head = |player: u32| head_record.is_some_and(|head| head.player == player);
        let players = |of_head| {
            folder
                .players
                .iter()
                .filter(move |(id, _)| is_head(**id) == of_head)
        };
        let head: Vec<_> = players(true).map(|(_, found)| found).collect();
        let others: Vec<_> = players(false).map(|(_, found)| found).collect();
        let seal: Vec<_> = folder.seal.iter().collect();

        // The head goes after the other records, or an older snapshot would show in its place.
        let order = if survey.lost_record().is_some() {
            // The seal is what shows the damage.
            [others, head, seal]
        } else if survey
            .seal
            .zip(head_record)
            .is_some_and(|(seal, head)| seal.record == head.id())
        {
            // The head's data is unchecked, and without the seal, damage to it would look like a torn save.
            [others, seal, head]
        } else {
            // The head may be only in the cache, and a stale seal would mourn the record before it.
            [seal, others, head]
        };
        for group in order.iter().filter(|group| !group.is_empty()) {
            self.remove_durably(folder, group)?;
        }

        // The slot is gone. What another program holds or put here stays, and is never read.
        let mut levels: Vec<_> = folder.levels.iter().collect();
        levels.sort_unstable_by_key(|(id, _)| **id);
        for (_, found) in levels {
            let _ = self.files.remove(&folder.path(found));
        }
        let _ = self.files.0.remove_dir(&folder.dir);
        Ok(())
    }

    /// Removes some of a slot's records, and the level files that only they name.
    pub fn remove_records(
        &mut self,
        survey: &Survey,
        doomed: impl Fn(&Record) -> bool,
    ) -> Result<()> {
        let folder = &survey.folder;
        let (doomed, kept): (Vec<&Record>, Vec<&Record>) =
            survey.records.iter().partition(|record| doomed(record));
        if doomed.is_empty() {
            return Ok(());
        }
        self.distrust(&folder.dir);
        self.prepare_removal(survey)?;
        let needed: HashSet<u64> = self.level_files(&kept)?.into_iter().collect();
        let unused = self
            .level_files(&doomed)?
            .into_iter()
            .filter(|id| !needed.contains(id));

        if survey
            .seal
            .is_some_and(|seal| doomed.iter().any(|record| record.id() == seal.record))
        {
            self.remove_durably(folder, &Vec::from_iter(&folder.seal))?;
        }
        let players: Vec<_> = doomed
            .iter()
            .filter_map(|record| folder.players.get(&record.player))
            .collect();
        self.remove_durably(folder, &players)?;
        for found in unused.filter_map(|id| folder.levels.get(&id)) {
            let _ = self.files.remove(&folder.path(found));
        }
        Ok(())
    }

    /// The level files that some records name, as far as their lists can still be read.
    pub(super) fn level_files(&self, records: &[&Record]) -> Result<Vec<u64>> {
        let mut ids = Vec::new();
        for record in records {
            let rows = damage(record.rows(&self.files))?.unwrap_or_default();
            ids.extend(rows.iter().filter_map(|row| row.file));
        }
        Ok(ids)
    }

    /// Leaves nothing that could stand in for a file that goes next: no twin, and no record that a
    /// killed run removed or wrote over only in the cache, for a power cut to bring back.
    fn prepare_removal(&mut self, survey: &Survey) -> Result<()> {
        let folder = &survey.folder;
        self.remove_twins(folder)?;
        if !folder.players.is_empty() || !folder.levels.is_empty() || folder.seal.is_some() {
            self.files.sync_dir(&folder.dir)?;
        }
        let [head, _, ..] = &survey.records[..] else {
            return Ok(());
        };
        let is_sealed = |seal: Seal| seal.record.generation >= head.id().generation;
        if survey.seal.is_some_and(is_sealed) {
            return Ok(());
        }
        let cursor = self.files.write_to(&head.path, Access::Write)?;
        self.files.sync(&[cursor.file], &head.path)
    }

    /// Goes before any other removal, which would put a twin in the removed file's place.
    pub(super) fn remove_twins(&mut self, folder: &Folder) -> Result<()> {
        // The copy that counts may be only in the cache, and so may its name.
        let mut unneeded = Vec::new();
        for (file, twins) in &folder.twins {
            match *file {
                SlotFile::Level(id) if !self.sync_level(folder, id) => {}
                _ => unneeded.extend(twins),
            }
        }
        if !unneeded.is_empty() {
            self.files.sync_dir(&folder.dir)?;
        }
        unneeded
            .iter()
            .try_for_each(|found| self.files.remove(&folder.path(found)))
    }

    /// Whether a level file is now as durable as it can be made. A read-only one cannot be synced.
    fn sync_level(&mut self, folder: &Folder, id: u64) -> bool {
        let disk = &self.files.0;
        let sync = |found| disk.sync_files(&[&*disk.open(&folder.path(found), Access::Write)?]);
        if let Some(Err(cause)) = folder.levels.get(&id).map(sync)
            && cause.kind() != io::ErrorKind::PermissionDenied
        {
            self.unsyncable.insert(id);
        }
        !self.unsyncable.contains(&id)
    }

    fn remove_durably(&self, folder: &Folder, group: &[&Found]) -> Result<()> {
        group
            .iter()
            .try_for_each(|found| self.files.remove(&folder.path(found)))?;
        self.files.sync_dir(&folder.dir)
    }
}
