//! Queries for the obstacles round a loose stub.

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};

use super::Record;
use crate::Kind;
use crate::city::rules::LARGEST_M;
use crate::movement::Lookout;
use crate::movement::outline::Outline;
use crate::state::parked_cars::ParkedCars;
use crate::state::stubs::tiles::Slot;
use crate::state::view::Solid;
use crate::state::view::bodies::MAX_SLOPE;

/// Anything further above or below is on another level.
const HEADROOM_M: f32 = 2.0;

fn is_level(way: Vec3) -> bool {
    way.z.abs() < HEADROOM_M.max(MAX_SLOPE * way.xy().length())
}

/// How near an obstacle must be able to come to a loose stub's centre, to matter to it.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    pub radius_m: f32,
    /// The obstacle is assumed to keep its speed for this time, and then to brake at this rate.
    pub seconds: f32,
    pub braking_mps2: f32,
}

impl Reach {
    fn holds(self, way: Vec2, extent_m: f32, speed_mps: f32) -> bool {
        let reach_m = self.radius_m
            + extent_m
            + speed_mps * (self.seconds + speed_mps / (2.0 * self.braking_mps2));
        way.length_squared() < reach_m * reach_m
    }
}

/// Bodies and vehicles have their positions from the start of the step.
#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a> {
    pub lookout: Lookout<'a>,
    pub parked_cars: &'a ParkedCars,
}

impl<'a> Surroundings<'a> {
    /// The host's bodies and the other loose stubs.
    pub fn all_bodies(&self, record: &Record) -> impl Iterator<Item = Solid> + use<'a> {
        let (bodies, own) = (&self.lookout.context.view.bodies, record.stub);
        // The lists by cell would miss bodies that are far from every lane.
        bodies.all().iter().copied().filter(move |solid| solid.stub != own)
    }

    /// The bodies at the same height as a loose stub that may come within `reach`.
    pub fn bodies(&self, record: &Record, reach: Reach) -> impl Iterator<Item = Solid> + use<'a> {
        let position = DVec3::from(record.position);
        self.all_bodies(record).filter(move |solid| {
            let way = (solid.position - position).xy().as_vec2();
            reach.holds(way, solid.half_m.element_sum(), solid.velocity.length())
                && solid.is_level_with(position.z as f32)
        })
    }

    /// The sections of the vehicles on lanes within `radius_m` that may come within `reach`.
    pub fn vehicles(
        &self,
        record: &Record,
        radius_m: f32,
        reach: Reach,
    ) -> impl Iterator<Item = (Slot, Solid)> + use<'a> {
        let (lookout @ Lookout { context, stubs, time, .. }, position) =
            (self.lookout, DVec3::from(record.position));
        let extent_m = Vec2::from(LARGEST_M[1]).element_sum() / 2.0;
        let matters = move |&(slot, way): &(Slot, Vec3)| {
            let block = stubs.tiles.vehicles.block(slot.block());
            let trailing_m = context.classes.of(block.courses.look[slot.row()]).trailing_m();
            // The offset is from the end of the step.
            let speed_mps = block.speed_mps(slot.row(), time);
            reach.holds(
                way.xy(),
                extent_m + trailing_m + (speed_mps + 1.0) * context.clock.dt(),
                speed_mps,
            )
        };
        stubs
            .slots_around(
                context,
                Kind::Vehicle,
                position,
                radius_m + extent_m + context.classes.trailing_m(),
            )
            .filter(matters)
            .flat_map(move |(slot, _)| lookout.vehicle_solids(slot).map(move |solid| (slot, solid)))
            .filter(move |(_, solid)| solid.is_level_with(position.z as f32))
    }

    /// The parked cars that may come within `reach_m`.
    pub fn parked(&self, record: &Record, reach_m: f32) -> impl Iterator<Item = Outline> + use<'a> {
        let position = DVec3::from(record.position);
        (self.parked_cars.near(position, reach_m))
            .filter(move |car| is_level((DVec3::from(car.position) - position).as_vec3()))
            .map(move |car| Outline::of_parked(car, position.xy()))
    }

    /// The relative position and the velocity of each pedestrian on a lane within `reach_m`.
    pub fn people(
        &self,
        record: &Record,
        reach_m: f32,
    ) -> impl Iterator<Item = (Vec2, Vec2)> + use<'a> {
        let Lookout { context, stubs, .. } = self.lookout;
        let near = stubs.slots_around(context, Kind::Person, record.position.into(), reach_m);
        near.filter(|(_, way)| is_level(*way)).map(move |(slot, way)| {
            (way.xy(), stubs.tiles.people.block(slot.block()).direction(slot.row()).xy())
        })
    }
}
