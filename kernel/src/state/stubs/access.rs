//! Scalar access to one stub's motion: its pose, its lane and how it is shown. Callers need not
//! know how these are stored.
//!
//! Unless a method says otherwise, the stub must be in its kind's table, not pending.

use std::f32::consts::TAU;

use glam::{DVec3, Vec3};
use throng_layouts::{Location, RowBlock};

use super::columns::{INTENT, LifecycleFlags};
use super::course::{
    Courses, HORIZON_SECONDS, StatusFlags, Statuses, TURN_UNIT, Way, turn_towards,
};
use super::driver::DriverFlags;
use super::intent::{Aim, Intent};
use super::tiles::Slot;
use super::walker::WalkerFlags;
use super::{Stubs, kind_at};
use crate::base::api::instances::radians;
use crate::base::fade::Fade;
use crate::city::cell_places::Area;
use crate::city::{City, FragmentId, LaneId, segment};
use crate::state::Context;
use crate::state::view::Spot;
use crate::{Activity, Kind};

/// Pose and speed.
impl Stubs {
    #[inline(always)]
    fn columns_mut(&mut self, at: Location) -> (&mut Courses, &mut Statuses, usize) {
        let (kind, slot) = self.slot_at(at);
        let tiles = &mut self.tiles[kind];
        (&mut tiles.courses[slot.block()], &mut tiles.statuses[slot.block()], slot.row())
    }

    /// The stub's world position at `time`.
    #[inline]
    pub fn position(&self, at: Location, time: u32) -> DVec3 {
        let (kind, slot) = self.slot_at(at);
        self.position_in(kind, slot, time)
    }

    /// A stub's look, or zero for a stale handle.
    #[inline]
    pub fn look_of(&self, stub: crate::Handle) -> u16 {
        self.find(stub).map_or(0, |at| self.table_at(at)[super::columns::LOOK][at.row()])
    }

    #[inline(always)]
    pub fn position_in(&self, kind: Kind, slot: Slot, time: u32) -> DVec3 {
        let (tiles, block) = (&self.tiles[kind], slot.block());
        tiles.headers[block].id.origin().extend(0.0)
            + tiles.block(block).point(slot.row(), time).as_dvec3()
    }

    #[inline(always)]
    pub fn spot(&self, context: &Context, kind: Kind, row: usize) -> Spot {
        self.spot_in(context, kind, self.slot(kind, row))
    }

    #[inline(always)]
    pub fn spot_in(&self, context: &Context, kind: Kind, slot: Slot) -> Spot {
        let (header, block) =
            (&self.tiles[kind].headers[slot.block()], self.tiles[kind].block(slot.block()));
        let fragment = block.statuses.fragment[slot.row()];
        let point =
            header.id.coarse_origin().extend(0.0) + block.point(slot.row(), context.clock.now());
        let stub = || self.handle_at(block.courses.member[slot.row()]);
        let (cell, is_occluded) =
            (context.city.cell_index(fragment.cell()), context.view.is_occluded(fragment, stub));
        let overhang_m = context.overhang_m(kind, block.courses.look[slot.row()]);
        Spot { kind, cell, fragment, point, is_occluded, overhang_m }
    }

    #[inline]
    pub fn velocity(&self, at: Location, time: u32) -> Vec3 {
        let (block, row) = self.block_at(at);
        block.velocity(row, time)
    }

    /// In 65,536ths of a turn.
    #[inline]
    pub fn heading(&self, at: Location, time: u32) -> u16 {
        let (block, row) = self.block_at(at);
        block.heading(row, time)
    }

    /// The heading as a unit vector.
    #[inline]
    pub fn facing(&self, at: Location, time: u32) -> glam::Vec2 {
        segment::direction(radians(self.heading(at, time)))
    }

    /// In radians per second, positive to the left.
    #[inline]
    pub fn turn_rate(&self, at: Location) -> f32 {
        let (block, row) = self.block_at(at);
        f32::from(block.courses.turn[row]) * TURN_UNIT * TAU / 65_536.0
    }

    #[inline]
    pub fn speed_mps(&self, at: Location, time: u32) -> f32 {
        let (block, row) = self.block_at(at);
        block.speed_mps(row, time)
    }

    /// Sets the reported speed of a person on a free trajectory. The trajectory does not change.
    pub fn set_speed_mps(&mut self, at: Location, speed_mps: f32) {
        debug_assert_eq!(kind_at(at), Some(Kind::Person));
        let (courses, _, row) = self.columns_mut(at);
        courses.speed_mps[row] = speed_mps;
    }

    /// The speed that a stub on a lane would keep with nothing in its way.
    #[inline]
    pub fn free_speed_mps(&self, at: Location) -> f32 {
        match self.slot_at(at) {
            (Kind::Person, slot) => self.walkers[slot.block()].free_mps[slot.row()],
            (Kind::Vehicle, slot) => self.drivers[slot.block()].free_mps[slot.row()],
        }
    }

    /// Sets a vehicle's free speed, until it enters its next fragment.
    pub fn set_free_speed_mps(&mut self, at: Location, speed_mps: f32) {
        debug_assert!(kind_at(at) == Some(Kind::Vehicle) && self.lane(at).is_some());
        let (_, slot) = self.slot_at(at);
        self.drivers[slot.block()].free_mps[slot.row()] = speed_mps;
    }

    /// Starts a straight trajectory from a position and heading at time `since`, for a person or
    /// for a vehicle that holds no lane. Set the stub's fragment first.
    pub fn set_free_course(
        &mut self,
        at: Location,
        position: DVec3,
        velocity: Vec3,
        since: u32,
        heading: u16,
    ) {
        let (kind, slot) = self.slot_at(at);
        let origin = self.tiles[kind].headers[slot.block()].id.origin().extend(0.0);
        let (courses, statuses, row) = self.columns_mut(at);
        let direction = if kind == Kind::Person { velocity } else { velocity.normalize_or_zero() };
        (courses.x[row], courses.y[row], courses.z[row]) = (position - origin).as_vec3().into();
        (courses.dx[row], courses.dy[row], courses.dz[row]) = direction.into();
        (courses.since[row], courses.speed_mps[row]) = (since, velocity.length());
        (courses.heading[row], courses.turn[row]) = (heading, 0);
        (statuses.acceleration_mps2[row], statuses.duration_seconds[row]) = (0.0, HORIZON_SECONDS);
        self.cover(kind, slot);
    }

    /// Turns the stub the shorter way, to reach heading `goal` at `seconds` after the start of its
    /// trajectory.
    pub fn turn_towards(&mut self, at: Location, goal: u16, seconds: f32) {
        let (courses, _, row) = self.columns_mut(at);
        courses.turn[row] = turn_towards(courses.heading[row], goal, seconds);
    }

    /// Stops a stub where it is. For a vehicle on a lane, the caller updates the driver.
    pub fn stop(&mut self, at: Location, now: u32) {
        self.set_free_course(at, self.position(at, now), Vec3::ZERO, now, self.heading(at, now));
    }

    /// Moves a stub on a lane up or down to `z`. For a person this also sets the ground height.
    pub fn set_height(&mut self, at: Location, z: f64, now: u32) {
        let ((kind, slot), (block, row)) = (self.slot_at(at), self.block_at(at));
        let point = block.point(row, now);
        self.columns_mut(at).0.z[row] += z as f32 - point.z;
        if kind == Kind::Person {
            let walker = self.walkers[slot.block()].get(row);
            self.walkers[slot.block()].start_z[row] +=
                z as f32 - walker.ground_z(walker.place(point).x);
        }
    }
}

/// A stub's place in the street network, as of its last update.
impl Stubs {
    /// The fragment in whose ledger it is counted, even while it holds no lane.
    #[inline]
    pub fn fragment(&self, at: Location) -> FragmentId {
        let (block, row) = self.block_at(at);
        block.statuses.fragment[row]
    }

    /// Only for a stub that holds no lane. The caller updates the ledgers.
    pub fn set_fragment(&mut self, context: &Context, at: Location, fragment: FragmentId) {
        debug_assert!(self.lane(at).is_none());
        let ((kind, slot), (_, statuses, row)) = (self.slot_at(at), self.columns_mut(at));
        statuses.fragment[row] = fragment;
        self.migrate(context, kind, slot);
    }

    /// The lane that it is on. A pending stub has none.
    #[inline]
    pub fn lane(&self, at: Location) -> Option<LaneId> {
        let (block, row) = kind_at(at).map(|_| self.block_at(at))?;
        block.statuses.lane[row].some()
    }

    /// How far along its lane a stub is. A vehicle may have passed the end since its last update.
    pub fn lane_offset_m(&self, context: &Context, kind: Kind, row: usize) -> f32 {
        let (slot, now) = (self.slot(kind, row), context.clock.now());
        let (block, row) = (self.tiles[kind].block(slot.block()), slot.row());
        if kind == Kind::Vehicle {
            let drivers = &self.drivers[slot.block()];
            return drivers.offset_m[row] - drivers.details[row].lane_start_m
                + block.progress(row, now);
        }
        let (walker, track) =
            (self.walkers[slot.block()].get(row), context.city.track(block.statuses.fragment[row]));
        let point = block.point(row, now);
        let share = match walker.has(WalkerFlags::ON_AREA) {
            true => {
                let tile = self.tiles.people.headers[slot.block()].id;
                track
                    .nearest(
                        point.truncate() + tile.coarse_origin()
                            - walker.fragment.cell().coarse_origin(),
                    )
                    .0
            }
            false => walker.place(point).x / walker.length_m.max(0.01),
        };
        track.lane_offset_m + track.length_m * share.clamp(0.0, 1.0)
    }

    /// The walk area that a person is on.
    pub fn area<'a>(&self, city: &'a City, at: Location) -> Option<&'a Area> {
        self.lane(at).and_then(|_| city.area_of(self.fragment(at)))
    }

    /// The lane that it has chosen to take next.
    #[inline]
    pub fn next_lane(&self, at: Location) -> Option<LaneId> {
        let (block, row) = self.block_at(at);
        block.statuses.next_lane[row].some()
    }

    /// The lanes after its own that a vehicle has been granted, in order. A person has none.
    pub fn lanes_held(&self, at: Location) -> impl Iterator<Item = LaneId> {
        let slot = (kind_at(at) == Some(Kind::Vehicle)).then(|| self.slot_at(at).1);
        slot.into_iter().flat_map(|slot| self.lanes_held_in(slot))
    }

    /// [`Self::lanes_held`] for the vehicle in a slot.
    pub fn lanes_held_in(&self, slot: Slot) -> impl Iterator<Item = LaneId> {
        let drivers = &self.drivers[slot.block()];
        let start_m = drivers.details[slot.row()].lane_start_m;
        let legs = self.paths.legs(drivers.id[slot.row()]);
        legs.filter(move |leg| leg.start_m > start_m).map(|leg| leg.lane)
    }

    /// A vehicle's lane and its offset along the lane, if it is on one.
    #[inline]
    pub fn vehicle_place(&self, slot: Slot, time: u32) -> Option<(LaneId, f32)> {
        let (block, drivers, row) =
            (self.tiles.vehicles.block(slot.block()), &self.drivers[slot.block()], slot.row());
        let start_m = drivers.offset_m[row] - drivers.details[row].lane_start_m;
        Some((block.statuses.lane[row].some()?, start_m + block.progress(row, time)))
    }

    /// How far right of its lane's centre line a vehicle plans to be at a lane offset.
    pub fn swerve_m(&self, slot: Slot, offset_m: f32) -> f32 {
        let (drivers, row) = (&self.drivers[slot.block()], slot.row());
        if drivers.flags[row] & DriverFlags::SWERVE.bits() == 0 {
            return 0.0;
        }
        self.paths
            .path(drivers.id[row])
            .swerve
            .right_m(drivers.details[row].lane_start_m + offset_m)
    }
}

/// A stub's appearance and intent.
impl Stubs {
    #[inline]
    pub fn fade(&self, at: Location) -> Fade {
        let (block, row) = self.block_at(at);
        block.courses.fade[row]
    }

    #[inline]
    pub fn set_fade(&mut self, at: Location, fade: Fade) {
        let (courses, _, row) = self.columns_mut(at);
        courses.fade[row] = fade;
    }

    /// Shows the stub's instance, or hides it while an actor represents the stub.
    #[inline]
    pub fn set_shown(&mut self, at: Location, is_shown: bool) {
        let (courses, _, row) = self.columns_mut(at);
        courses.shown[row] = if is_shown { u8::MAX } else { 0 };
    }

    #[inline]
    pub fn activity(&self, at: Location) -> Activity {
        let (block, row) = self.block_at(at);
        Activity::from_number(block.courses.activity[row])
    }

    #[inline]
    pub fn set_activity(&mut self, at: Location, activity: Activity) {
        let (courses, _, row) = self.columns_mut(at);
        courses.activity[row] = activity as u8;
    }

    #[inline]
    pub fn way(&self, at: Location) -> Way {
        let (block, row) = self.block_at(at);
        Way::from_number(block.statuses.way[row])
    }

    #[inline]
    pub fn set_way(&mut self, at: Location, way: Way) {
        let (_, statuses, row) = self.columns_mut(at);
        statuses.way[row] = way as u8;
    }

    #[inline]
    pub fn intent(&self, at: Location) -> &Intent {
        &self.table_at(at)[INTENT][at.row()]
    }

    /// Replaces the stub's intent, and returns whether it changed. The caller wakes the stub. A
    /// vehicle without a driver always gets `Aim::Stand`.
    #[inline]
    pub fn set_intent(&mut self, at: Location, mut intent: Intent) -> bool {
        if self.lifecycle(at).has(LifecycleFlags::DRIVERLESS) {
            intent.set_aim(Aim::Stand);
        }
        let (_, statuses, row) = self.columns_mut(at);
        (statuses.aim[row], statuses.pace_percent[row]) = (intent.aim() as u8, intent.pace_percent);
        statuses.rest_activity[row] = intent.activity.into();
        (statuses.party_leader[row], statuses.party_place[row]) =
            (intent.leader, intent.place.into());
        if let (Kind::Vehicle, slot) = self.slot_at(at)
            && self.lane(at).is_some()
        {
            let mut driver = self.drivers[slot.block()].get(slot.row());
            driver.adopt(&intent);
            self.drivers[slot.block()].set(slot.row(), &driver);
        }
        std::mem::replace(&mut self.table_at_mut(at)[INTENT][at.row()], intent) != intent
    }

    /// Schedules a stub to be updated and ranked in the next step, unless it is pending.
    pub fn wake(&mut self, at: Location, now: u32) {
        if kind_at(at).is_some() {
            let ((kind, slot), (_, statuses, row)) = (self.slot_at(at), self.columns_mut(at));
            statuses.flags[row] |= StatusFlags::URGENT.bits();
            self.tiles[kind].advance_timer(slot.block(), now);
        }
    }
}
