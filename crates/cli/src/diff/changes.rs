//! What differs inside one entry: fields of a value, or ranges of bytes.
//!
//! Values are compared as their JSON shows them, so a number's width or the order of a map's keys
//! is no change.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;

use hubsave::{Result, Value};
use serde::Serialize;
use serde_json::value::RawValue;

use crate::output::raw_json;

/// Raw bytes are compared in rows of this many, as in a hex dump.
const ROW_BYTES: usize = 16;
const SHOWN_CHARS: usize = 100;

#[derive(Serialize)]
pub struct Changes {
    changes: Vec<Change>,
    /// How many more there are than the limit.
    omitted: usize,
    #[serde(skip)]
    limit: usize,
    #[serde(skip)]
    path: String,
}

/// A side is absent where the field or item is.
#[derive(Serialize)]
struct Change {
    path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    a: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    b: Option<Box<RawValue>>,
}

impl Changes {
    pub fn new(limit: usize) -> Self {
        Self {
            changes: Vec::new(),
            omitted: 0,
            limit,
            path: String::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty() && self.omitted == 0
    }

    pub fn lines(&self) -> Vec<String> {
        let line = |Change { path, a, b }: &Change| {
            let path = if path.is_empty() { "(value)" } else { path };
            format!(
                "  {path}: {} -> {}",
                shown(a.as_deref()),
                shown(b.as_deref())
            )
        };
        let more = format!("  and {} more; raise --limit to see them", self.omitted);
        let more = (self.omitted > 0).then_some(more);
        self.changes.iter().map(line).chain(more).collect()
    }

    /// Notes a change to something other than the data.
    pub fn fact(&mut self, label: &str, [a, b]: [Value; 2]) -> Result<()> {
        self.inside(label, Some(&a), Some(&b))
    }

    pub fn bytes(&mut self, a: &[u8], b: &[u8]) -> Result<()> {
        self.fact("(size)", [a.len().into(), b.len().into()])?;
        let rows = a.chunks(ROW_BYTES).zip(b.chunks(ROW_BYTES)).enumerate();
        for (row, (a, b)) in rows.filter(|(_, (a, b))| a != b) {
            let differs = |at: &usize| a[*at] != b[*at];
            let mut changed = (0..a.len().min(b.len())).filter(differs);
            let Some(first) = changed.next() else {
                continue;
            };
            let last = changed.next_back().unwrap_or(first);
            let digits = [a, b].map(|bytes| hex::encode(&bytes[first..=last]).into());
            self.fact(&format!("(byte {})", row * ROW_BYTES + first), digits)?;
        }
        Ok(())
    }

    pub fn values(&mut self, a: &Value, b: &Value) -> Result<()> {
        if a == b {
            return Ok(());
        }
        if let Some((a_len, b_len)) = a.item_count().zip(b.item_count()) {
            return self.lists([a, b], [a_len, b_len]);
        }
        if let Some((a, b)) = a.as_record().zip(b.as_record())
            && a.keys().eq(b.keys())
        {
            let mut fields = a.iter().zip(b.iter()).filter(|((_, a), (_, b))| a != b);
            return fields.try_for_each(|((name, a), (_, b))| {
                self.inside(&field_step(name), Some(a), Some(b))
            });
        }
        match members(a).zip(members(b)) {
            Some((a, b)) => self.members(&a, &b),
            None if reads_the_same(a, b) => Ok(()),
            None => self.note(Some(a), Some(b)),
        }
    }

    fn members(&mut self, a: &[(String, &Value)], b: &[(String, &Value)]) -> Result<()> {
        let mut unmatched: HashMap<_, _> = b.iter().map(|(step, value)| (step, *value)).collect();
        for (step, value) in a {
            self.inside(step, Some(value), unmatched.remove(step))?;
        }
        let mut added = b.iter().filter(|(step, _)| unmatched.contains_key(step));
        added.try_for_each(|(step, value)| self.inside(step, None, Some(value)))
    }

    fn lists(&mut self, [a, b]: [&Value; 2], [a_len, b_len]: [usize; 2]) -> Result<()> {
        // Setting the common end aside shows one removed item as that, not as a shift of the rest.
        let ends_alike = |back: &usize| {
            let items = a.item(a_len - back).zip(b.item(b_len - back));
            items.is_some_and(|(a, b)| reads_the_same(&a, &b))
        };
        let common_end = match a_len == b_len {
            true => 0,
            false => (1..=a_len.min(b_len)).take_while(ends_alike).count(),
        };
        for index in 0..a_len.max(b_len) - common_end {
            let a = a.item(index).filter(|_| index < a_len - common_end);
            let b = b.item(index).filter(|_| index < b_len - common_end);
            if a != b {
                self.inside(&format!("[{index}]"), a.as_deref(), b.as_deref())?;
            }
        }
        Ok(())
    }

    fn inside(&mut self, step: &str, a: Option<&Value>, b: Option<&Value>) -> Result<()> {
        let outer_len = self.path.len();
        self.path += step;
        let compared = match a.zip(b) {
            Some((a, b)) => self.values(a, b),
            None => self.note(a, b),
        };
        self.path.truncate(outer_len);
        compared
    }

    fn note(&mut self, a: Option<&Value>, b: Option<&Value>) -> Result<()> {
        if self.changes.len() == self.limit {
            self.omitted += 1;
            return Ok(());
        }
        self.changes.push(Change {
            path: self.path.trim_start_matches('.').into(),
            a: a.map(raw_json).transpose()?,
            b: b.map(raw_json).transpose()?,
        });
        Ok(())
    }
}

fn reads_the_same(a: &Value, b: &Value) -> bool {
    // Zero is left to the text, which has its sign.
    match a.as_i128().zip(b.as_i128()) {
        Some((a, b)) if a == b && a != 0 => true,
        _ => a == b || a.to_string() == b.to_string(),
    }
}

/// A record's or a map's values, each with its step of a path. `None` if a map repeats a key.
fn members(value: &Value) -> Option<Vec<(String, &Value)>> {
    let key_step = |key: &Value| key.as_str().map_or_else(|| format!("[{key}]"), field_step);
    let members: Vec<_> = match value.inner() {
        Value::Record(record) => record.iter().map(|(k, v)| (field_step(k), v)).collect(),
        Value::Map(entries) => entries.iter().map(|(k, v)| (key_step(k), v)).collect(),
        _ => return None,
    };
    let steps: HashSet<_> = members.iter().map(|(step, _)| step).collect();
    (steps.len() == members.len()).then_some(members)
}

fn field_step(name: &str) -> String {
    match !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_') {
        true => format!(".{name}"),
        false => format!("[{}]", Value::from(name)),
    }
}

fn shown(side: Option<&RawValue>) -> String {
    let json = side.map_or("(none)", RawValue::get);
    let mut text: String = json.chars().take(SHOWN_CHARS).collect();
    if text.len() < json.len() {
        let _ = write!(text, "... ({} bytes of JSON)", json.len());
    }
    text
}
