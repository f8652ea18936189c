//! Any bytes, as a release manifest.

use hubsave::disk::MemoryDisk;
use hubsave::evolve::{Manifest, UpdateKind};
use hubsave::{Store, Summary};

use super::exercise::config;

pub fn check(data: &[u8]) -> bool {
    let manifest = Manifest::from_json(data);
    let is_sound = manifest.problem().is_none();
    assert_eq!(manifest.version().is_some(), is_sound);

    // Whatever it says, the game runs and saves, and the stamps read back.
    let config = config(&MemoryDisk::new()).manifest(manifest.clone());
    let expected = |kind| if is_sound { kind } else { UpdateKind::Unknown };
    for kind in [UpdateKind::NewInstall, UpdateKind::Same] {
        let store = Store::open(config.clone()).unwrap();
        assert_eq!(store.whats_new().kind, expected(kind));
        let mut game = store.new_game();
        game.save_blocking("slot", Summary::default(), |_| Ok(()))
            .unwrap();
        let report = store.prescan("slot").unwrap();
        assert_eq!(report.saved.release.as_deref(), manifest.version());
        assert_eq!(report.update.kind, expected(UpdateKind::Same));
    }
    is_sound
}
