//! How a walker's intent changes its wish.

use glam::{Vec2, Vec3Swizzles};

use super::attend::Attention;
use super::update::{ARRIVED_M, ARRIVING_SECONDS, KERB_M};
use crate::LaneState;
use crate::city::LaneId;
use crate::city::gait::TOP_RUNNING_MPS;
use crate::movement::Lookout;
use crate::state::stubs::columns::INTENT;
use crate::state::stubs::course::Way;
use crate::state::stubs::intent::Aim;
use crate::state::stubs::tiles::Slot;
use crate::state::stubs::walker::WalkerFlags;

/// Between two who walk together, and between their rows.
const BESIDE_M: f32 = 0.62;
const BEHIND_M: f32 = 1.5;
const CATCHING_UP_MPS: f32 = 2.0;
const CATCHING_UP_SECONDS: f32 = 1.5;
/// It chooses its next lane from this far, which is before it begins to mind it.
const CHOOSING_M: f32 = 8.0;

impl Attention<'_> {
    pub fn obey(&mut self) {
        let Lookout { context, stubs, .. } = self.lookout;
        let at = stubs.store.location(self.ground.member);
        let intent = &stubs.table_at(at)[INTENT][at.row()];
        let goal = Vec2::from(intent.point);
        let to_goal = goal - self.ground.tile.coarse_origin() - self.point().xy();
        match intent.aim() {
            Aim::Roam => {}
            Aim::Route => match self.routes.after(stubs.handle(at), self.walker.lane) {
                Some(next) if Some(next) == context.city.twin(self.walker.lane) => {
                    self.turns_round = true
                }
                Some(next) => self.prefer(|lane, _| f32::from(lane == next)),
                None => {}
            },
            Aim::Shun => {
                self.prefer(|_, end| end.distance_squared(goal));
                if to_goal.dot(self.walker.along()) > 0.3 * to_goal.length() {
                    self.turn_round_if_rested();
                }
            }
            Aim::Accompany => {
                if let Some(leader) = intent.leader.checked_sub(1) {
                    self.accompany(stubs.slots[leader as usize], intent.place);
                }
            }
            Aim::Approach => self.approach(to_goal),
            Aim::Stand => self.stand(to_goal.normalize_or(self.facing())),
        }
    }

    fn facing(&self) -> Vec2 {
        Vec2::new(self.walker.facing_x, self.walker.facing_y)
    }

    /// Takes the open lane that scores most, by its id and by where it ends, unless its own does as well.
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

    fn accompany(&mut self, leader: Slot, place: u8) {
        let Lookout { context, stubs, time, .. } = self.lookout;
        let (tiles, row, lane) = (&stubs.tiles.people, leader.row(), self.walker.lane);
        let Some(header) = tiles.headers.get(leader.block()) else { return };
        let its = tiles.block(leader.block());
        let (its_lane, its_mps) = (its.statuses.lane[row], its.courses.speed_mps[row]);
        let its_point = its.point(row, time).xy();
        let shift = header.id.coarse_origin() - self.ground.tile.coarse_origin();
        let to_leader = its_point + shift - self.point().xy();
        let wanted = if its_lane == lane { its.statuses.next_lane[row] } else { its_lane };
        if wanted != self.walker.next_lane {
            let position = header.id.coarse_origin() + its_point;
            self.prefer(
                |next, end| if next == wanted { 0.0 } else { -1.0 - end.distance(position) },
            );
        }
        if its_lane != lane && Some(its_lane) == context.city.twin(lane) {
            self.turn_round_if_rested();
        }
        // Three walk abreast where there is room, on the leader's other side if need be.
        let (room_m, along) = (self.walker.room_m, self.walker.along());
        let (rank, file) = (f32::from(place / 3), [0.0, -1.0, 1.0][usize::from(place % 3)]);
        let beside = |files: f32| its.statuses.line[row] * room_m + files * BESIDE_M;
        let fitting =
            [file, -2.0 * file].map(beside).into_iter().find(|right_m| right_m.abs() <= room_m);
        self.wish.line = fitting.unwrap_or(beside(0.0)) / room_m;
        let behind_m = BEHIND_M * if fitting.is_some() { rank } else { f32::from(place) };
        let lag_m = match its_lane == lane || to_leader.length() < 3.0 {
            true => to_leader
                .dot((along + its.direction(row).xy().normalize_or(along)).normalize_or_zero()),
            false => to_leader.length(),
        };
        let max_mps = CATCHING_UP_MPS.max(1.2 * its_mps).min(TOP_RUNNING_MPS);
        self.wish.free_mps =
            (its_mps + (lag_m - behind_m) / CATCHING_UP_SECONDS).clamp(0.0, max_mps);
        self.wish.is_held = (its.statuses.way[row] == Way::Held as u8).into();
    }

    /// Heads for a point once it is beside the walker's fragment.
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

    fn divert(&mut self, heading: Vec2) {
        (self.wish.is_diverted, (self.wish.heading_x, self.wish.heading_y)) = (1, heading.into());
    }

    fn stand(&mut self, facing: Vec2) {
        self.divert(facing);
        (self.wish.free_mps, self.wish.is_held) = (0.0, 1);
        if self.walker.has(WalkerFlags::LAST) {
            self.wish.ahead_m = self.walker.length_m - self.place().x;
        }
    }
}
