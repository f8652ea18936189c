//! Content that is stored by index, and the five ways in which its list can change.

use hubsave::disk::MemoryDisk;
use hubsave::evolve::{Content, IfRemoved, Ladder, Scope};
use hubsave::{Config, Entry, ErrorKind, Game, Result, Store, Value};

use crate::common::*;

const FIRST: [&str; 3] = ["ego", "cat", "dog"];

fn cast(ids: &[&str]) -> Content {
    Content::new("cast", ids.iter().copied())
}

fn fresh(id: &str) -> Result<Value> {
    Ok(format!("new {id}").into())
}

/// Each of `FIRST` has an item in `moods`, and a place among the guests of two levels.
fn first_release() -> MemoryDisk {
    let disk = MemoryDisk::new();
    save(on(&disk).content(cast(&FIRST)), |c| {
        c.put("moods", &FIRST)?;
        c.put_level("hall", &json(r#"{"guests": [0, 1, 2]}"#))?;
        c.put_level("crypt", &json(r#"{"guests": [2, 1, 0]}"#))
    });
    disk
}

fn placed(ids: &[&str]) -> Content {
    cast(ids)
        .list("moods", "", fresh)
        .index(Scope::Levels, "guests.*", IfRemoved::Drop)
}

fn guests<'a>(game: &Game, level: &str, ids: &[&'a str]) -> Vec<&'a str> {
    let level: Value = game.level(level).unwrap().unwrap();
    let indices = level.get("guests").unwrap().items().unwrap();
    let name = |index: &Value| ids[index.as_u64().unwrap() as usize];
    indices.map(|index| name(&index)).collect()
}

#[track_caller]
fn assert_remapped(game: &Game, ids: &[&str]) {
    let mood = |id: &&str| match FIRST.contains(id) {
        true => id.to_string(),
        false => format!("new {id}"),
    };
    let moods: Vec<String> = game.get("moods").unwrap().unwrap();
    assert_eq!(moods, Vec::from_iter(ids.iter().map(mood)));
    let mut left = Vec::from_iter(FIRST.into_iter().filter(|id| ids.contains(id)));
    assert_eq!(guests(game, "hall", ids), left, "{ids:?}");
    left.reverse();
    assert_eq!(guests(game, "crypt", ids), left, "{ids:?}");
}

const CHANGES: [(&[&str], &str); 5] = [
    (&["ego", "cat", "dog", "owl"], r#"cast: added "owl""#),
    (
        &["ego", "cat", "owl", "dog"],
        r#"cast: added "owl"; moved "dog" from 2 to 3"#,
    ),
    (
        &["ego", "dog"],
        r#"cast: removed "cat"; moved "dog" from 2 to 1"#,
    ),
    (
        &["ego", "dog", "cat"],
        r#"cast: moved "cat" from 1 to 2, "dog" from 2 to 1"#,
    ),
    (
        &["ego", "owl", "dog"],
        r#"cast: added "owl"; removed "cat""#,
    ),
];

#[test]
fn appending_inserting_removing_reordering_and_replacing_all_load() {
    for (ids, difference) in CHANGES {
        let store = open(on(&first_release()).content(placed(ids)));
        let mut game = store.load("quick").unwrap();
        assert_remapped(&game, ids);
        assert_eq!(game.report().unwrap().content[0].to_string(), difference);

        save_again(&mut game).unwrap();
        assert_eq!(store.backups().unwrap().len(), 1);
        let again = store.load("quick").unwrap();
        assert_remapped(&again, ids);
        assert!(again.report().unwrap().content.is_empty());
    }
}

#[test]
fn any_new_list_of_ids_loads() {
    let disk = first_release();
    for seed in 0..100 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut ids = vec!["ego", "cat", "dog", "owl", "bat"];
        random.shuffle(&mut ids);
        ids.truncate(random.usize(..=5));
        assert_remapped(&load(on(&disk).content(placed(&ids))).unwrap(), &ids);
    }
}

#[test]
fn a_shift_that_nothing_remaps_is_refused_with_the_difference() {
    let disk = first_release();
    let [(appended, _), shifts @ ..] = CHANGES;
    load(on(&disk).content(cast(appended))).unwrap();
    for (ids, difference) in shifts {
        let refused = load(on(&disk).content(cast(ids)));
        assert_fails(refused, ErrorKind::ContentChanged, &[difference]);
        load(on(&disk).content(cast(ids)).any_data_version()).unwrap();
    }
    let cut_short = load(on(&disk).content(cast(&FIRST[..2])));
    assert_fails(cut_short, ErrorKind::ContentChanged, &["removed \"dog\""]);
}

/// Loads one global, `it`, after `cat` has been removed.
fn without_cat(stored: Value, places: impl Fn(Content) -> Content) -> Result<Value> {
    let disk = MemoryDisk::new();
    save(on(&disk).content(cast(&FIRST)), |c| c.put("it", &stored));
    let game = load(on(&disk).content(places(cast(&["dog", "ego"]))))?;
    Ok(game.get("it")?.unwrap())
}

#[test]
fn an_index_of_a_removed_id_follows_the_games_policy() {
    let remap = |stored, path, policy: IfRemoved| {
        without_cat(stored, |it| it.index("it", path, policy.clone()))
    };
    let refused = remap(json("[0, 1]"), "*", IfRemoved::Refuse);
    assert_fails(
        refused,
        ErrorKind::ContentChanged,
        &["[1]", "removed \"cat\""],
    );

    let used = remap(json("[0, 1, -1, null]"), "*", IfRemoved::Use("dog".into()));
    assert_eq!(used.unwrap().to_string(), "[1, 0, -1, null]");
    let marked = remap(vec![2u8, 1, 255].into(), "*", IfRemoved::Set(255.into()));
    assert_eq!(marked.unwrap(), vec![0u8, 255, 255].into());
    let options = Value::List(vec![Some(1u16).into(), Some(2u16).into()]);
    let cleared = remap(options, "*", IfRemoved::Set(Value::Null)).unwrap();
    assert_eq!(cleared, Value::List(vec![Value::Null, Some(0u16).into()]));
    let seats = json(r#"{"a": {"who": 1}, "b": {"who": 2.0}}"#);
    let dropped = remap(seats, "*.who", IfRemoved::Drop).unwrap();
    assert_eq!(dropped.to_string(), r#"{"b": {"who": 0}}"#);
}

#[test]
fn data_that_does_not_fit_the_saved_ids_is_refused() {
    let index = |it: Content| it.index("it", "", IfRemoved::Refuse);
    let refused = |result, words| assert_fails(result, ErrorKind::ContentChanged, &[words]);
    refused(without_cat(json("3"), index), "index 3 is past");
    refused(without_cat(json("0.5"), index), "expected an index");
    let short = without_cat(json("[1, 2]"), |it| it.list("it", "", fresh));
    refused(short, "2 items for 3 ids");
    let misspelt = without_cat(json("[1, 2, 3]"), |it| it.list("ti", "", fresh));
    refused(misspelt, "no global \"ti\"");
}

#[test]
fn a_level_that_lacks_the_list_is_refused_unless_it_may() {
    let disk = MemoryDisk::new();
    save(on(&disk).content(cast(&FIRST)), |c| {
        c.put_level("hall", &json(r#"{"met": [1, 2, 3]}"#))?;
        c.put_level("crypt", &json(r#"{"seen": [1, 2, 3]}"#))
    });
    let config = |path| on(&disk).content(cast(&["dog"]).list(Scope::Levels, path, fresh));
    let words = ["level \"crypt\"", "no \"met\""];
    assert_fails(load(config("met")), ErrorKind::ContentChanged, &words);
    let game = load(config("met?")).unwrap();
    assert_eq!(level(&game, "hall"), r#"{"met": [3]}"#);
}

#[test]
fn lists_within_lists_are_remapped_once_and_new_items_not_at_all() {
    let disk = MemoryDisk::new();
    let stored = r#"[{"friend": 2, "likes": [0, 1, 2]}, {"friend": 1, "likes": [3, 4, 5]},
        {"friend": 0, "likes": [6, 7, 8]}]"#;
    save(on(&disk).content(cast(&FIRST)), |c| {
        c.put("it", &json(stored))
    });
    let content = cast(&["dog", "owl", "ego"])
        .list("it", "", |_| {
            Ok(json(r#"{"friend": 0, "likes": [7, 8, 9]}"#))
        })
        .list("it", "*.likes", |_| Ok((-1).into()))
        .index("it", "*.friend", IfRemoved::Refuse);
    assert_eq!(
        global(&load(on(&disk).content(content)).unwrap(), "it"),
        r#"[{"friend": 2, "likes": [8, -1, 6]}, {"friend": 0, "likes": [7, 8, 9]}, {"friend": 0, "likes": [2, -1, 0]}]"#
    );
}

#[test]
fn the_games_own_remapping_visits_every_raw_level() {
    let disk = MemoryDisk::new();
    save(on(&disk).content(cast(&FIRST)), |c| {
        c.put_level_bytes("hall", [0, 1])?;
        c.put_level_bytes("crypt", [2])
    });
    let content = cast(&["dog", "ego", "cat"]).custom(Scope::Levels, |_, entry, changes| {
        let remap = |old: u8| changes.new_index(old.into()).unwrap() as u8;
        Entry::from_bytes(Vec::from_iter(entry.bytes()?.into_iter().map(remap)))
    });
    let game = load(on(&disk).content(content)).unwrap();
    assert_eq!(game.level_bytes("hall").unwrap().unwrap(), [1, 2]);
    assert_eq!(game.level_bytes("crypt").unwrap().unwrap(), [0]);
}

#[test]
fn a_step_renames_an_id_before_anything_is_remapped() {
    let ladder = Ladder::to(2).step(2, |save| save.edit_ids("cast", |ids| ids[1] = "tom".into()));
    let config = on(&first_release()).data_version(ladder);
    let game = load(config.content(placed(&["tom", "ego"]))).unwrap();
    assert_eq!(global(&game, "moods"), r#"["cat", "ego"]"#);
}

#[test]
fn a_save_from_before_the_catalog_is_measured_or_told_its_ids() {
    let disk = saved(|c| c.put("moods", &FIRST).and(c.put_level("hall", &0)));
    load(on(&disk).content(placed(&FIRST))).unwrap();
    let content = cast(&["dog", "ego"]).list("moods", "", fresh);
    let config = on(&disk).content(content);
    assert_fails(
        load(config.clone()),
        ErrorKind::ContentChanged,
        &["edit_ids"],
    );

    let ladder = Ladder::to(2).step(2, |save| {
        save.edit_ids("cast", |ids| ids.extend(FIRST.map(String::from)))
    });
    let game = load(config.data_version(ladder)).unwrap();
    assert_eq!(global(&game, "moods"), r#"["dog", "ego"]"#);
}

#[test]
fn a_faulty_declaration_is_refused_when_the_store_opens() {
    let index = |path, policy| cast(&FIRST).index("it", path, policy);
    let crypt = Scope::Level("crypt".into());
    let twice = placed(&FIRST).index(crypt, "guests?.0", IfRemoved::Refuse);
    for (content, cause) in [
        (cast(&["ego", "ego"]), "\"ego\" twice"),
        (Content::new("items", FIRST), "declared twice"),
        (Content::new("weather:clouds", FIRST), "mod_version"),
        (twice, "remapped twice"),
        (
            index("*.who", IfRemoved::Drop).list("it", "", fresh),
            "one item for each id",
        ),
        (index("", IfRemoved::Drop), "no item to drop"),
        (
            index("", IfRemoved::Use("owl".into())),
            "not one of the ids",
        ),
        (index("", IfRemoved::Set(2.into())), "that is an index"),
    ] {
        let config = Config::in_memory().content(Content::new("items", ["key"]));
        let opened = Store::open(config.content(content));
        assert_fails(opened, ErrorKind::Usage, &[cause]);
    }
}
