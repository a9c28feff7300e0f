//! Lays each square as a web of paths, and joins it to the footways that end on it or beside it.

use std::collections::BTreeMap;

use glam::DVec3;
use throng::city::{CityPlan, LaneFlags, LaneKind, LanePlan, WalkArea};

use crate::key::Key;
use crate::spans::{self, Span, is_level, line_of};
use crate::survey::heights::STOREY_M;
use crate::survey::roads::Roads;
use crate::survey::tags::Usage;
use crate::survey::{Area, Polygon};
use crate::{Warnings, layout, line};

/// A footway that ends this near to a square leads on to it.
const DOORSTEP_M: f64 = 1.0;
/// Such an end is joined to the web's nearest node within this.
const WEB_REACH_M: f64 = 16.0;
/// The widest half of a carriageway.
const ROAD_REACH_M: f64 = 22.0;
/// More than the kernel lays, so a larger polygon need not be cut in triangles to be refused.
const MAX_CORNERS: usize = 2048;

pub(super) fn add(
    areas: &[Area],
    roads: &Roads,
    lanes: &mut Vec<LanePlan>,
    warnings: &mut Warnings,
) {
    let (mut webs, mut refused, mut outlines) = (Vec::new(), 0, Vec::new());
    for area in areas.iter().filter(|area| !area.polygons.is_empty()) {
        let Usage::Square { level, busyness_percent } = area.usage else { continue };
        let Some(web) = web(area, f64::from(level) * STOREY_M, f32::from(busyness_percent) / 100.0)
        else {
            refused += 1;
            continue;
        };
        webs.extend(
            web.into_iter()
                .filter(|lane| is_off_road(lane, roads))
                .map(|lane| (outlines.len(), lane)),
        );
        outlines.push(area);
    }
    warnings.count("squares too narrow, large or intricate to wander in", refused);
    let (owners, webs): (Vec<usize>, Vec<LanePlan>) = webs.into_iter().unzip();
    let doors = doors(lanes, &webs, |path| outlines[owners[path]], roads);
    lanes.extend(webs.into_iter().chain(doors));
}

fn web(area: &Area, lift_m: f64, busyness: f32) -> Option<Vec<LanePlan>> {
    if area.polygons.iter().flat_map(Polygon::rings).map(Vec::len).sum::<usize>() > MAX_CORNERS {
        return None;
    }
    let lifted = |corners: Vec<DVec3>| {
        corners.into_iter().map(|corner| (corner + DVec3::Z * lift_m).into()).collect()
    };
    let mut walk_area = WalkArea::new(
        area.key.0,
        area.polygons.iter().flat_map(pieces).map(lifted).collect(),
        Vec::new(),
    );
    walk_area.busyness = busyness;
    let mut plan = CityPlan::default();
    plan.add_walk_area(&walk_area).ok()?;
    for lane in &mut plan.lanes {
        (lane.id, lane.source) = (Key(lane.from).with(lane.to).0, area.source);
        lane.points.iter_mut().for_each(|point| *point = line::rounded((*point).into()));
    }
    Some(plan.lanes)
}

/// A polygon as pieces that have no holes.
fn pieces(polygon: &Polygon) -> Vec<Vec<DVec3>> {
    if polygon.holes.is_empty() {
        return vec![polygon.outline.clone()];
    }
    let corners: Vec<DVec3> = polygon.rings().flatten().copied().collect();
    let ends = polygon.rings().scan(0, |end, ring| {
        *end += ring.len();
        Some(*end)
    });
    let (starts, mut triangles): (Vec<usize>, Vec<usize>) =
        (ends.take(polygon.holes.len()).collect(), Vec::new());
    earcut::Earcut::new().earcut(
        corners.iter().map(|corner| [corner.x, corner.y]),
        &starts,
        &mut triangles,
    );
    triangles
        .chunks(3)
        .map(|triangle| triangle.iter().map(|&corner| corners[corner]).collect())
        .collect()
}

/// Squares are often mapped right over the streets that pass them.
fn is_off_road(lane: &LanePlan, roads: &Roads) -> bool {
    let line = line_of(lane);
    let is_clear = |&end: &DVec3| {
        roads.spans.near(end, ROAD_REACH_M).filter(|hit| is_level(hit.position, end)).all(|hit| {
            let room_m = roads.network.streets[hit.span.owner].half_width_m()
                + f64::from(lane.width_m) / 2.0;
            line::distance(hit.position, end) > room_m
        })
    };
    line.iter().all(is_clear) && roads.spans.meetings(&line).is_empty()
}

fn doors<'a>(
    lanes: &[LanePlan],
    webs: &[LanePlan],
    area_of: impl Fn(usize) -> &'a Area,
    roads: &Roads,
) -> Vec<LanePlan> {
    let paths = spans::index(webs, |_| true);
    let ends = |lane: &LanePlan| {
        [(lane.from, lane.points[0]), (lane.to, lane.points[lane.points.len() - 1])]
    };
    let footways = lanes.iter().filter(|lane| lane.two_way);
    let nodes: BTreeMap<u64, [f64; 3]> = footways.flat_map(ends).collect();
    let door = |(node, position): (u64, [f64; 3])| {
        let position = DVec3::from(position);
        let path = paths
            .near(position, WEB_REACH_M)
            .find(|hit| is_level(hit.position, position))?
            .span
            .owner;
        let away_m = |end: &(u64, [f64; 3])| position.distance(end.1.into());
        let (inner, landing) =
            ends(&webs[path]).into_iter().min_by(|a, b| away_m(a).total_cmp(&away_m(b)))?;
        let line = [position, landing.into()];
        if !area_of(path).polygons.iter().any(|polygon| touches(polygon, position))
            || !roads.spans.meetings(&line).is_empty()
        {
            return None;
        }
        let mut door = layout::lane(
            Key(node).named("door"),
            LaneKind::Footway,
            [Key(node), Key(inner)],
            &line,
        );
        (door.width_m, door.busyness) = (webs[path].width_m.min(2.0), webs[path].busyness);
        (door.flags, door.source) = (LaneFlags::AREA, webs[path].source);
        Some(door)
    };
    nodes.into_iter().filter_map(door).collect()
}

fn touches(polygon: &Polygon, point: DVec3) -> bool {
    let mut sides = polygon.rings().flat_map(|ring| ring.iter().zip(ring.iter().cycle().skip(1)));
    polygon.contains(point.truncate())
        || sides.any(|(&from, &to)| {
            Span::all_of(0, &[from, to])
                .any(|side| line::distance(side.nearest(point).position, point) <= DOORSTEP_M)
        })
}
