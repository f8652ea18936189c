//! A map from entities, some of them long despawned.
//!
//! Bevy's own map hashes only the index, so it slows badly when a whole level's despawned entities
//! sit beside the live ones that took over their indices.

use bevy_ecs::entity::Entity;
use foldhash::HashMap;

#[derive(Default)]
pub(crate) struct EntityTable<T> {
    by_index: Vec<Option<(Entity, T)>>,
    others: HashMap<Entity, T>,
}

impl<T: Copy> EntityTable<T> {
    pub fn get(&self, entity: Entity) -> Option<&T> {
        match self.by_index.get(entity.index_u32() as usize) {
            Some(Some((holder, value))) if *holder == entity => Some(value),
            _ => self.others.get(&entity),
        }
    }

    pub fn get_mut(&mut self, entity: Entity) -> Option<&mut T> {
        match self.by_index.get_mut(entity.index_u32() as usize) {
            Some(Some((holder, value))) if *holder == entity => Some(value),
            _ => self.others.get_mut(&entity),
        }
    }

    /// Adds an entity that is in the world, which bounds its index.
    pub fn add_spawned(&mut self, entity: Entity, value: T) {
        let index = entity.index_u32() as usize;
        if self.by_index.len() <= index {
            self.by_index.resize(index + 1, None);
        }
        if let Some((earlier, value)) = self.by_index[index].replace((entity, value)) {
            self.add(earlier, value);
        }
    }

    pub fn add(&mut self, entity: Entity, value: T) {
        self.others.insert(entity, value);
    }

    pub fn iter(&self) -> impl Iterator<Item = (Entity, T)> {
        let others = self.others.iter().map(|(&entity, &value)| (entity, value));
        self.by_index.iter().flatten().copied().chain(others)
    }

    pub fn retain(&mut self, keep: impl Fn(Entity, &T) -> bool) {
        for slot in &mut self.by_index {
            slot.take_if(|(entity, value)| !keep(*entity, value));
        }
        self.others.retain(|&entity, value| keep(entity, value));
    }
}
