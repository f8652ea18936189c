//! What each request costs the frame, and the store's thread: `cargo bench -p hubsave-bevy`.
//!
//! It counts processor time, since no frame waits for anything.

use std::time::Duration;

use bevy_app::App;
use bevy_ecs::prelude::*;
use cpu_time::{ProcessTime, ThreadTime};
use hubsave::{Config, Store};
use hubsave_bevy::{SaveApp, SaveOutcome, SavePlugin, SaveRequest, Saved, Saves};
use serde::{Deserialize, Serialize};

const RUNS: usize = 21;

type ForRun = fn(usize) -> SaveRequest;

#[derive(Component, Clone, Serialize, Deserialize)]
struct Body {
    position: [f32; 3],
    velocity: [f32; 3],
    angle: f32,
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Monster {
    kind: u16,
    health: i32,
    is_awake: bool,
}

#[derive(Component, Clone, Serialize, Deserialize)]
struct Target(#[entities] Entity);

/// Every entity has three components, one of them a reference, and every fourth has a parent.
fn populate(world: &mut World, count: u32) {
    let mut previous = Entity::PLACEHOLDER;
    for number in 0..count {
        let x = number as f32;
        let body = Body {
            position: [x, x * 0.37, 0.0],
            velocity: [x.sin(), x.cos(), 0.0],
            angle: x % 360.0,
        };
        let monster = Monster {
            kind: (number % 40) as u16,
            health: (number % 97) as i32,
            is_awake: number % 3 == 0,
        };
        let mut entity = world.spawn((Saved::InLevel, body, monster, Target(previous)));
        if number % 4 == 3 {
            entity.insert(ChildOf(previous));
        }
        previous = entity.id();
    }
}

/// The longest frame, and the work on the store's thread.
fn time(app: &mut App, request: SaveRequest) -> [Duration; 2] {
    app.world_mut().write_message(request);
    let (process, thread) = (ProcessTime::now(), ThreadTime::now());
    let mut longest = Duration::ZERO;
    loop {
        let frame = ThreadTime::now();
        app.update();
        longest = longest.max(frame.elapsed());
        for outcome in app.world_mut().resource_mut::<Messages<_>>().drain() {
            if let SaveOutcome::Failed { error, .. } | SaveOutcome::WriteFailed(error) = outcome {
                panic!("{error}");
            }
        }
        if app.world().resource::<Saves>().is_idle() {
            return [longest, process.elapsed().saturating_sub(thread.elapsed())];
        }
        std::thread::sleep(Duration::from_micros(200));
    }
}

fn median_ms(times: impl Iterator<Item = Duration>) -> f64 {
    let mut times: Vec<_> = times.collect();
    times.sort();
    times[times.len() / 2].as_secs_f64() * 1e3
}

/// What Bevy alone takes to despawn such a level and spawn it again.
fn bevy_alone(count: u32) -> f64 {
    let mut world = World::new();
    populate(&mut world, count);
    median_ms((0..RUNS).map(|_| {
        let start = ThreadTime::now();
        world.despawn_all::<With<Saved>>();
        populate(&mut world, count);
        start.elapsed()
    }))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("entities  request  longest frame, ms  background, ms");
    for count in [10_000, 100_000] {
        let folder = tempfile::tempdir()?;
        let mut app = App::new();
        app.add_plugins(SavePlugin::new(Store::open(Config::at(folder.path()))?))
            .save_component::<Body>("body")
            .save_component::<Monster>("monster")
            .save_component::<Target>("target");
        for request in [SaveRequest::NewGame, SaveRequest::Travel]
            .iter()
            .zip(["0", "1"])
        {
            time(&mut app, request.0(request.1.into()));
            populate(app.world_mut(), count);
        }
        let requests: [(_, ForRun); 3] = [
            ("save", |_| SaveRequest::save("quick")),
            ("load", |_| SaveRequest::load("quick")),
            ("travel", |run| SaveRequest::Travel((run % 2).to_string())),
        ];
        for (name, request) in requests {
            let runs: Vec<_> = (0..RUNS).map(|run| time(&mut app, request(run))).collect();
            let [frame, background] = [0, 1].map(|at| median_ms(runs.iter().map(|run| run[at])));
            println!("{count:>8}  {name:<7}  {frame:>17.1}  {background:>14.1}");
        }
        println!("{count:>8}  by hand  {:>17.1}", bevy_alone(count));
    }
    Ok(())
}
