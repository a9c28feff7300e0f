//! Pulls a vehicle over at an exact point.

use glam::Vec2;

use super::errands::VehicleMut;
use super::{FIRM_BRAKING_MPS2, Vehicle, braking_m, stopping_m};
use crate::base::classes::is_large;
use crate::city::LaneId;
use crate::city::rules::Stretch;
use crate::state::stubs::driver::DriverFlags;
use crate::{City, Kind};

/// The distance over which the vehicle steers to the kerb, and the minimum if the request comes late.
const RAMP_M: f32 = 14.0;
const MIN_RAMP_M: f32 = 3.0;
/// A point this close to a lane's centre line counts as on the lane.
const ON_LINE_M: f32 = 0.5;
/// The margin before ground that must be kept clear.
const MARGIN_M: f32 = 1.0;
/// A vehicle that has pulled over this close to its target stays where it is.
const ARRIVAL_TOLERANCE_M: f32 = 1.5;

/// The offset nearest to `offset_m` at which a vehicle is entirely on `lane` and blocks no other lane.
pub(crate) fn nearest_stop_m(
    city: &City,
    lane: LaneId,
    offset_m: f32,
    half_length_m: f32,
) -> Option<f32> {
    let (keep_clear, length_m) =
        (city.keep_clear(lane, is_large(half_length_m)), city.lane_row(lane).length_m);
    let fits = |middle_m: &f32| {
        let (tail_m, nose_m) = (middle_m - half_length_m, middle_m + half_length_m + MARGIN_M);
        tail_m >= 0.0
            && nose_m <= length_m
            && keep_clear & Stretch(tail_m as u8, nose_m.ceil() as u8).bits() == 0
    };
    let shifts_m = (0..2 * length_m as u32).map(|halves| halves as f32 / 2.0);
    shifts_m.flat_map(|shift_m| [offset_m - shift_m, offset_m + shift_m]).find(fits)
}

/// Whether a vehicle can still pull over `way_m` ahead.
pub(crate) fn can_stop_in(way_m: f32, speed_mps: f32) -> bool {
    way_m > braking_m(speed_mps, FIRM_BRAKING_MPS2) - ARRIVAL_TOLERANCE_M
}

impl Vehicle<'_> {
    /// The offset of `point` along the lanes that the vehicle has claimed.
    fn offset_of(&self, point: Vec2) -> Option<f32> {
        let city = &*self.lookout.context.city;
        self.onward().find_map(|leg| {
            let local = point - leg.lane.cell().coarse_origin();
            city.tracks(leg.lane).find_map(|track| {
                let (along, squared) = track.nearest(local);
                (squared < ON_LINE_M * ON_LINE_M)
                    .then_some(leg.start_m + track.lane_offset_m + along * track.length_m)
            })
        })
    }
}

impl VehicleMut<'_, '_> {
    /// Steers to the kerb once the intent's target point is near.
    pub fn stop_at_point(&mut self) {
        let stubs = &*self.traffic.stubs;
        let point = stubs.intent(Kind::Vehicle.at(stubs.row_of(Kind::Vehicle, self.slot))).point;
        let vehicle = self.vehicle();
        let (driver, stop_m) = (&*vehicle.driver, vehicle.offset_of(point.into()));
        if driver.has(DriverFlags::PULLED_OVER) {
            let swerve = vehicle.path().swerve;
            let halt_m = swerve.out_m + swerve.ramp_m + driver.axle_m();
            let stays = stop_m.is_some_and(|stop_m| (stop_m - halt_m).abs() < ARRIVAL_TOLERANCE_M);
            return self.pull_over(stays);
        }
        let Some(stop_m) = stop_m else { return };
        let way_m = stop_m - driver.offset_m;
        let is_in_reach = way_m
            < stopping_m(vehicle.speed_mps) + vehicle.speed_mps + RAMP_M + 2.0 * driver.axle_m();
        if !is_in_reach || !can_stop_in(way_m, vehicle.speed_mps) {
            return;
        }
        let ramp_m = (way_m - 2.0 * driver.axle_m()).clamp(MIN_RAMP_M, RAMP_M);
        let mut swerve = vehicle.ramp_to_kerb(stop_m - ramp_m - driver.axle_m(), ramp_m);
        if driver.has(DriverFlags::SWERVE) {
            // The vehicle may be pulling out from an earlier stop, or still be passing an obstacle.
            swerve.from_m = vehicle.path().swerve.right_m(driver.offset_m);
            if vehicle.path().loans[0].lane.some().is_some() {
                return;
            }
        }
        self.driver.mark(DriverFlags::PULLED_OVER, true);
        self.start_swerve(swerve);
    }
}
