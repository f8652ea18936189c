//! The changes that an export makes to a disk, one at a time.

use std::fs::{self, File};
use std::io::{self, ErrorKind::DirectoryNotEmpty, ErrorKind::NotFound, Write};
use std::path::{Path, PathBuf};

use hubsave::disk::{Disk, RealDisk};
use hubsave::{Error, Result};

use crate::scan::open_regular;

/// One change. A new or removed name is durable only after [`Step::Sync`] of its folder.
#[derive(Clone, Debug)]
pub(super) enum Step<'a> {
    /// Makes a folder, unless it is there.
    Folder(PathBuf),
    /// Makes a new file and syncs its bytes.
    Create(PathBuf, Source<'a>),
    Rename(PathBuf, PathBuf),
    Remove(PathBuf),
    /// Removes a folder, unless it holds something that is not ours.
    Prune(PathBuf),
    /// Removes a folder of ours and all in it, if it is there.
    Clear(PathBuf),
    Sync(PathBuf),
}

/// Where a new file's bytes come from.
#[derive(Clone, Debug)]
pub(super) enum Source<'a> {
    Bytes(&'a [u8]),
    File(PathBuf),
}

impl Step<'_> {
    pub(super) fn run(&self) -> Result<()> {
        let (action, path, result) = match self {
            Self::Folder(path) => ("create the folder", path, fs::create_dir_all(path)),
            Self::Create(path, Source::Bytes(bytes)) => {
                ("write", path, create(path, |file| file.write_all(bytes)))
            }
            Self::Create(path, Source::File(from)) => {
                let (mut from, _) = open_regular(from)?;
                let copy = |file: &mut File| io::copy(&mut from, file).map(drop);
                ("write", path, create(path, copy))
            }
            Self::Rename(from, to) => ("move into place", to, fs::rename(from, to)),
            Self::Remove(path) => ("remove", path, RealDisk.remove_file(path)),
            Self::Prune(path) => (
                "remove",
                path,
                allow(DirectoryNotEmpty, fs::remove_dir(path)),
            ),
            Self::Clear(path) => ("remove", path, allow(NotFound, fs::remove_dir_all(path))),
            Self::Sync(path) => ("sync", path, RealDisk.sync_dir(path)),
        };
        result.map_err(|cause| Error::io(action, path, cause))
    }
}

fn create(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    fill(&mut file)?;
    file.sync_data()
}

fn allow(kind: io::ErrorKind, result: io::Result<()>) -> io::Result<()> {
    match result {
        Err(error) if error.kind() == kind => Ok(()),
        other => other,
    }
}
