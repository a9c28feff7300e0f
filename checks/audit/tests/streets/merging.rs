use std::collections::HashMap;

use super::*;

const LIMIT_MPS: f32 = 28.0;

#[test]
fn light_traffic_merges_at_over_half_the_limit() {
    let mut plan = CityPlan::default();
    for (kind, points) in [
        (LaneKind::Road, [[-1500.0, 0.0], [0.0, 0.0]]),
        (LaneKind::Road, [[-1500.0, -3.6], [-80.0, -3.6]]),
        (LaneKind::Connector, [[-80.0, -3.6], [0.0, 0.0]]),
        (LaneKind::Road, [[0.0, 0.0], [1500.0, 0.0]]),
    ] {
        add(&mut plan, kind, &points).speed_limit_mps = LIMIT_MPS;
    }
    for seed in 1..=3 {
        let mut scene = Scene::new(&plan, 6.0, seed);
        (0..600).for_each(|_| scene.step_unwatched());
        let mut slowest: HashMap<Handle, f32> = HashMap::new();
        scene.run(120.0, |world| {
            for stub in vehicles(world).filter(|stub| (-200.0..50.0).contains(&stub.position[0])) {
                let speed_mps = slowest.entry(stub.handle).or_insert(LIMIT_MPS);
                *speed_mps = speed_mps.min(stub.speed_mps);
            }
        });
        assert!(slowest.len() > 20, "{slowest:?}");
        assert!(slowest.values().all(|&speed_mps| speed_mps > LIMIT_MPS / 2.0), "{slowest:?}");
    }
}
