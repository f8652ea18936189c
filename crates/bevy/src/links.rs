//! Parents and other relationships.
//!
//! Bevy drops a relationship whose target is not in the world, so such a link waits outside it.

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_ecs::relationship::{Relationship, RelationshipSourceCollection};

use crate::ids::{Id, Ids, Resolver};
use crate::roster::Roster;
use crate::values::insert_all;

#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub source: Entity,
    pub target: Id,
    /// Among the target's sources.
    pub position: u32,
}

pub(crate) struct RelationshipType {
    pub capture: fn(&World, &Roster, &mut Ids) -> Vec<Link>,
    pub is_linked: fn(&World, Entity) -> bool,
    /// Takes out the links that lead outside the roster, which a despawn might follow into it.
    pub cut: fn(&mut World, &Roster, &mut Ids) -> Vec<Link>,
    /// Makes the waiting links whose targets are in the world.
    pub join: fn(&mut Vec<Link>, &mut Resolver),
}

impl RelationshipType {
    pub fn of<R: Relationship>() -> Self {
        Self {
            capture: |world, roster, ids| describe(world, roster.with::<R>(world), ids),
            is_linked: |world, source| world.get::<R>(source).is_some(),
            cut: cut::<R>,
            join: join::<R>,
        }
    }
}

fn sources<R: Relationship>(world: &World, target: Entity) -> impl Iterator<Item = Entity> {
    let sources = world.get::<R::RelationshipTarget>(target);
    sources.into_iter().flat_map(RelationshipTarget::iter)
}

fn describe<'a, R: Relationship>(
    world: &World,
    links: impl Iterator<Item = (Entity, &'a R)>,
    ids: &mut Ids,
) -> Vec<Link> {
    let mut positions = EntityHashMap::<u32>::default();
    let link = |(source, link): (Entity, &R)| {
        if !positions.contains_key(&source) {
            positions.extend(sources::<R>(world, link.get()).zip(0..));
        }
        Link {
            source,
            target: ids.id_of(link.get()),
            position: positions.get(&source).copied().unwrap_or_default(),
        }
    };
    links.map(link).collect()
}

fn cut<R: Relationship>(world: &mut World, roster: &Roster, ids: &mut Ids) -> Vec<Link> {
    let leads_out = |(_, link): &(_, &R)| ids.find_in(link.get(), roster.home).is_none();
    let outward: Vec<_> = roster.with::<R>(world).filter(leads_out).collect();
    let links = describe(world, outward.into_iter(), ids);
    // Bevy searches a target's sources from the end.
    for link in links.iter().rev() {
        if let Ok(mut source) = world.get_entity_mut(link.source) {
            source.remove::<R>();
        }
    }
    links
}

fn join<R: Relationship>(waiting: &mut Vec<Link>, resolver: &mut Resolver) {
    let mut ready = Vec::new();
    waiting.retain(|&link| {
        let target = resolver.present(link.target);
        ready.extend(target.map(|target| (target, link)));
        target.is_none()
    });
    ready.sort_by_key(|(_, link)| (link.target, link.position));

    let world = &mut *resolver.world;
    let mixed: Vec<_> = ready
        .chunk_by(|a, b| a.0 == b.0)
        .filter_map(|links| Some((links[0].0, interleave::<R>(world, links)?)))
        .collect();
    let links = ready.iter();
    insert_all(
        world,
        links.map(|&(target, link)| (link.source, <R as Relationship>::from(target))),
    );
    for (target, order) in mixed {
        // A one-to-one relationship, or a hook, may have dropped some; then Bevy's order stands.
        if let Some(mut sources) = world.get_mut::<R::RelationshipTarget>(target)
            && sources.len() == order.len()
        {
            let sources = sources.collection_mut_risky();
            sources.clear();
            sources.extend_from_iter(order);
        }
    }
}

/// Puts one target's returning sources back among those that it has, if it has any.
fn interleave<R: Relationship>(world: &World, links: &[(Entity, Link)]) -> Option<Vec<Entity>> {
    let mut stayed = sources::<R>(world, links[0].0).peekable();
    stayed.peek()?;
    let mut order = Vec::new();
    for (_, link) in links {
        let gap = (link.position as usize).saturating_sub(order.len());
        order.extend(stayed.by_ref().take(gap));
        order.push(link.source);
    }
    order.extend(stayed);
    Some(order)
}
