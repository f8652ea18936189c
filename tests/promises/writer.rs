//! The queue between the game and the disk.

use std::sync::mpsc;

use hubsave::disk::{Fault, MemoryDisk};
use hubsave::{ErrorKind, IfExists, Progress, Store, Summary};

use crate::common::*;

/// Keeps the writer busy until the result is dropped.
fn stall(store: &Store) -> mpsc::Sender<()> {
    let (release, stalled) = mpsc::channel();
    drop(store.background(move |_| Ok(stalled.recv().is_ok())));
    release
}

#[test]
fn saves_wait_their_turn_and_each_holds_its_own_moment() {
    let store = open(&MemoryDisk::new());
    let stalled = stall(&store);
    let mut game = store.new_game();
    let saving = game
        .save("a", Summary::default(), |c| c.put("gold", &1))
        .unwrap();
    let copying = store.background(|store| store.copy("a", "b", IfExists::Refuse));
    drop(
        game.save("a", Summary::default(), |c| c.put("gold", &2))
            .unwrap(),
    );
    game.stage(|c| c.put("gold", &3)).unwrap();
    assert!(!saving.is_done() && saving.progress() == Progress::default());
    drop(stalled);

    let golds = ["a", "b"].map(|slot| store.load(slot).unwrap().get("gold").unwrap());
    assert_eq!(golds, [Some(2), Some(1)]);
    assert!(saving.is_done() && copying.is_done());
}

#[test]
fn the_queue_is_bounded() {
    let store = open(&MemoryDisk::new());
    let stalled = stall(&store);
    let mut game = store.new_game();
    let mut staged = 0;
    while !store.is_busy() {
        game.stage(|c| c.put_level_bytes("hall", vec![0; 1 << 20]))
            .unwrap();
        staged += 1;
    }
    assert_eq!(staged, 24);
    let (done, is_done) = mpsc::channel();
    let waiter = std::thread::spawn(move || done.send(game.stage(|_| Ok(())).is_ok()));
    assert!(
        is_done
            .recv_timeout(std::time::Duration::from_millis(50))
            .is_err()
    );
    drop(stalled);
    assert!(is_done.recv().unwrap() && waiter.join().is_ok());
}

#[test]
fn a_failure_that_nobody_waited_for_surfaces_once_and_costs_no_progress() {
    let disk = MemoryDisk::new();
    let store = open(&disk);
    let mut game = store.new_game();
    disk.fail_from(0, Fault::Full);
    let stalled = stall(&store);
    drop((
        game.save("a", Summary::default(), |_| Ok(())).unwrap(),
        stalled,
    ));
    assert!(store.list().unwrap().is_empty());

    let error = game
        .stage(|c| c.put_level_bytes("hall", "kept"))
        .unwrap_err();
    assert_eq!(
        (error.kind(), error.earlier().unwrap().kind()),
        (ErrorKind::EarlierFailure, ErrorKind::DiskFull)
    );
    store.flush().unwrap();
    assert_eq!(game.level_bytes("hall").unwrap().unwrap(), b"kept");

    let stalled = stall(&store);
    game.checkpoint(|_| Ok(())).unwrap();
    drop(stalled);
    assert_eq!(store.close().unwrap_err().kind(), ErrorKind::EarlierFailure);
}

#[test]
fn a_panic_in_the_background_stops_no_later_save() {
    let store = open(&MemoryDisk::new());
    let panicked = store.background::<()>(|_| panic!("the game's own bug"));
    let expected = play(&mut start(&store, "one"), "after");
    assert_eq!(panicked.wait().unwrap_err().kind(), ErrorKind::Usage);
    assert_eq!(load(&store).unwrap(), expected);
}

#[test]
fn a_long_copy_reports_progress_on_the_way() {
    struct Watcher(mpsc::Sender<()>, mpsc::Receiver<()>);
    impl std::io::Write for Watcher {
        fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
            let _ = self.0.send(()).map(|()| self.1.recv());
            Ok(bytes.len())
        }
        fn flush(&mut self) -> std::io::Result<()> {
            Ok(())
        }
    }
    let store = open(&MemoryDisk::new());
    let levels = |c: &mut hubsave::Capture| {
        (0..8).try_for_each(|at| c.put_level_bytes(&at.to_string(), noise(at, 1 << 20)))
    };
    store
        .new_game()
        .save_blocking("a", Summary::default(), levels)
        .unwrap();

    let ((wrote, has_written), (go_on, may_go_on)) = (mpsc::channel(), mpsc::channel());
    let exporting = store.background(|store| store.export("a", Watcher(wrote, may_go_on)));
    has_written.recv().unwrap();
    while exporting.progress().done == 0 {
        go_on.send(()).unwrap();
        has_written.recv().unwrap();
    }
    let Progress { done, total } = exporting.progress();
    assert!(
        0 < done && done < total && total > 8 << 20,
        "{done} of {total}"
    );
    drop(go_on);
    store.flush().unwrap();
    assert_eq!(exporting.progress(), Progress { done: total, total });
}
