//! Save folders as people have them.

use std::fs;
use std::path::Path;

use hubsave::ErrorKind;
use hubsave_vanilla::{MAX_SLOT_BYTES, Save, scan};

use crate::support::*;

fn read_all(path: &Path) -> Vec<Save> {
    let slots = scan(path).unwrap().slots;
    slots.iter().map(|found| found.read().unwrap()).collect()
}

#[test]
fn dos_names_read_as_lower_case_ones_do() {
    for case in CASES {
        let dos = folder_of(&upper_case(&read_tree(&saves(case))));
        assert_eq!(read_all(dos.path()), read_all(&saves(case)));
    }
}

#[test]
fn a_hexndata_subfolder_is_searched() {
    let game = tempfile::tempdir().unwrap();
    write_tree(&game.path().join("HEXNDATA"), &read_tree(&saves(HEXEN)));
    assert_eq!(read_all(game.path()), read_all(&saves(HEXEN)));
}

#[test]
fn empty_strife_folders_and_stray_files_are_not_slots() {
    let folder = folder_of(&upper_case(&read_tree(&saves(STRIFE))));
    for number in 0..=6 {
        fs::create_dir_all(folder.path().join(format!("strfsav{number}.ssg"))).unwrap();
    }
    let strays = [
        "temp.dsg",
        "._doomsav0.dsg",
        "strife.cfg",
        "STRFSAV1.SSG/02",
    ];
    write_tree(folder.path(), &strays.map(|s| (s.into(), vec![1])).into());
    assert_eq!(read_all(folder.path()), read_all(&saves(STRIFE)));
    let strays = scan(folder.path()).unwrap().strays;
    assert_eq!(strays, [folder.path().join("temp.dsg")]);
    assert_eq!(read_all(&folder.path().join("strfsav3.ssg")), []);
}

#[test]
fn any_file_or_folder_of_a_slot_stands_for_that_slot_alone() {
    let paths = [
        (HEXEN, "hex1.hxs"),
        (HEXEN, "hex102.hxs"),
        (STRIFE, "strfsav1.ssg"),
        (STRIFE, "strfsav1.ssg/"),
        (STRIFE, "strfsav1.ssg/name"),
        (STRIFE, "strfsav1.ssg/12"),
        ("doom/e2m3-idkfa", "doomsav1.dsg"),
    ];
    for (case, path) in paths {
        assert_eq!(read_all(&saves(case).join(path)), [slot(case, 1)], "{path}");
    }
}

#[test]
fn a_renamed_save_is_known_by_its_contents() {
    let mut files = read_tree(&saves(STRIFE).join("strfsav1.ssg"));
    for (case, from, to) in [
        (DOOM, "doomsav3.dsg", "temp.dsg"),
        (HERETIC, "hticsav2.hsg", "before the boss"),
        (HEXEN, "hex1.hxs", "hub.hxs"),
    ] {
        files.insert(to.into(), fs::read(saves(case).join(from)).unwrap());
    }
    let folder = folder_of(&files);
    for (path, case, number) in [
        ("temp.dsg", DOOM, 3),
        ("before the boss", HERETIC, 2),
        ("", STRIFE, 1),
    ] {
        let in_slot_0 = slot(case, number).renumbered(0).unwrap();
        assert_eq!(read_all(&folder.path().join(path)), [in_slot_0]);
    }
    let error = scan(folder.path().join("hub.hxs")).unwrap_err();
    assert!(error.to_string().contains("one file of a Hexen save"));
}

#[test]
fn names_that_differ_only_in_case_are_not_mixed() {
    for (case, number) in [(DOOM, 3), (HEXEN, 1), (STRIFE, 1)] {
        let mut files = files_of(&slot(case, number));
        files.extend(upper_case(&files));
        let folder = folder_of(&files);
        let result = scan(folder.path()).unwrap().slots[0].read();
        let folds_case = read_tree(folder.path()).len() < files.len();
        let conflict = (!folds_case).then_some(ErrorKind::Conflict);
        assert_eq!(result.err().map(|error| error.kind()), conflict);
    }
}

#[test]
fn a_huge_file_or_a_folder_in_a_saves_place_is_refused_unread() {
    let folder = tempfile::tempdir().unwrap();
    let huge = fs::File::create(folder.path().join("doomsav0.dsg")).unwrap();
    huge.set_len(MAX_SLOT_BYTES + 1).unwrap();
    fs::create_dir(folder.path().join("doomsav1.dsg")).unwrap();
    let slots = scan(folder.path()).unwrap().slots;
    let kinds: Vec<_> = slots.iter().map(|s| s.read().unwrap_err().kind()).collect();
    assert_eq!(kinds, [ErrorKind::TooLarge, ErrorKind::Damaged]);
}
