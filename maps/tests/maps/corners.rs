//! Crowds at the corners of a generated city, under a stationary observer.

use std::collections::HashMap;

use glam::DVec3;
use throng::{Activity, Config, Input, Observer, PerKind, World};

use crate::support::generated;

const STEP_SECONDS: f32 = 0.25;

/// The share of pedestrians' travel time in which they have stayed within 5 m of one place for three minutes.
/// The longest such stay would be a poor measure, as it is mostly random.
fn share_held(size_m: f64, [x, y]: [f64; 2], per_km: f32, seconds: u32) -> f64 {
    let mut config = Config::default();
    (config.day_speed, config.limits.max_step_seconds) = (0.0, STEP_SECONDS);
    (config.ranges.stubs_m.people, config.ranges.dots_m.people) = (40.0, 200.0);
    (config.budgets.actors, config.density.per_km.people) = (PerKind::both(0), per_km);
    let mut world = World::new(generated(5, size_m).bake().unwrap(), config).unwrap();
    let mut observer = Observer::new([x, y, 1.7], [1.0, 0.0, 0.0]);
    (observer.fov_deg, observer.body_m) = (360.0, [0.0; 2]);
    let (mut stays, mut going, mut held) = (HashMap::new(), 0, 0);
    for second in 0..seconds {
        for _ in 0..4 {
            world.step(&Input::new(STEP_SECONDS.into(), &[observer])).unwrap();
        }
        for stub in world.stubs() {
            let here = (DVec3::from(stub.position), second);
            let stay = stays.entry(stub.id).or_insert(here);
            let is_going = matches!(stub.activity, Activity::Walking | Activity::Waiting);
            if stay.0.distance(here.0) > 5.0 {
                *stay = here;
            }
            if is_going && stub.work_point.is_none() && stub.kind == throng::Kind::Person {
                (going, held) = (going + 1, held + u32::from(second - stay.1 >= 180));
            }
        }
    }
    f64::from(held) / f64::from(going)
}

#[test]
fn people_who_wait_for_different_greens_do_not_lock_a_corner() {
    let share = share_held(900.0, [0.0, 40.0], 250.0, 1500);
    assert!(share < 0.005, "{share}");
}

#[test]
fn people_get_out_of_a_crush_at_sixteen_times_the_usual_density() {
    let share = share_held(1100.0, [-290.0, -160.0], 950.0, 600);
    assert!(share < 0.02, "{share}");
}
