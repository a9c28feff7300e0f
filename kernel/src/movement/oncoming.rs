//! Finds the host-moved body that is heading for a stub.

use glam::{Vec2, Vec3Swizzles};

use super::against::WrongWay;
use super::outline::Outline;
use crate::City;
use crate::city::LaneId;
use crate::state::Context;
use crate::state::view::Solid;

/// A body whose line of travel comes this close counts as oncoming until it has passed.
const PASSING_M: f32 = 4.5;
/// Extra lateral range for a vehicle that is driving towards the body's line of travel.
const APPROACH_M: f32 = 70.0;
/// The body's path is extrapolated for this time, plus this distance to allow for a vehicle that drives towards it.
const AHEAD_SECONDS: f32 = 6.0;
const AHEAD_M: f32 = 100.0;
const NEAR_M: f32 = 14.0;

/// An oncoming body, relative to the stub that it threatens.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Oncoming {
    /// The ground that the body is about to cover. `along` is its direction of travel.
    pub corridor: Outline,
    pub velocity: Vec2,
    /// The time until the body's centre is abreast of the stub's current position.
    seconds: f32,
}

impl Oncoming {
    /// The body that will reach the stub `own` soonest. People ignore other people. For a vehicle, `lane` is the
    /// lane that it is on or beside.
    pub fn find(context: &Context, own: &Solid, lane: LaneId) -> Option<Self> {
        let movers = context.view.bodies.movers().map(|(_, solid)| solid);
        let feared = movers
            .filter(|it| it.is_on_street_of(own.position) && !(it.is_person() && own.is_person()));
        feared
            .filter_map(|solid| {
                Self::along_lane(&context.city, solid, own, lane).or_else(|| Self::of(solid, own))
            })
            .min_by(|a, b| a.seconds.total_cmp(&b.seconds))
    }

    /// A wrong-way driver is expected to follow the lanes until it is near.
    fn along_lane(city: &City, solid: &Solid, own: &Solid, lane: LaneId) -> Option<Self> {
        let distance_m = solid.position.distance(own.position) as f32;
        if city.lane(lane).is_none() || !(NEAR_M..2.0 * AHEAD_M).contains(&distance_m) {
            return None;
        }
        let wrong_way = WrongWay::of(city, solid).filter(|it| it.meets(solid, lane, own))?;
        let local = (own.position.xy() - lane.cell().origin()).as_vec2();
        let track =
            city.tracks(lane).min_by(|a, b| a.nearest(local).1.total_cmp(&b.nearest(local).1))?;
        let ahead = track.span().xy().normalize_or(own.along);
        let centre =
            track.point(track.nearest(local).0, 0.0).xy() - local + ahead.perp() * wrong_way.left_m;
        let corridor =
            Outline { centre, along: -ahead, half_m: Vec2::new(AHEAD_M, solid.half_m.y) };
        Some(Self {
            corridor,
            velocity: solid.velocity,
            seconds: distance_m / solid.velocity.length(),
        })
    }

    fn of(solid: &Solid, own: &Solid) -> Option<Self> {
        let (centre, speed_mps) =
            ((solid.position - own.position).xy().as_vec2(), solid.velocity.length());
        let (along, way_m) = (solid.velocity / speed_mps, speed_mps * AHEAD_SECONDS + AHEAD_M);
        let corridor = Outline {
            centre: centre + along * (way_m / 2.0),
            along,
            half_m: Vec2::new(solid.reach_m(along) + way_m / 2.0, solid.reach_m(along.perp())),
        };
        let heading_for_it = along.perp_dot(own.along) * along.perp_dot(centre).signum();
        let approach_m = if own.is_person() { 0.0 } else { APPROACH_M * heading_for_it.max(0.0) };
        let room_m =
            Vec2::new(own.reach_m(along), own.reach_m(along.perp()) + PASSING_M + approach_m);
        let is_near = corridor.local(corridor.centre).abs().cmplt(corridor.half_m + room_m).all();
        is_near.then(|| Self {
            corridor,
            velocity: solid.velocity,
            seconds: -centre.dot(along) / speed_mps,
        })
    }
}
