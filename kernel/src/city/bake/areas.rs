//! Assigns the walk areas to cells, according to where their lanes lie.

use std::sync::Arc;

use glam::{DVec3, Vec2, Vec3Swizzles};

use super::BakeError;
use crate::Kind;
use crate::city::area::Mesh;
use crate::city::buckets::Buckets;
use crate::city::cell::TrackFlags;
use crate::city::cell_places::Area;
use crate::city::{City, CityPlan, LaneFlags, LaneId, segment};

const SQUARE_M: f32 = 6.0;

pub(super) fn add(city: &mut City, plan: &CityPlan) -> Result<(), BakeError> {
    for area in &plan.walk_areas {
        let mesh = Arc::new(Mesh::bake(plan, area)?);
        let [low, high] = area.bounds().map(|corner| corner.xy());
        let cells = city.cells_within(low.midpoint(high), low.distance(high) / 2.0);
        let lanes = cells
            .flat_map(|(_, cell)| cell.lanes_of(Kind::Person).map(|it| LaneId::new(cell.id, it)));
        let found: Vec<_> =
            lanes.filter_map(|lane| Some((lane, part_under(city, &mesh, lane)?))).collect();
        found.into_iter().try_for_each(|(lane, part)| add_lane(city, &mesh, part, lane))?;
    }
    for cell in 0..city.cells.len() {
        for area in 0..city.cells[cell].places().areas.len() {
            finish(city, cell, area);
        }
    }
    Ok(())
}

/// The part of a mesh whose web a lane belongs to. The short lanes from portals stay ordinary
/// lanes, so that people wait on them for a crossing.
fn part_under(city: &City, mesh: &Mesh, lane: LaneId) -> Option<u16> {
    let is_web = |lane: LaneId| city.profile(lane).flags.contains(LaneFlags::AREA);
    let both_ways = [lane].into_iter().chain(city.twin(lane));
    if !is_web(lane)
        || city.area_of_lane(lane).is_some()
        || !both_ways.flat_map(|it| city.next_lanes(it)).all(is_web)
    {
        return None;
    }
    let ground = |point: [f64; 3]| mesh.surface.under(mesh.local(DVec3::from(point)));
    let lane = city.lane(lane)?;
    lane.points().all(|point| ground(point).is_some()).then_some(())?;
    lane.points().find_map(|point| mesh.part_at(ground(point)?))
}

fn add_lane(city: &mut City, mesh: &Arc<Mesh>, part: u16, lane: LaneId) -> Result<(), BakeError> {
    let index = city.cell_index(lane.cell());
    let cell = &mut city.cells[index];
    let (fragments, count) =
        (cell.lanes[lane.index()].fragments(), cell.fragments_of(Kind::Person).len());
    cell.fragments.track[fragments.clone()].iter_mut().for_each(|it| it.flags |= TrackFlags::AREA);
    let places = cell.places_mut();
    let known = places.areas.iter().position(|it| Arc::ptr_eq(&it.mesh, mesh) && it.part == part);
    let place = known.unwrap_or_else(|| {
        let (mesh, near_fragments) = (mesh.clone(), Buckets::EMPTY);
        places.areas.push(Area {
            mesh,
            part,
            fragments: Vec::new(),
            near_fragments,
            exits: Vec::new(),
        });
        places.areas.len() - 1
    });
    let problem = "has more than 256 walk areas, or unconnected parts of them";
    let number =
        place.try_into().map_err(|_| BakeError::Cell { centre: lane.cell().centre(), problem })?;
    places.area_of_fragment.resize(count, 0);
    places.area_of_fragment[fragments.clone()].fill(number);
    places.areas[place].fragments.extend(fragments.map(|it| it as u16));
    Ok(())
}

fn finish(city: &mut City, index: usize, place: usize) {
    let cell = &city.cells[index];
    let area = &cell.places().areas[place];
    let tracks = || area.fragments.iter().map(|&it| &cell.fragments.track[usize::from(it)]);
    let bounds: Vec<[Vec2; 2]> = tracks()
        .map(|it| segment::bounds([0.0, 1.0].map(|along| it.point(along, 0.0).xy())))
        .collect();
    let mut exits: Vec<LaneId> = tracks()
        .flat_map(|track| cell.next_lanes(&cell.lanes[usize::from(track.lane)]))
        .filter(|&next| city.area_of_lane(next).map(Area::key) != Some(area.key()))
        .collect();
    exits.sort_unstable();
    exits.dedup();

    let area = &mut city.cells[index].places_mut().areas[place];
    (area.near_fragments, area.exits) = (Buckets::new(&bounds, SQUARE_M), exits);
}
