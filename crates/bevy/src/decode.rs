//! From entries to checked, typed data. This runs off the frame, and is all of a restore that can
//! fail.

use std::collections::BTreeMap;
use std::ops::Range;

use foldhash::HashMap;
use hubsave::{Error, ErrorKind, Game, Result, Snapshot, Store, Value};

use crate::Saved;
use crate::ids::{self, ID_LIMIT, Id};
use crate::layout::{Column, GLOBAL, Globals, LinkColumn, Part};
use crate::registry::Registry;
use crate::values::{Components, HeldResource};

/// A level that is ready to be entered.
pub(crate) struct Destination {
    /// The game that replaces the running one; `None` for a travel.
    pub game: Option<Game>,
    pub level: String,
    pub decoded: Decoded,
}

impl Destination {
    /// A level with nothing in it. Its name is checked now, while the request can still fail.
    pub fn blank(store: &Store, game: Option<Game>, level: String) -> Result<Self> {
        store.compose(|draft| draft.set_current_level(Some(&level)))?;
        let decoded = Decoded::default();
        Ok(Self {
            game,
            level,
            decoded,
        })
    }

    /// A game's player, resources and current level.
    pub fn of_game(game: Game, registry: &Registry) -> Result<Self> {
        let mut decoded = Decoded::default();
        decoded.add_player(&game, registry)?;
        let level = game.current_level().map(str::to_owned);
        let level = level.ok_or_else(|| malformed("the save's summary names no level"))?;
        decoded.add_level(&game, &level, registry)?;
        let game = Some(game);
        Ok(Self {
            game,
            level,
            decoded,
        })
    }
}

/// Everything that a restore puts into the world. A row is an index into `ids`.
#[derive(Default)]
pub(crate) struct Decoded {
    pub ids: Vec<Id>,
    pub rows: HashMap<Id, usize>,
    pub next_id: Id,
    pub marks: Vec<(Range<usize>, Saved)>,
    pub components: Vec<(Vec<usize>, Box<dyn Components>)>,
    pub unknown_components: Vec<(String, Vec<usize>, Vec<Value>)>,
    pub links: Vec<(String, Vec<usize>, LinkColumn)>,
    pub resources: BTreeMap<String, Box<dyn HeldResource>>,
    pub unknown_resources: BTreeMap<String, Option<Value>>,
    pub has_level: bool,
}

pub(crate) fn malformed(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Decode, message)
}

impl Decoded {
    pub fn add_level(&mut self, game: &Snapshot, name: &str, registry: &Registry) -> Result<()> {
        let Some(part) = game.level(name)? else {
            return Ok(());
        };
        self.has_level = true;
        self.add_part(part, Saved::InLevel, registry)
            .map_err(|error| error.context(format_args!("level {name:?}")))
    }

    fn add_player(&mut self, game: &Snapshot, registry: &Registry) -> Result<()> {
        let globals = game.get(GLOBAL)?;
        globals
            .ok_or_else(|| malformed("it is missing, so this is not the save of a Bevy game"))
            .and_then(|globals| self.add_globals(globals, registry))
            .map_err(|error| error.context(format_args!("global {GLOBAL:?}")))
    }

    fn add_globals(&mut self, mut globals: Globals<Value>, registry: &Registry) -> Result<()> {
        if globals.next_id >= ID_LIMIT {
            return Err(malformed("the number is too large").in_field("next_id"));
        }
        self.next_id = self.next_id.max(globals.next_id);
        for (name, resource) in registry.resources() {
            if let Some(value) = globals.resources.remove(name) {
                let held = (resource.decode)(value.as_ref())
                    .map_err(|error| error.in_field(name).in_field("resources"))?;
                self.resources.insert(name.into(), held);
            }
        }
        self.unknown_resources = globals.resources;
        self.add_part(globals.player, Saved::WithPlayer, registry)
            .map_err(|error| error.in_field("player"))
    }

    fn add_part(&mut self, mut part: Part<Value>, home: Saved, registry: &Registry) -> Result<()> {
        let first = self.ids.len();
        self.add_entities(&part.entities)
            .map_err(|error| error.in_field("entities"))?;
        self.marks.push((first..self.ids.len(), home));
        self.add_entities(&part.descendants)
            .map_err(|error| error.in_field("descendants"))?;

        let blame = |error: Error, name: &str| error.in_field(name).in_field("components");
        for (name, component) in registry.components() {
            if let Some(column) = part.components.remove(name) {
                let rows = self.rows_of(&column).map_err(|error| blame(error, name))?;
                let values = (component.decode)(&column.values)
                    .map_err(|error| blame(error.in_field("values"), name))?;
                self.components.push((rows, values));
            }
        }
        for (name, mut column) in part.components {
            let rows = self.rows_of(&column).map_err(|error| blame(error, &name))?;
            let values = column.values.as_list_mut().map(std::mem::take);
            self.unknown_components
                .push((name, rows, values.unwrap_or_default()));
        }
        for (name, links) in part.relationships {
            let lengths = [Some(links.targets.len()), Some(links.positions.len())];
            let rows = self
                .find_rows(&links.entities, &lengths)
                .map_err(|error| error.in_field(&name).in_field("relationships"))?;
            self.links.push((name, rows, links));
        }
        Ok(())
    }

    fn add_entities(&mut self, entities: &[Id]) -> Result<()> {
        self.rows.reserve(entities.len());
        for &id in entities {
            if !ids::is_valid(id) {
                return Err(malformed(format_args!("{id} cannot be an entity's id")));
            }
            if self.rows.insert(id, self.ids.len()).is_some() {
                return Err(malformed(format_args!("entity {id} is stored twice")));
            }
            self.ids.push(id);
            self.next_id = self.next_id.max(id + 1);
        }
        Ok(())
    }

    fn rows_of(&self, column: &Column<Value>) -> Result<Vec<usize>> {
        self.find_rows(&column.entities, &[column.values.item_count()])
    }

    /// `lengths` are those of the lists that run beside `entities`.
    fn find_rows(&self, entities: &[Id], lengths: &[Option<usize>]) -> Result<Vec<usize>> {
        let count = entities.len();
        if lengths.iter().any(|&length| length != Some(count)) {
            return Err(malformed(format_args!(
                "each list needs an item for each of the {count} entities"
            )));
        }
        let row = |id| {
            let missing = || malformed(format_args!("there is no entity {id} here"));
            self.rows.get(id).copied().ok_or_else(missing)
        };
        let rows = entities.iter().map(row).collect::<Result<Vec<_>>>()?;
        let mut sorted = entities.to_vec();
        sorted.sort_unstable();
        match sorted.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(malformed(format_args!(
                "entity {} is listed twice",
                pair[0]
            ))),
            None => Ok(rows),
        }
    }
}
