//! Finds what a click is on.

use glam::{DVec2, DVec3, Vec3Swizzles};
use throng::explain::Glimpse;
use throng::{Handle, Kind, World};

use super::Selection;
use crate::change::lane_at;

const MAX_PICK_M: f64 = 200.0;
/// The range of a click in the street view, and the angle by which it may miss.
const MAX_AIM_M: f64 = 400.0;
const SLACK_RADIANS: f64 = 0.004;
const PERSON_M: DVec3 = DVec3::new(0.6, 0.65, 1.8);

fn selection(world: &World, member: Glimpse) -> Option<Selection> {
    match member.stub {
        Handle::NULL => Some(Selection::Dot(member.kind)),
        stub => Some(Selection::Stub(world.stub(stub)?.id)),
    }
}

/// The member under a click on the map, or else the lane.
pub fn pick(world: &World, at: [f64; 2], within_m: f64) -> Option<Selection> {
    let (click, within_m) = (DVec2::from(at), within_m.clamp(0.0, MAX_PICK_M));
    let mut nearest: Option<(f64, Glimpse)> = None;
    let reach_m = within_m + 2.0;
    world.glimpse([(click - reach_m).into(), (click + reach_m).into()], 1, |it| {
        let body_m = if it.kind == Kind::Person { 0.3 } else { 1.5 };
        let apart_m = DVec3::from(it.position).xy().distance(click) - body_m;
        if apart_m <= nearest.map_or(within_m, |(nearest_m, _)| nearest_m) {
            nearest = Some((apart_m, it));
        }
    });
    match nearest {
        Some((_, member)) => selection(world, member),
        None => Some(Selection::Lane(lane_at(world.city(), at, reach_m)?.0.id())),
    }
}

/// The first member along a ray that no wall hides, or else the lane where the ray hits the ground.
pub fn aim(world: &World, from: [f64; 3], way: [f64; 3]) -> Option<Selection> {
    let (from, way) = (DVec3::from(from), DVec3::from(way).try_normalize()?);
    let ground_z = lane_at(world.city(), from.xy().into(), MAX_PICK_M).map_or(0.0, |it| it.1.z);
    let (end, mut hits) = (from + way * MAX_AIM_M, Vec::new());
    let corners = [from.min(end) - 10.0, from.max(end) + 10.0].map(|it| it.xy().into());
    world.glimpse(corners, 1, |it| {
        hits.extend(entry_m(world, &it, from, way).map(|metres| (metres, it)))
    });
    let is_hidden = |metres: f64| {
        world.config().buildings
            && world.city().is_wall_between(from.into(), (from + way * metres).into())
    };
    match hits.into_iter().min_by(|a, b| a.0.total_cmp(&b.0)).filter(|it| !is_hidden(it.0)) {
        Some((_, member)) => selection(world, member),
        None => {
            let metres = Some((ground_z - from.z) / way.z)
                .filter(|it| (0.0..MAX_AIM_M).contains(it) && !is_hidden(*it))?;
            Some(Selection::Lane(
                lane_at(world.city(), (from + way * metres).xy().into(), 4.0)?.0.id(),
            ))
        }
    }
}

/// The distance along a ray at which it enters a member's box.
fn entry_m(world: &World, member: &Glimpse, from: DVec3, way: DVec3) -> Option<f64> {
    let size = match (member.kind, world.classes().size_m(member.look).map(f64::from)) {
        (Kind::Person, _) => PERSON_M,
        (_, [length_m, width_m]) => {
            DVec3::new(length_m, width_m, if length_m > 5.2 { 3.1 } else { 1.7 })
        }
    };
    let to_members_axes =
        |it: DVec3| it.xy().rotate(DVec2::from_angle((-member.heading).into())).extend(it.z);
    let (middle, way) = (
        to_members_axes(DVec3::from(member.position) - from) + DVec3::Z * size.z / 2.0,
        to_members_axes(way),
    );
    let half = size / 2.0 + SLACK_RADIANS * middle.length();
    let [a, b] = [(middle - half) / way, (middle + half) / way];
    Some(a.min(b).max_element()).filter(|&entry| entry > 0.0 && entry <= a.max(b).min_element())
}
