//! Times whole commands, from the start of the process to its end: the median of five runs.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use hubsave::{Config, Store, Summary};
use serde::Serialize;

const RUNS: usize = 5;
/// About 256 KiB encoded.
const MONSTERS: u32 = 6000;

#[derive(Serialize)]
struct Monster {
    id: u32,
    position: [f32; 3],
    angle: f32,
    health: i16,
    target: Option<u32>,
    flags: u32,
    asleep: bool,
}

fn level(number: u32, wounded: u32) -> Vec<Monster> {
    let monster = |id: u32| {
        let noise = (id + number * MONSTERS).wrapping_mul(2_654_435_761);
        Monster {
            id,
            position: [
                (noise >> 16) as f32 / 7.0,
                (noise & 0xffff) as f32 / 3.0,
                0.0,
            ],
            angle: (noise % 8) as f32 * 45.0,
            health: if id == wounded { 1 } else { 100 },
            target: noise.is_multiple_of(5).then_some(noise % MONSTERS),
            flags: noise % 64,
            asleep: noise.is_multiple_of(3),
        }
    };
    (0..MONSTERS).map(monster).collect()
}

/// Slot `a`; `b`, where one level differs; and `c`, where every level does.
fn make_saves(root: &Path, levels: u32) -> hubsave::Result<()> {
    let store = Store::open(Config::at(root))?;
    let mut game = store.new_game();
    for (slot, changed, wounded) in [("a", levels, 0), ("b", 1, 1), ("c", levels, 2)] {
        for number in 0..changed {
            game.stage(|c| c.put_level(&format!("map{number}"), &level(number, wounded)))?;
        }
        game.save_blocking(slot, Summary::titled("bench"), |c| c.put("gold", &7))?;
    }
    store.close()
}

fn median_ms(dir: &Path, arguments: &str, prepare: impl Fn()) -> f64 {
    let time = |_| {
        prepare();
        let mut command = Command::new(env!("CARGO_BIN_EXE_hubsave"));
        command
            .args(arguments.split(' '))
            .current_dir(dir)
            .stdout(Stdio::null());
        let start = Instant::now();
        assert!(command.status().unwrap().success(), "{arguments}");
        start.elapsed()
    };
    let mut times: Vec<_> = (0..RUNS).map(time).collect();
    times.sort_unstable();
    times[RUNS / 2].as_secs_f64() * 1e3
}

fn main() {
    for levels in [32, 320] {
        let temp = tempfile::tempdir().unwrap();
        let dir = temp.path();
        make_saves(dir, levels).unwrap();
        let time = |label: &str, arguments: &str, leftover: &str| {
            let ms = median_ms(dir, arguments, || {
                drop(fs::remove_dir_all(dir.join(leftover)))
            });
            println!("{levels:>4} levels  {label:<28}{ms:>9.1} ms");
        };
        time("verify", "verify a", "none");
        time("diff, one level changed", "diff a b", "none");
        time("diff, every level changed", "diff a c", "none");
        time("unpack", "unpack a files", "files");
        fs::write(dir.join("files/globals/gold.json"), "8").unwrap();
        time("pack, one file edited", "pack files new", "slots/new");
        fs::remove_file(dir.join("files/original.hubsave")).unwrap();
        time("pack, hand-made", "pack files new", "slots/new");
    }
}
