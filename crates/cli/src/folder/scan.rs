//! Finding a save's files in a folder, however their case is spelt and whatever else lies there.

use std::fs;
use std::path::{Path, PathBuf};

use hubsave::{Error, ErrorKind, Result};

use super::{FINGERPRINTS, ORIGINAL, SUMMARY, Section, THUMBNAIL};

pub struct EntryFile {
    pub section: Section,
    pub stem: String,
    pub is_json: bool,
    pub path: PathBuf,
}

#[derive(Default)]
pub struct Scan {
    pub summary: Option<PathBuf>,
    pub thumbnail: Option<PathBuf>,
    pub original: Option<PathBuf>,
    pub fingerprints: Option<PathBuf>,
    pub entries: Vec<EntryFile>,
    /// Beside `levels` and `globals`, and no part of a save.
    pub bystanders: Vec<PathBuf>,
    /// Among the entries, but neither an entry nor litter.
    pub strays: Vec<PathBuf>,
}

impl Scan {
    pub fn of(folder: &Path) -> Result<Self> {
        let mut scan = Self::default();
        for path in list(folder)? {
            let name = lower_name(&path);
            if let Some(section) = Section::ALL.into_iter().find(|s| s.folder() == name) {
                for path in list(&path)? {
                    scan.add_entry(section, path);
                }
                continue;
            }
            let place = match &*name {
                SUMMARY => &mut scan.summary,
                THUMBNAIL => &mut scan.thumbnail,
                FINGERPRINTS => &mut scan.fingerprints,
                ORIGINAL => &mut scan.original,
                _ => {
                    scan.bystanders.extend((!is_litter(&name)).then_some(path));
                    continue;
                }
            };
            if let Some(other) = place.replace(path.clone()) {
                return Err(twice(&name, &other, &path));
            }
        }
        Ok(scan)
    }

    fn add_entry(&mut self, section: Section, path: PathBuf) {
        let name = lower_name(&path);
        let is_json = name.ends_with(".json");
        // AppleDouble files and Emacs's locks end as the files that they stand beside.
        let is_shadow = name.starts_with("._") || name.starts_with(".#");
        let is_entry = (is_json || name.ends_with(".bin")) && !is_shadow;
        let stem = path
            .file_name()
            .and_then(|name| name.to_str()?.rsplit_once('.'));
        match stem {
            Some((stem, _)) if is_entry && !path.is_dir() => self.entries.push(EntryFile {
                section,
                stem: stem.into(),
                is_json,
                path,
            }),
            _ if is_litter(&name) => {}
            _ => self.strays.push(path),
        }
    }
}

pub fn twice(what: &str, first: &Path, second: &Path) -> Error {
    let message = format!("{} is {what} too; remove one of them", second.display());
    Error::new(ErrorKind::Decode, message).in_file(first)
}

/// Sorted, so that the same folder gives the same save and the same first error anywhere.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let paths = fs::read_dir(folder).and_then(|all| all.map(|found| Ok(found?.path())).collect());
    let mut paths: Vec<_> = paths.map_err(|cause| Error::io("list the folder", folder, cause))?;
    paths.sort_unstable();
    Ok(paths)
}

fn lower_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().to_ascii_lowercase()
}

/// What file managers and editors leave behind.
fn is_litter(name: &str) -> bool {
    let endings = [
        "~",
        "#",
        ".bak",
        ".orig",
        ".old",
        ".swp",
        ".tmp",
        ":zone.identifier",
    ];
    name.starts_with('.')
        || endings.iter().any(|ending| name.ends_with(ending))
        || matches!(name, "desktop.ini" | "thumbs.db" | "icon\r" | "__macosx")
}
