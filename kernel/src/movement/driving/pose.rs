//! Where a vehicle is on its path, and which way it points. It keeps a point near each end on its
//! lane's line, which rounds every corner, the more the longer it is.

use std::f32::consts::TAU;

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};
use throng_layouts::Table;

use crate::City;
use crate::city::CellId;
use crate::state::stubs::columns::{BASE, FRAGMENT, STEP, TRAVEL};
use crate::state::stubs::course;
use crate::state::stubs::drive::{Cares, Drive, PATH, Path, Swerve};

/// A course is aimed at least this far ahead, so that slow vehicles are not steered at every step.
const LEAST_AIM_M: f32 = 0.5;
/// A vehicle this near its line, and this near its heading in 65,536ths, is put straight.
const TRUE_M: f32 = 0.05;
const TRUE_HEADING: u16 = 40;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pose {
    /// x and y relative to the route's cell, z in the world.
    pub middle: Vec3,
    /// Seen from above, of unit length.
    pub along: Vec2,
}

/// A vehicle's path as a line.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    city: &'a City,
    path: &'a Path,
    legs: [u8; 2],
    axle_m: f32,
    pub cell: CellId,
    pub swerve: Option<Swerve>,
}

impl<'a> Line<'a> {
    #[inline]
    pub fn new(city: &'a City, table: &'a Table, row: usize, drive: &Drive) -> Self {
        let path = &table[PATH][row];
        Self {
            city,
            path,
            legs: [drive.first, drive.end],
            axle_m: drive.axle_m(),
            cell: table[FRAGMENT][row].cell(),
            swerve: if drive.has(Cares::SWERVE) { Some(path.swerve) } else { None },
        }
    }

    /// A place in the world, as its poses give it.
    #[inline]
    pub fn local(&self, position: DVec3) -> Vec3 {
        (position - self.cell.origin().extend(0.0)).as_vec3()
    }

    /// The point at an offset. Beyond the path's ends the line goes straight on.
    pub fn point(&self, offset_m: f32) -> Vec3 {
        let mut legs = self.path.between(self.legs[0], self.legs[1].wrapping_sub(1));
        let leg = legs
            .find(|leg| offset_m < leg.end_m())
            .unwrap_or(self.path.leg(self.legs[1].wrapping_sub(1)));
        let (cell, along_m) = (self.city.cell(leg.lane.cell()), offset_m - leg.start_m);
        let track = cell.track_at(leg.lane.index(), along_m).1;
        let right_m = self.swerve.map_or(0.0, |swerve| swerve.right_m(offset_m));
        track.point((along_m - track.lane_offset_m) / track.length_m, right_m)
            + self.local(cell.origin)
    }

    pub fn pose(&self, offset_m: f32) -> Pose {
        let (back, front) =
            (self.point(offset_m - self.axle_m), self.point(offset_m + self.axle_m));
        Pose { middle: back.midpoint(front), along: (front - back).xy().normalize_or(Vec2::X) }
    }
}

/// A straight course, from where a vehicle is towards its pose further on.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Aim {
    base: Vec3,
    step: Vec3,
}

impl Aim {
    /// Aims a vehicle that is at `offset_m` at `time`, and that will go `way_m` before it next can.
    pub fn new(
        city: &City,
        (table, row): (&Table, usize),
        drive: &mut Drive,
        [offset_m, way_m]: [f32; 2],
        time: u32,
    ) -> Self {
        let (fragment, axle_m) = (table[FRAGMENT][row], drive.axle_m());
        let (start, heading) =
            (course::local_point(table, row, offset_m), course::heading(table, row, time));
        let cell = city.cell(fragment.cell());
        let track = &cell.fragments.track[fragment.index()];
        let on_track = |offset_m: f32| {
            track.point((offset_m - track.lane_offset_m) / track.length_m, 0.0)
                + Vec3::Z * cell.origin.z as f32
        };
        let (way_m, straight_m) =
            (way_m.max(LEAST_AIM_M), table[TRAVEL][row].leg_end_m - axle_m - offset_m);
        let is_straight = !drive.has(Cares::SWERVE)
            && offset_m - axle_m >= track.lane_offset_m
            && straight_m > way_m
            && (track.heading.wrapping_sub(heading) as i16).unsigned_abs() < TRUE_HEADING
            && on_track(offset_m).distance_squared(start) < TRUE_M * TRUE_M;
        let (way_m, goal, goal_heading) = if is_straight {
            (straight_m, on_track(offset_m + straight_m), track.heading)
        } else {
            let Pose { middle, along } = Line::new(city, table, row, drive).pose(offset_m + way_m);
            (way_m, middle, (libm::atan2f(along.y, along.x) * (65_536.0 / TAU)) as i32 as u16)
        };
        drive.aimed_m = offset_m + way_m;
        drive.turn_per_m = f32::from(goal_heading.wrapping_sub(heading) as i16) / way_m;
        let step = (goal - start) / way_m;
        Self { base: start - step * offset_m, step }
    }

    #[inline]
    pub fn lay(&self, table: &mut Table, row: usize) {
        for axis in 0..3 {
            table[BASE[axis]][row] = self.base[axis];
            table[STEP[axis]][row] = self.step[axis];
        }
    }
}
