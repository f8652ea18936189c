//! An LZ4 block compressor whose output is the same on every machine.
//!
//! Common compressors hash native words, so their bytes vary with byte order and pointer width.
//! This one reads little-endian throughout. It also gives up a little size for speed: it probes
//! every fourth byte and takes only matches of eight bytes or more. Any LZ4 decoder reads it.

/// Positions are kept in 16 bits, which also keeps every match within the format's reach.
const MAX_INPUT_LEN: usize = 1 << 16;
const TABLE_BITS: u32 = 12;
const WORD_LEN: usize = 8;
/// The distance between probes. What they step over is found by growing a match backwards.
const STRIDE: usize = 4;
/// The stride grows by one for each this many bytes without a match, so noise is crossed quickly.
const PATIENCE: usize = 64;

/// The format wants no match to start in a block's last 12 bytes, or to cover its last 5.
const UNPROBED_TAIL: usize = 16;
const LITERAL_TAIL: usize = 5;
/// The format stores a match's length less this.
const MATCH_BIAS: usize = 4;
/// A length of this or more spills from the token into further bytes.
const NIBBLE_MAX: usize = 15;
/// Up to this many literals are copied as one fixed-size block.
const SHORT_LITERALS: usize = 64;

/// Compresses at most 64 KiB into one block, and returns its length, or `None` if it does not fit.
///
/// The rest of `output` is left with arbitrary bytes.
pub(super) fn compress(input: &[u8], output: &mut [u8]) -> Option<usize> {
    if input.len() > MAX_INPUT_LEN {
        return None;
    }
    let mut block = Block { output, len: 0 };
    let mut last_seen = [0u16; 1 << TABLE_BITS];
    let mut done = 0;
    let mut at = 1;
    while at + UNPROBED_TAIL <= input.len() {
        let word = word_at(input, at);
        let earlier = usize::from(std::mem::replace(&mut last_seen[hash(word)], at as u16));
        if word_at(input, earlier) != word {
            at += STRIDE + (at - done) / PATIENCE;
            continue;
        }
        let end = at + WORD_LEN + equal_after(input, earlier + WORD_LEN, at + WORD_LEN);
        let start = at - equal_before(input, earlier, at).min(at - done);
        block.sequence(&input[done..], start - done, at - earlier, end - start)?;
        done = end;
        // A match ends where a field differs, so the next is unlikely to start right there.
        at = end + STRIDE;
    }
    block.literals(&input[done..], 0)?;
    Some(block.len)
}

fn hash(word: u64) -> usize {
    (word.wrapping_mul(0x9E37_79B1_85EB_CA87) >> (u64::BITS - TABLE_BITS)) as usize
}

#[inline]
fn bytes_at<const N: usize>(input: &[u8], at: usize) -> [u8; N] {
    let mut bytes = [0; N];
    bytes.copy_from_slice(&input[at..at + N]);
    bytes
}

#[inline]
fn word_at(input: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(bytes_at(input, at))
}

/// Counts the equal bytes from two positions on, stopping short of the block's tail.
#[inline]
fn equal_after(input: &[u8], earlier: usize, at: usize) -> usize {
    let wide = |at| u128::from_le_bytes(bytes_at(input, at));
    let mut len = 0;
    while at + len + size_of::<u128>() + LITERAL_TAIL <= input.len() {
        let difference = wide(earlier + len) ^ wide(at + len);
        if difference != 0 {
            return len + difference.trailing_zeros() as usize / 8;
        }
        len += size_of::<u128>();
    }
    len
}

/// Counts the equal bytes just before two positions, up to a word.
#[inline]
fn equal_before(input: &[u8], earlier: usize, at: usize) -> usize {
    if earlier < WORD_LEN {
        return 0;
    }
    let difference = word_at(input, earlier - WORD_LEN) ^ word_at(input, at - WORD_LEN);
    difference.leading_zeros() as usize / 8
}

fn token(literal_len: usize, match_code: usize) -> u8 {
    (literal_len.min(NIBBLE_MAX) << 4 | match_code.min(NIBBLE_MAX)) as u8
}

/// A block being written. Each method returns `None` when the output is full.
struct Block<'a> {
    output: &'a mut [u8],
    len: usize,
}

impl Block<'_> {
    /// Writes the first `literal_len` bytes of `rest`, then a match.
    #[inline]
    fn sequence(
        &mut self,
        rest: &[u8],
        literal_len: usize,
        distance: usize,
        match_len: usize,
    ) -> Option<()> {
        let match_code = match_len - MATCH_BIAS;
        let distance = (distance as u16).to_le_bytes();
        // Lengths are unpredictable, so the usual case has no branch on them: it writes every
        // part in full and lets the next part cover whatever was not needed.
        if literal_len <= SHORT_LITERALS
            && match_code < NIBBLE_MAX + 255
            && let Some(literals) = rest.first_chunk::<SHORT_LITERALS>()
            && let Some(room) = self.output.get_mut(self.len..self.len + SHORT_LITERALS + 5)
        {
            room[0] = token(literal_len, match_code);
            room[1] = literal_len.wrapping_sub(NIBBLE_MAX) as u8;
            let start = 1 + usize::from(literal_len >= NIBBLE_MAX);
            room[start..start + SHORT_LITERALS].copy_from_slice(literals);
            let end = start + literal_len;
            room[end..end + 2].copy_from_slice(&distance);
            room[end + 2] = match_code.wrapping_sub(NIBBLE_MAX) as u8;
            self.len += end + 2 + usize::from(match_code >= NIBBLE_MAX);
            return Some(());
        }
        self.literals(&rest[..literal_len], match_code)?;
        self.push(&distance)?;
        self.spill(match_code)
    }

    #[inline]
    fn literals(&mut self, literals: &[u8], match_code: usize) -> Option<()> {
        self.push(&[token(literals.len(), match_code)])?;
        self.spill(literals.len())?;
        self.push(literals)
    }

    /// Writes the part of a length that its token cannot hold.
    #[inline]
    fn spill(&mut self, len: usize) -> Option<()> {
        let Some(excess) = len.checked_sub(NIBBLE_MAX) else {
            return Some(());
        };
        self.take(excess / 255)?.fill(255);
        self.push(&[(excess % 255) as u8])
    }

    #[inline]
    fn push(&mut self, bytes: &[u8]) -> Option<()> {
        self.take(bytes.len())?.copy_from_slice(bytes);
        Some(())
    }

    #[inline]
    fn take(&mut self, len: usize) -> Option<&mut [u8]> {
        let start = self.len;
        self.len += len;
        self.output.get_mut(start..self.len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use fastrand::Rng;

    /// Noise, runs and repeats, each up to `longest` bytes.
    fn patchwork(rng: &mut Rng, len: usize, longest: usize) -> Vec<u8> {
        let mut bytes = vec![rng.u8(..)];
        while bytes.len() < len {
            let (count, from) = (rng.usize(1..=longest), rng.usize(..bytes.len()));
            match rng.u8(..3) {
                0 => bytes.extend((0..count).map(|_| rng.u8(..))),
                1 => bytes.resize(bytes.len() + count, rng.u8(..2)),
                _ => (from..from + count).for_each(|at| bytes.push(bytes[at])),
            }
        }
        bytes.truncate(len);
        bytes
    }

    fn compressed(input: &[u8]) -> Vec<u8> {
        let mut block = vec![0; input.len() * 2 + 16];
        let len = compress(input, &mut block).unwrap();
        block.truncate(len);
        block
    }

    #[test]
    fn another_decoder_reads_every_block() {
        for seed in 0..600 {
            let mut rng = Rng::with_seed(seed);
            let len = match seed {
                0..300 => seed as usize,
                300..320 => MAX_INPUT_LEN,
                _ => rng.usize(..MAX_INPUT_LEN / 4),
            };
            let input = patchwork(&mut rng, len, [12, 90, 700][seed as usize % 3]);
            let block = compressed(&input);
            let mut output = vec![0; len];
            let read = lz4_flex::block::decompress_into(&block, &mut output);
            assert!(read.ok() == Some(len) && output == input, "seed {seed}");
            let tail = &input[len.saturating_sub(LITERAL_TAIL)..];
            assert!(block.ends_with(tail), "seed {seed}");
        }
    }

    #[test]
    fn the_output_buffer_decides_only_whether_a_block_fits() {
        for seed in 0..20 {
            let input = patchwork(&mut Rng::with_seed(seed), 1500, 90);
            let block = compressed(&input);
            for room in 0..block.len() + 80 {
                let mut output = vec![0xAA; room];
                let written = compress(&input, &mut output).map(|len| &output[..len]);
                let expected = (room >= block.len()).then_some(&block[..]);
                assert_eq!(written, expected, "seed {seed}, room {room}");
            }
        }
    }

    #[test]
    fn a_known_input_gives_known_bytes() {
        let block = compressed(&b"winnowing hall, ".repeat(5));
        let expected = b"\xff\x02winnowing hall, w\x10\x00\x25\x70 hall, ";
        assert_eq!(block, expected);
    }

    #[test]
    fn repeats_shrink_and_noise_does_not_fit() {
        assert!(compressed(&vec![7; MAX_INPUT_LEN]).len() < 300);
        let mut noise = vec![0; MAX_INPUT_LEN];
        Rng::with_seed(1).fill(&mut noise);
        assert_eq!(compress(&noise, &mut vec![0; MAX_INPUT_LEN]), None);
    }

    #[test]
    fn an_oversized_input_is_refused() {
        let input = vec![0; MAX_INPUT_LEN + 1];
        assert_eq!(compress(&input, &mut input.clone()), None);
    }
}
