//! Queries for the obstacles round a loose stub.

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};

use super::Record;
use crate::Kind;
use crate::movement::Lookout;
use crate::movement::outline::Outline;
use crate::state::parked_cars::ParkedCars;
use crate::state::view::Solid;
use crate::state::view::bodies::MAX_SLOPE;

/// Anything further above or below is on another level.
const HEADROOM_M: f32 = 2.0;

fn is_level(way: Vec3) -> bool {
    way.z.abs() < HEADROOM_M.max(MAX_SLOPE * way.xy().length())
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
        let (Lookout { context, junctions, .. }, own) = (self.lookout, record.stub);
        // The lists by cell would miss bodies that are far from every lane.
        let listed = context.view.bodies.all().iter().copied();
        listed.chain(junctions.manoeuvres.just_begun()).filter(move |solid| solid.stub != own)
    }

    /// The bodies at the same height as a loose stub.
    pub fn bodies(&self, record: &Record) -> impl Iterator<Item = Solid> + use<'a> {
        let z = record.position[2] as f32;
        self.all_bodies(record).filter(move |solid| solid.is_level_with(z))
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
