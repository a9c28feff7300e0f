//! What a walker would do if nobody else were about: follow its line along the lanes, stop at a
//! kerb, go round a body, or do as its intent says. It only reads.

use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_layouts::{Location, Table};

use super::leg::{Leg, twin_of};
use super::steer::{Neighbour, Walker};
use super::{LEG, TOP_RUNNING_MPS};
use crate::city::LaneId;
use crate::frame::clock::{BEATS_PER_SECOND, ROUND_SECONDS};
use crate::frame::{Context, Population};
use crate::motion::Way;
use crate::stubs::columns::{FRAGMENT, INTENT, Marks, STANDING, TRAVEL};
use crate::stubs::course;
use crate::stubs::intent::{Aim, Intent};
use crate::{Kind, LaneState, junctions};

/// A walker heads for the point of its line this far on, which is what rounds its corners.
const LOOK_AHEAD_M: f32 = 1.5;
/// Until it is on the next fragment, at least this much of its wish is along its own.
const LEAST_PROGRESS: f32 = 0.35;
/// It has reached the end of a fragment when it is this near.
const REACHED_M: f32 = 0.15;
/// It minds the next lane from this far, waits this far before it, and claims a crossing from this.
const MINDS_NEXT_M: f32 = 6.0;
const KERB_M: f32 = 0.3;
const CLAIMS_M: f32 = 0.8;
/// Drivers take it that somebody this near a kerb wants to cross.
const ASKS_M: f32 = 3.0;
/// Further than anything that matters.
const CLEAR_M: f32 = 100.0;
/// It stands when it is this near its point, and takes about this long over the rest of the way.
const ARRIVED_M: f32 = 0.15;
const ARRIVING_SECONDS: f32 = 0.8;
/// Between two who walk together, and between their rows.
const BESIDE_M: f32 = 0.62;
const BEHIND_M: f32 = 1.5;
const CATCHING_UP_MPS: f32 = 2.0;
const CATCHING_UP_SECONDS: f32 = 1.5;
/// It turns round no more often than this, so that it never dithers.
const TURNING_REST_SECONDS: f32 = 4.0;
/// It starts round a body this far before it, and gives it this berth.
const BODY_AHEAD_M: f32 = 3.5;
const BODY_BERTH_M: f32 = 0.4;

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
}

pub(super) struct Lookout<'a> {
    pub context: &'a Context,
    pub population: &'a Population,
    pub table: &'a Table,
    /// Everybody is taken where they were when the step began.
    pub time: u32,
}

/// One walker's wish, as it is worked out.
struct Wishing<'a> {
    row: usize,
    leg: &'a Leg,
    /// How far along its leg it is, and how far to the right.
    place: Vec2,
    line: f32,
    walker: Walker,
    plan: Plan,
}

impl Lookout<'_> {
    /// Gives a walker's wish, and the body of the host's that is nearest to it, if any is near.
    #[inline(always)]
    pub fn wish(&self, row: usize) -> (Walker, Plan, Option<Neighbour>) {
        let (table, context) = (self.table, self.context);
        let (leg, travel, intent) = (&table[LEG][row], &table[TRAVEL][row], &table[INTENT][row]);
        let point = course::local_point(table, row, course::offset(table, row, self.time));
        let place = leg.place(point.xy());
        let every_step = table[STANDING][row].has(Marks::EVERY_STEP) || context.view.has_jumped;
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
        };
        let mut wishing = Wishing { row, leg, place, line: leg.line, walker, plan };
        let mut body = None;
        if travel.lane != LaneId::NONE {
            let follows_lane = intent.aim() == Aim::Roam || self.obey(intent, &mut wishing);
            body = self.go_round_bodies(&mut wishing, follows_lane);
            if follows_lane {
                self.follow_lane(&mut wishing);
            }
        }
        (wishing.walker, wishing.plan, body)
    }

    #[inline(always)]
    fn follow_lane(&self, wishing: &mut Wishing) {
        let Wishing { leg, place, line, .. } = *wishing;
        let on_m = place.x + LOOK_AHEAD_M.max(0.7 * wishing.walker.free_mps);
        let right_m = line * leg.room_at(on_m);
        let in_leg =
            |along_m: f32| leg.along() * (along_m - place.x) + leg.right() * (right_m - place.y);
        if leg.length_m - place.x > MINDS_NEXT_M + 2.0 * leg.room_m {
            wishing.walker.wish = in_leg(on_m).normalize();
            return;
        }
        let corner_m = leg.end_m(right_m);
        let target = in_leg(on_m.min(corner_m)) + leg.next_along() * (on_m - corner_m).max(0.0);
        let lacking = (LEAST_PROGRESS * target.length() - target.dot(leg.along())).max(0.0);
        wishing.walker.wish = (target + leg.along() * lacking).normalize_or(leg.along());

        let left_m = leg.end_m(place.y) - place.x;
        if leg.is_last() && left_m < MINDS_NEXT_M && !self.may_go_on(wishing) {
            return self.wait_at_end(wishing, left_m - KERB_M);
        }
        let reach_m = match leg.is_before_crossing() {
            true => CLAIMS_M + wishing.walker.free_mps * wishing.walker.interval_seconds,
            false => REACHED_M,
        };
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
    fn may_go_on(&self, Wishing { row, leg, walker, plan, .. }: &mut Wishing) -> bool {
        let (context, Population { streets, stubs, .. }) = (self.context, self.population);
        let (travel, state) =
            (&self.table[TRAVEL][*row], |lane| streets.lane_state(&context.city, lane));
        if plan.next_lane.some().is_none_or(|next| state(next) == LaneState::Closed) {
            let location = Location::new(Kind::Person as usize, *row);
            plan.next_lane = stubs.route(context, streets, location, travel.lane, travel.hops);
        }
        // Its leg tells of the lane that it had, so it enters another no sooner than its next update.
        plan.next_lane.some().is_some_and(|next| {
            next == travel.next_lane
                && state(next) == LaneState::Open
                && (!leg.is_before_crossing()
                    || junctions::may_start_crossing(
                        context,
                        self.population,
                        next,
                        walker.free_mps,
                    ))
        })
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
        if leg.is_before_crossing()
            && left_m < ASKS_M
            && plan.next_lane == travel.next_lane
            && plan.next_move == Move::Stay
        {
            plan.next_move = Move::AskToCross;
        }
    }

    /// Applies an intent, and gives whether the walker still follows its lane.
    fn obey(&self, intent: &Intent, wishing: &mut Wishing) -> bool {
        let (city, stubs, row) = (&*self.context.city, &self.population.stubs, wishing.row);
        let (lane, origin) =
            (self.table[TRAVEL][row].lane, self.table[FRAGMENT][row].cell().coarse_origin());
        let to_point = Vec2::from(intent.point) - origin - wishing.plan.point.xy();
        match intent.aim() {
            Aim::Roam => {}
            Aim::Route => {
                let stub = stubs.handle(Location::new(Kind::Person as usize, row));
                match self.population.routes.after(stub, lane) {
                    Some(next) if Some(next) == twin_of(city, lane) => {
                        wishing.plan.next_move = Move::TurnRound
                    }
                    Some(next) => self.prefer(wishing, |link, _| f32::from(link == next)),
                    None => {}
                }
            }
            Aim::Shun => {
                self.prefer(wishing, |_, end| end.distance_squared(intent.point.into()));
                if to_point.dot(wishing.leg.along()) > 0.3 * to_point.length() {
                    self.turn_round_if_rested(wishing);
                }
            }
            Aim::Accompany => {
                _ = stubs
                    .linked_row(intent.leader)
                    .map(|leader| self.accompany(wishing, leader, intent.place))
            }
            Aim::Approach => return approach(wishing, to_point),
            Aim::Stand => {
                wishing.walker.wish = to_point.normalize_or(wishing.walker.facing);
                stand(wishing);
                return false;
            }
        }
        true
    }

    /// Takes the open lane that scores most, by its id and by where it ends, unless its own does as well.
    fn prefer(&self, wishing: &mut Wishing, score: impl Fn(LaneId, Vec2) -> f32) {
        let (city, lane) = (&*self.context.city, self.table[TRAVEL][wishing.row].lane);
        let score = |next: LaneId| {
            let cell = city.cell(next.cell());
            let last = &cell.fragments.track[cell.lanes[next.index()].fragments().end - 1];
            score(next, next.cell().coarse_origin() + last.point(1.0, 0.0).xy())
        };
        let links =
            city.cell(lane.cell()).next_links(city.lane_row(lane)).iter().map(|link| link.lane);
        let mut best = wishing.plan.next_lane.some().map_or(f32::MIN, score);
        for next in links
            .filter(|&next| self.population.streets.lane_state(city, next) != LaneState::Closed)
        {
            if score(next) > best {
                (best, wishing.plan.next_lane) = (score(next), next);
            }
        }
    }

    fn turn_round_if_rested(&self, wishing: &mut Wishing) {
        let beats = self.context.clock.beat().wrapping_sub(wishing.leg.turned_at);
        if f32::from(beats) > TURNING_REST_SECONDS * BEATS_PER_SECOND {
            wishing.plan.next_move = Move::TurnRound;
        }
    }

    fn accompany(&self, wishing: &mut Wishing, leader: usize, place: u8) {
        let (table, row) = (self.table, wishing.row);
        let (Some(its), lane) = (table[TRAVEL].get(leader), table[TRAVEL][row].lane) else {
            return;
        };
        let position = course::position(table, leader, self.time);
        let to_leader = (position - course::position(table, row, self.time)).xy().as_vec2();
        let wanted = if its.lane == lane { its.next_lane } else { its.lane };
        self.prefer(wishing, |next, end| {
            if next == wanted { 0.0 } else { -1.0 - end.distance(position.xy().as_vec2()) }
        });
        if Some(its.lane) == twin_of(&self.context.city, lane) {
            self.turn_round_if_rested(wishing);
        }
        // Three walk abreast where there is room, on the leader's other side if need be.
        let (room_m, its_leg) = (wishing.leg.room_m, &table[LEG][leader]);
        let (rank, file) = (f32::from(place / 3), [0.0, -1.0, 1.0][usize::from(place % 3)]);
        let beside = |files: f32| its_leg.line * room_m + files * BESIDE_M;
        let fitting =
            [file, -2.0 * file].map(beside).into_iter().find(|right_m| right_m.abs() <= room_m);
        wishing.line = fitting.unwrap_or(beside(0.0)) / room_m;
        let behind_m = BEHIND_M * if fitting.is_some() { rank } else { f32::from(place) };
        let lag_m = if its.lane == lane || to_leader.length() < 3.0 {
            to_leader.dot((wishing.leg.along() + its_leg.along()).normalize_or_zero())
        } else {
            to_leader.length()
        };
        let most_mps = CATCHING_UP_MPS.max(1.2 * its.speed_mps).min(TOP_RUNNING_MPS);
        wishing.walker.free_mps =
            (its.speed_mps + (lag_m - behind_m) / CATCHING_UP_SECONDS).clamp(0.0, most_mps);
        if its.way() == Way::Held {
            wishing.plan.way = Way::Held;
        }
    }

    /// Moves a walker's line to the side of each body in its way, or turns it round if one fills the
    /// lane. Gives the nearest, as a person who stands just inside its edge.
    #[inline(always)]
    fn go_round_bodies(&self, wishing: &mut Wishing, follows_lane: bool) -> Option<Neighbour> {
        let (cell, point) = (self.table[FRAGMENT][wishing.row].cell(), wishing.plan.point);
        let (leg, mut nearest) = (wishing.leg, None::<Neighbour>);
        for solid in self.context.view.bodies.near(self.context.city.cell_index(cell)) {
            let offset = (solid.position.xy() - cell.origin()).as_vec2() - point.xy();
            let reach_m = solid.half_m.x + solid.half_m.y + BODY_AHEAD_M;
            if offset.length_squared() > reach_m * reach_m || !solid.is_level_with(point.z) {
                continue;
            }
            let core = (solid.half_m - 0.2).max(Vec2::ZERO);
            let inside = Vec2::new(-offset.dot(solid.along), -offset.dot(solid.along.perp()))
                .clamp(-core, core);
            let edge = offset + solid.along * inside.x + solid.along.perp() * inside.y;
            // One that the body has come down on leaves it away from its middle.
            let edge = if edge.length_squared() > 1.0e-4 {
                edge
            } else {
                offset.normalize_or(leg.right()) * 0.01
            };
            if nearest.is_none_or(|nearest| edge.length_squared() < nearest.offset.length_squared())
            {
                nearest = Some(Neighbour {
                    offset: edge,
                    velocity: solid.velocity,
                    wish: solid.velocity.clamp_length_max(1.0),
                });
            }

            let (ahead_m, middle_m) =
                (offset.dot(leg.along()), wishing.place.y + offset.dot(leg.right()));
            let (length_m, width_m) =
                (solid.reach_m(leg.along()), solid.reach_m(leg.right()) + BODY_BERTH_M);
            let is_in_the_way = [wishing.line * leg.room_m, wishing.place.y]
                .iter()
                .any(|right_m| (right_m - middle_m).abs() < width_m + 0.1);
            if follows_lane
                && is_in_the_way
                && (-length_m..length_m + BODY_AHEAD_M).contains(&ahead_m)
            {
                let side = if wishing.place.y > middle_m { width_m } else { -width_m };
                match [middle_m + side, middle_m - side]
                    .into_iter()
                    .find(|right_m| right_m.abs() < leg.room_m + 0.1)
                {
                    Some(right_m) => wishing.line = right_m / leg.room_m,
                    None if wishing.walker.velocity.length() < 0.2
                        && solid.velocity == Vec2::ZERO =>
                    {
                        self.turn_round_if_rested(wishing)
                    }
                    None => {}
                }
            }
        }
        nearest
    }
}

/// Heads for a point once it is beside the walker's leg. Gives whether that is yet to come.
fn approach(wishing: &mut Wishing, to_point: Vec2) -> bool {
    let Wishing { leg, place, .. } = *wishing;
    let goal = place + Vec2::new(to_point.dot(leg.along()), to_point.dot(leg.right()));
    if goal.x > leg.length_m && !leg.is_last() {
        return true;
    }
    let along_m = goal.x.clamp(-KERB_M, (leg.length_m - KERB_M).max(0.0));
    let way = Vec2::new(along_m, goal.y.clamp(-leg.room_at(along_m), leg.room_at(along_m))) - place;
    let (walker, left_m) = (&mut wishing.walker, way.length() - ARRIVED_M);
    if left_m > 0.1 {
        walker.wish = (leg.along() * way.x + leg.right() * way.y).normalize();
        walker.free_mps = walker.free_mps.min(left_m / ARRIVING_SECONDS);
    } else {
        walker.wish = if to_point.length() > 0.5 { to_point.normalize() } else { walker.facing };
        stand(wishing);
    }
    false
}

fn stand(Wishing { leg, place, walker, plan, .. }: &mut Wishing) {
    (walker.free_mps, plan.way) = (0.0, Way::Held);
    if leg.is_last() {
        walker.ahead_m = walker.ahead_m.min(leg.length_m - place.x);
    }
}
