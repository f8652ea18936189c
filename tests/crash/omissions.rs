//! The checks can fail: a disk that skips any one kind of sync is caught.

use std::any::Any;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hubsave::disk::{Access, Disk, File, MemoryDisk, Metadata};

use crate::scenarios::Scenario;
use crate::sweeps::{crash_twice, sweep};
use crate::tally::Tally;

/// Every reason that the library has to sync something of a slot's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SyncKind {
    NewLevel,
    NewRecord,
    OverwrittenRecord,
    /// A file that this run did not write, and is about to rely on.
    FoundLevel,
    FoundRecord,
    BackupFiles,
    LevelNames,
    RecordName,
    FoundNames,
    RemovedNames,
    BackupNames,
    /// The folders from a slot's parent up to the store's root.
    Parents,
    AboveTheRoot,
}

/// A disk that reports success for one kind of sync without doing it.
pub struct Forgetful {
    disk: MemoryDisk,
    omitted: Option<SyncKind>,
    /// What the next sync of a slot's folder would be for.
    due: Mutex<Option<SyncKind>>,
}

struct Watched {
    file: Box<dyn File>,
    path: PathBuf,
    access: Access,
    is_written: AtomicBool,
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension()
        .is_some_and(|extension| extension == wanted)
}

impl Watched {
    fn kind(&self) -> Option<SyncKind> {
        let is_level = has_extension(&self.path, "lvl");
        Some(match (self.access, self.is_written.load(Relaxed)) {
            _ if self.path.starts_with("/saves/backups") => SyncKind::BackupFiles,
            _ if !is_level && !has_extension(&self.path, "sav") => return None,
            (Access::Create, _) if is_level => SyncKind::NewLevel,
            (Access::Create, _) => SyncKind::NewRecord,
            _ if is_level => SyncKind::FoundLevel,
            (_, true) => SyncKind::OverwrittenRecord,
            (_, false) => SyncKind::FoundRecord,
        })
    }
}

impl Forgetful {
    pub fn new(disk: MemoryDisk, omitted: Option<SyncKind>) -> Self {
        Self {
            disk,
            omitted,
            due: Mutex::default(),
        }
    }

    fn folder_kind(&self, path: &Path) -> SyncKind {
        let mut due = self.due.lock().unwrap();
        let kind = match due.take() {
            _ if !path.starts_with("/saves") => SyncKind::AboveTheRoot,
            _ if path.components().count() < 4 => SyncKind::Parents,
            _ if path.starts_with("/saves/backups") => SyncKind::BackupNames,
            due => due.unwrap_or(SyncKind::RemovedNames),
        };
        // A cold commit syncs the folders above a slot, and then the slot's as it found it.
        if matches!(kind, SyncKind::AboveTheRoot | SyncKind::Parents) {
            *due = Some(SyncKind::FoundNames);
        }
        kind
    }
}

impl Disk for Forgetful {
    fn open(&self, path: &Path, access: Access) -> io::Result<Box<dyn File>> {
        let file = self.disk.open(path, access)?;
        if access == Access::Create && has_extension(path, "lvl") {
            *self.due.lock().unwrap() = Some(SyncKind::LevelNames);
        } else if access == Access::Create && has_extension(path, "sav") {
            *self.due.lock().unwrap() = Some(SyncKind::RecordName);
        }
        Ok(Box::new(Watched {
            file,
            path: path.into(),
            access,
            is_written: false.into(),
        }))
    }

    fn remove_file(&self, path: &Path) -> io::Result<()> {
        self.disk.remove_file(path)
    }

    fn sync_files(&self, files: &[&dyn File]) -> io::Result<()> {
        let watched = files
            .iter()
            .map(|&file| (file as &dyn Any).downcast_ref::<Watched>().unwrap());
        let kept = watched.filter(|file| self.omitted.is_none() || file.kind() != self.omitted);
        self.disk
            .sync_files(&Vec::from_iter(kept.map(|file| &*file.file)))
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        match Some(self.folder_kind(path)) == self.omitted {
            true => self.disk.metadata(path).map(drop),
            false => self.disk.sync_dir(path),
        }
    }

    fn create_dir_all(&self, path: &Path) -> io::Result<()> {
        self.disk.create_dir_all(path)
    }

    fn remove_dir(&self, path: &Path) -> io::Result<()> {
        self.disk.remove_dir(path)
    }

    fn list(&self, path: &Path) -> io::Result<Vec<(OsString, Metadata)>> {
        self.disk.list(path)
    }

    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        self.disk.metadata(path)
    }

    fn lock(&self, path: &Path) -> io::Result<Box<dyn Send + Sync>> {
        self.disk.lock(path)
    }

    fn free_space(&self, path: &Path) -> io::Result<u64> {
        self.disk.free_space(path)
    }

    fn entropy(&self) -> io::Result<u64> {
        self.disk.entropy()
    }
}

impl File for Watched {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read_at(offset, buffer)
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<usize> {
        self.is_written.store(true, Relaxed);
        self.file.write_at(offset, bytes)
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        self.file.set_len(len)
    }
}

#[test]
fn leaving_out_any_kind_of_sync_is_caught() {
    use SyncKind::*;
    for (omitted, name) in [
        (NewLevel, "warm save with new levels"),
        (NewRecord, "first save"),
        (OverwrittenRecord, "warm save"),
        (FoundLevel, "save over a folder just copied in"),
        (FoundRecord, "save over a folder just copied in"),
        (BackupFiles, "save over a conflict"),
        (LevelNames, "warm save with new levels"),
        (RecordName, "first save"),
        (FoundNames, "first document"),
        (RemovedNames, "delete"),
        (BackupNames, "save over a conflict"),
        (Parents, "save to a new slot"),
        (AboveTheRoot, "first save"),
    ] {
        let scenario = Scenario::named(name);
        // It takes one crash to leave something behind for the next run to find.
        let search = if omitted == FoundNames {
            crash_twice
        } else {
            sweep
        };
        let verdict = search(scenario, Some(omitted), &mut Tally::new(0, 24, 1));
        let broken = verdict.expect_err(&format!("{omitted:?} was not missed"));
        println!(
            "without {omitted:?}: {}",
            broken.lines().next().unwrap_or_default()
        );
    }
}
