//! Names that are safe on Windows, FAT and filesystems that fold case or normalise Unicode.

use std::fmt::Write;

pub(super) const SEAL: &str = "seal";
const STEM_CHARS: usize = 32;

/// A file that the library writes in a slot's folder.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SlotFile {
    Player(u32),
    Level(u64),
    Seal,
}

impl SlotFile {
    /// Ignores case, since copies through DOS and FAT come back in capitals.
    pub fn parse(name: &str) -> Option<Self> {
        if name.eq_ignore_ascii_case(SEAL) {
            return Some(Self::Seal);
        }
        let (stem, rest) = name.split_once('.')?;
        let (id, extension) = rest.split_once('.')?;
        if !id.bytes().all(|digit| digit.is_ascii_hexdigit()) {
            return None;
        }
        let is = str::eq_ignore_ascii_case;
        match id.len() {
            8 if is(stem, "player") && is(extension, "sav") => {
                u32::from_str_radix(id, 16).ok().map(Self::Player)
            }
            16 if is(extension, "lvl")
                && stem.bytes().all(|b| is_plain(b.to_ascii_lowercase())) =>
            {
                u64::from_str_radix(id, 16).ok().map(Self::Level)
            }
            _ => None,
        }
    }
}

pub(super) fn player_file_name(id: u32) -> String {
    format!("player.{id:08x}.sav")
}

/// The stem is only a hint for people: the id finds the file.
pub(super) fn level_file_name(level: &str, id: u64) -> String {
    let plain = |c: char| match c.is_ascii_alphanumeric() || c == '_' {
        true => c.to_ascii_lowercase(),
        false => '-',
    };
    let stem: String = level.chars().take(STEM_CHARS).map(plain).collect();
    match stem.trim_matches('-') {
        "" => format!("level.{id:016x}.lvl"),
        stem if is_device(stem) => format!("{stem}_.{id:016x}.lvl"),
        stem => format!("{stem}.{id:016x}.lvl"),
    }
}

/// The folder for a slot, document or profile: lower-case ASCII without a dot, and different for
/// every name.
pub(crate) fn folder_name(name: &str) -> String {
    let mut folder = String::with_capacity(name.len());
    for (at, byte) in name.bytes().enumerate() {
        let is_inner_space = byte == b' ' && at > 0 && at + 1 < name.len();
        if (is_plain(byte) || is_inner_space) && !(at == 0 && is_device(name)) {
            folder.push(byte.into());
        } else if byte.is_ascii_uppercase() {
            folder.extend(['+', byte.to_ascii_lowercase().into()]);
        } else {
            let _ = write!(folder, "%{byte:02x}");
        }
    }
    folder
}

/// Undoes [`folder_name`]. A folder that a person named, such as `quick - Copy`, is its own name.
pub(crate) fn name_of_folder(folder: &str) -> String {
    let mut name = Vec::with_capacity(folder.len());
    let mut rest = folder.as_bytes();
    let hex = |digit: &u8| char::from(*digit).to_digit(16).map(|value| value as u8);
    loop {
        let (byte, used) = match rest {
            [] => return String::from_utf8(name).unwrap_or_else(|_| folder.to_owned()),
            [b'+', letter @ b'a'..=b'z', ..] => (letter.to_ascii_uppercase(), 2),
            [b'%', high, low, ..] => match hex(high).zip(hex(low)) {
                Some((high, low)) => (high << 4 | low, 3),
                None => (b'%', 1),
            },
            [byte, ..] => (*byte, 1),
        };
        name.push(byte);
        rest = &rest[used..];
    }
}

fn is_plain(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-' | b'_')
}

/// Windows opens a device for these, whatever extension follows.
fn is_device(name: &str) -> bool {
    matches!(
        name.as_bytes(),
        b"con"
            | b"prn"
            | b"aux"
            | b"nul"
            | [b'c', b'o', b'm', b'0'..=b'9']
            | [b'l', b'p', b't', b'0'..=b'9']
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folder_names_are_plain_and_reversible() {
        for (name, folder) in [
            ("quick", "quick"),
            ("My Save 2", "+my +save 2"),
            ("con", "%63on"),
            ("CON", "+c+o+n"),
            ("../x", "%2e%2e%2fx"),
            (" a ", "%20a%20"),
            ("+a%41", "%2ba%2541"),
            ("é", "%c3%a9"),
        ] {
            assert_eq!(folder_name(name), folder);
            assert_eq!(name_of_folder(folder), name);
        }
        assert_eq!(name_of_folder("100% Done - Copy"), "100% Done - Copy");
    }

    #[test]
    fn level_file_names_are_plain_and_parse() {
        for (level, stem) in [
            ("Winnowing Hall", "winnowing-hall"),
            ("NUL", "nul_"),
            ("../..", "level"),
        ] {
            let name = level_file_name(level, 0xab);
            assert_eq!(name, format!("{stem}.00000000000000ab.lvl"));
            assert!(matches!(
                SlotFile::parse(&name.to_uppercase()),
                Some(SlotFile::Level(0xab))
            ));
        }
        assert!(SlotFile::parse("player.0000abcd (conflicted copy).sav").is_none());
    }
}
