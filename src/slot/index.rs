//! A player file's list of entries, which alone decides what belongs to a snapshot.

use std::collections::HashSet;
use std::io::Read;
use std::sync::Arc;

use super::blob::{Blob, Home, LEVEL_HEAD_BYTES, Packed};
use super::chunk::Content;
use super::files::{Output, read_exactly};
use super::header::Header;
use super::lineage::Lineage;
use super::snapshot::{CATALOG, THUMBNAIL};
use super::wire::{Fields, Put, damaged};
use super::{Entry, Meter, Section, Snapshot, Version};
use crate::{Result, limits};

#[derive(Clone)]
pub(super) struct Row {
    pub section: Section,
    pub name: Arc<str>,
    pub typed: bool,
    pub version: Version,
    pub content: Content,
    /// The level file that holds it, or `None` if it is inline.
    pub file: Option<u64>,
}

impl Row {
    pub fn inline(section: Section, name: &Arc<str>, entry: &Entry) -> Self {
        let (typed, version, content) = (entry.typed, entry.version(), entry.blob.pack().content);
        Self {
            section,
            name: name.clone(),
            typed,
            version,
            content,
            file: None,
        }
    }

    pub fn key(&self) -> (Section, &str) {
        (self.section, &self.name)
    }

    pub fn entry(&self, home: Home) -> Entry {
        let blob = Blob::packed(Packed {
            content: self.content,
            home,
        });
        Entry {
            blob,
            typed: self.typed,
            version: Some(self.version),
        }
    }

    pub fn level_file_len(&self) -> u64 {
        (LEVEL_HEAD_BYTES + self.content.stored_len) as u64
    }

    fn write(&self, out: &mut Vec<u8>) {
        out.put_u8(self.section as u8);
        out.put_counted(&*self.name);
        out.put_u8(self.typed.into());
        self.version.write(out);
        self.content.write(out);
        out.put_u8(self.file.is_some().into());
        if let Some(id) = self.file {
            out.put_u64(id);
        }
    }

    fn read(fields: &mut Fields) -> Result<Self> {
        let section = Section::ALL.get(usize::from(fields.u8()?));
        let row = Self {
            section: *section.ok_or_else(|| damaged("an entry is of no known section"))?,
            name: fields.name()?.into(),
            typed: fields.flag()?,
            version: Version::read(fields)?,
            content: Content::read(fields)?,
            file: if fields.flag()? {
                Some(fields.u64()?)
            } else {
                None
            },
        };
        match row.key() {
            (Section::Level, _) => Ok(row),
            (Section::Global, _) | (_, THUMBNAIL | CATALOG) if row.file.is_none() => Ok(row),
            (section, name) => Err(section.blame(name)(damaged("no save holds such an entry"))),
        }
    }
}

fn inline_len(rows: &[Row]) -> u64 {
    rows.iter()
        .filter(|row| row.file.is_none())
        .map(|row| row.content.stored_len as u64)
        .sum()
}

/// Reads the index that follows `header`.
pub(super) fn read_rows(source: &mut dyn Read, header: &Header) -> Result<Vec<Row>> {
    let bytes = read_exactly(source, header.index_len)?;
    if crc32fast::hash(&bytes) != header.index_checksum {
        return Err(damaged("the list of entries fails its checksum"));
    }
    let mut fields = Fields(&bytes);
    let count = fields.count("entries", limits::ENTRIES + [THUMBNAIL, CATALOG].len())?;
    let rows: Vec<Row> = (0..count)
        .map(|_| Row::read(&mut fields))
        .collect::<Result<_>>()?;
    fields.finish()?;

    let mut files = HashSet::with_capacity(rows.len());
    if !rows.is_sorted_by(|a, b| a.key() < b.key()) {
        Err(damaged(
            "the entries are out of order, or one is listed twice",
        ))
    } else if !rows
        .iter()
        .filter_map(|row| row.file)
        .all(|id| files.insert(id))
    {
        Err(damaged("two levels claim one file"))
    } else if inline_len(&rows) != header.inline_len {
        Err(damaged("the entries' lengths do not add up"))
    } else {
        Ok(rows)
    }
}

/// A player file, ready to be written.
pub(super) struct PlayerFile<'a> {
    pub header: Header,
    pub index_at: u64,
    front: Vec<u8>,
    snapshot: &'a Snapshot,
    rows: &'a [Row],
}

impl<'a> PlayerFile<'a> {
    /// `rows` has one row for each of the snapshot's entries, in their order.
    pub fn new(lineage: Lineage, snapshot: &'a Snapshot, rows: &'a [Row]) -> Result<Self> {
        let mut index = Vec::with_capacity(rows.len() * 64);
        index.put_u32(rows.len() as u32);
        rows.iter().for_each(|row| row.write(&mut index));
        let header = Header {
            lineage,
            index_len: index.len(),
            index_checksum: crc32fast::hash(&index),
            inline_len: inline_len(rows),
            summary: snapshot.summary.clone(),
            versions: snapshot.versions.clone(),
        };
        let mut front = header.encode()?;
        let index_at = front.len() as u64;
        front.put(&index);
        Ok(Self {
            header,
            index_at,
            front,
            snapshot,
            rows,
        })
    }

    pub fn len(&self) -> u64 {
        self.front.len() as u64 + self.header.inline_len
    }

    pub fn write(&self, out: &mut Output, meter: &Meter) -> Result<()> {
        out.put(&self.front)?;
        for ((section, name, entry), row) in self.snapshot.entries().zip(self.rows) {
            if row.file.is_none() {
                out.put(&entry.blob.pack().stored().map_err(section.blame(name))?)?;
                meter.advance(row.content.stored_len as u64);
            }
        }
        Ok(())
    }
}
