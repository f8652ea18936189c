//! Looking at and editing data without its types.

use std::collections::BTreeMap;

use hubsave::Value;
use hubsave::codec::{Packed, Record, from_value, to_value};

use crate::{json, reread};

#[test]
fn a_record_keeps_its_order_through_edits() {
    let mut record = Record::from_iter([("a", 1), ("b", 2), ("c", 3), ("a", 4)]);
    assert_eq!(record.insert("b", "two"), Some(2.into()));
    assert_eq!(record.insert("d", true), None);
    assert_eq!(record.remove("c"), Some(3.into()));
    assert!(record.rename("a", "z"));
    assert!(!record.rename("z", "b") && !record.rename("gone", "y"));
    assert_eq!(
        Value::from(record).to_string(),
        r#"{"z": 4, "b": "two", "d": true}"#
    );
}

#[test]
fn a_map_with_string_keys_is_edited_like_a_record() {
    let mut value = to_value(&BTreeMap::from([("hp", 1)])).unwrap();
    *value.get_mut("hp").unwrap() = 2.into();
    value.as_record_mut().unwrap().rename("hp", "health");
    assert_eq!(
        from_value::<BTreeMap<String, u8>>(&value).unwrap(),
        [("health".into(), 2)].into()
    );

    let mut numbered = to_value(&BTreeMap::from([(1, 1)])).unwrap();
    assert!(numbered.as_record_mut().is_none());
    assert_eq!(numbered, Value::Map(vec![(1.into(), 1.into())]));
}

#[test]
fn a_packed_array_is_edited_like_a_list() {
    let mut tiles = to_value(&[1u16, 2]).unwrap();
    assert!(matches!(&tiles, Value::Packed(Packed::U16(numbers)) if numbers == &[1, 2]));
    assert_eq!(tiles.item(1).unwrap().as_u64(), Some(2));
    tiles.as_list_mut().unwrap().push(3.into());
    assert_eq!(from_value::<Vec<u16>>(&tiles).unwrap(), [1, 2, 3]);
    assert_eq!(*tiles.as_bytes().unwrap(), [1, 2, 3]);
}

#[test]
fn accessors_look_through_some_and_lose_nothing() {
    assert_eq!(Value::from(Some(Some(90.0f32))).as_i64(), Some(90));
    assert_eq!(Value::from(0.5).as_i64(), None);
    assert_eq!(Value::from(-1).as_u64(), None);
    assert_eq!(Value::from(u64::MAX).as_f64(), None);
    assert_eq!(Value::from("1").as_i64(), None);
}

#[test]
fn equality_is_by_type_and_bits() {
    assert_eq!(Value::from(f64::NAN), Value::from(f64::NAN));
    assert_eq!(
        Value::from(vec![f32::NAN]),
        Value::List(vec![f32::NAN.into()])
    );
    assert_ne!(Value::from(0.0), Value::from(-0.0));
    assert_ne!(Value::from(1u8), Value::from(1u16));
    assert_ne!(Value::from(vec![1u8]), Value::from(vec![1u8, 2]));
}

#[test]
fn a_value_can_be_part_of_a_type() {
    let inner = json(r#"{"mod": [0.5, null]}"#);
    let read: (u8, Value, Vec<Value>, ()) = reread((1u8, &inner, [7u16], ())).unwrap();
    assert_eq!(read, (1, inner, vec![7u16.into()], ()));
}

#[test]
fn other_formats_see_plain_data() {
    let text = r#"{"b":[1,0.5,null],"a":"x"}"#;
    assert_eq!(serde_json::to_string(&json(text)).unwrap(), text);
    assert_eq!(
        serde_json::from_str::<Value>(text).unwrap().to_string(),
        json(text).to_string()
    );
}
