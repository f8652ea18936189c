//! The engines' own playthroughs, replayed through `Game`, leave the same bytes in the same places.
//!
//! Each step hands over the one map that the engine wrote at that moment. Which maps each slot then
//! holds, and from which moment, is up to the library.

use std::collections::BTreeMap;
use std::path::Path;

use hubsave::{Capture, Game, Result, Snapshot, Store, Summary};
use hubsave_vanilla::{Engine, ExportOptions, ORIGIN_ENTRY, Save, export};

use crate::support::*;

type Maps = BTreeMap<u8, Vec<u8>>;

/// A slot's map files, by map number.
pub fn maps(save: &Save) -> Maps {
    let number = |path: &Path| match (save.origin().engine, path.file_stem()?.to_str()?) {
        (Engine::Hexen, name) => name[4..].parse().ok(),
        (_, name) => name.parse().ok(),
    };
    let numbered =
        |(path, bytes): (std::path::PathBuf, &[u8])| Some((number(&path)?, bytes.into()));
    save.files().filter_map(numbered).collect()
}

fn levels(snapshot: &Snapshot) -> Result<Maps> {
    let read =
        |(name, entry): (&str, &hubsave::Entry)| Ok((name[3..].parse().unwrap(), entry.bytes()?));
    snapshot.levels().map(read).collect()
}

fn level_name(map: u8) -> String {
    format!("map{map:02}")
}

fn put(map: u8, bytes: Vec<u8>) -> impl FnOnce(&mut Capture) -> Result<()> {
    move |c| c.put_level_bytes(&level_name(map), bytes)
}

/// Records a map as the engine wrote it to one of its slots.
fn as_in(case: &str, number: u8, map: u8) -> impl FnOnce(&mut Capture) -> Result<()> + use<> {
    put(map, maps(&slot(case, number)).remove(&map).unwrap())
}

/// Records a state that the engine overwrote before its folder was kept. It must not surface.
fn overwritten(map: u8) -> impl FnOnce(&mut Capture) -> Result<()> {
    put(map, b"overwritten".into())
}

fn travel(
    game: &mut Game,
    leaving: impl FnOnce(&mut Capture) -> Result<()>,
    to: u8,
    arriving: impl FnOnce(&mut Capture) -> Result<()>,
) {
    game.stage(leaving).unwrap();
    game.arrive(&level_name(to), arriving).unwrap();
}

fn save(game: &mut Game, number: u8, capture: impl FnOnce(&mut Capture) -> Result<()>) {
    let saving = game.save(&number.to_string(), Summary::default(), capture);
    saving.unwrap().wait().unwrap();
}

/// The reborn slot, which must be the same in memory and on disk.
fn reborn(store: &Store, game: &Game) -> Option<Maps> {
    let in_memory = game.respawn().map(|game| levels(&game).unwrap());
    let on_disk = store.resume().unwrap().map(|game| levels(&game).unwrap());
    assert!(in_memory == on_disk);
    on_disk
}

fn saved(store: &Store, number: u8) -> Option<Maps> {
    store.inspect(number.to_string().as_str(), levels).ok()
}

fn assert_like_hexen(store: &Store, game: &Game, case: &str) {
    let found = hubsave_vanilla::scan(saves(case)).unwrap().slots;
    for number in 0..=7 {
        let theirs = found.iter().find(|found| found.origin.number == number);
        let theirs = theirs.map(|found| maps(&found.read().unwrap()));
        let ours = match number {
            6 => Some(levels(game).unwrap()),
            7 => reborn(store, game),
            _ => saved(store, number),
        };
        assert!(ours == theirs, "slot {number} of {case}");
    }
}

#[test]
fn hexen_through_travel_saves_death_and_a_new_cluster() {
    let [first, hub, death, cluster] = CASES[5..9].try_into().unwrap();
    let store = store();
    let mut game = store.new_game();
    save(&mut game, 0, as_in(first, 0, 1));
    assert_like_hexen(&store, &game, first);

    travel(&mut game, as_in(hub, 6, 1), 2, overwritten(2));
    travel(&mut game, as_in(hub, 6, 2), 3, as_in(hub, 7, 3));
    save(&mut game, 1, as_in(hub, 1, 3));
    assert_like_hexen(&store, &game, hub);

    travel(&mut game, as_in(death, 6, 3), 5, overwritten(5));
    let as_left = maps(&slot(hub, 6)).remove(&2);
    assert!(game.level_bytes("map02").unwrap() == as_left);
    travel(&mut game, as_in(death, 6, 5), 2, as_in(death, 7, 2));
    save(&mut game, 2, as_in(death, 2, 2));
    game = game.respawn().unwrap();
    assert_like_hexen(&store, &game, death);

    let leave_cluster = |c: &mut Capture| {
        c.retain_levels(|_| false);
        Ok(())
    };
    travel(&mut game, leave_cluster, 12, as_in(cluster, 7, 12));
    assert_like_hexen(&store, &game, cluster);

    // After a load, both working slots are copies of the save.
    game = store.load("1").unwrap();
    assert!(levels(&game).unwrap() == maps(&slot(cluster, 1)));
    assert!(levels(&game.respawn().unwrap()).unwrap() == maps(&slot(cluster, 1)));
}

/// Strife's slot 6 keeps the current map as it was on arrival, so it is the reborn slot. It is the
/// staging slot too, until a save.
#[test]
fn strife_through_travel_a_save_and_death() {
    let [new_game, hub] = CASES[9..].try_into().unwrap();
    let store = store();
    let mut game = store.new_game();
    save(&mut game, 0, as_in(new_game, 0, 2));
    assert!(saved(&store, 0) == Some(maps(&slot(new_game, 0))));
    assert!(reborn(&store, &game).is_none() && maps(&slot(new_game, 6)).is_empty());

    travel(&mut game, as_in(hub, 6, 2), 3, overwritten(3));
    travel(&mut game, as_in(hub, 6, 3), 12, as_in(hub, 6, 12));
    let working = maps(&slot(hub, 6));
    assert!(levels(&game).unwrap() == working);

    let arrival = game.respawn().unwrap().level_bytes("map12").unwrap();
    let theirs = files_of(&slot(hub, 1));
    save(&mut game, 1, |c| {
        c.put_bytes(ORIGIN_ENTRY, "strife-1")?;
        c.put_bytes("here", arrival.unwrap())?;
        for name in ["name", "current", "mis_obj"] {
            c.put_bytes(name, &*theirs[&Path::new("strfsav1.ssg").join(name)])?;
        }
        as_in(hub, 1, 12)(c)
    });
    assert!(saved(&store, 0) == Some(maps(&slot(hub, 0))));
    assert!(reborn(&store, &game) == Some(working));

    // What a port saved this way goes back to the engine as the engine wrote it, `here` included.
    let folder = tempfile::tempdir().unwrap();
    export(&store, "1", &folder, ExportOptions::default()).unwrap();
    assert!(read_tree(folder.path()) == theirs);
}
