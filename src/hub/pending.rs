//! The handle to work that the writer has yet to finish.

use std::sync::{Arc, Condvar, Mutex, PoisonError};

use crate::slot::Meter;
use crate::{Error, Result, lock};

/// Work on the store's writer, such as a save. Ask each frame whether it [`is_done`](Self::is_done),
/// or [`wait`](Self::wait) for it.
///
/// Dropping this does not cancel the work. If it then fails, the store's next recording call says so
/// with [`ErrorKind::EarlierFailure`](crate::ErrorKind::EarlierFailure).
#[must_use = "only `wait` says whether the work succeeded"]
pub struct Pending<T = ()>(pub(super) Arc<Outcome<T>>);

/// How far some work has come, in stored bytes. The total grows if more work turns up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    /// Bytes dealt with.
    pub done: u64,
    /// Bytes known of so far: 0 until the work starts.
    pub total: u64,
}

/// The first failure that nobody waited for, and how many there have been.
pub(super) type Unreported = Mutex<Option<(Error, usize)>>;

pub(super) struct Outcome<T> {
    stage: Mutex<Stage<T>>,
    finished: Condvar,
    meter: Arc<Meter>,
    unreported: Arc<Unreported>,
}

enum Stage<T> {
    Queued,
    Running,
    Finished(Result<T>, Progress),
}

impl<T> Outcome<T> {
    pub fn new(meter: &Arc<Meter>, unreported: &Arc<Unreported>) -> Arc<Self> {
        let (meter, unreported) = (meter.clone(), unreported.clone());
        Arc::new(Self {
            stage: Mutex::new(Stage::Queued),
            finished: Condvar::new(),
            meter,
            unreported,
        })
    }

    pub fn start(&self) {
        self.meter.reset();
        *lock(&self.stage) = Stage::Running;
    }

    pub fn finish(&self, result: Result<T>) {
        *lock(&self.stage) = Stage::Finished(result, self.reading());
        self.finished.notify_one();
    }

    fn reading(&self) -> Progress {
        let (done, total) = self.meter.done_and_total();
        Progress { done, total }
    }
}

impl<T> Drop for Outcome<T> {
    fn drop(&mut self) {
        if let Stage::Finished(Err(error), _) = &*lock(&self.stage) {
            lock(&self.unreported)
                .get_or_insert_with(|| (error.clone(), 0))
                .1 += 1;
        }
    }
}

impl<T> Pending<T> {
    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_done(&self) -> bool {
        matches!(*lock(&self.0.stage), Stage::Finished(..))
    }

    /// How far the work has come.
    pub fn progress(&self) -> Progress {
        match *lock(&self.0.stage) {
            Stage::Queued => Progress::default(),
            Stage::Running => self.0.reading(),
            Stage::Finished(_, progress) => progress,
        }
    }

    /// Blocks until the work is done. For a save, `Ok` means that it would survive a power cut.
    ///
    /// # Errors
    /// The work's own. After a failed save, the slot holds the snapshot that it held before, or
    /// the whole new one if the disk would not even let the save be taken back.
    pub fn wait(self) -> Result<T> {
        let mut stage = lock(&self.0.stage);
        loop {
            match std::mem::replace(&mut *stage, Stage::Queued) {
                Stage::Finished(result, _) => return result,
                unfinished => *stage = unfinished,
            }
            stage = self
                .0
                .finished
                .wait(stage)
                .unwrap_or_else(PoisonError::into_inner);
        }
    }
}

impl<T> std::fmt::Debug for Pending<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Pending")
            .field("is_done", &self.is_done())
            .finish()
    }
}
