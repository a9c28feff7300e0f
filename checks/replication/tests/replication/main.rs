//! Replication, from both ends, through the public API.

mod abuse;
mod joining;
mod links;
mod owning;
mod state;

use glam::DVec3;
use throng::{Control, Kind, Stub, World};
use throng_net::{Permissions, Rules};
use throng_replication::{Judge, Rig, link, town};

const WALKER: &str = "[[cameras]]\nkind = 'walk'";
const STANDING: &str = "[[cameras]]\nkind = 'walk'\nspeed_mps = 0";

/// So many judged players at one camera, with full streets.
fn live(seed: u64, camera: &str, players: usize, rules: Rules) -> Rig {
    let mut rig = Rig::new(&town(seed, camera), |_| {});
    (0..players).for_each(|_| _ = rig.join_judged(0, rules, link(0.05)));
    rig.run_until_live();
    rig
}

fn trusting() -> Rules {
    let mut rules = Rules::default();
    (rules.permissions, rules.reach_m) = (Permissions::all(), 200.0);
    rules
}

/// The stubs of a kind that are free to be taken, the nearest to a point first.
fn nearest(world: &World, point: [f64; 3], kind: Kind) -> Vec<Stub> {
    let is_free = |it: &Stub| {
        it.kind == kind
            && it.control == Control::Throng
            && it.vehicle.is_none()
            && it.retired.is_none()
    };
    let mut stubs: Vec<Stub> = world.stubs().filter(is_free).collect();
    stubs.sort_by(|a, b| apart(a.position, point).total_cmp(&apart(b.position, point)));
    stubs
}

fn apart(first: [f64; 3], second: [f64; 3]) -> f64 {
    DVec3::from(first).distance(second.into())
}

#[track_caller]
fn assert_no_pops(judge: &Judge) {
    assert!(
        judge.pops.is_empty() && judge.near_fades.is_empty(),
        "{:?} {:?}",
        judge.pops.first(),
        judge.near_fades.first()
    );
    assert!(judge.changes > 10, "only {} came or went", judge.changes);
}

#[track_caller]
fn assert_close(judge: &Judge) {
    let (near_m, in_view_m) = (judge.near_m.at(0.99), judge.in_view_m.at(0.99));
    assert!(near_m <= 0.15 && in_view_m <= 1.0, "{near_m} m near, {in_view_m} m in view");
    assert!(
        judge.share(judge.missing + judge.ghosts) < 0.002,
        "{} missing, {} ghosts",
        judge.missing,
        judge.ghosts
    );
    assert!(judge.share(judge.other_activity) < 0.02 && judge.other_look == 0);
}
