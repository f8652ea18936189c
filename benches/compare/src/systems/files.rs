//! Plain files: copying a folder as Hexen does, doing so safely, and the least that a disk allows.

use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use fs_extra::dir::CopyOptions;

use super::{Loaded, System};
use crate::world::{Entry, PLAYER, World};

/// The running game's levels are files in one folder, and the slot is a copy of it.
pub struct Folders {
    dir: PathBuf,
    live: PathBuf,
    slot: PathBuf,
    synced: bool,
}

impl Folders {
    /// Copies to a new folder, syncs it and swaps it in.
    pub fn synced(dir: &Path) -> Result<Folders> {
        Ok(Folders {
            synced: true,
            ..Folders::unsynced(dir)?
        })
    }

    /// Deletes the slot and copies over it.
    pub fn unsynced(dir: &Path) -> Result<Folders> {
        let [live, slot] = ["live", "slot"].map(|name| dir.join(name));
        fs::create_dir_all(&live)?;
        fs::create_dir_all(&slot)?;
        Ok(Folders {
            dir: dir.into(),
            live,
            slot,
            synced: false,
        })
    }

    fn write(&self, entry: &Entry) -> Result<()> {
        // Truncating would make ext4 start writing the file out when it is closed.
        let mut file = open_in_place(&self.live.join(&entry.name))?;
        file.write_all(&entry.bytes)?;
        Ok(file.set_len(entry.bytes.len() as u64)?)
    }
}

impl System for Folders {
    fn leave(&mut self, world: &World) -> Result<()> {
        self.write(world.level())
    }

    fn save(&mut self, world: &World) -> Result<()> {
        for entry in world.live() {
            self.write(entry)?;
        }
        if !self.synced {
            return replace(&self.slot, &self.live);
        }
        let new = self.dir.join("new");
        replace(&new, &self.live)?;
        sync_folder(&new)?;
        fs::rename(&self.slot, self.dir.join("old"))?;
        fs::rename(new, &self.slot)?;
        Ok(File::open(&self.dir)?.sync_all()?)
    }

    fn settle(&mut self) -> Result<()> {
        if self.synced {
            Ok(fs::remove_dir_all(self.dir.join("old"))?)
        } else {
            // The system would write the copy out long before a player saved again.
            sync_folder(&self.slot)
        }
    }

    fn load(&mut self, level: &str) -> Result<Loaded> {
        replace(&self.live, &self.slot)?;
        Ok([self.level(PLAYER)?, self.level(level)?])
    }

    fn level(&mut self, name: &str) -> Result<Vec<u8>> {
        Ok(fs::read(self.live.join(name))?)
    }

    fn empty_slot(&mut self, _: &World) -> Result<()> {
        Ok(fs_extra::dir::create(&self.slot, true)?)
    }

    fn slot_len(&self) -> Result<u64> {
        Ok(fs_extra::dir::get_size(&self.slot)?)
    }
}

fn replace(target: &Path, source: &Path) -> Result<()> {
    fs_extra::dir::create(target, true)?;
    fs_extra::dir::copy(source, target, &CopyOptions::new().content_only(true))?;
    Ok(())
}

fn sync_folder(folder: &Path) -> Result<()> {
    for file in fs::read_dir(folder)? {
        open_in_place(&file?.path())?.sync_data()?;
    }
    Ok(File::open(folder)?.sync_all()?)
}

fn open_in_place(path: &Path) -> Result<File> {
    let mut options = File::options();
    Ok(options
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)?)
}

/// One overwrite of the changed bytes and one flush. It is no save: a power cut tears it.
pub struct Floor {
    file: File,
    left: Vec<u8>,
}

impl Floor {
    pub fn open(dir: &Path) -> Result<Floor> {
        Ok(Floor {
            file: open_in_place(&dir.join("slot"))?,
            left: Vec::new(),
        })
    }
}

impl System for Floor {
    fn leave(&mut self, world: &World) -> Result<()> {
        self.left.extend_from_slice(&world.level().bytes);
        Ok(())
    }

    fn save(&mut self, world: &World) -> Result<()> {
        self.file.rewind()?;
        for entry in world.live() {
            self.file
                .write_all(&(entry.bytes.len() as u64).to_le_bytes())?;
            self.file.write_all(&entry.bytes)?;
        }
        self.file.write_all(&self.left)?;
        self.left.clear();
        Ok(self.file.sync_data()?)
    }

    fn settle(&mut self) -> Result<()> {
        let written = self.file.stream_position()?;
        if self.slot_len()? > written {
            self.file.set_len(written)?;
            self.file.sync_all()?;
        }
        Ok(())
    }

    fn load(&mut self, _: &str) -> Result<Loaded> {
        self.file.rewind()?;
        let mut loaded = Loaded::default();
        for bytes in &mut loaded {
            let mut len = [0; 8];
            self.file.read_exact(&mut len)?;
            *bytes = vec![0; u64::from_le_bytes(len).try_into()?];
            self.file.read_exact(bytes)?;
        }
        Ok(loaded)
    }

    fn level(&mut self, _: &str) -> Result<Vec<u8>> {
        bail!("the floor keeps only the player and the current level")
    }

    fn empty_slot(&mut self, world: &World) -> Result<()> {
        for level in world
            .levels
            .iter()
            .filter(|level| level.name != world.level().name)
        {
            self.left.extend_from_slice(&level.bytes);
        }
        Ok(())
    }

    fn slot_len(&self) -> Result<u64> {
        Ok(self.file.metadata()?.len())
    }
}
