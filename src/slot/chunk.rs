//! An entry's stored form: independent LZ4 chunks, each with a CRC-32.

use twox_hash::XxHash3_128;

use super::lz4;
use super::wire::{Fields, Put, damaged};
use crate::{Error, ErrorKind, Result, limits};

const CHUNK_BYTES: usize = 64 << 10;
const CHUNK_HEAD_BYTES: usize = 8;
/// LZ4 spends at least one byte on every 255 that it stands for.
const BEST_RATIO: usize = 255;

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
    let mut stored = Vec::with_capacity(most_stored(raw.len()));
    let mut scratch = vec![0; raw.len().min(CHUNK_BYTES)];
    for (index, chunk) in raw.chunks(CHUNK_BYTES).enumerate() {
        // A payload as long as its chunk means "not compressed", so LZ4 must save a byte at least.
        let payload = match lz4::compress(chunk, &mut scratch[..chunk.len() - 1]) {
            Some(len) => &scratch[..len],
            None => chunk,
        };
        stored.put_u32(payload.len() as u32);
        stored.put_u32(checksum(hash, index, payload));
        stored.put(payload);
    }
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
