//! What a commit builds on in a slot, and what it leaves there for the next.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::folder::Folder;
use super::index::Row;
use super::lineage::{Lineage, RecordId};
use super::record::{Record, damage};
use super::seal::Seal;
use super::shelf::Verified;
use super::{Shelf, Snapshot, Survey};
use crate::Result;
use crate::disk::Access;

/// A record whose every file is sound.
pub(super) struct Kept {
    pub record: Record,
    pub rows: Vec<Row>,
}

/// A slot as this process's last commit left it. It counts only while the folder is unchanged.
pub(super) struct Warm {
    folder: Folder,
    head: Kept,
    previous: Option<Kept>,
}

/// What a commit builds on.
pub(super) struct Base {
    pub folder: Folder,
    pub lineage: Lineage,
    /// The snapshot that stays beside the new one.
    previous: Option<Kept>,
    /// The rows of the valid records that go.
    dropped: Vec<Vec<Row>>,
    /// The player file to write over.
    pub spare: Option<u32>,
    pub is_warm: bool,
}

impl Shelf {
    /// Makes the disk agree with what was read from the cache, and finds what is sound.
    pub(super) fn cold_base(&mut self, survey: Survey, verified: &mut Verified) -> Result<Base> {
        let Survey {
            mut folder,
            records,
            invalid,
            seal,
            torn_seal,
            ..
        } = survey;
        let newest = records
            .iter()
            .map(Record::id)
            .chain(seal.map(|seal| seal.record))
            .max();
        let id = RecordId::after(newest.map_or(0, |id| id.generation), self.ids.for_commit());
        let id = id.map_err(|error| error.in_file(&folder.dir))?;
        let lineage = Lineage::new(id, records.iter().map(|record| &record.header.lineage));

        self.make_reachable(&folder.dir)?;
        self.remove_twins(&folder)?;
        folder.twins.clear();
        // A file that reads as torn may be whole on the disk, and come back after a power cut.
        let torn_seal = torn_seal.and_then(|_| folder.seal.take());
        let torn: Vec<_> = invalid
            .iter()
            .filter_map(|(player, _)| folder.players.remove(player))
            .collect();
        for found in torn.iter().chain(&torn_seal) {
            self.files.remove(&folder.path(found))?;
        }
        // A killed run may have left a record that is only in the cache.
        for record in &records {
            let file = self.files.write_to(&record.path, Access::Write);
            let _ = file.and_then(|cursor| self.files.sync(&[cursor.file], &record.path));
        }
        self.files.sync_dir(&folder.dir)?;

        let (mut previous, mut dropped) = (None, Vec::new());
        for record in records {
            let Ok(rows) = damage(record.rows(&self.files))? else {
                continue;
            };
            if previous.is_none() && self.is_sound(&folder, &record, &rows, verified)? {
                previous = Some(Kept { record, rows });
            } else {
                dropped.push(rows);
            }
        }
        Ok(Base {
            folder,
            lineage,
            previous,
            dropped,
            spare: None,
            is_warm: false,
        })
    }

    /// Whether a record would load. Notes each level file that it finds whole.
    fn is_sound(
        &self,
        folder: &Folder,
        record: &Record,
        rows: &[Row],
        verified: &mut Verified,
    ) -> Result<bool> {
        let mut is_sound = true;
        for (row, entry) in record.entries(&self.files, folder, rows) {
            if !verified.holds(folder, row) {
                match damage(entry.blob.pack().stored())? {
                    Ok(_) => verified.note(folder, row),
                    Err(_) => is_sound = false,
                }
            }
        }
        Ok(is_sound)
    }

    /// Seals the new head, and removes what neither it nor the previous snapshot needs.
    pub(super) fn tidy(&self, base: Base, head: Kept, verified: &mut Verified) -> Result<Warm> {
        let Base {
            mut folder,
            previous,
            dropped,
            ..
        } = base;
        let kept = || [&head].into_iter().chain(&previous);
        let needed: HashSet<u64> = kept()
            .flat_map(|kept| &kept.rows)
            .filter_map(|row| row.file)
            .collect();
        // Another machine's file that no record here has named may have come ahead of its record.
        let ours = folder
            .levels
            .keys()
            .copied()
            .filter(|id| id >> 32 == u64::from(self.machine));
        let named = dropped.iter().flatten().filter_map(|row| row.file);
        let unused: BTreeSet<u64> = ours
            .chain(named)
            .filter(|id| !needed.contains(id))
            .collect();

        let is_kept = |player: &u32| kept().any(|kept| kept.record.player == *player);
        let mut garbage: Vec<_> = folder
            .players
            .extract_if(.., |player, _| !is_kept(player))
            .map(|(_, found)| found)
            .collect();
        for id in unused {
            verified.forget(id);
            garbage.extend(folder.levels.remove(&id));
        }
        let sealed = Seal::write(&self.files, &mut folder, &head.record);
        let removed: Vec<_> = garbage
            .iter()
            .map(|found| self.files.remove(&folder.path(found)))
            .collect();
        sealed.and(removed.into_iter().collect::<Result<()>>())?;

        let name = head.record.path.file_name().unwrap_or_default().to_owned();
        let found = folder.look_at(&self.files, name)?;
        folder.players.insert(head.record.player, found);
        Ok(Warm {
            folder,
            head,
            previous,
        })
    }
}

impl Warm {
    /// Whether a commit of `snapshot` may build on this, with the folder as it is now.
    pub fn still_holds(&self, folder: &Folder, snapshot: &Snapshot) -> bool {
        self.folder == *folder && !self.head.record.versions().differ_from(&snapshot.versions)
    }

    pub fn into_base(self) -> Result<Base> {
        let Self {
            folder,
            head,
            previous,
        } = self;
        let RecordId { generation, run } = head.record.id();
        let lineage = Lineage::new(
            RecordId::after(generation, run)?,
            [&head.record.header.lineage],
        );
        // Only a file of this run: another machine may have the same older one, and be writing over it.
        let spare = previous
            .as_ref()
            .filter(|kept| kept.record.id().run == run)
            .map(|kept| kept.record.player);
        let dropped = previous.into_iter().map(|kept| kept.rows).collect();
        Ok(Base {
            folder,
            lineage,
            previous: Some(head),
            dropped,
            spare,
            is_warm: true,
        })
    }
}

impl Base {
    /// A level file with this content. It must be named by a valid record: after a kill or a failed
    /// sync, any other can read back perfectly and not be on the disk.
    pub fn reusable(&self, row: &Row, at: usize, verified: &Verified) -> Option<&Row> {
        // While warm, only the head's files are known to have been synced by this run.
        let dropped = self.dropped.iter().filter(|_| !self.is_warm);
        let lists = self.previous.iter().map(|kept| &kept.rows).chain(dropped);
        lists
            .filter_map(|rows| {
                // A row is usually at the same place in the list as it was last time.
                let in_place = rows.get(at).filter(|old| old.key() == row.key());
                let search = || rows.binary_search_by(|old| old.key().cmp(&row.key()));
                in_place.or_else(|| rows.get(search().ok()?))
            })
            .find(|old| old.content.hash == row.content.hash && verified.holds(&self.folder, old))
    }
}
