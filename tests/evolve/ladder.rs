//! Which steps run, and which versions are refused.

use hubsave::disk::MemoryDisk;
use hubsave::evolve::Ladder;
use hubsave::{Config, Error, ErrorKind, IfExists, Slot, SlotState, Store, Version};

use crate::common::*;

/// Each step adds its version to the global `trail`.
fn trailing(current: &str, targets: &[&'static str]) -> Ladder {
    let version = |text: &str| text.parse::<Version>().unwrap();
    targets
        .iter()
        .fold(Ladder::to(version(current)), |ladder, &target| {
            ladder.step(version(target), move |save| {
                save.convert("trail", |trail: String| Ok(format!("{trail} {target}")))
            })
        })
}

fn trail(saved: &str, ladder: Ladder) -> String {
    let disk = MemoryDisk::new();
    let old = on(&disk).data_version(trailing(saved, &[]));
    save(old, |c| c.put("trail", saved));
    let game = load(on(&disk).data_version(ladder)).unwrap();
    game.get("trail").unwrap().unwrap()
}

#[test]
fn the_steps_above_the_saved_version_run_in_ascending_order() {
    let ladder = trailing("4", &["4", "2", "3"]);
    assert_eq!(trail("1", ladder.clone()), "1 2 3 4");
    assert_eq!(trail("3", ladder.clone()), "3 4");
    assert_eq!(trail("4", ladder), "4");
}

#[test]
fn semantic_versions_are_ordered_by_number_and_may_have_gaps() {
    let ladder = trailing("2.1.0", &["1.10.0", "2.0.0", "1.2.0", "1.1.0"]);
    assert_eq!(trail("1.1.0", ladder.clone()), "1.1.0 1.2.0 1.10.0 2.0.0");
    assert_eq!(trail("1.9.3", ladder), "1.9.3 1.10.0 2.0.0");
}

#[test]
fn a_migrated_save_is_not_migrated_again() {
    let disk = saved(|c| c.put("trail", "1"));
    let config = on(&disk).data_version(trailing("2", &["2"]));
    save_again(&mut load(config.clone()).unwrap()).unwrap();
    let game = load(config).unwrap();
    assert_eq!(global(&game, "trail"), r#""1 2""#);
    assert_eq!(game.report().unwrap().saved.data, 2.into());
}

#[test]
fn a_faulty_ladder_is_refused_when_the_store_opens() {
    for (ladder, cause) in [
        (trailing("4", &["2", "4"]), "no step leads to version 3"),
        (trailing("3", &["3"]), "no step leads to version 2"),
        (trailing("3", &["2"]), "no step leads to version 3"),
        (trailing("1", &["1"]), "where saves start"),
        (trailing("2", &["1", "2"]), "where saves start"),
        (trailing("2", &["2", "2.0.0"]), "two steps"),
        (trailing("2", &["2", "3"]), "current version is 2"),
        (trailing("2", &[]).oldest(3), "above the current"),
    ] {
        for config in [
            Config::in_memory().data_version(ladder.clone()),
            Config::in_memory().mod_version("weather", ladder.clone()),
            Config::in_memory().document_version("settings", ladder),
        ] {
            assert_fails(Store::open(config), ErrorKind::Usage, &[cause]);
        }
    }
    assert_eq!(trail("2", trailing("3", &["3"]).oldest(2)), "2 3");
    assert_eq!(trail("0", trailing("1", &["1"]).oldest(0)), "0 1");
}

#[test]
fn a_failed_step_never_passes_for_an_empty_slot() {
    let disk = saved(|c| c.put("gold", &1));
    let written = open(on(&disk)).put_document("settings", &1).unwrap();
    written.wait().unwrap();
    let lost = Ladder::to(2).step(2, |_| Err(Error::new(ErrorKind::NotFound, "no table")));
    let config = on(&disk).data_version(lost.clone());
    let store = open(config.document_version("settings", lost));
    let words = ["step to version 2", "no table"];
    assert_fails(store.resume(), ErrorKind::Migration, &words);
    assert_fails(
        store.document::<u8>("settings"),
        ErrorKind::Migration,
        &words,
    );
}

#[test]
fn a_newer_save_is_neither_loaded_nor_overwritten() {
    let disk = MemoryDisk::new();
    save(on(&disk).data_version(2), |c| c.put("gold", &1));
    let before = kept_files(&disk);
    let store = open(on(&disk));
    assert_fails(store.load("quick"), ErrorKind::DataTooNew, &["version 2"]);
    assert_fails(store.prescan("quick"), ErrorKind::DataTooNew, &[]);
    let overwritten = save_again(&mut store.new_game());
    assert_fails(overwritten, ErrorKind::DataTooNew, &[]);
    assert_eq!(store.list().unwrap()[0].state(), SlotState::TooNew);
    assert_eq!(kept_files(&disk), before);
}

#[test]
fn a_tool_bypasses_steps_and_hooks() {
    let disk = saved(|c| c.put("trail", "1"));
    let config = on(&disk)
        .data_version(trailing("3", &["3"]).oldest(2))
        .validate(|_, _| panic!("the hook ran"))
        .skip_when_loading("trail")
        .any_data_version();
    let game = load(config).unwrap();
    assert_eq!(global(&game, "trail"), r#""1""#);
    assert_eq!(game.versions().data, 1.into());
}

#[test]
fn each_document_has_its_own_ladder() {
    let disk = MemoryDisk::new();
    let store = open(on(&disk).data_version(7));
    for name in ["trail", "unlocks"] {
        store.put_document(name, "1").unwrap().wait().unwrap();
    }
    drop(store);

    let store = open(on(&disk).document_version("trail", trailing("3", &["2", "3"])));
    let read = |name| store.document::<String>(name).unwrap().unwrap();
    assert_eq!([read("trail"), read("unlocks")], ["1 2 3", "1"]);

    let [unlocks, trail] = ["unlocks", "trail"].map(|name| Slot::Document(name.into()));
    store.copy(unlocks, trail, IfExists::Replace).unwrap();
    assert_eq!(read("trail"), "1 2 3");
    store.put_document("trail", "3").unwrap().wait().unwrap();
    drop(store);
    let older = open(on(&disk)).document::<String>("trail");
    assert_fails(older, ErrorKind::DataTooNew, &["trail"]);
}
