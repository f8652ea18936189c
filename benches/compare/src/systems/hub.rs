//! hubsave, through its public API and with its defaults.

use std::path::Path;

use anyhow::{Context, Result};
use hubsave::{Capture, Config, Game, Store, Summary};

use super::{Loaded, System};
use crate::world::{PLAYER, World};

const SLOT: &str = "quick";

pub struct Hubsave {
    store: Store,
    game: Game,
}

impl Hubsave {
    pub fn open(dir: &Path) -> Result<Hubsave> {
        let store = Store::open(Config::at(dir))?;
        let game = store.new_game();
        Ok(Hubsave { store, game })
    }
}

/// Copies the game's bytes, as the other systems only borrow them.
fn capture(world: &World) -> impl Fn(&mut Capture) -> hubsave::Result<()> {
    |c| {
        c.put_bytes(PLAYER, &*world.player.bytes)?;
        c.put_level_bytes(&world.level().name, &*world.level().bytes)
    }
}

impl System for Hubsave {
    fn leave(&mut self, world: &World) -> Result<()> {
        self.game.stage(capture(world))?;
        self.settle()
    }

    fn arrive(&mut self, world: &World) -> Result<()> {
        self.game.arrive(&world.level().name, capture(world))?;
        self.settle()
    }

    fn save(&mut self, world: &World) -> Result<()> {
        let summary = Summary::titled("Quicksave");
        Ok(self.game.save_blocking(SLOT, summary, capture(world))?)
    }

    fn settle(&mut self) -> Result<()> {
        Ok(self.store.flush()?)
    }

    fn load(&mut self, level: &str) -> Result<Loaded> {
        self.game = self.store.load(SLOT)?;
        let player = self.game.get_bytes(PLAYER)?.context("no player")?;
        Ok([player, self.level(level)?])
    }

    fn level(&mut self, name: &str) -> Result<Vec<u8>> {
        let level = self.game.level_bytes(name)?;
        level.with_context(|| format!("no {name}"))
    }

    fn empty_slot(&mut self, _: &World) -> Result<()> {
        Ok(self.store.delete(SLOT)?)
    }

    fn slot_len(&self) -> Result<u64> {
        Ok(fs_extra::dir::get_size(self.store.path().join("slots"))?)
    }
}
