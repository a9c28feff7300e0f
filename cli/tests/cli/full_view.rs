//! In every frame, the streets in view are populated to the scene's densities.

use std::sync::LazyLock;

use glam::DVec3;
use throng::Kind;
use throng::city::LaneKind;
use throng_maps::{CitySpec, generate};

use crate::program::Folder;
use crate::trace::{Observer, each_frame};

const SEED: u64 = 3;
const SIZE_M: f64 = 4000.0;
const PEOPLE_PER_KM: f64 = 70.0;
const VEHICLES_PER_KM: f64 = 22.0;
const TOLERANCE: f64 = 0.15;
/// With this many members expected, random variation is below a quarter of the tolerance.
const MIN_EXPECTED: f64 = 800.0;
/// Members are counted out to this distance.
const COUNTED_M: f64 = 700.0;
const PIECE_M: f64 = 10.0;

/// Short pieces of the planned lanes: the middle of each, and its expected number of members.
static PIECES: LazyLock<Vec<(DVec3, f64)>> = LazyLock::new(|| {
    let mut spec = CitySpec::default();
    (spec.seed, spec.size_m) = (SEED, SIZE_M);
    let plan = generate(&spec, &mut |_| {}).unwrap().plan;
    let mut pieces = Vec::new();
    // A planned footway stands for both its directions, which share one density.
    for lane in plan.lanes.iter().filter(|lane| lane.kind != LaneKind::Connector) {
        let kind = lane.kind.traveller();
        let per_km = if kind == Kind::Person { PEOPLE_PER_KM } else { VEHICLES_PER_KM };
        let weight = lane.busyness * plan.zones[usize::from(lane.zone)].density[kind];
        for ends in lane.points.windows(2) {
            let (start, end) = (DVec3::from(ends[0]), DVec3::from(ends[1]));
            let count = (start.distance(end) / PIECE_M).ceil();
            let each = start.distance(end) / count / 1000.0 * per_km * f64::from(weight);
            let middle = |index: u32| start.lerp(end, (f64::from(index) + 0.5) / count);
            pieces.extend((0..count as u32).map(|index| (middle(index), each)));
        }
    }
    pieces
});

/// The city holds several times the budgets, so the crowd has to follow the camera.
#[track_caller]
fn assert_near_view_is_full(camera: &str, grow_ranges: bool, view_m: f64) {
    let folder = Folder::with_scene(&format!(
        "seed = {SEED}
        hour = 12
        frames = 500
        frame_rate = 20
        city = {{ size_m = {SIZE_M} }}
        budgets = {{ dots = 12000, stubs = 1000, grow_ranges = {grow_ranges} }}
        density = {{ people_per_km = {PEOPLE_PER_KM}, vehicles_per_km = {VEHICLES_PER_KM} }}
        cameras = [{{ {camera} }}]"
    ));
    let (mut worst, mut worst_frame, mut checked) = (0.0_f64, 0, 0);
    each_frame(&folder, &format!("run scene.toml --view {view_m}"), |frame| {
        if frame.cut {
            return;
        }
        let holds = Observer { view_m: COUNTED_M, ..frame.observers[0] }.wedge();
        let expected: f64 = PIECES.iter().filter(|piece| holds(piece.0)).map(|piece| piece.1).sum();
        let in_view = frame.members().filter(|member| holds(member.position()));
        let deviation = in_view.map(|member| member.alpha).sum::<f64>() / expected - 1.0;
        assert!(expected >= MIN_EXPECTED, "frame {}: only {expected:.0} expected", frame.number);
        if deviation.abs() > worst.abs() {
            (worst, worst_frame) = (deviation, frame.number);
        }
        checked += 1;
    });
    println!("{camera}: at worst {:+.1}%, in frame {worst_frame}", worst * 100.0);
    assert!(worst.abs() <= TOLERANCE && checked >= 350, "{checked} frames were checked");
}

#[track_caller]
fn assert_view_is_full(camera: &str, grow_ranges: bool) {
    assert_near_view_is_full(camera, grow_ranges, COUNTED_M);
}

#[test]
fn view_stays_full_while_walking() {
    assert_view_is_full("kind = 'walk'", false);
}

#[test]
fn view_stays_full_while_driving() {
    assert_view_is_full("kind = 'drive'", false);
}

#[test]
fn view_stays_full_while_flying() {
    assert_view_is_full("kind = 'fly'", false);
}

#[test]
fn view_stays_full_while_spinning() {
    assert_view_is_full("kind = 'spin'", false);
}

#[test]
fn view_stays_full_between_teleports() {
    assert_view_is_full("kind = 'teleport'", false);
}

#[test]
fn view_stays_full_while_driving_at_50_mps() {
    assert_view_is_full("kind = 'drive', speed_mps = 50", false);
}

#[test]
fn view_stays_full_at_50_mps_with_ranges_grown_to_the_budget() {
    assert_view_is_full("kind = 'drive', speed_mps = 50", true);
}

#[test]
fn flying_camera_that_sees_beyond_the_budget_keeps_full_density_nearby() {
    assert_near_view_is_full("kind = 'fly', altitude_m = 300", true, 10_000.0);
}
