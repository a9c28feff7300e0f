//! The batch pass that chooses walkers' velocities. A walker turns from those it would soon meet,
//! goes as fast as the room ahead allows, and never closes more than a part of the gap to anybody.
//! It is a model of velocities and not of forces, so it cannot overshoot or fling anybody, however
//! long the interval. It follows the anticipation velocity model of Xu, Chraibi and Seyfried.

use glam::Vec2;
use throng_layouts::{Isa, LANES, Lanes, Pass, greater, lesser};

/// The neighbours that a walker minds: the ring round it in a dense crowd.
pub(crate) const MOST_NEIGHBOURS: usize = 8;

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
const MOST_SWERVE: f32 = 2.0;
const TURNING_SECONDS: f32 = 0.2;
/// Closer than this, people edge apart.
const PERSONAL_M: f32 = 0.48;
const EDGING_MPS: f32 = 2.0;
const SIDESTEP_MPS: f32 = 1.3;
const MAKING_WAY_MPS: f32 = 1.5;
/// The most that edging, sidesteps and walls move anybody.
const SHUFFLE_MPS: f32 = 0.6;
/// The gap to this distance is closed in no less than this time, which is over two of the longest
/// intervals, as both may be closing it.
const TOUCHING_M: f32 = 0.33;
const CLOSING_SECONDS: f32 = 0.55;
/// The same for a lane's edge and a kerb.
const WALL_SECONDS: f32 = 0.4;
const ACCELERATION_MPS2: f32 = 2.0;
const SLOWING_MPS2: f32 = 3.0;
/// Slower than this is standing.
const CREEP_MPS: f32 = 0.03;
/// Keeps divisions finite.
const TINY: f32 = 1.0e-3;

macro_rules! columns {
    ($(#[$doc:meta])* $row:ident, $columns:ident { $($(#[$about:meta])* $vector:ident,)* ; $($(#[$note:meta])* $number:ident,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub(crate) struct $row {
            $($(#[$about])* pub $vector: Vec2,)*
            $($(#[$note])* pub $number: f32,)*
        }

        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub(crate) struct $columns {
            $($vector: [Lanes<f32>; 2],)*
            $($number: Lanes<f32>,)*
        }

        impl $columns {
            #[inline(always)]
            pub fn get(&self, lane: usize) -> $row {
                $row {
                    $($vector: Vec2::new(self.$vector[0][lane], self.$vector[1][lane]),)*
                    $($number: self.$number[lane],)*
                }
            }

            #[inline(always)]
            pub fn set(&mut self, lane: usize, row: $row) {
                $((self.$vector[0][lane], self.$vector[1][lane]) = (row.$vector.x, row.$vector.y);)*
                $(self.$number[lane] = row.$number;)*
            }
        }
    };
}

columns! {
    /// A walker, with what it would do if it were alone.
    Walker, Walkers {
        /// The way that it wants to go, or to face, of unit length.
        wish,
        facing,
        velocity,
        /// The direction of its lane.
        along,
        ;
        free_mps,
        /// How far it may move to the lane's left, to its right and along it.
        left_m,
        right_m,
        ahead_m,
        /// The time until it next chooses.
        interval_seconds,
        /// One where people keep to the right, and minus one where to the left.
        custom,
    }
}

columns! {
    Neighbour, Neighbours {
        /// From the walker.
        offset,
        velocity,
        /// The way that it wants to go, shorter than one if it is in no hurry.
        wish,
        ;
    }
}

columns! {
    /// What the neighbours add up to, and then the walker's choice.
    Choice, Choices {
        velocity,
        facing,
        ;
        /// While neighbours are weighed, the tangent of its swerve; then its greatest speed; and in
        /// the end its heading in turns.
        amount,
    }
}

impl Neighbour {
    /// Too far off to change anything.
    pub const NOBODY: Self =
        Self { offset: Vec2::new(1000.0, 0.0), velocity: Vec2::ZERO, wish: Vec2::ZERO };
}

pub(crate) struct Steer<'a> {
    pub walkers: &'a Walkers,
    /// Each walker's first, each one's second, and so on. [`Neighbour::NOBODY`] fills the gaps.
    pub neighbours: &'a [Neighbours],
    pub choices: &'a mut Choices,
}

impl Pass for Steer<'_> {
    fn scalar(self) {
        for lane in 0..LANES {
            let walker = self.walkers.get(lane);
            let all = self.neighbours.iter().map(|neighbours| neighbours.get(lane));
            let others = all.filter(|other| *other != Neighbour::NOBODY);
            let choice = others
                .clone()
                .fold(Choice::default(), |choice, other| weigh(walker, choice, other));
            let choice = others
                .clone()
                .fold(face(walker, choice), |choice, other| follow(walker, choice, other));
            let choice = others.fold(set_out(walker, choice), keep_off);
            self.choices.set(lane, settle(walker, choice));
        }
    }

    #[inline(always)]
    fn batch<S: Isa>(self) {
        let Self { walkers, neighbours, choices } = self;
        macro_rules! stage {
            (|$lane:ident, $choice:ident| $result:expr) => {
                for $lane in 0..LANES {
                    let $choice = choices.get($lane);
                    choices.set($lane, $result);
                }
            };
        }
        *choices = Choices::default();
        for others in neighbours {
            stage!(|lane, choice| weigh(walkers.get(lane), choice, others.get(lane)));
        }
        stage!(|lane, choice| face(walkers.get(lane), choice));
        for others in neighbours {
            stage!(|lane, choice| follow(walkers.get(lane), choice, others.get(lane)));
        }
        stage!(|lane, choice| set_out(walkers.get(lane), choice));
        for others in neighbours {
            stage!(|lane, choice| keep_off(choice, others.get(lane)));
        }
        stage!(|lane, choice| settle(walkers.get(lane), choice));
    }
}

#[inline(always)]
fn within(value: f32, least: f32, most: f32) -> f32 {
    lesser(greater(value, least), most)
}

/// One at zero, falling to zero at `reach` and staying there.
#[inline(always)]
fn nearness(distance: f32, reach: f32) -> f32 {
    greater(1.0 - distance * (1.0 / reach), 0.0)
}

#[inline(always)]
fn sign(value: f32) -> f32 {
    if value >= 0.0 { 1.0 } else { -1.0 }
}

#[inline(always)]
fn length(vector: Vec2) -> f32 {
    greater(vector.dot(vector).sqrt(), TINY)
}

/// How far right of a direction an offset is.
#[inline(always)]
fn right_of(direction: Vec2, offset: Vec2) -> f32 {
    offset.perp_dot(direction)
}

/// How much two want to go opposite ways, from 0 to 1.
#[inline(always)]
fn opposition(walker: Walker, other: Neighbour) -> f32 {
    within(-other.wish.dot(walker.wish), 0.0, 1.0)
}

/// Adds what one neighbour does to a walker's swerve, to the left, and to its shuffle.
#[inline(always)]
fn weigh(walker: Walker, choice: Choice, other: Neighbour) -> Choice {
    let (wish, distance_m, opposed) =
        (walker.wish, length(other.offset), opposition(walker, other));
    let (ahead_m, aside_m) = (other.offset.dot(wish), right_of(wish, other.offset));
    let closing_mps = walker.free_mps - other.velocity.dot(wish);
    let seconds = within(ahead_m / greater(closing_mps, 0.1), 0.0, FORESIGHT_SECONDS);
    // Half its drift is reckoned with, as it will swerve too.
    let miss_m = aside_m + right_of(wish, other.velocity) * seconds * 0.5;
    let gap_m = ahead_m - greater(closing_mps, 0.0) * seconds;

    // One who strides along overtakes on the side that has room. In a press that would only jostle.
    let (room_left_m, room_right_m) = (walker.left_m + miss_m, walker.right_m - miss_m);
    let overtakes = (walker.velocity.dot(walker.velocity) > 0.5) & (opposed == 0.0);
    let by_room = overtakes & (lesser(room_left_m, room_right_m) < ABREAST_M);
    let by_line = miss_m - walker.custom * CUSTOM_M * opposed;
    let side = sign(if by_room { room_left_m - room_right_m } else { by_line });
    let side = if ahead_m > 0.0 { side } else { 0.0 };
    let swerve = lesser(nearness(gap_m, BERTH_AHEAD_M), 1.0)
        * nearness(miss_m.abs(), BERTH_ASIDE_M)
        * nearness(ahead_m, FORESIGHT_M)
        * within(closing_mps * 2.5, 0.2, 1.0)
        * (1.0 + opposed);
    let sidestep_mps =
        SIDESTEP_MPS * opposed * nearness(distance_m, 1.2) * nearness(aside_m.abs(), 0.5);

    // One who stands steps out of the line of one who wants to pass.
    let (is_in_its_way, off_its_line_m) =
        (other.offset.dot(other.wish) < 0.0, right_of(other.wish, -other.offset));
    let way_mps = MAKING_WAY_MPS
        * calm(walker)
        * nearness(distance_m, 1.6)
        * nearness(off_its_line_m.abs(), 0.6);
    let way_mps = if is_in_its_way { way_mps * sign(off_its_line_m) } else { 0.0 };
    let edging = EDGING_MPS * nearness(distance_m, PERSONAL_M) / distance_m;
    let shuffle =
        wish.perp() * (side * sidestep_mps) - other.wish.perp() * way_mps - other.offset * edging;
    Choice { velocity: choice.velocity + shuffle, amount: choice.amount + side * swerve, ..choice }
}

/// One for a walker that wants to stand, and zero for one that wants to walk.
#[inline(always)]
fn calm(walker: Walker) -> f32 {
    nearness(walker.free_mps, 0.5)
}

/// A vector with its part across the lane cut to what the lane's edges allow.
#[inline(always)]
fn between_edges(walker: Walker, vector: Vec2) -> Vec2 {
    let most = |room_m: f32| greater(room_m * (1.0 / WALL_SECONDS), -SHUFFLE_MPS);
    let leftward = vector.dot(walker.along.perp());
    vector
        + walker.along.perp()
            * (within(leftward, -most(walker.right_m), most(walker.left_m)) - leftward)
}

#[inline(always)]
fn face(walker: Walker, choice: Choice) -> Choice {
    let Walker { wish, facing, interval_seconds, .. } = walker;
    let swerve = within(choice.amount, -MOST_SWERVE, MOST_SWERVE) * (1.0 - calm(walker));
    let goal = wish + wish.perp() * swerve;
    let goal = goal * (1.0 / length(goal));
    // Blending with the very opposite would turn it neither way.
    let sideways = facing.perp() * sign(facing.perp_dot(goal) + walker.custom * 0.05);
    let goal = if facing.dot(goal) < -0.2 { sideways } else { goal };
    let turned =
        facing + (goal - facing) * (interval_seconds / (TURNING_SECONDS + interval_seconds));
    // One who turns round does so on the spot. An edge would otherwise keep it facing backwards.
    let sets_out = (walker.free_mps > 0.0) & (turned.dot(wish) > 0.0);
    let turned = if sets_out { between_edges(walker, turned) } else { turned };
    let facing = turned * (1.0 / length(turned));

    let speed_mps = greater(walker.velocity.dot(facing), 0.0);
    let wanted_mps = walker.free_mps * within(2.0 * facing.dot(wish) + 0.2, 0.0, 1.0);
    let amount = within(
        wanted_mps,
        speed_mps - SLOWING_MPS2 * interval_seconds,
        speed_mps + ACCELERATION_MPS2 * interval_seconds,
    );
    Choice { facing, amount, ..choice }
}

/// Slows a walker for a neighbour that is in its line, and less for one that is only just.
#[inline(always)]
fn follow(walker: Walker, choice: Choice, other: Neighbour) -> Choice {
    let (ahead_m, aside_m) =
        (other.offset.dot(choice.facing), right_of(choice.facing, other.offset));
    let overlap = aside_m / (ABREAST_M - SHOULDER_TURN_M * opposition(walker, other));
    let squared = overlap * overlap;
    let gap_m = ahead_m - greater(STANDING_M * STANDING_M - aside_m * aside_m, 0.0).sqrt();
    let gap_m = greater(gap_m * (1.0 + 2.0 * squared * squared), 0.0);
    let speed_mps = gap_m * (1.0 + BOLDNESS_PER_M * gap_m) * (1.0 / HEADWAY_SECONDS);
    let is_in_line = (ahead_m > 0.0) & (squared < 1.0);
    Choice {
        amount: if is_in_line { lesser(choice.amount, speed_mps) } else { choice.amount },
        ..choice
    }
}

#[inline(always)]
fn set_out(walker: Walker, choice: Choice) -> Choice {
    let shuffle = choice.velocity * lesser(SHUFFLE_MPS / length(choice.velocity), 1.0);
    let velocity = between_edges(walker, choice.facing * choice.amount + shuffle);
    // A shuffle from behind would otherwise count as its own speed next time, and build up.
    let slowed_mps = length(walker.velocity) - SLOWING_MPS2 * walker.interval_seconds;
    let most_mps = greater(greater(walker.free_mps, slowed_mps), SHUFFLE_MPS);
    Choice { velocity: velocity * lesser(most_mps / length(velocity), 1.0), ..choice }
}

#[inline(always)]
fn keep_off(choice: Choice, other: Neighbour) -> Choice {
    let distance_m = length(other.offset);
    let towards = other.offset * (1.0 / distance_m);
    let allowed_mps = greater(distance_m - TOUCHING_M, 0.0) * (1.0 / CLOSING_SECONDS);
    let excess_mps = greater(choice.velocity.dot(towards) - allowed_mps, 0.0);
    Choice { velocity: choice.velocity - towards * excess_mps, ..choice }
}

#[inline(always)]
fn settle(walker: Walker, choice: Choice) -> Choice {
    let allowed_mps = greater(walker.ahead_m, 0.0) * (1.0 / WALL_SECONDS);
    let excess_mps = greater(choice.velocity.dot(walker.along) - allowed_mps, 0.0);
    let velocity = choice.velocity - walker.along * excess_mps;
    // One that is only starting off gains little in a short step, and must not be stopped again.
    let is_still = (velocity.dot(velocity) < CREEP_MPS * CREEP_MPS)
        & ((walker.free_mps < CREEP_MPS) | (allowed_mps < CREEP_MPS));
    // Adding zero turns a negative zero, which alone could tell the twins apart, into a positive one.
    let (velocity, facing) =
        (if is_still { Vec2::ZERO } else { velocity + 0.0 }, choice.facing + 0.0);
    Choice { velocity, facing, amount: turns(facing) }
}

/// The angle of a direction in turns, from minus a half to a half, to within a hundredth of a degree.
#[inline(always)]
pub(crate) fn turns(direction: Vec2) -> f32 {
    let (x, y) = (direction.x.abs(), direction.y.abs());
    let ratio = lesser(x, y) / greater(greater(x, y), TINY);
    let squared = ratio * ratio;
    let eighth = ratio
        * (0.159_029_7
            + squared * (-0.051_116_6 + squared * (0.023_278_8 - squared * 0.006_204_9)));
    let quarter = if y > x { 0.25 - eighth } else { eighth };
    let half = if direction.x < 0.0 { 0.5 - quarter } else { quarter };
    if direction.y < 0.0 { -half } else { half }
}

#[cfg(test)]
mod tests {
    use throng_layouts::SupportedSimd;

    use super::*;
    use crate::base::random::{Draw, Purpose};

    #[test]
    fn steering_matches_its_scalar_twin() {
        for case in 0..300 {
            let mut count = 0;
            let mut number = |reach: f32| {
                count += 1;
                let draw = Draw::new(1, Purpose::Placement, case, count);
                if draw.short().is_multiple_of(8) { 0.0 } else { (draw.unit() * 2.0 - 1.0) * reach }
            };
            let (mut walkers, mut neighbours) = (Walkers::default(), [Neighbours::default(); 4]);
            for lane in 0..LANES {
                let [wish, facing, along] = [(); 3].map(|()| Vec2::from_angle(number(4.0)));
                let velocity = facing * number(2.0);
                let [free_mps, interval_seconds] = [2.0, 0.25].map(|reach| number(reach).abs());
                let [left_m, right_m, ahead_m] = [(); 3].map(|()| number(2.0) + 1.5);
                let custom = sign(number(1.0));
                walkers.set(
                    lane,
                    Walker {
                        wish,
                        facing,
                        velocity,
                        along,
                        free_mps,
                        left_m,
                        right_m,
                        ahead_m,
                        interval_seconds,
                        custom,
                    },
                );
                for (place, others) in neighbours.iter_mut().enumerate() {
                    let [offset, velocity, wish] =
                        [1.5, 1.5, 0.7].map(|reach| Vec2::new(number(reach), number(reach)));
                    others.set(
                        lane,
                        if place < lane % 5 {
                            Neighbour { offset, velocity, wish }
                        } else {
                            Neighbour::NOBODY
                        },
                    );
                }
            }
            let results = SupportedSimd::all().map(|simd| {
                let mut choices = Choices::default();
                simd.run(Steer {
                    walkers: &walkers,
                    neighbours: &neighbours,
                    choices: &mut choices,
                });
                format!("{choices:?}")
            });
            let results: Vec<String> = results.collect();
            assert!(results.iter().all(|result| *result == results[0] && !result.contains("NaN")));
        }
    }

    #[test]
    fn a_walker_at_an_edge_turns_round_whichever_way_it_starts() {
        for (left_m, right_m, aside) in [(0.0, 2.0, 0.1), (2.0, 0.0, -0.1), (0.0, 2.0, -0.1)] {
            let mut walker = Walker {
                wish: Vec2::X,
                facing: Vec2::new(-1.0, aside).normalize(),
                along: Vec2::X,
                free_mps: 1.3,
                left_m,
                right_m,
                interval_seconds: 0.25,
                custom: 1.0,
                ..Walker::default()
            };
            (0..8).for_each(|_| walker.facing = face(walker, Choice::default()).facing);
            assert!(walker.facing.x > 0.9, "{walker:?}");
        }
    }

    #[test]
    fn turns_are_those_of_the_arctangent() {
        for degrees in -179..180 {
            let angle = (degrees as f32).to_radians();
            assert!((turns(Vec2::from_angle(angle)) * 360.0 - degrees as f32).abs() < 0.01);
        }
    }
}
