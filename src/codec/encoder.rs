//! The serde serializer.

use serde::ser::{Serialize, SerializeSeq, Serializer};

use super::compound::{ListWriter, MapWriter, RecordWriter, VariantWriter};
use super::erased::Erased;
use super::format::{Depth, HEADER_BYTES, check_size, marker, push_count, tag};
use super::number::{Kind, Primitive};
use super::shapes::{Keys, Shapes};
use crate::{Error, Result};

/// A record being written: where its tag is, and its keys so far.
#[derive(Clone, Copy)]
pub(super) struct OpenRecord {
    pub start: usize,
    pub keys: Keys,
}

pub(super) struct Encoder {
    pub out: Vec<u8>,
    pub shapes: Shapes,
    pub depth: Depth,
    /// Set by [`marker::RECORD`] for the map that follows.
    map_is_record: bool,
}

impl Encoder {
    pub fn new() -> Self {
        let mut out = Vec::with_capacity(256);
        out.resize(HEADER_BYTES, 0);
        Self {
            out,
            shapes: Shapes::new(),
            depth: Depth::default(),
            map_is_record: false,
        }
    }

    pub fn finish(mut self) -> Result<Vec<u8>> {
        let body_bytes = self.out.len() - HEADER_BYTES;
        self.shapes.write_table(&mut self.out)?;
        check_size(self.out.len())?;
        (body_bytes as u32).write(&mut self.out[..HEADER_BYTES]);
        Ok(self.out)
    }

    /// Writes a tag and the count or index that goes with it.
    #[inline]
    pub fn head(&mut self, tag: u8, count: usize) {
        if count < 0x80 {
            self.out.extend_from_slice(&[tag, count as u8]);
        } else {
            self.out.push(tag);
            push_count(&mut self.out, count);
        }
    }

    /// Replaces a head that was written before its count or shape was known.
    #[cold]
    pub fn replace_head(&mut self, old: std::ops::Range<usize>, tag: u8, count: usize) {
        let mut head = vec![tag];
        push_count(&mut head, count);
        self.out.splice(old, head);
    }

    /// The contents of the value at `start`, the last one written, if it is a string.
    pub fn string_at(out: &[u8], start: usize) -> Option<&[u8]> {
        let rest = out[start..].strip_prefix(&[tag::STRING])?;
        let count_end = rest.iter().position(|&byte| byte < 0x80)?;
        Some(&rest[count_end + 1..])
    }

    /// Takes back the string at `start`, and makes it the next key of a record.
    pub fn take_key(&mut self, start: usize, keys: Keys) -> Result<Keys> {
        let Some(key) = Self::string_at(&self.out, start) else {
            return Err(serde::ser::Error::custom("a name must be a string"));
        };
        let keys = self.shapes.then(keys, key);
        self.out.truncate(start);
        Ok(keys)
    }

    #[inline(always)]
    pub fn number<N: Primitive>(&mut self, number: N) {
        let mut bytes = [N::KIND as u8; 17];
        number.write(&mut bytes[1..=size_of::<N>()]);
        self.out.extend(bytes[..=size_of::<N>()].iter().copied());
    }

    /// Starts a record, whose shape is known only at its end.
    #[inline(always)]
    pub fn begin_record(&mut self) -> Result<OpenRecord> {
        self.depth.enter()?;
        let start = self.out.len();
        self.out.push(tag::SHORT_RECORD);
        Ok(OpenRecord {
            start,
            keys: Keys::NONE,
        })
    }

    #[inline(always)]
    pub fn end_record(&mut self, OpenRecord { start, keys }: OpenRecord) -> Result<()> {
        match self.shapes.shape(keys)? {
            shape @ ..0x80 => self.out[start] = tag::SHORT_RECORD + shape as u8,
            shape => self.replace_head(start..start + 1, tag::RECORD, shape),
        }
        self.depth.leave();
        Ok(())
    }

    /// Starts a record whose one field is named after the variant.
    #[inline]
    fn begin_variant(&mut self, variant: &'static str) -> Result<OpenRecord> {
        let mut record = self.begin_record()?;
        record.keys = self.shapes.first_static(variant);
        Ok(record)
    }
}

/// Calls `$then!` with each of serde's methods for numbers, and its type.
macro_rules! number_methods {
    ($then:ident) => {
        $then! {
            serialize_u8 u8 serialize_u16 u16 serialize_u32 u32 serialize_u64 u64
            serialize_i8 i8 serialize_i16 i16 serialize_i32 i32 serialize_i64 i64
            serialize_u128 u128 serialize_i128 i128 serialize_f32 f32 serialize_f64 f64
        }
    };
}
pub(super) use number_methods;

macro_rules! serialize_numbers {
    ($($method:ident $type:ident)*) => {$(
        #[inline]
        fn $method(self, number: $type) -> Result<()> {
            self.number(number);
            Ok(())
        }
    )*};
}

// `is_human_readable` stays true: serde assumes so inside `flatten`, and JSON must decode too.
impl<'a> Serializer for &'a mut Encoder {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = ListWriter<'a>;
    type SerializeTuple = ListWriter<'a>;
    type SerializeTupleStruct = ListWriter<'a>;
    type SerializeTupleVariant = VariantWriter<ListWriter<'a>>;
    type SerializeMap = MapWriter<'a>;
    type SerializeStruct = RecordWriter<'a>;
    type SerializeStructVariant = VariantWriter<RecordWriter<'a>>;

    number_methods!(serialize_numbers);

    #[inline]
    fn serialize_bool(self, value: bool) -> Result<()> {
        self.out.push(if value { tag::TRUE } else { tag::FALSE });
        Ok(())
    }

    fn serialize_char(self, value: char) -> Result<()> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    #[inline]
    fn serialize_str(self, text: &str) -> Result<()> {
        self.head(tag::STRING, text.len());
        self.out.extend_from_slice(text.as_bytes());
        Ok(())
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Result<()> {
        check_size(self.out.len().saturating_add(bytes.len()))?;
        self.head(tag::BYTES, bytes.len());
        self.out.extend_from_slice(bytes);
        Ok(())
    }

    #[inline]
    fn serialize_none(self) -> Result<()> {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        self.depth.enter()?;
        self.out.push(tag::SOME);
        value.serialize(&mut *self)?;
        self.depth.leave();
        Ok(())
    }

    #[inline]
    fn serialize_unit(self) -> Result<()> {
        self.out.push(tag::NULL);
        Ok(())
    }

    #[inline]
    fn serialize_unit_struct(self, _: &'static str) -> Result<()> {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result<()> {
        let keys = self.shapes.first_static(variant);
        self.head(tag::NAME, self.shapes.last_name(keys));
        Ok(())
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: &'static str,
        value: &T,
    ) -> Result<()> {
        if name == marker::ERASED
            && let Some(result) = Erased::encode_offered(self)
        {
            return result;
        }
        let start = self.out.len();
        if name == marker::RECORD {
            self.map_is_record = true;
        }
        value.serialize(&mut *self)?;
        if name == marker::NAME {
            let keys = self.take_key(start, Keys::NONE)?;
            self.head(tag::NAME, self.shapes.last_name(keys));
        } else if name == marker::DECIMAL && self.out[start] == Kind::F64 as u8 {
            self.out[start] = Kind::Decimal as u8;
        }
        Ok(())
    }

    #[inline]
    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<()> {
        let record = self.begin_variant(variant)?;
        value
            .serialize(&mut *self)
            .map_err(|error| error.in_field(variant))?;
        self.end_record(record)
    }

    #[inline]
    fn serialize_seq(self, len: Option<usize>) -> Result<ListWriter<'a>> {
        ListWriter::begin(self, len.unwrap_or(0))
    }

    #[inline]
    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Result<()> {
        super::bulk::write(self, items.into_iter()).unwrap_or_else(|items| {
            let mut list = ListWriter::begin(self, items.size_hint().0)?;
            for item in items {
                list.serialize_element(&item)?;
            }
            list.end()
        })
    }

    #[inline]
    fn serialize_tuple(self, len: usize) -> Result<ListWriter<'a>> {
        ListWriter::begin(self, len)
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &'static str, len: usize) -> Result<ListWriter<'a>> {
        ListWriter::begin(self, len)
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        len: usize,
    ) -> Result<Self::SerializeTupleVariant> {
        let record = self.begin_variant(variant)?;
        Ok(VariantWriter(ListWriter::begin(self, len)?, record))
    }

    fn serialize_map(self, len: Option<usize>) -> Result<MapWriter<'a>> {
        match std::mem::take(&mut self.map_is_record) {
            true => RecordWriter::begin(self).map(MapWriter::Record),
            false => MapWriter::begin(self, len),
        }
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, _: usize) -> Result<RecordWriter<'a>> {
        RecordWriter::begin(self)
    }

    #[inline]
    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Self::SerializeStructVariant> {
        let record = self.begin_variant(variant)?;
        Ok(VariantWriter(RecordWriter::begin(self)?, record))
    }
}
