//! Reads a record without matching each name, once it is known that no match could differ.
//!
//! If a shape is exactly the list of fields of a derived struct, the derived `visit_seq` fills
//! them in that order. The list also holds aliases, but then the struct has fewer fields than the
//! record has values: one is left over, which is an error here as it would be by name.

use std::any::{TypeId, type_name};
use std::cell::{Cell, RefCell};

use serde::de::{Deserialize, DeserializeSeed, SeqAccess, Visitor};

use super::decoder::Decoder;
use super::format::decode_error;
use super::reader::{Name, Shape};
use crate::{Error, Result};

/// Which visitors may read one shape in order.
#[derive(Default)]
pub(super) struct Verdicts {
    first_allowed: Cell<Option<TypeId>>,
    all: RefCell<Vec<(TypeId, bool)>>,
}

impl Shape<'_> {
    #[inline]
    pub fn reads_in_order<V>(&self, fields: &[&str]) -> bool {
        let visitor = typeid::of::<V>();
        self.verdicts.first_allowed.get() == Some(visitor)
            || self.judge(visitor, type_name::<V>(), fields)
    }

    fn judge(&self, visitor: TypeId, visitor_name: &str, fields: &[&str]) -> bool {
        let mut all = self.verdicts.all.borrow_mut();
        if let Some(&(_, allowed)) = all.iter().find(|(known, _)| *known == visitor) {
            return allowed;
        }
        let allowed =
            self.names.iter().map(|name| &name.text).eq(fields) && is_derived(visitor_name);
        all.push((visitor, allowed));
        if allowed {
            self.verdicts
                .first_allowed
                .update(|first| first.or(Some(visitor)));
        }
        allowed
    }
}

/// A visitor written by hand may lack `visit_seq`, or have its own order. If serde ever names its
/// visitors differently, records are read by name, which is only slower.
fn is_derived(visitor_name: &str) -> bool {
    let module = visitor_name.trim_start_matches('<').split('<').next();
    module.is_some_and(|path| path.ends_with("::_::")) && visitor_name.contains("::__Visitor")
}

pub(super) struct InOrder<'a, 't, 'de> {
    decoder: &'a mut Decoder<'t, 'de>,
    unread: &'t [Name<'de>],
}

impl<'a, 't, 'de> InOrder<'a, 't, 'de> {
    #[inline(always)]
    pub fn visit<V: Visitor<'de>>(
        decoder: &'a mut Decoder<'t, 'de>,
        unread: &'t [Name<'de>],
        visitor: V,
    ) -> Result<V::Value> {
        let mut fields = Self { decoder, unread };
        let result = visitor.visit_seq(&mut fields);
        if result.is_ok() && !fields.unread.is_empty() {
            return Err(decode_error("a field is stored under two of its names"));
        }
        result
    }
}

impl<'de> SeqAccess<'de> for &mut InOrder<'_, '_, 'de> {
    type Error = Error;

    #[inline(always)]
    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(name) = self.unread.split_off_first() else {
            return Ok(None);
        };
        match seed.deserialize(&mut *self.decoder) {
            Ok(value) => Ok(Some(value)),
            Err(error) => Err(error.in_field(name.text)),
        }
    }

    #[inline(always)]
    fn next_element<T: Deserialize<'de>>(&mut self) -> Result<Option<T>> {
        self.next_element_seed(std::marker::PhantomData)
    }
}
