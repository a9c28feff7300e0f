//! Nothing that an observer can see appears, vanishes or jumps.

use crate::pop_checker::pops;
use crate::program::{Folder, real_maps};
use crate::trace::{Frame, each_frame};

/// Stubs end well inside the view, so that every hand-off between dot and stub can be seen.
const SCENE: &str = "frames = 1200
[city]
size_m = 2400
[budgets]
dots = 3000
stubs = 300
actors = 40
[[cameras]]
view_m = 300
";
pub const FAST_DRIVER: &str = "kind = 'drive'\nspeed_mps = 50";
/// An empty view would pass trivially, so this many members must be in view on average.
const MIN_SEEN: usize = 25;

#[track_caller]
fn assert_no_pops(folder: &Folder, flags: &str) {
    assert_no_pops_in(folder, &format!("run scene.toml {flags}"));
}

#[track_caller]
pub fn assert_no_pops_in(folder: &Folder, line: &str) {
    let mut before: Option<Frame> = None;
    let (mut frames, mut checked, mut seen, mut found) = (0, 0, 0, Vec::new());
    each_frame(folder, line, |after| {
        for (pop, member) in before.iter().flat_map(|before| pops(before, &after)) {
            let distances =
                after.observers.iter().map(|o| o.position().distance(member.position()));
            let nearest_m = distances.fold(f64::INFINITY, f64::min);
            found
                .push(format!("frame {}: {pop:?} {nearest_m:.1} m away: {member:?}", after.number));
        }
        let holds = after.observers[0].wedge();
        seen += after.members().filter(|member| holds(member.position())).count();
        checked += usize::from(!after.cut);
        frames += 1;
        before = Some(after);
    });
    assert!(found.is_empty(), "{} pops:\n{}", found.len(), found[..found.len().min(12)].join("\n"));
    assert!(checked * 10 > frames * 8, "only {checked} of {frames} frames were outside cuts");
    assert!(seen > frames * MIN_SEEN, "only {} were in view on average", seen / frames);
}

pub fn scene_with(camera: &str) -> Folder {
    Folder::with_scene(&format!("{SCENE}{camera}"))
}

#[test]
fn no_pops_while_walking() {
    assert_no_pops(&scene_with(""), "--camera walk");
}

#[test]
fn no_pops_while_driving() {
    assert_no_pops(&scene_with(""), "--camera drive");
}

#[test]
fn no_pops_while_flying() {
    assert_no_pops(&scene_with(""), "--camera fly");
}

#[test]
fn no_pops_while_spinning() {
    assert_no_pops(&scene_with(""), "--camera spin");
}

#[test]
fn no_pops_between_teleports() {
    assert_no_pops(&scene_with(""), "--camera teleport");
}

#[test]
fn no_pops_while_driving_at_50_mps() {
    assert_no_pops(&scene_with(FAST_DRIVER), "");
}

#[test]
fn no_stub_in_view_changes_its_id_under_a_tight_budget_at_30_hz() {
    let scene = format!("frame_rate = 30\n{SCENE}{FAST_DRIVER}");
    assert_no_pops(&Folder::with_scene(&scene), "--seed 6 --frames 2400");
}

#[test]
fn no_pops_for_several_observers_whose_views_overlap() {
    let cameras = ["kind = 'walk'", "kind = 'spin'", "kind = 'teleport'", FAST_DRIVER];
    let scene = SCENE.replace("2400", "900") + &cameras.join("\n[[cameras]]\nview_m = 300\n");
    assert_no_pops(&Folder::with_scene(&scene), "--frames 900 --stubs 600");
}

#[test]
fn no_pops_with_a_tiny_stub_budget() {
    assert_no_pops(&scene_with(""), "--stubs 16 --actors 4");
    assert_no_pops(&scene_with(FAST_DRIVER), "--stubs 16 --actors 4");
}

#[test]
fn no_pops_without_dots() {
    assert_no_pops(&scene_with(""), "--dots 0");
    assert_no_pops(&scene_with(FAST_DRIVER), "--dots 0");
}

#[test]
fn no_pops_when_the_dots_end_inside_the_view() {
    assert_no_pops(&scene_with(FAST_DRIVER), "--dots 600 --stubs 200 --view 600 --frames 900");
}

#[throng_test_data::test_on_real_maps]
fn no_pops_on_a_real_map() {
    let maps = real_maps();
    for (map, camera) in [("helsinki", "kind = 'walk'"), ("monaco", "kind = 'drive'")] {
        let map = maps.join(format!("osm/{map}.osm.pbf"));
        let (folder, name) = Folder::with_map(&map);
        let scene = SCENE.replace("size_m = 2400", &format!("map = '{name}'"));
        folder.write("scene.toml", scene + camera);
        assert_no_pops(&folder, "--frames 900");
    }
}
