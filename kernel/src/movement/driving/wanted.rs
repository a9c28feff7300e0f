//! The ground that a slow vehicle needs next. Pedestrians keep it free.

use glam::{DVec3, Vec2, Vec3Swizzles};
use throng_layouts::RowBlock;

use super::Vehicle;
use crate::WaitCause;
use crate::movement::Lookout;
use crate::state::stubs::tiles::Slot;

/// Pedestrians make way for a vehicle slower than this, such as one in a tight turn. A faster vehicle soon passes.
pub(crate) const CREEPING_MPS: f32 = 4.5;
/// The distance that pedestrians keep free, which exceeds the gap that a driver leaves before a pedestrian, plus
/// the distance driven in this time.
const WANTED_M: f32 = 4.5;
const WANTED_SECONDS: f32 = 0.7;

/// For a vehicle that is creeping or has stopped for a pedestrian: its centre (relative to `from`) and direction at
/// the midpoint and at the end of the ground that it needs.
pub(crate) fn wanted_poses(
    lookout: &Lookout,
    slot: Slot,
    from: DVec3,
) -> Option<[(Vec2, Vec2); 2]> {
    let (drivers, row) = (&lookout.stubs.drivers[slot.block()], slot.row());
    let block = lookout.stubs.tiles.vehicles.block(slot.block());
    let speed_mps = block.speed_mps(row, lookout.time);
    if speed_mps > CREEPING_MPS
        || (speed_mps == 0.0 && !drivers.halt_cause[row].is(WaitCause::Person))
    {
        return None;
    }
    let offset_m = drivers.offset_m[row] + block.progress(row, lookout.time);
    let way_m = (drivers.rest_m[row] - offset_m).min(WANTED_M + speed_mps * WANTED_SECONDS);
    if way_m <= 0.0 {
        return None;
    }
    let mut driver = drivers.get(row);
    let line = Vehicle { lookout: *lookout, driver: &mut driver, speed_mps }.line();
    Some([0.5, 1.0].map(|share| {
        let pose = line.pose(offset_m + share * way_m);
        ((pose.middle - line.local(from)).xy(), pose.along)
    }))
}
