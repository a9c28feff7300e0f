//! Every kill of a script takes effect, or is refused by name.

use throng::{Activity, Config, Input};
use throng_scene::{Scene, SceneError};

const MASSACRE: &str = "
city = { size_m = 600 }
budgets = { stubs = 6000 }
density = { people_per_km = 300 }
corpses = { inner_m = 1000, outer_m = 1000 }
cameras = [{ position = [0, 0] }]
script = [{ at_seconds = 1, action = 'kill', position = [0, 0], count = 900 }]";

fn count_corpses(adjust: impl FnOnce(&mut Config)) -> Result<usize, SceneError> {
    let scene = Scene::parse(MASSACRE.as_bytes(), "massacre.toml")?;
    let (mut world, mut director) = scene.start(scene.map(&mut |_| {})?.bake()?, adjust)?;
    let mut observers = Vec::new();
    for _ in 0..40 {
        director.move_cameras(1.0 / 30.0, &mut observers)?;
        director.play(&mut world, observers.first(), |_| {})?;
        world.step(&Input::new(1.0 / 30.0, &observers))?;
    }
    Ok(world.stubs().filter(|stub| stub.activity == Activity::Dead).count())
}

#[test]
fn killing_900_people_leaves_900_corpses() {
    assert_eq!(count_corpses(|_| {}).unwrap(), 900);
}

#[test]
fn a_kill_that_there_is_no_room_for_names_the_limit() {
    let error = count_corpses(|config| config.limits.hosted = 512).unwrap_err().to_string();
    assert!(error.contains("limits.hosted") && error.contains("512"), "{error}");
}
