//! Paths into a value, such as `monsters.*.target?`.

use super::misfit;
use crate::{Error, Result, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part<'a> {
    /// Each item of a list, or each value of a record or map.
    Every,
    /// A field, or a position in a list.
    Field { name: &'a str, is_optional: bool },
}

pub(super) type Visitor<'a> = &'a mut dyn FnMut(&mut Value) -> Result<()>;

pub(super) fn parse(path: &str) -> Vec<Part<'_>> {
    let part = |text| match text {
        "*" => Part::Every,
        _ => Part::Field {
            name: str::strip_suffix(text, '?').unwrap_or(text),
            is_optional: text.ends_with('?'),
        },
    };
    path.split_terminator('.').map(part).collect()
}

/// Whether two paths can lead to the same value.
pub(super) fn overlap(a: &[Part], b: &[Part]) -> bool {
    let can_match = |pair| match pair {
        (&Part::Field { name: a, .. }, &Part::Field { name: b, .. }) => a == b,
        _ => true,
    };
    a.len() == b.len() && a.iter().zip(b).all(can_match)
}

/// Calls `found` with each value that `path` leads to. A `None` on the way holds nothing.
pub(super) fn visit(value: &mut Value, path: &[Part], found: Visitor) -> Result<()> {
    let Some((first, rest)) = path.split_first() else {
        return found(value);
    };
    if value.inner().is_null() {
        return Ok(());
    }
    let Part::Field { name, is_optional } = *first else {
        return retain(value, &mut |item| visit(item, rest, found).map(|()| true));
    };
    let position = name.parse().ok().filter(|_| value.item_count().is_some());
    let child = match position {
        Some(index) => list(value)?.get_mut::<usize>(index),
        None => value.get_mut(name),
    };
    match child {
        Some(child) => visit(child, rest, found).map_err(|error| error.in_field(name)),
        None if is_optional => Ok(()),
        None => Err(absent(value, name)),
    }
}

/// Shows `keep` each item of a list, record or map, and removes those that it turns down.
pub(super) fn retain(
    value: &mut Value,
    keep: &mut dyn FnMut(&mut Value) -> Result<bool>,
) -> Result<()> {
    match value.inner_mut() {
        Value::Null => Ok(()),
        Value::Record(record) => {
            let verdicts = record
                .iter_mut()
                .map(|(name, item)| keep(item).map_err(|error| error.in_field(name)));
            let verdicts = verdicts.collect::<Result<Vec<_>>>()?;
            if verdicts.contains(&false) {
                *record = kept(std::mem::take(record), verdicts);
            }
            Ok(())
        }
        Value::Map(entries) => {
            let verdicts = entries
                .iter_mut()
                .map(|(key, item)| keep(item).map_err(|error| error.at_index(key)));
            let verdicts = verdicts.collect::<Result<_>>()?;
            *entries = kept(std::mem::take(entries), verdicts);
            Ok(())
        }
        other => {
            let items = list(other)?;
            let verdicts = items
                .iter_mut()
                .enumerate()
                .map(|(index, item)| keep(item).map_err(|error| error.at_index(index)));
            let verdicts = verdicts.collect::<Result<_>>()?;
            *items = kept(std::mem::take(items), verdicts);
            Ok(())
        }
    }
}

fn kept<C: IntoIterator + FromIterator<C::Item>>(items: C, verdicts: Vec<bool>) -> C {
    let judged = items.into_iter().zip(verdicts);
    judged
        .filter_map(|(item, stays)| stays.then_some(item))
        .collect()
}

pub(super) fn list(value: &mut Value) -> Result<&mut Vec<Value>> {
    let found = value.describe();
    value
        .as_list_mut()
        .ok_or_else(|| misfit(format_args!("expected a list, found {found}")))
}

pub(super) fn absent(parent: &Value, name: &str) -> Error {
    let holds = match parent.as_record().filter(|record| !record.is_empty()) {
        Some(record) => Vec::from_iter(record.keys().take(20)).join(", "),
        None => parent.describe().to_owned(),
    };
    misfit(format_args!(
        "there is no {name:?} here (found {holds}); if it may be absent, write \"{name}?\""
    ))
}
