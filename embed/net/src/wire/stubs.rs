//! The message that updates one stub on a client. It holds no deltas from earlier messages, so any message may be lost.

use glam::IVec3;
use throng::replica::{Details, Identity, OnLine};
use throng::{Lights, Priority, Reason, StubId};

use super::down::Header;
use super::{MAX_COORDINATE_M, Wire};
use crate::components::{self, Declared, Values};
use crate::course::{Course, UNITS_PER_M};

/// A coarse position drops this many low bits of a fine position.
const COARSE_SHIFT: u32 = 3;

bitflags::bitflags! {
    /// The parts that a message contains. Every message also has the stub's activity, unless it is `GONE`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Parts: u8 {
        const COURSE = 1;
        /// Sent with all the other parts, and resets the slot.
        const IDENTITY = 1 << 1;
        const DETAILS = 1 << 2;
        const COMPONENTS = 1 << 3;
        const GONE = 1 << 4;
        /// Not encoded, but makes a message due.
        const ACTIVITY = 1 << 5;
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Message {
    pub slot: u16,
    pub parts: Parts,
    pub activity: u8,
    pub course: Course,
    /// The slot of the vehicle that the course is relative to.
    pub vehicle: Option<u16>,
    pub identity: Identity,
    /// Whether it spawns or despawns even in plain view, as it did on the server.
    pub is_forced: bool,
    /// An index into [`Reason::ALL`].
    pub reason: u8,
    pub details: Details,
    pub line: OnLine,
    pub values: Values,
}

impl Message {
    pub const MAX_BYTES: usize = 72 + components::MAX_BYTES;

    /// Writes or reads the message. The fields of absent parts are unchanged.
    #[inline]
    pub fn pass(&mut self, wire: &mut impl Wire, header: &Header, components: &Declared) {
        self.slot = wire.uint(self.slot, header.slot_bits);
        let is_usual = wire.flag(self.parts - Parts::ACTIVITY == Parts::COURSE);
        self.parts = if is_usual {
            Parts::COURSE
        } else {
            Parts::from_bits_retain(wire.uint(self.parts.bits(), 5))
        };
        if self.parts.contains(Parts::GONE) {
            self.is_forced = wire.flag(self.is_forced);
            self.reason = if wire.flag(self.reason != 0) { wire.uint(self.reason, 4) } else { 0 };
            return wire.require(usize::from(self.reason) < Reason::ALL.len());
        }
        self.activity = wire.uint(self.activity, 4);
        if self.parts.contains(Parts::COURSE) {
            self.pass_course(wire, header);
        }
        if self.parts.contains(Parts::IDENTITY) {
            wire.require(self.parts.contains(Parts::COURSE));
            let Identity { id, look, archetype } = self.identity;
            self.identity = Identity {
                id: StubId(wire.id(id.0)),
                look: wire.uint(look, 16),
                archetype: wire.groups(archetype, 3),
            };
            self.is_forced = wire.flag(self.is_forced);
        }
        if self.parts.contains(Parts::DETAILS) {
            self.pass_details(wire);
        }
        if self.parts.contains(Parts::COMPONENTS) {
            components.pass(wire, &mut self.values);
        }
    }

    #[inline]
    fn pass_course(&mut self, wire: &mut impl Wire, header: &Header) {
        let course = &mut self.course;
        course.is_vehicle = wire.flag(course.is_vehicle);
        course.is_fine = wire.flag(course.is_fine);
        let may_ride = course.is_fine && !course.is_vehicle;
        self.vehicle = may_ride
            .then(|| wire.option(self.vehicle, |wire, slot| wire.uint(slot, header.slot_bits)))
            .flatten();
        let (origin, shift, usual_bits) = match (self.vehicle, course.is_fine) {
            (Some(_), _) => (IVec3::ZERO, 0, 8),
            (None, true) => (header.origin * UNITS_PER_M as i32, 0, 13),
            (None, false) => (header.origin * UNITS_PER_M as i32, COARSE_SHIFT, 13),
        };
        let way = (course.start.wrapping_sub(origin).wrapping_add(IVec3::splat((1 << shift) >> 1)))
            >> shift;
        let is_level = |wire: &mut _| !Wire::flag(wire, way.z != 0);
        let way = IVec3::new(
            wire.either(way.x, usual_bits, 24),
            wire.either(way.y, usual_bits, 24),
            if is_level(wire) { 0 } else { wire.either(way.z, 7, 24) },
        );
        course.start = origin + (way << shift);
        wire.require(
            course.start.abs().max_element() as f32 <= (MAX_COORDINATE_M + 1.0) * UNITS_PER_M,
        );

        let angle_bits = 7 + u32::from(course.is_fine) + 2 * u32::from(course.is_vehicle);
        let faces_aside = wire.flag(course.heading != course.bearing);
        let mut angle = |turns: u16| {
            (wire.bits(
                (u64::from(turns) + (1 << (15 - angle_bits))) >> (16 - angle_bits),
                angle_bits,
            ) << (16 - angle_bits)) as u16
        };
        course.bearing = angle(course.bearing);
        course.heading = if faces_aside { angle(course.heading) } else { course.bearing };

        let speed_bits = if course.is_vehicle { 9 } else { 6 };
        course.speed = match wire.flag(course.speed != 0) {
            true if wire.flag(course.speed >> speed_bits != 0) => {
                wire.uint(course.speed.min((1 << 15) - 1), 15)
            }
            true => wire.uint(course.speed, speed_bits),
            false => 0,
        };
        course.acceleration =
            if course.is_vehicle { wire.rare(course.acceleration.into(), 7) as i8 } else { 0 };
        let is_moving = course.speed != 0;
        course.bend =
            if course.is_vehicle && is_moving { wire.rare(course.bend.into(), 8) as i8 } else { 0 };
        course.climb = if is_moving { wire.rare(course.climb.into(), 8) as i8 } else { 0 };
    }

    fn pass_details(&mut self, wire: &mut impl Wire) {
        let details = &mut self.details;
        details.priority = wire.choice(
            details.priority,
            &[Priority::Background, Priority::Community, Priority::Quest, Priority::Story],
        );
        details.lights = Lights::from_bits_truncate(wire.uint(details.lights.bits(), 5));
        details.occupants = wire.groups(details.occupants, 2);
        details.is_on_line = wire.flag(details.is_on_line);
        if details.is_on_line {
            let OnLine { run, trip, metres } = self.line;
            self.line = OnLine {
                run: wire.groups(run, 8),
                trip: wire.groups(trip, 8),
                metres: wire.uint(metres, 18),
            };
            wire.require(self.line.trip < 1 << 40);
        }
    }
}
