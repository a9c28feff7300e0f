//! Bad input, and the same result however the work is run.

use throng::behaviour::*;
use throng::*;

use crate::common::{always, empty_grid, sidewalk};
use crate::mischief::Mischief;
use crate::support::Host;
use crate::support::executors::Ordered;

#[test]
fn a_bad_order_is_refused_by_its_field_and_changes_nothing() {
    let mut host = empty_grid();
    let stub = host.person(30.0);
    let give = |task| Order::Give { stub, task, urgency: Urgency::Errand };
    let stimulus = |change: fn(&mut Stimulus)| {
        let mut stimulus = Stimulus::new(StimulusKind::HORN, sidewalk(0.0));
        change(&mut stimulus);
        Order::Stimulate(stimulus)
    };
    let watch = Task::new(TaskKind::Watch);
    let hash = host.world.state_hash();
    for (order, field) in [
        (give(watch.at([f64::NAN; 3])), "task.point"),
        (give(watch.lasting(-1.0)), "task.seconds"),
        (give(watch.paced(9.0)), "task.pace"),
        (give(Task::new(TaskKind::PullOver)), "task.kind"),
        (give(Task::new(TaskKind::WaitToCross)), "task.kind"),
        (give(Task::new(TaskKind::Accompany(stub))), "task.kind"),
        (give(Task::new(TaskKind::UseWorkPoint(city::WorkPointId::from_bits(7)))), "task.kind"),
        (stimulus(|stimulus| stimulus.position[1] = f64::INFINITY), "stimulus.position"),
        (stimulus(|stimulus| stimulus.radius_m = f32::NAN), "stimulus.radius_m"),
        (stimulus(|stimulus| stimulus.seconds = -1.0), "stimulus.seconds"),
        (Order::Suppress { stub: Handle::NULL, suppressed: true }, "stub"),
        (Order::Relate { stub, other: Handle::NULL, relationship: Relationship::Enemy }, "other"),
    ] {
        assert_eq!(host.world.submit(Command::Behaviour(order)).unwrap_err().field, field);
    }
    assert_eq!(host.world.state_hash(), hash);
}

#[test]
fn bad_settings_are_refused_by_their_field() {
    let mut host = empty_grid();
    let mut refused = |change: fn(&mut Settings)| {
        let mut settings = Settings::default();
        change(&mut settings);
        host.world.set_behaviour(settings).unwrap_err().field
    };
    assert_eq!(refused(|settings| settings.turns = 0), "turns");
    assert_eq!(refused(|settings| settings.contagion = 1.0), "contagion");
    assert_eq!(
        refused(|settings| settings.responses[0].weights.enemy = f32::NAN),
        "responses.weights"
    );
    assert_eq!(refused(|settings| settings.responses[0].seconds = [2.0, 1.0]), "responses.seconds");
    assert_eq!(
        refused(|settings| settings.responses[0] = always(StimulusKind::HORN, TaskKind::PullOver)),
        "responses.task"
    );
    assert_eq!(host.world.behaviour(), &Settings::default());
}

/// Plays a seed, with pauses and a reset, and gives the host and the tasks that were taken.
fn play(seed: u64, steps: u32, prepare: impl FnOnce(&mut Host)) -> (Host, usize) {
    let mut host = Host::on_grid(|config| {
        (config.seed, config.budgets) = (seed, Budgets::totals(0, 1500, 10));
        config.ranges.grow_to_budget = true;
    });
    host.dt = 0.1;
    prepare(&mut host);
    let (mut mischief, mut taken) = (Mischief::new(seed, &mut host.world), 0);
    for step in 0..steps {
        host.gates = if step % 50 > 45 { Gates::PAUSED } else { Gates::empty() };
        for _ in 0..6 {
            let command = mischief.command(&host.world);
            let Command::Behaviour(Order::Give { stub, task, urgency }) = command else {
                _ = host.world.submit(command);
                continue;
            };
            let is_there = host.world.tasks(stub).any(|old| {
                (old.task, old.urgency, old.cause) == (task, urgency, Cause::Order)
                    && !old.state.has_ended()
            });
            taken += usize::from(host.world.submit(command).is_ok() && !is_there);
        }
        if step == 150 {
            host.submit(Command::Reset);
        }
        host.step();
    }
    (host, taken)
}

#[test]
fn under_a_hostile_host_every_task_ends_once_and_everything_is_given_back() {
    for seed in 0..4 {
        let (mut host, taken) = play(seed, 290, |host| {
            if seed % 2 == 1 {
                host.tune(|settings| {
                    (settings.minds, settings.turns, settings.search_steps) = (60, 8, 8)
                });
            }
        });
        let is_end = |event: &&Event| matches!(event.kind, EventKind::Behaviour(Notice::Task { state, is_given: true, .. }) if state.has_ended());
        host.submit(Command::Shutdown);
        host.run(3.0);
        let ends = host.log.iter().filter(is_end).count();
        assert!(taken > 50 && ends == taken, "{taken} taken, {ends} ended");
        let left = host.thinking();
        assert_eq!([left.minds, left.routes, left.stimuli, left.percepts], [0; 4]);
    }
}

#[test]
fn the_hash_and_the_events_are_the_same_on_any_executor_and_simd_level() {
    let (first, _) = play(9, 100, |host| host.configure(|config| config.simd = Simd::Scalar));
    assert!(first.thinking().minds > 20);
    for executor in Ordered::all() {
        let (host, _) = play(9, 100, |host| host.world.set_executor(executor.clone()));
        assert_eq!(host.world.state_hash(), first.world.state_hash(), "{}", executor.name);
        assert_eq!(host.log, first.log);
    }
}

#[test]
fn every_order_shows_in_the_hash() {
    let mut host = empty_grid();
    let stub = host.person(30.0);
    for order in [
        Order::Stimulate(Stimulus::new(StimulusKind::HORN, sidewalk(0.0))),
        Order::Report { stub, reported: true },
        Order::Suppress { stub, suppressed: true },
        Order::Relate { stub, other: stub, relationship: Relationship::Enemy },
        Order::Give { stub, task: Task::new(TaskKind::Cower), urgency: Urgency::Alarm },
        Order::Cancel { stub, tree: Tree::Primary, urgency: Urgency::Alarm },
    ] {
        let hash = host.world.state_hash();
        host.order(order);
        assert_ne!(host.world.state_hash(), hash, "{order:?}");
    }
}
