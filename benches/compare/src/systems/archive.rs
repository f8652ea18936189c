//! One zip archive, rewritten from cached members, synced and renamed.
//!
//! Members hold LZ4 and are stored as they are, which is several times faster than deflate.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufWriter, Cursor, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::rows::Table;

pub struct Zip {
    dir: PathBuf,
    path: PathBuf,
    /// An archive of one member for each row, so that a checksum is computed only once.
    members: BTreeMap<String, ZipArchive<Cursor<Vec<u8>>>>,
}

impl Zip {
    pub fn open(dir: &Path) -> Zip {
        Zip {
            dir: dir.into(),
            path: dir.join("slot.zip"),
            members: BTreeMap::new(),
        }
    }
}

impl Table for Zip {
    fn write(&mut self, rows: &[(&str, &[u8])]) -> Result<()> {
        let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        for &(name, bytes) in rows {
            let mut member = ZipWriter::new(Cursor::new(Vec::with_capacity(bytes.len() + 256)));
            member.start_file(name, stored)?;
            member.write_all(bytes)?;
            self.members
                .insert(name.into(), member.finish_into_readable()?);
        }
        let new = self.path.with_extension("new");
        let file = File::create(&new)?;
        let mut archive = ZipWriter::new_stream(BufWriter::with_capacity(1 << 20, &file));
        for member in self.members.values_mut() {
            archive.raw_copy_file(member.by_index_raw(0)?)?;
        }
        archive.finish()?.flush()?;
        file.sync_data()?;
        fs::rename(new, &self.path)?;
        Ok(File::open(&self.dir)?.sync_all()?)
    }

    fn read(&mut self, name: &str) -> Result<Vec<u8>> {
        read_member(&mut ZipArchive::new(File::open(&self.path)?)?, name)
    }

    fn read_all(&mut self) -> Result<BTreeMap<String, Vec<u8>>> {
        let mut archive = ZipArchive::new(File::open(&self.path)?)?;
        let mut rows = BTreeMap::new();
        for index in 0..archive.len() {
            let name = archive.by_index_raw(index)?.name()?.to_string();
            let bytes = read_member(&mut archive, &name)?;
            rows.insert(name, bytes);
        }
        Ok(rows)
    }

    fn clear(&mut self) -> Result<()> {
        Ok(fs::remove_file(&self.path)?)
    }
}

fn read_member(archive: &mut ZipArchive<File>, name: &str) -> Result<Vec<u8>> {
    let mut member = archive.by_name(name)?;
    let mut bytes = vec![0; member.size().try_into()?];
    member.read_exact(&mut bytes)?;
    // Reaching the end is what checks the checksum.
    member.read_to_end(&mut bytes)?;
    Ok(bytes)
}
