//! Going to a point: by a route to its lane, and then along that lane.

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

/// How far from any lane a point may be, and a first, cheaper look.
const SEARCH_M: [f64; 2] = [6.0, 50.0];
/// A walker this near the point is there.
const THERE_M: f64 = 0.5;
/// So is one that has come to a stand this far from the edge of the lane beside the point: others
/// may be in the way.
const NEAR_ENOUGH_M: f64 = 1.5;
/// On a walk area, it stops this far from a wall.
const STANDING_ROOM_M: f32 = 0.35;
const STANDING_MPS: f32 = 0.15;
/// A walker heads straight for a point only on its own fragment, or this far beyond either end: a
/// lane may bend.
const PAST_M: f32 = 0.5;
const APPROACH_M: f32 = 2.0;
/// A vehicle this near has arrived. It covers less between two turns, and may be in another lane.
const DRIVEN_TO_M: f64 = 10.0;
/// A point that moves keeps its route until it has moved by this share of the way that is left.
const DRIFT_SHARE: f64 = 0.25;

/// One that is to stop has arrived when it stands this near its place, or that near if the place is taken.
const STOPPED_M: f64 = 3.0;
const STOPPED_BEHIND_M: f64 = 16.0;
/// The lanes on which a place to stop is sought, across the road and then along it.
const MAX_STOP_LANES: usize = 6;

/// What a vehicle does at its goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
pub(super) enum Ending {
    Pass,
    Stop,
    /// It chases something, and so never arrives.
    Never,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Traveller {
    pub at: Location,
    /// The lane that it is on or beside, or none.
    pub lane: LaneId,
    pub ending: Ending,
}

/// Where a mind is going.
#[derive(Clone, Copy, Debug, Default, Persist)]
pub(super) struct Way {
    pub journey: Journey,
    target: Option<Target>,
}

#[derive(Clone, Copy, Debug, Persist)]
struct Target {
    /// What was asked for, and the nearest point of a lane.
    point: DVec3,
    on_lane: DVec3,
    offset_m: f32,
    goal: Goal,
    ending: Ending,
    /// The key of the walk area that it is on. `on_lane` is then the nearest ground there.
    area: Option<u64>,
}

/// The nearest place to a point of a lane at which a vehicle can stop by the kerb.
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

/// The walk area at a point or beside it, the ground to stand on there, and a lane of its web.
/// `near` is the nearest point of any lane.
fn place_on_area(
    lookout: &Lookout,
    at: Location,
    point: DVec3,
    near: LanePoint,
) -> Option<(AreaKey, DVec3, LaneId)> {
    let (city, on_lane) = (&*lookout.context.city, DVec3::from(near.position));
    let own = lookout.stubs.area(city, at).map(Area::key);
    let (area, ground) = match (city.area_at(point), city.area_of_lane(near.lane)) {
        // A footway that leads over an area will do for one who is not on that area.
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

    /// What a walker does that needs no route, as it is on the goal's lane.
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
            let journey = match left_m < THERE_M || (stands && left_m < NEAR_ENOUGH_M) {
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
            // Shunning what is straight ahead turns it round.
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

    /// What a vehicle does that needs no route, as it is there or is bound to pass.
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

    /// Whether a walker on the goal's lane is as near as it will get.
    fn is_reached(&self, width_m: f32, point: DVec3, position: DVec3, speed_mps: f32) -> bool {
        let half_width_m = f64::from(width_m) / 2.0;
        position.truncate().distance(point.truncate()) < THERE_M
            || (speed_mps < STANDING_MPS
                && position.distance(self.on_lane) < half_width_m + NEAR_ENOUGH_M)
    }
}

impl Way {
    /// How far a point is from where it is going.
    pub fn left_m(&self, point: DVec3) -> Option<f64> {
        self.target.filter(|it| it.ending != Ending::Never).map(|it| it.on_lane.distance(point))
    }

    /// The point of a lane or a walk area where it ends, and a lane there.
    pub fn end(&self) -> Option<(DVec3, LaneId)> {
        self.target.map(|it| (it.on_lane, it.goal.lanes[0]))
    }

    /// Whether a person is within a distance of its end, with nothing but open ground between.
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

    /// Its lanes are only compared with a stub's own, and so may be any.
    pub fn is_sound(&self) -> bool {
        self.target.is_none_or(|Target { point, on_lane, offset_m, goal, .. }| {
            let is_near = are_at_most(&[offset_m, goal.point[0], goal.point[1]], MAX_POSITION_M);
            is_near && is_position(point) && is_position(on_lane)
        })
    }

    /// Gives the aim, and its point, that take a stub on towards a point, and notes how far it has
    /// come.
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
        // One who crosses a walk area does not keep to its route's lanes there, but only to its exit.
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
