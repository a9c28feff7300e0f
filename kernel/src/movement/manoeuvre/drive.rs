//! Drives a vehicle along its manoeuvre's path, and stops it for any obstacle.

use bytemuck::Zeroable;
use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};

use super::search::{ARC_M, Step};
use super::site::{PERSON_HALF_M, Site, solids_in};
use crate::movement::Lookout;
use crate::movement::outline::Outline;
use crate::state::junctions::manoeuvres::{Manoeuvre, Waypose};
use crate::state::view::Solid;
use crate::{Handle, Kind};

const FORWARD_MPS: f32 = 6.0;
const REVERSE_MPS: f32 = 2.5;
/// Maximum yaw rate, in radians per second.
const MAX_YAW: f32 = 0.85;
const ACCELERATION_MPS2: f32 = 2.0;
const BRAKING_MPS2: f32 = 2.5;
const MAX_BRAKING_MPS2: f32 = 9.0;
/// The vehicle stops rather than come this close to a pedestrian, or to any other solid.
const PERSON_GAP_M: f32 = 0.3;
const SOLID_GAP_M: f32 = 0.08;
/// How far the driver looks beyond its stopping distance, and how far ahead it predicts pedestrians.
const LOOK_AHEAD_M: f32 = 2.0;
const FORESIGHT_SECONDS: f32 = 0.8;
/// A vehicle this close to its stopping point counts as having reached it.
const ARRIVAL_TOLERANCE_M: f32 = 0.01;

/// Stores a path that starts at the current pose of the site's vehicle.
pub(super) fn set_path(manoeuvre: &mut Manoeuvre, site: &Site, path: &[Step]) {
    (manoeuvre.origin, manoeuvre.half_m) = (site.origin.into(), site.half_m.into());
    (manoeuvre.pose_count, manoeuvre.passed, manoeuvre.radius_m) = (path.len() as u32, 0, 0.0);
    (manoeuvre.driven_m, manoeuvre.speed_mps, manoeuvre.stood_seconds) = (0.0, 0.0, 0.0);
    manoeuvre.poses.fill(Waypose::zeroed());
    let forward_mps = FORWARD_MPS.min(site.top_speed_mps);
    let (mut driven_m, mut was_reversing) = (0.0, false);
    for (index, &(middle, along)) in path.iter().enumerate() {
        let mut pose = Waypose {
            middle: site.facing.rotate(middle.xy()).extend(middle.z).into(),
            along: site.facing.rotate(along).into(),
            driven_m,
            max_mps: forward_mps,
            changes_gear: 0,
        };
        if let Some(&(next, next_along)) = path.get(index + 1) {
            let (way_m, is_reversing) = (
                middle.distance(next).max(ARRIVAL_TOLERANCE_M),
                along.dot((next - middle).xy()) < 0.0,
            );
            let top_mps = if is_reversing { REVERSE_MPS } else { forward_mps };
            pose.max_mps = top_mps.min(MAX_YAW * way_m / along.distance(next_along).max(1.0e-4));
            pose.changes_gear = u32::from(was_reversing != is_reversing);
            (driven_m, was_reversing) = (driven_m + way_m, is_reversing);
        }
        manoeuvre.radius_m = manoeuvre.radius_m.max(middle.length() + site.half_m.element_sum());
        manoeuvre.poses[index] = pose;
    }
}

pub(super) fn left_m(manoeuvre: &Manoeuvre) -> f32 {
    manoeuvre.poses()[manoeuvre.poses().len() - 1].driven_m - manoeuvre.driven_m
}

pub(super) fn has_arrived(manoeuvre: &Manoeuvre) -> bool {
    left_m(manoeuvre) <= ARRIVAL_TOLERANCE_M
}

pub(super) fn is_about_to_arrive(manoeuvre: &Manoeuvre, dt: f32) -> bool {
    left_m(manoeuvre) < reach_m(manoeuvre, dt)
}

/// The distance beyond which an obstacle has no effect in this step.
fn reach_m(manoeuvre: &Manoeuvre, dt: f32) -> f32 {
    let speed_mps = manoeuvre.speed_mps + ACCELERATION_MPS2 * dt;
    speed_mps * (speed_mps / (2.0 * BRAKING_MPS2) + dt) + LOOK_AHEAD_M
}

/// The vehicle's box at its current point on the path, extrapolated straight past the end.
pub(super) fn current_solid(manoeuvre: &Manoeuvre) -> Solid {
    let first = (manoeuvre.passed as usize).min(manoeuvre.poses().len() - 2);
    let (from, to) = (&manoeuvre.poses[first], &manoeuvre.poses[first + 1]);
    let share = (manoeuvre.driven_m - from.driven_m)
        / (to.driven_m - from.driven_m).max(ARRIVAL_TOLERANCE_M);
    let middle = Vec3::from(from.middle).lerp(to.middle.into(), share);
    let along = Vec2::from(from.along).lerp(to.along.into(), share.min(1.0));
    manoeuvre.solid_at(&Waypose {
        middle: middle.into(),
        along: along.normalize_or(Vec2::X).into(),
        ..*from
    })
}

/// The remaining poses that can matter in this step.
fn ahead(manoeuvre: &Manoeuvre, dt: f32) -> impl Iterator<Item = &Waypose> + Clone {
    let end_m = manoeuvre.driven_m + reach_m(manoeuvre, dt);
    manoeuvre.poses()[manoeuvre.passed as usize + 1..]
        .iter()
        .take_while(move |it| it.driven_m < end_m)
}

/// Advances the manoeuvre by one step. The vehicle stops no later than `stop_m` along its path.
pub(super) fn advance(manoeuvre: &mut Manoeuvre, stop_m: f32, dt: f32) {
    // The speed at the end of the step from which the vehicle can still slow to `goal_mps` in time.
    let approach = |at_m: f32, goal_mps: f32| {
        let lag_mps = 0.5 * BRAKING_MPS2 * dt;
        let way_m = at_m - manoeuvre.driven_m - 0.5 * manoeuvre.speed_mps * dt;
        let squared = lag_mps * lag_mps + goal_mps * goal_mps + 2.0 * BRAKING_MPS2 * way_m;
        (squared.max(0.0).sqrt() - lag_mps).max(goal_mps)
    };
    let gear_change = ahead(manoeuvre, dt).find(|pose| pose.changes_gear != 0);
    let stop_m = gear_change.map_or(stop_m, |pose| pose.driven_m.min(stop_m));
    let here_mps = manoeuvre.poses[manoeuvre.passed as usize].max_mps;
    let wanted_mps = (ahead(manoeuvre, dt).map(|pose| approach(pose.driven_m, pose.max_mps)))
        .fold(here_mps.min(approach(stop_m, 0.0)), f32::min);
    let speed_mps = wanted_mps
        .min(manoeuvre.speed_mps + ACCELERATION_MPS2 * dt)
        .max(manoeuvre.speed_mps - MAX_BRAKING_MPS2 * dt);
    let driven_m = manoeuvre.driven_m + 0.5 * (manoeuvre.speed_mps + speed_mps) * dt;
    (manoeuvre.driven_m, manoeuvre.speed_mps) = match driven_m + ARRIVAL_TOLERANCE_M >= stop_m {
        true => (stop_m.max(manoeuvre.driven_m), 0.0),
        false => (driven_m, speed_mps),
    };
    let is_passed = |pose: &&Waypose| pose.driven_m <= manoeuvre.driven_m;
    manoeuvre.passed +=
        manoeuvre.poses()[manoeuvre.passed as usize + 1..].iter().take_while(is_passed).count()
            as u32;
    manoeuvre.stood_seconds =
        if manoeuvre.speed_mps == 0.0 { manoeuvre.stood_seconds + dt } else { 0.0 };
}

/// If the path is blocked, how far along it the vehicle may go without contact. `cell` is the index of its cell.
pub(super) fn clear_until_m(manoeuvre: &Manoeuvre, lookout: &Lookout, cell: usize) -> Option<f32> {
    let Lookout { context, stubs, time, .. } = *lookout;
    let (dt, own) = (context.clock.dt(), current_solid(manoeuvre));
    let (place, radius_m) = (own.position, reach_m(manoeuvre, dt) + own.half_m.element_sum());
    let people = stubs.slots_around(context, Kind::Person, place, radius_m).map(|(slot, way)| {
        let velocity = stubs.tiles.people.block(slot.block()).velocity(slot.row(), time).xy();
        let stride = velocity * (0.5 * (FORESIGHT_SECONDS + dt));
        let solid = Solid {
            stub: Handle::NULL,
            position: place + (way + stride.extend(0.0)).as_dvec3(),
            along: stride.normalize_or(Vec2::X),
            half_m: Vec2::new(stride.length(), 0.0) + PERSON_HALF_M,
            velocity,
        };
        (solid, PERSON_GAP_M)
    });
    let vehicles = stubs.slots_around(
        context,
        Kind::Vehicle,
        place,
        radius_m + 7.0 + context.classes.trailing_m(),
    );
    let is_in_reach = |solid: &&Solid| {
        let reach_m = f64::from(radius_m + solid.half_m.element_sum() + ARC_M);
        (solid.position - place).xy().length_squared() < reach_m * reach_m
    };
    let solids = (vehicles.flat_map(|(slot, _)| solids_in(lookout, slot)))
        .chain(context.view.bodies.near(cell).filter(is_in_reach).copied())
        .filter(|solid| solid.stub != manoeuvre.stub);
    (people.chain(solids.map(|solid| (solid, SOLID_GAP_M))))
        .filter(|(solid, _)| solid.is_level_with(place.z as f32))
        .filter_map(|(solid, gap_m)| stop_for(manoeuvre, &own, &solid, gap_m, dt))
        .min_by(f32::total_cmp)
}

/// The distance of the last pose before the vehicle would be within `gap_m` of `solid`. The vehicle may move away
/// from a solid that is already closer.
fn stop_for(manoeuvre: &Manoeuvre, own: &Solid, solid: &Solid, gap_m: f32, dt: f32) -> Option<f32> {
    let origin = DVec3::from(manoeuvre.origin);
    let (shape, mut last_m) = (Outline::of(solid, origin.xy()), manoeuvre.driven_m);
    let gap_m = gap_m.min(Outline::of(own, origin.xy()).gap_m(&shape) - 0.01);
    let mut last = Outline::of(own, origin.xy());
    for pose in ahead(manoeuvre, dt) {
        let next = Outline::of(&manoeuvre.solid_at(pose), origin.xy());
        // One corner can clip another between two poses.
        let between = |share: f32| Outline {
            centre: last.centre.lerp(next.centre, share),
            along: last.along.lerp(next.along, share).normalize_or(next.along),
            ..next
        };
        let is_touched = |share: f32| between(share).gap_m(&shape) < gap_m;
        if next.gap_m(&shape) < ARC_M && [0.25, 0.5, 0.75, 1.0].into_iter().any(is_touched) {
            return Some(last_m);
        }
        (last, last_m) = (next, pose.driven_m);
    }
    None
}
