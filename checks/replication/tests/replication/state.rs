//! What a client gets besides the places of stubs.

use std::collections::BTreeSet;

use throng::systems::Component;
use throng::{Command, EventKind, Handle, KindSet, LaneState, Light, PerKind, Priority, Spawn};
use throng_net::Mismatch;
use throng_scene::internals::client_world;

use super::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Health {
    points: f32,
}

#[derive(Component)]
struct Grudge {
    against: Handle,
}

#[test]
fn a_declared_component_follows_the_server_s() {
    let mut rig = Rig::new(&town(1, STANDING), |_| {});
    rig.world.give_new_stubs(KindSet::PEOPLE, Health { points: 100.0 }).unwrap();
    rig.world.register::<Grudge>().unwrap();
    let refusal = rig.replicator.declare(&rig.world, "Grudge").unwrap_err().to_string();
    assert!(refusal.contains("`Grudge` has a handle"), "{refusal}");
    rig.replicator.declare(&rig.world, "Health").unwrap();
    for _ in 0..2 {
        let mut world = client_world(&rig.world, 1, |_| {}).unwrap();
        world.register::<Health>().unwrap();
        rig.join_with(world, 0, Rules::default(), link(0.2));
    }
    let player = &mut rig.players[0];
    player.mirror.declare(&player.world, "Health").unwrap();
    rig.run(4.0);
    assert_eq!(rig.players[1].mirror.mismatch(), Some(Mismatch::Components));

    let people = nearest(&rig.world, rig.players[0].observer.eye, Kind::Person);
    rig.world.get_mut::<Health>(people[0].handle).unwrap().points = 7.0;
    rig.world.remove::<Health>(people[1].handle).unwrap();
    rig.run(1.5);
    let world = &rig.players[0].world;
    let points = [0, 1, 2].map(|index| {
        world.get::<Health>(world.stub_by_id(people[index].id).unwrap().handle).map(|it| it.points)
    });
    assert_eq!(points, [Some(7.0), None, Some(100.0)]);
}

#[test]
fn signals_the_hour_and_parked_cars_are_the_server_s() {
    let mut rig = live(2, STANDING, 1, Rules::default());
    let (eye, city) = (rig.players[0].observer.eye, rig.world.city().clone());
    let mut signals: Vec<_> =
        city.lanes().filter(|lane| rig.world.frame().signal(lane.id()).is_some()).collect();
    signals.sort_by(|a, b| {
        apart(a.points().next().unwrap(), eye).total_cmp(&apart(b.points().next().unwrap(), eye))
    });
    let (junction, group) = (signals[0].junction(), signals[0].signal_group());
    let lights = |world: &World| {
        signals[..100].iter().map(|lane| world.frame().signal(lane.id())).collect::<Vec<_>>()
    };
    for command in [
        Command::SetHour { hour: 12.5 },
        Command::SetSignal { junction, group, light: Light::Amber },
        Command::ResumeSignals { junction },
    ] {
        rig.commands.push(command);
        rig.run(3.0);
        let mut history = Vec::new();
        for _ in 0..300 {
            rig.step();
            history.push((rig.world.frame().time_seconds(), lights(&rig.world)));
            let world = &rig.players[0].world;
            let mut around =
                history.iter().filter(|it| (it.0 - world.frame().time_seconds()).abs() < 0.05);
            assert!(history.len() < 20 || around.any(|it| it.1 == lights(world)), "{command:?}");
        }
    }
    assert!((rig.players[0].world.frame().hour() - rig.world.frame().hour()).abs() < 0.001);
    let parked = |world: &World| {
        world
            .frame()
            .parked_cars()
            .iter()
            .filter(|it| apart(it.position, eye) < 120.0)
            .map(|it| (it.id, it.look))
            .collect::<BTreeSet<_>>()
    };
    assert!(parked(&rig.world).len() > 5 && parked(&rig.world) == parked(&rig.players[0].world));
}

#[test]
fn vehicles_have_their_occupants_lights_lines_and_sections() {
    let mut rig = live(3, "[[cameras]]\nkind = 'drive'", 1, Rules::default());
    let (mut compared, mut differing, mut occupants, mut on_lines, mut sections) = (0, 0, 0, 0, 0);
    for _ in 0..80 {
        rig.run(0.5);
        let (world, eye) = (&rig.players[0].world, rig.players[0].observer.eye);
        for copy in nearest(world, eye, Kind::Vehicle)
            .iter()
            .take_while(|it| apart(it.position, eye) < 150.0)
        {
            let Some(original) = rig.world.stub_by_id(copy.id) else { continue };
            let facts = |world: &World, stub: Handle| {
                let line = world
                    .frame()
                    .line_vehicles()
                    .iter()
                    .find(|it| it.stub == stub)
                    .map(|it| (it.line, it.trip));
                let riders: BTreeSet<_> =
                    world.occupants(stub).map(|it| world.stub(it).unwrap().id).collect();
                (
                    line,
                    riders,
                    world.frame().sections().iter().filter(|it| it.stub == stub).count(),
                    world.vehicle(stub).unwrap().occupants,
                )
            };
            let (own, truth) = (facts(world, copy.handle), facts(&rig.world, original.handle));
            let lights = [world.vehicle(copy.handle), rig.world.vehicle(original.handle)]
                .map(|it| it.unwrap().lights);
            let has_other_lights = apart(copy.position, eye) < 60.0 && lights[0] != lights[1];
            (compared, differing) =
                (compared + 1, differing + u32::from(own != truth || has_other_lights));
            (on_lines, occupants, sections) =
                (on_lines + u32::from(own.0.is_some()), occupants + own.1.len(), sections + own.2);
            for rider in world.occupants(copy.handle).map(|it| world.stub(it).unwrap()) {
                assert!(apart(rider.position, copy.position) < 30.0);
            }
        }
    }
    // The client is a sixth of a second behind.
    assert!(differing * 20 < compared, "{differing} of {compared}");
    assert!(occupants > 100 && on_lines > 0 && sections > 0, "{occupants} {on_lines} {sections}");
}

#[test]
fn what_the_server_forces_comes_and_goes_in_plain_view() {
    let mut rig = live(4, STANDING, 1, Rules::default());
    let observer = rig.players[0].observer;
    let ahead = DVec3::from(observer.position)
        + 6.0 * glam::Vec3::from(observer.facing).as_dvec3().normalize();
    let mut spawn = Spawn::new(Kind::Person, Priority::Story, ahead.into());
    (spawn.force, spawn.id, spawn.archetype) = (true, throng::StubId::fixed(5), 77);
    let stub = rig.world.submit(Command::Spawn(spawn)).unwrap().stub;
    rig.run(0.7);
    let copy = rig.players[0].world.stub_by_id(spawn.id).unwrap();
    assert_eq!((copy.alpha, copy.priority, copy.archetype), (1.0, Priority::Story, 77));
    rig.commands.push(Command::Despawn { stub, force: true });
    let mut reasons = Vec::new();
    for _ in 0..25 {
        rig.step();
        let events =
            rig.players[0].world.frame().events().iter().filter(|it| it.stub == copy.handle);
        reasons.extend(events.filter_map(|it| {
            if let EventKind::StubRetired { reason, .. } = it.kind { Some(reason) } else { None }
        }));
    }
    assert_eq!(
        (reasons, rig.players[0].world.stub_by_id(spawn.id)),
        (vec![throng::Reason::HostRequest], None)
    );
}

#[test]
fn a_client_s_dots_obey_the_server_s_closures_and_zones() {
    let mut rig = live(2, STANDING, 1, Rules::default());
    let (eye, city) = (rig.players[0].observer.eye, rig.world.city().clone());
    let dots = |rig: &Rig| rig.players[0].world.frame().stats().dots;
    rig.run(3.0);
    let (before, lane) = (dots(&rig), city.nearest_lane(eye, Kind::Vehicle, 100.0).unwrap().lane);
    for (state, people) in [(LaneState::Closed, 0.0), (LaneState::Open, 1.0)] {
        rig.commands.push(Command::SetLane { lane, state });
        for (own, zone) in city.zones().iter().zip(0..) {
            let density = PerKind::new(own.density.people * people, own.density.vehicles);
            rig.commands.push(Command::SetZone { zone, density, budget: 1.0 });
        }
        rig.run(20.0);
        assert_eq!(rig.players[0].world.lane_state(lane), Some(state));
        let share = dots(&rig).people as f32 / before.people as f32;
        assert!(before.people > 100 && (share - people).abs() < 0.2, "{share} of {before:?}");
    }
}
