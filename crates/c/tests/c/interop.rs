//! The archive and serde read each other, and write the same bytes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::process::Command;

use hubsave::Value;
use hubsave::codec::{encode, to_value};
use serde::Serialize;

use crate::build;

#[derive(Serialize)]
struct Point {
    x: f32,
    y: f32,
}

#[derive(Serialize)]
struct World {
    naturals: (u8, u16, u32, u64),
    integers: (i8, i16, i32, i64),
    ratio: f64,
    hero: u8,
    name: &'static str,
    motto: &'static str,
    tiles: Vec<u16>,
    empty: Vec<u16>,
    blob: Vec<u8>,
    grid: [[i16; 2]; 2],
    seen: Vec<bool>,
    path: Vec<Point>,
    home: Option<Point>,
    targets: Vec<Option<u32>>,
    scores: BTreeMap<&'static str, Vec<f32>>,
    doors: BTreeMap<i32, bool>,
    keys: BTreeSet<u32>,
}

fn world() -> World {
    let point = |x| Point { x, y: 0.1 };
    World {
        naturals: (u8::MAX, u16::MAX, u32::MAX, u64::MAX),
        integers: (i8::MIN, i16::MIN, i32::MIN, i64::MIN),
        ratio: 1.0 / 3.0,
        hero: 2,
        name: "Daedolon",
        motto: "Château\0d'eau",
        tiles: (0..300).collect(),
        empty: Vec::new(),
        blob: vec![0, 255, 7],
        grid: [[1, -2], [3, -4]],
        seen: vec![true, false, true],
        path: vec![point(1.0), point(f32::INFINITY)],
        home: Some(point(-2.5)),
        targets: vec![Some(4), None, Some(0)],
        scores: [("ann", vec![1.5, 2.0]), ("bo", Vec::new())].into(),
        doors: [(-1, true), (8, false)].into(),
        keys: [3, 70_000].into(),
    }
}

/// Reverses the fields of every record.
fn reverse_fields(value: &mut Value) {
    match value {
        Value::Record(record) => {
            let mut fields = Vec::from_iter(std::mem::take(record));
            for (_, field) in fields.iter_mut() {
                reverse_fields(field);
            }
            *record = fields.into_iter().rev().collect();
        }
        Value::List(items) => items.iter_mut().for_each(reverse_fields),
        _ => {}
    }
}

#[test]
fn the_cpp_wrapper_reads_every_form_and_writes_what_serde_does() {
    #[derive(Serialize)]
    struct Flattened {
        #[serde(flatten)]
        world: World,
    }
    let folder = tempfile::tempdir().unwrap();
    let program = build::program("tests/c/interop.cpp".as_ref(), folder.path(), &[]);
    build::output(Command::new(&program).arg("wrapper"));

    let expected = encode(&world()).unwrap();
    let json = to_value(&world()).unwrap().to_json().unwrap();
    let mut repacked = Value::from_json(json.as_bytes()).unwrap();
    let in_order = repacked.to_bytes().unwrap();
    assert!(in_order != expected, "JSON loses the numbers' widths");
    reverse_fields(&mut repacked);
    let forms = [
        ("serde", expected.clone()),
        ("flatten", encode(&Flattened { world: world() }).unwrap()),
        ("JSON", in_order),
        ("reversed JSON", repacked.to_bytes().unwrap()),
    ];
    for (form, bytes) in forms {
        let input = folder.path().join("input");
        fs::write(&input, bytes).unwrap();
        let mut command = Command::new(&program);
        let done = command.stdin(File::open(input).unwrap()).output().unwrap();
        let errors = String::from_utf8_lossy(&done.stderr);
        assert!(done.status.success(), "{form}: {errors}");
        let written = Value::from_bytes(&done.stdout).unwrap();
        assert!(done.stdout == expected, "{form}: {written}");
    }
}
