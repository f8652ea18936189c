//! Times import, show and export of a Hexen slot on real files: the median of eleven runs.

use std::fs;
use std::path::Path;
use std::time::Instant;

use hubsave::{Config, IfExists, Store};
use hubsave_vanilla::{ExportOptions, ImportOptions, Save, export, import};

const RUNS: usize = 11;

/// A real slot with `maps` levels, each widened to `kib` with map data from a real Doom save.
fn make_slot(folder: &Path, maps: u8, kib: usize) {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let read = |path| fs::read(cases.join(path)).unwrap();
    let world = read("doom/e2m3-idkfa/saves/doomsav1.dsg");
    fs::write(
        folder.join("hex0.hxs"),
        read("hexen/1-first-save/saves/hex0.hxs"),
    )
    .unwrap();
    for map in 1..=maps {
        let mut level = read("hexen/1-first-save/saves/hex001.hxs");
        let filler = world.iter().cycle().skip(map.into());
        level.splice(12..12, filler.copied().take(kib * 1024 - level.len()));
        fs::write(folder.join(format!("hex0{map:02}.hxs")), level).unwrap();
    }
}

fn median_ms(mut work: impl FnMut(usize)) -> f64 {
    let time = |run| {
        let start = Instant::now();
        work(run);
        start.elapsed()
    };
    let mut times: Vec<_> = (0..RUNS).map(time).collect();
    times.sort_unstable();
    times[RUNS / 2].as_secs_f64() * 1e3
}

fn main() {
    println!("maps   KiB  import    show  export replace  (ms)");
    for (maps, kib) in [(1, 96), (7, 192), (98, 192), (98, 1024)] {
        let temp = tempfile::tempdir().unwrap();
        let folder = temp.path();
        make_slot(folder, maps, kib);
        let store = Store::open(Config::at(folder.join("store"))).unwrap();
        let importing = median_ms(|run| {
            let name = run.to_string();
            let options = ImportOptions {
                name: Some(&name),
                ..ImportOptions::default()
            };
            assert!(import(&store, folder, options).unwrap().failed.is_empty());
        });
        let showing = median_ms(|_| drop(store.inspect("0", Save::from_snapshot).unwrap()));
        let [exporting, replacing] = [IfExists::Refuse, IfExists::Replace].map(|if_exists| {
            let options = ExportOptions {
                number: None,
                if_exists,
            };
            median_ms(|run| {
                drop(export(&store, "0", folder.join(run.to_string()), options).unwrap())
            })
        });
        println!("{maps:>4}{kib:>6}{importing:>8.1}{showing:>8.1}{exporting:>8.1}{replacing:>8.1}");
    }
}
