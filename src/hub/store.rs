//! Opening a store, starting games from it, and closing it.

use std::sync::Arc;

use super::config::Config;
use super::game::Game;
use super::pending::Pending;
use super::place::{Profile, Slot};
use super::reading::if_found;
use super::root::Root;
use super::writer::Writer;
use crate::slot::Shelf;
use crate::{Playthrough, Result};

/// A game's save folder. Clones share it, on any thread.
///
/// Calls take effect in the order made. Those that return no [`Pending`] first wait for the saves
/// under way, and then use the disk on the caller's thread; [`background`](Self::background) moves
/// any of them off it.
///
/// Dropping the last clone finishes the queued saves. The folder stays locked until its games have
/// been dropped too, or until [`close`](Self::close).
#[derive(Clone)]
pub struct Store {
    // Dropped in this order: the queue empties, the writer stops, and the lock goes last.
    pub(super) _finisher: Option<Arc<Finisher>>,
    pub(super) writer: Arc<Writer>,
    pub(super) root: Arc<Root>,
    pub(super) profile: Arc<Profile>,
}

/// Held only by the game's own handles. Queued work holds the writer too, so the writer's drop
/// could come too late.
pub(super) struct Finisher(Arc<Writer>);

impl Drop for Finisher {
    fn drop(&mut self) {
        self.0.catch_up();
    }
}

impl Store {
    /// Opens the save folder, creating it if need be, and locks it against other writers.
    ///
    /// # Errors
    /// [`InUse`](crate::ErrorKind::InUse) if another store has it; or the configuration is wrong, or
    /// the folder cannot be made. No save has been touched.
    pub fn open(config: Config) -> Result<Self> {
        let root = Arc::new(Root::open(config)?);
        let writer = Arc::new(Writer::start(root.meter.clone())?);
        let profile = Arc::new(Profile::new(&root.path, None));
        Ok(Self {
            _finisher: Some(Arc::new(Finisher(writer.clone()))),
            writer,
            root,
            profile,
        })
    }

    /// The folder that holds `slots/`, `local/` and `backups/`.
    pub fn path(&self) -> &std::path::Path {
        &self.root.path
    }

    /// Starts a new playthrough, with no entries. Touches no file and no other game.
    pub fn new_game(&self) -> Game {
        let mut snapshot = self.root.config.rules.blank();
        snapshot.summary.playthrough = Playthrough(self.root.ids.for_playthrough());
        Game::start(self, snapshot)
    }

    /// Loads a slot as a new [`Game`], which no longer needs the slot. Changes no slot and no other game.
    ///
    /// Every file is checked, and the data is migrated. Levels are decoded only when asked for.
    ///
    /// # Errors
    /// [`NotFound`](crate::ErrorKind::NotFound) for an empty slot; or the slot is damaged, in
    /// conflict, too new, too old or unreadable, or a step, remapping or hook fails.
    pub fn load(&self, slot: impl Into<Slot>) -> Result<Game> {
        Ok(Game::loaded(self, self.load_current(&slot.into())?))
    }

    /// Loads the last arrival or checkpoint, as after a crash. `None` if there has been none, or if
    /// reborn is off.
    ///
    /// Saving and loading leave the reborn slot alone, so it may be older than the
    /// [`newest`](Self::newest) save, or of another playthrough.
    ///
    /// # Errors
    /// As [`load`](Self::load).
    pub fn resume(&self) -> Result<Option<Game>> {
        if self.root.config.reborn {
            if_found(self.load(Slot::Reborn))
        } else {
            Ok(None)
        }
    }

    /// Runs `work` on the writer's thread, after the saves under way, and returns at once.
    ///
    /// The calls that `work` makes take this call's place in the order, ahead of any made since.
    ///
    /// ```
    /// # use hubsave::{Config, Store, Summary};
    /// # let store = Store::open(Config::in_memory())?;
    /// # store.new_game().save_blocking("quick", Summary::default(), |c| c.put("gold", &7))?;
    /// let loading = store.background(|store| store.load("quick"));
    /// while !loading.is_done() {
    ///     // Draw a frame, with loading.progress().
    /// }
    /// assert_eq!(loading.wait()?.get("gold")?, Some(7));
    /// # Ok::<(), hubsave::Error>(())
    /// ```
    pub fn background<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Store) -> Result<T> + Send + 'static,
    ) -> Pending<T> {
        let (store, staging) = (self.without_finisher(), self.root.staging.clone());
        self.writer
            .submit(0, move || work(&store), move || staging.sweep())
    }

    /// Whether the queue is full, so that staging, arriving or saving now would wait for the disk.
    ///
    /// It holds 24 MiB of captured data, or 4,096 calls.
    pub fn is_busy(&self) -> bool {
        self.writer.is_full()
    }

    /// Waits until everything asked for so far is done.
    ///
    /// # Errors
    /// [`EarlierFailure`](crate::ErrorKind::EarlierFailure) if a write that nobody waited for failed.
    pub fn flush(&self) -> Result<()> {
        self.writer.catch_up();
        self.writer.report_earlier()
    }

    /// Finishes the queue and releases the lock. This store's clones and games can no longer save.
    ///
    /// # Errors
    /// As [`flush`](Self::flush), which dropping the store has no way to report. It is closed anyway.
    pub fn close(self) -> Result<()> {
        let finished = self.flush();
        self.root.close();
        finished
    }

    pub(super) fn without_finisher(&self) -> Self {
        Self {
            _finisher: None,
            ..self.clone()
        }
    }

    /// Runs `work` on this thread, once everything asked for before it is done.
    pub(super) fn in_turn<T>(
        &self,
        work: impl FnOnce(&Root, &mut Shelf) -> Result<T>,
    ) -> Result<T> {
        self.writer.catch_up();
        let result = self.root.with_shelf(|shelf| work(&self.root, shelf));
        self.root.staging.sweep();
        result
    }
}

impl std::fmt::Debug for Store {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Store").field(&self.profile.slots).finish()
    }
}
