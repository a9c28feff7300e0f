//! Maps: plans that are opened, generated or drawn, and then baked.

use throng_maps::Map;

use super::city::add_city;
use super::lending::Lent;
use crate::boundary::failure::{Outcome, guard};
use crate::boundary::objects::Objects;
use crate::boundary::params::{In, Items, Out, SizedIn, SizedOut};
use crate::mirror::all::*;
use crate::mirror::{Space, ToRust};

struct Held {
    map: Map,
    axes: throng::Axes,
    lent: Lent,
}

static MAPS: Objects<Held> = Objects::new("map");

pub(super) fn add_map(
    axes: &In<Axes>,
    map: Out<MapId>,
    make: impl FnOnce(&Space) -> Outcome<Map>,
) -> Outcome {
    let (axes, place) = (axes.axes()?, map.open("map")?);
    place.put(MapId(MAPS.add(Held { map: make(&Space::new(axes))?, axes, lent: Lent::default() })))
}

/// Reads a city file, or imports OpenStreetMap data, a SUMO network or GeoJSON. Its cities and their
/// worlds have these axes.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_open(
    path: Name,
    options: SizedIn<MapOptions>,
    axes: In<Axes>,
    map: Out<MapId>,
) -> Status {
    guard(|| {
        add_map(&axes, map, |space| {
            let options = options.native("options", space)?;
            Ok(throng_maps::open_with(path.get("path")?, &options, &mut |_| {})?)
        })
    })
}

/// Reads the bytes of a city file.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_from_bytes(
    bytes: Items<u8>,
    byte_count: usize,
    axes: In<Axes>,
    map: Out<MapId>,
) -> Status {
    guard(|| add_map(&axes, map, |_| Ok(Map::from_bytes(bytes.get("bytes", byte_count)?)?)))
}

/// Generates a city round the origin. The same spec gives the same map on every machine.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_generate(
    spec: SizedIn<CitySpec>,
    axes: In<Axes>,
    map: Out<MapId>,
) -> Status {
    guard(|| {
        add_map(&axes, map, |space| {
            Ok(throng_maps::generate(&spec.native("spec", space)?, &mut |_| {})?)
        })
    })
}

/// Copies the host's own lanes. They are checked when they are baked.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_from_plan(
    plan: SizedIn<CityPlan>,
    axes: In<Axes>,
    map: Out<MapId>,
) -> Status {
    guard(|| {
        add_map(&axes, map, |space| {
            Ok(plan.native::<throng::city::CityPlan>("plan", space)?.into())
        })
    })
}

/// Lays out lanes, junctions, sidewalks and crossings along the host's splines.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_from_splines(
    splines: SizedIn<Splines>,
    axes: In<Axes>,
    map: Out<MapId>,
) -> Status {
    guard(|| {
        add_map(&axes, map, |space| {
            Ok(splines.native::<throng_maps::Builder>("splines", space)?.build()?)
        })
    })
}

/// Destroys a map.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_destroy(map: MapId) -> Status {
    guard(|| MAPS.destroy(map.0))
}

/// Adds the lanes of a square, a park or an interior.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_add_walk_area(map: MapId, area: SizedIn<WalkArea>) -> Status {
    guard(|| {
        MAPS.write(map.0, |held| {
            Ok(held.map.plan.add_walk_area(&area.native("area", &Space::new(held.axes))?)?)
        })
    })
}

/// Adds a walk area from a navigation mesh's triangles, each three indices into `vertices`. It is joined to the
/// footways that touch it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_add_mesh(
    map: MapId,
    id: u64,
    vertices: Items<Point>,
    vertex_count: usize,
    indices: Items<u32>,
    index_count: usize,
) -> Status {
    guard(|| {
        MAPS.write(map.0, |held| {
            let points = natives(vertices.get("vertices", vertex_count)?, &Space::new(held.axes))?;
            let triangles = indices.get("indices", index_count)?.chunks(3);
            Ok(held
                .map
                .plan
                .add_walk_area(&throng::city::WalkArea::from_mesh(id, &points, triangles)?)?)
        })
    })
}

/// The same from an OBJ, glTF or GLB file in metres, whatever the map's axes are.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_add_mesh_file(map: MapId, id: u64, path: Name) -> Status {
    guard(|| {
        let area = throng_maps::open_mesh(path.get("path")?, id)?;
        MAPS.write(map.0, |held| Ok(held.map.plan.add_walk_area(&area)?))
    })
}

/// Adds buildings, doors and spots. They are checked when they are baked.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_add_places(
    map: MapId,
    buildings: Items<Building>,
    building_count: usize,
    doors: Items<Door>,
    door_count: usize,
    spots: Items<WorkSpot>,
    spot_count: usize,
) -> Status {
    guard(|| {
        MAPS.write(map.0, |held| {
            let (space, plan) = (&Space::new(held.axes), &mut held.map.plan);
            let buildings = natives(buildings.get("buildings", building_count)?, space)?;
            let doors = natives(doors.get("doors", door_count)?, space)?;
            plan.spots.append(&mut natives(spots.get("spots", spot_count)?, space)?);
            plan.buildings.extend::<Vec<throng::city::Building>>(buildings);
            plan.doors.extend::<Vec<throng::city::Door>>(doors);
            Ok(())
        })
    })
}

/// Adds a line for each route, with the rails and the stops that it needs. If one cannot be driven from
/// end to end, nothing changes.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_add_routes(
    map: MapId,
    routes: Items<LineRoute>,
    route_count: usize,
) -> Status {
    guard(|| {
        MAPS.write(map.0, |held| {
            Ok(held.map.add_routes(&natives(
                routes.get("routes", route_count)?,
                &Space::new(held.axes),
            )?)?)
        })
    })
}

/// Adds the parts of cycleways that have room and meet the roads. Gives how many have no such part.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_add_cycleways(
    map: MapId,
    cycleways: Items<Cycleway>,
    cycleway_count: usize,
    left_out: Out<u64>,
) -> Status {
    guard(|| {
        MAPS.write(map.0, |held| {
            let (cycleways, place) = (
                natives(cycleways.get("cycleways", cycleway_count)?, &Space::new(held.axes))?,
                left_out.open("left_out")?,
            );
            place.put(held.map.add_cycleways(&cycleways)? as u64)
        })
    })
}

/// Sets whether its bakes take the lines, and the lanes that are for buses, bicycles or trams alone.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_set_all_modes(map: MapId, all_modes: Bool) -> Status {
    guard(|| {
        MAPS.write(map.0, |held| {
            held.map.plan.all_modes = all_modes.native(&Space::native())?;
            Ok(())
        })
    })
}

fn natives<Native>(twins: &[impl ToRust<Native>], space: &Space) -> Outcome<Vec<Native>> {
    Ok(twins.iter().map(|it| it.native(space)).collect::<Result<_, _>>()?)
}

/// Lends its plan.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_plan(map: MapId, plan: SizedOut<CityPlan>) -> Status {
    guard(|| MAPS.write(map.0, |held| plan.put("plan", held.lent.twin(&held.map.plan, held.axes))))
}

/// Lends what was repaired or left out in reading it, one line for each cause.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_warnings(map: MapId, warnings: Out<List<Text>>) -> Status {
    guard(|| {
        MAPS.write(map.0, |held| {
            warnings.open("warnings")?.put(held.lent.twin(&held.map.warnings, held.axes))
        })
    })
}

/// Lends the bytes of a city file that holds it exactly.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_to_bytes(map: MapId, bytes: Out<List<u8>>) -> Status {
    guard(|| {
        MAPS.write(map.0, |held| held.lent.give_bytes(bytes.open("bytes")?, held.map.to_bytes()))
    })
}

/// Checks its plan and bakes it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_bake(map: MapId, city: Out<CityId>) -> Status {
    guard(|| MAPS.read(map.0, |held| add_city(city, held.axes, || Ok(held.map.bake()?.into()))))
}

/// Bakes as much as it takes to have the cells between two corners. They fit those of any other part.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_bake_part(
    map: MapId,
    low: CellId,
    high: CellId,
    city: Out<CityId>,
) -> Status {
    guard(|| {
        MAPS.read(map.0, |held| {
            add_city(city, held.axes, || {
                let space = &Space::native();
                Ok(throng::City::bake(
                    &held.map.plan.part(low.native(space)?, high.native(space)?),
                )?
                .into())
            })
        })
    })
}

/// Makes a city with its zones, none of its lanes, and room for so many cells at a time, for
/// `throng_world_add_cell` to fill.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_bake_streamed(
    map: MapId,
    most_cells: u32,
    city: Out<CityId>,
) -> Status {
    guard(|| {
        MAPS.read(map.0, |held| {
            add_city(city, held.axes, || {
                Ok(throng::City::streamed(&held.map.plan, most_cells)?.into())
            })
        })
    })
}

/// Gives a lane with the usual values for its kind: two-way and 3 m wide for people; one-way, 3.2 m
/// wide and limited to 50 km/h for vehicles.
#[unsafe(no_mangle)]
pub extern "C" fn throng_lane_plan_for(kind: LaneKind, lane: Out<LanePlan>) -> Status {
    guard(|| {
        let space = &Space::native();
        lane.give(
            "lane",
            &throng::city::LanePlan::new(0, kind.native(space)?, [0; 2], Vec::new()),
            space,
        )
    })
}
