//! The client side.

mod claims;
mod clock;
mod fixtures;
mod inbox;
mod steering;
mod stubs;
mod uplink;

use std::collections::VecDeque;

use throng::replica::{Happening, Prints, Replica};
use throng::{Frame, Gates, Input, Observer, PerKind, Phase, World};

use crate::components::Declared;
use crate::course::Tick;
use crate::error::in_range;
use crate::reliable::Receiver;
use crate::wire::down::Header;
use crate::wire::greeting::{Hello, Refusal, Room};
use crate::wire::{self, Reader, Wire};
use crate::{MirrorSettings, Mismatch, NetError};
use claims::Claims;
use clock::Clock;
use fixtures::Fixtures;
use inbox::{Inbox, Item};
use steering::Moment;
use stubs::Copies;
use uplink::Uplink;

pub use claims::Claim;

/// A mirror is stalled after this long without a packet.
const STALL_SECONDS: f64 = 1.0;
/// A fill ends after this long, even if the server has not reported its end.
const MAX_FILL_SECONDS: f64 = 6.0;
/// How long an event waits for its stub to spawn, and how many events may wait.
const EVENT_SECONDS: f64 = 0.5;
const MAX_EVENTS: usize = 256;

/// The state of a mirror's connection to its server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum Connection {
    /// The server has not answered yet. The world is empty.
    #[default]
    Joining,
    /// The streets are filling after a join, a camera cut or a server reset. Members spawn in plain view, so
    /// keep the screen covered.
    Filling,
    /// Connected and up to date.
    Live,
    /// No packet has arrived for a second. Stubs slow to a stop, and catch up when packets resume.
    Stalled,
    /// The server has rejected the client: see [`Mirror::mismatch`].
    Refused,
}

/// A mirror's statistics. Totals count from its creation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct MirrorStats {
    /// Payload bytes received.
    pub bytes_received: u64,
    /// Packets received.
    pub packets_received: u64,
    /// Packets that could not be decoded.
    pub packets_malformed: u64,
    /// Packets that were duplicates, or arrived too late to be used. If there are many, raise
    /// [`MirrorSettings::delay_seconds`].
    pub packets_late: u64,
    /// The number of stubs that the server replicates to this client.
    pub stubs: u32,
    /// How many of those stubs have not spawned yet, because the spawn would be seen or there is no room.
    pub stubs_waiting: u32,
    /// Commands dropped because 64 were already waiting to be sent.
    pub commands_dropped: u32,
    /// Whether the server has rejected the camera's reported position as unreachable.
    pub is_misplaced: bool,
}

/// Applies a server's packets to a client's world. In every frame:
///
/// 1. [`receive`](Self::receive) each packet that has arrived.
/// 2. Call [`step`](Self::step) instead of [`World::step`], and use the frame as usual.
/// 3. Send the [`packet`](Self::packet), if there is one.
///
/// The world's stubs are copies of the server's, with the same ids. Its dots, animals and actors are local. A
/// mirror allocates only when it is created.
#[derive(Debug)]
pub struct Mirror {
    settings: MirrorSettings,
    hello: Hello,
    components: Declared,
    connection: Connection,
    mismatch: Option<Mismatch>,
    clock: Clock,
    inbox: Inbox,
    uplink: Uplink,
    copies: Copies,
    fixtures: Fixtures,
    claims: Claims,
    event_numbers: Receiver,
    /// Pending events, each with its expiry time.
    events: VecDeque<(Happening, f64)>,
    /// The header of the last packet that was applied.
    header: Header,
    fill_ends_by: f64,
    /// Whether the server has begun a fill that the camera did not cause.
    must_cut: bool,
    /// Whether the world still has members from an earlier session.
    must_clear: bool,
    has_ever_joined: bool,
    totals: MirrorStats,
}

impl Mirror {
    /// Turns a world that has never been stepped into a mirror of a server's world. It must have the same city,
    /// vehicle classes and [`buildings`](throng::Config::buildings) as the server's. Its budgets limit how much
    /// is replicated to it. After this call, the world cannot be saved, snapshotted or recorded.
    pub fn new(world: &mut World, settings: MirrorSettings) -> Result<Self, NetError> {
        settings.check()?;
        Replica::make(world)?;
        let (budgets, capped) =
            (&world.config().budgets, |count: u32| count.min(u16::MAX.into()) as u16);
        let room = Room {
            stubs: [budgets.stubs.people, budgets.stubs.vehicles, budgets.occupants].map(capped),
            parked_cars: capped(budgets.parked_cars),
        };
        Ok(Self {
            settings,
            hello: Hello { prints: Prints::of(world), components: 0, room },
            components: Declared::default(),
            connection: Connection::Joining,
            mismatch: None,
            clock: Clock::default(),
            inbox: Inbox::new(room),
            uplink: Uplink::new(),
            copies: Copies::new(room),
            fixtures: Fixtures::new(room),
            claims: Claims::new(),
            event_numbers: Receiver::default(),
            events: VecDeque::with_capacity(MAX_EVENTS),
            header: Header::default(),
            fill_ends_by: 0.0,
            must_cut: false,
            must_clear: false,
            has_ever_joined: false,
            totals: MirrorStats::default(),
        })
    }

    /// Declares a stub component to receive, matching [`Replicator::declare`](crate::Replicator::declare) on
    /// the server. Call it before the first step.
    pub fn declare(&mut self, world: &World, component: &str) -> Result<(), NetError> {
        self.components.add(world, component, world.frame().number() > 0)?;
        self.hello.components = self.components.print();
        self.copies.make_room_for_values();
        Ok(())
    }

    /// Receives a packet from the server, which is applied when it is due. A late or duplicate packet is not an error.
    pub fn receive(&mut self, packet: &[u8]) -> Result<(), NetError> {
        self.totals.packets_received += 1;
        self.totals.bytes_received += packet.len() as u64;
        let taken = self.read(packet);
        self.totals.packets_malformed += u64::from(taken == Err(NetError::Malformed));
        taken
    }

    fn read(&mut self, packet: &[u8]) -> Result<(), NetError> {
        let (mut reader, kind) = Reader::new(packet)?;
        if kind == wire::REFUSAL {
            let refusal = Refusal::default().pass(&mut reader);
            reader.check()?;
            return self.take_refusal(refusal);
        }
        reader.require(kind == wire::DOWN);
        let mut header = Header::default();
        self.inbox.decode(reader, &mut header, &self.components, |_, _| {})?;
        if header.session != self.uplink.session || self.connection == Connection::Refused {
            return Ok(());
        }
        if self.inbox.acks().is_none() && !header.is_welcome {
            // The server is still sending to an earlier mirror's session, whose state this mirror lacks.
            self.rejoin();
        } else if self.inbox.put(&header, packet) {
            self.clock.receive(&header);
        } else {
            self.totals.packets_late += 1;
        }
        Ok(())
    }

    fn take_refusal(&mut self, refusal: Refusal) -> Result<(), NetError> {
        if refusal.session != self.uplink.session
            || (refusal.mismatch.is_none() && self.inbox.acks().is_none())
        {
            return Ok(());
        }
        self.rejoin();
        let Some(mismatch) = refusal.mismatch else { return Ok(()) };
        (self.connection, self.mismatch) = (Connection::Refused, Some(mismatch));
        Err(NetError::Mismatch(mismatch))
    }

    /// Clears the world in the next step, and joins again, for example after the transport has reconnected. A
    /// mirror does this automatically when the server has timed it out.
    pub fn rejoin(&mut self) {
        self.must_clear |= self.is_joined();
        (self.connection, self.mismatch, self.event_numbers) =
            (Connection::Joining, None, Receiver::default());
        self.uplink.begin_session();
        self.clock.forget_server();
        self.inbox.reset();
        self.copies.reset();
        self.fixtures.reset();
        self.claims.lose_all();
        self.events.clear();
    }

    /// Steps the world to the server's time, minus a short delay. The input must have exactly one observer, and
    /// the real time since the last step. Only the `SCREEN_FADED` gate is used. A rejected input changes
    /// nothing.
    ///
    /// Commands about actors, zones, lanes and cells affect only this world. `SetControl`, `DragOut` and
    /// `TakeParkedCar` start or end a [`Claim`], and `Report` moves a claimed stub. `Kill`, `GetOut` and
    /// `Stimulate` are sent to the server, which may reject them. All other commands are rejected locally.
    pub fn step<'w>(&mut self, world: &'w mut World, input: &Input) -> Result<Frame<'w>, NetError> {
        let mut replica = Replica::of(world)
            .filter(|it| self.components.are_of(it.world()))
            .ok_or(NetError::OtherWorld)?;
        replica.check(input)?;
        in_range("observers", input.observers.len() as u32, 1.0..=1.0)?;
        let mut observer = input.observers[0];
        self.clock.advance(input.dt_seconds);
        let dt_seconds = self.keep_time(&mut replica, input.dt_seconds);
        if observer.cut {
            self.uplink.count_cut();
        }
        observer.cut |= std::mem::take(&mut self.must_cut);
        if observer.cut {
            self.fill_ends_by = self.clock.local + MAX_FILL_SECONDS;
        }
        replica.set_range(self.header.range_m, self.is_filling());

        let mut input = *input;
        input.observers = std::slice::from_ref(&observer);
        input.gates &= Gates::SCREEN_FADED;
        (input.density_scale, input.range_scale) = (PerKind::both(1.0), PerKind::both(1.0));
        let real_seconds = std::mem::replace(&mut input.dt_seconds, dt_seconds);
        replica.world_mut().begin(&input)?;
        replica.world_mut().run_through(Phase::CompleteTokens)?;
        self.follow_server(&mut replica);
        self.answer(&mut replica, &observer, real_seconds);
        Ok(world.end()?)
    }

    /// Starts or clears the world as needed, and returns the step length.
    fn keep_time(&mut self, replica: &mut Replica, real_seconds: f64) -> f64 {
        let (world, delay_seconds) = (replica.world(), f64::from(self.settings.delay_seconds));
        let (shown, max_seconds) =
            (world.frame().time_seconds(), world.config().limits.max_step_seconds.into());
        if self.is_joined() {
            match self.clock.step_seconds(shown, real_seconds, delay_seconds, max_seconds) {
                Some(seconds) => return seconds,
                None => self.rejoin(),
            }
        }
        if std::mem::take(&mut self.must_clear) {
            replica.clear();
        }
        if let Some(first) = self
            .inbox
            .first_header(&self.components)
            .filter(|_| self.connection == Connection::Joining)
            && replica.start(self.clock.start_seconds(real_seconds, delay_seconds))
        {
            // Out-of-range conditions are ignored, as if the packet were lost.
            first.conditions.iter().for_each(|conditions| _ = replica.set_conditions(conditions));
            (self.header, self.has_ever_joined) = (Header { is_filling: true, ..first }, true);
            (self.connection, self.fill_ends_by) =
                (Connection::Filling, self.clock.local + MAX_FILL_SECONDS);
            return 0.0;
        }
        // Keep stepping, so that members from an earlier session can despawn.
        if self.has_ever_joined { real_seconds } else { 0.0 }
    }

    fn follow_server(&mut self, replica: &mut Replica) {
        let shown = replica.world().frame().time_seconds();
        self.claims.begin_frame();
        replica.take_commands(|replica, command| {
            let request = self.claims.take(replica, &mut self.copies, command, self.connection);
            self.totals.commands_dropped +=
                u32::from(request.is_some_and(|it| !self.uplink.requests.push(it)));
        });
        if !self.is_joined() {
            return;
        }
        let was_filling = self.header.is_filling || self.is_filling();
        while self.inbox.take_due(
            Tick::count(shown),
            &mut self.header,
            &self.components,
            |header, item| match item {
                Item::Fixture(slot, fixture) => self.fixtures.set(slot, fixture, replica),
                Item::Stub(message) => self.copies.take(message, Tick(header.time as u32), replica),
            },
        ) {
            let header = &self.header;
            header.conditions.iter().for_each(|conditions| _ = replica.set_conditions(conditions));
            self.uplink.requests.acknowledge(header.expected_request);
            self.claims.apply_answers(&header.answers, replica, &mut self.copies);
            let new = self
                .event_numbers
                .take(header.first_event, &header.events)
                .iter()
                .take(MAX_EVENTS - self.events.len());
            self.events.extend(new.map(|&event| (event, shown + EVENT_SECONDS)));
        }
        self.must_cut = self.header.is_filling && !was_filling;
        let silent_seconds = shown - self.header.time as f64 / Tick::PER_SECOND;
        let moment = Moment {
            time: Tick::at(shown),
            stalled_seconds: (silent_seconds - STALL_SECONDS) as f32,
        };
        self.copies.update(replica, &self.components, moment, self.is_filling());
        self.fixtures.update(replica, Tick::at(shown), self.is_filling());
        self.claims.update(replica, &mut self.copies);
        self.events.retain(|(event, until)| !replica.tell(event) && shown < *until);
        self.connection = match () {
            () if self.is_filling() || replica.world().frame().stats().filling => {
                Connection::Filling
            }
            () if self.clock.silent_seconds() > STALL_SECONDS => Connection::Stalled,
            () => Connection::Live,
        };
    }

    fn answer(&mut self, replica: &mut Replica, observer: &Observer, real_seconds: f64) {
        let is_urgent = self.claims.take_changed() || observer.cut;
        if !self.uplink.is_due(real_seconds, self.settings.packets_per_second, is_urgent)
            || self.connection == Connection::Refused
        {
            return self.uplink.send_nothing();
        }
        let time = self.is_joined().then(|| Tick::at(replica.world().frame().time_seconds()));
        let hello = self.inbox.acks().is_none().then_some(&self.hello);
        self.uplink.write(hello, observer, |up| {
            (up.acks, up.expected_event, up.time) =
                (self.inbox.acks(), self.event_numbers.expected, time);
            up.wishes = self.claims.wishes(replica);
        });
    }

    fn is_joined(&self) -> bool {
        !matches!(self.connection, Connection::Joining | Connection::Refused)
    }

    /// Whether some stubs of a fill have not arrived yet.
    fn is_filling(&self) -> bool {
        let is_awaited = self.header.is_filling || self.header.cuts != self.uplink.cuts;
        self.is_joined() && is_awaited && self.clock.local < self.fill_ends_by
    }

    /// The packet that the last step wrote for the server, if any.
    pub fn packet(&self) -> Option<&[u8]> {
        self.uplink.packet()
    }

    /// The state of the connection.
    pub fn connection(&self) -> Connection {
        self.connection
    }

    /// Why the server rejected this client, if it did.
    pub fn mismatch(&self) -> Option<Mismatch> {
        self.mismatch
    }

    /// The stubs that this client owns or has requested. A refused or lost claim is listed for one frame.
    pub fn claims(&self) -> &[Claim] {
        self.claims.listed()
    }

    /// The mirror's statistics.
    pub fn stats(&self) -> MirrorStats {
        let (stubs, stubs_waiting) = self.copies.counts();
        MirrorStats {
            stubs,
            stubs_waiting,
            is_misplaced: self.is_joined() && self.header.is_misplaced,
            ..self.totals
        }
    }
}
