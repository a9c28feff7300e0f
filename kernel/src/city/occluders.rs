//! The walls of buildings, and ray casts against them.

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};
use throng_layouts::allocated_bytes;

use super::buckets::Buckets;
use super::segment::{self, Segment};
use super::{CellId, City};

/// A ray is cast in pieces of this length. A cell stores every wall that can be hit by a piece
/// whose midpoint is in the cell.
pub(super) const PIECE_M: f32 = 16.0;
const SQUARE_M: f32 = 8.0;
/// Walls further along a ray than this are ignored.
const MAX_RAY_M: f32 = 1500.0;
/// A span counts as visible unless at most this many walls hide it. Gaps narrower than `GAP_M` are
/// ignored.
const MAX_COVERING_WALLS: usize = 12;
const GAP_M: f32 = 0.05;
const MIN_DEPTH: f32 = 1.0e-4;

/// The line is relative to the wall's cell, and has the outside of the building on its right.
/// Heights are world heights.
#[derive(Clone, Copy, Debug)]
pub(super) struct Wall {
    pub line: Segment,
    pub foot_z: f32,
    pub top_z: f32,
}

impl Wall {
    fn reaches(&self, z: f32) -> bool {
        (self.foot_z..self.top_z).contains(&z)
    }

    /// The fraction along a horizontal span at which the wall's shadow from a camera ends.
    fn shadow_end(&self, eye: Vec3, [left, right]: [Vec3; 2]) -> f32 {
        let (span, to_left) = ((right - left).xy(), (left - eye).xy());
        let [start, end] = self.line.map(|it| it - eye.xy());
        // Zero at the camera, and one on the span.
        let [first, second] = [start, end].map(|it| it.perp_dot(span) / to_left.perp_dot(span));
        let share_at = |own: f32, corner: Vec2| {
            let depth = own.clamp(MIN_DEPTH, 1.0);
            let corner = if depth == own {
                corner
            } else {
                start.lerp(end, (depth - first) / (second - first))
            };
            let is_tall = self.reaches(eye.z + depth * (left.z - eye.z));
            if is_tall { (corner / depth - to_left).dot(span) / span.length_squared() } else { 0.0 }
        };
        share_at(first, start).max(share_at(second, end))
    }
}

#[derive(Clone, Debug)]
pub(super) struct Occluders {
    walls: Vec<Wall>,
    buckets: Buckets,
}

impl Occluders {
    pub const NONE: Self = Self { walls: Vec::new(), buckets: Buckets::EMPTY };

    pub fn new(mut walls: Vec<Wall>) -> Self {
        let bounds = Vec::from_iter(walls.iter().map(|wall| segment::bounds(wall.line)));
        walls.shrink_to_fit();
        Self { walls, buckets: Buckets::new(&bounds, SQUARE_M) }
    }

    pub fn is_empty(&self) -> bool {
        self.walls.is_empty()
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.walls) + self.buckets.memory_bytes()
    }

    #[inline]
    fn blocker(&self, from: Vec3, to: Vec3) -> Option<&Wall> {
        let line = [from.xy(), to.xy()];
        let [low, high] = segment::bounds(line);
        let is_met = |wall: &&Wall| {
            segment::crossing(line, wall.line)
                .is_some_and(|share| wall.reaches(from.lerp(to, share).z))
        };
        for items in self.buckets.rows(low, high) {
            if let Some(wall) = items.iter().map(|&item| &self.walls[item as usize]).find(is_met) {
                return Some(wall);
            }
        }
        None
    }
}

impl City {
    /// Whether a building's wall is between two points. Roofs are ignored.
    pub fn is_wall_between(&self, from: [f64; 3], to: [f64; 3]) -> bool {
        let [from, to] = [from, to].map(|point| glam::DVec3::from(point).as_vec3());
        self.is_ray_blocked(from, to)
    }

    /// [`Self::is_wall_between`] with `f32`s. It is fastest if many rays share the same `from`.
    pub(crate) fn is_ray_blocked(&self, from: Vec3, to: Vec3) -> bool {
        self.blocker(from, to).is_some()
    }

    /// The walls that face a point and may be within `radius_m` of it, relative to the point. The
    /// radius must be under half of `PIECE_M`. A wall may be returned more than once.
    pub(crate) fn walls_facing(
        &self,
        point: DVec3,
        radius_m: f32,
    ) -> impl Iterator<Item = Segment> {
        let id = CellId::at(point.x, point.y);
        let local = (point.xy() - id.origin()).as_vec2();
        self.find_cell(id).into_iter().flat_map(move |cell| {
            let Occluders { walls, buckets } = &self.cells[cell].places().occluders;
            (buckets.around(local, radius_m).map(|index| &walls[index]))
                .filter(move |wall| wall.reaches(point.z as f32))
                .map(move |wall| wall.line.map(|end| end - local))
                .filter(|[start, end]| start.perp_dot(*end) < 0.0)
        })
    }

    /// Whether walls hide every point of a horizontal span. It steps along the span from shadow to
    /// shadow.
    pub(crate) fn is_span_hidden(&self, eye: Vec3, span @ [left, right]: [Vec3; 2]) -> bool {
        let (mut share, gap) = (0.0, GAP_M / left.distance(right));
        for _ in 0..MAX_COVERING_WALLS {
            let Some(wall) = self.blocker(eye, left.lerp(right, share)) else { return false };
            share = wall.shadow_end(eye, span).max(share) + gap;
            if share >= 1.0 {
                return true;
            }
        }
        false
    }

    /// A wall that a ray hits, in world coordinates.
    #[inline]
    fn blocker(&self, from: Vec3, to: Vec3) -> Option<Wall> {
        let count = (from.xy().distance(to.xy()) / PIECE_M).ceil().max(1.0);
        let stride = (to - from) / count;
        (0..count.min(MAX_RAY_M / PIECE_M) as u32).find_map(|piece| {
            let [start, end] = [piece, piece + 1].map(|it| from + stride * it as f32);
            let Vec2 { x, y } = start.xy().midpoint(end.xy());
            let id = CellId::at(x.into(), y.into());
            let origin = id.coarse_origin().extend(0.0);
            let wall = self.cells[self.find_cell(id)?]
                .places()
                .occluders
                .blocker(start - origin, end - origin)?;
            Some(Wall { line: wall.line.map(|it| it + origin.xy()), ..*wall })
        })
    }
}
