//! From a slot's name to its folder.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::listing::SlotState;
use super::root::Root;
use crate::slot::{folder_name, name_of_folder};
use crate::{Error, ErrorKind, Result, limits};

const DOCUMENT: &str = ".document";
const REBORN: &str = "reborn";
const PROFILE: &str = ".profile";

/// Somewhere that holds a snapshot. A `&str` converts to an ordinary, named slot.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Slot {
    /// A save slot. Any text up to [`limits::SLOT_NAME_BYTES`] is a name, and case matters.
    Named(String),
    /// A document, such as the settings.
    Document(String),
    /// The last arrival or checkpoint.
    Reborn,
    /// A backup, as [`Store::backups`](crate::Store::backups) lists it.
    Backup(String),
    /// A slot's folder or a bundle, anywhere. It can only be read.
    Path(PathBuf),
}

impl From<&str> for Slot {
    fn from(name: &str) -> Self {
        Self::Named(name.into())
    }
}

impl From<String> for Slot {
    fn from(name: String) -> Self {
        Self::Named(name)
    }
}

impl From<&String> for Slot {
    fn from(name: &String) -> Self {
        Self::Named(name.clone())
    }
}

impl From<&Slot> for Slot {
    fn from(slot: &Slot) -> Self {
        slot.clone()
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => write!(f, "slot {name:?}"),
            Self::Document(name) => write!(f, "document {name:?}"),
            Self::Reborn => f.write_str("the reborn slot"),
            Self::Backup(name) => write!(f, "backup {name:?}"),
            Self::Path(path) => write!(f, "{path:?}"),
        }
    }
}

impl Slot {
    pub(super) fn check_name(&self) -> Result<()> {
        match self {
            Self::Named(name) => limits::check_name("slot", name, limits::SLOT_NAME_BYTES),
            Self::Document(name) => limits::check_name("document", name, limits::SLOT_NAME_BYTES),
            _ => Ok(()),
        }
    }

    /// The document that a folder holds, going by its name.
    pub(super) fn of_document_folder(folder: &str) -> Option<Self> {
        let name = folder.strip_suffix(DOCUMENT)?;
        Some(Self::Document(name_of_folder(name)))
    }

    /// The document that a backup is of. One whose name was cut short is found among `known`.
    pub(super) fn of_document_backup<'a>(
        backup: &str,
        mut known: impl Iterator<Item = &'a String>,
    ) -> Option<Self> {
        match backup.find(&format!("{DOCUMENT}.")) {
            Some(end) => Self::of_document_folder(&backup[..end + DOCUMENT.len()]),
            None => known
                .find(|name| backup.starts_with(backup_stem(&(folder_name(name) + DOCUMENT))))
                .map(|name| Self::Document(name.clone())),
        }
    }

    pub(super) fn blame(&self) -> impl Fn(Error) -> Error {
        move |error| error.context(self)
    }
}

/// A slot and its folder.
pub(super) struct Place {
    pub slot: Slot,
    pub dir: PathBuf,
}

/// The folders of one profile.
pub(super) struct Profile {
    pub slots: PathBuf,
    pub backups: PathBuf,
    pub local: PathBuf,
    /// Found once: only this process writes under `local`.
    reborn: OnceLock<PathBuf>,
}

impl Profile {
    /// `stem` is the folders' name without its suffix.
    pub fn new(root: &Path, stem: Option<&str>) -> Self {
        let under = |top| match stem {
            Some(stem) => root.join(top).join(format!("{stem}{PROFILE}")),
            None => root.join(top),
        };
        Self {
            slots: under("slots"),
            backups: under("backups"),
            local: under("local"),
            reborn: OnceLock::new(),
        }
    }
}

impl Root {
    /// Where a slot is, or would be.
    pub fn find(&self, profile: &Profile, slot: &Slot) -> Result<Place> {
        let listed = |places: Vec<Place>| places.into_iter().find(|place| place.slot == *slot);
        let dir = match slot {
            Slot::Reborn => profile
                .reborn
                .get_or_init(|| self.choose_reborn(profile))
                .clone(),
            Slot::Path(path) => path.clone(),
            Slot::Backup(_) => {
                let missing = || Error::new(ErrorKind::NotFound, "there is no such backup");
                return listed(self.backups(profile)?).ok_or_else(missing);
            }
            Slot::Named(name) | Slot::Document(name) => {
                let suffix = if matches!(slot, Slot::Document(_)) {
                    DOCUMENT
                } else {
                    ""
                };
                let usual = profile.slots.join(folder_name(name) + suffix);
                let name_is_valid = slot.check_name();
                if name_is_valid.is_err() || self.files.metadata(&usual)?.is_none() {
                    // A person may have copied or renamed the folder by hand.
                    if let Some(place) = listed(self.slots_and_documents(profile)?) {
                        return Ok(place);
                    }
                }
                name_is_valid.map(|()| usual)?
            }
        };
        Ok(Place {
            slot: slot.clone(),
            dir,
        })
    }

    /// Steps over what a newer build left, which may not be replaced, so that an older one can play.
    fn choose_reborn(&self, profile: &Profile) -> PathBuf {
        let mut place = Place {
            slot: Slot::Reborn,
            dir: profile.local.join(REBORN),
        };
        let mut number = 1;
        while self
            .describe(&place)
            .is_some_and(|info| info.state() == SlotState::TooNew)
        {
            number += 1;
            place.dir.set_file_name(format!("{REBORN}{number}"));
        }
        place.dir
    }

    /// Each folder in `dir` and its name, sorted.
    fn folders(&self, dir: &Path) -> Result<Vec<(String, PathBuf)>> {
        let folders = self
            .files
            .list(dir)?
            .into_iter()
            .filter(|(_, metadata)| metadata.is_dir);
        let mut folders: Vec<_> = folders
            .map(|(name, _)| (name.to_string_lossy().into_owned(), dir.join(name)))
            .collect();
        folders.sort_unstable();
        Ok(folders)
    }

    pub fn slots_and_documents(&self, profile: &Profile) -> Result<Vec<Place>> {
        let folders = self
            .folders(&profile.slots)?
            .into_iter()
            .filter(|(name, _)| !name.ends_with(PROFILE));
        // The library's own folders get their names first. One that a person named takes a number
        // if it must, so that no two folders are one slot.
        let mut folders = Vec::from_iter(folders);
        folders.sort_by_cached_key(|(folder, _)| {
            let stem = folder.strip_suffix(DOCUMENT).unwrap_or(folder);
            folder_name(&name_of_folder(stem)) != stem
        });
        let mut taken = HashSet::new();
        let place = |(folder, dir): (String, PathBuf)| {
            let mut slot = Slot::of_document_folder(&folder)
                .unwrap_or_else(|| Slot::Named(name_of_folder(&folder)));
            while !taken.insert(slot.clone()) {
                if let Slot::Named(name) | Slot::Document(name) = &mut slot {
                    name.push_str(" (2)");
                }
            }
            Place { slot, dir }
        };
        Ok(folders.into_iter().map(place).collect())
    }

    pub fn backups(&self, profile: &Profile) -> Result<Vec<Place>> {
        let folders = self
            .folders(&profile.backups)?
            .into_iter()
            .filter(|(name, _)| !name.ends_with(PROFILE));
        Ok(folders
            .map(|(name, dir)| Place {
                slot: Slot::Backup(name),
                dir,
            })
            .collect())
    }

    /// Every folder of a profile that may hold a snapshot.
    pub fn all_places(&self, profile: &Profile) -> Result<Vec<Place>> {
        let reborn = self
            .folders(&profile.local)?
            .into_iter()
            .filter(|(name, _)| name.trim_end_matches(char::is_numeric) == REBORN);
        let mut places = Vec::from_iter(reborn.map(|(_, dir)| Place {
            slot: Slot::Reborn,
            dir,
        }));
        places.extend(self.backups(profile)?);
        places.extend(self.slots_and_documents(profile)?);
        Ok(places)
    }

    /// The profile of this name, in the folders that a person named if there are no others.
    pub fn find_profile(&self, name: &str) -> Result<Profile> {
        let usual = folder_name(name);
        let stems = self
            .profile_stems()?
            .into_iter()
            .filter(|stem| name_of_folder(stem) == name);
        let stem = stems.min_by_key(|stem| *stem != usual).unwrap_or(usual);
        Ok(Profile::new(&self.path, Some(&stem)))
    }

    pub fn profile_stems(&self) -> Result<Vec<String>> {
        let Profile {
            slots,
            backups,
            local,
            ..
        } = Profile::new(&self.path, None);
        let mut names = Vec::new();
        for top in [slots, backups, local] {
            let folders = self.folders(&top)?;
            names.extend(
                folders
                    .iter()
                    .filter_map(|(name, _)| name.strip_suffix(PROFILE))
                    .map(str::to_owned),
            );
        }
        names.sort_unstable();
        names.dedup();
        Ok(names)
    }
}

impl Place {
    /// The start of the name of this slot's backup: which slot it was, and why it was kept.
    pub fn backup_label(&self, reason: impl fmt::Display) -> String {
        let folder = self.dir.file_name().unwrap_or_default().to_string_lossy();
        format!("{}.{reason}", backup_stem(&folder))
    }
}

/// The reason and the suffix need room within a folder name's 255 bytes.
fn backup_stem(folder: &str) -> &str {
    &folder[..folder.floor_char_boundary(180)]
}
