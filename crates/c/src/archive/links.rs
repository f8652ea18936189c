//! Pointers between objects, stored as indices and resolved once the sync function has returned.

use std::ffi::c_void;
use std::fmt;
use std::ptr;

use foldhash::HashMap;
use hubsave::codec::FieldWriter;
use hubsave::{Error, ErrorKind, Result};

use super::{hubsave_archive, step};
use crate::ffi::{CText, given};
use crate::status::usage;

#[derive(Default)]
pub(super) struct Links {
    /// A game has a handful of kinds, and of fields that are pointers.
    words: Vec<Box<[u8]>>,
    /// The objects of each kind, by the kind's place in `words`.
    objects: Vec<Vec<*mut c_void>>,
    /// The kind and index of the object that was declared last.
    latest: Option<(usize, usize)>,
    /// Those that are not null.
    pointers: Vec<Pointer>,
}

struct Pointer {
    kind: usize,
    /// When saving, the target. When loading, where the pointer itself is.
    address: *mut c_void,
    /// Known only when loading.
    index: u32,
    field: usize,
    after: Option<(usize, usize)>,
}

impl Links {
    fn word(&mut self, word: &[u8]) -> usize {
        let known = self.words.iter().position(|known| **known == *word);
        known.unwrap_or_else(|| {
            self.words.push(word.into());
            self.objects.push(Vec::new());
            self.words.len() - 1
        })
    }

    fn text(&self, word: usize) -> impl fmt::Display + fmt::Debug {
        String::from_utf8_lossy(&self.words[word])
    }

    fn declare(&mut self, kind: CText, object: *const c_void) -> Result<()> {
        let kind = self.word(given(kind.bytes(), "kind")?);
        self.latest = Some((kind, self.objects[kind].len()));
        self.objects[kind].push(object.cast_mut());
        Ok(())
    }

    fn note(&mut self, field: CText, kind: &[u8], address: *mut c_void, index: u32) {
        let pointer = Pointer {
            kind: self.word(kind),
            address,
            index,
            field: self.word(field.bytes().unwrap_or(b"an item")),
            after: self.latest,
        };
        self.pointers.push(pointer);
    }

    #[cold]
    fn blame(&self, pointer: &Pointer, kind: ErrorKind, message: fmt::Arguments) -> Error {
        let error = Error::new(kind, message).in_field(&self.text(pointer.field).to_string());
        match pointer.after {
            Some((kind, index)) => error.context(format_args!("{} {index}", self.text(kind))),
            None => error,
        }
    }

    pub fn write_indices(&self, writer: &mut FieldWriter) -> Result<()> {
        let mut indices = HashMap::default();
        indices.reserve(self.objects.iter().map(Vec::len).sum());
        for (kind, objects) in self.objects.iter().enumerate() {
            for (index, &object) in (0..).zip(objects).filter(|(_, object)| !object.is_null()) {
                if let Some(first) = indices.insert((kind, object), index) {
                    let kind = self.text(kind);
                    return Err(usage(format_args!(
                        "one object was declared as both {kind} {first} and {kind} {index}"
                    )));
                }
            }
        }
        for (nth, pointer) in self.pointers.iter().enumerate() {
            let Some(&index) = indices.get(&(pointer.kind, pointer.address)) else {
                let kind = self.text(pointer.kind);
                let message = format_args!("it points to no {kind:?} that was declared");
                return Err(self.blame(pointer, ErrorKind::Encode, message));
            };
            writer.fill_index(nth, index)?;
        }
        Ok(())
    }

    pub fn link_pointers(&self) -> Result<()> {
        for pointer in &self.pointers {
            let (index, objects) = (pointer.index, &self.objects[pointer.kind]);
            let target = objects
                .get(index as usize)
                .filter(|object| !object.is_null());
            let Some(&target) = target else {
                let (kind, count) = (self.text(pointer.kind), objects.len());
                let message = format_args!("there is no {kind} {index} among the {count} declared");
                return Err(self.blame(pointer, ErrorKind::Decode, message));
            };
            // SAFETY: the header asks that the pointer stay put until the sync function returns.
            unsafe {
                pointer
                    .address
                    .cast::<*mut c_void>()
                    .write_unaligned(target)
            };
        }
        Ok(())
    }
}

/// Declares the next object of a `kind`, such as "monster", for pointers to refer to. Each kind
/// counts from 0, and saving and loading must declare the same objects in the same order.
///
/// This stores nothing, so an object that lives elsewhere, such as the player, can be declared too.
/// A null object takes up an index that nothing may point to.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_object(
    ar: Option<&mut hubsave_archive>,
    kind: CText,
    object: *const c_void,
) {
    step(
        ar,
        object,
        |_, object, links| links.declare(kind, object),
        |_, object, links, _| links.declare(kind, object),
    );
}

/// Syncs a pointer to an object of a `kind`, or a null one, as an index. `pointer` is its address:
/// `&monster->target`. The object may be declared later.
///
/// Loading sets it to null, and links it when the sync function has returned, so neither it nor
/// the objects may move or be freed before then. A pointer to something that was not declared
/// fails the save, and an index that no object has fails the load.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_sync_pointer(
    ar: Option<&mut hubsave_archive>,
    name: CText,
    kind: CText,
    pointer: *mut c_void,
) {
    let checked = || {
        let place = ptr::NonNull::new(pointer.cast::<*mut c_void>());
        Ok::<_, Error>((given(kind.bytes(), "kind")?, given(place, "pointer")?))
    };
    step(
        ar,
        checked(),
        |writer, checked, links| {
            let (kind, place) = checked?;
            // SAFETY: the header asks for the address of a pointer.
            let target = unsafe { place.read_unaligned() };
            if !target.is_null() {
                links.note(name, kind, target, 0);
            }
            writer.index_later(name.bytes(), !target.is_null())
        },
        |reader, checked, links, _| {
            let (kind, place) = checked?;
            // SAFETY: as for saving, and it is writable.
            unsafe { place.write_unaligned(ptr::null_mut()) };
            if let Some(index) = reader.index(name.bytes())? {
                links.note(name, kind, pointer, index);
            }
            Ok(())
        },
    );
}
