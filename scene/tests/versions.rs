//! A scene of each version of the format opens, whole.

use throng::{Activity, Input};
use throng_scene::Scene;

#[test]
fn a_scene_of_version_1_opens_and_plays() {
    let scene = Scene::open("tests/version-1.toml").unwrap();
    let city = scene.map(&mut |_| {}).unwrap().bake().unwrap();
    let (mut world, mut director) = scene.start(city, |_| {}).unwrap();
    let (dt_seconds, mut cameras) = (1.0 / scene.frame_rate(), Vec::new());
    for _ in 0..scene.frames() {
        director.move_cameras(dt_seconds, &mut cameras).unwrap();
        director.play(&mut world, cameras.first(), |_| {}).unwrap();
        world.step(&Input::new(dt_seconds, &cameras)).unwrap();
    }
    let (config, frame) = (world.config(), world.frame());
    assert_eq!((config.seed, config.budgets.stubs.total(), config.corpses.threshold), (5, 200, 8));
    assert_eq!((frame.number(), cameras.len(), frame.animals().len()), (50, 2, 3));
    assert!((frame.hour() - (9.5 + 5.0 / 3600.0)).abs() < 1.0e-4 && world.behaviour().full_update);
    assert_eq!(world.stubs().filter(|stub| stub.activity == Activity::Dead).count(), 2);
    assert_eq!(world.stubs().filter(|stub| stub.state == 7).count(), 1);
}
