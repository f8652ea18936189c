//! The edits on a `Value`.

use std::collections::BTreeMap;

use hubsave::codec::{from_value, to_value};
use hubsave::{Result, Value};
use serde::Serialize;

use crate::common::json;

const SAVE: &str = r#"{"hp": 9, "pos": {"x": 1}, "pets": [{"id": 4}, null, {"age": 2}]}"#;

#[track_caller]
fn gives(edit: fn(&mut Value) -> Result<()>, from: &str, to: &str) {
    let mut value = json(SAVE);
    edit(&mut value).unwrap();
    assert!(SAVE.contains(from));
    assert_eq!(value.to_string(), SAVE.replace(from, to));
}

#[track_caller]
fn fails(edit: fn(&mut Value) -> Result<()>, words: &str) {
    let error = edit(&mut json(SAVE)).unwrap_err().to_string();
    assert!(error.contains(words), "{error}");
}

#[test]
fn fields_are_renamed_moved_defaulted_and_removed() {
    gives(|v| v.rename("pos.x", "y"), "x", "y");
    gives(|v| v.rename("pets.*.id?", "kind"), "id", "kind");
    gives(|v| v.rename("pets.2.age", "years"), "age", "years");
    gives(|v| v.rename("bag?.size", "room"), "hp", "hp");
    gives(|v| v.remove("hp"), r#""hp": 9, "#, "");
    gives(|v| v.set_default("pos.x", 7), "hp", "hp");
    gives(|v| v.set_default("pets.*.id", 0), "2}", r#"2, "id": 0}"#);
    gives(|v| v.resize("pets", 1, 0), r#", null, {"age": 2}"#, "");
    gives(|v| v.resize("pets", 5, 0), "]", ", 0, 0]");
    gives(
        |v| v.move_field("hp", "pos.hp"),
        r#""hp": 9, "pos": {"x": 1}"#,
        r#""pos": {"x": 1, "hp": 9}"#,
    );
    gives(|v| v.move_field("pos.x", "pos"), r#"{"x": 1}"#, "1");
    gives(
        |v| v.move_field("pets.*.id?", "pets.*.id.local.n"),
        "4",
        r#"{"local": {"n": 4}}"#,
    );
}

#[test]
fn an_edit_that_does_not_fit_says_where_and_why() {
    fails(
        |v| v.rename("health", "life"),
        r#"no "health" here (found hp, pos, pets)"#,
    );
    fails(|v| v.rename("pets.*.id", "kind"), "at pets[2]: there is no");
    fails(|v| v.rename("hp", "pos"), r#"already a "pos""#);
    fails(
        |v| v.move_field("hp", "pos.x"),
        r#"at pos: there is already"#,
    );
    fails(|v| v.move_field("pos", "hp.pos"), "found a number");
    fails(|v| v.move_field("pets.*.id?", "id"), "last `*`");
    fails(|v| v.remove("pos.y"), r#"no "y""#);
    fails(|v| v.remove("pets.*"), "a field's name");
    fails(|v| v.take("pets.*.id?").map(drop), "more than one");
    fails(|v| v.resize("hp", 1, 0), "expected a list");
    fails(|v| v.set_default("bag.size", 1), r#"no "bag""#);
}

#[test]
fn edits_reach_through_options_maps_and_flatten() {
    #[derive(Serialize)]
    struct Flat {
        #[serde(flatten)]
        rest: BTreeMap<&'static str, u8>,
    }
    let rest = BTreeMap::from([("hp", 9)]);
    let monsters = BTreeMap::from([(1, Some(Flat { rest })), (2, None)]);
    let mut value = to_value(&monsters).unwrap();
    value.rename("*.hp", "health").unwrap();
    let read: BTreeMap<i32, Option<BTreeMap<String, u8>>> = from_value(&value).unwrap();
    assert_eq!(
        (read[&1].as_ref().unwrap()["health"], &read[&2]),
        (9, &None)
    );
}
