//! A game whose whole state follows from its step, so that any save can be checked by itself.

use hubsave::{
    Capture, Config, ErrorKind, Game, IfExists, Layout, Result, Slot, SlotState, Snapshot, Store,
    Summary,
};

pub const SLOT: &str = "quick";
const LEVELS: u64 = 5;

/// The player stays for two steps, so that some saves write a level file and some do not.
fn level_at(step: u64) -> String {
    format!("map{}", step / 2 % LEVELS)
}

/// Does not compress, and runs from a fraction of a page to several chunks.
fn level_bytes(step: u64) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(step);
    let most = if step % 16 == 9 { 150_000 } else { 10_000 };
    let mut bytes = vec![0; random.usize(100..most)];
    random.fill(&mut bytes);
    bytes
}

fn capture(step: u64) -> impl Fn(&mut Capture) -> Result<()> + Copy {
    move |capture| {
        capture.put("step", &step)?;
        capture.put_level_bytes(&level_at(step), level_bytes(step))
    }
}

pub fn open(config: Config, packed: bool) -> Store {
    let layout = if packed {
        Layout::Packed
    } else {
        Layout::default()
    };
    Store::open(config.layout(layout)).unwrap()
}

pub struct Player {
    store: Store,
    game: Game,
    pub step: u64,
}

impl Player {
    /// Goes on from the save, or starts a new game if there is none.
    pub fn resume(store: &Store) -> Self {
        let game = load(store, SLOT.into()).unwrap_or_else(|| store.new_game());
        Self {
            store: store.clone(),
            step: game.get("step").unwrap().unwrap_or(0),
            game,
        }
    }

    /// Plays one step and saves it.
    pub fn advance(&mut self) -> Result<()> {
        self.step += 1;
        if self.step.is_multiple_of(2) {
            self.game.arrive(&level_at(self.step), capture(self.step))?;
        }
        let summary = Summary::titled(self.step.to_string());
        self.game.save_blocking(SLOT, summary, capture(self.step))
    }

    /// Now and then copies, renames or deletes a spare slot.
    pub fn tidy(&self) {
        let tidied = match self.step % 7 {
            1 => self.store.copy(SLOT, "spare", IfExists::Replace),
            3 => self.store.rename("spare", "moved", IfExists::Replace),
            5 => self.store.delete("moved"),
            _ => Ok(()),
        };
        // An earlier run may have died before it made the slot.
        tidied
            .or_else(|error| {
                if error.kind() == ErrorKind::NotFound {
                    Ok(())
                } else {
                    Err(error)
                }
            })
            .unwrap();
    }
}

fn load(store: &Store, slot: Slot) -> Option<Game> {
    match store.load(slot) {
        Err(error) if error.kind() == ErrorKind::NotFound => None,
        game => Some(game.unwrap()),
    }
}

/// The step that a snapshot is of. Panics unless it holds exactly that step's levels.
pub fn step_of(snapshot: &Snapshot) -> Result<u64> {
    let step: u64 = snapshot.get("step")?.expect("a save has a step");
    let mut seen = Vec::new();
    for written in (1..=step).rev().take(2 * LEVELS as usize) {
        let name = level_at(written);
        if !seen.contains(&name) {
            let is_right = snapshot.level_bytes(&name)? == Some(level_bytes(written));
            assert!(
                is_right,
                "the save of step {step} has another step's {name}"
            );
            seen.push(name);
        }
    }
    assert_eq!(
        snapshot.levels().count(),
        seen.len(),
        "levels of step {step}"
    );
    Ok(step)
}

/// The step that a slot loads as, or 0 if it is empty.
pub fn saved_step(store: &Store, slot: impl Into<Slot>) -> u64 {
    load(store, slot.into()).map_or(0, |game| step_of(&game).unwrap())
}

pub fn assert_all_listed_as_loadable(store: &Store) {
    for info in store.list().unwrap() {
        let loads = matches!(info.state(), SlotState::Fine | SlotState::Interrupted);
        assert!(loads, "{info:?}");
    }
}

/// After a crash: every slot is whole, and the save is the one last reported or the one under way.
pub fn check_after_crash(store: &Store, reported: u64) -> u64 {
    assert_all_listed_as_loadable(store);
    for slot in [Slot::Reborn, "spare".into(), "moved".into()] {
        saved_step(store, slot);
    }
    let step = saved_step(store, SLOT);
    let is_kept = step == reported || step == reported + 1;
    assert!(
        is_kept,
        "lost a save: step {reported} was reported, and {step} loads"
    );
    step
}
