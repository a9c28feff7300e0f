//! Perception, decisions, the thinking budget and panic.

use throng::behaviour::*;
use throng::*;

use crate::common::{always, empty_grid, promenade, sidewalk};
use crate::support::Host;

const BELL: StimulusKind = StimulusKind::host(1);
const MIDDLE: [f64; 3] = [0.0; 3];

fn noticed(host: &Host, stub: Handle) -> usize {
    let is_notice =
        |event: &&Event| matches!(event.kind, EventKind::Behaviour(Notice::Noticed { .. }));
    host.log.iter().filter(|event| event.stub == stub).filter(is_notice).count()
}

#[test]
fn a_stimulus_reaches_those_within_its_radius_but_its_source_and_the_task_remembers_it() {
    let mut host = empty_grid();
    host.tune(|settings| settings.responses = vec![always(BELL, TaskKind::Cower)]);
    let [source, near, _far] = [30.0, 40.0, 60.0].map(|x| host.person(x));
    let mut bell = Stimulus::new(BELL, sidewalk(30.0));
    bell.source = source;
    host.order(Order::Stimulate(bell));
    host.step();
    assert_eq!((host.thinking().perceived, host.thinking().minds), (1, 0), "it only produces");
    host.run(2.5);
    assert_eq!(host.doing(TaskKind::Cower), [near]);
    let Cause::Event(cause) = host.task(near, TaskKind::Cower).unwrap().cause else { panic!() };
    assert_eq!((cause.kind, cause.source, cause.event), (BELL, source, 1));
    assert!((cause.strength - 0.5).abs() < 0.05);
}

#[test]
fn every_built_in_stimulus_has_its_usual_reactions() {
    use TaskKind::{Cower, Flee, Glance, Watch};
    for (kind, reactions) in [
        (StimulusKind::GUNSHOT, &[Flee, Cower, Watch][..]),
        (StimulusKind::COLLISION, &[Watch, Glance]),
        (StimulusKind::HORN, &[Glance]),
        (StimulusKind::CORPSE, &[Watch, Glance]),
    ] {
        let mut host = promenade();
        host.stimulate(kind, MIDDLE);
        host.run(2.0);
        assert!(reactions.iter().all(|&task| !host.doing(task).is_empty()), "{kind:?}");
        assert!(!host.log.iter().any(|event| matches!(event.kind, EventKind::Behaviour(_))));
    }
}

#[test]
fn a_lasting_stimulus_is_noticed_by_newcomers_and_only_once() {
    let mut host = empty_grid();
    host.tune(|settings| settings.responses.clear());
    host.stimulate(StimulusKind::CORPSE, sidewalk(50.0));
    host.run(10.0);
    let stub = host.person(52.0);
    host.order(Order::Report { stub, reported: true });
    host.give(stub, Task::new(TaskKind::Watch), Urgency::Errand);
    host.run(55.0);
    assert_eq!((noticed(&host, stub), host.thinking().stimuli), (1, 0));
}

#[test]
fn decisions_go_by_personality_and_doing_nothing_is_one() {
    let mut host = promenade();
    let mut cower = always(BELL, TaskKind::Cower);
    (cower.weights.base, cower.weights.timidity) = (-0.5, 1.0);
    host.tune(|settings| settings.responses = vec![cower]);
    let around: Vec<Handle> = host.world.stubs_within(MIDDLE, 18.0).collect();
    host.stimulate(BELL, MIDDLE);
    let mut ignored = 0;
    host.watch(3.5, |host| ignored += host.thinking().ignored);
    assert!(around.len() > 15 && ignored > 5);
    for stub in around {
        let is_timid = host.world.personality(stub).unwrap().timidity > 0.5;
        assert_eq!(host.task(stub, TaskKind::Cower).is_some(), is_timid);
    }
}

#[test]
fn decisions_go_by_relationship() {
    let mut host = empty_grid();
    let (mut watch, mut flee) = (always(BELL, TaskKind::Watch), always(BELL, TaskKind::Flee));
    (watch.weights.base, watch.weights.friend) = (0.0, 1.0);
    (flee.weights.base, flee.weights.enemy) = (0.0, 1.0);
    host.tune(|settings| settings.responses = vec![watch, flee]);
    let [other, friend, enemy, _stranger, companion] =
        [50.0, 45.0, 40.0, 55.0, 52.0].map(|x| host.person(x));
    host.order(Order::Relate { stub: friend, other, relationship: Relationship::Friend });
    host.order(Order::Relate { stub: enemy, other, relationship: Relationship::Enemy });
    host.give(companion, Task::new(TaskKind::Accompany(other)), Urgency::Habit);
    let mut bell = Stimulus::new(BELL, sidewalk(50.0));
    bell.source = other;
    host.order(Order::Stimulate(bell));
    host.run(2.5);
    let mut watching = host.doing(TaskKind::Watch);
    watching.sort();
    assert_eq!((watching, host.doing(TaskKind::Flee)), (vec![friend, companion], vec![enemy]));
}

#[test]
fn decisions_go_by_alertness_which_wears_off() {
    let mut host = empty_grid();
    let mut cower = always(BELL, TaskKind::Cower);
    (cower.weights.base, cower.weights.alertness, cower.seconds) = (-0.3, 1.0, [2.0; 2]);
    host.tune(|settings| settings.responses = vec![cower]);
    let stub = host.person(50.0);
    let reactions = [0.0, 0.0, 40.0].map(|calm_seconds| {
        host.run(calm_seconds);
        host.stimulate(BELL, host.stub(stub).position);
        host.run(1.5);
        host.doing(TaskKind::Cower).len()
    });
    assert_eq!(reactions, [0, 1, 0]);
}

#[test]
fn a_suppressed_stub_perceives_but_neither_decides_nor_acts() {
    let mut host = empty_grid();
    host.tune(|settings| settings.responses = vec![always(BELL, TaskKind::Cower)]);
    let [stub, other] = [50.0, 51.0].map(|x| host.person(x));
    host.give(stub, Task::new(TaskKind::Watch), Urgency::Errand);
    host.order(Order::Report { stub, reported: true });
    host.order(Order::Suppress { stub, suppressed: true });
    host.stimulate(BELL, sidewalk(50.0));
    host.run(1.5);
    assert_eq!((noticed(&host, stub), host.world.nearby(stub)), (1, &[other][..]));
    assert_eq!(host.state(stub, TaskKind::Watch), Some(TaskState::Pending));
    assert!(host.task(stub, TaskKind::Cower).is_none() && host.stub(stub).speed_mps > 0.5);
    host.order(Order::Suppress { stub, suppressed: false });
    host.step();
    assert_eq!(host.state(stub, TaskKind::Watch), Some(TaskState::Active));
}

#[test]
fn the_nearby_list_is_the_nearest_six() {
    let mut host = promenade();
    let neighbours =
        |&stub: &Handle| host.world.stubs_within(host.stub(stub).position, 6.0).count();
    let stub = host.world.stubs_within(MIDDLE, 50.0).max_by_key(neighbours).unwrap();
    host.tune(|settings| settings.full_update = true);
    host.order(Order::Report { stub, reported: true });
    host.step();
    let own = host.stub(stub).position;
    let mut all: Vec<Handle> = host.world.stubs().map(|other| other.handle).collect();
    all.retain(|&other| other != stub && host.distance(other, own) < 6.0);
    all.sort_by(|&a, &b| host.distance(a, own).total_cmp(&host.distance(b, own)));
    assert!(all.len() > 6);
    assert_eq!(host.world.nearby(stub), &all[..6]);
}

#[test]
fn thinking_keeps_to_its_budget_serves_the_important_first_and_starves_nobody() {
    let mut host = promenade();
    let mut cower = always(StimulusKind::GUNSHOT, TaskKind::Cower);
    cower.seconds = [60.0; 2];
    // From here nobody is near enough to be important.
    host.move_to(0.0, 150.0);
    host.run(1.0);
    host.tune(|settings| {
        (settings.responses, settings.decisions, settings.turns) = (vec![cower], 2, 6)
    });
    let hero = host.place(Kind::Person, Priority::Story, [70.0, 0.0, 0.0]);
    host.stimulate(StimulusKind::GUNSHOT, MIDDLE);
    let heard = host.step().thinking().perceived as usize;
    let check = |host: &Host| assert!(host.thinking().decisions <= 2 && host.thinking().turns <= 6);
    host.watch(3.2, check);
    let early = host.doing(TaskKind::Cower);
    assert!(early.contains(&hero) && early.len() < heard / 2, "{} of {heard}", early.len());
    host.watch(20.0, check);
    assert!(host.held_back.contains(HeldBack::THINKING));
    assert!(host.doing(TaskKind::Cower).len() > heard * 9 / 10);

    host.tune(|settings| settings.full_update = true);
    host.run(0.2);
    assert!(host.thinking().turns >= host.thinking().minds && host.thinking().turns > 100);
}

#[test]
fn a_full_pool_of_minds_is_reported_and_refuses_orders() {
    let mut host = promenade();
    host.tune(|settings| settings.minds = 10);
    host.stimulate(StimulusKind::GUNSHOT, MIDDLE);
    let mut missed = 0;
    host.watch(3.0, |host| missed += host.thinking().missed);
    assert!(missed > 50 && host.thinking().minds == 10);
    let stub = host.world.stubs_within([150.0, 0.0, 0.0], 20.0).next().unwrap();
    let refused = host.world.submit(Command::Behaviour(Order::Report { stub, reported: true }));
    assert_eq!(refused.unwrap_err().field, "minds");
}

#[test]
fn people_flee_outward_and_panic_spreads_beyond_earshot_and_dies_down() {
    let mut host = promenade();
    host.stimulate(StimulusKind::GUNSHOT, MIDDLE);
    host.run(3.0);
    let fleeing = host.doing(TaskKind::Flee);
    let mean_m = |host: &Host| {
        fleeing.iter().map(|&stub| host.distance(stub, MIDDLE)).sum::<f64>() / fleeing.len() as f64
    };
    let before_m = mean_m(&host);
    host.run(8.0);
    assert!(mean_m(&host) > before_m + 16.0, "{before_m} to {}", mean_m(&host));
    let has_caught_it = |&stub: &Handle| {
        let cause = host.task(stub, TaskKind::Flee).unwrap().cause;
        matches!(cause, Cause::Event(percept) if percept.kind == StimulusKind::PANIC)
            && host.distance(stub, MIDDLE) > 100.0
    };
    assert!(host.doing(TaskKind::Flee).iter().any(has_caught_it));
    host.run(109.0);
    assert!([TaskKind::Flee, TaskKind::Cower].iter().all(|&task| host.doing(task).is_empty()));
    host.run(60.0);
    assert_eq!((host.thinking().minds, host.thinking().percepts), (0, 0));
}

#[test]
fn a_witness_who_fled_walks_back_unless_the_settings_say_not() {
    for chance in [0.0, 1.0] {
        let mut host = empty_grid();
        let mut flee = always(BELL, TaskKind::Flee);
        flee.seconds = [10.0; 2];
        host.tune(|settings| (settings.responses, settings.return_chance) = (vec![flee], chance));
        let stub = host.person(30.0);
        host.stimulate(BELL, sidewalk(24.0));
        host.run(12.0);
        assert!(host.distance(stub, sidewalk(30.0)) > 25.0);
        let mut is_back = false;
        host.watch(30.0, |host| is_back |= host.distance(stub, sidewalk(30.0)) < 3.0);
        assert_eq!(is_back, chance == 1.0, "{:?}", host.stub(stub));
    }
}
