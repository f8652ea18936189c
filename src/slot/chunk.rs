//! An entry's stored form: independent LZ4 chunks, each with a CRC-32.

use byteorder::{ByteOrder, LittleEndian};
use twox_hash::XxHash3_128;

use super::lz4;
use super::wire::{Fields, Put, damaged};
use crate::shares::{in_shares, threads_for};
use crate::{Error, ErrorKind, Result, limits};

const CHUNK_BYTES: usize = 64 << 10;
const CHUNK_HEAD_BYTES: usize = 8;
/// LZ4 spends at least one byte on every 255 that it stands for.
const BEST_RATIO: usize = 255;
/// Less than this is compressed before a new thread would be of use.
const LEAST_SHARE_BYTES: usize = 512 << 10;

/// What an entry's bytes are, and how much room their chunks take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Content {
    pub hash: u128,
    pub len: usize,
    pub stored_len: usize,
}

impl Content {
    pub fn write(&self, out: &mut Vec<u8>) {
        out.put_u128(self.hash);
        out.put_u32(self.len as u32);
        out.put_u32(self.stored_len as u32);
    }

    pub fn read(fields: &mut Fields) -> Result<Self> {
        let hash = fields.u128()?;
        let len = fields.count("bytes in an entry", limits::ENTRY_BYTES)?;
        let stored_len = fields.u32()? as usize;
        if !(len / BEST_RATIO..=most_stored(len)).contains(&stored_len) {
            return Err(damaged(format_args!(
                "it claims to store {len} bytes in {stored_len}"
            )));
        }
        Ok(Self {
            hash,
            len,
            stored_len,
        })
    }
}

fn most_stored(len: usize) -> usize {
    len + len.div_ceil(CHUNK_BYTES) * CHUNK_HEAD_BYTES
}

/// Covers the entry's hash and the chunk's place in it. A torn overwrite can leave a whole chunk of
/// an older save where a new one belongs, and that must not pass.
fn checksum(hash: u128, index: usize, payload: &[u8]) -> u32 {
    let mut crc = crc32fast::Hasher::new();
    crc.update(&hash.to_le_bytes());
    crc.update(&(index as u32).to_le_bytes());
    crc.update(payload);
    crc.finalize()
}

pub(super) fn pack(raw: &[u8]) -> (Content, Vec<u8>) {
    let hash = XxHash3_128::oneshot(raw);
    let mut stored = pack_on(threads_for(raw.len(), LEAST_SHARE_BYTES), hash, raw);
    stored.shrink_to_fit();
    (
        Content {
            hash,
            len: raw.len(),
            stored_len: stored.len(),
        },
        stored,
    )
}

/// Gives each thread a run of chunks. They are independent, so the bytes are those of one thread.
fn pack_on(threads: usize, hash: u128, raw: &[u8]) -> Vec<u8> {
    let share_len = raw.len().div_ceil(CHUNK_BYTES * threads) * CHUNK_BYTES;
    let pack = |start, share: &[u8]| pack_chunks(hash, start / CHUNK_BYTES, share);
    let mut parts = in_shares(raw, share_len, pack).into_iter();
    let mut stored = parts.next().unwrap_or_default();
    parts.for_each(|part| stored.put(&part));
    stored
}

fn pack_chunks(hash: u128, first_index: usize, raw: &[u8]) -> Vec<u8> {
    let mut stored = Vec::with_capacity(most_stored(raw.len()));
    for (chunk, index) in raw.chunks(CHUNK_BYTES).zip(first_index..) {
        let start = stored.len() + CHUNK_HEAD_BYTES;
        // A payload as long as its chunk means "not compressed", so LZ4 must save a byte at least.
        stored.resize(start + chunk.len() - 1, 0);
        match lz4::compress(chunk, &mut stored[start..]) {
            Some(len) => stored.truncate(start + len),
            None => {
                stored.truncate(start);
                stored.put(chunk);
            }
        }
        let payload = &stored[start..];
        let head = [payload.len() as u32, checksum(hash, index, payload)];
        LittleEndian::write_u32_into(&head, &mut stored[start - CHUNK_HEAD_BYTES..start]);
    }
    stored
}

/// Calls `visit` with each chunk's payload and the length that it stands for.
fn for_each_chunk(
    content: &Content,
    stored: &[u8],
    mut visit: impl FnMut(usize, u32, &[u8], usize) -> Result<()>,
) -> Result<()> {
    let mut fields = Fields(stored);
    for index in 0..content.len.div_ceil(CHUNK_BYTES) {
        let raw_len = (content.len - index * CHUNK_BYTES).min(CHUNK_BYTES);
        let payload_len = fields.count("bytes in a chunk", raw_len)?;
        let sum = fields.u32()?;
        visit(index, sum, fields.take(payload_len)?, raw_len)?;
    }
    fields.finish()
}

/// Checks every chunk's CRC without decompressing.
pub(super) fn check(content: &Content, stored: &[u8]) -> Result<()> {
    for_each_chunk(content, stored, |index, sum, payload, _| {
        match checksum(content.hash, index, payload) == sum {
            true => Ok(()),
            false => Err(damaged(format_args!("chunk {index} fails its checksum"))),
        }
    })
}

/// Decompresses, and checks the result against the entry's hash.
pub(super) fn unpack(content: &Content, stored: &[u8]) -> Result<Vec<u8>> {
    let mut raw = Vec::new();
    reserve(&mut raw, content.len)?;
    for_each_chunk(content, stored, |index, _, payload, raw_len| {
        if payload.len() == raw_len {
            raw.put(payload);
            return Ok(());
        }
        let start = raw.len();
        raw.resize(start + raw_len, 0);
        match lz4_flex::block::decompress_into(payload, &mut raw[start..]) {
            Ok(len) if len == raw_len => Ok(()),
            _ => Err(damaged(format_args!("chunk {index} does not decompress"))),
        }
    })?;
    match XxHash3_128::oneshot(&raw) == content.hash {
        true => Ok(raw),
        false => Err(damaged("the data does not match its hash")),
    }
}

/// Makes room for a length that a file claims, without aborting the game if there is none.
pub(super) fn reserve(buffer: &mut Vec<u8>, more: usize) -> Result<()> {
    buffer.try_reserve_exact(more).map_err(|_| {
        Error::new(
            ErrorKind::TooLarge,
            format_args!("there is no memory for {more} more bytes"),
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_number_of_threads_changes_no_byte() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut raw = vec![0; 5 * CHUNK_BYTES + 7];
        rng.fill(&mut raw[CHUNK_BYTES / 2..CHUNK_BYTES * 3]);
        let (content, alone) = pack(&raw);
        assert_eq!(unpack(&content, &alone).unwrap(), raw);
        for threads in 2..=4 {
            let shared = pack_on(threads, content.hash, &raw);
            assert!(shared == alone, "{threads} threads");
        }
    }
}
