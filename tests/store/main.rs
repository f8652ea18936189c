//! The store and its games, used as an engine would, on real files in the temporary folder.

mod common;
mod playing;
