use std::collections::HashMap;

use throng::city::{CityPlan, LaneKind};
use throng::*;

use crate::support::*;

/// A road east from the observer whose far end is in `state`, with one vehicle driving up to it.
/// Beyond its end at `end_x` the road goes on, unless `state` is none.
fn road_ending(end_x: f64, state: Option<LaneState>) -> (Host, Handle) {
    let mut plan = CityPlan::default();
    cities::add(&mut plan, LaneKind::Road, &[[end_x - 100.0, 0.0], [end_x, 0.0]]);
    if state.is_some() {
        cities::add(&mut plan, LaneKind::Road, &[[end_x, 0.0], [end_x + 100.0, 0.0]]);
    }
    let city = cities::bake(&plan);
    // A dead band so wide that the ledger neither adds to the vehicle nor takes it away.
    let mut host = Host::new(
        &city,
        config(|config| {
            (config.density.per_km.vehicles, config.density.dead_band) = (3.0, 10.0);
            config.concealment.stuck_seconds = 5.0;
        }),
    );
    host.gates = Gates::DISABLED;
    if let Some(state) = state {
        host.submit(Command::SetLane {
            lane: city.lanes().find(|lane| lane.author_id() == 2).unwrap().id(),
            state,
        });
    }
    host = host.filled();
    host.gates = Gates::empty();
    let stub = host.place(Kind::Vehicle, Priority::Community, [end_x - 90.0, 0.0, 0.0]);
    host.run(1.0);
    let others: Vec<Handle> =
        host.world.stubs().map(|other| other.handle).filter(|&other| other != stub).collect();
    others.into_iter().for_each(|stub| _ = host.submit(Command::Despawn { stub, force: true }));
    host.gates = Gates::DISABLED;
    host.submit(Command::SetPriority { stub, priority: Priority::Background });
    (host, stub)
}

#[test]
fn every_removal_has_a_reason_and_goes_through_the_deleter() {
    let mut host = Host::on_grid(|_| {}).filled();
    host.observers[0].velocity = [20.0, 0.0, 0.0];
    let mut counted: HashMap<String, u32> = HashMap::new();
    host.log.clear();
    for turn in 0..5 {
        let far = host
            .world
            .stubs()
            .filter(|stub| stub.position[1] > 150.0)
            .map(|stub| stub.handle)
            .collect::<Vec<_>>();
        match turn {
            0 => [Reason::Arrived, Reason::Dead].into_iter().zip(far).for_each(|(reason, stub)| {
                _ = host.submit(Command::AdviseRemoval { stub, reason })
            }),
            1 => _ = host.submit(Command::Despawn { stub: far[0], force: false }),
            2 => {
                _ = host.submit(Command::Spawn(Spawn::new(
                    Kind::Person,
                    Priority::Story,
                    [9000.0; 3],
                )))
            }
            3 => _ = host.submit(Command::SetHour { hour: 20.0 }),
            _ => host.configure(|config| config.budgets.memory_scale = 0.1),
        }
        host.watch(1.0, |host| {
            Reason::ALL.iter().for_each(|&reason| {
                *counted.entry(format!("{reason:?}")).or_default() +=
                    host.stats().retired_for(reason)
            })
        });
    }
    for reason in [
        Reason::OutOfRange,
        Reason::Arrived,
        Reason::Dead,
        Reason::HostRequest,
        Reason::SpawnError,
        Reason::Surplus,
        Reason::PoolPressure,
    ] {
        let events = host.log.iter().filter(|event| matches!(event.kind, EventKind::StubRetired { reason: own, .. } if own == reason)).count();
        assert!(events > 0 && events as u32 == counted[&format!("{reason:?}")], "{reason:?}");
    }
}

#[test]
fn a_vehicle_at_a_dead_end_fades_if_far_and_waits_if_watched_from_near() {
    let (mut host, far) = road_ending(300.0, None);
    host.run(10.0);
    assert_eq!(host.retirement(far), Some(Reason::DeadEnd));
    let (mut host, near) = road_ending(110.0, None);
    host.run(30.0);
    assert_eq!((host.stub(near).retired, host.stub(near).speed_mps), (None, 0.0));
}

#[test]
fn a_blocked_vehicle_goes_only_when_unseen_and_far() {
    let (mut host, stub) = road_ending(300.0, Some(LaneState::Closed));
    host.run(20.0);
    assert_eq!((host.stub(stub).retired, host.stub(stub).speed_mps), (None, 0.0));
    host.move_to(250.0, 7.0);
    host.observers[0].facing = [-1.0, 0.0, 0.0];
    host.run(20.0);
    assert_eq!(host.stub(stub).retired, None);
    host.move_to(40.0, 7.0);
    host.run(0.5);
    assert_eq!(host.retirement(stub), Some(Reason::Blocked));
}

#[test]
fn waiting_at_a_red_light_is_not_being_stuck_but_waiting_behind_a_wreck_is() {
    for (state, expected) in [(LaneState::Held, None), (LaneState::Closed, Some(Reason::Stuck))] {
        let (mut host, first) = road_ending(300.0, Some(state));
        host.submit(Command::SetPriority { stub: first, priority: Priority::Story });
        host.run(9.0);
        // One more between them, so that the last is too far back to see what the first waits for.
        host.gates = Gates::empty();
        let queue = [280.0, 270.0, 260.0, 250.0, 240.0, 230.0, 220.0, 210.0]
            .map(|x| host.place(Kind::Vehicle, Priority::Story, [x, 0.0, 0.0]));
        host.gates = Gates::DISABLED;
        host.configure(|config| config.density.per_km.vehicles = 150.0);
        host.run(15.0);
        host.submit(Command::SetPriority { stub: queue[7], priority: Priority::Background });
        host.observers[0].facing = [-1.0, 0.0, 0.0];
        host.run(20.0);
        assert_eq!(host.retirement(queue[7]), expected);
        assert!(host.stub(first).speed_mps == 0.0 && host.stub(first).position[0] < 298.0);
    }
}

#[test]
fn whoever_was_seen_nearby_is_still_there_after_a_glance_away() {
    let mut host = Host::on_grid(|_| {}).filled();
    host.run(1.0);
    let is_seen_nearby = |stub: &Stub| {
        stub.position[0] - 40.0 > (stub.position[1] - 7.0).abs()
            && level_distance(stub.position, onlooker().eye) < 100.0
    };
    let seen: Vec<Handle> =
        host.world.stubs().filter(is_seen_nearby).map(|stub| stub.handle).collect();
    host.observers[0].facing = [-1.0, 0.0, 0.0];
    host.observers[0].velocity = [-50.0, 0.0, 0.0];
    host.observers[0].view_m = 10.0;
    host.configure(deserted);
    host.run(14.5);
    assert!(seen.len() > 10 && seen.iter().all(|&stub| host.stub(stub).retired.is_none()));
    host.run(1.5);
    assert!(seen.iter().all(|&stub| host.world.stub(stub).is_none()));
}

#[test]
fn behaviour_may_advise_removal_but_the_population_decides() {
    let mut host = Host::on_grid(|config| config.density.dead_band = 10.0).filled();
    let stubs =
        [(Priority::Background, 60.0), (Priority::Story, -60.0), (Priority::Background, -70.0)]
            .map(|(priority, x)| host.place(Kind::Person, priority, [x, 7.0, 0.0]));
    stubs.iter().for_each(|&stub| {
        _ = host.submit(Command::AdviseRemoval { stub, reason: Reason::Arrived })
    });
    host.run(3.0);
    assert_eq!(stubs.map(|stub| host.retirement(stub)), [None, None, Some(Reason::Arrived)]);
}

#[test]
fn a_seen_stub_is_demoted_faded_and_found_among_the_orphans_until_it_is_freed() {
    let mut host = Host::on_grid(|config| {
        deserted(config);
        config.ranges.actors_m.people = 400.0;
    })
    .filled();
    let stubs = [(9, 250.0), (3, 260.0), (5, 270.0)].map(|(id, x)| {
        let mut spawn = Spawn::new(Kind::Person, Priority::Story, [x, 7.0, 0.0]);
        spawn.id = StubId::fixed(id);
        (spawn.id, host.submit(Command::Spawn(spawn)).stub)
    });
    host.run(1.0);
    assert_eq!(host.actors.len(), 3);
    stubs.iter().for_each(|&(_, stub)| _ = host.submit(Command::Despawn { stub, force: false }));
    let (requests, mut last_alpha) = (host.requests().len(), 1.01);
    host.watch(0.65, |host| {
        assert_eq!(host.world.orphans().collect::<Vec<_>>(), [stubs[1], stubs[2], stubs[0]]);
        let stub = host.world.stub_by_id(stubs[0].0).unwrap();
        assert_eq!(
            (stub.retired, stub.priority, stub.tier),
            (Some(Reason::HostRequest), Priority::Background, None)
        );
        assert!(stub.alpha < last_alpha && stub.alpha > 0.0);
        last_alpha = stub.alpha;
    });
    host.run(0.15);
    let removed: Vec<Handle> = host
        .log
        .iter()
        .filter(|event| event.kind == EventKind::StubRemoved)
        .map(|event| event.stub)
        .collect();
    assert_eq!(
        (removed, host.world.orphans().len(), host.requests().len()),
        (stubs.map(|(_, stub)| stub).to_vec(), 0, requests)
    );
}

#[test]
fn the_deleter_frees_a_bounded_number_each_frame_in_the_order_that_they_retired() {
    let mut host = Host::on_grid(|config| config.limits.deletes = Rate::new(300.0, 5)).filled();
    host.observers[0].view_m = 0.0;
    host.run(2.0);
    host.log.clear();
    host.configure(|config| {
        (config.concealment.memory_seconds, config.density.per_km) = (0.0, PerKind::both(0.0))
    });
    host.watch(4.0, |host| {
        assert!(
            host.world
                .frame()
                .events()
                .iter()
                .filter(|event| event.kind == EventKind::StubRemoved)
                .count()
                <= 5
        );
        assert!(host.world.orphans().all(|(_, stub)| host.stub(stub).alpha == 0.0));
    });
    let of = |is_wanted: fn(EventKind) -> bool| {
        host.log
            .iter()
            .filter(|event| is_wanted(event.kind))
            .map(|event| event.stub)
            .collect::<Vec<_>>()
    };
    let retired = of(|kind| matches!(kind, EventKind::StubRetired { .. }));
    assert!(retired.len() > 300 && of(|kind| kind == EventKind::StubRemoved) == retired);
}

#[test]
fn a_retired_stub_stays_hidden_and_off_its_lane_however_long_it_waits_to_be_freed() {
    let mut host = Host::on_grid(|config| config.limits.deletes = Rate::new(1.0, 1)).filled();
    host.configure(deserted);
    host.dt = 0.1;
    host.run(2.0);
    let orphans: Vec<Handle> = host.world.orphans().map(|(_, stub)| stub).collect();
    host.run(1.5);
    host.watch(140.0, |host| {
        assert!(
            orphans
                .iter()
                .filter_map(|&stub| host.world.stub(stub))
                .all(|stub| stub.alpha == 0.0 && stub.lane.is_none())
        )
    });
    assert!(host.world.orphans().len() > 100);
}

#[test]
fn a_forced_removal_cuts_a_fade_short_and_works_while_paused() {
    let mut host = Host::on_grid(|_| {}).filled();
    let stub = host.place(Kind::Person, Priority::Story, [250.0, 7.0, 0.0]);
    host.submit(Command::Despawn { stub, force: false });
    host.run(0.2);
    host.submit(Command::Despawn { stub, force: true });
    host.step();
    assert_eq!(host.stub(stub).alpha, 0.0);
    host.gates = Gates::PAUSED;
    host.submit(Command::Shutdown);
    host.run(0.2);
    let drawn =
        |kind| host.world.frame().dots(kind).iter().chain(host.world.frame().stubs(kind).iter());
    assert!(
        Kind::ON_LANES.into_iter().flat_map(drawn).all(|instance| instance.alpha == 0.0)
            && host.actors.is_empty()
    );
}
