//! Finding the way.

use throng::behaviour::TaskState::{Aborted, Completed};
use throng::behaviour::*;
use throng::city::{LaneId, LaneKind};
use throng::*;

use crate::common::{empty_grid, sidewalk};
use crate::support::{Host, cities, config, deserted, level_distance};

fn go(host: &mut Host, stub: Handle, point: [f64; 3]) {
    host.give(stub, Task::new(TaskKind::GoTo).at(point), Urgency::Errand);
}

fn close(host: &mut Host, kind: Kind, point: [f64; 3]) -> Vec<LaneId> {
    let city = host.world.city().clone();
    let lane = city.nearest_lane(point, kind, 1.0).unwrap().lane;
    let lanes: Vec<LaneId> = [lane].into_iter().chain(city.lane(lane).unwrap().twin()).collect();
    for &lane in &lanes {
        host.submit(Command::SetLane { lane, state: LaneState::Closed });
    }
    lanes
}

/// Runs until the stub has arrived, and gives how far it went and on which lanes.
fn follow(host: &mut Host, stub: Handle, most_seconds: f64) -> (f64, Vec<LaneId>) {
    let (mut metres, mut lanes) = (0.0, Vec::new());
    for _ in 0..(most_seconds / host.dt) as u32 {
        let before = host.stub(stub).position;
        host.step();
        metres += level_distance(before, host.stub(stub).position);
        lanes.extend(host.stub(stub).lane.filter(|lane| lanes.last() != Some(lane)));
        if host.state(stub, TaskKind::GoTo) == Some(Completed) {
            return (metres, lanes);
        }
    }
    panic!("it has not arrived: {:?} {:?}", host.stub(stub), host.task(stub, TaskKind::GoTo));
}

#[test]
fn a_person_walks_a_short_way_to_its_goal_whichever_way_it_faced() {
    for goal in [[250.0, 107.0, 0.0], [-150.0, -93.0, 0.0]] {
        let mut host = empty_grid();
        let stub = host.person(50.0);
        go(&mut host, stub, goal);
        let (metres, _) = follow(&mut host, stub, 600.0);
        assert!(metres < 1.1 * 300.0 && host.distance(stub, goal) < 1.0, "{metres}");
        assert_eq!(host.thinking().routes, 0);
    }
}

#[test]
fn a_vehicle_drives_to_its_goal_even_if_that_is_just_behind_it() {
    for (goal, most_m) in [([350.0, 198.25, 0.0], 600.0), ([20.0, -1.75, 0.0], 450.0)] {
        let mut host = empty_grid();
        let car = host.place(Kind::Vehicle, Priority::Quest, [45.0, -cities::ROAD_M, 0.0]);
        go(&mut host, car, goal);
        let (metres, _) = follow(&mut host, car, 200.0);
        assert!(metres < most_m && host.distance(car, goal) < 10.0, "{metres}");
    }
}

#[test]
fn a_route_goes_round_a_lane_that_closes_on_the_way() {
    for (kind, y) in [(Kind::Person, cities::SIDEWALK_M), (Kind::Vehicle, -cities::ROAD_M)] {
        let mut host = empty_grid();
        let stub = host.place(kind, Priority::Quest, [30.0, y, 0.0]);
        go(&mut host, stub, [350.0, y, 0.0]);
        host.run(1.0);
        let closed = close(&mut host, kind, [250.0, y, 0.0]);
        assert!(host.world.route(stub).iter().any(|lane| closed.contains(lane)));
        host.run(1.0);
        assert!(!host.world.route(stub).iter().any(|lane| closed.contains(lane)));
        assert!(!follow(&mut host, stub, 700.0).1.iter().any(|lane| closed.contains(lane)));
    }
}

#[test]
fn a_goal_that_no_lane_leads_to_aborts_the_task() {
    let mut plan = cities::grid_plan(1, [0.0; 2]);
    cities::add(&mut plan, LaneKind::Footway, &[[500.0, 0.0], [520.0, 0.0]]);
    let mut host = Host::new(&cities::bake(&plan), config(deserted)).filled();
    for goal in [[510.0, 0.0, 0.0], [900.0, 0.0, 0.0]] {
        let stub = host.person(60.0);
        go(&mut host, stub, goal);
        assert_eq!(host.finish(stub, TaskKind::GoTo, 1.0), Aborted);
    }
}

#[test]
fn searches_keep_to_their_budget_and_carry_over_to_the_same_route() {
    let routes = [5, 100_000].map(|budget| {
        let mut host = empty_grid();
        host.tune(|settings| settings.search_steps = budget);
        let stub = host.person(50.0);
        go(&mut host, stub, [850.0, 607.0, 0.0]);
        let mut steps = 1;
        while host.step().thinking().searches == 0 {
            assert_eq!(host.thinking().search_steps, budget);
            steps += 1;
        }
        assert_eq!([steps > 5, host.held_back.contains(HeldBack::ROUTES)], [budget == 5; 2]);
        host.world.route(stub).to_vec()
    });
    assert!(routes[0].len() > 20 && routes[0] == routes[1]);
}

#[test]
fn a_route_longer_than_is_kept_is_searched_again_on_the_way() {
    let mut plan = city::CityPlan::default();
    for x in (0..300).map(|piece| f64::from(piece) * 2.0) {
        cities::add(&mut plan, LaneKind::Footway, &[[x, 7.0], [x + 2.0, 7.0]]);
        cities::add(&mut plan, LaneKind::Footway, &[[x, 7.0], [x, -20.0]]).width_m = 1.0;
    }
    let mut host = Host::new(&cities::bake(&plan), config(deserted)).filled();
    host.dt = 0.1;
    let stub = host.person(1.0);
    go(&mut host, stub, sidewalk(591.0));
    assert!(follow(&mut host, stub, 900.0).0 < 620.0);
}

#[test]
fn a_search_that_outgrows_its_memory_leads_as_near_as_it_came_and_then_gives_up() {
    let mut plan = cities::grid_plan(20, [0.0; 2]);
    cities::add(&mut plan, LaneKind::Footway, &[[140.0, 50.0], [160.0, 50.0]]);
    let mut host = Host::new(&cities::bake(&plan), config(deserted)).filled();
    host.dt = 0.1;
    host.tune(|settings| settings.search_steps = 100_000);
    let (stub, island) = (host.person(-450.0), [150.0, 50.0, 0.0]);
    go(&mut host, stub, island);
    assert_eq!(host.finish(stub, TaskKind::GoTo, 900.0), Aborted);
    assert!(host.distance(stub, island) < 300.0, "{:?}", host.stub(stub));
}

#[test]
fn a_vehicle_finds_its_way_where_it_is_bound_to_several_lanes_ahead() {
    let mut plan = city::CityPlan::default();
    for x in (0..40).map(|piece| f64::from(piece) * 15.0) {
        cities::add(&mut plan, LaneKind::Road, &[[x, 0.0], [x + 15.0, 0.0]]);
        // A way round that leads back to the start, and that a driver left alone mostly takes.
        if x > 100.0 && x % 45.0 == 0.0 {
            let round = [[x, 0.0], [x + 20.0, -20.0], [x, -x], [-x, -x], [-x, 0.0], [0.0, 0.0]];
            cities::add(&mut plan, LaneKind::Road, &round).busyness = 20.0;
        }
    }
    let mut host = Host::new(&cities::bake(&plan), config(deserted));
    host.dt = 0.05;
    host.move_to(0.0, 50.0);
    let car = host.place(Kind::Vehicle, Priority::Quest, [7.0, 0.0, 0.0]);
    go(&mut host, car, [500.0, 0.0, 0.0]);
    host.run(8.0);
    assert_ne!(host.world.route(car).first().copied(), host.stub(car).lane);
    assert!(follow(&mut host, car, 200.0).0 < 500.0);
}

#[test]
fn a_person_reaches_points_before_and_behind_it_on_a_winding_lane() {
    let mut plan = city::CityPlan::default();
    let bends = [[0.0, 7.0], [20.0, 7.0], [20.0, 15.0], [0.0, 15.0], [0.0, 23.0], [20.0, 23.0]];
    cities::add(&mut plan, LaneKind::Footway, &bends);
    let mut host = Host::new(&cities::bake(&plan), config(deserted)).filled();
    host.dt = 0.1;
    let stub = host.person(5.0);
    for goal in [[10.0, 23.0, 0.0], [10.0, 15.0, 0.0], [15.0, 23.0, 0.0], sidewalk(5.0)] {
        go(&mut host, stub, goal);
        host.step();
        assert!(follow(&mut host, stub, 90.0).0 < 85.0 && host.distance(stub, goal) < 1.0);
    }
}
