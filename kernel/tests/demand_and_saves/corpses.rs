//! Corpses and their three rings.

use throng::*;

use crate::host_with;
use crate::support::pops::PopWatch;
use crate::support::{Host, deserted};

/// Corpses on the onlooker's sidewalk, so far ahead of it.
fn killed<const N: usize>(host: &mut Host, distances_m: [f64; N]) -> [Handle; N] {
    let stubs =
        distances_m.map(|m| host.place(Kind::Person, Priority::Quest, [40.0 + m, 7.0, 0.0]));
    stubs.into_iter().for_each(|stub| _ = host.submit(Command::Kill { stub }));
    stubs
}

fn are_left<const N: usize>(host: &Host, stubs: [Handle; N]) -> [bool; N] {
    stubs.map(|stub| host.retirement(stub).is_none())
}

#[test]
fn the_outer_ring_is_forced_the_middle_goes_when_unseen_and_the_inner_is_kept() {
    let (mut host, mut watch) = (host_with(deserted, |_| {}), PopWatch::default());
    let corpses = killed(&mut host, [20.0, -20.0, 130.0, -80.0, 200.0, -200.0]);
    let lying = host.stub(corpses[0]).position;
    watch.run(&mut host, 30.0);
    assert_eq!(are_left(&host, corpses), [true, true, true, false, false, false]);
    assert_eq!((host.retirement(corpses[4]), watch.fades_seen), (Some(Reason::Dead), 1));
    assert_eq!(
        (host.stub(corpses[0]).position, host.stub(corpses[0]).activity),
        (lying, Activity::Dead)
    );
    let revival = Command::SetControl { stub: corpses[0], control: Control::Throng };
    assert_eq!(host.world.submit(revival).unwrap_err().problem, Problem::NotApplicable);
}

#[test]
fn over_the_threshold_with_a_full_budget_the_farthest_unseen_goes_and_then_the_farthest_seen() {
    let mut host = host_with(deserted, |_| {});
    host.configure(|config| config.corpses.threshold = 2);
    let corpses = killed(&mut host, [20.0, 125.0, 140.0, -15.0, -28.0]);
    let mut watch = PopWatch::default();
    watch.run(&mut host, 3.0);
    assert_eq!(are_left(&host, corpses), [true; 5]);
    host.configure(|config| config.budgets.stubs.people = 2);
    host.log.clear();
    watch.run(&mut host, 6.0);
    let gone = host.log.iter().filter(|event| matches!(event.kind, EventKind::StubRetired { .. }));
    assert_eq!(
        gone.map(|event| event.stub).collect::<Vec<_>>(),
        [corpses[4], corpses[3], corpses[2]]
    );
}

#[test]
fn the_threshold_takes_none_in_a_check_that_the_rings_took_one_in_and_none_that_is_pinned() {
    let mut host = host_with(deserted, |_| {});
    host.run(1.0 - host.world.frame().time_seconds().fract() + 0.1);
    let corpses = killed(&mut host, [-10.0, -15.0, -28.0, -200.0]);
    host.submit(Command::Pin { stub: corpses[2], pinned: true });
    host.configure(|config| (config.corpses.threshold, config.budgets.stubs.people) = (1, 2));
    host.run(1.0);
    assert_eq!(are_left(&host, corpses), [true, true, true, false]);
    host.run(1.0);
    assert_eq!(are_left(&host, corpses), [true, false, true, false]);
}
