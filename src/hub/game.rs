//! A playthrough in progress.

use std::mem::replace;
use std::ops::Deref;
use std::sync::Arc;
use std::time::Duration;

use super::pending::Pending;
use super::place::{Profile, Slot};
use super::reading::Loaded;
use super::root::Root;
use super::store::Store;
use crate::evolve::Report;
use crate::slot::{Section, Shelf};
use crate::{Capture, Entry, Playthrough, Result, SaveKind, Snapshot, Summary};

/// A playthrough in progress: every level as the player left it, and the globals as last recorded.
///
/// Read it as a [`Snapshot`]. Change it with the recording calls, which each take a function that
/// fills a [`Capture`]. Apart from [`save_blocking`](Self::save_blocking), they do no disk I/O on the
/// caller's thread, and wait only if the store [`is_busy`](Store::is_busy).
///
/// # Errors of recording calls
/// If the capture fails or a name is invalid, nothing has changed.
/// [`EarlierFailure`](crate::ErrorKind::EarlierFailure) is different: the call took effect, and it
/// reports an earlier write that nobody waited for.
///
/// A clone is cheap, and goes its own way in the same playthrough.
#[derive(Clone)]
pub struct Game {
    // Before `store`, so that the staged files are unused by the time that the store closes.
    snapshot: Snapshot,
    reborn: Option<Snapshot>,
    /// The play time at some moment, and the steady clock at the same one.
    played: (Duration, Duration),
    was_interrupted: bool,
    report: Option<Arc<Report>>,
    store: Store,
}

/// What a recording call leaves for the writer.
struct Recorded {
    snapshot: Snapshot,
    bytes: usize,
    leftovers: Leftovers,
}

/// The memory that a recording call is done with. Giving it back can take longer than the call.
struct Leftovers {
    out_of_play: Vec<Entry>,
    replaced: Vec<Snapshot>,
}

impl Game {
    pub(super) fn start(store: &Store, snapshot: Snapshot) -> Self {
        let played = (snapshot.summary.play_time(), store.root.clock.steady());
        Self {
            snapshot,
            reborn: None,
            played,
            was_interrupted: false,
            report: None,
            store: store.without_finisher(),
        }
    }

    pub(super) fn loaded(store: &Store, loaded: Loaded) -> Self {
        let reborn = store.root.config.reborn.then(|| loaded.snapshot.clone());
        Self {
            reborn,
            was_interrupted: loaded.was_interrupted,
            report: Some(Arc::new(loaded.report)),
            ..Self::start(store, loaded.snapshot)
        }
    }

    /// The playthrough that this game's saves belong to.
    pub fn playthrough(&self) -> Playthrough {
        self.snapshot.summary.playthrough
    }

    /// Whether the slot that this was loaded from held a later save that was cut short.
    pub fn was_interrupted(&self) -> bool {
        self.was_interrupted
    }

    /// How the save that this was loaded from differed from the game. `None` for a new game.
    pub fn report(&self) -> Option<&Report> {
        self.report.as_deref()
    }

    /// Records the level that the player is leaving, to be found as it was on the next visit.
    ///
    /// Nothing is durable until the next arrival, checkpoint or save.
    pub fn stage(&mut self, capture: impl FnOnce(&mut Capture) -> Result<()>) -> Result<()> {
        let Recorded {
            bytes, leftovers, ..
        } = self.record(false, capture)?;
        drop(
            self.store
                .writer
                .submit(bytes, || Ok(()), self.release(leftovers)),
        );
        self.store.writer.report_earlier()
    }

    /// Records that the player has been placed in `level`, and makes that a [`checkpoint`](Self::checkpoint).
    pub fn arrive(
        &mut self,
        level: &str,
        capture: impl FnOnce(&mut Capture) -> Result<()>,
    ) -> Result<()> {
        self.checkpoint(|c| {
            c.move_player(Some(level))?;
            capture(c)
        })
    }

    /// Records the moment to [`respawn`](Self::respawn) at, and writes it to the reborn slot in the
    /// background, to [`resume`](Store::resume) from. With reborn off, it only records.
    pub fn checkpoint(&mut self, capture: impl FnOnce(&mut Capture) -> Result<()>) -> Result<()> {
        let is_kept = self.store.root.config.reborn;
        let mut recorded = self.record_save(
            Summary::default().with_kind(SaveKind::Auto),
            is_kept,
            capture,
        )?;
        let earlier = replace(&mut self.reborn, is_kept.then(|| self.snapshot.clone()));
        recorded.leftovers.replaced.extend(earlier);
        drop(self.queue(
            recorded,
            move |root, shelf, profile, snapshot| match is_kept {
                true => save_to(Slot::Reborn)(root, shelf, profile, snapshot),
                false => Ok(()),
            },
        ));
        self.store.writer.report_earlier()
    }

    /// Records the game and saves it to `slot` in the background, replacing what is there.
    ///
    /// The save has happened only once the result [`wait`](Pending::wait)s with `Ok`. A slot from a
    /// newer game is never replaced; one in conflict or in an older shape is backed up first.
    pub fn save(
        &mut self,
        slot: &str,
        summary: Summary,
        capture: impl FnOnce(&mut Capture) -> Result<()>,
    ) -> Result<Pending> {
        let slot = Slot::from(slot);
        slot.check_name()?;
        let recorded = self.record_save(summary, true, capture)?;
        let saving = self.queue(recorded, save_to(slot));
        self.store.writer.report_earlier().map(|()| saving)
    }

    /// As [`save`](Self::save), but returns when the save is durable, having done the work on this thread.
    ///
    /// If the save fails, the slot holds what it held before.
    pub fn save_blocking(
        &mut self,
        slot: &str,
        summary: Summary,
        capture: impl FnOnce(&mut Capture) -> Result<()>,
    ) -> Result<()> {
        let slot = Slot::from(slot);
        slot.check_name()?;
        let Recorded {
            snapshot,
            bytes,
            mut leftovers,
        } = self.record_save(summary, true, capture)?;
        leftovers.replaced.clear();
        let saved = self
            .store
            .in_turn(|root, shelf| save_to(slot)(root, shelf, &self.store.profile, snapshot));
        if !leftovers.out_of_play.is_empty() {
            drop(
                self.store
                    .writer
                    .submit(bytes, || Ok(()), self.release(leftovers)),
            );
        }
        saved.and_then(|()| self.store.writer.report_earlier())
    }

    /// As [`save`](Self::save), to the oldest slot of the ring `auto-1`, `auto-2` and so on. The result
    /// is that slot's name.
    ///
    /// The ring moves on only after success. It steps over a slot that holds anything but an
    /// autosave that this game would load. Before it replaces the latest save of another
    /// playthrough, it copies that to the [`backups`](Store::backups).
    pub fn autosave(
        &mut self,
        summary: Summary,
        capture: impl FnOnce(&mut Capture) -> Result<()>,
    ) -> Result<Pending<String>> {
        let recorded = self.record_save(summary.with_kind(SaveKind::Auto), true, capture)?;
        let saving = self.queue(recorded, |root, shelf, profile, snapshot| {
            let name = root.next_autosave(profile)?;
            let slot = Slot::from(&name);
            root.keep_displaced(shelf, profile, &slot, snapshot.summary.playthrough)
                .map_err(slot.blame())?;
            save_to(slot)(root, shelf, profile, snapshot).map(|()| name)
        });
        self.store.writer.report_earlier().map(|()| saving)
    }

    /// This game as it was at its last arrival, checkpoint or load, with its play time still running.
    ///
    /// `None` if there has been none, if reborn is off, or if the playthrough has been erased.
    /// Touches no file, and leaves this game as it is.
    #[must_use = "the reborn game is returned, and this one is unchanged"]
    pub fn respawn(&self) -> Option<Game> {
        self.store.root.refuse_if_erased(self.playthrough()).ok()?;
        Some(Self {
            snapshot: self.reborn.clone()?,
            ..self.clone()
        })
    }

    /// Applies a capture, whole or not at all.
    fn record(
        &mut self,
        keeps_current: bool,
        capture: impl FnOnce(&mut Capture) -> Result<()>,
    ) -> Result<Recorded> {
        let mut next = Capture::new(self.snapshot.clone());
        capture(&mut next)?;
        let (snapshot, fresh) = next.finish();

        let bytes = fresh
            .iter()
            .map(|(_, _, entry)| entry.size() as usize)
            .fold(0, usize::saturating_add);
        let stays = |section, name: &str| {
            section != Section::Level || (keeps_current && snapshot.is_in_play(section, name))
        };
        let leaving = fresh
            .into_iter()
            .filter(|(section, name, _)| !stays(*section, name));
        let left = self
            .snapshot
            .current_level()
            .filter(|&level| snapshot.current_level() != Some(level));
        let left = left.and_then(|level| snapshot.level_entry(level).cloned());
        let out_of_play = leaving.map(|(_, _, entry)| entry).chain(left).collect();

        let replaced = vec![replace(&mut self.snapshot, snapshot.clone())];
        self.snapshot.drop_thumbnail();
        Ok(Recorded {
            snapshot,
            bytes,
            leftovers: Leftovers {
                out_of_play,
                replaced,
            },
        })
    }

    /// Applies a capture, and stamps the result with the time.
    fn record_save(
        &mut self,
        summary: Summary,
        is_written: bool,
        capture: impl FnOnce(&mut Capture) -> Result<()>,
    ) -> Result<Recorded> {
        let root = &self.store.root;
        if is_written {
            root.refuse_if_read_only()?;
            root.refuse_if_erased(self.playthrough())?;
        }
        let (now, steady) = (root.clock.now(), root.clock.steady());
        let (played, then) = self.played;
        let play_time = summary
            .play_time
            .unwrap_or(played.saturating_add(steady.saturating_sub(then)));
        let recorded = self.record(true, |c| {
            c.describe(summary.with_play_time(play_time))?;
            c.stamp(now);
            capture(c)
        })?;
        self.played = (play_time, steady);
        Ok(recorded)
    }

    fn queue<T: Send + 'static>(
        &self,
        Recorded {
            snapshot,
            bytes,
            leftovers,
        }: Recorded,
        work: impl FnOnce(&Root, &mut Shelf, &Profile, Snapshot) -> Result<T> + Send + 'static,
    ) -> Pending<T> {
        let (root, profile) = (self.store.root.clone(), self.store.profile.clone());
        let work = move || root.with_shelf(|shelf| work(&root, shelf, &profile, snapshot));
        self.store
            .writer
            .submit(bytes, work, self.release(leftovers))
    }

    fn release(&self, leftovers: Leftovers) -> impl FnOnce() + Send + use<> {
        let staging = self.store.root.staging.clone();
        move || {
            drop(leftovers.replaced);
            let mut batch = staging.batch();
            leftovers
                .out_of_play
                .into_iter()
                .for_each(|entry| batch.spill(&entry));
            drop(batch);
            staging.sweep();
        }
    }
}

fn save_to(slot: Slot) -> impl FnOnce(&Root, &mut Shelf, &Profile, Snapshot) -> Result<()> {
    move |root, shelf, profile, snapshot| {
        root.save(shelf, profile, &slot, snapshot)
            .map_err(slot.blame())
    }
}

impl Deref for Game {
    type Target = Snapshot;

    fn deref(&self) -> &Snapshot {
        &self.snapshot
    }
}

impl std::fmt::Debug for Game {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Game").field(&self.snapshot).finish()
    }
}
