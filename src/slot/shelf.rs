//! What one writer knows of the slots under its root, and loading from them.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::{HashMap, HashSet};
use portable_atomic::AtomicU64;
use twox_hash::XxHash3_128;

use super::base::Warm;
use super::blob::Packed;
use super::chunk::Content;
use super::folder::Folder;
use super::index::Row;
use super::lineage::Lineage;
use super::snapshot::THUMBNAIL;
use super::{Entry, Files, Record, Section, Snapshot, Staging, Survey};
use crate::Result;
use crate::disk::Metadata;

/// How much of a loaded snapshot's globals and current level is kept in memory, compressed.
const RESIDENT_BYTES: usize = 16 << 20;

/// Numbers that have not been used before, the same on every platform for one seed.
pub(crate) struct Ids {
    seed: Vec<u8>,
    drawn: [AtomicU64; 3],
}

impl Ids {
    pub fn new(seed: Vec<u8>) -> Arc<Self> {
        Arc::new(Self {
            seed,
            drawn: Default::default(),
        })
    }

    /// Each use has its own series, so that no saved byte depends on how threads interleave.
    fn draw(&self, series: usize) -> u64 {
        let count = self.drawn[series].fetch_add(1, Relaxed);
        XxHash3_128::oneshot_with_seed(count * 3 + series as u64, &self.seed) as u64
    }

    pub fn for_commit(&self) -> u64 {
        self.draw(0)
    }

    pub fn for_playthrough(&self) -> u64 {
        self.draw(1)
    }

    pub fn scratch(&self) -> u64 {
        self.draw(2)
    }
}

/// Counts the stored bytes that the work under way has moved, and expects to.
#[derive(Default)]
pub(crate) struct Meter {
    done: AtomicU64,
    total: AtomicU64,
}

impl Meter {
    pub fn reset(&self) {
        self.total.store(0, Relaxed);
        self.done.store(0, Relaxed);
    }

    pub fn expect(&self, bytes: u64) {
        self.total.fetch_add(bytes, Relaxed);
    }

    pub fn advance(&self, bytes: u64) {
        self.done.fetch_add(bytes, Relaxed);
    }

    pub fn done_and_total(&self) -> (u64, u64) {
        let total = self.total.load(Relaxed);
        (self.done.load(Relaxed).min(total), total)
    }
}

/// The level files of one slot that this run has read or written whole, as they were then.
#[derive(Default)]
pub(super) struct Verified(HashMap<u64, (Metadata, Content)>);

impl Verified {
    fn mark(folder: &Folder, row: &Row) -> Option<(u64, (Metadata, Content))> {
        let id = row.file?;
        Some((id, (folder.levels.get(&id)?.metadata, row.content)))
    }

    pub fn holds(&self, folder: &Folder, row: &Row) -> bool {
        Self::mark(folder, row).is_some_and(|(id, mark)| self.0.get(&id) == Some(&mark))
    }

    pub fn note(&mut self, folder: &Folder, row: &Row) {
        self.0.extend(Self::mark(folder, row));
    }

    pub fn forget(&mut self, id: u64) {
        self.0.remove(&id);
    }
}

/// The slots under one root. Every change to them goes through the one shelf, in turn.
pub(crate) struct Shelf {
    pub(super) files: Files,
    pub(super) root: PathBuf,
    /// Marks the level files that this machine wrote, and so may remove when nothing names them.
    pub(super) machine: u32,
    pub(super) ids: Arc<Ids>,
    pub(super) meter: Arc<Meter>,
    pub(super) warm: HashMap<PathBuf, Warm>,
    pub(super) verified: HashMap<PathBuf, Verified>,
    /// Level files whose sync failed. A second sync would succeed without writing them.
    pub(super) unsyncable: HashSet<u64>,
    /// The record that this run last loaded from or committed to each slot.
    pub(super) seen: HashMap<PathBuf, Lineage>,
    pub(super) root_is_durable: bool,
}

impl Shelf {
    pub fn new(
        files: Files,
        root: PathBuf,
        machine: u32,
        ids: Arc<Ids>,
        meter: Arc<Meter>,
    ) -> Self {
        let (warm, verified) = Default::default();
        Self {
            files,
            root,
            machine,
            ids,
            meter,
            warm,
            verified,
            unsyncable: HashSet::default(),
            seen: HashMap::default(),
            root_is_durable: false,
        }
    }

    /// Makes the next commit to `dir` survey it first.
    pub fn cool(&mut self, dir: &Path) {
        self.warm.remove(dir);
    }

    /// Makes the next commit to `dir` read every file that it would rely on.
    pub fn distrust(&mut self, dir: &Path) {
        self.cool(dir);
        self.verified.remove(dir);
    }

    /// Whether a record has come into `dir` from elsewhere since this run last loaded or saved it.
    pub fn has_arrived(&self, dir: &Path, record: &Record) -> bool {
        self.seen
            .get(dir)
            .is_some_and(|seen| !seen.includes(record.id()))
    }

    /// Checks a record's entries and brings them out of the slot, which may then change or go.
    pub fn load(
        &mut self,
        survey: &Survey,
        record: &Record,
        staging: &Arc<Staging>,
    ) -> Result<Snapshot> {
        let loaded = self.fetch(&survey.folder, record, staging);
        let snapshot = loaded.inspect_err(|_| self.distrust(survey.dir()))?;
        self.seen
            .insert(survey.dir().into(), record.header.lineage.clone());
        Ok(snapshot)
    }

    fn fetch(
        &mut self,
        folder: &Folder,
        record: &Record,
        staging: &Arc<Staging>,
    ) -> Result<Snapshot> {
        let rows = record.rows(&self.files)?;
        self.meter
            .expect(rows.iter().map(|row| row.content.stored_len as u64).sum());
        let verified = self.verified.entry(folder.dir.clone()).or_default();
        let mut snapshot = record.without_entries();
        let mut batch = staging.batch();
        let mut room = RESIDENT_BYTES;
        for (row, entry) in record.entries(&self.files, folder, &rows) {
            self.meter.advance(row.content.stored_len as u64);
            if row.key() == (Section::Attachment, THUMBNAIL) {
                continue;
            }
            let staged = staging.find(row.content.hash);
            if staged.is_none() || !verified.holds(folder, row) {
                read_into_memory(&entry).map_err(row.section.blame(&row.name))?;
                verified.note(folder, row);
            }
            let stays =
                snapshot.is_in_play(row.section, &row.name) && row.content.stored_len <= room;
            match staged {
                Some(staged) => entry.blob.move_to(staged),
                None if stays => room -= row.content.stored_len,
                None => batch.spill(&entry),
            }
            snapshot.insert(row.section, row.name.clone(), entry);
        }
        Ok(snapshot)
    }

    /// Creates a slot's folder, and makes every name from it up to the filesystem's top durable.
    pub(super) fn make_reachable(&mut self, dir: &Path) -> Result<()> {
        self.root_is_durable &= self.files.metadata(&self.root)?.is_some();
        self.files.create_dir_all(dir)?;
        for parent in dir
            .ancestors()
            .skip(1)
            .take_while(|parent| parent.starts_with(&self.root))
        {
            self.files.sync_dir(parent)?;
        }
        if !self.root_is_durable {
            // A killed run may have created any of these. One that we may not sync, we did not create.
            for parent in self
                .root
                .ancestors()
                .skip(1)
                .filter(|parent| !parent.as_os_str().is_empty())
            {
                use std::io::ErrorKind::{PermissionDenied, ReadOnlyFilesystem};
                match self.files.0.sync_dir(parent) {
                    Err(cause)
                        if !matches!(cause.kind(), PermissionDenied | ReadOnlyFilesystem) =>
                    {
                        return Err(crate::Error::io("sync the folder", parent, cause));
                    }
                    _ => {}
                }
            }
            self.root_is_durable = true;
        }
        Ok(())
    }
}

fn read_into_memory(entry: &Entry) -> Result<()> {
    let packed = entry.blob.pack();
    entry
        .blob
        .move_to(Packed::in_memory(packed.content, packed.stored()?));
    Ok(())
}
