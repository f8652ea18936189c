//! What the engines call their slots and files.

use std::fmt;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use serde::Serialize;

/// The game that wrote a save. Doom covers Doom II, and Strife covers Veteran Edition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Engine {
    /// `doomsavN.dsg`
    Doom,
    /// `hticsavN.hsg`
    Heretic,
    /// `hexN.hxs`, with a `hexNYY.hxs` for each map
    Hexen,
    /// The folder `strfsavN.ssg`
    Strife,
}

impl Engine {
    pub(crate) const ALL: [Self; 4] = [Self::Doom, Self::Heretic, Self::Hexen, Self::Strife];

    /// The slot numbers that the engine reads: its menu's 0 to 5, then its working slots.
    pub fn slots(self) -> RangeInclusive<u8> {
        match self {
            Self::Doom | Self::Heretic => 0..=5,
            Self::Hexen => 0..=7,
            Self::Strife => 0..=6,
        }
    }

    /// What stands before and after the digits in a slot's file or folder name.
    pub(crate) fn affixes(self) -> (&'static str, &'static str) {
        match self {
            Self::Doom => ("doomsav", ".dsg"),
            Self::Heretic => ("hticsav", ".hsg"),
            Self::Hexen => ("hex", ".hxs"),
            Self::Strife => ("strfsav", ".ssg"),
        }
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// One of an engine's numbered slots. It prints as the name that an import gives it: `hexen-1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[non_exhaustive]
pub struct Origin {
    /// The game.
    pub engine: Engine,
    /// The digit in the slot's file names.
    pub number: u8,
}

impl Origin {
    /// Whether the engine uses this slot as scratch space and keeps it off its menu:
    /// Hexen's 6 and 7, and Strife's 6.
    pub fn is_working(self) -> bool {
        self.number > 5 && self.engine.slots().contains(&self.number)
    }

    /// Reads the printed form.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let number = text.chars().last()?.to_digit(10)? as u8;
        let mut origins = Engine::ALL
            .into_iter()
            .map(|engine| Self { engine, number });
        origins.find(|origin| origin.to_string().eq_ignore_ascii_case(text))
    }

    /// Where `part` goes, relative to the save folder.
    pub(crate) fn path_of(self, part: Part) -> PathBuf {
        let ((prefix, extension), number) = (self.engine.affixes(), self.number);
        let name = format!("{prefix}{number}{extension}");
        match (self.engine, part) {
            (Engine::Strife, Part::Map(map)) => Path::new(&name).join(map.to_string()),
            (Engine::Strife, _) => Path::new(&name).join(part.entry_name()),
            (_, Part::Map(map)) => format!("{prefix}{number}{map:02}{extension}").into(),
            _ => name.into(),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let engine = self.engine.to_string().to_ascii_lowercase();
        write!(f, "{engine}-{}", self.number)
    }
}

/// The role of one file in a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    Map(u8),
    /// Doom's and Heretic's only file, or Hexen's `hexN.hxs`.
    Game,
    Name,
    Current,
    Objective,
    Markers,
    Here,
}

impl Part {
    /// The files of a slot that are not numbered maps.
    pub(crate) fn unnumbered(engine: Engine) -> &'static [Self] {
        use Part::*;
        match engine {
            Engine::Strife => &[Name, Current, Objective, Markers, Here],
            _ => &[Game],
        }
    }

    /// Whether this is the file that puts a slot on the engine's menu.
    pub(crate) fn is_key(self) -> bool {
        matches!(self, Self::Game | Self::Name)
    }

    /// The name of the level or global that holds the file.
    pub(crate) fn entry_name(self) -> String {
        match self {
            Self::Map(map) => return format!("map{map:02}"),
            Self::Game => "game",
            Self::Name => "name",
            Self::Current => "current",
            Self::Objective => "mis_obj",
            Self::Markers => "mis_loc",
            Self::Here => "here",
        }
        .into()
    }

    /// The map that a level's name stands for, if `engine` has a file name for it.
    pub(crate) fn of_level(engine: Engine, level: &str) -> Option<Self> {
        let map = level.strip_prefix("map")?.parse().ok()?;
        let fits = engine == Engine::Strife || map < 100;
        Some(Self::Map(map)).filter(|part| fits && part.entry_name() == level)
    }

    /// Recognises a file inside a Strife slot folder, in any letter case.
    pub(crate) fn in_strife_folder(name: &str) -> Option<Self> {
        if let Ok(map) = name.parse::<u8>() {
            return (map.to_string() == name).then_some(Self::Map(map));
        }
        let mut parts = Self::unnumbered(Engine::Strife).iter().copied();
        parts.find(|part| part.entry_name().eq_ignore_ascii_case(name))
    }
}

/// Recognises a name in a save folder, in any letter case. Strife's, a folder, has no part.
pub(crate) fn recognise(name: &str) -> Option<(Origin, Option<Part>)> {
    let name = name.to_ascii_lowercase();
    Engine::ALL.into_iter().find_map(|engine| {
        let (prefix, extension) = engine.affixes();
        let digits = name.strip_prefix(prefix)?.strip_suffix(extension)?.chars();
        let digits: Option<Vec<u8>> = digits.map(|c| Some(c.to_digit(10)? as u8)).collect();
        let (number, part) = match (engine, &digits?[..]) {
            (Engine::Strife, &[number]) => (number, None),
            (_, &[number]) => (number, Some(Part::Game)),
            (Engine::Hexen, &[number, tens, ones]) => (number, Some(Part::Map(tens * 10 + ones))),
            _ => return None,
        };
        Some((Origin { engine, number }, part))
    })
}

/// The last component of `path`. One that is not UTF-8 is no engine's, and comes back empty.
pub(crate) fn name_of(path: &Path) -> &str {
    let name = path.file_name().and_then(|name| name.to_str());
    name.unwrap_or_default()
}
