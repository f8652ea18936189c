//! Into a store and out again.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

use hubsave::{Capture, Config, ErrorKind, IfExists, Store, Summary};
use hubsave_vanilla::{ExportOptions, ImportOptions, ImportReport, Save, export, import};

use crate::support::*;

fn imported(store: &Store, path: impl AsRef<Path>) -> ImportReport {
    import(store, path, ImportOptions::default()).unwrap()
}

fn names(report: &ImportReport) -> Vec<&str> {
    report.imported.iter().map(|each| &*each.slot).collect()
}

fn to_number(number: u8, if_exists: IfExists) -> ExportOptions {
    let number = Some(number);
    ExportOptions { number, if_exists }
}

/// Imports every slot in `source`, reopens the store and exports them all.
fn round_trip(source: &Files) -> Files {
    let (from, root, to) = (
        folder_of(source),
        folder_of(&[].into()),
        folder_of(&[].into()),
    );
    let open = || Store::open(Config::at(root.path())).unwrap();
    let options = ImportOptions {
        working_slots: true,
        ..ImportOptions::default()
    };
    let report = import(&open(), &from, options).unwrap();
    assert!(report.failed.is_empty(), "{:?}", report.failed);
    assert!(read_tree(from.path()) == *source, "the source was changed");
    let store = open();
    for slot in names(&report) {
        let exported = export(&store, slot, &to, ExportOptions::default()).unwrap();
        assert!(exported.left_out.is_empty());
    }
    read_tree(to.path())
}

#[test]
fn every_case_round_trips_exactly_and_in_lower_case() {
    let built = [
        hexen_demo(),
        veteran_edition(b"-ALL\r\n+A\r\n"),
        wide_doom(1_048_576, 0),
    ];
    let cases = CASES.map(|case| read_tree(&saves(case)));
    for files in cases.into_iter().chain(built.iter().map(files_of)) {
        assert!(round_trip(&files) == files, "{:?}", files.keys());
        assert!(round_trip(&upper_case(&files)) == files);
    }
}

#[test]
fn maps_become_levels_and_the_summary_is_filled() {
    let (store, folder) = (store(), folder_of(&files_of(&slot(STRIFE, 1))));
    let in_1996 = SystemTime::UNIX_EPOCH + Duration::from_secs(833_000_000);
    for path in read_tree(folder.path()).keys() {
        let file = fs::File::options()
            .write(true)
            .open(folder.path().join(path));
        file.unwrap().set_modified(in_1996).unwrap();
    }
    assert_eq!(names(&imported(&store, &folder)), ["strife-1"]);
    let game = store.load("strife-1").unwrap();
    let levels: Vec<_> = game.levels().map(|(name, _)| name).collect();
    let globals: Vec<_> = game.globals().map(|(name, _)| name).collect();
    assert_eq!(levels, ["map02", "map03", "map12"]);
    assert_eq!(
        globals,
        ["current", "here", "mis_obj", "name", "vanilla-origin"]
    );
    let summary = game.summary();
    assert_eq!(
        (&*summary.title(), summary.level()),
        ("THREE MAPS", Some("map12"))
    );
    let tics = slot(STRIFE, 1).details().unwrap().tics.unwrap();
    assert_eq!(
        summary.play_time().as_millis(),
        u128::from(tics) * 1000 / 35
    );
    assert_eq!(summary.saved_at(), in_1996);
}

#[test]
fn working_slots_are_skipped_until_asked_for() {
    let store = store();
    let report = imported(&store, saves(HEXEN));
    assert_eq!(names(&report), ["hexen-0", "hexen-1", "hexen-2"]);
    let skipped: Vec<_> = report.skipped.iter().map(|slot| slot.number).collect();
    assert_eq!(skipped, [6, 7]);
    let by_path = imported(&store, saves(HEXEN).join("hex7.hxs"));
    assert_eq!(names(&by_path), ["hexen-7"]);
    let by_path = imported(&store, saves(STRIFE).join("strfsav6.ssg"));
    assert_eq!(names(&by_path), ["strife-6"]);
}

#[test]
fn bad_slots_are_named_and_the_others_still_import() {
    let mut files = read_tree(&saves(HEXEN));
    files.remove(Path::new("hex001.hxs"));
    files.get_mut(Path::new("hex205.hxs")).unwrap().pop();
    let (store, folder) = (store(), folder_of(&files));
    let report = imported(&store, &folder);
    let blamed = report.failed.iter().map(|(_, error)| error.path().unwrap());
    assert!(blamed.eq(&["hex001.hxs", "hex205.hxs"].map(|name| folder.path().join(name))));
    assert_eq!(names(&report), ["hexen-1"]);
    assert_eq!(store.list().unwrap().len(), 1);
}

#[test]
fn an_import_replaces_only_when_told_and_names_only_one_slot() {
    let store = store();
    let title = || store.load("mine").unwrap().summary().title().into_owned();
    let mut options = ImportOptions {
        name: Some("mine"),
        ..ImportOptions::default()
    };
    let several = import(&store, saves(HEXEN), options).unwrap_err();
    assert_eq!(several.kind(), ErrorKind::Usage);
    assert_eq!(
        names(&import(&store, saves(DOOM), options).unwrap()),
        ["mine"]
    );
    let refused = import(&store, saves(HERETIC), options).unwrap();
    assert_eq!(refused.failed[0].1.kind(), ErrorKind::AlreadyExists);
    assert_eq!(title(), "MAP 7, HURT.");
    options.if_exists = IfExists::Replace;
    assert_eq!(
        names(&import(&store, saves(HERETIC), options).unwrap()),
        ["mine"]
    );
    assert_eq!(title(), "ALL GEAR");
}

#[test]
fn a_slot_in_both_a_folder_and_its_hexndata_is_imported_once() {
    let (store, folder) = (store(), folder_of(&files_of(&slot(HEXEN, 0))));
    let other = slot(HEXEN, 1).renumbered(0).unwrap();
    write_tree(&folder.path().join("hexndata"), &files_of(&other));
    let options = ImportOptions {
        if_exists: IfExists::Replace,
        ..ImportOptions::default()
    };
    let report = import(&store, &folder, options).unwrap();
    assert_eq!(report.failed[0].1.kind(), ErrorKind::Conflict);
    assert_eq!(
        store.load("hexen-0").unwrap().summary().title(),
        "FIRST ROOM"
    );
}

#[test]
fn replacing_leaves_no_old_level_and_touches_nothing_else() {
    for (case, name) in [(HEXEN, "hexen-0"), (STRIFE, "strife-0")] {
        let store = store();
        assert!(imported(&store, saves(case)).failed.is_empty());
        let mut others = read_tree(&saves(case));
        let old = files_of(&slot(case, 1));
        others.retain(|path, _| !old.contains_key(path));
        others.insert("notes.txt".into(), b"mine".into());
        let folder = folder_of(&others);
        write_tree(folder.path(), &upper_case(&old));

        let before = read_tree(folder.path());
        let refused = export(&store, name, &folder, to_number(1, IfExists::Refuse));
        assert_eq!(refused.unwrap_err().kind(), ErrorKind::AlreadyExists);
        assert!(read_tree(folder.path()) == before);

        export(&store, name, &folder, to_number(1, IfExists::Replace)).unwrap();
        others.extend(files_of(&slot(case, 0).renumbered(1).unwrap()));
        assert!(read_tree(folder.path()) == others);
    }
}

#[test]
fn hexen_goes_back_into_hexndata() {
    let folder = tempfile::tempdir().unwrap();
    let hexndata = folder.path().join("HEXNDATA");
    fs::create_dir(&hexndata).unwrap();
    slot(HEXEN, 1).write(&folder, IfExists::Refuse).unwrap();
    assert!(read_tree(&hexndata) == files_of(&slot(HEXEN, 1)));
}

#[cfg(unix)]
#[test]
fn exports_to_one_slot_at_once_take_turns() {
    let folder = tempfile::tempdir().unwrap();
    let rivals = [0, 1, 2].map(|number| slot(HEXEN, number).renumbered(3).unwrap());
    std::thread::scope(|scope| {
        for save in &rivals {
            scope.spawn(|| {
                (0..5).for_each(|_| drop(save.write(&folder, IfExists::Replace).unwrap()))
            });
        }
    });
    assert!(
        rivals
            .iter()
            .any(|save| files_of(save) == read_tree(folder.path()))
    );
}

#[test]
fn what_the_engine_could_not_load_is_not_exported() {
    type Change = fn(&mut Capture) -> hubsave::Result<()>;
    let changes: [(Change, &str); 5] = [
        (
            |c| c.put_level_bytes("map02", [0; 9]),
            "hex102.hxs: it is truncated",
        ),
        (|c| c.put_level_bytes("crypt", []), "level \"crypt\""),
        (|c| c.put("game", &1), "a typed value"),
        (
            |c| c.put_bytes("vanilla-origin", "quake-1"),
            "such as hexen-1",
        ),
        (
            |c| {
                c.remove("vanilla-origin");
                Ok(())
            },
            "not a Doom",
        ),
    ];
    let (store, folder) = (store(), tempfile::tempdir().unwrap());
    assert!(imported(&store, saves(HEXEN)).failed.is_empty());
    for (change, cause) in changes {
        let mut game = store.load("hexen-1").unwrap();
        game.save_blocking("bad", Summary::default(), change)
            .unwrap();
        let error = export(&store, "bad", &folder, ExportOptions::default()).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    let error = export(&store, "hexen-1", &folder, to_number(8, IfExists::Refuse));
    assert_eq!(error.unwrap_err().kind(), ErrorKind::Usage);
    assert!(read_tree(folder.path()).is_empty());
}

#[test]
fn a_ports_own_entries_are_left_out_and_reported() {
    let (store, folder) = (store(), tempfile::tempdir().unwrap());
    assert!(imported(&store, saves(DOOM)).failed.is_empty());
    let next = files_of(&slot("doom/e2m3-idkfa", 1).renumbered(3).unwrap());
    let mut game = store.load("doom-3").unwrap();
    let level = next[Path::new("doomsav3.dsg")].clone();
    game.arrive("e2m3", |c| c.put_level_bytes("e2m3", level))
        .unwrap();
    game.save_blocking("later", Summary::default(), |c| c.put("stats", &7))
        .unwrap();
    let exported = export(&store, "later", &folder, ExportOptions::default()).unwrap();
    assert_eq!(exported.left_out, ["stats", "e1m7"]);
    assert!(read_tree(folder.path()) == next);
    assert_eq!(Save::from_snapshot(&store.new_game()).unwrap(), None);
}
