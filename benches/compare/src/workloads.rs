//! What is measured, and what is checked afterwards.

use std::fmt;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Result, ensure};
use clap::ValueEnum;

use crate::codecs;
use crate::records::records;
use crate::systems::{self, Loaded, System};
use crate::timing::{Trial, timed};
use crate::world::{World, level_name, noise};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Workload {
    /// 32 levels of 256 KiB; the current one and a 16 KiB player changed
    Quicksave,
    /// Levels of 4 MiB
    QuicksaveLarge,
    /// 1,000 levels of 16 KiB
    QuicksaveMany,
    /// Levels of random bytes
    QuicksaveIncompressible,
    /// One level left since the last save
    TravelSave,
    /// 32 levels into an empty slot
    FirstSave,
    /// In a new process, until player and level are in hand and the slot could be deleted
    Load,
    /// The same for the slot just saved
    Quickload,
    /// 10,000 entities of 13 fields to bytes
    Encode,
    /// And back
    Decode,
}

impl fmt::Display for Workload {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

impl Workload {
    pub fn systems(self) -> Vec<&'static str> {
        match self {
            Workload::Encode | Workload::Decode => codecs::NAMES.into(),
            _ => systems::NAMES.into(),
        }
    }

    pub fn trial(self, name: &'static str, dir: &Path) -> Result<Box<dyn Trial>> {
        let mut world = match self {
            Workload::Encode | Workload::Decode => return codecs::trial(name, self),
            Workload::QuicksaveLarge => World::new(32, 4 << 20, records),
            Workload::QuicksaveMany => World::new(1000, 16 << 10, records),
            Workload::QuicksaveIncompressible => World::new(32, 256 << 10, noise),
            _ => World::new(32, 256 << 10, records),
        };
        std::fs::create_dir(dir)?;
        let mut system = systems::open(name, dir)?;
        for _ in 0..world.levels.len() {
            system.leave(&world)?;
            world.travel();
        }
        system.arrive(&world)?;
        system.save(&world)?;
        system.settle()?;
        if self == Workload::Load {
            let dir = dir.into();
            return Ok(Box::new(NewProcess { name, dir, world }));
        }
        let dir = dir.into();
        Ok(Box::new(Playing {
            workload: self,
            name,
            dir,
            world,
            system,
        }))
    }
}

/// A workload within one run of a game.
struct Playing {
    workload: Workload,
    name: &'static str,
    dir: PathBuf,
    world: World,
    system: Box<dyn System>,
}

impl Trial for Playing {
    fn run(&mut self) -> Result<Duration> {
        let Playing { world, system, .. } = self;
        if self.workload == Workload::TravelSave {
            world.play();
            system.leave(world)?;
            world.travel();
            system.arrive(world)?;
        }
        if self.workload == Workload::FirstSave {
            system.empty_slot(world)?;
        }
        world.play();
        let (mut took, ()) = timed(|| system.save(world))?;
        system.settle()?;
        if self.workload == Workload::Quickload {
            let loaded;
            (took, loaded) = timed(|| system.load(&world.level().name))?;
            ensure!(
                loaded.iter().eq(world.live().map(|entry| &entry.bytes)),
                "loaded other bytes"
            );
        }
        Ok(took)
    }

    fn finish(self: Box<Self>) -> Result<u64> {
        drop(self.system);
        read_back(self.name, &self.dir, &self.world)
    }
}

/// Opens the system anew, so that nothing can come from its memory. Returns the slot's size.
fn read_back(name: &str, dir: &Path, world: &World) -> Result<u64> {
    let mut system = systems::open(name, dir)?;
    let mut expected = Vec::from(world.live());
    let mut found = Vec::from(system.load(&world.level().name)?);
    if name != "floor" {
        for level in &world.levels {
            expected.push(level);
            found.push(system.level(&level.name)?);
        }
    }
    for (entry, bytes) in expected.iter().zip(found) {
        ensure!(entry.bytes == bytes, "{} read back wrong", entry.name);
    }
    system.slot_len()
}

/// The `load` workload, which starts this program again for each sample.
struct NewProcess {
    name: &'static str,
    dir: PathBuf,
    world: World,
}

impl Trial for NewProcess {
    fn run(&mut self) -> Result<Duration> {
        let child = Command::new(std::env::current_exe()?)
            .args(["--load-once", "--system", self.name, "--dir"])
            .arg(&self.dir)
            .stderr(Stdio::inherit())
            .output()?;
        ensure!(child.status.success(), "the loading process failed");
        let (took, found): (Duration, u64) = serde_json::from_slice(&child.stdout)?;
        let expected = digest(&self.world.live().map(|entry| entry.bytes.clone()));
        ensure!(found == expected, "loaded other bytes");
        Ok(took)
    }

    fn finish(self: Box<Self>) -> Result<u64> {
        read_back(self.name, &self.dir, &self.world)
    }
}

/// Opens a system and loads its slot, then prints the time taken and a digest of what came.
pub fn load_once(name: &str, dir: &Path) -> Result<()> {
    let (took, (loaded, _system)) = timed(|| {
        let mut system = systems::open(name, dir)?;
        Ok((system.load(&level_name(0))?, system))
    })?;
    Ok(serde_json::to_writer(
        std::io::stdout(),
        &(took, digest(&loaded)),
    )?)
}

fn digest(loaded: &Loaded) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(loaded)
}
