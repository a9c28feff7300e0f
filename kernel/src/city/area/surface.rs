//! The ground and the walls of a walk area, and the queries that pedestrians make of them.

use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_layouts::allocated_bytes;

use super::ground::{Ground, Triangle};
use super::walls::{self, STEP_M, Wall};
use crate::city::buckets::Buckets;
use crate::city::segment::{self, Segment};

/// A wall is on a pedestrian's storey if the height of its base, relative to the pedestrian, is in
/// this range.
const STOREY_M: std::ops::Range<f32> = -0.8..1.5;
/// A line over uneven ground is followed in strides of this length, each rising or falling by at
/// most `MAX_RISE_M`.
const STRIDE_M: f32 = 0.5;
const MAX_RISE_M: f32 = 0.7;
/// A line over level ground is checked in pieces of this length.
const LEVEL_PIECE_M: f32 = 4.0;
/// With up to this many walls, testing them all is faster than finding the nearby ones.
const FEW_WALLS: usize = 16;
/// These bound the work of a bake.
const MAX_PAIRS: u64 = 400_000_000;
const MAX_OPEN_EDGES_M: f32 = 500_000.0;

/// Points are relative to the area's origin horizontally. Heights are world heights.
#[derive(Debug)]
pub(crate) struct Surface {
    pub(super) ground: Ground,
    pub(super) walls: Vec<Wall>,
    near_walls: Buckets,
    /// Whether the whole surface is within one step of the same height.
    pub is_level: bool,
}

fn flat(wall: &Wall) -> Segment {
    wall.map(|end| end.xy())
}

/// The nearest point of a wall, if it is on the storey of `point`.
#[inline]
fn nearest_on_storey(wall: &Wall, point: Vec3) -> Option<Vec3> {
    let nearest = wall[0].lerp(wall[1], segment::nearest_share(flat(wall), point.xy()));
    STOREY_M.contains(&(nearest.z - point.z)).then_some(nearest)
}

impl Surface {
    pub(super) fn new(triangles: &[Triangle]) -> Result<Self, &'static str> {
        let (ground, edges) = (Ground::new(triangles), walls::open_edges(triangles));
        if ground.pair_count() > MAX_PAIRS {
            return Err("polygons are too dense in one place; simplify them, or divide the area");
        }
        if edges.iter().map(|[from, to]| from.distance(*to)).sum::<f32>() > MAX_OPEN_EDGES_M {
            return Err("polygons have more than 500 km of edges that they do not share");
        }
        let walls = walls::find(&ground, &edges);
        let bounds = Vec::from_iter(walls.iter().map(|wall| segment::bounds(flat(wall))));
        let is_level = ground.high.z - ground.low.z <= STEP_M;
        Ok(Self { ground, walls, near_walls: Buckets::new(&bounds, 2.0), is_level })
    }

    pub fn bounds(&self) -> [Vec2; 2] {
        [self.ground.low.xy(), self.ground.high.xy()]
    }

    /// The ground under a pedestrian at a point.
    #[inline]
    pub fn under(&self, point: Vec3) -> Option<Vec3> {
        self.ground.height(point, MAX_RISE_M).map(|z| point.with_z(z))
    }

    /// The ground on the storey nearest to the point's height, if it is within `reach_m` of that
    /// height.
    pub fn nearest_storey(&self, point: Vec3, reach_m: f32) -> Option<Vec3> {
        let apart_m = |z: &f32| (z - point.z).abs();
        let nearest =
            self.ground.heights(point.xy()).min_by(|a, b| apart_m(a).total_cmp(&apart_m(b)));
        nearest.filter(|z| apart_m(z) <= reach_m).map(|z| point.with_z(z))
    }

    /// The ground at a position, on one of the storeys there. `share`, from 0 to 1, selects the
    /// storey.
    pub fn any_storey(&self, place: Vec2, share: f32) -> Option<Vec3> {
        let index = (self.ground.heights(place).count() as f32 * share) as usize;
        self.ground.heights(place).nth(index).map(|z| place.extend(z))
    }

    /// The offset to the nearest point of each wall within a distance. A wall may be returned more
    /// than once.
    #[inline]
    pub fn walls_near(&self, point: Vec3, radius_m: f32) -> impl Iterator<Item = Vec2> + use<'_> {
        let near = self.near_walls.around(point.xy(), radius_m);
        near.filter_map(move |index| nearest_on_storey(&self.walls[index], point))
            .map(move |nearest| (nearest - point).xy())
            .filter(move |way| way.length_squared() < radius_m * radius_m)
    }

    /// The distance to the nearest wall, or `max_m` if that is less.
    pub fn clearance_m(&self, point: Vec3, max_m: f32) -> f32 {
        self.walls_near(point, max_m).map(Vec2::length).fold(max_m, f32::min)
    }

    /// The nearest ground within `reach_m` of a point that is at least `clearance_m` from the walls, if
    /// any is found.
    pub fn nearest_standing_room(
        &self,
        point: Vec3,
        reach_m: f32,
        clearance_m: f32,
    ) -> Option<Vec3> {
        let has_room = |&ground: &Vec3| self.clearance_m(ground, clearance_m) >= 0.9 * clearance_m;
        if let Some(ground) = self.under(point).filter(has_room) {
            return Some(ground);
        }
        let inside = |index: usize| {
            let wall @ [from, to] = &self.walls[index];
            let (along, nearest) =
                ((to - from).xy().normalize_or_zero(), nearest_on_storey(wall, point)?);
            // In a corner, the position must also be clear of the next wall.
            let mut places = [0.0, clearance_m, -clearance_m].into_iter().filter_map(|aside_m| {
                self.under(nearest + (along.perp() * clearance_m + along * aside_m).extend(0.0))
            });
            places.find(has_room)
        };
        let apart = |it: &Vec3| it.distance_squared(point);
        let places = self.near_walls.around(point.xy(), reach_m).filter_map(inside);
        places
            .min_by(|a, b| apart(a).total_cmp(&apart(b)))
            .filter(|it| apart(it) <= reach_m * reach_m)
    }

    /// Whether a pedestrian can walk straight between two points on the ground, staying `clearance_m`
    /// from every wall.
    pub fn is_open(&self, from: Vec3, to: Vec3, clearance_m: f32) -> bool {
        self.walk(from, to.xy(), clearance_m).is_some_and(|end| (end.z - to.z).abs() <= MAX_RISE_M)
    }

    /// Like [`Self::is_open`], but checks only the first `max_m` of the line.
    pub fn starts_open(&self, from: Vec3, to: Vec3, clearance_m: f32, max_m: f32) -> bool {
        match from.xy().distance_squared(to.xy()) <= max_m * max_m {
            true => self.is_open(from, to, clearance_m),
            false => self.walk(from, from.xy().move_towards(to.xy(), max_m), clearance_m).is_some(),
        }
    }

    /// The ground at the end of a straight walk, or `None` if the walk meets a wall.
    pub fn walk(&self, from: Vec3, to: Vec2, clearance_m: f32) -> Option<Vec3> {
        let touches =
            |wall: &Wall, line: Segment| segment::are_within(line, flat(wall), clearance_m);
        if self.is_level && self.walls.len() <= FEW_WALLS {
            let is_blocked = self.walls.iter().any(|wall| touches(wall, [from.xy(), to]));
            return (!is_blocked).then_some(to.extend(from.z));
        }
        let piece_m = if self.is_level { LEVEL_PIECE_M } else { STRIDE_M };
        let (count, mut last) = ((from.xy().distance(to) / piece_m).ceil().max(1.0), from);
        for piece in 1..=count as u32 {
            let next = from.xy().lerp(to, piece as f32 / count).extend(last.z);
            let line = [last.xy(), next.xy()];
            let [low, high] = segment::bounds(line);
            let mut near = self
                .near_walls
                .within(low - clearance_m, high + clearance_m)
                .map(|it| &self.walls[it]);
            if near.any(|wall| touches(wall, line) && nearest_on_storey(wall, last).is_some()) {
                return None;
            }
            last = if self.is_level { next } else { self.under(next)? };
        }
        Some(last)
    }

    pub fn memory_bytes(&self) -> usize {
        self.ground.memory_bytes() + allocated_bytes(&self.walls) + self.near_walls.memory_bytes()
    }
}
