//! Finds the lane adjacent to a vehicle's own lane.

use glam::{DVec3, Vec2, Vec3Swizzles};

use crate::city::cell::UNITS_PER_M;
use crate::city::{LaneId, LaneKind};
use crate::{City, Kind};

/// Cosine of the maximum angle between two lanes that count as parallel.
const PARALLEL: f32 = 0.95;
/// Rounded up.
const UNITS_PER_DM: i32 = UNITS_PER_M as i32 / 10 + 1;

/// A position on an adjacent lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Beside {
    pub lane: LaneId,
    pub offset_m: f32,
    pub is_same_way: bool,
}

/// The road lane under `point` that is parallel or antiparallel to `along`, if any.
pub(crate) fn lane_at(city: &City, point: DVec3, along: Vec2) -> Option<Beside> {
    let mut nearest = (f32::MAX, None);
    for (_, cell) in city.cells_within(point.xy(), 0.0) {
        let local = cell.local(point.xy());
        let units = (local * UNITS_PER_M).as_ivec2();
        for index in cell.fragments_of(Kind::Vehicle) {
            let track = &cell.fragments.track[index];
            let is_beside = |axis: usize| {
                let (start, end) = (i32::from(track.start[axis]), i32::from(track.end[axis]));
                (start + end - 2 * units[axis]).abs()
                    <= (end - start).abs() + UNITS_PER_DM * i32::from(track.width_dm) + 2
            };
            if !is_beside(0) || !is_beside(1) {
                continue;
            }
            let ((share, squared), half_m) =
                (track.nearest(local), f32::from(track.width_dm) * 0.05);
            if squared >= nearest.0.min(half_m * half_m) {
                continue;
            }
            let cosine = track.span().xy().dot(along) / track.length_m;
            let is_level =
                (cell.origin.z + f64::from(track.point(share, 0.0).z) - point.z).abs() < 1.0;
            if cosine.abs() > PARALLEL
                && is_level
                && cell.lanes[usize::from(track.lane)].kind == LaneKind::Road
            {
                let lane = LaneId::new(cell.id, track.lane.into());
                let offset_m = track.lane_offset_m + share * track.length_m;
                nearest = (squared, Some(Beside { lane, offset_m, is_same_way: cosine > 0.0 }));
            }
        }
    }
    nearest.1
}
