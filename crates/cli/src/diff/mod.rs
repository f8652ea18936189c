//! `diff`: which entries differ between two saves.

mod changes;

use std::collections::BTreeMap;

use hubsave::codec::Record;
use hubsave::{Entry, Result, Slot, Snapshot, Value};
use serde::Serialize;

use crate::Verdict;
use crate::args::Diff;
use crate::look::{form_name, kind_name};
use crate::output::Output;
use crate::progress::Bar;
use crate::saves::{Saves, source, with_snapshot};
use changes::Changes;

const USUAL_LIMIT: usize = 50;

/// One part of a save that differs.
#[derive(Serialize)]
struct Difference {
    part: &'static str,
    name: Option<String>,
    status: &'static str,
    #[serde(flatten)]
    changes: Changes,
}

impl Difference {
    fn lines(&self) -> Vec<String> {
        let heading = match &self.name {
            Some(name) => format!("{} {name:?}: {}", self.part, self.status),
            None => format!("{}: {}", self.part, self.status),
        };
        [vec![heading], self.changes.lines()].concat()
    }
}

pub fn run(saves: &Saves, out: &Output, args: &Diff) -> Result<Verdict> {
    let store = saves.read()?;
    let slots = [source(&store, &args.a), source(&store, &args.b)];
    let usual_limit = if out.json { usize::MAX } else { USUAL_LIMIT };
    let comparison = Comparison {
        slots: &slots,
        limit: args.limit.unwrap_or(usual_limit),
    };
    let differences = with_snapshot(&store, &slots[0], |a| {
        with_snapshot(&store, &slots[1], |b| comparison.snapshots([a, b]))
    })?;
    out.report(&differences, || match differences.is_empty() {
        true => vec!["No differences".into()],
        false => differences.iter().flat_map(Difference::lines).collect(),
    })?;
    Ok(match args.exit_code && !differences.is_empty() {
        true => Verdict::Problem,
        false => Verdict::Done,
    })
}

struct Comparison<'a> {
    slots: &'a [Slot; 2],
    limit: usize,
}

impl Comparison<'_> {
    fn snapshots(&self, snapshots: [&Snapshot; 2]) -> Result<Vec<Difference>> {
        let [a, b] = self.read_both(snapshots, summary_value)?;
        let mut summary = Changes::new(self.limit);
        summary.values(&a, &b)?;
        let mut differences = Vec::from_iter(changed("summary", None, summary));

        let thumbnails = self.read_both(snapshots, |snapshot| {
            snapshot.thumbnail()?.map(Entry::from_bytes).transpose()
        })?;
        let mut pairs = BTreeMap::<_, [Option<&Entry>; 2]>::new();
        for (side, snapshot) in snapshots.into_iter().enumerate() {
            let mut add = |part, name, entry| pairs.entry((part, name)).or_default()[side] = entry;
            add("thumbnail", None, thumbnails[side].as_ref());
            add("catalog", None, snapshot.catalog_entry());
            for (name, entry) in snapshot.globals() {
                add("global", Some(name), Some(entry));
            }
            for (name, entry) in snapshot.levels() {
                add("level", Some(name), Some(entry));
            }
        }

        let (bar, total) = (Bar::new("Comparing"), pairs.len() as u64);
        for (((part, name), pair), done) in pairs.into_iter().zip(0..) {
            bar.set(done, total);
            let status = match pair {
                [None, None] => continue,
                [None, Some(_)] => "added",
                [Some(_), None] => "removed",
                [Some(a), Some(b)] => {
                    let changes = self.entries([a, b], name.is_some());
                    let blame = |error: hubsave::Error| match name {
                        Some(name) => error.context(format_args!("{part} {name:?}")),
                        None => error.context(part),
                    };
                    differences.extend(changed(part, name, changes.map_err(blame)?));
                    continue;
                }
            };
            differences.push(Difference {
                part,
                name: name.map(Into::into),
                status,
                changes: Changes::new(0),
            });
        }
        Ok(differences)
    }

    fn entries(&self, [a, b]: [&Entry; 2], is_versioned: bool) -> Result<Changes> {
        let mut changes = Changes::new(self.limit);
        if is_versioned && a.version() != b.version() {
            let versions = [a, b].map(|entry| entry.version().to_string().into());
            changes.fact("(version)", versions)?;
        }
        if a.is_typed() != b.is_typed() {
            changes.fact("(form)", [a, b].map(|entry| form_name(entry).into()))?;
        } else if a.hash() != b.hash() && a.is_typed() {
            let [a, b] = self.read_both([a, b], Entry::decode)?;
            changes.values(&a, &b)?;
        } else if a.hash() != b.hash() {
            let [a, b] = self.read_both([a, b], Entry::bytes)?;
            changes.bytes(&a, &b)?;
        }
        Ok(changes)
    }

    fn read_both<S, T>(&self, sides: [&S; 2], read: impl Fn(&S) -> Result<T>) -> Result<[T; 2]> {
        let side = |side: usize| read(sides[side]).map_err(|e| e.context(&self.slots[side]));
        Ok([side(0)?, side(1)?])
    }
}

fn changed(part: &'static str, name: Option<&str>, changes: Changes) -> Option<Difference> {
    (!changes.is_empty()).then(|| Difference {
        part,
        name: name.map(Into::into),
        status: "changed",
        changes,
    })
}

/// All but the time of saving, which nearly always differs and says nothing of the game.
fn summary_value(snapshot: &Snapshot) -> Result<Value> {
    let (summary, versions) = (snapshot.summary(), snapshot.versions());
    let title = summary.title_bytes();
    let title = str::from_utf8(title).map_or_else(|_| Value::Bytes(title.into()), Value::from);
    let mods = versions.mods.iter();
    let mods = mods.map(|(name, version)| (name.as_str().into(), version.to_string().into()));
    let mut record = Record::new();
    record.insert("title", title);
    record.insert("level", summary.level());
    record.insert("kind", kind_name(summary.kind()));
    record.insert("play_time_ms", summary.play_time().as_millis());
    record.insert("playthrough", summary.playthrough().to_string());
    record.insert("fields", summary.fields::<Value>()?);
    record.insert("data_version", versions.data.to_string());
    record.insert("mods", Value::Map(mods.collect()));
    record.insert("release", versions.release.clone());
    Ok(record.into())
}
