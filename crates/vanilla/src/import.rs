//! From an engine's save folder into a store.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use hubsave::{Error, ErrorKind, IfExists, Result, Store};

use crate::{Details, Found, Origin, Scan, scan};

/// How to [`import`]. The default takes every menu slot, and replaces nothing.
#[derive(Clone, Copy, Debug)]
pub struct ImportOptions<'a> {
    /// The name to give the slot instead of one like `hexen-1`. The path must hold only one.
    pub name: Option<&'a str>,
    /// Whether to take a folder's working slots too. See [`Origin::is_working`].
    pub working_slots: bool,
    /// What to do when the store has a slot of the same name.
    pub if_exists: IfExists,
}

impl Default for ImportOptions<'_> {
    fn default() -> Self {
        Self {
            name: None,
            working_slots: false,
            if_exists: IfExists::Refuse,
        }
    }
}

/// What became of everything that an [`import`] found.
#[derive(Debug, Default)]
#[must_use = "some slots may have failed"]
#[non_exhaustive]
pub struct ImportReport {
    /// The slots that are now durable in the store.
    pub imported: Vec<Imported>,
    /// The working slots that were not asked for.
    pub skipped: Vec<Origin>,
    /// Files such as `temp.dsg`, which are imported only by their own path.
    pub strays: Vec<PathBuf>,
    /// The slots that could not be imported, and why. They changed nothing in the store.
    pub failed: Vec<(Origin, Error)>,
}

/// One slot that an [`import`] wrote.
#[derive(Debug)]
#[non_exhaustive]
pub struct Imported {
    /// Its name in the store.
    pub slot: String,
    /// Its main file, or Strife's slot folder.
    pub source: PathBuf,
    /// See [`Found::rescued`].
    pub rescued: bool,
    /// See [`Save::details`](crate::Save::details).
    pub details: Option<Details>,
}

/// Imports the saves at `path`: a save folder, a Strife slot folder or any file of a slot.
///
/// Each slot is one atomic, durable save, dated as its files are. One that fails is listed in
/// [`ImportReport::failed`] and does not stop the others. The source is only read.
///
/// # Errors
/// `path` cannot be read or holds no vanilla slot, or a name was given and it holds several.
/// Nothing has been imported.
pub fn import(
    store: &Store,
    path: impl AsRef<Path>,
    options: ImportOptions,
) -> Result<ImportReport> {
    let path = path.as_ref();
    let scan = scan(path)?;
    if scan.slots.is_empty() {
        return Err(nothing_found(&scan).in_file(path));
    }
    let takes_all = options.working_slots || scan.is_one_slot;
    let is_wanted = |found: &Found| takes_all || !found.origin.is_working();
    let (wanted, skipped): (Vec<_>, Vec<_>) = scan.slots.into_iter().partition(is_wanted);
    if options.name.is_some() && wanted.len() > 1 {
        let count = wanted.len();
        let cause = format!("it holds {count} slots; to name one, give the path of its own file");
        return Err(Error::new(ErrorKind::Usage, cause).in_file(path));
    }

    let mut report = ImportReport {
        skipped: skipped.iter().map(|found| found.origin).collect(),
        strays: scan.strays,
        ..ImportReport::default()
    };
    let mut claimed = BTreeMap::new();
    for found in &wanted {
        // A folder and its `hexndata` can both have the slot. Neither may replace the other.
        let result = match claimed.insert(found.origin, &found.path) {
            Some(first) => Err(second_claim(found, first)),
            None => import_one(store, found, options),
        };
        match result {
            Ok(imported) => report.imported.push(imported),
            Err(error) => report.failed.push((found.origin, error)),
        }
    }
    Ok(report)
}

fn import_one(store: &Store, found: &Found, options: ImportOptions) -> Result<Imported> {
    let save = found.read()?;
    let snapshot = store.compose(|draft| {
        if let Some(time) = found.modified() {
            draft.set_saved_at(time);
        }
        save.fill(draft)
    })?;
    let slot = options.name.map_or(found.origin.to_string(), String::from);
    store.write(slot.as_str(), &snapshot, options.if_exists)?;
    Ok(Imported {
        slot,
        source: found.path.clone(),
        rescued: found.rescued,
        details: save.details().cloned(),
    })
}

fn second_claim(found: &Found, first: &Path) -> Error {
    let (first, slot) = (first.display(), found.origin);
    let cause = format!("{first} is {slot} too; import this one by its path, under another name");
    Error::new(ErrorKind::Conflict, cause).in_file(&found.path)
}

fn nothing_found(scan: &Scan) -> Error {
    let mut cause = String::from("it holds no Doom, Heretic, Hexen or Strife slot");
    if let Some(stray) = scan.strays.first() {
        cause += &format!("; to import {}, give its own path", stray.display());
    }
    Error::new(ErrorKind::NotFound, cause)
}
