//! What the game's systems can see of the plugin, and where it calls them.

use bevy_ecs::resource::Resource;
use bevy_ecs::schedule::ScheduleLabel;
use hubsave::{Game, Progress, Store};

/// Runs once for a new game, before its first level: spawn the player here.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub struct StartGame;

/// Runs when nothing is stored for the level being entered: spawn its saved entities here.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub struct FirstVisit;

/// Runs after every travel and first visit, just before the checkpoint: place the player here.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub struct Arrive;

/// The store, the running game and the level in the world.
#[derive(Resource, Debug)]
pub struct Saves {
    store: Store,
    pub(crate) game: Option<Game>,
    pub(crate) level: Option<String>,
    pub(crate) previous_level: Option<String>,
    pub(crate) loading: Option<Progress>,
    pub(crate) is_idle: bool,
    pub(crate) is_held: bool,
}

impl Saves {
    pub(crate) fn new(store: Store) -> Self {
        Self {
            store,
            game: None,
            level: None,
            previous_level: None,
            loading: None,
            is_idle: true,
            is_held: false,
        }
    }

    /// The store, for a save menu. [`Store::background`] keeps its calls off the frame.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The running game as last recorded, or `None` before the first new game or load.
    pub fn game(&self) -> Option<&Game> {
        self.game.as_ref()
    }

    /// The level in the world. In [`FirstVisit`] and [`Arrive`] it is the one being entered.
    pub fn level(&self) -> Option<&str> {
        self.level.as_deref()
    }

    /// The level that the player came from, if the current one was entered by travel.
    pub fn previous_level(&self) -> Option<&str> {
        self.previous_level.as_deref()
    }

    /// How far the read has come, while a request is waiting for one.
    pub fn loading(&self) -> Option<Progress> {
        self.loading
    }

    /// Whether every request from before this frame had been answered and written when it began.
    pub fn is_idle(&self) -> bool {
        self.is_idle
    }

    /// Holds back the arrival's checkpoint and all requests until [`release`](Self::release).
    ///
    /// Call it in [`FirstVisit`] if the level takes several frames to spawn, so that half a level
    /// is never saved as the whole.
    pub fn hold(&mut self) {
        self.is_held = true;
    }

    /// Ends a [`hold`](Self::hold).
    pub fn release(&mut self) {
        self.is_held = false;
    }
}
