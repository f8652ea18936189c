//! [`Value`] through serde: exact with this format, and plain data with any other.

use std::cell::Cell;
use std::fmt;
use std::sync::Arc;

use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::format::{MAX_NAME_BYTES, marker};
use super::number::{Kind, Primitive, primitives};
use super::reader::{Name, Reader, Token};
use super::{Packed, Record, Value};
use crate::Result;

macro_rules! number_cases {
    ($($variant:ident $type:ident $tag:literal),*) => {
        pub(super) fn number_value(kind: Kind, bytes: &[u8]) -> Value {
            match kind {
                $(Kind::$variant => Value::$variant($type::read(bytes)),)*
                Kind::Decimal => Value::Decimal(f64::read(bytes)),
            }
        }

        impl Serialize for Value {
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                match self {
                    $(Self::$variant(number) => number.serialize(to),)*
                    Self::Decimal(number) => to.serialize_newtype_struct(marker::DECIMAL, number),
                    Self::Null => to.serialize_unit(),
                    Self::Bool(value) => to.serialize_bool(*value),
                    Self::String(text) => to.serialize_str(text),
                    Self::Name(name) => to.serialize_newtype_struct(marker::NAME, &**name),
                    Self::Bytes(bytes) => to.serialize_bytes(bytes),
                    Self::Some(value) => to.serialize_some(value),
                    Self::List(items) => items.serialize(to),
                    Self::Packed(numbers) => numbers.serialize(to),
                    Self::Record(record) => record.serialize(to),
                    Self::Map(entries) => to.collect_map(entries.iter().map(|(k, v)| (k, v))),
                }
            }
        }
    };
}
primitives!(number_cases);

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        struct AsMap<'a>(&'a Record);
        impl Serialize for AsMap<'_> {
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                to.collect_map(self.0.iter())
            }
        }
        // A JSON object may have keys too long for the table. A map decodes the same.
        match self.keys().all(|name| name.len() <= MAX_NAME_BYTES) {
            true => to.serialize_newtype_struct(marker::RECORD, &AsMap(self)),
            false => AsMap(self).serialize(to),
        }
    }
}

/// One copy of each name in the table, however many records have it.
#[derive(Default)]
pub(super) struct SharedNames(Vec<Option<Arc<str>>>);

impl SharedNames {
    fn share(&mut self, name: Name<'_>) -> Arc<str> {
        if self.0.len() <= name.index {
            self.0.resize(name.index + 1, None);
        }
        self.0[name.index]
            .get_or_insert_with(|| name.text.into())
            .clone()
    }

    pub fn read_value(&mut self, reader: &mut Reader<'_, '_>) -> Result<Value> {
        let token = reader.token()?;
        Ok(match token {
            Token::Null => Value::Null,
            Token::Bool(value) => Value::Bool(value),
            Token::Number(kind, bytes) => number_value(kind, bytes),
            Token::String(text) => text.into(),
            Token::Name(name) => Value::Name(self.share(name)),
            Token::Bytes(bytes) => Value::Bytes(bytes.into()),
            Token::Packed(kind, bytes) => nested(reader, |_| Ok(Packed::read(kind, bytes).into()))?,
            Token::Some => Some(nested(reader, |reader| self.read_value(reader))?).into(),
            Token::List(count) => nested(reader, |reader| self.read_list(reader, count))?,
            Token::Map(count) => nested(reader, |reader| self.read_map(reader, count))?,
            Token::Record(shape) => {
                nested(reader, |reader| self.read_record(reader, &shape.names))?
            }
        })
    }

    fn read_list(&mut self, reader: &mut Reader<'_, '_>, count: usize) -> Result<Value> {
        let mut items = with_room(count);
        for index in 0..count {
            items.push(
                self.read_value(reader)
                    .map_err(|error| error.at_index(index))?,
            );
        }
        Ok(Value::List(items))
    }

    fn read_map(&mut self, reader: &mut Reader<'_, '_>, count: usize) -> Result<Value> {
        let mut entries = with_room(count);
        for _ in 0..count {
            entries.push((self.read_value(reader)?, self.read_value(reader)?));
        }
        Ok(Value::Map(entries))
    }

    fn read_record(&mut self, reader: &mut Reader<'_, '_>, shape: &[Name<'_>]) -> Result<Value> {
        let mut fields = with_room(shape.len());
        for &name in shape {
            let value = self
                .read_value(reader)
                .map_err(|error| error.in_field(name.text))?;
            fields.push((self.share(name), value));
        }
        Ok(Value::Record(Record(fields)))
    }
}

/// Reserves for a count that is still only a claim.
fn with_room<T>(count: usize) -> Vec<T> {
    Vec::with_capacity(count.min(1024))
}

fn nested<'t, 'de>(
    reader: &mut Reader<'t, 'de>,
    read: impl FnOnce(&mut Reader<'t, 'de>) -> Result<Value>,
) -> Result<Value> {
    reader.depth.enter()?;
    let value = read(reader);
    reader.depth.leave();
    value
}

thread_local! {
    /// A visitor can only be given serde's own types, so a finished value is passed beside it.
    static HANDED_OVER: Cell<Option<Value>> = const { Cell::new(None) };
}

/// Answers a request for [`marker::VALUE`].
pub(super) fn hand_over<'de, V: Visitor<'de>>(value: Value, visitor: V) -> Result<V::Value> {
    HANDED_OVER.set(Some(value));
    let result = visitor.visit_unit();
    HANDED_OVER.set(None);
    result
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_newtype_struct(marker::VALUE, AnyValue)
    }
}

struct AnyValue;

macro_rules! visit_plain {
    ($($method:ident $type:ty,)*) => {$(
        fn $method<E>(self, value: $type) -> Result<Value, E> {
            Ok(value.into())
        }
    )*};
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    visit_plain! {
        visit_bool bool, visit_i64 i64, visit_u64 u64, visit_i128 i128, visit_u128 u128,
        visit_f32 f32, visit_f64 f64, visit_str &str,
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Value, E> {
        Ok(Value::Bytes(bytes.into()))
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(HANDED_OVER.take().unwrap_or_default())
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_some<D: Deserializer<'de>>(self, from: D) -> Result<Value, D::Error> {
        Ok(Some(Value::deserialize(from)?).into())
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, from: D) -> Result<Value, D::Error> {
        from.deserialize_any(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let items = std::iter::from_fn(|| list.next_element().transpose());
        items.collect::<Result<_, _>>().map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let entries = std::iter::from_fn(|| map.next_entry().transpose());
        entries.collect::<Result<_, _>>().map(Value::Map)
    }
}
