//! Loading, verifying and listing, at the usual size and at ten times that.

mod common;

use std::cell::LazyCell;
use std::time::Duration;

use common::{SLOT, level_name, saved_game, scratch};
use criterion::{BenchmarkId, Criterion, criterion_group, criterion_main};
use hubsave::{Config, Store, Summary};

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

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_secs(2));
    targets = loads, listings
}
criterion_main!(benches);
