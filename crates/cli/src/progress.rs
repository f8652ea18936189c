//! The progress bar. It appears only on a terminal, and only once the work has taken a while.

use std::io::IsTerminal;
use std::time::Duration;

use hubsave::{Result, Store};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

const QUIET_TIME: Duration = Duration::from_millis(250);
const POLL_TIME: Duration = Duration::from_millis(5);

/// Cleared when dropped.
pub struct Bar(ProgressBar);

impl Bar {
    pub fn new(label: &'static str) -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent:>3}%");
        let bar = ProgressBar::hidden().with_style(style.expect("the template is valid"));
        Self(
            bar.with_message(label)
                .with_finish(ProgressFinish::AndClear),
        )
    }

    pub fn set(&self, done: u64, total: u64) {
        self.0.set_length(total.max(1));
        self.0.set_position(done);
        if self.0.is_hidden() && self.0.elapsed() > QUIET_TIME {
            self.0.set_draw_target(ProgressDrawTarget::stderr());
        }
    }
}

/// Runs one of the store's calls under a bar.
pub fn watch<T: Send + 'static>(
    store: &Store,
    label: &'static str,
    work: impl FnOnce(&Store) -> Result<T> + Send + 'static,
) -> Result<T> {
    let (pending, bar) = (store.background(work), Bar::new(label));
    while std::io::stderr().is_terminal() && !pending.is_done() {
        let progress = pending.progress();
        bar.set(progress.done, progress.total);
        std::thread::sleep(POLL_TIME);
    }
    pending.wait()
}
