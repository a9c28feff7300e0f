//! Snapshots: rollback, and going on in another process.

use std::collections::{BTreeMap, BTreeSet};

use throng::persist::FileError;
use throng::systems::{Commands, Component, Message, Sender};
use throng::*;

use crate::support::cities::{bake, grid_plan};
use crate::{city, town};

const FRAMES: u64 = 240;
const CHILD: &str = "THRONG_TEST_SNAPSHOT";

#[derive(Component, Clone, Copy)]
struct Mood {
    calm: bool,
    level: u32,
}

#[derive(Component)]
struct Nudge(u32);

fn brood(own: Handle, mood: &Mood, mut nudges: Sender<Nudge>, mut commands: Commands) {
    nudges.send(own, Nudge(mood.level % 5));
    if mood.level == 40 {
        commands.submit(Command::Pin { stub: own, pinned: true });
    }
}

fn heed(nudge: Message<Nudge>, mood: &mut Mood) {
    (mood.level, mood.calm) = (mood.level + 1 + (*nudge).0, !mood.calm);
}

/// A world with a little of everything, and the books of its host.
pub struct Game {
    pub world: World,
    asked: Vec<Token>,
    tokens: BTreeSet<Token>,
    /// Whether each is attached.
    actors: BTreeMap<u64, bool>,
    entities: bool,
}

impl Game {
    pub fn new(config: Config, entities: bool) -> Self {
        let mut world = World::new(city(), config).unwrap();
        if entities {
            world.give_new_stubs(KindSet::PEOPLE, Mood { calm: true, level: 0 }).unwrap();
            world.set_resource(Nudge(0)).unwrap();
            world.add_system(Phase::Control, heed).unwrap();
            world.add_system(Phase::PreRender, brood).unwrap();
        }
        Self {
            world,
            asked: Vec::new(),
            tokens: BTreeSet::new(),
            actors: BTreeMap::new(),
            entities,
        }
    }

    fn started() -> Self {
        let mut game = Self::new(town::config(), true);
        game.world.set_demand(town::demand()).unwrap();
        game
    }

    /// Steps, and leaves changes waiting for the next step. `after` gets the input.
    pub fn step(&mut self, after: impl FnOnce(&World, &Input)) -> u64 {
        let frame = self.world.frame().number();
        let (observers, commands) =
            ([town::observer(frame)], town::commands(&self.world, &self.asked));
        for command in &commands {
            let Command::ActorBuilt { actor, .. } = *command else { continue };
            self.actors.insert(actor, false);
        }
        let input = Input::new(0.1, &observers).with_commands(&commands);
        let frame = self.world.step(&input).unwrap();
        self.tokens.extend(
            frame.replies().iter().flatten().map(|it| it.token).filter(|&it| it != Token::NULL),
        );
        let (events, number) = (frame.events().to_vec(), frame.number() as u32);
        self.book(&commands, &events);
        after(&self.world, &input);
        if self.entities {
            let entity = self.world.spawn(Mood { calm: false, level: number }).unwrap();
            self.world.resource_mut::<Nudge>().unwrap().0 += 1;
            match number % 3 {
                0 => self.world.remove::<Mood>(entity).unwrap(),
                1 => self.world.send(entity, Nudge(number)).unwrap(),
                _ => self.world.destroy(entity).unwrap(),
            }
        }
        self.world.state_hash()
    }

    fn book(&mut self, commands: &[Command], events: &[Event]) {
        town::note(&mut self.asked, commands, events);
        for event in events {
            let is_in_order = match event.kind {
                EventKind::BuildActor { token, .. } | EventKind::TokenRestored { token, .. } => {
                    self.tokens.insert(token)
                }
                EventKind::TokenEnded { token, .. } => self.tokens.remove(&token),
                EventKind::RestoreActor { actor, .. } => self.actors.insert(actor, false).is_none(),
                EventKind::AttachActor { actor, .. } => {
                    self.actors.insert(actor, true) == Some(false)
                }
                EventKind::PoolActor { actor, .. } => self.actors.insert(actor, false).is_some(),
                EventKind::DisposeActor { actor, .. } | EventKind::OfferActor { actor, .. } => {
                    self.actors.remove(&actor).is_some()
                }
                _ => true,
            };
            assert!(is_in_order, "{event:?}");
        }
        let shown: BTreeSet<_> = self.world.frame().actors().iter().map(|it| it.actor).collect();
        assert!(self.actors.iter().filter(|it| *it.1).map(|it| it.0).eq(&shown));
    }

    fn snapshot(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.world.snapshot(&mut bytes).unwrap();
        bytes
    }

    fn restore(&mut self, bytes: &[u8]) {
        let restored = self.world.restore(bytes).unwrap();
        assert_eq!(restored.as_save, None);
        self.book(&[], &restored.events);
    }

    fn run(&mut self, steps: u64) -> Vec<u64> {
        (0..steps).map(|_| self.step(|_, _| {})).collect()
    }
}

/// A host that knows nothing but its own types, with other settings.
fn stranger() -> Game {
    let mut config = Config::default();
    (config.seed, config.tag, config.simd, config.dot_output) =
        (9, 4, Simd::Scalar, DotOutput::Motion);
    Game::new(config, true)
}

#[test]
fn restoring_at_any_frame_gives_the_same_bits_and_brings_the_hosts_books_into_line() {
    let (mut unbroken, mut relay) = (Game::started(), stranger());
    let (mut in_flight, mut earlier) = (0, Vec::new());
    for frame in 0..FRAMES {
        let bytes = unbroken.snapshot();
        in_flight += unbroken.asked.len();
        // It comes from a new world, from an earlier frame or from a later one.
        match frame % 16 {
            0 => (relay, earlier) = (stranger(), bytes.clone()),
            8 => relay.restore(&earlier),
            _ => _ = relay.run(2),
        }
        relay.restore(&bytes);
        assert_eq!(
            (&relay.tokens, &relay.actors),
            (&unbroken.tokens, &unbroken.actors),
            "frame {frame}"
        );
        assert_eq!(relay.run(1), unbroken.run(1), "frame {frame}");
        assert_eq!(relay.world.frame().events(), unbroken.world.frame().events());
        assert_eq!(
            relay.world.frame().stubs(Kind::Person),
            unbroken.world.frame().stubs(Kind::Person)
        );
    }
    assert!(in_flight > 200 && relay.world.demand() == &town::demand());
}

#[test]
fn a_snapshot_goes_on_in_a_new_process_as_the_unbroken_run_does() {
    if let Some(path) = std::env::var_os(CHILD) {
        let mut game = stranger();
        game.restore(&std::fs::read(path).unwrap());
        return println!("hashes {:?}", game.run(FRAMES - 33));
    }
    let mut game = Game::started();
    game.run(33);
    assert!(!game.asked.is_empty());
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join(format!("{}.snapshot", std::process::id()));
    std::fs::write(&path, game.snapshot()).unwrap();
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    let output =
        child.args(["in_a_new_process", "--nocapture"]).env(CHILD, &path).output().unwrap();
    std::fs::remove_file(path).unwrap();
    let (printed, wanted) = (String::from_utf8(output.stdout).unwrap(), game.run(FRAMES - 33));
    assert!(printed.contains(&format!("hashes {wanted:?}")), "{printed}");
}

#[test]
fn a_snapshot_is_refused_by_another_city_by_other_types_and_during_a_step() {
    let mut game = Game::started();
    game.run(3);
    let bytes = game.snapshot();
    let mut elsewhere = World::new(bake(&grid_plan(5, [0.0, 1.0])), town::config()).unwrap();
    assert_eq!(elsewhere.restore(&bytes), Err(FileError::OtherCity));
    assert_eq!(Game::new(town::config(), false).world.restore(&bytes), Err(FileError::OtherTypes));
    game.world.begin(&Input::new(0.1, &[])).unwrap();
    assert!(matches!(game.world.restore(&bytes), Err(FileError::Refused(_))));
    assert_eq!(game.world.snapshot(&mut Vec::new()).unwrap_err().problem, Problem::OutOfTurn);
}
