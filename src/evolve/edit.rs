//! The short edits that most migration steps are made of.

use super::path::{self, Part, absent, visit};
use super::{misfit, misuse};
use crate::codec::Record;
use crate::{Error, Result, Value};

/// # Edits for migration steps
///
/// A path is names joined by dots, as in `monsters.*.target`. `*` stands for every item of a list or
/// map, a number for one item of a list, and the empty path for the value itself. A `None` on the
/// way is passed over.
///
/// A name that is absent is an error, unless it is written with a `?`, as in `monsters.*.target?`.
/// No edit overwrites a field. After an error the value may be partly edited.
///
/// ```
/// let mut save = hubsave::Value::from_json(br#"{"hp": 90, "pets": [{"id": 4}, {}]}"#)?;
/// save.move_field("hp", "player.health")?;
/// save.rename("pets.*.id?", "kind")?;
/// assert_eq!(save.to_string(), r#"{"pets": [{"kind": 4}, {}], "player": {"health": 90}}"#);
/// assert!(save.rename("pets.*.kind", "species").is_err());
/// # Ok::<(), hubsave::Error>(())
/// ```
impl Value {
    /// Calls `edit` with each value that `path` leads to.
    pub fn for_each(
        &mut self,
        path: &str,
        mut edit: impl FnMut(&mut Value) -> Result<()>,
    ) -> Result<()> {
        visit(self, &path::parse(path), &mut edit)
    }

    /// Gives the field at `path` a new name, in the same container.
    pub fn rename(&mut self, path: &str, new_name: &str) -> Result<()> {
        with_field(self, &path::parse(path), |record, name| {
            match record.rename(name, new_name) {
                true => Ok(()),
                false => Err(taken(new_name)),
            }
        })
    }

    /// Moves a field into or out of a container, making the containers that `to` needs.
    ///
    /// The two paths must be the same up to their last `*`.
    pub fn move_field(&mut self, from: &str, to: &str) -> Result<()> {
        let (source, target) = (path::parse(from), path::parse(to));
        let (shared, source) = split_after_last_star(&source);
        let (also_shared, target) = split_after_last_star(&target);
        if !path::overlap(shared, also_shared) || stars(shared) != stars(also_shared) {
            return Err(misuse(format_args!(
                "{from:?} and {to:?} must be the same up to their last `*`"
            )));
        }
        visit(self, shared, &mut |item| {
            take(item, source)?.map_or(Ok(()), |field| place(item, target, field))
        })
    }

    /// Adds the field at `path` wherever it is absent. New games, which run no steps, never get it.
    pub fn set_default(&mut self, path: &str, value: impl Into<Value>) -> Result<()> {
        let (path, value) = (path::parse(path), value.into());
        let (parents, name, _) = split_field(&path)?;
        visit(self, parents, &mut |parent| {
            if parent.get(name).is_none() && !parent.inner().is_null() {
                record(parent)?.insert(name, value.clone());
            }
            Ok(())
        })
    }

    /// Removes the field at `path`.
    pub fn remove(&mut self, path: &str) -> Result<()> {
        take(self, &path::parse(path)).map(drop)
    }

    /// Removes the one field at `path` and returns it, to put in another entry. It is
    /// [`Null`](Self::Null) if the field may be absent and is.
    pub fn take(&mut self, path: &str) -> Result<Value> {
        let parts = path::parse(path);
        if parts.contains(&Part::Every) {
            return Err(misuse(format_args!("{path:?} is more than one field")));
        }
        take(self, &parts).map(Option::unwrap_or_default)
    }

    /// Cuts the list at `path` to `len` items, or extends it with `fill`.
    pub fn resize(&mut self, path: &str, len: usize, fill: impl Into<Value>) -> Result<()> {
        let fill = fill.into();
        self.for_each(path, |value| {
            if !value.inner().is_null() {
                path::list(value)?.resize(len, fill.clone());
            }
            Ok(())
        })
    }
}

fn split_after_last_star<'a>(path: &'a [Part]) -> (&'a [Part<'a>], &'a [Part<'a>]) {
    path.split_at(stars(path).last().map_or(0, |last| last + 1))
}

fn stars(path: &[Part]) -> Vec<usize> {
    (0..path.len())
        .filter(|&index| path[index] == Part::Every)
        .collect()
}

/// The path to a field's container, its name, and whether it may be absent.
fn split_field<'a>(path: &'a [Part]) -> Result<(&'a [Part<'a>], &'a str, bool)> {
    match path {
        [parents @ .., Part::Field { name, is_optional }] => Ok((parents, name, *is_optional)),
        _ => Err(misuse("the path must end in a field's name")),
    }
}

/// Calls `edit` with each container that has the field, and the field's name.
fn with_field(
    value: &mut Value,
    path: &[Part],
    mut edit: impl FnMut(&mut Record, &str) -> Result<()>,
) -> Result<()> {
    let (parents, name, is_optional) = split_field(path)?;
    visit(value, parents, &mut |parent| match parent.get(name) {
        Some(_) => edit(record(parent)?, name),
        None if is_optional || parent.inner().is_null() => Ok(()),
        None => Err(absent(parent, name)),
    })
}

fn take(value: &mut Value, path: &[Part]) -> Result<Option<Value>> {
    let mut taken = None;
    with_field(value, path, |record, name| {
        taken = record.remove(name);
        Ok(())
    })?;
    Ok(taken)
}

fn place(value: &mut Value, path: &[Part], field: Value) -> Result<()> {
    let (parents, name, _) = split_field(path)?;
    let container = record(value)?;
    let [Part::Field { name: parent, .. }, ..] = *parents else {
        // A container that was emptied by this move may give way to what it held.
        let is_empty = |old: &Value| old.as_record().is_some_and(Record::is_empty);
        if !container.get(name).is_none_or(is_empty) {
            return Err(taken(name));
        }
        container.insert(name, field);
        return Ok(());
    };
    let mut child = container
        .get_mut(parent)
        .map_or_else(|| Record::new().into(), std::mem::take);
    let placed = place(&mut child, &path[1..], field);
    container.insert(parent, child);
    placed.map_err(|error| error.in_field(parent))
}

fn record(value: &mut Value) -> Result<&mut Record> {
    let found = value.describe();
    value
        .as_record_mut()
        .ok_or_else(|| misfit(format_args!("expected a record, found {found}")))
}

fn taken(name: &str) -> Error {
    misfit(format_args!(
        "there is already a {name:?} here; remove it first"
    ))
}
