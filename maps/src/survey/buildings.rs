//! Adds buildings to a plan whose lanes are laid out. Where a lane runs through a footprint, that part is cut
//! out, so that nobody walks through a wall. The part of the building above a passage is kept.

use std::collections::BTreeMap;

use glam::DVec3;
use rstar::primitives::GeomWithData;
use rstar::{AABB, RTree};
use throng::city::{Building, CityPlan, LaneKind};

use super::tags::{Occupancy, Structure, Usage};
use super::{Area, Polygon};
use crate::clip::{Cutter, surface_m2};
use crate::key::Key;
use crate::spans::{self, Span, Spans, is_level};
use crate::{Warnings, line};

const WIDEST_LANE_M: f64 = 25.0;
/// A footway is narrowed to no less than this, or half its width.
const NARROWEST_M: f32 = 1.6;
/// The minimum area of a building, or of the part above a passage.
const MIN_SURFACE_M2: f64 = 3.0;
const PASSAGE_DM: u16 = 40;
/// The kernel's limits.
const MAX_CORNERS: usize = 10_000;
const MAX_ACROSS_M: f64 = 1400.0;

/// A building, or a piece of one, that stands on the ground.
pub(super) struct Standing {
    pub key: Key,
    pub polygon: Polygon,
    pub occupancy: Occupancy,
}

pub(super) fn add(areas: &[Area], plan: &mut CityPlan, warnings: &mut Warnings) -> Vec<Standing> {
    if !areas.iter().any(|area| matches!(area.usage, Usage::Building(_))) {
        return Vec::new();
    }
    let mut standing = Vec::new();
    let lanes = spans::index(&plan.lanes, |_| true);
    warnings
        .guessed("footways narrowed to fit between walls", narrow_footways(areas, &lanes, plan));
    let pieces = plan.walk_areas.iter().flat_map(|area| &area.polygons);
    let floors = RTree::bulk_load(pieces.map(|it| floor(it)).collect());
    let [mut guessed, mut trimmed, mut too_large] = [0; 3];
    for area in areas {
        let Usage::Building(structure) = area.usage else { continue };

        guessed += usize::from(structure.is_height_guessed && !area.polygons.is_empty());
        for polygon in &area.polygons {
            let [low, high] = polygon.bounds();
            if (high - low).max_element() > MAX_ACROSS_M {
                too_large += 1;
                continue;
            }
            let (solid, passages) = match structure.clearance_dm {
                0 => cut_by_ways(polygon, structure, (&lanes, &floors), plan),
                _ => (vec![polygon.clone()], Vec::new()),
            };
            let whole_m2 = surface_m2(&polygon.outline).abs();
            let solid_m2: f64 = solid.iter().map(|it| surface_m2(&it.outline).abs()).sum();
            trimmed += usize::from(passages.is_empty() && whole_m2 - solid_m2 > 1.0);
            let fits = |it: &Polygon| {
                surface_m2(&it.outline).abs() >= MIN_SURFACE_M2
                    && it.rings().all(|ring| ring.len() <= MAX_CORNERS)
            };
            let over = passages.iter().filter(|it| fits(it) && structure.height_dm > PASSAGE_DM);
            let spanning = Structure { clearance_dm: PASSAGE_DM, ..structure };
            plan.buildings.extend(over.map(|it| building(area.key, it, spanning)));
            for polygon in solid.into_iter().filter(fits) {
                plan.buildings.push(building(area.key, &polygon, structure));
                let (key, occupancy) = (
                    area.key.with(Key::of_place(polygon.outline[0].into()).0),
                    structure.occupancy,
                );
                standing.extend((structure.clearance_dm == 0).then_some(Standing {
                    key,
                    polygon,
                    occupancy,
                }));
            }
        }
    }
    warnings.guessed("heights of buildings", guessed);
    warnings.guessed("footprints trimmed to a lane's edge", trimmed);
    warnings.count("buildings over 1.4 km across, left out", too_large);
    standing
}

fn building(key: Key, polygon: &Polygon, structure: Structure) -> Building {
    let corners = |ring: &Vec<DVec3>| ring.iter().copied().map(line::rounded).collect();
    let mut building =
        Building::new(key.0, corners(&polygon.outline), f32::from(structure.height_dm) / 10.0);
    building.courtyards = polygon.holes.iter().map(corners).collect();
    building.clearance_m = f32::from(structure.clearance_dm) / 10.0;
    building
}

/// A piece of a walk area, at its middle.
type Floor = GeomWithData<[f64; 2], Polygon>;

fn floor(corners: &[[f64; 3]]) -> Floor {
    let outline: Vec<DVec3> = corners.iter().copied().map(DVec3::from).collect();
    let middle = outline.iter().sum::<DVec3>() / outline.len() as f64;
    Floor::new(middle.truncate().into(), Polygon { outline, holes: Vec::new() })
}

/// Whether a point's height is between a building's floor and roof.
fn is_at_height_of(footprint: &Polygon, structure: Structure, point: DVec3) -> bool {
    let ground_z = footprint.outline.iter().map(|corner| corner.z).fold(f64::MAX, f64::min);
    footprint.outline.iter().any(|&corner| is_level(corner, point))
        || (ground_z..ground_z + f64::from(structure.height_dm) / 10.0).contains(&point.z)
}

/// Whether the middle of a lane runs through a footprint.
fn passes(span: &Span, footprint: &Polygon, sides: &[Span]) -> bool {
    footprint.contains(span.start.truncate())
        || sides.iter().any(|side| side.meeting(*span).is_some())
}

/// Narrows footways to fit between walls, as a width is usually a guess and a wall is not. Returns how many
/// were narrowed.
fn narrow_footways(areas: &[Area], lanes: &Spans, plan: &mut CityPlan) -> usize {
    let mut widths_m = BTreeMap::new();
    for area in areas {
        let Usage::Building(structure @ Structure { clearance_dm: 0, .. }) = area.usage else {
            continue;
        };
        for footprint in area.polygons.iter().filter(|it| it.outline.len() <= MAX_CORNERS) {
            let sides: Vec<Span> =
                footprint.rings().flat_map(|ring| Span::round(0, ring)).collect();
            for span in lanes.within(footprint.bounds(), WIDEST_LANE_M) {
                let lane = &plan.lanes[span.owner];
                let is_near =
                    || sides.iter().any(|side| side.is_within(span, f64::from(lane.width_m) / 2.0));
                if lane.kind == LaneKind::Footway
                    && is_near()
                    && is_at_height_of(footprint, structure, span.start)
                    && !passes(span, footprint, &sides)
                {
                    let gap_m = |from: &Span, to: &Span| {
                        [from.start, from.end].map(|it| line::distance(it, to.nearest(it).position))
                    };
                    let gaps_m = sides
                        .iter()
                        .flat_map(|side| [gap_m(side, span), gap_m(span, side)])
                        .flatten();
                    let room_m = (20.0 * gaps_m.fold(f64::MAX, f64::min)).floor() as f32 / 10.0;
                    let min_m = (lane.width_m / 2.0).max(NARROWEST_M).min(lane.width_m);
                    let width_m = widths_m.entry(span.owner).or_insert(lane.width_m);
                    *width_m = width_m.min(room_m.max(min_m));
                }
            }
        }
    }
    widths_m.retain(|&lane, width_m| *width_m < plan.lanes[lane].width_m);
    widths_m.iter().for_each(|(&lane, &width_m)| plan.lanes[lane].width_m = width_m);
    widths_m.len()
}

/// Splits a footprint into the parts beside the lanes and halls, and the parts above those that pass through it.
fn cut_by_ways(
    footprint: &Polygon,
    structure: Structure,
    (lanes, floors): (&Spans, &RTree<Floor>),
    plan: &CityPlan,
) -> (Vec<Polygon>, Vec<Polygon>) {
    let (mut beside, mut through) = (Cutter::default(), Cutter::default());
    let sides: Vec<Span> = footprint.rings().flat_map(|ring| Span::round(0, ring)).collect();
    let (bounds @ [low, high], is_within) =
        (footprint.bounds(), |point| is_at_height_of(footprint, structure, point));
    for span in lanes.within(bounds, WIDEST_LANE_M) {
        let (half_m, passes) =
            (f64::from(plan.lanes[span.owner].width_m) / 2.0, passes(span, footprint, &sides));
        if (passes || sides.iter().any(|side| side.is_within(span, half_m)))
            && (is_within(span.start) || is_within(span.end))
        {
            beside.add_strip(span, half_m);
            if passes {
                through.add_strip(span, half_m);
            }
        }
    }
    for floor in floors.locate_in_envelope(AABB::from_corners(low.into(), high.into())) {
        if footprint.contains((*floor.geom()).into()) && is_within(floor.data.outline[0]) {
            beside.add_polygon(&floor.data);
            through.add_polygon(&floor.data);
        }
    }
    let passages = if through.is_empty() { Vec::new() } else { through.inside(footprint) };
    (if beside.is_empty() { vec![footprint.clone()] } else { beside.outside(footprint) }, passages)
}
