//! The 2D boxes of vehicles and bodies, for stubs that move freely among them.

use glam::{DVec2, DVec3, Vec2, Vec3Swizzles};
use throng_layouts::{Location, set_bits};

use super::Lookout;
use crate::base::api::instances::radians;
use crate::city::rules::{LARGEST_M, Strip};
use crate::city::segment;
use crate::state::Context;
use crate::state::parked_cars::ParkedCars;
use crate::state::stubs::tiles::Slot;
use crate::state::stubs::trains::Train;
use crate::state::view::Solid;
use crate::state::view::bodies::MAX_PERSON_HALF_M;
use crate::{Handle, Kind, ParkedCar};
use glam::Vec3;

/// Half the width of a person in collision tests.
const TORSO_M: f32 = 0.12;

/// An oriented box, relative to the stub that is looking at it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Outline {
    pub centre: Vec2,
    /// The unit vector along the box's length.
    pub along: Vec2,
    pub half_m: Vec2,
}

/// The nearest edge of a box.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    /// Negative inside the box.
    pub gap_m: f32,
    /// The unit vector into the box.
    pub inward: Vec2,
}

impl Outline {
    #[inline]
    pub fn of(solid: &Solid, from: DVec2) -> Self {
        let centre = (solid.position.xy() - from).as_vec2();
        Self { centre, along: solid.along, half_m: solid.half_m }
    }

    #[inline]
    pub fn is_person(&self) -> bool {
        self.half_m.max_element() <= MAX_PERSON_HALF_M
    }

    /// Converts a vector to the box's frame: x is forwards and y is left.
    #[inline]
    pub fn local(&self, way: Vec2) -> Vec2 {
        Vec2::new(self.along.dot(way), self.along.perp_dot(way))
    }

    #[inline]
    pub fn shifted(self, by: Vec2) -> Self {
        Self { centre: self.centre + by, ..self }
    }

    /// A box round all the ground that this box covers while it moves by `way`.
    #[inline]
    pub fn swept(self, way: Vec2) -> Self {
        Self { half_m: self.half_m + self.local(way).abs() / 2.0, ..self.shifted(way / 2.0) }
    }

    /// The edge nearest to the origin. From inside, it is always a long side, because a pedestrian cannot outrun a
    /// vehicle.
    #[inline]
    pub fn edge(&self) -> Edge {
        let place = self.local(self.centre);
        let outside = (place.abs() - self.half_m).max(Vec2::ZERO);
        let gap_m = outside.length();
        if gap_m > 1.0e-4 {
            return Edge { gap_m, inward: self.along.rotate(outside.copysign(place) / gap_m) };
        }
        let axis = if self.half_m.x < self.half_m.y { Vec2::X } else { Vec2::Y };
        let gap_m = (place.abs() - self.half_m).dot(axis);
        Edge { gap_m, inward: self.along.rotate(axis.copysign(place)) }
    }

    #[inline]
    pub fn reach_m(&self, direction: Vec2) -> f32 {
        self.half_m.dot(self.local(direction).abs())
    }

    /// The point of the box that is nearest to `point`.
    pub fn nearest_to(&self, point: Vec2) -> Vec2 {
        self.centre
            + self.along.rotate(self.local(point - self.centre).clamp(-self.half_m, self.half_m))
    }

    /// The time until `other`, moving at `velocity`, is within `clearance_m` of this box, if that ever happens.
    pub fn meeting_seconds(&self, other: &Self, velocity: Vec2, clearance_m: f32) -> Option<f32> {
        let (mut first, mut last) = (0.0_f32, f32::MAX);
        for axis in [self.along, self.along.perp(), other.along, other.along.perp()] {
            let (at_m, rate_mps) = ((other.centre - self.centre).dot(axis), velocity.dot(axis));
            let reach_m = self.reach_m(axis) + other.reach_m(axis) + clearance_m;
            let rate_mps = rate_mps.abs().max(1.0e-4).copysign(rate_mps);
            let [a, b] = [-reach_m - at_m, reach_m - at_m].map(|way_m| way_m / rate_mps);
            (first, last) = (first.max(a.min(b)), last.min(a.max(b)));
        }
        (first <= last).then_some(first)
    }

    /// Whether a parked car leaves no room to stand at a point.
    pub fn is_parked_at(cars: &ParkedCars, point: DVec3) -> bool {
        cars.near(point, 0.0)
            .any(|car| Self::of_parked(car, point.xy()).edge().gap_m < 2.0 * TORSO_M)
    }

    pub fn of_parked(car: &ParkedCar, from: DVec2) -> Self {
        Self::of(&Solid::of_parked(car), from)
    }

    /// The largest separation from `other` along the axes of either box. Negative if they overlap.
    pub fn gap_m(&self, other: &Self) -> f32 {
        let way = other.centre - self.centre;
        let gap_m = |axis: Vec2| way.dot(axis).abs() - self.reach_m(axis) - other.reach_m(axis);
        let axes = [self.along, self.along.perp(), other.along, other.along.perp()];
        axes.map(gap_m).into_iter().fold(f32::MIN, f32::max)
    }
}

#[inline]
pub(crate) fn direction_of(heading: u16) -> Vec2 {
    segment::direction(radians(heading))
}

/// The boxes of a train's trailers, given the box of its first section.
pub(crate) fn trailers_of(train: &Train, first: Solid) -> impl Iterator<Item = Solid> + Clone {
    train.trailers().iter().map(move |trailer| Solid {
        position: first.position + Vec3::from(trailer.offset).as_dvec3(),
        along: trailer.along.into(),
        half_m: train.half_m.into(),
        velocity: Vec2::from(trailer.along) * first.velocity.dot(first.along),
        ..first
    })
}

impl<'a> Lookout<'a> {
    /// Whether a person at `point` would be under a vehicle stub now or within `seconds`. Ignores the vehicle in
    /// slot `except`.
    pub(crate) fn is_under_vehicle(&self, point: DVec3, seconds: f32, except: Slot) -> bool {
        const REACH_M: f32 = 40.0;
        const CLEARANCE_M: f32 = 0.25;
        let on_lanes = self
            .vehicles_around(point, REACH_M)
            .filter(|(slot, _)| *slot != except)
            .map(|(_, solid)| solid);
        let loose = self
            .context
            .view
            .bodies
            .loose()
            .iter()
            .filter(|it| !it.is_person() && it.is_level_with(point.z as f32));
        on_lanes.chain(loose.copied()).any(|solid| {
            Outline::of(&solid, point.truncate()).swept(solid.velocity * seconds).edge().gap_m
                < CLEARANCE_M
        })
    }

    /// The exact box of a vehicle that has been placed in the city, or a small box for a person.
    pub(crate) fn solid_of(&self, at: Location) -> Solid {
        let (stubs, stub) = (self.stubs, self.stubs.handle(at));
        match stubs.slot_at(at) {
            (Kind::Vehicle, slot) => Solid { stub, ..self.vehicle_solid(slot) },
            (Kind::Person, _) => Solid {
                stub,
                position: stubs.position(at, self.time),
                along: direction_of(stubs.heading(at, self.time)),
                half_m: Vec2::splat(TORSO_M),
                velocity: stubs.velocity(at, self.time).xy(),
            },
        }
    }

    /// The exact box of a vehicle on a lane.
    #[inline]
    pub(crate) fn vehicle_solid(&self, slot: Slot) -> Solid {
        let (block, row) = (self.stubs.tiles.vehicles.block(slot.block()), slot.row());
        Solid {
            stub: Handle::NULL,
            position: self.stubs.position_in(Kind::Vehicle, slot, self.time),
            along: direction_of(block.heading(row, self.time)),
            half_m: Vec2::from(self.context.classes.size_m(block.courses.look[row])) / 2.0,
            velocity: block.velocity(row, self.time).xy(),
        }
    }

    /// The boxes of all the vehicle's sections.
    #[inline]
    pub(crate) fn vehicle_solids(&self, slot: Slot) -> impl Iterator<Item = Solid> + use<'a> {
        let first = self.vehicle_solid(slot);
        std::iter::once(first).chain(self.trailing_solids(slot, first))
    }

    /// The boxes behind the first section of a vehicle on a lane.
    #[inline]
    pub(crate) fn trailing_solids(
        &self,
        slot: Slot,
        first: Solid,
    ) -> impl Iterator<Item = Solid> + use<'a> {
        let stubs = self.stubs;
        let is_long =
            !stubs.trains.0.is_empty() && stubs.drivers[slot.block()].trailing_m[slot.row()] != 0;
        let train =
            is_long.then(|| stubs.trains.of(stubs.handle_in(Kind::Vehicle, slot))).flatten();
        train.into_iter().flat_map(move |train| trailers_of(train, first))
    }

    /// The sections of vehicles on lanes that may come within `radius_m` of `position` and are on its level.
    pub(crate) fn vehicles_around(
        self,
        position: DVec3,
        radius_m: f32,
    ) -> impl Iterator<Item = (Slot, Solid)> + use<'a> {
        let radius_m =
            radius_m + Vec2::from(LARGEST_M[1]).length() / 2.0 + self.context.classes.trailing_m();
        (self.stubs.slots_around(self.context, Kind::Vehicle, position, radius_m))
            .flat_map(move |(slot, _)| self.vehicle_solids(slot).map(move |solid| (slot, solid)))
            .filter(move |(_, solid)| solid.is_level_with(position.z as f32))
    }
}

/// Calls `each` with the box of the largest car in every parking slot near `position`. Only a higher layer knows
/// which slots are occupied.
pub(super) fn for_each_parking_slot(
    context: &Context,
    position: DVec3,
    radius_m: f32,
    mut each: impl FnMut(Outline),
) {
    if context.config.vehicles.parked_share == 0.0 {
        return;
    }
    let (half_m, reach_m) = (Vec2::from(LARGEST_M[0]) / 2.0, radius_m + f32::from(Strip::SLOT_M));
    for (_, cell) in context.city.cells_within(position.xy(), reach_m.into()) {
        let point = (position - cell.origin).as_vec3();
        let is_near =
            |it: &&Strip| it.middle().distance(point.xy()) < f32::from(it.radius_m) + reach_m;
        for strip in cell.rules.strips.iter().filter(is_near) {
            let lane = usize::from(strip.lane);
            let right_m = Strip::right_m(cell.profile(lane).width_m, context.city.keep_left);
            for offset_m in set_bits(strip.slots.into()).map(Strip::offset_m) {
                let track = cell.track_at(lane, offset_m).1;
                let way =
                    track.point((offset_m - track.lane_offset_m) / track.length_m, right_m) - point;
                if way.length() < reach_m && way.z.abs() < half_m.x {
                    each(Outline { centre: way.xy(), along: direction_of(track.heading), half_m });
                }
            }
        }
    }
}
