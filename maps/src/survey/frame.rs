//! Crops a survey to a box, and converts its coordinates to metres relative to an origin.

use glam::{DVec2, DVec3};

use super::tags::{Marks, Usage};
use super::{Point, Survey};
use crate::projection::{EXTENT_LIMIT, MAX_HALF_EXTENT_M, Projection, STRAY_M};
use crate::{Fault, Map};

/// At most one point in this many may be dropped as an outlier. With more outliers, the map is too large.
const POINTS_PER_STRAY: usize = 100;

/// Crops and converts the survey, and sets the origin of `map`.
pub(super) fn settle(
    survey: &mut Survey,
    bbox: Option<[f64; 4]>,
    map: &mut Map,
) -> Result<(), Fault> {
    if let Some([west, south, east, north]) = bbox {
        cut(survey, [DVec2::new(west, south), DVec2::new(east, north)]);
    }
    drop_unused_points(survey);
    if walked(survey).next().is_none() {
        return Err(if bbox.is_some() { crate::options::empty_bbox() } else { Fault::NoStreets });
    }
    let projection = if survey.is_in_degrees { Some(centre(survey)?) } else { None };
    map.plan.geo_origin = projection.as_ref().map(|projection| projection.origin);
    if projection.is_none() {
        map.offset_m = offset_m(walked(survey));
    }
    let offset_m = DVec2::from(map.offset_m);
    let bring = |position: &mut DVec3| {
        let place = match &projection {
            Some(projection) => {
                projection.within(position.truncate().into(), STRAY_M).unwrap_or(DVec2::MAX)
            }
            None => position.truncate() - offset_m,
        };
        *position = place.extend(position.z);
        position.abs().max_element() <= MAX_HALF_EXTENT_M
    };
    if !survey.points.iter_mut().all(|point| bring(&mut point.position)) {
        return Err(EXTENT_LIMIT);
    }
    for points in [&mut survey.places, &mut survey.marks] {
        points.retain_mut(|point| bring(&mut point.position));
    }
    survey.barriers.retain_mut(|barrier| barrier.line.iter_mut().all(bring));
    for course in &mut survey.courses {
        course.parts.retain_mut(|part| part.iter_mut().all(bring));
        course.stops.retain_mut(bring);
    }
    survey.cycleways.retain_mut(|cycleway| {
        cycleway.path.iter_mut().all(|point| {
            let mut position = DVec3::from(*point);
            let is_on_map = bring(&mut position);
            *point = position.into();
            is_on_map
        })
    });
    for area in &mut survey.areas {
        area.polygons.retain_mut(|polygon| {
            polygon.outline.iter_mut().chain(polygon.holes.iter_mut().flatten()).all(bring)
        });
    }
    Ok(())
}

/// The points of streets; or of squares, in a map that has only those.
fn walked(survey: &Survey) -> impl Iterator<Item = DVec2> {
    let squares =
        survey.areas.iter().filter(|area| survey.points.is_empty() && area.usage.is_square());
    let corners =
        squares.flat_map(|area| &area.polygons).flat_map(|polygon| polygon.outline.iter().copied());
    survey.points.iter().map(|point| point.position).chain(corners).map(DVec3::truncate)
}

/// The origin for authored coordinates: zero if they fit the kernel's grid, and otherwise the whole kilometre
/// nearest to their middle.
pub(crate) fn offset_m(points: impl Iterator<Item = DVec2>) -> [f64; 2] {
    let [low, high] = points
        .fold([DVec2::MAX, DVec2::MIN], |[low, high], point| [low.min(point), high.max(point)]);
    let fits = (-low).max(high).max_element() <= MAX_HALF_EXTENT_M;
    if fits { [0.0; 2] } else { ((low.midpoint(high) / 1000.0).round() * 1000.0).into() }
}

/// Removes outlying points, and returns the projection centred on the streets.
fn centre(survey: &mut Survey) -> Result<Projection, Fault> {
    let median = [0, 1].map(|axis| {
        let mut values: Vec<f64> = walked(survey).map(|point| point[axis]).collect();
        let middle = values.len() / 2;
        *values.select_nth_unstable_by(middle, f64::total_cmp).1
    });
    let rough = Projection::new(median);
    let is_near = |point: &Point| rough.within(point.position.truncate().into(), STRAY_M).is_some();
    let near: Vec<bool> = survey.points.iter().map(is_near).collect();
    let strays = near.iter().filter(|&&is_near| !is_near).count();
    if strays > near.len().div_ceil(POINTS_PER_STRAY) {
        return Err(EXTENT_LIMIT);
    }
    survey.warnings.count("street nodes far from all others, left out", strays);
    for way in if strays > 0 { std::mem::take(&mut survey.ways) } else { Vec::new() } {
        let points: Vec<_> = way.points.iter().map(|&point| near[point].then_some(point)).collect();
        survey.add_parts(&way, &points);
    }
    drop_unused_points(survey);
    Ok(Projection::round(walked(survey).map(Into::into), median))
}

fn drop_unused_points(survey: &mut Survey) {
    let mut places = vec![None; survey.points.len()];
    survey.ways.iter().flat_map(|way| &way.points).for_each(|&point| places[point] = Some(0));
    let mut is_used = places.iter();
    survey.points.retain(|_| is_used.next().is_some_and(Option::is_some));
    places.iter_mut().flatten().enumerate().for_each(|(number, place)| *place = number);
    for point in survey.ways.iter_mut().flat_map(|way| &mut way.points) {
        *point = places[*point].unwrap_or(0);
    }
}

/// Ways end where they cross the border.
fn cut(survey: &mut Survey, bbox @ [low, high]: [DVec2; 2]) {
    for way in std::mem::take(&mut survey.ways) {
        let mut kept = Vec::new();
        for pair in way.points.windows(2) {
            let [from, to] = [pair[0], pair[1]].map(|point| survey.points[point]);
            let Some(shares) = part_within([from, to].map(|end| end.position.truncate()), bbox)
            else {
                kept.push(None);
                continue;
            };
            for (end, share) in shares.into_iter().enumerate() {
                if share == end as f64 {
                    kept.push(Some(pair[end]));
                    continue;
                }
                let key = from.key.with(to.key.0).with(way.id).with(end as u64);
                survey.points.push(Point {
                    key,
                    position: from.position.lerp(to.position, share),
                    marks: Marks::EDGE,
                });
                kept.push(Some(survey.points.len() - 1));
                kept.extend((end == 1).then_some(None));
            }
        }
        kept.dedup();
        survey.add_parts(&way, &kept);
    }
    let is_inside = |point: &DVec3| point.truncate().clamp(low, high) == point.truncate();
    for points in [&mut survey.places, &mut survey.marks] {
        points.retain(|point| is_inside(&point.position));
    }
    for course in &mut survey.courses {
        let parts = course.parts.iter().flat_map(|part| part.split(|point| !is_inside(point)));
        course.parts = parts.filter(|part| part.len() > 1).map(<[DVec3]>::to_vec).collect();
    }
    survey.courses.retain(|course| !course.parts.is_empty());
    survey.cycleways.retain(|cycleway| cycleway.path.iter().any(|&point| is_inside(&point.into())));
    for area in &mut survey.areas {
        area.polygons.retain(|polygon| match area.usage {
            Usage::Square { .. } => polygon.outline.iter().all(is_inside),
            Usage::Building(_) => polygon.outline.iter().any(is_inside),
            Usage::Zone { .. } => true,
        });
    }
}

/// The part of a span that lies in a box, as two shares of its length.
pub(crate) fn part_within([from, to]: [DVec2; 2], [low, high]: [DVec2; 2]) -> Option<[f64; 2]> {
    let (mut enters, mut leaves) = (0.0_f64, 1.0_f64);
    for axis in 0..2 {
        let change = to[axis] - from[axis];
        if change != 0.0 {
            let [a, b] = [low, high].map(|side| (side[axis] - from[axis]) / change);
            (enters, leaves) = (enters.max(a.min(b)), leaves.min(a.max(b)));
        } else if !(low[axis]..=high[axis]).contains(&from[axis]) {
            return None;
        }
    }
    (enters < leaves).then_some([enters, leaves])
}
