//! Bad bytes give an error that names the file, and never a panic.

use std::path::Path;

use hubsave::ErrorKind;
use hubsave_vanilla::Save;

use crate::support::*;

fn samples() -> [Save; 5] {
    let (doom, heretic) = (slot(DOOM, 3), slot(HERETIC, 2));
    [doom, heretic, slot(HEXEN, 1), hexen_demo(), slot(STRIFE, 1)]
}

#[test]
fn every_file_cut_at_every_length_is_refused_by_name() {
    for save in samples() {
        for (path, bytes) in save.files() {
            for len in 0..bytes.len() {
                let cut = altered(&save, path.to_str().unwrap(), |file| file.truncate(len));
                let error = cut.expect_err(&format!("{path:?} cut to {len}"));
                assert_eq!(error.kind(), ErrorKind::Damaged);
                assert_eq!(error.path(), Some(&*path));
            }
        }
    }
}

#[test]
fn a_missing_file_is_named_unless_the_engine_can_do_without_it() {
    let optional = ["hex101.hxs", "hex102.hxs", "2", "3", "here"];
    for save in [slot(HEXEN, 1), slot(STRIFE, 1)] {
        for (path, _) in save.files() {
            let mut files = files_of(&save);
            files.remove(&path);
            let blamed = Save::from_files(files).err();
            let needed = !optional.iter().any(|name| path.ends_with(name));
            let blamed = blamed.as_ref().map(|error| error.path().unwrap());
            assert_eq!(blamed, needed.then_some(&*path));
        }
    }
}

#[test]
fn impossible_headers_are_refused_with_the_cause() {
    let faults = [
        (DOOM, 3, "doomsav3.dsg", 40, 5, "skill is 5"),
        (DOOM, 3, "doomsav3.dsg", 43, 0, "no players"),
        (HERETIC, 2, "hticsav2.hsg", 24, 0, "version text"),
        (HEXEN, 1, "hex1.hxs", 554, 0, "marker 108"),
        (HEXEN, 1, "hex1.hxs", 559, 1, "record of player 2"),
        (HEXEN, 1, "hex102.hxs", 8, 0, "marker 103"),
        (STRIFE, 1, "strfsav1.ssg/current", 3, 255, "not a map"),
    ];
    for (case, number, path, at, byte, cause) in faults {
        let error = altered(&slot(case, number), path, |file| file[at] = byte).unwrap_err();
        assert_eq!(error.path(), Some(Path::new(path)));
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn strife_levels_from_two_editions_are_refused() {
    let path = "strfsav1.ssg/3";
    let original = files_of(&slot(STRIFE, 1)).remove(Path::new(path)).unwrap();
    let mixed = altered(&veteran_edition(b""), path, |file| *file = original);
    assert_eq!(mixed.unwrap_err().path(), Some(Path::new(path)));
}

#[test]
fn files_of_two_slots_are_not_one_save() {
    let mut files = files_of(&slot(HEXEN, 1));
    files.extend(files_of(&slot(HEXEN, 0)));
    assert_eq!(
        Save::from_files(files).unwrap_err().kind(),
        ErrorKind::Usage
    );
}

#[test]
fn whatever_is_accepted_after_random_changes_is_kept_exactly() {
    let mut random = fastrand::Rng::with_seed(5);
    let mut accepted = 0;
    for save in samples().iter().cycle().take(5000) {
        let mut files = files_of(save);
        for file in files.values_mut().filter(|file| file.len() > 4) {
            let at = random.usize(..file.len().min(1300));
            file[at] = random.u8(..);
        }
        if let Ok(changed) = Save::from_files(files.clone()) {
            assert!(files_of(&changed) == files);
            assert!(changed.details().unwrap().to_string().contains("skill"));
            accepted += 1;
        }
    }
    assert!((1..5000).contains(&accepted), "{accepted}");
}
