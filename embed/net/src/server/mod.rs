//! The server side.

mod bucket;
mod claims;
mod delivery;
mod fixtures;
mod leash;
mod news;
mod peer;
mod requests;
mod session;
mod stats;
mod stubs;
mod viewpoint;

use throng::replica::{Prints, Source};
use throng::{Command, Handle, Observer, World};

use crate::components::Declared;
use crate::error::in_range;
use crate::wire::MAX_COORDINATE_M;
use crate::wire::greeting::Hello;
use crate::{NetError, Rules, ServerSettings};
use claims::{Release, Submitter};
use news::News;
use peer::Peer;

pub use stats::{ClientStats, Refusals};

/// Identifies a client of one [`Replicator`], which never reuses an id. It is also the id of the client's observer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct ClientId(pub u64);

/// Keeps client ids distinct from the ids that a host gives its own observers.
const FIRST_ID: u64 = 1 << 62;

/// Turns a server's world into packets for each of its clients. In every frame:
///
/// 1. [`receive`](Self::receive) each packet that has arrived.
/// 2. [`apply`](Self::apply) the clients' requests.
/// 3. Step the world, including [`observers`](Self::observers) in its observers.
/// 4. [`replicate`](Self::replicate), and send the [`packets`](Self::packets).
///
/// A replicator allocates only when a client connects. Its packets are the same on any number of threads.
#[derive(Debug)]
pub struct Replicator {
    settings: ServerSettings,
    prints: Prints,
    components: Declared,
    /// In order of id.
    peers: Vec<Peer>,
    connections: u64,
    /// The sum of all `dt_seconds`. It keeps advancing while the world is paused.
    now: f64,
    news: News,
    releases: Vec<Release>,
    observers: Vec<Observer>,
    commands: Vec<Command>,
}

impl Replicator {
    /// Creates a replicator with no clients. Set the world's demand first.
    pub fn new(world: &World, settings: ServerSettings) -> Result<Self, NetError> {
        Source(world).check()?;
        let limits = &world.config().limits;
        settings.check(limits.observers)?;
        let clients = settings.clients as usize;
        Ok(Self {
            settings,
            prints: Prints::of(world),
            components: Declared::default(),
            peers: Vec::with_capacity(clients),
            connections: 0,
            now: 0.0,
            news: News::new(world),
            releases: Vec::with_capacity(2 * clients * crate::MAX_CLAIMS),
            observers: Vec::with_capacity(clients),
            commands: Vec::with_capacity(clients * Submitter::MAX_COMMANDS_PER_CLIENT),
        })
    }

    /// Declares a registered stub component for replication. Every [`Mirror`](crate::Mirror) must declare the
    /// same components in the same order. Call it before any client connects.
    pub fn declare(&mut self, world: &World, component: &str) -> Result<(), NetError> {
        self.components.add(world, component, !self.peers.is_empty())
    }

    /// Allocates the state for a client that the transport has accepted. The client joins with its first packet.
    pub fn connect(&mut self, rules: Rules) -> Result<ClientId, NetError> {
        rules.check()?;
        if self.peers.len() == self.settings.clients as usize {
            return Err(NetError::Full(self.settings.clients));
        }
        let id = ClientId(FIRST_ID + self.connections);
        // The golden ratio spreads any number of clients evenly over the steps.
        let phase = (self.connections as f64 * 0.618_033_988_749_895).fract();
        self.peers.push(Peer::new(
            id,
            rules,
            self.now + phase / f64::from(self.settings.updates_per_second),
        ));
        self.connections += 1;
        Ok(id)
    }

    /// Removes a client. The stubs that it owns return to the world in the next [`apply`](Self::apply).
    pub fn disconnect(&mut self, client: ClientId) -> Result<(), NetError> {
        let index = self.index_of(client)?;
        self.peers.remove(index).claims.release_all(&mut self.releases);
        Ok(())
    }

    /// Changes a client's rules, except for [`Rules::stubs`]. The client keeps the stubs that it already owns.
    pub fn set_rules(&mut self, client: ClientId, rules: Rules) -> Result<(), NetError> {
        rules.check()?;
        let peer = self.peer_mut(client)?;
        peer.rules = Rules { stubs: peer.rules.stubs, ..rules };
        Ok(())
    }

    /// Sets a client's position, for example when the game spawns or teleports the player. Its camera is then
    /// accepted only near that position. Without this call, the first position that a client reports is
    /// accepted.
    pub fn place(&mut self, client: ClientId, position: [f64; 3]) -> Result<(), NetError> {
        let max = f64::from(MAX_COORDINATE_M);
        position.into_iter().try_for_each(|part| in_range("position", part, -max..=max))?;
        let now = self.now;
        self.peer_mut(client)?.viewpoint.place(glam::DVec3::from(position).as_vec3(), now);
        Ok(())
    }

    /// Receives a packet from a client. A rejected packet is counted in the client's [`Refusals`].
    pub fn receive(&mut self, client: ClientId, packet: &[u8]) -> Result<(), NetError> {
        let own =
            Hello { prints: self.prints, components: self.components.print(), ..Hello::default() };
        let now = self.now;
        self.peer_mut(client)?.receive(packet, &own, now)
    }

    /// Call before each step. Carries out the clients' permitted requests by [submitting](World::submit)
    /// commands, and computes their observers. `dt_seconds` is the real time since the last call.
    pub fn apply(&mut self, world: &mut World, dt_seconds: f64) -> Result<(), NetError> {
        self.check(world)?;
        in_range("dt_seconds", dt_seconds, 0.0..=1.0e9)?;
        self.now += dt_seconds;
        self.commands.clear();
        self.observers.clear();
        let mut submitter = Submitter::new(world, &mut self.commands, self.now);
        // Finish all releases first, so that released stubs can be claimed in this step.
        for peer in &mut self.peers {
            peer.time_out(self.now);
            peer.claims.review(submitter.world, &mut self.releases);
        }
        self.releases.retain_mut(|release| !release.finish(&mut submitter));
        for peer in &mut self.peers {
            self.observers.extend(peer.act(&mut submitter, dt_seconds));
        }
        Ok(())
    }

    /// An observer for each client that has joined, for the step after [`apply`](Self::apply). Each has a 360°
    /// view, because the server cannot know in time where a player looks.
    pub fn observers(&self) -> &[Observer] {
        &self.observers
    }

    /// The commands that the last [`apply`](Self::apply) submitted and the world accepted, in order. Pass them
    /// to a [recorder](throng::persist::Recorder::submitted), or use them for the game's own rules.
    pub fn commands(&self) -> &[Command] {
        &self.commands
    }

    /// Call after each step. Writes the packets of the clients that are due for an update, on the world's
    /// executor. If the world has gone back in time, all clients join again.
    pub fn replicate(&mut self, world: &World) -> Result<(), NetError> {
        self.check(world)?;
        let (now, period) = (self.now, 1.0 / f64::from(self.settings.updates_per_second));
        if self.news.is_ahead_of(world) {
            self.peers.iter_mut().for_each(Peer::end_session);
        }
        self.news.gather(world, now, self.peers.iter().any(|peer| peer.is_due(now)));
        let (news, components) = (&self.news, &self.components);
        Source(world).for_each(&mut self.peers, |peer| {
            peer.take_turn(Source(world), news, components, period)
        });
        Ok(())
    }

    /// The packets that the last [`replicate`](Self::replicate) wrote, in sending order.
    pub fn packets(&self) -> impl Iterator<Item = (ClientId, &[u8])> {
        self.peers.iter().flat_map(|peer| peer.packets().map(|packet| (peer.id, packet)))
    }

    /// The packets that the last [`replicate`](Self::replicate) wrote for one client.
    pub fn packets_for(&self, client: ClientId) -> Result<impl Iterator<Item = &[u8]>, NetError> {
        Ok(self.peers[self.index_of(client)?].packets())
    }

    /// A client's statistics.
    pub fn stats(&self, client: ClientId) -> Result<ClientStats, NetError> {
        Ok(self.peers[self.index_of(client)?].stats())
    }

    /// Every stub that a client owns, with its owner.
    pub fn owned(&self) -> impl Iterator<Item = (Handle, ClientId)> {
        self.peers.iter().flat_map(|peer| peer.claims.owned().map(|stub| (stub, peer.id)))
    }

    /// The client that owns a stub, if any does.
    pub fn owner(&self, stub: Handle) -> Option<ClientId> {
        self.owned().find_map(|(own, client)| (own == stub).then_some(client))
    }

    /// Takes a stub from its owner, if it has one. The stub stays where it is, under
    /// [`Control::Host`](throng::Control::Host), for the server's host to move or release.
    pub fn revoke(&mut self, stub: Handle) {
        self.peers.iter_mut().for_each(|peer| peer.claims.revoke(stub));
    }

    fn check(&self, world: &World) -> Result<(), NetError> {
        Source(world).check()?;
        self.components.are_of(world).then_some(()).ok_or(NetError::OtherWorld)
    }

    fn index_of(&self, client: ClientId) -> Result<usize, NetError> {
        self.peers
            .binary_search_by_key(&client, |peer| peer.id)
            .map_err(|_| NetError::UnknownClient)
    }

    fn peer_mut(&mut self, client: ClientId) -> Result<&mut Peer, NetError> {
        let index = self.index_of(client)?;
        Ok(&mut self.peers[index])
    }
}
