//! Several players in one save folder, and erasing across slots.

use std::sync::Arc;

use super::place::{Place, Profile};
use super::root::Root;
use super::store::Store;
use crate::slot::{Record, Shelf, name_of_folder};
use crate::{Playthrough, Result, limits, lock};

impl Store {
    /// A store for one player, with its own slots, documents, reborn slot and backups.
    ///
    /// It shares this store's lock and writer. Profiles do not nest, and one exists once it holds a save.
    ///
    /// # Errors
    /// The name is empty or too long, or a folder cannot be listed.
    pub fn profile(&self, name: &str) -> Result<Store> {
        limits::check_name("profile", name, limits::SLOT_NAME_BYTES)?;
        Ok(Self {
            profile: Arc::new(self.root.find_profile(name)?),
            ..self.clone()
        })
    }

    /// The names of the profiles that hold something, sorted.
    ///
    /// # Errors
    /// A folder cannot be listed.
    pub fn profiles(&self) -> Result<Vec<String>> {
        self.in_turn(|root, _| {
            let mut names = Vec::new();
            for stem in root.profile_stems()? {
                let places = root.all_places(&Profile::new(&root.path, Some(&stem)))?;
                names.extend(
                    places
                        .iter()
                        .any(|place| root.describe(place).is_some())
                        .then(|| name_of_folder(&stem)),
                );
            }
            names.sort_unstable();
            names.dedup();
            Ok(names)
        })
    }

    /// Deletes everything that a profile holds, one slot at a time.
    ///
    /// # Errors
    /// The first slot that cannot be deleted, as for [`delete`](Self::delete). The others are gone.
    pub fn delete_profile(&self, name: &str) -> Result<()> {
        let profile = self.profile(name)?.profile;
        self.in_turn(|root, shelf| {
            try_all(root.all_places(&profile)?, |place| {
                shelf.delete(&root.survey_to_remove(place)?)
            })?;
            for dir in [&profile.slots, &profile.backups, &profile.local] {
                let _ = root.files.0.remove_dir(dir);
            }
            Ok(())
        })
    }

    /// Removes every snapshot of a playthrough, for permadeath: from the slots, previous snapshots,
    /// reborn slots and backups of every profile. Its running games can no longer save or respawn.
    ///
    /// # Errors
    /// The first slot that is too new or cannot be changed. The others are done; call again to retry.
    pub fn erase_playthrough(&self, playthrough: Playthrough) -> Result<()> {
        self.in_turn(|root, shelf| {
            root.refuse_if_read_only()?;
            lock(&root.erased).insert(playthrough);
            let mut places = root.all_places(&Profile::new(&root.path, None))?;
            for stem in root.profile_stems()? {
                places.extend(root.all_places(&Profile::new(&root.path, Some(&stem)))?);
            }
            places.retain(|place| !matches!(place.slot, crate::Slot::Document(_)));
            try_all(places, |place| root.erase_from(shelf, place, playthrough))
        })
    }
}

impl Root {
    fn erase_from(&self, shelf: &mut Shelf, place: &Place, playthrough: Playthrough) -> Result<()> {
        let is_doomed = |record: &Record| record.summary().playthrough() == playthrough;
        let survey = self.survey(place)?;
        if !survey.records.iter().any(is_doomed) {
            return Ok(());
        }
        self.refuse_newer(&place.slot, &survey)?;
        // A lost record may be another playthrough's, still on its way from another machine.
        match survey.lost_record().is_none() && survey.sides().into_iter().all(is_doomed) {
            true => shelf.delete(&survey),
            false => shelf.remove_records(&survey, is_doomed),
        }
    }
}

/// Goes on past a failure, and returns the first.
fn try_all(places: Vec<Place>, mut work: impl FnMut(&Place) -> Result<()>) -> Result<()> {
    let results: Vec<_> = places
        .iter()
        .map(|place| work(place).map_err(place.slot.blame()))
        .collect();
    results.into_iter().collect()
}
