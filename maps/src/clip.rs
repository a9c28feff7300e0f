//! Cuts polygons by lanes, walls and other polygons.

use glam::{DVec2, DVec3};
use i_overlay::core::fill_rule::FillRule;
use i_overlay::core::overlay_rule::OverlayRule;
use i_overlay::float::single::SingleFloatOverlay;

use crate::line;
use crate::spans::Span;
use crate::survey::Polygon;

type Ring = Vec<[f64; 2]>;

/// Ground to be cut out. Its pieces may overlap.
#[derive(Default)]
pub(crate) struct Cutter(Vec<Ring>);

fn flat(ring: &[DVec3], is_hole: bool) -> Ring {
    let mut flat: Ring = ring.iter().map(|corner| corner.truncate().into()).collect();
    if (surface_m2(ring) < 0.0) != is_hole {
        flat.reverse();
    }
    flat
}

fn rings(polygon: &Polygon) -> impl Iterator<Item = Ring> {
    polygon.rings().enumerate().map(|(number, ring)| flat(ring, number > 0))
}

/// Negative for a ring that goes clockwise.
pub(crate) fn surface_m2(ring: &[DVec3]) -> f64 {
    let corners = || ring.iter().map(|corner| (corner - ring[0]).truncate());
    corners().zip(corners().skip(1)).map(|(from, to)| from.perp_dot(to)).sum::<f64>() / 2.0
}

impl Cutter {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds the ground within about `half_m` of a span.
    pub fn add_strip(&mut self, span: &Span, half_m: f64) {
        let (along, [from, to]) =
            (span.direction() * half_m, [span.start, span.end].map(DVec3::truncate));
        let cap = |end: DVec2, out: DVec2| {
            let [aside, corner] = [out.perp(), out.perp() * 0.42];
            [
                end - aside + out * 0.42,
                end + out - corner,
                end + out + corner,
                end + aside + out * 0.42,
            ]
        };
        self.0.push(
            [cap(to, along), cap(from, -along)]
                .as_flattened()
                .iter()
                .map(|&it| it.into())
                .collect(),
        );
    }

    pub fn add_polygon(&mut self, polygon: &Polygon) {
        self.0.extend(rings(polygon));
    }

    /// The parts of `polygon` outside the cutter.
    pub fn outside(&self, polygon: &Polygon) -> Vec<Polygon> {
        self.cut(polygon, OverlayRule::Difference)
    }

    pub fn inside(&self, polygon: &Polygon) -> Vec<Polygon> {
        self.cut(polygon, OverlayRule::Intersect)
    }

    fn cut(&self, polygon: &Polygon, rule: OverlayRule) -> Vec<Polygon> {
        let sides: Vec<Span> = polygon.rings().flat_map(|ring| Span::round(0, ring)).collect();
        let is_level = polygon.rings().flatten().all(|corner| corner.z == polygon.outline[0].z);
        let raised = |corner: [f64; 2]| {
            let point = DVec2::from(corner).extend(polygon.outline[0].z);
            let nearest = sides
                .iter()
                .take(if is_level { 0 } else { usize::MAX })
                .map(|it| it.nearest(point).position);
            let nearest = nearest.min_by_key(|&it| line::distance(it, point).to_bits());
            DVec3::from(line::rounded(point.with_z(nearest.unwrap_or(point).z)))
        };
        let shapes = Vec::from_iter(rings(polygon)).overlay(&self.0, rule, FillRule::NonZero);
        let polygon = |shape: Vec<Ring>| {
            let mut rings =
                shape.into_iter().map(|ring| Vec::from_iter(ring.into_iter().map(raised)));
            Some(Polygon { outline: rings.next()?, holes: rings.collect() })
        };
        shapes.into_iter().filter_map(polygon).collect()
    }
}
