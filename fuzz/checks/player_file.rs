//! Any bytes, as a slot's only player file.

use hubsave::disk::MemoryDisk;

use super::exercise::{SLOT, exercise};
use super::reseal;

pub fn check(data: &[u8]) -> bool {
    let disk = MemoryDisk::new();
    disk.write(
        format!("{SLOT}/player.00000001.sav"),
        reseal::player_file(data),
    )
    .unwrap();
    exercise(&disk).is_some()
}
