//! Finds each door's path to a footway or a walk area, and stores the door in the cell where the
//! path ends.

use glam::{DVec3, Vec2, Vec3Swizzles};

use super::{BakeError, parallel};
use crate::Kind;
use crate::city::cell::{Cell, TrackFlags};
use crate::city::cell_places::{DOOR_REACH_M, Doorway, NO_DOORS};
use crate::city::ids::INDEX_MASK;
use crate::city::{City, Door, FragmentId, LaneKind, segment};

/// The path starts this far outside the threshold.
pub(crate) const DOORSTEP_M: f32 = 0.8;
/// A walk area is looked for at these distances in front of a door.
const AREA_AHEAD_M: [f32; 4] = [DOORSTEP_M, 1.6, 2.6, 4.0];
/// People stay at the height of their footway, so it must be within this height of the door.
const MAX_RISE_M: f32 = 0.5;
/// A road further above or below than this does not block the path.
const ROAD_RISE_M: f32 = 3.0;
/// The maximum number of footways tried, nearest first.
const MAX_TRIES: usize = 8;
/// The path's clearance from walls, and from the centre line of a road lane.
const WALL_CLEARANCE_M: f32 = 0.35;
const ROAD_CLEARANCE_M: f32 = 1.5;
/// The last part of the path, of this length, is on the footway and may be nearer to a road.
const ON_FOOTWAY_M: f64 = 2.0;
const WAIST_M: f64 = 1.0;

pub(super) fn add(city: &mut City, doors: &[Door]) -> Result<(), BakeError> {
    let found = parallel::map(doors, |door| doorway(city, door));
    for (fragment, doorway) in found.into_iter().flatten() {
        let cell = city.cell_index(fragment.cell());
        city.cells[cell].places_mut().doors.push(doorway);
    }
    for cell in city.cells.iter_mut().filter(|cell| !cell.places().doors.is_empty()) {
        if cell.places().doors.len() > INDEX_MASK as usize {
            return Err(BakeError::Cell {
                centre: cell.id.centre(),
                problem: "has more than 16,383 doors",
            });
        }
        let mut networks = networks(cell);
        let places = cell.places_mut();
        places.doors.iter_mut().for_each(|it| it.network = networks[usize::from(it.fragment)]);
        places.doors.sort_by_key(|it| it.network);
        for network in &mut networks {
            if places.doors.binary_search_by_key(network, |it| it.network).is_err() {
                *network = NO_DOORS;
            }
        }
        places.networks = networks;
    }
    Ok(())
}

fn doorway(city: &City, door: &Door) -> Option<(FragmentId, Doorway)> {
    let outward = segment::direction(door.heading);
    let unjoined = Doorway { door: *door, outward, landing: DVec3::ZERO, fragment: 0, network: 0 };
    let doorstep = unjoined.point(DOORSTEP_M, 0.0);
    let on_area = AREA_AHEAD_M.into_iter().find_map(|out_m| {
        let (area, ground) = city.area_at(unjoined.point(out_m, 0.0))?;
        let has_room = area.mesh.surface.clearance_m(area.mesh.local(ground), WALL_CLEARANCE_M)
            >= WALL_CLEARANCE_M;
        (has_room && city.is_way_clear(doorstep, ground)).then_some(())?;
        Some((city.nearest_on_web(area.key(), (ground, Vec2::ZERO), |_, _| true)?, ground))
    });
    let (fragment, landing) = on_area.or_else(|| {
        let mut near = footways_near(city, doorstep);
        near.sort_by_key(|&(fragment, point)| {
            (point.distance_squared(doorstep).to_bits(), fragment)
        });
        near.into_iter().take(MAX_TRIES).find(|&(_, point)| city.is_way_clear(doorstep, point))
    })?;
    Some((fragment, Doorway { landing, fragment: fragment.index() as u16, ..unjoined }))
}

/// The nearest point of each footway fragment in reach. Only one of two twin lanes is returned.
fn footways_near(city: &City, point: DVec3) -> Vec<(FragmentId, DVec3)> {
    let mut near = Vec::new();
    for (_, cell) in city.cells_within(point.xy(), DOOR_REACH_M.into()) {
        let local = (point - cell.origin).as_vec3();
        for index in cell.fragments_of(Kind::Person) {
            let track = &cell.fragments.track[index];
            let (along, squared) = track.nearest(local.xy());
            let lane = &cell.lanes[usize::from(track.lane)];
            if squared < DOOR_REACH_M * DOOR_REACH_M
                && track.flags.contains(TrackFlags::SPAWNABLE)
                && (lane.kind, lane.is_reversed()) == (LaneKind::Footway, false)
                && (track.point(along, 0.0).z - local.z).abs() < MAX_RISE_M
            {
                let nearest = cell.origin + track.point(along, 0.0).as_dvec3();
                near.push((FragmentId::new(cell.id, index), nearest));
            }
        }
    }
    near
}

impl City {
    /// Whether a pedestrian can walk straight between two points without touching a building.
    pub(crate) fn is_clear_of_walls(&self, from: DVec3, to: DVec3) -> bool {
        let aside =
            (to - from).xy().normalize_or_zero().perp().extend(0.0) * f64::from(WALL_CLEARANCE_M);
        [aside, -aside].into_iter().all(|aside| {
            let [from, to] = [from, to].map(|end| (end + aside + DVec3::Z * WAIST_M).as_vec3());
            !self.is_ray_blocked(from, to)
        })
    }

    /// Like [`Self::is_clear_of_walls`], and the path to the footway must not cross a road.
    fn is_way_clear(&self, from: DVec3, footway: DVec3) -> bool {
        self.is_clear_of_walls(from, footway)
            && !self.is_by_road([from, footway.move_towards(from, ON_FOOTWAY_M)], ROAD_CLEARANCE_M)
    }

    /// Whether a straight path comes within `clearance_m` of the centre line of a road lane.
    pub(crate) fn is_by_road(&self, way: [DVec3; 2], clearance_m: f32) -> bool {
        let meets_road = |(_, cell): (usize, &Cell)| {
            let [from, to] = way.map(|end| (end - cell.origin).as_vec3());
            cell.fragments.track[cell.fragments_of(Kind::Vehicle)].iter().any(|track| {
                let line = [0.0, 1.0].map(|along| track.point(along, 0.0).xy());
                segment::are_within([from.xy(), to.xy()], line, clearance_m)
                    && (track.point(track.nearest(from.xy()).0, 0.0).z - from.z).abs() < ROAD_RISE_M
            })
        };
        self.cells_within(way[0].xy(), way[0].distance(way[1]) + f64::from(clearance_m))
            .any(meets_road)
    }
}

/// For each pedestrian fragment, the first of the cell's lanes that it is connected to.
fn networks(cell: &Cell) -> Vec<u16> {
    let mut of_lane = vec![NO_DOORS; cell.lanes_of(Kind::Person).len()];
    for first in 0..of_lane.len() {
        let mut open = vec![first];
        while let Some(lane) = open.pop() {
            if of_lane[lane] == NO_DOORS {
                of_lane[lane] = first as u16;
                let joined = cell.next_lanes(&cell.lanes[lane]).chain(cell.twin(lane));
                open.extend(joined.filter(|it| it.cell() == cell.id).map(|it| it.index()));
            }
        }
    }
    let tracks = &cell.fragments.track[cell.fragments_of(Kind::Person)];
    tracks.iter().map(|track| of_lane[usize::from(track.lane)]).collect()
}
