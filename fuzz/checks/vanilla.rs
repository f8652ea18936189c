//! Doom, Heretic, Hexen and Strife saves: whatever is accepted is kept exactly and prints safely.
//!
//! An input is a slot's files, each a path, a line feed and the bytes, with [`SEPARATOR`] between.

use std::collections::BTreeMap;
use std::path::PathBuf;

use hubsave::{Config, Store};
use hubsave_vanilla::Save;

const SEPARATOR: &[u8] = b"\n--file--\n";

pub fn check(data: &[u8]) -> bool {
    let files = split(data);
    let save = match Save::from_files(files.clone()) {
        Ok(save) => save,
        Err(error) => {
            let is_nameless =
                files.is_empty() || files.iter().any(|file| file.0.as_os_str().is_empty());
            assert!(is_nameless || error.path().is_some(), "{error}");
            return false;
        }
    };
    let by_name = |path: &PathBuf| path.file_name().unwrap().to_ascii_lowercase();
    let given = files.iter().map(|(path, bytes)| (by_name(path), &**bytes));
    let kept = save.files().map(|(path, bytes)| (by_name(&path), bytes));
    assert!(BTreeMap::from_iter(given) == BTreeMap::from_iter(kept));

    if let Some(details) = save.details() {
        assert_eq!(
            details.players.is_empty(),
            details.players_unreadable.is_some()
        );
        assert!(
            details
                .to_string()
                .chars()
                .all(|c| c == '\n' || !c.is_control())
        );
    }
    let store = Store::open(Config::in_memory()).unwrap();
    let snapshot = store.compose(|draft| save.fill(draft)).unwrap();
    assert_eq!(Save::from_snapshot(&snapshot).unwrap(), Some(save));
    true
}

fn split(mut rest: &[u8]) -> Vec<(PathBuf, Vec<u8>)> {
    let mut files = Vec::new();
    while let Some(line_end) = rest.iter().position(|&byte| byte == b'\n') {
        let path = String::from_utf8_lossy(&rest[..line_end]).into_owned();
        rest = &rest[line_end + 1..];
        let end = rest.windows(SEPARATOR.len()).position(|at| at == SEPARATOR);
        let (bytes, after) = rest.split_at(end.unwrap_or(rest.len()));
        files.push((path.into(), bytes.into()));
        rest = after.strip_prefix(SEPARATOR).unwrap_or_default();
    }
    files
}
