//! The stable names of the types that are saved.

use std::any::{TypeId, type_name};

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_ecs::relationship::Relationship;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::driver::Driver;
use crate::links::RelationshipType;
use crate::values::{ComponentType, ResourceType};

/// Registers types under the names that saves know them by, before or after adding the plugin.
///
/// A name outlives the Rust type's. Stored data under a name that is not registered is kept.
///
/// Mark every field that holds an [`Entity`] with `#[entities]`, as for Bevy's own cloning; a
/// resource must derive `MapEntities` for that. A capture that meets an unmarked one fails.
///
/// # Panics
/// If two types take one name, one type takes two, or the app has already run a frame. Repeating a
/// registration does nothing.
pub trait SaveApp {
    /// Saves this component of every [`Saved`](crate::Saved) entity.
    ///
    /// # Panics
    /// Also if it is one side of a relationship.
    fn save_component<T>(&mut self, name: &str) -> &mut Self
    where
        T: Component + Clone + Serialize + DeserializeOwned;

    /// Saves only that an entity has this component, which comes back as its default.
    /// `Disabled` is registered already, as `disabled`.
    fn save_marker<T: Component + Default>(&mut self, name: &str) -> &mut Self;

    /// Saves this resource, or its absence, with the player.
    ///
    /// A new game, or a save from before it was registered, resets it to what it was after `Startup`.
    fn save_resource<R>(&mut self, name: &str) -> &mut Self
    where
        R: Resource + Clone + Serialize + DeserializeOwned;

    /// Saves a relationship's targets and the order of their sources, but no other field of it.
    /// [`ChildOf`] is registered already, as `parent`.
    fn save_relationship<R: Relationship>(&mut self, name: &str) -> &mut Self;
}

impl SaveApp for App {
    #[track_caller]
    fn save_component<T>(&mut self, name: &str) -> &mut Self
    where
        T: Component + Clone + Serialize + DeserializeOwned,
    {
        assert!(
            T::relationship_accessor().is_none(),
            "{} is part of a relationship: register its source with save_relationship",
            type_name::<T>()
        );
        register::<T>(self, name, Kind::Component(ComponentType::of::<T>()))
    }

    #[track_caller]
    fn save_marker<T: Component + Default>(&mut self, name: &str) -> &mut Self {
        register::<T>(self, name, Kind::Component(ComponentType::marker::<T>()))
    }

    #[track_caller]
    fn save_resource<R>(&mut self, name: &str) -> &mut Self
    where
        R: Resource + Clone + Serialize + DeserializeOwned,
    {
        register::<R>(self, name, Kind::Resource(ResourceType::of::<R>()))
    }

    #[track_caller]
    fn save_relationship<R: Relationship>(&mut self, name: &str) -> &mut Self {
        register::<R>(self, name, Kind::Relationship(RelationshipType::of::<R>()))
    }
}

#[track_caller]
fn register<'a, T: 'static>(app: &'a mut App, name: &str, kind: Kind) -> &'a mut App {
    let (type_id, type_name) = (TypeId::of::<T>(), type_name::<T>());
    assert!(
        !app.world().contains_resource::<Driver>(),
        "{type_name} is registered as {name:?} after the first frame"
    );
    let mut registry = app.world_mut().get_resource_or_init::<Registry>();
    let mut earlier = registry.0.iter();
    match earlier.find(|old| old.name == name || old.type_id == type_id) {
        Some(old) => assert!(
            old.name == name && old.type_id == type_id,
            "cannot register {type_name} as {name:?}: {} is registered as {:?}",
            old.type_name,
            old.name
        ),
        None => registry.0.push(Registration {
            name: name.into(),
            type_id,
            type_name,
            kind,
        }),
    }
    app
}

/// In the order of registration, which is the order of restoring.
#[derive(Resource, Default)]
pub(crate) struct Registry(Vec<Registration>);

struct Registration {
    name: String,
    type_id: TypeId,
    type_name: &'static str,
    kind: Kind,
}

enum Kind {
    Component(ComponentType),
    Resource(ResourceType),
    Relationship(RelationshipType),
}

impl Registry {
    pub fn components(&self) -> impl Iterator<Item = (&str, &ComponentType)> {
        self.0.iter().filter_map(|entry| match &entry.kind {
            Kind::Component(component) => Some((&*entry.name, component)),
            _ => None,
        })
    }

    pub fn resources(&self) -> impl Iterator<Item = (&str, &ResourceType)> {
        self.0.iter().filter_map(|entry| match &entry.kind {
            Kind::Resource(resource) => Some((&*entry.name, resource)),
            _ => None,
        })
    }

    pub fn relationships(&self) -> impl Iterator<Item = (&str, &RelationshipType)> {
        self.0.iter().filter_map(|entry| match &entry.kind {
            Kind::Relationship(relationship) => Some((&*entry.name, relationship)),
            _ => None,
        })
    }
}
