//! The C archive against serde, on the same entities and the same bytes.
//!
//! The two take turns, so that a busy machine slows both.

use std::fs::{self, File};
use std::hint::black_box;
use std::process::Command;
use std::time::Instant;

use hubsave::codec::{decode, encode};
use serde::{Deserialize, Serialize};

#[path = "../tests/c/build.rs"]
mod build;

const TURNS: usize = 10;
const RUNS_A_TURN: usize = 20;

#[derive(Serialize, Deserialize)]
struct Vec3 {
    x: f32,
    y: f32,
    z: f32,
}

#[derive(Serialize, Deserialize)]
struct Entity {
    id: u32,
    kind: u16,
    position: Vec3,
    velocity: Vec3,
    angle: f32,
    health: i32,
    flags: u32,
    state: u16,
    tics: i32,
    target: u32,
    threshold: u8,
    awake: bool,
    spawned_at: u64,
}

fn entity(id: u32) -> Entity {
    let noise = id.wrapping_mul(0x9e37_79b1);
    let [x, y, z, angle] = noise.to_le_bytes().map(f32::from);
    Entity {
        id,
        kind: (noise % 200) as u16,
        position: Vec3 { x, y, z },
        velocity: Vec3 { x: z, y: x, z: y },
        angle,
        health: (noise % 1000) as i32,
        flags: noise,
        state: (noise % 2000) as u16,
        tics: (noise % 35) as i32,
        target: noise % 10_000,
        threshold: (noise % 100) as u8,
        awake: noise.is_multiple_of(3),
        spawned_at: noise.into(),
    }
}

/// The seconds of one save and one load.
fn time_serde(bytes: &[u8]) -> Vec<f64> {
    let start = Instant::now();
    let entities: Vec<Entity> = decode(black_box(bytes)).unwrap();
    let loaded = Instant::now();
    let saved = encode(black_box(&entities)).unwrap();
    let times = [loaded.elapsed(), loaded - start];
    assert!(saved == bytes);
    times.map(|time| time.as_secs_f64()).into()
}

fn best_micros(runs: &[Vec<f64>], column: usize) -> f64 {
    let times = runs.iter().map(|run| run[column]);
    times.fold(f64::INFINITY, f64::min) * 1e6
}

fn main() {
    let folder = tempfile::tempdir().unwrap();
    let program = build::program("benches/archive.c".as_ref(), folder.path(), &["-O2"]);
    let input = folder.path().join("entities");
    for count in [10_000, 100_000] {
        let bytes = encode(&Vec::from_iter((0..count).map(entity))).unwrap();
        fs::write(&input, &bytes).unwrap();
        let (mut serde, mut c) = (Vec::new(), Vec::new());
        for _ in 0..TURNS {
            serde.extend((0..RUNS_A_TURN).map(|_| time_serde(&bytes)));
            let mut command = Command::new(&program);
            command.args([bytes.len(), RUNS_A_TURN].map(|number| number.to_string()));
            let printed = build::output(command.stdin(File::open(&input).unwrap()));
            let times = |line: &str| line.split(' ').map(|time| time.parse().unwrap()).collect();
            c.extend(printed.lines().map(times));
        }
        for (column, way) in ["save", "load"].iter().enumerate() {
            let (serde, c) = (best_micros(&serde, column), best_micros(&c, column));
            let ratio = c / serde;
            println!("{way} {count} entities: serde {serde:.0} µs, C {c:.0} µs, {ratio:.2} times");
        }
    }
}
