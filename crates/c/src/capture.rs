//! Recording a game's live state.

use std::ffi::c_void;

use hubsave::{Capture, Result, Snapshot};

use crate::archive::{self, hubsave_sync_fn};
use crate::ffi::{CText, given, hubsave_bytes};
use crate::status::catch;

/// Takes a game's live state. Whatever is not put or removed is carried along.
///
/// Its calls return nothing: the first that fails makes the recording call fail, changing nothing.
pub struct hubsave_capture<'a> {
    capture: &'a mut Capture,
    result: Result<()>,
}

/// Fills a capture, which lasts until it returns. It must not use the game that is recording.
pub type hubsave_capture_fn =
    Option<extern "C" fn(capture: &mut hubsave_capture, user: *mut c_void)>;

pub(crate) fn through(
    fill: hubsave_capture_fn,
    user: *mut c_void,
) -> impl FnOnce(&mut Capture) -> Result<()> {
    move |capture| {
        let result = Ok(());
        let mut capture = hubsave_capture { capture, result };
        given(fill, "capture")?(&mut capture, user);
        capture.result
    }
}

fn step(capture: Option<&mut hubsave_capture>, work: impl FnOnce(&mut Capture) -> Result<()>) {
    if let Some(hubsave_capture { capture, result }) = capture
        && result.is_ok()
    {
        *result = catch(|| work(capture));
    }
}

/// Records a global, such as the player, through `sync`.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_put(
    capture: Option<&mut hubsave_capture>,
    name: CText,
    sync: hubsave_sync_fn,
    user: *mut c_void,
) {
    step(capture, |capture| {
        let name = name.name()?;
        let entry = archive::save_entry(capture.versions().of_entry(name), sync, user);
        let entry = entry.map_err(|error| error.context(format_args!("global {name:?}")))?;
        capture.put_entry(name, entry)
    });
}

/// Records a level through `sync`.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_put_level(
    capture: Option<&mut hubsave_capture>,
    name: CText,
    sync: hubsave_sync_fn,
    user: *mut c_void,
) {
    step(capture, |capture| {
        let name = name.name()?;
        let entry = archive::save_entry(capture.versions().of_entry(name), sync, user);
        let entry = entry.map_err(|error| error.context(format_args!("level {name:?}")))?;
        capture.put_level_entry(name, entry)
    });
}

/// Records a global of raw bytes, which are copied.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_put_bytes(
    capture: Option<&mut hubsave_capture>,
    name: CText,
    bytes: hubsave_bytes,
) {
    step(capture, |capture| {
        capture.put_bytes(name.name()?, bytes.get()?)
    });
}

/// Records a level of raw bytes, which are copied.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_put_level_bytes(
    capture: Option<&mut hubsave_capture>,
    name: CText,
    bytes: hubsave_bytes,
) {
    step(capture, |capture| {
        capture.put_level_bytes(name.name()?, bytes.get()?)
    });
}

/// Removes a global, if it is there.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_remove(capture: Option<&mut hubsave_capture>, name: CText) {
    step(capture, |capture| {
        capture.remove(name.name()?);
        Ok(())
    });
}

/// Removes a level, if it is there, so that the next visit is a first one.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_remove_level(capture: Option<&mut hubsave_capture>, name: CText) {
    step(capture, |capture| {
        capture.remove_level(name.name()?);
        Ok(())
    });
}

/// Removes every level, as when the player leaves a hub for good.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_remove_levels(capture: Option<&mut hubsave_capture>) {
    step(capture, |capture| {
        capture.retain_levels(|_| false);
        Ok(())
    });
}

/// Makes the recording call fail with `HUBSAVE_CANCELLED` and this reason.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_capture_fail(capture: Option<&mut hubsave_capture>, reason: CText) {
    step(capture, |_| Err(reason.cancellation()));
}

/// The game with the changes so far, to read. Valid until the next call on the capture.
#[unsafe(no_mangle)]
pub extern "C" fn hubsave_capture_snapshot<'a>(
    capture: Option<&'a hubsave_capture>,
) -> Option<&'a Snapshot> {
    capture.map(|capture| &**capture.capture)
}
