//! A player file on disk, read as far as its header.

use std::path::PathBuf;

use super::blob::{Home, Source};
use super::folder::Folder;
use super::header::Header;
use super::index::{Row, read_rows};
use super::lineage::RecordId;
use super::snapshot::{CATALOG, THUMBNAIL};
use super::wire::damaged;
use super::{Entry, Files, Meter, Section, Snapshot, Summary, Versions};
use crate::{Error, ErrorKind, Result};

#[derive(Clone)]
pub(crate) struct Record {
    pub(super) player: u32,
    pub(super) path: PathBuf,
    pub(super) file_len: u64,
    pub(super) header: Header,
    pub(super) index_at: u64,
}

/// Separates damage, which is a fact about a file, from failing to read, which says nothing of it.
pub(crate) fn damage<T>(result: Result<T>) -> Result<Result<T>> {
    match result {
        Err(error) if error.kind() != ErrorKind::Damaged => Err(error),
        result => Ok(result),
    }
}

/// An entry that cannot be read back.
pub(crate) struct Loss {
    pub section: Section,
    pub name: String,
    pub cause: Error,
}

impl Loss {
    /// A save loads without its thumbnail.
    pub fn is_thumbnail(&self) -> bool {
        self.section == Section::Attachment && self.name == THUMBNAIL
    }
}

impl Record {
    pub(super) fn read(files: &Files, player: u32, path: PathBuf, file_len: u64) -> Result<Self> {
        let header = Header::read(&mut files.read_from(&path, 0)?);
        let (header, index_at) = header.map_err(|error| error.in_file(&path))?;
        Ok(Self {
            player,
            path,
            file_len,
            header,
            index_at,
        })
    }

    pub fn id(&self) -> RecordId {
        self.header.lineage.id
    }

    pub fn summary(&self) -> &Summary {
        &self.header.summary
    }

    pub fn versions(&self) -> &Versions {
        &self.header.versions
    }

    pub fn path(&self) -> &std::path::Path {
        &self.path
    }

    pub fn descends_from(&self, other: RecordId) -> bool {
        self.header.lineage.includes(other)
    }

    fn inline_at(&self) -> u64 {
        self.index_at + self.header.index_len as u64
    }

    pub(super) fn check_size(&self) -> Result<()> {
        match self.file_len >= self.inline_at().saturating_add(self.header.inline_len) {
            true => Ok(()),
            false => Err(damaged("the file is cut short").in_file(&self.path)),
        }
    }

    pub(super) fn rows(&self, files: &Files) -> Result<Vec<Row>> {
        let mut file = files.read_from(&self.path, self.index_at)?;
        read_rows(&mut file, &self.header).map_err(|error| error.in_file(&self.path))
    }

    /// Each row with its entry, still unread in the slot's own files.
    pub(super) fn entries<'a>(
        &self,
        files: &'a Files,
        folder: &'a Folder,
        rows: &'a [Row],
    ) -> impl Iterator<Item = (&'a Row, Entry)> + use<'a> {
        let source = Source::new(files, self.path.clone(), None);
        let mut next = self.inline_at();
        rows.iter().map(move |row| {
            let home = match row.file {
                Some(id) => Home::LevelFile(Source::new(files, folder.level_path(row, id), None)),
                None => {
                    let offset = next;
                    next += row.content.stored_len as u64;
                    Home::Inside(source.clone(), offset)
                }
            };
            (row, row.entry(home))
        })
    }

    /// Checks everything in the player file itself.
    pub(super) fn check_inline(&self, files: &Files, folder: &Folder, rows: &[Row]) -> Result<()> {
        self.check_size()?;
        let mut inline = self
            .entries(files, folder, rows)
            .filter(|(row, _)| row.file.is_none());
        inline.try_for_each(|(_, entry)| entry.blob.pack().stored().map(drop))
    }

    pub(super) fn without_entries(&self) -> Snapshot {
        let Header {
            summary, versions, ..
        } = &self.header;
        Snapshot {
            summary: summary.clone(),
            versions: versions.clone(),
            ..Snapshot::default()
        }
    }

    /// The snapshot, reading from the slot's own files for as long as they stay as they are.
    pub(super) fn snapshot(&self, files: &Files, folder: &Folder) -> Result<Snapshot> {
        let mut snapshot = self.without_entries();
        for (row, entry) in self.entries(files, folder, &self.rows(files)?) {
            snapshot.insert(row.section, row.name.clone(), entry);
        }
        Ok(snapshot)
    }

    /// Whether the record has a content catalog, and not the one that `snapshot` has.
    pub fn catalog_differs(&self, files: &Files, snapshot: &Snapshot) -> Result<bool> {
        let rows = damage(self.rows(files))?.unwrap_or_default();
        let catalog = rows
            .iter()
            .find(|row| row.key() == (Section::Attachment, CATALOG));
        Ok(catalog
            .is_some_and(|row| Some(row.content.hash) != snapshot.catalog_entry().map(Entry::hash)))
    }
}

impl Snapshot {
    /// Reads every byte, and lists the entries that are damaged.
    pub(crate) fn losses(&self, meter: &Meter) -> Result<Vec<Loss>> {
        meter.expect(
            self.entries()
                .map(|(_, _, entry)| entry.stored_size())
                .sum(),
        );
        let mut losses = Vec::new();
        for (section, name, entry) in self.entries() {
            if let Err(cause) = damage(entry.blob.bytes().map_err(section.blame(name)))? {
                losses.push(Loss {
                    section,
                    name: name.to_string(),
                    cause,
                });
            }
            meter.advance(entry.stored_size());
        }
        Ok(losses)
    }
}
