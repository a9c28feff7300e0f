//! Slots, trees, and the built-in and host's tasks.

use throng::behaviour::TaskState::{Aborted, Active, Completed, Pending};
use throng::behaviour::*;
use throng::*;

use crate::common::{empty_grid, sidewalk};
use crate::support::{DT, Host, cities, config, deserted, level_distance};

const WATCH: Task = Task::new(TaskKind::Watch).at([50.0, 50.0, 0.0]);
const COWER: Task = Task::new(TaskKind::Cower);

fn sit(host: &Host) -> Task {
    Task::new(TaskKind::UseWorkPoint(host.world.city().work_points().next().unwrap().0))
}

#[test]
fn a_task_is_pending_then_active_then_completed_and_its_mind_is_given_back() {
    let mut host = empty_grid();
    let stub = host.person(30.0);
    assert_eq!((host.state(stub, TaskKind::Wander), host.thinking().minds), (Some(Active), 0));
    host.give(stub, WATCH.lasting(3.0), Urgency::Errand);
    assert_eq!(host.state(stub, WATCH.kind), Some(Pending));
    host.run(2.5);
    let task = host.task(stub, WATCH.kind).unwrap();
    assert_eq!((task.state, task.tree, task.cause), (Active, Tree::Primary, Cause::Order));
    assert!(host.stub(stub).speed_mps < 0.05 && host.task(stub, TaskKind::Wander).is_none());
    assert_eq!(host.finish(stub, WATCH.kind, 1.0), Completed);
    host.run(3.0);
    assert_eq!(host.told(stub, WATCH.kind), [Active, Completed]);
    assert!(host.stub(stub).speed_mps > 0.5 && host.thinking().minds == 0);
}

#[test]
fn a_more_urgent_task_interrupts_and_what_it_interrupted_resumes() {
    let mut host = empty_grid();
    let stub = host.person(30.0);
    host.give(stub, WATCH.lasting(4.0), Urgency::Errand);
    host.run(2.0);
    host.give(stub, COWER.lasting(5.0), Urgency::Alarm);
    assert_eq!(host.finish(stub, COWER.kind, 5.5), Completed);
    let resumed = host.task(stub, WATCH.kind).unwrap();
    assert!(resumed.state == Active && (resumed.active_seconds - 2.0).abs() < 0.2, "{resumed:?}");
    host.finish(stub, WATCH.kind, 2.5);
    assert_eq!(host.told(stub, WATCH.kind), [Active, Pending, Active, Completed]);
}

#[test]
fn a_duplicate_does_not_restart_a_slot_but_another_task_replaces_it() {
    let mut host = empty_grid();
    let stub = host.person(30.0);
    for _ in 0..3 {
        host.give(stub, WATCH.lasting(10.0), Urgency::Errand);
        host.run(1.0);
    }
    assert!(host.task(stub, WATCH.kind).unwrap().active_seconds > 2.7);
    host.give(stub, COWER, Urgency::Errand);
    host.step();
    host.order(Order::Cancel { stub, tree: Tree::Primary, urgency: Urgency::Errand });
    host.step();
    assert_eq!([WATCH, COWER].map(|task| host.told(stub, task.kind)), [[Active, Aborted]; 2]);
}

#[test]
fn the_trees_run_side_by_side_and_the_more_urgent_steers() {
    let mut host = empty_grid();
    let stub = host.person(20.0);
    let go = Task::new(TaskKind::GoTo).at(sidewalk(85.0));
    let (glance, hurry) = (Task::new(TaskKind::Glance), Task::new(TaskKind::KeepPace).paced(2.0));
    let states = |host: &Host| [WATCH, glance, go, hurry].map(|task| host.state(stub, task.kind));
    host.give(stub, go, Urgency::Errand);
    host.run(4.0);
    let walking_mps = host.stub(stub).speed_mps;
    host.give(stub, WATCH, Urgency::Interest);
    host.give(stub, glance, Urgency::Habit);
    host.give(stub, hurry, Urgency::Errand);
    host.run(4.0);
    assert_eq!(states(&host), [Pending, Active, Active, Active].map(Some));
    assert!(host.stub(stub).speed_mps > 1.8 * walking_mps);
    host.give(stub, COWER, Urgency::Errand);
    host.step();
    assert_eq!(states(&host), [Pending, Active, Pending, Active].map(Some), "primary wins a tie");
    host.give(stub, COWER, Urgency::Alarm);
    host.step();
    assert_eq!(states(&host), [Pending, Active, Pending, Pending].map(Some));
}

#[test]
fn a_task_given_to_a_pending_stub_starts_when_it_is_placed() {
    let mut host = empty_grid();
    let mut spawn = Spawn::new(Kind::Person, Priority::Quest, sidewalk(30.0));
    spawn.force = true;
    let stub = host.submit(Command::Spawn(spawn)).stub;
    host.give(stub, COWER, Urgency::Errand);
    host.run(0.5);
    assert_eq!(host.state(stub, COWER.kind), Some(Active));
}

#[test]
fn a_work_point_is_reserved_walked_to_and_given_back_on_interruption() {
    let mut host = empty_grid();
    let (sit, stubs) = (sit(&host), [30.0, 70.0, 80.0].map(|x| host.person(x)));
    for stub in stubs {
        host.give(stub, sit.lasting(20.0), Urgency::Errand);
        host.step();
    }
    assert_eq!(stubs.map(|stub| host.state(stub, sit.kind)), [Active, Active, Aborted].map(Some));
    let [first, _, third] = stubs;
    host.run(30.0);
    assert!(host.distance(first, [50.0, 9.0, 0.0]) < 2.0 && host.stub(first).speed_mps < 0.1);
    let sat_seconds = host.task(first, sit.kind).unwrap().active_seconds;
    assert!((1.0..19.0).contains(&sat_seconds), "{sat_seconds}");

    host.give(first, COWER.lasting(1.0), Urgency::Alarm);
    host.step();
    assert_eq!(host.stub(first).work_point, None);
    host.give(third, sit, Urgency::Errand);
    host.run(1.5);
    assert!(host.stub(third).work_point.is_some());
}

#[test]
fn a_vehicle_pulls_over_and_drives_on() {
    let mut host = empty_grid();
    let car = host.place(Kind::Vehicle, Priority::Quest, [15.0, -cities::ROAD_M, 0.0]);
    host.give(car, Task::new(TaskKind::PullOver).lasting(12.0), Urgency::Errand);
    host.run(11.0);
    assert!(host.stub(car).speed_mps < 0.05 && host.stub(car).position[0] < 90.0);
    host.run(5.0);
    assert!(host.stub(car).speed_mps > 1.0);
}

#[test]
fn somebody_held_at_a_kerb_is_reported_as_waiting_to_cross() {
    let mut host = empty_grid();
    let crossings = host.world.city().lanes_around([50.0, 0.0], 100.0);
    let crossings = crossings.filter(|lane| lane.kind() == city::LaneKind::Crossing);
    for lane in crossings.map(|lane| lane.id()).collect::<Vec<_>>() {
        host.submit(Command::SetLane { lane, state: LaneState::Held });
    }
    let stub = host.person(85.0);
    host.give(stub, Task::new(TaskKind::GoTo).at(sidewalk(130.0)), Urgency::Errand);
    host.step();
    assert_eq!(host.state(stub, TaskKind::WaitToCross), None);
    host.run(20.0);
    assert_eq!(host.state(stub, TaskKind::WaitToCross), Some(Active));
}

#[test]
fn a_companion_catches_up_keeps_beside_its_leader_and_is_let_go_when_that_leaves() {
    let mut host = empty_grid();
    let [leader, friend] = [60.0, 20.0].map(|x| host.person(x));
    let accompany = Task::new(TaskKind::Accompany(leader));
    host.give(friend, accompany, Urgency::Errand);
    host.run(70.0);
    host.watch(60.0, |host| assert!(host.distance(friend, host.stub(leader).position) < 4.0));
    host.submit(Command::Despawn { stub: leader, force: true });
    assert_eq!(host.finish(friend, accompany.kind, 1.0), Aborted);
    host.run(3.0);
    assert_eq!(host.state(friend, TaskKind::Wander), Some(Active));
}

/// Walks to each corner in turn.
struct Patrol(Vec<[f64; 3]>);

impl Routine for Patrol {
    type Memory = u32;

    fn act(&self, turn: &Turn, corner: &mut u32) -> Act {
        *corner += u32::from(turn.journey == Journey::Arrived);
        self.0.get(*corner as usize).map_or(Act::Complete, |&point| Act::GoTo(point))
    }
}

#[test]
fn a_routine_of_the_hosts_keeps_its_memory_through_an_interruption() {
    let mut host = empty_grid();
    let stub = host.person(30.0);
    let corners = [sidewalk(40.0), sidewalk(20.0)];
    let patrol = TaskKind::Routine(host.world.add_routine(Patrol(corners.into())).unwrap());
    host.give(stub, Task::new(patrol), Urgency::Errand);
    while host.distance(stub, corners[0]) > 1.0 {
        host.step();
    }
    host.run(6.0);
    host.give(stub, COWER.lasting(2.0), Urgency::Alarm);
    let turned_at = host.stub(stub).position[0];
    host.watch(10.0, |host| assert!(host.stub(stub).position[0] < turned_at + 0.5));
    assert_eq!(host.finish(stub, patrol, 30.0), Completed);
    assert!(host.distance(stub, corners[1]) < 1.0);
}

#[test]
fn a_routine_that_asks_for_nonsense_is_aborted() {
    let mut host = empty_grid();
    let stub = host.person(30.0);
    let lost = TaskKind::Routine(host.world.add_routine(Patrol(vec![[f64::NAN; 3]])).unwrap());
    host.give(stub, Task::new(lost), Urgency::Errand);
    assert_eq!(host.finish(stub, lost, 0.1), Aborted);
}

#[test]
fn removal_and_reset_abort_tasks_and_give_back_minds_routes_and_places() {
    for reset in [false, true] {
        let mut host = empty_grid();
        let (sit, go) = (sit(&host), Task::new(TaskKind::GoTo).at(sidewalk(450.0)));
        let stubs = [20.0, 30.0, 40.0].map(|x| host.person(x));
        stubs
            .into_iter()
            .zip([sit, sit, go])
            .for_each(|(stub, task)| host.give(stub, task, Urgency::Errand));
        host.run(1.0);
        assert_eq!((host.thinking().minds, host.thinking().routes), (3, 1));
        for stub in stubs {
            host.submit(if reset {
                Command::Reset
            } else {
                Command::Despawn { stub, force: true }
            });
        }
        host.run(1.0);
        assert_eq!((host.thinking().minds, host.thinking().routes), (0, 0));
        assert_eq!(host.told(stubs[2], go.kind), [Active, Aborted]);
        for x in [20.0, 30.0] {
            let stub = host.person(x);
            host.give(stub, sit, Urgency::Errand);
            host.step();
            assert_eq!(host.state(stub, sit.kind), Some(Active));
        }
    }
}

#[test]
fn no_notice_is_dropped_when_events_are_short() {
    let mut host = empty_grid();
    let stubs: Vec<Handle> =
        (0..40).map(|index| host.person(12.0 + 2.0 * f64::from(index))).collect();
    host.configure(|config| config.limits.events = 8);
    stubs.iter().for_each(|&stub| host.give(stub, WATCH.lasting(2.0), Urgency::Errand));
    host.run(5.0);
    assert!(host.held_back.contains(HeldBack::EVENTS));
    assert!(stubs.iter().all(|&stub| host.told(stub, WATCH.kind) == [Active, Completed]));
}

#[test]
fn a_task_waits_and_gives_back_its_route_while_the_host_owns_its_stub() {
    let mut host = empty_grid();
    let stub = host.person(30.0);
    host.give(stub, Task::new(TaskKind::GoTo).at(sidewalk(250.0)), Urgency::Errand);
    for (control, state, routes) in [(Control::Host, Pending, 0), (Control::Throng, Active, 1)] {
        host.run(1.0);
        host.submit(Command::SetControl { stub, control });
        host.run(3.0);
        assert_eq!(
            (host.state(stub, TaskKind::GoTo), host.thinking().routes),
            (Some(state), routes)
        );
    }
}

#[test]
fn a_runner_who_leaves_the_stubs_range_in_view_does_not_jump() {
    let mut plan = city::CityPlan::default();
    cities::add(&mut plan, city::LaneKind::Footway, &[[0.0, 0.0], [900.0, 0.0]]);
    let mut host = Host::new(&cities::bake(&plan), config(deserted));
    host.move_to(0.0, 20.0);
    host.observers[0].view_m = 1000.0;
    let mut host = host.filled();
    let mut spawn = Spawn::new(Kind::Person, Priority::Quest, [230.0, 0.0, 0.0]);
    // The look of the fastest walker.
    (spawn.look, spawn.force) = (3797, true);
    let runner = host.submit(Command::Spawn(spawn)).stub;
    host.step();
    host.give(runner, Task::new(TaskKind::GoTo).at([600.0, 0.0, 0.0]).paced(2.5), Urgency::Errand);
    while host.stub(runner).position[0] < 270.0 {
        host.step();
    }
    assert!(host.stub(runner).speed_mps > 5.0);
    let mut last = host.stub(runner).position;
    host.submit(Command::SetPriority { stub: runner, priority: Priority::Background });
    host.watch(30.0, |host| {
        for (position, _) in host.members(Kind::Person).into_iter().filter(|it| it.1 > 0.0) {
            assert!(level_distance(position, last) < 6.0 * DT, "{position:?} after {last:?}");
            last = position;
        }
    });
    assert!(host.retirement(runner).is_some());
}

#[test]
fn a_runner_who_comes_at_an_observer_has_faded_in_before_the_least_distance() {
    let mut plan = city::CityPlan::default();
    cities::add(&mut plan, city::LaneKind::Footway, &[[200.0, 0.0], [0.0, 0.0]]);
    let slow_fades = config(|config| {
        deserted(config);
        (config.concealment.fade_seconds, config.concealment.top_speed_mps) = (5.0, 0.0);
    });
    let mut host = Host::new(&cities::bake(&plan), slow_fades);
    host.move_to(0.0, 3.0);
    let mut host = host.filled();
    let nearest_m = host.world.keyhole(0, Kind::Person).unwrap().in_view_from_m;
    let mut spawn =
        Spawn::new(Kind::Person, Priority::Quest, [f64::from(nearest_m) + 1.0, 0.0, 0.0]);
    spawn.look = 3797;
    let runner = host.submit(Command::Spawn(spawn)).stub;
    host.give(runner, Task::new(TaskKind::GoTo).at([5.0, 0.0, 0.0]).paced(2.5), Urgency::Errand);
    let mut fading_m = f64::MAX;
    host.watch(6.0, |host| {
        for (position, _) in host.members(Kind::Person).into_iter().filter(|it| it.1 < 1.0) {
            fading_m = fading_m.min(level_distance(position, host.observers[0].eye));
        }
    });
    assert!(host.stub(runner).speed_mps > 5.0 && (60.0..75.0).contains(&fading_m), "{fading_m}");
}
