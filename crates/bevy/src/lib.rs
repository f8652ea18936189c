//! A Bevy plugin for crash-safe saves, with levels that stay as the player left them.
//!
//! Add [`SavePlugin`], name what is saved with [`SaveApp`], mark entities with [`Saved`], write a
//! [`SaveRequest`] and read its [`SaveOutcome`]. No frame waits for the disk, except the last.
//! The README is the manual, and `examples/hub.rs` is a whole game.

mod capture;
mod decode;
mod driver;
mod entity_table;
mod ids;
mod layout;
mod links;
mod messages;
mod registry;
mod restore;
mod roster;
mod saves;
mod unmarked;
mod values;

use bevy_app::{App, First, Last, MainScheduleOrder, Plugin};
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::hierarchy::ChildOf;
use bevy_ecs::schedule::ScheduleLabel;
use hubsave::Store;

pub use hubsave;
pub use messages::{SaveOutcome, SaveRequest};
pub use registry::SaveApp;
pub use roster::Saved;
pub use saves::{Arrive, FirstVisit, Saves, StartGame};

#[cfg(doctest)]
#[doc = include_str!(concat!("../", env!("CARGO_PKG_README")))]
struct Manual;

/// Answers [`SaveRequest`]s from one [`Store`].
///
/// It works between [`First`] and `PreUpdate`, so a save holds a whole frame, and restored entities
/// have a whole frame before they are drawn. On `AppExit` it finishes every request after [`Last`],
/// and makes the exit an error if a write failed.
pub struct SavePlugin(Store);

impl SavePlugin {
    /// Saves to `store`. The game may keep a clone, for its menus and documents.
    pub fn new(store: Store) -> Self {
        Self(store)
    }
}

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct Serve;

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct FinishOnExit;

impl Plugin for SavePlugin {
    fn build(&self, app: &mut App) {
        app.add_message::<SaveRequest>()
            .add_message::<SaveOutcome>()
            .insert_resource(Saves::new(self.0.clone()))
            .save_relationship::<ChildOf>("parent")
            .save_marker::<Disabled>("disabled")
            .add_systems(Serve, driver::serve)
            .add_systems(FinishOnExit, driver::finish_on_exit);
        let mut order = app.world_mut().resource_mut::<MainScheduleOrder>();
        order.insert_after(First, Serve);
        order.insert_after(Last, FinishOnExit);
    }
}
