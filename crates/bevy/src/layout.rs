//! The stored shape of a world. `V` is an `Erased` on the way out and a `Value` on the way in.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::ids::Id;

/// The global that holds a [`Globals`]. Each level's entry is a [`Part`].
pub(crate) const GLOBAL: &str = "bevy";

#[derive(Serialize, Deserialize)]
pub(crate) struct Globals<V> {
    pub next_id: Id,
    pub player: Part<V>,
    /// `None` for a resource that the world did not have.
    pub resources: BTreeMap<String, Option<V>>,
}

/// The entities of one level, or of the player.
#[derive(Serialize, Deserialize)]
pub(crate) struct Part<V> {
    pub entities: Vec<Id>,
    /// Those with no mark of their own.
    pub descendants: Vec<Id>,
    pub components: BTreeMap<String, Column<V>>,
    pub relationships: BTreeMap<String, LinkColumn>,
}

/// One component: `values` is a list with an item for each of `entities`.
#[derive(Serialize, Deserialize)]
pub(crate) struct Column<V> {
    pub entities: Vec<Id>,
    pub values: V,
}

/// One relationship: each entity's target, and its position among that target's sources.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct LinkColumn {
    pub entities: Vec<Id>,
    pub targets: Vec<Id>,
    pub positions: Vec<u32>,
}
