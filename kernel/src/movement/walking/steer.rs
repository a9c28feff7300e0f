//! Chooses walkers' velocities. A walker turns from those it would soon meet, goes as fast as the room
//! ahead allows, and never closes more than a part of the gap to anybody.
//!
//! It is a model of velocities and not of forces, so it cannot overshoot or fling anybody, however
//! long the interval. It follows the anticipation velocity model of Xu, Chraibi and Seyfried.

use glam::Vec2;
use throng_layouts::{Floats, Isa, Vec2s};

use crate::base::clock::ROUND_SECONDS;

/// The neighbours that a walker minds: the ring round it in a dense crowd.
pub(crate) const MAX_NEIGHBOURS: usize = 8;

/// Between the centres of two who stand one behind the other.
const STANDING_M: f32 = 0.38;
/// Between the lines of two who can pass abreast. Those who meet turn their shoulders, and need less.
const ABREAST_M: f32 = 0.42;
const SHOULDER_TURN_M: f32 = 0.08;
/// The gap ahead is walked in this time, and less as the gap grows. With the widths above, these
/// two give the measured speeds at each density.
const HEADWAY_SECONDS: f32 = 1.15;
const BOLDNESS_PER_M: f32 = 0.6;
/// How far ahead in time, and in space, a meeting is foreseen.
const FORESIGHT_SECONDS: f32 = 1.5;
const FORESIGHT_M: f32 = 3.2;
/// A walker turns from one that it would come this near to, ahead and to the side.
const BERTH_AHEAD_M: f32 = 1.3;
const BERTH_ASIDE_M: f32 = 0.65;
/// Two who meet squarely both keep to the customary side, unless this far over on the other.
const CUSTOM_M: f32 = 0.2;
/// The tangent of the most that a walker turns from its way.
const MAX_SWERVE: f32 = 2.0;
const TURNING_SECONDS: f32 = 0.2;
/// Closer than this, people edge apart.
const PERSONAL_M: f32 = 0.48;
const EDGING_MPS: f32 = 2.0;
const SIDESTEP_MPS: f32 = 1.3;
const MAKING_WAY_MPS: f32 = 1.5;
/// The most that edging, sidesteps and walls move anybody.
const SHUFFLE_MPS: f32 = 0.6;
/// The gap to this distance is closed in no less than this time, nor this many intervals, as both may
/// be closing it.
const TOUCHING_M: f32 = 0.33;
const CLOSING_SECONDS: f32 = 0.55;
const CLOSING_INTERVALS: f32 = 2.05;
/// Whatever else it slides along, a walker closes only half of the gap to this distance.
const MIN_APART_M: f32 = 0.305;
/// The same for a lane's edge and a kerb.
const WALL_SECONDS: f32 = 0.4;
const ACCELERATION_MPS2: f32 = 2.0;
const SLOWING_MPS2: f32 = 3.0;
/// Slower than this is standing.
const CREEP_MPS: f32 = 0.03;
/// Keeps divisions finite.
const TINY: f32 = 1.0e-3;

/// Some walkers, with what each would do if it were alone.
#[derive(Clone, Copy)]
pub(crate) struct Intention<S: Isa> {
    /// The way that it wants to go, or to face, of unit length.
    pub wish: Vec2s<S>,
    pub facing: Vec2s<S>,
    pub velocity: Vec2s<S>,
    /// The direction of its lane.
    pub along: Vec2s<S>,
    pub free_mps: Floats<S>,
    /// How far it may move to the lane's left, to its right and along it.
    pub left_m: Floats<S>,
    pub right_m: Floats<S>,
    pub ahead_m: Floats<S>,
    /// The time until they next choose.
    pub interval_seconds: f32,
    /// One where people keep to the right, and minus one where to the left.
    pub custom: f32,
}

/// One neighbour of each of some walkers.
#[derive(Clone, Copy)]
pub(crate) struct Neighbour<S: Isa> {
    /// From the walker.
    pub offset: Vec2s<S>,
    pub velocity: Vec2s<S>,
    /// The way that it wants to go, shorter than one if it is in no hurry.
    pub wish: Vec2s<S>,
}

impl<S: Isa> Neighbour<S> {
    /// The offset of one who changes nothing, so that a walker's choice does not depend on how many
    /// neighbours the others in its vector have.
    pub const FAR_OFF: Vec2 = Vec2::new(1000.0, 0.0);

    #[inline(always)]
    pub fn nobody() -> Self {
        Self { offset: Self::FAR_OFF.into(), velocity: Vec2::ZERO.into(), wish: Vec2::ZERO.into() }
    }
}

/// Gives each walker's new velocity and facing. The first neighbour has the last word.
#[inline(always)]
pub(crate) fn steer<S: Isa>(walker: &Intention<S>, others: &[Neighbour<S>]) -> [Vec2s<S>; 2] {
    let (mut swerve, mut shuffle) = (Floats::from(0.0), Vec2s::from(Vec2::ZERO));
    for other in others {
        let (its_swerve, its_shuffle) = weigh(walker, other);
        (swerve, shuffle) = (swerve + its_swerve, shuffle + its_shuffle);
    }
    let (facing, mut speed_mps) = face(walker, swerve);
    for other in others {
        speed_mps = follow(walker, facing, speed_mps, other);
    }
    let velocity = stop_at_kerb(walker, set_out(walker, facing * speed_mps, shuffle));
    let velocity = keep_apart(velocity, others, walker.interval_seconds);
    // Adding zero makes a negative zero positive, and only that could depend on the vector's width.
    [come_to_rest(walker, velocity) + Vec2::ZERO, facing + Vec2::ZERO]
}

/// Slides a velocity past the neighbours that it would close on too fast. That can turn it towards
/// another, so it is then slowed as much as the worst one needs.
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
    // Two neighbours may choose at different rates, so each reckons with the slower.
    let max_rate = 1.0 / (CLOSING_INTERVALS * interval_seconds.max(ROUND_SECONDS));
    let mut share = Floats::from(1.0);
    for other in others {
        let distance_m = length(other.offset);
        let allowed_mps = (distance_m - MIN_APART_M).max(0.0) * max_rate;
        share = share.min(share_allowed(velocity.dot(other.offset), allowed_mps * distance_m));
    }
    velocity * has_slid.select(share, 1.0)
}

/// The speed that keeps a walker apart from anybody unnoticed, who is beyond `known_m`.
#[inline(always)]
pub(super) fn blind_mps<S: Isa>(known_m: Floats<S>, interval_seconds: f32) -> Floats<S> {
    (known_m - MIN_APART_M).max(0.05) * (1.0 / (CLOSING_INTERVALS * interval_seconds))
}

/// The share of a speed that keeps it within a limit, which is not negative.
#[inline(always)]
pub(super) fn share_allowed<S: Isa>(speed: Floats<S>, limit: Floats<S>) -> Floats<S> {
    speed.gt(limit + 1.0e-4).select(limit / speed.max(1.0e-4), 1.0)
}

/// One at zero, falling to zero at `reach` and staying there.
#[inline(always)]
fn nearness<S: Isa>(distance: Floats<S>, reach: f32) -> Floats<S> {
    (1.0 - distance * (1.0 / reach)).max(0.0)
}

#[inline(always)]
fn sign<S: Isa>(value: Floats<S>) -> Floats<S> {
    value.ge(0.0).select(1.0, -1.0)
}

/// It is never zero.
#[inline(always)]
pub(super) fn length<S: Isa>(vector: Vec2s<S>) -> Floats<S> {
    vector.length_squared().sqrt().max(TINY)
}

/// How far right of a direction an offset is.
#[inline(always)]
fn right_of<S: Isa>(direction: Vec2s<S>, offset: Vec2s<S>) -> Floats<S> {
    offset.perp_dot(direction)
}

/// How much two want to go opposite ways, from 0 to 1.
#[inline(always)]
fn opposition<S: Isa>(walker: &Intention<S>, other: &Neighbour<S>) -> Floats<S> {
    (-other.wish.dot(walker.wish)).clamp(0.0, 1.0)
}

/// One for a walker that wants to stand, and zero for one that wants to walk.
#[inline(always)]
fn calm<S: Isa>(walker: &Intention<S>) -> Floats<S> {
    nearness(walker.free_mps, 0.5)
}

/// What one neighbour adds to the tangent of a walker's swerve to the left, and to its shuffle.
#[inline(always)]
fn weigh<S: Isa>(walker: &Intention<S>, other: &Neighbour<S>) -> (Floats<S>, Vec2s<S>) {
    let (wish, distance_m, opposed) =
        (walker.wish, length(other.offset), opposition(walker, other));
    let (ahead_m, aside_m) = (other.offset.dot(wish), right_of(wish, other.offset));
    let closing_mps = walker.free_mps - other.velocity.dot(wish);
    let seconds = (ahead_m / closing_mps.max(0.1)).clamp(0.0, FORESIGHT_SECONDS);
    // Half its drift is reckoned with, as it will swerve too.
    let miss_m = aside_m + right_of(wish, other.velocity) * seconds * 0.5;
    let gap_m = ahead_m - closing_mps.max(0.0) * seconds;
    // One who strides along overtakes on the side that has room. In a press that would only jostle.
    let (room_left_m, room_right_m) = (walker.left_m + miss_m, walker.right_m - miss_m);
    let overtakes = walker.velocity.length_squared().gt(0.5) & opposed.eq(0.0);
    let by_room = overtakes & room_left_m.min(room_right_m).lt(ABREAST_M);
    let by_line = miss_m - opposed * (walker.custom * CUSTOM_M);
    let side =
        ahead_m.gt(0.0).select(sign(by_room.select(room_left_m - room_right_m, by_line)), 0.0);
    let swerve = nearness(gap_m, BERTH_AHEAD_M).min(1.0)
        * nearness(miss_m.abs(), BERTH_ASIDE_M)
        * nearness(ahead_m, FORESIGHT_M)
        * (closing_mps * 2.5).clamp(0.2, 1.0)
        * (1.0 + opposed);
    let sidestep_mps =
        SIDESTEP_MPS * opposed * nearness(distance_m, 1.2) * nearness(aside_m.abs(), 0.5);
    // One who stands steps out of the line of one who wants to pass.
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

/// One over the time in which a walker may close the gap to a lane's edge or a kerb.
#[inline(always)]
fn wall_rate<S: Isa>(walker: &Intention<S>) -> f32 {
    1.0 / WALL_SECONDS.max(walker.interval_seconds)
}

/// A vector with its part across the lane cut to what the lane's edges allow.
#[inline(always)]
fn between_edges<S: Isa>(walker: &Intention<S>, vector: Vec2s<S>) -> Vec2s<S> {
    let max_left = (walker.left_m * wall_rate(walker)).max(-SHUFFLE_MPS);
    let max_right = (walker.right_m * wall_rate(walker)).max(-SHUFFLE_MPS);
    let leftward = vector.dot(walker.along.perp());
    vector + walker.along.perp() * (leftward.clamp(-max_right, max_left) - leftward)
}

/// A walker's new facing, and the speed that it would have with nobody ahead.
#[inline(always)]
fn face<S: Isa>(walker: &Intention<S>, swerve: Floats<S>) -> (Vec2s<S>, Floats<S>) {
    let Intention { wish, facing, interval_seconds, .. } = *walker;
    let goal = wish + wish.perp() * (swerve.clamp(-MAX_SWERVE, MAX_SWERVE) * (1.0 - calm(walker)));
    let goal = goal * (1.0 / length(goal));
    // Blending with the very opposite would turn it neither way.
    let sideways = facing.perp() * sign(facing.perp_dot(goal) + walker.custom * 0.05);
    let goal = Vec2s::select(facing.dot(goal).lt(-0.2), sideways, goal);
    let turned =
        facing + (goal - facing) * (interval_seconds / (TURNING_SECONDS + interval_seconds));
    // One who turns round does so on the spot. An edge would otherwise keep it facing backwards.
    let sets_out = walker.free_mps.gt(0.0) & turned.dot(wish).gt(0.0);
    let turned = Vec2s::select(sets_out, between_edges(walker, turned), turned);
    let facing = turned * (1.0 / length(turned));
    let speed_mps = walker.velocity.dot(facing).max(0.0);
    let wanted_mps = walker.free_mps * (2.0 * facing.dot(wish) + 0.2).clamp(0.0, 1.0);
    let slowed_mps = speed_mps - SLOWING_MPS2 * interval_seconds;
    (facing, wanted_mps.clamp(slowed_mps, speed_mps + ACCELERATION_MPS2 * interval_seconds))
}

/// Slows a walker for a neighbour that is in its line, and less for one that is only just.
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
fn set_out<S: Isa>(walker: &Intention<S>, forward: Vec2s<S>, shuffle: Vec2s<S>) -> Vec2s<S> {
    let shuffle = shuffle * (SHUFFLE_MPS / length(shuffle)).min(1.0);
    let velocity = between_edges(walker, forward + shuffle);
    // A shuffle from behind would otherwise count as its own speed next time, and build up.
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

/// Stops one who only creeps, and slows one who has slid past a neighbour towards a kerb.
#[inline(always)]
fn come_to_rest<S: Isa>(walker: &Intention<S>, velocity: Vec2s<S>) -> Vec2s<S> {
    let allowed_mps = walker.ahead_m.max(0.0) * wall_rate(walker);
    let velocity = velocity * share_allowed(velocity.dot(walker.along), allowed_mps + CREEP_MPS);
    // One that is only starting off gains little in a short step, and must not be stopped again.
    let is_still = velocity.length_squared().lt(CREEP_MPS * CREEP_MPS)
        & (walker.free_mps.lt(CREEP_MPS) | allowed_mps.lt(CREEP_MPS));
    Vec2s::select(is_still, Vec2::ZERO, velocity)
}

/// The angle of a direction in turns, from minus a half to a half, to within a hundredth of a degree.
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
