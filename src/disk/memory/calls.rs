//! The in-memory disk as a program sees it: counted calls, any of which can fail.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::MutexGuard;

use super::luck::Luck;
use super::tree::{Folder, Node, SharedContents, names};
use super::{Fault, Machine, MemoryDisk, locked};
use crate::disk::{Access, Disk, File, Metadata, own_file};

/// What a call asks of the disk, which decides the faults that it can meet.
#[derive(Clone, Copy, PartialEq)]
enum Needs {
    Nothing,
    Space,
}

impl MemoryDisk {
    /// Counts a call and finds the fault that is due, if any.
    fn count_call(&self) -> io::Result<(MutexGuard<'_, Machine>, Option<Fault>)> {
        let mut machine = locked(&self.machine);
        let crashed = || io::Error::other("simulated crash");
        if machine.crashed || machine.process != self.process() {
            return Err(crashed());
        }
        let now = machine.counts.operations;
        machine.counts.operations += 1;
        let due = machine
            .faults
            .iter()
            .filter(|(span, _)| span.contains(&now));
        let fault = due.map(|&(_, fault)| fault).max();
        machine.crashed = fault == Some(Fault::Crash);
        if machine.crashed {
            Err(crashed())
        } else {
            Ok((machine, fault))
        }
    }

    fn call(&self, needs: Needs) -> io::Result<MutexGuard<'_, Machine>> {
        let (machine, fault) = self.count_call()?;
        outcome(fault, needs).map(|()| machine)
    }
}

fn outcome(fault: Option<Fault>, needs: Needs) -> io::Result<()> {
    match fault {
        Some(Fault::Io) => Err(io::Error::other("simulated I/O error")),
        Some(Fault::Full) if needs == Needs::Space => Err(ErrorKind::StorageFull.into()),
        _ => Ok(()),
    }
}

fn unless_held(file: SharedContents) -> io::Result<SharedContents> {
    if locked(&file).held {
        let cause = "another program is using the file";
        return Err(io::Error::new(ErrorKind::PermissionDenied, cause));
    }
    Ok(file)
}

impl Disk for MemoryDisk {
    fn create_dir_all(&self, path: &Path) -> io::Result<()> {
        let (mut machine, fault) = self.count_call()?;
        let names = names(path);
        let exists = machine.root.find(&names).is_ok();
        outcome(fault, if exists { Needs::Nothing } else { Needs::Space })?;
        let mut folder = machine.root.folder()?;
        for name in &names {
            folder = folder
                .child_or(name, || Node::Folder(Folder::default()))
                .folder()?;
        }
        Ok(())
    }

    fn remove_dir(&self, path: &Path) -> io::Result<()> {
        let mut machine = self.call(Needs::Nothing)?;
        let names = names(path);
        if !machine.root.find(&names)?.folder()?.children.is_empty() {
            return Err(ErrorKind::DirectoryNotEmpty.into());
        }
        let (parent, name) = machine.root.parent(&names)?;
        parent.remove(name);
        Ok(())
    }

    fn list(&self, path: &Path) -> io::Result<Vec<(OsString, Metadata)>> {
        let mut machine = self.call(Needs::Nothing)?;
        let children = machine.root.find(&names(path))?.folder()?.children.iter();
        Ok(children
            .map(|(name, node)| (name.into(), node.metadata()))
            .collect())
    }

    fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        Ok(self
            .call(Needs::Nothing)?
            .root
            .find(&names(path))?
            .metadata())
    }

    fn open(&self, path: &Path, access: Access) -> io::Result<Box<dyn File>> {
        let names = names(path);
        let contents = if access == Access::Create {
            let mut machine = self.call(Needs::Space)?;
            if machine.root.find(&names).is_ok() {
                return Err(ErrorKind::AlreadyExists.into());
            }
            let contents = machine.file_or_new(&names)?;
            machine.touch(&contents);
            contents
        } else {
            unless_held(self.call(Needs::Nothing)?.root.find(&names)?.file()?)?
        };
        Ok(Box::new(MemoryFile {
            disk: self.clone(),
            contents,
            access,
        }))
    }

    fn remove_file(&self, path: &Path) -> io::Result<()> {
        let mut machine = self.call(Needs::Nothing)?;
        let names = names(path);
        unless_held(machine.root.find(&names)?.file()?)?;
        let (parent, name) = machine.root.parent(&names)?;
        parent.remove(name);
        Ok(())
    }

    fn sync_files(&self, files: &[&dyn File]) -> io::Result<()> {
        let (mut machine, fault) = self.count_call()?;
        machine.counts.flushes += 1;
        let result = outcome(fault, Needs::Space);
        for &file in files {
            let file = own_file::<MemoryFile>(file)?;
            file.check_writable()?;
            if file.disk.process() != machine.process {
                return Err(io::Error::other("the file was opened before a crash"));
            }
            let mut contents = locked(&file.contents);
            match result {
                Ok(()) => contents.sync(),
                Err(_) => contents.fail_sync(&mut Luck::new(machine.chance.roll())),
            }
        }
        result
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        let (mut machine, fault) = self.count_call()?;
        machine.counts.flushes += 1;
        outcome(fault, Needs::Nothing)?;
        machine.root.find(&names(path))?.folder()?.sync();
        Ok(())
    }

    fn lock(&self, path: &Path) -> io::Result<Box<dyn Send + Sync>> {
        let mut machine = self.call(Needs::Nothing)?;
        let names = names(path);
        unless_held(machine.file_or_new(&names)?)?;
        if !machine.locks.insert(names.clone()) {
            return Err(ErrorKind::WouldBlock.into());
        }
        Ok(Box::new(Lock {
            disk: self.clone(),
            names,
        }))
    }

    fn free_space(&self, path: &Path) -> io::Result<u64> {
        let mut machine = self.call(Needs::Nothing)?;
        machine.root.find(&names(path))?;
        Ok(machine.free_bytes())
    }

    fn entropy(&self) -> io::Result<u64> {
        Ok(self.call(Needs::Nothing)?.entropy.roll())
    }
}

struct MemoryFile {
    disk: MemoryDisk,
    contents: SharedContents,
    access: Access,
}

impl MemoryFile {
    /// Windows refuses even a sync through a handle that cannot write.
    fn check_writable(&self) -> io::Result<()> {
        match self.access {
            Access::Read => Err(ErrorKind::PermissionDenied.into()),
            Access::Write | Access::Create => Ok(()),
        }
    }

    /// The greatest length that the file can reach.
    fn room(&self, machine: &Machine) -> u64 {
        let len = locked(&self.contents).bytes().len() as u64;
        len.saturating_add(machine.free_bytes())
            .min(isize::MAX as u64)
    }
}

impl File for MemoryFile {
    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
        let mut machine = self.disk.call(Needs::Nothing)?;
        let contents = locked(&self.contents);
        let start = usize::try_from(offset).unwrap_or(usize::MAX);
        let rest = contents.bytes().get(start..).unwrap_or_default();
        let len = rest.len().min(buffer.len());
        buffer[..len].copy_from_slice(&rest[..len]);
        machine.counts.bytes_read += len as u64;
        Ok(len)
    }

    fn write_at(&self, offset: u64, bytes: &[u8]) -> io::Result<usize> {
        let (mut machine, fault) = self.disk.count_call()?;
        outcome(fault, Needs::Space)?;
        self.check_writable()?;
        let wanted = match fault {
            Some(Fault::ShortWrite) => bytes.len().div_ceil(2),
            _ => bytes.len(),
        };
        let len = self
            .room(&machine)
            .saturating_sub(offset)
            .min(wanted as u64);
        if len == 0 && wanted > 0 {
            return Err(ErrorKind::StorageFull.into());
        }
        locked(&self.contents).write(offset as usize, &bytes[..len as usize]);
        machine.touch(&self.contents);
        machine.counts.bytes_written += len;
        Ok(len as usize)
    }

    fn set_len(&self, len: u64) -> io::Result<()> {
        let grows = len > locked(&self.contents).bytes().len() as u64;
        let mut machine = self
            .disk
            .call(if grows { Needs::Space } else { Needs::Nothing })?;
        self.check_writable()?;
        if len > self.room(&machine) {
            return Err(ErrorKind::StorageFull.into());
        }
        locked(&self.contents).resize(len as usize);
        machine.touch(&self.contents);
        Ok(())
    }
}

struct Lock {
    disk: MemoryDisk,
    names: Vec<String>,
}

impl Drop for Lock {
    fn drop(&mut self) {
        let mut machine = locked(&self.disk.machine);
        // After a crash the name may be locked again, by someone else.
        if machine.process == self.disk.process() {
            machine.locks.remove(&self.names);
        }
    }
}
