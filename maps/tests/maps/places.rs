//! Buildings, doors, spots and walk areas, from each source and through each file.

use serde_json::json;
use throng::city::{Building, Door, DoorKind, Seat, Spot, WalkArea};
use throng_maps::{Builder, Curve, Map, Problem, Spline, generate};

use crate::drawn::{collection, feature, import, line};
use crate::sketch::*;
use crate::support::*;

fn ring([west, south, east, north]: [i32; 4]) -> [[i32; 2]; 5] {
    [[west, south], [east, south], [east, north], [west, north], [west, south]]
}

/// A footway along y = 0.
fn footway() -> Sketch {
    Sketch::new().way("highway=footway,width=3", &[[-100, 0], [0, 0], [100, 0]])
}

fn problems(map: &Map) -> Vec<Problem> {
    let flaws = map.check().unwrap();
    let is_of_places = |it: &Problem| matches!(it, Problem::ThroughWall | Problem::OutOfReach);
    flaws.into_iter().map(|it| it.problem).filter(is_of_places).collect()
}

fn is_wall_between(map: &Map, [x, y]: [f64; 2], [to_x, to_y]: [f64; 2]) -> bool {
    map.bake().unwrap().is_wall_between([x, y, 1.0], [to_x, to_y, 1.0])
}

#[test]
fn a_building_has_its_height_from_its_tags_or_else_a_guess() {
    for (tags, heights_m, guessed) in [
        ("building=yes,height=21.5,building:levels=2", Some([21.5, 0.0]), 0),
        ("building=yes,building:levels=5", Some([15.0, 0.0]), 0),
        ("building=house", Some([6.0, 0.0]), 1),
        ("building=yes,height=20,min_height=8", Some([20.0, 8.0]), 0),
        ("building=yes,location=underground", None, 0),
        ("building=no", None, 0),
    ] {
        let map = footway().way(tags, &ring([0, 5, 20, 20])).import();
        assert_eq!(
            map.plan.buildings.first().map(|it| [it.height_m, it.clearance_m]),
            heights_m,
            "{tags}"
        );
        assert_eq!(map.guessed.count_of("heights of buildings"), guessed, "{tags}");
    }
}

#[test]
fn a_door_is_where_it_is_mapped_or_by_a_shop_or_else_on_the_side_of_the_footway() {
    let house = |tags| footway().way(tags, &[[0, 5], [40, 5], [40, 20], [0, 20], [0, 9], [0, 5]]);
    let doors = |sketch: Sketch| {
        let map = sketch.import();
        assert_eq!(problems(&map), []);
        let describe = |it: &Door| {
            (
                it.kind,
                it.position[0].round(),
                it.position[1].round(),
                it.heading.to_degrees().round(),
            )
        };
        Vec::from_iter(map.plan.doors.iter().map(describe))
    };
    assert!(matches!(doors(house("building=house"))[..], [(DoorKind::Home, _, 5.0, -90.0)]));
    assert!(matches!(
        doors(house("building=office").node("entrance=main", [0, 9]))[..],
        [(DoorKind::Office, 0.0, _, 180.0 | -180.0)]
    ));
    assert_eq!(
        doors(house("building=yes").node("shop=bakery", [30, 10])),
        [(DoorKind::Shop, 30.0, 5.0, -90.0)]
    );
    assert_eq!(doors(house("building=shed")), []);
}

#[test]
fn a_passage_is_cut_through_its_building_and_a_wide_footway_yields_to_a_wall() {
    let map = footway().way("building=yes,height=12", &ring([-10, -10, 10, 10])).import();
    assert_eq!([0.0, 5.0].map(|y| is_wall_between(&map, [-20.0, y], [20.0, y])), [false, true]);
    assert_eq!(map.plan.buildings.iter().filter(|it| it.clearance_m == 4.0).count(), 1);

    let street = Sketch::new().way("highway=pedestrian,width=10", &[[-100, 0], [100, 0]]);
    let map = street.way("building=yes", &ring([0, 3, 20, 20])).import();
    assert!(map.plan.lanes.iter().all(|it| (5.8..=6.0).contains(&it.width_m)));
    assert_eq!(map.guessed.count_of("footprints trimmed to a lane's edge"), 0);
}

#[test]
fn a_square_is_walked_round_a_building_and_inside_a_hall() {
    let square =
        footway().way("highway=pedestrian,area=yes", &[[0, 0], [40, 0], [40, 40], [0, 40], [0, 0]]);
    for (footprint, is_walked) in [([15, 15, 25, 25], false), ([-5, -5, 45, 45], true)] {
        let map = square.clone().way("building=yes", &ring(footprint)).import();
        // The origin is in the middle of the ways.
        let city = map.bake().unwrap();
        assert_eq!(
            [[20.0, 0.0, 0.0], [5.0, 0.0, 0.0]].map(|it| city.is_on_walk_area(it)),
            [is_walked, true]
        );
        assert_eq!(is_wall_between(&map, [5.0, 0.0], [35.0, 0.0]), !is_walked);
    }
}

#[test]
fn drawn_buildings_and_doors_are_read() {
    let map = import(&collection(&[
        line("footway", json!([[-300, 0], [300, 0]])),
        feature("Polygon", json!({"kind": "building", "levels": 4}), json!([ring([0, 5, 20, 20])])),
        feature("Point", json!({"kind": "door"}), json!([14, 5])),
        feature("Point", json!({"plan": "spot", "heading": 1.5, "queue": 6}), json!([-20, 1])),
    ]));
    assert_eq!(map.plan.buildings[0].height_m, 12.0);
    assert_eq!(Vec::from_iter(map.plan.doors.iter().map(|it| it.position)), [[14.0, 5.0, 0.0]]);
    assert_eq!((map.plan.spots[0].seats[0].heading, map.plan.spots[0].queue_length), (1.5, 6));
}

fn built(change: impl FnOnce(&mut Builder)) -> Map {
    let corners = |rectangle| {
        Vec::from_iter(ring(rectangle)[..4].iter().map(|&[x, y]| [x.into(), y.into(), 0.0]))
    };
    let mut builder = Builder::default();
    builder
        .splines
        .push(Spline::footway(1, Curve::Polyline(vec![[-100.0, 0.0, 0.0], [100.0, 0.0, 0.0]])));
    builder.walk_areas.push(WalkArea::new(2, vec![corners([-60, 0, -20, 30])], Vec::new()));
    builder.buildings.push(Building::new(3, corners([0, 5, 40, 45]), 9.0));
    builder.buildings[0].courtyards.push(corners([10, 15, 30, 35]));
    builder.doors.push(Door::new(4, DoorKind::Station, [20.0, 5.0, 0.0], -1.5));
    builder.spots.push(Spot::counter(5, Seat::new([-40.0, 20.0, 0.0], 0.5), 9));
    builder.spots[0].queue_line = vec![[-41.0, 20.0, 0.0], [-50.0, 20.0, 0.0]];
    change(&mut builder);
    builder.build().unwrap()
}

#[test]
fn places_come_back_from_a_city_file_and_from_geojson() {
    let mut spec = spec(3, 700.0);
    spec.buildings = true;
    let town = generate(&spec, &mut |_| {}).unwrap();
    assert!(
        town.plan.buildings.len() > 100
            && town.plan.doors.len() > 100
            && !town.plan.spots.is_empty()
    );
    for map in [built(|_| {}), town] {
        assert_eq!(problems(&map), []);
        assert!(Map::from_bytes(&map.to_bytes()).unwrap() == map);
        let back = open_bytes(map.to_geojson().as_bytes()).unwrap().plan;
        assert!((&back.buildings, &back.doors) == (&map.plan.buildings, &map.plan.doors));
        assert!((&back.spots, &back.walk_areas) == (&map.plan.spots, &map.plan.walk_areas));
    }
}

#[test]
fn the_check_finds_a_lane_through_a_wall_and_what_cannot_be_reached() {
    assert_eq!(
        problems(&built(|it| it.buildings[0].footprint[0][1] = -20.0))[0],
        Problem::ThroughWall
    );
    assert_eq!(problems(&built(|it| it.doors[0].position[1] = 35.0)), [Problem::OutOfReach]);
    assert_eq!(
        problems(&built(|it| it.spots[0].seats[0].position = [-40.0, 60.0, 0.0])),
        [Problem::OutOfReach]
    );
}
