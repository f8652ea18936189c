//! Adopting a game's plain JSON saves.

use hubsave::evolve::{JsonLayout, Ladder};
use hubsave::{Config, ErrorKind, IfExists, Result, Slot, Store, Version};
use serde::{Deserialize, Serialize};

use crate::common::*;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Save {
    player: Player,
    gold: u32,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Player {
    hp: u8,
    x: i32,
    y: f32,
}

pub const OLD: &str = r#"{"v": 1, "hp": 90, "pos_x": 520, "pos_y": 300}"#;

pub const LAYOUT: JsonLayout = JsonLayout {
    global: "save",
    version_field: "v",
};

pub fn ladder() -> Ladder {
    Ladder::to(3)
        .step(2, |save| {
            save.edit("save", |it| {
                it.move_field("hp", "player.hp")?;
                it.move_field("pos_x", "player.x")?;
                it.move_field("pos_y", "player.y")
            })
        })
        .step(3, |save| save.edit("save", |it| it.set_default("gold", 0)))
}

fn import(store: &Store, json: impl AsRef<[u8]>) -> Result<()> {
    store.import_json(json.as_ref(), LAYOUT, "quick", IfExists::Replace)
}

fn expected() -> Option<Save> {
    let (hp, x, y) = (90, 520, 300.0);
    let player = Player { hp, x, y };
    Some(Save { player, gold: 0 })
}

#[test]
fn a_json_save_migrates_however_it_was_written() {
    let notepad = format!("\u{feff}{}\r\n", OLD.replace(", ", ",\r\n\t"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| notepad.encode_utf16().flat_map(bytes).collect();
    let spellings: [Vec<u8>; 10] = [
        OLD.into(),
        r#"{"v": 1.0, "hp": 90.0, "pos_x": 520.0, "pos_y": 300.0}"#.into(),
        OLD.replace(r#""v": 1, "#, "").into(),
        OLD.replace("1,", r#""1.0","#).into(),
        OLD.replace("1,", r#""1.0.0","#).into(),
        OLD.replace("v", "V").into(),
        r#"{"v": 2, "player": {"hp": 90, "x": 520, "y": 300}}"#.into(),
        notepad.clone().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ];
    for json in spellings {
        let store = open(Config::in_memory().data_version(ladder()));
        import(&store, json).unwrap();
        assert_eq!(
            store.load("quick").unwrap().get("save").unwrap(),
            expected()
        );
    }
}

#[test]
fn one_with_no_version_counts_as_the_oldest() {
    let idle = |ladder: Ladder, target: Version| ladder.step(target, |_| Ok(()));
    for (ladder, oldest) in [
        (Ladder::to(4), 1),
        (Ladder::to(4).oldest(3), 3),
        (idle(Ladder::to(1).oldest(0), 1.into()), 0),
        (idle(Ladder::to(2), Version::new(0, 2, 0)), 0),
    ] {
        let store = open(Config::in_memory().data_version(ladder));
        import(&store, "{}").unwrap();
        assert_eq!(store.prescan("quick").unwrap().saved.data, oldest.into());
    }
}

#[test]
fn settings_are_adopted_as_a_document() {
    let store = open(Config::in_memory().document_version("save", ladder()));
    let document = Slot::Document("save".into());
    store
        .import_json(OLD.as_bytes(), LAYOUT, document, IfExists::Refuse)
        .unwrap();
    assert_eq!(store.document("save").unwrap(), expected());
}

#[test]
fn a_json_save_that_would_not_load_replaces_nothing() {
    let store = open(Config::in_memory().data_version(ladder().oldest(1)));
    import(&store, OLD).unwrap();
    for (json, kind, cause) in [
        (&OLD[..20], ErrorKind::Decode, "line 1"),
        ("[1]", ErrorKind::Decode, "expected a JSON object"),
        (r#"{"v": 1.5}"#, ErrorKind::Decode, "at v: 1.5"),
        (r#"{"v": "new"}"#, ErrorKind::Decode, "not a version"),
        (r#"{"v": 4}"#, ErrorKind::DataTooNew, "version 4"),
        (r#"{"v": 0}"#, ErrorKind::DataTooOld, "version 0"),
        (r#"{"v": 1, "life": 9}"#, ErrorKind::Migration, "no \"hp\""),
    ] {
        assert_fails(import(&store, json), kind, &[cause]);
    }
    assert_eq!(
        store.load("quick").unwrap().get("save").unwrap(),
        expected()
    );
}
