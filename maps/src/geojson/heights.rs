//! Assigns heights to positions that have none, in a file where other positions have them.
//!
//! A game level may give heights only to its bridges, and then the rest is at zero. A survey gives heights
//! above sea level, and then the rest is draped on the terrain that those heights describe.

use glam::{DVec2, DVec3};

use super::document::{Feature, Shape};
use crate::Warnings;
use crate::spans::{Span, Spans, is_level};

/// If most streets are further than this from zero height, the heights describe terrain, not bridges or tunnels.
const MAX_STRUCTURE_M: f64 = 12.0;
/// GDAL writes zero for a missing height. No real street is this far below all of its neighbours.
const PADDING_GAP_M: f64 = 50.0;
/// A line's end within this horizontal distance of another line is assumed to meet it.
const TOUCH_M: f64 = 1.0;
const METRES_PER_DEGREE: f64 = 111_320.0;

pub(super) fn settle(features: &mut [Feature], is_in_degrees: bool, warnings: &mut Warnings) {
    if is_in_degrees {
        forget_padding(features);
    }
    let is_raised = |point: &DVec3| point.z.abs() > 0.0;
    let is_mixed = shapes(features).any(lacks_height)
        && shapes(features)
            .filter(|shape| !matches!(shape, Shape::Point(_)))
            .flat_map(Shape::points)
            .any(is_raised);
    if is_mixed {
        let ground = Ground::new(features, is_in_degrees);
        let is_terrain = ground.is_terrain(features);
        let lacking = || shapes(features).filter(|shape| lacks_height(shape));
        warnings.guessed("heights", lacking().count());
        warnings.count(
            match is_terrain {
                true => "lines with no height, given the height of the nearest lines that have one",
                false => "lines with no height, put at zero although other lines have heights",
            },
            lacking().filter(|shape| matches!(shape, Shape::Line(_))).count(),
        );
        let shapes = features.iter_mut().flat_map(|feature| &mut feature.shapes);
        shapes
            .filter(|shape| is_terrain && lacks_height(shape))
            .for_each(|shape| ground.drape(shape));
    }
    put_at_zero(features);
}

/// Puts the positions that have no height at zero.
pub(super) fn put_at_zero(features: &mut [Feature]) {
    let points = features.iter_mut().flat_map(Feature::points_mut);
    points.filter(|point| point.z.is_nan()).for_each(|point| point.z = 0.0);
}

fn shapes(features: &[Feature]) -> impl Iterator<Item = &Shape> {
    features.iter().flat_map(|feature| &feature.shapes)
}

fn lacks_height(shape: &Shape) -> bool {
    shape.points().iter().any(|point| point.z.is_nan())
}

fn forget_padding(features: &mut [Feature]) {
    let is_flat = |points: &[DVec3]| points.iter().all(|point| point.z == 0.0);
    let lines = features.iter().flat_map(Feature::lines).filter(|line| !is_flat(line));
    let heights = lines.flatten().map(|point| point.z.abs()).filter(|height| !height.is_nan());
    if heights.min_by(f64::total_cmp).is_some_and(|lowest_m| lowest_m > PADDING_GAP_M) {
        let shapes = features.iter_mut().flat_map(|feature| &mut feature.shapes);
        let flat = shapes.filter(|shape| is_flat(shape.points()));
        flat.flat_map(Shape::points_mut).for_each(|point| point.z = f64::NAN);
    }
}

/// The terrain, from the lines that have heights, or from the outlines if no line has. In approximate metres.
struct Ground {
    metres_per_unit: DVec3,
    spans: Spans,
    /// The same spans at zero height, for finding crossings.
    flat_spans: Spans,
    median_m: f64,
}

impl Ground {
    fn new(features: &[Feature], is_in_degrees: bool) -> Self {
        let latitude = shapes(features).flat_map(Shape::points).next().map_or(0.0, |point| point.y);
        let degree = DVec2::new(libm::cos(latitude.to_radians()), 1.0) * METRES_PER_DEGREE;
        let metres_per_unit = if is_in_degrees { degree.extend(1.0) } else { DVec3::ONE };
        let has_height = |point: &&DVec3| !point.z.is_nan();
        let has_lines =
            features.iter().flat_map(Feature::lines).flatten().any(|it| has_height(&it));
        let is_structure = |feature: &&Feature| {
            feature.properties.tags.highway().is_some_and(|way| way.bridge || way.tunnel)
        };
        let mut spans = Vec::new();
        for shape in features.iter().filter(|it| !is_structure(it)).flat_map(|it| &it.shapes) {
            let known = shape.points().iter().filter(has_height);
            let line: Vec<DVec3> = known.map(|&point| point * metres_per_unit).collect();
            if line.len() > 1 && matches!(shape, Shape::Line(_)) == has_lines {
                spans.extend(Span::all_of(spans.len(), &line));
            }
        }
        let mut heights: Vec<f64> = spans.iter().map(|span| span.start.z.abs()).collect();
        heights.sort_unstable_by(f64::total_cmp);
        let flatten = |mut span: Span| {
            (span.start.z, span.end.z) = (0.0, 0.0);
            span
        };
        Self {
            metres_per_unit,
            flat_spans: spans.iter().copied().map(flatten).collect(),
            median_m: heights.get(heights.len() / 2).copied().unwrap_or(0.0),
            spans: spans.into_iter().collect(),
        }
    }

    fn in_metres(&self, point: DVec3) -> DVec3 {
        point.with_z(0.0) * self.metres_per_unit
    }

    fn nearest(&self, point: DVec3, reach_m: f64) -> Option<DVec3> {
        Some(self.spans.near(self.in_metres(point), reach_m).next()?.position)
    }

    /// Decided by the heights at which streets without heights meet the others, or else by the median height.
    fn is_terrain(&self, features: &[Feature]) -> bool {
        let lines = features.iter().flat_map(Feature::lines);
        let ends = lines.flat_map(|line| [line.first(), line.last()]).flatten();
        let met = ends.filter(|end| end.z.is_nan()).filter_map(|&end| self.nearest(end, TOUCH_M));
        match met.map(|point| if is_level(point, DVec3::ZERO) { -1 } else { 1 }).sum::<i64>() {
            0 => self.median_m > MAX_STRUCTURE_M,
            votes => votes > 0,
        }
    }

    fn drape(&self, shape: &mut Shape) {
        if let Shape::Line(line) = shape {
            *line = self.with_crossings(line);
        }
        for point in shape.points_mut().filter(|point| point.z.is_nan()) {
            point.z = self.nearest(*point, f64::INFINITY).map_or(0.0, |ground| ground.z);
        }
    }

    /// Inserts a point wherever `line` crosses a ground line, so that they can meet at the same height.
    fn with_crossings(&self, line: &[DVec3]) -> Vec<DVec3> {
        let mut points = line[..1].to_vec();
        for (&from, &to) in line.iter().zip(&line[1..]) {
            let span = [from, to].map(|end| self.in_metres(end));
            let length_m = span[0].distance(span[1]);
            let stations =
                self.flat_spans.meetings(&span).into_iter().map(|[own, _]| own.station_m);
            let inner = stations.filter(|metres| (TOUCH_M..length_m - TOUCH_M).contains(metres));
            points.extend(inner.map(|metres| from.lerp(to, metres / length_m)));
            points.push(to);
        }
        points
    }
}
