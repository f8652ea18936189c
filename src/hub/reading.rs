//! Finding the snapshot to read in a slot, or the reason that there is none.

use super::place::{Place, Profile, Slot};
use super::root::Root;
use super::store::Store;
use crate::evolve::{Purpose, Report};
use crate::slot::{Folder, Record, Shelf, Survey};
use crate::{Error, ErrorKind, Result, Snapshot};

/// A game would have to save without a pause to outrun this many.
const READ_ATTEMPTS: usize = 100;

/// A snapshot in the current shape, out of its slot.
pub(super) struct Loaded {
    pub snapshot: Snapshot,
    pub was_interrupted: bool,
    pub report: Report,
}

/// Adds the ways out to an error about damage.
pub(super) fn with_ways_out(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Damaged => error
            .advise("recover the slot to take the previous snapshot, or to reset a damaged level"),
        _ => error,
    }
}

/// The record to read, where an empty slot is an error.
pub(super) fn head_of(survey: &Survey) -> Result<&Record> {
    survey
        .head()?
        .ok_or_else(|| match survey.torn_files().next() {
            Some(torn) => {
                let message = "nothing is saved here: the slot's first save was interrupted";
                Error::new(ErrorKind::NotFound, message)
                    .in_file(torn.path().unwrap_or(survey.dir()))
            }
            None => Error::new(ErrorKind::NotFound, "nothing is saved here").in_file(survey.dir()),
        })
}

impl Root {
    pub fn survey(&self, place: &Place) -> Result<Survey> {
        if let Slot::Path(path) = &place.slot
            && let Some(file) = self.files.metadata(path)?.filter(|found| !found.is_dir)
        {
            return Survey::of_bundle(&self.files, path, file.len);
        }
        Survey::of_folder(&self.files, &place.dir)
    }

    /// Runs `read`, and again if it went wrong while a writer changed the folder under it.
    pub fn steadily<T>(
        &self,
        place: &Place,
        mut read: impl FnMut(&Survey) -> Result<T>,
    ) -> Result<T> {
        let rescan = || Folder::scan(&self.files, &place.dir).ok();
        let mut attempts = 1..READ_ATTEMPTS;
        loop {
            let survey = self.survey(place)?;
            let result = read(&survey);
            // A record that is written over during a survey can also make the slot look empty or torn.
            let is_doubtful =
                result.is_err() || survey.records.is_empty() || survey.was_interrupted();
            let has_changed = || rescan().is_some_and(|now| now != survey.folder);
            if !(is_doubtful && has_changed() && attempts.next().is_some()) {
                return result;
            }
        }
    }

    /// Refuses a slot that a later build has saved to.
    pub fn refuse_newer(&self, slot: &Slot, survey: &Survey) -> Result<()> {
        survey.records.iter().try_for_each(|record| {
            self.rules(slot)
                .refuse_newer(record.versions())
                .map_err(|error| error.in_file(record.path()))
        })
    }

    /// A slot's snapshot as stored, and whether a later save was cut short.
    fn fetch(&self, shelf: &mut Shelf, profile: &Profile, slot: &Slot) -> Result<(Snapshot, bool)> {
        let place = self.find(profile, slot)?;
        let stored = self.steadily(&place, |survey| {
            self.refuse_newer(slot, survey)?;
            let head = head_of(survey).inspect_err(|_| shelf.distrust(&place.dir))?;
            Ok((
                shelf.load(survey, head, &self.staging)?,
                survey.was_interrupted(),
            ))
        });
        stored.map_err(with_ways_out)
    }
}

impl Store {
    /// Loads and migrates a slot. An empty one is `NotFound`, and nothing else is.
    pub(super) fn load_current(&self, slot: &Slot) -> Result<Loaded> {
        let (stored, was_interrupted) = self
            .in_turn(|root, shelf| root.fetch(shelf, &self.profile, slot))
            .map_err(slot.blame())?;
        // The game's own code runs here, so no lock is held: it may be slow, or call the store.
        let root = &self.root;
        let upgraded = root
            .rules(slot)
            .upgrade(stored, &root.staging, Purpose::Load);
        root.staging.sweep();
        let (snapshot, report) = upgraded.map_err(slot.blame())?;
        Ok(Loaded {
            snapshot,
            was_interrupted,
            report,
        })
    }
}

/// Turns an empty slot into `None`.
pub(super) fn if_found<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
