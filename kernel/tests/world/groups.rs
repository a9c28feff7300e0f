//! Many observers in one place, and the pace and scope of a fill among several.

use throng::*;

use crate::support::pops::PopWatch;
use crate::support::*;

/// Forty observers within 50 m, who all face east, so that much near them is unseen.
fn gathering() -> Host {
    let mut host = Host::on_grid(|config| config.ranges.dots_m = PerKind::both(450.0));
    let at = |index: u32| [8.0 + 1.2 * f64::from(index), 7.0, 1.7];
    host.observers = (0..40).map(|index| Observer::new(at(index), [1.0, 0.0, 0.0])).collect();
    host.filled()
}

#[test]
fn a_gathering_that_moves_and_breaks_up_sees_no_pops() {
    let (mut host, mut watch) = (gathering(), PopWatch::default());
    host.dt = 0.05;
    for (observer, index) in host.observers.iter_mut().zip(0_u8..) {
        observer.velocity = [10.0 + f32::from(index) / 4.0, 0.0, 0.0];
    }
    watch.run(&mut host, 12.0);
    assert!(watch.hand_offs_seen > 50);
}

#[test]
fn an_actor_in_a_gathering_is_judged_by_the_nearest_observer() {
    let mut host = gathering();
    host.configure(|config| (config.actors.full_m, config.actors.crowd_m) = (50.0, 80.0));
    host.run(2.0);
    let (frame, mut judged) = (host.world.frame(), 0);
    for actor in frame.actors().iter().filter(|actor| actor.tier != ActorTier::Occupant) {
        let distances = host.observers.iter().map(|it| level_distance(it.eye, actor.position));
        if distances.fold(f64::MAX, f64::min) < 47.0 {
            assert_eq!(actor.tier, ActorTier::Full);
            judged += 1;
        }
    }
    assert!(judged > 3);
}

#[test]
fn a_cut_is_spread_over_steps_unless_the_screen_is_faded() {
    let max_spawned = |gates: Gates| {
        let mut host = Host::on_grid(|config| {
            (config.budgets, config.ranges.stubs_m) =
                (Budgets::totals(20_000, 8000, 0), PerKind::both(600.0))
        });
        host.move_to(-800.0, -793.0);
        host = host.filled();
        host.move_to(800.0, 807.0);
        (host.observers[0].cut, host.gates) = (true, gates);
        let (mut frames, mut max) = (0, 0);
        while host.step().stats().filling {
            (frames, max) = (frames + 1, max.max(host.stats().spawned));
            assert!(frames < 30 && host.count_between(Kind::Person, 0.0, 60.0) > 10.0);
        }
        let expected = host.expected_between(Kind::Person, 0.0, 400.0);
        assert_near(host.count_between(Kind::Person, 0.0, 400.0), expected, 0.08);
        max
    };
    assert!(2 * max_spawned(Gates::empty()) < max_spawned(Gates::SCREEN_FADED));
}

#[test]
fn one_cut_among_many_observers_fills_its_place_and_pops_nothing_for_the_others() {
    let mut host = Host::on_grid(|config| config.ranges.dots_m = PerKind::both(300.0));
    let at = |index: u32| [-1200.0 + 400.0 * f64::from(index), -1193.0, 1.7];
    host.observers = (0..6).map(|index| Observer::new(at(index), [1.0, 0.0, 0.0])).collect();
    host.observers.iter_mut().for_each(|observer| observer.view_m = 300.0);
    host = host.filled();
    let mut watch = PopWatch::default();
    watch.step(&mut host, 1..);
    host.move_to(0.0, 907.0);
    host.observers[0].cut = true;
    (0..30).for_each(|_| watch.step(&mut host, 1..));
    assert!(!host.stats().filling);
    for kind in Kind::ON_LANES {
        let expected = host.expected_between(kind, 0.0, 280.0);
        assert_near(host.count_between(kind, 0.0, 280.0), expected, 0.12);
    }
}
