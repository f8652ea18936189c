//! Folders: the names that a reader sees, and which of them a power cut could undo.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::contents::Contents;
use super::luck::Luck;
use super::{Metadata, locked};

/// Past this many unsynced removals in a folder, or this many bytes in them, the oldest become
/// durable. That bounds the memory of a folder that is never synced.
const MAX_REMOVED: usize = 256;
const MAX_REMOVED_BYTES: u64 = 8 << 20;

/// Shared with open handles, which outlive the name.
pub type SharedContents = Arc<Mutex<Contents>>;

/// Splits a path at either kind of slash, so that it means the same on every host.
pub fn names(path: &Path) -> Vec<String> {
    let mut names = Vec::new();
    for name in path.to_string_lossy().split(['/', '\\']) {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(name.to_owned()),
        }
    }
    names
}

pub enum Node {
    File(SharedContents),
    Folder(Folder),
}

impl Clone for Node {
    fn clone(&self) -> Self {
        match self {
            Self::File(file) => Self::File(Arc::new(Mutex::new(locked(file).clone()))),
            Self::Folder(folder) => Self::Folder(folder.clone()),
        }
    }
}

impl Node {
    pub fn metadata(&self) -> Metadata {
        match self {
            Self::File(file) => {
                let file = locked(file);
                let len = file.bytes().len() as u64;
                Metadata {
                    is_dir: false,
                    len,
                    revision: file.revision,
                }
            }
            Self::Folder(_) => Metadata {
                is_dir: true,
                len: 0,
                revision: 0,
            },
        }
    }

    pub fn find(&mut self, names: &[String]) -> io::Result<&mut Self> {
        names.iter().try_fold(self, |node, name| {
            let child = node.folder()?.children.get_mut(name);
            child.ok_or(ErrorKind::NotFound.into())
        })
    }

    /// The folder that holds, or would hold, the last of `names`.
    pub fn parent<'n>(&mut self, names: &'n [String]) -> io::Result<(&mut Folder, &'n str)> {
        let (name, parents) = names.split_last().ok_or(ErrorKind::InvalidInput)?;
        Ok((self.find(parents)?.folder()?, name))
    }

    pub fn folder(&mut self) -> io::Result<&mut Folder> {
        match self {
            Self::Folder(folder) => Ok(folder),
            Self::File(_) => Err(ErrorKind::NotADirectory.into()),
        }
    }

    pub fn file(&self) -> io::Result<SharedContents> {
        match self {
            Self::File(file) => Ok(file.clone()),
            Self::Folder(_) => Err(ErrorKind::IsADirectory.into()),
        }
    }

    /// The length of every file in sight.
    pub fn used_bytes(&self) -> u64 {
        match self {
            Self::File(_) => self.metadata().len,
            Self::Folder(folder) => folder.children.values().map(Self::used_bytes).sum(),
        }
    }

    /// The length of every file that a power cut could bring back with this one.
    fn retained_bytes(&self) -> u64 {
        match self {
            Self::File(_) => self.metadata().len,
            Self::Folder(folder) => folder.removed_bytes,
        }
    }

    pub fn collect_files(&self, path: &str, files: &mut Vec<std::path::PathBuf>) {
        match self {
            Self::File(_) => files.push(path.into()),
            Self::Folder(folder) => {
                for (name, child) in &folder.children {
                    child.collect_files(&format!("{path}/{name}"), files);
                }
            }
        }
    }

    pub fn lose_power(&mut self, luck: &mut Luck) {
        match self {
            Self::File(file) => locked(file).lose_power(luck),
            Self::Folder(folder) => folder.lose_power(luck),
        }
    }
}

#[derive(Clone)]
struct Removed {
    name: String,
    node: Node,
    was_durable: bool,
}

#[derive(Clone, Default)]
pub struct Folder {
    pub children: BTreeMap<String, Node>,
    unsynced: BTreeSet<String>,
    removed: VecDeque<Removed>,
    removed_bytes: u64,
}

impl Folder {
    /// The child called `name`, which `make` supplies if there is none.
    pub fn child_or(&mut self, name: &str, make: impl FnOnce() -> Node) -> &mut Node {
        self.children.entry(name.to_owned()).or_insert_with(|| {
            self.unsynced.insert(name.to_owned());
            make()
        })
    }

    pub fn remove(&mut self, name: &str) {
        let Some((name, node)) = self.children.remove_entry(name) else {
            return;
        };
        let was_durable = !self.unsynced.remove(&name);
        self.removed.push_back(Removed {
            name,
            node,
            was_durable,
        });
        self.weigh_removed();
        while self.removed.len() > MAX_REMOVED || self.removed_bytes > MAX_REMOVED_BYTES {
            self.removed.pop_front();
            self.weigh_removed();
        }
    }

    fn weigh_removed(&mut self) {
        self.removed_bytes = self
            .removed
            .iter()
            .map(|gone| gone.node.retained_bytes())
            .sum();
    }

    /// Makes the presence or absence of one name durable.
    pub fn settle(&mut self, name: &str) {
        self.unsynced.remove(name);
        self.removed.retain(|gone| gone.name != name);
        self.weigh_removed();
    }

    pub fn sync(&mut self) {
        self.unsynced.clear();
        self.removed.clear();
        self.removed_bytes = 0;
    }

    fn lose_power(&mut self, luck: &mut Luck) {
        for name in &self.unsynced {
            if !luck.keeps() {
                self.children.remove(name);
            }
        }
        for gone in self.removed.drain(..).rev() {
            if (gone.was_durable || luck.leaves_trace()) && !luck.keeps() {
                self.children.entry(gone.name).or_insert(gone.node);
            }
        }
        self.sync();
        for child in self.children.values_mut() {
            child.lose_power(luck);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endless_replacing_keeps_a_bounded_history() {
        for (len, kept) in [(1, MAX_REMOVED), (1 << 20, 8)] {
            let mut contents = Contents::default();
            contents.replace(vec![0; len]);
            let file = Node::File(Arc::new(Mutex::new(contents)));
            let mut folder = Folder::default();
            for round in 0..300 {
                folder.child_or(&round.to_string(), || file.clone());
                folder.remove(&round.to_string());
            }
            assert_eq!((folder.removed.len(), folder.unsynced.len()), (kept, 0));
        }
    }
}
