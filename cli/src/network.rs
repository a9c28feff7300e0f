//! A server's clients, each with its own world and host, behind simulated links.

use std::time::Instant;

use glam::DVec3;
use rayon::prelude::*;
use serde::Serialize;
use throng::{Command, DotOutput, Input, Observer, World};
use throng_net::{
    ClientId, Connection, LinkConditions, Mirror, MirrorSettings, Replicator, Rules,
    ServerSettings, SimulatedLink,
};
use throng_scene::Scene;
use throng_scene::internals::client_world;

use crate::args::LinkArgs;
use crate::failure::{Failure, Result};
use crate::figures::{counted, grouped, milliseconds};
use crate::host::Host;
use crate::simulation::{Shown, origin_near};

pub struct Network {
    replicator: Replicator,
    clients: Vec<Client>,
    seconds: f64,
    /// The time that the replicator has used so far in this frame.
    frame_ms: f64,
    /// One entry per frame since the most recent client joined, or since the start if none has joined.
    times: Vec<ServerTimes>,
}

struct Client {
    id: ClientId,
    world: World,
    mirror: Mirror,
    host: Host,
    up: SimulatedLink,
    down: SimulatedLink,
    origin: DVec3,
    /// The time at which its streets were first full, and the bytes sent to it by then.
    joined: Option<(f64, u64)>,
    stub_seconds: f64,
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct ServerTimes {
    step: f64,
    replicate: f64,
}

/// The byte rates are null if no client has joined. `join_seconds` is null unless all have joined.
#[derive(Serialize)]
pub struct Traffic {
    clients: usize,
    bytes_per_client_second: Option<f64>,
    bytes_per_stub_second: Option<f64>,
    join_seconds: Option<f64>,
    server_ms: ServerTimes,
}

impl From<throng_net::NetError> for Failure {
    fn from(error: throng_net::NetError) -> Self {
        Self::Input(error.to_string())
    }
}

impl Network {
    pub fn new(server: &World, scene: &Scene, link: &LinkArgs) -> Result<Self> {
        let (mut settings, mut rules, mut conditions) =
            (ServerSettings::default(), Rules::default(), LinkConditions::default());
        settings.clients = scene.observers();
        // A scene's cameras are trusted, so they get every permission.
        (rules.permissions, rules.top_speed_mps) = (throng_net::Permissions::all(), 500.0);
        (rules.bytes_per_second, rules.stubs) =
            (link.budget, server.config().budgets.stubs.total().clamp(rules.stubs, 30_000));
        (conditions.loss, conditions.latency_seconds) =
            (link.loss, f64::from(link.latency_ms) / 1000.0);
        conditions.jitter_seconds = f64::from(link.jitter_ms) / 1000.0;
        let mut mirror_settings = MirrorSettings::default();
        mirror_settings.delay_seconds += conditions.jitter_seconds as f32;
        let (mut replicator, seed) = (Replicator::new(server, settings)?, server.config().seed);
        let connect = |index: u64| {
            let mut world = client_world(server, settings.clients, |config| {
                if index > 0 {
                    config.dot_output = DotOutput::InView;
                }
            })?;
            let [up, down] = [0, 1].map(|way| {
                SimulatedLink::new(seed.rotate_left(32) ^ (2 * index + way), conditions)
            });
            let (mirror, host) =
                (Mirror::new(&mut world, mirror_settings)?, Host::new(seed, scene.frame_rate()));
            Ok(Client {
                id: replicator.connect(rules)?,
                world,
                mirror,
                host,
                up,
                down,
                origin: DVec3::ZERO,
                joined: None,
                stub_seconds: 0.0,
            })
        };
        let clients = (0..settings.clients.into()).map(connect).collect::<Result<_>>()?;
        Ok(Self { replicator, clients, seconds: 0.0, frame_ms: 0.0, times: Vec::new() })
    }

    /// Steps the clients, and applies the packets that reached the server. Returns the commands that the
    /// server's world accepted.
    pub fn before_step(
        &mut self,
        server: &mut World,
        cameras: &[Observer],
        dt_seconds: f64,
    ) -> Result<&[Command]> {
        self.seconds += dt_seconds;
        let now = self.seconds;
        self.clients
            .par_iter_mut()
            .zip(cameras)
            .try_for_each(|(client, camera)| client.step(camera, dt_seconds, now))?;
        let arrived = self
            .clients
            .iter_mut()
            .flat_map(|client| std::iter::from_fn(|| Some((client.id, client.up.receive(now)?))));
        let arrived: Vec<_> = arrived.collect();
        let start = Instant::now();
        // Errors are ignored here: the server counts rejections, and the client learns of them.
        arrived.iter().for_each(|(client, packet)| _ = self.replicator.receive(*client, packet));
        self.replicator.apply(server, dt_seconds)?;
        self.frame_ms = milliseconds(start.elapsed());
        Ok(self.replicator.commands())
    }

    pub fn observers(&self) -> &[Observer] {
        self.replicator.observers()
    }

    pub fn after_step(&mut self, server: &World, step_ms: f64, dt_seconds: f64) -> Result<()> {
        let start = Instant::now();
        self.replicator.replicate(server)?;
        self.times.push(ServerTimes {
            step: step_ms,
            replicate: self.frame_ms + milliseconds(start.elapsed()),
        });
        for (id, packet) in self.replicator.packets() {
            let index = self.clients.partition_point(|client| client.id < id);
            self.clients[index].down.send(self.seconds, packet);
        }
        for client in &mut self.clients {
            let stats = self.replicator.stats(client.id)?;
            if client.joined.is_some() {
                client.stub_seconds += f64::from(stats.stubs) * dt_seconds;
            } else if client.mirror.connection() == Connection::Live {
                client.joined = Some((self.seconds, stats.bytes_sent));
                self.times.drain(..self.times.len() - 1);
            }
        }
        Ok(())
    }

    /// What the first client would draw.
    pub fn first_client<'a>(&'a self, server: Shown<'a>) -> Shown<'a> {
        let Client { world, mirror, origin, .. } = &self.clients[0];
        let is_cut = mirror.connection() == Connection::Joining || world.frame().stats().filling;
        Shown { world, origin: *origin, is_cut, ..server.for_first_observer() }
    }

    pub fn traffic(&self) -> Result<Traffic> {
        let (mut bytes, mut client_seconds, mut stub_seconds) = (0, 0.0, 0.0);
        for client in &self.clients {
            let Some((seconds, sent)) = client.joined else { continue };
            bytes += self.replicator.stats(client.id)?.bytes_sent - sent;
            (client_seconds, stub_seconds) =
                (client_seconds + self.seconds - seconds, stub_seconds + client.stub_seconds);
        }
        let per = |seconds: f64| (seconds > 0.0).then(|| bytes as f64 / seconds);
        let mean = |part: fn(&ServerTimes) -> f64| {
            self.times.iter().map(part).sum::<f64>() / self.times.len() as f64
        };
        Ok(Traffic {
            clients: self.clients.len(),
            bytes_per_client_second: per(client_seconds),
            bytes_per_stub_second: per(stub_seconds),
            join_seconds: self
                .clients
                .iter()
                .try_fold(0.0, |last, client| Some(client.joined?.0.max(last))),
            server_ms: ServerTimes { step: mean(|it| it.step), replicate: mean(|it| it.replicate) },
        })
    }
}

impl Client {
    fn step(&mut self, camera: &Observer, dt_seconds: f64, now: f64) -> Result<()> {
        while let Some(packet) = self.down.receive(now) {
            self.mirror.receive(&packet)?;
        }
        self.origin = origin_near(camera);
        let commands = self.host.commands(self.world.config().limits.commands);
        let mut input =
            Input::new(dt_seconds, std::slice::from_ref(camera)).with_commands(commands);
        input.origin = self.origin.into();
        let frame = self.mirror.step(&mut self.world, &input)?;
        self.host.receive(&frame)?;
        self.mirror.packet().into_iter().for_each(|packet| self.up.send(now, packet));
        Ok(())
    }
}

impl Traffic {
    pub fn summary(&self) -> String {
        let clients = counted(self.clients as u64, "client");
        let joined = match self.join_seconds {
            Some(seconds) => format!("{clients} had full streets after {seconds:.2} s."),
            None => format!(
                "Of {clients}, not all have joined: run more --frames, or lose fewer packets."
            ),
        };
        let sent = self.bytes_per_client_second.zip(self.bytes_per_stub_second).map_or(
            String::new(),
            |(client, stub)| {
                format!(
                    " Each was then sent {} bytes per second, or {stub:.1} per stub.",
                    grouped(client as u64)
                )
            },
        );
        let ServerTimes { step, replicate } = self.server_ms;
        format!(
            "{joined}{sent}\nReplicating took {replicate:.3} ms per frame, and the step {step:.3} ms, on average."
        )
    }
}
