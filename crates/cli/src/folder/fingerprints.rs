//! Which JSON `unpack` wrote for which entry, so that `pack` can tell an unedited file by its hash.
//!
//! Only a shortcut: without it, `pack` parses each file and compares it with its entry.

use std::collections::HashSet;
use std::path::Path;

use hubsave::Entry;
use twox_hash::XxHash3_128;

/// The hash of an entry and then that of its JSON. Covering both, it cannot go stale.
pub type Fingerprint = [[u8; 16]; 2];

pub fn of(entry: &Entry, json: &[u8]) -> Fingerprint {
    [entry.hash(), XxHash3_128::oneshot(json)].map(u128::to_le_bytes)
}

pub fn read(path: &Path) -> HashSet<Fingerprint> {
    let bytes = super::pack::read(path, 32 * hubsave::limits::ENTRIES as u64).unwrap_or_default();
    bytes.as_chunks().0.as_chunks().0.iter().copied().collect()
}
