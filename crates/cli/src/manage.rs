//! Whole saves: `copy`, `rename`, `delete`, `export` and `import`.

use std::fs::{self, File};
use std::io::{self, Seek};
use std::path::Path;

use hubsave::disk::{Disk, RealDisk};
use hubsave::{Error, ErrorKind, Result, Slot, Store};

use crate::args::{Export, Force, Import, Packed, Transfer};
use crate::progress::watch;
use crate::saves::{Saves, existing, slot_named, source, with_snapshot};

pub fn copy(saves: &Saves, args: &Transfer) -> Result<String> {
    let (from, to) = (source(&saves.read()?, &args.from), slot_named(&args.to));
    let done = format!("Copied {from} to {to}");
    copy_save(saves, from, to, args.force, args.packed).map(|()| done)
}

fn copy_save(saves: &Saves, from: Slot, to: Slot, force: Force, packed: Packed) -> Result<()> {
    saves.read()?.inspect(&from, |_| Ok(()))?;
    watch(&saves.write(packed)?, "Copying", move |store| {
        store.copy(from, to, force.if_exists())
    })
}

pub fn rename(saves: &Saves, args: &Transfer) -> Result<String> {
    let (from, to) = (
        slot_named(&args.from.to_string_lossy()),
        slot_named(&args.to),
    );
    existing(&saves.read()?, &from)?;
    let (done, if_exists) = (format!("Renamed {from} to {to}"), args.force.if_exists());
    watch(&saves.write(args.packed)?, "Renaming", move |store| {
        store.rename(from, to, if_exists).map(|()| done)
    })
}

pub fn delete(saves: &Saves, argument: &str) -> Result<String> {
    let slot = slot_named(argument);
    if !saves.root.join("slots").exists() {
        existing(&saves.read()?, &slot)?;
    }
    saves.write(Packed::default())?.delete(&slot)?;
    Ok(format!("Deleted {slot}"))
}

pub fn import(saves: &Saves, args: &Import) -> Result<String> {
    let path = &args.path;
    let found = fs::metadata(path).map_err(|cause| Error::io("open", path, cause))?;
    let own_name = if found.is_dir() {
        path.file_name()
    } else {
        path.file_stem()
    };
    let to = match (&args.slot, own_name.and_then(|name| name.to_str())) {
        (Some(argument), _) => slot_named(argument),
        (None, Some(name)) => Slot::from(name),
        (None, None) => {
            return Err(Error::new(ErrorKind::Usage, "name the slot with --as").in_file(path));
        }
    };
    let done = format!("Imported {} as {to}", path.display());
    copy_save(saves, Slot::Path(path.clone()), to, args.force, args.packed).map(|()| done)
}

pub fn export(saves: &Saves, args: &Export) -> Result<String> {
    let (store, dest) = (saves.read()?, &args.dest);
    let slot = source(&store, &args.slot);
    existing(&store, &slot)?;
    if fs::metadata(dest).is_ok_and(|found| !found.is_file()) {
        let message = "it is not a file; name the file to write";
        return Err(Error::new(ErrorKind::Io, message).in_file(dest));
    }
    if !args.force.force && dest.symlink_metadata().is_ok() {
        return Err(already_exists(dest));
    }

    let failed = |cause: io::Error| match cause.kind() {
        io::ErrorKind::AlreadyExists => already_exists(dest),
        _ => Error::io("write", dest, cause),
    };
    let folder = parent_of(dest);
    // Opened as any new file is, since tempfile's own mode would hide the bundle from other users.
    let draft = tempfile::Builder::new().make_in(folder, |path| File::create_new(path));
    let draft = draft.map_err(failed)?;
    write_bundle(&store, &slot, draft.as_file(), dest)?;
    draft.as_file().sync_all().map_err(failed)?;
    let placed = match args.force.force {
        true => draft.persist(dest),
        false => draft.persist_noclobber(dest),
    };
    placed.map_err(|cause| failed(cause.error))?;
    RealDisk.sync_dir(folder).map_err(failed)?;
    Ok(format!("Exported {slot} to {}", dest.display()))
}

/// Fills `file` with a bundle, starting again if a running game saves over the slot meanwhile.
pub fn write_bundle(store: &Store, slot: &Slot, file: &File, path: &Path) -> Result<()> {
    with_snapshot(store, slot, |_| {
        let emptied = file.set_len(0).and_then(|()| file.try_clone());
        let emptied = emptied.and_then(|mut file| file.rewind().map(|()| file));
        let file = emptied.map_err(|cause| Error::io("write", path, cause))?;
        let slot = slot.clone();
        watch(store, "Reading", move |store| store.export(slot, file))
            .map_err(|error| error.in_file(path))
    })
}

pub fn already_exists(path: &Path) -> Error {
    Error::new(ErrorKind::AlreadyExists, "it already exists").in_file(path)
}

pub fn parent_of(path: &Path) -> &Path {
    let parent = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}
