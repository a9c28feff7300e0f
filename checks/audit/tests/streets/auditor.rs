//! The auditor finds faults that a host makes on purpose.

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
