//! Little-endian numbers and counted strings, as every header has them.

use byteorder::{ByteOrder, LittleEndian};

use crate::{Error, ErrorKind, Result};

pub(super) fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Damaged, cause)
}

/// Appends fields. Callers check limits first, so every length fits.
pub(super) trait Put {
    fn put(&mut self, bytes: &[u8]);

    fn put_u8(&mut self, number: u8) {
        self.put(&[number]);
    }

    fn put_u32(&mut self, number: u32) {
        self.put(&number.to_le_bytes());
    }

    fn put_u64(&mut self, number: u64) {
        self.put(&number.to_le_bytes());
    }

    fn put_u128(&mut self, number: u128) {
        self.put(&number.to_le_bytes());
    }

    fn put_counted(&mut self, bytes: impl AsRef<[u8]>) {
        self.put_u32(bytes.as_ref().len() as u32);
        self.put(bytes.as_ref());
    }
}

impl Put for Vec<u8> {
    fn put(&mut self, bytes: &[u8]) {
        self.extend_from_slice(bytes);
    }
}

/// Appends the CRC-32 of everything in `bytes`.
pub(super) fn with_checksum(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.put_u32(crc32fast::hash(&bytes));
    bytes
}

/// Takes fields off the front of some bytes.
pub(super) struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    /// The fields of bytes that [`with_checksum`] made.
    pub fn checked(bytes: &'a [u8], what: &str) -> Result<Self> {
        match bytes.split_last_chunk::<4>() {
            Some((body, sum)) if crc32fast::hash(body) == LittleEndian::read_u32(sum) => {
                Ok(Self(body))
            }
            _ => Err(damaged(format_args!("the {what} fails its checksum"))),
        }
    }

    pub fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        self.0
            .split_off(..len)
            .ok_or_else(|| damaged("a field runs past the end of its section"))
    }

    pub fn u8(&mut self) -> Result<u8> {
        Ok(self.take(1)?[0])
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.take(4).map(LittleEndian::read_u32)
    }

    pub fn u64(&mut self) -> Result<u64> {
        self.take(8).map(LittleEndian::read_u64)
    }

    pub fn u128(&mut self) -> Result<u128> {
        self.take(16).map(LittleEndian::read_u128)
    }

    pub fn flag(&mut self) -> Result<bool> {
        match self.u8()? {
            flag @ 0..=1 => Ok(flag == 1),
            other => Err(damaged(format_args!("a flag is {other}, not 0 or 1"))),
        }
    }

    pub fn count(&mut self, what: &str, limit: usize) -> Result<usize> {
        match self.u32()? as usize {
            count if count <= limit => Ok(count),
            count => Err(damaged(format_args!(
                "it claims {count} {what}, and the limit is {limit}"
            ))),
        }
    }

    pub fn counted(&mut self, limit: usize) -> Result<&'a [u8]> {
        let len = self.count("bytes in a field", limit)?;
        self.take(len)
    }

    /// A name, or `None` for an empty one.
    pub fn optional_name(&mut self) -> Result<Option<&'a str>> {
        let bytes = self.counted(crate::limits::ENTRY_NAME_BYTES)?;
        let name = str::from_utf8(bytes).map_err(|_| damaged("a name is not UTF-8"))?;
        Ok(Some(name).filter(|name| !name.is_empty()))
    }

    pub fn name(&mut self) -> Result<&'a str> {
        self.optional_name()?
            .ok_or_else(|| damaged("a name is empty"))
    }

    pub fn finish(self) -> Result<()> {
        match self.0.len() {
            0 => Ok(()),
            extra => Err(damaged(format_args!(
                "{extra} bytes follow a section's last field"
            ))),
        }
    }
}
