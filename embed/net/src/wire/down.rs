//! A server's packet: a header, then changes to fixtures, then changes to stubs.

use std::mem::discriminant;

use glam::IVec3;
use throng::city::LaneId;
use throng::replica::{Conditions, Happening, HappeningKind};
use throng::{Light, PerKind, StubId, TargetKind};

use super::up::CUT_BITS;
use super::{List, MAX_COORDINATE_M, Wire};
use crate::MAX_CLAIMS;
use crate::reliable::MAX_PER_PACKET;

/// Ranges are sent in steps of this.
const RANGE_STEP_M: f32 = 4.0;
const MAX_RANGE_M: f32 = 16_000.0;

/// The state of a client's claim to a stub.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum ClaimState {
    /// The server has not answered yet. The client moves the stub meanwhile.
    #[default]
    Asked,
    /// The client owns the stub.
    Granted,
    /// Another client was first, or this client may not have the stub. It glides back to its position on the server.
    Refused,
    /// The client owned the stub, but the server has taken it back or it has despawned.
    Lost,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Answer {
    pub number: u8,
    pub state: ClaimState,
    /// The stub that a parked car has become.
    pub id: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Header {
    pub session: u8,
    pub number: u16,
    /// The full time in [ticks](crate::course::Tick), without wrapping.
    pub time: u64,
    pub is_paused: bool,
    /// Whether the client has not acknowledged any packet yet. A mirror starts only from such a packet.
    pub is_welcome: bool,
    /// The client's latest cut that the server has acted on, and whether stubs are still to come.
    pub cuts: u8,
    pub is_filling: bool,
    /// Whether the server rejected the client's latest position.
    pub is_misplaced: bool,
    pub expected_request: u16,
    pub range_m: PerKind<f32>,
    /// What the packet's positions are relative to, in metres.
    pub origin: IVec3,
    /// The number of bits in a stub's slot index.
    pub slot_bits: u32,
    pub conditions: Option<Conditions>,
    pub answers: List<Answer, MAX_CLAIMS>,
    pub first_event: u16,
    pub events: List<Happening, MAX_PER_PACKET>,
}

impl Header {
    pub fn pass(&mut self, wire: &mut impl Wire) {
        self.session = wire.uint(self.session, 8);
        self.number = wire.uint(self.number, 16);
        self.time = wire.groups(self.time, 15);
        wire.require(self.time < 1 << 44);
        self.is_paused = wire.flag(self.is_paused);
        self.is_welcome = wire.flag(self.is_welcome);
        self.cuts = wire.uint(self.cuts, CUT_BITS);
        self.is_filling = wire.flag(self.is_filling);
        self.is_misplaced = wire.flag(self.is_misplaced);
        self.expected_request = wire.groups(self.expected_request, 4);
        self.range_m = PerKind::from_fn(|kind| {
            let steps = wire.groups((self.range_m[kind].min(MAX_RANGE_M) / RANGE_STEP_M) as u16, 7);
            (f32::from(steps) * RANGE_STEP_M).min(MAX_RANGE_M)
        });
        self.origin = IVec3::new(
            wire.either(self.origin.x, 15, 21),
            wire.either(self.origin.y, 15, 21),
            wire.either(self.origin.z, 4, 21),
        );
        self.slot_bits = wire.uint(self.slot_bits, 4);
        self.conditions = wire.option(self.conditions, pass_conditions);
        self.answers = wire.list(self.answers, |wire, it| Answer {
            number: wire.uint(it.number, 8),
            state: wire.choice(
                it.state,
                &[ClaimState::Asked, ClaimState::Granted, ClaimState::Refused, ClaimState::Lost],
            ),
            id: wire.option(it.id, Wire::id),
        });
        self.events = wire.list(self.events, pass_event);
        if !self.events.is_empty() {
            self.first_event = wire.uint(self.first_event, 16);
        }
    }
}

fn pass_conditions(wire: &mut impl Wire, mut conditions: Conditions) -> Conditions {
    let Conditions { hour, day_speed, per_km, signals } = &mut conditions;
    let times = [
        &mut signals.green_seconds,
        &mut signals.walk_seconds,
        &mut signals.amber_seconds,
        &mut signals.all_red_seconds,
    ];
    for number in
        [hour, day_speed, &mut per_km.people, &mut per_km.vehicles].into_iter().chain(times)
    {
        *number = wire.float(*number, f32::MAX);
    }
    conditions
}

fn pass_event(wire: &mut impl Wire, mut event: Happening) -> Happening {
    event.kind = wire.choice(event.kind, &HappeningKind::ALL);
    event.stub = StubId(wire.id(event.stub.0));
    if event.kind != HappeningKind::Horn {
        event.other = wire.id(event.other);
    }
    if event.kind == HappeningKind::Contact {
        event.other_kind = wire.choice(
            event.other_kind,
            &[TargetKind::None, TargetKind::Observer, TargetKind::Body, TargetKind::Stub],
        );
        event.point = event.point.map(|part| wire.float(part, 2.0 * MAX_COORDINATE_M));
        event.closing_mps = wire.float(event.closing_mps, 1.0e4);
    }
    event
}

/// A replicated object that is not a stub.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Fixture {
    /// The slot is empty.
    #[default]
    None,
    ParkedCar {
        id: u64,
        look: u16,
    },
    /// A signal that the server's host has set.
    Signal {
        junction: u64,
        group: u8,
        light: Light,
    },
    ClosedLane(LaneId),
    /// A zone whose density multipliers the server's host has set.
    Zone {
        zone: u16,
        density: PerKind<f32>,
    },
}

impl Fixture {
    pub const MAX_BYTES: usize = 14;

    /// Writes or reads the fixture with its slot.
    pub fn pass(self, wire: &mut impl Wire, slot: u16) -> (u16, Self) {
        let blanks = [
            Self::None,
            Self::ParkedCar { id: 0, look: 0 },
            Self::Signal { junction: 0, group: 0, light: Light::Red },
            Self::ClosedLane(LaneId::from_bits(0)),
            Self::Zone { zone: 0, density: PerKind::default() },
        ];
        let slot = wire.uint(slot, 12);
        let kind = wire.choice(discriminant(&self), &blanks.each_ref().map(discriminant));
        // A reader's own value is of no use, so it starts from a blank of the kind that it has read.
        let own = [self].into_iter().chain(blanks).find(|it| discriminant(it) == kind);
        let fixture = match own.unwrap_or_default() {
            Self::None => Self::None,
            Self::ParkedCar { id, look } => Self::ParkedCar {
                id: wire.bits(id >> 8, 32) << 8 | wire.bits(id, 5),
                look: wire.uint(look, 16),
            },
            Self::Signal { junction, group, light } => Self::Signal {
                junction: wire.groups(junction, 16),
                group: wire.uint(group, 8),
                light: wire.choice(light, &[Light::Red, Light::Amber, Light::Green]),
            },
            Self::ClosedLane(lane) => {
                Self::ClosedLane(LaneId::from_bits(wire.uint(lane.to_bits(), 32)))
            }
            Self::Zone { zone, density } => Self::Zone {
                zone: wire.uint(zone, 16),
                density: PerKind::from_fn(|kind| wire.float(density[kind], f32::MAX)),
            },
        };
        (slot, fixture)
    }
}
