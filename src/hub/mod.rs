//! The store, running games, and the writer between them and the disk.

#[cfg(not(target_family = "wasm"))]
mod audit;
mod clock;
mod config;
mod documents;
mod evolving;
mod game;
mod listing;
mod manage;
mod pending;
mod place;
mod profiles;
mod reading;
mod recovery;
mod root;
mod store;
mod writer;
mod writing;

pub use config::Config;
pub use game::Game;
pub use listing::{SlotInfo, SlotState};
pub use manage::IfExists;
pub use pending::{Pending, Progress};
pub use place::Slot;
pub use recovery::{Recovery, RecoveryKind};
pub use store::Store;
