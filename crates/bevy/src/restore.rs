//! From decoded data to the world. Once the world has been touched, nothing here can fail.

use std::collections::BTreeMap;

use bevy_ecs::prelude::*;
use hubsave::Result;

use crate::Saved;
use crate::capture::Ledger;
use crate::decode::{Decoded, malformed};
use crate::ids::Resolver;
use crate::links::Link;
use crate::roster::Roster;
use crate::values::{HeldResource, insert_all};

/// Despawning runs the game's observers, which may spawn more, as a monster drops loot.
const MOST_SWEEPS: usize = 16;

/// The registered resources as they were after `Startup`.
pub(crate) type Defaults = BTreeMap<String, Box<dyn HeldResource>>;

impl Ledger {
    /// Replaces everything that is saved.
    pub fn replace_game(&mut self, world: &mut World, mut new: Decoded, defaults: &Defaults) {
        despawn(world, &[Saved::InLevel, Saved::WithPlayer]);
        *self = Self::new(self.registry.clone());
        self.unknown_resources = std::mem::take(&mut new.unknown_resources);
        for (name, default) in defaults {
            if !new.resources.contains_key(name) {
                default.put(world);
            }
        }
        self.spawn(world, new, None);
    }

    /// Refuses a level that holds one of the player's entities, as a faulty migration could make.
    pub fn check_level(&self, world: &World, new: &Decoded) -> Result<()> {
        let player = Roster::of(world, Saved::WithPlayer);
        let mut ids = player.all().filter_map(|entity| self.ids.find(entity));
        match ids.find(|id| new.rows.contains_key(id)) {
            Some(id) => Err(malformed(format_args!(
                "entity {id} is with the player too"
            ))),
            None => Ok(()),
        }
    }

    /// Replaces the level, which has been captured, and leaves the player where it is.
    pub fn replace_level(&mut self, world: &mut World, new: Decoded) {
        let player = Roster::of(world, Saved::WithPlayer);
        self.drop_outdated(world);
        self.ids.start_round();
        for entity in player.all() {
            self.ids.enrol(entity, player.home);
        }
        for (name, relationship) in self.registry.relationships() {
            let links = (relationship.cut)(world, &player, &mut self.ids);
            let waiting = self.waiting_links.entry(name.into()).or_default();
            waiting.extend(links);
        }
        despawn(world, &[Saved::InLevel]);
        self.drop_outdated(world);
        self.spawn(world, new, Some(&player));
    }

    fn spawn(&mut self, world: &mut World, mut new: Decoded, stayed: Option<&Roster>) {
        let spawned: Vec<_> = world.spawn_batch(new.ids.iter().map(|_| ())).collect();
        let at = |rows: Vec<usize>| rows.into_iter().map(|row| spawned[row]);
        for (name, rows, values) in new.unknown_components {
            let kept = self.unknown_components.entry(name).or_default();
            kept.extend(at(rows).zip(values));
        }
        for (name, rows, column) in new.links {
            let links = at(rows).zip(column.targets).zip(column.positions);
            let waiting = self.waiting_links.entry(name).or_default();
            waiting.extend(links.map(|((source, target), position)| Link {
                source,
                target,
                position,
            }));
        }

        self.ids.skip_to(new.next_id);
        let pairs = new.ids.into_iter().zip(spawned.iter().copied());
        let resolver = &mut Resolver::new(world, &mut self.ids, pairs);
        for resource in new.resources.values_mut() {
            resource.resolve(resolver);
            resource.put(resolver.world);
        }
        // Before the components, whose observers may add children of their own.
        for (name, relationship) in self.registry.relationships() {
            if let Some(waiting) = self.waiting_links.get_mut(name) {
                (relationship.join)(waiting, resolver);
            }
        }
        for (rows, values) in new.components {
            values.insert(at(rows).collect(), resolver);
        }
        if let Some(stayed) = stayed {
            for (_, component) in self.registry.components() {
                (component.renew)(stayed, resolver);
            }
            for (_, resource) in self.registry.resources() {
                (resource.renew)(resolver);
            }
        }
        for (rows, home) in new.marks {
            insert_all(world, spawned[rows].iter().map(|&entity| (entity, home)));
        }
        // Again, so that observers that count entities into a resource do not count them twice.
        for resource in new.resources.values() {
            resource.put(world);
        }
    }
}

fn despawn(world: &mut World, homes: &[Saved]) {
    for _ in 0..MOST_SWEEPS {
        let rosters = homes.iter().map(|&home| Roster::of(world, home));
        let marked = rosters.flat_map(|roster| roster.marked);
        let (children, roots): (Vec<_>, Vec<_>) =
            marked.partition(|&entity| world.get::<ChildOf>(entity).is_some());
        if children.is_empty() && roots.is_empty() {
            return;
        }
        // Roots first and last row first: a child that goes before its parent costs a search of
        // its siblings, and any other row costs moving the last into its place.
        for entity in children.into_iter().chain(roots).rev() {
            if let Ok(entity) = world.get_entity_mut(entity) {
                entity.despawn();
            }
        }
    }
}
