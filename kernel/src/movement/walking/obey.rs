//! How a walker's intent changes its wish.

use glam::{Vec2, Vec3Swizzles};
use throng_layouts::Location;

use super::leg::twin_of;
use super::wish::{ARRIVED_M, ARRIVING_SECONDS, KERB_M, Lookout, Move, Wishing};
use crate::city::gait::TOP_RUNNING_MPS;
use crate::city::{LaneId, LaneKind};
use crate::movement::junctions::is_off_the_road;
use crate::state::stubs::columns::{FRAGMENT, TRAVEL};
use crate::state::stubs::course;
use crate::state::stubs::intent::{Aim, Intent};
use crate::state::stubs::leg::LEG;
use crate::state::stubs::way::Way;
use crate::{Kind, LaneState};

/// Between two who walk together, and between their rows.
const BESIDE_M: f32 = 0.62;
const BEHIND_M: f32 = 1.5;
const CATCHING_UP_MPS: f32 = 2.0;
const CATCHING_UP_SECONDS: f32 = 1.5;
/// It chooses its next lane from this far, which is before it begins to mind it.
const CHOOSING_M: f32 = 8.0;

impl Lookout<'_> {
    /// Applies an intent, and gives whether the walker still follows its lane.
    pub fn obey(&self, intent: &Intent, wishing: &mut Wishing) -> bool {
        let (city, stubs, row) = (&*self.context.city, self.traffic.stubs, wishing.row);
        let (lane, origin) =
            (self.table[TRAVEL][row].lane, self.table[FRAGMENT][row].cell().coarse_origin());
        let to_point = Vec2::from(intent.point) - origin - wishing.plan.point.xy();
        match intent.aim() {
            Aim::Roam => {}
            Aim::Route => {
                let stub = stubs.handle(Location::new(Kind::Person as usize, row));
                match self.routes.after(stub, lane) {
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
        if !wishing.leg.is_last()
            || wishing.leg.length_m - wishing.place.x > CHOOSING_M + 2.0 * wishing.leg.room_m
        {
            return;
        }
        let (city, lane) = (&*self.context.city, self.table[TRAVEL][wishing.row].lane);
        let score = |next: LaneId| {
            let cell = city.cell(next.cell());
            let last = &cell.fragments.track[cell.lanes[next.index()].fragments().end - 1];
            score(next, next.cell().coarse_origin() + last.point(1.0, 0.0).xy())
        };
        let links = city.next_lanes(lane);
        let mut best = wishing.plan.next_lane.some().map_or(f32::MIN, score);
        for next in
            links.filter(|&next| self.traffic.streets.lane_state(city, next) != LaneState::Closed)
        {
            if score(next) > best {
                (best, wishing.plan.next_lane) = (score(next), next);
            }
        }
    }

    pub fn turn_round_if_rested(&self, wishing: &mut Wishing) {
        if wishing.leg.is_rested(self.context.clock.beat()) {
            wishing.plan.next_move = Move::TurnRound;
        }
    }

    /// Has one with nowhere to go avoid a long wait. Those who wait at a corner for different greens
    /// stand in each other's way, and would otherwise lock it for good.
    #[inline(never)]
    pub fn avoid_waiting(&self, wishing: &mut Wishing) {
        let (city, lane) = (&*self.context.city, self.table[TRAVEL][wishing.row].lane);
        let is_crossing = |lane: LaneId| city.lane_row(lane).kind == LaneKind::Crossing;
        let is_held = |next| self.traffic.streets.lane_state(city, next) == LaneState::Held;
        // Vehicles go on behind those who have passed them.
        let is_clear = |twin| is_off_the_road(self.context, self.traffic, twin, 0.0);
        if is_crossing(lane) && wishing.plan.look == Some(false) {
            self.prefer(wishing, |next, _| f32::from(!is_crossing(next)));
        } else if wishing.leg.has_stood_too_long(self.context.clock.beat())
            && (!is_crossing(lane) || twin_of(city, lane).is_some_and(is_clear))
            && !wishing.plan.next_lane.some().is_some_and(is_held)
        {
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
        if wanted != wishing.plan.next_lane {
            self.prefer(wishing, |next, end| {
                if next == wanted { 0.0 } else { -1.0 - end.distance(position.xy().as_vec2()) }
            });
        }
        if its.lane != lane && Some(its.lane) == twin_of(&self.context.city, lane) {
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
        if Way::of(table, leader) == Way::Held {
            wishing.plan.way = Way::Held;
        }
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
