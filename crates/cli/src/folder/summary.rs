//! `summary.json`.

use std::time::Duration;

use hubsave::codec::Record;
use hubsave::{Error, ErrorKind, Result, SaveKind, Summary, Value};

use crate::look::{KINDS, kind_name};

/// The parts of a summary that a person may edit.
#[derive(Default)]
pub struct Editable {
    title: Vec<u8>,
    pub level: Option<String>,
    kind: SaveKind,
    play_time: Duration,
    fields: Option<Value>,
}

impl Editable {
    pub fn titled(title: String) -> Self {
        Self {
            title: title.into(),
            ..Self::default()
        }
    }

    pub fn of(summary: &Summary) -> Result<Self> {
        Ok(Self {
            title: summary.title_bytes().into(),
            level: summary.level().map(Into::into),
            kind: summary.kind(),
            play_time: summary.play_time(),
            fields: summary.fields()?,
        })
    }

    pub fn to_json(&self) -> String {
        let mut record = Record::new();
        record.insert("title", &*String::from_utf8_lossy(&self.title));
        record.insert("level", self.level.clone());
        record.insert("kind", kind_name(self.kind));
        record.insert("play_time_ms", self.play_time.as_millis());
        if let Some(fields) = &self.fields {
            record.insert("fields", fields.clone());
        }
        format!("{:#}\n", Value::from(record))
    }

    /// Takes what the file says. What it leaves out, or still shows as unpacked, stays exact.
    pub fn edit(&mut self, json: &[u8]) -> Result<()> {
        let value = Value::from_json(json)?;
        let record = value
            .as_record()
            .ok_or_else(|| expected("an object", &value))?;
        record.iter().try_for_each(|(key, value)| {
            self.set(&key.to_ascii_lowercase(), value)
                .map_err(|error| error.in_field(key))
        })
    }

    fn set(&mut self, key: &str, value: &Value) -> Result<()> {
        let text = || value.as_str().ok_or_else(|| expected("a string", value));
        let shown = |fields: &Value| fields.to_string();
        match key {
            "title" if value.is_null() => self.title.clear(),
            "title" if text()? == String::from_utf8_lossy(&self.title) => {}
            "title" => self.title = text()?.into(),
            "level" if value.is_null() => self.level = None,
            "level" => self.level = Some(text()?.into()),
            "kind" => {
                let name = text()?.to_ascii_lowercase();
                let kind = KINDS.into_iter().find(|kind| kind_name(*kind) == name);
                self.kind = kind.ok_or_else(|| expected("manual, quick or auto", value))?;
            }
            "play_time_ms" => {
                let millis = value
                    .as_u64()
                    .ok_or_else(|| expected("a whole number", value));
                self.play_time = Duration::from_millis(millis?);
            }
            "fields" if self.fields.as_ref().map(shown) == Some(shown(value)) => {}
            "fields" => self.fields = (!value.is_null()).then(|| value.clone()),
            _ => {
                let message = "a summary has only title, level, kind, play_time_ms and fields";
                return Err(Error::new(ErrorKind::Decode, message));
            }
        }
        Ok(())
    }

    pub fn to_summary(&self) -> Result<Summary> {
        let summary = Summary::titled(&self.title).with_kind(self.kind);
        let summary = summary.with_play_time(self.play_time);
        match &self.fields {
            Some(fields) => summary.with_fields(fields),
            None => Ok(summary),
        }
    }
}

fn expected(what: &str, found: &Value) -> Error {
    let message = format!("expected {what}, found {:.60}", found.to_string());
    Error::new(ErrorKind::Decode, message)
}
