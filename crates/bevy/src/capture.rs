//! From the world to entries.

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy_ecs::prelude::*;
use hubsave::codec::Erased;
use hubsave::{Capture, Result, Value};

use crate::Saved;
use crate::ids::{Id, Ids};
use crate::layout::{Column, GLOBAL, Globals, LinkColumn, Part};
use crate::links::Link;
use crate::registry::Registry;
use crate::roster::Roster;

/// What a running game needs beside its world in order to be saved again.
#[derive(Default)]
pub(crate) struct Ledger {
    pub registry: Arc<Registry>,
    pub ids: Ids,
    /// Links whose targets are elsewhere, or whose relationships are not registered.
    pub waiting_links: BTreeMap<String, Vec<Link>>,
    pub unknown_components: BTreeMap<String, Vec<(Entity, Value)>>,
    pub unknown_resources: BTreeMap<String, Option<Value>>,
}

impl Ledger {
    pub fn new(registry: Arc<Registry>) -> Self {
        Self {
            registry,
            ..Self::default()
        }
    }

    /// Records the level, the player and the resources.
    pub fn capture(&mut self, world: &World, level: &str, capture: &mut Capture) -> Result<()> {
        self.capture_level(world, level, capture)?;
        let player = self.part(world, &Roster::of(world, Saved::WithPlayer))?;
        let mut resources = BTreeMap::new();
        for (name, value) in &self.unknown_resources {
            resources.insert(name.clone(), value.clone().map(Erased::new));
        }
        for (name, resource) in self.registry.resources() {
            resources.insert(
                name.into(),
                (resource.capture)(world, &mut self.ids).transpose()?,
            );
        }
        self.ids.forget_unused(world);
        let globals = Globals {
            next_id: self.ids.next(),
            player,
            resources,
        };
        capture.put(GLOBAL, &globals)
    }

    pub fn capture_level(&mut self, world: &World, name: &str, into: &mut Capture) -> Result<()> {
        self.ids.start_round();
        self.drop_outdated(world);
        into.put_level(name, &self.part(world, &Roster::of(world, Saved::InLevel))?)
    }

    /// Drops what was kept for despawned entities, and links that the game has since replaced.
    pub fn drop_outdated(&mut self, world: &World) {
        let exists = |entity| world.entities().contains_spawned(entity);
        for values in self.unknown_components.values_mut() {
            values.retain(|&(entity, _)| exists(entity));
        }
        for links in self.waiting_links.values_mut() {
            links.retain(|link| exists(link.source));
        }
        for (name, relationship) in self.registry.relationships() {
            if let Some(links) = self.waiting_links.get_mut(name) {
                links.retain(|link| !(relationship.is_linked)(world, link.source));
            }
        }
    }

    fn part(&mut self, world: &World, roster: &Roster) -> Result<Part<Erased>> {
        let mut enrol = |entities: &[Entity]| -> Vec<Id> {
            let enrol = |&entity| self.ids.enrol(entity, roster.home);
            entities.iter().map(enrol).collect()
        };
        Ok(Part {
            entities: enrol(&roster.marked),
            descendants: enrol(&roster.descendants),
            components: self.components(world, roster)?,
            relationships: self.relationships(world, roster),
        })
    }

    fn components(
        &mut self,
        world: &World,
        roster: &Roster,
    ) -> Result<BTreeMap<String, Column<Erased>>> {
        let mut columns = BTreeMap::new();
        for (name, component) in self.registry.components() {
            let column = (component.capture)(world, roster, &mut self.ids)?;
            columns.insert(name.into(), column);
        }
        for (name, kept) in &self.unknown_components {
            let here = kept.iter().filter_map(|(entity, value)| {
                Some((self.ids.find_in(*entity, roster.home)?, value.clone()))
            });
            let (entities, values): (_, Vec<_>) = here.unzip();
            let values = Erased::new(values);
            columns.insert(name.clone(), Column { entities, values });
        }
        columns.retain(|_, column| !column.entities.is_empty());
        Ok(columns)
    }

    fn relationships(&mut self, world: &World, roster: &Roster) -> BTreeMap<String, LinkColumn> {
        let mut columns = BTreeMap::<String, LinkColumn>::new();
        let mut add = |name: &str, links: &[Link], ids: &Ids| {
            let column = columns.entry(name.into()).or_default();
            for link in links {
                if let Some(source) = ids.find_in(link.source, roster.home) {
                    column.entities.push(source);
                    column.targets.push(link.target);
                    column.positions.push(link.position);
                }
            }
        };
        for (name, relationship) in self.registry.relationships() {
            let links = (relationship.capture)(world, roster, &mut self.ids);
            add(name, &links, &self.ids);
        }
        for (name, links) in &self.waiting_links {
            add(name, links, &self.ids);
        }
        columns.retain(|_, column| !column.entities.is_empty());
        columns
    }
}
