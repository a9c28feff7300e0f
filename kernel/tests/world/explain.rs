use std::collections::{BTreeMap, HashSet};

use throng::city::{CellId, LaneId, LaneKind};
use throng::demand::{Effect, Order, Volume};
use throng::explain::*;
use throng::*;

use crate::support::*;

const EVERYWHERE: [[f64; 2]; 2] = [[f64::MIN; 2], [f64::MAX; 2]];

fn glimpsed(world: &World, corners: [[f64; 2]; 2], one_in: u32) -> Vec<Glimpse> {
    let mut all = Vec::new();
    world.glimpse(corners, one_in, |it| all.push(it));
    all
}

fn footway_at(world: &World, x: f64, y: f64) -> LaneId {
    world.city().nearest_lane([x, y, 0.0], Kind::Person, 60.0).unwrap().lane
}

fn hindrances(world: &World) -> BTreeMap<Hindrance, usize> {
    let mut counts = BTreeMap::new();
    for lane in world.city().lanes() {
        *counts.entry(world.explain_lane(lane.id()).unwrap().hindrance).or_default() += 1;
    }
    counts
}

#[test]
fn asking_and_keeping_history_change_nothing_and_cost_no_memory_when_off() {
    let [mut plain, mut asked] = [0, 1].map(|_| Host::on_grid(|_| {}));
    let before = asked.world.memory();
    asked.world.keep_history(100).unwrap();
    assert!(asked.world.memory().total() > before.total());
    for _ in 0..60 {
        plain.step();
        asked.step();
        asked.world.stubs().take(20).for_each(|it| _ = asked.world.score(it.handle));
    }
    hindrances(&asked.world);
    assert_eq!(plain.world.state_hash(), asked.world.state_hash());
    assert_eq!(plain.world.departures().count(), 0);
    asked.world.keep_history(0).unwrap();
    assert_eq!(asked.world.memory(), plain.world.memory());
    assert_eq!(asked.world.keep_history(u32::MAX).unwrap_err().field, "count");
}

#[test]
fn every_departure_is_kept_with_its_id_place_and_reason() {
    let mut host = Host::on_grid(|_| {}).filled();
    host.world.keep_history(10_000).unwrap();
    host.observers[0].velocity = [20.0, 0.0, 0.0];
    let mut left = 0;
    host.dt = 0.05;
    for _ in 0..300 {
        let before: BTreeMap<_, _> = host.world.stubs().map(|it| (it.handle, it)).collect();
        for event in host.step().events().to_vec() {
            let EventKind::StubRetired { reason, .. } = event.kind else { continue };
            let Some(stub) = before.get(&event.stub) else { continue };
            let departure = host.world.departure(stub.id).unwrap();
            assert!(
                matches!(departure.event, EventKind::StubRetired { reason: it, .. } if it == reason)
            );
            assert_eq!((departure.frame, departure.kind), (host.world.frame().number(), stub.kind));
            assert!(level_distance(departure.position, stub.position) < 2.0);
            assert_eq!(host.world.history(stub.id).last(), Some(departure));
            left += 1;
        }
    }
    assert!(left > 50);
}

#[test]
fn a_history_is_in_order_is_bounded_and_is_undone_by_a_restore() {
    let mut host = Host::on_grid(|_| {});
    host.world.keep_history(100_000).unwrap();
    let mut host = host.filled();
    (0..30).for_each(|_| _ = host.step());
    let stub = host.world.stubs().find(|it| it.status == Status::Ready).unwrap();
    let events: Vec<_> = host.world.history(stub.id).map(|it| it.event).collect();
    let logged = host.log.iter().filter(|it| it.stub == stub.handle).map(|it| it.kind);
    assert!(events.len() >= 4 && events == logged.collect::<Vec<_>>());

    let mut snapshot = Vec::new();
    host.world.snapshot(&mut snapshot).unwrap();
    host.step();
    host.world.submit(Command::Despawn { stub: stub.handle, force: true }).unwrap();
    host.step();
    assert!(host.world.departure(stub.id).is_some());
    host.world.restore(&snapshot).unwrap();
    assert_eq!(host.world.history(stub.id).count(), events.len());

    host.world.keep_history(3).unwrap();
    host.world.submit(Command::Reset).unwrap();
    (0..10).for_each(|_| _ = host.world.step(&Input::new(DT, &[])));
    assert_eq!(host.world.departures().count(), 3);
}

#[test]
fn a_scores_terms_add_up_and_the_best_scores_have_the_actors() {
    let mut host = Host::on_grid(no_occupants).filled();
    (0..200).for_each(|_| _ = host.step());
    let people = host.world.stubs().filter(|it| it.kind == Kind::Person);
    let scored: Vec<_> = people.filter_map(|it| Some((it, host.world.score(it.handle)?))).collect();
    for (stub, score) in &scored {
        let sum = score.distance_m + score.height_m + score.unseen_m + score.interest_m;
        assert!((sum - score.cost_m).abs() < 0.01);
        let total = score.priority + score.half_m / (score.half_m + score.cost_m);
        assert!(score.total == 0.0 || score.total == total);
        let apart_m = level_distance(stub.position, onlooker().eye) as f32;
        assert!((apart_m - 3.0..apart_m + 0.01).contains(&score.distance_m));
        assert!(stub.position[0] > 30.0 || score.unseen_m > 0.0 || apart_m < 100.0);
        let token = host.world.actor_token(stub.handle);
        assert!(stub.tier.is_none() || token.is_some());
    }
    let totals = |has_actor| {
        scored.iter().filter(move |it| it.0.tier.is_some() == has_actor).map(|it| it.1.total)
    };
    let best_without = totals(false).fold(0.0, f32::max);
    assert!(totals(true).count() > 10);
    assert!(totals(true).filter(|&it| it >= best_without).count() * 10 > totals(true).count() * 8);
    assert_eq!(host.world.score(Handle::NULL), None);
}

#[test]
fn a_glimpse_is_what_the_frame_draws_and_a_share_of_it_stays_the_same() {
    let mut host = Host::on_grid(no_occupants).filled();
    (0..30).for_each(|_| _ = host.step());
    let (all, frame) = (glimpsed(&host.world, EVERYWHERE, 1), host.world.frame());
    let key = |at: [f64; 3], look: u16| (look, at.map(|it| (it / 7.3).round() as i64));
    let of_kind = |kind| frame.dots(kind).iter().chain(frame.stubs(kind).iter());
    let drawn: Vec<_> =
        Kind::ON_LANES.into_iter().flat_map(of_kind).filter(|it| it.alpha > 0.0).collect();
    let places: HashSet<_> = all.iter().map(|it| key(it.position, it.look)).collect();
    let found = drawn.iter().filter(|it| places.contains(&key(wide(it.position), it.look))).count();
    assert_eq!(all.len(), drawn.len() + frame.actors().len());
    assert!(found > 1000 && found + 5 > drawn.len());

    let near = glimpsed(&host.world, [[100.0, -50.0], [0.0, 50.0]], 1);
    let is_near =
        |it: &&Glimpse| (0.0..=100.0).contains(&it.position[0]) && it.position[1].abs() <= 50.0;
    assert_eq!(near.len(), all.iter().filter(is_near).count());
    assert!(glimpsed(&host.world, [[f64::NAN; 2]; 2], 0).is_empty());

    let share = glimpsed(&host.world, EVERYWHERE, 8);
    let actors = share.iter().filter(|it| it.has_actor).count();
    assert_eq!(actors, frame.actors().len());
    assert!((share.len() - actors).abs_diff(all.len() / 8) < all.len() / 50);
    host.step();
    let looks: HashSet<_> = share.iter().map(|it| it.look).collect();
    let later = glimpsed(&host.world, EVERYWHERE, 8);
    assert!(later.iter().filter(|it| !looks.contains(&it.look)).count() < 10);
}

#[test]
fn a_lane_says_what_the_host_did_to_it() {
    let mut host = Host::on_grid(|config| config.ranges.dots_m = PerKind::both(300.0)).filled();
    let lane = footway_at(&host.world, 240.0, 7.0);
    let why = |host: &Host| host.world.explain_lane(lane).unwrap().hindrance;
    assert!(why(&host) >= Hindrance::TargetMet);
    assert!(hindrances(&host.world)[&Hindrance::OutOfRange] > 0);
    host.world
        .submit(Command::SetZone { zone: 0, density: PerKind::both(0.0), budget: 1.0 })
        .unwrap();
    assert_eq!(why(&host), Hindrance::NoDensity);
    let volume = Volume::new(1, Effect::Forbid, [240.0, 7.0, 0.0], 200.0);
    host.world.submit(Command::Demand(Order::AddVolume(volume))).unwrap();
    assert_eq!(why(&host), Hindrance::Forbidden);
    host.gates = Gates::DISABLED;
    host.step();
    assert_eq!(why(&host), Hindrance::Gate);
    host.world.submit(Command::SetLane { lane, state: LaneState::Closed }).unwrap();
    assert_eq!(why(&host), Hindrance::LaneClosed);
    host.world.submit(Command::SetCellLoaded { cell: lane.cell(), loaded: false }).unwrap();
    assert_eq!(why(&host), Hindrance::CellOut);
    assert!(!host.world.explain_cell(lane.cell(), Kind::Person).unwrap().is_loaded);
    assert_eq!(host.world.explain_lane(LaneId::from_bits(u32::MAX)), None);
    assert_eq!(host.world.explain_cell(CellId::at(6e4, 6e4), Kind::Person), None);
}

#[test]
fn a_cells_account_is_the_sum_of_its_lanes_and_a_budget_is_named() {
    let host = Host::on_grid(|config| config.budgets = Budgets::totals(200, 40, 4)).filled();
    let cell = CellId::at(40.0, 7.0);
    let lanes = host.world.city().lanes().filter(|it| it.id().cell() == cell);
    let lanes = lanes.filter(|it| it.kind().traveller() == Kind::Person);
    let lanes: Vec<_> = lanes.map(|it| host.world.explain_lane(it.id()).unwrap()).collect();
    let account = host.world.explain_cell(cell, Kind::Person).unwrap();
    assert_eq!(account.actual, lanes.iter().map(|it| it.actual).sum::<u32>());
    assert!((account.target - lanes.iter().map(|it| it.target).sum::<f32>()).abs() < 0.1);
    let counts = hindrances(&host.world);
    assert!(counts[&Hindrance::StubBudget] > 0 && counts[&Hindrance::DotBudget] > 0);
}

/// The answers are checked against where stubs then really appear.
#[test]
fn nobody_appears_on_a_lane_that_is_said_to_be_too_near_or_in_view() {
    let mut host = Host::on_grid(|config| {
        deserted(config);
        no_occupants(config);
    })
    .with_loners()
    .filled();
    // From the corner, the whole of the next sidewalk is too near for a fade.
    host.move_to(0.0, 7.0);
    host.run(1.0);
    let mut config = *host.world.config();
    config.density = Config::default().density;
    host.world.configure(config).unwrap();
    host.step();
    let footways = host.world.city().lanes().filter(|it| it.kind() == LaneKind::Footway);
    let why = |id| (id, host.world.explain_lane(id).unwrap().hindrance);
    let said: BTreeMap<_, _> = footways.map(|it| why(it.id())).collect();
    assert!(said.values().any(|&it| it == Hindrance::InView));
    let mut appeared = 0;
    for _ in 0..120 {
        for event in
            host.step().events().to_vec().iter().filter(|it| it.kind == EventKind::StubCreated)
        {
            let lane = host.world.stub(event.stub).and_then(|it| it.lane);
            if let Some(&why) = lane.and_then(|lane| said.get(&lane)) {
                assert!(![Hindrance::InView, Hindrance::TooNear].contains(&why));
                appeared += usize::from(why >= Hindrance::Rate);
            }
        }
    }
    assert!(appeared > 50);

    let keyhole = host.world.keyhole(0, Kind::Person).unwrap();
    assert!(keyhole.heading == 0.0 && (keyhole.half_angle.to_degrees() - 45.0).abs() < 0.1);
    assert!(
        keyhole.too_near_m < keyhole.in_view_from_m
            && keyhole.in_view_from_m < keyhole.in_view_to_m
    );
    assert_eq!((host.world.keyhole(1, Kind::Person), host.world.observers().len()), (None, 1));
}
