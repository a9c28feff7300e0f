//! A client's packet. Each has the client's whole state, so only the latest matters.

use glam::Vec3;
use throng::{Interior, Locomotion};

use super::{List, Wire};
use crate::MAX_CLAIMS;
use crate::course::Tick;
use crate::reliable::MAX_PER_PACKET;

/// The width of the cut counter.
pub(crate) const CUT_BITS: u32 = 6;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Up {
    pub number: u16,
    pub acks: Option<Acks>,
    pub expected_event: u16,
    /// The server's time that the client shows, once it has one.
    pub time: Option<Tick>,
    pub camera: Camera,
    /// All the claims that the client holds or requests. A claim that is no longer listed is released.
    pub wishes: List<Wish, MAX_CLAIMS>,
    pub first_request: u16,
    pub requests: List<Request, MAX_PER_PACKET>,
}

/// The server's packets that have arrived in time.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Acks {
    pub latest: u16,
    /// Bit n stands for the packet n before the latest.
    pub mask: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Camera {
    pub body: Report,
    /// Relative to the body's position.
    pub eye: Vec3,
    pub view_m: u16,
    pub altitude_m: u16,
    /// In tenths of a metre.
    pub size_dm: [u8; 2],
    pub interior: Interior,
    pub locomotion: Locomotion,
    pub cuts: u8,
}

/// The pose and velocity of something that a client moves.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Report {
    pub position: Vec3,
    pub velocity: Vec3,
    pub heading: u16,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Action {
    #[default]
    Take,
    DragOut,
    TakeParked,
}

/// The target of a claim. The number distinguishes it from an earlier claim to the same target.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Ask {
    pub number: u8,
    pub action: Action,
    /// The id of a stub, or of a parked car.
    pub target: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Wish {
    pub ask: Ask,
    pub report: Option<Report>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Deed {
    #[default]
    Stimulate,
    Kill,
    GetOut,
}

/// A command for the server's world.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Request {
    pub deed: Deed,
    /// The id of the stub, or of a stimulus's source.
    pub stub: u64,
    /// The kind of the stimulus, or how many get out.
    pub number: u16,
    pub position: Vec3,
    pub radius_m: f32,
    pub seconds: f32,
    pub needs_sight: bool,
}

impl Up {
    pub fn pass(self, wire: &mut impl Wire) -> Self {
        Self {
            number: wire.uint(self.number, 16),
            acks: wire.option(self.acks, |wire, it| Acks {
                latest: wire.uint(it.latest, 16),
                mask: wire.bits(it.mask, 64),
            }),
            expected_event: wire.uint(self.expected_event, 16),
            time: wire.option(self.time, |wire, it| Tick(wire.uint(it.0, 32))),
            camera: self.camera.pass(wire),
            wishes: wire.list(self.wishes, |wire, it| it.pass(wire)),
            first_request: wire.uint(self.first_request, 16),
            requests: wire.list(self.requests, |wire, it| it.pass(wire)),
        }
    }
}

impl Camera {
    fn pass(self, wire: &mut impl Wire) -> Self {
        Self {
            body: self.body.pass(wire),
            eye: wire.vector(self.eye),
            view_m: wire.uint(self.view_m, 16),
            altitude_m: wire.groups(self.altitude_m, 6),
            size_dm: self.size_dm.map(|it| wire.uint(it, 8)),
            interior: wire
                .choice(self.interior, &[Interior::Outdoors, Interior::Shallow, Interior::Deep]),
            locomotion: wire.choice(
                self.locomotion,
                &[Locomotion::Walking, Locomotion::Driving, Locomotion::Flying],
            ),
            cuts: wire.uint(self.cuts, CUT_BITS),
        }
    }
}

impl Report {
    fn pass(self, wire: &mut impl Wire) -> Self {
        Self {
            position: wire.point(self.position),
            velocity: wire.vector(self.velocity),
            heading: wire.uint(self.heading, 16),
        }
    }
}

impl Wish {
    fn pass(self, wire: &mut impl Wire) -> Self {
        let ask = Ask {
            number: wire.uint(self.ask.number, 8),
            action: wire
                .choice(self.ask.action, &[Action::Take, Action::DragOut, Action::TakeParked]),
            target: wire.id(self.ask.target),
        };
        Self { ask, report: wire.option(self.report, |wire, it| it.pass(wire)) }
    }
}

impl Request {
    fn pass(self, wire: &mut impl Wire) -> Self {
        let deed = wire.choice(self.deed, &[Deed::Stimulate, Deed::Kill, Deed::GetOut]);
        let request =
            Self { deed, stub: wire.id(self.stub), number: wire.groups(self.number, 4), ..self };
        if deed != Deed::Stimulate {
            return request;
        }
        Self {
            position: wire.point(self.position),
            radius_m: wire.float(self.radius_m, f32::MAX),
            seconds: wire.float(self.seconds, f32::MAX),
            needs_sight: wire.flag(self.needs_sight),
            ..request
        }
    }
}
