use throng::city::{CellId, LaneId, WorkPointId};
use throng::*;

use crate::support::*;

#[test]
fn a_step_reports_its_phases_in_order_with_retiring_before_spawning() {
    struct Log(std::sync::Mutex<Vec<(Span, bool)>>);
    impl Profiler for Log {
        fn begin(&self, span: Span) {
            self.0.lock().unwrap().push((span, true));
        }
        fn end(&self, span: Span) {
            self.0.lock().unwrap().push((span, false));
        }
    }
    let (log, mut world) =
        (std::sync::Arc::new(Log(Default::default())), Host::on_grid(|_| {}).world);
    world.set_profiler(Some(log.clone()));
    world.step(&Input::new(DT, &[onlooker()])).unwrap();
    let spans = log.0.lock().unwrap();
    let phases = spans.iter().filter(|(span, _)| span.kind == SpanKind::Phase);
    let names = [
        "take commands",
        "observe",
        "clock",
        "complete tokens",
        "move",
        "rank",
        "retire",
        "spawn",
        "assign tiers",
        "think",
        "publish",
    ];
    assert_eq!(
        phases.map(|&(span, begins)| (span.name, begins)).collect::<Vec<_>>(),
        names.into_iter().flat_map(|name| [(name, true), (name, false)]).collect::<Vec<_>>()
    );
}

#[test]
fn a_step_in_parts_gives_the_same_state_and_refuses_calls_out_of_turn() {
    let [mut whole, mut parts] = [(); 2].map(|()| Host::on_grid(|_| {}).world);
    let observers = [onlooker()];
    let input = Input::new(DT, &observers);
    assert_eq!(parts.end().unwrap_err().problem, Problem::OutOfTurn);
    for _ in 0..60 {
        whole.step(&input).unwrap();
        parts.begin(&input).unwrap();
        parts.run_through(Phase::Move).unwrap();
        let refusals = [
            parts.begin(&input),
            parts.run_through(Phase::Clock),
            parts.submit(Command::Reset).map(drop),
            parts.configure(*whole.config()),
        ];
        assert!(refusals.iter().all(|refusal| refusal.unwrap_err().problem == Problem::OutOfTurn));
        parts.end().unwrap();
    }
    assert_eq!(whole.state_hash(), parts.state_hash());
}

#[test]
fn a_slot_freed_in_a_frame_serves_in_that_frame() {
    let mut host = Host::on_grid(|config| {
        deserted(config);
        config.budgets.stubs = PerKind::both(1);
    });
    let first = host.place(Kind::Vehicle, Priority::Community, [-50.0, 1.75, 0.0]);
    let position = host.stub(first).position;
    let second =
        host.submit(Command::Spawn(Spawn::new(Kind::Vehicle, Priority::Community, position))).stub;
    assert_eq!(host.step().stats().held_back & HeldBack::STUB_BUDGET, HeldBack::STUB_BUDGET);
    host.submit(Command::Despawn { stub: first, force: false });
    host.step();
    assert!(
        host.world.stub(first).is_none()
            && level_distance(host.stub(second).position, position) < 0.01
    );
}

#[test]
fn a_new_handle_is_valid_at_once_and_pending_and_its_stub_does_not_catch_up() {
    let mut host = Host::on_grid(deserted).filled();
    let reply =
        host.submit(Command::Spawn(Spawn::new(Kind::Vehicle, Priority::Quest, [-50.0, 1.75, 0.0])));
    assert_eq!(
        (host.stub(reply.stub).status, host.world.token_status(reply.token)),
        (Status::Queued, Some(Status::Queued))
    );
    assert_eq!(host.world.stubs().count(), 0);
    host.step();
    let stub = host.stub(reply.stub);
    assert!(
        stub.status == Status::StubCreated
            && stub.speed_mps > 3.0
            && (stub.position[0] + 50.0).abs() < 0.01
    );
}

#[test]
fn removal_beats_any_other_change_queued_for_a_member() {
    let mut host = Host::on_grid(deserted).filled();
    let stub = host.place(Kind::Person, Priority::Background, [-50.0, 7.0, 0.0]);
    let commands = [
        Command::Despawn { stub, force: false },
        Command::SetPriority { stub, priority: Priority::Story },
        Command::AdviseRemoval { stub, reason: Reason::Arrived },
    ];
    host.step_with(Input::new(0.0, &[]).with_commands(&commands));
    assert_eq!((host.retirement(stub), host.world.stub(stub)), (Some(Reason::HostRequest), None));
}

#[test]
fn events_come_in_order_with_the_handle_and_the_hosts_value() {
    let mut host = Host::on_grid(deserted).filled();
    let mut spawn = Spawn::new(Kind::Person, Priority::Story, [10.0, 7.0, 0.0]);
    spawn.user = 0xfeed_0000_0000_beef;
    let stub = host.submit(Command::Spawn(spawn)).stub;
    host.log.clear();
    host.run(0.5);
    host.submit(Command::Despawn { stub, force: true });
    host.step();
    assert!(host.log.iter().all(|event| (event.stub, event.user) == (stub, spawn.user)));
    let name = |event: &Event| format!("{:?}", event.kind).split(' ').next().unwrap().to_owned();
    let expected = [
        "StubCreated",
        "TokenEnded",
        "BuildActor",
        "AttachActor",
        "TokenEnded",
        "DisposeActor",
        "StubRetired",
        "StubRemoved",
    ];
    assert_eq!(host.log.iter().map(name).collect::<Vec<_>>(), expected);
}

#[test]
fn when_the_event_buffer_is_full_work_waits_and_no_event_is_dropped() {
    let mut host = Host::on_grid(|config| config.limits.events = 16);
    host.latency = None;
    host.watch(4.0, |host| assert!(host.world.frame().events().len() <= 16));
    host.observers[0].cut = true;
    host.move_to(-1000.0, 7.0);
    host.watch(12.0, |host| assert!(host.world.frame().events().len() <= 16));
    let count = |wanted: EventKind| host.log.iter().filter(|event| event.kind == wanted).count();
    assert!(host.held_back.contains(HeldBack::EVENTS) && host.stats().stubs.total() > 400);
    assert_eq!(
        count(EventKind::StubCreated) - count(EventKind::StubRemoved),
        host.world.stubs().count()
    );
}

#[test]
fn the_events_of_actors_wait_for_room_too() {
    let mut host = Host::on_grid(|config| config.limits.events = 8).filled();
    host.latency = None;
    host.configure(|config| config.budgets.actors = PerKind::both(100));
    host.run(3.0);
    let requests = host.requests().into_iter().map(|it| it.1);
    let open: Vec<_> = requests.filter(|token| host.open_tokens.contains(token)).collect();
    // They attach in one step, so their tokens all want to end in the next.
    host.configure(|config| config.limits.events = 1000);
    for &token in &open {
        let actor = host.build();
        host.submit(Command::ActorBuilt { token, actor });
    }
    host.step();
    host.configure(|config| config.limits.events = 8);
    host.watch(1.0, |host| assert!(host.world.frame().events().len() <= 8));
    let ready = open.iter().filter(|&&it| host.ending(it) == Some((Status::Ready, Obstacle::None)));
    assert!(ready.count() > 30);
}

#[test]
fn the_frame_names_each_limit_that_held_work_back() {
    type Tighten = fn(&mut Config);
    let cases: [(Tighten, HeldBack); 8] = [
        (|config| config.limits.max_step_seconds = 0.01, HeldBack::STEP),
        (|config| config.limits.spawns = Rate::new(60.0, 1), HeldBack::SPAWNS),
        (|config| config.limits.deletes = Rate::new(1.0, 1), HeldBack::DELETES),
        (|config| config.limits.dot_changes = Rate::new(60.0, 1), HeldBack::DOT_CHANGES),
        (|config| config.limits.actor_requests = Rate::new(6.0, 1), HeldBack::ACTOR_REQUESTS),
        (|config| config.limits.actors_in_flight = 1, HeldBack::ACTORS_IN_FLIGHT),
        (|config| config.budgets.dots = PerKind::both(50), HeldBack::DOT_BUDGET),
        (|config| config.budgets.stubs = PerKind::both(10), HeldBack::STUB_BUDGET),
    ];
    let held_back = |tighten: Tighten, seconds| {
        let mut host = Host::on_grid(|config| {
            config.limits.actor_requests = Rate::new(1.0e5, 1000);
            tighten(config);
        });
        host.run(seconds);
        host.held_back
    };
    assert_eq!(held_back(|_| {}, 3.0), HeldBack::ACTOR_BUDGET);
    for (tighten, limit) in cases {
        // It takes a while for stubs to start leaving.
        let seconds = if limit == HeldBack::DELETES { 15.0 } else { 3.0 };
        assert!(held_back(tighten, seconds).contains(limit), "{limit:?}");
    }
}

#[test]
fn nothing_spawns_behind_a_shut_gate_and_each_is_reported() {
    for gate in [Gates::NO_OBSERVER, Gates::PAUSED, Gates::DISABLED, Gates::REPLAY] {
        let mut host = Host::on_grid(|_| {});
        match gate {
            Gates::NO_OBSERVER => host.observers.clear(),
            _ => host.gates = gate,
        }
        let stub = host
            .submit(Command::Spawn(Spawn::new(Kind::Person, Priority::Story, [-50.0, 7.0, 0.0])))
            .stub;
        host.run(1.0);
        let stats = host.stats();
        assert_eq!(
            (stats.gates, stats.dots.total(), stats.stubs.total(), host.stub(stub).status),
            (gate, 0, 0, Status::Queued)
        );
        (host.gates, host.observers) = (Gates::empty(), vec![onlooker()]);
        host.run(1.0);
        assert!(host.stats().dots.total() > 1000 && host.stub(stub).lane.is_some(), "{gate:?}");
    }
}

#[test]
fn paused_and_replaying_worlds_stand_still_and_only_a_paused_one_serves_actors() {
    for gate in [Gates::PAUSED, Gates::REPLAY] {
        let mut host = Host::on_grid(|_| {}).filled();
        host.run(1.0);
        let vehicles = |host: &Host| {
            let mut members = host.members(Kind::Vehicle);
            members.sort_by(|a, b| a.partial_cmp(b).unwrap());
            members
        };
        let (before, requests) = (vehicles(&host), host.requests().len());
        host.gates = gate;
        host.move_to(-100.0, 7.0);
        host.run(1.0);
        assert!(vehicles(&host) == before);
        assert_eq!(host.requests().len() > requests, gate == Gates::PAUSED);
    }
}

#[test]
fn while_the_screen_is_faded_nothing_counts_as_seen() {
    let mut host = Host::on_grid(deserted).filled();
    let stub = host
        .submit(Command::Spawn(Spawn::new(Kind::Person, Priority::Story, [60.0, 7.0, 0.0])))
        .stub;
    host.run(0.5);
    assert_eq!(host.stub(stub).status, Status::Queued);
    host.gates = Gates::SCREEN_FADED;
    assert_eq!(host.step().stats().exceptions.screen_faded, 1);
    assert_eq!(host.stub(stub).alpha, 1.0);
}

#[test]
fn densities_and_speeds_are_the_same_at_any_frame_rate() {
    let measure = |steps: &[f64]| {
        let mut host =
            Host::on_grid(|config| config.ranges.stubs_m = PerKind::both(600.0)).filled();
        let mut sums = [0.0; 4];
        let mut steps = steps.iter().cycle();
        for second in 1..=40 {
            while host.world.frame().time_seconds() < f64::from(second) {
                host.dt = *steps.next().unwrap();
                host.step();
            }
            for kind in Kind::ON_LANES {
                let speeds: Vec<f64> = host
                    .world
                    .stubs()
                    .filter(|stub| stub.kind == kind)
                    .map(|stub| stub.speed_mps.into())
                    .collect();
                sums[kind as usize] += host.count_between(kind, 0.0, 650.0);
                sums[2 + kind as usize] += speeds.iter().sum::<f64>() / speeds.len() as f64;
            }
        }
        sums
    };
    let usual = measure(&[DT]);
    for steps in
        [&[1.0 / 30.0][..], &[1.0 / 144.0], &[0.004, 0.031, 0.016, 0.009, 0.05, 0.021, 0.0]]
    {
        measure(steps)
            .into_iter()
            .zip(usual)
            .for_each(|(value, usual)| assert_near(value, usual, 0.05));
    }
}

#[test]
fn a_long_hitch_is_clamped() {
    let mut host = Host::on_grid(|_| {}).filled();
    let before = host.world.frame().time_seconds();
    host.dt = 30.0;
    let frame = host.step();
    assert!(
        frame.stats().held_back.contains(HeldBack::STEP)
            && (frame.time_seconds() - before - 0.1).abs() < 1.0e-5
    );
}

#[test]
fn a_bad_command_names_its_field_and_changes_nothing_while_the_rest_go_ahead() {
    let spawn = |change: fn(&mut Spawn)| {
        let mut spawn = Spawn::new(Kind::Person, Priority::Story, [0.0; 3]);
        change(&mut spawn);
        Command::Spawn(spawn)
    };
    let [mut host, mut twin] = [(); 2].map(|()| Host::on_grid(|_| {}).filled());
    let (living, stale, token) = (
        host.world.stubs().next().unwrap().handle,
        Handle::from_bits(0xdead_0000_0001),
        Token::from_bits(u64::MAX),
    );
    let bad = [
        (spawn(|spawn| spawn.position[1] = f64::NAN), "position"),
        (spawn(|spawn| spawn.archetype = 5000), "archetype"),
        (spawn(|spawn| spawn.id = StubId(5)), "id"),
        (Command::Despawn { stub: stale, force: true }, "stub"),
        (Command::SetPriority { stub: Handle::NULL, priority: Priority::Story }, "stub"),
        (Command::SetValues { stub: stale, user: 1, state: 1 }, "stub"),
        (Command::AdviseRemoval { stub: living, reason: Reason::Surplus }, "reason"),
        (Command::Reserve { stub: living, work_point: WorkPointId::from_bits(7) }, "work_point"),
        (Command::ActorBuilt { token, actor: 1 }, "token"),
        (Command::ActorFailed { token: Token::NULL }, "token"),
        (Command::Cancel { token }, "token"),
        (Command::SetHour { hour: f32::NAN }, "hour"),
        (Command::SetZone { zone: 9, density: PerKind::both(1.0), budget: 1.0 }, "zone"),
        (
            Command::SetZone { zone: 0, density: PerKind::both(0.0), budget: f32::INFINITY },
            "budget",
        ),
        (Command::SetLane { lane: LaneId::from_bits(u32::MAX), state: LaneState::Closed }, "lane"),
        (Command::SetCellLoaded { cell: CellId::at(9000.0, f64::NAN), loaded: false }, "cell"),
        (Command::SetArchetypeWeight { archetype: 0, weight: 0.0 }, "weight"),
    ];
    let good = Command::SetHour { hour: 3.0 };
    let commands: Vec<Command> = bad.iter().map(|&(command, _)| command).chain([good]).collect();
    let frame = host.step_with(Input::new(0.0, &[]).with_commands(&commands));
    for (reply, (_, field)) in frame.replies().iter().zip(bad) {
        assert_eq!(reply.unwrap_err().field, field);
    }
    assert_eq!(frame.hour(), 3.0);
    twin.step_with(Input::new(0.0, &[]).with_commands(&[good]));
    assert_eq!(host.world.state_hash(), twin.world.state_hash());
}

#[test]
fn a_bad_input_or_config_names_its_field_and_changes_nothing() {
    let mut world = Host::on_grid(|_| {}).filled().world;
    let before = world.state_hash();
    let mut refused = |dt: f64, count: usize, spoil: fn(&mut Observer)| {
        let mut observer = onlooker();
        spoil(&mut observer);
        world
            .step(&Input::new(dt, &vec![observer; count]).with_commands(&[Command::Reset]))
            .unwrap_err()
            .to_string()
    };
    assert_eq!(refused(-1.0, 1, |_| {}), "dt_seconds must be from 0 to 1000000000");
    assert_eq!(refused(DT, 65, |_| {}), "observers has more than the limit of 64");
    assert_eq!(
        refused(DT, 1, |observer| observer.fov_deg = f32::NAN),
        "observers.fov_deg must be from 1 to 360"
    );
    assert!(refused(DT, 1, |observer| observer.facing = [0.0; 3]).starts_with("observers.facing"));
    assert!(
        refused(DT, 1, |observer| observer.eye[2] = f64::INFINITY).starts_with("observers.eye")
    );
    assert_eq!(
        world.step(&Input::new(DT, &[]).with_commands(&[Command::Reset; 4097])).unwrap_err().field,
        "commands"
    );
    assert_eq!(
        world
            .configure(config(|config| config.budgets.dots = PerKind::both(u32::MAX)))
            .unwrap_err()
            .field,
        "budgets.dots"
    );
    assert_eq!(
        world.configure(config(|config| config.seed = 2)).unwrap_err().to_string(),
        "seed cannot change after the world is created"
    );
    assert_eq!(world.state_hash(), before);
}
