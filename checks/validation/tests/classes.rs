//! Short runs of the validation of classes, lines and parking, in a generated city.

use std::sync::{Arc, LazyLock};

use throng::demand::{Archetype, ArchetypeKind};
use throng::{City, Kind, Mode, VehicleClass, World};
use throng_audit::Fault;
use throng_validation::classes::street::{Street, town};
use throng_validation::classes::{kerb, lines, rush_hour};
use throng_validation::rush_hour::{self, busiest_place};

static CITY: LazyLock<Arc<City>> = LazyLock::new(|| town(1500.0).unwrap());

fn run(street: &mut Street, seconds: f64) {
    let until = street.seconds() + seconds;
    while street.seconds() < until {
        street.look_round();
        street.step().unwrap();
    }
}

#[test]
fn every_class_shares_the_street() {
    // The rarest class has about 14 dots in this town, so its share needs a long average.
    let (street, auditor, traffic) = rush_hour(&CITY, 12.0).unwrap();
    for fault in
        [Fault::VehiclesOverlap, Fault::PersonInVehicle, Fault::EntersOnRed, Fault::VehicleHeld]
    {
        assert_eq!(auditor.findings(fault).count(), 0, "{fault:?}");
    }
    assert_eq!((street.pops, traffic.misclassed), (Some(0), 0));
    assert!(
        traffic.cycling_mps().iter().all(|it| (4.0..=6.0).contains(it)),
        "{:?}",
        traffic.cycling_mps()
    );
    assert!(
        traffic.trailer_swing_m > 1.0 && traffic.trailer_error_m < 0.3,
        "{}",
        traffic.trailer_error_m
    );
    assert!(traffic.share_errors(&street.world)[0] < 0.1);
    let mut gaps_m = Vec::from_iter(traffic.passes_m.values().copied());
    gaps_m.sort_by(f64::total_cmp);
    assert!(gaps_m.len() > 20 && gaps_m[0] > 1.0, "{gaps_m:?}");
}

#[test]
fn trams_keep_their_headway_and_people_get_on_and_off() {
    let calls = lines::watch_stop(&CITY, 21.0).unwrap();
    assert!(calls.headway_error < 0.2 && calls.furthest_from_stop_m < 2.0, "{calls:?}");
    assert!(
        calls.furthest_from_rails_m < 0.5 && calls.got_on > 0 && calls.got_off > 0,
        "{calls:?}"
    );
}

#[test]
fn a_followed_tram_is_one_stub_to_the_end_of_its_line() {
    assert!(lines::follow(&CITY).unwrap() < 20.0);
}

#[test]
fn cars_park_and_drive_off_and_the_slots_stay_as_full() {
    let kerb = kerb::watch(&town(900.0).unwrap(), 0.5, 0.25).unwrap();
    assert!(kerb.indicated > 0 && kerb.driven_off > 0 && kerb.pops == 0, "{kerb:?}");
    assert!(kerb.filled[2] - kerb.filled[1] <= 5, "{kerb:?}");
}

#[test]
fn a_rickshaw_takes_one_row_and_keeps_its_archetype_as_a_dot() {
    let mut street =
        Street::new(&CITY, busiest_place(&CITY), |config| config.ranges.grow_to_budget = false)
            .unwrap();
    let (mut demand, mut rickshaw) =
        (rush_hour::town(), VehicleClass::new("rickshaw", [2.6, 1.3], 25.0));
    rickshaw.top_speed_mps = [9.0; 2];
    demand.classes.push(rickshaw);
    demand.archetypes = ["saloon", "green", "yellow"]
        .map(|name| Archetype::new(name, ArchetypeKind::Vehicle, 1.0))
        .into();
    (demand.archetypes[1].class, demand.archetypes[2].class) = (8, 8);
    street.world.set_demand(demand.clone()).unwrap();
    run(&mut street, 40.0);
    let frame = street.world.frame();
    for all in [frame.dots(Kind::Vehicle), frame.stubs(Kind::Vehicle)] {
        let own = Vec::from_iter(all.iter().filter(|it| it.class == 8));
        assert!(
            (0.12..0.28).contains(&(own.len() as f64 / all.len() as f64)),
            "{} of {}",
            own.len(),
            all.len()
        );
        assert!(own.iter().all(|it| it.speed_mps < 9.1 && [1, 2].contains(&it.archetype)));
    }

    demand.classes[8].length_m = [3.0; 2];
    let refusal = street.world.set_demand(demand).unwrap_err().to_string();
    assert!(refusal.contains("classes"), "{refusal}");
    assert_eq!(street.world.classes().rows()[8].length_m, [2.6; 2]);
}

#[test]
fn a_snapshot_with_trams_and_trailers_goes_on_bit_for_bit() {
    let place = lines::busiest_stop(&CITY).unwrap().into();
    let [mut first, mut second] = [(); 2].map(|()| Street::new(&CITY, place, |_| {}).unwrap());
    run(&mut first, 30.0);
    let has_tram = |world: &World| {
        world.frame().sections().iter().any(|it| world.classes().of(it.look).mode == Mode::Tram)
    };
    while !has_tram(&first.world) {
        assert!(first.seconds() < 400.0);
        run(&mut first, 1.0);
    }
    let mut bytes = Vec::new();
    first.world.snapshot(&mut bytes).unwrap();
    second.world.set_demand(Default::default()).unwrap();
    second.world.restore(&bytes).unwrap();
    for street in [&mut first, &mut second] {
        for _ in 0..200 {
            street.facing = glam::DVec2::Y;
            street.step().unwrap();
        }
    }
    assert_eq!(first.world.state_hash(), second.world.state_hash());
    assert_eq!(first.world.frame().sections(), second.world.frame().sections());
}

#[test]
fn a_far_tram_does_not_outrank_a_near_car_for_an_actor() {
    let place = busiest_place(&CITY);
    let mut street =
        Street::new(&CITY, place, |config| config.budgets.actors.vehicles = 5).unwrap();
    run(&mut street, 10.0);
    let lines = street.world.frame().line_vehicles().iter();
    let ranks =
        Vec::from_iter(lines.filter_map(|it| street.world.score(it.stub)).map(|it| it.priority));
    assert!(!ranks.is_empty() && ranks.iter().all(|&rank| rank == 0.0), "{ranks:?}");
}
