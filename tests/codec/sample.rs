//! Seeded data that uses all of serde's data model.

use std::collections::BTreeMap;
use std::fmt;
use std::net::Ipv4Addr;

use fastrand::Rng;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Takes only a byte string, never a list.
#[derive(Debug, PartialEq)]
pub struct Blob(pub Vec<u8>);

impl Serialize for Blob {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Blob {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        struct Visitor;
        impl serde::de::Visitor<'_> for Visitor {
            type Value = Blob;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("bytes")
            }

            fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Blob, E> {
                Ok(Blob(bytes.into()))
            }
        }
        from.deserialize_byte_buf(Visitor)
    }
}

#[derive(Debug, Serialize, Deserialize)]
struct Marker;

#[derive(Debug, Serialize, Deserialize)]
struct Tile(u16);

#[derive(Debug, Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
enum Order {
    Idle,
    Attack(Option<u32>),
    Patrol(i16, i16),
    Move {
        x: i32,
        then: Box<Order>,
    },
    #[serde(rename = "$some")]
    Odd(u8),
}

/// What serde can also carry through `flatten` and tagged enums, which leaves out 128 bits.
#[derive(Debug, Serialize, Deserialize)]
struct Mix {
    unsigned: (u8, u16, u32, u64),
    signed: (i8, i16, i32, i64),
    single: Vec<f32>,
    double: Vec<f64>,
    flag: bool,
    letter: char,
    text: String,
    blob: Blob,
    raw: Vec<u8>,
    tiles: Vec<Tile>,
    maybe: Option<Option<Option<u8>>>,
    nothing: ((), Marker, Option<()>),
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rare: Option<[u8; 3]>,
    orders: Vec<Order>,
    by_name: BTreeMap<String, i8>,
    by_number: BTreeMap<i64, bool>,
    by_option: BTreeMap<Option<String>, ()>,
    by_order: BTreeMap<Order, u8>,
    host: Ipv4Addr,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type")]
enum Internal {
    Empty,
    Full { mix: Box<Mix> },
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "t", content = "c")]
enum Adjacent {
    Empty,
    One(Order),
    Named { x: u8 },
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged)]
enum Untagged {
    Whole(i64),
    Fraction(f64),
    Full(Box<Mix>),
}

#[derive(Debug, Serialize, Deserialize)]
struct Flat {
    id: u8,
    #[serde(flatten)]
    mix: Mix,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Sample {
    mix: Mix,
    wide: (Vec<u128>, String, i128),
    internal: Internal,
    adjacent: Adjacent,
    untagged: Untagged,
    flat: Flat,
}

fn several<C: FromIterator<T>, T>(rng: &mut Rng, item: impl Fn(&mut Rng) -> T) -> C {
    (0..rng.usize(..4)).map(|_| item(rng)).collect()
}

fn maybe<T>(rng: &mut Rng, item: impl Fn(&mut Rng) -> T) -> Option<T> {
    (rng.u8(..3) > 0).then(|| item(rng))
}

fn text(rng: &mut Rng) -> String {
    let awkward = [
        "", "$map", "$some", "$f32", "$schema", "12", "\"-1\\", "a\n\0",
    ];
    match rng.u8(..8) {
        0 => "long".repeat(70),
        1..4 => several(rng, |rng| rng.char(..)),
        _ => rng.choice(awkward).unwrap().into(),
    }
}

fn single(rng: &mut Rng) -> f32 {
    // The last is the float whose shortest digits, read through an f64, give its neighbour.
    let awkward = [
        f32::NAN,
        -f32::NAN,
        f32::INFINITY,
        f32::MIN,
        -0.0,
        0.1,
        90.0,
        f32::from_bits(0x15ae_43fd),
    ];
    maybe(rng, |rng| f32::from_bits(rng.u32(..))).unwrap_or(rng.choice(awkward).unwrap())
}

fn double(rng: &mut Rng) -> f64 {
    let awkward = [
        f64::NAN,
        -f64::NAN,
        f64::NEG_INFINITY,
        -0.0,
        90.0,
        1e19,
        5e-324,
    ];
    maybe(rng, |rng| f64::from_bits(rng.u64(..))).unwrap_or(rng.choice(awkward).unwrap())
}

fn order(rng: &mut Rng) -> Order {
    match rng.u8(..5) {
        0 => Order::Idle,
        1 => Order::Attack(maybe(rng, |rng| rng.u32(..))),
        2 => Order::Patrol(rng.i16(..), rng.i16(..)),
        3 => Order::Odd(rng.u8(..)),
        _ => Order::Move {
            x: rng.i32(..),
            then: Box::new(order(rng)),
        },
    }
}

fn mix(rng: &mut Rng) -> Mix {
    Mix {
        unsigned: (rng.u8(..), rng.u16(..), rng.u32(..), rng.u64(..)),
        signed: (rng.i8(..), rng.i16(..), rng.i32(..), rng.i64(..)),
        single: several(rng, single),
        double: several(rng, double),
        flag: rng.bool(),
        letter: rng.char(..),
        text: text(rng),
        blob: Blob(several(rng, |rng| rng.u8(..))),
        raw: several(rng, |rng| rng.u8(..)),
        tiles: several(rng, |rng| Tile(rng.u16(..))),
        maybe: maybe(rng, |rng| maybe(rng, |rng| maybe(rng, |rng| rng.u8(..)))),
        nothing: ((), Marker, maybe(rng, |_| ())),
        rare: maybe(rng, |rng| [rng.u8(..), 0x10, 0x10]),
        orders: several(rng, order),
        by_name: several(rng, |rng| (text(rng), rng.i8(..))),
        by_number: several(rng, |rng| (rng.i64(..), rng.bool())),
        by_option: several(rng, |rng| (maybe(rng, text), ())),
        by_order: several(rng, |rng| (order(rng), rng.u8(..))),
        host: rng.u32(..).into(),
    }
}

pub fn sample(seed: u64) -> Sample {
    let rng = &mut Rng::with_seed(seed);
    Sample {
        mix: mix(rng),
        wide: (
            several(rng, |rng| rng.u128(..) >> rng.u8(..128)),
            text(rng),
            rng.i128(..) >> rng.u8(..128),
        ),
        internal: maybe(rng, mix).map_or(Internal::Empty, |mix| Internal::Full { mix: mix.into() }),
        adjacent: match rng.u8(..3) {
            0 => Adjacent::Empty,
            1 => Adjacent::One(order(rng)),
            _ => Adjacent::Named { x: rng.u8(..) },
        },
        untagged: match rng.u8(..3) {
            0 => Untagged::Whole(rng.i64(..)),
            1 => Untagged::Fraction(double(rng)),
            _ => Untagged::Full(mix(rng).into()),
        },
        flat: Flat {
            id: rng.u8(..),
            mix: mix(rng),
        },
    }
}
