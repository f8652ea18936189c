//! Values to bytes and back: a self-describing format behind serde.
//!
//! Fields and variants are stored by name, so a type may reorder its fields, widen them, or gain
//! an optional one, and still read old data. [`Value`] is the same data without the types.
//! `docs/encoding.md` specifies the bytes and the JSON form.
//!
//! ```
//! use hubsave::codec::{Value, decode, encode};
//!
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Player {
//!     health: u8,
//! }
//!
//! let bytes = encode(&Player { health: 90 })?;
//! assert_eq!(decode::<Player>(&bytes)?.health, 90);
//! assert_eq!(Value::from_bytes(&bytes)?.to_string(), r#"{"health": 90}"#);
//! # Ok::<(), hubsave::Error>(())
//! ```

mod access;
mod bulk;
mod compound;
mod decoder;
mod encoder;
mod erased;
mod exact;
mod field_reader;
mod field_writer;
mod fields;
mod format;
mod in_order;
mod json_read;
mod json_write;
mod leaf;
mod number;
mod packed;
mod reader;
mod record;
mod shapes;
mod value;
mod value_serde;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Result;
use decoder::{Decoder, Drops};
use encoder::Encoder;
use reader::{Reader, Table};

pub use erased::Erased;
pub use exact::decode_exact;
pub use field_reader::FieldReader;
pub use field_writer::FieldWriter;
pub use fields::{Label, Numeric};
pub use format::{MAX_BYTES, MAX_DEPTH, MAX_NAME_BYTES};
pub use packed::Packed;
pub use record::Record;
pub use value::Value;

/// Encodes a value. The same values in the same order give the same bytes on every machine.
///
/// # Errors
/// `TooLarge` past [`MAX_BYTES`], [`MAX_DEPTH`] or [`MAX_NAME_BYTES`]; `Encode` if a struct
/// writes one field twice or its `Serialize` fails.
pub fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>> {
    let mut encoder = Encoder::new();
    value.serialize(&mut encoder)?;
    encoder.finish()
}

/// Decodes a value, which may borrow strings and bytes from `bytes`.
///
/// A stored field that `T` does not list is an error, so that a forgotten rename cannot load as a
/// default. To drop a field on purpose, list it with the type [`serde::de::IgnoredAny`].
///
/// # Errors
/// `Decode`, with the path to the field, if the bytes are malformed or do not fit `T` without
/// loss; `TooLarge` past a limit.
pub fn decode<'de, T: Deserialize<'de>>(bytes: &'de [u8]) -> Result<T> {
    decode_with(bytes, Drops::Refused)
}

/// Decodes like [`decode`], but skips the stored fields that `T` does not list.
///
/// This is for looking at part of a value. Saving the result loses the rest.
pub fn decode_partial<'de, T: Deserialize<'de>>(bytes: &'de [u8]) -> Result<T> {
    decode_with(bytes, Drops::Allowed)
}

/// Turns a typed value into a [`Value`]. It fails where [`encode`] would.
pub fn to_value<T: Serialize + ?Sized>(value: &T) -> Result<Value> {
    Value::from_bytes(&encode(value)?)
}

/// Turns a [`Value`] into a typed value, by the rules of [`decode`].
pub fn from_value<T: DeserializeOwned>(value: &Value) -> Result<T> {
    decode(&encode(value)?)
}

fn decode_with<'de, T: Deserialize<'de>>(bytes: &'de [u8], drops: Drops) -> Result<T> {
    let (body, table) = Table::split(bytes)?;
    let mut decoder = Decoder::new(Reader::new(body, &table), drops);
    let value = T::deserialize(&mut decoder)?;
    decoder.reader.finish()?;
    Ok(value)
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/encoding.md")]
struct Manual;
