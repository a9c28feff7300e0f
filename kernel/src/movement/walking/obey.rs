//! Applies a pedestrian's intent to its wish.

use glam::{Vec2, Vec3Swizzles};

use super::attend::ScalarUpdate;
use super::party::Leader;
use super::update::{ARRIVED_M, ARRIVING_SECONDS, KERB_M};
use crate::LaneState;
use crate::city::LaneId;
use crate::movement::Lookout;

use crate::Activity;
use crate::movement::outline::{Edge, direction_of};
use crate::state::stubs::intent::{Aim, Intent};
use crate::state::stubs::walker::WalkerFlags;

/// A pedestrian chooses its next lane from this far away, which is before it starts checking that lane.
pub(super) const CHOOSING_M: f32 = 8.0;

/// A pedestrian stops within the first distance of an exact goal, and moves again only beyond the second.
const EXACT_M: f32 = 0.04;
pub(crate) const SETTLED_M: f32 = 0.09;
const REACHING_SECONDS: f32 = 0.5;
const CREEPING_MPS: f32 = 0.1;

impl ScalarUpdate<'_> {
    pub fn obey(&mut self) {
        let Lookout { context, stubs, .. } = self.lookout;
        let at = stubs.store.location(self.ground.member);
        let intent = stubs.intent(at);
        let goal = Vec2::from(intent.point);
        let to_goal = goal - self.ground.tile.coarse_origin() - self.point().xy();
        match intent.aim() {
            Aim::Roam | Aim::Accompany => {}
            Aim::Route | Aim::Chase => {
                match self.routes.after(stubs.handle(at), self.walker.lane) {
                    Some(next) if Some(next) == context.city.twin(self.walker.lane) => {
                        self.turn_round_if_allowed()
                    }
                    Some(next) => self.prefer(|lane, _| f32::from(lane == next)),
                    None => {}
                }
            }
            Aim::Shun => {
                self.prefer(|_, end| end.distance_squared(goal));
                if to_goal.dot(self.walker.along()) > 0.3 * to_goal.length() {
                    self.turn_round_if_allowed();
                }
            }
            Aim::Approach | Aim::Dash => self.approach(to_goal),
            Aim::Reach => self.reach(to_goal, intent),
            Aim::Stand | Aim::Halt | Aim::Brake => self.stand(to_goal.normalize_or(self.facing())),
        }
    }

    pub fn intent(&self) -> &Intent {
        self.lookout.stubs.intent(self.lookout.stubs.store.location(self.ground.member))
    }

    pub fn facing(&self) -> Vec2 {
        Vec2::new(self.walker.facing_x, self.walker.facing_y)
    }

    /// Switches to the open next lane with the highest score, unless the current choice scores as high. `score`
    /// takes a lane's id and end point.
    pub fn prefer(&mut self, score: impl Fn(LaneId, Vec2) -> f32) {
        let (walker, Lookout { context, streets, .. }) = (&self.walker, self.lookout);
        if !walker.has(WalkerFlags::LAST)
            || walker.length_m - self.place().x > CHOOSING_M + 2.0 * walker.room_m
        {
            return;
        }
        let city = &*context.city;
        let score = |next: LaneId| score(next, city.lane_end(next));
        let mut best = (walker.next_lane.some().map_or(f32::MIN, score), walker.next_lane);
        for next in city.next_lanes(walker.lane) {
            if streets.lane_state(city, next) != LaneState::Closed && score(next) > best.0 {
                best = (score(next), next);
            }
        }
        if best.1 != walker.next_lane {
            self.ground.choose(&mut self.walker, best.1);
        }
    }

    /// Takes the same lanes as the party leader.
    pub fn follow_leader(&mut self, leader: &Leader) {
        let lane = self.walker.lane;
        let wanted = if leader.lane == lane { leader.next_lane } else { leader.lane };
        if wanted != self.walker.next_lane {
            let position = self.ground.tile.coarse_origin() + Vec2::new(leader.x, leader.y);
            self.prefer(
                |next, end| if next == wanted { 0.0 } else { -1.0 - end.distance(position) },
            );
        }
        if leader.lane != lane && Some(leader.lane) == self.lookout.context.city.twin(lane) {
            self.turn_round_if_allowed();
        }
    }

    /// Heads for a point once that point is beside the pedestrian's fragment.
    fn approach(&mut self, to_goal: Vec2) {
        let (walker, place) = (&self.walker, self.place());
        let goal = place + Vec2::new(to_goal.dot(walker.along()), to_goal.dot(walker.right()));
        if goal.x > walker.length_m && !walker.has(WalkerFlags::LAST) {
            return;
        }
        let along_m = goal.x.clamp(-KERB_M, (walker.length_m - KERB_M).max(0.0));
        let room_m = walker.room_at(along_m);
        let way = Vec2::new(along_m, goal.y.clamp(-room_m, room_m)) - place;
        let left_m = way.length() - ARRIVED_M;
        if left_m > 0.1 {
            self.divert((walker.along() * way.x + walker.right() * way.y).normalize());
            self.wish.free_mps = self.wish.free_mps.min(left_m / ARRIVING_SECONDS);
        } else {
            self.stand(if to_goal.length() > 0.5 { to_goal.normalize() } else { self.facing() });
        }
    }

    /// Walks straight to a point, ignoring the lane, and turns to the intent's heading there.
    fn reach(&mut self, to_goal: Vec2, intent: &Intent) {
        let (left_m, sits) = (to_goal.length(), intent.activity == Activity::Sitting as u8);
        let is_at_rest = self.velocity == Vec2::ZERO;
        self.wish.may_leave_lane = 1;
        if intent.jambs_cm != [0; 2] {
            let left = direction_of(intent.heading).perp();
            for (inward, jamb_cm) in [left, -left].into_iter().zip(intent.jambs_cm) {
                self.keep_off_wall(Edge {
                    gap_m: to_goal.dot(inward) + f32::from(jamb_cm) / 100.0,
                    inward,
                });
            }
        }
        if left_m < if is_at_rest || sits { SETTLED_M } else { EXACT_M } {
            self.stand(direction_of(intent.heading));
            self.wish.is_seated = sits.into();
        } else {
            self.divert(to_goal / left_m);
            let arriving_mps =
                (left_m / REACHING_SECONDS + CREEPING_MPS).min(left_m / self.interval_seconds);
            self.wish.free_mps = self.wish.free_mps.min(arriving_mps);
            // A pedestrian who has nearly reached its place in a queue is not stuck.
            self.wish.is_held = (left_m < 1.0).into();
        }
    }

    pub fn divert(&mut self, heading: Vec2) {
        (self.wish.is_diverted, (self.wish.heading_x, self.wish.heading_y)) = (1, heading.into());
    }

    pub fn stand(&mut self, facing: Vec2) {
        self.divert(facing);
        (self.wish.free_mps, self.wish.is_held) = (0.0, 1);
        if self.walker.has(WalkerFlags::LAST) {
            self.wish.ahead_m = self.walker.length_m - self.place().x;
        }
    }
}
