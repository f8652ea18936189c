//! Which entities are saved, and where.

use bevy_ecs::archetype::ArchetypeId;
use bevy_ecs::prelude::*;

/// Says where an entity is saved. Insert another value to move it, as when an item is picked up.
///
/// An entity without this follows its parent; with no parent either, it is left alone. On restore
/// this is inserted last, so an observer of its addition sees the whole entity.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Saved {
    /// It belongs to the current level: despawned on leaving, and back as it was on returning.
    InLevel,
    /// It travels with the player, and keeps its [`Entity`] on the way.
    WithPlayer,
    /// It is not saved although its parent is, like a mesh that the game attaches after each
    /// restore. It is despawned with its parent.
    Never,
}

/// The entities of the level, or of the player, at one moment.
pub(crate) struct Roster {
    pub home: Saved,
    pub marked: Vec<Entity>,
    pub descendants: Vec<Entity>,
    groups: Vec<(ArchetypeId, Vec<Entity>)>,
}

impl Roster {
    /// Walks archetypes, because a query would pass over disabled entities.
    pub fn of(world: &World, home: Saved) -> Self {
        let mut by_archetype = vec![Vec::new(); world.archetypes().len()];
        let (mut marked, mut descendants, mut parents) = (Vec::new(), Vec::new(), Vec::new());
        let (mark, children) = (
            world.component_id::<Saved>(),
            world.component_id::<Children>(),
        );
        for archetype in world.archetypes().iter() {
            if !mark.is_some_and(|mark| archetype.contains(mark)) {
                continue;
            }
            let group = &mut by_archetype[archetype.id().index()];
            let entities = archetype.entities().iter().map(|entity| entity.id());
            group.extend(entities.filter(|&entity| world.get(entity) == Some(&home)));
            marked.extend_from_slice(group);
            if children.is_some_and(|children| archetype.contains(children)) {
                parents.extend_from_slice(group);
            }
        }
        while let Some(parent) = parents.pop() {
            for &child in world.get::<Children>(parent).into_iter().flatten() {
                if let Ok(found) = world.get_entity(child)
                    && !found.contains::<Saved>()
                {
                    by_archetype[found.archetype().id().index()].push(child);
                    descendants.push(child);
                    parents.push(child);
                }
            }
        }
        let archetypes = world.archetypes().iter().map(|archetype| archetype.id());
        let groups = archetypes.zip(by_archetype);
        Self {
            home,
            marked,
            descendants,
            groups: groups.filter(|(_, group)| !group.is_empty()).collect(),
        }
    }

    pub fn all(&self) -> impl Iterator<Item = Entity> {
        self.marked.iter().chain(&self.descendants).copied()
    }

    /// The entities that have a `T`, at no cost for those that lack one.
    pub fn with<'a, T: Component>(
        &'a self,
        world: &'a World,
    ) -> impl Iterator<Item = (Entity, &'a T)> {
        let component = world.component_id::<T>();
        self.groups
            .iter()
            .filter(move |(archetype, _)| {
                component.is_some_and(|id| world.archetypes()[*archetype].contains(id))
            })
            .flat_map(|(_, group)| group)
            .filter_map(|&entity| Some((entity, world.get(entity)?)))
    }
}
