use std::collections::HashMap;

use super::*;

const LIMIT_MPS: f32 = 28.0;

#[test]
fn light_traffic_merges_at_over_half_the_limit() {
    let mut plan = CityPlan::default();
    for (kind, points) in [
        (LaneKind::Road, [[-1500.0, 0.0], [0.0, 0.0]]),
        (LaneKind::Road, [[-1500.0, -3.6], [-80.0, -3.6]]),
        (LaneKind::Connector, [[-80.0, -3.6], [0.0, 0.0]]),
        (LaneKind::Road, [[0.0, 0.0], [1500.0, 0.0]]),
    ] {
        add(&mut plan, kind, &points).speed_limit_mps = LIMIT_MPS;
    }
    for seed in 1..=3 {
        let mut scene = Scene::new(&plan, 6.0, seed);
        (0..600).for_each(|_| scene.step_unwatched());
        let mut slowest: HashMap<Handle, f32> = HashMap::new();
        scene.run(120.0, |world| {
            for stub in vehicles(world).filter(|stub| (-200.0..50.0).contains(&stub.position[0])) {
                let speed_mps = slowest.entry(stub.handle).or_insert(LIMIT_MPS);
                *speed_mps = speed_mps.min(stub.speed_mps);
            }
        });
        assert!(slowest.len() > 20, "{slowest:?}");
        assert!(slowest.values().all(|&speed_mps| speed_mps > LIMIT_MPS / 2.0), "{slowest:?}");
    }
}

#[test]
fn two_whose_ways_cross_before_they_merge_do_not_meet_at_the_crossing() {
    let mut plan = CityPlan::default();
    // A slip road crosses the main road, and loops back on to it.
    let slip =
        [[-24.0, -8.0], [-40.0, -20.0], [-62.0, -20.0], [-66.0, -12.0], [-50.0, -7.0], [0.0, 0.0]];
    for (kind, points) in [
        (LaneKind::Road, &[[-900.0, 0.0], [-60.0, 0.0]][..]),
        (LaneKind::Connector, &[[-60.0, 0.0], [0.0, 0.0]]),
        (LaneKind::Road, &[[0.0, 0.0], [900.0, 0.0]]),
        (LaneKind::Road, &[[-24.0, 900.0], [-24.0, 20.0]]),
        (LaneKind::Connector, &[[-24.0, 20.0], [-24.0, -8.0]]),
        (LaneKind::Connector, &slip),
    ] {
        add(&mut plan, kind, points).speed_limit_mps = 15.0;
    }
    for seed in 1..=3 {
        let mut scene = Scene::new(&plan, 20.0, seed);
        scene.dt = 0.1;
        scene.run(300.0, |_| {});
    }
}

#[test]
fn two_who_part_at_a_fork_give_way_where_they_meet_again() {
    let mut plan = CityPlan::default();
    add(&mut plan, LaneKind::Road, &[[-900.0, 0.0], [-30.0, 0.0]]);
    add(&mut plan, LaneKind::Connector, &[[-30.0, 0.0], [-18.0, 4.0]]);
    add(&mut plan, LaneKind::Connector, &[[-18.0, 4.0], [0.0, 0.0]]);
    add(&mut plan, LaneKind::Connector, &[[-30.0, 0.0], [-18.0, -7.0]]);
    add(&mut plan, LaneKind::Connector, &[[-18.0, -7.0], [-6.0, -7.0], [0.0, 0.0]]);
    add(&mut plan, LaneKind::Road, &[[0.0, 0.0], [900.0, 0.0]]);
    for seed in 1..=3 {
        let mut scene = Scene::new(&plan, 40.0, seed);
        scene.dt = 0.1;
        scene.run(300.0, |_| {});
    }
}

#[test]
fn two_who_are_merging_keep_apart_when_the_lane_ahead_closes() {
    let mut plan = CityPlan::default();
    for (kind, points) in [
        (LaneKind::Road, [[-900.0, 0.0], [-60.0, 0.0]]),
        (LaneKind::Connector, [[-60.0, 0.0], [0.0, 0.0]]),
        (LaneKind::Road, [[-900.0, -3.6], [-60.0, -3.6]]),
        (LaneKind::Connector, [[-60.0, -3.6], [0.0, 0.0]]),
        (LaneKind::Road, [[0.0, 0.0], [900.0, 0.0]]),
    ] {
        add(&mut plan, kind, &points).speed_limit_mps = 15.0;
    }
    let is_merging = |world: &World, side: fn(f64) -> bool| {
        vehicles(world).any(|it| (-56.0..-30.0).contains(&it.position[0]) && side(it.position[1]))
    };
    for seed in 1..=8 {
        let mut scene = Scene::new(&plan, 12.0, seed);
        scene.dt = 0.1;
        scene.run(10.0, |_| {});
        while !(is_merging(&scene.world, |y| y > -0.1) && is_merging(&scene.world, |y| y < -1.0)) {
            scene.run(0.15, |_| {});
            assert!(scene.world.frame().time_seconds() < 1000.0, "no two vehicles merge");
        }
        let ahead = scene.world.city().nearest_lane([5.0, 0.0, 0.0], Kind::Vehicle, 1.0).unwrap();
        scene.world.submit(Command::SetLane { lane: ahead.lane, state: LaneState::Held }).unwrap();
        scene.run(15.0, |_| {});
    }
}
