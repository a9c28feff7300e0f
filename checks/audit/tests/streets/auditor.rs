//! The auditor finds faults that a host makes on purpose.

use throng::behaviour::{Order, Task, TaskKind, Urgency};

use super::*;

fn faults(scene: &mut Scene, seconds: f64) -> Vec<Fault> {
    let mut found = Vec::new();
    for _ in 0..(seconds / scene.dt) as u32 {
        scene.step_unwatched();
        found.extend(scene.auditor.watch(&scene.world, [0.0; 3]).iter().map(|it| it.fault));
    }
    found
}

#[test]
fn two_cars_overlap_if_the_host_puts_them_nearer_than_their_width() {
    for (apart_m, expected) in [(1.7, vec![Fault::VehiclesOverlap]), (1.9, vec![])] {
        let mut scene = Scene::new(&street(), 0.0, 1);
        for (x, y) in [(-60.0, 20.0), (60.0, 20.0 + apart_m)] {
            let (stub, body) =
                (scene.put([x, -LANE_M], 0), Body::new([0.0, y, 0.0], 0.0, 4.5, 1.8));
            scene.world.submit(Command::SetControl { stub, control: Control::Host }).unwrap();
            scene.world.submit(Command::Report { stub, body }).unwrap();
        }
        assert_eq!(faults(&mut scene, 1.0), expected);
    }
}

#[test]
fn a_car_that_is_walled_in_counts_as_held_after_three_minutes() {
    let mut plan = CityPlan::default();
    add(&mut plan, LaneKind::Road, &[[-100.0, 0.0], [100.0, 0.0]]);
    let mut scene = Scene::new(&plan, 0.0, 1);
    scene.dt = 0.25;
    scene.leave([0.0, 0.0], 0.0, [1.0, 20.0]);
    let car = scene.put([-40.0, 0.0], 0);
    scene.run(10.0, |_| {});
    scene.leave([scene.stub(car).position[0] - 4.0, 0.0], 0.0, [1.0, 20.0]);
    assert_eq!(faults(&mut scene, 160.0), []);
    assert_eq!(faults(&mut scene, 30.0), [Fault::VehicleHeld]);
}

#[test]
fn a_person_stands_on_the_roadway_only_within_half_a_car_of_a_lane() {
    for (aside_m, expected) in [(0.6, vec![Fault::StandsOnRoadway]), (1.3, vec![])] {
        let (mut plan, y) = (street(), LANE_M + aside_m);
        add(&mut plan, LaneKind::Footway, &[[-100.0, y], [100.0, y]]).width_m = 0.5;
        let mut scene = Scene::new(&plan, 0.0, 1);
        let mut spawn = Spawn::new(Kind::Person, Priority::Story, [0.0, y, 0.0]);
        spawn.force = true;
        let stub = scene.world.submit(Command::Spawn(spawn)).unwrap().stub;
        scene.step_unwatched();
        let (task, urgency) = (Task::new(TaskKind::Watch).at([50.0, y, 0.0]), Urgency::Script);
        scene.world.submit(Command::Behaviour(Order::Give { stub, task, urgency })).unwrap();
        assert_eq!(faults(&mut scene, 9.0), []);
        assert_eq!(faults(&mut scene, 6.0), expected);
    }
}
