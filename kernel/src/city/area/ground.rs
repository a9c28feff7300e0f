//! The ground of a walk area, as triangles. Storeys may overlap, so a point may have several
//! heights.

use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_layouts::allocated_bytes;

use crate::city::buckets::Buckets;

/// Triangles steeper than this, which is steeper than any stair, are discarded.
const MAX_SLOPE: f32 = 2.0;
const MIN_SURFACE_M2: f32 = 1.0e-6;
/// Closes the cracks that rounding leaves between triangles.
const CRACK_M: f32 = 0.003;
const MIN_SQUARE_M: f32 = 0.25;

/// The corners are in anticlockwise order.
pub(super) type Triangle = [Vec3; 3];

/// A triangle, prepared for point tests.
#[derive(Clone, Copy, Debug)]
struct Facet {
    corner: Vec3,
    /// The dot product of an offset from `corner` with each axis is its barycentric coordinate
    /// along that side.
    axes: [Vec2; 2],
    slope: Vec2,
    /// The crack tolerance of each side, in barycentric coordinates.
    cracks: [f32; 3],
}

#[derive(Debug)]
pub(super) struct Ground {
    facets: Vec<Facet>,
    buckets: Buckets,
    pub low: Vec3,
    pub high: Vec3,
}

/// Triangulates a polygon, and adds the walkable triangles.
pub(super) fn triangulate(corners: &[Vec3], triangles: &mut Vec<Triangle>) {
    let mut add = |[a, b, c]: Triangle| {
        let normal = (b - a).cross(c - a);
        if normal.z.abs() > MIN_SURFACE_M2 && normal.xy().length() < MAX_SLOPE * normal.z.abs() {
            triangles.push(if normal.z > 0.0 { [a, b, c] } else { [a, c, b] });
        }
    };
    if let &[a, b, c] = corners {
        return add([a, b, c]);
    }
    let (flat, mut indices) =
        (corners.iter().map(|it| it.xy().as_dvec2().into()), Vec::<u32>::new());
    earcut::Earcut::<f64>::new().earcut(flat, &[], &mut indices);
    indices.as_chunks().0.iter().for_each(|it: &[u32; 3]| add(it.map(|at| corners[at as usize])));
}

impl Ground {
    pub fn new(triangles: &[Triangle]) -> Self {
        let facet = |&[corner, b, c]: &Triangle| {
            let (first, second) = (b - corner, c - corner);
            let scale = 1.0 / first.xy().perp_dot(second.xy());
            let axes = [second.xy().perp() * -scale, first.xy().perp() * scale];
            let cracks = [axes[0], axes[1], axes[0] + axes[1]]
                .map(|axis| (axis.length() * CRACK_M).min(0.01));
            Facet { corner, axes, slope: axes[0] * first.z + axes[1] * second.z, cracks }
        };
        let bounds = |[a, b, c]: &Triangle| [a.min(*b).min(*c).xy(), a.max(*b).max(*c).xy()];
        let corners = || triangles.as_flattened().iter().copied();
        Self {
            facets: triangles.iter().map(facet).collect(),
            buckets: Buckets::new(&Vec::from_iter(triangles.iter().map(bounds)), MIN_SQUARE_M),
            low: corners().fold(Vec3::MAX, Vec3::min),
            high: corners().fold(Vec3::MIN, Vec3::max),
        }
    }

    /// The height of each triangle under or over a point.
    #[inline]
    pub fn heights(&self, point: Vec2) -> impl Iterator<Item = f32> + use<'_> {
        self.buckets.around(point, 0.0).filter_map(move |index| {
            let Facet { corner, axes, slope, cracks } = self.facets[index];
            let offset = point - corner.xy();
            let [first, second] = axes.map(|axis| axis.dot(offset));
            let is_inside = (first >= -cracks[0])
                & (second >= -cracks[1])
                & (first + second <= 1.0 + cracks[2]);
            is_inside.then(|| corner.z + slope.dot(offset))
        })
    }

    /// The highest ground within `step_m` above or below a point. Where a ramp starts on a floor,
    /// this picks the ramp.
    #[inline]
    pub fn height(&self, point: Vec3, step_m: f32) -> Option<f32> {
        self.heights(point.xy()).filter(|z| (z - point.z).abs() <= step_m).reduce(f32::max)
    }

    pub fn pair_count(&self) -> u64 {
        self.buckets.pair_count()
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.facets) + self.buckets.memory_bytes()
    }
}
