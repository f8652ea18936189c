//! `pack`: a folder of files becomes one snapshot, and then one save.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use hubsave::{
    Draft, Entry, Error, ErrorKind, IfExists, Result, Slot, Snapshot, Store, Value, Version,
    Versions, limits,
};

use super::fingerprints::{self, Fingerprint};
use super::names::{files_of, folded, name_of};
use super::scan::{EntryFile, Scan, twice};
use super::summary::Editable;
use super::{Section, contents, tally};
use crate::args::Pack;
use crate::output::warn;
use crate::progress::{Bar, watch};
use crate::saves::{Saves, argument_for, slot_named};

/// Indented JSON is several times the size of its encoding.
const JSON_BYTES: u64 = 4 * limits::ENTRY_BYTES as u64;

/// Where the new save gets what its files do not say.
#[derive(Default)]
struct Base {
    versions: Option<Versions>,
    snapshot: Snapshot,
    /// The files were unpacked from `snapshot`. Otherwise it is the save that they replace.
    is_original: bool,
}

pub fn pack(saves: &Saves, args: &Pack) -> Result<String> {
    let (slot, scan) = (slot_named(&args.slot), Scan::of(&args.folder)?);
    check_files(&scan, &args.folder)?;
    let store = saves.write(args.packed)?;
    let base = match &scan.original {
        Some(path) => Base::original(&store, path)?,
        None => Base::replaced(&store, &slot)?,
    };
    let snapshot = store.compose(|draft| {
        base.stamp(draft, args.data_version)?;
        describe(draft, &scan, &base, &slot)?;
        Section::ALL
            .into_iter()
            .try_for_each(|section| fill(draft, section, &scan, &base))
    })?;
    if let Some(level) = snapshot.current_level()
        && snapshot.level_entry(level).is_none()
        && !(base.is_original && base.snapshot.current_level() == Some(level))
    {
        warn(format_args!(
            "the summary's level {level:?} has no file, so it starts as new"
        ));
    }
    let done = format!(
        "Packed {} to {slot}: {}",
        args.folder.display(),
        tally(&snapshot)
    );
    watch(&store, "Saving", move |store| {
        store
            .write(slot, &snapshot, IfExists::Replace)
            .map(|()| done)
    })
}

fn check_files(scan: &Scan, folder: &Path) -> Result<()> {
    if let Some(stray) = scan.strays.first() {
        let message = "an entry is a file named NAME.json or NAME.bin; rename this or move it away";
        return Err(Error::new(ErrorKind::Decode, message).in_file(stray));
    }
    if scan.entries.is_empty() && scan.summary.is_none() {
        let message = "there is nothing to pack: no summary.json, and no file in levels or globals";
        return Err(Error::new(ErrorKind::NotFound, message).in_file(folder));
    }
    for path in &scan.bystanders {
        warn(format_args!(
            "{} is no part of a save, and is left out",
            path.display()
        ));
    }
    Ok(())
}

impl Base {
    fn original(store: &Store, path: &Path) -> Result<Self> {
        let snapshot = store.inspect(Slot::Path(path.into()), |snapshot| Ok(snapshot.clone()))?;
        Ok(Self {
            versions: Some(snapshot.versions().clone()),
            snapshot,
            is_original: true,
        })
    }

    fn replaced(store: &Store, slot: &Slot) -> Result<Self> {
        let Some(info) = store.info(slot)? else {
            return Ok(Self::default());
        };
        let snapshot = store.inspect(slot, |snapshot| {
            snapshot.catalog_entry().map(Entry::bytes).transpose()?;
            Ok(snapshot.clone())
        });
        let snapshot = match snapshot {
            Err(error) if matches!(error.kind(), ErrorKind::Damaged | ErrorKind::Conflict) => {
                warn(format_args!(
                    "{slot} does not load, so any catalog in it is not carried over"
                ));
                Snapshot::default()
            }
            snapshot => snapshot?,
        };
        Ok(Self {
            versions: info.versions().cloned(),
            snapshot,
            is_original: false,
        })
    }

    fn stamp(&self, draft: &mut Draft, asked: Option<Version>) -> Result<()> {
        let mut versions = self.versions.clone().unwrap_or_default();
        match asked {
            Some(asked) if self.versions.is_none() => versions.data = asked,
            Some(asked) if asked != versions.data => {
                let message = format!(
                    "the save has data version {}, not {asked}; --data-version is for a hand-made \
                     folder and an empty slot",
                    versions.data
                );
                return Err(Error::new(ErrorKind::Usage, message));
            }
            _ => {}
        }
        draft.set_versions(versions);
        draft.set_catalog_entry(self.snapshot.catalog_entry().cloned());
        if self.is_original {
            draft.set_playthrough(self.snapshot.summary().playthrough());
        }
        Ok(())
    }
}

fn describe(draft: &mut Draft, scan: &Scan, base: &Base, slot: &Slot) -> Result<()> {
    let mut editable = match base.is_original {
        true => Editable::of(base.snapshot.summary())?,
        false => Editable::titled(argument_for(slot)),
    };
    let blame = |error: Error| error.in_file(scan.summary.as_deref().unwrap_or(Path::new("")));
    if let Some(path) = &scan.summary {
        editable.edit(&read(path, JSON_BYTES)?).map_err(blame)?;
    }
    let mut summary = editable.to_summary().map_err(blame)?;
    if let Some(path) = &scan.thumbnail {
        summary = summary.with_thumbnail(read(path, limits::ENTRY_BYTES as u64)?);
    }
    draft.set_summary(summary).map_err(blame)?;
    draft
        .set_current_level(editable.level.as_deref())
        .map_err(blame)
}

fn fill(draft: &mut Draft, section: Section, scan: &Scan, base: &Base) -> Result<()> {
    let files: Vec<_> = scan
        .entries
        .iter()
        .filter(|file| file.section == section)
        .collect();
    let earlier: HashMap<_, _> = section.entries(&base.snapshot).into_iter().collect();
    let (names, bar) = (names_for(&files, section, base)?, Bar::new("Packing"));
    let unedited = scan
        .fingerprints
        .as_deref()
        .map(fingerprints::read)
        .unwrap_or_default();
    for ((file, name), done) in files.iter().zip(names).zip(0..) {
        bar.set(done, files.len() as u64);
        let earlier = earlier.get(&*name).copied();
        let put =
            read_entry(file, earlier.filter(|_| base.is_original), &unedited).and_then(|entry| {
                // A level that the game has not visited since an update is still in its older shape.
                let entry = match earlier {
                    Some(earlier) => entry.with_version(earlier.version()),
                    None => entry,
                };
                match section {
                    Section::Globals => draft.put_entry(&name, entry),
                    Section::Levels => draft.put_level_entry(&name, entry),
                }
            });
        put.map_err(|error| error.in_file(&file.path))?;
    }
    Ok(())
}

/// The entry that each file stands for.
fn names_for(files: &[&EntryFile], section: Section, base: &Base) -> Result<Vec<String>> {
    let unpacked = match base.is_original {
        true => files_of(&base.snapshot, section),
        false => Vec::new(),
    };
    let unpacked: HashMap<_, _> = unpacked
        .iter()
        .map(|file| (folded(&file.stem), file))
        .collect();
    let stems: HashSet<_> = files.iter().map(|file| &file.stem).collect();
    let mut paths = HashMap::new();
    let name_for = |file: &&EntryFile| {
        let name = match unpacked.get(&folded(&file.stem)) {
            // A trip through another filesystem may have changed the case or the accents' form.
            Some(known) if known.stem == file.stem || !stems.contains(&known.stem) => {
                known.name.into()
            }
            _ => name_of(&file.stem),
        };
        match paths.insert(name.clone(), file.path.clone()) {
            Some(other) => {
                let what = format!("the {} {name:?}", section.noun());
                Err(twice(&what, &other, &file.path))
            }
            None => Ok(name),
        }
    };
    files.iter().map(name_for).collect()
}

/// JSON does not say how wide a number is, so an entry that was not edited keeps its own bytes.
fn read_entry(
    file: &EntryFile,
    original: Option<&Entry>,
    unedited: &HashSet<Fingerprint>,
) -> Result<Entry> {
    if !file.is_json {
        return Entry::from_bytes(read(&file.path, limits::ENTRY_BYTES as u64)?);
    }
    let json = read(&file.path, JSON_BYTES)?;
    let Some(original) = original.filter(|entry| entry.is_typed()) else {
        return Entry::from_value(&Value::from_json(&json)?);
    };
    if unedited.contains(&fingerprints::of(original, &json)) {
        return Ok(original.clone());
    }
    let value = Value::from_json(&json)?;
    match value.to_json()?.as_bytes() == contents(original)? {
        true => Ok(original.clone()),
        false => Entry::from_value(&value),
    }
}

pub fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let failed = |cause| Error::io("read", path, cause);
    let found = fs::metadata(path).map_err(failed)?;
    if !found.is_file() {
        return Err(Error::new(ErrorKind::Io, "it is not an ordinary file").in_file(path));
    }
    if found.len() > limit {
        let message = format!("it has {} bytes, and the limit is {limit}", found.len());
        return Err(Error::new(ErrorKind::TooLarge, message).in_file(path));
    }
    fs::read(path).map_err(failed)
}
