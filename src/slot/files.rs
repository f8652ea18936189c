//! A [`Disk`] with whole reads and writes, and errors that name the file.

use std::ffi::OsString;
use std::io::{self, BufWriter, Read, Write};
use std::path::Path;
use std::sync::Arc;

use super::chunk::reserve;
use super::wire::damaged;
use crate::disk::{Access, Disk, File, Metadata};
use crate::{Error, Result};

/// The most that is allocated on a file's word alone.
const STEP_BYTES: usize = 4 << 20;
/// The most that is gathered into one write. A longer part is written from where it is.
const GATHER_BYTES: usize = 256 << 10;

#[derive(Clone)]
pub(crate) struct Files(pub Arc<dyn Disk>);

impl Files {
    /// A folder that does not exist is empty.
    pub fn list(&self, dir: &Path) -> Result<Vec<(OsString, Metadata)>> {
        Ok(unless_missing(self.0.list(dir), "list the folder", dir)?.unwrap_or_default())
    }

    pub fn metadata(&self, path: &Path) -> Result<Option<Metadata>> {
        unless_missing(self.0.metadata(path), "look at the file", path)
    }

    pub fn create_dir_all(&self, dir: &Path) -> Result<()> {
        self.0
            .create_dir_all(dir)
            .map_err(|cause| Error::io("create the folder", dir, cause))
    }

    pub fn remove(&self, path: &Path) -> Result<()> {
        unless_missing(self.0.remove_file(path), "remove the file", path).map(drop)
    }

    pub fn sync_dir(&self, dir: &Path) -> Result<()> {
        self.0
            .sync_dir(dir)
            .map_err(|cause| Error::io("sync the folder", dir, cause))
    }

    /// `path` is the one file, or the folder of several.
    pub fn sync(&self, files: &[Box<dyn File>], path: &Path) -> Result<()> {
        if files.is_empty() {
            return Ok(());
        }
        let files: Vec<&dyn File> = files.iter().map(|file| &**file).collect();
        self.0
            .sync_files(&files)
            .map_err(|cause| Error::io("sync", path, cause))
    }

    /// Opens a file to read from `offset` on. One that a save needs and lacks is damage.
    pub fn read_from(&self, path: &Path, offset: u64) -> Result<Cursor> {
        let file = unless_missing(self.0.open(path, Access::Read), "open the file", path)?;
        let file = file.ok_or_else(|| damaged("the file is missing").in_file(path))?;
        Ok(Cursor { file, offset })
    }

    /// Opens a file to write from its start.
    pub fn write_to(&self, path: &Path, access: Access) -> Result<Cursor> {
        let file = self.0.open(path, access);
        let file = file.map_err(|cause| Error::io("open the file for writing", path, cause))?;
        Ok(Cursor { file, offset: 0 })
    }

    /// Writes a small file whole, without a sync.
    pub fn write(&self, path: &Path, access: Access, bytes: &[u8]) -> Result<Box<dyn File>> {
        let mut cursor = self.write_to(path, access)?;
        cursor
            .write_all(bytes)
            .map_err(|cause| Error::io("write", path, cause))?;
        Ok(cursor.file)
    }
}

fn unless_missing<T>(result: io::Result<T>, action: &str, path: &Path) -> Result<Option<T>> {
    match result {
        Ok(found) => Ok(Some(found)),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::io(action, path, cause)),
    }
}

/// An open file as a stream.
pub(crate) struct Cursor {
    pub file: Box<dyn File>,
    pub offset: u64,
}

impl Read for Cursor {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file
            .read_at(self.offset, buffer)
            .inspect(|&len| self.offset += len as u64)
    }
}

impl Write for Cursor {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file
            .write_at(self.offset, bytes)
            .inspect(|&len| self.offset += len as u64)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Reads exactly `len` bytes. The length is only a claim, so memory grows as the bytes arrive.
pub(super) fn read_exactly(source: &mut dyn Read, len: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while bytes.len() < len {
        let start = bytes.len();
        let more = (len - start).min(start.max(STEP_BYTES));
        reserve(&mut bytes, more)?;
        bytes.resize(start + more, 0);
        source
            .read_exact(&mut bytes[start..])
            .map_err(|cause| match cause.kind() {
                io::ErrorKind::UnexpectedEof => damaged("the file is cut short"),
                _ => Error::io("read", "", cause),
            })?;
    }
    Ok(bytes)
}

/// Gathers the parts of a file into few writes.
pub(super) struct Output<'a> {
    sink: BufWriter<&'a mut dyn Write>,
    path: &'a Path,
}

impl<'a> Output<'a> {
    pub fn new(sink: &'a mut dyn Write, path: &'a Path, len: u64) -> Self {
        let sink = BufWriter::with_capacity(len.min(GATHER_BYTES as u64) as usize, sink);
        Self { sink, path }
    }

    pub fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.sink
            .write_all(bytes)
            .map_err(|cause| Error::io("write", self.path, cause))
    }

    pub fn finish(mut self) -> Result<()> {
        self.sink
            .flush()
            .map_err(|cause| Error::io("write", self.path, cause))
    }
}
