//! What a walker would do if nobody else were about: follow its line along the lanes, and stop
//! before one that it may not enter. It only reads.

use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_layouts::{Location, Table};

use super::steady::LOOKING_SECONDS;
use super::steer::{Neighbour, Walker};
use crate::base::clock::ROUND_SECONDS;
use crate::city::LaneId;
use crate::city::gait::TOP_RUNNING_MPS;
use crate::movement::TrafficView;
use crate::movement::junctions::{Kerb, at_kerb};
use crate::movement::routes::Routes;
use crate::state::Context;
use crate::state::stubs::columns::{INTENT, Marks, STANDING, TRAVEL};
use crate::state::stubs::course;
use crate::state::stubs::intent::Aim;
use crate::state::stubs::leg::{LEG, Leg};
use crate::state::stubs::way::Way;
use crate::{Kind, LaneState};

/// A walker heads for the point of its line this far on, which is what rounds its corners.
pub(super) const LOOK_AHEAD_M: f32 = 1.5;
/// Until it is on the next fragment, at least this much of its wish is along its own.
const LEAST_PROGRESS: f32 = 0.35;
/// It has reached the end of a fragment when it is this near.
const REACHED_M: f32 = 0.15;
/// No corner begins further off than this and the lane's width.
const CORNER_M: f32 = 6.0;
/// It minds the next lane from this long before, waits this far before it, and claims a crossing from this.
const MINDING_SECONDS: f32 = 1.1;
pub(super) const KERB_M: f32 = 0.3;
const CLAIMS_M: f32 = 0.8;
/// Drivers take it that somebody this near a kerb wants to cross.
const ASKS_M: f32 = 3.0;
/// Further than anything that matters.
const CLEAR_M: f32 = 100.0;
/// It stands when it is this near its point, and takes about this long over the rest of the way.
pub(super) const ARRIVED_M: f32 = 0.15;
pub(super) const ARRIVING_SECONDS: f32 = 0.8;

/// What a walker does about its leg.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Move {
    #[default]
    Stay,
    GoOn,
    TurnRound,
    /// It waits at a kerb.
    AskToCross,
}

/// What goes with a walker's wish, and is not for steering to decide.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    /// x and y relative to its cell, z in the world.
    pub point: Vec3,
    pub next_lane: LaneId,
    pub way: Way,
    pub next_move: Move,
    /// Whether it is coming to, or is at, a lane that it may not enter.
    pub is_waiting: bool,
    /// Whether its crossing is clear, if it has just looked.
    pub look: Option<bool>,
    /// How long all this holds if nobody else is about.
    pub steady_seconds: f32,
}

pub(super) struct Lookout<'a> {
    pub context: &'a Context,
    pub traffic: TrafficView<'a>,
    pub routes: &'a Routes,
    pub table: &'a Table,
    /// Everybody is taken where they were when the step began.
    pub time: u32,
}

/// One walker's wish, as it is worked out.
pub(super) struct Wishing<'a> {
    pub row: usize,
    pub leg: &'a Leg,
    /// How far along its leg it is, and how far to the right.
    pub place: Vec2,
    pub line: f32,
    pub walker: Walker,
    pub plan: Plan,
}

impl Lookout<'_> {
    /// Gives a walker's wish, and the body of the host's that is nearest to it, if any is near.
    #[inline(always)]
    pub fn wish(&self, row: usize) -> (Walker, Plan, Option<Neighbour>) {
        let (table, context) = (self.table, self.context);
        let (leg, travel, intent) = (&table[LEG][row], &table[TRAVEL][row], &table[INTENT][row]);
        let point = course::local_point(table, row, course::offset(table, row, self.time));
        let place = leg.place(point.xy());
        let every_step = table[STANDING][row].has(Marks::EVERY_STEP);
        let level_share =
            if leg.slope == 0.0 { 1.0 } else { 1.0 / (1.0 + leg.slope * leg.slope).sqrt() };
        let walker = Walker {
            wish: leg.facing.into(),
            facing: leg.facing.into(),
            velocity: course::velocity(table, row).xy(),
            along: leg.along(),
            free_mps: (travel.free_speed_mps * intent.pace()).min(TOP_RUNNING_MPS) * level_share,
            left_m: leg.room_at(place.x) + place.y,
            right_m: leg.room_at(place.x) - place.y,
            ahead_m: leg.funnel_m(place.y).map_or(CLEAR_M, |funnel_m| funnel_m - place.x),
            interval_seconds: if every_step { context.clock.dt() } else { ROUND_SECONDS },
            custom: if context.city.keep_left { -1.0 } else { 1.0 },
        };
        let plan = Plan {
            point,
            next_lane: travel.next_lane,
            way: Way::Open,
            next_move: Move::Stay,
            is_waiting: false,
            look: None,
            steady_seconds: f32::MAX,
        };
        let mut wishing = Wishing { row, leg, place, line: leg.line, walker, plan };
        let mut body = None;
        if travel.lane != LaneId::NONE {
            let follows_lane = intent.aim() == Aim::Roam || self.obey(intent, &mut wishing);
            body = self.go_round_bodies(&mut wishing, follows_lane);
            if follows_lane {
                self.follow_lane(&mut wishing);
            }
            if intent.aim() == Aim::Roam
                && (wishing.plan.look == Some(false)
                    || leg.has_stood_too_long(context.clock.beat()))
            {
                self.avoid_waiting(&mut wishing);
            }
        }
        let seconds =
            if body.is_some() { 0.0 } else { self.steady_seconds(&wishing, intent.aim()) };
        wishing.plan.steady_seconds = wishing.plan.steady_seconds.min(seconds);
        (wishing.walker, wishing.plan, body)
    }

    #[inline(always)]
    fn follow_lane(&self, wishing: &mut Wishing) {
        let Wishing { leg, place, line, .. } = *wishing;
        let on_m = place.x + LOOK_AHEAD_M.max(0.7 * wishing.walker.free_mps);
        let right_m = line * leg.room_at(on_m);
        let in_leg =
            |along_m: f32| leg.along() * (along_m - place.x) + leg.right() * (right_m - place.y);
        if leg.length_m - place.x > CORNER_M + 2.0 * leg.room_m {
            wishing.walker.wish = in_leg(on_m).normalize();
            return;
        }
        let corner_m = leg.end_m(right_m);
        let target = in_leg(on_m.min(corner_m)) + leg.next_along() * (on_m - corner_m).max(0.0);
        let lacking = (LEAST_PROGRESS * target.length() - target.dot(leg.along())).max(0.0);
        wishing.walker.wish = (target + leg.along() * lacking).normalize_or(leg.along());

        let left_m = leg.end_m(place.y) - place.x;
        let minding_m = (ASKS_M + KERB_M).max(MINDING_SECONDS * wishing.walker.free_mps);

        let reach_m = match leg.is_before_crossing() {
            true => CLAIMS_M + wishing.walker.free_mps * wishing.walker.interval_seconds,
            false => REACHED_M,
        };
        if leg.is_last() && left_m < minding_m && !self.may_go_on(wishing, left_m < reach_m) {
            return self.wait_at_end(wishing, left_m - KERB_M);
        }
        // One that the funnel holds back is beside the way on, and not at it.
        if left_m < reach_m
            && wishing.walker.ahead_m > left_m - REACHED_M
            && wishing.plan.next_move == Move::Stay
        {
            wishing.plan.next_move = Move::GoOn;
            // The edges of a leg that it has left would keep it from turning the corner.
            if left_m < REACHED_M && leg.next_along().dot(leg.along()) < 0.9 {
                (wishing.walker.left_m, wishing.walker.right_m) = (CLEAR_M, CLEAR_M);
            }
        }
    }

    /// Whether the next lane may be entered now. One that is closed is chosen again.
    fn may_go_on(
        &self,
        Wishing { row, leg, walker, plan, .. }: &mut Wishing,
        steps_on: bool,
    ) -> bool {
        let (context, TrafficView { streets, stubs, .. }) = (self.context, self.traffic);
        let (travel, state) =
            (&self.table[TRAVEL][*row], |lane| streets.lane_state(&context.city, lane));
        if plan.next_lane.some().is_none_or(|next| state(next) == LaneState::Closed) {
            let location = Location::new(Kind::Person as usize, *row);
            plan.next_lane = stubs.route(context, streets, location, travel.lane, travel.hops);
        }
        // Its leg tells of the lane that it had, so it enters another no sooner than its next update.
        let is_open = |&next: &LaneId| next == travel.next_lane && state(next) == LaneState::Open;
        let Some(next) = plan.next_lane.some().filter(is_open) else {
            plan.steady_seconds = plan.steady_seconds.min(LOOKING_SECONDS);
            return false;
        };
        if !leg.is_before_crossing() {
            return true;
        }
        match leg.last_look(context.clock.beat()) {
            Some(true) if !steps_on => return true,
            Some(false) => {
                plan.steady_seconds = plan.steady_seconds.min(LOOKING_SECONDS);
                return false;
            }
            _ => {}
        }
        let kerb = at_kerb(context, self.traffic, next, walker.free_mps);
        plan.look = Some(kerb == Kerb::Go);
        match kerb {
            Kerb::Go => return true,
            Kerb::Red(seconds) => {
                plan.steady_seconds = plan.steady_seconds.min(seconds.max(LOOKING_SECONDS))
            }
            Kerb::Ask if plan.next_move == Move::Stay => {
                (plan.next_move, plan.steady_seconds) = (Move::AskToCross, LOOKING_SECONDS)
            }
            Kerb::Ask => {}
        }
        false
    }

    fn wait_at_end(&self, Wishing { row, leg, walker, plan, .. }: &mut Wishing, left_m: f32) {
        let travel = &self.table[TRAVEL][*row];
        (walker.ahead_m, plan.is_waiting) = (walker.ahead_m.min(left_m), true);
        walker.free_mps = walker.free_mps.min((left_m - ARRIVED_M).max(0.0) / ARRIVING_SECONDS);
        walker.wish = if walker.free_mps < 0.2 { leg.next_along() } else { leg.along() };
        if walker.free_mps < 0.2 {
            walker.free_mps = 0.0;
        }
        plan.way = match (plan.next_lane.some(), self.context.city.lane_row(travel.lane).next_count)
        {
            (Some(_), _) => Way::Held,
            (None, 0) => Way::DeadEnd,
            (None, _) => Way::Blocked,
        };
    }
}
