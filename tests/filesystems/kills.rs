//! A saving process is killed at a random moment, while a reader without the lock looks on.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use hubsave::{Config, ErrorKind, SlotState, Store};

use crate::game::{self, Player, SLOT};

/// Plays until killed. Prints its step once it has the lock, and after each save.
pub fn victim(root: &Path, seed: u64) -> ! {
    let store = game::open(Config::at(root), seed.is_multiple_of(4));
    let mut player = Player::resume(&store);
    println!("{}", player.step);
    loop {
        player.advance().unwrap();
        println!("{}", player.step);
        player.tidy();
    }
}

/// Dies with the test, even a failing one.
struct Victim(Child);

impl Drop for Victim {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// An emulated program cannot start itself without its emulator.
fn this_program() -> Command {
    let runner = std::env::var("CARGO_TARGET_POWERPC_UNKNOWN_LINUX_GNU_RUNNER");
    let runner = runner
        .ok()
        .filter(|_| cfg!(target_arch = "powerpc"))
        .unwrap_or_default();
    let words = runner.split_whitespace().map(Into::into);
    let words: Vec<_> = words.chain([std::env::current_exe().unwrap()]).collect();
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    command
}

/// Lets a victim play for a while and kills it. Returns the last step that it reported as saved.
fn play_and_kill(root: &Path, seed: u64, reader: &mut Reader) -> u64 {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut command = this_program();
    command.arg("victim").arg(root).arg(seed.to_string());
    let mut victim = Victim(command.stdout(Stdio::piped()).spawn().unwrap());
    let lines = BufReader::new(victim.0.stdout.take().unwrap()).lines();
    let mut steps = lines.map(|line| line.unwrap().parse::<u64>().unwrap());

    let mut reported = steps.next().expect("the victim has started");
    let second_writer = Store::open(Config::at(root)).map(drop);
    assert_eq!(second_writer.unwrap_err().kind(), ErrorKind::InUse);
    std::thread::scope(|scope| {
        let killer = scope.spawn(|| {
            // The delay follows the pace of the saves, so that a slow disk is hit all over too.
            let (start, saves) = (Instant::now(), random.u32(0..4));
            reported = steps
                .by_ref()
                .take(saves as usize)
                .last()
                .unwrap_or(reported);
            let pace = start.elapsed().checked_div(saves).unwrap_or_default();
            std::thread::sleep(
                pace.max(Duration::from_millis(5))
                    .mul_f64(2.0 * random.f64()),
            );
            assert!(
                victim.0.try_wait().unwrap().is_none(),
                "the victim failed by itself"
            );
            drop(victim);
        });
        while !killer.is_finished() {
            reader.look();
        }
    });
    steps.last().unwrap_or(reported)
}

struct Reader {
    store: Store,
    latest: u64,
    looks: u64,
}

impl Reader {
    fn look(&mut self) {
        self.looks += 1;
        let step = match self.looks % 4 {
            0 if self.latest > 0 => self.store.inspect(SLOT, game::step_of).unwrap(),
            1 if self.latest > 0 => return drop(self.store.verify(SLOT).unwrap()),
            2 => return game::assert_all_listed_as_loadable(&self.store),
            _ => game::saved_step(&self.store, SLOT),
        };
        assert!(
            step >= self.latest,
            "the reader saw step {step} after {}",
            self.latest
        );
        self.latest = step;
    }
}

pub fn run(kills: u64) {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let mut reader = Reader {
        store: Store::open(Config::at(root).read_only()).unwrap(),
        latest: 0,
        looks: 0,
    };
    let (mut step, mut torn, mut unreported) = (0, 0, 0);
    for seed in 0..kills {
        let reported = play_and_kill(root, seed, &mut reader);
        // This fails unless the kill released the lock.
        let store = game::open(Config::at(root), false);
        step = game::check_after_crash(&store, reported);
        let states = store.list().unwrap().into_iter().map(|info| info.state());
        torn += states
            .filter(|state| *state == SlotState::Interrupted)
            .count();
        unreported += step - reported;
        store.close().unwrap();
    }
    assert!(step >= kills / 2, "only {step} saves were made");
    println!(
        "{kills} kills over {step} saves, none lost or mixed: {unreported} came between a commit \
         and its report, and {torn} torn files were seen; {} looks by a reader",
        reader.looks
    );
}
