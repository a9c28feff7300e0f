//! A network client that watches a game through one of its cameras, over a bad link. Whatever the host does to
//! the server, the client's world must stay valid and free of pops.

use throng::{Command, EventKind, Input, Observer, Stub, World};
use throng_audit::{Picture, Walls};
use throng_net::{
    ClientId, Connection, LinkConditions, Mirror, MirrorSettings, Permissions, Replicator, Rules,
    ServerSettings, SimulatedLink,
};

use crate::checks::pops::{self, Leeway};
use crate::fault::{Checked, Fault, accepted, promise};
use crate::town::Town;

pub struct Spectator {
    /// The camera with this id is the client's. The server has its exact state.
    pub id: ClientId,
    replicator: Replicator,
    world: World,
    mirror: Mirror,
    up: SimulatedLink,
    down: SimulatedLink,
    seconds: f64,
    answers: Vec<Command>,
    picture: Option<Picture>,
}

impl Spectator {
    pub fn new(server: &World, town: &Town) -> Checked<Self> {
        let (mut settings, mut rules, mut link) =
            (ServerSettings::default(), Rules::default(), LinkConditions::default());
        (settings.clients, rules.permissions, rules.timeout_seconds) = (1, Permissions::all(), 3.0);
        (link.loss, link.doubling, link.latency_seconds, link.jitter_seconds) =
            (0.1, 0.02, 0.1, 0.04);
        link.outage_seconds = [20.0, 25.0];
        let mut replicator = accepted(Replicator::new(server, settings))?;
        let mut world = accepted(World::new(town.city.clone(), *server.config()))?;
        accepted(world.set_demand(server.demand().clone()))?;
        let [up, down] = [0, 1].map(|way| SimulatedLink::new(server.config().seed ^ way, link));
        Ok(Self {
            id: accepted(replicator.connect(rules))?,
            mirror: accepted(Mirror::new(&mut world, MirrorSettings::default()))?,
            replicator,
            world,
            up,
            down,
            seconds: 0.0,
            answers: Vec::new(),
            picture: None,
        })
    }

    /// Runs after a server step. The client sends no requests, so it does not affect the game.
    pub fn follow(
        &mut self,
        server: &mut World,
        input: &Input,
        town: &Town,
        is_watching: bool,
    ) -> Checked {
        self.seconds += input.dt_seconds;
        while let Some(packet) = self.up.receive(self.seconds) {
            _ = self.replicator.receive(self.id, &packet);
        }
        accepted(self.replicator.apply(server, input.dt_seconds))?;
        accepted(self.replicator.replicate(server))?;
        self.replicator.packets().for_each(|(_, packet)| self.down.send(self.seconds, packet));
        let refusals = accepted(self.replicator.stats(self.id))?.refusals;
        promise!(
            refusals.malformed + refusals.mismatch == 0,
            "a client's packets are sound",
            "{refusals:?}"
        );
        let Some(camera) = input.observers.iter().find(|it| it.id == self.id.0) else {
            return Ok(());
        };
        while let Some(packet) = self.down.receive(self.seconds) {
            accepted(self.mirror.receive(&packet))?;
        }
        let (answers, started) =
            (std::mem::take(&mut self.answers), self.world.frame().time_seconds());
        let mut own =
            Input::new(input.dt_seconds, std::slice::from_ref(camera)).with_commands(&answers);
        own.origin = input.origin;
        for event in accepted(self.mirror.step(&mut self.world, &own))?.events() {
            if let EventKind::BuildActor { token, .. } = event.kind {
                self.answers.push(Command::ActorBuilt { token, actor: token.to_bits() });
            }
        }
        self.mirror.packet().into_iter().for_each(|packet| self.up.send(self.seconds, packet));
        match self.picture.take() {
            before if is_watching => {
                self.check(before, camera, town, self.world.frame().time_seconds() - started)
            }
            _ => Ok(()),
        }
    }

    fn check(
        &mut self,
        before: Option<Picture>,
        camera: &Observer,
        town: &Town,
        dt_seconds: f64,
    ) -> Checked {
        let (world, stats) = (&self.world, self.world.frame().stats());

        world.validate().map_err(|error| Fault {
            promise: "a client's state is valid",
            detail: error.to_string(),
        })?;
        let is_covered = stats.filling || self.mirror.connection() == Connection::Joining;
        let stubs: Vec<Stub> = world.stubs().collect();
        let picture = Picture::take(
            world,
            &stubs,
            town.middle(),
            (!is_covered).then_some(*camera).into_iter(),
        );
        if let Some(before) = &before {
            // The camera moves in server time, so it outruns a client whose clock is held back.
            let leeway = Leeway {
                dt_seconds,
                exceptions: stats.exceptions.forced + stats.exceptions.capacity,
                may_fade_near: true,
            };
            let unseen = Walls::default();
            let walls = if world.config().buildings { &town.walls } else { &unseen };
            pops::check(before, &picture, walls, &leeway)
                .map_err(|fault| Fault { promise: "nothing pops on a client", ..fault })?;
        }
        self.picture = Some(picture);
        Ok(())
    }
}
