//! Travelling to a point: by a route to the point's lane, and then along that lane.

use std::hash::Hasher;
use std::iter::successors;

use bytemuck::{bytes_of, cast_slice};
use glam::{DVec3, Vec2};
use throng_derive::Persist;
use throng_layouts::Location;

use super::Journey;
use crate::base::classes::Access;
use crate::city::cell_places::{Area, AreaKey};
use crate::city::{LaneId, LaneKind, LanePoint};
use crate::movement::routes::{Goal, Guidance, Routes, last_sure_lane};
use crate::movement::{Lookout, driving};
use crate::state::Context;

use crate::state::stubs::Stubs;
use crate::state::stubs::intent::Aim;
use crate::state::validate::{MAX_POSITION_M, are_at_most, is_position};
use crate::{Activity, City, Kind, WaitCause};

/// Search radii for the lane nearest to a point: a cheap first try, then the maximum.
const SEARCH_M: [f64; 2] = [6.0, 50.0];
/// A pedestrian this close to the point has arrived.
const ARRIVAL_TOLERANCE_M: f64 = 0.5;
/// A pedestrian who has stopped this close to the lane's edge beside the point has also arrived, as others may be
/// in the way.
const NEAR_ENOUGH_M: f64 = 1.5;
/// On a walk area, a pedestrian stops at least this far from a wall.
const STANDING_ROOM_M: f32 = 0.35;
const STANDING_MPS: f32 = 0.15;
/// A pedestrian heads straight for a point only if it is on its own fragment, or this far beyond either end,
/// because a lane may bend.
const PAST_M: f32 = 0.5;
const APPROACH_M: f32 = 2.0;
/// A vehicle this close has arrived. It drives less than this between two turns, and may be in another lane.
const DRIVEN_TO_M: f64 = 10.0;
/// The route to a moving point is kept until the point has moved by this fraction of the remaining distance.
const DRIFT_SHARE: f64 = 0.25;

/// A vehicle that must stop has arrived when it is stopped this close to its place, or this close if the place is
/// taken.
const STOPPED_M: f64 = 3.0;
const STOPPED_BEHIND_M: f64 = 16.0;
/// Maximum number of lanes searched for a stopping place, across the road and along it.
const MAX_STOP_LANES: usize = 6;

/// What a vehicle does at its goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
pub(super) enum Ending {
    Pass,
    Stop,
    /// The vehicle is chasing a target, and so never arrives.
    Never,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Traveller {
    pub at: Location,
    /// The lane that the stub is on or beside, or none.
    pub lane: LaneId,
    pub ending: Ending,
}

/// A mind's destination and its progress towards it.
#[derive(Clone, Copy, Debug, Default, Persist)]
pub(super) struct Way {
    pub journey: Journey,
    target: Option<Target>,
}

#[derive(Clone, Copy, Debug, Persist)]
struct Target {
    /// The requested point, and the nearest point on a lane.
    point: DVec3,
    on_lane: DVec3,
    offset_m: f32,
    goal: Goal,
    ending: Ending,
    /// The key of the walk area that the point is on, if any. `on_lane` is then the nearest point of that area.
    area: Option<u64>,
}

/// The place nearest to `near` at which a vehicle can stop by the kerb.
fn kerbside_stop(city: &City, near: LanePoint, half_length_m: f32) -> Option<LanePoint> {
    let point_on = |lane: LaneId, offset_m: f32| {
        let cell = city.cell(lane.cell());
        let track = cell.track_at(lane.index(), offset_m).1;
        let position = cell.origin
            + track.point((offset_m - track.lane_offset_m) / track.length_m, 0.0).as_dvec3();
        (position, track.span().truncate() / track.length_m)
    };
    let outward = |&(lane, offset_m): &(LaneId, f32)| {
        let ((position, along), width_m) = (point_on(lane, offset_m), city.profile(lane).width_m);
        let aside = along.perp() * if city.keep_left { width_m } else { -width_m };
        let beside = driving::lane_at(city, position + aside.extend(0.0).as_dvec3(), along);
        beside
            .filter(|it| it.is_same_way && it.lane != lane && city.allows(it.lane, Access::CAR))
            .map(|it| (it.lane, it.offset_m))
    };
    let onward = |&(lane, _): &(LaneId, f32)| {
        city.next_lanes(lane)
            .find(|&next| city.lane(next).is_some() && city.allows(next, Access::CAR))
            .map(|next| (next, 0.0))
    };
    let roads = successors(Some((near.lane, near.offset_m)), onward)
        .take(MAX_STOP_LANES)
        .filter(|&(lane, _)| city.lane_row(lane).kind == LaneKind::Road);
    let mut outermost =
        roads.filter_map(|place| successors(Some(place), outward).take(MAX_STOP_LANES).last());
    outermost.find_map(|(lane, offset_m)| {
        let offset_m = driving::nearest_stop_m(city, lane, offset_m, half_length_m)?;
        Some(LanePoint { position: point_on(lane, offset_m).0.into(), lane, offset_m })
    })
}

/// The walk area at or beside `point`, the standing position there, and a lane of the area's web. `near` is the
/// nearest point on any lane.
fn place_on_area(
    lookout: &Lookout,
    at: Location,
    point: DVec3,
    near: LanePoint,
) -> Option<(AreaKey, DVec3, LaneId)> {
    let (city, on_lane) = (&*lookout.context.city, DVec3::from(near.position));
    let own = lookout.stubs.area(city, at).map(Area::key);
    let (area, ground) = match (city.area_at(point), city.area_of_lane(near.lane)) {
        // For a pedestrian who is not on the area, a footway that crosses the area is good enough.
        (Some((area, _)), None)
            if own != Some(area.key())
                && on_lane.distance(point) < f64::from(city.profile(near.lane).width_m) / 2.0 =>
        {
            return None;
        }
        (Some(found), _) => found,
        (None, area) => (area?, point.with_z(on_lane.z)),
    };
    let room = area.mesh.surface.nearest_standing_room(
        area.mesh.local(ground),
        SEARCH_M[0] as f32,
        STANDING_ROOM_M,
    );
    let room = room.filter(|&it| area.mesh.part_at(it) == Some(area.part));
    let ground = room.map_or(on_lane, |it| area.mesh.world(it));
    let fragment = city.nearest_on_web(area.key(), (ground, Vec2::ZERO), |_, _| true)?;
    Some((area.key(), ground, LaneId::new(fragment.cell(), city.track(fragment).lane.into())))
}

impl Target {
    fn new(
        lookout: &Lookout,
        Traveller { at, ending, .. }: Traveller,
        point: DVec3,
    ) -> Option<Self> {
        let (city, kind) = (&*lookout.context.city, lookout.stubs.kind(at));
        let mut near =
            SEARCH_M.into_iter().find_map(|m| city.nearest_lane(point.into(), kind, m))?;
        let on_area =
            (kind == Kind::Person).then(|| place_on_area(lookout, at, point, near)).flatten();
        if let Some((_, ground, lane)) = on_area {
            near = LanePoint { position: ground.into(), lane, offset_m: 0.0 };
        }
        if (kind, ending) == (Kind::Vehicle, Ending::Stop) {
            near = kerbside_stop(city, near, lookout.solid_of(at).half_m.x)?;
        }
        let twin = city.twin(near.lane).unwrap_or(LaneId::NONE);
        let on_lane = DVec3::from(near.position);
        let goal = Goal { lanes: [near.lane, twin], point: on_lane.truncate().as_vec2().into() };
        Some(Self {
            point,
            on_lane,
            offset_m: near.offset_m,
            goal,
            ending,
            area: on_area.map(|it| it.0.0),
        })
    }

    /// Steers a pedestrian who needs no route because it is on the goal's lane.
    fn walk_up(
        &self,
        context: &Context,
        stubs: &Stubs,
        row: usize,
        position: DVec3,
        point: DVec3,
    ) -> Option<(Journey, Aim, DVec3)> {
        let (city, at) = (&*context.city, Kind::Person.at(row));
        if let Some(area) = stubs.area(city, at) {
            let left_m = position.distance(self.on_lane);
            let stands = stubs.speed_mps(at, context.clock.now()) < STANDING_MPS;
            let journey = match left_m < ARRIVAL_TOLERANCE_M || (stands && left_m < NEAR_ENOUGH_M) {
                true => Journey::Arrived,
                false => Journey::Underway,
            };
            return (self.area == Some(area.key().0)).then_some((
                journey,
                Aim::Approach,
                self.on_lane,
            ));
        }
        let (own_lane, track) =
            (stubs.lane(at).unwrap_or(LaneId::NONE), city.track(stubs.fragment(at)));
        let goal_m = match self.goal.lanes.iter().position(|&lane| lane == own_lane)? {
            0 => self.offset_m,
            _ => city.lane_row(own_lane).length_m - self.offset_m,
        };
        let along_m = goal_m - track.lane_offset_m;
        if along_m < -PAST_M {
            // Shunning a point straight ahead turns the pedestrian round.
            let ahead = position + track.span().as_dvec3();
            return self.goal.lanes[1].some().map(|_| (Journey::Underway, Aim::Shun, ahead));
        }
        let ahead_m = goal_m - stubs.lane_offset_m(context, Kind::Person, row);
        if along_m > track.length_m && ahead_m > APPROACH_M {
            return Some((Journey::Underway, Aim::Roam, point));
        }
        let is_there = self.is_reached(
            city.profile(own_lane).width_m,
            point,
            position,
            stubs.speed_mps(at, context.clock.now()),
        );
        Some((if is_there { Journey::Arrived } else { Journey::Underway }, Aim::Approach, point))
    }

    /// Steers a vehicle that needs no route because it has arrived or is certain to pass the goal.
    fn drive_up(
        &self,
        lookout: &Lookout,
        Traveller { at, lane: own_lane, ending }: Traveller,
        position: DVec3,
    ) -> Option<(Journey, Aim, DVec3)> {
        let Lookout { context, stubs, time, .. } = *lookout;
        let (lane, distance_m, speed_mps) =
            (self.goal.lanes[0], position.distance(self.on_lane), stubs.speed_mps(at, time));
        if ending == Ending::Pass && distance_m < DRIVEN_TO_M {
            return Some((Journey::Arrived, Aim::Roam, self.point));
        }
        let ahead_m = match stubs.lane(at) {
            _ if own_lane != lane => None,
            Some(_) => Some(self.offset_m - stubs.lane_offset_m(context, Kind::Vehicle, at.row())),
            None => {
                Some((self.on_lane - position).truncate().as_vec2().dot(lookout.solid_of(at).along))
            }
        };
        let is_bound = stubs.lanes_held(at).any(|held| held == lane && held != own_lane);
        if ending != Ending::Stop {
            return (is_bound || ahead_m.is_some_and(|ahead_m| ahead_m > 0.0)).then_some((
                Journey::Underway,
                Aim::Roam,
                self.point,
            ));
        }
        let wait = driving::wait_of(stubs, at.row())
            .filter(|_| ahead_m.is_some() && speed_mps < STANDING_MPS);
        let is_there = wait.is_some_and(|wait| match wait.cause {
            WaitCause::Halt => distance_m < STOPPED_M,
            WaitCause::Queue => {
                distance_m < STOPPED_BEHIND_M
                    && stubs
                        .find(wait.on)
                        .is_some_and(|it| stubs.activity(it) == Activity::Standing)
            }
            cause => cause == WaitCause::Body && distance_m < STOPPED_BEHIND_M,
        });
        if is_there {
            return Some((Journey::Arrived, Aim::Stand, self.on_lane));
        }
        let is_stopping = stubs.intent(at).aim() == Aim::Approach && distance_m < STOPPED_M;
        (is_bound
            || ahead_m
                .is_some_and(|ahead_m| is_stopping || driving::can_stop_in(ahead_m, speed_mps)))
        .then_some((Journey::Underway, Aim::Approach, self.on_lane))
    }

    /// Whether a pedestrian on the goal's lane is as close as it will get.
    fn is_reached(&self, width_m: f32, point: DVec3, position: DVec3, speed_mps: f32) -> bool {
        let half_width_m = f64::from(width_m) / 2.0;
        position.truncate().distance(point.truncate()) < ARRIVAL_TOLERANCE_M
            || (speed_mps < STANDING_MPS
                && position.distance(self.on_lane) < half_width_m + NEAR_ENOUGH_M)
    }
}

impl Way {
    /// The distance from `point` to the destination.
    pub fn left_m(&self, point: DVec3) -> Option<f64> {
        self.target.filter(|it| it.ending != Ending::Never).map(|it| it.on_lane.distance(point))
    }

    /// The destination on a lane or a walk area, and a lane there.
    pub fn end(&self) -> Option<(DVec3, LaneId)> {
        self.target.map(|it| (it.on_lane, it.goal.lanes[0]))
    }

    /// Whether a person is within `radius_m` of the destination, with only open ground in between.
    pub fn is_within(
        &self,
        Lookout { context, stubs, time, .. }: &Lookout,
        at: Location,
        radius_m: f64,
    ) -> bool {
        let position = stubs.position(at, *time);
        let is_open = |target: &Target| match stubs.area(&context.city, at) {
            Some(area @ Area { mesh, .. }) => {
                target.area == Some(area.key().0)
                    && mesh.surface.is_open(mesh.local(position), mesh.local(target.on_lane), 0.15)
            }
            None => stubs.lane(at).is_some_and(|lane| target.goal.lanes.contains(&lane)),
        };
        self.journey == Journey::Arrived
            || self
                .target
                .is_some_and(|it| position.distance(it.on_lane) < radius_m && is_open(&it))
    }

    /// The goal's lanes are not validated: they are only compared with a stub's own lanes.
    pub fn is_sound(&self) -> bool {
        self.target.is_none_or(|Target { point, on_lane, offset_m, goal, .. }| {
            let is_near = are_at_most(&[offset_m, goal.point[0], goal.point[1]], MAX_POSITION_M);
            is_near && is_position(point) && is_position(on_lane)
        })
    }

    /// Returns the aim and aim point that move a stub towards `point`, and updates the journey's state.
    pub fn steer(
        &mut self,
        lookout: &Lookout,
        routes: &mut Routes,
        traveller: Traveller,
        point: DVec3,
    ) -> (Aim, DVec3) {
        let (Lookout { context, streets, stubs, .. }, location) = (*lookout, traveller.at);
        let (stub, kind) = (stubs.handle(location), stubs.kind(location));
        let position = stubs.position(location, context.clock.now());
        let holds = |target: &Target| {
            target.ending == traveller.ending
                && target.point.distance(point)
                    <= DRIFT_SHARE * position.distance(point).min(SEARCH_M[1])
        };
        if !self.target.as_ref().is_some_and(holds) {
            let old = std::mem::replace(&mut self.target, Target::new(lookout, traveller, point));
            if old.map(|old| old.goal.lanes) != self.target.map(|new| new.goal.lanes) {
                routes.release(stub);
            }
        }
        let Some(target) = &self.target else {
            self.journey = Journey::NoWay;
            return (Aim::Roam, point);
        };
        if traveller.lane == LaneId::NONE {
            self.journey = Journey::Underway;
            return (Aim::Route, point);
        }
        let last_stretch = match kind {
            Kind::Person => target.walk_up(context, stubs, location.row(), position, point),
            Kind::Vehicle => target.drive_up(lookout, traveller, position),
        };
        if let Some((journey, aim, point)) = last_stretch {
            routes.release(stub);
            self.journey = journey;
            return (aim, point);
        }
        // A pedestrian who crosses a walk area ignores its route's lanes there, and uses only the exit.
        let (city, left) = (&*context.city, routes.left_of(stub));
        let lane =
            match stubs.area(city, location).and_then(|area| city.exit_among(area.key(), left)) {
                Some(_) => left[0],
                None => last_sure_lane(stubs, location).some().unwrap_or(traveller.lane),
            };
        let is_lost =
            routes.guide((&context.city, streets), stub, lane, target.goal) == Guidance::NoWay;
        self.journey = if is_lost { Journey::NoWay } else { Journey::Underway };
        (if is_lost { Aim::Roam } else { Aim::Route }, point)
    }

    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        hasher.write_u8(self.journey as u8);
        if let Some(target) = &self.target {
            hasher.write(cast_slice(&[target.point.to_array(), target.on_lane.to_array()]));
            hasher.write(bytes_of(&target.goal));
            hasher.write_u32(target.offset_m.to_bits());
            hasher.write_u8(target.ending as u8);
        }
    }
}
