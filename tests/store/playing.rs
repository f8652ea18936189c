use hubsave::{Config, Store};

use crate::common::*;

#[test]
fn a_save_loads_after_reopening() {
    let (dir, store) = open();
    let mut game = travelled(&store, 1);
    for gold in 2..7 {
        save(&mut game, "quick", gold);
    }
    store.close().unwrap();

    let store = Store::open(Config::at(dir.path())).unwrap();
    assert!(store.verify("quick").unwrap().is_empty());
    let loaded = store.load("quick").unwrap();
    store.delete("quick").unwrap();
    assert_eq!(gold(&loaded), 6);
    assert_eq!(loaded.current_level(), Some("tower"));
    assert_eq!(level(&loaded, "crypt").unwrap(), "crypt 1");
    assert_eq!(loaded.playthrough(), game.playthrough());
}
