//! Steps a server and its clients together.

use std::path::Path;
use std::time::{Duration, Instant};

use throng::{Command, Config, DotOutput, EventKind, Input, Observer, World};
use throng_audit::Walls;
use throng_net::{
    ClientId, ClientStats, Connection, LinkConditions, Mirror, MirrorSettings, Replicator, Rules,
    ServerSettings, SimulatedLink,
};
use throng_scene::internals::{ClassSet, Overrides, client_world};
use throng_scene::{Director, Scene};

use crate::Judge;

pub struct Rig {
    pub world: World,
    pub replicator: Replicator,
    pub players: Vec<Player>,
    /// The commands for the server's next step.
    pub commands: Vec<Command>,
    pub dt_seconds: f64,
    pub seconds: f64,
    pub times: Times,
    pub walls: Walls,
    director: Director,
    cameras: Vec<Observer>,
}

pub struct Player {
    pub id: ClientId,
    pub world: World,
    pub mirror: Mirror,
    pub up: SimulatedLink,
    pub down: SimulatedLink,
    /// The index of the player's camera in the scene. The next field is that camera's last state.
    pub camera: usize,
    pub observer: Observer,
    /// The commands for the player's next step.
    pub commands: Vec<Command>,
    /// A frozen player does not step. Its next step then covers all the time that it missed.
    pub is_frozen: bool,
    pub judge: Option<Judge>,
    stepped_at: f64,
    actors: u64,
}

/// Sums of the time taken.
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    pub step: Duration,
    pub replicate: Duration,
    pub clients: Duration,
}

/// Returns a link with 100 ms of latency each way, some jitter, and the given share of packets lost.
pub fn link(loss: f64) -> LinkConditions {
    let mut conditions = LinkConditions::default();
    (conditions.loss, conditions.doubling, conditions.latency_seconds, conditions.jitter_seconds) =
        (loss, 0.01, 0.1, 0.02);
    conditions
}

/// Returns a small town with buildings and every vehicle class. `tables` is added to the scene file, and must
/// define cameras.
pub fn town(seed: u64, tables: &str) -> Scene {
    let text = format!(
        "seed = {seed}\nframe_rate = 30\n[city]\nsize_m = 1200\n[budgets]\ndots = 3000\nstubs = 2000\n{tables}"
    );
    Overrides { buildings: true, classes: Some(ClassSet::Town), ..Overrides::default() }
        .over(Scene::parse(text.as_bytes(), "town.toml").unwrap())
}

/// Opens one of the project's scenes. With `has_all`, it has buildings and every vehicle class and transit line.
pub fn open_scene(name: &str, seed: u64, has_all: bool) -> Scene {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../fixtures/{name}.toml"));
    let text = std::fs::read(&path).unwrap();
    // A scene's map is looked up in the scene's folder.
    let maps = std::env::var_os("THRONG_MAPS").filter(|_| name == "helsinki");
    let scene =
        Scene::parse(&text, maps.map_or(path, |folder| Path::new(&folder).join("helsinki.toml")))
            .unwrap();
    let seed = Some(throng_scene::internals::Seed(seed));
    Overrides {
        seed,
        buildings: has_all,
        classes: has_all.then_some(ClassSet::Town),
        ..Overrides::default()
    }
    .over(scene)
}

impl Rig {
    /// A server with no clients.
    pub fn new(scene: &Scene, adjust: impl FnOnce(&mut Config)) -> Self {
        let map = scene.map(&mut |_| {}).unwrap();
        let (world, mut director) = scene
            .start(map.bake().unwrap(), |config| {
                config.limits.observers = config.limits.observers.max(8);
                adjust(config);
            })
            .unwrap();
        let mut settings = ServerSettings::default();
        settings.clients = world.config().limits.observers;
        let mut cameras = Vec::new();
        director.move_cameras(0.0, &mut cameras).unwrap();
        Self {
            replicator: Replicator::new(&world, settings).unwrap(),
            walls: if world.config().buildings {
                Walls::new(&map.plan.buildings)
            } else {
                Walls::default()
            },
            world,
            players: Vec::new(),
            commands: Vec::new(),
            dt_seconds: 1.0 / scene.frame_rate(),
            seconds: 0.0,
            times: Times::default(),
            director,
            cameras,
        }
    }

    /// Connects a player with one of the scene's cameras, and returns the player's index.
    pub fn join(&mut self, camera: usize, rules: Rules, conditions: LinkConditions) -> usize {
        let world = client_world(&self.world, self.cameras.len() as u32, |_| {}).unwrap();
        self.join_with(world, camera, rules, conditions)
    }

    /// Like `join`, but every frame of the player is checked.
    pub fn join_judged(
        &mut self,
        camera: usize,
        rules: Rules,
        conditions: LinkConditions,
    ) -> usize {
        let world = client_world(&self.world, self.cameras.len() as u32, |config| {
            config.dot_output = DotOutput::All
        })
        .unwrap();
        let index = self.join_with(world, camera, rules, conditions);
        self.players[index].judge = Some(Judge::default());
        index
    }

    pub fn join_with(
        &mut self,
        mut world: World,
        camera: usize,
        rules: Rules,
        conditions: LinkConditions,
    ) -> usize {
        let id = self.replicator.connect(rules).unwrap();
        let [up, down] = [0, 1].map(|way| {
            SimulatedLink::new(
                self.world.config().seed.rotate_left(32) ^ (id.0 << 1 | way),
                conditions,
            )
        });
        let mirror = Mirror::new(&mut world, MirrorSettings::default()).unwrap();
        let observer = self.cameras[camera];
        self.players.push(Player {
            id,
            world,
            mirror,
            up,
            down,
            camera,
            observer,
            commands: Vec::new(),
            is_frozen: false,
            judge: None,
            stepped_at: self.seconds,
            actors: 0,
        });
        self.players.len() - 1
    }

    pub fn stats(&self, player: usize) -> ClientStats {
        self.replicator.stats(self.players[player].id).unwrap()
    }

    pub fn run(&mut self, seconds: f64) {
        (0..(seconds / self.dt_seconds).round() as u32).for_each(|_| self.step());
    }

    /// Steps until every player's streets are full, and returns the simulated seconds taken.
    pub fn run_until_live(&mut self) -> f64 {
        let start = self.seconds;
        while self.players.iter().any(|it| it.mirror.connection() != Connection::Live) {
            assert!(
                self.seconds < start + 20.0,
                "{:?}",
                self.players.iter().map(|it| it.mirror.connection()).collect::<Vec<_>>()
            );
            self.step();
        }
        self.seconds - start
    }

    pub fn step(&mut self) {
        self.step_with(|_, _| {});
    }

    /// `steer` receives each player's index and camera, and may change the camera.
    pub fn step_with(&mut self, steer: impl FnMut(usize, &mut Observer)) {
        self.step_players(steer);
        self.step_server(|_| {});
    }

    pub fn step_players(&mut self, mut steer: impl FnMut(usize, &mut Observer)) {
        self.seconds += self.dt_seconds;
        self.director.move_cameras(self.dt_seconds, &mut self.cameras).unwrap();
        for (index, player) in self.players.iter_mut().enumerate().filter(|it| !it.1.is_frozen) {
            player.observer = self.cameras[player.camera];
            steer(index, &mut player.observer);
            self.times.clients += player.step(self.seconds);
            player.judge.iter_mut().for_each(|judge| {
                judge.watch_client(&player.world, &player.mirror, &player.observer, &self.walls)
            });
        }
    }

    /// `adjust` may change the server's input.
    pub fn step_server(&mut self, adjust: impl FnOnce(&mut Input)) {
        let now = self.seconds;
        self.director.play(&mut self.world, self.cameras.first(), |_| {}).unwrap();
        let arrived = self
            .players
            .iter_mut()
            .flat_map(|it| std::iter::from_fn(|| Some((it.id, it.up.receive(now)?))));
        let arrived: Vec<_> = arrived.collect();
        let start = Instant::now();
        arrived.iter().for_each(|(client, packet)| _ = self.replicator.receive(*client, packet));
        self.replicator.apply(&mut self.world, self.dt_seconds).unwrap();
        let mut input =
            Input::new(self.dt_seconds, self.replicator.observers()).with_commands(&self.commands);
        adjust(&mut input);
        let applied = Instant::now();
        self.world.step(&input).unwrap();
        let stepped = Instant::now();
        self.replicator.replicate(&self.world).unwrap();
        self.times.replicate += (applied - start) + stepped.elapsed();
        self.times.step += stepped - applied;
        self.commands.clear();
        for (id, packet) in self.replicator.packets() {
            self.players
                .iter_mut()
                .filter(|it| it.id == id)
                .for_each(|player| player.down.send(now, packet));
        }
        for player in &mut self.players {
            player
                .judge
                .iter_mut()
                .for_each(|judge| judge.watch_server(&self.world, &player.observer));
        }
    }
}

impl Player {
    /// Returns the time that the mirror took.
    fn step(&mut self, now: f64) -> Duration {
        let arrived: Vec<_> = std::iter::from_fn(|| self.down.receive(now)).collect();
        let dt_seconds = now - std::mem::replace(&mut self.stepped_at, now);
        let input = Input::new(dt_seconds, std::slice::from_ref(&self.observer))
            .with_commands(&self.commands);
        let start = Instant::now();
        arrived.iter().for_each(|packet| _ = self.mirror.receive(packet));
        let frame = self.mirror.step(&mut self.world, &input).unwrap();
        let taken = start.elapsed();
        self.commands.clear();
        for event in frame.events() {
            if let EventKind::BuildActor { token, .. } = event.kind {
                self.actors += 1;
                self.commands.push(Command::ActorBuilt { token, actor: self.actors });
            }
        }
        self.mirror.packet().into_iter().for_each(|packet| self.up.send(now, packet));
        taken
    }

    pub fn judge(&self) -> &Judge {
        self.judge.as_ref().unwrap()
    }
}
