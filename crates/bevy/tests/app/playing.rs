//! New games, travel, saving, respawning and resuming.

use bevy_ecs::entity_disabling::Disabled;

use crate::common::*;

/// A game whose levels each start with one monster, and whose arrivals each earn a coin.
fn scripted(store: &Store) -> Play {
    let mut play = Play::new(store);
    play.0
        .add_systems(StartGame, |mut commands: Commands| {
            commands.spawn((Saved::WithPlayer, Tag("hero".into())));
        })
        .add_systems(FirstVisit, |mut commands: Commands, saves: Res<Saves>| {
            let tag = format!("{} monster", saves.level().unwrap());
            commands.spawn((Saved::InLevel, Tag(tag)));
        })
        .add_systems(Arrive, |mut gold: ResMut<Gold>| gold.0 += 1);
    play
}

fn is_first(outcome: SaveOutcome) -> bool {
    match outcome {
        SaveOutcome::Entered { first_visit, .. } => first_visit,
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_level_is_spawned_once_and_what_dies_there_stays_dead() {
    let mut play = scripted(&memory());
    assert!(is_first(play.ask(SaveRequest::NewGame("hall".into()))));
    let hero = play.the("hero");
    play.kill("hall monster");
    assert!(is_first(play.ask(SaveRequest::Travel("crypt".into()))));
    assert_eq!(play.tags(), ["crypt monster", "hero"]);
    assert_eq!(play.saves().previous_level(), Some("hall"));
    assert!(!is_first(play.ask(SaveRequest::Travel("hall".into()))));
    assert_eq!(play.tagged(), [("hero".to_owned(), hero)]);

    let mut play = play.reloaded();
    assert_eq!(play.tags(), ["hero"]);
    play.travel("crypt");
    assert_eq!(play.tags(), ["crypt monster", "hero"]);
}

#[test]
fn the_arrival_checkpoint_holds_the_first_visits_content() {
    let store = memory();
    let mut play = scripted(&store);
    play.ok(SaveRequest::NewGame("hall".into()));
    play.travel("crypt");
    play.kill("crypt monster");
    play.kill("hero");
    play.world().insert_resource(Gold(50));
    assert!(!is_first(play.ask(SaveRequest::Respawn)));
    let mut resumed = scripted(&store);
    resumed.ok(SaveRequest::Resume);
    for mut play in [play, resumed] {
        assert_eq!(play.tags(), ["crypt monster", "hero"]);
        assert_eq!(play.world().resource::<Gold>().0, 2);
    }
}

#[test]
fn a_hold_keeps_half_a_level_from_being_saved() {
    let store = memory();
    let mut play = Play::new(&store);
    play.0
        .add_systems(FirstVisit, |mut saves: ResMut<Saves>| saves.hold());
    play.send(SaveRequest::NewGame("hall".into()));
    play.send(SaveRequest::save("early"));
    for _ in 0..5 {
        play.0.update();
        store.flush().unwrap();
    }
    assert_eq!(play.saves().level(), Some("hall"));
    assert!(store.resume().unwrap().is_none() && store.list().unwrap().is_empty());
    play.spawn("late", Saved::InLevel);
    play.world().resource_mut::<Saves>().release();
    play.settle();
    for request in [SaveRequest::Respawn, SaveRequest::load("early")] {
        play.kill("late");
        play.ok(request);
        assert_eq!(play.tags(), ["late"]);
    }
}

#[test]
fn a_checkpoint_moves_the_respawn_and_autosaves_go_round() {
    let mut play = Play::started(&memory());
    play.add("hero", Health { points: 7 });
    let outcome = play.ask(SaveRequest::Checkpoint);
    assert!(matches!(outcome, SaveOutcome::Checkpointed));
    play.kill("hero");
    play.ok(SaveRequest::Respawn);
    assert_eq!(play.health("hero"), 7);
    for expected in ["auto-1", "auto-2", "auto-3", "auto-1"] {
        let outcome = play.ask(SaveRequest::Autosave(Summary::default()));
        assert!(matches!(outcome, SaveOutcome::Saved(slot) if slot == expected));
    }
}

#[test]
fn a_new_game_takes_nothing_from_the_last_and_leaves_unmarked_entities() {
    let mut play = Play::started(&memory());
    let goal = play.spawn("camera", ());
    play.world().insert_resource(Gold(9));
    play.world().insert_resource(Quest { goal });
    play.travel("crypt");
    play.ok(SaveRequest::NewGame("crypt".into()));
    assert!(is_first(play.ask(SaveRequest::Travel("hall".into()))));
    assert_eq!(play.tags(), ["camera"]);
    assert_eq!(play.world().resource::<Gold>().0, 0);
    assert!(!play.world().contains_resource::<Quest>());
}

#[test]
fn a_resource_that_was_absent_is_removed_and_a_newly_registered_one_is_reset() {
    let store = memory();
    let mut old = Play::bare(&store);
    old.ok(SaveRequest::NewGame("hall".into()));
    old.ok(SaveRequest::save("old"));
    let mut play = Play::started(&store);
    play.world().remove_resource::<Gold>();
    play.ok(SaveRequest::save("poor"));
    for (slot, expected) in [("poor", None), ("old", Some(&Gold(0)))] {
        play.world().insert_resource(Gold(9));
        play.ok(SaveRequest::load(slot));
        assert_eq!(play.world().get_resource(), expected);
    }
}

#[test]
fn a_new_hub_forgets_the_levels_and_keeps_the_player() {
    let mut play = Play::started(&memory());
    play.travel("crypt");
    play.spawn("ghoul", Saved::InLevel);
    assert!(is_first(play.ask(SaveRequest::NewHub("hall".into()))));
    assert_eq!(play.tags(), ["hero"]);
    assert!(is_first(play.ask(SaveRequest::Travel("crypt".into()))));
}

#[test]
fn travel_to_the_current_level_keeps_it_as_it_is() {
    let mut play = Play::started(&memory());
    let before = play.tagged();
    assert!(!is_first(play.ask(SaveRequest::Travel("hall".into()))));
    assert_eq!(play.tagged(), before);
}

#[test]
fn a_disabled_entity_comes_back_disabled() {
    let mut play = Play::started(&memory());
    play.add("guard", Disabled);
    play.travel("crypt");
    assert_eq!(play.tags(), ["hero"]);
    play.travel("hall");
    assert_eq!(play.health("guard"), 30);
    assert!(play.get::<Disabled>("guard").is_some() && play.get::<Disabled>("hero").is_none());
}

#[test]
fn observers_see_whole_entities_and_leak_nothing_between_levels() {
    let mut play = Play::started(&memory());
    play.0
        .add_observer(|_: On<Remove<Health>>, mut commands: Commands| {
            commands.spawn((Saved::InLevel, Tag("loot".into())));
        })
        .add_observer(
            |added: On<Add<Saved>>, all: Query<&Health>, mut gold: ResMut<Gold>| {
                gold.0 += all.get(added.entity).map_or(0, |health| health.points);
            },
        );
    play.travel("crypt");
    assert_eq!(play.tags(), ["hero"]);
    play.travel("hall");
    assert_eq!(play.world().resource::<Gold>().0, 30);
    play.ok(SaveRequest::Respawn);
    assert_eq!(play.tags(), ["guard", "hero"]);
    assert_eq!(play.world().resource::<Gold>().0, 30);
}

#[test]
fn a_hundred_thousand_entities_keep_their_values_references_and_order() {
    const COUNT: u32 = 100_000;
    let mut play = Play::started(&memory());
    let (root, mut previous) = (play.the("guard"), play.the("hero"));
    for points in 0..COUNT {
        let bundle = (Health { points }, Target(previous), ChildOf(root));
        previous = play.world().spawn((Saved::InLevel, bundle)).id();
    }
    play.travel("crypt");
    assert_eq!(play.world().query::<&Health>().iter(play.world()).len(), 1);
    let mut play = play.reloaded();
    play.travel("hall");

    let children = play.get::<Children>("guard").unwrap();
    assert_eq!(children.len(), COUNT as usize);
    let mut previous = play.the("hero");
    for (child, points) in children.iter().zip(0..) {
        assert_eq!(play.0.world().get(child), Some(&Health { points }));
        assert_eq!(play.0.world().get(child), Some(&Target(previous)));
        previous = child;
    }
}
