//! What the crowd does of its own accord.

use std::collections::HashMap;

use throng::behaviour::*;
use throng::city::{WorkPoint, WorkPointKind};
use throng::*;

use crate::support::{Host, assert_near, cities, config};

fn busy(plan: &city::CityPlan) -> Host {
    let config = config(|config| {
        config.density.per_km = PerKind::new(150.0, 0.0);
        config.budgets = Budgets::totals(0, 1200, 8);
        config.ranges.grow_to_budget = true;
    });
    let mut host = Host::new(&cities::bake(plan), config);
    host.dt = 0.1;
    host.move_to(40.0, 30.0);
    host.filled()
}

/// Each follower's leader.
fn leaders(host: &Host) -> HashMap<Handle, Handle> {
    let leader_of = |stub| {
        host.world.tasks(stub).find_map(|task| match task.task.kind {
            TaskKind::Accompany(leader) => Some((stub, leader)),
            _ => None,
        })
    };
    host.world.stubs().filter_map(|stub| leader_of(stub.handle)).collect()
}

#[test]
fn walkers_fall_into_parties_that_keep_together_at_a_partys_speed_and_need_no_minds() {
    let mut host = busy(&cities::grid_plan(1, [0.0; 2]));
    host.tune(|settings| settings.pause_chance = 0.0);
    host.run(70.0);
    let leaders = leaders(&host);
    assert!(leaders.len() as u32 > host.stats().stubs.people / 6, "{}", leaders.len());
    assert!(leaders.values().all(|leader| !leaders.contains_key(leader)));
    let is_beside = |&(&stub, &leader): &(&Handle, &Handle)| {
        host.distance(stub, host.stub(leader).position) < 2.5
    };
    let speeds: Vec<f32> =
        leaders.iter().filter(is_beside).map(|(&stub, _)| host.stub(stub).speed_mps).collect();
    assert!(speeds.len() > leaders.len() * 2 / 3, "{} of {}", speeds.len(), leaders.len());
    assert_near(f64::from(speeds.iter().sum::<f32>()) / speeds.len() as f64, 1.17, 0.08);
    assert_eq!(host.thinking().minds, 0);
}

#[test]
fn nobody_joins_a_party_in_close_view() {
    let mut host = busy(&cities::grid_plan(1, [0.0; 2]));
    host.observers[0].fov_deg = 360.0;
    host.run(1.0);
    let mut before = leaders(&host);
    host.watch(15.0, |host| {
        let now = leaders(host);
        for &stub in now.keys().filter(|stub| !before.contains_key(stub)) {
            assert!(host.distance(stub, host.observers[0].position) > 95.0);
        }
        before = now;
    });
}

#[test]
fn the_next_in_a_party_takes_over_from_a_leader_who_leaves() {
    let mut host = busy(&cities::grid_plan(1, [0.0; 2]));
    host.run(5.0);
    host.tune(|settings| settings.habit_searches = 0);
    let before = leaders(&host);
    let followers =
        |leader| before.iter().filter(move |&(_, &own)| own == leader).map(|(&stub, _)| stub);
    let leader = *before.values().filter(|&&leader| followers(leader).count() == 2).min().unwrap();
    host.submit(Command::Despawn { stub: leader, force: true });
    host.step();
    let (after, rest) = (leaders(&host), followers(leader).collect::<Vec<_>>());
    assert!(after.get(&rest[0]) == Some(&rest[1]) || after.get(&rest[1]) == Some(&rest[0]));
}

#[test]
fn a_few_people_stop_at_work_points_within_their_capacity_and_the_host_hears_nothing() {
    let mut plan = cities::grid_plan(1, [0.0; 2]);
    plan.work_points.push(WorkPoint::new(2, WorkPointKind::ShopWindow, [30.0, -9.0, 0.0], 1));
    plan.work_points.push(WorkPoint::new(3, WorkPointKind::BusStop, [70.0, -6.0, 0.0], 3));
    let mut host = busy(&plan);
    host.tune(|settings| settings.pause_chance = 0.8);
    let mut visitors = HashMap::new();
    for _ in 0..150 {
        host.run(1.0);
        for (id, point) in host.world.city().work_points() {
            let users = host.doing(TaskKind::UseWorkPoint(id));
            assert!(users.len() <= point.capacity.into());
            for stub in users {
                assert_eq!(host.stub(stub).work_point, Some(id));
                if host.stub(stub).speed_mps < 0.05 && host.distance(stub, point.position) < 3.0 {
                    visitors.insert(stub, point.id);
                }
            }
        }
    }
    let visits = [1, 2, 3].map(|id| visitors.values().filter(|&&own| own == id).count());
    assert!(visits.iter().all(|&count| count >= 2), "{visits:?}");
    assert!(!host.log.iter().any(|event| matches!(event.kind, EventKind::Behaviour(_))));
}
