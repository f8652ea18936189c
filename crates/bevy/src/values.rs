//! What is done with a component or resource once its type has been forgotten.

use bevy_ecs::entity::EntityMapper;
use bevy_ecs::prelude::*;
use hubsave::codec::{Erased, from_value};
use hubsave::{Error, ErrorKind, Result, Value};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::ids::{Ids, Resolver};
use crate::layout::Column;
use crate::roster::Roster;
use crate::unmarked::count_entities;

pub(crate) struct ComponentType {
    pub capture: fn(&World, &Roster, &mut Ids) -> Result<Column<Erased>>,
    pub decode: fn(&Value) -> Result<Box<dyn Components>>,
    /// Points the references of entities that stayed at those that have come back.
    pub renew: fn(&Roster, &mut Resolver),
}

impl ComponentType {
    pub fn of<T: Component + Clone + Serialize + DeserializeOwned>() -> Self {
        Self {
            capture: |world, roster, ids| {
                let (mut entities, mut values) = (Vec::new(), Vec::new());
                for (entity, value) in roster.with::<T>(world) {
                    entities.push(ids.id_of(entity));
                    values.push(storable(value, ids)?);
                }
                let values = Erased::new(values);
                Ok(Column { entities, values })
            },
            decode: |values| Ok(Box::new(from_value::<Vec<T>>(values)?)),
            renew: |roster, resolver| {
                let changed: Vec<_> = roster
                    .with::<T>(resolver.world)
                    .filter_map(|(entity, value)| Some((entity, renewed(value, resolver)?)))
                    .collect();
                insert_all(resolver.world, changed);
            },
        }
    }

    pub fn marker<T: Component + Default>() -> Self {
        Self {
            capture: |world, roster, ids| {
                let marked = roster.with::<T>(world);
                let entities: Vec<_> = marked.map(|(entity, _)| ids.id_of(entity)).collect();
                let values = Erased::new(vec![(); entities.len()]);
                Ok(Column { entities, values })
            },
            decode: |values| {
                let markers = from_value::<Vec<()>>(values)?.into_iter();
                Ok(Box::new(Vec::from_iter(markers.map(|()| T::default()))))
            },
            renew: |_, _| {},
        }
    }
}

/// A decoded column, with ids for references.
pub(crate) trait Components: Send {
    fn insert(self: Box<Self>, entities: Vec<Entity>, resolver: &mut Resolver);
}

impl<T: Component> Components for Vec<T> {
    fn insert(mut self: Box<Self>, entities: Vec<Entity>, resolver: &mut Resolver) {
        for value in self.iter_mut() {
            T::map_entities(value, resolver);
        }
        insert_all(resolver.world, entities.into_iter().zip(*self));
    }
}

/// Passes over any entity that the game's own hooks have despawned meanwhile.
pub(crate) fn insert_all<T: Component>(
    world: &mut World,
    batch: impl IntoIterator<Item = (Entity, T)>,
) {
    let _ = world.try_insert_batch(batch);
    world.flush();
}

pub(crate) struct ResourceType {
    pub capture: fn(&World, &mut Ids) -> Option<Result<Erased>>,
    pub copy: fn(&World) -> Box<dyn HeldResource>,
    pub decode: fn(Option<&Value>) -> Result<Box<dyn HeldResource>>,
    pub renew: fn(&mut Resolver),
}

impl ResourceType {
    pub fn of<R: Resource + Clone + Serialize + DeserializeOwned>() -> Self {
        Self {
            capture: |world, ids| Some(storable(world.get_resource::<R>()?, ids).map(Erased::new)),
            copy: |world| Box::new(world.get_resource::<R>().cloned()),
            decode: |value| Ok(Box::new(value.map(from_value::<R>).transpose()?)),
            renew: |resolver| {
                let value = resolver.world.get_resource::<R>();
                if let Some(value) = value.and_then(|value| renewed(value, resolver)) {
                    resolver.world.insert_resource(value);
                }
            },
        }
    }
}

/// A resource, or its absence, outside the world.
pub(crate) trait HeldResource: Send + Sync {
    fn resolve(&mut self, resolver: &mut Resolver);
    fn put(&self, world: &mut World);
}

impl<R: Resource + Clone> HeldResource for Option<R> {
    fn resolve(&mut self, resolver: &mut Resolver) {
        if let Some(value) = self {
            R::map_entities(value, resolver);
        }
    }

    fn put(&self, world: &mut World) {
        match self {
            Some(value) => world.insert_resource(value.clone()),
            None => drop(world.remove_resource::<R>()),
        }
    }
}

/// A copy with ids in place of entities.
fn storable<T: Component + Clone + Serialize>(value: &T, ids: &mut Ids) -> Result<T> {
    let mut marked = 0;
    let copy = mapped(value, |entity| {
        marked += 1;
        ids.stand_in(entity)
    });
    if count_entities(&copy) > marked {
        let message = format!(
            "{} holds an Entity that would not survive a restore; mark its field #[entities]",
            std::any::type_name::<T>()
        );
        return Err(Error::new(ErrorKind::Encode, message));
    }
    Ok(copy)
}

/// `None` if no reference changes, so that change detection stays quiet.
fn renewed<T: Component + Clone>(value: &T, resolver: &Resolver) -> Option<T> {
    let mut has_changed = false;
    let copy = mapped(value, |old| {
        let new = resolver.renewed(old);
        has_changed |= new != old;
        new
    });
    has_changed.then_some(copy)
}

fn mapped<T: Component + Clone>(value: &T, map: impl FnMut(Entity) -> Entity) -> T {
    let mut copy = value.clone();
    T::map_entities(&mut copy, &mut Mapper(map));
    copy
}

struct Mapper<F>(F);

impl<F: FnMut(Entity) -> Entity> EntityMapper for Mapper<F> {
    fn get_mapped(&mut self, entity: Entity) -> Entity {
        (self.0)(entity)
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}
