//! Mods, which version their own entries and come and go.

use hubsave::disk::MemoryDisk;
use hubsave::evolve::{Content, IfRemoved, Ladder, Migration, Scope};
use hubsave::{ErrorKind, Result, SlotState};

use crate::common::*;

fn modded() -> MemoryDisk {
    let disk = MemoryDisk::new();
    save(on(&disk).mod_version("weather", 2), |c| {
        c.put("gold", &1)?;
        c.put("weather:wind", &1)?;
        c.put_level("hall", &1)?;
        c.put_level("weather:sky", &1)
    });
    disk
}

fn add(amount: i32) -> impl Fn(&mut Migration) -> Result<()> {
    move |save| save.convert(Scope::Levels, |n: i32| Ok(n + amount))
}

fn weather() -> Ladder {
    Ladder::to(3).step(2, add(100)).step(3, add(1000))
}

#[test]
fn an_absent_mod_is_carried_and_migrates_from_where_it_was() {
    let disk = modded();
    let mut game = stepped(&disk, add(10)).unwrap();
    assert_eq!(game.report().unwrap().absent_mods, ["weather"]);
    assert_eq!(
        [level(&game, "hall"), level(&game, "weather:sky")],
        ["11", "1"]
    );
    save_again(&mut game).unwrap();
    drop(game);

    let game = load(on(&disk).data_version(2).mod_version("weather", weather())).unwrap();
    let levels = [level(&game, "hall"), level(&game, "weather:sky")];
    assert_eq!(levels, ["11", "1001"]);
    assert_eq!(game.level_entry("weather:sky").unwrap().version(), 3.into());
}

#[test]
fn nobody_changes_anothers_entries() {
    type Step = fn(&mut Migration, &str) -> Result<()>;
    let trespasses: [Step; 7] = [
        |save, name| save.edit(name, |_| Ok(())),
        |save, name| save.put(name, &0),
        |save, name| save.put_level(name, &0),
        |save, name| save.remove(name).map(drop),
        |save, name| save.remove_level(name, "hall").map(drop),
        |save, name| save.rename(name, "mine"),
        |save, name| save.edit_ids(name, |_| ()),
    ];
    let disk = modded();
    for trespass in trespasses {
        let by_game = stepped(&disk, move |save| trespass(save, "weather:wind"));
        assert_fails(by_game, ErrorKind::Migration, &["only the mod \"weather\""]);
        let ladder = Ladder::to(3).oldest(2);
        let ladder = ladder.step(3, move |save| trespass(save, "gold"));
        let by_mod = load(on(&disk).mod_version("weather", ladder));
        assert_fails(by_mod, ErrorKind::Migration, &["only the game"]);
    }
}

#[test]
fn a_mods_version_can_be_too_new_or_too_old() {
    let disk = modded();
    for (ladder, state) in [
        (Ladder::to(1), SlotState::TooNew),
        (Ladder::to(3).oldest(3), SlotState::TooOld),
    ] {
        let store = open(on(&disk).mod_version("weather", ladder));
        assert_eq!(store.list().unwrap()[0].state(), state);
        let error = store.load("quick").unwrap_err();
        assert!(error.to_string().contains("mod \"weather\""), "{error}");
    }
}

#[test]
fn a_newly_installed_mod_runs_no_steps() {
    let ladder = Ladder::to(2).step(2, |_| panic!("the step ran"));
    let game = load(on(&saved(|c| c.put("gold", &1))).mod_version("weather", ladder)).unwrap();
    assert_eq!(game.versions().mods["weather"], 2.into());
}

#[test]
fn entries_from_before_a_mod_had_versions_count_as_its_oldest() {
    let disk = saved(|c| c.put_level("weather:sky", &1));
    let store = open(on(&disk).mod_version("weather", weather()));
    let mut game = store.load("quick").unwrap();
    assert_eq!(level(&game, "weather:sky"), "1101");
    save_again(&mut game).unwrap();
    assert_eq!(store.backups().unwrap().len(), 1);
}

#[test]
fn a_mods_indices_wait_for_it_to_return() {
    let kind =
        |name, ids: [&str; 2]| Content::new(name, ids).index(Scope::Levels, "", IfRemoved::Refuse);
    let disk = MemoryDisk::new();
    let with_mod = |ids| {
        let config = on(&disk).content(kind("items", ids));
        config
            .mod_version("weather", 1)
            .content(kind("weather:items", ids))
    };
    save(with_mod(["key", "map"]), |c| {
        c.put_level("hall", &0).and(c.put_level("weather:sky", &0))
    });
    let indices = |game: &hubsave::Game| [level(game, "hall"), level(game, "weather:sky")];

    let mut game = load(on(&disk).content(kind("items", ["map", "key"]))).unwrap();
    assert_eq!(indices(&game), ["1", "0"]);
    save_again(&mut game).unwrap();
    drop(game);
    assert_eq!(
        indices(&load(with_mod(["map", "key"])).unwrap()),
        ["1", "1"]
    );
}
