//! The time of day, for summaries, and a steady time, for play time.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

#[derive(Clone)]
pub(super) enum Clock {
    System { opened: Instant },
    Supplied(Arc<dyn Fn() -> SystemTime + Send + Sync>),
}

impl Clock {
    pub fn now(&self) -> SystemTime {
        match self {
            Self::System { .. } => SystemTime::now(),
            Self::Supplied(now) => now(),
        }
    }

    pub fn since_epoch(&self) -> Duration {
        self.now()
            .duration_since(SystemTime::UNIX_EPOCH)
            .unwrap_or_default()
    }

    /// Time from some fixed moment. The system's does not jump when the player sets the date.
    pub fn steady(&self) -> Duration {
        match self {
            Self::System { opened } => opened.elapsed(),
            Self::Supplied(_) => self.since_epoch(),
        }
    }
}
