//! What a save may cost besides its own time: the game's thread, memory, flushes and reads.
//!
//! `cargo bench --bench budgets -- [thread] [memory] [counts]`

mod common;

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use common::{Moment, SLOT, level_name, saved_game, scratch};
use hubsave::disk::{Access, Disk, File, MemoryDisk, Metadata, RealDisk};
use hubsave::evolve::{Ladder, Scope};
use hubsave::{Config, Layout, Store, Summary};

const LEVELS: usize = 32;
const LEVEL_LEN: usize = 256 << 10;

fn main() {
    let chosen: Vec<_> = std::env::args()
        .skip(1)
        .filter(|arg| !arg.starts_with('-'))
        .collect();
    let wants = |name: &str| chosen.is_empty() || chosen.iter().any(|chosen| chosen == name);
    // First, so that no other measurement has grown the heap.
    if wants("memory") && cfg!(target_os = "linux") {
        peak_memory(Layout::FilePerLevel);
        peak_memory(Layout::Packed);
    }
    if wants("thread") {
        game_thread(false);
        game_thread(true);
    }
    if wants("counts") {
        counts();
    }
}

/// The real disk, which can be made to take 100 ms over each flush.
struct Stalling(Arc<AtomicBool>);

impl Stalling {
    fn stall(&self) {
        if self.0.load(Relaxed) {
            thread::sleep(Duration::from_millis(100));
        }
    }
}

impl Disk for Stalling {
    fn sync_files(&self, files: &[&dyn File]) -> io::Result<()> {
        self.stall();
        RealDisk.sync_files(files)
    }
    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        self.stall();
        RealDisk.sync_dir(path)
    }
    fn create_dir_all(&self, path: &Path) -> io::Result<()> {
        RealDisk.create_dir_all(path)
    }
    fn remove_dir(&self, path: &Path) -> io::Result<()> {
        RealDisk.remove_dir(path)
    }
    fn list(&self, path: &Path) -> io::Result<Vec<(OsString, Metadata)>> {
        RealDisk.list(path)
    }
    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        RealDisk.metadata(path)
    }
    fn open(&self, path: &Path, access: Access) -> io::Result<Box<dyn File>> {
        RealDisk.open(path, access)
    }
    fn remove_file(&self, path: &Path) -> io::Result<()> {
        RealDisk.remove_file(path)
    }
    fn lock(&self, path: &Path) -> io::Result<Box<dyn Send + Sync>> {
        RealDisk.lock(path)
    }
    fn free_space(&self, path: &Path) -> io::Result<u64> {
        RealDisk.free_space(path)
    }
    fn entropy(&self) -> io::Result<u64> {
        RealDisk.entropy()
    }
}

/// Times the three calls of a journey, a frame apart, with their bytes already encoded.
fn game_thread(is_stalled: bool) {
    let (dir, stall) = (scratch(), Arc::<AtomicBool>::default());
    let config = Config::on_disk(Stalling(stall.clone()), dir.path());
    let (store, mut game) = saved_game(config, LEVELS, LEVEL_LEN);
    let mut samples = ["stage", "arrive", "save"].map(|call| (call, Vec::new()));
    for journey in 0..500 {
        // A full queue makes the caller wait by design, so it is emptied every 16 MiB.
        if journey % 20 == 0 {
            stall.store(false, Relaxed);
            store.flush().unwrap();
            stall.store(is_stalled, Relaxed);
        }
        for (call, times) in &mut samples {
            let level = (journey + usize::from(*call != "stage")) % LEVELS;
            let name = level_name(level);
            thread::sleep(Duration::from_millis(2));
            let capture = Moment::new(level, LEVEL_LEN, fastrand::u64(..)).capture();
            let start = Instant::now();
            let called = match *call {
                "stage" => game.stage(capture),
                "arrive" => game.arrive(&name, capture),
                _ => game.save(SLOT, Summary::default(), capture).map(drop),
            };
            times.push(start.elapsed());
            called.unwrap();
        }
    }
    stall.store(false, Relaxed);
    store.flush().unwrap();
    let disk = if is_stalled { "stalled" } else { "free" };
    for (call, mut times) in samples {
        times.sort();
        let [p50, p99] = [50, 99].map(|percent| times[times.len() * percent / 100]);
        println!("{call}, disk {disk}: p50 {p50:.1?}, p99 {p99:.1?}");
    }
}

/// Prints the most that the whole process had resident during `work`.
fn with_peak<T>(what: &str, layout: Layout, work: impl FnOnce() -> T) -> T {
    fs::write("/proc/self/clear_refs", "5").unwrap();
    let start = Instant::now();
    let output = work();
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("VmHWM:"));
    let kib = line.and_then(|line| line.split_whitespace().nth(1)?.parse::<f64>().ok());
    let (mib, took) = (kib.unwrap() / 1024.0, start.elapsed());
    println!("{what} 1 GiB, {layout:?}: peak {mib:.1} MiB, {took:.1?}");
    output
}

fn peak_memory(layout: Layout) {
    let dir = scratch();
    let config = Config::at(dir.path()).layout(layout).reborn(false);
    let open = || Store::open(config.clone()).unwrap();
    with_peak("play and save", layout, || {
        saved_game(config.clone(), 1000, (1usize << 30).div_ceil(1000));
    });
    with_peak("load", layout, || drop(open().load(SLOT).unwrap()));
    with_peak("migrate and save", layout, || {
        let ladder = Ladder::to(2).step(2, |save| {
            save.edit_bytes(Scope::Levels, |bytes| {
                bytes.rotate_left(64);
                Ok(())
            })
        });
        let store = Store::open(config.clone().data_version(ladder)).unwrap();
        let mut game = store.load(SLOT).unwrap();
        game.save_blocking("migrated", Summary::default(), |_| Ok(()))
            .unwrap();
    });
    with_peak("verify", layout, || open().verify(SLOT).unwrap());
    with_peak("export", layout, || {
        open().export(SLOT, io::sink()).unwrap()
    });
}

fn counts() {
    let disk = MemoryDisk::new();
    let (store, mut game) = saved_game(Config::on_disk(disk.clone(), "/saves"), LEVELS, LEVEL_LEN);
    let flushes_to_save = |game: &mut hubsave::Game, level| {
        store.flush().unwrap();
        let (before, moment) = (
            disk.counts(),
            Moment::new(level, LEVEL_LEN, fastrand::u64(..)),
        );
        game.save_blocking(SLOT, Summary::default(), moment.capture())
            .unwrap();
        (disk.counts() - before).flushes
    };
    println!("second save: {} flushes", flushes_to_save(&mut game, 0));
    println!("quicksave: {} flushes", flushes_to_save(&mut game, 0));
    game.arrive(&level_name(1), |_| Ok(())).unwrap();
    println!("travel-save: {} flushes", flushes_to_save(&mut game, 1));

    for (slots, levels) in [(1000, LEVELS), (10, 1000)] {
        let disk = MemoryDisk::new();
        let (store, mut game) = saved_game(Config::on_disk(disk.clone(), "/saves"), levels, 1024);
        // Twice each, so that every slot also holds a previous snapshot.
        for slot in (1..slots).chain(1..slots) {
            let name = format!("save-{slot}");
            game.save_blocking(&name, Summary::titled(&name), |_| Ok(()))
                .unwrap();
        }
        let before = disk.counts();
        assert_eq!(store.list().unwrap().len(), slots);
        let each = (disk.counts() - before).bytes_read / slots as u64;
        println!("list {slots} slots of {levels} levels: {each} bytes read from each");
    }
}
