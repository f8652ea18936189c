//! The numbers that stand for entities in a save.
//!
//! An id is never used twice in a playthrough, so a stored reference needs no upkeep: it names the
//! right entity or none, even inside data that this build cannot read.

use bevy_ecs::entity::{Entity, EntityMapper};
use bevy_ecs::world::World;
use foldhash::HashMap;

use crate::Saved;
use crate::entity_table::EntityTable;

/// In a stored component, an [`Entity`] whose bits are this number.
pub(crate) type Id = u64;

/// Stands for [`Entity::PLACEHOLDER`].
const NOBODY: Id = 1;
pub(crate) const FIRST_ID: Id = 2;
/// Far enough below `u64::MAX` that counting on from it cannot overflow.
pub(crate) const ID_LIMIT: Id = 1 << 62;

pub(crate) fn is_valid(id: Id) -> bool {
    (FIRST_ID..ID_LIMIT).contains(&id) && Entity::try_from_bits(id).is_some()
}

/// The id of each entity that is saved or referred to. A despawned entity keeps its id while
/// something refers to it, which is how a reference finds its way back to a level.
#[derive(Default)]
pub(crate) struct Ids {
    known: EntityTable<Known>,
    next: Id,
    /// Counts captures, to tell what the latest one has seen.
    round: u64,
}

#[derive(Clone, Copy, Default)]
struct Known {
    id: Id,
    round: u64,
    /// Where that round saved it, if anywhere.
    home: Option<Saved>,
}

impl Known {
    fn new(id: Id, round: u64) -> Self {
        let home = None;
        Self { id, round, home }
    }
}

impl Ids {
    pub fn next(&self) -> Id {
        self.next.max(FIRST_ID)
    }

    /// Gives out no id below `next` from now on.
    pub fn skip_to(&mut self, next: Id) {
        self.next = self.next.max(next.min(ID_LIMIT));
    }

    pub fn start_round(&mut self) {
        self.round += 1;
    }

    fn fresh(&mut self) -> Id {
        while self.next < FIRST_ID || Entity::try_from_bits(self.next).is_none() {
            self.next += 1;
        }
        self.next += 1;
        self.next - 1
    }

    /// Notes where an entity is saved in this round.
    pub fn enrol(&mut self, entity: Entity, home: Saved) -> Id {
        let (round, home) = (self.round, Some(home));
        if let Some(known) = self.known.get_mut(entity) {
            (known.round, known.home) = (round, home);
            return known.id;
        }
        let id = self.fresh();
        self.known.add_spawned(entity, Known { id, round, home });
        id
    }

    /// An entity's id, which is new if it had none.
    pub fn id_of(&mut self, entity: Entity) -> Id {
        if let Some(known) = self.known.get_mut(entity) {
            if known.round != self.round {
                *known = Known::new(known.id, self.round);
            }
            return known.id;
        }
        let id = self.fresh();
        self.known.add(entity, Known::new(id, self.round));
        id
    }

    /// What a stored component holds in place of `entity`.
    pub fn stand_in(&mut self, entity: Entity) -> Entity {
        Entity::from_bits(match entity == Entity::PLACEHOLDER {
            true => NOBODY,
            false => self.id_of(entity),
        })
    }

    pub fn find(&self, entity: Entity) -> Option<Id> {
        self.known.get(entity).map(|known| known.id)
    }

    /// An entity's id, if this round has enrolled it in `home`.
    pub fn find_in(&self, entity: Entity, home: Saved) -> Option<Id> {
        let known = self.known.get(entity)?;
        (known.round == self.round && known.home == Some(home)).then_some(known.id)
    }

    /// Forgets the despawned entities that a whole round met no reference to.
    pub fn forget_unused(&mut self, world: &World) {
        self.known.retain(|entity, known| {
            known.round == self.round || world.entities().contains_spawned(entity)
        });
    }
}

/// Swaps ids for entities during a restore.
pub(crate) struct Resolver<'a> {
    pub world: &'a mut World,
    ids: &'a mut Ids,
    entities: HashMap<Id, Entity>,
}

impl<'a> Resolver<'a> {
    /// `spawned` are the entities that have just been made for stored ids.
    pub fn new(
        world: &'a mut World,
        ids: &'a mut Ids,
        spawned: impl ExactSizeIterator<Item = (Id, Entity)>,
    ) -> Self {
        let mut entities = HashMap::default();
        entities.reserve(spawned.len());
        for (entity, known) in ids.known.iter() {
            let held = entities.entry(known.id).or_insert(entity);
            if *held != entity && world.entities().contains_spawned(entity) {
                *held = entity;
            }
        }
        for (id, entity) in spawned {
            entities.insert(id, entity);
            ids.known.add_spawned(entity, Known::new(id, ids.round));
        }
        Self {
            world,
            ids,
            entities,
        }
    }

    /// The entity that has this id, if it is in the world.
    pub fn present(&self, id: Id) -> Option<Entity> {
        let entity = self.entities.get(&id).copied();
        entity.filter(|&entity| self.world.entities().contains_spawned(entity))
    }

    /// What a reference that was made before this restore should now be.
    pub fn renewed(&self, entity: Entity) -> Entity {
        let id = self.ids.find(entity);
        id.and_then(|id| self.present(id)).unwrap_or(entity)
    }
}

impl EntityMapper for Resolver<'_> {
    fn get_mapped(&mut self, stored: Entity) -> Entity {
        let id = stored.to_bits();
        if id == NOBODY {
            return Entity::PLACEHOLDER;
        }
        *self.entities.entry(id).or_insert_with(|| {
            // Bevy never gives a despawned `Entity` out again, so it is a safe stand-in.
            let absent = self.world.spawn_empty().id();
            self.world.despawn(absent);
            let known = Known::new(id, self.ids.round);
            self.ids.known.add(absent, known);
            self.ids.skip_to(id.saturating_add(1));
            absent
        })
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}
