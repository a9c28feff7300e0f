//! Vehicles that leave their lanes to get round an obstacle or out of a jam, the space that they
//! have reserved, and the lanes found to be impassable.

use std::hash::Hasher;

use bytemuck::{Pod, Zeroable, cast_slice};
use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};
use throng_derive::Persist;
use throng_layouts::{allocated_bytes, reserve_total};

use super::Turn;
use crate::base::error::{Error, ensure};
use crate::city::{CellId, LaneId};
use crate::state::validate::{MAX_POSITION_M, are_at_most, are_finite, are_within, is_position};
use crate::state::view::Solid;
use crate::{City, Handle, Kind};

pub(crate) const MAX_MANOEUVRES: usize = 32;
pub(crate) const MAX_POSES: usize = 96;
const MAX_REQUESTS: usize = 64;
const MAX_OBSTRUCTED: usize = 128;
/// How long a lane is avoided after the last driver failed to get through it: normally, and if the
/// obstacle has not moved.
const OBSTRUCTED_SECONDS: [f32; 2] = [20.0, 120.0];
/// The reserved space is one box per this many poses, larger than the vehicle by the margin.
const POSES_PER_BOX: usize = 2;
const RESERVED_MARGIN_M: f32 = 0.3;

/// A point of a manoeuvre's path.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Waypose {
    /// The vehicle's centre, relative to the manoeuvre's origin.
    pub middle: [f32; 3],
    /// The vehicle's heading, as a unit vector.
    pub along: [f32; 2],
    /// The distance driven up to this pose, and the maximum speed from here to the next pose.
    pub driven_m: f32,
    pub max_mps: f32,
    /// 1 if the vehicle stops here to change between forward and reverse.
    pub changes_gear: u32,
}

/// A position on a lane.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Mark {
    pub lane: LaneId,
    pub offset_m: f32,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct ManoeuvreFlags: u32 {
        /// The vehicle has left its lane. Until then it waits for its reserved space to clear.
        const UNDER_WAY = 1;
        /// It reverses along its lane, and will look for a way out from further back.
        const BACKS_OUT = 1 << 1;
        /// It passes a bus at a stop, which is not worth a long wait.
        const PASSES_BUS = 1 << 2;
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Manoeuvre {
    pub stub: Handle,
    pub origin: [f64; 3],
    pub poses: [Waypose; MAX_POSES],
    pub pose_count: u32,
    /// The last pose that it has passed.
    pub passed: u32,
    /// No part of its path is further than this from its origin.
    pub radius_m: f32,
    pub half_m: [f32; 2],
    pub driven_m: f32,
    pub speed_mps: f32,
    /// How long the vehicle has been stopped.
    pub stood_seconds: f32,
    /// Where the vehicle left the lanes, and where it rejoins them.
    pub from: Mark,
    pub to: Mark,
    /// The signal that must be green for the manoeuvre to start: an index plus one, or zero.
    pub signal: u32,
    /// [`ManoeuvreFlags`].
    pub flags: u32,
}

/// The kind of manoeuvre to search for. When a search fails, the next kind is tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
pub(crate) enum Escape {
    PastBus,
    /// Past a queue that is stopped.
    PastQueue,
    Onward,
    /// Turn round, or move to the adjacent lane.
    TurnRound,
    BackOut,
}

#[derive(Clone, Copy, Debug, Persist)]
pub(crate) struct Request {
    pub stub: Handle,
    pub escape: Escape,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Obstruction {
    /// Where the obstacle is. On a lane before the obstacle's, it is past the lane's end.
    pub at: Mark,
    /// The obstacle's centre, in x and y.
    pub obstacle: [f32; 2],
    pub since: Turn,
}

throng_layouts::persist_pod!(Manoeuvre, Obstruction);

#[derive(Debug, Default, Persist)]
pub(crate) struct Manoeuvres {
    pub active: Vec<Manoeuvre>,
    /// The drivers waiting for a search, in order, and the time until the next search may run.
    pub requests: Vec<Request>,
    pub rest_seconds: f32,
    obstructions: Vec<Obstruction>,
}

impl Manoeuvre {
    #[inline]
    pub fn has(&self, flags: ManoeuvreFlags) -> bool {
        self.flags & flags.bits() != 0
    }

    pub fn poses(&self) -> &[Waypose] {
        &self.poses[..self.pose_count as usize]
    }

    /// The vehicle's box at a pose.
    pub fn solid_at(&self, pose: &Waypose) -> Solid {
        Solid {
            stub: self.stub,
            position: DVec3::from(self.origin) + Vec3::from(pose.middle).as_dvec3(),
            along: pose.along.into(),
            half_m: self.half_m.into(),
            velocity: Vec2::ZERO,
        }
    }

    /// Boxes that cover the rest of the path.
    pub fn reserved(&self) -> impl Iterator<Item = Solid> + Clone {
        let left = &self.poses()[self.passed as usize..];
        left.iter().step_by(POSES_PER_BOX).chain(left.last()).map(|pose| {
            let solid = self.solid_at(pose);
            Solid { half_m: solid.half_m + RESERVED_MARGIN_M, ..solid }
        })
    }

    /// The vehicle's box `way_m` further along its path, or at the path's end.
    pub fn solid_ahead(&self, way_m: f32) -> Solid {
        let index = self.poses().partition_point(|pose| pose.driven_m < self.driven_m + way_m);
        self.solid_at(&self.poses[index.min(self.poses().len() - 1)])
    }

    /// Whether the path may come within `reach_m` of a position.
    #[inline]
    pub fn is_near(&self, place: DVec3, reach_m: f32) -> bool {
        let reach_m = f64::from(self.radius_m + reach_m);
        (DVec3::from(self.origin) - place).xy().length_squared() < reach_m * reach_m
    }
}

impl Manoeuvres {
    /// Moves a stub's manoeuvre, if it has one, back along its path, and stops it there.
    pub fn take_back(&mut self, stub: Handle, way_m: f32) {
        if let Some(it) = self.active.iter_mut().find(|manoeuvre| manoeuvre.stub == stub) {
            (it.driven_m, it.speed_mps) = ((it.driven_m - way_m).max(0.0), 0.0);
            let passed = it.poses().partition_point(|pose| pose.driven_m <= it.driven_m);
            it.passed = passed.saturating_sub(1) as u32;
        }
    }

    pub fn reserve(&mut self) {
        reserve_total(&mut self.active, MAX_MANOEUVRES);
        reserve_total(&mut self.requests, MAX_REQUESTS);
        reserve_total(&mut self.obstructions, MAX_OBSTRUCTED);
    }

    pub fn of(&self, stub: Handle) -> Option<&Manoeuvre> {
        self.active.iter().find(|manoeuvre| manoeuvre.stub == stub)
    }

    /// Whether a body is a vehicle in a manoeuvre. Such a vehicle is represented by its reserved
    /// space.
    #[inline]
    pub fn includes(&self, solid: &Solid) -> bool {
        solid.stub != Handle::NULL && self.of(solid.stub).is_some()
    }

    pub fn cancel(&mut self, stub: Handle) {
        self.active.retain(|manoeuvre| manoeuvre.stub != stub);
    }

    /// Queues a search, at the front if it is urgent. If the queue is full the request is dropped,
    /// and the driver asks again later.
    pub fn request(&mut self, request: Request, is_urgent: bool) {
        if self.requests.iter().any(|queued| queued.stub == request.stub) {
            return;
        }
        if is_urgent {
            self.requests.truncate(MAX_REQUESTS - 1);
            self.requests.insert(0, request);
        } else if self.requests.len() < MAX_REQUESTS {
            self.requests.push(request);
        }
    }

    /// Whether drivers have failed to get through from this position on a lane.
    #[inline]
    pub fn is_obstructed(&self, lane: LaneId, offset_m: f32) -> bool {
        self.obstructions.iter().any(|it| it.at.lane == lane && offset_m < it.at.offset_m)
    }

    pub fn obstruct(&mut self, new: Obstruction) {
        self.obstructions.retain(|obstruction| obstruction.at.lane != new.at.lane);
        if self.obstructions.len() == MAX_OBSTRUCTED {
            self.obstructions.remove(0);
        }
        self.obstructions.push(new);
    }

    pub fn expire(&mut self, now: Turn, has_body: impl Fn(Vec2) -> bool) {
        self.obstructions.retain(|&Obstruction { obstacle, since, .. }| {
            let [lasts, may_last] = OBSTRUCTED_SECONDS.map(|it| now.is_before(since.plus(it)));
            lasts || (may_last && has_body(obstacle.into()))
        });
    }

    /// Drops the manoeuvres that refer to a cell that is being removed. Their vehicles find a lane
    /// as any loose stub does.
    pub fn forget_lanes_of(&mut self, cell: CellId) {
        self.active.retain(|it| it.from.lane.cell() != cell && it.to.lane.cell() != cell);
    }

    pub fn validate(&self, city: &City) -> Result<(), Error> {
        let fits = self.active.len() <= MAX_MANOEUVRES
            && self.requests.len() <= MAX_REQUESTS
            && self.obstructions.len() <= MAX_OBSTRUCTED
            && self.rest_seconds.is_finite()
            && self.obstructions.iter().all(|it| are_finite(&it.obstacle));
        ensure(fits, "manoeuvres", "its lists must be within their limits")?;
        for it in &self.active {
            let is_in_range = (2..=MAX_POSES).contains(&(it.pose_count as usize))
                && it.passed < it.pose_count
                && it.signal as usize <= city.signals.len()
                && [it.from, it.to].iter().all(|mark| {
                    city.lane(mark.lane).is_some() && city.has_lane_for(Kind::Vehicle, mark.lane)
                });
            ensure(is_in_range, "manoeuvres", "its poses, lanes and signal must be in range")?;
            let [from_m, to_m] = [it.from.offset_m, it.to.offset_m];
            let numbers = [it.radius_m, it.driven_m, it.speed_mps, it.stood_seconds, from_m, to_m];
            let is_in_range = is_position(it.origin)
                && are_at_most(&numbers, MAX_POSITION_M)
                && are_within(&it.half_m, 0.0..=100.0)
                && are_at_most(cast_slice(it.poses()), 10_000.0)
                && it.poses().is_sorted_by_key(|pose| pose.driven_m)
                && it.poses().iter().all(|pose| pose.max_mps >= 0.0);
            ensure(is_in_range, "manoeuvres", "numbers must be in range")?;
        }
        Ok(())
    }

    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        hasher.write(cast_slice(&self.active));
        hasher.write(cast_slice(&self.obstructions));
        hasher.write(&self.rest_seconds.to_le_bytes());
        for request in &self.requests {
            hasher.write(&request.stub.to_bits().to_le_bytes());
            hasher.write_u8(request.escape as u8);
        }
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.active)
            + allocated_bytes(&self.requests)
            + allocated_bytes(&self.obstructions)
    }
}
