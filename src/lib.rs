//! Crash-safe, portable save slots for games whose levels stay as the player left them.

pub mod codec;
pub mod disk;
mod error;

pub use codec::Value;
pub use error::{Error, ErrorKind, Result};
