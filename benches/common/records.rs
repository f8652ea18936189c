//! Seeded bytes that stand in for a game's levels.

use fastrand::Rng;

/// Makes `len` bytes of 64-byte map objects, which LZ4 shrinks to about half.
///
/// Each has a random position, a few fields that follow from its kind, and many zeros; a quarter
/// are on the move. Two seeds differ in every object.
pub fn records(seed: u64, len: usize) -> Vec<u8> {
    let mut rng = Rng::with_seed(seed);
    let mut bytes = Vec::with_capacity(len + 64);
    for id in 1..=len.div_ceil(64) as u32 {
        let kind = rng.u32(..24);
        let [x, y, z] = [rng.u32(..1 << 28), rng.u32(..1 << 28), rng.u32(..8) << 20];
        let [dx, dy, health, target] = if rng.u8(..4) == 0 {
            let mut speed = || rng.i32(-500_000..500_000).cast_unsigned();
            [speed(), speed(), rng.u32(..200), rng.u32(..id)]
        } else {
            [0, 0, kind * 20, 0]
        };
        let (angle, state) = (rng.u32(..8) << 29, kind * 12 + rng.u32(..4));
        let (flags, radius, height) = (0x40_0006 ^ kind << 8, (16 + kind) << 16, 56 << 16);
        let fields = [
            id, kind, x, y, z, dx, dy, 0, angle, health, flags, state, radius, height, target, 0,
        ];
        bytes.extend_from_slice(fields.map(u32::to_le_bytes).as_flattened());
    }
    bytes.truncate(len);
    bytes
}
