//! The time from asking for a save until it is durable, at the usual size and at ten times that.

mod common;

use std::time::{Duration, Instant};

use common::{Moment, SLOT, level_name, saved_game, scratch};
use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use hubsave::{Config, Game, Layout, Pending, Store, Summary};
use tempfile::TempDir;

/// The number of levels, and the size of each.
type Size = (usize, usize);

const SIZES: [(&str, Size); 3] = [
    ("1x", (32, 256 << 10)),
    ("10x-bytes", (32, 2560 << 10)),
    ("10x-levels", (320, 256 << 10)),
];

#[derive(Clone, Copy)]
enum Kind {
    Quick,
    /// Through the writer's thread.
    Background,
    Packed,
    /// One level has been left since the last save.
    Travel,
    /// Into an empty slot.
    First,
}

struct Player {
    game: Game,
    store: Store,
    size: Size,
    level: usize,
    seed: u64,
    _dir: TempDir,
}

impl Player {
    fn new(kind: Kind, size: Size) -> Player {
        let dir = scratch();
        let layout = match kind {
            Kind::Packed => Layout::Packed,
            _ => Layout::FilePerLevel,
        };
        let (store, game) = saved_game(Config::at(dir.path()).layout(layout), size.0, size.1);
        Player {
            game,
            store,
            size,
            level: 0,
            seed: size.0 as u64,
            _dir: dir,
        }
    }

    fn play(&mut self) -> Moment {
        self.seed += 1;
        Moment::new(self.level, self.size.1, self.seed)
    }

    fn travel(&mut self) {
        let left = self.play();
        self.game.stage(left.capture()).unwrap();
        self.level = (self.level + 1) % self.size.0;
        let entered = self.play();
        self.game
            .arrive(&level_name(self.level), entered.capture())
            .unwrap();
    }

    fn time_save(&mut self, kind: Kind) -> Duration {
        match kind {
            Kind::Travel => self.travel(),
            Kind::First => self.store.delete(SLOT).unwrap(),
            _ => {}
        }
        self.store.flush().unwrap();
        let (capture, summary) = (self.play().capture(), Summary::default());
        let start = Instant::now();
        let saved = match kind {
            Kind::Background => self
                .game
                .save(SLOT, summary, capture)
                .and_then(Pending::wait),
            _ => self.game.save_blocking(SLOT, summary, capture),
        };
        saved.unwrap();
        start.elapsed()
    }
}

fn saves(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("save");
    group.sampling_mode(criterion::SamplingMode::Flat);
    for (name, kind) in [
        ("quick", Kind::Quick),
        ("background", Kind::Background),
        ("packed", Kind::Packed),
        ("travel", Kind::Travel),
        ("first", Kind::First),
    ] {
        for (label, size) in SIZES {
            let mut player = None;
            group.bench_function(BenchmarkId::new(name, label), |b| {
                let player = player.get_or_insert_with(|| Player::new(kind, size));
                b.iter_custom(|saves| (0..saves).map(|_| player.time_save(kind)).sum());
            });
        }
    }
    group.finish();
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(30)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(1));
    targets = saves
}
criterion_main!(benches);
