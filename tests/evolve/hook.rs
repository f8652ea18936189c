//! The validation hook, the prescan, and components that are left out.

use std::sync::{Arc, Mutex, OnceLock};

use hubsave::disk::MemoryDisk;
use hubsave::evolve::{Content, IfRemoved, Ladder};
use hubsave::{Error, ErrorKind, Store};

use crate::common::*;

#[test]
fn the_hook_sees_the_remapped_save_and_the_report_and_repairs() {
    let disk = MemoryDisk::new();
    let cast = |ids: &[&str]| {
        Content::new("cast", ids.to_vec()).index("leader", "", IfRemoved::Set((-1).into()))
    };
    save(on(&disk).content(cast(&["ego", "cat"])), |c| {
        c.put("leader", &1)
    });
    let config = on(&disk).content(cast(&["ego"])).validate(|save, report| {
        assert_eq!(Vec::from_iter(report.content[0].removed()), ["cat"]);
        assert!(save.edit_ids("cast", |_| ()).is_err());
        save.convert("leader", |leader: i32| Ok(leader + 1))
    });
    assert_eq!(global(&load(config).unwrap(), "leader"), "0");
}

#[test]
fn the_hook_runs_on_every_load_and_knows_a_prescan() {
    let calls = Arc::new(Mutex::new(Vec::new()));
    let seen = calls.clone();
    let store = open(on(&saved(|_| Ok(()))).validate(move |_, report| {
        seen.lock().unwrap().push(report.is_prescan);
        Ok(())
    }));
    store.load("quick").unwrap();
    store.prescan("quick").unwrap();
    store.resume().unwrap().unwrap();
    assert_eq!(*calls.lock().unwrap(), [false, true, false]);
}

#[test]
fn the_hook_cancels_whatever_its_error() {
    let refuse = on(&saved(|_| Ok(())))
        .validate(|_, _| Err(Error::new(ErrorKind::NotFound, "needs the expansion")));
    let store = open(refuse);
    assert_fails(store.resume(), ErrorKind::Cancelled, &["the expansion"]);
    assert_fails(store.prescan("quick"), ErrorKind::Cancelled, &["quick"]);
}

#[test]
fn the_hook_may_call_the_store() {
    let shared = Arc::new(OnceLock::<Store>::new());
    let inner = Arc::downgrade(&shared);
    let store = open(on(&saved(|_| Ok(()))).validate(move |save, _| {
        let slots = inner.upgrade().unwrap().get().unwrap().list()?;
        save.put("slots", &slots.len())
    }));
    shared.set(store.clone()).unwrap();
    assert_eq!(global(&store.load("quick").unwrap(), "slots"), "1");
    let in_background = store.background(|store| store.load("quick"));
    assert_eq!(global(&in_background.wait().unwrap(), "slots"), "1");
}

#[test]
fn a_prescan_reads_only_what_is_asked_for() {
    let disk = saved(|c| c.put("gold", &1).and(c.put_level("crypt", &2)));
    let files = disk.files("/saves/slots");
    let crypt = files
        .iter()
        .find(|it| it.to_string_lossy().ends_with(".lvl"));
    disk.hold(crypt.unwrap()).unwrap();
    let store = open(on(&disk).validate(|save, _| save.get::<u8>("gold").map(drop)));
    store.prescan("quick").unwrap();
    assert_fails(store.load("quick"), ErrorKind::Io, &["crypt"]);
}

#[test]
fn a_component_is_left_out_when_saving() {
    let disk = MemoryDisk::new();
    let store = open(on(&disk).skip_when_saving("audio"));
    let mut game = store.new_game();
    game.checkpoint(|c| c.put("audio", &1).and(c.put("gold", &2)))
        .unwrap();
    save_again(&mut game).unwrap();
    for loaded in [
        store.load("quick").unwrap(),
        store.resume().unwrap().unwrap(),
    ] {
        assert_eq!(Vec::from_iter(loaded.globals().map(|it| it.0)), ["gold"]);
    }
}

#[test]
fn a_component_is_ignored_when_loading_and_trips_no_step() {
    let disk = saved(|c| c.put("gui", &1).and(c.put("gold", &2)));
    let ladder = Ladder::to(2).step(2, |save| save.edit("gui", |gui| gui.remove("font")));
    let game = load(on(&disk).data_version(ladder).skip_when_loading("gui")).unwrap();
    assert_eq!(Vec::from_iter(game.globals().map(|it| it.0)), ["gold"]);
}
