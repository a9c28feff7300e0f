//! Chooses where a pedestrian waits to cross. On many maps a lane ends on the roadway, so the pedestrian looks for
//! a place short of the end.

use glam::Vec2;

use super::attend::ScalarUpdate;
use super::update::KERB_M;
use crate::state::stubs::walker::WalkerFlags;

/// A point closer than this to a vehicle lane's centre line is on the roadway: half a car's width plus a clearance.
const ROADWAY_M: f32 = 1.5;
/// The spacing and number of the candidate places. The last is where the pedestrian first sees that it must wait.
const STRIDE_M: f32 = 0.5;
const PLACES: u32 = 6;

impl ScalarUpdate<'_> {
    /// Chooses the pedestrian's waiting place, or records that there is none.
    pub fn find_refuge(&mut self) {
        let (walker, city) = (&self.walker, &*self.lookout.context.city);
        let end_m = city.lane_row(walker.lane).length_m;
        if walker.has(WalkerFlags::ON_CROSSING) {
            // No vehicle is granted a crossing near a pedestrian who stands on it.
            let last_metre = end_m - 1.0..end_m;
            let is_stranded =
                city.overlaps(walker.lane).any(|it| it.stretches[0].meets(&last_metre));
            self.walker.mark(WalkerFlags::STRANDED, is_stranded);
            return self.walker.mark(WalkerFlags::KNOWS_REFUGE, true);
        }
        let (mut taken, mut is_end_clear) = (0_u32, [true; 2]);
        if walker.has(WalkerFlags::CROSSED) {
            let right_m = self.place().y.clamp(-walker.room_m, walker.room_m);
            let point = |back_m: f32, right_m: f32| {
                let along_m = walker.length_m - right_m * walker.mitre - KERB_M - back_m;
                Vec2::new(walker.start_x, walker.start_y)
                    + walker.along() * along_m
                    + walker.right() * right_m
            };
            let last_metres = end_m - STRIDE_M * PLACES as f32..end_m;
            let overlaps = city.overlaps(walker.lane);
            for road in overlaps.filter(|it| it.stretches[0].meets(&last_metres)).map(|it| it.lane)
            {
                let shift = self.ground.tile.coarse_origin() - road.cell().coarse_origin();
                for track in city.tracks(road) {
                    let distance_m = |point: Vec2| track.nearest(point + shift).1.sqrt();
                    let reach_m = ROADWAY_M + STRIDE_M * PLACES as f32 + 3.0 * walker.room_m;
                    if distance_m(point(0.0, right_m)) > reach_m {
                        continue;
                    }
                    for place in 0..PLACES {
                        let is_taken =
                            distance_m(point(place as f32 * STRIDE_M, right_m)) < ROADWAY_M;
                        taken |= u32::from(is_taken) << place;
                    }
                    for (is_clear, side) in is_end_clear.iter_mut().zip([-1.0, 1.0]) {
                        *is_clear &= distance_m(point(0.0, side * walker.room_m)) >= ROADWAY_M;
                    }
                }
            }
        }
        let place = taken.trailing_ones();
        let is_found = place < PLACES && place as f32 * STRIDE_M < walker.length_m;
        let is_stranded = !is_found && is_end_clear == [false; 2];
        let walker = &mut self.walker;
        walker.setback_m =
            if is_found && place > 0 { (place + 1).min(PLACES - 1) as f32 * STRIDE_M } else { 0.0 };
        if !is_found && is_end_clear[0] != is_end_clear[1] {
            walker.own_line = if is_end_clear[0] { -1.0 } else { 1.0 };
            walker.mark(WalkerFlags::WAITS_ASIDE, true);
        }
        walker.mark(WalkerFlags::STRANDED, is_stranded);
        walker.mark(WalkerFlags::KNOWS_REFUGE, true);
    }
}
