//! Going to a point: by a route to its lane, and then along that lane.

use std::hash::Hasher;

use bytemuck::{bytes_of, cast_slice};
use glam::DVec3;
use throng_layouts::Location;

use super::Journey;
use crate::city::LaneId;
use crate::frame::{Context, Population};
use crate::routes::{Goal, Guidance};
use crate::stubs::columns::TRAVEL;
use crate::stubs::course;
use crate::stubs::intent::Aim;
use crate::{City, Kind};

/// How far from any lane a point may be, and a first, cheaper look.
const SEARCH_M: [f64; 2] = [6.0, 50.0];
/// A walker this near the point is there.
const THERE_M: f64 = 0.5;
/// So is one that has come to a stand this far from the edge of the lane beside the point: others
/// may be in the way.
const NEAR_ENOUGH_M: f64 = 1.5;
const STANDING_MPS: f32 = 0.15;
/// A vehicle this near has arrived. It covers less between two turns, and may be in another lane.
const DRIVEN_TO_M: f64 = 10.0;
/// A point that moves keeps its route until it has moved by this share of the way that is left.
const DRIFT_SHARE: f64 = 0.25;

/// Where a mind is going.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Way {
    pub journey: Journey,
    target: Option<Target>,
}

#[derive(Clone, Copy, Debug)]
struct Target {
    /// What was asked for, and the nearest point of a lane.
    point: DVec3,
    on_lane: DVec3,
    offset_m: f32,
    goal: Goal,
}

impl Target {
    fn new(city: &City, kind: Kind, point: DVec3) -> Option<Self> {
        let near = SEARCH_M.into_iter().find_map(|m| city.nearest_lane(point.into(), kind, m))?;
        let twin = city.cell(near.lane.cell()).details[near.lane.index()].twin;
        let on_lane = DVec3::from(near.position);
        let goal = Goal { lanes: [near.lane, twin], point: on_lane.truncate().as_vec2().into() };
        Some(Self { point, on_lane, offset_m: near.offset_m, goal })
    }

    /// Whether a walker on the goal's lane is as near as it will get.
    fn is_reached(&self, city: &City, point: DVec3, position: DVec3, speed_mps: f32) -> bool {
        let lane = self.goal.lanes[0];
        let half_width_m = f64::from(city.cell(lane.cell()).details[lane.index()].width_m) / 2.0;
        position.truncate().distance(point.truncate()) < THERE_M
            || (speed_mps < STANDING_MPS
                && position.distance(self.on_lane) < half_width_m + NEAR_ENOUGH_M)
    }
}

impl Way {
    /// Gives the aim that takes a stub on towards a point, and notes how far it has come.
    pub fn steer(
        &mut self,
        context: &Context,
        population: &mut Population,
        location: Location,
        point: DVec3,
    ) -> Aim {
        let (city, Population { streets, stubs, routes, .. }) = (&*context.city, population);
        let (stub, kind, row) = (stubs.handle(location), stubs.kind(location), location.row());
        let (table, now) = (stubs.table(kind), context.clock.now());
        let (position, travel) = (course::position(table, row, now), &table[TRAVEL][row]);
        let holds = |target: &Target| {
            target.point.distance(point) <= DRIFT_SHARE * position.distance(point).min(SEARCH_M[1])
        };
        if !self.target.as_ref().is_some_and(holds) {
            let old = std::mem::replace(&mut self.target, Target::new(city, kind, point));
            if old.map(|old| old.goal.lanes) != self.target.map(|new| new.goal.lanes) {
                routes.release(stub);
            }
        }
        let Some(target) = &self.target else {
            self.journey = Journey::NoWay;
            return Aim::Roam;
        };
        let is_on_lane = travel.lane != LaneId::NONE && target.goal.lanes.contains(&travel.lane);
        let (journey, aim) = match kind {
            Kind::Person if is_on_lane => {
                let is_there = target.is_reached(city, point, position, travel.speed_mps);
                (if is_there { Journey::Arrived } else { Journey::Underway }, Aim::Approach)
            }
            Kind::Vehicle if position.distance(target.on_lane) < DRIVEN_TO_M => {
                (Journey::Arrived, Aim::Roam)
            }
            Kind::Vehicle if is_on_lane && course::offset(table, row, now) < target.offset_m => {
                (Journey::Underway, Aim::Roam)
            }
            _ => {
                let guidance = routes.guide((city, streets), stub, travel.lane, target.goal);
                let is_lost = guidance == Guidance::NoWay;
                self.journey = if is_lost { Journey::NoWay } else { Journey::Underway };
                return if is_lost { Aim::Roam } else { Aim::Route };
            }
        };
        routes.release(stub);
        self.journey = journey;
        aim
    }

    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        hasher.write_u8(self.journey as u8);
        if let Some(target) = &self.target {
            hasher.write(cast_slice(&[target.point.to_array(), target.on_lane.to_array()]));
            hasher.write(bytes_of(&target.goal));
            hasher.write_u32(target.offset_m.to_bits());
        }
    }
}
