//! File formats, snapshots, and the commit that puts a snapshot in a folder. Knows nothing of games.

mod backup;
mod base;
mod blob;
mod bundle;
mod capture;
mod chunk;
mod commit;
mod delete;
mod entry;
mod files;
mod folder;
mod header;
mod index;
mod lineage;
mod lz4;
mod names;
mod record;
mod seal;
mod shelf;
mod snapshot;
mod staging;
mod summary;
mod survey;
mod version;
mod wire;

pub use capture::{Capture, Draft};
pub use commit::Layout;
pub use entry::Entry;
pub use snapshot::Snapshot;
pub use summary::{Playthrough, SaveKind, Summary};
pub use version::{Version, Versions};

pub(crate) use bundle::{read_bundle, write_bundle};

pub(crate) use files::Files;
pub(crate) use folder::Folder;
pub(crate) use lineage::RecordId;
pub(crate) use names::{folder_name, name_of_folder};
pub(crate) use record::{Loss, Record, damage};
pub(crate) use shelf::{Ids, Meter, Shelf};
pub(crate) use snapshot::Section;
pub(crate) use staging::Staging;
pub(crate) use survey::Survey;
