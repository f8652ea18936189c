//! Seeded chance, the same on every platform and in every release.

/// SplitMix64. It never repeats within 2^64 draws, which makes it fit for naming files too.
#[derive(Clone, Default)]
pub struct Dice(pub u64);

impl Dice {
    pub fn roll(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.roll() % bound as u64) as usize
    }
}

/// Decides which unsynced changes reach the medium.
pub struct Luck {
    pub dice: Dice,
    /// The odds, in eighths, that a change survives whole. They vary by seed, so that both "nearly
    /// all lost" and "all but one kept" are common.
    eighths: usize,
}

impl Luck {
    /// Seed 0 loses every change and seed 1 keeps every one.
    pub fn new(seed: u64) -> Self {
        let mut dice = Dice(seed);
        let eighths = match seed {
            0 => 0,
            1 => 8,
            _ => [2, 4, 6, 7][dice.below(4)],
        };
        Self { dice, eighths }
    }

    pub fn keeps(&mut self) -> bool {
        self.dice.below(8) < self.eighths
    }

    /// Whether a change that was not kept leaves some trace.
    pub fn leaves_trace(&mut self) -> bool {
        self.eighths > 0 && self.dice.below(2) == 0
    }

    pub fn scramble(&mut self, bytes: &mut [u8]) {
        for word in bytes.chunks_mut(8) {
            word.copy_from_slice(&self.dice.roll().to_le_bytes()[..word.len()]);
        }
    }
}
