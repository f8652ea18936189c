//! What state a slot's folder is in. Reads only.

use std::cmp::Reverse;
use std::path::Path;

use super::folder::Folder;
use super::names::player_file_name;
use super::record::{Record, damage};
use super::seal::Seal;
use super::wire::damaged;
use super::{Files, Snapshot};
use crate::{Error, ErrorKind, Result};

/// Far more than every machine of a player's leaves in one folder.
const MOST_PLAYER_FILES: usize = 1000;

pub(crate) struct Survey {
    files: Files,
    pub folder: Folder,
    /// The valid records, newest first. The first is the head.
    pub records: Vec<Record>,
    /// Player files that are torn or damaged, and how.
    pub(super) invalid: Vec<(u32, Error)>,
    pub(super) seal: Option<Seal>,
    pub(super) torn_seal: Option<Error>,
}

impl Survey {
    /// Fails if a file cannot be read, or is in a newer format: neither may be taken for a torn one.
    pub fn of_folder(files: &Files, dir: &Path) -> Result<Self> {
        Self::of_scanned(files, Folder::scan(files, dir)?)
    }

    pub(super) fn of_scanned(files: &Files, folder: Folder) -> Result<Self> {
        crate::limits::check("player files", folder.players.len(), MOST_PLAYER_FILES)
            .map_err(|error| error.in_file(&folder.dir))?;
        let (seal, torn_seal) = match damage(Seal::read(files, &folder))? {
            Ok(seal) => (seal, None),
            Err(error) => (None, Some(error)),
        };
        let (mut headers, mut invalid) = (Vec::new(), Vec::new());
        for (&player, found) in &folder.players {
            match damage(Record::read(
                files,
                player,
                folder.path(found),
                found.metadata.len,
            ))? {
                Ok(record) => headers.push(record),
                Err(error) => invalid.push((player, error)),
            }
        }
        headers.sort_by_key(|record| Reverse(record.id()));

        // The sealed record and its ancestors were finished. Any other must prove it, byte by byte.
        let sealed = headers
            .iter()
            .find(|record| seal.is_some_and(|seal| seal.record == record.id()))
            .cloned();
        let mut records = Vec::new();
        for record in headers {
            let finished = sealed
                .as_ref()
                .is_some_and(|sealed| sealed.descends_from(record.id()));
            let check = || record.check_inline(files, &folder, &record.rows(files)?);
            match if finished { Ok(()) } else { damage(check())? } {
                Ok(()) => records.push(record),
                Err(error) => invalid.push((record.player, error)),
            }
        }
        Ok(Self {
            files: files.clone(),
            folder,
            records,
            invalid,
            seal,
            torn_seal,
        })
    }

    /// A bundle, as a slot of one finished record.
    pub fn of_bundle(files: &Files, path: &Path, len: u64) -> Result<Self> {
        let record = Record::read(files, 0, path.into(), len)?;
        let folder = Folder {
            dir: path.parent().unwrap_or(path).into(),
            ..Folder::default()
        };
        Ok(Self {
            files: files.clone(),
            folder,
            records: vec![record],
            invalid: Vec::new(),
            seal: None,
            torn_seal: None,
        })
    }

    pub fn dir(&self) -> &Path {
        &self.folder.dir
    }

    /// The newest record of each history. More than one is a conflict.
    pub fn sides(&self) -> Vec<&Record> {
        let mut sides: Vec<&Record> = Vec::new();
        for record in &self.records {
            if !sides.iter().any(|side| side.descends_from(record.id())) {
                sides.push(record);
            }
        }
        sides
    }

    /// Why a save that once finished here has no valid record, if that is so.
    pub fn lost_record(&self) -> Option<Error> {
        let head = self.records.first().map(Record::id);
        let cause_for = |player| self.invalid.iter().find(|(invalid, _)| *invalid == player);
        match self.seal {
            // In a conflict, the sealed record can be whole and yet not the head.
            Some(seal)
                if self.records.iter().all(|record| record.id() != seal.record)
                    && head.is_none_or(|head| head.generation <= seal.record.generation) =>
            {
                let cause = match self.folder.players.contains_key(&seal.player) {
                    true => "the file no longer holds the save that was last made here",
                    false => "the file is missing",
                };
                let known = cause_for(seal.player).map(|(_, error)| error.clone());
                Some(known.unwrap_or_else(|| {
                    damaged(cause).in_file(self.dir().join(player_file_name(seal.player)))
                }))
            }
            // An interrupted first save leaves one torn player file at most, and never a seal.
            None if head.is_none() && (self.torn_seal.is_some() || self.invalid.len() > 1) => {
                self.torn_files().next().cloned()
            }
            _ => None,
        }
    }

    /// The summary order of the last save that finished here, even if its record is lost.
    pub fn order(&self) -> Option<u64> {
        match self.seal {
            Some(seal) if self.lost_record().is_some() => Some(seal.order),
            _ => self.records.first().map(|head| head.summary().order),
        }
    }

    /// What is wrong with each file that fails its checksum.
    pub fn torn_files(&self) -> impl Iterator<Item = &Error> {
        self.invalid
            .iter()
            .map(|(_, error)| error)
            .chain(&self.torn_seal)
    }

    /// Whether a save was begun here after the head, and not finished.
    pub fn was_interrupted(&self) -> bool {
        !self.invalid.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty() && self.lost_record().is_none()
    }

    /// The record to load, or `None` for an empty slot. Fails on a conflict or a lost record.
    pub fn head(&self) -> Result<Option<&Record>> {
        if let [first, second, ..] = self.sides()[..] {
            let message = format!(
                "the slot holds saves from two histories, {:?} and {:?}; recover it to choose one",
                first.summary().title(),
                second.summary().title(),
            );
            return Err(Error::new(ErrorKind::Conflict, message).in_file(self.dir()));
        }
        self.lost_record().map_or(Ok(self.records.first()), Err)
    }

    /// Checks that a record's files are all there and long enough, reading as little as it can.
    pub fn check_sizes(&self, record: &Record) -> Result<()> {
        record.check_size()?;
        let as_sealed = |seal: Seal| {
            seal.record == record.id() && seal.level_digest == self.folder.level_digest()
        };
        if self.seal.is_some_and(as_sealed) {
            return Ok(());
        }
        record
            .rows(&self.files)?
            .iter()
            .try_for_each(|row| self.folder.check_size(row))
    }

    /// A record's snapshot, whose entries are read from the slot's own files when asked for.
    pub fn snapshot(&self, record: &Record) -> Result<Snapshot> {
        record.snapshot(&self.files, &self.folder)
    }
}
