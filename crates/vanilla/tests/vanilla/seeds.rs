//! Replays the fuzz target's seeds.

#[path = "../../../../fuzz/checks/vanilla.rs"]
mod vanilla;

#[test]
fn every_seed_is_a_whole_save_and_passes_the_fuzz_check() {
    let seeds = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fuzz/seeds/vanilla");
    let seeds = crate::support::read_tree(seeds.as_ref());
    assert!(!seeds.is_empty());
    for (name, seed) in seeds {
        assert!(vanilla::check(&seed), "{name:?}");
    }
}
