//! Where a driver must slow down, for a bend or a lower limit.

use super::{SLOWING_MPS2, Vehicle};
use crate::state::stubs::driver::{DriverFlags, FAR_M};

/// The sideways acceleration that drivers accept, and the speed below which they slow no more.
const BEND_MPS2: f32 = 3.0;
const MIN_BEND_MPS: f32 = 4.0;
/// A corner between long fragments is taken over this length. Shorter ones are part of a curve, all
/// along which the speed is held.
const CORNER_M: f32 = 12.0;

impl Vehicle<'_> {
    pub fn find_bends(&mut self) {
        let (city, offset_m) = (&*self.lookout.context.city, self.driver.offset_m);
        let (mut last, mut slowest) = (None, (FAR_M, FAR_M, 0.0));
        for leg in self.onward() {
            let limit_mps = city.lane_row(leg.lane).speed_mps;
            for track in city.tracks(leg.lane) {
                let joint_m = leg.start_m + track.lane_offset_m;
                let before = last.replace((track.heading, track.length_m));
                let Some((heading, before_m)) = before.filter(|_| joint_m > offset_m) else {
                    continue;
                };
                let turn = f32::from(track.heading.wrapping_sub(heading) as i16).abs()
                    * (std::f32::consts::TAU / 65_536.0);
                let over_m =
                    (0.5 * (before_m + track.length_m)).max(self.driver.axle_m()).min(CORNER_M);
                let bend_squared =
                    (BEND_MPS2 * over_m / turn.max(1.0e-4)).max(MIN_BEND_MPS * MIN_BEND_MPS);
                let squared = bend_squared.min(limit_mps * limit_mps);
                let is_in_curve = before_m < CORNER_M && squared == bend_squared;
                let at_m = if is_in_curve { joint_m - before_m } else { joint_m };
                let reserve = squared + 2.0 * SLOWING_MPS2 * (at_m - offset_m).max(0.0);
                if reserve < slowest.0 {
                    slowest = (reserve, at_m, squared);
                }
            }
        }
        (self.driver.slow_m, self.driver.slow_mps) = (slowest.1, slowest.2.sqrt());
        self.driver.mark(DriverFlags::NEW_GROUND, false);
    }
}
