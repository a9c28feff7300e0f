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

/// Reads a city file, or imports OpenStreetMap data, a SUMO network or GeoJSON. Cities baked from the
/// map, and their worlds, use the given axes.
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

/// Reads a city file from memory.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_from_bytes(
    bytes: Items<u8>,
    byte_count: usize,
    axes: In<Axes>,
    map: Out<MapId>,
) -> Status {
    guard(|| add_map(&axes, map, |_| Ok(Map::from_bytes(bytes.get("bytes", byte_count)?)?)))
}

/// Generates a map centred on the origin. The same spec gives the same map on every machine.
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

/// Creates a map from a copy of the host's own lanes. They are validated when the map is baked.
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

/// Creates a map by laying out lanes, junctions, sidewalks and crossings along the host's splines.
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

/// Adds a walk area, such as a square, a park or an interior.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_add_walk_area(map: MapId, area: SizedIn<WalkArea>) -> Status {
    guard(|| {
        MAPS.write(map.0, |held| {
            Ok(held.map.plan.add_walk_area(&area.native("area", &Space::new(held.axes))?)?)
        })
    })
}

/// Adds a walk area from a navigation mesh. Each triangle is three indices into `vertices`. The area is
/// connected to the footways that touch it.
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

/// Adds a walk area from a navigation mesh in an OBJ, glTF or GLB file. The file is in metres, whatever
/// the map's axes are.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_add_mesh_file(map: MapId, id: u64, path: Name) -> Status {
    guard(|| {
        let area = throng_maps::open_mesh(path.get("path")?, id)?;
        MAPS.write(map.0, |held| Ok(held.map.plan.add_walk_area(&area)?))
    })
}

/// Adds buildings, doors and spots. They are validated when the map is baked.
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

/// Adds a line for each route, with the rails and stops that it needs. If any route cannot be driven
/// from end to end, the call fails and changes nothing.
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

/// Adds the parts of cycleways that have enough space and connect to the roads. Returns the number of
/// cycleways that have no such part.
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

/// Sets whether baking includes the lines, and the lanes that are only for buses, bicycles or trams.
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

/// Returns the map's plan. The result is borrowed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_plan(map: MapId, plan: SizedOut<CityPlan>) -> Status {
    guard(|| MAPS.write(map.0, |held| plan.put("plan", held.lent.twin(&held.map.plan, held.axes))))
}

/// Returns what was repaired or omitted when the map was read, as one line per cause. The result is
/// borrowed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_warnings(map: MapId, warnings: Out<List<Text>>) -> Status {
    guard(|| {
        MAPS.write(map.0, |held| {
            warnings.open("warnings")?.put(held.lent.twin(&held.map.warnings, held.axes))
        })
    })
}

/// Returns the map as the bytes of a city file, without loss. The result is borrowed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_to_bytes(map: MapId, bytes: Out<List<u8>>) -> Status {
    guard(|| {
        MAPS.write(map.0, |held| held.lent.give_bytes(bytes.open("bytes")?, held.map.to_bytes()))
    })
}

/// Validates the map's plan, and bakes it into a city.
#[unsafe(no_mangle)]
pub extern "C" fn throng_map_bake(map: MapId, city: Out<CityId>) -> Status {
    guard(|| MAPS.read(map.0, |held| add_city(city, held.axes, || Ok(held.map.bake()?.into()))))
}

/// Bakes only as much of the map as the cells between two corners need. Those cells are compatible with
/// the cells of any other part.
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

/// Creates a city for streaming, with the map's zones, no lanes, and capacity for `most_cells` cells at
/// a time. Fill it with `throng_world_add_cell`.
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

/// Returns a lane with the default values for its kind. For people it is two-way and 3 m wide. For
/// vehicles it is one-way, 3.2 m wide and limited to 50 km/h.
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
