//! Any files, as a slot's folder. The input is `name`, a line feed and the bytes, for each file,
//! with [`SEPARATOR`] between files.

use hubsave::disk::MemoryDisk;

use super::exercise::{SLOT, exercise};
use super::reseal;

pub const SEPARATOR: &[u8] = b"\n--\n";

pub fn check(mut data: &[u8]) -> bool {
    let disk = MemoryDisk::new();
    while let Some(name_len) = data.iter().position(|&byte| byte == b'\n') {
        let name = String::from_utf8_lossy(&data[..name_len]).replace(['/', '\\'], "_");
        let rest = &data[name_len + 1..];
        let len = rest
            .windows(SEPARATOR.len())
            .position(|window| window == SEPARATOR)
            .unwrap_or(rest.len());
        // A name in capitals keeps its bytes as they are, so that torn files turn up too.
        let bytes = match name.rsplit('.').next() {
            Some("sav") => reseal::player_file(&rest[..len]),
            Some("lvl") => reseal::level_file(&rest[..len]),
            Some("seal") => reseal::seal(&rest[..len]),
            _ => rest[..len].to_vec(),
        };
        if name.starts_with(char::is_alphanumeric) {
            disk.write(format!("{SLOT}/{name}"), bytes).unwrap();
        }
        data = rest.get(len + SEPARATOR.len()..).unwrap_or_default();
    }
    exercise(&disk).is_some()
}
