//! Checks that the motion values are within the ranges that the simulation can produce, and agree
//! with the city. The stubs must be valid.

use glam::{Vec2, Vec3Swizzles};
use throng_layouts::RowBlock;

use crate::base::clock::{seconds, ticks_between};
use crate::base::error::{Error, ensure};
use crate::state::Context;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::INTENT;
use crate::state::stubs::course::{Course, HORIZON_SECONDS, Status};
use crate::state::stubs::driver::{Driver, DriverFlags, FAR_M};
use crate::state::stubs::search::STRAY_M;
use crate::state::stubs::tiles::{Bounds, Slot};
use crate::state::stubs::walker::Walker;
use crate::state::validate::{MAX_POSITION_M, are_at_most, are_within};
use crate::{City, Kind};

/// A rate can be a whole teleport divided by the shortest step, for an occupant whose vehicle the
/// host moves.
const MAX_RATE: f32 = 1.0e14;
const MAX_LANE_MPS: f32 = 200.0;
/// Exceeds any lane's width, any fragment's length, and any stub's distance from its fragment.
const MAX_LOCAL_M: f32 = 1000.0;
/// Exceeds any timer's value.
const MAX_SECONDS: f32 = 1.0e9;
/// Odometer rounding errors are much smaller than this.
const ROUNDING_M: f32 = 0.1;

impl Stubs {
    pub fn validate_ranges(&self, context: &Context) -> Result<(), Error> {
        let (city, now) = (&*context.city, context.clock.now());
        for kind in Kind::ON_LANES {
            let tiles = &self.tiles[kind];
            let are_near = self.table(kind)[INTENT]
                .iter()
                .all(|it| are_at_most(&it.point, 2.0 * MAX_POSITION_M));
            ensure(are_near, "stubs.intent", "its point must be in range")?;
            for (number, header) in tiles.headers.iter().enumerate().filter(|it| it.1.len > 0) {
                let is_soon = seconds(ticks_between(now, tiles.due[number])) < HORIZON_SECONDS;
                ensure(
                    is_soon,
                    "stubs.due",
                    "a block must be updated before its trajectories end",
                )?;
                let (block, reach) = (tiles.block(number), header.bounds.grown(STRAY_M.people));
                for row in tiles.slots_of(number).map(Slot::row) {
                    let (course, status) = (block.courses.get(row), block.statuses.get(row));
                    ensure(
                        is_in_range(&course, &status, now),
                        "stubs.courses",
                        "numbers must be in range",
                    )?;
                    if status.lane.some().is_none() {
                        continue;
                    }
                    let (point, track) = (block.point(row, now).xy(), city.track(status.fragment));
                    let shift = status.fragment.cell().coarse_origin() - header.id.coarse_origin();
                    let start = track.point(0.0, 0.0).xy() + shift;
                    ensure(
                        point.distance(start) < MAX_LOCAL_M,
                        "stubs.courses",
                        "a stub must be near its fragment",
                    )?;
                    if kind == Kind::Person {
                        let is_held = reach.meets(Bounds::new(point, point));
                        ensure(
                            is_held,
                            "stubs.bounds",
                            "a block's bounds must contain its people on lanes",
                        )?;
                        let is_in_range = is_walker_in_range(&self.walkers[number].get(row), start);
                        ensure(is_in_range, "stubs.walkers", "numbers must be in range")?;
                    } else {
                        self.validate_driver_ranges(city, &self.drivers[number].get(row))?;
                    }
                }
            }
        }
        Ok(())
    }

    fn validate_driver_ranges(&self, city: &City, driver: &Driver) -> Result<(), Error> {
        let (details, path) = (&driver.details, self.paths.path(driver.id));
        let offsets = [
            driver.offset_m,
            driver.leader_shift_m,
            driver.leader_parted_m,
            driver.leader_until_m,
            driver.joint_m,
            driver.granted_m,
            driver.line_m,
            driver.rest_m,
            driver.aimed_m,
            driver.slow_m,
            driver.halt_m,
            driver.wary_m,
            driver.milestone_m,
            driver.anchor_m,
        ];
        let timers = [
            driver.ask_seconds,
            driver.change_seconds,
            driver.stood_seconds,
            driver.thought_seconds,
            driver.activity_seconds,
        ];
        let is_in_range = are_at_most(&offsets, 4.0 * FAR_M)
            && are_at_most(&timers, MAX_SECONDS)
            && are_at_most(&[driver.turn_per_m], MAX_RATE)
            && !driver.green_seconds.is_nan()
            && are_at_most(&[driver.temper], 1.0)
            && are_within(&[driver.half_length_m, details.half_width_m], 0.1..=20.0)
            && are_within(&[details.rear_m, details.top_speed_mps], 0.1..=100.0)
            && are_within(&[details.kerb_m], -1.0..=1.0)
            && driver.power > 0
            && are_within(&[driver.free_mps], 0.01..=MAX_LANE_MPS)
            && are_within(&[driver.slow_mps], 0.0..=4.0 * FAR_M);
        ensure(is_in_range, "stubs.drivers", "numbers must be in range")?;

        let legs = self.paths.legs(driver.id);
        let is_close = |a: f32, b: f32| (a - b).abs() < ROUNDING_M;
        let (first, last) =
            (path.leg(self.paths.presence(driver.id).first), self.paths.last_leg(driver.id));
        let are_measured = legs
            .clone()
            .all(|leg| is_close(leg.length_m, city.lane_row(leg.lane).length_m))
            && legs
                .clone()
                .zip(legs.clone().skip(1))
                .all(|(leg, next)| is_close(leg.end_m(), next.start_m))
            && legs
                .clone()
                .any(|leg| leg.lane == details.lane && is_close(leg.start_m, details.lane_start_m))
            && (first.start_m - ROUNDING_M..last.end_m() + MAX_LOCAL_M).contains(&driver.offset_m)
            && driver.granted_m < last.end_m() + ROUNDING_M;
        ensure(
            are_measured,
            "stubs.legs",
            "they must be as long as their lanes, and hold its grant",
        )?;

        let swerve = path.swerve;
        let is_in_range = are_at_most(&[swerve.from_m, swerve.peak_m], MAX_LOCAL_M)
            && are_at_most(&[swerve.out_m, swerve.back_m], 4.0 * FAR_M)
            && are_within(&[swerve.ramp_m], 0.1..=MAX_LOCAL_M);
        let swerves = driver.has(DriverFlags::SWERVE | DriverFlags::PULLED_OVER);
        ensure(is_in_range || !swerves, "stubs.swerve", "numbers must be in range")
    }
}

fn is_in_range(course: &Course, status: &Status, now: u32) -> bool {
    let is_on_lane = status.lane.some().is_some();
    let max_mps = if is_on_lane { MAX_LANE_MPS } else { MAX_RATE };
    let age_seconds = seconds(ticks_between(course.since, now));
    are_at_most(&[course.x, course.y, course.z], MAX_POSITION_M)
        && are_at_most(&[course.dx, course.dy, course.dz], max_mps)
        && are_within(&[course.speed_mps], 0.0..=max_mps)
        && are_at_most(&[status.acceleration_mps2], MAX_RATE)
        && are_within(&[status.duration_seconds], 0.0..=MAX_SECONDS)
        && are_at_most(&[status.line], MAX_LOCAL_M)
        && (!is_on_lane || (0.0..=2.0 * HORIZON_SECONDS).contains(&age_seconds))
}

/// `start` is where its fragment starts, relative to its tile.
fn is_walker_in_range(walker: &Walker, start: Vec2) -> bool {
    let timers = [walker.frustration_seconds, walker.gate_check_seconds, walker.road_check_seconds];
    let directions = [walker.along_x, walker.along_y, walker.next_x, walker.next_y];
    let is_unit = |way: Vec2| (way.length() - 1.0).abs() < 0.1;
    Vec2::new(walker.start_x, walker.start_y).distance(start) < MAX_LOCAL_M
        && are_at_most(&[walker.start_z], MAX_POSITION_M)
        && are_at_most(&directions, 1.1)
        && is_unit(walker.along())
        && is_unit(Vec2::new(walker.facing_x, walker.facing_y))
        && are_within(&[walker.length_m, walker.room_m], 1.0e-4..=MAX_LOCAL_M)
        && are_within(&[walker.next_room_m, walker.setback_m], 0.0..=MAX_LOCAL_M)
        && are_at_most(&[walker.slope, walker.mitre, walker.own_line], 1.0e5)
        && are_within(&[walker.free_mps], 0.01..=MAX_LANE_MPS)
        && are_at_most(&timers, MAX_SECONDS)
}
