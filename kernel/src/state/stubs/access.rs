//! The only way to a stub's motion from outside movement: its pose, its lane, how it is shown, and
//! who is near it. Callers need not know how any of it is stored.
//!
//! Every method needs a stub that has joined its kind's table, unless it says otherwise.

use std::f32::consts::TAU;

use glam::{DVec3, Vec3, Vec3Swizzles};
use throng_layouts::Location;

use super::columns::{ACTIVITY, BASE, FADE, FRAGMENT, HEADING, INTENT, SHOWN, TRAVEL, TURN, WAY};
use super::drive::{Cares, DRIVE, PATH};
use super::intent::Intent;
use super::leg::LEG;
use super::way::Way;
use super::{Stubs, course, kind_at};
use crate::base::fade::Fade;
use crate::city::{CellId, FragmentId, LaneId};
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::state::view::Spot;
use crate::{Activity, Kind};

/// Pose and speed.
impl Stubs {
    /// Where it is in the world at `time`.
    #[inline]
    pub fn position(&self, at: Location, time: u32) -> DVec3 {
        course::position(self.table_at(at), at.row(), time)
    }

    /// The same with x and y relative to its fragment's cell, and z in the world.
    #[inline]
    pub fn local_point(&self, at: Location, time: u32) -> Vec3 {
        let (table, row) = (self.table_at(at), at.row());
        course::local_point(table, row, course::offset(table, row, time))
    }

    #[inline(always)]
    pub fn spot(&self, context: &Context, kind: Kind, row: usize) -> Spot {
        let table = self.table(kind);
        let fragment = table[FRAGMENT][row];
        let cell = context.city.cell_index(fragment.cell());
        let local =
            course::local_point(table, row, course::offset(table, row, context.clock.now()));
        let point = fragment.cell().coarse_origin().extend(0.0) + local;
        let is_occluded = context.view.is_occluded(fragment, || self.handle(kind.at(row)));
        Spot { kind, cell, fragment, point, is_occluded }
    }

    #[inline]
    pub fn velocity(&self, at: Location) -> Vec3 {
        course::velocity(self.table_at(at), at.row())
    }

    /// In 65,536ths of a turn.
    #[inline]
    pub fn heading(&self, at: Location, time: u32) -> u16 {
        course::heading(self.table_at(at), at.row(), time)
    }

    /// In radians a second, positive to the left.
    #[inline]
    pub fn turn_rate(&self, at: Location) -> f32 {
        f32::from(self.table_at(at)[TURN][at.row()]) * course::TURN_UNIT * TAU / 65_536.0
    }

    #[inline]
    pub fn speed_mps(&self, at: Location) -> f32 {
        self.table_at(at)[TRAVEL][at.row()].speed_mps
    }

    /// Sets the speed that [`Self::speed_mps`] gives for a stub on a free course. The course and the
    /// speed in the instances do not change.
    pub fn set_speed_mps(&mut self, at: Location, speed_mps: f32) {
        self.table_at_mut(at)[TRAVEL][at.row()].speed_mps = speed_mps;
    }

    /// The speed that it would keep with nothing in its way.
    #[inline]
    pub fn free_speed_mps(&self, at: Location) -> f32 {
        self.table_at(at)[TRAVEL][at.row()].free_speed_mps
    }

    pub fn set_free_speed_mps(&mut self, at: Location, speed_mps: f32) {
        self.table_at_mut(at)[TRAVEL][at.row()].free_speed_mps = speed_mps;
    }

    /// Sets a stub that holds no lane going in a straight line, from a position and heading at time
    /// `since`. It keeps its rate of turn. Set its fragment first.
    pub fn set_free_course(
        &mut self,
        at: Location,
        position: DVec3,
        velocity: Vec3,
        since: u32,
        heading: u16,
    ) {
        let (table, row) = (self.table_at_mut(at), at.row());
        let point = position - table[FRAGMENT][row].cell().origin().extend(0.0);
        course::set_free(table, row, point.as_vec3(), velocity, since);
        table[HEADING][row] = heading;
    }

    /// Makes its heading reach `goal`, by the shorter way, `seconds` after the start of its course.
    pub fn turn_towards(&mut self, at: Location, goal: u16, seconds: f32) {
        let (table, row) = (self.table_at_mut(at), at.row());
        table[TURN][row] = course::turn_towards(table[HEADING][row], goal, seconds);
    }

    /// Stops it where it is.
    pub fn stop(&mut self, at: Location, now: u32) {
        let (table, row) = (self.table_at_mut(at), at.row());
        (table[TRAVEL][row].speed_mps, table[TRAVEL][row].free_speed_mps) = (0.0, 0.0);
        course::set_going(table, row, course::offset(table, row, now), now);
    }

    /// Moves a stub on a lane up or down to `z`. A person takes that for the height of the ground.
    pub fn set_height(&mut self, at: Location, z: f64, now: u32) {
        let rise_m = (z - self.position(at, now).z) as f32;
        self.table_at_mut(at)[BASE[2]][at.row()] += rise_m;
        if kind_at(at) == Some(Kind::Person) {
            let point = self.local_point(at, now);
            self.table_at_mut(at)[LEG][at.row()].set_ground(point.xy(), z as f32);
        }
    }

    /// Prefetches its pose, speed, activity and fade.
    #[inline]
    pub fn prefetch(&self, at: Location) {
        let (table, row) = (self.table_at(at), at.row());
        course::fetch_position(table, row);
        course::fetch_pose(table, row);
        table.fetch(TRAVEL, row);
        table.fetch(FADE, row);
    }
}

/// Its place in the streets.
impl Stubs {
    /// The fragment in whose ledger it is counted, even while it holds no lane.
    #[inline]
    pub fn fragment(&self, at: Location) -> FragmentId {
        self.table_at(at)[FRAGMENT][at.row()]
    }

    /// Only for a stub that holds no lane. The caller updates the ledgers, and sets a new course.
    pub fn set_fragment(&mut self, at: Location, fragment: FragmentId) {
        self.table_at_mut(at)[FRAGMENT][at.row()] = fragment;
    }

    /// The lane that it holds a slot on. A pending stub has none.
    #[inline]
    pub fn lane(&self, at: Location) -> Option<LaneId> {
        kind_at(at).and_then(|kind| self.table(kind)[TRAVEL][at.row()].lane.some())
    }

    /// How far along its lane a stub is.
    pub fn lane_offset_m(&self, context: &Context, kind: Kind, row: usize) -> f32 {
        let (table, now) = (self.table(kind), context.clock.now());
        if kind == Kind::Vehicle {
            return course::offset(table, row, now);
        }
        let (leg, track) = (&table[LEG][row], context.city.track(table[FRAGMENT][row]));
        let along_m = leg.place(self.local_point(kind.at(row), now).xy()).x;
        track.lane_offset_m + track.length_m * (along_m / leg.length_m).clamp(0.0, 1.0)
    }

    /// The lane offset at which its fragment ends.
    #[inline]
    pub fn fragment_end_m(&self, at: Location) -> f32 {
        self.table_at(at)[TRAVEL][at.row()].leg_end_m
    }

    /// The lane that it has chosen to take next.
    #[inline]
    pub fn next_lane(&self, at: Location) -> Option<LaneId> {
        self.table_at(at)[TRAVEL][at.row()].next_lane.some()
    }

    /// The lane that it would take next if it turned at random. It must hold a lane.
    pub fn roaming_lane(
        &self,
        context: &Context,
        streets: &Streets,
        at: Location,
    ) -> Option<LaneId> {
        let travel = &self.table_at(at)[TRAVEL][at.row()];
        self.route(context, streets, at, travel.lane, travel.hops).some()
    }

    /// The lanes after its own that a vehicle has been granted, in order. A person has none.
    pub fn lanes_held(&self, at: Location) -> impl Iterator<Item = LaneId> {
        let (table, row) = (self.table_at(at), at.row());
        let held = (self.kind(at) == Kind::Vehicle)
            .then(|| table[PATH][row].onward(&table[DRIVE][row]).skip(1).map(|leg| leg.lane));
        held.into_iter().flatten()
    }

    /// How far right of its lane's middle a vehicle plans to be at a lane offset.
    pub fn swerve_m(&self, at: Location, offset_m: f32) -> f32 {
        let (table, row) = (self.table_at(at), at.row());
        if table[DRIVE][row].has(Cares::SWERVE) {
            table[PATH][row].swerve.right_m(offset_m)
        } else {
            0.0
        }
    }
}

/// What it shows, and what it wants.
impl Stubs {
    #[inline]
    pub fn fade(&self, at: Location) -> Fade {
        self.table_at(at)[FADE][at.row()]
    }

    #[inline]
    pub fn set_fade(&mut self, at: Location, fade: Fade) {
        self.table_at_mut(at)[FADE][at.row()] = fade;
    }

    /// Shows its instance, or hides it while an actor stands for it.
    #[inline]
    pub fn set_shown(&mut self, at: Location, is_shown: bool) {
        self.table_at_mut(at)[SHOWN][at.row()] = if is_shown { u8::MAX } else { 0 };
    }

    #[inline]
    pub fn activity(&self, at: Location) -> Activity {
        Activity::from_number(self.table_at(at)[ACTIVITY][at.row()])
    }

    #[inline]
    pub fn set_activity(&mut self, at: Location, activity: Activity) {
        self.table_at_mut(at)[ACTIVITY][at.row()] = activity as u8;
    }

    #[inline]
    pub fn way(&self, at: Location) -> Way {
        Way::of(self.table_at(at), at.row())
    }

    #[inline]
    pub fn set_way(&mut self, at: Location, way: Way) {
        self.table_at_mut(at)[WAY][at.row()] = way as u8;
    }

    /// Replaces its intent, and gives whether that changed it. The caller wakes the stub.
    #[inline]
    pub fn set_intent(&mut self, at: Location, intent: Intent) -> bool {
        std::mem::replace(&mut self.table_at_mut(at)[INTENT][at.row()], intent) != intent
    }

    /// Has a stub on a lane looked at in the coming step.
    pub fn wake(&mut self, location: Location, now: u32) {
        if kind_at(location).is_some() {
            course::wake(self.table_at_mut(location), location.row(), now);
        }
    }
}

/// Searches. Those for people by position, `people_near` and `people_around`, are with the grid.
impl Stubs {
    /// The rows of every stub that holds a slot in a cell.
    pub fn rows_in<'a>(
        &'a self,
        context: &Context,
        streets: &'a Streets,
        cell: usize,
        kind: Kind,
    ) -> impl Iterator<Item = usize> + use<'a> {
        let state = &streets.cells[cell];
        let lanes = if state.stubs == 0 { 0..0 } else { context.city.cells[cell].lanes_of(kind) };
        state.queues[lanes].iter().flat_map(move |queue| self.rows_from(kind, queue.head))
    }

    /// The rows of a lane's stubs, from the front of the lane backwards.
    pub fn rows_on(
        &self,
        context: &Context,
        streets: &Streets,
        kind: Kind,
        lane: LaneId,
    ) -> impl Iterator<Item = usize> {
        self.rows_from(kind, streets.queue(&context.city, lane).head)
    }

    /// The rows before a stub in its lane's list, nearest first.
    pub fn rows_ahead(&self, kind: Kind, row: usize) -> impl Iterator<Item = usize> {
        let travels = &self.table(kind)[TRAVEL];
        std::iter::successors(Some(row), |&row| self.linked_row(travels[row].ahead)).skip(1)
    }

    /// The rows after a stub in its lane's list, nearest first.
    pub fn rows_behind(&self, kind: Kind, row: usize) -> impl Iterator<Item = usize> {
        self.rows_from(kind, self.table(kind)[TRAVEL][row].behind)
    }

    /// Whether any stub's fragment is in a cell, whether or not it holds a lane.
    pub fn any_in(&self, cell: CellId) -> bool {
        let has_any = |kind| self.table(kind)[FRAGMENT].iter().any(|it| it.cell() == cell);
        Kind::ON_LANES.into_iter().any(has_any)
    }
}
