//! The bytes are frozen: `docs/encoding.md` lists them, and these tests run its tables.

use hubsave::Value;
use hubsave::codec::encode;
use serde::Serialize;

use crate::assert_fails;

const MANUAL: &str = include_str!("../../docs/encoding.md");

fn unhex(text: &str) -> Vec<u8> {
    hex::decode(text.replace([' ', '`'], "")).unwrap()
}

/// The first two cells of each row under a heading, where the first is bytes.
fn rows(heading: &str) -> Vec<(Vec<u8>, &'static str)> {
    let section = MANUAL.split_once(heading).unwrap().1.lines();
    let rows = section
        .take_while(|line| !line.starts_with('#'))
        .filter_map(|line| {
            let (bytes, rest) = line.strip_prefix("| `")?.split_once("` | ")?;
            Some((unhex(bytes), rest.split_once(" |")?.0.trim_matches('`')))
        });
    let rows: Vec<_> = rows.collect();
    assert!(rows.len() >= 10, "{heading}");
    rows
}

#[test]
fn the_manuals_valid_entries_are_read_and_written_as_it_says() {
    for (bytes, shown) in rows("### Valid entries") {
        let value = Value::from_bytes(&bytes).unwrap();
        assert_eq!(value.to_string(), shown);
        assert_eq!(value.to_bytes().unwrap(), bytes, "{shown}");
    }
}

#[test]
fn the_manuals_invalid_entries_are_refused_as_it_says() {
    for (bytes, cause) in rows("### Invalid entries") {
        assert_fails(Value::from_bytes(&bytes), cause);
    }
}

#[test]
fn the_manuals_example_has_these_bytes() {
    #[derive(Serialize)]
    enum Order {
        Idle,
        Go(i16, i16),
    }
    #[derive(Serialize)]
    struct Imp {
        hp: u16,
        order: Order,
    }
    let imps = [
        Imp {
            hp: 300,
            order: Order::Idle,
        },
        Imp {
            hp: 7,
            order: Order::Go(1, -2),
        },
    ];
    let expected: Vec<u8> = rows("### An example")
        .into_iter()
        .flat_map(|row| row.0)
        .collect();
    assert_eq!(encode(&imps).unwrap(), expected);
}

#[test]
fn every_number_type_has_its_tag_and_is_little_endian() {
    let unsigned = (1u8, 2u16, 3u32, 4u64, 5u128, 6usize);
    let signed = (-1i8, -2i16, -3i32, -4i64, -5i128, -6isize);
    let expected = "6e000000 0704 \
        0706 1001 110200 1203000000 130400000000000000 1405000000000000000000000000000000 \
        130600000000000000 \
        0706 15ff 16feff 17fdffffff 18fcffffffffffffff 19fbffffffffffffffffffffffffffffff \
        18faffffffffffffff \
        1a0000803f 1b00000000000000c0 0000";
    assert_eq!(
        encode(&(unsigned, signed, 1f32, -2f64)).unwrap(),
        unhex(expected)
    );
}
