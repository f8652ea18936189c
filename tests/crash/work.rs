//! What a save costs in flushes and bytes, and on which thread.

use std::sync::mpsc;

use hubsave::disk::{Counts, MemoryDisk};
use hubsave::{Game, Store, Summary};

use crate::audit::open;

const LEVEL_BYTES: u64 = 20_000;

fn level(seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; LEVEL_BYTES as usize];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

fn stage(game: &mut Game, seed: u64) {
    game.stage(|capture| capture.put_level_bytes(&format!("level-{seed}"), level(seed)))
        .unwrap();
}

fn quicksave(game: &mut Game) {
    let saving = game.save("quick", Summary::default(), |capture| {
        capture.put("gold", &7)
    });
    saving.unwrap().wait().unwrap();
}

/// A game of ten levels, saved twice.
fn warm_game() -> (MemoryDisk, Store, Game) {
    let disk = MemoryDisk::new();
    let store = open(&disk).unwrap();
    let mut game = store.new_game();
    (0..10).for_each(|seed| stage(&mut game, seed));
    quicksave(&mut game);
    quicksave(&mut game);
    (disk, store, game)
}

fn cost(disk: &MemoryDisk, store: &Store, work: impl FnOnce()) -> Counts {
    store.flush().unwrap();
    let before = disk.counts();
    work();
    store.flush().unwrap();
    disk.counts() - before
}

#[test]
fn a_warm_save_is_one_flush_and_touches_no_other_level() {
    let (disk, store, mut game) = warm_game();
    let work = cost(&disk, &store, || quicksave(&mut game));
    assert_eq!((work.flushes, work.bytes_read), (1, 0));
    assert!(work.bytes_written < LEVEL_BYTES / 2, "{work:?}");
}

#[test]
fn new_levels_make_it_three_flushes_however_many_they_are() {
    let (disk, store, mut game) = warm_game();
    for seeds in [10..11, 20..40] {
        seeds.for_each(|seed| stage(&mut game, seed));
        assert_eq!(cost(&disk, &store, || quicksave(&mut game)).flushes, 3);
    }
}

#[test]
fn staging_and_loading_never_flush() {
    let (disk, store, mut game) = warm_game();
    assert_eq!(cost(&disk, &store, || stage(&mut game, 10)).flushes, 0);
    assert_eq!(
        cost(&disk, &store, || drop(store.load("quick").unwrap())).flushes,
        0
    );
}

#[test]
fn recording_calls_leave_the_disk_to_the_writer() {
    let (disk, store, mut game) = warm_game();
    // With the writer parked, any operation that is counted was made on this thread.
    store.flush().unwrap();
    let (release, released) = mpsc::channel::<()>();
    let parked = store.background(move |_| Ok(released.recv().is_err()));
    let before = disk.counts();

    stage(&mut game, 10);
    game.arrive("level-3", |capture| {
        capture.put_level_bytes("level-3", level(99))
    })
    .unwrap();
    game.checkpoint(|capture| capture.put("gold", &8)).unwrap();
    let saving = game
        .save("new", Summary::default(), |capture| capture.put("gold", &9))
        .unwrap();
    let autosaving = game.autosave(Summary::default(), |_| Ok(())).unwrap();
    let noting = store.put_document("settings", &1).unwrap();
    drop((game.respawn(), store.new_game(), game));
    let during = disk.counts() - before;

    drop(release);
    assert_eq!(during, Counts::default());
    parked.wait().unwrap();
    saving
        .wait()
        .and(autosaving.wait())
        .and(noting.wait())
        .unwrap();
    assert!((disk.counts() - before).flushes > 0);
}
