//! A save as a folder of files to edit.
//!
//! `unpack` leaves a bundle of the save beside the files. From it `pack` takes all that the files
//! cannot say: version stamps, the catalog, exact names, and the exact bytes of unedited entries.

mod fingerprints;
mod names;
mod pack;
mod scan;
mod summary;
mod unpack;

pub use pack::pack;
pub use unpack::unpack;

use hubsave::{Entry, Error, Snapshot};

const SUMMARY: &str = "summary.json";
const THUMBNAIL: &str = "thumbnail.bin";
const ORIGINAL: &str = "original.hubsave";
const FINGERPRINTS: &str = "original.hashes";

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Section {
    Globals,
    Levels,
}

impl Section {
    const ALL: [Self; 2] = [Self::Globals, Self::Levels];

    fn folder(self) -> &'static str {
        match self {
            Self::Globals => "globals",
            Self::Levels => "levels",
        }
    }

    fn noun(self) -> &'static str {
        self.folder().trim_end_matches('s')
    }

    fn entries(self, snapshot: &Snapshot) -> Vec<(&str, &Entry)> {
        match self {
            Self::Globals => snapshot.globals().collect(),
            Self::Levels => snapshot.levels().collect(),
        }
    }

    fn blame(self, name: &str) -> impl Fn(Error) -> Error {
        move |error| error.context(format_args!("{} {name:?}", self.noun()))
    }
}

/// What an entry's file holds.
fn contents(entry: &Entry) -> hubsave::Result<Vec<u8>> {
    match entry.is_typed() {
        true => Ok(entry.decode::<hubsave::Value>()?.to_json()?.into_bytes()),
        false => entry.bytes(),
    }
}

/// "2 levels and 1 global".
fn tally(snapshot: &Snapshot) -> String {
    let count = crate::output::count;
    let (levels, globals) = (snapshot.levels().count(), snapshot.globals().count());
    format!(
        "{} and {}",
        count(levels, "level"),
        count(globals, "global")
    )
}
