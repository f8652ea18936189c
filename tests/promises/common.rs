use std::collections::BTreeMap;
use std::path::PathBuf;

use hubsave::disk::MemoryDisk;
use hubsave::{Config, Game, Result, SlotState, Snapshot, Store, Summary};

pub const SLOT: &str = "/saves/slots/a";

pub type Contents = BTreeMap<String, Vec<u8>>;

pub fn config(disk: &MemoryDisk) -> Config {
    Config::on_disk(disk.clone(), "/saves")
}

pub fn open(disk: &MemoryDisk) -> Store {
    Store::open(config(disk)).unwrap()
}

pub fn contents(snapshot: &Snapshot) -> Contents {
    let entries = snapshot.globals().chain(snapshot.levels());
    entries
        .map(|(name, entry)| (name.into(), entry.bytes().unwrap()))
        .collect()
}

pub fn load(store: &Store) -> Result<Contents> {
    store.load("a").map(|game| contents(&game))
}

pub fn state(store: &Store) -> Option<SlotState> {
    store.info("a").unwrap().map(|info| info.state())
}

/// A game in the tower, that has left the hall.
pub fn start(store: &Store, tag: &str) -> Game {
    let mut game = store.new_game();
    game.stage(|c| c.put_level_bytes("hall", format!("hall of {tag} ").repeat(4)))
        .unwrap();
    game.arrive("tower", |_| Ok(())).unwrap();
    game
}

/// Changes the player, the current level and one other level, and saves to slot `a`.
pub fn try_play(game: &mut Game, tag: &str) -> Result<()> {
    game.save_blocking("a", Summary::titled(tag), |c| {
        c.put_bytes("player", format!("player {tag}"))?;
        c.put_level_bytes("tower", format!("tower {tag}"))?;
        c.put_level_bytes("crypt", format!("crypt {tag}"))
    })
}

pub fn play(game: &mut Game, tag: &str) -> Contents {
    try_play(game, tag).unwrap();
    contents(game)
}

/// Every file under a folder, with its bytes.
pub fn image(disk: &MemoryDisk, dir: &str) -> BTreeMap<PathBuf, Vec<u8>> {
    disk.files(dir)
        .into_iter()
        .map(|path| (path.clone(), disk.read(path).unwrap()))
        .collect()
}

pub fn has_extension(path: &std::path::Path, extension: &str) -> bool {
    path.extension().is_some_and(|found| found == extension)
}

pub fn noise(seed: u64, len: usize) -> Vec<u8> {
    let mut bytes = vec![0; len];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}
