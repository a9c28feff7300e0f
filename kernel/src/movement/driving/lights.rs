//! Decides whether a driver stops at a traffic light or goes through.

use super::follow::ARRIVAL_TOLERANCE_M;
use super::plan::SAME_M;
use super::update::LINE_GAP_M;
use super::{FIRM_BRAKING_MPS2, Vehicle, braking_m};
use crate::city::LaneKind;
use crate::movement::Lookout;
use crate::movement::junctions::signals;
use crate::state::stubs::driver::POWER_UNITS;
use crate::state::stubs::intent::Conduct;
use crate::state::stubs::paths::Leg;

/// The fraction of its acceleration that a driver relies on, since a leader may slow it down.
const ACCELERATION_SHARE: f32 = 0.6;
/// A vehicle waits at a light only on a road this much longer than itself, so that it clears the previous junction.
const WAITING_ROOM_M: f32 = 8.0;
/// Maximum delay until the driver next checks the light.
const LAG_SECONDS: f32 = 0.5;

/// After being stopped this long, a vehicle starts at any time in the green. Otherwise a distant signal could hold
/// it for ever.
const PATIENCE_SECONDS: f32 = 100.0;

/// Minimum distance from the nose to a stop line at which the vehicle can stop. A moving vehicle stops short of the
/// line.
pub(super) fn firm_stop_m(speed_mps: f32) -> f32 {
    let gap_m = if speed_mps > 0.0 { LINE_GAP_M + ARRIVAL_TOLERANCE_M } else { 0.0 };
    braking_m(speed_mps, FIRM_BRAKING_MPS2) + gap_m
}

impl Vehicle<'_> {
    /// The nearest offset to which the grant can be shortened.
    pub fn soonest_stop_m(&self) -> f32 {
        self.driver.nose_m() + firm_stop_m(self.speed_mps)
    }

    /// How much longer the vehicle may start towards `signal`, which is either none or governs one of `legs`. The
    /// stop line may be well before that leg, if a crossing or another junction comes first.
    pub fn go_seconds<'a>(&self, signal: u32, mut legs: impl Iterator<Item = &'a Leg>) -> f32 {
        let Lookout { context, junctions, .. } = self.lookout;
        let signal = if self.driver.shows(Conduct::RUNS_LIGHTS) { 0 } else { signal };
        let is_governed = |leg: &&Leg| {
            leg.start_m > self.driver.nose_m() && context.city.rule(leg.lane).signal == signal
        };
        signals::go_seconds(context, junctions, signal, || {
            let is_patient = |_: &&Leg| self.driver.stood_seconds < PATIENCE_SECONDS;
            legs.find(is_governed).filter(is_patient).map_or(0.0, |leg| self.way_seconds(leg))
        })
    }

    /// A conservative estimate of the time until the vehicle's nose reaches `leg`.
    fn way_seconds(&self, leg: &Leg) -> f32 {
        let (context, driver) = (self.lookout.context, &*self.driver);
        let (driving, way_m) = (&context.config.driving, leg.start_m - driver.nose_m());
        let acceleration_mps2 = ACCELERATION_SHARE
            * driving.acceleration_mps2
            * (1.0 + driving.variety * driver.temper)
            * (f32::from(driver.power) / POWER_UNITS);
        let end_mps = (self.speed_mps * self.speed_mps + 2.0 * acceleration_mps2 * way_m)
            .sqrt()
            .min(context.city.lane_row(leg.lane).speed_mps)
            .min(driver.free_mps);
        2.0 * way_m / (self.speed_mps + end_mps)
    }

    /// Where the vehicle must stop for a light beyond its stop line, if it has been delayed and will not get there
    /// before red. It stops only on a road that is long enough to wait on.
    pub fn late_stop_m(&mut self) -> Option<f32> {
        let (Lookout { context, junctions, .. }, driver) = (self.lookout, &*self.driver);
        if driver.details.line_signal == 0 || driver.shows(Conduct::RUNS_LIGHTS) {
            return None;
        }
        let (city, mut road_m) = (&*context.city, 0.0);
        let ahead = self.legs().find(|leg| {
            let is_road = city.lane_row(leg.lane).kind == LaneKind::Road;
            let onward_m = if is_road { road_m + leg.length_m } else { 0.0 };
            std::mem::replace(&mut road_m, onward_m) > driver.length_m() + WAITING_ROOM_M
                && leg.start_m > driver.nose_m().max(driver.line_m + SAME_M)
                && city.rule(leg.lane).signal != 0
        });
        let Some(leg) = ahead else {
            if !driver.is_before_line() {
                self.driver.details.line_signal = 0;
            }
            return None;
        };
        let signal = city.rule(leg.lane).signal;
        let is_late = !driver.is_before_line()
            && leg.start_m >= self.soonest_stop_m()
            && signals::is_red_within(
                context,
                junctions,
                signal,
                self.way_seconds(leg) + LAG_SECONDS,
            );
        // From the stop line onward, check again at every update.
        self.driver.milestone_m = driver.milestone_m.min(driver.line_m - driver.half_length_m);
        is_late.then_some(leg.start_m)
    }
}
