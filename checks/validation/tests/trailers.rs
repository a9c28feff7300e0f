//! A trailer cuts corners, and must not be dragged through what its lorry has cleared.

use std::f64::consts::FRAC_PI_2;

use throng::city::{CityPlan, LaneKind, LanePlan};
use throng::demand::Demand;
use throng::{
    Body, City, Command, Config, Control, Handle, Input, Kind, Observer, PerKind, Priority, Spawn,
    VehicleClass, World,
};
use throng_audit::Footprint;

const RADIUS_M: f64 = 12.0;

/// A road that runs east, turns left round the origin, and runs north. It has one lorry with a trailer.
fn corner() -> (World, Handle) {
    let arc = (0..=12).map(|step| f64::from(step) / 12.0 * FRAC_PI_2);
    let mut points = vec![[-80.0, -RADIUS_M, 0.0]];
    points.extend(arc.map(|angle| [RADIUS_M * angle.sin(), -RADIUS_M * angle.cos(), 0.0]));
    points.push([RADIUS_M, 300.0, 0.0]);
    let mut plan = CityPlan::default();
    plan.lanes.push(LanePlan::new(1, LaneKind::Road, [1, 2], points));
    let mut config = Config::default();
    config.density.per_km = PerKind::both(0.0);
    let mut world = World::new(City::bake(&plan).unwrap(), config).unwrap();
    let mut demand = Demand::default();
    demand.classes = VehicleClass::town();
    world.set_demand(demand).unwrap();

    let mut spawn = Spawn::new(Kind::Vehicle, Priority::Story, [-50.0, -RADIUS_M, 0.0]);
    spawn.look = (0..=u16::MAX).find(|&look| world.classes().of(look).trailers == 1).unwrap();
    spawn.force = true;
    let lorry = world.submit(Command::Spawn(spawn)).unwrap().stub;
    step(&mut world, &[]);
    (world, lorry)
}

fn step(world: &mut World, bodies: &[Body]) {
    let above = [Observer::new([0.0, -30.0, 20.0], [0.0, 1.0, 0.0])];
    let mut input = Input::new(0.05, &above);
    input.bodies = bodies;
    world.step(&input).unwrap();
}

/// The deepest overlap of a trailer with a crate in the next 20 s.
fn deepest_overlap_m(world: &mut World, [x, y]: [f64; 2]) -> f64 {
    let (body, footprint) =
        (Body::new([x, y, 0.0], 0.8, 1.2, 1.2), Footprint::new([x, y, 0.0], 0.8, [1.2, 1.2]));
    let overlaps_m = (0..400).map(|_| {
        step(world, &[body]);
        Footprint::of_section(&world.frame().sections()[0]).overlap_m(&footprint)
    });
    overlaps_m.fold(f64::MIN, f64::max)
}

#[test]
fn a_lorry_stops_for_an_obstacle_that_only_its_trailer_would_hit() {
    let mut passed = 0;
    for inside_m in (8..20).map(|quarters| f64::from(quarters) / 4.0) {
        let (mut world, lorry) = corner();
        let radius_m = RADIUS_M - inside_m;
        let overlap_m = deepest_overlap_m(&mut world, [0.8 * radius_m, -0.6 * radius_m]);
        assert!(overlap_m <= 0.0, "{overlap_m} m into a crate {inside_m} m inside the bend");
        passed += u32::from(world.stub(lorry).unwrap().position[1] > 20.0);
    }
    assert!((1..12).contains(&passed), "it passed {passed} of 12 crates");
}

#[test]
fn a_lorry_that_returns_to_its_lane_keeps_its_trailer_clear() {
    let places = (0..96).map(|index| [f64::from(index % 12) - 49.5, -14.5 - f64::from(index / 12)]);
    for place in places {
        let (mut world, stub) = corner();
        let body = Body::new([-52.0, -RADIUS_M - 12.0, 0.0], 1.5, 7.5, 2.4);
        world.submit(Command::SetControl { stub, control: Control::Host }).unwrap();
        // A jump of over 30 m puts the trailer in line behind the lorry.
        for body in [Body::new([0.0, -100.0, 0.0], 1.5, 7.5, 2.4), body] {
            world.submit(Command::Report { stub, body }).unwrap();
            step(&mut world, &[]);
        }
        world.submit(Command::SetControl { stub, control: Control::Throng }).unwrap();
        let overlap_m = deepest_overlap_m(&mut world, place);
        assert!(overlap_m <= 0.0, "{overlap_m} m into a crate at {place:?}");
    }
}
