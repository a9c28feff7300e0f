//! The buildings that a host draws, with the auditor's own ray casts.

use glam::{DVec2, DVec3, Vec3Swizzles};
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};
use throng::city::Building;

/// Walls extend this far below the ground, as the manual specifies.
const FOUNDATION_M: f64 = 0.5;

/// The buildings that rest on the ground. The default value has none.
#[derive(Default)]
pub struct Walls(RTree<GeomWithData<Rectangle<[f64; 2]>, Prism>>);

struct Prism {
    sides: Vec<[DVec2; 2]>,
    heights_m: std::ops::Range<f64>,
}

impl Walls {
    /// Collects the walls of `buildings`, except for buildings that span a passage.
    pub fn new<'a>(buildings: impl IntoIterator<Item = &'a Building>) -> Self {
        let boxed = |building: &Building| {
            let corners = || building.footprint.iter().copied().map(DVec3::from);
            let (low, high) =
                (corners().fold(DVec3::MAX, DVec3::min), corners().fold(DVec3::MIN, DVec3::max));
            let sides =
                building.rings().flat_map(|ring| ring.iter().zip(ring.iter().cycle().skip(1)));
            let sides =
                sides.map(|(&start, &end)| [start, end].map(|it| DVec3::from(it).xy())).collect();
            let prism = Prism {
                sides,
                heights_m: low.z - FOUNDATION_M..low.z + f64::from(building.height_m),
            };
            GeomWithData::new(Rectangle::from_corners(low.xy().into(), high.xy().into()), prism)
        };
        Self(RTree::bulk_load(
            buildings.into_iter().filter(|it| it.clearance_m == 0.0).map(boxed).collect(),
        ))
    }

    fn near(&self, a: DVec3, b: DVec3) -> impl Iterator<Item = &Prism> {
        self.0
            .locate_in_envelope_intersecting(AABB::from_corners(a.xy().into(), b.xy().into()))
            .map(|it| &it.data)
    }

    /// Returns whether a wall is between two points, or only one of the points is inside a building.
    pub fn block(&self, from: DVec3, to: DVec3) -> bool {
        let ray = (to - from).xy();
        self.near(from, to).any(|prism| {
            prism.holds(from) != prism.holds(to)
                || prism.sides.iter().any(|&[start, end]| {
                    let (side, offset) = (end - start, start - from.xy());
                    let [on_ray, on_side] =
                        [side, ray].map(|it| offset.perp_dot(it) / ray.perp_dot(side));
                    [on_ray, on_side].iter().all(|share| (0.0..=1.0).contains(share))
                        && prism.stops(from.z.max(to.z), from.lerp(to, on_ray).z)
                })
        })
    }

    /// Returns how far a point is inside a building, measured from the nearest wall. Zero if it is outside.
    pub fn depth_m(&self, point: DVec3) -> f64 {
        let distance_m = |&[start, end]: &[DVec2; 2]| {
            let along = (point.xy() - start).dot(end - start) / start.distance_squared(end);
            point.xy().distance(start.lerp(end, along.clamp(0.0, 1.0)))
        };
        let holding = self.near(point, point).filter(|prism| prism.holds(point));
        holding
            .map(|prism| prism.sides.iter().map(distance_m).fold(f64::MAX, f64::min))
            .fold(0.0, f64::max)
    }
}

impl Prism {
    /// If a ray has an end above the ground and passes under a wall, the ground blocks it.
    fn stops(&self, higher_end_z: f64, at_wall_z: f64) -> bool {
        at_wall_z < self.heights_m.end && higher_end_z >= self.heights_m.start
    }

    fn holds(&self, point: DVec3) -> bool {
        let is_crossed = |&&[a, b]: &&[DVec2; 2]| {
            (a.y > point.y) != (b.y > point.y)
                && point.x < a.x + (point.y - a.y) / (b.y - a.y) * (b.x - a.x)
        };
        self.heights_m.contains(&point.z) && self.sides.iter().filter(is_crossed).count() % 2 == 1
    }
}

#[test]
fn a_ray_is_blocked_by_a_wall_and_passes_over_the_roof_and_beside_it() {
    let footprint = vec![[0.0, 0.0, 0.0], [10.0, 0.0, 0.0], [10.0, 10.0, 0.0], [0.0, 10.0, 0.0]];
    let walls = Walls::new([&Building::new(1, footprint, 8.0)]);
    let blocks = |y, z| walls.block(DVec3::new(-5.0, y, z), DVec3::new(15.0, y, z));
    assert_eq!([blocks(5.0, 2.0), blocks(5.0, 9.0), blocks(11.0, 2.0)], [true, false, false]);
    assert_eq!([3.0, -3.0].map(|x| walls.depth_m(DVec3::new(x, 5.0, 1.0))), [3.0, 0.0]);
}
