//! The one thread that does a store's work, in the order asked.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};

use super::pending::{Outcome, Pending, Unreported};
use crate::slot::Meter;
use crate::{Error, ErrorKind, Result, lock};

/// Past either bound, a caller waits for room.
const MOST_JOBS: usize = 4096;
const MOST_BYTES: usize = 24 << 20;

struct Job {
    bytes: usize,
    run: Box<dyn FnOnce() + Send>,
}

#[derive(Default)]
struct Queue {
    state: Mutex<State>,
    has_work: Condvar,
    has_finished: Condvar,
}

#[derive(Default)]
struct State {
    jobs: VecDeque<Job>,
    bytes: usize,
    submitted: u64,
    finished: u64,
    is_stopping: bool,
}

impl State {
    fn is_full(&self) -> bool {
        self.jobs.len() >= MOST_JOBS || self.bytes >= MOST_BYTES
    }
}

impl Queue {
    fn wait_while(
        &self,
        signal: &Condvar,
        test: impl FnMut(&mut State) -> bool,
    ) -> MutexGuard<'_, State> {
        signal
            .wait_while(lock(&self.state), test)
            .unwrap_or_else(PoisonError::into_inner)
    }

    fn work(&self) {
        loop {
            let idle = |state: &mut State| state.jobs.is_empty() && !state.is_stopping;
            let Some(job) = self.wait_while(&self.has_work, idle).jobs.pop_front() else {
                return;
            };
            let _ = catch_unwind(AssertUnwindSafe(job.run));
            let mut state = lock(&self.state);
            state.bytes -= job.bytes;
            state.finished += 1;
            drop(state);
            self.has_finished.notify_all();
        }
    }
}

pub(super) struct Writer {
    queue: Arc<Queue>,
    /// `None` on wasm, where work runs inline.
    thread: Option<JoinHandle<()>>,
    meter: Arc<Meter>,
    unreported: Arc<Unreported>,
}

impl Writer {
    pub fn start(meter: Arc<Meter>) -> Result<Self> {
        let queue = Arc::<Queue>::default();
        let thread = cfg!(not(target_family = "wasm")).then(|| {
            let queue = queue.clone();
            thread::Builder::new()
                .name("hubsave".into())
                .spawn(move || queue.work())
        });
        let thread = thread
            .transpose()
            .map_err(|cause| Error::io("start the writer's thread", "", cause))?;
        Ok(Self {
            queue,
            thread,
            meter,
            unreported: Arc::default(),
        })
    }

    /// Whether this thread is the writer, for which waiting on the queue would be waiting on itself.
    fn is_here(&self) -> bool {
        self.thread
            .as_ref()
            .is_none_or(|writer| writer.thread().id() == thread::current().id())
    }

    /// Queues `work`, which holds `bytes` in memory. `after` runs once its result is out.
    pub fn submit<T: Send + 'static>(
        &self,
        bytes: usize,
        work: impl FnOnce() -> Result<T> + Send + 'static,
        after: impl FnOnce() + Send + 'static,
    ) -> Pending<T> {
        let outcome = Outcome::new(&self.meter, &self.unreported);
        let pending = Pending(outcome.clone());
        let run = move || {
            outcome.start();
            let panicked = |_| {
                Err(Error::new(
                    ErrorKind::Usage,
                    "code running on the store's writer panicked",
                ))
            };
            outcome.finish(catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(panicked));
            drop(outcome);
            after();
        };
        if self.is_here() {
            run();
        } else {
            let mut state = self
                .queue
                .wait_while(&self.queue.has_finished, |state| state.is_full());
            state.bytes += bytes;
            state.submitted += 1;
            state.jobs.push_back(Job {
                bytes,
                run: Box::new(run),
            });
            drop(state);
            self.queue.has_work.notify_one();
        }
        pending
    }

    pub fn is_full(&self) -> bool {
        lock(&self.queue.state).is_full()
    }

    /// Waits for everything queued so far.
    pub fn catch_up(&self) {
        if !self.is_here() {
            let goal = lock(&self.queue.state).submitted;
            drop(
                self.queue
                    .wait_while(&self.queue.has_finished, |state| state.finished < goal),
            );
        }
    }

    /// Reports, once, the failures that nobody waited for.
    pub fn report_earlier(&self) -> Result<()> {
        lock(&self.unreported)
            .take()
            .map_or(Ok(()), |(first, count)| {
                Err(Error::from_earlier(first, count))
            })
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        lock(&self.queue.state).is_stopping = true;
        self.queue.has_work.notify_one();
        if !self.is_here()
            && let Some(thread) = self.thread.take()
        {
            let _ = thread.join();
        }
    }
}
