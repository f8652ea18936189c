//! `verify` and `recover`.

use std::ffi::OsStr;

use hubsave::{Error, ErrorKind, Recovery, RecoveryKind, Result, Slot, Store};
use serde::Serialize;

use crate::Verdict;
use crate::args::Recover;
use crate::look::{SummaryReport, live_saves, local_time};
use crate::output::{Output, table};
use crate::progress::watch;
use crate::saves::{Saves, argument_for, existing, slot_named, source};

#[derive(Serialize)]
struct Checked {
    slot: String,
    profile: Option<String>,
    ok: bool,
    loads: bool,
    problems: Vec<Problem>,
}

#[derive(Serialize)]
struct Problem {
    file: Option<String>,
    message: String,
}

impl Checked {
    fn new(slot: &Slot, profile: Option<&str>, verified: Result<Vec<Error>>) -> Self {
        let loads = verified.is_ok();
        let errors = verified.unwrap_or_else(|error| vec![error]);
        let problem = |error: &Error| Problem {
            file: error.path().map(|path| path.display().to_string()),
            message: error.to_string(),
        };
        Self {
            slot: argument_for(slot),
            profile: profile.map(Into::into),
            ok: errors.is_empty(),
            loads,
            problems: errors.iter().map(problem).collect(),
        }
    }

    fn lines(&self) -> Vec<String> {
        let state = match (self.ok, self.loads) {
            (true, _) => "ok",
            (false, true) => {
                "loads, but has damage, which `hubsave recover` or the next save clears"
            }
            (false, false) => "does not load",
        };
        let heading = match &self.profile {
            Some(profile) => format!("{} (profile {profile}): {state}", self.slot),
            None => format!("{}: {state}", self.slot),
        };
        let problems = self.problems.iter();
        let problems = problems.map(|problem| format!("  {}", problem.message));
        [heading].into_iter().chain(problems).collect()
    }
}

pub fn verify(saves: &Saves, out: &Output, argument: Option<&OsStr>) -> Result<Verdict> {
    let checked = match argument {
        Some(argument) => {
            let store = saves.read()?;
            let slot = source(&store, argument);
            let verified = verify_one(&store, &slot);
            vec![Checked::new(&slot, saves.profile.as_deref(), verified)]
        }
        None => verify_all(saves)?,
    };
    out.report(&checked, || match checked.is_empty() {
        true => vec!["No saves to check".into()],
        false => checked.iter().flat_map(Checked::lines).collect(),
    })?;
    Ok(match checked.iter().all(|slot| slot.ok) {
        true => Verdict::Done,
        false => Verdict::Problem,
    })
}

fn verify_one(store: &Store, slot: &Slot) -> Result<Vec<Error>> {
    let slot = slot.clone();
    watch(store, "Verifying", move |store| store.verify(slot))
}

/// Leaves out the backups: a recovery keeps its damaged original there.
fn verify_all(saves: &Saves) -> Result<Vec<Checked>> {
    let store = saves.read_existing()?;
    if !["slots", "local"]
        .iter()
        .any(|top| saves.root.join(top).is_dir())
    {
        let message = "this is not a save folder, which holds `slots`; name one with --root";
        return Err(Error::new(ErrorKind::NotFound, message).in_file(store.path()));
    }
    let mut stores = vec![(saves.profile.clone(), store.clone())];
    if saves.profile.is_none() {
        for name in store.profiles()? {
            stores.push((Some(name.clone()), store.profile(&name)?));
        }
    }
    let mut checked = Vec::new();
    for (profile, store) in &stores {
        for info in live_saves(store)? {
            let verified = verify_one(store, info.slot());
            // A running game may have deleted the slot since the listing.
            if !verified
                .as_ref()
                .is_err_and(|error| error.kind() == ErrorKind::NotFound)
            {
                checked.push(Checked::new(info.slot(), profile.as_deref(), verified));
            }
        }
    }
    Ok(checked)
}

#[derive(Serialize)]
struct Recovered {
    slot: String,
    taken: Option<usize>,
    choices: Vec<Choice>,
}

#[derive(Serialize)]
struct Choice {
    take: usize,
    snapshot: &'static str,
    reset_levels: Vec<String>,
    #[serde(flatten)]
    summary: SummaryReport,
}

/// What `recover` makes of its options and the slot.
enum Plan {
    NothingWrong,
    List(Verdict),
    Take(usize),
}

pub fn recover(saves: &Saves, out: &Output, args: &Recover) -> Result<Verdict> {
    let (slot, reader) = (slot_named(&args.slot), saves.read()?);
    existing(&reader, &slot)?;
    let offered = slot.clone();
    let offers = watch(&reader, "Checking", move |store| store.recoveries(offered))?;
    let plan = plan(&reader, &slot, &offers, args).map_err(|error| error.context(&slot))?;
    let mut taken = None;
    if let Plan::Take(index) = plan {
        let (slot, offer) = (slot.clone(), offers[index].clone());
        let store = saves.write(args.packed)?;
        watch(&store, "Recovering", move |store| {
            store.recover(slot, &offer)
        })?;
        taken = Some(index + 1);
    }
    let choices = offers.iter().zip(1..).map(|(offer, take)| Choice {
        take,
        snapshot: snapshot_name(offer),
        reset_levels: offer.reset_levels().to_vec(),
        summary: SummaryReport::new(offer.summary()),
    });
    let report = Recovered {
        slot: argument_for(&slot),
        taken,
        choices: choices.collect(),
    };
    out.report(&report, || match plan {
        Plan::NothingWrong => vec![format!("Nothing is wrong with {slot}")],
        Plan::Take(index) => vec![
            format!("Recovered {slot}: {}", describe(&offers[index])),
            "What it held is now a backup; `hubsave list --all` shows it".into(),
        ],
        Plan::List(_) => {
            let rows = offers.iter().zip(1..);
            let rows = rows.map(|(offer, take)| [format!("  --take {take}"), describe(offer)]);
            let heading = format!("Nothing has changed. To recover {slot}, pass one of:");
            [vec![heading], table(rows)].concat()
        }
    })?;
    Ok(match plan {
        Plan::List(verdict) => verdict,
        _ => Verdict::Done,
    })
}

fn plan(store: &Store, slot: &Slot, offers: &[Recovery], args: &Recover) -> Result<Plan> {
    let [first, others @ ..] = offers else {
        let message = "no snapshot in it can be saved; look for a backup with `hubsave list --all`";
        return Err(Error::new(ErrorKind::Damaged, message));
    };
    if let Some(number) = args.take {
        let index = number.checked_sub(1).filter(|index| *index < offers.len());
        return index.map(Plan::Take).ok_or_else(|| {
            let message = format!("there is no choice {number}; --list shows them");
            Error::new(ErrorKind::Usage, message)
        });
    }
    if args.previous {
        let is_previous = |offer: &Recovery| offer.kind() == RecoveryKind::Previous;
        let index = offers.iter().position(is_previous);
        let missing = || Error::new(ErrorKind::NotFound, "it has no previous snapshot to take");
        return index.map(Plan::Take).ok_or_else(missing);
    }
    if args.list {
        return Ok(Plan::List(Verdict::Done));
    }
    if store.verify(slot).is_ok_and(|damage| damage.is_empty()) {
        return Ok(Plan::NothingWrong);
    }
    // The newest is the obvious choice unless another has a history or a level that it lacks.
    let is_no_better = |other: &Recovery| {
        let is_lost_there_too = |level| other.reset_levels().binary_search(level).is_ok();
        other.kind() != RecoveryKind::ConflictSide
            && first.reset_levels().iter().all(is_lost_there_too)
    };
    Ok(match others.iter().all(is_no_better) {
        true => Plan::Take(0),
        false => Plan::List(Verdict::Problem),
    })
}

fn snapshot_name(offer: &Recovery) -> &'static str {
    match offer.kind() {
        RecoveryKind::Newest => "newest",
        RecoveryKind::ConflictSide => "conflicting",
        _ => "previous",
    }
}

fn describe(offer: &Recovery) -> String {
    let summary = offer.summary();
    let (which, title, time) = (snapshot_name(offer), summary.title(), local_time(summary));
    let losses = match offer.reset_levels() {
        [] => "whole".into(),
        levels => format!("with these levels reset: {}", levels.join(", ")),
    };
    format!("the {which} snapshot, {title:?} of {time}, {losses}")
}
