//! Both disks keep the same contract.

use std::io::ErrorKind;

use super::*;

fn kind<T>(result: io::Result<T>) -> Option<ErrorKind> {
    result.err().map(|error| error.kind())
}

fn keeps_the_contract(disk: &dyn Disk, root: &Path) {
    let folder = root.join("slots").join("quick");
    let path = folder.join("player.sav");
    assert_eq!(kind(disk.list(&folder)), Some(ErrorKind::NotFound));
    assert_eq!(kind(disk.sync_dir(&folder)), Some(ErrorKind::NotFound));
    disk.create_dir_all(&folder).unwrap();
    disk.create_dir_all(&folder).unwrap();
    assert_eq!(
        kind(disk.open(&path, Access::Write)),
        Some(ErrorKind::NotFound)
    );

    let file = disk.open(&path, Access::Create).unwrap();
    assert_eq!(
        kind(disk.open(&path, Access::Create)),
        Some(ErrorKind::AlreadyExists)
    );
    assert_eq!(file.write_at(2, b"abcd").unwrap(), 4);
    let again = disk.open(&path, Access::Write).unwrap();
    again.set_len(5).unwrap();
    disk.sync_files(&[&*file, &*again]).unwrap();
    disk.sync_dir(&folder).unwrap();
    drop((file, again));

    let reader = disk.open(&path, Access::Read).unwrap();
    let mut buffer = [9; 8];
    assert_eq!(reader.read_at(1, &mut buffer).unwrap(), 4);
    assert_eq!(&buffer[..4], b"\0abc");
    assert_eq!(reader.read_at(50, &mut buffer).unwrap(), 0);
    drop(reader);

    let found = disk.metadata(&path).unwrap();
    assert_eq!((found.is_dir, found.len), (false, 5));
    assert_eq!(disk.list(&folder).unwrap(), [("player.sav".into(), found)]);
    // A filesystem's clock ticks coarsely, so it may take several writes to show.
    let rewritten = |_| {
        disk.open(&path, Access::Write)
            .unwrap()
            .write_at(0, b"x")
            .unwrap();
        disk.metadata(&path).unwrap().revision != found.revision
    };
    assert!((0..1_000_000).any(rewritten));

    assert_eq!(
        kind(disk.remove_dir(&folder)),
        Some(ErrorKind::DirectoryNotEmpty)
    );
    disk.remove_file(&path).unwrap();
    assert_eq!(kind(disk.remove_file(&path)), Some(ErrorKind::NotFound));
    disk.remove_dir(&folder).unwrap();

    let lock = disk.lock(&root.join("lock")).unwrap();
    assert_eq!(
        kind(disk.lock(&root.join("lock"))),
        Some(ErrorKind::WouldBlock)
    );
    drop(lock);
    disk.lock(&root.join("lock")).unwrap();
    assert!(disk.free_space(root).unwrap() > 0);
    assert_ne!(disk.entropy().unwrap(), disk.entropy().unwrap());
}

#[test]
fn the_memory_disk_keeps_the_contract() {
    keeps_the_contract(&MemoryDisk::new(), Path::new("/saves"));
}

#[test]
#[cfg(not(target_family = "wasm"))]
fn the_real_disk_keeps_the_contract() {
    keeps_the_contract(&RealDisk, tempfile::tempdir().unwrap().path());
}

#[test]
#[cfg(not(target_family = "wasm"))]
fn what_is_removed_under_a_reader_is_missing_and_not_broken() {
    let root = tempfile::tempdir().unwrap();
    let folder = root.path().join("quick");
    let path = folder.join("player.sav");
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| {
            // On Windows, any of these can fail while the reader has the file or the folder open.
            for _ in 0..1000 {
                let _ = std::fs::create_dir(&folder);
                let _ = std::fs::File::create(&path);
                let _ = std::fs::remove_file(&path);
                let _ = std::fs::remove_dir(&folder);
            }
        });
        while !writer.is_finished() {
            for (call, error) in [
                ("list the root", RealDisk.list(root.path()).err()),
                ("list", RealDisk.list(&folder).err()),
                ("metadata", RealDisk.metadata(&path).err()),
                ("open", RealDisk.open(&path, Access::Read).err()),
            ] {
                if let Some(error) = error {
                    assert_eq!(error.kind(), ErrorKind::NotFound, "{call}: {error}");
                }
            }
        }
    });
}
