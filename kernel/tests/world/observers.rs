use throng::city::LaneKind;
use throng::*;

use crate::support::pops::PopWatch;
use crate::support::*;

fn stub_ranges(change: impl FnOnce(&mut Observer), range_scale: f32) -> PerKind<f32> {
    let mut host = Host::on_grid(|config| {
        deserted(config);
        config.ranges.stubs_m = PerKind::new(500.0, 700.0);
    });
    change(&mut host.observers[0]);
    let mut extras = Input::new(0.0, &[]);
    extras.range_scale = PerKind::both(range_scale);
    host.step_with(extras).stats().stub_range_m
}

fn mean_x(host: &Host, kind: Kind) -> f64 {
    let xs: Vec<f64> =
        host.world.stubs().filter(|stub| stub.kind == kind).map(|stub| stub.position[0]).collect();
    xs.iter().sum::<f64>() / xs.len() as f64
}

fn spin(host: &mut Host, radians: f32) {
    let (sin, cos) = radians.sin_cos();
    host.observers[0].facing = [cos, sin, 0.0];
}

#[test]
fn the_population_follows_the_player_and_the_actors_the_camera() {
    let mut host = Host::on_grid(|_| {});
    host.observers[0].position = [-400.0, 7.0, 1.7];
    host.observers[0].fov_deg = 360.0;
    host = host.filled();
    host.run(1.0);
    assert!(mean_x(&host, Kind::Person) < -250.0);
    let actors = host.world.frame().actors();
    assert!(
        actors.len() > 50
            && actors
                .iter()
                .all(|actor| level_distance(actor.position, host.observers[0].eye) < 190.0)
    );
}

#[test]
fn a_thousand_and_twenty_four_observers_are_each_served() {
    let mut host = Host::on_grid(|config| {
        config.budgets = Budgets::totals(40_000, 40_000, 0);
        config.budgets.actors.people = 1024;
        config.limits.observers = 1024;
        config.limits.actor_requests = Rate::new(1.0e5, 1000);
    });
    let place = |index: i32| {
        [f64::from(index % 32) * 90.0 - 1400.0, f64::from(index / 32) * 90.0 - 1400.0, 1.7]
    };
    host.observers = (0..1024).map(|index| Observer::new(place(index), [0.0, 1.0, 0.0])).collect();
    host = host.filled();
    host.run(0.6);
    let actors = host.world.frame().actors();
    let served = |observer: &&Observer| {
        actors.iter().any(|actor| level_distance(actor.position, observer.eye) < 64.0)
    };
    assert!(host.observers.iter().filter(served).count() > 1000);
    assert!(host.stats().dots.total() < 50 && host.stats().stubs.total() > 10_000);
}

#[test]
fn an_observer_in_a_dense_place_does_not_take_all_the_actors() {
    let mut plan = cities::grid_plan(8, [0.0; 2]);
    plan.lanes
        .iter_mut()
        .filter(|lane| lane.points[0][0] > 0.0)
        .for_each(|lane| lane.busyness = 8.0);
    let mut host = Host::new(
        &cities::bake(&plan),
        config(|config| config.budgets = Budgets::totals(20_000, 8000, 40)),
    );
    host.observers =
        [-450.0, 450.0].map(|x| Observer::new([x, 7.0, 1.7], [0.0, 1.0, 0.0])).to_vec();
    host = host.filled();
    host.run(4.0);
    let in_the_west =
        host.world.frame().actors().iter().filter(|actor| actor.position[0] < 0.0).count();
    assert!(host.stats().actors.total() >= 38 && (17..=23).contains(&in_the_west), "{in_the_west}");
}

#[test]
fn ranges_scale_with_the_observer_and_with_a_multiplier_that_lasts_one_frame() {
    let plain = stub_ranges(|_| {}, 1.0);
    assert_eq!(plain, PerKind::new(500.0, 700.0));
    type Change = fn(&mut Observer);
    let cases: [(Change, [f32; 2]); 8] = [
        (|observer| observer.velocity = [0.0, 50.0, 0.0], [1.5, 1.5]),
        (|observer| observer.lod_scale = 2.0, [2.0, 2.0]),
        (|observer| observer.cutscene = true, [0.7, 0.7]),
        (|observer| observer.interior = Interior::Shallow, [0.7, 0.7]),
        (|observer| observer.interior = Interior::Deep, [0.4, 0.4]),
        (
            |observer| (observer.locomotion, observer.altitude_m) = (Locomotion::Flying, 200.0),
            [2.0, 2.0],
        ),
        (|observer| observer.locomotion = Locomotion::Driving, [1.0, 1.2]),
        (|observer| observer.zoom = 3.0, [3.0, 3.0]),
    ];
    for (change, [people, vehicles]) in cases {
        let ranges = stub_ranges(change, 1.0);
        assert_near((ranges.people / plain.people).into(), people.into(), 1.0e-4);
        assert_near((ranges.vehicles / plain.vehicles).into(), vehicles.into(), 1.0e-4);
    }
    assert_eq!(stub_ranges(|_| {}, 0.5), PerKind::new(250.0, 350.0));
}

#[test]
fn the_vehicles_centre_looks_ahead() {
    let mut host = Host::on_grid(|config| {
        (config.ranges.look_ahead_seconds, config.budgets) = (4.0, Budgets::preset(Preset::High))
    });
    (host.observers[0].velocity, host.observers[0].fov_deg, host.dt) =
        ([40.0, 0.0, 0.0], 360.0, 0.001);
    host = host.filled();
    assert!(
        (mean_x(&host, Kind::Person) - 40.0).abs() < 25.0
            && (mean_x(&host, Kind::Vehicle) - 200.0).abs() < 30.0
    );
}

#[test]
fn seen_means_in_the_frustum_within_the_view_distance_and_not_occluded() {
    let arrives_at_once = |change: fn(&mut Observer), occluded: bool| {
        let mut host = Host::on_grid(deserted);
        change(&mut host.observers[0]);
        host = host.filled();
        let stub = host
            .submit(Command::Spawn(Spawn::new(Kind::Person, Priority::Story, [80.0, 7.0, 0.0])))
            .stub;
        let fragments: Vec<_> = host
            .world
            .city()
            .lanes()
            .flat_map(|lane| lane.fragments())
            .filter(|part| part.start[0].abs() < 99.0 && part.start[1] == 7.0)
            .map(|part| part.id)
            .collect();
        let mut extras = Input::new(0.0, &[]);
        extras.occluded_fragments = if occluded { &fragments } else { &[] };
        assert_eq!(host.step_with(extras).stats().exceptions, Exceptions::default());
        host.stub(stub).alpha == 1.0
    };
    assert!(!arrives_at_once(|_| {}, false));
    assert!(!arrives_at_once(
        |observer| (observer.facing, observer.vertical_fov_deg) = ([1.0, 0.0, 0.3], 60.0),
        false
    ));
    assert!(!arrives_at_once(
        |observer| (observer.facing, observer.fov_deg) = ([-1.0, 1.0, 0.0], 300.0),
        false
    ));
    assert!(!arrives_at_once(
        |observer| (observer.facing[0], observer.fov_deg, observer.vertical_fov_deg) =
            (-1.0, 360.0, 90.0),
        false
    ));
    assert!(arrives_at_once(|_| {}, true));
    assert!(arrives_at_once(|observer| observer.facing = [0.0, 1.0, 0.0], false));
    assert!(arrives_at_once(|observer| observer.view_m = 30.0, false));
    assert!(arrives_at_once(
        |observer| (observer.facing, observer.vertical_fov_deg) = ([1.0, 0.0, 1.0], 60.0),
        false
    ));
}

#[test]
fn a_stub_that_the_host_says_is_occluded_may_leave_at_once() {
    let mut host = Host::on_grid(deserted).filled();
    let stub = host.place(Kind::Person, Priority::Story, [60.0, 7.0, 0.0]);
    host.submit(Command::Despawn { stub, force: false });
    host.run(1.0);
    assert_eq!(host.stub(stub).retired, None);
    let (mut extras, hidden) = (Input::new(0.0, &[]), [stub]);
    extras.occluded_stubs = &hidden;
    host.step_with(extras);
    assert_eq!(host.world.stub(stub), None);
}

#[test]
fn nothing_pops_while_spinning_and_driving_at_50_metres_a_second() {
    type Change = fn(&mut Config);
    let scenes: [Change; 4] = [
        |_| {},
        |config| config.budgets.dots = PerKind::both(0),
        |config| config.budgets.stubs = PerKind::new(30, 10),
        |config| config.ranges.dots_m = PerKind::both(0.0),
    ];
    for scene in scenes {
        let mut host = Host::on_grid(|config| {
            config.ranges.dots_m = PerKind::both(450.0);
            scene(config);
        });
        host.move_to(-400.0, -1.75);
        host = host.filled();
        let mut watch = PopWatch::default();
        for step in 0..900 {
            // It sets off without warning.
            host.observers[0].velocity[0] = if step > 120 { 50.0 } else { 0.0 };
            spin(&mut host, if step % 300 < 150 { step as f32 * 0.3 } else { 0.0 });
            watch.step(&mut host, 0..);
            assert_eq!(host.stats().exceptions, Exceptions::default());
        }
        assert!(watch.fades_seen + watch.hand_offs_seen > 100);
    }
}

#[test]
fn nothing_pops_when_the_hour_the_budgets_or_the_lanes_change() {
    let mut host = Host::on_grid(|config| config.ranges.dots_m = PerKind::both(450.0)).filled();
    let mut watch = PopWatch::default();
    let city = host.world.city().clone();
    for turn in 0..8 {
        match turn {
            0 => _ = host.submit(Command::SetHour { hour: 3.0 }),
            1 => _ = host.submit(Command::SetHour { hour: 17.0 }),
            2 => host.configure(|config| config.budgets.memory_scale = 0.0),
            3 => host.configure(|config| config.budgets.memory_scale = 1.0),
            4 => city.lanes_around([200.0, 0.0], 100.0).step_by(3).for_each(|lane| {
                _ = host.submit(Command::SetLane { lane: lane.id(), state: LaneState::Closed })
            }),
            5 => {
                _ = host.submit(Command::SetCellLoaded {
                    cell: city::CellId::at(100.0, 10.0),
                    loaded: false,
                })
            }
            6 => host.gates = Gates::DISABLED,
            _ => (host.gates, host.dt) = (Gates::empty(), 0.1),
        }
        watch.run(&mut host, 2.5);
    }
    assert!(watch.fades_seen > 500 && watch.hand_offs_seen > 50);
}

#[test]
fn one_observers_cut_pops_nothing_for_another() {
    let mut host = Host::on_grid(|config| config.ranges.dots_m = PerKind::both(450.0));
    host.observers = vec![Observer::new([-1200.0, 7.0, 1.7], [1.0, 0.0, 0.0]), onlooker()];
    host = host.filled();
    let mut watch = PopWatch::default();
    watch.step(&mut host, 1..);
    host.move_to(300.0, 7.0);
    host.observers[0].cut = true;
    host.submit(Command::SetZone { zone: 0, density: PerKind::both(2.0), budget: 1.0 });
    (0..90).for_each(|_| watch.step(&mut host, 1..));
    assert!(watch.fades_seen > 100 && !host.stats().filling);
}

#[test]
fn nothing_appears_within_a_braking_distance_seen_or_not() {
    let mut host = Host::on_grid(|config| config.budgets.dots = PerKind::both(0));
    host.move_to(-600.0, -1.75);
    (host.observers[0].velocity, host.observers[0].facing) = ([50.0, 0.0, 0.0], [-1.0, 0.0, 0.0]);
    host = host.filled();
    let mut appeared = 0;
    for _ in 0..600 {
        let observer = host.observers[0].position;
        host.step();
        let created =
            host.world.frame().events().iter().filter(|event| event.kind == EventKind::StubCreated);
        for new in created.map(|event| host.stub(event.stub)) {
            assert!(level_distance(new.position, observer) > 50.0 * 50.0 / 12.0);
            for behind in host.world.stubs().filter(|other| {
                other.kind == Kind::Vehicle
                    && other.lane == new.lane
                    && other.offset_m < new.offset_m
            }) {
                let is_older =
                    !host.world.frame().events().iter().any(|event| event.stub == behind.handle);
                assert!(
                    !is_older
                        || new.offset_m - behind.offset_m
                            > behind.speed_mps * behind.speed_mps / 12.0
                );
            }
            appeared += 1;
        }
    }
    assert!(appeared > 500);
}

#[test]
fn a_forced_command_may_pop_and_is_counted() {
    let mut host =
        Host::new(&cities::line(LaneKind::Footway, [0.0, 7.0], [300.0, 7.0]), config(deserted))
            .filled();
    let stub = host.place(Kind::Person, Priority::Story, [60.0, 7.0, 0.0]);
    assert_eq!((host.stats().exceptions.forced, host.stub(stub).alpha), (1, 1.0));
    host.submit(Command::Despawn { stub, force: true });
    assert_eq!((host.step().stats().exceptions.forced, host.world.stub(stub)), (1, None));
}

#[test]
fn after_a_cut_instant_fill_meets_the_ledgers_then_ends_and_says_so() {
    let mut host =
        Host::on_grid(|config| config.limits.dot_changes = Rate::new(6000.0, 100)).filled();
    host.log.clear();
    host.move_to(-900.0, -893.0);
    host.observers[0].cut = true;
    let (mut frames, mut most_placed, mut excused) = (0, 0, 0);
    while host.step().stats().filling {
        (frames, most_placed, excused) = (
            frames + 1,
            most_placed.max(host.stats().dots_placed),
            excused + host.stats().exceptions.cut,
        );
        assert!(frames < 30);
    }
    assert!(most_placed > 100 && excused > 100);
    assert_eq!(host.log.iter().filter(|event| event.kind == EventKind::FillEnded).count(), 1);
    for kind in Kind::ON_LANES {
        assert_near(
            host.count_between(kind, 0.0, 400.0),
            host.expected_between(kind, 0.0, 400.0),
            0.08,
        );
    }
    assert!(host.count_between(Kind::Person, 0.0, 60.0) > 10.0);
    assert!(
        host.world.stubs().all(|stub| stub.alpha == 1.0
            || level_distance(stub.position, host.observers[0].eye) > 100.0)
    );
}

#[test]
fn without_dots_stubs_still_fill_the_view_of_a_moving_observer() {
    let mut host = Host::on_grid(|config| {
        (config.budgets, config.ranges.stubs_m) =
            (Budgets::totals(0, 8000, 0), PerKind::both(500.0))
    });
    host.move_to(-400.0, -1.75);
    host = host.filled();
    host.observers[0].velocity = [25.0, 0.0, 0.0];
    host.run(20.0);
    assert_both_near(host.fullness(8, 0.0, 350.0), 1.0, 0.12);
}

#[test]
fn a_fill_ends_for_each_observer_even_if_limits_or_others_cuts_keep_it_from_finishing() {
    let mut host = Host::on_grid(|config| {
        (config.limits.events, config.ranges.dots_m) = (8, PerKind::both(450.0))
    });
    host.observers = vec![Observer::new([-1200.0, 7.0, 1.7], [1.0, 0.0, 0.0]), onlooker()];
    host.observers[1].velocity = [30.0, 0.0, 0.0];
    let mut watch = PopWatch::default();
    for step in 0..300 {
        host.observers[0].cut = step < 150;
        if step < 120 { _ = host.step() } else { watch.step(&mut host, 1..) }
    }
    assert!(!host.stats().filling && watch.fades_seen > 0);
}

#[test]
fn an_observer_does_not_inherit_the_fill_of_one_that_leaves() {
    let mut host = Host::on_grid(|_| {});
    host.observers = vec![Observer::new([-1200.0, 7.0, 1.7], [1.0, 0.0, 0.0]), onlooker()];
    (host.observers[0].id, host.observers[1].id) = (1, 2);
    host = host.filled();
    host.move_to(-1200.0, 1207.0);
    host.observers[0].cut = true;
    assert!(host.step().stats().filling);
    host.observers.remove(0);
    assert!(!host.step().stats().filling);
}

#[test]
fn a_vehicle_does_not_appear_before_one_that_is_two_lanes_back() {
    let mut plan = city::CityPlan::default();
    for (from, to) in [(-300.0, -202.0), (-202.0, -200.0), (-200.0, -100.0)] {
        cities::add(&mut plan, LaneKind::Road, &[[from, 0.0], [to, 0.0]]);
    }
    let mut host = Host::new(
        &cities::bake(&plan),
        config(|config| {
            deserted(config);
            config.limits.slot_tries = 1;
        }),
    )
    .filled();
    host.place(Kind::Vehicle, Priority::Story, [-210.0, 0.0, 0.0]);
    let stub = host
        .submit(Command::Spawn(Spawn::new(Kind::Vehicle, Priority::Story, [-198.0, 0.0, 0.0])))
        .stub;
    host.step();
    assert_eq!(host.stub(stub).status, Status::Queued);
}
