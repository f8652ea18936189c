//! A game that keeps every level in memory and writes only the rows that changed.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Loaded, System};
use crate::world::{PLAYER, World};

/// Named rows that change atomically and durably.
pub trait Table {
    fn write(&mut self, rows: &[(&str, &[u8])]) -> Result<()>;
    fn read(&mut self, name: &str) -> Result<Vec<u8>>;
    fn read_all(&mut self) -> Result<BTreeMap<String, Vec<u8>>>;
    fn clear(&mut self) -> Result<()>;
}

#[derive(Clone, Copy)]
pub enum Packing {
    Raw,
    Lz4,
}

impl Packing {
    fn pack(self, bytes: &[u8]) -> Cow<'_, [u8]> {
        match self {
            Packing::Raw => bytes.into(),
            Packing::Lz4 => lz4_flex::block::compress_prepend_size(bytes).into(),
        }
    }

    fn unpack(self, row: Vec<u8>) -> Result<Vec<u8>> {
        Ok(match self {
            Packing::Raw => row,
            Packing::Lz4 => lz4_flex::block::decompress_size_prepended(&row)?,
        })
    }
}

pub struct Rows<T> {
    dir: PathBuf,
    table: T,
    packing: Packing,
    /// Every level, packed when it was left.
    held: BTreeMap<String, Vec<u8>>,
    unsaved: BTreeSet<String>,
}

impl<T: Table + 'static> Rows<T> {
    pub fn boxed(dir: &Path, table: T, packing: Packing) -> Box<dyn System> {
        Box::new(Rows {
            dir: dir.into(),
            table,
            packing,
            held: BTreeMap::new(),
            unsaved: BTreeSet::new(),
        })
    }
}

impl<T: Table> System for Rows<T> {
    fn leave(&mut self, world: &World) -> Result<()> {
        let level = world.level();
        let row = self.packing.pack(&level.bytes);
        self.held.insert(level.name.clone(), row.into());
        self.unsaved.insert(level.name.clone());
        Ok(())
    }

    fn save(&mut self, world: &World) -> Result<()> {
        self.unsaved.remove(&world.level().name);
        let live = world
            .live()
            .map(|entry| (&*entry.name, self.packing.pack(&entry.bytes)));
        let left = self.unsaved.iter().map(|name| (&**name, &*self.held[name]));
        let rows: Vec<_> = live
            .iter()
            .map(|(name, row)| (*name, &**row))
            .chain(left)
            .collect();
        self.table.write(&rows)?;
        self.unsaved.clear();
        Ok(())
    }

    fn load(&mut self, level: &str) -> Result<Loaded> {
        // A game that has just saved still holds the other levels; a new process must fetch them.
        let [player, level] = if self.held.is_empty() {
            self.held = self.table.read_all()?;
            [self.level(PLAYER), self.level(level)]
        } else {
            [PLAYER, level].map(|name| self.packing.unpack(self.table.read(name)?))
        };
        Ok([player?, level?])
    }

    fn level(&mut self, name: &str) -> Result<Vec<u8>> {
        let row = self.held.get(name).with_context(|| format!("no {name}"))?;
        self.packing.unpack(row.clone())
    }

    fn empty_slot(&mut self, _: &World) -> Result<()> {
        self.unsaved = self.held.keys().cloned().collect();
        self.table.clear()
    }

    fn slot_len(&self) -> Result<u64> {
        Ok(fs_extra::dir::get_size(&self.dir)?)
    }
}
