//! Gives buildings their doors: at each mapped entrance, by each shop, and otherwise one on the side of the
//! nearest footway.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3};
use rstar::RTree;
use rstar::primitives::{GeomWithData, Rectangle};
use throng::Kind;
use throng::city::{CityPlan, Door, DoorKind, LaneKind};

use super::Point;
use super::buildings::Standing;
use super::tags::{Marks, Occupancy};
use crate::key::Key;
use crate::spans::{self, Span, Spans};
use crate::{Warnings, line};

/// An entrance belongs to a wall within this, which may have been moved back for a footway.
const ON_WALL_M: f64 = 2.5;
/// The minimum distances from a door to a corner, and to another door.
const FROM_CORNER_M: f64 = 0.9;
const APART_M: f64 = 3.0;
/// A shop shares a door within this distance. Otherwise it gets its own, on a wall within `SHOP_REACH_M`.
const SHARED_M: f64 = 9.0;
const SHOP_REACH_M: f64 = 20.0;
/// The maximum distance from a door to its footway, a little below the kernel's limit.
const FOOTWAY_M: f64 = 28.0;
/// The maximum height difference between a door and its footway, because pedestrians keep the footway's height.
const MAX_RISE_M: f64 = 0.4;
/// A road further above or below than this is not an obstacle.
const ROAD_RISE_M: f64 = 3.0;
const DOORSTEP_M: f64 = 0.8;
/// The clearances that the bake requires from walls and from road centre lines, plus a small margin.
const WALL_CLEARANCE_M: f64 = 0.38;
const ROAD_CLEARANCE_M: f64 = 1.55;
const ON_FOOTWAY_M: f64 = 2.0;
/// The spacing and the maximum number of candidate door positions along the walls.
const STEP_M: f64 = 4.0;
const MAX_TRIED: usize = 400;
const FOOTWAYS_TRIED: usize = 4;
/// The room that a door needs behind it, beyond its depth, and the depths that are tried.
const SPARE_M: f64 = 0.3;
const DEPTHS_M: [f32; 2] = [1.5, 0.8];

struct Surroundings {
    footways: Spans,
    roads: Spans,
    /// A span's owner is its building's index.
    walls: Spans,
}

/// A candidate door, and the distance to its footway.
#[derive(Clone, Copy)]
struct Site {
    door: Door,
    way_m: f64,
}

impl Surroundings {
    /// A door at the point of `wall` nearest to `near`, if it has room and a clear path to a footway.
    fn site(&self, building: &Standing, wall: &Span, near: DVec3) -> Option<Site> {
        let (length_m, along) = (line::distance(wall.start, wall.end), wall.direction());
        let margin_m = FROM_CORNER_M.min(length_m / 2.0);
        let along_m =
            (near - wall.start).truncate().dot(along).clamp(margin_m, length_m - margin_m);
        let position = wall.start.lerp(wall.end, along_m / length_m);
        let is_inside = |way: DVec2| building.polygon.contains(position.truncate() + way);
        let outward = if is_inside(along.perp() * 0.05) { -along.perp() } else { along.perp() };
        let has_room = |&depth_m: &f32| {
            let behind = [0.2, f64::from(depth_m) + SPARE_M].map(|it| -outward * it);
            behind
                .into_iter()
                .all(|way| is_inside(way + along * 0.6) && is_inside(way - along * 0.6))
        };
        let depth_m = DEPTHS_M.into_iter().find(has_room)?;
        let [threshold, doorstep] =
            [0.05, DOORSTEP_M].map(|it| position + (outward * it).extend(0.0));
        let level = self
            .footways
            .near(doorstep, FOOTWAY_M)
            .filter(|it| (it.position.z - position.z).abs() < MAX_RISE_M);
        let footway = level
            .take(FOOTWAYS_TRIED)
            .find(|hit| self.is_way_clear([threshold, doorstep, hit.position]))?;
        let heading = libm::atan2(outward.y, outward.x) as f32;
        let mut door = Door::new(0, DoorKind::Home, line::rounded(position), heading);
        door.depth_m = depth_m;
        Some(Site { door, way_m: line::distance(footway.position, position) })
    }

    /// Whether the way from a threshold, by its doorstep, to a footway keeps clear of walls and roads.
    fn is_way_clear(&self, way @ [_, doorstep, footway]: [DVec3; 3]) -> bool {
        let aside = (footway - doorstep).truncate().normalize_or_zero().perp().extend(0.0)
            * WALL_CLEARANCE_M;
        let short =
            Span::all_of(0, &[doorstep, footway.move_towards(doorstep, ON_FOOTWAY_M)]).next();
        let bounds = [doorstep.min(footway).truncate(), doorstep.max(footway).truncate()];
        self.walls.meetings(&way).is_empty()
            && [aside, -aside]
                .iter()
                .all(|&it| self.walls.meetings(&[doorstep + it, footway + it]).is_empty())
            && self.roads.meetings(&way).is_empty()
            && !self.roads.within(bounds, ROAD_CLEARANCE_M).any(|road| {
                (road.start.z - doorstep.z).abs() < ROAD_RISE_M
                    && short.is_some_and(|it| road.is_within(&it, ROAD_CLEARANCE_M))
            })
    }

    /// The building's door site that minimises the distance to a footway plus `detour_m`.
    fn best_site(&self, building: &Standing, detour_m: impl Fn(DVec3) -> f64) -> Option<Site> {
        let walls = building.polygon.rings().flat_map(|ring| Span::round(0, ring));
        let places = walls.flat_map(|wall| {
            let count = (line::distance(wall.start, wall.end) / STEP_M).round();
            (0..count as u32)
                .map(move |it| (wall, wall.start.lerp(wall.end, (f64::from(it) + 0.5) / count)))
        });
        let bound = |(wall, near): (Span, DVec3)| {
            let footway = self.footways.near(near, FOOTWAY_M).next()?;
            Some((line::distance(footway.position, near) + detour_m(near), wall, near))
        };
        let mut places: Vec<_> = places.take(MAX_TRIED).filter_map(bound).collect();
        places.sort_by(|a, b| a.0.total_cmp(&b.0));
        // The bound is a lower bound on a site's cost, so most sites need no full check.
        let mut best: Option<(f64, Site)> = None;
        for (bound_m, wall, near) in places {
            if best.is_some_and(|(cost_m, _)| cost_m <= bound_m + FROM_CORNER_M) {
                break;
            }
            let found =
                self.site(building, &wall, near).map(|site| (site.way_m + detour_m(near), site));
            best = best.into_iter().chain(found).min_by(|a, b| a.0.total_cmp(&b.0));
        }
        best.map(|(_, site)| site)
    }
}

pub(super) fn add(
    buildings: &[Standing],
    places: &[Point],
    plan: &mut CityPlan,
    warnings: &mut Warnings,
) {
    let entrances = || places.iter().filter(|it| it.marks.contains(Marks::ENTRANCE));
    if buildings.is_empty() {
        return warnings.unused("entrances with no wall or no footway", entrances().count());
    }
    let rings = buildings
        .iter()
        .enumerate()
        .flat_map(|(owner, it)| it.polygon.rings().map(move |ring| (owner, ring)));
    let around = Surroundings {
        footways: spans::index(&plan.lanes, |lane| {
            lane.kind == LaneKind::Footway && !lane.admits.is_empty()
        }),
        roads: spans::index(&plan.lanes, |lane| lane.kind.traveller() == Kind::Vehicle),
        walls: rings.flat_map(|(owner, ring)| Span::round(owner, ring)).collect(),
    };
    let mut doors = Doors { buildings, of_building: BTreeMap::new() };
    let is_unused = |entrance: &&Point| {
        let mut walls = around.walls.near(entrance.position, ON_WALL_M).take(FOOTWAYS_TRIED);
        let found = walls.find_map(|it| {
            Some((it.span.owner, around.site(&buildings[it.span.owner], &it.span, it.position)?))
        });
        found.map(|(owner, site)| doors.add(owner, site, entrance.key, entrance.marks)).is_none()
    };
    warnings.unused("entrances with no wall or no footway", entrances().filter(is_unused).count());
    let mapped = doors.count();
    let boxed = |(owner, it): (usize, &Standing)| {
        let [low, high] = it.polygon.bounds();
        GeomWithData::new(Rectangle::<[f64; 2]>::from_corners(low.into(), high.into()), owner)
    };
    let boxes = RTree::bulk_load(buildings.iter().enumerate().map(boxed).collect());
    for place in places.iter().filter(|it| {
        it.marks.intersects(Marks::SHOP | Marks::STATION) && !it.marks.contains(Marks::ENTRANCE)
    }) {
        let point = place.position.truncate();
        let mut owners =
            boxes.locate_all_at_point(point.into()).take(FOOTWAYS_TRIED * 4).map(|it| it.data);
        let inside = owners.find(|&owner| buildings[owner].polygon.contains(point));
        if let Some(owner) =
            inside.or_else(|| Some(around.walls.near(place.position, ON_WALL_M).next()?.span.owner))
        {
            doors.serve(&around, owner, place);
        }
    }
    for (owner, building) in buildings.iter().enumerate() {
        if building.occupancy != Occupancy::Nobody && !doors.of_building.contains_key(&owner) {
            let site = around.best_site(building, |_| 0.0);
            site.into_iter().for_each(|site| doors.add(owner, site, building.key, Marks::empty()));
        }
    }
    warnings.guessed("doors", doors.count() - mapped);
    plan.doors.extend(doors.of_building.into_values().flatten());
}

struct Doors<'a> {
    buildings: &'a [Standing],
    of_building: BTreeMap<usize, Vec<Door>>,
}

fn kind_of(marks: Marks, occupancy: Occupancy) -> DoorKind {
    match occupancy {
        _ if marks.contains(Marks::STATION) => DoorKind::Station,
        _ if marks.contains(Marks::SHOP) => DoorKind::Shop,
        Occupancy::Station => DoorKind::Station,
        Occupancy::Shops => DoorKind::Shop,
        Occupancy::Offices => DoorKind::Office,
        Occupancy::Homes | Occupancy::Nobody => DoorKind::Home,
    }
}

impl Doors<'_> {
    fn count(&self) -> usize {
        self.of_building.values().map(Vec::len).sum()
    }

    fn add(&mut self, owner: usize, Site { mut door, .. }: Site, key: Key, marks: Marks) {
        (door.id, door.kind) =
            (key.named("door").0, kind_of(marks, self.buildings[owner].occupancy));
        let doors = self.of_building.entry(owner).or_default();
        if doors
            .iter()
            .all(|it| line::distance(it.position.into(), door.position.into()) >= APART_M / 2.0)
        {
            doors.push(door);
        }
    }

    /// Ensures that a shop or a station has a door of its kind.
    fn serve(&mut self, around: &Surroundings, owner: usize, place: &Point) {
        let (building, kind) = (&self.buildings[owner], kind_of(place.marks, Occupancy::Shops));
        let away_m = |door: &Door| line::distance(door.position.into(), place.position);
        let known = self.of_building.get(&owner).map_or(&[][..], Vec::as_slice);
        let nearest =
            (0..known.len()).min_by(|&a, &b| away_m(&known[a]).total_cmp(&away_m(&known[b])));
        let is_apart = |site: &Site| {
            known
                .iter()
                .all(|it| line::distance(it.position.into(), site.door.position.into()) >= APART_M)
        };
        let own = match nearest {
            Some(index) if away_m(&known[index]) < SHARED_M || kind == DoorKind::Station => None,
            _ => around.best_site(building, |near| line::distance(near, place.position)),
        };
        match own.filter(|site| {
            is_apart(site) && (known.is_empty() || away_m(&site.door) < SHOP_REACH_M)
        }) {
            Some(site) => self.add(owner, site, place.key, place.marks),
            None => {
                let shared = self
                    .of_building
                    .get_mut(&owner)
                    .zip(nearest)
                    .map(|(doors, index)| &mut doors[index]);
                shared
                    .into_iter()
                    .filter(|it| it.kind != DoorKind::Station)
                    .for_each(|door| door.kind = kind);
            }
        }
    }
}
