//! Queries for the obstacles round a loose stub.

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};

use super::Record;
use crate::movement::Lookout;
use crate::movement::outline::Outline;
use crate::state::view::Solid;
use crate::state::view::bodies::MAX_SLOPE;
use crate::{Kind, ParkedCar};

/// Anything further above or below is on another level.
const HEADROOM_M: f32 = 2.0;

fn is_level(way: Vec3) -> bool {
    way.z.abs() < HEADROOM_M.max(MAX_SLOPE * way.xy().length())
}

/// Bodies and vehicles have their positions from the start of the step.
#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a> {
    pub lookout: Lookout<'a>,
    pub parked_cars: &'a [ParkedCar],
}

impl<'a> Surroundings<'a> {
    /// The host's bodies and the other loose stubs.
    pub fn bodies(&self, record: &Record) -> impl Iterator<Item = &'a Solid> + use<'a> {
        let (context, position, own) =
            (self.lookout.context, DVec3::from(record.position), record.stub);
        // Scan all bodies, because only cells with lanes near a body list it.
        let bodies = context.view.bodies.all().iter();
        bodies.filter(move |solid| solid.stub != own && solid.is_level_with(position.z as f32))
    }

    /// The parked cars that may come within `reach_m`.
    pub fn parked(&self, record: &Record, reach_m: f32) -> impl Iterator<Item = Outline> + use<'a> {
        let position = DVec3::from(record.position);
        self.parked_cars.iter().filter_map(move |car| {
            let way = (DVec3::from(car.position) - position).as_vec3();
            let is_near = way.length() < reach_m + car.length_m && is_level(way);
            is_near.then(|| Outline::of_parked(car, position.xy()))
        })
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
