//! Which records came before which, so that two machines' histories can be told from one.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::wire::{Fields, Put, damaged};
use crate::Result;

/// A whole run takes one place, so this reaches back over as many play sessions.
const RUNS: usize = 128;

/// Names one commit. A run is one process's unbroken series of commits to one slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct RecordId {
    pub(super) generation: u64,
    pub(super) run: u64,
}

impl RecordId {
    pub(super) fn after(generation: u64, run: u64) -> Result<Self> {
        let generation = generation.checked_add(1);
        let generation = generation
            .ok_or_else(|| damaged("its generation cannot go higher; delete the slot"))?;
        Ok(Self { generation, run })
    }

    pub(super) fn write(self, out: &mut Vec<u8>) {
        out.put_u64(self.generation);
        out.put_u64(self.run);
    }

    pub(super) fn read(fields: &mut Fields) -> Result<Self> {
        Ok(Self {
            generation: fields.u64()?,
            run: fields.u64()?,
        })
    }
}

/// A record, and the last record of each earlier run that it descends from, newest first.
#[derive(Clone, Debug)]
pub(super) struct Lineage {
    pub id: RecordId,
    earlier: Vec<RecordId>,
}

impl Lineage {
    pub fn new<'a>(id: RecordId, parents: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut runs = BTreeMap::new();
        for ancestor in parents
            .into_iter()
            .flat_map(Self::ids)
            .filter(|other| other.run != id.run)
        {
            let last = runs.entry(ancestor.run).or_insert(ancestor);
            *last = ancestor.max(*last);
        }
        let mut earlier: Vec<_> = runs.into_values().collect();
        earlier.sort_unstable_by_key(|&ancestor| Reverse(ancestor));
        earlier.truncate(RUNS);
        Self { id, earlier }
    }

    fn ids(&self) -> impl Iterator<Item = RecordId> {
        [self.id].into_iter().chain(self.earlier.iter().copied())
    }

    /// Whether `other` is this record or an ancestor. One older than the list reaches does not
    /// count: it could as well be another machine's new game, and a conflict loses nothing.
    pub fn includes(&self, other: RecordId) -> bool {
        self.ids()
            .any(|last| last.run == other.run && other.generation <= last.generation)
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        self.id.write(out);
        out.put_u32(self.earlier.len() as u32);
        self.earlier.iter().for_each(|ancestor| ancestor.write(out));
    }

    pub fn read(fields: &mut Fields) -> Result<Self> {
        let id = RecordId::read(fields)?;
        let earlier = (0..fields.count("ancestors", RUNS)?).map(|_| RecordId::read(fields));
        let earlier: Vec<_> = earlier.collect::<Result<_>>()?;
        if earlier
            .iter()
            .any(|ancestor| ancestor.generation >= id.generation)
        {
            return Err(damaged(
                "it lists an ancestor that is not older than itself",
            ));
        }
        Ok(Self { id, earlier })
    }
}
