//! An in-memory disk that can lose power, and the controls that a test has over it.

mod calls;
mod contents;
mod luck;
mod tree;

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{fmt, io};

use super::Metadata;
use luck::{Dice, Luck};
use tree::{Folder, Node, SharedContents, names};

/// The free space that a disk with no set capacity reports.
const AMPLE_BYTES: u64 = 1 << 36;

/// A disk in memory, which can fail, fill up and lose power.
///
/// Left alone it is an ordinary, empty filesystem, and it works in WebAssembly. Clones share one
/// disk. Paths start at `/`, take either kind of slash and are case-sensitive on every host.
/// Nothing is left to chance: the same calls and seeds give the same bytes on every platform.
///
/// The methods here are the test's own hands. They are not counted and meet no faults.
///
/// # Example
///
/// Cut the power at every step of some save code, losing different writes each time:
///
/// ```
/// use hubsave::disk::{Access, Disk, Fault, MemoryDisk};
///
/// fn save(disk: &dyn Disk) -> std::io::Result<()> {
///     let file = disk.open("/score".as_ref(), Access::Create)?;
///     file.write_at(0, b"9000")?;
///     disk.sync_files(&[&*file])?;
///     disk.sync_dir("/".as_ref()) // Leave this out and the test fails.
/// }
///
/// for step in 0.. {
///     let disk = MemoryDisk::new();
///     disk.fail_once(step, Fault::Crash);
///     let saved = save(&disk).is_ok();
///     for seed in 0..20 {
///         let rebooted = disk.fork();
///         rebooted.power_cut(seed);
///         let score = rebooted.read("/score").unwrap_or_default();
///         assert!(!saved || score == b"9000", "step {step}, seed {seed}");
///     }
///     if saved {
///         break;
///     }
/// }
/// ```
pub struct MemoryDisk {
    machine: Arc<Mutex<Machine>>,
    /// The run of the program that this clone belongs to.
    process: AtomicUsize,
}

/// What goes wrong with a call to a [`MemoryDisk`]. Of two due at once, the later here wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Fault {
    /// A write takes only half of its bytes, and says so. Other calls succeed.
    ShortWrite,
    /// A call that needs space, such as a write or a file's sync, is
    /// [`StorageFull`](io::ErrorKind::StorageFull). Other calls succeed.
    Full,
    /// The call fails and does nothing, except that a failed sync of files writes some of their
    /// changes and forgets the rest, which still read back until the power is cut.
    Io,
    /// The program stops just before the call. It and every later call fail and do nothing, until
    /// [`kill`](MemoryDisk::kill) or [`power_cut`](MemoryDisk::power_cut) says how it ended.
    Crash,
}

/// The work that a [`MemoryDisk`] has been asked to do. Subtract two to get the work in between.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counts {
    /// Calls to the disk or its files, failed ones included.
    pub operations: u64,
    /// Calls to `sync_dir`, and to `sync_files` however many files each had.
    pub flushes: u64,
    /// Bytes read from files.
    pub bytes_read: u64,
    /// Bytes written to files.
    pub bytes_written: u64,
}

impl std::ops::Sub for Counts {
    type Output = Self;

    fn sub(self, earlier: Self) -> Self {
        Self {
            operations: self.operations.saturating_sub(earlier.operations),
            flushes: self.flushes.saturating_sub(earlier.flushes),
            bytes_read: self.bytes_read.saturating_sub(earlier.bytes_read),
            bytes_written: self.bytes_written.saturating_sub(earlier.bytes_written),
        }
    }
}

#[derive(Clone)]
struct Machine {
    root: Node,
    capacity: Option<u64>,
    counts: Counts,
    /// Each fault with the operations that it strikes.
    faults: Vec<(Range<u64>, Fault)>,
    crashed: bool,
    process: usize,
    locks: BTreeSet<Vec<String>>,
    last_revision: u64,
    entropy: Dice,
    /// Decides what a failed sync loses, without disturbing `entropy`.
    chance: Dice,
}

impl Machine {
    fn free_bytes(&self) -> u64 {
        let left = |capacity: u64| capacity.saturating_sub(self.root.used_bytes());
        self.capacity.map_or(AMPLE_BYTES, left)
    }

    fn file_or_new(&mut self, names: &[String]) -> io::Result<SharedContents> {
        let (folder, name) = self.root.parent(names)?;
        folder.child_or(name, || Node::File(Arc::default())).file()
    }

    fn touch(&mut self, file: &SharedContents) {
        self.last_revision += 1;
        locked(file).revision = self.last_revision;
    }

    /// Ends the running program, and returns the number of the next.
    fn restart(&mut self) -> usize {
        self.faults.clear();
        self.locks.clear();
        self.crashed = false;
        self.process += 1;
        self.process
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl MemoryDisk {
    /// An empty disk.
    pub fn new() -> Self {
        Self::with_seed(0)
    }

    /// An empty disk with its own sequence of [`entropy`](super::Disk::entropy), which carries on
    /// across crashes. Give each simulated machine a different seed.
    pub fn with_seed(seed: u64) -> Self {
        Self::running(Machine {
            root: Node::Folder(Folder::default()),
            capacity: None,
            counts: Counts::default(),
            faults: Vec::new(),
            crashed: false,
            process: 0,
            locks: BTreeSet::new(),
            last_revision: 0,
            entropy: Dice(Dice(seed).roll()),
            chance: Dice(!seed),
        })
    }

    fn running(machine: Machine) -> Self {
        let process = AtomicUsize::new(machine.process);
        Self {
            machine: Arc::new(Mutex::new(machine)),
            process,
        }
    }

    fn process(&self) -> usize {
        self.process.load(Ordering::Relaxed)
    }

    /// An independent copy, as [`kill`](Self::kill) would leave this disk. Bytes are shared until
    /// they change, so the cost goes with the number of files.
    pub fn fork(&self) -> Self {
        let mut machine = locked(&self.machine).clone();
        machine.restart();
        Self::running(machine)
    }

    /// Kills the program. Its unsynced changes stay visible, and stay unsynced.
    ///
    /// Locks are released and planned faults dropped. Open files and every *other* existing clone
    /// of the disk died with the program, and their calls fail from now on. So a store that is
    /// dropped afterwards cannot tidy up; open the next one on a new clone of `self`.
    pub fn kill(&self) {
        self.process
            .store(locked(&self.machine).restart(), Ordering::Relaxed);
    }

    /// Cuts the power: [`kill`](Self::kill), and then each unsynced write, change of length and
    /// created or removed name is kept, lost or torn on its own, as `seed` decides.
    ///
    /// A torn write leaves a mix of old bytes, new bytes, zeros and garbage, often at the right
    /// length. Seed 0 loses everything unsynced and seed 1 keeps it all. To bound memory, changes
    /// turn durable unasked once a file has been rewritten four times over or changed 256 times,
    /// or a folder has lost 256 names or 8 MiB, without a sync.
    pub fn power_cut(&self, seed: u64) {
        self.kill();
        locked(&self.machine).root.lose_power(&mut Luck::new(seed));
    }

    /// Lets `after` more operations pass and strikes the next one with `fault`. Faults add up.
    pub fn fail_once(&self, after: u64, fault: Fault) {
        self.plan(after, 1, fault);
    }

    /// Lets `after` more operations pass and strikes every later one, until [`heal`](Self::heal).
    pub fn fail_from(&self, after: u64, fault: Fault) {
        self.plan(after, u64::MAX, fault);
    }

    fn plan(&self, after: u64, operations: u64, fault: Fault) {
        let mut machine = locked(&self.machine);
        let first = machine.counts.operations.saturating_add(after);
        machine
            .faults
            .push((first..first.saturating_add(operations), fault));
    }

    /// Drops every planned fault. A program that has crashed stays crashed.
    pub fn heal(&self) {
        locked(&self.machine).faults.clear();
    }

    /// Limits the total length of all files, or lifts the limit. A write that crosses it is cut
    /// short, and the next is [`StorageFull`](io::ErrorKind::StorageFull).
    pub fn set_capacity(&self, bytes: Option<u64>) {
        locked(&self.machine).capacity = bytes;
    }

    /// The total length of all files.
    pub fn used_bytes(&self) -> u64 {
        locked(&self.machine).root.used_bytes()
    }

    /// The work done since the disk was made.
    pub fn counts(&self) -> Counts {
        locked(&self.machine).counts
    }

    /// Holds a file as another program would: opening or removing it is
    /// [`PermissionDenied`](io::ErrorKind::PermissionDenied) until [`release`](Self::release) or a
    /// power cut. Fails if there is no such file.
    pub fn hold(&self, path: impl AsRef<Path>) -> io::Result<()> {
        self.with_file(path.as_ref(), |file| file.held = true)
    }

    /// Lets go of a held file. Fails if there is no such file.
    pub fn release(&self, path: impl AsRef<Path>) -> io::Result<()> {
        self.with_file(path.as_ref(), |file| file.held = false)
    }

    /// A file's bytes. Fails if there is no such file.
    pub fn read(&self, path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
        self.with_file(path.as_ref(), |file| file.bytes().to_vec())
    }

    /// Creates or replaces a file, and any folders above it, durably and whatever the capacity.
    /// Fails if the path is a folder or leads through a file.
    pub fn write(&self, path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> io::Result<()> {
        let names = names(path.as_ref());
        let mut machine = locked(&self.machine);
        let mut node = &mut machine.root;
        for (depth, name) in names.iter().enumerate() {
            let folder = node.folder()?;
            let make = || match depth + 1 == names.len() {
                true => Node::File(Arc::default()),
                false => Node::Folder(Folder::default()),
            };
            folder.child_or(name, make);
            folder.settle(name);
            node = folder.child_or(name, make);
        }
        let file = node.file()?;
        locked(&file).replace(bytes.as_ref().to_vec());
        machine.touch(&file);
        Ok(())
    }

    /// Edits a file durably without changing its revision, as a failing medium would. Fails if
    /// there is no such file.
    pub fn corrupt(&self, path: impl AsRef<Path>, edit: impl FnOnce(&mut [u8])) -> io::Result<()> {
        let mut bytes = self.read(&path)?;
        edit(&mut bytes);
        self.with_file(path.as_ref(), |file| file.replace(bytes))
    }

    /// Removes a file, or a folder and all that it holds, durably. Fails if there is neither.
    pub fn remove(&self, path: impl AsRef<Path>) -> io::Result<()> {
        let names = names(path.as_ref());
        let mut machine = locked(&self.machine);
        let (folder, name) = machine.root.parent(&names)?;
        folder
            .children
            .remove(name)
            .ok_or(io::ErrorKind::NotFound)?;
        folder.settle(name);
        Ok(())
    }

    /// The full path of every file at any depth under `path`, in order. None if it does not exist.
    pub fn files(&self, path: impl AsRef<Path>) -> Vec<PathBuf> {
        let names = names(path.as_ref());
        let prefix: String = names.iter().flat_map(|name| ["/", name]).collect();
        let mut files = Vec::new();
        if let Ok(node) = locked(&self.machine).root.find(&names) {
            node.collect_files(&prefix, &mut files);
        }
        files
    }

    fn with_file<T>(
        &self,
        path: &Path,
        visit: impl FnOnce(&mut contents::Contents) -> T,
    ) -> io::Result<T> {
        let mut machine = locked(&self.machine);
        let file = machine.root.find(&names(path))?.file()?;
        Ok(visit(&mut locked(&file)))
    }
}

impl Default for MemoryDisk {
    fn default() -> Self {
        Self::new()
    }
}

impl Clone for MemoryDisk {
    fn clone(&self) -> Self {
        Self {
            machine: self.machine.clone(),
            process: AtomicUsize::new(self.process()),
        }
    }
}

impl fmt::Debug for MemoryDisk {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("MemoryDisk")
            .field("files", &self.files("/"))
            .finish()
    }
}

#[cfg(test)]
mod tests;
