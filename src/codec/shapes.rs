//! Collects the names and shapes of an entry while it is written.
//!
//! Records walk a tree with one edge for each key, and the node where one ends is its shape.
//! Serde's keys are `&'static str`, so an edge taken before is recognised by address. Addresses
//! only find a node faster: indices depend on the text alone, in order of first use.

use std::rc::Rc;

use foldhash::HashMap;

use super::format::{MAX_NAME_BYTES, push_count, repeated};
use crate::{Error, ErrorKind, Result};

/// The keys of a record so far.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Keys(usize);

impl Keys {
    pub const NONE: Self = Self(0);

    /// A small number that no other keys of the entry have.
    #[inline]
    pub fn index(self) -> usize {
        self.0
    }

    #[inline]
    pub fn from_index(index: usize) -> Self {
        Self(index)
    }
}

/// Where a static string is, which identifies it for the whole run.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Address(usize, usize);

impl Address {
    #[inline]
    fn of(key: &'static str) -> Self {
        Self(key.as_ptr().addr(), key.len())
    }

    #[inline]
    fn bucket(self) -> usize {
        (self.0 as u32).wrapping_mul(0x9e37_79b1) as usize >> (32 - BUCKETS.ilog2())
    }
}

const BUCKETS: usize = 128;

#[derive(Clone, Copy)]
struct Edge {
    key: Address,
    to: Keys,
}

impl Edge {
    const UNUSED: Self = Self {
        key: Address(0, 0),
        to: Keys::NONE,
    };

    #[inline(always)]
    fn is_for(&self, key: &'static str) -> bool {
        self.key == Address::of(key)
    }
}

// A power of two in size, which makes indexing a shift.
#[repr(align(64))]
struct Node {
    /// The edge last taken from here.
    recent: Edge,
    parent: Keys,
    name: usize,
    shape: Option<usize>,
}

pub(super) struct Shapes {
    nodes: Vec<Node>,
    /// Every record starts at the root, so it remembers many edges.
    recent_first: [Edge; BUCKETS],
    by_address: HashMap<(Keys, Address), Keys>,
    by_name: HashMap<(Keys, usize), Keys>,
    names: Vec<Rc<str>>,
    name_indices: HashMap<Rc<str>, usize>,
    shape_count: usize,
    shape_bytes: Vec<u8>,
}

impl Shapes {
    pub fn new() -> Self {
        let root = Node {
            recent: Edge::UNUSED,
            parent: Keys::NONE,
            name: 0,
            shape: None,
        };
        Self {
            nodes: vec![root],
            recent_first: [Edge::UNUSED; BUCKETS],
            by_address: HashMap::default(),
            by_name: HashMap::default(),
            names: Vec::new(),
            name_indices: HashMap::default(),
            shape_count: 0,
            shape_bytes: Vec::new(),
        }
    }

    /// Starts a struct with its first key, or looks up a variant's name.
    #[inline(always)]
    pub fn first_static(&mut self, key: &'static str) -> Keys {
        let guess = &self.recent_first[Address::of(key).bucket()];
        match guess.is_for(key) {
            true => guess.to,
            false => self.find_static(Keys::NONE, key),
        }
    }

    /// Adds a struct's next key.
    #[inline(always)]
    pub fn then_static(&mut self, keys: Keys, key: &'static str) -> Keys {
        let guess = &self.nodes[keys.0].recent;
        match guess.is_for(key) {
            true => guess.to,
            false => self.find_static(keys, key),
        }
    }

    #[cold]
    fn find_static(&mut self, keys: Keys, key: &'static str) -> Keys {
        let address = Address::of(key);
        let to = match self.by_address.get(&(keys, address)) {
            Some(&to) => to,
            None => {
                let to = self.find(keys, key);
                self.by_address.insert((keys, address), to);
                to
            }
        };
        let recent = match keys {
            Keys::NONE => &mut self.recent_first[address.bucket()],
            _ => &mut self.nodes[keys.0].recent,
        };
        *recent = Edge { key: address, to };
        to
    }

    /// Adds a key that is known only at run time.
    pub fn then(&mut self, keys: Keys, key: &[u8]) -> Keys {
        let guess = self.nodes[keys.0].recent.to;
        if guess != Keys::NONE && self.names[self.last_name(guess)].as_bytes() == key {
            return guess;
        }
        let to = self.find(keys, &String::from_utf8_lossy(key));
        self.nodes[keys.0].recent = Edge { to, ..Edge::UNUSED };
        to
    }

    fn find(&mut self, parent: Keys, key: &str) -> Keys {
        let name = self.name_index(key);
        *self.by_name.entry((parent, name)).or_insert_with(|| {
            self.nodes.push(Node {
                recent: Edge::UNUSED,
                parent,
                name,
                shape: None,
            });
            Keys(self.nodes.len() - 1)
        })
    }

    fn name_index(&mut self, name: &str) -> usize {
        if let Some(&index) = self.name_indices.get(name) {
            return index;
        }

        let name = Rc::<str>::from(name);
        self.name_indices.insert(name.clone(), self.names.len());
        self.names.push(name);
        self.names.len() - 1
    }

    /// The index of the last key's name.
    #[inline]
    pub fn last_name(&self, keys: Keys) -> usize {
        self.nodes[keys.0].name
    }

    /// Puts the last key in front of an error's path.
    #[cold]
    pub fn locate(&self, keys: Keys, error: Error) -> Error {
        error.in_field(&self.names[self.last_name(keys)])
    }

    /// The index of the shape that has exactly these keys.
    #[inline(always)]
    pub fn shape(&mut self, keys: Keys) -> Result<usize> {
        match self.nodes[keys.0].shape {
            Some(index) => Ok(index),
            None => self.add_shape(keys),
        }
    }

    #[cold]
    fn add_shape(&mut self, keys: Keys) -> Result<usize> {
        let names: Vec<usize> =
            std::iter::successors(Some(keys), |at| Some(self.nodes[at.0].parent))
                .take_while(|&at| at != Keys::NONE)
                .map(|at| self.last_name(at))
                .collect();
        if let Some(&name) = repeated(&names) {
            return Err(written_twice(&self.names[name]));
        }
        push_count(&mut self.shape_bytes, names.len());
        for &name in names.iter().rev() {
            push_count(&mut self.shape_bytes, name);
        }
        self.nodes[keys.0].shape = Some(self.shape_count);
        self.shape_count += 1;
        Ok(self.shape_count - 1)
    }

    pub fn write_table(&self, out: &mut Vec<u8>) -> Result<()> {
        push_count(out, self.names.len());
        for name in &self.names {
            if name.len() > MAX_NAME_BYTES {
                let message =
                    format!("the name {name:.32}... is longer than {MAX_NAME_BYTES} bytes");
                return Err(Error::new(ErrorKind::TooLarge, message));
            }
            push_count(out, name.len());
            out.extend_from_slice(name.as_bytes());
        }
        push_count(out, self.shape_count);
        out.extend_from_slice(&self.shape_bytes);
        Ok(())
    }
}

#[cold]
pub(super) fn written_twice(field: &str) -> Error {
    let message = "the field is written twice, so it could not be read back";
    Error::new(ErrorKind::Encode, message).in_field(field)
}
