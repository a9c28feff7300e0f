//! The state replicated to one client since it joined, and the writing of its packets.

use glam::Vec3;
use throng::PerKind;
use throng::replica::{Happening, Range, Source};

use super::delivery::Delivery;
use super::fixtures::Fixtures;
use super::news::News;
use super::stats::ClientStats;
use super::stubs::Known;
use super::viewpoint::Viewpoint;
use crate::components::Declared;
use crate::course::Tick;
use crate::reliable::{Receiver, Sender};
use crate::wire::down::{Answer, Header};
use crate::wire::greeting::Room;
use crate::wire::up::Up;
use crate::wire::{self, List, Packet};
use crate::{MAX_CLAIMS, Rules};

/// Events beyond this range are not sent, and events older than `EVENT_SECONDS` are dropped.
const EVENT_RANGE_M: f32 = 150.0;
const EVENT_SECONDS: f64 = 1.0;
const CONDITIONS_EVERY_SECONDS: f64 = 1.0;
const FIXTURES_EVERY_SECONDS: f64 = 0.2;
/// A fill that takes longer continues as normal replication, in which nothing pops.
const MAX_FILL_SECONDS: f64 = 5.0;
/// Unused bandwidth accumulates for up to this long.
const SAVED_SECONDS: f32 = 0.25;

/// The inputs to one update of a client.
pub(super) struct Turn<'a> {
    pub source: Source<'a>,
    pub news: &'a News,
    pub components: &'a Declared,
    pub rules: &'a Rules,
    pub viewpoint: &'a Viewpoint,
    /// The ranges, and whether the world is filling them. `None` while the client is silent or has no observer.
    pub ranges: Option<(PerKind<Range>, bool)>,
    pub period: f32,
}

#[derive(Debug)]
pub(super) struct Session {
    pub number: u8,
    pub stubs: Known,
    pub requests: Receiver,
    fixtures: Fixtures,
    delivery: Delivery,
    events: Sender<(Happening, f64)>,
    credit_bytes: f32,
    last_turn: f64,
    conditions_due: f64,
    fixtures_due: f64,
    fill_began: Option<f64>,
    /// Whether all the stubs of the fill have been listed.
    is_fill_listed: bool,
}

impl Session {
    pub fn new(max_stubs: usize) -> Self {
        Self {
            number: 0,
            stubs: Known::new(max_stubs),
            requests: Receiver::default(),
            fixtures: Fixtures::new(),
            delivery: Delivery::new(),
            events: Sender::new(),
            credit_bytes: 0.0,
            last_turn: 0.0,
            conditions_due: 0.0,
            fixtures_due: 0.0,
            fill_began: None,
            is_fill_listed: false,
        }
    }

    pub fn start(&mut self, number: u8, room: Room, now: f64) {
        (self.number, self.requests, self.delivery) =
            (number, Receiver::default(), Delivery::new());
        (self.credit_bytes, self.last_turn) = (0.0, now);
        self.stubs.reset(room);
        self.fixtures.reset(room);
        self.events.reset();
    }

    pub fn begin_fill(&mut self, now: f64) {
        (self.fill_began, self.is_fill_listed) = (Some(now), false);
    }

    pub fn acknowledge(&mut self, up: &Up) {
        up.acks.into_iter().for_each(|acks| self.delivery.acknowledge(acks));
        self.events.acknowledge(up.expected_event);
    }

    pub fn note_happenings(&mut self, news: &News, eye: Vec3) {
        self.events.drop_while(|&(_, at)| news.now - at > EVENT_SECONDS);
        for (happening, _) in news
            .happenings
            .iter()
            .filter(|it| it.1.distance_squared(eye) < EVENT_RANGE_M * EVENT_RANGE_M)
        {
            self.events.push((*happening, news.now));
        }
    }

    /// Writes an update's packets, and returns their number. There is always at least one, for the client's clock.
    pub fn write(
        &mut self,
        turn: &Turn,
        answers: List<Answer, MAX_CLAIMS>,
        packets: &mut [Packet],
    ) -> usize {
        let Rules { bytes_per_second, fill_bytes_per_second, .. } = *turn.rules;
        let rate = if self.fill_began.is_some() {
            fill_bytes_per_second.max(bytes_per_second)
        } else {
            bytes_per_second
        } as f32;
        let seconds =
            (turn.news.now - std::mem::replace(&mut self.last_turn, turn.news.now)) as f32;
        self.credit_bytes = (self.credit_bytes + rate * seconds)
            .clamp(-rate, rate * SAVED_SECONDS.max(turn.period));
        self.survey(turn);
        let (mut header, mut count) = (self.header(turn, answers), 0);
        for packet in packets {
            let (number, max_bytes) = (self.delivery.next_number(), self.credit_bytes as usize);
            header.number = number as u16;
            packet.write(wire::DOWN, |writer| {
                header.pass(writer);
                // Fixtures must not starve the stubs.
                self.fixtures.write(
                    writer,
                    number,
                    if self.stubs.has_due() { max_bytes / 2 } else { max_bytes },
                );
                self.stubs.write(writer, (&header, number), max_bytes, turn);
            });
            (self.credit_bytes, count) =
                (self.credit_bytes - packet.bytes().len() as f32, count + 1);
            (header.conditions, header.events) = (None, List::default());
            if self.credit_bytes < 100.0 || !(self.stubs.has_due() || self.fixtures.has_due()) {
                break;
            }
        }
        count
    }

    fn survey(&mut self, turn: &Turn) {
        let Some((ranges, is_world_filling)) = turn.ranges else {
            self.stubs.skip_turn();
            return self.fixtures.skip_turn();
        };
        // The world also starts fills by itself, after a reset or a load.
        if is_world_filling && self.is_fill_listed {
            self.begin_fill(turn.news.now);
        }
        let (now, is_listing_fill) =
            (turn.news.now, self.fill_began.is_some() && !self.is_fill_listed);
        self.stubs.survey(
            turn,
            &ranges,
            &self.delivery,
            [self.fill_began.is_some(), is_listing_fill],
        );
        if now >= self.fixtures_due || self.fill_began.is_some() {
            self.fixtures.survey(turn, self.stubs.range_m.vehicles, &self.delivery);
            self.fixtures_due = now + FIXTURES_EVERY_SECONDS;
        }
        self.is_fill_listed |= !is_world_filling;
        let has_all = self.is_fill_listed
            && !self.stubs.awaits_fill()
            && !self.fixtures.awaits_fill(is_listing_fill);
        self.fill_began.take_if(|began| has_all || now - *began > MAX_FILL_SECONDS);
    }

    fn header(&mut self, turn: &Turn, answers: List<Answer, MAX_CLAIMS>) -> Header {
        let (news, is_welcome) = (turn.news, !self.delivery.has_any_arrived());
        let has_conditions = is_welcome || news.now >= self.conditions_due;
        if has_conditions {
            self.conditions_due = news.now + CONDITIONS_EVERY_SECONDS;
        }
        let (first_event, events) = self.events.batch();
        Header {
            session: self.number,
            number: 0,
            time: Tick::count(news.seconds),
            is_paused: news.is_paused,
            is_welcome,
            cuts: turn.viewpoint.cuts,
            is_filling: self.fill_began.is_some(),
            is_misplaced: turn.viewpoint.is_misplaced,
            expected_request: self.requests.expected,
            range_m: self.stubs.range_m,
            origin: turn.viewpoint.eye.round().as_ivec3(),
            slot_bits: self.stubs.slot_bits(),
            conditions: has_conditions.then_some(news.conditions),
            answers,
            first_event,
            events: events.map(|it| it.0).collect(),
        }
    }

    pub fn describe(&self, totals: ClientStats) -> ClientStats {
        let (stubs, backlog) = self.stubs.counts();
        ClientStats {
            stubs,
            backlog,
            range_m: self.stubs.range_m,
            is_joined: true,
            is_filling: self.fill_began.is_some(),
            ..totals
        }
    }
}
