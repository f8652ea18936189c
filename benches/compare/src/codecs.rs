//! The `encode` and `decode` workloads.

use std::time::Duration;

use anyhow::{Result, bail, ensure};
use fastrand::Rng;
use savefile_derive::Savefile;
use serde::{Deserialize, Serialize};

use crate::timing::{Trial, timed};
use crate::workloads::Workload;

pub const NAMES: [&str; 7] = [
    "hubsave",
    "prost",
    "rmp-named",
    "json",
    "bincode",
    "postcard",
    "savefile",
];

#[derive(
    PartialEq, Serialize, Deserialize, prost::Message, bincode::Encode, bincode::Decode, Savefile,
)]
struct Level {
    #[prost(message, repeated, tag = "1")]
    entities: Vec<Entity>,
}

#[derive(
    PartialEq, Serialize, Deserialize, prost::Message, bincode::Encode, bincode::Decode, Savefile,
)]
struct Entity {
    #[prost(uint32, tag = "1")]
    id: u32,
    #[prost(uint32)]
    kind: u32,
    #[prost(message, required)]
    position: Vector,
    #[prost(message, required)]
    velocity: Vector,
    #[prost(float)]
    angle: f32,
    #[prost(sint32)]
    health: i32,
    #[prost(fixed32)]
    flags: u32,
    #[prost(uint32)]
    state: u32,
    #[prost(sint32)]
    tics: i32,
    #[prost(uint32, optional)]
    target: Option<u32>,
    #[prost(bool)]
    awake: bool,
    #[prost(float)]
    scale: f32,
    #[prost(uint64)]
    spawned_at: u64,
}

#[derive(
    PartialEq, Serialize, Deserialize, prost::Message, bincode::Encode, bincode::Decode, Savefile,
)]
#[repr(C)]
struct Vector {
    #[prost(float, tag = "1")]
    x: f32,
    #[prost(float)]
    y: f32,
    #[prost(float)]
    z: f32,
}

fn vector(rng: &mut Rng, range: f32) -> Vector {
    let [x, y, z] = std::array::from_fn(|_| rng.f32() * range);
    Vector { x, y, z }
}

fn entity(rng: &mut Rng, id: u32) -> Entity {
    let awake = rng.u8(..4) == 0;
    Entity {
        id,
        kind: rng.u32(..24),
        position: vector(rng, 4096.0),
        velocity: vector(rng, if awake { 8.0 } else { 0.0 }),
        angle: rng.f32() * 360.0,
        health: rng.i32(-20..500),
        flags: rng.u32(..),
        state: rng.u32(..900),
        tics: rng.i32(-1..35),
        target: awake.then(|| rng.u32(..=id)),
        awake,
        scale: 1.0,
        spawned_at: rng.u64(..1_000_000),
    }
}

/// Fills a buffer. It is kept between runs, which spares every peer the cost of growing one.
type Encode = fn(&Level, &mut Vec<u8>) -> Result<()>;
type Decode = fn(&[u8]) -> Result<Level>;

/// Fixed-width integers are bincode's fastest setting.
const BINCODE: bincode::config::Configuration<
    bincode::config::LittleEndian,
    bincode::config::Fixint,
> = bincode::config::legacy();

fn codec(name: &str) -> Result<(Encode, Decode)> {
    Ok(match name {
        "hubsave" => (
            |level, out| Ok(hubsave::codec::encode(level).map(|bytes| *out = bytes)?),
            |bytes| Ok(hubsave::codec::decode(bytes)?),
        ),
        "prost" => (
            |level, out| Ok(prost::Message::encode(level, out)?),
            |bytes| Ok(prost::Message::decode(bytes)?),
        ),
        "rmp-named" => (
            |level, out| Ok(rmp_serde::encode::write_named(out, level)?),
            |bytes| Ok(rmp_serde::from_slice(bytes)?),
        ),
        "json" => (
            |level, out| Ok(serde_json::to_writer(out, level)?),
            |bytes| Ok(serde_json::from_slice(bytes)?),
        ),
        "bincode" => (
            |level, out| Ok(bincode::encode_into_std_write(level, out, BINCODE).map(drop)?),
            |bytes| Ok(bincode::decode_from_slice(bytes, BINCODE)?.0),
        ),
        "postcard" => (
            |level, out| Ok(postcard::to_io(level, out).map(drop)?),
            |bytes| Ok(postcard::from_bytes(bytes)?),
        ),
        "savefile" => (
            |level, out| Ok(savefile::save(out, 0, level)?),
            |bytes| Ok(savefile::load_from_mem(bytes, 0)?),
        ),
        _ => bail!("no codec is called {name}"),
    })
}

struct Coding {
    workload: Workload,
    encode: Encode,
    decode: Decode,
    level: Level,
    bytes: Vec<u8>,
}

pub fn trial(name: &str, workload: Workload) -> Result<Box<dyn Trial>> {
    let (encode, decode) = codec(name)?;
    let mut rng = Rng::with_seed(0);
    let entities = (0..10_000).map(|id| entity(&mut rng, id)).collect();
    let (level, mut bytes) = (Level { entities }, Vec::new());
    encode(&level, &mut bytes)?;
    Ok(Box::new(Coding {
        workload,
        encode,
        decode,
        level,
        bytes,
    }))
}

impl Trial for Coding {
    fn run(&mut self) -> Result<Duration> {
        if self.workload == Workload::Decode {
            return Ok(timed(|| (self.decode)(&self.bytes).map(std::hint::black_box))?.0);
        }
        self.bytes.clear();
        Ok(timed(|| (self.encode)(&self.level, &mut self.bytes))?.0)
    }

    fn finish(self: Box<Self>) -> Result<u64> {
        ensure!(
            (self.decode)(&self.bytes)? == self.level,
            "decoded other values"
        );
        Ok(self.bytes.len() as u64)
    }
}
