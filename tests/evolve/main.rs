//! Saves that follow a game from release to release.

mod audit;
mod common;
mod content;
mod edits;
mod hook;
mod json;
mod ladder;
mod manifest;
mod mods;
mod originals;
mod steps;
