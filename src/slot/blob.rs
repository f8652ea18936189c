//! An entry's bytes, wherever they are at the moment.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use super::chunk::{self, Content};
use super::files::{Files, read_exactly};
use super::wire::{Fields, damaged};
use crate::{Result, lock};

const LEVEL_MAGIC: [u8; 8] = *b"hubslvl\x1a";
pub(super) const LEVEL_HEAD_BYTES: usize = 32;

/// What a level file holds before its chunks.
pub(super) fn level_head(content: &Content) -> Vec<u8> {
    let mut head = LEVEL_MAGIC.to_vec();
    content.write(&mut head);
    head
}

/// Checks a level file against its own head, whatever a record says that it holds.
pub(super) fn check_level_file(files: &Files, path: &Path) -> Result<()> {
    let head = read_exactly(&mut files.read_from(path, 0)?, LEVEL_HEAD_BYTES);
    let content = head.and_then(|head| Content::read(&mut Fields(&head[LEVEL_MAGIC.len()..])));
    let content = content.map_err(|error| error.in_file(path))?;
    let home = Home::LevelFile(Source::new(files, path.into(), None));
    Packed { content, home }.unpack().map(drop)
}

/// Bytes that never change, though they move: from the game's buffer, to chunks, to a file.
pub(super) struct Blob {
    pub len: usize,
    state: Mutex<State>,
}

#[derive(Clone)]
enum State {
    Raw(Arc<Vec<u8>>),
    Packed(Packed),
}

#[derive(Clone)]
pub(super) struct Packed {
    pub content: Content,
    pub home: Home,
}

#[derive(Clone)]
pub(super) enum Home {
    Memory(Arc<Vec<u8>>),
    /// Somewhere in a player file, a bundle or a staging file.
    Inside(Arc<Source>, u64),
    LevelFile(Arc<Source>),
}

/// A file that blobs are read from.
pub(super) struct Source {
    files: Files,
    path: PathBuf,
    /// Only for a staging file.
    notices: Option<Arc<Notices>>,
}

/// What staging files tell the staging. Their last user may be the game's thread, which must not
/// touch the disk itself.
#[derive(Default)]
pub(super) struct Notices {
    pub unused: Mutex<Vec<PathBuf>>,
    pub read_failed: AtomicBool,
}

impl Source {
    pub fn new(files: &Files, path: PathBuf, notices: Option<Arc<Notices>>) -> Arc<Self> {
        Arc::new(Self {
            files: files.clone(),
            path,
            notices,
        })
    }

    fn read(&self, offset: u64, head: &[u8], content: &Content) -> Result<Vec<u8>> {
        let read = || {
            let mut file = self.files.read_from(&self.path, offset)?;
            if read_exactly(&mut file, head.len())? != head {
                return Err(damaged(
                    "the file does not hold the level that the save lists",
                ));
            }
            let stored = read_exactly(&mut file, content.stored_len)?;
            chunk::check(content, &stored).map(|()| stored)
        };
        read().map_err(|error| {
            if let Some(notices) = &self.notices {
                notices.read_failed.store(true, Relaxed);
            }
            error.in_file(&self.path)
        })
    }
}

impl Drop for Source {
    fn drop(&mut self) {
        if let Some(notices) = &self.notices {
            lock(&notices.unused).push(std::mem::take(&mut self.path));
        }
    }
}

impl Packed {
    pub fn in_memory(content: Content, stored: Arc<Vec<u8>>) -> Self {
        Self {
            content,
            home: Home::Memory(stored),
        }
    }

    /// The chunks, with their checksums checked if they come from a file.
    pub fn stored(&self) -> Result<Arc<Vec<u8>>> {
        let content = &self.content;
        match &self.home {
            Home::Memory(stored) => Ok(stored.clone()),
            Home::Inside(source, offset) => source.read(*offset, &[], content).map(Arc::new),
            Home::LevelFile(source) => source.read(0, &level_head(content), content).map(Arc::new),
        }
    }

    fn unpack(&self) -> Result<Vec<u8>> {
        chunk::unpack(&self.content, &self.stored()?).map_err(|error| match &self.home {
            Home::Memory(_) => error,
            Home::Inside(source, _) | Home::LevelFile(source) => error.in_file(&source.path),
        })
    }
}

impl Blob {
    pub fn raw(bytes: Vec<u8>) -> Arc<Self> {
        Arc::new(Self {
            len: bytes.len(),
            state: Mutex::new(State::Raw(Arc::new(bytes))),
        })
    }

    pub fn packed(packed: Packed) -> Arc<Self> {
        Arc::new(Self {
            len: packed.content.len,
            state: Mutex::new(State::Packed(packed)),
        })
    }

    /// A copy, so that the lock is never held across compression or a read.
    fn state(&self) -> State {
        lock(&self.state).clone()
    }

    /// The stored form, compressing first if that has not been done.
    pub fn pack(&self) -> Packed {
        match self.state() {
            State::Packed(packed) => packed,
            State::Raw(raw) => {
                let (content, stored) = chunk::pack(&raw);
                let packed = Packed::in_memory(content, Arc::new(stored));
                self.move_to(packed.clone());
                packed
            }
        }
    }

    pub fn move_to(&self, packed: Packed) {
        // Freed only after the lock is released.
        let _old = std::mem::replace(&mut *lock(&self.state), State::Packed(packed));
    }

    pub fn bytes(&self) -> Result<Arc<Vec<u8>>> {
        match self.state() {
            State::Raw(raw) => Ok(raw),
            State::Packed(packed) => packed.unpack().map(Arc::new),
        }
    }
}
