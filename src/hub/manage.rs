//! Whole slots, outside a running game: looking inside, making, copying, moving and deleting them.

use std::io::{Read, Write};

use super::place::{Place, Slot};
use super::reading::{head_of, with_ways_out};
use super::root::{Root, usage};
use super::store::Store;
use crate::slot::{RecordId, Shelf, Survey, read_bundle, write_bundle};
use crate::{Draft, Playthrough, Result, Snapshot};

/// What to do when the destination already holds a save.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IfExists {
    /// Fail with [`ErrorKind::AlreadyExists`](crate::ErrorKind::AlreadyExists).
    Refuse,
    /// Save over it, as [`Game::save`](crate::Game::save) would.
    Replace,
}

impl Store {
    /// Shows `look` a slot's snapshot exactly as stored: not migrated, and read only as far as asked.
    ///
    /// The snapshot reads from the slot's own files. If `look` fails because a save changed them,
    /// it is called again with the new snapshot.
    ///
    /// # Errors
    /// `look`'s own; or the slot is empty, damaged, in conflict or in a newer format.
    pub fn inspect<T>(
        &self,
        slot: impl Into<Slot>,
        mut look: impl FnMut(&Snapshot) -> Result<T>,
    ) -> Result<T> {
        let slot = slot.into();
        let place = self.in_turn(|root, _| root.find(&self.profile, &slot));
        let seen = place.and_then(|place| {
            self.root
                .steadily(&place, |survey| look(&survey.snapshot(head_of(survey)?)?))
        });
        seen.map_err(with_ways_out).map_err(slot.blame())
    }

    /// The picture that a slot was saved with, if any.
    ///
    /// # Errors
    /// As [`inspect`](Self::inspect).
    pub fn thumbnail(&self, slot: impl Into<Slot>) -> Result<Option<Vec<u8>>> {
        self.inspect(slot, Snapshot::thumbnail)
    }

    /// Builds a snapshot from nothing, for [`write`](Self::write). Changes no slot.
    ///
    /// Unless `build` says otherwise, it is a new playthrough, saved now, in the game's current shape.
    ///
    /// # Errors
    /// `build`'s own.
    pub fn compose(&self, build: impl FnOnce(&mut Draft) -> Result<()>) -> Result<Snapshot> {
        let mut blank = self.root.config.rules.blank();
        blank.summary.playthrough = Playthrough(self.root.ids.for_playthrough());
        blank.summary.set_saved_at(self.root.clock.now());
        self.in_turn(|root, _| root.rank_newest(&self.profile, &mut blank))?;
        let mut draft = Draft::new(blank, &self.root.staging);
        build(&mut draft)?;
        Ok(draft.into_snapshot())
    }

    /// Puts a snapshot in a slot, atomically and durably, with its summary as it is.
    ///
    /// # Errors
    /// The slot is taken or too new, or the disk fails. It holds what it held before.
    pub fn write(
        &self,
        slot: impl Into<Slot>,
        snapshot: &Snapshot,
        if_exists: IfExists,
    ) -> Result<()> {
        let slot = slot.into();
        self.in_turn(|root, shelf| root.write(shelf, &self.profile, &slot, snapshot, if_exists))
            .map_err(slot.blame())
    }

    /// Copies a slot's snapshot, as stored, to another slot. The two then share no file.
    ///
    /// # Errors
    /// As [`inspect`](Self::inspect) and [`write`](Self::write). Both slots hold what they held before.
    pub fn copy(
        &self,
        from: impl Into<Slot>,
        to: impl Into<Slot>,
        if_exists: IfExists,
    ) -> Result<()> {
        let (from, to) = (from.into(), to.into());
        self.in_turn(|root, shelf| {
            self.copy_in_turn(root, shelf, &from, &to, if_exists)
                .map(drop)
        })
    }

    fn copy_in_turn(
        &self,
        root: &Root,
        shelf: &mut Shelf,
        from: &Slot,
        to: &Slot,
        if_exists: IfExists,
    ) -> Result<(Place, RecordId)> {
        let read = || {
            let place = root.find(&self.profile, from)?;
            let survey = root.survey(&place)?;
            root.refuse_newer(from, &survey)?;
            let head = head_of(&survey)?;
            survey.check_sizes(head)?;
            Ok((survey.snapshot(head)?, head.id(), place))
        };
        let (snapshot, id, place) = read().map_err(with_ways_out).map_err(from.blame())?;
        if from == to {
            return Err(from.blame()(usage(
                "it is both the source and the destination",
            )));
        }
        let written = root.write(shelf, &self.profile, to, &snapshot, if_exists);
        written.map_err(|error| {
            with_ways_out(error).context(format_args!("copying {from} to {to}"))
        })?;
        Ok((place, id))
    }

    /// Copies a slot, then deletes the original.
    ///
    /// # Errors
    /// As [`copy`](Self::copy) and [`delete`](Self::delete). Whatever fails, even the power, the save
    /// is under one of the names at least.
    pub fn rename(
        &self,
        from: impl Into<Slot>,
        to: impl Into<Slot>,
        if_exists: IfExists,
    ) -> Result<()> {
        let (from, to) = (from.into(), to.into());
        refuse_outside(&from)?;
        self.in_turn(|root, shelf| {
            let (place, copied) = self.copy_in_turn(root, shelf, &from, &to, if_exists)?;
            let survey = root.survey(&place)?;
            // Where case is folded, two names can be one folder, and the copy is now its head.
            match survey.head()?.is_some_and(|head| head.id() == copied) {
                true => shelf.delete(&survey).map_err(from.blame()),
                false => Ok(()),
            }
        })
    }

    /// Empties a slot, atomically and durably, even on a full disk. Other programs' files stay.
    ///
    /// # Errors
    /// The slot is empty or too new, or the disk fails. It still holds its newest snapshot, or nothing.
    pub fn delete(&self, slot: impl Into<Slot>) -> Result<()> {
        let slot = slot.into();
        refuse_outside(&slot)?;
        let delete = |root: &Root, shelf: &mut Shelf| {
            let survey = root.survey_to_remove(&root.find(&self.profile, &slot)?)?;
            shelf.delete(&survey)?;
            if survey.is_empty() && !survey.was_interrupted() {
                head_of(&survey).map(drop)
            } else {
                Ok(())
            }
        };
        self.in_turn(delete).map_err(slot.blame())
    }

    /// Writes a slot's snapshot, as stored, as a bundle: one stream that [`import`](Self::import) reads.
    ///
    /// Saves wait until it is done, so `sink` must not call the store.
    ///
    /// # Errors
    /// As [`inspect`](Self::inspect), or `sink` fails. Part of a bundle may have been written.
    pub fn export(&self, slot: impl Into<Slot>, mut sink: impl Write) -> Result<()> {
        let slot = slot.into();
        let export = |root: &Root, _: &mut Shelf| {
            let survey = root.survey(&root.find(&self.profile, &slot)?)?;
            write_bundle(&survey.snapshot(head_of(&survey)?)?, &mut sink, &root.meter)
        };
        self.in_turn(export)
            .map_err(with_ways_out)
            .map_err(slot.blame())
    }

    /// Reads a bundle, checks every byte, and puts it in a slot as [`write`](Self::write) does.
    ///
    /// # Errors
    /// The bundle is damaged or too new, or as for `write`. The slot holds what it held before.
    pub fn import(
        &self,
        mut source: impl Read,
        slot: impl Into<Slot>,
        if_exists: IfExists,
    ) -> Result<()> {
        let snapshot = read_bundle(&mut source, &self.root.staging, &self.root.meter);
        self.write(
            slot,
            &snapshot.map_err(|error| error.context("the bundle"))?,
            if_exists,
        )
    }
}

fn refuse_outside(slot: &Slot) -> Result<()> {
    match slot {
        Slot::Path(_) => Err(slot.blame()(usage(
            "it is outside the store, so it can only be read",
        ))),
        _ => Ok(()),
    }
}

impl Root {
    /// Surveys a slot that is about to lose records.
    pub fn survey_to_remove(&self, place: &Place) -> Result<Survey> {
        self.refuse_if_read_only()?;
        let survey = self.survey(place)?;
        self.refuse_newer(&place.slot, &survey).map(|()| survey)
    }
}
