//! Finds where a driver must slow down for a bend or a lower speed limit.

use std::f32::consts::TAU;

use super::{MAX_PACE, SLOWING_MPS2, Vehicle};
use crate::state::stubs::driver::Traits;
use crate::state::stubs::driver::{DriverFlags, FAR_M};

/// The lateral acceleration that drivers accept, and the minimum speed that this limit imposes.
const BEND_MPS2: f32 = 3.0;
const MIN_BEND_MPS: f32 = 4.0;
/// Maximum yaw rate, in 1/65,536 turns per second (58 degrees per second). Where the lane briefly turns faster, the
/// heading lags and then catches up.
pub(super) const MAX_YAW: f32 = 58.0 / 360.0 * 65_536.0;
/// A bend is a hairpin if it is taken below this speed, or if the heading changes by more than this per metre (in
/// 1/65,536 turns; a radius of 5 m).
pub(super) const HAIRPIN_MPS: f32 = 3.0;
pub(super) const HAIRPIN_TURN_PER_M: f32 = 65_536.0 / (TAU * 5.0);
/// Drivers slow down to keep within this yaw rate, in radians per second, but never below this speed.
const YAW_PER_SECOND: f32 = 0.95;
const CRAWL_MPS: f32 = 0.7;
/// A corner between long fragments is spread over this length, or over this time at the speed limit. Shorter
/// fragments form a curve, and the reduced speed applies along all of it.
const CORNER_M: f32 = 12.0;
const CORNER_SECONDS: f32 = 0.85;

/// A later bend is left to the next search if it lowers the squared speed by less than this.
const SLACK_SQUARED: f32 = 1.0;

/// The speed at which a car turns into a parking slot.
pub(super) const PARKING_MPS: f32 = 2.8;

/// A speed limit that applies from an offset onward.
#[derive(Clone, Copy)]
struct SpeedLimit {
    from_m: f32,
    speed_squared: f32,
    /// Offset of the joint between fragments that causes the limit.
    joint_m: f32,
}

impl SpeedLimit {
    const NONE: Self = Self { from_m: FAR_M, speed_squared: 0.0, joint_m: FAR_M };

    /// The maximum squared speed at `offset_m` from which the vehicle can still slow to this limit.
    fn allowed(&self, offset_m: f32) -> f32 {
        self.speed_squared + 2.0 * SLOWING_MPS2 * (self.from_m - offset_m).max(0.0)
    }
}

impl Vehicle<'_> {
    pub fn find_bends(&mut self) {
        let (city, offset_m) = (&*self.lookout.context.city, self.driver.offset_m);
        let axle_m = self.driver.axle_m();
        let speeding = (f32::from(self.driver.pace_percent) / 100.0).clamp(1.0, MAX_PACE);
        let (wheelbase_m, mut last, mut bend) = (2.0 * axle_m, None, 0.0);
        // The tightest limit as seen from here, and as seen from the next joint, where the search would next run.
        let (mut now, mut later, mut next_joint_m) = (SpeedLimit::NONE, SpeedLimit::NONE, FAR_M);
        if self.driver.is(Traits::PARKS) {
            now = SpeedLimit {
                from_m: self.path().swerve.out_m - axle_m,
                speed_squared: PARKING_MPS * PARKING_MPS,
                joint_m: FAR_M,
            };
            later = now;
        }
        for leg in self.legs() {
            let limit_mps = city.lane_row(leg.lane).speed_mps * speeding;
            let corner_m = CORNER_M.max(limit_mps * CORNER_SECONDS);
            for track in city.tracks(leg.lane) {
                let joint_m = leg.start_m + track.lane_offset_m;
                let before = last.replace((track.heading, track.length_m));
                let is_ahead = joint_m > offset_m - axle_m - wheelbase_m;
                let Some((heading, before_m)) = before.filter(|_| is_ahead) else { continue };
                // Corners that are closer together than the wheelbase add up.
                let corner =
                    f32::from(track.heading.wrapping_sub(heading) as i16) * (TAU / 65_536.0);
                bend = corner + bend * (1.0 - before_m / wheelbase_m).max(0.0);
                let per_turn = 1.0 / bend.abs().max(1.0e-4);
                let over_m = (0.5 * (before_m + track.length_m)).min(corner_m).max(wheelbase_m);
                let sideways = (BEND_MPS2 * over_m * per_turn).max(MIN_BEND_MPS * MIN_BEND_MPS);
                // Across a sharp corner the chord between the axles is shorter, so the vehicle turns faster.
                let chord_m = wheelbase_m * (1.0 - 0.1 * (corner * bend).abs());
                let yaw_mps = (YAW_PER_SECOND * chord_m * per_turn).max(CRAWL_MPS);
                let speed_squared = sideways.min(yaw_mps * yaw_mps).min(limit_mps * limit_mps);
                // The vehicle turns from when its front axle reaches the joint until its rear axle does.
                let turning_m = if speed_squared == yaw_mps * yaw_mps { axle_m } else { 0.0 };
                if joint_m + turning_m <= offset_m {
                    continue;
                }
                let is_in_curve = before_m < CORNER_M && speed_squared < limit_mps * limit_mps;
                let from_m =
                    joint_m - if is_in_curve { before_m.max(turning_m) } else { turning_m };
                let limit = SpeedLimit { from_m, speed_squared, joint_m };
                if limit.allowed(offset_m) < now.allowed(offset_m) {
                    now = limit;
                }
                if joint_m > offset_m {
                    next_joint_m = next_joint_m.min(joint_m);
                    if limit.allowed(next_joint_m) < later.allowed(next_joint_m) {
                        later = limit;
                    }
                }
            }
        }
        (self.driver.slow_m, self.driver.slow_mps) = (now.from_m, now.speed_squared.sqrt());
        let must_search_again = now.joint_m <= offset_m
            || later.allowed(next_joint_m) < now.allowed(next_joint_m) - SLACK_SQUARED;
        self.driver.mark(DriverFlags::NEW_GROUND, must_search_again);
    }
}
