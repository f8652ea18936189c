//! Times whole commands, from the start of the process to its end: the median of three runs.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use hubsave::{Config, Store, Summary};
use serde::Serialize;
use wait4::Wait4;

const RUNS: usize = 3;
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

/// Milliseconds of wall time, milliseconds of processor time, and peak MiB.
fn run(dir: &Path, arguments: &str) -> [f64; 3] {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hubsave"));
    command
        .args(arguments.split(' '))
        .current_dir(dir)
        .stdout(Stdio::null());
    let start = Instant::now();
    let ended = command.spawn().and_then(Wait4::wait4).unwrap();
    assert!(ended.status.success(), "{arguments}");
    let (wall, used) = (start.elapsed(), ended.rusage);
    let [wall, busy] = [wall, used.utime + used.stime].map(|time| time.as_secs_f64() * 1e3);
    [wall, busy, used.maxrss as f64 / f64::from(1 << 20)]
}

fn main() {
    if let [_, job, root, levels] = &std::env::args().collect::<Vec<_>>()[..]
        && job == "make-saves"
    {
        return make_saves(Path::new(root), levels.parse().unwrap()).unwrap();
    }
    println!("levels  command                      wall ms    CPU ms  peak MiB");
    for levels in [32, 320] {
        let temp = tempfile::tempdir().unwrap();
        let dir = temp.path();
        // Elsewhere, because a child's peak memory starts at its parent's.
        let mut maker = Command::new(std::env::current_exe().unwrap());
        maker.arg("make-saves").arg(dir).arg(levels.to_string());
        assert!(maker.status().unwrap().success());
        let time = |label: &str, arguments: &str, leftover: &str| {
            let runs: [_; RUNS] = std::array::from_fn(|_| {
                let _ = fs::remove_dir_all(dir.join(leftover));
                run(dir, arguments)
            });
            let [wall, busy, peak] = std::array::from_fn(|figure| {
                let mut figures = runs.map(|run| run[figure]);
                figures.sort_by(f64::total_cmp);
                figures[RUNS / 2]
            });
            println!("{levels:>6}  {label:<26}{wall:>10.0}{busy:>10.0}{peak:>10.0}");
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
