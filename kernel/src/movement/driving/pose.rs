//! A vehicle's position and heading on its path. A point near each end of the vehicle stays on the lane's centre
//! line. This rounds every corner, and more so for a longer vehicle.

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};

use super::Vehicle;
use crate::City;
use crate::city::CellId;
use crate::city::rules::AXLE_SHARE;
use crate::movement::Lookout;
use crate::movement::walking::heading_of;
use crate::state::stubs::driver::DriverFlags;
use crate::state::stubs::paths::{Path, Swerve};
use crate::state::stubs::tiles::Slot;
use throng_layouts::RowBlock;

/// Within this distance of the centre line and this heading error (in 1/65,536 turns), a vehicle is set straight.
const STRAIGHT_M: f32 = 0.05;
const STRAIGHT_HEADING: u16 = 40;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Pose {
    /// x and y are relative to the line's cell; z is in world space.
    pub middle: Vec3,
    /// The unit forward direction in the ground plane.
    pub along: Vec2,
}

/// A vehicle's path as a curve.
#[derive(Clone, Copy)]
pub(super) struct Line<'a> {
    city: &'a City,
    path: &'a Path,
    /// The numbers of the first and the last leg.
    legs: [u8; 2],
    axle_m: f32,
    /// The vehicle's offset to the right of a road's centre line.
    kerb_m: f32,
    pub cell: CellId,
    pub swerve: Option<Swerve>,
}

impl<'a> Line<'a> {
    /// The same line on a copy of the path that has `more` extra legs.
    pub fn extended(self, path: &'a Path, more: u8) -> Self {
        Self { path, legs: [self.legs[0], self.legs[1].wrapping_add(more)], ..self }
    }

    /// Converts a world position to the line's coordinates.
    #[inline]
    pub fn local(&self, position: DVec3) -> Vec3 {
        (position - self.cell.origin().extend(0.0)).as_vec3()
    }

    /// The point at an offset. Beyond the ends of the path, the line continues straight.
    pub fn point(&self, offset_m: f32) -> Vec3 {
        let mut legs = self.path.between(self.legs[0], self.legs[1]);
        let leg = legs.find(|leg| offset_m < leg.end_m()).unwrap_or(self.path.leg(self.legs[1]));
        let (cell, along_m) = (self.city.cell(leg.lane.cell()), offset_m - leg.start_m);
        let track = cell.track_at(leg.lane.index(), along_m).1;
        let mut right_m = self.swerve.map_or(0.0, |swerve| swerve.right_m(offset_m));
        if self.kerb_m != 0.0 {
            right_m += self.kerb_m * cell.kerb_share(track, along_m);
        }
        let shift = leg.lane.cell().coarse_origin() - self.cell.coarse_origin();
        track.point((along_m - track.lane_offset_m) / track.length_m, right_m)
            + shift.extend(cell.origin.z as f32)
    }

    pub fn pose(&self, offset_m: f32) -> Pose {
        let (back, front) =
            (self.point(offset_m - self.axle_m), self.point(offset_m + self.axle_m));
        Pose { middle: back.midpoint(front), along: (front - back).xy().normalize_or(Vec2::X) }
    }
}

impl<'a> Vehicle<'a> {
    /// The vehicle's path, relative to `cell`.
    #[inline]
    pub fn line_in(&self, cell: CellId) -> Line<'a> {
        let (path, presence) = (self.path(), self.lookout.stubs.paths.presence(self.driver.id));
        Line {
            city: &self.lookout.context.city,
            path,
            legs: [presence.first, presence.end.wrapping_sub(1)],
            axle_m: self.driver.axle_m(),
            kerb_m: self.driver.details.kerb_m,
            cell,
            swerve: self.driver.has(DriverFlags::SWERVE).then_some(path.swerve),
        }
    }

    #[inline]
    pub fn line(&self) -> Line<'a> {
        self.line_in(self.driver.details.lane.cell())
    }

    /// Aims the vehicle from `start` (relative to `tile`) and `heading` at a pose further along its path. It will
    /// travel `way_m` before it can be aimed again. Returns its displacement per metre travelled.
    pub fn aim(&mut self, tile: CellId, start: Vec3, heading: u16, way_m: f32) -> Vec3 {
        let (city, driver) = (&*self.lookout.context.city, &*self.driver);
        let (fragment, axle_m) = (driver.details.fragment, driver.axle_m());
        let track = city.track(fragment);
        let along_m = driver.offset_m - driver.details.lane_start_m - track.lane_offset_m;
        let kerb_m = |offset_m: f32| match driver.details.kerb_m {
            0.0 => 0.0,
            kerb_m => {
                kerb_m
                    * city.cell(fragment.cell()).kerb_share(track, track.lane_offset_m + offset_m)
            }
        };
        let right_m = kerb_m(along_m);
        let on_track = |along_m: f32| {
            let shift = fragment.cell().coarse_origin() - tile.coarse_origin();
            track.point(along_m / track.length_m, right_m)
                + shift.extend(city.cell(fragment.cell()).origin.z as f32)
        };
        let straight_m = track.length_m - axle_m - along_m;
        let is_straight = !driver.has(DriverFlags::SWERVE)
            && along_m >= axle_m
            && straight_m > way_m
            && right_m == kerb_m(track.length_m)
            && (track.heading.wrapping_sub(heading) as i16).unsigned_abs() < STRAIGHT_HEADING
            && on_track(along_m).distance_squared(start) < STRAIGHT_M * STRAIGHT_M;
        let (way_m, goal, goal_heading) = if is_straight {
            (straight_m, on_track(along_m + straight_m), track.heading)
        } else {
            let Pose { middle, along } = self.line_in(tile).pose(driver.offset_m + way_m);
            (way_m, middle, heading_of(along))
        };
        self.driver.aimed_m = self.driver.offset_m + way_m;
        self.driver.turn_per_m = f32::from(goal_heading.wrapping_sub(heading) as i16) / way_m;
        (goal - start) / way_m
    }
}

/// For the vehicle in `slot`, which must be on a lane: the world position of the centre of the section `behind_m`
/// behind the vehicle's position, and the vector from that section's rear to its front.
pub(crate) fn section_behind(
    lookout: &Lookout,
    slot: Slot,
    behind_m: f32,
    half_length_m: f32,
) -> (DVec3, Vec3) {
    let mut driver = lookout.stubs.drivers[slot.block()].get(slot.row());
    let progress_m =
        lookout.stubs.tiles.vehicles.block(slot.block()).progress(slot.row(), lookout.time);
    let (offset_m, axle_m) =
        (driver.offset_m + progress_m - behind_m, 2.0 * AXLE_SHARE * half_length_m);
    let line = Vehicle { lookout: *lookout, driver: &mut driver, speed_mps: 0.0 }.line();
    let (back, front) = (line.point(offset_m - axle_m), line.point(offset_m + axle_m));
    (line.cell.origin().extend(0.0) + back.midpoint(front).as_dvec3(), front - back)
}
