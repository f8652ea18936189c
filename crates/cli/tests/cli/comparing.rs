//! `diff`.

use serde_json::json;

use crate::common::Desk;

fn two_saves(file: &str, a: &str, b: &str) -> Desk {
    let desk = Desk::new();
    desk.write(&format!("mine/{file}"), a);
    desk.ok("pack mine a");
    desk.ok("unpack a files");
    desk.write(&format!("files/{file}"), b);
    desk.ok("pack files b");
    desk
}

#[test]
fn diff_goes_down_to_the_field() {
    for (a, b, change) in [
        (
            r#"{"m": [{"hp": 1}, {"hp": 2}]}"#,
            r#"{"m": [{"hp": 1}, {"hp": 5}]}"#,
            "m[1].hp: 2 -> 5",
        ),
        (
            r#"{"a": 1, "b c": 2}"#,
            r#"{"a": 1.0}"#,
            r#"["b c"]: 2 -> (none)"#,
        ),
        ("[1, 2, 3, 4]", "[1, 3, 4]", "[1]: 2 -> (none)"),
        ("[1, 1]", "[1, 1, 1]", "[0]: (none) -> 1"),
        (
            r#"{"$map": [[1, 2], [3, 4]]}"#,
            r#"{"$map": [[3, 5], [1, 2]]}"#,
            "[3]: 4 -> 5",
        ),
        (
            r#"{"$some": null}"#,
            "null",
            r#"(value): {"$some": null} -> null"#,
        ),
    ] {
        let text = two_saves("levels/x.json", a, b).ok("diff a b");
        assert_eq!(text, format!("level \"x\": changed\n  {change}\n"));
    }
}

#[test]
fn raw_entries_differ_by_size_and_offset() {
    let desk = two_saves("globals/x.bin", "abcdef", "abXYefg");
    let changes = json!([
        {"path": "(size)", "a": 6, "b": 7},
        {"path": "(byte 2)", "a": "6364", "b": "5859"},
    ]);
    assert_eq!(desk.json("diff a b")[0]["changes"], changes);
    desk.says(0, "diff a b --limit 1", "and 1 more");
    desk.exits(1, "diff a b --exit-code");
    desk.exits(0, "diff a a --exit-code");
}

#[test]
fn entries_with_equal_hashes_are_not_read() {
    let desk = Desk::played();
    desk.ok("unpack quick files");
    desk.write("files/levels/new.json", "1");
    desk.ok("pack files b");
    desk.damage("the hall");
    assert_eq!(desk.ok("diff quick b"), "level \"new\": added\n");
    assert_eq!(desk.ok("diff b quick"), "level \"new\": removed\n");
}
