//! One file's bytes: what a reader sees, what the medium holds, and the changes in between.

use std::collections::VecDeque;
use std::sync::Arc;

use super::luck::Luck;

/// Past this many unsynced changes, or this many times the file's length, the oldest are written
/// back, as an operating system would in time. That bounds the memory of a file never synced.
const MAX_CHANGES: usize = 256;
const MAX_REWRITES: usize = 4;

#[derive(Clone)]
enum Change {
    Write { offset: usize, bytes: Arc<[u8]> },
    Resize(usize),
}

impl Change {
    fn weight(&self) -> usize {
        match self {
            Self::Write { bytes, .. } => bytes.len(),
            Self::Resize(_) => 0,
        }
    }

    fn apply(&self, file: &mut Vec<u8>) {
        match self {
            Self::Write { offset, bytes } => {
                let end = offset + bytes.len();
                file.resize(end.max(file.len()), 0);
                file[*offset..end].copy_from_slice(bytes);
            }
            Self::Resize(len) => file.resize(*len, 0),
        }
    }

    /// Applies some of the change. Bytes that it does not cover are never harmed.
    fn tear(&self, file: &mut Vec<u8>, luck: &mut Luck) {
        let (offset, bytes) = match self {
            Self::Write { offset, bytes } => (*offset, &bytes[..]),
            Self::Resize(len) => (*len, &[][..]),
        };
        // A length can arrive ahead of its data, showing zeros or whatever the blocks last held.
        let (old_len, end) = (file.len(), offset + bytes.len());
        if end > old_len {
            let cut_short = luck.dice.below(4) == 0;
            let missing = if cut_short {
                luck.dice.below(end - old_len)
            } else {
                0
            };
            file.resize(end - missing, 0);
            if luck.dice.below(2) == 0 {
                luck.scramble(&mut file[old_len..]);
            }
        }
        if bytes.is_empty() || offset >= file.len() || luck.dice.below(4) == 0 {
            return;
        }
        let piece = 1 + luck.dice.below(bytes.len().div_ceil(2));
        let end = end.min(file.len());
        for (old, new) in file[offset..end].chunks_mut(piece).zip(bytes.chunks(piece)) {
            match luck.dice.below(8) {
                0 => luck.scramble(old),
                1..4 => {}
                _ => old.copy_from_slice(&new[..old.len()]),
            }
        }
    }
}

#[derive(Clone, Default)]
pub struct Contents {
    cached: Arc<Vec<u8>>,
    durable: Arc<Vec<u8>>,
    unsynced: VecDeque<Change>,
    /// A sync failed, so the cache holds bytes that no later sync will write.
    diverged: bool,
    pub revision: u64,
    /// Whether another program has the file.
    pub held: bool,
}

impl Contents {
    pub fn bytes(&self) -> &[u8] {
        &self.cached
    }

    pub fn write(&mut self, offset: usize, bytes: &[u8]) {
        if !bytes.is_empty() {
            let bytes = bytes.into();
            self.change(Change::Write { offset, bytes });
        }
    }

    pub fn resize(&mut self, len: usize) {
        self.change(Change::Resize(len));
    }

    /// Replaces the bytes, durably.
    pub fn replace(&mut self, bytes: Vec<u8>) {
        self.durable = Arc::new(bytes);
        self.unsynced.clear();
        self.reload();
    }

    fn change(&mut self, change: Change) {
        change.apply(Arc::make_mut(&mut self.cached));
        self.unsynced.push_back(change);
        let max_weight = self.cached.len().max(4096).saturating_mul(MAX_REWRITES);
        let mut weight: usize = self.unsynced.iter().map(Change::weight).sum();
        while (weight > max_weight || self.unsynced.len() > MAX_CHANGES)
            && let Some(oldest) = self.unsynced.pop_front()
        {
            weight -= oldest.weight();
            oldest.apply(Arc::make_mut(&mut self.durable));
        }
    }

    pub fn sync(&mut self) {
        if self.diverged {
            self.write_back(&mut Luck::new(1));
            Arc::make_mut(&mut self.durable).resize(self.cached.len(), 0);
        } else {
            self.unsynced.clear();
            self.durable = self.cached.clone();
        }
    }

    /// Writes some of the changes and marks them all clean, as Linux does.
    pub fn fail_sync(&mut self, luck: &mut Luck) {
        self.diverged |= !self.unsynced.is_empty();
        self.write_back(luck);
    }

    pub fn lose_power(&mut self, luck: &mut Luck) {
        self.write_back(luck);
        self.reload();
        self.held = false;
    }

    /// Dropping a later write but not an earlier one, or the reverse, is every reordering.
    fn write_back(&mut self, luck: &mut Luck) {
        for change in self.unsynced.drain(..) {
            if luck.keeps() {
                change.apply(Arc::make_mut(&mut self.durable));
            } else if luck.leaves_trace() {
                change.tear(Arc::make_mut(&mut self.durable), luck);
            }
        }
    }

    fn reload(&mut self) {
        self.cached = self.durable.clone();
        self.diverged = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endless_rewriting_keeps_a_bounded_history() {
        let mut contents = Contents::default();
        for round in 0..2000 {
            contents.write(0, &[round as u8; 5000]);
            contents.resize(5000);
        }
        assert!(contents.unsynced.len() <= 2 * MAX_REWRITES + 1);
        for _ in 0..2000 {
            contents.write(0, b"x");
        }
        assert_eq!(contents.unsynced.len(), MAX_CHANGES);
    }
}
