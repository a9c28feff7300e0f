//! Squares, parks and interiors.

use std::collections::{HashMap, HashSet};

use throng::city::{BakeError, CityPlan, LaneFlags, LaneKind, WalkArea};
use throng::*;

use crate::support::*;

const SQUARE: u64 = 900;

/// The ground rises a metre in twenty to the east.
fn rectangle([x0, y0]: [f64; 2], [x1, y1]: [f64; 2]) -> Vec<[f64; 3]> {
    [[x0, y0], [x1, y0], [x1, y1], [x0, y1]].map(|[x, y]| [x, y, x / 20.0]).to_vec()
}

/// A square 60 m by 40 with a fountain 20 m by 10, between two streets. Its four polygons meet in
/// T-joints, and go round both ways.
fn square() -> (CityPlan, WalkArea) {
    let mut plan = CityPlan::default();
    let west = cities::add(&mut plan, LaneKind::Footway, &[[-60.0, 20.0], [0.0, 20.0]]).to;
    let east = cities::add(&mut plan, LaneKind::Footway, &[[62.0, 5.0], [120.0, 5.0]]);
    east.points.iter_mut().for_each(|point| point[2] = 3.0);
    let mut polygons = vec![
        rectangle([0.0, 0.0], [20.0, 40.0]),
        rectangle([20.0, 0.0], [40.0, 15.0]),
        rectangle([20.0, 25.0], [40.0, 40.0]),
        rectangle([40.0, 0.0], [60.0, 40.0]),
    ];
    polygons[1].reverse();
    let area = WalkArea::new(SQUARE, polygons, vec![west, east.from]);
    (plan, area)
}

fn problem(plan: &CityPlan, area: &WalkArea) -> String {
    let mut tried = plan.clone();
    let error = tried.add_walk_area(area).unwrap_err();
    assert!(tried == *plan && matches!(error, BakeError::WalkArea { id: SQUARE, .. }));
    error.to_string()
}

#[test]
fn people_fill_an_area_to_its_own_target_wander_all_over_it_and_cross_it_within_its_walls() {
    let (mut plan, area) = square();
    plan.add_walk_area(&area).unwrap();
    let city = cities::bake(&plan);
    let mut host = Host::new(&city, config(|config| config.density.per_km.people = 150.0));
    host.move_to(30.0, -70.0);
    host = host.filled();
    let per_m2 =
        f64::from(host.world.config().density.per_km_at(Kind::Person, host.world.frame().hour()))
            / 3000.0;
    let of_area = city
        .lanes()
        .filter(|lane| lane.flags().contains(LaneFlags::AREA) && lane.author_id() == SQUARE);
    let ledgers = of_area
        .flat_map(|lane| lane.fragments())
        .map(|fragment| host.world.ledger(fragment.id).unwrap());
    assert_near(ledgers.map(|ledger| f64::from(ledger.target)).sum(), 2200.0 * per_m2, 0.03);

    let (mut trodden, mut sides, mut counts) = (HashSet::new(), HashMap::new(), Vec::new());
    host.dt = 0.1;
    host.watch(300.0, |host| {
        let inside = |stub: &Stub| (0.0..60.0).contains(&stub.position[0]);
        counts.push(host.world.stubs().filter(inside).count() as f64);
        for stub in host.world.stubs() {
            let [x, y, z] = stub.position;
            if inside(&stub) {
                let is_in_fountain = (20.0..40.0).contains(&x) && (15.0..25.0).contains(&y);
                assert!(
                    (0.0..40.0).contains(&y) && !is_in_fountain && (z - x / 20.0).abs() < 0.3,
                    "{x} {y} {z}"
                );
                trodden.insert([(x / 2.5) as i32, (y / 2.5) as i32]);
            } else {
                *sides.entry(stub.handle).or_insert(0) |= if x < 0.0 { 1 } else { 2 };
            }
        }
    });
    assert_near(counts.iter().sum::<f64>() / counts.len() as f64, 2200.0 * per_m2, 0.2);
    assert!(trodden.len() as f64 > 0.95 * 2200.0 / 6.25, "{}", trodden.len());
    assert!(sides.values().any(|&sides| sides == 3));
}

#[test]
fn a_winding_corridor_joins_its_portals_and_a_room_with_no_door_is_left_out() {
    let mut plan = CityPlan::default();
    let start = cities::add(&mut plan, LaneKind::Footway, &[[-9.0, 0.75], [0.0, 0.75]]).to;
    let end = cities::add(&mut plan, LaneKind::Footway, &[[60.0, 30.75], [69.0, 30.75]]).from;
    let outline = [
        [0.0, 0.0],
        [31.5, 0.0],
        [31.5, 30.0],
        [60.0, 30.0],
        [60.0, 31.5],
        [30.0, 31.5],
        [30.0, 1.5],
        [0.0, 1.5],
    ];
    let polygons =
        vec![outline.map(|[x, y]| [x, y, 0.0]).to_vec(), rectangle([0.0, 10.0], [20.0, 30.0])];
    plan.add_walk_area(&WalkArea::new(SQUARE, polygons, vec![start, end])).unwrap();
    let mut reached = HashSet::from([start]);
    for lane in plan.lanes.iter().cycle().take(plan.lanes.len().pow(2)) {
        if reached.contains(&lane.from) || reached.contains(&lane.to) {
            reached.extend([lane.from, lane.to]);
        }
    }
    assert!(plan.lanes.iter().all(|lane| reached.contains(&lane.from)) && reached.contains(&end));
    assert!(plan.lanes.iter().flat_map(|lane| &lane.points).all(|&[x, y, _]| x > 25.0 || y < 2.0));
}

#[test]
fn a_bad_area_is_refused_by_its_id_and_its_field_and_changes_nothing() {
    let (plan, good) = square();
    type Spoil = fn(&mut WalkArea);
    let cases: [(Spoil, &str); 9] = [
        (|area| area.polygons.clear(), "three corners"),
        (|area| area.polygons[0][1][0] = f64::NAN, "within 65 km"),
        (|area| area.polygons[0][1][1] = 9000.0, "5 km across"),
        (|area| area.polygons = vec![area.polygons[0].clone(); 400_000], "1,500,000 corners"),
        (|area| area.portals.push(77), "not a node"),
        (|area| area.polygons.truncate(3), "more than 5 m"),
        (|area| area.busyness = -1.0, "busyness"),
        (|area| area.zone = 1, "zone"),
        (|area| *area = WalkArea::new(SQUARE, vec![vec![[1.0; 3]; 3]], Vec::new()), "no room"),
    ];
    for (spoil, cause) in cases {
        let mut area = good.clone();
        spoil(&mut area);
        let message = problem(&plan, &area);
        assert!(message.starts_with("walk area 900: ") && message.contains(cause), "{message}");
    }
}
