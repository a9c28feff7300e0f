use std::collections::HashMap;

use throng::city::{CityPlan, LaneKind};
use throng::*;

use crate::support::pops::PopWatch;
use crate::support::*;

/// One actor, nobody next in line, and nobody about but the test's own.
fn one_actor(config: &mut Config) {
    deserted(config);
    (config.budgets.actors, config.budgets.waiting_actors) = (PerKind::both(1), PerKind::both(0));
    config.actors.least_stay_seconds = 0.0;
}

/// A host that answers by hand, with a stub whose actor has just been asked for.
fn with_request() -> (Host, Handle, Token) {
    let mut host = Host::on_grid(one_actor).filled();
    host.latency = None;
    let stub = host.place(Kind::Person, Priority::Story, [60.0, 7.0, 0.0]);
    host.step();
    let token = host.requests()[0].1;
    (host, stub, token)
}

/// Which of two people, each on a footway of its own, gets the one actor.
fn winner(
    places: [[f64; 3]; 2],
    change: impl FnOnce(&mut [Spawn; 2], &mut Host),
    interest: &[[f64; 3]],
) -> usize {
    let mut plan = CityPlan::default();
    for [x, y, z] in places {
        cities::add(&mut plan, LaneKind::Footway, &[[x, y - 20.0], [x, y + 20.0]])
            .points
            .iter_mut()
            .for_each(|point| point[2] = z);
    }
    let mut host = Host::new(&cities::bake(&plan), config(one_actor));
    host.move_to(0.0, 0.0);
    let mut spawns = places.map(|place| Spawn::new(Kind::Person, Priority::Community, place));
    change(&mut spawns, &mut host);
    let stubs = spawns.map(|spawn| host.submit(Command::Spawn(spawn)).stub);
    let mut extras = Input::new(0.0, &[]);
    extras.points_of_interest = interest;
    (0..20).for_each(|_| _ = host.step_with(extras));
    stubs.iter().position(|&stub| stub == host.world.frame().actors()[0].stub).unwrap()
}

#[test]
fn importance_goes_by_class_then_weight_distance_height_visibility_and_interest() {
    let (near, far) = ([20.0, 0.0, 0.0], [30.0, 0.0, 0.0]);
    assert_eq!(winner([near, far], |_, _| {}, &[]), 0);
    assert_eq!(winner([far, near], |_, _| {}, &[]), 1);
    assert_eq!(
        winner(
            [[9.0, 0.0, 0.0], [-90.0, 0.0, 0.0]],
            |spawns, _| spawns[1].priority = Priority::Quest,
            &[]
        ),
        1
    );
    assert_eq!(winner([[20.0, 0.0, 12.0], far], |_, _| {}, &[]), 1);
    assert_eq!(winner([[-20.0, 0.0, 0.0], far], |_, _| {}, &[]), 1);
    assert_eq!(winner([near, far], |_, _| {}, &[far]), 1);
    let weigh = |spawns: &mut [Spawn; 2], host: &mut Host| {
        spawns[1].archetype = 3;
        host.submit(Command::SetArchetypeWeight { archetype: 3, weight: 2.0 });
    };
    assert_eq!(winner([near, far], weigh, &[]), 1);
}

#[test]
fn the_actors_are_the_nearest_stubs() {
    let mut host = Host::on_grid(|config| config.ranges.grow_to_budget = true);
    host.observers[0].fov_deg = 360.0;
    host = host.filled();
    host.run(20.0);
    let mut people: Vec<Stub> =
        host.world.stubs().filter(|stub| stub.kind == Kind::Person).collect();
    people.sort_by_key(|stub| (level_distance(stub.position, onlooker().eye) * 100.0) as u32);
    assert_eq!(host.stats().actors.people, 75);
    assert!(
        people[..45].iter().all(|stub| stub.tier.is_some())
            && people[120..].iter().all(|stub| stub.tier.is_none())
    );
    assert!((host.stats().stubs_updated as usize) < people.len() / 2);
}

#[test]
fn hysteresis_and_a_least_stay_stop_flapping() {
    let attachments = |hysteresis: f32, least_stay_seconds: f32| {
        let mut host = Host::on_grid(|config| {
            (config.actors.hysteresis, config.actors.least_stay_seconds) =
                (hysteresis, least_stay_seconds);
            config.budgets = Budgets::totals(0, 2000, 20);
        })
        .filled();
        host.latency = Some(0);
        for step in 0..600 {
            host.move_to(40.0 + f64::from(step / 10 % 2) * 3.0, 7.0);
            host.step();
        }
        host.log.iter().filter(|event| matches!(event.kind, EventKind::AttachActor { .. })).count()
    };
    let [neither, hysteresis, stay] =
        [attachments(0.0, 0.0), attachments(0.2, 0.0), attachments(0.0, 3.0)];
    assert!(
        hysteresis * 3 < neither * 2 && stay * 3 < neither * 2,
        "{neither}, {hysteresis}, {stay}"
    );
}

#[test]
fn a_stubs_status_follows_the_pipeline() {
    let mut host = Host::on_grid(one_actor).filled();
    let reply =
        host.submit(Command::Spawn(Spawn::new(Kind::Person, Priority::Story, [10.0, 7.0, 0.0])));
    let mut statuses = vec![host.stub(reply.stub).status];
    host.watch(0.5, |host| statuses.push(host.stub(reply.stub).status));
    statuses.dedup();
    assert_eq!(
        statuses,
        [
            Status::Queued,
            Status::StubCreated,
            Status::ActorSpawning,
            Status::ActorAttached,
            Status::Ready
        ]
    );
    let tokens = [reply.token, host.requests()[0].1];
    assert_eq!(
        tokens.map(|token| host.world.token_status(token)),
        [Some(Status::StubCreated), Some(Status::Ready)]
    );
}

#[test]
fn a_late_answer_to_a_cancelled_token_asks_the_host_to_dispose() {
    let (mut host, stub, token) = with_request();
    host.submit(Command::Despawn { stub, force: true });
    host.run(3.0);
    assert_eq!(host.ending(token), Some((Status::Cancelled, Obstacle::None)));
    let actor = host.build();
    host.submit(Command::ActorBuilt { token, actor });
    host.step();
    assert!(host.actors.is_empty());
}

#[test]
fn a_second_answer_is_disposed_of_and_a_repeated_one_ignored() {
    let (mut host, _, token) = with_request();
    let [first, second, third] = [(); 3].map(|()| host.build());
    for actor in [first, first, second] {
        host.submit(Command::ActorBuilt { token, actor });
    }
    host.run(0.1);
    for command in [
        Command::ActorBuilt { token, actor: third },
        Command::ActorBuilt { token, actor: first },
        Command::ActorFailed { token },
    ] {
        host.submit(command);
    }
    host.step();
    assert_eq!(
        (&host.actors, host.ending(token)),
        (&HashMap::from([(first, true)]), Some((Status::Ready, Obstacle::None)))
    );
}

#[test]
fn a_token_that_is_never_answered_times_out_and_is_tried_again_later() {
    let (mut host, _, token) = with_request();
    host.configure(|config| config.ranges.actors_m.people = 500.0);
    host.run(9.9);
    assert_eq!(host.ending(token), None);
    host.run(9.9);
    assert_eq!(
        (host.ending(token), host.requests().len()),
        (Some((Status::TimedOut, Obstacle::Host)), 1)
    );
    host.run(0.5);
    assert_eq!(host.requests().len(), 2);
}

#[test]
fn a_host_that_always_fails_is_not_flooded() {
    let mut host = Host::on_grid(no_occupants).filled();
    host.latency = None;
    let mut answered = 0;
    for _ in 0..540 {
        let requests = host.requests();
        requests[answered..]
            .iter()
            .for_each(|&(_, token)| _ = host.world.submit(Command::ActorFailed { token }));
        answered = requests.len();
        host.step();
    }
    assert!((50..=126).contains(&answered), "{answered}");
}

#[test]
fn every_token_ends_exactly_once_however_the_host_answers() {
    let mut host = Host::on_grid(|config| {
        (config.actors.timeout_seconds, config.actors.retry_seconds) = (1.0, 0.2)
    });
    (host.latency, host.observers[0].velocity) = (None, [25.0, 0.0, 0.0]);
    let (mut random, mut tokens) = (1_u64, Vec::new());
    for _ in 0..900 {
        let asked = host.step().events().iter().filter_map(|event| {
            if let EventKind::BuildActor { token, .. } = event.kind { Some(token) } else { None }
        });
        tokens.extend(asked);
        for _ in 0..tokens.len().min(3) {
            random = random.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            let token = tokens[tokens.len() - 1 - (random >> 40) as usize % tokens.len().min(120)];
            let command = match random >> 61 {
                0 => Command::ActorFailed { token },
                1 => Command::Cancel { token },
                _ => Command::ActorBuilt { token, actor: host.build() },
            };
            assert!(host.world.submit(command).is_ok() || command == Command::Cancel { token });
        }
    }
    host.submit(Command::Shutdown);
    host.run(0.1);
    assert!(host.open_tokens.is_empty() && host.actors.is_empty());
    for status in [Status::Ready, Status::Failed, Status::Cancelled, Status::TimedOut] {
        assert!(tokens.iter().any(|&token| host.ending(token).unwrap().0 == status), "{status:?}");
    }
}

#[test]
fn requests_are_capped_each_frame_and_in_flight() {
    let mut host = Host::on_grid(|config| {
        (config.limits.actor_requests, config.limits.actors_in_flight) = (Rate::new(1.0e4, 3), 10)
    });
    host.latency = Some(20);
    let (mut most_asked, mut most_in_flight) = (0, 0);
    host.watch(4.0, |host| {
        most_asked = host
            .world
            .frame()
            .events()
            .iter()
            .filter(|event| matches!(event.kind, EventKind::BuildActor { .. }))
            .count()
            .max(most_asked);
        most_in_flight = host.stats().actors_in_flight.max(most_in_flight);
    });
    assert!((most_asked, most_in_flight) == (3, 10) && host.stats().actors.total() > 60);
}

#[test]
fn actors_are_asked_for_ahead_of_need_by_the_declared_latency() {
    let asked_at_m = |latency_seconds: f32| {
        let mut host = Host::new(
            &cities::line(LaneKind::Road, [600.0, 7.0], [0.0, 7.0]),
            config(|config| {
                one_actor(config);
                config.actors.latency_seconds = latency_seconds;
            }),
        );
        let stub = host.place(Kind::Vehicle, Priority::Story, [280.0, 7.0, 0.0]);
        while host.requests().is_empty() {
            host.step();
        }
        host.stub(stub).position[0] - 40.0
    };
    assert_near(asked_at_m(0.0), 148.0, 0.02);
    assert_near(asked_at_m(3.0), 148.0 + 3.0 * 13.9, 0.02);
}

#[test]
fn a_spawn_and_a_despawn_cancel_each_other_and_a_new_spawn_defers_a_delete() {
    let mut host = Host::on_grid(|config| {
        deserted(config);
        config.ranges.actors_m = PerKind::both(0.0);
    })
    .filled();
    let mut spawn = Spawn::new(Kind::Person, Priority::Story, [250.0, 7.0, 0.0]);
    spawn.id = StubId::fixed(1);
    let unborn = host.submit(Command::Spawn(spawn));
    host.submit(Command::Despawn { stub: unborn.stub, force: false });
    assert_eq!(
        (host.step().stats().spawned, host.ending(unborn.token)),
        (0, Some((Status::Cancelled, Obstacle::None)))
    );

    let stub = host.submit(Command::Spawn(spawn)).stub;
    host.run(1.0);
    for (seconds, is_retired) in [(0.0, false), (0.3, true)] {
        host.submit(Command::Despawn { stub, force: false });
        host.run(seconds);
        let fading = host.stub(stub);
        let again = host.submit(Command::Spawn(spawn));
        assert_eq!(
            (again.stub, fading.retired.is_some(), host.world.orphans().len()),
            (stub, is_retired, 0)
        );
        assert!((host.stub(stub).alpha - fading.alpha).abs() < 0.01);
        host.run(2.0);
        assert_eq!((host.stub(stub).alpha, host.stub(stub).priority), (1.0, Priority::Story));
        assert_eq!(host.ending(again.token), Some((Status::StubCreated, Obstacle::None)));
    }
}

#[test]
fn each_budget_is_used_and_kept_under_memory_and_zone_multipliers() {
    for (memory_scale, zone_scale) in [(1.0, 1.0), (0.5, 1.0), (1.0, 0.5)] {
        let budgets = Budgets::totals(12_000, 2400, 160);
        let mut host = Host::on_grid(|config| {
            (config.budgets, config.ranges.grow_to_budget) = (budgets, true);
            config.budgets.memory_scale = memory_scale;
        });
        host.submit(Command::SetZone { zone: 0, density: PerKind::both(1.0), budget: zone_scale });
        let shares = |stats: Stats| {
            let pairs = [
                (stats.dots, budgets.dots),
                (stats.stubs, budgets.stubs),
                (stats.actors, budgets.actors),
                (stats.waiting_actors, budgets.waiting_actors),
            ];
            pairs.map(|(count, budget)| {
                Kind::ON_LANES.map(|kind| {
                    count[kind] as f32 / (budget[kind] as f32 * memory_scale * zone_scale)
                })
            })
        };
        host.watch(8.0, |host| {
            assert!(
                shares(host.stats()).as_flattened().iter().all(|&share| share <= 1.0),
                "{:?}",
                host.stats()
            )
        });
        assert!(
            shares(host.stats())[..3].as_flattened().iter().all(|&share| share > 0.88),
            "{:?}",
            shares(host.stats())
        );
        assert!(host.stats().waiting_actors.total() > 0);
    }
    let totals = [Preset::Low, Preset::Medium, Preset::High, Preset::Ultra]
        .map(Budgets::preset)
        .map(|budgets| [budgets.dots, budgets.stubs, budgets.actors].map(PerKind::total));
    assert!(totals.windows(2).all(|pair| (0..3).all(|tier| pair[0][tier] < pair[1][tier])));
}

#[test]
fn budgets_change_while_running_and_a_lowered_one_is_reached_without_pops() {
    let mut host = Host::on_grid(|config| {
        (config.budgets, config.ranges.grow_to_budget) = (Budgets::totals(2000, 400, 20), true)
    })
    .filled();
    let mut watch = PopWatch::default();
    for totals in [[5000, 1600, 80], [1200, 320, 8]] {
        host.configure(|config| config.budgets = Budgets::totals(totals[0], totals[1], totals[2]));
        watch.run(&mut host, 8.0);
        let stats = host.stats();
        for (count, budget) in [stats.dots, stats.stubs, stats.actors].into_iter().zip(totals) {
            assert!(
                count.total() <= budget && count.total() * 10 > budget * 8,
                "{count:?} of {budget}"
            );
        }
    }
}

#[test]
fn story_and_quest_displace_background_and_never_the_reverse() {
    let mut host = Host::on_grid(|config| config.budgets = Budgets::totals(5000, 80, 8)).filled();
    host.run(1.0);
    let mut spawn = |priority, count: u32| -> Vec<Handle> {
        let stubs = (0..count)
            .map(|index| {
                host.submit(Command::Spawn(Spawn::new(
                    Kind::Person,
                    priority,
                    [-15.0 - f64::from(index), -7.0, 0.0],
                )))
                .stub
            })
            .collect();
        host.run(3.0);
        stubs
    };
    let (quest, _) = (spawn(Priority::Quest, 20), spawn(Priority::Background, 70));
    assert!(
        quest.iter().all(|&stub| host.stub(stub).lane.is_some()) && host.stats().stubs.people <= 60
    );
    let people: Vec<_> =
        host.world.frame().actors().iter().filter(|actor| actor.kind == Kind::Person).collect();
    assert!(
        people.len() == 6
            && people
                .iter()
                .all(|actor| quest.contains(&actor.stub) && actor.tier == ActorTier::Full)
    );
}

#[test]
fn tiers_have_their_own_components_and_intervals_and_change_in_place() {
    let mut host = Host::new(
        &cities::line(LaneKind::Footway, [0.0, 7.0], [900.0, 7.0]),
        config(|config| config.density.per_km.people = 300.0),
    );
    let [full, crowd, simple, occupant] =
        [ActorTier::Full, ActorTier::Crowd, ActorTier::Simple, ActorTier::Occupant]
            .map(|tier| host.world.tier_components(tier));
    let dropped = Components::STATUS_EFFECTS
        | Components::SQUAD
        | Components::VISUAL_PERCEPTION
        | Components::DISMEMBERMENT
        | Components::PROJECTILES
        | Components::CARRYING;
    assert!(
        full - crowd == dropped
            && crowd.contains(simple)
            && simple.contains(occupant)
            && crowd != simple
            && simple != occupant
    );
    let edited = simple | Components::host(31).unwrap();
    host.submit(Command::SetTierComponents { tier: ActorTier::Simple, components: edited });
    host.move_to(400.0, 7.0);
    host.run(20.0);

    let mut changes = 0;
    for event in &host.log {
        if let EventKind::BuildActor { tier, components, .. }
        | EventKind::ChangeActorTier { tier, components, .. } = event.kind
        {
            assert_eq!(components, [full, crowd, edited][tier as usize]);
            changes += u32::from(matches!(event.kind, EventKind::ChangeActorTier { .. }));
        }
    }
    let advice = |from_m: f64, to_m: f64| {
        let actor = host
            .world
            .frame()
            .actors()
            .iter()
            .find(|actor| (from_m..to_m).contains(&(actor.position[0] - 400.0)))
            .unwrap();
        (actor.tier, actor.body_interval_seconds, actor.think_interval_seconds)
    };
    assert_eq!(
        [advice(3.0, 14.0), advice(20.0, 49.0), advice(64.0, 99.0)],
        [
            (ActorTier::Full, 0.0, 0.1),
            (ActorTier::Crowd, 1.0 / 30.0, 0.25),
            (ActorTier::Simple, 1.0 / 15.0, 0.5)
        ]
    );
    assert_eq!(advice(-49.0, -20.0), (ActorTier::Crowd, 4.0 / 30.0, 1.0));
    assert!(changes > 5);
}

#[test]
fn spawning_is_bounded_carries_over_and_starves_no_source() {
    let mut host = Host::on_grid(|config| {
        config.budgets.dots = PerKind::both(0);
        (config.limits.spawns, config.limits.fill_boost) = (Rate::new(60.0, 1), 1);
    });
    (0..100).for_each(|index| {
        _ = host.submit(Command::Spawn(Spawn::new(
            Kind::Person,
            Priority::Quest,
            [-50.0, f64::from(index % 10) * 100.0 + 7.0, 0.0],
        )))
    });
    host.watch(1.5, |host| assert!(host.stats().spawned <= 1));
    let count = |kind, priority| {
        host.world.stubs().filter(|stub| (stub.kind, stub.priority) == (kind, priority)).count()
    };
    let by_source = [
        count(Kind::Vehicle, Priority::Background),
        count(Kind::Person, Priority::Quest),
        count(Kind::Person, Priority::Background),
    ];
    assert!(by_source.iter().all(|&count| count >= 20), "{by_source:?}");
    host.run(8.0);
    assert_eq!(host.world.stubs().filter(|stub| stub.priority == Priority::Quest).count(), 100);
}

#[test]
fn tokens_time_out_while_the_world_is_paused() {
    let (mut host, _, token) = with_request();
    host.gates = Gates::PAUSED;
    host.run(10.1);
    assert_eq!(host.ending(token), Some((Status::TimedOut, Obstacle::Host)));
}

#[test]
fn a_cancelled_actor_is_disposed_of_once_and_not_asked_for_again_at_once() {
    let (mut host, stub, token) = with_request();
    let actor = host.build();
    for command in [
        Command::ActorBuilt { token, actor },
        Command::Cancel { token },
        Command::ActorBuilt { token, actor },
    ] {
        host.submit(command);
    }
    host.run(1.0);
    assert_eq!(
        (host.actors.len(), host.requests().len(), host.stub(stub).status),
        (0, 1, Status::StubCreated)
    );
    assert!(
        host.world
            .submit(Command::ActorFailed { token: Token::from_bits(stub.to_bits()) })
            .is_err()
    );
}
