//! Lines, rails and cycleways, from every source.

use throng::Mode;
use throng::city::{LaneFlags, LanePlan};
use throng_maps::{Builder, Curve, Cycleway, Map, Route, Spline, open};

use crate::sketch::open_bytes;
use crate::support::*;

/// A road along x, with side roads at -200, 0 and 200.
fn streets() -> Builder {
    let mut builder = Builder::default();
    builder
        .splines
        .push(Spline::road(1, Curve::Polyline(vec![[-400.0, 0.0, 0.0], [400.0, 0.0, 0.0]])));
    for (id, x) in [(2, -200.0), (3, 0.0), (4, 200.0)] {
        builder
            .splines
            .push(Spline::road(id, Curve::Polyline(vec![[x, -200.0, 0.0], [x, 200.0, 0.0]])));
    }
    builder
}

fn route(mode: Mode, path: &[[f64; 2]]) -> Route {
    Route::new(7, "7", mode, path.iter().map(|&[x, y]| [x, y, 0.0]).collect())
}

fn own_lanes(map: &Map, mode: Mode) -> Vec<&LanePlan> {
    map.plan.lanes.iter().filter(|lane| lane.is_reserved() && lane.is_for(mode)).collect()
}

#[test]
fn a_bus_takes_the_lanes_along_its_path_and_stands_at_its_stops() {
    let (mut builder, mut bus) =
        (streets(), route(Mode::Bus, &[[-350.0, 0.0], [0.0, 0.0], [0.0, 150.0]]));
    bus.stops = vec![[-100.0, -5.0, 0.0], [5.0, 100.0, 0.0]];
    builder.routes.push(bus);
    let city = builder.build().unwrap().bake().unwrap();
    let stops = Vec::from_iter(
        city.lines()[0].stops().map(|it| it.map(|metres| (metres * 10.0).round() / 10.0)),
    );
    assert_eq!(stops, [[-100.0, -1.6, 0.0], [1.6, 100.0, 0.0]]);
}

#[test]
fn a_tram_shares_a_road_that_it_lies_on_and_else_gets_track_of_its_own() {
    let mut map = streets().build().unwrap();
    map.add_routes(&[route(Mode::Tram, &[[-350.0, -1.6], [350.0, -1.6]])]).unwrap();
    assert!(own_lanes(&map, Mode::Tram).is_empty());
    assert!(map.plan.lanes.iter().any(|lane| lane.flags.contains(LaneFlags::RAILS)));
    map.add_routes(&[route(Mode::Tram, &[[-350.0, 100.0], [350.0, 100.0]])]).unwrap();
    let own_m: f64 = own_lanes(&map, Mode::Tram).into_iter().map(length_m).sum();
    assert!((660.0..=700.0).contains(&own_m), "{own_m}");
    assert_eq!(map.bake().unwrap().lines().len(), 2);
    map.plan.all_modes = false;
    assert!(map.bake().unwrap().lines().is_empty());
}

#[test]
fn a_route_that_cannot_be_driven_is_refused_by_name_and_changes_nothing() {
    let mut map = streets().build().unwrap();
    let (before, mut backwards) = (map.clone(), route(Mode::Bus, &[[-350.0, 0.0], [350.0, 0.0]]));
    backwards.stops = vec![[100.0, 0.0, 0.0], [-100.0, 0.0, 0.0]];
    for (route, words) in [
        (route(Mode::Bus, &[[-350.0, 100.0], [350.0, 100.0]]), "must follow streets"),
        (route(Mode::Motor, &[[-350.0, 0.0], [350.0, 0.0]]), "bus or tram"),
        (route(Mode::Bus, &[[f64::NAN, 0.0], [350.0, 0.0]]), "within 64 km"),
        (route(Mode::Tram, &[[0.0, 0.0]]), "two points"),
        (backwards, "in order"),
    ] {
        let message = map.add_routes(&[route]).unwrap_err().to_string();
        assert!(message.contains("line \"7\"") && message.contains(words), "{message}");
        assert_eq!(map, before);
    }
}

#[test]
fn a_cycleway_moves_clear_of_the_sidewalk_and_joins_the_road_at_both_ends() {
    let mut map = streets().build().unwrap();
    let beside = |y| Cycleway::new(vec![[-220.0, y, 0.0], [220.0, y, 0.0]]);
    assert_eq!(map.add_cycleways(&[beside(-6.5), beside(-100.0)]).unwrap(), 1);
    let own = own_lanes(&map, Mode::Bicycle);
    let is_on_road = |node| {
        map.plan.lanes.iter().any(|it| it.is_for(Mode::Motor) && [it.from, it.to].contains(&node))
    };
    assert_eq!(
        [
            own.iter().filter(|it| is_on_road(it.from)).count(),
            own.iter().filter(|it| is_on_road(it.to)).count()
        ],
        [1, 1]
    );
    let middle =
        own.iter().flat_map(|lane| spans(lane)).find(|[from, to]| from.x < -100.0 && to.x > -100.0);
    assert!(middle.unwrap().iter().all(|end| end.y < -7.2), "{middle:?}");
}

#[test]
fn lines_and_their_lanes_come_back_from_a_city_file_and_from_an_export() {
    let mut spec = spec(1, 900.0);
    spec.all_modes = true;
    let map = throng_maps::generate(&spec, &mut |_| {}).unwrap();
    assert!(
        [Mode::Bus, Mode::Tram].iter().all(|&mode| map
            .plan
            .lines
            .iter()
            .any(|it| it.mode == mode && !it.stops.is_empty()))
    );
    assert_ids_are_unique(&map);
    assert_eq!(Map::from_bytes(&map.to_bytes()).unwrap(), map);
    assert_eq!(open_bytes(map.to_geojson().as_bytes()).unwrap(), map);
}

/// Six ways of 111 m along the equator. The route lists these, and one that the file lacks.
fn with_route(ways: &[u32]) -> Map {
    let nodes = (0..7).map(|id| format!(r#"<node id="{}" lat="0" lon="0.00{id}"/>"#, id + 1));
    let all = (1..7).map(|id| {
        format!(
            r#"<way id="{id}"><nd ref="{}"/><nd ref="{id}"/><tag k="highway" v="primary"/></way>"#,
            id + 1
        )
    });
    let members = String::from_iter(
        ways.iter().chain(&[99]).map(|id| format!(r#"<member type="way" ref="{id}" role=""/>"#)),
    );
    let tags = r#"<tag k="type" v="route"/><tag k="route" v="bus"/><tag k="ref" v="X1"/><tag k="interval" v="00:12"/>"#;
    let route = format!(
        r#"<relation id="5"><member type="node" ref="4" role="stop"/>{members}{tags}</relation>"#
    );
    open_bytes(format!("<osm>{}{route}</osm>", String::from_iter(nodes.chain(all))).as_bytes())
        .unwrap()
}

#[test]
fn a_route_relation_runs_against_its_ways_is_mended_or_is_left_out() {
    let (whole, broken, lost) =
        (with_route(&[1, 2, 3, 4, 5, 6]), with_route(&[1, 2, 5, 6]), with_route(&[]));
    let line = &whole.plan.lines[0];
    assert_eq!(
        (&*line.name, line.headway_seconds, line.stops.len(), line.lanes.len()),
        ("X1", 720.0, 1, 6)
    );
    assert!(line.stops[0][1] < 0.0, "it runs east, on the right");
    assert_eq!(broken.plan.lines, whole.plan.lines);
    let warns = |map: &Map, words: &str| map.warnings.iter().any(|it| it.contains(words));
    assert_eq!([&whole, &broken].map(|map| warns(map, "with a gap")), [false, true]);
    assert!(lost.plan.lines.is_empty() && warns(&lost, "follow no street"));
}

#[test]
fn drawn_geojson_has_lines() {
    let feature = |properties| {
        format!(
            r#"{{"type":"Feature","properties":{properties},"geometry":{{"type":"LineString","coordinates":[[0,0],[0.004,0]]}}}}"#
        )
    };
    let features = [r#"{"kind":"road"}"#, r#"{"kind":"bus_line","name":"A","interval":5}"#]
        .map(feature)
        .join(",");
    let map =
        open_bytes(format!(r#"{{"type":"FeatureCollection","features":[{features}]}}"#).as_bytes())
            .unwrap();
    assert_eq!(
        Vec::from_iter(map.plan.lines.iter().map(|it| (&*it.name, it.headway_seconds))),
        [("A", 300.0)]
    );
}

#[test]
fn sumos_lanes_are_for_the_modes_that_they_allow() {
    for (class, mode) in [("bus", Mode::Bus), ("bicycle", Mode::Bicycle), ("tram", Mode::Tram)] {
        let map = crate::sumo::import(
            &crate::sumo::text().replace(r#"allow="bus""#, &format!(r#"allow="{class}""#)),
        );
        let own = Vec::from_iter(map.plan.lanes.iter().filter(|lane| lane.is_reserved()));
        assert!(!own.is_empty() && own.iter().all(|lane| lane.is_for(mode)), "{class}");
    }
}

#[throng_test_data::test_on_real_maps]
fn helsinki_has_its_lines_and_cycleways() {
    let mut map = open(real_maps().join("osm/helsinki.osm.pbf"), &mut |_| {}).unwrap();
    map.plan.all_modes = true;
    let city = map.bake().unwrap();
    let count = |mode| city.lines().iter().filter(|it| it.line().mode == mode).count();
    assert!(count(Mode::Bus) > 140 && count(Mode::Tram) >= 20);
    assert!(own_lanes(&map, Mode::Bicycle).into_iter().map(length_m).sum::<f64>() > 3000.0);
}
