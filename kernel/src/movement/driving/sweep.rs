//! Sweeps a vehicle along its path to find the first contact with a solid.

use glam::{Vec2, Vec3Swizzles};

use super::pose::{Line, Pose};
use crate::Mode;
use crate::movement::outline::Outline;
use crate::state::stubs::driver::Driver;
use crate::state::view::bodies::Solid;

/// Maximum number of poses in a sweep, and the minimum distance between two poses.
const POSES: usize = 32;
const MIN_STRIDE_M: f32 = 1.0;
/// Lateral clearance.
const SIDE_M: f32 = 0.1;
/// In a bend, a vehicle's corners travel up to this many times as far as its centre.
const SWING: f32 = 1.5;

/// How far a trailer may be from the estimate in [`Sweep::trailer`].
const TRAILER_MARGIN_M: f32 = 0.2;

/// After this many solids, it is cheaper to compute every pose and a box round them all.
const SOLIDS_BEFORE_HULL: u32 = 12;

/// A vehicle's poses along part of its path, computed lazily.
pub(super) struct Sweep<'a> {
    pub line: Line<'a>,
    half_m: Vec2,
    /// The length behind the first section that cuts corners. A tram's sections do not.
    trailing_m: f32,
    from_m: f32,
    stride_m: f32,
    count: usize,
    poses: [Option<Pose>; POSES],
    tested: u32,
    hull: Option<Outline>,
}

/// The offset of the vehicle's centre at first contact, and its direction there.
#[derive(Clone, Copy, Debug)]
pub(super) struct Touch {
    pub offset_m: f32,
    pub along: Vec2,
}

impl<'a> Sweep<'a> {
    pub fn new(line: Line<'a>, driver: &Driver, [from_m, to_m]: [f32; 2]) -> Self {
        let max_m = 2.0 * driver.half_length_m;
        let stride_m = ((to_m - from_m) / (POSES - 1) as f32).clamp(MIN_STRIDE_M, max_m);
        let count = (((to_m - from_m) / stride_m) as usize + 2).min(POSES);
        let half_m = Vec2::new(driver.half_length_m, driver.details.half_width_m + SIDE_M);
        let trailing_m = match driver.is_of(Mode::Tram) {
            true => 0.0,
            false => driver.details.rear_m - driver.half_length_m,
        };
        let poses = [None; POSES];
        Self { line, half_m, trailing_m, from_m, stride_m, count, poses, tested: 0, hull: None }
    }

    fn pose(&mut self, index: usize) -> Pose {
        *self.poses[index]
            .get_or_insert_with(|| self.line.pose(self.from_m + index as f32 * self.stride_m))
    }

    /// Whether `position` is inside the vehicle's current footprint.
    pub fn covers(&mut self, position: glam::DVec3) -> bool {
        let Pose { middle, along } = self.pose(0);
        let way = (self.line.local(position) - middle).xy();
        Vec2::new(along.dot(way), along.perp_dot(way)).abs().cmplt(self.half_m).all()
    }

    /// Finds the first contact with `solid`. An existing contact with the rear half counts only if `includes_rear`.
    #[inline]
    pub fn touch(&mut self, solid: &Solid, includes_rear: bool) -> Option<Touch> {
        let is_clear = self.hull.is_some_and(|Outline { centre, along, half_m }| {
            let way = self.line.local(solid.position).xy() - centre;
            let apart_m = Vec2::new(along.dot(way), along.perp_dot(way)).abs() - half_m;
            apart_m.max_element() > solid.half_m.element_sum()
        });
        if is_clear { None } else { self.exact_touch(solid, includes_rear) }
    }

    fn exact_touch(&mut self, solid: &Solid, includes_rear: bool) -> Option<Touch> {
        self.tested += 1;
        if self.tested == SOLIDS_BEFORE_HULL {
            self.hull = Some(self.hull());
        }
        let first = self.first_section_touch(solid, includes_rear);
        // Pedestrians keep clear of trailers by themselves.
        if self.trailing_m == 0.0 || solid.is_person() {
            return first;
        }
        self.trailer_touch(solid, first.map_or(f32::MAX, |touch| touch.offset_m)).or(first)
    }

    /// A box that contains the vehicle and its trailer at every pose.
    fn hull(&mut self) -> Outline {
        let (first, last) = (self.pose(0), self.pose(self.count - 1));
        let along = (last.middle - first.middle).xy().normalize_or(first.along);
        let (mut low, mut high) = (Vec2::ZERO, Vec2::ZERO);
        for index in 1..self.count {
            let way = (self.pose(index).middle - first.middle).xy();
            let place = Vec2::new(along.dot(way), along.perp_dot(way));
            (low, high) = (low.min(place), high.max(place));
        }
        let reach_m = self.half_m.element_sum() + self.trailing_m + TRAILER_MARGIN_M;
        let centre = first.middle.xy() + along.rotate((low + high) / 2.0);
        Outline { centre, along, half_m: (high - low) / 2.0 + reach_m }
    }

    /// The trailer's outline at a pose. In a steady turn both of its ends are on the hitch's path.
    fn trailer(&mut self, index: usize) -> Outline {
        let Pose { middle, along } = self.pose(index);
        let hitch = middle.xy() - along * self.half_m.x;
        let tail_m = self.from_m + index as f32 * self.stride_m - self.half_m.x - self.trailing_m;
        let along = (hitch - self.line.point(tail_m).xy()).normalize_or(along);
        let half_m = Vec2::new(self.trailing_m / 2.0, self.half_m.y + TRAILER_MARGIN_M);
        Outline { centre: hitch - along * half_m.x, along, half_m }
    }

    /// The first contact of the trailer before `limit_m`. It may pass a solid that is within its margin
    /// already, but must not get closer.
    fn trailer_touch(&mut self, solid: &Solid, limit_m: f32) -> Option<Touch> {
        let centre = self.line.local(solid.position).xy();
        let other = Outline { centre, along: solid.along, half_m: solid.half_m };
        let min_gap_m = (self.trailer(0).gap_m(&other) - SIDE_M).min(0.0);
        (1..self.count).find_map(|index| {
            let (offset_m, pose) =
                (self.from_m + (index - 1) as f32 * self.stride_m, self.pose(index));
            let touches = offset_m < limit_m
                && solid.is_level_with(pose.middle.z)
                && self.trailer(index).gap_m(&other) < min_gap_m;
            touches.then_some(Touch { offset_m, along: pose.along })
        })
    }

    fn first_section_touch(&mut self, solid: &Solid, includes_rear: bool) -> Option<Touch> {
        let (point, mut index) = (self.line.local(solid.position).xy(), 0);
        while index < self.count {
            let Pose { middle, along } = self.pose(index);
            let (way, half_m) = (point - middle.xy(), self.half_m);
            let apart_m = |axis: Vec2| {
                let own_m =
                    half_m.x * along.dot(axis).abs() + half_m.y * along.perp_dot(axis).abs();
                way.dot(axis).abs() - own_m - solid.reach_m(axis)
            };
            let gap_m = [along, along.perp(), solid.along, solid.along.perp()].map(apart_m);
            let widest_m = gap_m.into_iter().fold(f32::MIN, f32::max);
            if widest_m <= 0.0 && solid.is_level_with(middle.z) {
                let offset_m =
                    self.from_m + index as f32 * self.stride_m + gap_m[0].max(-self.stride_m);
                return (index > 0 || includes_rear || way.dot(along) > 0.0)
                    .then_some(Touch { offset_m, along });
            }
            index += 1.max((widest_m / (SWING * self.stride_m)) as usize);
        }
        None
    }
}
