//! Communities: schedules, identity, and coming and going unseen.

use throng::demand::*;
use throng::*;

use crate::support::pops::PopWatch;
use crate::support::{Host, deserted, level_distance};
use crate::town::{VENDOR, market, row_of, vendor};
use crate::{city, host_with, visit};

fn host_of(phases: Vec<TimePhase>) -> Host {
    host_with(deserted, |demand| demand.communities = market(phases))
}

fn on_duty(host: &Host) -> usize {
    host.world.members().filter(|member| member.is_on_duty).count()
}

fn distance_m(host: &Host, member: u16, x: f64) -> f64 {
    level_distance(host.world.stub_by_id(vendor(member)).unwrap().position, [x, 7.0, 0.0])
}

fn set_hour(host: &mut Host, hour: f32) {
    host.submit(Command::SetHour { hour });
}

#[test]
fn the_phase_in_force_is_the_last_begun_and_wraps_at_midnight_whichever_way_time_jumps() {
    let phase = |hour, quantity| TimePhase::new(hour, quantity, row_of(5, -80.0, 7.0));
    let mut host = host_of(vec![phase(6.0, 3), phase(12.5, 5), phase(18.0, 0), phase(22.0, 1)]);
    for (hour, wanted) in
        [(6.0, 3), (12.5, 5), (5.9, 1), (21.9, 0), (12.4, 3), (24.0, 1), (22.0, 1)]
    {
        set_hour(&mut host, hour);
        host.run(1.0);
        assert_eq!((on_duty(&host), host.world.stubs().count()), (wanted, wanted), "at {hour}");
    }
}

#[test]
fn jumps_of_time_within_a_frame_are_merged_and_an_entry_with_one_phase_hears_of_none() {
    let phase = |hour| TimePhase::new(hour, 1, row_of(1, -80.0, 7.0));
    let mut host = host_with(deserted, |demand| {
        demand.communities = market(vec![phase(6.0), phase(14.0), phase(20.0)]);
        demand.communities[0].entries.push(Entry::new("guard", VENDOR, vec![phase(0.0)]));
    });
    host.log.clear();
    [21.0, 3.0, 15.0].into_iter().for_each(|hour| set_hour(&mut host, hour));
    host.run(1.0);
    let changes = host.log.iter().filter_map(|event| match event.kind {
        EventKind::Demand(Notice::PhaseChanged { entry, phase, .. }) => Some((entry, phase)),
        _ => None,
    });
    assert_eq!(changes.collect::<Vec<_>>(), [(0, 1)]);
}

#[test]
fn a_new_schedule_applies_in_the_next_step_and_keeps_the_members_that_are_in_both() {
    let mut host = host_of(vec![TimePhase::new(0.0, 2, row_of(4, -80.0, 7.0))]);
    let first = host.world.stub_by_id(vendor(0)).unwrap().handle;
    let mut demand = host.world.demand().clone();
    demand.communities[0].entries[0].phases[0].quantity = 4;
    demand.communities.insert(0, Community::new("empty", Vec::new()));
    host.world.set_demand(demand.clone()).unwrap();
    host.dt = 0.001;
    assert_eq!(host.step().stats().stubs.people, 4);
    assert!(host.world.members().any(|member| (member.stub, member.community) == (first, 1)));
    demand.communities.clear();
    host.world.set_demand(demand).unwrap();
    host.dt = 0.1;
    host.run(0.5);
    assert_eq!((host.world.stubs().count(), host.retirement(first)), (0, Some(Reason::Dismissed)));
}

#[test]
fn members_stand_at_their_spots_in_order_or_spread_over_them() {
    let mut spots = row_of(8, -80.0, 7.0);
    spots.iter_mut().for_each(|spot| (spot.heading, spot.activity) = (1.5, Activity::Sitting));
    let places = |is_in_order| {
        let mut phase = TimePhase::new(0.0, 4, spots.clone());
        phase.is_in_order = is_in_order;
        let mut host = host_of(vec![phase]);
        host.run(10.0);
        assert_eq!(host.world.frame().thinking().minds, 0);
        [0, 1, 2, 3].map(|number| {
            let stub = host.world.stub_by_id(vendor(number)).unwrap();
            assert!(
                stub.activity == Activity::Sitting && (stub.heading - 1.5).abs() < 0.1,
                "{stub:?}"
            );
            spots
                .iter()
                .position(|spot| level_distance(spot.position, stub.position) < 0.7)
                .unwrap()
        })
    };
    assert_eq!(places(true), [0, 1, 2, 3]);
    assert!(places(false).windows(2).all(|pair| (pair[0] + 2) % 8 == pair[1]));
}

#[test]
fn the_same_vendor_with_the_same_state_is_at_the_same_stall_on_the_next_visit() {
    let mut host = host_of(vec![TimePhase::new(0.0, 2, row_of(2, 60.0, 7.0))]);
    let before = host.world.stub_by_id(vendor(1)).unwrap();
    host.submit(Command::SetValues { stub: before.handle, user: 5, state: 77 });
    visit(&mut host, -450.0, -450.0);
    assert_eq!(
        (host.world.stubs().count(), host.retirement(before.handle)),
        (0, Some(Reason::OutOfRange))
    );
    visit(&mut host, 40.0, 7.0);
    let after = host.world.stub_by_id(vendor(1)).unwrap();
    assert_eq!(
        (after.user, after.state, after.look, after.archetype),
        (5, 77, before.look, VENDOR)
    );
    assert!(distance_m(&host, 1, 64.0) < 0.7);
}

#[test]
fn on_a_phase_change_a_seen_member_walks_and_an_unseen_one_is_placed() {
    let moves = |from, to| {
        let day =
            [(6.0, from), (13.0, to)].map(|(hour, x)| TimePhase::new(hour, 1, row_of(1, x, 7.0)));
        let (mut host, mut watch) = (host_of(day.into()), PopWatch::default());
        let handle = host.world.stub_by_id(vendor(0)).unwrap().handle;
        set_hour(&mut host, 13.0);
        watch.run(&mut host, 1.0);
        let early_m = distance_m(&host, 0, to);
        watch.run(&mut host, 110.0);
        assert!(distance_m(&host, 0, to) < 0.7 && host.stub(handle).speed_mps < 0.1);
        early_m
    };
    assert!(moves(60.0, 120.0) > 55.0);
    assert!(moves(-20.0, -150.0) < 3.0);
}

#[test]
fn in_close_view_members_walk_in_and_walk_off() {
    let day =
        vec![TimePhase::new(13.0, 3, row_of(3, 60.0, 7.0)), TimePhase::new(18.0, 0, Vec::new())];
    let (mut host, mut watch) = (host_of(day), PopWatch::default());
    set_hour(&mut host, 13.0);
    watch.run(&mut host, 80.0);
    assert!((0..3).all(|number| distance_m(&host, number, 60.0 + 4.0 * f64::from(number)) < 1.0));
    set_hour(&mut host, 18.0);
    watch.run(&mut host, 1.0);
    assert_eq!((on_duty(&host), host.world.stubs().count()), (0, 3));
    watch.run(&mut host, 200.0);
    assert_eq!(host.world.stubs().count(), 0);
}

#[test]
fn a_member_who_was_frightened_off_goes_back_to_its_spot() {
    let mut host = host_of(vec![TimePhase::new(0.0, 1, row_of(1, 60.0, 7.0))]);
    let stub = host.world.stub_by_id(vendor(0)).unwrap().handle;
    let task = behaviour::Task::new(behaviour::TaskKind::Flee).at([55.0, 7.0, 0.0]).lasting(6.0);
    let urgency = behaviour::Urgency::Alarm;
    host.submit(Command::Behaviour(behaviour::Order::Give { stub, task, urgency }));
    host.run(6.0);
    assert!(distance_m(&host, 0, 60.0) > 8.0);
    host.run(40.0);
    assert!(distance_m(&host, 0, 60.0) < 0.7);
}

#[test]
fn a_killed_member_stays_dead_until_it_is_forgotten() {
    let mut host = host_of(vec![TimePhase::new(0.0, 1, row_of(1, -60.0, 7.0))]);
    let stub = host.world.stub_by_id(vendor(0)).unwrap().handle;
    host.submit(Command::Kill { stub });
    host.run(3.0);
    assert_eq!((host.retirement(stub), host.world.stubs().count()), (Some(Reason::Dead), 0));
    host.submit(Command::Forget { id: vendor(0) });
    host.run(1.0);
    assert_eq!(on_duty(&host), 1);
}

#[test]
fn members_keep_to_their_budget() {
    let mut host = host_with(deserted, |demand| {
        demand.communities = market(vec![TimePhase::new(0.0, 9, row_of(9, -80.0, 7.0))]);
        demand.budgets.members = 5;
    });
    host.run(1.0);
    assert!(on_duty(&host) == 5 && host.held_back.contains(HeldBack::DEMAND));
}

#[test]
fn bad_demand_is_refused_with_its_place_and_changes_nothing() {
    type Spoil = fn(&mut Demand);
    let cases: [(Spoil, &str); 10] = [
        (
            |it| it.communities[0].entries[0].phases[1].hour = 6.0,
            "communities[0][0][1]: hour must be later",
        ),
        (
            |it| it.communities[0].entries[0].phases[2].spots.clear(),
            "communities[0][0][2]: spots is missing",
        ),
        (
            |it| it.communities[0].entries[0].phases[0].spots[3].position[1] = 900.0,
            "[0][0][0][3]: position is more than 30 m",
        ),
        (|it| it.communities[0].entries[0].phases.clear(), "communities[0][0]: phases"),
        (|it| it.communities.push(it.communities[0].clone()), "communities[1]: name is taken"),
        (|it| it.scenarios[0].chance = f32::NAN, "scenarios[0]: chance must be from 0 to 1"),
        (|it| it.habitats[2].archetype = VENDOR, "habitats[2]: archetype"),
        (|it| it.responders[1].archetype = 99, "responders[1]: archetype"),
        (|it| it.props[7].id = 2, "props[7]: id is taken"),
        (|it| it.zones[0].zone = 1, "zones[0]: zone is not in this city"),
    ];
    let mut world = World::new(city(), Config::default()).unwrap();
    let hash = world.state_hash();
    for (spoil, words) in cases {
        let mut demand = crate::town::demand();
        spoil(&mut demand);
        let message = world.set_demand(demand).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
        assert!(world.state_hash() == hash && *world.demand() == Demand::default());
    }
}
