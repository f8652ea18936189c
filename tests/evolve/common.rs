use std::fmt::Debug;
use std::path::PathBuf;

use hubsave::disk::MemoryDisk;
use hubsave::evolve::{Ladder, Migration};
use hubsave::{Capture, Config, ErrorKind, Game, Result, Snapshot, Store, Summary, Value};

pub fn on(disk: &MemoryDisk) -> Config {
    Config::on_disk(disk.clone(), "/saves")
}

pub fn open(config: Config) -> Store {
    Store::open(config).unwrap()
}

pub fn json(text: &str) -> Value {
    Value::from_json(text.as_bytes()).unwrap()
}

/// Saves a new game to `quick`, with the player in `hall`, and closes the store.
pub fn save(config: Config, capture: impl FnOnce(&mut Capture) -> Result<()>) {
    let store = open(config);
    let mut game = store.new_game();
    game.arrive("hall", capture).unwrap();
    save_again(&mut game).unwrap();
}

/// A disk whose slot `quick` is at version 1.
pub fn saved(capture: impl FnOnce(&mut Capture) -> Result<()>) -> MemoryDisk {
    let disk = MemoryDisk::new();
    save(on(&disk), capture);
    disk
}

pub fn save_again(game: &mut Game) -> Result<()> {
    game.save_blocking("quick", Summary::default(), |_| Ok(()))
}

pub fn load(config: Config) -> Result<Game> {
    open(config).load("quick")
}

/// Loads `quick` into version 2.
pub fn stepped(
    disk: &MemoryDisk,
    step: impl Fn(&mut Migration) -> Result<()> + Send + Sync + 'static,
) -> Result<Game> {
    load(on(disk).data_version(Ladder::to(2).step(2, step)))
}

pub fn global(save: &Snapshot, name: &str) -> String {
    save.get::<Value>(name).unwrap().unwrap().to_string()
}

pub fn level(save: &Snapshot, name: &str) -> String {
    save.level::<Value>(name).unwrap().unwrap().to_string()
}

/// Every file that outlives a run.
pub fn kept_files(disk: &MemoryDisk) -> Vec<(PathBuf, Vec<u8>)> {
    let paths = disk.files("/saves").into_iter();
    paths
        .filter(|path| !path.starts_with("/saves/local/staging"))
        .map(|path| (path.clone(), disk.read(path).unwrap()))
        .collect()
}

#[track_caller]
pub fn assert_fails<T: Debug>(result: Result<T>, kind: ErrorKind, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    for word in words {
        assert!(error.to_string().contains(word), "no {word:?} in: {error}");
    }
}
