//! From a store into an engine's save folder.

use std::path::{Path, PathBuf};

use hubsave::{Error, ErrorKind, IfExists, Result, Slot, Store};

use crate::snapshot::{ORIGIN_ENTRY, take_apart};
use crate::{Origin, Save};

/// How to [`export`]. The default writes to the save's own number, and replaces nothing.
#[derive(Clone, Copy, Debug)]
pub struct ExportOptions {
    /// The engine's slot to write to, instead of the one that the save came from.
    pub number: Option<u8>,
    /// What to do when that slot of the engine's is occupied.
    pub if_exists: IfExists,
}

impl Default for ExportOptions {
    fn default() -> Self {
        Self {
            number: None,
            if_exists: IfExists::Refuse,
        }
    }
}

/// What an [`export`] wrote.
#[derive(Debug)]
#[non_exhaustive]
pub struct Exported {
    /// The engine's slot that now holds the save.
    pub origin: Origin,
    /// Its files.
    pub files: Vec<PathBuf>,
    /// The names of the entries that the engine has no file for. They are still in the store.
    pub left_out: Vec<String>,
}

/// Writes a slot that holds a vanilla save into an engine's save folder, as [`Save::write`] does.
///
/// # Errors
/// The slot cannot be read or is not a vanilla save, the engine has no such number, or as for
/// [`Save::write`]. The engine's slot holds what it held before.
pub fn export(
    store: &Store,
    slot: impl Into<Slot>,
    folder: impl AsRef<Path>,
    options: ExportOptions,
) -> Result<Exported> {
    let (save, left_out) = store.inspect(slot, |snapshot| {
        take_apart(snapshot)?.ok_or_else(|| {
            let cause = format!(
                "it is not a Doom, Heretic, Hexen or Strife save: it has no global {ORIGIN_ENTRY:?}"
            );
            Error::new(ErrorKind::NotFound, cause)
        })
    })?;
    let save: Save = match options.number {
        Some(number) if number != save.origin().number => save.renumbered(number)?,
        _ => save,
    };
    Ok(Exported {
        origin: save.origin(),
        files: save.write(folder, options.if_exists)?,
        left_out,
    })
}
