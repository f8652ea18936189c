//! What a load found.

use super::{ContentChanges, Update};
use crate::Versions;

/// How a save differed from the game that loaded it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The versions that the save was stored with.
    pub saved: Versions,
    /// How this release compares with the one that saved, and what is new since.
    pub update: Update,
    /// Each kind of content whose ids have changed.
    pub content: Vec<ContentChanges>,
    /// The mods that the save records and the game lacks. Their entries are carried unchanged.
    pub absent_mods: Vec<String>,
    /// Whether this is a [prescan](crate::Store::prescan), whose result no game is started from.
    pub is_prescan: bool,
}
