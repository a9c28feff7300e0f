//! The scripted cameras, as a trace of an empty city shows them.

use glam::{DVec2, DVec3};
use throng::{City, Kind};
use throng_maps::{CitySpec, generate};

use crate::program::{Folder, real_extracts};
use crate::trace::{Frame, Observer, all_frames};

const FRAME_RATE: f64 = 20.0;
const SIZE_M: f64 = 2000.0;

fn film(folder: &Folder, city: &str, cameras: &str, seconds: f64) -> Vec<Frame> {
    let scene = format!(
        "frames = {}\nframe_rate = {FRAME_RATE}\ncity = {{ {city} }}\ncameras = [{cameras}]
        budgets = {{ dots = 0, stubs = 0, actors = 0 }}",
        seconds * FRAME_RATE
    );
    folder.write("scene.toml", scene);
    all_frames(folder, "run scene.toml")
}

fn film_generated(cameras: &str, seconds: f64) -> Vec<Frame> {
    film(&Folder::new(), &format!("size_m = {SIZE_M}"), cameras, seconds)
}

fn generated_city() -> City {
    let mut spec = CitySpec::default();
    spec.size_m = SIZE_M;
    generate(&spec, &mut |_| {}).unwrap().bake().unwrap()
}

fn track(frames: &[Frame], index: usize) -> Vec<Observer> {
    frames.iter().map(|frame| frame.observers[index]).collect()
}

fn speed_mps(pair: &[Observer]) -> f64 {
    pair[0].position().distance(pair[1].position()) * FRAME_RATE
}

fn turn_deg_per_second(pair: &[Observer]) -> f64 {
    DVec2::from(pair[0].facing).angle_to(pair[1].facing.into()).to_degrees().abs() * FRAME_RATE
}

/// The diagonal of the box round a track.
fn extent_m(track: &[Observer]) -> f64 {
    let points = || track.iter().map(Observer::position);
    points().reduce(DVec3::min).unwrap().distance(points().reduce(DVec3::max).unwrap())
}

#[track_caller]
fn assert_moves_steadily(track: &[Observer], wanted_mps: f64, name: &str) {
    let speeds = || track.windows(2).map(speed_mps);
    assert!(speeds().all(|speed| speed < wanted_mps + 0.05), "{name} jumped");
    assert!(speeds().sum::<f64>() / speeds().len() as f64 > 0.9 * wanted_mps, "{name} is slow");
    assert!(track.windows(2).all(|pair| turn_deg_per_second(pair) < 150.0), "{name} jerked");
}

#[test]
fn cameras_follow_their_kind_of_street_at_their_speed_and_keep_from_the_edge() {
    let cameras = [
        ("kind = 'walk'", Kind::Person, 1.4, 1.7),
        ("kind = 'drive'", Kind::Vehicle, 14.0, 1.3),
        ("kind = 'drive', speed_mps = 50", Kind::Vehicle, 50.0, 1.3),
        ("kind = 'fly', altitude_m = 200", Kind::Vehicle, 30.0, 200.0),
    ];
    let city = generated_city();
    for (camera, kind, wanted_mps, height_m) in cameras {
        let track = track(&film_generated(&format!("{{ {camera} }}"), 200.0), 0);
        assert_moves_steadily(&track, wanted_mps, camera);
        assert!(extent_m(&track) > (wanted_mps * 80.0).min(600.0), "{camera} went nowhere");
        for observer in track.iter().step_by(10) {
            let ground = observer.position() - DVec3::Z * height_m;
            assert!(is_on_a_lane(&city, ground, kind), "{camera} left the street at {ground}");
            assert!(ground.abs().max_element() < SIZE_M / 2.0 - 200.0, "{camera} is at {ground}");
        }
    }
}

fn is_on_a_lane(city: &City, point: DVec3, kind: Kind) -> bool {
    let lanes = city.lanes_around(point.truncate().into(), 1.0);
    let lanes = lanes.filter(|lane| lane.kind().traveller() == kind);
    lanes.flat_map(|lane| lane.fragments()).any(|fragment| {
        let (start, span) = (DVec3::from(fragment.start), DVec3::from(fragment.end));
        let span = span - start;
        let along = ((point - start).dot(span) / span.length_squared()).clamp(0.0, 1.0);
        point.distance(start + span * along) < 0.5
    })
}

#[test]
fn spin_camera_stands_and_turns_fast() {
    let track = track(&film_generated("{ kind = 'spin' }", 5.0), 0);
    assert_eq!(extent_m(&track), 0.0);
    assert!(track.windows(2).all(|pair| turn_deg_per_second(pair) > 180.0));
}

#[test]
fn teleport_camera_jumps_every_few_seconds_and_only_in_a_cut() {
    let frames = film_generated("{ kind = 'teleport' }", 40.0);
    let track = track(&frames, 0);
    let jumps = track.windows(2).zip(&frames[1..]).filter(|(pair, _)| speed_mps(pair) > 1.5);
    let cuts: Vec<bool> = jumps.map(|(_, frame)| frame.cut).collect();
    assert!((7..=14).contains(&cuts.len()) && cuts.iter().all(|&cut| cut), "{cuts:?}");
}

#[test]
fn generated_city_grows_until_observers_start_well_apart() {
    let observers = &film(&Folder::new(), "", "{ count = 25 }", 1.0)[0].observers;
    assert_eq!(observers.len(), 25);
    for (index, a) in observers.iter().enumerate() {
        assert!(observers[..index].iter().all(|b| a.position().distance(b.position()) > a.view_m));
    }
}

#[throng_test_data::test_on_real_maps]
fn cameras_neither_jump_nor_get_stuck_on_real_maps() {
    for (map, facts) in real_extracts() {
        let (folder, name) = Folder::with_map(&map);
        let cameras = "{ kind = 'drive', speed_mps = 50 }, { kind = 'walk', speed_mps = 50 }";
        let frames = film(&folder, &format!("map = '{name}'"), cameras, 120.0);
        let least_m = if facts["road_km"].as_f64().unwrap() > 20.0 { 300.0 } else { 50.0 };
        for index in 0..2 {
            let track = track(&frames, index);
            assert_moves_steadily(&track, 50.0, name);
            let late_m = extent_m(&track[track.len() / 3..]);
            assert!(late_m > least_m, "{name}: camera {index} stays within {late_m:.0} m");
        }
    }
}
