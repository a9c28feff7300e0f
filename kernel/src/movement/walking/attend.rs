//! The scalar part of a pedestrian's update: entering the next fragment, waiting before a lane that it may not
//! enter, and giving up.

use glam::{Vec2, Vec3};
use throng_layouts::row_block;

use super::barriers::Tightest;
use super::leg::Ground;
use super::party::Leader;
use super::update::{KERB_M, OVERSHOT_M};
use crate::LaneState;
use crate::city::{LaneId, LaneKind};
use crate::movement::Lookout;
use crate::movement::junctions::crossing::{Crossings, Kerb};
use crate::movement::routes::Routes;
use crate::state::stubs::intent::Aim;
use crate::state::stubs::trip::NO_TRIP;
use crate::state::stubs::walker::{Walker, WalkerFlags};

/// A pedestrian this close to the end of a fragment has reached it.
pub(super) const REACHED_M: f32 = 0.15;
/// A pedestrian starts checking the next lane this long before reaching it, and at least this far away, because
/// drivers assume that a pedestrian so close to a kerb wants to cross.
pub(super) const GATE_CHECK_SECONDS: f32 = 1.1;
pub(super) const MIN_GATE_CHECK_M: f32 = 3.3;
/// A pedestrian claims a crossing from this far before it.
pub(super) const CLAIMS_M: f32 = 0.8;
/// The interval at which a waiting pedestrian checks for a gap. Each check also renews its demand.
pub(super) const GAP_CHECK_SECONDS: f32 = 0.45;
/// A pedestrian who has seen a clear crossing checks again after this time, and again when stepping on to it.
const CLEAR_SECONDS: f32 = 1.5;
/// Maximum interval between checks of a red light, which the host may change.
const MAX_RED_SECONDS: f32 = 2.0;
/// Minimum interval between turning round, which prevents oscillation.
const TURN_ROUND_COOLDOWN_SECONDS: f32 = 4.0;
/// A roaming pedestrian turns back at this frustration, which is longer than a typical signal cycle.
pub(super) const GIVING_UP_SECONDS: f32 = 80.0;
/// Maximum number of fragments that a pedestrian enters in one update.
const MAX_FRAGMENTS: usize = 3;

row_block! {
    /// What a pedestrian wants in this update, before its neighbours are taken into account.
    pub(super) struct Wish in Wishes {
        /// The current position.
        x: f32,
        y: f32,
        z: f32,
        line: f32,
        free_mps: f32,
        /// How far the pedestrian may move along its fragment.
        ahead_m: f32,
        /// 1 if the pedestrian heads or faces in the direction below instead of following its lane.
        is_diverted: u32,
        heading_x: f32,
        heading_y: f32,
        /// 1 if the pedestrian may ignore its lane's edges, as when making way for a vehicle.
        may_leave_lane: u32,
        /// 1 if the pedestrian is seated, and so does not move for others.
        is_seated: u32,
        /// 1 if the pedestrian is legitimately stopped.
        is_held: u32,
        /// 1 if the pedestrian has just entered the next fragment, or the opposite one.
        has_moved_on: u32,
        has_turned_round: u32,
        /// The vector to the nearest body, and that body's velocity.
        body_x: f32,
        body_y: f32,
        body_dx: f32,
        body_dy: f32,
    }
}

/// One pedestrian during the scalar part of its update.
pub(super) struct ScalarUpdate<'a> {
    pub lookout: Lookout<'a>,
    pub routes: &'a Routes,
    pub ground: Ground<'a>,
    pub crossings: &'a mut Crossings,
    /// The cell index of the pedestrian's tile.
    pub cell: usize,
    pub aim: Aim,
    pub velocity: Vec2,
    pub interval_seconds: f32,
    pub walker: Walker,
    pub wish: Wish,
    pub barriers: Tightest,
    pub turns_round: bool,
    /// The crossing at which the pedestrian asks vehicles to yield.
    pub asks_for: Option<LaneId>,
    /// Whether the pedestrian needs a new trip across its walk area.
    pub needs_trip: bool,
}

impl ScalarUpdate<'_> {
    #[inline]
    pub fn point(&self) -> Vec3 {
        Vec3::new(self.wish.x, self.wish.y, self.wish.z)
    }

    #[inline]
    pub fn place(&self) -> Vec2 {
        self.walker.place(self.point())
    }

    /// Sets the pedestrian's wish from its lanes and its task.
    pub fn find_way(&mut self, leader: Option<Leader>) {
        if !self.walker.has(WalkerFlags::ON_AREA) {
            self.follow_lanes(leader);
        }
        if self.walker.has(WalkerFlags::ON_AREA) {
            self.cross_area(leader);
        }
    }

    fn follow_lanes(&mut self, leader: Option<Leader>) {
        if let Some(leader) = leader {
            self.follow_leader(&leader);
        } else if self.aim != Aim::Roam {
            self.obey();
        }
        if self.wish.is_diverted == 0 && !self.turns_round {
            self.advance_fragment();
        }
        if !self.walker.has(WalkerFlags::ON_AREA) {
            self.avoid_waiting();
            self.leave_roadway();
        }
    }

    /// Turns the pedestrian round, if any earlier stage requested that.
    pub fn finish(&mut self) {
        if self.turns_round && self.walker.has(WalkerFlags::ON_AREA) {
            if self.aim == Aim::Roam {
                (self.walker.corner, self.needs_trip) = (NO_TRIP, true);
            }
            self.walker.frustration_seconds = -TURN_ROUND_COOLDOWN_SECONDS;
        } else if self.turns_round
            && let Some(opposite) = self.ground.opposite_fragment(&self.walker)
        {
            self.ground.enter(&mut self.walker, opposite);
            (self.wish.line, self.asks_for) = (-self.wish.line, None);
            self.wish.has_turned_round = 1;
            self.walker.frustration_seconds = -TURN_ROUND_COOLDOWN_SECONDS;
        }
    }

    pub fn turn_round_if_allowed(&mut self) {
        self.turns_round |= self.walker.frustration_seconds >= 0.0;
    }

    fn advance_fragment(&mut self) {
        for _ in 0..MAX_FRAGMENTS {
            let (place, walker) = (self.place(), &self.walker);
            let (left_m, speed_mps) = (walker.left_m(place), self.wish.free_mps);
            let reach_m = match walker.has(WalkerFlags::BEFORE_CROSSING) {
                true => CLAIMS_M + speed_mps * self.interval_seconds,
                false => REACHED_M,
            };
            // A pedestrian held back by the funnel is beside the entry to the next fragment, not at it.
            let is_in_funnel =
                walker.funnel_m(place.y).is_none_or(|end_m| end_m - place.x > left_m - REACHED_M);
            let steps_on = left_m < reach_m && is_in_funnel;
            let is_near_gate = walker.has(WalkerFlags::LAST)
                && left_m < MIN_GATE_CHECK_M.max(GATE_CHECK_SECONDS * speed_mps);
            if (is_near_gate && !self.may_enter_next_lane(steps_on)) || !steps_on {
                return;
            }
            let Some(next) = self.ground.next_fragment(&self.walker) else { return };
            self.ground.enter(&mut self.walker, next);
            self.wish.has_moved_on = 1;
            if self.aim != Aim::Roam || self.walker.has(WalkerFlags::ON_AREA) {
                // The task must choose the lane after this one.
                return;
            }
        }
    }

    /// Checks the next lane, unless the last check is still valid. If that lane is closed, chooses another.
    fn may_enter_next_lane(&mut self, steps_on: bool) -> bool {
        let was_shut = self.walker.has(WalkerFlags::GATE_SHUT);
        if self.walker.gate_check_seconds > 0.0 && (was_shut || !steps_on) {
            return !was_shut;
        }
        let Lookout { context, streets, .. } = self.lookout;
        let state = |lane| streets.lane_state(&context.city, lane);
        let is_stale = self.walker.next_lane.some().is_none_or(|it| state(it) == LaneState::Closed);
        if is_stale {
            let next = self.ground.draw_next(&self.walker);
            self.ground.choose(&mut self.walker, next);
        }
        let open = self.walker.next_lane.some().filter(|&next| state(next) == LaneState::Open);
        let (is_open, seconds) = match open {
            None => (false, GAP_CHECK_SECONDS),
            Some(_) if !self.walker.has(WalkerFlags::BEFORE_CROSSING) => (true, 0.0),
            Some(crossing) => match self.look_from_kerb(crossing) {
                // A pedestrian who waited back from the kerb must keep its turn until it reaches the kerb.
                Kerb::Go if self.walker.setback_m > 0.0 || self.lookout.joins_stream(crossing) => {
                    self.asks_for = Some(crossing);
                    (true, GAP_CHECK_SECONDS)
                }
                Kerb::Go => (true, CLEAR_SECONDS),
                Kerb::Red(seconds) => (false, seconds.clamp(GAP_CHECK_SECONDS, MAX_RED_SECONDS)),
                Kerb::Ask => {
                    self.asks_for = Some(crossing);
                    (false, GAP_CHECK_SECONDS)
                }
            },
        };
        self.walker.mark(WalkerFlags::GATE_SHUT, !is_open);
        self.walker.gate_check_seconds = seconds;
        // After a new choice of lane, the caller's distance is out of date.
        is_open && !is_stale
    }

    fn look_from_kerb(&mut self, crossing: LaneId) -> Kerb {
        let kerb = self.lookout.at_kerb(self.crossings, crossing, self.wish.free_mps);
        if kerb != Kerb::Go && !self.walker.has(WalkerFlags::KNOWS_REFUGE) {
            self.find_refuge();
        }
        if self.walker.setback_m > 0.0 {
            let to_refuge_m = self.walker.left_m(self.place()) - KERB_M - self.walker.setback_m;
            self.walker.mark(WalkerFlags::STRANDED, to_refuge_m < -OVERSHOT_M);
        }
        // A fleeing pedestrian does not wait for green either.
        if kerb != Kerb::Go && (self.walker.has(WalkerFlags::STRANDED) || self.aim == Aim::Shun) {
            return self.lookout.on_roadway(crossing, 0.0);
        }
        kerb
    }

    /// Makes a roaming pedestrian avoid a long wait. Pedestrians who wait at a corner for different greens block
    /// each other, and would otherwise deadlock. A pedestrian with a task or a party leader gives up only on the
    /// roadway.
    fn avoid_waiting(&mut self) {
        let (walker, Lookout { context, streets, .. }) = (&self.walker, self.lookout);
        let city = &*context.city;
        let is_crossing = |lane: LaneId| city.lane_row(lane).kind == LaneKind::Crossing;
        let is_held = |next| streets.lane_state(city, next) == LaneState::Held;
        let waits_to_cross =
            walker.has(WalkerFlags::GATE_SHUT) && walker.has(WalkerFlags::BEFORE_CROSSING);
        if self.aim == Aim::Roam
            && waits_to_cross
            && walker.has(WalkerFlags::ON_CROSSING | WalkerFlags::STRANDED)
        {
            self.prefer(|next, _| f32::from(!is_crossing(next)));
        }
        let walker = &self.walker;
        if walker.frustration_seconds > GIVING_UP_SECONDS
            && self.may_turn_back()
            && !walker.next_lane.some().is_some_and(is_held)
        {
            self.turns_round = true;
        }
    }
}
