//! The ground: a height grid that follows the streets, stays below them and covers tunnels. A point's height depends
//! only on what is near it, so neighbouring cells meet.

use glam::{DVec2, IVec2, Vec2, Vec3, Vec3Swizzles};
use throng::city::LaneFlags;

use super::canvas::Canvas;
use super::facade::PLAIN_UV;
use super::survey::{HALF_CELL_M, Segment, Surface, Survey};
use crate::mesh::rgb;

pub(super) const STEP_M: f32 = 8.0;
/// The number of grid points along a side.
const POINTS: i32 = (2.0 * HALF_CELL_M / STEP_M) as i32 + 1;
/// A street affects the ground's height up to this distance.
const INFLUENCE_M: f32 = 40.0;
/// How far the ground lies below a street's lanes.
const DEPTH_M: f32 = 0.09;
const GRASS: u32 = 0x86a862;
const PAVING: u32 = 0xaaa59c;

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub position: Vec3,
    /// The distances to the edge of the nearest lane and to the nearest wall. Both are zero on a square, which is fully
    /// paved.
    pub lane_m: f32,
    pub wall_m: f32,
    /// The sum of the weighted heights of nearby streets, and the sum of the weights.
    weighted: Vec2,
    ceiling: f32,
}

pub(super) struct Ground {
    pub points: Vec<Point>,
}

const OFF_THE_GROUND: LaneFlags = LaneFlags::TUNNEL.union(LaneFlags::BRIDGE);

/// The height of the land at a corner of the cell, for where no street is near.
fn default_height(survey: &Survey, corner: Vec2) -> f32 {
    let lanes = survey.city.lanes_around((survey.origin.xy() + DVec2::from(corner)).into(), 200.0);
    let starts = lanes
        .filter(|it| !it.flags().intersects(OFF_THE_GROUND))
        .filter_map(|it| it.points().next());
    let mut heights: Vec<f64> = starts.map(|it| it[2]).collect();
    heights.sort_unstable_by(f64::total_cmp);
    let [low, high] = survey.city.bounds().map(|it| it[2]);
    heights.get(heights.len() / 2).map_or(0.0_f64.max(low).min(high), |&it| it) as f32
}

impl Ground {
    pub fn new(survey: &Survey) -> Self {
        let corners = [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]]
            .map(|it| default_height(survey, Vec2::from(it) * HALF_CELL_M));
        let point = |index: i32| {
            let share = IVec2::new(index % POINTS, index / POINTS).as_vec2() / (POINTS - 1) as f32;
            let position = ((2.0 * share - 1.0) * HALF_CELL_M).extend(bilinear(corners, share));
            let weighted = 0.002 * Vec2::new(position.z, 1.0);
            Point {
                position,
                lane_m: INFLUENCE_M,
                wall_m: INFLUENCE_M,
                weighted,
                ceiling: f32::MAX,
            }
        };
        let mut ground = Self { points: (0..POINTS * POINTS).map(point).collect() };
        survey
            .segments
            .iter()
            .filter(|it| !it.flags.contains(LaneFlags::TUNNEL))
            .for_each(|it| ground.follow(it));
        for ring in survey.buildings.iter().flat_map(|it| it.rings()) {
            for (from, to) in ring.iter().zip(ring.iter().cycle().skip(1)) {
                let ends = [from, to].map(|&it| survey.local(it));
                let wall = Segment {
                    ends,
                    half_m: 0.0,
                    surface: Surface::Footway,
                    flags: LaneFlags::empty(),
                };
                ground.each_near(&wall, 2.0 * STEP_M, |point, _, apart_m| {
                    point.wall_m = point.wall_m.min(apart_m)
                });
            }
        }
        for point in &mut ground.points {
            point.position.z = (point.weighted.x / point.weighted.y).min(point.ceiling) - DEPTH_M;
            if survey.city.is_on_walk_area((survey.origin + point.position.as_dvec3()).into()) {
                (point.lane_m, point.wall_m) = (0.0, 0.0);
            }
        }
        ground
    }

    /// Calls `visit` with each point near a segment, the segment's height there and the distance to its edge.
    fn each_near(
        &mut self,
        segment: &Segment,
        within_m: f32,
        mut visit: impl FnMut(&mut Point, f32, f32),
    ) {
        for at in segment.squares(STEP_M, within_m + segment.half_m, POINTS) {
            let point = &mut self.points[(at.y * POINTS + at.x) as usize];
            let nearest = segment.nearest(point.position.xy());
            let apart_m = nearest.xy().distance(point.position.xy()) - segment.half_m;
            if apart_m < within_m {
                visit(point, nearest.z, apart_m.max(0.0));
            }
        }
    }

    fn follow(&mut self, segment: &Segment) {
        let is_bridge = segment.flags.contains(LaneFlags::BRIDGE);
        let length_m = if is_bridge { 0.0 } else { segment.ends[0].distance(segment.ends[1]) };
        self.each_near(segment, INFLUENCE_M, |point, z, apart_m| {
            point.weighted += length_m * (1.0 - apart_m / INFLUENCE_M).powi(6) * Vec2::new(z, 1.0);
            point.lane_m = point.lane_m.min(apart_m);
            if apart_m < STEP_M * std::f32::consts::SQRT_2 {
                point.ceiling = point.ceiling.min(z);
            }
        });
    }

    /// Outside the cell, returns the height at the cell's edge.
    pub fn height(&self, point: Vec2) -> f32 {
        let at =
            ((point + HALF_CELL_M) / STEP_M).clamp(Vec2::ZERO, Vec2::splat(POINTS as f32 - 1.001));
        let first = at.y as i32 * POINTS + at.x as i32;
        bilinear(
            [0, 1, POINTS, POINTS + 1].map(|it| self.points[(first + it) as usize].position.z),
            at.fract(),
        )
    }

    pub fn draw(&self, canvas: &mut Canvas) {
        let (mesh, points) = (&mut canvas.solid, POINTS as u32);
        let first = mesh.positions.len() as u32;
        for point in &self.points {
            let (at, slope) = (point.position.xy(), |way: Vec2| {
                self.height(point.position.xy() - way) - self.height(point.position.xy() + way)
            });
            let paved = (1.4 - point.wall_m / 9.0)
                .max(1.0 - point.lane_m / 2.5 - (point.wall_m / 24.0).min(0.6))
                .clamp(0.0, 1.0);
            let [red, green, blue] =
                (rgb(GRASS).lerp(rgb(PAVING), paved) * 255.0).to_array().map(|it| it as u8);
            let normal = Vec3::new(slope(Vec2::X), slope(Vec2::Y), 2.0).normalize();
            mesh.vertex(at.extend(point.position.z), normal, (PLAIN_UV, [red, green, blue, 255]));
        }
        let squares =
            (0..points - 1).flat_map(|y| (0..points - 1).map(move |x| first + y * points + x));
        mesh.indices.extend(
            squares.flat_map(|it| [0, 1, points + 1, 0, points + 1, points].map(|step| it + step)),
        );
    }
}

fn bilinear([a, b, c, d]: [f32; 4], share: Vec2) -> f32 {
    let [south, north] = [a + (b - a) * share.x, c + (d - c) * share.x];
    south + (north - south) * share.y
}
