//! The save menu: what each slot holds, from its headers alone.

use std::cmp::Reverse;
use std::sync::atomic::Ordering::Relaxed;

use super::place::{Place, Slot};
use super::reading::{if_found, with_ways_out};
use super::root::Root;
use super::store::Store;
use crate::slot::Survey;
use crate::{Error, ErrorKind, Result, Summary, Versions};

/// Whether a slot will load, as far as its headers and its files' sizes tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SlotState {
    /// It loads.
    Fine,
    /// It loads, but a later save was cut short.
    Interrupted,
    /// A file is missing or altered. See [`Store::recoveries`].
    Damaged,
    /// It holds saves from two histories. See [`Store::recoveries`].
    Conflict,
    /// A newer game or library wrote it. It is never loaded, replaced or deleted.
    TooNew,
    /// It is older than the game supports. See [`Store::retire_too_old`].
    TooOld,
    /// A file cannot be read at the moment.
    Unreadable,
}

/// One line of a save menu.
#[derive(Clone, Debug)]
pub struct SlotInfo {
    slot: Slot,
    state: SlotState,
    problem: Option<Error>,
    head: Option<(Summary, Versions)>,
    order: Option<u64>,
}

impl SlotInfo {
    /// The slot, to pass to the store.
    pub fn slot(&self) -> &Slot {
        &self.slot
    }

    /// The name of the slot, document or backup.
    pub fn name(&self) -> &str {
        match &self.slot {
            Slot::Named(name) | Slot::Document(name) | Slot::Backup(name) => name,
            Slot::Reborn => "reborn",
            Slot::Path(path) => path
                .file_name()
                .and_then(|name| name.to_str())
                .unwrap_or_default(),
        }
    }

    /// Whether it will load.
    pub fn state(&self) -> SlotState {
        self.state
    }

    /// Why it will not load, if it will not.
    pub fn problem(&self) -> Option<&Error> {
        self.problem.as_ref()
    }

    /// The summary of the newest snapshot whose header can be read.
    pub fn summary(&self) -> Option<&Summary> {
        self.head.as_ref().map(|(summary, _)| summary)
    }

    /// The versions of the same snapshot.
    pub fn versions(&self) -> Option<&Versions> {
        self.head.as_ref().map(|(_, versions)| versions)
    }
}

impl Root {
    /// `None` for an empty slot. Never fails, so that one bad slot hides no other.
    pub fn describe(&self, place: &Place) -> Option<SlotInfo> {
        let (mut head, mut order) = (None, None);
        let state = self.steadily(place, |survey| {
            head = survey
                .records
                .first()
                .map(|head| (head.summary().clone(), head.versions().clone()));
            order = survey.order();
            self.state_of(&place.slot, survey)
        });
        self.latest_order.fetch_max(order.unwrap_or(0), Relaxed);
        let (state, problem) = match state {
            Ok(state) => (state?, None),
            Err(error) => (
                state_for(error.kind()),
                Some(place.slot.blame()(with_ways_out(error))),
            ),
        };
        Some(SlotInfo {
            slot: place.slot.clone(),
            state,
            problem,
            head,
            order,
        })
    }

    fn state_of(&self, slot: &Slot, survey: &Survey) -> Result<Option<SlotState>> {
        self.refuse_newer(slot, survey)?;
        let Some(head) = survey.head()? else {
            return Ok(None);
        };
        self.rules(slot).refuse_older(head.versions())?;
        survey.check_sizes(head)?;
        Ok(Some(if survey.was_interrupted() {
            SlotState::Interrupted
        } else {
            SlotState::Fine
        }))
    }

    /// Newest first, then by name. One that cannot be ranked comes last.
    pub fn describe_all(&self, places: impl IntoIterator<Item = Place>) -> Vec<SlotInfo> {
        let mut infos: Vec<_> = places
            .into_iter()
            .filter_map(|place| self.describe(&place))
            .collect();
        infos.sort_by_key(|info| Reverse(info.order));
        infos
    }
}

fn state_for(problem: ErrorKind) -> SlotState {
    match problem {
        ErrorKind::Damaged => SlotState::Damaged,
        ErrorKind::Conflict => SlotState::Conflict,
        ErrorKind::FormatTooNew | ErrorKind::DataTooNew => SlotState::TooNew,
        ErrorKind::DataTooOld => SlotState::TooOld,
        _ => SlotState::Unreadable,
    }
}

impl Store {
    /// Every named slot that holds something, newest first, reading only headers.
    ///
    /// # Errors
    /// The folder of slots cannot be listed. A bad slot is no error: its state says what is wrong.
    pub fn list(&self) -> Result<Vec<SlotInfo>> {
        self.list_where(|slot| matches!(slot, Slot::Named(_)))
    }

    pub(super) fn list_where(&self, wanted: fn(&Slot) -> bool) -> Result<Vec<SlotInfo>> {
        self.in_turn(|root, _| {
            let places = root.slots_and_documents(&self.profile)?;
            Ok(root.describe_all(places.into_iter().filter(|place| wanted(&place.slot))))
        })
    }

    /// One slot's line of the listing, or `None` if it is empty.
    ///
    /// # Errors
    /// The name is empty or too long, or the folder of slots cannot be listed.
    pub fn info(&self, slot: impl Into<Slot>) -> Result<Option<SlotInfo>> {
        let slot = slot.into();
        self.in_turn(|root, _| {
            Ok(if_found(root.find(&self.profile, &slot))?.and_then(|place| root.describe(&place)))
        })
    }

    /// The save for a Continue button: the last one made, even if the clock was set back before it.
    ///
    /// A slot that will not load is not skipped, since the player would quietly lose progress.
    ///
    /// # Errors
    /// As [`list`](Self::list).
    pub fn newest(&self) -> Result<Option<SlotInfo>> {
        Ok(self.list()?.into_iter().next())
    }

    /// The originals that were kept before a migrated save, a conflict, a recovery or another
    /// playthrough's autosave replaced them, newest first. To restore one, [`copy`](Self::copy) it
    /// to a slot.
    ///
    /// A backup's name is its slot's folder, a dot, and why it was kept: `quick.v2.…`,
    /// `quick.conflict.…`, `quick.recovered.…` or `auto-1.displaced.…`. Only [`delete`](Self::delete)
    /// and erasing remove one, except that a playthrough keeps only its last displaced autosave.
    ///
    /// # Errors
    /// The folder of backups cannot be listed.
    pub fn backups(&self) -> Result<Vec<SlotInfo>> {
        self.in_turn(|root, _| Ok(root.describe_all(root.backups(&self.profile)?)))
    }
}
