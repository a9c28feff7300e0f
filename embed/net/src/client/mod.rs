//! The client's end.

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

/// With no news for this long, a mirror is stalled.
const STALL_SECONDS: f64 = 1.0;
/// A fill ends after this long, even if the server has not said so.
const MAX_FILL_SECONDS: f64 = 6.0;
/// An event waits this long for its stub, and so many may wait.
const EVENT_SECONDS: f64 = 0.5;
const MAX_EVENTS: usize = 256;

/// How a mirror stands with its server.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum Connection {
    /// The server has yet to answer. The world is empty.
    #[default]
    Joining,
    /// The streets are filling, after it joined or cut or the server was reset. Members appear in plain view, so keep the screen covered.
    Filling,
    /// All is well.
    Live,
    /// Nothing has come for a second. Stubs ease to a stop, and catch up when packets come again.
    Stalled,
    /// The server has refused it: see [`Mirror::mismatch`].
    Refused,
}

/// A mirror's figures. Totals run from when it was made.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct MirrorStats {
    /// The payload that it has been given.
    pub bytes_received: u64,
    /// The packets that it has been given.
    pub packets_received: u64,
    /// Those that could not be read.
    pub packets_malformed: u64,
    /// Those that came twice, or too late to be used. If they are many, raise [`MirrorSettings::delay_seconds`].
    pub packets_late: u64,
    /// The stubs that it has been told of.
    pub stubs: u32,
    /// Those of them that wait to appear, as that would be seen, or for room.
    pub stubs_waiting: u32,
    /// Its commands that were dropped, as 64 were waiting to be sent.
    pub commands_dropped: u32,
    /// Whether the server does not believe where its camera is.
    pub is_misplaced: bool,
}

/// Turns a server's packets into a world. In every frame:
///
/// 1. [`receive`](Self::receive) each packet that has arrived.
/// 2. [`step`](Self::step) in place of [`World::step`], and use the frame as usual.
/// 3. Send the [`packet`](Self::packet), if there is one.
///
/// The world's stubs are copies of the server's, with its ids. Its dots, animals and actors are its own.
/// It allocates only when it is made.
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
    /// Each with the time at which it is given up.
    events: VecDeque<(Happening, f64)>,
    /// The header of the last packet that was applied.
    header: Header,
    fill_ends_by: f64,
    /// Whether the server has begun a fill that the camera did not cause.
    must_cut: bool,
    /// Whether the world has anything left of an earlier session.
    must_clear: bool,
    has_ever_joined: bool,
    totals: MirrorStats,
}

impl Mirror {
    /// Makes a world that has never been stepped show a server's. It must have the server's city, vehicle
    /// classes and [`buildings`](throng::Config::buildings). Its budgets say how much it has room for.
    /// From now on it cannot be saved, snapshotted or recorded.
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

    /// Takes a component of stubs from the server, as [`Replicator::declare`](crate::Replicator::declare)
    /// sends it. Call it before the first step.
    pub fn declare(&mut self, world: &World, component: &str) -> Result<(), NetError> {
        self.components.add(world, component, world.frame().number() > 0)?;
        self.hello.components = self.components.print();
        self.copies.make_room_for_values();
        Ok(())
    }

    /// Takes a packet from the server. It is shown when its time comes. One that is late or doubled is no error.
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
            // The server takes this for an earlier mirror, which knew more.
            self.rejoin();
        } else if self.inbox.put(&header, packet) {
            self.clock.hear(&header);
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

    /// Empties the world in the next step, and joins afresh: after the transport has reconnected, say.
    /// A mirror does this by itself when its server has timed it out.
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

    /// Steps the world to the server's time, a little late. The input has exactly one observer, and the
    /// real time since the last step. Of its gates only `SCREEN_FADED` counts. An input that is refused
    /// changes nothing.
    ///
    /// Commands about actors, zones, lanes and cells act on this world alone. `SetControl`, `DragOut` and
    /// `TakeParkedCar` make or end a [`Claim`], and `Report` moves what is claimed. `Kill`, `GetOut` and
    /// `Stimulate` go to the server, which may refuse them. Any other is refused here.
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

    /// Starts or clears the world as needed, and gives the time to step it by.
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
            // What is out of range is as good as lost.
            first.conditions.iter().for_each(|conditions| _ = replica.set_conditions(conditions));
            (self.header, self.has_ever_joined) = (Header { is_filling: true, ..first }, true);
            (self.connection, self.fill_ends_by) =
                (Connection::Filling, self.clock.local + MAX_FILL_SECONDS);
            return 0.0;
        }
        // What is left of an earlier session needs time to go.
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
            self.claims.hear(&header.answers, replica, &mut self.copies);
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
        self.copies.tend(replica, &self.components, moment, self.is_filling());
        self.fixtures.tend(replica, Tick::at(shown), self.is_filling());
        self.claims.tend(replica, &mut self.copies);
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
        let is_urgent = self.claims.take_news() || observer.cut;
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

    /// Whether stubs of a fill are still to come.
    fn is_filling(&self) -> bool {
        let is_awaited = self.header.is_filling || self.header.cuts != self.uplink.cuts;
        self.is_joined() && is_awaited && self.clock.local < self.fill_ends_by
    }

    /// What the last step has for the server.
    pub fn packet(&self) -> Option<&[u8]> {
        self.uplink.packet()
    }

    /// How it stands with its server.
    pub fn connection(&self) -> Connection {
        self.connection
    }

    /// Why the server has refused it, if it has.
    pub fn mismatch(&self) -> Option<Mismatch> {
        self.mismatch
    }

    /// What it owns or has asked for. A claim that is refused or lost is listed for one frame.
    pub fn claims(&self) -> &[Claim] {
        self.claims.listed()
    }

    /// Its figures.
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
