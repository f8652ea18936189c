//! A small hub game on real files. It plays itself; `-- --play` lets you play at the terminal.

use std::error::Error;
use std::io::{self, Write};
use std::path::Path;

use hubsave::{Capture, Config, Game, Store, Summary};
use serde::{Deserialize, Serialize};

const LEVELS: [&str; 3] = ["hall", "portals", "crypt"];
const COMMANDS: &str =
    "go hall|portals|crypt, take, fight, save NAME, load NAME, slots, restart, quit";
const SCRIPT: &str = "take\ngo portals\nfight\ngo crypt\ntake\ngo hall\nsave quick\n\
                      go crypt\nfight\nfight\nrestart\nload quick\ngo portals\nslots";

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

#[derive(Serialize, Deserialize)]
struct Player {
    health: i32,
    gold: u32,
}

#[derive(Serialize, Deserialize)]
struct World {
    name: String,
    gold: u32,
    monsters: Vec<String>,
}

impl World {
    fn fresh(name: &str) -> Self {
        Self {
            name: name.into(),
            gold: 10,
            monsters: vec!["ettin".into(), "afrit".into()],
        }
    }
}

/// What the engine has in memory: the player and one level.
struct Live {
    player: Player,
    world: World,
}

impl Live {
    /// The one function that an engine writes.
    fn capture(&self, c: &mut Capture) -> hubsave::Result<()> {
        c.put("player", &self.player)?;
        c.put_level(&self.world.name, &self.world)
    }

    fn restore(game: &Game) -> Outcome<Self> {
        let level = game
            .current_level()
            .ok_or("the save has no current level")?;
        Ok(Self {
            player: game.get("player")?.ok_or("the save has no player")?,
            world: game.level(level)?.unwrap_or_else(|| World::fresh(level)),
        })
    }
}

struct Engine {
    store: Store,
    game: Game,
    live: Live,
}

impl Engine {
    /// Picks up from the last arrival if there is one, and otherwise starts a new game.
    fn start(root: &Path) -> Outcome<Self> {
        let store = Store::open(Config::at(root))?;
        if let Some(game) = store.resume()? {
            println!("The store is reopened, and the game resumes from the reborn slot.");
            return Ok(Self {
                live: Live::restore(&game)?,
                store,
                game,
            });
        }
        let live = Live {
            player: Player {
                health: 100,
                gold: 0,
            },
            world: World::fresh(LEVELS[0]),
        };
        let mut game = store.new_game();
        game.arrive(LEVELS[0], |c| live.capture(c))?;
        Ok(Self { store, game, live })
    }

    fn obey(&mut self, command: &str) -> Outcome {
        match command.split_once(' ').unwrap_or((command, "")) {
            ("go", level) if LEVELS.contains(&level) => self.travel(level)?,
            ("take", "") => self.live.player.gold += std::mem::take(&mut self.live.world.gold),
            ("fight", "") => self.fight()?,
            ("save", slot) => {
                let summary = Summary::titled(format!("In the {}", self.live.world.name));
                let saving = self.game.save(slot, summary, |c| self.live.capture(c))?;
                // A game with frames to draw would ask `saving.is_done()` on each.
                saving.wait()?;
                println!("Saved, and safe from a power cut.");
            }
            ("load", slot) => self.adopt(self.store.load(slot)?)?,
            ("slots", "") => self.show_slots()?,
            _ => println!("Try: {COMMANDS}"),
        }
        Ok(())
    }

    fn travel(&mut self, level: &str) -> Outcome {
        self.game.stage(|c| self.live.capture(c))?;
        let visited = self.game.level(level)?;
        println!(
            "{}",
            if visited.is_some() {
                "It is as you left it."
            } else {
                "A first visit."
            }
        );
        self.live.world = visited.unwrap_or_else(|| World::fresh(level));
        Ok(self.game.arrive(level, |c| self.live.capture(c))?)
    }

    fn fight(&mut self) -> Outcome {
        let monster = self
            .live
            .world
            .monsters
            .pop()
            .ok_or("there is nothing to fight")?;
        self.live.player.health -= 40;
        if self.live.player.health > 0 {
            println!("You slay the {monster}.");
            return Ok(());
        }
        println!("The {monster} kills you. You are reborn as you entered.");
        self.adopt(self.game.respawn().ok_or("there is nowhere to be reborn")?)
    }

    /// The running game is replaced only once the other has decoded.
    fn adopt(&mut self, game: Game) -> Outcome {
        self.live = Live::restore(&game)?;
        self.game = game;
        Ok(())
    }

    fn show_slots(&self) -> Outcome {
        for info in self.store.list()? {
            let title = info.summary().map(Summary::title).unwrap_or_default();
            println!("Slot {:?}: {title:?}, {:?}", info.name(), info.state());
        }
        for slot in std::fs::read_dir(self.store.path().join("slots"))? {
            for file in std::fs::read_dir(slot?.path())? {
                let path = file?.path();
                let name = path.strip_prefix(self.store.path())?.display();
                println!("  {:>4} bytes  {name}", path.metadata()?.len());
            }
        }
        Ok(())
    }

    fn prompt(&self) -> io::Result<()> {
        let Live { player, world } = &self.live;
        print!(
            "\n[{}: {} gold, {} monsters | you: {} health, {} gold]\n> ",
            world.name,
            world.gold,
            world.monsters.len(),
            player.health,
            player.gold
        );
        io::stdout().flush()
    }
}

fn main() -> Outcome {
    let is_played = std::env::args().any(|argument| argument == "--play");
    let mut commands: Box<dyn Iterator<Item = String>> = match is_played {
        true => Box::new(io::stdin().lines().map_while(Result::ok)),
        false => Box::new(
            SCRIPT
                .lines()
                .map(String::from)
                .inspect(|line| println!("{line}")),
        ),
    };
    let root = tempfile::tempdir()?;
    println!(
        "Saves go to {}\nCommands: {COMMANDS}",
        root.path().display()
    );

    let mut engine = Engine::start(root.path())?;
    loop {
        engine.prompt()?;
        match commands.next().as_deref().map(str::trim) {
            None | Some("quit") => break,
            Some("restart") => {
                engine.store.close()?;
                engine = Engine::start(root.path())?;
            }
            Some(command) => match engine.obey(command) {
                Err(error) if is_played => println!("{error}"),
                outcome => outcome?,
            },
        }
    }
    println!("quit");
    Ok(engine.store.close()?)
}
