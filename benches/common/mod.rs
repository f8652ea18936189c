//! The game that the benchmarks save.

mod records;

use hubsave::{Capture, Config, Game, Result, Store, Summary};
pub use records::records;
use tempfile::TempDir;

pub const SLOT: &str = "quick";

/// A folder on the same disk as the build, since the system's temporary one may be in memory.
pub fn scratch() -> TempDir {
    tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

pub fn level_name(index: usize) -> String {
    format!("level-{index:05}")
}

/// The player and one level, as they are at one moment.
pub struct Moment {
    name: String,
    player: Vec<u8>,
    level: Vec<u8>,
}

impl Moment {
    pub fn new(index: usize, level_len: usize, seed: u64) -> Moment {
        Moment {
            name: level_name(index),
            player: records(!seed, 16 << 10),
            level: records(seed, level_len),
        }
    }

    /// Hands the bytes over, so that there is nothing to encode or copy.
    pub fn capture(self) -> impl FnOnce(&mut Capture) -> Result<()> {
        move |c| {
            c.put_bytes("player", self.player)?;
            c.put_level_bytes(&self.name, self.level)
        }
    }
}

/// A game that has been through every level, is back in the first, and has been saved.
pub fn saved_game(config: Config, levels: usize, level_len: usize) -> (Store, Game) {
    let store = Store::open(config).unwrap();
    let mut game = store.new_game();
    for index in 0..levels {
        let moment = Moment::new(index, level_len, index as u64);
        game.stage(moment.capture()).unwrap();
    }
    game.arrive(&level_name(0), |_| Ok(())).unwrap();
    game.save_blocking(SLOT, Summary::default(), |_| Ok(()))
        .unwrap();
    (store, game)
}
