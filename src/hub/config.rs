//! How a store is opened.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use super::clock::Clock;
use crate::Layout;
use crate::disk::{Disk, MemoryDisk};
use crate::evolve::{Ladder, Rules};

/// Where a [`Store`](crate::Store) keeps its files, and how. Mistakes show when the store opens.
#[derive(Clone)]
#[must_use]
pub struct Config {
    pub(super) location: Location,
    pub(super) disk: Arc<dyn Disk>,
    pub(super) clock: Option<Clock>,
    pub(super) layout: Layout,
    pub(super) reborn: bool,
    pub(super) autosaves: usize,
    pub(super) read_only: bool,
    pub(super) rules: Rules,
    pub(super) documents: BTreeMap<String, Ladder>,
}

#[derive(Clone)]
pub(super) enum Location {
    #[cfg(not(target_family = "wasm"))]
    Platform(String),
    #[cfg(not(target_family = "wasm"))]
    Folder(PathBuf),
    OnDisk(PathBuf),
}

impl Config {
    /// Saves in the platform's folder for the game `app_id`, such as `com.example.heresy`.
    #[cfg(not(target_family = "wasm"))]
    pub fn new(app_id: &str) -> Self {
        Self::located(Location::Platform(app_id.into()), crate::disk::RealDisk)
    }

    /// Saves under `root`, which is created if need be.
    #[cfg(not(target_family = "wasm"))]
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self::located(Location::Folder(root.into()), crate::disk::RealDisk)
    }

    /// Saves in memory, for tests and for wasm. Stores opened from clones of this share their saves.
    pub fn in_memory() -> Self {
        Self::on_disk(MemoryDisk::new(), "/saves")
    }

    /// Saves under `root` on any [`Disk`], such as a [`MemoryDisk`] that is about to lose power.
    pub fn on_disk(disk: impl Disk, root: impl Into<PathBuf>) -> Self {
        Self::located(Location::OnDisk(root.into()), disk)
    }

    fn located(location: Location, disk: impl Disk) -> Self {
        Self {
            location,
            disk: Arc::new(disk),
            clock: None,
            layout: Layout::default(),
            reborn: true,
            autosaves: 3,
            read_only: false,
            rules: Rules::default(),
            documents: BTreeMap::new(),
        }
    }

    /// Supplies the time of day. On wasm, which has no clock, this is required.
    pub fn clock(self, now: impl Fn() -> SystemTime + Send + Sync + 'static) -> Self {
        Self {
            clock: Some(Clock::Supplied(Arc::new(now))),
            ..self
        }
    }

    /// Sets how the slots that this store writes are spread over files.
    pub fn layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// Switches the reborn slot on or off. Off, nothing is kept to respawn or resume from.
    pub fn reborn(self, reborn: bool) -> Self {
        Self { reborn, ..self }
    }

    /// Sets how many slots [`Game::autosave`](crate::Game::autosave) goes round. The default is 3.
    pub fn autosaves(self, slots: usize) -> Self {
        Self {
            autosaves: slots,
            ..self
        }
    }

    /// Opens without the lock, beside a running game or in a read-only folder, and writes nothing.
    ///
    /// With no staging, a loaded game is held in memory; [`Store::inspect`](crate::Store::inspect)
    /// is not.
    pub fn read_only(self) -> Self {
        Self {
            read_only: true,
            ..self
        }
    }
}
