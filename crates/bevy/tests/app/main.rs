//! The plugin in a real `App`.

mod common;
mod failures;
mod frames;
mod playing;
mod references;
mod stored;
