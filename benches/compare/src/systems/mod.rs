//! The ways to keep a save, each used as well as we know how.

mod archive;
mod databases;
mod files;
mod hub;
mod rows;

use std::path::Path;

use anyhow::{Result, bail};

use crate::world::World;
use archive::Zip;
use databases::{Redb, Sqlite};
use files::{Floor, Folders};
use hub::Hubsave;
use rows::{Packing, Rows};

pub const NAMES: [&str; 9] = [
    "hubsave",
    "sqlite",
    "redb",
    "sqlite-lz4",
    "redb-lz4",
    "zip",
    "copy-fsync",
    "vanilla",
    "floor",
];

/// The player and the current level.
pub type Loaded = [Vec<u8>; 2];

/// One save slot, and whatever a running game keeps beside it. Only `save` and `load` are timed.
pub trait System {
    /// Puts the current level away, doing all that can be done ahead of a save.
    fn leave(&mut self, world: &World) -> Result<()>;

    /// Enters the current level.
    fn arrive(&mut self, _: &World) -> Result<()> {
        Ok(())
    }

    /// Brings the slot up to date, and returns once it is durable.
    fn save(&mut self, world: &World) -> Result<()>;

    /// Does what a save may put off, so that it falls in nobody's time.
    fn settle(&mut self) -> Result<()> {
        Ok(())
    }

    /// Takes all that the game needs to go on without the slot.
    fn load(&mut self, level: &str) -> Result<Loaded>;

    /// Reads any level of the game that was loaded.
    fn level(&mut self, name: &str) -> Result<Vec<u8>>;

    /// Empties the slot, so that the next save writes every level.
    fn empty_slot(&mut self, world: &World) -> Result<()>;

    /// The size of the slot's files.
    fn slot_len(&self) -> Result<u64>;
}

pub fn open(name: &str, dir: &Path) -> Result<Box<dyn System>> {
    Ok(match name {
        "hubsave" => Box::new(Hubsave::open(dir)?),
        "sqlite" => Rows::boxed(dir, Sqlite::open(dir)?, Packing::Raw),
        "redb" => Rows::boxed(dir, Redb::open(dir)?, Packing::Raw),
        "sqlite-lz4" => Rows::boxed(dir, Sqlite::open(dir)?, Packing::Lz4),
        "redb-lz4" => Rows::boxed(dir, Redb::open(dir)?, Packing::Lz4),
        "zip" => Rows::boxed(dir, Zip::open(dir), Packing::Lz4),
        "copy-fsync" => Box::new(Folders::synced(dir)?),
        "vanilla" => Box::new(Folders::unsynced(dir)?),
        "floor" => Box::new(Floor::open(dir)?),
        _ => bail!("no system is called {name}"),
    })
}
