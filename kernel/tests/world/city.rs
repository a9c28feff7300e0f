use std::collections::{HashMap, HashSet};

use throng::city::*;
use throng::{Kind, KindSet};

use crate::support::cities::{self, add, grid_plan};
use crate::support::level_distance;

#[test]
fn a_long_lane_is_cut_into_bounded_fragments_that_keep_the_authors_id() {
    let mut plan = CityPlan::default();
    add(&mut plan, LaneKind::Road, &[[-900.0, 3.0], [0.0, 3.0], [0.1, 3.0], [400.0, 303.0]]).id =
        77;
    let city = cities::bake(&plan);
    assert!(city.lanes().all(|lane| lane.author_id() == 77 && lane.length_m() <= 128.0));
    let lengths: Vec<f64> = city
        .lanes()
        .flat_map(Lane::fragments)
        .map(|part| level_distance(part.start, part.end))
        .collect();
    assert!(lengths.iter().all(|&length| length > 0.25 && length <= 50.0));
    assert!((lengths.iter().sum::<f64>() - 1400.0).abs() < 0.1);
    assert_eq!(city.lanes().filter(|lane| lane.next().len() == 0).count(), 1);
}

#[test]
fn a_lanes_address_does_not_depend_on_other_cells() {
    let mut plan = grid_plan(1, [0.0; 2]);
    let addresses = |plan: &CityPlan| {
        cities::bake(plan).lanes().map(|lane| (lane.id(), lane.author_id())).collect::<HashSet<_>>()
    };
    let before = addresses(&plan);
    add(&mut plan, LaneKind::Footway, &[[-5000.0, -5000.0], [-4950.0, -5000.0]]);
    plan.lanes.rotate_right(1);
    let after = addresses(&plan);
    assert!(before.is_subset(&after) && after.len() == before.len() + 2);
    let city = cities::bake(&plan);
    for lane in city.lanes() {
        let [x, y] = lane.id().cell().centre();
        assert!(
            lane.points()
                .all(|point| (point[0] - x).abs().max((point[1] - y).abs()) <= CELL_M / 2.0 + 64.0)
        );
    }
    assert!(
        city.lane(LaneId::from_bits(0)).is_none()
            && city.lane(LaneId::from_bits(u32::MAX)).is_none()
    );
}

#[test]
fn chains_go_straight_on_and_give_each_lane_at_most_one_before_and_one_after() {
    let city = cities::bake(&grid_plan(3, [0.0; 2]));
    let starts: HashMap<FragmentId, Lane> =
        city.lanes().map(|lane| (lane.fragments().next().unwrap().id, lane)).collect();
    let direction = |lane: Lane| {
        let part = lane.fragments().next().unwrap();
        [0, 1]
            .map(|axis| (part.end[axis] - part.start[axis]) / level_distance(part.start, part.end))
    };
    let mut straight = 0;
    for lane in city.lanes() {
        let Some(next) = lane.chain_next().map(|fragment| starts[&fragment]) else { continue };
        assert_eq!(next.chain_previous(), Some(lane.id()));
        assert!(lane.next().any(|id| id == next.id()));
        if lane.kind() == LaneKind::Road
            && lane.points().all(|point| point[0].abs().max(point[1].abs()) < 250.0)
        {
            assert!(
                (0..2).all(|axis| (direction(lane)[axis] - direction(next)[axis]).abs() < 0.01)
            );
            straight += 1;
        }
    }
    assert!(straight > 50);
}

#[test]
fn a_cycle_is_reported_and_cut() {
    let mut plan = CityPlan::default();
    let corners = [[0.0, 0.0], [80.0, 0.0], [80.0, 80.0], [0.0, 80.0], [0.0, 0.0]];
    corners.windows(2).for_each(|side| _ = add(&mut plan, LaneKind::Road, side));
    let city = cities::bake(&plan);
    let [cycle] = city.chain_cycles() else { panic!("{:?}", city.chain_cycles()) };
    assert_eq!((cycle.lanes, cycle.author_id, cycle.position), (4, 1, [0.0; 3]));
    assert_eq!(city.lane(cycle.last).unwrap().chain_next(), None);
    assert_eq!(city.lane(cycle.first).unwrap().chain_previous(), None);
    assert_eq!(city.lanes().filter(|lane| lane.chain_next().is_some()).count(), 3);
}

#[test]
fn connectors_know_their_conflicts_and_signal_group() {
    let mut plan = CityPlan::default();
    let lines = [
        (LaneKind::Connector, [[-10.0, 0.0], [10.0, 0.0]]),
        (LaneKind::Connector, [[0.0, -10.0], [0.0, 10.0]]),
        (LaneKind::Connector, [[4.0, -10.0], [10.0, 0.0]]),
        (LaneKind::Connector, [[-10.0, 0.0], [-4.0, 10.0]]),
        (LaneKind::Crossing, [[-2.0, 8.0], [2.0, 8.0]]),
    ];
    for (kind, line) in lines {
        let lane = add(&mut plan, kind, &line);
        (lane.junction, lane.signal_group) = (9, lane.id as u8);
    }
    let city = cities::bake(&plan);
    let conflicts = |id| {
        let lane = city.lanes().find(|lane| lane.author_id() == id).unwrap();
        assert_eq!((lane.junction(), u64::from(lane.signal_group())), (9, id));
        let mut others: Vec<u64> =
            lane.conflicts().iter().map(|&other| city.lane(other).unwrap().author_id()).collect();
        others.sort_unstable();
        others
    };
    assert_eq!(
        [1, 2, 3, 4, 5].map(conflicts),
        [vec![2, 3], vec![1, 5, 5], vec![1], vec![], vec![2]]
    );
}

#[test]
fn the_nearest_lane_is_one_for_the_kind() {
    let city = cities::grid();
    let [person, vehicle] =
        Kind::ON_LANES.map(|kind| city.nearest_lane([50.0, 3.0, 0.0], kind, 30.0).unwrap());
    assert!(
        level_distance(person.position, [50.0, 7.0, 0.0]) < 0.01
            && level_distance(vehicle.position, [50.0, 1.75, 0.0]) < 0.01
    );
    assert_eq!(city.nearest_lane([50.0, 50.0, 0.0], Kind::Person, 30.0), None);
    assert_eq!(city.nearest_lane([f64::NAN; 3], Kind::Person, f64::INFINITY), None);
}

#[test]
fn a_bad_plan_is_refused_with_the_lane_and_the_field() {
    type Spoil = fn(&mut LanePlan);
    let cases: [(Spoil, &str); 11] = [
        (|lane| lane.points.truncate(1), "points must be two"),
        (|lane| lane.points[1][2] = f64::NAN, "points must lie within"),
        (|lane| lane.points[1][0] = 70_000.0, "points must lie within"),
        (|lane| lane.points[1] = lane.points[0], "at least 5 cm"),
        (|lane| lane.width_m = f32::NAN, "width_m"),
        (|lane| lane.speed_limit_mps = 0.0, "speed_limit_mps"),
        (|lane| lane.busyness = -1.0, "busyness"),
        (|lane| lane.zone = 1, "zone"),
        (|lane| lane.admits = KindSet::all(), "admits"),
        (|lane| lane.two_way = true, "two_way"),
        (|lane| lane.to = lane.from, "over 1 m"),
    ];
    for (spoil, expected) in cases {
        let mut plan = CityPlan::default();
        spoil(add(&mut plan, LaneKind::Road, &[[0.0, 0.0], [90.0, 0.0]]));
        let message = City::bake(&plan).unwrap_err().to_string();
        assert!(message.starts_with("lane 1: ") && message.contains(expected), "{message}");
    }
    assert_eq!(City::bake(&CityPlan::default()).unwrap_err(), BakeError::NoLanes);
}

#[test]
fn a_bake_is_the_same_on_any_number_of_threads() {
    let plan = grid_plan(5, [0.0; 2]);
    let bake = || format!("{:?}", City::bake(&plan).unwrap());
    let alone = bake();
    for threads in [1, 2, 5] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert!(pool.install(bake) == alone, "{threads} threads");
    }
}
