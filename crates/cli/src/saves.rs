//! Opening the save folder, and finding the slot that an argument means.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use hubsave::{Config, Error, ErrorKind, Result, Slot, SlotInfo, Snapshot, Store};

use crate::args::Packed;

/// The save folder and profile that the command line names.
pub struct Saves {
    pub root: PathBuf,
    pub profile: Option<String>,
}

impl Saves {
    pub fn new(root: PathBuf, profile: Option<String>) -> Self {
        Self { root, profile }
    }

    /// Creates nothing and takes no lock.
    pub fn read(&self) -> Result<Store> {
        self.open(Config::at(&self.root).read_only())
    }

    /// As [`read`](Self::read), for a command about the whole folder, which must then exist.
    pub fn read_existing(&self) -> Result<Store> {
        std::fs::read_dir(&self.root)
            .map_err(|cause| Error::io("open the save folder", &self.root, cause))?;
        self.read()
    }

    /// Creates the root. Commands look at their source first, so that a typo leaves nothing behind.
    pub fn write(&self, packed: Packed) -> Result<Store> {
        self.open(Config::at(&self.root).layout(packed.layout()))
    }

    fn open(&self, config: Config) -> Result<Store> {
        let store = Store::open(config.any_data_version())?;
        match &self.profile {
            Some(name) => store.profile(name),
            None => Ok(store),
        }
    }
}

/// The slot in the store that an argument names.
pub fn slot_named(argument: &str) -> Slot {
    match argument.split_once(':') {
        Some(("slot", name)) => Slot::Named(name.into()),
        Some(("document", name)) => Slot::Document(name.into()),
        Some(("backup", name)) => Slot::Backup(name.into()),
        Some(("reborn", "")) => Slot::Reborn,
        _ => Slot::Named(argument.into()),
    }
}

/// The argument that names a slot.
pub fn argument_for(slot: &Slot) -> String {
    match slot {
        Slot::Named(name) if slot_named(name) == *slot => name.clone(),
        Slot::Named(name) => format!("slot:{name}"),
        Slot::Document(name) => format!("document:{name}"),
        Slot::Backup(name) => format!("backup:{name}"),
        Slot::Reborn => "reborn:".into(),
        Slot::Path(path) => path.display().to_string(),
        other => other.to_string(),
    }
}

/// A save to read: the slot of that name if there is one, and otherwise the file or folder.
pub fn source(store: &Store, argument: &OsStr) -> Slot {
    let holds_a_save = |slot: &Slot| matches!(store.info(slot), Ok(Some(_)));
    match argument.to_str().map(slot_named) {
        Some(slot) if holds_a_save(&slot) || !Path::new(argument).exists() => slot,
        _ => Slot::Path(argument.into()),
    }
}

/// A slot's line of the listing, where an empty slot is an error.
pub fn existing(store: &Store, slot: &Slot) -> Result<SlotInfo> {
    store.info(slot)?.ok_or_else(|| {
        // Reading says why there is nothing.
        let why = store.inspect(slot, |_| Ok(())).err();
        why.unwrap_or_else(|| {
            Error::new(ErrorKind::NotFound, "nothing is saved here").context(slot)
        })
    })
}

/// As [`Store::inspect`], for work whose errors already say which save or file they are about.
pub fn with_snapshot<T>(
    store: &Store,
    slot: &Slot,
    mut work: impl FnMut(&Snapshot) -> Result<T>,
) -> Result<T> {
    let mut own_error = None;
    let result = store.inspect(slot, |snapshot| {
        let result = work(snapshot);
        own_error = result.as_ref().err().cloned();
        result
    });
    result.map_err(|error| own_error.unwrap_or(error))
}
