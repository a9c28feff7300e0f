//! Props: the verdict, and the scheduler that acts on it.

use throng::demand::PropForm::{Dummy, Real};
use throng::demand::*;
use throng::*;

use crate::support::{Host, deserted};
use crate::town::CRATE;
use crate::{host_with, order};

/// Crates 10, 20 and so on to 60 m behind the onlooker, whose ids are those distances.
fn yard(budget: u32) -> Host {
    host_with(deserted, |demand| {
        let prop = |m: u64| Prop::new(m, [40.5 - m as f64, 7.0, 1.7], CRATE);
        (demand.props, demand.budgets.real_props) =
            ((1..=6).map(|n| prop(10 * n)).collect(), budget);
    })
}

/// Converts whatever is asked for, for a second, and gives the real ones.
fn settle(host: &mut Host) -> Vec<u64> {
    let ids = || (1..=6).map(|n| 10 * n);
    for _ in 0..10 {
        for prop in ids() {
            let PropFacts { pending: Some(_), serial, .. } = host.world.prop(prop) else {
                continue;
            };
            order(host, Order::ResolveProp { prop, serial, is_converted: true });
        }
        host.step();
    }
    ids().filter(|&prop| host.world.prop(prop).form == Some(Real)).collect()
}

#[test]
fn the_verdict_gives_the_first_reason_that_applies_in_a_fixed_order() {
    let mut facts = PropFacts::default();
    facts.blockers = Blockers::all() | Blockers::host(3).unwrap();
    facts.pending = Some(Dummy);
    assert_eq!(facts.verdict(Real), Verdict::InvalidAction);
    facts.form = Some(Dummy);
    assert_eq!(facts.verdict(Real), Verdict::NoRepresentation);
    facts.representation = Some(Real);
    assert_eq!(facts.verdict(Real), Verdict::Pending);
    facts.pending = None;
    assert_eq!([Real, Dummy].map(|to| facts.verdict(to)), [Verdict::Mismatch; 2]);
    let reasons = |from, to| {
        let (mut facts, mut names) = (facts, Vec::new());
        (facts.form, facts.representation) = (Some(from), Some(from));
        assert_eq!(facts.verdict(from), Verdict::AlreadySo);
        while let Verdict::Blocked(blocker) = facts.verdict(to) {
            names.push(blocker.iter_names().next().map_or("own", |(name, _)| name));
            facts.blockers.remove(blocker);
        }
        assert_eq!(facts.verdict(to), Verdict::Allowed);
        names.join(" ")
    };
    assert_eq!(
        reasons(Dummy, Real),
        "MISSING_METADATA LIFECYCLE STREAMING ASSET_NOT_READY UNSAFE_TO_MAKE_REAL INVALID_INTERIOR \
         NETWORK REPLAY HOST_POLICY own"
    );
    assert_eq!(
        reasons(Real, Dummy),
        "MISSING_METADATA LIFECYCLE STREAMING NO_LINKED_DUMMY INVALID_INTERIOR PINNED_REAL VISIBLE \
         SCOPED DAMAGED NEEDED_BY_SCRIPT OWNED NETWORK REPLAY HELD SEEN_REMOTELY TEMPORARY HOST_POLICY own"
    );
}

#[test]
fn the_nearest_props_are_real_within_the_budget_and_with_hysteresis() {
    assert_eq!(settle(&mut yard(2)), [10, 20]);
    let mut host = yard(6);
    assert_eq!(settle(&mut host), [10, 20, 30]);
    host.move_to(45.0, 7.0);
    assert_eq!(settle(&mut host), [10, 20, 30]);
    host.move_to(60.0, 7.0);
    assert_eq!(settle(&mut host), [10]);
}

#[test]
fn a_pending_request_is_kept_and_only_its_own_serial_resolves_it() {
    let mut host = yard(1);
    let serial = host.world.prop(10).serial;
    host.move_to(200.0, 7.0);
    host.run(20.0);
    let is_request =
        |event: &&Event| matches!(event.kind, EventKind::Demand(Notice::ConvertProp { .. }));
    assert_eq!(
        (host.log.iter().filter(is_request).count(), host.world.prop(10).pending),
        (1, Some(Real))
    );
    let resolve =
        |serial| Command::Demand(Order::ResolveProp { prop: 10, serial, is_converted: true });
    let replies =
        [serial + 1, serial, serial].map(|serial| host.world.submit(resolve(serial)).is_ok());
    assert_eq!(replies, [false, true, false]);
    assert_eq!(settle(&mut host), []);
}

#[test]
fn blockers_volumes_and_mismatches_outweigh_distance() {
    let mut host = yard(6);
    settle(&mut host);
    order(&mut host, Order::SetPropBlockers { prop: 10, blockers: Blockers::HELD });
    order(&mut host, Order::ReportProp { prop: 20, representation: Some(Dummy) });
    order(&mut host, Order::SetPropBlockers { prop: 40, blockers: Blockers::NEEDED_BY_SCRIPT });
    order(&mut host, Order::AddVolume(Volume::new(1, Effect::ForceReal, [-20.0, 7.0, 0.0], 3.0)));
    host.move_to(300.0, 7.0);
    assert_eq!(settle(&mut host), [10, 20, 40, 60]);
    order(&mut host, Order::RemoveVolume { id: 1 });
    assert_eq!(settle(&mut host), [10, 20, 40]);
}

#[test]
fn a_prop_in_close_view_stays_real() {
    let mut host = yard(6);
    settle(&mut host);
    host.move_to(90.0, 7.0);
    host.observers[0].facing = [-1.0, 0.0, 0.0];
    assert_eq!(settle(&mut host), [10, 20, 30]);
    assert_eq!(host.world.prop(10).verdict(Dummy), Verdict::Blocked(Blockers::VISIBLE));
}
