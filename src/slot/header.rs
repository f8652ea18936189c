//! The front of a player file: all that a listing reads.

use std::io::Read;
use std::sync::Arc;

use super::files::read_exactly;
use super::lineage::Lineage;
use super::wire::{Fields, Put, damaged, with_checksum};
use super::{Summary, Versions};
use crate::{Error, ErrorKind, Result};

const MAGIC: [u8; 8] = *b"hubsave\x1a";
const FORMAT: u32 = 1;
const ENVELOPE_BYTES: usize = 20;
/// More than the longest header that the limits allow.
const MOST_HEADER_BYTES: usize = 16 << 20;

#[derive(Clone)]
pub(super) struct Header {
    pub lineage: Lineage,
    pub index_len: usize,
    /// Ties the index to this header, as the index's hashes tie the data to it.
    pub index_checksum: u32,
    pub inline_len: u64,
    pub summary: Summary,
    pub versions: Arc<Versions>,
}

impl Header {
    /// The envelope, then the header.
    pub fn encode(&self) -> Result<Vec<u8>> {
        let mut header = Vec::with_capacity(256);
        self.lineage.write(&mut header);
        header.put_u32(self.index_len as u32);
        header.put_u32(self.index_checksum);
        header.put_u64(self.inline_len);
        self.summary.write(&mut header);
        self.versions.write(&mut header)?;
        let header = with_checksum(header);

        let mut envelope = MAGIC.to_vec();
        envelope.put_u32(FORMAT);
        envelope.put_u32(header.len() as u32);
        Ok([with_checksum(envelope), header].concat())
    }

    /// Reads the envelope and the header, and says where the index starts.
    pub fn read(source: &mut dyn Read) -> Result<(Self, u64)> {
        let len = header_len(&read_exactly(source, ENVELOPE_BYTES)?)?;
        let bytes = read_exactly(source, len)?;
        let mut fields = Fields::checked(&bytes, "header")?;
        let header = Self {
            lineage: Lineage::read(&mut fields)?,
            index_len: fields.count("bytes of index", i32::MAX as usize)?,
            index_checksum: fields.u32()?,
            inline_len: fields.u64()?,
            summary: Summary::read(&mut fields)?,
            versions: Arc::new(Versions::read(&mut fields)?),
        };
        fields.finish()?;
        Ok((header, (ENVELOPE_BYTES + len) as u64))
    }
}

/// Every format keeps this envelope, so that a newer file is never taken for a torn one.
fn header_len(envelope: &[u8]) -> Result<usize> {
    if !envelope.starts_with(&MAGIC) {
        return Err(damaged(match envelope.iter().all(|&byte| byte == 0) {
            true => "the file has zeros where a save should start",
            false => "the file does not start as a hubsave save does",
        }));
    }
    let mut fields = Fields::checked(envelope, "envelope")?;
    fields.take(MAGIC.len())?;
    match fields.u32()? {
        FORMAT => fields.count("bytes of header", MOST_HEADER_BYTES),
        0 => Err(damaged("there is no format 0")),
        newer => Err(Error::new(
            ErrorKind::FormatTooNew,
            format_args!(
                "the save is in format {newer} and this build reads format {FORMAT}; update the game"
            ),
        )),
    }
}
