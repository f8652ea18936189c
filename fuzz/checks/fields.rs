//! Any bytes, read call by call as the C archive does. The input is the calls, a line feed and the bytes.

use hubsave::Result;
use hubsave::codec::{self, FieldReader};

const NAMES: [&[u8]; 4] = [b"health", b"name", b"tiles", b"pet"];

#[derive(serde::Deserialize)]
struct Wounded {
    health: i16,
}

pub fn check(data: &[u8]) -> bool {
    let mut parts = data.splitn(2, |&byte| byte == b'\n');
    let (calls, bytes) = (parts.next().unwrap(), parts.next().unwrap_or_default());

    let by_call = FieldReader::read_partial(bytes, |reader| reader.number::<i16>(Some(NAMES[0])));
    if let (Ok(health), Ok(by_serde)) = (by_call, codec::decode_partial::<Wounded>(bytes)) {
        assert_eq!(health, by_serde.health);
    }
    let obey = |reader: &mut FieldReader| calls.iter().try_for_each(|&call| make(reader, call));
    let is_whole = FieldReader::read(bytes, obey).is_ok();
    assert!(FieldReader::read_partial(bytes, obey).is_ok() || !is_whole);
    is_whole
}

/// The low four bits choose the call, and the high four the name, or none.
fn make(reader: &mut FieldReader, call: u8) -> Result<()> {
    let label = NAMES.get(usize::from(call >> 4)).copied();
    match call & 15 {
        0 => reader.number::<i16>(label).map(drop),
        1 => reader.number::<f32>(label).map(drop),
        2 => reader.bool(label).map(drop),
        3 => reader.bytes(label).map(drop),
        4 => reader.numbers(&mut [0u16; 3]),
        5 => reader.index(label).map(drop),
        6 => reader.begin_record(label),
        7 => reader.begin_list(label).map(drop),
        8 => reader.begin_map(label).map(drop),
        9 => reader.begin_optional(label).map(drop),
        11 => reader.has(label.unwrap_or_default()).map(drop),
        12 => reader.skip(label.unwrap_or_default()),
        _ => reader.end(),
    }
}
