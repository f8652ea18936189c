//! A snapshot as one stream: a player file with everything inline.

use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;

use super::blob::Home;
use super::files::{Output, read_exactly};
use super::header::Header;
use super::index::{PlayerFile, Row, read_rows};
use super::lineage::{Lineage, RecordId};
use super::wire::damaged;
use super::{Meter, Snapshot, Staging, chunk};
use crate::Result;

pub(crate) fn write_bundle(snapshot: &Snapshot, sink: &mut dyn Write, meter: &Meter) -> Result<()> {
    let rows = snapshot
        .entries()
        .map(|(section, name, entry)| Row::inline(section, name, entry));
    let rows: Vec<Row> = rows.collect();
    // No history, so that one snapshot always gives the same bytes.
    let lineage = Lineage::new(
        RecordId {
            generation: 0,
            run: 0,
        },
        [],
    );
    let file = PlayerFile::new(lineage, snapshot, &rows)?;
    meter.expect(file.header.inline_len);
    let mut out = Output::new(sink, Path::new(""), file.len());
    file.write(&mut out, meter)?;
    out.finish()
}

/// Reads a bundle into staging, checking every byte. Stops at the bundle's last byte.
pub(crate) fn read_bundle(
    source: &mut dyn Read,
    staging: &Arc<Staging>,
    meter: &Meter,
) -> Result<Snapshot> {
    let (header, _) = Header::read(source)?;
    let rows = read_rows(source, &header)?;
    if rows.iter().any(|row| row.file.is_some()) {
        return Err(damaged(
            "this is one file of a slot, not a bundle; use the slot's whole folder",
        ));
    }
    meter.expect(header.inline_len);
    let mut snapshot = Snapshot {
        summary: header.summary,
        versions: header.versions,
        ..Snapshot::default()
    };
    let mut batch = staging.batch();
    for row in rows {
        let stored = read_exactly(source, row.content.stored_len).and_then(|stored| {
            chunk::check(&row.content, &stored)?;
            chunk::unpack(&row.content, &stored).map(|_| stored)
        });
        let entry = row.entry(Home::Memory(Arc::new(
            stored.map_err(row.section.blame(&row.name))?,
        )));
        batch.spill(&entry);
        meter.advance(row.content.stored_len as u64);
        snapshot.insert(row.section, row.name, entry);
    }
    Ok(snapshot)
}
