//! Checking every byte of a slot, and the ways out when it will not load.

use super::place::Slot;
use super::reading::{head_of, with_ways_out};
use super::root::{Root, usage};
use super::store::Store;
use crate::slot::{Loss, Record, RecordId, Section, Shelf, Survey, damage};
use crate::{Error, Result, Snapshot, Summary};

/// Which of a slot's snapshots a [`Recovery`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RecoveryKind {
    /// The last one saved.
    Newest,
    /// An earlier one.
    Previous,
    /// The last one of one of the histories in a conflict.
    ConflictSide,
}

/// One way to make a slot load again, to offer to the player.
#[derive(Clone, Debug)]
pub struct Recovery {
    record: RecordId,
    /// Two files can hold one record, and be damaged differently.
    file: std::path::PathBuf,
    kind: RecoveryKind,
    summary: Summary,
    reset_levels: Vec<String>,
}

impl Recovery {
    /// Which snapshot it takes.
    pub fn kind(&self) -> RecoveryKind {
        self.kind
    }

    /// That snapshot's summary.
    pub fn summary(&self) -> &Summary {
        &self.summary
    }

    /// Its damaged levels. They are dropped, so the next visit to each is a first one.
    pub fn reset_levels(&self) -> &[String] {
        &self.reset_levels
    }
}

impl Root {
    /// A record's snapshot without its damaged levels, unless more than levels and the thumbnail is lost.
    fn salvage(&self, survey: &Survey, record: &Record) -> Result<Option<(Snapshot, Vec<String>)>> {
        let Ok(mut snapshot) = damage(survey.snapshot(record))? else {
            return Ok(None);
        };
        let losses = snapshot.losses(&self.meter)?;
        if losses
            .iter()
            .any(|loss| loss.section != Section::Level && !loss.is_thumbnail())
        {
            return Ok(None);
        }
        for loss in &losses {
            snapshot.remove(loss.section, &loss.name);
        }
        let levels = losses
            .into_iter()
            .filter(|loss| loss.section == Section::Level);
        Ok(Some((snapshot, levels.map(|loss| loss.name).collect())))
    }

    fn verify(&self, survey: &Survey) -> Result<Vec<Error>> {
        let head = head_of(survey)?;
        let losses = survey.snapshot(head)?.losses(&self.meter)?;
        let (mut blemishes, fatal): (Vec<Loss>, Vec<Loss>) =
            losses.into_iter().partition(Loss::is_thumbnail);
        if let [first, others @ ..] = &fatal[..] {
            let named = others
                .iter()
                .take(8)
                .fold(first.cause.clone(), |all, other| all.advise(&other.cause));
            return Err(if others.len() > 8 {
                named.advise(format_args!("{} more", others.len() - 8))
            } else {
                named
            });
        }
        let mut notes: Vec<Error> = blemishes.drain(..).map(|loss| loss.cause).collect();
        // Older records than this may linger after a crash, without their levels.
        if let Some(previous) = survey.records.get(1) {
            let causes = match damage(survey.snapshot(previous))? {
                Ok(snapshot) => snapshot
                    .losses(&self.meter)?
                    .into_iter()
                    .map(|loss| loss.cause)
                    .collect(),
                Err(cause) => vec![cause],
            };
            notes.extend(
                causes
                    .into_iter()
                    .map(|cause| cause.context("the previous snapshot")),
            );
        }
        notes.extend(
            survey
                .torn_files()
                .map(|torn| torn.clone().context("interrupted or damaged")),
        );
        Ok(notes)
    }
}

impl Store {
    /// Reads every byte of a slot. `Ok` means that its files are whole enough to load.
    ///
    /// It lists what is wrong but does not stop a load: a torn file, a damaged thumbnail, or damage
    /// to the previous snapshot. The next save clears those.
    ///
    /// # Errors
    /// The slot is empty, damaged, in conflict, too new or unreadable. Damaged files are named.
    pub fn verify(&self, slot: impl Into<Slot>) -> Result<Vec<Error>> {
        let slot = slot.into();
        let verify = |root: &Root, shelf: &mut Shelf| {
            let place = root.find(&self.profile, &slot)?;
            // Whatever turns up, the next save must not rely on what was checked before it.
            shelf.distrust(&place.dir);
            let mut notes = Vec::new();
            let verified = root.steadily(&place, |survey| {
                notes.clear();
                root.refuse_newer(&slot, survey)?;
                notes = root.verify(survey)?;
                // As an error, a note gets a second look if a save was under way.
                notes.first().cloned().map_or(Ok(()), Err)
            });
            if notes.is_empty() {
                verified.map(|()| notes)
            } else {
                Ok(notes)
            }
        };
        self.in_turn(verify)
            .map_err(with_ways_out)
            .map_err(slot.blame())
    }

    /// The snapshots that a slot can be brought back to, newest first. Reads every byte, and changes nothing.
    ///
    /// # Errors
    /// The slot is empty, too new or unreadable. If nothing in it can be saved, the list is empty.
    pub fn recoveries(&self, slot: impl Into<Slot>) -> Result<Vec<Recovery>> {
        let slot = slot.into();
        let offer = |root: &Root, shelf: &mut Shelf| {
            let survey = root.survey(&root.find(&self.profile, &slot)?)?;
            root.refuse_newer(&slot, &survey)?;
            shelf.distrust(survey.dir());
            if survey.is_empty() {
                head_of(&survey)?;
            }
            let mut offers = Vec::new();
            for record in &survey.records {
                if let Some((_, reset_levels)) = root.salvage(&survey, record)? {
                    let (kind, summary) = (kind_of(&survey, record), record.summary().clone());
                    offers.push(Recovery {
                        record: record.id(),
                        file: record.path().into(),
                        kind,
                        summary,
                        reset_levels,
                    });
                }
            }
            Ok(offers)
        };
        self.in_turn(offer).map_err(slot.blame())
    }

    /// Makes one of a slot's [`recoveries`](Self::recoveries) its save, atomically and durably. What
    /// the slot held goes to the [`backups`](Self::backups) first.
    ///
    /// # Errors
    /// The slot has changed since the offer, or the disk fails. It offers what it did before.
    pub fn recover(&self, slot: impl Into<Slot>, choice: &Recovery) -> Result<()> {
        let slot = slot.into();
        let recover = |root: &Root, shelf: &mut Shelf| {
            let place = root.find_to_write(&self.profile, &slot)?;
            let survey = root.survey(&place)?;
            let record = survey
                .records
                .iter()
                .find(|record| record.id() == choice.record && record.path() == choice.file);
            let salvaged = record
                .map(|record| root.salvage(&survey, record))
                .transpose()?
                .flatten();
            let (snapshot, _) = salvaged
                .filter(|(_, reset_levels)| *reset_levels == choice.reset_levels)
                .ok_or_else(|| usage("it has changed since that recovery was offered; ask for its recoveries again"))?;
            shelf.distrust(&place.dir);
            root.commit_cold(shelf, &place, &snapshot, |shelf, survey| {
                root.refuse_newer(&slot, survey)?;
                match survey.sides().len() > 1 {
                    true => root.make_way(shelf, &self.profile, &place, survey, &snapshot),
                    false => shelf
                        .back_up(
                            survey,
                            None,
                            &self.profile.backups,
                            &place.backup_label("recovered"),
                        )
                        .map(drop),
                }
            })
        };
        self.in_turn(recover).map_err(slot.blame())
    }
}

fn kind_of(survey: &Survey, record: &Record) -> RecoveryKind {
    let sides = survey.sides();
    match sides.iter().any(|side| side.id() == record.id()) {
        true if sides.len() > 1 => RecoveryKind::ConflictSide,
        true if survey.lost_record().is_none() => RecoveryKind::Newest,
        _ => RecoveryKind::Previous,
    }
}
