//! Cities, a host and checks that the tests share.

pub mod boxes;
pub mod cities;
pub mod executors;
pub mod pops;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use throng::*;

pub const DT: f64 = 1.0 / 60.0;

pub fn level_distance(a: [f64; 3], b: [f64; 3]) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

pub fn wide(point: [f32; 3]) -> [f64; 3] {
    point.map(f64::from)
}

/// On a sidewalk in the middle of the grid, looking east.
pub fn onlooker() -> Observer {
    Observer::new([40.0, 7.0, 1.7], [1.0, 0.0, 0.0])
}

/// A config with every dot in the output, and the hour standing still.
pub fn config(change: impl FnOnce(&mut Config)) -> Config {
    let mut config = Config::default();
    config.dot_output = DotOutput::All;
    config.day_speed = 0.0;
    change(&mut config);
    config
}

/// No crowd, so that only the test's own stubs are about.
pub fn deserted(config: &mut Config) {
    config.density.per_km = PerKind::both(0.0);
}

/// Every person is on foot.
pub fn no_occupants(config: &mut Config) {
    config.budgets.occupants = 0;
}

/// A host that keeps books on its world, and fails the test when they do not add up: a token that
/// ends twice, an actor attached or disposed of out of turn, a stub removed that was not retired.
pub struct Host {
    pub world: World,
    pub observers: Vec<Observer>,
    pub gates: Gates,
    pub dt: f64,
    /// Steps before an actor token is answered; `None` leaves that to the test.
    pub latency: Option<u64>,
    /// Every event so far.
    pub log: Vec<Event>,
    pub open_tokens: HashSet<Token>,
    /// The actors that it has built, and whether each is attached.
    pub actors: HashMap<u64, bool>,
    pub held_back: HeldBack,
    retired: HashSet<Handle>,
    unanswered: Vec<(u64, Token)>,
    built: u64,
}

impl Host {
    pub fn new(city: &Arc<City>, config: Config) -> Self {
        Self {
            world: World::new(city.clone(), config).unwrap(),
            observers: vec![onlooker()],
            gates: Gates::empty(),
            dt: DT,
            latency: Some(3),
            log: Vec::new(),
            open_tokens: HashSet::new(),
            actors: HashMap::new(),
            held_back: HeldBack::empty(),
            retired: HashSet::new(),
            unanswered: Vec::new(),
            built: 0,
        }
    }

    /// On the grid, before the first step.
    pub fn on_grid(change: impl FnOnce(&mut Config)) -> Self {
        Self::new(&cities::grid(), config(change))
    }

    /// With no habits, so that everybody roams alone.
    pub fn with_loners(mut self) -> Self {
        let mut settings = self.world.behaviour().clone();
        settings.habit_searches = 0;
        self.world.set_behaviour(settings).unwrap();
        self
    }

    pub fn filled(mut self) -> Self {
        self.step();
        self.finish_fill();
        self
    }

    pub fn finish_fill(&mut self) {
        for _ in 0..2000 {
            if !self.step().stats().filling {
                return;
            }
        }
        panic!("the fill never ended");
    }

    pub fn step(&mut self) -> Frame<'_> {
        self.step_with(Input::new(0.0, &[]))
    }

    /// Steps with the host's time step, observers, gates and answers, and the rest from `extras`.
    pub fn step_with(&mut self, extras: Input) -> Frame<'_> {
        let number = self.world.frame().number();
        let due: Vec<_> = self.unanswered.extract_if(.., |&mut (due, _)| due <= number).collect();
        let mut commands = extras.commands.to_vec();
        commands.extend(
            due.into_iter().map(|(_, token)| Command::ActorBuilt { token, actor: self.build() }),
        );
        let mut input = extras;
        (input.dt_seconds, input.observers, input.gates, input.commands) =
            (self.dt, &self.observers, self.gates, &commands);
        let frame = self.world.step(&input).unwrap();
        self.open_tokens.extend(
            frame
                .replies()
                .iter()
                .flatten()
                .map(|reply| reply.token)
                .filter(|&token| token != Token::NULL),
        );
        self.held_back |= frame.stats().held_back;
        for event in frame.events().to_vec() {
            self.book(event, number);
        }
        for observer in &mut self.observers {
            observer.cut = false;
            for axis in 0..3 {
                let way = f64::from(observer.velocity[axis]) * self.dt;
                observer.position[axis] += way;
                observer.eye[axis] += way;
            }
        }
        let frame = self.world.frame();
        let attached = self.actors.values().filter(|&&attached| attached).count();
        assert_eq!(
            (frame.actors().len(), frame.stats().actors.total() as usize),
            (attached, attached)
        );
        frame
    }

    fn book(&mut self, event: Event, number: u64) {
        match event.kind {
            EventKind::BuildActor { token, .. } => {
                assert!(self.open_tokens.insert(token));
                self.unanswered.extend(self.latency.map(|latency| (number + latency, token)));
            }
            EventKind::TokenEnded { token, .. } => {
                assert!(self.open_tokens.remove(&token), "{event:?} twice")
            }
            EventKind::AttachActor { actor, .. } => {
                assert_eq!(self.actors.insert(actor, true), Some(false))
            }
            EventKind::PoolActor { actor, .. } => {
                assert!(self.actors.insert(actor, false).is_some())
            }
            EventKind::DisposeActor { actor, .. } | EventKind::OfferActor { actor, .. } => {
                assert!(self.actors.remove(&actor).is_some(), "{event:?} twice")
            }
            EventKind::StubRetired { .. } => assert!(self.retired.insert(event.stub)),
            EventKind::StubRemoved | EventKind::StubRevived => {
                assert!(self.retired.remove(&event.stub))
            }
            _ => {}
        }
        self.log.push(event);
    }

    /// Builds an actor, and gives its value.
    pub fn build(&mut self) -> u64 {
        self.built += 1;
        self.actors.insert(self.built, false);
        self.built
    }

    pub fn run(&mut self, seconds: f64) {
        self.watch(seconds, |_| {});
    }

    /// Runs, calling `check` after each step.
    pub fn watch(&mut self, seconds: f64, mut check: impl FnMut(&Host)) {
        for _ in 0..(seconds / self.dt).round() as u32 {
            self.step();
            check(self);
        }
    }

    pub fn stats(&self) -> Stats {
        *self.world.frame().stats()
    }

    pub fn submit(&mut self, command: Command) -> Reply {
        let reply = self.world.submit(command).unwrap();
        self.open_tokens.extend(Some(reply.token).filter(|&token| token != Token::NULL));
        reply
    }

    pub fn configure(&mut self, change: impl FnOnce(&mut Config)) {
        let mut config = *self.world.config();
        change(&mut config);
        self.world.configure(config).unwrap();
    }

    /// Puts a stub in the world, seen or not.
    pub fn place(&mut self, kind: Kind, priority: Priority, position: [f64; 3]) -> Handle {
        let mut spawn = Spawn::new(kind, priority, position);
        spawn.force = true;
        let stub = self.submit(Command::Spawn(spawn)).stub;
        self.step();
        assert!(self.stub(stub).lane.is_some(), "{spawn:?} was not placed");
        stub
    }

    pub fn stub(&self, handle: Handle) -> Stub {
        self.world.stub(handle).expect("the stub is gone")
    }

    pub fn move_to(&mut self, x: f64, y: f64) {
        (self.observers[0].position, self.observers[0].eye) = ([x, y, 1.7], [x, y, 1.7]);
    }

    /// How and why a token ended, if it has.
    pub fn ending(&self, wanted: Token) -> Option<(Status, Obstacle)> {
        self.log.iter().find_map(|event| match event.kind {
            EventKind::TokenEnded { token, status, obstacle, .. } if token == wanted => {
                Some((status, obstacle))
            }
            _ => None,
        })
    }

    pub fn retirement(&self, stub: Handle) -> Option<Reason> {
        self.log.iter().find_map(|event| match event.kind {
            EventKind::StubRetired { reason, .. } if event.stub == stub => Some(reason),
            _ => None,
        })
    }

    /// The actor tokens issued so far, with their stubs.
    pub fn requests(&self) -> Vec<(Handle, Token)> {
        let request = |event: &Event| match event.kind {
            EventKind::BuildActor { token, .. } => Some((event.stub, token)),
            _ => None,
        };
        self.log.iter().filter_map(request).collect()
    }

    /// Where every dot and stub of a kind is, with its opacity.
    pub fn members(&self, kind: Kind) -> Vec<([f64; 3], f64)> {
        let dots = self
            .world
            .frame()
            .dots(kind)
            .iter()
            .map(|dot| (wide(dot.position), f64::from(dot.alpha)));
        let stubs = self.world.stubs().filter(|stub| stub.kind == kind);
        dots.chain(stubs.map(|stub| (stub.position, f64::from(stub.alpha)))).collect()
    }

    /// The members of a kind in a ring round the first observer, each counted by its opacity.
    pub fn count_between(&self, kind: Kind, inner_m: f64, outer_m: f64) -> f64 {
        let within = |position| {
            (inner_m..outer_m).contains(&level_distance(position, self.observers[0].position))
        };
        self.members(kind)
            .into_iter()
            .filter(|&(position, _)| within(position))
            .map(|(_, alpha)| alpha)
            .sum()
    }

    /// What the lanes in that ring should hold, worked out metre by metre.
    pub fn expected_between(&self, kind: Kind, inner_m: f64, outer_m: f64) -> f64 {
        let (city, centre) = (self.world.city(), self.observers[0].position);
        let lanes = city.lanes().filter(|lane| {
            lane.kind().traveller() == kind && lane.kind() != city::LaneKind::Connector
        });
        let mut metres = 0.0;
        for lane in lanes {
            let weight = lane.busyness() * city.zones()[usize::from(lane.zone())].density[kind]
                / if lane.twin().is_some() { 2.0 } else { 1.0 };
            for fragment in lane.fragments() {
                let length = level_distance(fragment.start, fragment.end);
                let point = |part: u32| {
                    [0, 1, 2].map(|axis| {
                        fragment.start[axis]
                            + (fragment.end[axis] - fragment.start[axis]) * (f64::from(part) + 0.5)
                                / 16.0
                    })
                };
                let inside = (0..16)
                    .filter(|&part| {
                        (inner_m..outer_m).contains(&level_distance(point(part), centre))
                    })
                    .count();
                metres += f64::from(weight) * length * inside as f64 / 16.0;
            }
        }
        metres / 1000.0
            * f64::from(self.world.config().density.per_km_at(kind, self.world.frame().hour()))
    }

    /// The mean, over some seconds, of the count in a ring over what it should be.
    pub fn fullness(&mut self, seconds: u32, inner_m: f64, outer_m: f64) -> PerKind<f64> {
        let mut sums = PerKind::both(0.0);
        for _ in 0..seconds {
            self.run(1.0);
            Kind::ON_LANES
                .into_iter()
                .for_each(|kind| sums[kind] += self.count_between(kind, inner_m, outer_m));
        }
        PerKind::from_fn(|kind| {
            sums[kind] / f64::from(seconds) / self.expected_between(kind, inner_m, outer_m)
        })
    }
}

#[track_caller]
pub fn assert_near(value: f64, expected: f64, share: f64) {
    assert!(
        (value - expected).abs() <= expected.abs() * share,
        "{value} is not within {share} of {expected}"
    );
}

#[track_caller]
pub fn assert_both_near(values: PerKind<f64>, expected: f64, share: f64) {
    assert!(
        [values.people, values.vehicles]
            .iter()
            .all(|value| (value - expected).abs() <= expected * share),
        "{values:?} are not within {share} of {expected}"
    );
}
