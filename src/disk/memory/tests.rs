//! The simulated faults really happen, and nothing else does.

use std::io::ErrorKind;

use super::*;
use crate::disk::{Access, Disk, File};

fn create(disk: &MemoryDisk, path: &str, bytes: &[u8]) -> Box<dyn File> {
    let file = disk.open(path.as_ref(), Access::Create).unwrap();
    file.write_at(0, bytes).unwrap();
    file
}

/// Everything that `look` sees after many different power cuts.
fn outcomes<T: Ord>(disk: &MemoryDisk, look: impl Fn(&MemoryDisk) -> T) -> BTreeSet<T> {
    let after_cut = |seed| {
        let fork = disk.fork();
        fork.power_cut(seed);
        look(&fork)
    };
    (0..2000).map(after_cut).collect()
}

#[test]
fn an_unsynced_file_is_lost_kept_zeroed_or_torn() {
    let disk = MemoryDisk::new();
    create(&disk, "/a", b"abcd");
    let seen = outcomes(&disk, |disk| disk.read("/a").ok());
    assert!(seen.contains(&None));
    for bytes in [&b""[..], b"abcd", b"\0\0\0\0", b"ab\0\0", b"\0\0cd", b"ab"] {
        assert!(seen.contains(&Some(bytes.to_vec())), "{bytes:?}");
    }
    assert!(seen.iter().flatten().flatten().any(|&byte| byte > b'd'));
}

#[test]
fn writes_reorder_and_spare_their_neighbours() {
    let disk = MemoryDisk::new();
    disk.write("/a", "...").unwrap();
    let file = disk.open("/a".as_ref(), Access::Write).unwrap();
    file.write_at(0, b"1").unwrap();
    file.write_at(2, b"2").unwrap();
    let seen = outcomes(&disk, |disk| disk.read("/a").unwrap());
    assert!(seen.contains(&b"..2"[..]) && seen.contains(&b"1.."[..]));
    assert!(
        seen.iter()
            .all(|bytes| bytes.len() == 3 && bytes[1] == b'.')
    );
}

#[test]
fn names_and_bytes_each_need_their_own_sync() {
    let disk = MemoryDisk::new();
    disk.create_dir_all("/d".as_ref()).unwrap();
    let file = create(&disk, "/d/a", b"abcd");
    disk.sync_files(&[&*file]).unwrap();
    disk.sync_dir("/d".as_ref()).unwrap();
    let look = |disk: &MemoryDisk| disk.read("/d/a").ok();
    assert_eq!(outcomes(&disk, look), [None, Some(b"abcd".to_vec())].into());
    disk.sync_dir("/".as_ref()).unwrap();
    assert_eq!(outcomes(&disk, look), [Some(b"abcd".to_vec())].into());
}

#[test]
fn names_come_and_go_independently() {
    let disk = MemoryDisk::new();
    disk.write("/old", "x").unwrap();
    disk.remove_file("/old".as_ref()).unwrap();
    create(&disk, "/new", b"x");
    create(&disk, "/brief", b"x");
    disk.remove_file("/brief".as_ref()).unwrap();
    assert_eq!(outcomes(&disk, |disk| disk.files("/")).len(), 8);
    for (seed, survivor) in [(0, "/old"), (1, "/new")] {
        let fork = disk.fork();
        fork.power_cut(seed);
        assert_eq!(fork.files("/"), [Path::new(survivor)]);
    }
}

#[test]
fn a_failed_sync_loses_bytes_that_still_read_back_and_sync() {
    let lost = |&seed: &u64| {
        let disk = MemoryDisk::with_seed(seed);
        let file = create(&disk, "/a", b"abcd");
        disk.sync_dir("/".as_ref()).unwrap();
        disk.fail_once(0, Fault::Io);
        disk.sync_files(&[&*file]).unwrap_err();
        disk.sync_files(&[&*file]).unwrap();
        assert_eq!(disk.read("/a").unwrap(), b"abcd");
        disk.power_cut(1);
        disk.read("/a").unwrap() != b"abcd"
    };
    assert!((10..90).contains(&(0..100).filter(lost).count()));
}

#[test]
fn a_kill_keeps_the_cache_and_ends_the_program() {
    let disk = MemoryDisk::new();
    let program = disk.clone();
    let old_lock = program.lock("/lock".as_ref()).unwrap();
    let file = create(&program, "/a", b"abcd");
    let before = program.entropy().unwrap();
    disk.kill();
    assert!(file.write_at(0, b"x").is_err() && program.remove_file("/a".as_ref()).is_err());
    assert_eq!(disk.read("/a").unwrap(), b"abcd");
    assert_ne!(disk.entropy().unwrap(), before);
    let _lock = disk.lock("/lock".as_ref()).unwrap();
    drop(old_lock);
    assert!(disk.lock("/lock".as_ref()).is_err());
    disk.power_cut(0);
    assert!(disk.files("/").is_empty());
}

#[test]
fn faults_strike_when_planned() {
    let disk = MemoryDisk::new();
    let next_three = || [(); 3].map(|()| disk.entropy().is_ok());
    disk.fail_once(1, Fault::Io);
    assert_eq!(next_three(), [true, false, true]);
    disk.fail_from(1, Fault::Io);
    assert_eq!(next_three(), [true, false, false]);
    disk.heal();
    disk.fail_once(2, Fault::Crash);
    assert_eq!(
        [next_three(), next_three()],
        [[true, true, false], [false; 3]]
    );
}

#[test]
fn writes_come_up_short_and_the_disk_fills() {
    let disk = MemoryDisk::new();
    let file = create(&disk, "/a", b"");
    let before = disk.counts();
    disk.fail_once(0, Fault::ShortWrite);
    assert_eq!(file.write_at(0, b"abcd").unwrap(), 2);
    disk.set_capacity(Some(3));
    assert_eq!(file.write_at(2, b"cd").unwrap(), 1);
    assert_eq!(
        file.write_at(3, b"d").unwrap_err().kind(),
        ErrorKind::StorageFull
    );
    assert_eq!(disk.free_space("/".as_ref()).unwrap(), 0);
    disk.sync_files(&[&*file, &*file]).unwrap();
    let work = disk.counts() - before;
    assert_eq!(
        (work.operations, work.flushes, work.bytes_written),
        (5, 1, 3)
    );
}

#[test]
fn a_held_file_can_be_neither_opened_nor_removed() {
    let disk = MemoryDisk::new();
    disk.write("/saves/a", "x").unwrap();
    disk.hold(r"\saves\a").unwrap();
    assert!(disk.open("/saves/a".as_ref(), Access::Read).is_err());
    assert!(disk.remove_file("/saves/a".as_ref()).is_err());
    disk.release("/saves/a").unwrap();
    disk.remove_file("/saves/a".as_ref()).unwrap();
}

#[test]
fn corruption_leaves_the_revision_and_forks_alone() {
    let disk = MemoryDisk::new();
    disk.write("/a", "x").unwrap();
    let (fork, before) = (disk.fork(), disk.metadata("/a".as_ref()).unwrap());
    disk.corrupt("/a", |bytes| bytes[0] = b'y').unwrap();
    assert_eq!(disk.metadata("/a".as_ref()).unwrap(), before);
    assert_eq!(
        [disk.read("/a").unwrap(), fork.read("/a").unwrap()],
        [b"y", b"x"]
    );
}

#[test]
fn entropy_is_fixed_by_the_seed() {
    assert_eq!(Dice(0).roll(), 0xe220_a839_7b1d_cdaf);
    let first = |seed| MemoryDisk::with_seed(seed).entropy().unwrap();
    assert_eq!(first(7), first(7));
    assert_ne!(first(7), first(8));
}
