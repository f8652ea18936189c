//! Any bytes, as a bundle to import.

use hubsave::IfExists;
use hubsave::disk::MemoryDisk;

use super::exercise::{contents, open};
use super::reseal;

pub fn check(data: &[u8]) -> bool {
    let store = open(&MemoryDisk::new());
    if store
        .import(&reseal::player_file(data)[..], "first", IfExists::Refuse)
        .is_err()
    {
        assert!(store.list().unwrap().is_empty());
        return false;
    }
    let export = |slot| {
        let mut bundle = Vec::new();
        store.export(slot, &mut bundle).map(|()| bundle).unwrap()
    };
    store
        .import(&export("first")[..], "second", IfExists::Refuse)
        .unwrap();
    assert_eq!(export("second"), export("first"));
    assert_eq!(
        contents(&store.load("second").unwrap()).unwrap(),
        store.inspect("first", contents).unwrap()
    );
    true
}
