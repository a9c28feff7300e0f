//! What shapes the crowd: zones, volumes, archetypes, closures and the order of culling.

use throng::city::LaneKind;
use throng::demand::*;
use throng::*;

use crate::support::cities::{add, bake, grid_plan};
use crate::support::pops::PopWatch;
use crate::support::{Host, assert_near, config, deserted, level_distance, no_occupants};
use crate::town::{VENDOR, WALKER};
use crate::{host_with, order, visit};

const BEHIND: [f64; 3] = [-100.0, 0.0, 0.0];

fn people_within(host: &Host, centre: [f64; 3], radius_m: f64) -> f64 {
    let people = host.members(Kind::Person).into_iter();
    people.filter(|it| level_distance(it.0, centre) < radius_m).map(|it| it.1).sum()
}

/// A grid whose east is zone 1.
fn two_zones(change: impl FnOnce(&mut Demand)) -> Host {
    let mut plan = grid_plan(3, [0.0; 2]);
    plan.zones.push(city::Zone::new("east", PerKind::both(1.0)));
    plan.lanes.iter_mut().for_each(|lane| lane.zone = u16::from(lane.points[0][0] > 50.0));
    let (mut host, mut demand) =
        (Host::new(&bake(&plan), config(no_occupants)), crate::town::archetypes());
    change(&mut demand);
    host.world.set_demand(demand).unwrap();
    host.dt = 0.1;
    host.filled()
}

#[test]
fn a_zone_has_its_own_density_curve_and_mix() {
    let mut rules = ZoneRules::new(1);
    (rules.density.people, rules.mix) = (2.0, vec![(VENDOR, 3.0), (WALKER, 1.0)]);
    rules.hourly.people[13] = 0.1;
    let mut host = two_zones(|demand| demand.zones = vec![rules]);
    let ratio = |host: &Host| {
        people_within(host, [200.0, 200.0, 0.0], 95.0)
            / people_within(host, [-200.0, 200.0, 0.0], 95.0)
    };
    assert_near(ratio(&host), 2.0, 0.25);
    let vendors = |xs: std::ops::Range<f64>| {
        let there = || {
            host.world.stubs().filter(|it| it.kind == Kind::Person && xs.contains(&it.position[0]))
        };
        there().filter(|stub| stub.archetype == VENDOR).count() as f64 / there().count() as f64
    };
    assert!(vendors(-300.0..0.0) == 0.0 && (0.55..0.8).contains(&vendors(110.0..300.0)));
    // Those near and in view must stay, and nobody goes in their place. More make a steadier count.
    host.configure(|config| config.density.per_km.people *= 3.0);
    host.run(20.0);
    let east = |host: &Host| people_within(host, [200.0, 200.0, 0.0], 95.0);
    let before = east(&host);
    host.submit(Command::SetHour { hour: 13.0 });
    host.run(2.0);
    assert_near(ratio(&host), 0.2, 0.5);
    assert_near(east(&host) / before, 0.1, 0.25);
}

#[test]
fn a_crowd_that_must_stay_in_view_does_not_empty_the_rest_of_its_cell() {
    let mut host = two_zones(|_| {});
    host.configure(|config| config.density.per_km.people = 300.0);
    host.move_to(128.0, 107.0);
    host.observers[0].cut = true;
    host = host.filled();
    let behind = |host: &Host| people_within(host, [60.0, 160.0, 0.0], 58.0);
    let before = behind(&host);
    host.configure(|config| config.density.per_km.people = 60.0);
    for _ in 0..3 {
        host.run(2.0);
        assert_near(behind(&host) / before, 0.2, 0.25);
    }
}

#[test]
fn a_volume_scales_the_crowd_until_its_time_is_up() {
    let mut host = host_with(no_occupants, |_| {});
    let usual = people_within(&host, BEHIND, 70.0);
    let mut volume = Volume::new(1, Effect::Scale(PerKind::new(4.0, 1.0)), BEHIND, 100.0);
    volume.seconds = 3.0;
    order(&mut host, Order::AddVolume(volume));
    host.run(2.0);
    assert_near(people_within(&host, BEHIND, 70.0), 4.0 * usual, 0.3);
    host.run(3.0);
    assert!(people_within(&host, BEHIND, 70.0) < 1.8 * usual);
}

#[test]
fn nobody_appears_in_a_forbidding_volume() {
    let mut host = host_with(deserted, |_| {});
    order(&mut host, Order::AddVolume(Volume::new(1, Effect::Forbid, BEHIND, 70.0)));
    host.configure(|config| config.density.per_km.people = 100.0);
    host.run(1.0);
    assert!(
        people_within(&host, BEHIND, 67.0) == 0.0 && people_within(&host, BEHIND, 110.0) > 30.0
    );
}

#[test]
fn a_clearing_volume_empties_its_streets_without_a_pop() {
    let (mut host, mut watch) = (host_with(no_occupants, |_| {}), PopWatch::default());
    let (near, far) = ([60.0, 0.0, 0.0], [400.0, 0.0, 0.0]);
    for (id, centre) in (0..).zip([BEHIND, near, far]) {
        assert!(people_within(&host, centre, 45.0) > 3.0);
        order(&mut host, Order::AddVolume(Volume::new(id, Effect::Clear, centre, 80.0)));
    }
    watch.run(&mut host, 2.0);
    assert_eq!([BEHIND, far].map(|centre| people_within(&host, centre, 45.0)), [0.0; 2]);
    assert!(host.world.stubs_within([80.0, 0.0, 0.0], 30.0).count() > 0 && watch.fades_seen > 10);
}

#[test]
fn protection_spares_stubs_from_distance_but_not_from_hard_pressure_which_spares_higher_classes() {
    let mut host = host_with(no_occupants, |demand| {
        demand.scenarios = vec![Scenario::new(Spot::new([-360.0, -393.0, 0.0]), WALKER)]
    });
    order(&mut host, Order::AddVolume(Volume::new(1, Effect::Protect, BEHIND, 120.0)));
    let is_walker = |&stub: &Handle| host.stub(stub).kind == Kind::Person;
    let inside: Vec<_> = host.world.stubs_within(BEHIND, 60.0).filter(is_walker).collect();
    let outside: Vec<_> =
        host.world.stubs_within([200.0, 0.0, 0.0], 60.0).filter(is_walker).collect();
    let left = |host: &Host, stubs: &[Handle]| {
        stubs.iter().filter(|&&it| host.retirement(it).is_none()).count()
    };
    visit(&mut host, -400.0, -393.0);
    assert!(inside.len() > 5 && outside.len() > 5);
    assert_eq!([left(&host, &inside), left(&host, &outside)], [inside.len(), 0]);
    let user = host.world.scenario_users().next().unwrap().1;
    host.configure(|config| config.budgets.stubs.people = 10);
    host.run(15.0);
    assert_eq!([left(&host, &inside), left(&host, &[user])], [0, 1]);
}

#[test]
fn a_protected_zone_keeps_its_stubs() {
    let mut rules = ZoneRules::new(1);
    rules.is_protected = true;
    let mut host = two_zones(|demand| demand.zones = vec![rules]);
    let is_walker = |&stub: &Handle| host.stub(stub).kind == Kind::Person;
    let indoors: Vec<_> =
        host.world.stubs_within([200.0, 0.0, 0.0], 60.0).filter(is_walker).collect();
    visit(&mut host, -300.0, -293.0);
    assert!(indoors.len() > 5 && indoors.iter().all(|&stub| host.retirement(stub).is_none()));
}

fn eight_types(demand: &mut Demand) {
    demand.archetypes = vec![Archetype::new("", ArchetypeKind::Person, 1.0); 8];
}

#[test]
fn spawns_use_only_loaded_archetypes_and_report_the_most_wanted_of_the_rest() {
    let mut host = host_with(no_occupants, |demand| {
        eight_types(demand);
        (demand.archetypes[2].is_loaded, demand.archetypes[5].is_loaded) = (false, false);
        demand.archetypes[5].weight = 4.0;
    });
    let has = |host: &Host, archetype| host.world.stubs().any(|stub| stub.archetype == archetype);
    assert!(!has(&host, 2) && !has(&host, 5) && has(&host, 7));
    assert_eq!(host.world.archetypes_to_load(), [5, 2]);
    order(&mut host, Order::SetArchetypeLoaded { archetype: 5, loaded: true });
    host.run(20.0);
    assert!(has(&host, 5) && host.world.archetypes_to_load() == [2]);
}

#[test]
fn look_alikes_do_not_appear_close_together() {
    let alike = |host: Host| {
        let people: Vec<_> = host.world.stubs().filter(|stub| stub.kind == Kind::Person).collect();
        let pairs =
            people.iter().enumerate().flat_map(|(at, a)| people[..at].iter().map(move |b| (a, b)));
        pairs
            .filter(|(a, b)| {
                a.archetype == b.archetype && level_distance(a.position, b.position) < 4.0
            })
            .count()
    };
    let dense =
        |config: &mut Config| (config.density.per_km.people, config.archetypes.people) = (150.0, 8);
    let by_chance = alike(host_with(dense, |demand| demand.archetypes.clear()));
    let with_care = alike(host_with(dense, eight_types));
    assert!(by_chance > 20 && with_care * 5 < by_chance, "{with_care} against {by_chance}");
}

#[test]
fn closing_a_lane_changes_nobody_at_once_and_then_turns_them_or_retires_the_trapped() {
    let mut plan = city::CityPlan::default();
    for y in [0.0, 200.0] {
        add(&mut plan, LaneKind::Road, &[[-400.0, y], [-300.0, y]]);
        add(&mut plan, LaneKind::Road, &[[-300.0, y], [-200.0, y]]).busyness = 100.0;
    }
    add(&mut plan, LaneKind::Road, &[[-300.0, 0.0], [-280.0, -5.0], [100.0, -100.0]]);
    let mut host = Host::new(&bake(&plan), config(deserted));
    host.configure(|config| config.ranges.stubs_m.vehicles = 800.0);
    host.dt = 0.1;
    let mut host = host.filled();
    let [free, trapped] =
        [0.0, 200.0].map(|y| host.place(Kind::Vehicle, Priority::Quest, [-390.0, y, 0.0]));
    let (city, before) = (host.world.city().clone(), host.world.stubs().collect::<Vec<_>>());
    let ahead: Vec<_> =
        city.lanes().filter(|lane| lane.busyness() > 1.0).map(|lane| lane.id()).collect();
    ahead
        .iter()
        .for_each(|&lane| _ = host.submit(Command::SetLane { lane, state: LaneState::Closed }));
    assert_eq!(host.world.stubs().collect::<Vec<_>>(), before);
    host.run(20.0);
    assert!(host.stub(free).position[1] < -5.0);
    host.submit(Command::SetPriority { stub: trapped, priority: Priority::Background });
    host.step();
    assert_eq!(host.retirement(trapped), Some(Reason::Blocked));
}
