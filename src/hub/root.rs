//! An open save folder: its lock, its staging, and what every profile shares.

use std::collections::{HashMap, HashSet};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use portable_atomic::AtomicU64;

use super::clock::Clock;
use super::config::{Config, Location};
use super::place::Slot;
use crate::disk::Access;
use crate::evolve::{Ladder, Rules, Update};
use crate::slot::{Files, Ids, Meter, Shelf, Staging};
use crate::{Error, ErrorKind, Playthrough, Result, lock};

pub(super) struct Root {
    pub path: PathBuf,
    pub config: Config,
    pub files: Files,
    pub clock: Clock,
    pub ids: Arc<Ids>,
    pub meter: Arc<Meter>,
    pub staging: Arc<Staging>,
    /// The highest summary order seen, and the profiles that have been searched for it.
    pub latest_order: AtomicU64,
    pub searched: Mutex<HashSet<PathBuf>>,
    pub erased: Mutex<HashSet<Playthrough>>,
    /// How this run compares with the last, once the game has asked.
    pub update: OnceLock<Update>,
    document_rules: HashMap<String, Rules>,
    other_document_rules: Rules,
    /// `None` once closed.
    open: Mutex<Option<Open>>,
}

struct Open {
    shelf: Shelf,
    _lock: Option<Box<dyn Send + Sync>>,
}

pub(super) fn usage(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Usage, message)
}

impl Root {
    pub fn open(mut config: Config) -> Result<Self> {
        if config.autosaves == 0 {
            return Err(usage("the autosave ring needs one slot at least"));
        }
        config.rules.prepare()?;
        let document_rules = document_rules(&config)?;
        let clock = match config.clock.clone() {
            Some(clock) => clock,
            None if cfg!(target_family = "wasm") => {
                return Err(usage("wasm has no clock; call `Config::clock`"));
            }
            None => Clock::System {
                opened: std::time::Instant::now(),
            },
        };
        let path = locate(&config.location)?;
        let files = Files(config.disk.clone());
        let entropy = files
            .0
            .entropy()
            .map_err(|cause| Error::io("get a random number", "", cause))?;
        let ids = Ids::new(
            [entropy.into(), clock.since_epoch().as_nanos()]
                .map(u128::to_le_bytes)
                .concat(),
        );

        let local = path.join("local");
        let staging_dir = (!config.read_only).then(|| local.join("staging"));
        let held = staging_dir
            .as_ref()
            .map(|dir| take_lock(&files, dir, &local.join("lock")))
            .transpose()?;
        let machine = if config.read_only {
            0
        } else {
            machine_id(&files, &local, &ids)
        };
        let staging = Staging::new(files.clone(), staging_dir, ids.clone());
        staging.clear();

        let meter = Arc::<Meter>::default();
        let shelf = Shelf::new(
            files.clone(),
            path.clone(),
            machine,
            ids.clone(),
            meter.clone(),
        );
        Ok(Self {
            update: OnceLock::new(),
            document_rules,
            other_document_rules: config.rules.for_document(None, Ladder::default())?,
            open: Mutex::new(Some(Open { shelf, _lock: held })),
            latest_order: AtomicU64::new(0),
            searched: Mutex::default(),
            erased: Mutex::default(),
            path,
            config,
            files,
            clock,
            ids,
            meter,
            staging,
        })
    }

    /// The rules for what a slot holds.
    pub fn rules(&self, slot: &Slot) -> &Rules {
        let of_document = |name| self.document_rules.get(name);
        match slot {
            Slot::Document(name) => of_document(name).unwrap_or(&self.other_document_rules),
            Slot::Backup(name) => {
                match Slot::of_document_backup(name, self.document_rules.keys()) {
                    Some(document) => self.rules(&document),
                    None => &self.config.rules,
                }
            }
            _ => &self.config.rules,
        }
    }

    /// Runs `work` with the slots to itself.
    pub fn with_shelf<T>(&self, work: impl FnOnce(&mut Shelf) -> Result<T>) -> Result<T> {
        match &mut *lock(&self.open) {
            Some(open) => work(&mut open.shelf),
            None => Err(usage("the store has been closed")),
        }
    }

    pub fn refuse_if_read_only(&self) -> Result<()> {
        match self.config.read_only {
            true => Err(usage("the store was opened read-only").in_file(&self.path)),
            false => Ok(()),
        }
    }

    pub fn close(&self) {
        self.staging.sweep();
        *lock(&self.open) = None;
    }
}

impl Drop for Root {
    fn drop(&mut self) {
        self.close();
    }
}

fn document_rules(config: &Config) -> Result<HashMap<String, Rules>> {
    let prepare = |(name, ladder): (&String, &Ladder)| {
        let rules = config.rules.for_document(Some(name), ladder.clone());
        let rules = rules.map_err(Slot::Document(name.clone()).blame())?;
        Ok((name.clone(), rules))
    };
    config.documents.iter().map(prepare).collect()
}

fn locate(location: &Location) -> Result<PathBuf> {
    match location {
        #[cfg(not(target_family = "wasm"))]
        Location::Platform(app_id) => {
            crate::limits::check_name("application", app_id, crate::limits::SLOT_NAME_BYTES)?;
            let is_plain = |c: char| c.is_alphanumeric() || "._- ".contains(c);
            if !app_id.chars().all(is_plain) || app_id.ends_with(['.', ' ']) {
                let message =
                    format!("{app_id:?} cannot name a folder; use an id such as com.example.game");
                return Err(Error::new(ErrorKind::InvalidName, message));
            }
            crate::disk::save_folder(app_id)
                .ok_or_else(|| usage("this system has no save folder; use `Config::at`"))
        }
        // Absolute, so that a game that changes its working folder keeps its saves.
        #[cfg(not(target_family = "wasm"))]
        Location::Folder(root) => std::path::absolute(root)
            .map_err(|cause| Error::io("find the save folder", root, cause)),
        Location::OnDisk(root) => Ok(root.clone()),
    }
}

fn take_lock(files: &Files, staging: &Path, path: &Path) -> Result<Box<dyn Send + Sync>> {
    files.create_dir_all(staging)?;
    files.0.lock(path).map_err(|cause| match cause.kind() {
        io::ErrorKind::WouldBlock => {
            let message =
                "the save folder is in use; close the other copy of the game, or open it read-only";
            Error::new(ErrorKind::InUse, message).in_file(path)
        }
        _ => Error::io("lock the save folder", path, cause),
    })
}

/// A number for this machine. If it is ever lost, the worst result is a leftover level file.
fn machine_id(files: &Files, local: &Path, ids: &Ids) -> u32 {
    let path = local.join("machine");
    // A copy of the folder has another lock file, and must not pass for this machine.
    let lock_file = files.metadata(&local.join("lock")).ok().flatten();
    let home = lock_file.map_or(0, |found| found.revision).to_le_bytes();
    let (mut kept, mut kept_home) = ([0; 4], [0; 8]);
    let is_read = files.read_from(&path, 0).is_ok_and(|mut file| {
        file.read_exact(&mut kept)
            .and_then(|()| file.read_exact(&mut kept_home))
            .is_ok()
    });
    if is_read && kept != [0; 4] && kept_home == home {
        return u32::from_le_bytes(kept);
    }
    let id = ids.for_commit() as u32;
    let _ = files.remove(&path).and_then(|()| {
        files.sync(
            &[files.write(
                &path,
                Access::Create,
                &[&id.to_le_bytes()[..], &home].concat(),
            )?],
            &path,
        )?;
        files.sync_dir(local)
    });
    id
}
