//! The game that every system saves.

use crate::records::records;

pub const PLAYER: &str = "player";
const PLAYER_LEN: usize = 16 << 10;

/// Makes so many bytes from a seed.
pub type Content = fn(u64, usize) -> Vec<u8>;

pub fn noise(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

pub fn level_name(index: usize) -> String {
    format!("level-{index:04}")
}

#[derive(Clone, PartialEq)]
pub struct Entry {
    pub name: String,
    pub bytes: Vec<u8>,
}

pub struct World {
    pub player: Entry,
    pub levels: Vec<Entry>,
    current: usize,
    content: Content,
    seed: u64,
}

impl World {
    pub fn new(levels: usize, level_len: usize, content: Content) -> World {
        let level = |index| Entry {
            name: level_name(index),
            bytes: content(index as u64, level_len),
        };
        World {
            player: Entry {
                name: PLAYER.into(),
                bytes: records(u64::MAX, PLAYER_LEN),
            },
            levels: (0..levels).map(level).collect(),
            current: 0,
            content,
            seed: levels as u64,
        }
    }

    pub fn level(&self) -> &Entry {
        &self.levels[self.current]
    }

    /// What changes between any two saves.
    pub fn live(&self) -> [&Entry; 2] {
        [&self.player, self.level()]
    }

    /// Changes the player and the current level, all through.
    pub fn play(&mut self) {
        for entry in [&mut self.player, &mut self.levels[self.current]] {
            self.seed += 1;
            entry.bytes = (self.content)(self.seed, entry.bytes.len());
        }
    }

    pub fn travel(&mut self) {
        self.current = (self.current + 1) % self.levels.len();
    }
}
