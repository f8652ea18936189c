//! Crash-safe, portable save slots for games whose levels stay as the player left them.

pub mod codec;
pub mod disk;
mod error;
pub mod evolve;
mod hub;
pub mod limits;
mod slot;

pub use codec::Value;
pub use error::{Error, ErrorKind, Result};
pub use hub::{
    Config, Game, IfExists, Pending, Progress, Recovery, RecoveryKind, Slot, SlotInfo, SlotState,
    Store,
};
pub use slot::{
    Capture, Draft, Entry, Layout, Playthrough, SaveKind, Snapshot, Summary, Version, Versions,
};

/// Locks past a panic in the game's own code: no lock here guards a change that is half made.
fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
}
