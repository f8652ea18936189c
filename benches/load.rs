//! Loading, verifying, listing and migrating, at the usual size and at ten times that.

mod common;

use std::cell::LazyCell;
use std::time::Duration;

use common::{SLOT, level_name, saved_game, scratch};
use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use hubsave::evolve::{Ladder, Migration, Scope};
use hubsave::{Config, Result, Store, Summary};
use serde::{Deserialize, Serialize};

const SCALES: [(&str, usize); 2] = [("1x", 1), ("10x", 10)];
const LEVELS: usize = 32;
const LEVEL_LEN: usize = 256 << 10;

fn player_and_level(store: &Store) -> [Vec<u8>; 2] {
    let game = store.load(SLOT).unwrap();
    [game.get_bytes("player"), game.level_bytes(&level_name(0))].map(|read| read.unwrap().unwrap())
}

fn loads(criterion: &mut Criterion) {
    for (label, scale) in SCALES {
        let dir = scratch();
        let config = Config::at(dir.path());
        // Made on first use, so that a benchmark that is filtered out costs nothing.
        let running = LazyCell::new(|| saved_game(config.clone(), LEVELS * scale, LEVEL_LEN));
        criterion.bench_function(&format!("quickload/{label}"), |b| {
            let (store, _) = &*running;
            b.iter(|| player_and_level(store));
        });
        criterion.bench_function(&format!("verify/{label}"), |b| {
            let (store, _) = &*running;
            b.iter(|| store.verify(SLOT).unwrap());
        });

        let dir = scratch();
        let config = Config::at(dir.path());
        let closed = LazyCell::new(|| drop(saved_game(config.clone(), LEVELS * scale, LEVEL_LEN)));
        criterion.bench_function(&format!("open-and-load/{label}"), |b| {
            LazyCell::force(&closed);
            b.iter(|| player_and_level(&Store::open(config.clone()).unwrap()));
        });
    }
}

fn listings(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("list");
    for (label, scale) in SCALES {
        let dir = scratch();
        let store = LazyCell::new(|| {
            let (store, mut game) = saved_game(Config::at(dir.path()), 8, 4 << 10);
            for slot in 1..100 * scale {
                let name = format!("save-{slot}");
                game.save_blocking(&name, Summary::titled(&name), |_| Ok(()))
                    .unwrap();
            }
            store
        });
        group.bench_function(BenchmarkId::from_parameter(label), |b| {
            let store = &*store;
            b.iter(|| store.list().unwrap());
        });
    }
    group.finish();
}

#[derive(Serialize, Deserialize)]
struct Monster {
    id: u32,
    position: [f32; 3],
    hp: i32,
    target: Option<u32>,
}

fn save_monsters(config: Config, count: u32) {
    let mut rng = fastrand::Rng::with_seed(0);
    let mut monster = |id| Monster {
        id,
        position: std::array::from_fn(|_| rng.f32() * 4096.0),
        hp: rng.i32(0..500),
        target: rng.bool().then_some(id / 2),
    };
    let mut game = Store::open(config).unwrap().new_game();
    let saved = game.save_blocking(SLOT, Summary::default(), |c| {
        (0..LEVELS).try_for_each(|index| {
            c.put_level(
                &level_name(index),
                &Vec::from_iter((0..count).map(&mut monster)),
            )
        })
    });
    saved.unwrap();
}

type Step = fn(&mut Migration) -> Result<()>;

const STEPS: [(&str, Step); 2] = [
    ("edit", |save| {
        save.edit(Scope::Levels, |level| level.rename("*.hp", "health"))
    }),
    ("convert", |save| {
        save.convert(Scope::Levels, |mut monsters: Vec<Monster>| {
            monsters.retain(|monster| monster.hp != 0);
            Ok(monsters)
        })
    }),
];

fn migrations(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("migrate");
    for (label, scale) in SCALES {
        let dir = scratch();
        let config = Config::at(dir.path());
        let saved = LazyCell::new(|| save_monsters(config.clone(), 1000 * scale as u32));
        for (name, step) in STEPS {
            group.bench_function(BenchmarkId::new(name, label), |b| {
                LazyCell::force(&saved);
                let ladder = Ladder::to(2).step(2, step);
                let store = Store::open(config.clone().data_version(ladder)).unwrap();
                b.iter(|| store.load(SLOT).unwrap());
            });
        }
    }
    group.finish();
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(2));
    targets = loads, listings, migrations
}
criterion_main!(benches);
