//! Chooses pedestrians' velocities. A pedestrian turns away from others that it would soon meet, walks as fast as
//! the gap ahead allows, and never closes more than part of the gap to any neighbour.
//!
//! The model is velocity-based, not force-based, so it cannot overshoot or fling a pedestrian, however long the
//! interval. It follows the anticipation velocity model of Xu, Chraibi and Seyfried.

use glam::Vec2;
use throng_layouts::{Floats, Isa, Vec2s};

use crate::base::clock::ROUND_SECONDS;

/// Maximum number of neighbours that a pedestrian reacts to: the ring round it in a dense crowd.
pub(crate) const MAX_NEIGHBOURS: usize = 8;

/// The distance between the centres of two pedestrians who stand one behind the other.
const STANDING_M: f32 = 0.38;
/// The lateral distance that two pedestrians need to pass. Opposing pedestrians turn their shoulders and need this
/// much less.
const ABREAST_M: f32 = 0.42;
const SHOULDER_TURN_M: f32 = 0.08;
/// The time headway, and how much it shrinks as the gap grows. With the widths above, these two reproduce the
/// measured speeds at each density.
const HEADWAY_SECONDS: f32 = 1.15;
const BOLDNESS_PER_M: f32 = 0.6;
/// How far ahead a collision is anticipated, in time and in distance.
const FORESIGHT_SECONDS: f32 = 1.5;
const FORESIGHT_M: f32 = 3.2;
/// A pedestrian turns away from a neighbour who would come this close, ahead and to the side.
const CLEARANCE_AHEAD_M: f32 = 1.3;
const CLEARANCE_ASIDE_M: f32 = 0.65;
/// Pedestrians who meet head-on both keep to the customary side, unless they are this far over on the other side.
const KEEP_SIDE_M: f32 = 0.2;
/// The tangent of the maximum angle by which a pedestrian swerves from its desired direction.
const MAX_SWERVE: f32 = 2.0;
const TURNING_SECONDS: f32 = 0.2;
/// Pedestrians closer than this edge apart.
const PERSONAL_M: f32 = 0.48;
const EDGING_MPS: f32 = 2.0;
const SIDESTEP_MPS: f32 = 1.3;
const MAKING_WAY_MPS: f32 = 1.5;
/// Maximum speed caused by edging apart, sidesteps and walls.
const SHUFFLE_MPS: f32 = 0.6;
/// The gap down to this distance is closed in no less than this time and no fewer than this many intervals, because
/// both pedestrians may be closing it.
const TOUCHING_M: f32 = 0.33;
const CLOSING_SECONDS: f32 = 0.55;
const CLOSING_INTERVALS: f32 = 2.05;
/// Whatever else it slides along, a pedestrian closes only half of the gap down to this distance.
const MIN_APART_M: f32 = 0.305;
/// Minimum time to close the gap to a lane's edge or a kerb.
const WALL_SECONDS: f32 = 0.4;
const ACCELERATION_MPS2: f32 = 2.0;
const SLOWING_MPS2: f32 = 3.0;
/// A pedestrian slower than this counts as standing.
const CREEP_MPS: f32 = 0.03;
/// Keeps divisions finite.
const TINY: f32 = 1.0e-3;

/// What each pedestrian in a SIMD batch would do if it were alone.
#[derive(Clone, Copy)]
pub(crate) struct Intention<S: Isa> {
    /// The unit direction in which the pedestrian wants to go or face.
    pub wish: Vec2s<S>,
    pub facing: Vec2s<S>,
    pub velocity: Vec2s<S>,
    /// The direction of the lane.
    pub along: Vec2s<S>,
    pub free_mps: Floats<S>,
    /// How far the pedestrian may move left, right and along the lane.
    pub left_m: Floats<S>,
    pub right_m: Floats<S>,
    pub ahead_m: Floats<S>,
    /// The time until the next update.
    pub interval_seconds: f32,
    /// 1 where people keep to the right, -1 where they keep to the left.
    pub keep_side: f32,
}

/// One neighbour of each pedestrian in a SIMD batch.
#[derive(Clone, Copy)]
pub(crate) struct Neighbour<S: Isa> {
    /// The neighbour's position relative to the pedestrian.
    pub offset: Vec2s<S>,
    pub velocity: Vec2s<S>,
    /// The neighbour's desired direction, shorter than 1 if it is in no hurry.
    pub wish: Vec2s<S>,
}

impl<S: Isa> Neighbour<S> {
    /// An offset at which a neighbour has no effect, so that a pedestrian's result does not depend on how many
    /// neighbours the others in its SIMD batch have.
    pub const FAR_OFF: Vec2 = Vec2::new(1000.0, 0.0);

    #[inline(always)]
    pub fn none() -> Self {
        Self {
            offset: Vec2s::splat(Self::FAR_OFF),
            velocity: Vec2s::splat(Vec2::ZERO),
            wish: Vec2s::splat(Vec2::ZERO),
        }
    }
}

/// Returns each pedestrian's new velocity and facing. The first neighbour's constraint is applied last.
#[inline(always)]
pub(crate) fn steer<S: Isa>(walker: &Intention<S>, others: &[Neighbour<S>]) -> [Vec2s<S>; 2] {
    let (mut swerve, mut shuffle) = (Floats::from(0.0), Vec2s::splat(Vec2::ZERO));
    for other in others {
        let (its_swerve, its_shuffle) = neighbour_influence(walker, other);
        (swerve, shuffle) = (swerve + its_swerve, shuffle + its_shuffle);
    }
    let (facing, mut speed_mps) = face(walker, swerve);
    for other in others {
        speed_mps = follow(walker, facing, speed_mps, other);
    }
    let velocity = stop_at_kerb(walker, combine_velocity(walker, facing * speed_mps, shuffle));
    let velocity = keep_apart(velocity, others, walker.interval_seconds);
    // Adding zero turns negative zero into positive zero, the only difference that the SIMD width could cause.
    [come_to_rest(walker, velocity) + Vec2::ZERO, facing + Vec2::ZERO]
}

/// Slides a velocity past the neighbours that it would approach too fast. Sliding can turn it towards another
/// neighbour, so it is then slowed as much as the worst case needs.
#[inline(always)]
pub(super) fn keep_apart<S: Isa>(
    wanted: Vec2s<S>,
    others: &[Neighbour<S>],
    interval_seconds: f32,
) -> Vec2s<S> {
    let closing_rate = 1.0 / CLOSING_SECONDS.max(CLOSING_INTERVALS * interval_seconds);
    let mut velocity = wanted;
    for other in others.iter().rev() {
        velocity = keep_off(velocity, closing_rate, other);
    }
    let has_slid = (velocity - wanted).length_squared().gt(0.0);
    if !has_slid.any() {
        return velocity;
    }
    // Two neighbours may update at different rates, so each assumes the slower rate.
    let max_rate = 1.0 / (CLOSING_INTERVALS * interval_seconds.max(ROUND_SECONDS));
    let mut share = Floats::from(1.0);
    for other in others {
        let distance_m = length(other.offset);
        let allowed_mps = (distance_m - MIN_APART_M).max(0.0) * max_rate;
        share = share.min(share_allowed(velocity.dot(other.offset), allowed_mps * distance_m));
    }
    velocity * has_slid.select(share, 1.0)
}

/// The maximum speed that keeps a pedestrian clear of unnoticed neighbours, who are beyond `known_m`.
#[inline(always)]
pub(super) fn blind_mps<S: Isa>(known_m: Floats<S>, interval_seconds: f32) -> Floats<S> {
    (known_m - MIN_APART_M).max(0.05) * (1.0 / (CLOSING_INTERVALS * interval_seconds))
}

/// The factor that keeps `speed` within `limit`, which must not be negative.
#[inline(always)]
pub(super) fn share_allowed<S: Isa>(speed: Floats<S>, limit: Floats<S>) -> Floats<S> {
    speed.gt(limit + 1.0e-4).select(limit / speed.max(1.0e-4), 1.0)
}

/// 1 at distance zero, falling linearly to 0 at `reach` and beyond.
#[inline(always)]
fn nearness<S: Isa>(distance: Floats<S>, reach: f32) -> Floats<S> {
    (1.0 - distance * (1.0 / reach)).max(0.0)
}

#[inline(always)]
fn sign<S: Isa>(value: Floats<S>) -> Floats<S> {
    value.ge(0.0).select(1.0, -1.0)
}

/// A vector's length, never zero.
#[inline(always)]
pub(super) fn length<S: Isa>(vector: Vec2s<S>) -> Floats<S> {
    vector.length_squared().sqrt().max(TINY)
}

/// How far `offset` is to the right of `direction`.
#[inline(always)]
fn right_of<S: Isa>(direction: Vec2s<S>, offset: Vec2s<S>) -> Floats<S> {
    offset.perp_dot(direction)
}

/// How opposed the two desired directions are, from 0 to 1.
#[inline(always)]
fn opposition<S: Isa>(walker: &Intention<S>, other: &Neighbour<S>) -> Floats<S> {
    (-other.wish.dot(walker.wish)).clamp(0.0, 1.0)
}

/// 1 for a pedestrian who wants to stand, 0 for one who wants to walk.
#[inline(always)]
fn calm<S: Isa>(walker: &Intention<S>) -> Floats<S> {
    nearness(walker.free_mps, 0.5)
}

/// One neighbour's contribution to the tangent of the pedestrian's leftward swerve, and to its shuffle velocity.
#[inline(always)]
fn neighbour_influence<S: Isa>(
    walker: &Intention<S>,
    other: &Neighbour<S>,
) -> (Floats<S>, Vec2s<S>) {
    let (wish, distance_m, opposed) =
        (walker.wish, length(other.offset), opposition(walker, other));
    let (ahead_m, aside_m) = (other.offset.dot(wish), right_of(wish, other.offset));
    let closing_mps = walker.free_mps - other.velocity.dot(wish);
    let seconds = (ahead_m / closing_mps.max(0.1)).clamp(0.0, FORESIGHT_SECONDS);
    // Count only half of the neighbour's drift, because the neighbour will swerve too.
    let miss_m = aside_m + right_of(wish, other.velocity) * seconds * 0.5;
    let gap_m = ahead_m - closing_mps.max(0.0) * seconds;
    // A brisk pedestrian overtakes on the side that has room. In a dense crowd that would only cause jostling.
    let (room_left_m, room_right_m) = (walker.left_m + miss_m, walker.right_m - miss_m);
    let overtakes = walker.velocity.length_squared().gt(0.5) & opposed.eq(0.0);
    let by_room = overtakes & room_left_m.min(room_right_m).lt(ABREAST_M);
    let by_line = miss_m - opposed * (walker.keep_side * KEEP_SIDE_M);
    let side =
        ahead_m.gt(0.0).select(sign(by_room.select(room_left_m - room_right_m, by_line)), 0.0);
    let swerve = nearness(gap_m, CLEARANCE_AHEAD_M).min(1.0)
        * nearness(miss_m.abs(), CLEARANCE_ASIDE_M)
        * nearness(ahead_m, FORESIGHT_M)
        * (closing_mps * 2.5).clamp(0.2, 1.0)
        * (1.0 + opposed);
    let sidestep_mps =
        SIDESTEP_MPS * opposed * nearness(distance_m, 1.2) * nearness(aside_m.abs(), 0.5);
    // A standing pedestrian steps out of the path of one who wants to pass.
    let off_its_line_m = right_of(other.wish, -other.offset);
    let way_mps = MAKING_WAY_MPS
        * calm(walker)
        * nearness(distance_m, 1.6)
        * nearness(off_its_line_m.abs(), 0.6);
    let way_mps = other.offset.dot(other.wish).lt(0.0).select(way_mps * sign(off_its_line_m), 0.0);
    let edging = EDGING_MPS * nearness(distance_m, PERSONAL_M) / distance_m;
    let shuffle =
        wish.perp() * (side * sidestep_mps) - other.wish.perp() * way_mps - other.offset * edging;
    (side * swerve, shuffle)
}

/// The reciprocal of the time in which a pedestrian may close the gap to a lane's edge or a kerb.
#[inline(always)]
fn wall_rate<S: Isa>(walker: &Intention<S>) -> f32 {
    1.0 / WALL_SECONDS.max(walker.interval_seconds)
}

/// Clamps the lateral component of a vector to what the lane's edges allow.
#[inline(always)]
fn between_edges<S: Isa>(walker: &Intention<S>, vector: Vec2s<S>) -> Vec2s<S> {
    let max_left = (walker.left_m * wall_rate(walker)).max(-SHUFFLE_MPS);
    let max_right = (walker.right_m * wall_rate(walker)).max(-SHUFFLE_MPS);
    let leftward = vector.dot(walker.along.perp());
    vector + walker.along.perp() * (leftward.clamp(-max_right, max_left) - leftward)
}

/// A pedestrian's new facing, and the speed that it would have with nothing ahead.
#[inline(always)]
fn face<S: Isa>(walker: &Intention<S>, swerve: Floats<S>) -> (Vec2s<S>, Floats<S>) {
    let Intention { wish, facing, interval_seconds, .. } = *walker;
    let goal = wish + wish.perp() * (swerve.clamp(-MAX_SWERVE, MAX_SWERVE) * (1.0 - calm(walker)));
    let goal = goal * (1.0 / length(goal));
    // Blending with the exactly opposite direction would turn the pedestrian neither way.
    let sideways = facing.perp() * sign(facing.perp_dot(goal) + walker.keep_side * 0.05);
    let goal = Vec2s::select(facing.dot(goal).lt(-0.2), sideways, goal);
    let turned =
        facing + (goal - facing) * (interval_seconds / (TURNING_SECONDS + interval_seconds));
    // A pedestrian turns round on the spot. Otherwise a lane edge would keep it facing backwards.
    let sets_out = walker.free_mps.gt(0.0) & turned.dot(wish).gt(0.0);
    let turned = Vec2s::select(sets_out, between_edges(walker, turned), turned);
    // The edges leave nothing of a direction that points straight at them.
    let facing = Vec2s::select(length(turned).gt(TINY), turned * (1.0 / length(turned)), facing);
    let speed_mps = walker.velocity.dot(facing).max(0.0);
    let wanted_mps = walker.free_mps * (2.0 * facing.dot(wish) + 0.2).clamp(0.0, 1.0);
    let slowed_mps = speed_mps - SLOWING_MPS2 * interval_seconds;
    (facing, wanted_mps.clamp(slowed_mps, speed_mps + ACCELERATION_MPS2 * interval_seconds))
}

/// Slows a pedestrian for a neighbour in its path, and less for a neighbour who only just overlaps that path.
#[inline(always)]
fn follow<S: Isa>(
    walker: &Intention<S>,
    facing: Vec2s<S>,
    speed_mps: Floats<S>,
    other: &Neighbour<S>,
) -> Floats<S> {
    let (ahead_m, aside_m) = (other.offset.dot(facing), right_of(facing, other.offset));
    let overlap = aside_m / (ABREAST_M - SHOULDER_TURN_M * opposition(walker, other));
    let squared = overlap * overlap;
    let gap_m = ahead_m - (STANDING_M * STANDING_M - aside_m * aside_m).max(0.0).sqrt();
    let gap_m = (gap_m * (1.0 + 2.0 * squared * squared)).max(0.0);
    let allowed_mps = gap_m * (1.0 + BOLDNESS_PER_M * gap_m) * (1.0 / HEADWAY_SECONDS);
    (ahead_m.gt(0.0) & squared.lt(1.0)).select(speed_mps.min(allowed_mps), speed_mps)
}

#[inline(always)]
fn combine_velocity<S: Isa>(
    walker: &Intention<S>,
    forward: Vec2s<S>,
    shuffle: Vec2s<S>,
) -> Vec2s<S> {
    let shuffle = shuffle * (SHUFFLE_MPS / length(shuffle)).min(1.0);
    let velocity = between_edges(walker, forward + shuffle);
    // Without this limit, a push from behind would count as the pedestrian's own speed next time, and accumulate.
    let slowed_mps = length(walker.velocity) - SLOWING_MPS2 * walker.interval_seconds;
    let max_mps = walker.free_mps.max(slowed_mps).max(SHUFFLE_MPS);
    velocity * (max_mps / length(velocity)).min(1.0)
}

#[inline(always)]
fn keep_off<S: Isa>(velocity: Vec2s<S>, closing_rate: f32, other: &Neighbour<S>) -> Vec2s<S> {
    let distance_m = length(other.offset);
    let towards = other.offset * (1.0 / distance_m);
    let allowed_mps = (distance_m - TOUCHING_M).max(0.0) * closing_rate;
    velocity - towards * (velocity.dot(towards) - allowed_mps).max(0.0)
}

#[inline(always)]
fn stop_at_kerb<S: Isa>(walker: &Intention<S>, velocity: Vec2s<S>) -> Vec2s<S> {
    let allowed_mps = walker.ahead_m.max(0.0) * wall_rate(walker);
    velocity - walker.along * (velocity.dot(walker.along) - allowed_mps).max(0.0)
}

/// Stops a pedestrian who is only creeping, and slows one who has slid past a neighbour towards a kerb.
#[inline(always)]
fn come_to_rest<S: Isa>(walker: &Intention<S>, velocity: Vec2s<S>) -> Vec2s<S> {
    let allowed_mps = walker.ahead_m.max(0.0) * wall_rate(walker);
    let velocity = velocity * share_allowed(velocity.dot(walker.along), allowed_mps + CREEP_MPS);
    // A pedestrian who is just starting gains little speed in a short step, and must not be stopped again.
    let is_still = velocity.length_squared().lt(CREEP_MPS * CREEP_MPS)
        & (walker.free_mps.lt(CREEP_MPS) | allowed_mps.lt(CREEP_MPS));
    Vec2s::select(is_still, Vec2::ZERO, velocity)
}

/// The angle of a direction in turns, from -0.5 to 0.5, accurate to a hundredth of a degree.
#[inline(always)]
pub(crate) fn turns<S: Isa>(direction: Vec2s<S>) -> Floats<S> {
    let (x, y) = (direction.x.abs(), direction.y.abs());
    let ratio = x.min(y) / x.max(y).max(TINY);
    let squared = ratio * ratio;
    let eighth = ratio
        * (0.159_029_7
            + squared * (-0.051_116_6 + squared * (0.023_278_8 - squared * 0.006_204_9)));
    let quarter = y.gt(x).select(0.25 - eighth, eighth);
    let half = direction.x.lt(0.0).select(0.5 - quarter, quarter);
    direction.y.lt(0.0).select(-half, half)
}
