//! A world, its host and its cameras, stepped and checked.

use crate::spectator::Spectator;
use std::collections::VecDeque;

use throng::city::{CellId, LaneId};
use throng::persist::Recorder;
use throng::{
    Body, City, Command, Config, Control, EventKind, Gates, Handle, Input, Observer, PerKind,
    Priority, Reply, Stats, Stub, Token, World,
};
use throng_audit::{Picture, Walls};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::cameras::Camera;
use crate::checks::badges::Badges;
use crate::checks::census::Census;
use crate::checks::overlaps::Overlaps;
use crate::checks::pops::{self, Leeway};
use crate::checks::{budgets, ledgers, slots};
use crate::commands::subject;
use crate::fault::{Checked, Fault, accepted, promise};
use crate::files::Files;
use crate::host::Host;
use crate::town::Town;

/// A fade may last this much longer than its setting, because it is timed in beats.
const BEATS_SECONDS: f64 = 0.01;
const ACQUAINTANCES: usize = 12;
const HASH_STATS_EVERY: u64 = 3;
const HASH_STATE_EVERY: u64 = 50;

/// Counts of what a game exercised, to show that the checks had something to check.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Steps that were checked.
    pub frames: u64,
    /// Stubs that were created.
    pub stubs: u64,
    /// Tokens that ended.
    pub tokens: u64,
    /// Fades and tier changes in view.
    pub changes_seen: u64,
    /// A hash of every event and reply, and of periodic samples of the stats and the state.
    pub hash: u64,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.frames += other.frames;
        self.stubs += other.stubs;
        self.tokens += other.tokens;
        self.changes_seen += other.changes_seen;
        self.hash ^= other.hash;
    }
}

/// An input value that returns to its default after some frames.
#[derive(Default)]
pub struct Spell<T> {
    pub value: T,
    pub frames: usize,
}

impl<T> Spell<T> {
    fn next(&mut self) -> Option<&T> {
        self.frames = self.frames.checked_sub(1)?;
        Some(&self.value)
    }
}

pub struct Game {
    pub town: Town,
    pub world: World,
    pub host: Host,
    pub census: Census,
    pub overlaps: Overlaps,
    /// `None` unless the game streams cells.
    pub badges: Option<Badges>,
    pub cameras: Vec<Camera>,
    pub files: Files,
    pub recorder: Option<Recorder>,
    pub spectator: Option<Spectator>,
    pub dt_seconds: f64,
    pub hitch: Spell<f64>,
    pub gates: Spell<Gates>,
    /// The density scale and the range scale.
    pub scales: Spell<[f32; 2]>,
    pub bodies: Spell<Vec<Body>>,
    /// The commands for the next step.
    pub commands: Vec<Command>,
    /// The stubs that the host's recent commands used.
    pub acquaintances: VecDeque<Handle>,
    pub blocked: Vec<LaneId>,
    /// Cells that are being removed.
    pub leaving: Vec<CellId>,
    /// Whether to run the checks that read every member.
    pub is_watching: bool,
    /// Whether nothing has changed the world since its last step.
    pub is_as_stepped: bool,
    pub is_shut_down: bool,
    pub picture: Option<Picture>,
    /// The last step's stats, or `None` if there has been a restore since.
    pub stats: Option<Stats>,
    /// The simulated time until which fades near a camera are allowed.
    pub unsettled_until: f64,
    /// How many stubs the host has moved since the last check.
    reports: u32,
    frames: u64,
    changes_seen: u64,
    hash: u64,
}

impl Game {
    pub fn new(town: Town, config: Config, streams: bool) -> Checked<Self> {
        let cells: Vec<CellId> = if streams { town.city.cells().collect() } else { Vec::new() };
        let city = if streams {
            accepted(City::streamed(&town.map.plan, cells.len() as u32))?
        } else {
            town.city.clone()
        };
        let mut world = accepted(World::new(city, config))?;
        for cell in cells.into_iter().filter_map(|id| town.city.copy_cell(id)) {
            accepted(world.add_cell(cell))?;
        }
        streams.then(|| Badges::register(&mut world)).transpose()?;
        accepted(world.set_demand(crate::settings::plain_demand(&town)))?;
        Ok(Self {
            world,
            badges: streams.then(Badges::default),
            host: Host::new(config.seed),
            census: Census::default(),
            overlaps: Overlaps::default(),
            cameras: vec![Camera::joining(1, town.middle().into())],
            town,
            files: Files::default(),
            recorder: None,
            spectator: None,
            dt_seconds: 1.0 / 30.0,
            hitch: Spell::default(),
            gates: Spell::default(),
            scales: Spell::default(),
            bodies: Spell::default(),
            commands: Vec::new(),
            acquaintances: VecDeque::new(),
            blocked: Vec::new(),
            leaving: Vec::new(),
            is_watching: true,
            is_as_stepped: true,
            is_shut_down: false,
            picture: None,
            stats: None,
            unsettled_until: 0.0,
            reports: 0,
            frames: 0,
            changes_seen: 0,
            hash: 0,
        })
    }

    pub fn tally(&self) -> Tally {
        let (stubs, tokens) = (self.census.created, self.host.tokens_ended);
        Tally {
            frames: self.frames,
            stubs,
            tokens,
            changes_seen: self.changes_seen,
            hash: self.hash,
        }
    }

    /// Records a call that changed the world between steps.
    pub fn record(&mut self, note: impl FnOnce(&mut Recorder, &World)) {
        (self.files.shadow, self.is_as_stepped) = (None, false);
        if let Some(recorder) = &mut self.recorder {
            note(recorder, &self.world);
        }
    }

    pub fn configure(&mut self, config: Config) -> Checked {
        accepted(self.world.configure(config))?;
        self.record(Recorder::configured);
        Ok(())
    }

    /// Submits a command now, rather than with the next step. The world may reject it.
    pub fn submit(&mut self, command: Command) -> Checked {
        let Ok(reply) = self.world.submit(command) else { return Ok(()) };
        self.record(|recorder, _| recorder.submitted(command));
        self.note_reply(&command, reply)
    }

    fn note_reply(&mut self, command: &Command, reply: Reply) -> Checked {
        self.acquaintances
            .extend(subject(command).or(Some(reply.stub).filter(|&it| it != Handle::NULL)));
        self.acquaintances.drain(..self.acquaintances.len().saturating_sub(ACQUAINTANCES));
        match *command {
            Command::SetLane { lane, .. } if !self.blocked.contains(&lane) => {
                self.blocked.push(lane)
            }
            Command::Report { stub, .. } => {
                self.overlaps.note_hosted(&self.world, stub);
                self.reports += 1 + self.world.occupants(stub).count() as u32
            }
            Command::Forget { .. } => self.forget_badges(),
            Command::Spawn(spawn) if spawn.id.is_fixed() => self.forget_badges(),
            Command::Reset => self.note_reset(false),
            Command::Shutdown => self.note_reset(true),
            _ => {}
        }
        // A spawn that cancels a pending stub's removal takes over that stub's request.
        let is_shared = matches!(command, Command::Spawn(spawn) if spawn.id.is_fixed())
            && self.host.open_tokens.contains(&reply.token);
        if reply.token == Token::NULL || is_shared { Ok(()) } else { self.host.open(reply.token) }
    }

    pub fn forget_badges(&mut self) {
        self.badges.iter_mut().for_each(Badges::forget);
    }

    /// A reset begins a fill that ignores every view.
    pub fn note_reset(&mut self, stays_empty: bool) {
        self.is_shut_down = stays_empty;
        self.forget_badges();
        self.cameras.iter_mut().for_each(|camera| camera.is_blind = true);
    }

    pub fn step(&mut self) -> Checked {
        self.remove_cells()?;
        let asked_seconds = self.hitch.next().copied().unwrap_or(self.dt_seconds);
        let dt_seconds = asked_seconds.min(self.world.config().limits.max_step_seconds.into());
        self.cameras.iter_mut().for_each(|camera| camera.advance(&self.town, dt_seconds));
        let observers: Vec<Observer> = self.cameras.iter().map(|camera| camera.observer).collect();
        let mut commands = std::mem::take(&mut self.commands);
        self.host.answer(&mut commands);

        let mut input = Input::new(asked_seconds, &observers).with_commands(&commands);
        input.origin = self.town.middle().into();
        input.gates = self.gates.next().copied().unwrap_or_default();
        let bodies = self.bodies.next().cloned().unwrap_or_default();
        input.bodies = &bodies;
        [input.density_scale, input.range_scale] =
            self.scales.next().unwrap_or(&[1.0; 2]).map(PerKind::both);
        // Record the step before running it, so that the recording includes a step that panics.
        if let Some(recorder) = &mut self.recorder {
            recorder.stepped(&self.world, &input);
        }
        let (memory, started) = (self.world.memory(), self.world.frame().time_seconds());
        accepted(self.world.step(&input))?;
        (self.frames, self.is_as_stepped) = (self.frames + 1, true);
        promise!(
            self.world.memory() == memory,
            "a step allocates nothing",
            "{:?} from {memory:?}",
            self.world.memory()
        );
        self.files.step_shadow(&self.world, &input)?;

        self.hear(&commands)?;
        if let Some(spectator) = &mut self.spectator {
            spectator.follow(&mut self.world, &input, &self.town, self.is_watching)?;
        }
        if self.is_watching {
            self.hash_frame();
            self.check(self.world.frame().time_seconds() - started)?;
        } else {
            (self.picture, self.stats) = (None, None);
        }
        if let Some(badges) = &mut self.badges {
            badges.check(&self.world)?;
            // A shadow world would not receive the badges.
            if self.files.shadow.is_none() {
                Badges::hand_out(&mut self.world);
            }
        }
        let stats = self.world.frame().stats();
        // Occupants follow their vehicle only after a replay has ended.
        self.reports *= u32::from(stats.gates.contains(Gates::REPLAY));
        // A reset's fill does not start until time is running.
        let is_filling = stats.filling || stats.gates.intersects(Gates::PAUSED | Gates::REPLAY);
        for camera in &mut self.cameras {
            (camera.observer.cut, camera.is_blind) = (false, camera.is_blind && is_filling);
        }
        Ok(())
    }

    fn hash_frame(&mut self) {
        let frame = self.world.frame();
        let stats = self.frames.is_multiple_of(HASH_STATS_EVERY).then(|| frame.stats());
        let state = self.frames.is_multiple_of(HASH_STATE_EVERY).then(|| self.world.state_hash());
        let told = format!("{:?}", (frame.events(), frame.replies(), stats, state));
        self.hash = xxh3_64_with_seed(told.as_bytes(), self.hash);
    }

    fn remove_cells(&mut self) -> Checked {
        for cell in std::mem::take(&mut self.leaving) {
            self.files.shadow = None;
            if !accepted(self.world.remove_cell(cell))? {
                self.leaving.push(cell);
            }
        }
        Ok(())
    }

    fn hear(&mut self, commands: &[Command]) -> Checked {
        for (command, reply) in commands.iter().zip(self.world.frame().replies().to_vec()) {
            let is_answer =
                matches!(command, Command::ActorBuilt { .. } | Command::ActorFailed { .. });
            promise!(
                reply.is_ok() || !is_answer,
                "an answer is harmless",
                "{command:?} got {reply:?}"
            );
            reply.map_or(Ok(()), |reply| self.note_reply(command, reply))?;
        }
        for event in self.world.frame().events() {
            self.host.hear(event)?;
            self.census.hear(event)?;
        }
        self.host.check(&self.world)
    }

    fn check(&mut self, dt_seconds: f64) -> Checked {
        let (world, stats) = (&self.world, *self.world.frame().stats());
        world
            .validate()
            .map_err(|error| Fault { promise: "the state is valid", detail: error.to_string() })?;
        let stubs: Vec<Stub> = world.stubs().collect();
        if !self.census.check(world, &stubs)? {
            (self.picture, self.stats) = (None, None);
            return Ok(());
        }
        slots::check(world, &stubs)?;
        ledgers::check(world, &stubs)?;
        if let Some(before) = self.stats.replace(stats) {
            let is_granted = |stub: &&Stub| {
                stub.priority > Priority::Background || stub.control != Control::Throng
            };
            let events = world.frame().events().iter();
            let got_out =
                events.filter(|it| matches!(it.kind, EventKind::GotOut { .. })).count() as u32;
            budgets::check(
                world,
                &before,
                stubs.iter().filter(is_granted).count() as u32 + got_out,
            )?;
        }

        let now_seconds = world.frame().time_seconds();
        let is_blind = stats.gates.contains(Gates::SCREEN_FADED);
        let is_frozen = stats.gates.intersects(Gates::PAUSED | Gates::REPLAY);
        if is_blind || is_frozen || self.cameras.iter().any(|camera| camera.is_blind) {
            self.unsettled_until =
                now_seconds + f64::from(world.config().concealment.fade_seconds) + BEATS_SECONDS;
        }
        let seeing = self.cameras.iter().filter(|camera| !camera.is_blind && !is_blind);
        let picture =
            Picture::take(world, &stubs, self.town.middle(), seeing.map(|camera| camera.observer));
        let doubled = picture.doubled();
        promise!(doubled.is_none(), "nothing is drawn twice", "{doubled:?}");
        if let Some(before) = &self.picture {
            // A stub that the host moves out of sight may despawn at once.
            let exceptions = stats.exceptions.forced + stats.exceptions.capacity + self.reports;
            let leeway = Leeway {
                dt_seconds,
                exceptions,
                may_fade_near: now_seconds <= self.unsettled_until,
            };
            let unseen = Walls::default();
            let walls = if self.world.config().buildings { &self.town.walls } else { &unseen };
            self.changes_seen += pops::check(before, &picture, walls, &leeway)?;
        }
        self.picture = Some(picture);
        self.overlaps.check(world, &stubs, self.town.middle().into())
    }
}
