//! Whether a driver stops for a light, or goes through.

use super::follow::THERE_M;
use super::update::{BUS_ACCELERATION, LINE_GAP_M};
use super::{FIRM_BRAKING_MPS2, Vehicle, braking_m};
use crate::City;
use crate::city::LaneId;
use crate::movement::Lookout;
use crate::movement::junctions::signals;
use crate::state::stubs::paths::Leg;

/// The share of its acceleration that a driver counts on, as it may be following another.
const ACCELERATION_SHARE: f32 = 0.6;

/// How far ahead of its nose a stop line must be. One that moves stops short of it.
fn firm_stop_m(speed_mps: f32) -> f32 {
    let gap_m = if speed_mps > 0.0 { LINE_GAP_M + THERE_M } else { 0.0 };
    braking_m(speed_mps, FIRM_BRAKING_MPS2) + gap_m
}

/// Whether a newcomer could stop for a light where its grant on a lane ends. A stop line within a
/// lane may be for a light beyond.
pub(super) fn can_stop_for_light(
    city: &City,
    lane: LaneId,
    [nose_m, granted_m]: [f32; 2],
    speed_mps: f32,
) -> bool {
    granted_m - nose_m >= firm_stop_m(speed_mps)
        || (granted_m >= city.lane_row(lane).length_m
            && city.next_lanes(lane).all(|next| city.rule(next).signal == 0))
}

impl Vehicle<'_> {
    /// The nearest that its grant can be cut back to.
    pub fn soonest_stop_m(&self) -> f32 {
        self.driver.nose_m() + firm_stop_m(self.speed_mps)
    }

    /// For how much longer it may go for a `signal`, which is none or governs one of `legs`. Its stop
    /// line may be well before that leg, where a crossing or another junction comes first.
    pub fn go_seconds<'a>(&self, signal: u32, mut legs: impl Iterator<Item = &'a Leg>) -> f32 {
        let (Lookout { context, junctions, .. }, driver) = (self.lookout, &*self.driver);
        signals::go_seconds(context, junctions, signal, || {
            let (city, driving) = (&*context.city, &context.config.driving);
            let is_governed =
                |leg: &&Leg| leg.start_m > driver.nose_m() && city.rule(leg.lane).signal == signal;
            let Some(leg) = legs.find(is_governed) else { return 0.0 };
            let way_m = leg.start_m - driver.nose_m();
            let acceleration_mps2 = ACCELERATION_SHARE
                * driving.acceleration_mps2
                * (1.0 + driving.variety * driver.temper)
                * if driver.is_bus() { BUS_ACCELERATION } else { 1.0 };
            let end_mps = (self.speed_mps * self.speed_mps + 2.0 * acceleration_mps2 * way_m)
                .sqrt()
                .min(city.lane_row(leg.lane).speed_mps)
                .min(driver.free_mps);
            2.0 * way_m / (self.speed_mps + end_mps)
        })
    }
}
