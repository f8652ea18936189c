//! A headless hub of two levels, played by a script: `cargo run -p hubsave-bevy --example hub`.

use std::time::Duration;

use bevy_app::{ScheduleRunnerPlugin, prelude::*};
use bevy_ecs::prelude::*;
use hubsave::{Config, Store, Summary};
use hubsave_bevy::{
    Arrive, FirstVisit, SaveApp, SaveOutcome, SavePlugin, SaveRequest, Saved, Saves, StartGame,
};
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Serialize, Deserialize)]
struct Creature {
    name: String,
    health: u32,
}

#[derive(Component, Default)]
struct Player;

#[derive(Component, Clone, Serialize, Deserialize)]
struct Hunting(#[entities] Entity);

#[derive(Resource, Clone, Default, Serialize, Deserialize)]
struct DoorsOpened(u32);

fn main() -> Result<AppExit, Box<dyn std::error::Error>> {
    // A real game uses `Config::new("com.example.heresy")`, the platform's save folder.
    let folder = tempfile::tempdir()?;
    let store = Store::open(Config::at(folder.path()))?;
    Ok(App::new()
        .add_plugins(ScheduleRunnerPlugin::run_loop(Duration::from_millis(16)))
        .add_plugins(SavePlugin::new(store))
        .save_component::<Creature>("creature")
        .save_component::<Hunting>("hunting")
        .save_marker::<Player>("player")
        .save_resource::<DoorsOpened>("doors_opened")
        .init_resource::<DoorsOpened>()
        .add_systems(Startup, |mut requests: MessageWriter<SaveRequest>| {
            requests.write(SaveRequest::NewGame("hall".into()));
        })
        .add_systems(StartGame, spawn_player)
        .add_systems(FirstVisit, spawn_monsters)
        .add_systems(Arrive, |mut doors: ResMut<DoorsOpened>| doors.0 += 1)
        .add_systems(Update, (report, play).chain())
        .run())
}

fn creature(name: &str, health: u32) -> Creature {
    let name = name.into();
    Creature { name, health }
}

fn spawn_player(mut commands: Commands) {
    commands.spawn((Saved::WithPlayer, Player, creature("hero", 100)));
}

fn spawn_monsters(mut commands: Commands, saves: Res<Saves>, player: Single<Entity, With<Player>>) {
    let names: &[_] = match saves.level() {
        Some("hall") => &["ettin", "afrit"],
        _ => &["wraith"],
    };
    for name in names {
        commands.spawn((Saved::InLevel, creature(name, 40), Hunting(*player)));
    }
}

fn report(
    mut outcomes: MessageReader<SaveOutcome>,
    mut exit: MessageWriter<AppExit>,
    creatures: Query<(&Creature, Option<&Hunting>)>,
) {
    for outcome in outcomes.read() {
        match outcome {
            SaveOutcome::Entered { request, level, .. } => {
                println!("{request:?}: in the {level}");
                for (Creature { name, health }, hunting) in &creatures {
                    let prey = match hunting.map(|prey| creatures.get(prey.0)) {
                        Some(Ok((prey, _))) => &prey.name,
                        Some(Err(_)) => "something in another level",
                        None => "nothing",
                    };
                    println!("    {name}, health {health}, hunts {prey}");
                }
            }
            SaveOutcome::Saved(slot) => println!("Saved to {slot:?}"),
            SaveOutcome::Failed { error, .. } | SaveOutcome::WriteFailed(error) => {
                eprintln!("{error}");
                exit.write(AppExit::error());
            }
            _ => {}
        }
    }
}

/// Takes the next step each time that the last has been answered.
fn play(
    mut commands: Commands,
    mut outcomes: MessageReader<SaveOutcome>,
    mut step: Local<u32>,
    creatures: Query<(Entity, &Creature)>,
) {
    if outcomes.read().count() == 0 {
        return;
    }
    let the = |name: &str| {
        let found = creatures.iter().find(|(_, found)| found.name == name);
        found.expect("the script names a creature that is here").0
    };
    *step += 1;
    let request = match *step {
        1 => {
            println!("The hero kills the ettin, wounds the afrit and flees.");
            commands.entity(the("ettin")).despawn();
            commands.entity(the("afrit")).insert(creature("afrit", 15));
            commands.entity(the("hero")).insert(Hunting(the("afrit")));
            SaveRequest::Travel("crypt".into())
        }
        2 => SaveRequest::Save("quick".into(), Summary::titled("In the crypt")),
        3 => {
            println!("The wraith kills the hero.");
            commands.entity(the("hero")).despawn();
            SaveRequest::Respawn
        }
        4 => SaveRequest::load("quick"),
        5 => SaveRequest::Travel("hall".into()),
        _ => {
            commands.write_message(AppExit::Success);
            return;
        }
    };
    commands.write_message(request);
}
