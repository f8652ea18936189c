//! Takes requests in order, and does as much of them each frame as needs no waiting.

use std::collections::VecDeque;
use std::sync::Arc;

use bevy_app::AppExit;
use bevy_ecs::message::{MessageCursor, Messages};
use bevy_ecs::prelude::*;
use hubsave::{Capture, Error, ErrorKind, Game, Pending, Result, Store};

use crate::capture::Ledger;
use crate::decode::{Decoded, Destination};
use crate::registry::Registry;
use crate::restore::Defaults;
use crate::{Arrive, FirstVisit, SaveOutcome, SaveRequest, Saves, StartGame};

pub(crate) fn serve(world: &mut World) {
    if let Some(registry) = world.remove_resource::<Registry>() {
        let driver = Driver::new(world, registry);
        world.insert_resource(driver);
    }
    world.resource_scope(|world, mut driver: Mut<Driver>| driver.run(world));
}

pub(crate) fn finish_on_exit(world: &mut World) {
    if !world.resource::<Messages<AppExit>>().is_empty() {
        world.resource_scope(|world, mut driver: Mut<Driver>| driver.finish(world));
    }
}

#[derive(Resource)]
pub(crate) struct Driver {
    store: Store,
    ledger: Ledger,
    defaults: Defaults,
    cursor: MessageCursor<SaveRequest>,
    queue: VecDeque<SaveRequest>,
    reading: Option<(SaveRequest, Pending<Destination>)>,
    writing: VecDeque<Writing>,
    owes_checkpoint: bool,
    /// A checkpoint has no handle, so a flush behind it finds out how it went.
    owes_flush: bool,
    /// From here on calls may wait, and nobody is left to read a message.
    is_exiting: bool,
}

enum Writing {
    Save(SaveRequest, String, Pending),
    Autosave(SaveRequest, Pending<String>),
    Flush(Pending),
}

impl Writing {
    fn is_done(&self) -> bool {
        match self {
            Self::Save(_, _, pending) | Self::Flush(pending) => pending.is_done(),
            Self::Autosave(_, pending) => pending.is_done(),
        }
    }

    fn wait(self) -> Option<SaveOutcome> {
        let (request, slot) = match self {
            Self::Save(request, slot, pending) => (request, pending.wait().map(|()| slot)),
            Self::Autosave(request, pending) => (request, pending.wait()),
            Self::Flush(pending) => return pending.wait().err().map(write_failed),
        };
        Some(match slot {
            Ok(slot) => SaveOutcome::Saved(slot),
            Err(error) => SaveOutcome::Failed { request, error },
        })
    }
}

impl Driver {
    fn new(world: &World, registry: Registry) -> Self {
        let resources = registry.resources();
        let defaults = resources.map(|(name, resource)| (name.into(), (resource.copy)(world)));
        Self {
            store: world.resource::<Saves>().store().clone(),
            defaults: defaults.collect(),
            ledger: Ledger::new(Arc::new(registry)),
            cursor: MessageCursor::default(),
            queue: VecDeque::new(),
            reading: None,
            writing: VecDeque::new(),
            owes_checkpoint: false,
            owes_flush: false,
            is_exiting: false,
        }
    }

    fn run(&mut self, world: &mut World) {
        let requests = self.cursor.read(world.resource());
        self.queue.extend(requests.cloned());
        while self.step(world) {}
        let mut saves = world.resource_mut::<Saves>();
        let loading = self.reading.as_ref().map(|(_, read)| read.progress());
        let is_idle = loading.is_none()
            && self.queue.is_empty()
            && self.writing.is_empty()
            && !(self.owes_checkpoint || self.owes_flush);
        if (saves.loading, saves.is_idle) != (loading, is_idle) {
            (saves.loading, saves.is_idle) = (loading, is_idle);
        }
    }

    fn finish(&mut self, world: &mut World) {
        self.is_exiting = true;
        self.run(world);
        let read = self.reading.take();
        let read = read.map(|(request, read)| (request, read.wait()).0);
        for request in read.into_iter().chain(std::mem::take(&mut self.queue)) {
            let error = Error::new(ErrorKind::Cancelled, "the app exited during a hold");
            self.answer(world, SaveOutcome::Failed { request, error });
        }
        if let Err(error) = self.store.flush() {
            self.answer(world, write_failed(error));
        }
        self.is_exiting = false;
    }

    /// Does the next thing that can be done now, if there is one.
    fn step(&mut self, world: &mut World) -> bool {
        let may_wait = self.is_exiting;
        let is_ready = |writing: &mut Writing| may_wait || writing.is_done();
        if let Some(writing) = self.writing.pop_front_if(is_ready) {
            if let Some(outcome) = writing.wait() {
                self.answer(world, outcome);
            }
        } else if !may_wait && self.store.is_busy() {
            return false;
        } else if std::mem::take(&mut self.owes_flush) {
            let flush = self.store.background(Store::flush);
            self.writing.push_back(Writing::Flush(flush));
        } else if world.resource::<Saves>().is_held {
            return false;
        } else if std::mem::take(&mut self.owes_checkpoint) {
            if let Err(error) = self.checkpoint(world) {
                self.answer(world, write_failed(error));
            }
        } else if self.reading.is_some() {
            let read = self.reading.take_if(|(_, read)| may_wait || read.is_done());
            let Some((request, read)) = read else {
                return false;
            };
            if let Err(error) = read.wait().and_then(|to| self.enter(world, &request, to)) {
                self.answer(world, SaveOutcome::Failed { request, error });
            }
        } else if let Some(request) = self.queue.pop_front() {
            if let Err(error) = self.start(world, &request) {
                self.answer(world, SaveOutcome::Failed { request, error });
            }
        } else {
            return false;
        }
        true
    }

    fn answer(&self, world: &mut World, outcome: SaveOutcome) {
        use SaveRequest::{Autosave, Checkpoint, Save};
        if let SaveOutcome::WriteFailed(error)
        | SaveOutcome::Failed {
            request: Save(..) | Autosave(_) | Checkpoint,
            error,
        } = &outcome
        {
            log::error!("the game was not saved: {error}");
            if self.is_exiting {
                world.write_message(AppExit::error());
            }
        }
        world.write_message(outcome);
    }

    fn start(&mut self, world: &mut World, request: &SaveRequest) -> Result<()> {
        match request {
            SaveRequest::Checkpoint => {
                self.checkpoint(world)?;
                self.answer(world, SaveOutcome::Checkpointed);
            }
            SaveRequest::Save(slot, summary) => self.save(world, request, |game, capture| {
                let saving = game.save(slot, summary.clone(), capture)?;
                Ok(Writing::Save(request.clone(), slot.clone(), saving))
            })?,
            SaveRequest::Autosave(summary) => self.save(world, request, |game, capture| {
                let saving = game.autosave(summary.clone(), capture)?;
                Ok(Writing::Autosave(request.clone(), saving))
            })?,
            SaveRequest::NewGame(level) => {
                let (game, level) = (self.store.new_game(), level.clone());
                self.read(request, |store, _| {
                    Destination::blank(store, Some(game), level)
                });
            }
            SaveRequest::NewHub(level) => {
                let (_, level) = (running(world)?, level.clone());
                self.read(request, |store, _| Destination::blank(store, None, level));
            }
            SaveRequest::Travel(level) => {
                let ((game, current), level) = (running(world)?, level.clone());
                self.read(request, move |store, registry| {
                    let mut to = Destination::blank(store, None, level)?;
                    if to.level != current {
                        to.decoded.add_level(&game, &to.level, registry)?;
                    }
                    Ok(to)
                });
            }
            SaveRequest::Load(slot) => {
                let slot = slot.clone();
                self.read(request, |store, registry| {
                    Destination::of_game(store.load(&slot)?, registry)
                        .map_err(|error| error.context(slot))
                });
            }
            SaveRequest::Resume => self.read(request, |store, registry| {
                Destination::of_game(store.resume()?.ok_or_else(no_checkpoint)?, registry)
            }),
            SaveRequest::Respawn => {
                let reborn = world.resource::<Saves>().game().and_then(Game::respawn);
                let reborn = reborn.ok_or_else(no_checkpoint)?;
                self.read(request, |_, registry| {
                    Destination::of_game(reborn, registry)
                });
            }
        }
        Ok(())
    }

    fn read(
        &mut self,
        request: &SaveRequest,
        read: impl FnOnce(&Store, &Registry) -> Result<Destination> + Send + 'static,
    ) {
        let registry = self.ledger.registry.clone();
        let pending = self.store.background(move |store| read(store, &registry));
        self.reading = Some((request.clone(), pending));
    }

    fn save(
        &mut self,
        world: &mut World,
        request: &SaveRequest,
        save: impl FnOnce(&mut Game, &mut dyn FnMut(&mut Capture) -> Result<()>) -> Result<Writing>,
    ) -> Result<()> {
        let (mut game, level) = running(world)?;
        if game.current_level() != Some(&level) {
            // The arrival could not be recorded, and a save must name the level that it holds.
            self.checkpoint(world)?;
            self.queue.push_front(request.clone());
            return Ok(());
        }
        let saving = save(&mut game, &mut |c| self.ledger.capture(world, &level, c));
        match self.adopt(world, game, saving)? {
            Some(writing) => self.writing.push_back(writing),
            // Its handle was lost to the news of an earlier failure, so only another can be answered.
            None => self.queue.push_front(request.clone()),
        }
        Ok(())
    }

    fn checkpoint(&mut self, world: &mut World) -> Result<()> {
        let (mut game, level) = running(world)?;
        let recorded = game.arrive(&level, |c| self.ledger.capture(world, &level, c));
        self.adopt(world, game, recorded)?;
        self.owes_flush = true;
        Ok(())
    }

    /// Keeps `game` if a recording call took effect. `None` if the call reported an earlier failure.
    fn adopt<T>(&self, world: &mut World, game: Game, result: Result<T>) -> Result<Option<T>> {
        let value = match result {
            Err(error) if error.kind() == ErrorKind::EarlierFailure => {
                self.answer(world, write_failed(error));
                None
            }
            result => Some(result?),
        };
        world.resource_mut::<Saves>().game = Some(game);
        Ok(value)
    }

    fn enter(&mut self, world: &mut World, request: &SaveRequest, to: Destination) -> Result<()> {
        let level = to.level;
        let (first_visit, previous) = match to.game {
            Some(game) => {
                let first_visit = !to.decoded.has_level;
                let mut saves = world.resource_mut::<Saves>();
                (saves.game, saves.level) = (Some(game), Some(level.clone()));
                self.ledger.replace_game(world, to.decoded, &self.defaults);
                (first_visit, None)
            }
            None => {
                let (_, previous) = running(world)?;
                let forgets = matches!(request, SaveRequest::NewHub(_));
                let moves = forgets || previous != level;
                let first_visit = moves && !to.decoded.has_level;
                if moves {
                    self.travel(world, &level, to.decoded, forgets)?;
                }
                (first_visit, Some(previous))
            }
        };
        self.owes_checkpoint = first_visit || previous.is_some();
        world.resource_mut::<Saves>().previous_level = previous;
        // A schedule is missing if the game has put no system in it.
        if matches!(request, SaveRequest::NewGame(_)) {
            let _ = world.try_run_schedule(StartGame);
        }
        if first_visit {
            let _ = world.try_run_schedule(FirstVisit);
        }
        if self.owes_checkpoint {
            let _ = world.try_run_schedule(Arrive);
        }
        let request = request.clone();
        let entered = SaveOutcome::Entered {
            request,
            level,
            first_visit,
        };
        self.answer(world, entered);
        Ok(())
    }

    /// The old level is captured only now, so that it keeps what happened during the read.
    fn travel(&mut self, world: &mut World, to: &str, new: Decoded, forgets: bool) -> Result<()> {
        self.ledger
            .check_level(world, &new)
            .map_err(|error| error.context(format_args!("level {to:?}")))?;
        let (mut game, from) = running(world)?;
        let staged = game.stage(|c| {
            if forgets {
                c.retain_levels(|_| false);
                return Ok(());
            }
            self.ledger.capture_level(world, &from, c)
        });
        self.adopt(world, game, staged)?;
        world.resource_mut::<Saves>().level = Some(to.into());
        self.ledger.replace_level(world, new);
        Ok(())
    }
}

/// A copy of the running game, and the level in the world.
fn running(world: &World) -> Result<(Game, String)> {
    let saves = world.resource::<Saves>();
    saves.game.clone().zip(saves.level.clone()).ok_or_else(|| {
        let message = "no game is running: request a new game, a load or a resume first";
        Error::new(ErrorKind::Usage, message)
    })
}

fn write_failed(error: Error) -> SaveOutcome {
    SaveOutcome::WriteFailed(error.earlier().cloned().unwrap_or(error))
}

fn no_checkpoint() -> Error {
    Error::new(
        ErrorKind::NotFound,
        "there is no arrival or checkpoint to go back to",
    )
}
