//! Where running games keep the levels that are not in play. Never synced.
//!
//! Staging only saves memory. What cannot be written here stays in memory, so a full disk stops
//! neither a load nor a journey.

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, Weak};

use super::blob::{Home, Notices, Packed, Source};
use super::chunk::Content;
use super::files::{Cursor, Files};
use super::{Entry, Ids};
use crate::disk::Access;
use crate::lock;

/// A file is freed only when all of its entries are, so none grows far past this.
const FILE_BYTES: u64 = 32 << 20;

pub(crate) struct Staging {
    files: Files,
    /// `None` for a store that may not write.
    dir: Option<PathBuf>,
    ids: Arc<Ids>,
    notices: Arc<Notices>,
    by_hash: Mutex<HashMap<u128, Staged>>,
}

struct Staged {
    content: Content,
    source: Weak<Source>,
    offset: u64,
}

impl Staging {
    pub fn new(files: Files, dir: Option<PathBuf>, ids: Arc<Ids>) -> Arc<Self> {
        Arc::new(Self {
            files,
            dir,
            ids,
            notices: Arc::default(),
            by_hash: Mutex::default(),
        })
    }

    /// Removes what earlier runs left behind.
    pub fn clear(&self) {
        let Some(dir) = &self.dir else { return };
        for (name, _) in self.files.list(dir).unwrap_or_default() {
            if name.as_encoded_bytes().ends_with(b".staged") {
                let _ = self.files.remove(&dir.join(name));
            }
        }
    }

    /// Removes the files that no snapshot uses any more.
    pub fn sweep(&self) {
        let unused = std::mem::take(&mut *lock(&self.notices.unused));
        for path in unused {
            let _ = self.files.remove(&path);
        }
    }

    /// The staged copy of some content, if there is a sound one.
    pub(super) fn find(&self, hash: u128) -> Option<Packed> {
        let mut by_hash = lock(&self.by_hash);
        // Whatever spoilt one staging file may have spoilt them all.
        if self.notices.read_failed.swap(false, Relaxed) {
            by_hash.clear();
        }
        let staged = by_hash.get(&hash)?;
        let source = staged.source.upgrade()?;
        Some(Packed {
            content: staged.content,
            home: Home::Inside(source, staged.offset),
        })
    }

    fn remember(&self, staged: Staged) {
        let mut by_hash = lock(&self.by_hash);
        // Only when full, and leaving as much room again, so that the cost for each entry is constant.
        if by_hash.len() == by_hash.capacity() {
            by_hash.retain(|_, staged| staged.source.strong_count() > 0);
            let live = by_hash.len();
            by_hash.reserve(live);
        }
        by_hash.insert(staged.content.hash, staged);
    }

    pub fn batch(self: &Arc<Self>) -> Batch {
        Batch {
            staging: self.clone(),
            open: None,
        }
    }
}

/// Entries that are staged together, and share files.
pub(crate) struct Batch {
    staging: Arc<Staging>,
    open: Option<(Cursor, Arc<Source>)>,
}

impl Batch {
    /// Moves an entry's bytes out of memory.
    pub fn spill(&mut self, entry: &Entry) {
        let packed = entry.blob.pack();
        if let Home::Memory(stored) = &packed.home
            && let Some(staged) = self.append(packed.content, stored)
        {
            entry.blob.move_to(staged);
        }
    }

    fn append(&mut self, content: Content, stored: &[u8]) -> Option<Packed> {
        let open = self
            .open
            .take()
            .filter(|(file, _)| file.offset < FILE_BYTES);
        let (mut file, source) = open.or_else(|| self.create())?;
        let offset = file.offset;
        file.write_all(stored).ok()?;
        let staged = Staged {
            content,
            source: Arc::downgrade(&source),
            offset,
        };
        self.staging.remember(staged);
        self.open = Some((file, source.clone()));
        Some(Packed {
            content,
            home: Home::Inside(source, offset),
        })
    }

    fn create(&self) -> Option<(Cursor, Arc<Source>)> {
        let Staging {
            files,
            dir,
            ids,
            notices,
            ..
        } = &*self.staging;
        let path = dir.as_ref()?.join(format!("{:016x}.staged", ids.scratch()));
        let file = files.write_to(&path, Access::Create).ok()?;
        Some((file, Source::new(files, path, Some(notices.clone()))))
    }
}
