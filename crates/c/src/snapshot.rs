//! Reading levels and globals.

use std::ffi::c_void;

use hubsave::{Entry, Error, ErrorKind, Result, Snapshot};

use crate::archive::{self, hubsave_sync_fn};
use crate::ffi::{CText, given, hubsave_bytes, hubsave_texts, make_view};
use crate::status::{guard, hubsave_status};

fn found<T>(value: Option<T>, noun: &str, name: &str) -> Result<T> {
    value.ok_or_else(|| Error::new(ErrorKind::NotFound, format!("there is no {noun} {name:?}")))
}

fn load(
    entry: Option<&Entry>,
    noun: &str,
    name: &str,
    sync: hubsave_sync_fn,
    user: *mut c_void,
) -> Result<()> {
    archive::load_entry(found(entry, noun, name)?, sync, user)
        .map_err(|error| error.context(format_args!("{noun} {name:?}")))
}

/// Loads a global through `sync`. `HUBSAVE_NOT_FOUND` means that there is none of that name.
///
/// After any other failure, part of what `user` points to may have been written. So load into
/// scratch memory, and adopt it on success.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_get(
    snapshot: Option<&Snapshot>,
    name: CText,
    sync: hubsave_sync_fn,
    user: *mut c_void,
) -> hubsave_status {
    guard(|| {
        let (snapshot, name) = (given(snapshot, "snapshot")?, name.name()?);
        load(snapshot.get_entry(name), "global", name, sync, user)
    })
}

/// As `hubsave_get`, for a level as it was left. `HUBSAVE_NOT_FOUND` means a first visit.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_get_level(
    snapshot: Option<&Snapshot>,
    name: CText,
    sync: hubsave_sync_fn,
    user: *mut c_void,
) -> hubsave_status {
    guard(|| {
        let (snapshot, name) = (given(snapshot, "snapshot")?, name.name()?);
        load(snapshot.level_entry(name), "level", name, sync, user)
    })
}

/// Reads a global of raw bytes. `HUBSAVE_NOT_FOUND` means that there is none of that name.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_get_bytes(
    snapshot: Option<&Snapshot>,
    name: CText,
    bytes: Option<&mut *const hubsave_bytes>,
) -> hubsave_status {
    make_view(bytes, |keep| {
        let (snapshot, name) = (given(snapshot, "snapshot")?, name.name()?);
        Ok(keep.bytes(found(snapshot.get_bytes(name)?, "global", name)?))
    })
}

/// Reads a level of raw bytes. `HUBSAVE_NOT_FOUND` means a first visit.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_get_level_bytes(
    snapshot: Option<&Snapshot>,
    name: CText,
    bytes: Option<&mut *const hubsave_bytes>,
) -> hubsave_status {
    make_view(bytes, |keep| {
        let (snapshot, name) = (given(snapshot, "snapshot")?, name.name()?);
        Ok(keep.bytes(found(snapshot.level_bytes(name)?, "level", name)?))
    })
}

/// The data version that wrote a global, or 0 if there is none of that name.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_global_version(snapshot: Option<&Snapshot>, name: CText) -> u32 {
    version_of(snapshot.and_then(|snapshot| snapshot.get_entry(name.name().ok()?)))
}

/// The data version that wrote a level, or 0 if there is none of that name. A level that was
/// carried along unvisited keeps its own.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_level_version(snapshot: Option<&Snapshot>, name: CText) -> u32 {
    version_of(snapshot.and_then(|snapshot| snapshot.level_entry(name.name().ok()?)))
}

fn version_of(entry: Option<&Entry>) -> u32 {
    entry.map_or(0, |entry| entry.version().parts()[0])
}

/// Gives the name of the level that the player is in. `HUBSAVE_NOT_FOUND` before any arrival.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_current_level(
    snapshot: Option<&Snapshot>,
    name: Option<&mut *const hubsave_bytes>,
) -> hubsave_status {
    make_view(name, |keep| {
        let level = given(snapshot, "snapshot")?.current_level();
        let level = level.map(|level| keep.bytes(level));
        level.ok_or_else(|| Error::new(ErrorKind::NotFound, "the player is in no level"))
    })
}

/// Lists the globals, sorted.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_globals(
    snapshot: Option<&Snapshot>,
    names: Option<&mut *const hubsave_texts>,
) -> hubsave_status {
    make_view(names, |keep| {
        Ok(keep.texts(given(snapshot, "snapshot")?.globals().map(|(name, _)| name)))
    })
}

/// Lists the levels, sorted.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_levels(
    snapshot: Option<&Snapshot>,
    names: Option<&mut *const hubsave_texts>,
) -> hubsave_status {
    make_view(names, |keep| {
        Ok(keep.texts(given(snapshot, "snapshot")?.levels().map(|(name, _)| name)))
    })
}
