//! Takes one save through three updates of a game, then offers it to the first release.
//!
//! Run it with `cargo run --example upgrade`.

use hubsave::evolve::{Content, IfRemoved, Ladder, Manifest, Migration, Scope};
use hubsave::{Config, ErrorKind, Game, Result, Store, Summary, Value};
use serde::Serialize;

/// What each release ships as `manifest.json`.
fn manifest(version: &str) -> Manifest {
    let json = format!(
        r#"{{"version": "{version}", "description": "The Lighthouse", "changelog": [
            {{"version": "2.0.0", "changes": ["The cellar has flooded"]}},
            {{"version": "1.2.0", "changes": ["The cat has left", "An owl has moved in"]}},
            {{"version": "1.1.0", "changes": ["You can find gold"]}}
        ]}}"#
    );
    Manifest::from_json(json.as_bytes())
}

/// The characters, and the two places where a save depends on their order.
fn characters(ids: &[&str]) -> Content {
    Content::new("characters", ids.to_vec())
        .list("trust", "", |_| Ok(0.into()))
        .index(Scope::Levels, "present.*", IfRemoved::Drop)
}

fn regroup_player(save: &mut Migration) -> Result<()> {
    save.edit("player", |player| {
        player.move_field("pos_x", "position.x")?;
        player.move_field("pos_y", "position.y")?;
        player.set_default("gold", 0)
    })
}

fn flood_cellar(save: &mut Migration) -> Result<()> {
    if save.remove_level("cellar", "stairs")? {
        save.edit("player", |player| {
            player.for_each("position.*", |coordinate| {
                *coordinate = 0.into();
                Ok(())
            })
        })?;
    }
    Ok(())
}

/// Plays the first release as far as the cellar.
fn play(store: &Store) -> Result<Game> {
    #[derive(Serialize)]
    struct Player {
        hp: u8,
        pos_x: i32,
        pos_y: i32,
    }
    #[derive(Serialize)]
    struct Room {
        present: Vec<usize>,
    }
    let (hp, pos_x, pos_y) = (90, 520, 300);
    let mut game = store.new_game();
    let present = vec![0, 1];
    game.stage(|c| c.put_level("stairs", &Room { present }))?;
    game.arrive("cellar", |c| {
        c.put("player", &Player { hp, pos_x, pos_y })?;
        c.put("trust", &[70, 10, 95])?;
        c.put_level("cellar", &Room { present: vec![2] })
    })?;
    Ok(game)
}

fn show(game: &Game) -> Result<()> {
    for (name, entry) in game.globals().chain(game.levels()) {
        let here = game.current_level() == Some(name);
        let marker = if here { "  <- the player" } else { "" };
        println!("    {name:<7} {}{marker}", entry.decode::<Value>()?);
    }
    Ok(())
}

fn run(release: &Config) -> Result<()> {
    let store = Store::open(release.clone())?;
    let update = store.whats_new();
    println!("{} ({:?})", update.to.unwrap_or_default(), update.kind);
    for change in update.notes.iter().flat_map(|notes| &notes.changes) {
        println!("  * {change}");
    }
    let mut game = match store.newest()? {
        Some(newest) => store.load(newest.slot())?,
        None => play(&store)?,
    };
    for changes in game.report().iter().flat_map(|report| &report.content) {
        println!("  {changes}");
    }
    show(&game)?;
    game.save_blocking("quick", Summary::titled("The lighthouse"), |_| Ok(()))?;
    store.close()
}

fn main() -> Result<()> {
    let folder = Config::in_memory();
    let release = |version, ladder: Ladder, cast: &[&str]| {
        let config = folder.clone().manifest(manifest(version));
        config.data_version(ladder).content(characters(cast))
    };
    let (old_cast, new_cast) = (["keeper", "cat", "gull"], ["gull", "owl", "keeper"]);
    let second = Ladder::to(2).step(2, regroup_player);
    let third = Ladder::to(3).step(2, regroup_player).step(3, flood_cellar);
    let releases = [
        release("1.0.0", Ladder::to(1), &old_cast),
        release("1.1.0", second.clone(), &old_cast),
        // A change of content needs no step and no new data version.
        release("1.2.0", second, &new_cast),
        release("2.0.0", third, &new_cast),
    ];
    releases.iter().try_for_each(run)?;

    let refusal = run(&releases[0]).expect_err("the first release loaded a newer save");
    assert_eq!(refusal.kind(), ErrorKind::DataTooNew);
    println!("  refused: {refusal}");

    println!("Originals in backups/:");
    for backup in Store::open(folder)?.backups()? {
        let release = backup.versions().and_then(|it| it.release.as_deref());
        println!("  {} from {}", backup.name(), release.unwrap_or("?"));
    }
    Ok(())
}

#[test]
fn the_example_runs() -> Result<()> {
    main()
}
