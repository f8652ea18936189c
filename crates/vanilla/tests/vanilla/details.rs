//! The values read from a save agree with what was done in the game.

use hubsave_vanilla::{AmmoKind, Class, Details, Item, Key, Player, Save, Weapon};
use serde_json::{Value, json};

use crate::support::*;

fn details(save: &Save) -> &Details {
    save.details().unwrap()
}

fn player(save: &Save) -> &Player {
    &details(save).players[0]
}

fn amounts(player: &Player) -> Vec<i32> {
    player.ammo.iter().map(|ammo| ammo.amount).collect()
}

/// The save's answer to a key of `expected.json`. An unknown key fails, so that none is skipped.
fn answer(save: &Save, key: &str) -> Value {
    let (details, player) = (details(save), player(save));
    let count_of = |item| {
        let stack = player.inventory.iter().find(|stack| stack.item == item);
        stack.map(|stack| stack.count)
    };
    match key {
        "description" | "name" => json!(details.title),
        "slot" => json!(details.origin.number),
        "skill" => json!(details.skill),
        "episode" => json!(details.episode),
        "map" | "now_on_map" => json!(details.map),
        "levels" => json!(crate::hub::maps(save).keys().collect::<Vec<_>>()),
        "objective" => json!(details.objective),
        "world_vars" => json!(details.world_variables),
        "player_class" => json!(player.class),
        "health" => json!(player.health),
        "armor" | "armor_class" => json!(player.armour),
        "mana" => json!(amounts(player)),
        // The pistol and the wand, which use the first kind, are in hand in every case.
        "ready_ammo" => json!(amounts(player)[0]),
        "all_keys" => json!(player.keys.len() == if player.class.is_some() { 11 } else { 27 }),
        "gold" => json!(count_of(Item::Gold)),
        "artifacts_each" => {
            let counts: Vec<_> = player.inventory.iter().map(|stack| stack.count).collect();
            assert_eq!(counts, [counts[0]; 15]);
            json!(counts[0])
        }
        _ => panic!("nothing answers {key}"),
    }
}

fn assert_agrees(case: &str, save: &Save, facts: &Value) {
    let how_it_was_made = ["iwad", "cheats", "gameversion", "decorations", "steps"];
    for (key, value) in facts.as_object().unwrap() {
        match key.as_str() {
            "hud" => assert_agrees(case, save, value),
            key if key == "slots" || how_it_was_made.contains(&key) => {}
            key => assert_eq!(&answer(save, key), value, "{key} of {case}, {save:?}"),
        }
    }
}

#[test]
fn every_case_agrees_with_its_expected_json() {
    for case in CASES {
        let expected = expected(case);
        for (number, facts) in expected["slots"].as_object().into_iter().flatten() {
            assert_agrees(case, &slot(case, number.parse().unwrap()), facts);
        }
        // The rest describes the live player, who is in whichever slot was written last.
        let live = match case {
            "hexen/1-first-save" | "strife/1-new-game" => 0,
            "hexen/2-hub-three-maps" | "strife/2-hub-three-maps" => 1,
            "hexen/4-after-death" | "hexen/5-new-cluster" => 7,
            _ => expected["slot"].as_u64().unwrap() as u8,
        };
        assert_agrees(case, &slot(case, live), &expected);
    }
}

#[test]
fn doom_after_the_cheat_for_everything() {
    let save = slot("doom/e2m3-idkfa", 1);
    let player = player(&save);
    assert_eq!(details(&save).level(), "e2m3");
    assert_eq!((player.weapons.len(), player.keys.len()), (9, 6));
    assert_eq!(amounts(player), [200, 50, 300, 50]);
    assert_eq!(player.ammo[2].kind, AmmoKind::Cells);
    assert_eq!(player.ammo[2].limit, Some(300));
    assert_eq!(player.armour_type, Some(2));
    assert_eq!(player.ready_weapon, Weapon::Pistol);
}

#[test]
fn heretic_with_keys_and_artifacts() {
    let save = slot(HERETIC, 2);
    let stacks = player(&save).inventory.iter();
    let stacks: Vec<_> = stacks.map(|stack| (stack.item, stack.count)).collect();
    assert_eq!(stacks, [(Item::Flask, 3), (Item::Torch, 2)]);
    assert_eq!(player(&save).keys, [Key::Yellow, Key::Green, Key::Blue]);
}

#[test]
fn a_hexen_pig_keeps_its_class() {
    let pig = altered(&slot(HEXEN, 0), "hex0.hxs", |file| put(file, 567 + 18, 3)).unwrap();
    let pig = player(&pig);
    assert_eq!((pig.class, pig.armour), (Some(Class::Cleric), 0));
    assert_eq!(pig.ready_weapon, Weapon::Snout);
    assert_eq!(pig.weapons, [Weapon::Mace]);
}

#[test]
fn doom_time_is_big_endian_and_late_maps_are_doom_two() {
    let save = altered(&slot(DOOM, 3), "doomsav3.dsg", |file| {
        file[42] = 12;
        file[47..50].copy_from_slice(&[0, 1, 94]);
    });
    let save = save.unwrap();
    assert_eq!(details(&save).play_time().unwrap().as_secs_f64(), 10.0);
    assert_eq!(details(&save).level(), "map12");
}

#[test]
fn doom_versions_106_to_110_are_read_whatever_follows_the_nul() {
    let as_version = |number: u32| {
        let text = format!("version {number}\0junk");
        let change = |file: &mut Vec<u8>| file[24..40].copy_from_slice(text.as_bytes());
        altered(&slot(DOOM, 3), "doomsav3.dsg", change)
    };
    for number in 106..=110 {
        let save = as_version(number).unwrap();
        assert_eq!(details(&save).version, format!("version {number}"));
        assert_eq!(player(&save).health, 73);
    }
    for (number, cause) in [(105, "\"version 105\""), (130, "a Heretic save")] {
        let error = as_version(number).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn several_players_are_read_in_every_game() {
    // The file, its presence bytes, its first record, the distance to the next, and the health.
    let games = [
        (slot(DOOM, 3), "doomsav3.dsg", 43, 52, 280, 32),
        (slot(HERETIC, 2), "hticsav2.hsg", 43, 50, 458, 46),
        (slot(HEXEN, 1), "hex1.hxs", 558, 566, 647, 51),
        (hexen_demo(), "hex1.hxs", 558, 562, 631, 51),
        (slot(STRIFE, 1), "strfsav1.ssg/12", 9, 20, 1028, 37),
        (veteran_edition(b""), "strfsav1.ssg/12", 29, 40, 1032, 37),
    ];
    for (save, path, presence, first, stride, health) in games {
        let three = altered(&save, path, |file| {
            let record = file[first..first + stride].to_vec();
            file.splice(first..first, record.repeat(2));
            file[presence..presence + 4].copy_from_slice(&[1, 0, 1, 255]);
            put(file, first + stride + health, 31);
            put(file, first + 2 * stride + health, 41);
        });
        let three = three.unwrap();
        let players = details(&three).players.iter();
        let players: Vec<_> = players.map(|each| (each.number, each.health)).collect();
        assert_eq!(players, [(1, player(&save).health), (3, 31), (4, 41)]);
    }
}

#[test]
fn the_hexen_demo_reads_as_the_full_game_does() {
    assert_eq!(files_of(&hexen_demo()).values().next().unwrap().len(), 1197);
    assert_eq!(details(&hexen_demo()), details(&slot(HEXEN, 1)));
}

#[test]
fn veteran_edition_has_markers_however_its_lines_end() {
    let original = slot(STRIFE, 1);
    for lines in [
        "-ALL\n+SANCTUARY\n+Rowan\n",
        "\u{feff}+Old\r\n-all\r\n+rowan\r\n+Harris\r\n\r\n+Sanctuary\r\nxHARRIS",
    ] {
        let save = veteran_edition(lines.as_bytes());
        assert_eq!(details(&save).version, "ver 132");
        assert_eq!(details(&save).markers, ["ROWAN", "SANCTUARY"]);
        assert_eq!(details(&save).tics, details(&original).tics);
        assert_eq!(player(&save), player(&original));
    }
}

#[test]
fn records_with_wide_pointers_are_never_shown() {
    // A player who stands still, in a program loaded low in memory, misreads as plausible zeros.
    let doom = [(1_048_576, 0x5555), (1_048_576, 0), (0, 0), (100, 1)];
    let doom = doom.map(|(bob, top)| wide_doom(bob, top));
    let widened = |case, number, path, at: usize| {
        let widen = |file: &mut Vec<u8>| drop(file.splice(at..at, [0; 4]));
        altered(&slot(case, number), path, widen).unwrap()
    };
    let others = [
        widened(HERETIC, 2, "hticsav2.hsg", 54),
        widened(HEXEN, 1, "hex1.hxs", 571),
        widened(STRIFE, 1, "strfsav1.ssg/12", 24),
    ];
    for save in doom.iter().chain(&others) {
        let details = details(save);
        assert!(details.players.is_empty() && details.players_unreadable.is_some());
        let shown = format!("{details}{}", json!(details));
        assert!(shown.contains("Players not shown") && !shown.contains("1048576"));
    }
    assert_eq!(details(&doom[0]).title, "MAP 7, HURT.");
}

#[test]
fn a_title_cannot_drive_the_terminal() {
    let title = b"\x1b[2J\xff\n\0junk";
    let change = |file: &mut Vec<u8>| file[..title.len()].copy_from_slice(title);
    let save = altered(&slot(DOOM, 3), "doomsav3.dsg", change).unwrap();
    assert_eq!(save.title(), b"\x1b[2J\xff\n");
    let shown = details(&save).to_string();
    assert!(
        shown.contains("title      \\u{1b}[2J\u{fffd}\\n\n"),
        "{shown}"
    );
}
