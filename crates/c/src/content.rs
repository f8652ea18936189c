//! The catalog: things that a game stores by index, under ids that outlast a release.

use std::ffi::{c_char, c_int, c_void};

use hubsave::evolve::{Content, IfRemoved};
use hubsave::{Entry, Result, Value};

use crate::archive::{self, hubsave_archive};
use crate::config::{change, hubsave_config, rebuild};
use crate::ffi::{CText, Keep, User, free, given, hubsave_bytes, names};
use crate::migration::{hubsave_scope, rewritten};
use crate::report::hubsave_changes;
use crate::status::{catch, usage};

/// One kind of thing that a game stores by index, and the places in a save that depend on its
/// order. Mistakes in it show when the store opens.
///
/// Its callbacks run on the thread that loads, and their `user` must last as long as the store.
pub struct hubsave_content(Result<Content>);

/// What becomes of a stored index whose id the game no longer has.
#[repr(C)]
#[expect(dead_code, reason = "C passes these as plain numbers")]
pub enum hubsave_if_removed {
    /// The load fails, naming the place and the id.
    HUBSAVE_REMOVED_REFUSE = 0,
    /// It points at the id that is given instead.
    HUBSAVE_REMOVED_USE = 1,
    /// It becomes the value that is given as JSON, such as "-1" or "null".
    HUBSAVE_REMOVED_SET = 2,
    /// The item that the path's last `*` stands for is removed.
    HUBSAVE_REMOVED_DROP = 3,
}

/// Saves the item for an id that was added. The archive has the version of the entry that it joins.
pub type hubsave_fill_fn =
    Option<extern "C" fn(ar: &mut hubsave_archive, id: *const c_char, user: *mut c_void)>;

/// As `hubsave_rewrite_fn`, to move one entry's indices to the current ids.
pub type hubsave_remap_fn = Option<
    extern "C" fn(bytes: &mut hubsave_bytes, changes: &hubsave_changes, user: *mut c_void) -> c_int,
>;

fn extend(content: Option<&mut hubsave_content>, with: impl FnOnce(Content) -> Result<Content>) {
    rebuild(content.map(|content| &mut content.0), with);
}

/// Declares a kind and its ids, in index order. They are copied.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_content_new(
    kind: CText,
    ids: *const CText,
    count: usize,
) -> Box<hubsave_content> {
    let content = catch(|| Ok(Content::new(kind.name()?, names(ids, count)?)));
    Box::new(hubsave_content(content))
}

/// Frees content that was not passed to a configuration.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_content_free(content: Option<Box<hubsave_content>>) {
    free(content);
}

/// Names a list with one item for each id. Items follow their ids, those of removed ids are
/// dropped, and `fill` makes those of added ids.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_content_list(
    content: Option<&mut hubsave_content>,
    scope: hubsave_scope,
    path: CText,
    fill: hubsave_fill_fn,
    user: *mut c_void,
) {
    extend(content, |content| {
        let (fill, user) = (given(fill, "fill")?, User(user));
        let item = move |id: &str, version| {
            let mut keep = Keep::default();
            let id = keep.bytes(id).data;
            let item = archive::save_with(version, |ar| fill(ar, id, user.pointer()))?;
            Value::from_bytes(&item.finish()?)
        };
        Ok(content.list_by_version(scope.get()?, path.name()?, item))
    });
}

/// Names a stored index. Null and negative numbers stand for nothing, and stay as they are.
///
/// `if_removed` is a `hubsave_if_removed`, and `instead` is its id or JSON, or else null.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_content_index(
    content: Option<&mut hubsave_content>,
    scope: hubsave_scope,
    path: CText,
    if_removed: c_int,
    instead: CText,
) {
    extend(content, |content| {
        let if_removed = match if_removed {
            0 => IfRemoved::Refuse,
            1 => IfRemoved::Use(instead.name()?.into()),
            2 => IfRemoved::Set(instead.json()?),
            3 => IfRemoved::Drop,
            other => return Err(usage(format_args!("{other} is no `hubsave_if_removed`"))),
        };
        Ok(content.index(scope.get()?, path.name()?, if_removed))
    });
}

/// Names entries of raw bytes, which the game remaps itself whenever the ids have changed.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_content_bytes(
    content: Option<&mut hubsave_content>,
    scope: hubsave_scope,
    remap: hubsave_remap_fn,
    user: *mut c_void,
) {
    extend(content, |content| {
        let (remap, user) = (given(remap, "remap")?, User(user));
        Ok(content.custom(scope.get()?, move |_, entry, changes| {
            if entry.is_typed() {
                return Err(usage("it holds a typed value, not raw bytes"));
            }
            let mut keep = Keep::default();
            let changes = hubsave_changes::of(changes, &mut keep);
            let bytes = rewritten(entry.bytes()?, |bytes| {
                remap(bytes, &changes, user.pointer())
            })?;
            Ok(Entry::from_bytes(bytes)?.with_version(entry.version()))
        }))
    });
}

/// Adds a kind of content to the catalog that every save records. Frees `content`.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_config_content(
    config: Option<&mut hubsave_config>,
    content: Option<Box<hubsave_content>>,
) {
    change(config, |config| {
        Ok(config.content(given(content, "content")?.0?))
    });
}
