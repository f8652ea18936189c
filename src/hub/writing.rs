//! What must hold before a slot is replaced, and which slot an autosave takes.

use std::sync::atomic::Ordering::Relaxed;

use super::listing::{SlotInfo, SlotState};
use super::manage::IfExists;
use super::place::{Place, Profile, Slot};
use super::root::{Root, usage};
use crate::slot::{Record, Shelf, Survey, damage};
use crate::{Error, ErrorKind, Playthrough, Result, SaveKind, Snapshot, Summary, lock};

/// How many slots the autosave ring steps over before it gives up.
const MOST_SKIPPED: usize = 1000;

/// The reason in the name of a backup that the autosave ring made.
const DISPLACED: &str = "displaced";

impl Root {
    /// Where a slot that is about to be written is.
    pub fn find_to_write(&self, profile: &Profile, slot: &Slot) -> Result<Place> {
        self.refuse_if_read_only()?;
        match slot {
            Slot::Path(_) | Slot::Backup(_) => {
                Err(usage("it cannot be written to; copy it to a named slot"))
            }
            _ => self.find(profile, slot),
        }
    }

    /// A running game's save: stamps the snapshot as the newest, and commits it.
    pub fn save(
        &self,
        shelf: &mut Shelf,
        profile: &Profile,
        slot: &Slot,
        mut snapshot: Snapshot,
    ) -> Result<()> {
        self.refuse_if_erased(snapshot.summary.playthrough)?;
        let place = self.find_to_write(profile, slot)?;
        self.rules(slot).leave_out(&mut snapshot);
        if !matches!(slot, Slot::Document(_)) {
            self.rank_newest(profile, &mut snapshot)?;
        }
        let guard = |shelf: &mut Shelf, survey: &Survey| {
            self.make_way(shelf, profile, &place, survey, &snapshot)
        };
        shelf.commit(&place.dir, &snapshot, self.config.layout, guard)
    }

    /// Commits any snapshot, always looking at the slot first.
    pub fn write(
        &self,
        shelf: &mut Shelf,
        profile: &Profile,
        slot: &Slot,
        snapshot: &Snapshot,
        if_exists: IfExists,
    ) -> Result<()> {
        let place = self.find_to_write(profile, slot)?;
        self.rules(slot).refuse_newer(snapshot.versions())?;
        let mut rolled_back = Vec::new();
        self.commit_cold(shelf, &place, snapshot, |shelf, survey| {
            if if_exists == IfExists::Refuse && !survey.is_empty() {
                return Err(
                    Error::new(ErrorKind::AlreadyExists, "it already holds a save")
                        .in_file(&place.dir),
                );
            }
            let sides = survey.sides().into_iter();
            let ahead = sides.filter(|side| side.versions().is_ahead_of(snapshot.versions()));
            rolled_back.extend(ahead.map(Record::id));
            self.make_way(shelf, profile, &place, survey, snapshot)
        })?;
        // As the previous snapshot, a later shape would make the release that this one was restored
        // for refuse the slot. It is in the backups by now, and the commit stands even if this fails.
        if !rolled_back.is_empty()
            && let Ok(survey) = self.survey(&place)
        {
            let _ = shelf.remove_records(&survey, |record| rolled_back.contains(&record.id()));
        }
        Ok(())
    }

    pub fn commit_cold(
        &self,
        shelf: &mut Shelf,
        place: &Place,
        snapshot: &Snapshot,
        guard: impl FnOnce(&mut Shelf, &Survey) -> Result<()>,
    ) -> Result<()> {
        shelf.cool(&place.dir);
        shelf.commit(&place.dir, snapshot, self.config.layout, guard)?;
        // The snapshot may be in an old shape, and then the game's next save must back it up.
        shelf.cool(&place.dir);
        self.latest_order.fetch_max(snapshot.summary.order, Relaxed);
        Ok(())
    }

    /// Refuses a newer save, and backs up one that would otherwise be lost without the player choosing.
    pub fn make_way(
        &self,
        shelf: &mut Shelf,
        profile: &Profile,
        place: &Place,
        survey: &Survey,
        new: &Snapshot,
    ) -> Result<()> {
        self.refuse_newer(&place.slot, survey)?;
        let sides = survey.sides();
        for side in &sides {
            let label = if sides.len() > 1 || shelf.has_arrived(&place.dir, side) {
                place.backup_label("conflict")
            } else if side.versions().differ_from(new.versions())
                || side.catalog_differs(&self.files, new)?
            {
                place.backup_label(format_args!("v{}", side.versions().data))
            } else {
                continue;
            };
            // If the side is incomplete, the snapshot before it may be the only one that loads.
            let is_whole = damage(survey.check_sizes(side))?.is_ok();
            for record in survey.records.iter().filter(|record| {
                record.id() == side.id() || (!is_whole && side.descends_from(record.id()))
            }) {
                shelf.back_up(survey, Some(record), &profile.backups, &label)?;
            }
        }
        Ok(())
    }

    pub fn refuse_if_erased(&self, playthrough: Playthrough) -> Result<()> {
        match lock(&self.erased).contains(&playthrough) {
            true => Err(usage(format_args!(
                "playthrough {playthrough} has been erased; start a new game"
            ))),
            false => Ok(()),
        }
    }

    /// Ranks a snapshot above every save so far, even if the clock has been set back since those.
    pub fn rank_newest(&self, profile: &Profile, snapshot: &mut Snapshot) -> Result<()> {
        if !lock(&self.searched).contains(&profile.slots) {
            // Describing a slot notes its order.
            self.describe_all(self.slots_and_documents(profile)?);
            lock(&self.searched).insert(profile.slots.clone());
        }
        let order = &mut snapshot.summary.order;
        *order = (*order).max(self.latest_order.load(Relaxed) + 1);
        self.latest_order.fetch_max(*order, Relaxed);
        Ok(())
    }

    /// Backs up an autosave that `playing` is about to replace, if it is the latest save of another
    /// playthrough. Each playthrough keeps one such backup.
    pub fn keep_displaced(
        &self,
        shelf: &mut Shelf,
        profile: &Profile,
        slot: &Slot,
        playing: Playthrough,
    ) -> Result<()> {
        let place = self.find_to_write(profile, slot)?;
        let survey = self.survey(&place)?;
        let is_foreign = |head: &&Record| head.summary().playthrough != playing;
        let Some(head) = survey.head()?.filter(is_foreign) else {
            return Ok(());
        };
        let is_sibling = |it: &Summary| it.playthrough == head.summary().playthrough;
        let saves = self.describe_all(self.slots_and_documents(profile)?);
        if saves
            .iter()
            .filter(|info| info.problem().is_none())
            .filter_map(SlotInfo::summary)
            .any(|other| is_sibling(other) && other.order > head.summary().order)
        {
            return Ok(());
        }

        let label = place.backup_label(DISPLACED);
        let kept = shelf.back_up(&survey, Some(head), &profile.backups, &label)?;
        for earlier in self.backups(profile)? {
            let is_superseded = |info: SlotInfo| {
                info.summary().is_some_and(is_sibling)
                    && info.name().rsplit('.').nth(1) == Some(DISPLACED)
            };
            if earlier.dir != kept && self.describe(&earlier).is_some_and(is_superseded) {
                // One that stays only takes up room.
                let _ = self
                    .survey_to_remove(&earlier)
                    .and_then(|survey| shelf.delete(&survey));
            }
        }
        Ok(())
    }

    /// The ring's first empty slot, or else its oldest. Read from the disk, so a failed save moves nothing.
    pub fn next_autosave(&self, profile: &Profile) -> Result<String> {
        let mut ring = Vec::new();
        let mut in_the_way = None;
        for name in (1..)
            .map(|number| format!("auto-{number}"))
            .take(self.config.autosaves.saturating_add(MOST_SKIPPED))
        {
            let Some(info) = self.describe(&self.find(profile, &Slot::from(&name))?) else {
                return Ok(name);
            };
            let can_go = matches!(info.state(), SlotState::Fine | SlotState::Interrupted);
            match info
                .summary()
                .filter(|summary| can_go && summary.kind() == SaveKind::Auto)
            {
                Some(summary) => ring.push((summary.order, name)),
                None => in_the_way = info.problem().cloned().or(in_the_way),
            }
            if ring.len() == self.config.autosaves {
                break;
            }
        }
        let oldest = ring.into_iter().min().map(|(_, name)| name);
        oldest.ok_or_else(|| {
            in_the_way.unwrap_or_else(|| usage("every autosave slot holds a manual save"))
        })
    }
}
