use std::path::Path;

use hubsave::{Config, Store, Summary};

use crate::common::open;

/// Each slot's number, its current map, and the maps that had been left.
const SLOTS: [(u8, &str, &[&str]); 2] = [(1, "03", &["01", "02"]), (2, "02", &["01", "03", "05"])];

fn file(slot: u8, map: &str) -> Vec<u8> {
    std::fs::read(
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/data/hexen/hex{slot}{map}.hxs")),
    )
    .unwrap()
}

#[test]
fn real_hexen_files_come_back_byte_for_byte() {
    let (dir, store) = open();
    let mut game = store.new_game();
    for (slot, current, left) in SLOTS {
        for map in left {
            game.stage(|c| c.put_level_bytes(map, file(slot, map)))
                .unwrap();
        }
        game.arrive(current, |c| c.put_level_bytes(current, file(slot, current)))
            .unwrap();
        let saving = game.save(&format!("hexen-{slot}"), Summary::default(), |c| {
            c.put_bytes("player", file(slot, ""))
        });
        saving.unwrap().wait().unwrap();
    }
    drop((game, store));

    let store = Store::open(Config::at(dir.path())).unwrap();
    for (slot, current, left) in SLOTS {
        let loaded = store.load(format!("hexen-{slot}")).unwrap();
        assert_eq!(loaded.current_level(), Some(current));
        assert_eq!(loaded.get_bytes("player").unwrap().unwrap(), file(slot, ""));
        assert_eq!(loaded.levels().count(), left.len() + 1);
        for map in left.iter().chain([&current]) {
            assert_eq!(loaded.level_bytes(map).unwrap().unwrap(), file(slot, map));
        }
    }
}
