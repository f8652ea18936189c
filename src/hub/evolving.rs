//! The calls that carry saves from one release of a game to the next.

use super::config::Config;
use super::listing::{SlotInfo, SlotState};
use super::manage::IfExists;
use super::place::{Place, Slot};
use super::reading::{head_of, with_ways_out};
use super::root::Root;
use super::store::Store;
use crate::evolve::{Content, JsonLayout, Ladder, Manifest, Migration, Purpose, Report, Update};
use crate::slot::Shelf;
use crate::{Result, Snapshot};

impl Config {
    /// Sets the version of the game's slots: a number, or a [`Ladder`] with the steps up to it.
    /// The default is 1.
    pub fn data_version(mut self, ladder: impl Into<Ladder>) -> Self {
        self.rules.ladder = ladder.into();
        self
    }

    /// Sets the version of one document, whose steps find it as the global `name`. The default is
    /// 1, whatever the slots' version is.
    pub fn document_version(mut self, name: &str, ladder: impl Into<Ladder>) -> Self {
        self.documents.insert(name.into(), ladder.into());
        self
    }

    /// Says that a mod is present, and sets the version of its entries: those named `name:...`.
    ///
    /// While a mod is absent, its entries and its version are carried unchanged.
    pub fn mod_version(mut self, name: &str, ladder: impl Into<Ladder>) -> Self {
        self.rules.mods.insert(name.into(), ladder.into());
        self
    }

    /// Declares a kind of content that saves refer to by index.
    pub fn content(mut self, content: Content) -> Self {
        self.rules.contents.push(content);
        self
    }

    /// Says which release this is, for stamping saves and for [`Store::whats_new`]. The release
    /// never decides whether a save loads.
    pub fn manifest(mut self, manifest: Manifest) -> Self {
        self.rules.manifest = Some(manifest);
        self
    }

    /// Adds a hook that runs on every load and [prescan](Store::prescan) of a slot, once the save
    /// is migrated and remapped. It may repair the save, or return an error to stop the load with
    /// [`Cancelled`](crate::ErrorKind::Cancelled).
    pub fn validate(
        mut self,
        hook: impl Fn(&mut Migration, &Report) -> Result<()> + Send + Sync + 'static,
    ) -> Self {
        self.rules.hooks.push(std::sync::Arc::new(hook));
        self
    }

    /// Leaves a component, such as the global `audio`, out of every save.
    pub fn skip_when_saving(mut self, global: &str) -> Self {
        self.rules.left_out.insert(global.into());
        self
    }

    /// Ignores a component, such as the global `gui`, in every load, as if it had not been saved.
    pub fn skip_when_loading(mut self, global: &str) -> Self {
        self.rules.ignored.insert(global.into());
        self
    }

    /// For tools: takes saves of every data version as they are. No step, remapping or hook runs.
    pub fn any_data_version(mut self) -> Self {
        self.rules.any_version = true;
        self
    }
}

impl Store {
    /// For a save menu: runs a load's steps, remapping and hooks, and keeps only the report.
    ///
    /// It reads only the entries that those ask for, and changes no slot.
    ///
    /// # Errors
    /// As [`load`](Self::load), except that damage to an entry that was not read goes unnoticed.
    pub fn prescan(&self, slot: impl Into<Slot>) -> Result<Report> {
        let slot = slot.into();
        let report = self
            .in_turn(|root, _| root.find(&self.profile, &slot))
            .and_then(|place| self.root.upgrade_in_place(&place, Purpose::Prescan))
            .map(|(_, report)| report);
        self.root.staging.sweep();
        report.map_err(with_ways_out).map_err(slot.blame())
    }

    /// Puts a plain JSON save in a slot or document, at the version that it states. From then on it
    /// loads and migrates like any other.
    ///
    /// # Errors
    /// The text is malformed, or would not pass a [`prescan`](Self::prescan); or as for
    /// [`write`](Self::write). The slot holds what it held before.
    pub fn import_json(
        &self,
        json: &[u8],
        layout: JsonLayout,
        slot: impl Into<Slot>,
        if_exists: IfExists,
    ) -> Result<()> {
        let slot = slot.into();
        let rules = self.root.rules(&slot);
        let adopt = || {
            let stored = self.compose(|draft| rules.adopt(json, layout, draft))?;
            rules.upgrade(stored.clone(), &self.root.staging, Purpose::Prescan)?;
            Ok(stored)
        };
        let stored: Result<_> = adopt();
        let stored = stored.map_err(|error| error.context(format_args!("the JSON for {slot}")))?;
        self.write(slot, &stored, if_exists)
    }

    /// Moves each slot, document and reborn slot that is [too old](SlotState::TooOld) to the
    /// [`backups`](Self::backups), and returns what they were.
    ///
    /// # Errors
    /// The disk fails. Each save is then in its slot, in the backups, or in both; call again to go on.
    pub fn retire_too_old(&self) -> Result<Vec<SlotInfo>> {
        self.in_turn(|root, shelf| {
            root.refuse_if_read_only()?;
            let mut places = root.slots_and_documents(&self.profile)?;
            places.push(root.find(&self.profile, &Slot::Reborn)?);
            let mut retired = Vec::new();
            for place in places {
                let info = root.describe(&place);
                if let Some(info) = info.filter(|info| info.state() == SlotState::TooOld) {
                    self.retire(shelf, &place).map_err(place.slot.blame())?;
                    retired.push(info);
                }
            }
            Ok(retired)
        })
    }

    fn retire(&self, shelf: &mut Shelf, place: &Place) -> Result<()> {
        let survey = self.root.survey_to_remove(place)?;
        let label = place.backup_label(format_args!("v{}", head_of(&survey)?.versions().data));
        shelf.back_up(&survey, None, &self.profile.backups, &label)?;
        shelf.delete(&survey)
    }

    /// Compares this release with the last one that called this here, and records it for the next
    /// run, unless it is the older. Call it at start-up; later calls give the same answer.
    ///
    /// With no such record, the newest save stands for the last run. Nothing here stops the game: a
    /// malformed [manifest](Config::manifest) or a failing disk is the update's `problem`.
    pub fn whats_new(&self) -> Update {
        let manifest = self.root.config.rules.manifest.clone().unwrap_or_default();
        let noted = self.in_turn(|root, shelf| {
            let note = || self.note_run(shelf, &manifest);
            Ok(root.update.get_or_init(note).clone())
        });
        noted.unwrap_or_else(|problem| manifest.unknown(problem))
    }

    fn note_run(&self, shelf: &mut Shelf, manifest: &Manifest) -> Update {
        let root = &self.root;
        let dir = root.path.join("local").join("release");
        let slot = Slot::Path(dir.clone());
        let place = Place { slot, dir };
        let (stamp, saves) = match root.survey(&place).and_then(|survey| {
            let stamp = survey.records.first();
            let stamp = stamp.and_then(|record| record.versions().release.clone());
            Ok((stamp, root.slots_and_documents(&self.profile)?))
        }) {
            Ok(found) => found,
            Err(problem) => return manifest.unknown(problem),
        };
        let mut update = match &stamp {
            Some(stamp) => manifest.since(Some(stamp)),
            None => {
                let saves = saves.into_iter();
                let saves = root.describe_all(saves.filter(|it| matches!(it.slot, Slot::Named(_))));
                match saves.iter().find_map(SlotInfo::versions) {
                    Some(newest) => manifest.since_saved(newest.release.as_deref()),
                    None => manifest.since(None),
                }
            }
        };
        if let Some(release) = manifest.raises(stamp.as_deref())
            && !root.config.read_only
        {
            let mut record = Snapshot::default();
            std::sync::Arc::make_mut(&mut record.versions).release = Some(release.into());
            let written = root.commit_cold(shelf, &place, &record, |_, _| Ok(()));
            update.problem = update.problem.or(written.err());
        }
        update
    }
}

impl Root {
    /// Brings a slot's snapshot to the current shape, reading its entries where they are.
    pub fn upgrade_in_place(&self, place: &Place, purpose: Purpose) -> Result<(Snapshot, Report)> {
        self.steadily(place, |survey| {
            self.refuse_newer(&place.slot, survey)?;
            let head = head_of(survey)?;
            survey.check_sizes(head)?;
            let rules = self.rules(&place.slot);
            rules.upgrade(survey.snapshot(head)?, &self.staging, purpose)
        })
    }
}
