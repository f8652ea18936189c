//! The saves that the real engines wrote, and ways to copy and alter them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use hubsave::{Config, Store};
use hubsave_vanilla::{Save, scan};

/// Files by their path inside a save folder.
pub type Files = BTreeMap<PathBuf, Vec<u8>>;

pub const CASES: [&str; 11] = [
    "doom/e1m1-fresh",
    "doom/e2m3-idkfa",
    "doom/map07-hurt",
    "heretic/e1m1-fresh",
    "heretic/e2m3-loaded",
    "hexen/1-first-save",
    "hexen/2-hub-three-maps",
    "hexen/4-after-death",
    "hexen/5-new-cluster",
    "strife/1-new-game",
    "strife/2-hub-three-maps",
];
pub const DOOM: &str = "doom/map07-hurt";
pub const HERETIC: &str = "heretic/e2m3-loaded";
pub const HEXEN: &str = "hexen/4-after-death";
pub const STRIFE: &str = "strife/2-hub-three-maps";

/// The save folder of a case.
pub fn saves(case: &str) -> PathBuf {
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    cases.join(case).join("saves")
}

pub fn expected(case: &str) -> serde_json::Value {
    let json = fs::read(saves(case).with_file_name("expected.json"));
    serde_json::from_slice(&json.unwrap()).unwrap()
}

/// One slot of a case.
pub fn slot(case: &str, number: u8) -> Save {
    let mut slots = scan(saves(case)).unwrap().slots.into_iter();
    let found = slots.find(|found| found.origin.number == number);
    found.unwrap().read().unwrap()
}

pub fn files_of(save: &Save) -> Files {
    let files = save.files();
    files.map(|(path, bytes)| (path, bytes.to_vec())).collect()
}

/// `save` after `change` has had its way with the file at `path`.
pub fn altered(
    save: &Save,
    path: &str,
    change: impl FnOnce(&mut Vec<u8>),
) -> hubsave::Result<Save> {
    let mut files = files_of(save);
    change(files.entry(path.into()).or_default());
    Save::from_files(files)
}

pub fn put(bytes: &mut [u8], at: usize, value: i32) {
    bytes[at..at + 4].copy_from_slice(&value.to_le_bytes());
}

pub fn read_tree(folder: &Path) -> Files {
    let paths = fs_extra::dir::get_dir_content(folder).unwrap().files;
    let read = |path: PathBuf| {
        let inside = path.strip_prefix(folder).unwrap();
        (inside.into(), fs::read(&path).unwrap())
    };
    paths.into_iter().map(PathBuf::from).map(read).collect()
}

pub fn write_tree(folder: &Path, files: &Files) {
    for (path, bytes) in files {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
}

/// A temporary folder that holds `files`.
pub fn folder_of(files: &Files) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    write_tree(folder.path(), files);
    folder
}

pub fn upper_case(files: &Files) -> Files {
    let upper = |path: &Path| path.as_os_str().to_ascii_uppercase().into();
    let files = files.iter();
    files.map(|(path, b)| (upper(path), b.clone())).collect()
}

/// Strife's slot 1 as Veteran Edition would write it, going by that engine's source.
pub fn veteran_edition(markers: &[u8]) -> Save {
    let mut files = files_of(&slot(STRIFE, 1));
    for level in files
        .values_mut()
        .filter(|file| file.starts_with(b"ver 101"))
    {
        level.splice(20 + 1025..20 + 1025, 1_i32.to_le_bytes()); // The number of sectors.
        level.splice(20 + 759..20 + 759, 2_i32.to_le_bytes()); // Secrets found.
        level.splice(..8, *b"ver 132\0a twenty-byte digest");
    }
    files.insert("strfsav1.ssg/mis_loc".into(), markers.into());
    Save::from_files(files).unwrap()
}

/// Hexen's slot 1 as the demo would write it, with room for four players.
pub fn hexen_demo() -> Save {
    let mut files = files_of(&slot(HEXEN, 1));
    for (path, file) in &mut files {
        if path == Path::new("hex1.hxs") {
            file.drain(567 + 406..567 + 422);
            file.drain(562..566);
        } else {
            file.drain(file.len() - 20..file.len() - 4);
        }
    }
    Save::from_files(files).unwrap()
}

/// A Doom save whose record starts with an 8-byte pointer, with the view bobbing by `bob`.
pub fn wide_doom(bob: i32, pointer_top: i32) -> Save {
    let widen = |file: &mut Vec<u8>| {
        put(file, 52 + 28, bob);
        file.splice(56..56, pointer_top.to_le_bytes());
    };
    altered(&slot(DOOM, 3), "doomsav3.dsg", widen).unwrap()
}

pub fn store() -> Store {
    Store::open(Config::in_memory()).unwrap()
}
