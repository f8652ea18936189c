//! The difference between the ids that a save recorded and the ids that the game has now.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use crate::{Entry, Error, ErrorKind, Result, Snapshot};

/// Each kind's ids in index order, as a snapshot's catalog entry holds them.
pub(super) type Catalog = BTreeMap<String, Vec<String>>;

/// How many ids of each sort a message names.
const MOST_NAMED: usize = 12;

pub(super) fn read_catalog(snapshot: &Snapshot) -> Result<Catalog> {
    let catalog = snapshot.catalog_entry().map(Entry::decode).transpose();
    catalog
        .map(Option::unwrap_or_default)
        .map_err(|error| error.context("the content catalog"))
}

/// Where each id is, or the first id that comes twice.
pub(super) fn positions(ids: &[String]) -> Result<HashMap<&str, usize>, &str> {
    let mut positions = HashMap::with_capacity(ids.len());
    for (index, id) in ids.iter().enumerate() {
        if positions.insert(id.as_str(), index).is_some() {
            return Err(id);
        }
    }
    Ok(positions)
}

/// How one kind of [`Content`](super::Content) differs between a save and the game.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ContentChanges {
    kind: String,
    saved: Vec<String>,
    current: Vec<String>,
    /// By saved index.
    new_indices: Vec<Option<usize>>,
    /// By current index.
    old_indices: Vec<Option<usize>>,
}

impl ContentChanges {
    pub(super) fn between(kind: &str, saved: &[String], current: &[String]) -> Result<Self> {
        let find = |ids: &[String], among| {
            let positions = positions(among).map_err(|id| {
                let message = format!("the save's {kind:?} has the id {id:?} twice");
                Error::new(ErrorKind::ContentChanged, message)
            })?;
            Ok(ids.iter().map(|id| positions.get(&**id).copied()).collect())
        };
        Ok(Self {
            kind: kind.into(),
            new_indices: find(saved, current)?,
            old_indices: find(current, saved)?,
            saved: saved.into(),
            current: current.into(),
        })
    }

    /// The kind's name.
    pub fn kind(&self) -> &str {
        &self.kind
    }

    /// The ids that the save recorded, in index order.
    pub fn saved_ids(&self) -> &[String] {
        &self.saved
    }

    /// The game's ids, in index order.
    pub fn current_ids(&self) -> &[String] {
        &self.current
    }

    /// Where the save's index `old` is now. `None` if it was removed, or stood for nothing.
    pub fn new_index(&self, old: usize) -> Option<usize> {
        *self.new_indices.get(old)?
    }

    /// Where the game's index `new` was in the save. `None` if it was added, or stands for nothing.
    pub fn old_index(&self, new: usize) -> Option<usize> {
        *self.old_indices.get(new)?
    }

    /// The ids that the game has and the save lacks.
    pub fn added(&self) -> impl Iterator<Item = &str> {
        unmatched(&self.current, &self.old_indices)
    }

    /// The ids that the save has and the game lacks.
    pub fn removed(&self) -> impl Iterator<Item = &str> {
        unmatched(&self.saved, &self.new_indices)
    }

    /// Each id whose index has changed, with the old index and the new.
    pub fn moved(&self) -> impl Iterator<Item = (&str, usize, usize)> {
        self.saved.iter().enumerate().filter_map(|(old, id)| {
            let new = self.new_index(old).filter(|&new| new != old)?;
            Some((id.as_str(), old, new))
        })
    }

    /// Whether any stored index has lost its meaning. Appending ids shifts none.
    pub fn has_shifted(&self) -> bool {
        !self.current.starts_with(&self.saved)
    }
}

fn unmatched<'a>(ids: &'a [String], others: &[Option<usize>]) -> impl Iterator<Item = &'a str> {
    let pairs = ids.iter().zip(others);
    pairs.filter_map(|(id, other)| other.is_none().then_some(id.as_str()))
}

/// As in `characters: added "owl"; removed "cat"; moved "dog" from 2 to 1`.
impl fmt::Display for ContentChanges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quote = |id| format!("{id:?}");
        let moves = self
            .moved()
            .map(|(id, old, new)| format!("{id:?} from {old} to {new}"));
        let sorts: [(_, Vec<_>); 3] = [
            ("added", self.added().map(quote).collect()),
            ("removed", self.removed().map(quote).collect()),
            ("moved", moves.collect()),
        ];
        f.write_str(&self.kind)?;
        let mut separator = ':';
        for (verb, ids) in sorts.iter().filter(|(_, ids)| !ids.is_empty()) {
            let (named, others) = ids.split_at(ids.len().min(MOST_NAMED));
            write!(f, "{separator} {verb} {}", named.join(", "))?;
            if !others.is_empty() {
                write!(f, " and {} more", others.len())?;
            }
            separator = ';';
        }
        Ok(())
    }
}
