//! Seats and queues.

use std::collections::HashSet;
use std::f32::consts::{FRAC_PI_2, PI, TAU};

use throng::behaviour::{Task, TaskKind};
use throng::city::{
    BakeError, CityPlan, LaneKind, Seat, Spot, WorkPoint, WorkPointId, WorkPointKind,
};
use throng::*;

use crate::support::cities::add;
use crate::support::{Host, level_distance};
use crate::{empty, floor, give, holds, put, send, watched};

fn footway() -> CityPlan {
    let mut plan = CityPlan::default();
    add(&mut plan, LaneKind::Footway, &[[-100.0, 0.0], [100.0, 0.0]]);
    plan
}

fn only_work_point(host: &Host) -> WorkPointId {
    host.world.city().work_points().next().unwrap().0
}

fn degrees_between(a: f32, b: f32) -> f32 {
    ((a - b + PI).rem_euclid(TAU) - PI).abs().to_degrees()
}

/// Watches passers-by for five minutes. Every sitter must be in one of the seats, and each seat must be used.
fn assert_sat_in(plan: &CityPlan, eye: [f64; 2], seats: &[Seat]) {
    let mut host = watched(plan, eye, |config| config.density.per_km.people = 250.0);
    let mut settings = host.world.behaviour().clone();
    settings.pause_chance = 1.0;
    host.world.set_behaviour(settings).unwrap();
    let (mut sitters, mut used) = (HashSet::new(), HashSet::new());
    host.watch(300.0, |host| {
        for stub in host.world.stubs().filter(|it| it.activity == Activity::Sitting) {
            let fits = |seat: &Seat| {
                level_distance(seat.position, stub.position) < 0.1
                    && degrees_between(seat.heading, stub.heading) < 10.0
            };
            used.insert(seats.iter().position(fits).unwrap_or_else(|| panic!("{stub:?}")));
            sitters.insert(stub.handle);
        }
    });
    assert!(used.len() == seats.len() && sitters.len() > seats.len(), "{used:?} {}", sitters.len());
    host.world.validate().unwrap();
}

#[test]
fn a_sitter_is_within_ten_centimetres_and_ten_degrees_of_its_seat() {
    let seats = [
        Seat::new([3.0, 4.0, 0.0], -1.2),
        Seat::new([3.6, 4.2, 0.0], -1.2),
        Seat::new([6.0, 1.2, 0.0], PI),
    ];
    for mut plan in [footway(), floor(&[[-20.0, -20.0, 20.0, 20.0]])] {
        plan.spots.push(Spot::new(5, seats.into()));
        assert_sat_in(&plan, [0.0, -8.0], &seats);
        assert_sat_in(&plan, [0.0, -120.0], &seats);
    }
}

#[test]
fn people_on_a_bench_that_is_only_a_point_sit_in_a_row_and_face_the_path() {
    let mut plan = footway();
    plan.work_points.push(WorkPoint::new(5, WorkPointKind::Bench, [3.0, 4.0, 0.0], 3));
    assert_sat_in(
        &plan,
        [0.0, -8.0],
        &[2.4, 3.0, 3.6].map(|x| Seat::new([x, 4.0, 0.0], -FRAC_PI_2)),
    );
}

/// Sends twenty customers to the only spot, two seconds apart, and then somebody else along a way.
/// Gives where the customers stood when the line was longest.
fn serve_twenty(plan: &CityPlan, start: [f64; 3], passing: [[f64; 3]; 2]) -> Vec<[f64; 3]> {
    let mut host = empty(plan, [0.0, -15.0]);
    let (kiosk, mut customers) = (only_work_point(&host), Vec::new());
    for number in 0..20 {
        customers.push(put(&mut host, start, number * 3000));
        let seconds = if number == 0 { 150.0 } else { 4.0 };
        give(
            &mut host,
            customers[usize::from(number)],
            Task::new(TaskKind::UseWorkPoint(kiosk)).lasting(seconds),
        );
        host.run(if number == 0 { 40.0 } else { 2.0 });
    }
    host.run(50.0);
    let places: Vec<[f64; 3]> = host.world.city().queue_places(kiosk).collect();
    let place_of = |stub: &Handle| {
        places.iter().position(|&it| level_distance(it, host.stub(*stub).position) < 0.15)
    };
    let mut line: Vec<(usize, Handle)> =
        customers.iter().filter_map(|it| Some((place_of(it)?, *it))).collect();
    line.sort_unstable();
    assert_eq!(Vec::from_iter(line.iter().map(|it| it.0)), Vec::from_iter(0..19));
    assert!(line.iter().all(|it| host.stub(it.1).activity == Activity::Waiting));

    let passer = put(&mut host, passing[0], 30_000);
    send(&mut host, passer, passing[1]);
    let mut nearest_m = f64::MAX;
    host.watch(level_distance(passing[0], passing[1]) / 0.8 + 3.0, |host| {
        nearest_m = nearest_m.min(level_distance(host.stub(passer).position, passing[1]));
    });
    assert!(nearest_m < 0.6, "the passer-by got no nearer than {nearest_m} m");

    let (seat, mut served) = (host.world.city().spot(kiosk).unwrap().seats[0], Vec::new());
    host.watch(220.0, |host| {
        let is_served = |it: &&(usize, Handle)| {
            let stub = host.stub(it.1);
            level_distance(stub.position, seat.position) < 0.4
                && stub.activity == Activity::Standing
        };
        served.extend(
            line.iter()
                .filter(is_served)
                .map(|it| it.0)
                .filter(|it| !served.contains(it))
                .collect::<Vec<_>>(),
        );
    });
    assert_eq!(served, Vec::from_iter(0..19));
    host.world.validate().unwrap();
    places[..19].to_vec()
}

#[test]
fn a_queue_keeps_to_the_side_of_a_footway_and_is_served_in_order() {
    let mut plan = footway();
    plan.spots.push(Spot::counter(5, Seat::new([0.0, 2.4, 0.0], FRAC_PI_2), 24));
    let line = serve_twenty(&plan, [-25.0, 0.0, 0.0], [[-16.0, 0.0, 0.0], [16.0, 0.0, 0.0]]);
    assert!(line[1..].iter().all(|it| (0.6..1.6).contains(&it[1])), "{line:.1?}");
}

#[test]
fn a_queue_bends_with_its_room_and_lets_somebody_through() {
    let rooms = [[0.0, 0.0, 9.0, 16.0], [-30.0, 0.0, 0.0, 4.0]];
    let mut plan = floor(&rooms);
    plan.spots.push(Spot::counter(5, Seat::new([1.0, 10.0, 0.0], PI), 24));
    let line = serve_twenty(&plan, [-25.0, 2.0, 0.0], [[4.0, 6.0, 0.0], [4.0, 14.0, 0.0]]);
    assert!(line.iter().all(|&it| holds([0.3, 0.3, 8.7, 15.7], it)), "{line:.1?}");
    assert!(line.windows(2).all(|it| (level_distance(it[0], it[1]) - 0.7).abs() < 0.01));
}

#[test]
fn a_queue_follows_the_line_that_its_author_drew() {
    let mut plan = floor(&[[-20.0, -20.0, 20.0, 20.0]]);
    let mut kiosk = Spot::counter(5, Seat::new([0.0; 3], PI), 12);
    kiosk.queue_line = vec![[1.0, 0.0, 0.0], [3.1, 0.0, 0.0], [3.1, 2.8, 0.0]];
    plan.spots.push(kiosk);
    let city = City::bake(&plan).unwrap();
    let places = Vec::from_iter(city.queue_places(city.work_points().next().unwrap().0));
    for (index, expected) in [(0, [1.0, 0.0]), (2, [2.4, 0.0]), (11, [3.1, 5.6])] {
        assert!(
            level_distance(places[index], [expected[0], expected[1], 0.0]) < 0.45,
            "{places:.1?}"
        );
    }
}

#[test]
fn a_bad_spot_is_refused_by_its_id_and_its_field() {
    type Spoil = fn(&mut Spot);
    let cases: [(Spoil, &str); 7] = [
        (|spot| spot.seats.clear(), "seats"),
        (|spot| spot.queue_length = 64, "queue_length"),
        (|spot| spot.seats[0].position[0] = f64::NAN, "65 km"),
        (|spot| spot.seats[0].heading = f32::INFINITY, "heading"),
        (|spot| spot.queue_line.push([70.0, 0.0, 0.0]), "queue_line"),
        (|spot| spot.stay_seconds = [9.0, 3.0], "stay_seconds"),
        (|spot| spot.appeal = -1.0, "appeal"),
    ];
    for (spoil, cause) in cases {
        let mut plan = footway();
        plan.spots.push(Spot::counter(5, Seat::new([0.0, 2.0, 0.0], 0.0), 3));
        spoil(&mut plan.spots[0]);
        let error = City::bake(&plan).unwrap_err();
        assert!(
            matches!(error, BakeError::Place { what: "spot", id: 5, problem } if problem.contains(cause)),
            "{error}"
        );
    }
}
