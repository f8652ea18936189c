//! Versions, migrations and the content catalog: how a save follows a game that changes.

use std::sync::Arc;

use crate::slot::{Snapshot, Staging, Version, Versions};
use crate::{Error, ErrorKind, Result};

/// What shape this build of the game expects of one kind of data: its slots, or one document.
#[derive(Clone, Default)]
pub(crate) struct Rules {
    pub version: Version,
    /// A tool takes every snapshot as it is stored.
    pub any_version: bool,
}

impl Rules {
    /// The empty snapshot that a new game or document starts from.
    pub fn blank(&self) -> Snapshot {
        let mut blank = Snapshot::default();
        Arc::make_mut(&mut blank.versions).data = self.version;
        blank
    }

    /// Refuses data that only a later build understands. It is neither loaded nor replaced.
    pub fn refuse_newer(&self, saved: &Versions) -> Result<()> {
        if self.any_version || saved.data <= self.version {
            return Ok(());
        }
        let (saved, current) = (saved.data, self.version);
        let message = format!(
            "the save has data version {saved} and this game reads up to {current}; update the game"
        );
        Err(Error::new(ErrorKind::DataTooNew, message))
    }

    /// Brings a loaded snapshot to the current shape.
    pub fn upgrade(&self, mut snapshot: Snapshot, _staging: &Arc<Staging>) -> Result<Snapshot> {
        if !self.any_version {
            Arc::make_mut(&mut snapshot.versions).data = self.version;
        }
        Ok(snapshot)
    }
}
