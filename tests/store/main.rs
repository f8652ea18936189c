//! The store and its games, used as an engine would, on real files in the temporary folder.

mod autosaves;
mod common;
mod hexen;
mod names;
mod opening;
mod playing;
mod profiles;
mod slots;
