//! Keeps the followers of a party in their places beside their leader.

use glam::Vec2;
use throng_layouts::{Floats, Ints, Isa, Mask, ROWS, Vec2s, row_block, set_bits};

use super::attend::Wishes;
use super::footing::Footing;
use super::steer::length;
use crate::city::gait::TOP_RUNNING_MPS;
use crate::city::{CellId, LaneId};
use crate::movement::Lookout;
use crate::state::stubs::course::{Block, Way, numbers};
use crate::state::stubs::intent::Aim;
use crate::state::stubs::walker::{WalkerFlags, Walkers};

/// The spacing between party members who walk abreast, and between their rows.
const BESIDE_M: f32 = 0.62;
const BEHIND_M: f32 = 1.5;
const CATCHING_UP_MPS: f32 = 2.0;
const CATCHING_UP_SECONDS: f32 = 1.5;
/// A follower crosses at this speed or faster. It waits for its leader on the far side, this far along a footway
/// that starts on the roadway.
const CROSSING_MPS: f32 = 0.9;
const FAR_KERB_M: f32 = 2.5;
/// A leader this close counts as beside its follower, even if it is on another lane.
const TOGETHER_M: f32 = 3.0;

row_block! {
    /// A follower's copy of its leader's state.
    pub(super) struct Leader in Leaders {
        /// Relative to the follower's tile.
        x: f32,
        y: f32,
        dx: f32,
        dy: f32,
        line: f32,
        way: u32,
        lane: LaneId,
        next_lane: LaneId,
    }
}

impl Leaders {
    /// Looks up the leaders of a block's followers, whose positions are in `wishes`. Returns a bit mask of the
    /// followers that have a leader.
    #[inline(always)]
    pub fn find<S: Isa>(
        &mut self,
        lookout: &Lookout,
        block: Block,
        tile: CellId,
        wishes: &Wishes,
    ) -> u32 {
        let (tiles, mut followers) = (&lookout.stubs.tiles.people, 0);
        for at in (0..ROWS).step_by(S::WIDTH) {
            let follows = Ints::<S>::load(&block.statuses.aim, at).eq(Aim::Accompany as i32)
                & Ints::load(&block.statuses.party_leader, at).gt(0);
            followers |= (follows & block.on_lane(at)).to_bits() << at;
        }
        for row in set_bits(followers.into()).map(|row| row % ROWS) {
            // The leader is nearly always in the same block, which saves an index lookup.
            let (member, mut same) = (block.statuses.party_leader[row] - 1, 0);
            for at in (0..ROWS).step_by(S::WIDTH) {
                let is_it = Ints::<S>::load(&block.courses.member, at).eq(member as i32);
                same |= (is_it & block.on_lane(at)).to_bits() << at;
            }
            let (its, at, point) = if same != 0 {
                let at = same.trailing_zeros() as usize % ROWS;
                (block, at, Vec2::new(wishes.x[at], wishes.y[at]))
            } else {
                let slot = lookout.stubs.slots[member as usize];
                let Some(header) = tiles.headers.get(slot.block()) else {
                    followers ^= 1 << row;
                    continue;
                };
                let (its, shift) =
                    (tiles.block(slot.block()), header.id.coarse_origin() - tile.coarse_origin());
                (its, slot.row(), its.point(slot.row(), lookout.time).truncate() + shift)
            };
            (self.x[row], self.y[row]) = point.into();
            (self.dx[row], self.dy[row]) = (its.courses.dx[at], its.courses.dy[at]);
            (self.line[row], self.way[row]) = (its.statuses.line[at], its.statuses.way[at].into());
            (self.lane[row], self.next_lane[row]) =
                (its.statuses.lane[at], its.statuses.next_lane[at]);
        }
        followers
    }

    /// Sets the lines and speeds of the followers from row `at` onward. Returns two masks: the followers about to
    /// take a different lane from their leader, and the followers whose leader has already gone another way.
    #[inline(always)]
    pub fn follow<S: Isa>(
        &self,
        at: usize,
        follows: Mask<S>,
        block: Block,
        walkers: &Walkers,
        wishes: &mut Wishes,
    ) -> [Mask<S>; 2] {
        // Three walk abreast where there is room, on the leader's other side if necessary.
        let place = Ints::<S>::load(&block.statuses.party_place, at).to_floats();
        let rank = ((place - 1.0) * (1.0 / 3.0)).round().to_floats();
        let file = place - 3.0 * rank;
        let aside_m = file.eq(2.0).select(1.0, -file) * BESIDE_M;
        let room_m = Floats::load(&walkers.room_m, at);
        let its_m = Floats::load(&self.line, at) * room_m;
        let (first_m, second_m) = (its_m + aside_m, its_m - 2.0 * aside_m);
        let (first_fits, second_fits) = (first_m.abs().le(room_m), second_m.abs().le(room_m));
        let right_m = first_fits.select(first_m, second_fits.select(second_m, its_m));
        follows.store(right_m / room_m, &mut wishes.line, at);
        let behind_m = BEHIND_M * (first_fits | second_fits).select(rank, place);

        let (lane, next_lane) = (
            Ints::<S>::load(numbers(&walkers.lane), at),
            Ints::load(numbers(&walkers.next_lane), at),
        );
        let (its_lane, its_next) =
            (Ints::load(numbers(&self.lane), at), Ints::load(numbers(&self.next_lane), at));
        let to_leader = Vec2s::load(&self.x, &self.y, at) - Vec2s::load(&wishes.x, &wishes.y, at);
        let velocity = Vec2s::load(&self.dx, &self.dy, at);
        let (distance_m, its_mps) = (length(to_leader), velocity.length_squared().sqrt());
        let forward = Vec2s::load(&walkers.along_x, &walkers.along_y, at)
            + velocity * (1.0 / its_mps.max(0.5));
        let is_on_same_lane = its_lane.eq(lane);
        let lag_m = (is_on_same_lane | distance_m.lt(TOGETHER_M))
            .select(to_leader.dot(forward) / length(forward), distance_m);
        let max_mps = (1.2 * its_mps).clamp(CATCHING_UP_MPS, TOP_RUNNING_MPS);
        let speed_mps =
            (its_mps + (lag_m - behind_m) * (1.0 / CATCHING_UP_SECONDS)).clamp(0.0, max_mps);
        let footing = Footing::of(walkers, at, Vec2s::load(&wishes.x, &wishes.y, at));
        let is_at_far_kerb = footing.has(WalkerFlags::AFTER_CROSSING)
            & Ints::load(&walkers.road_from_m, at).eq(0)
            & footing.along_m.lt(FAR_KERB_M);
        let crosses = footing.has(WalkerFlags::ON_CROSSING) | is_at_far_kerb;
        follows.store(speed_mps.max(crosses.select(CROSSING_MPS, 0.0)), &mut wishes.free_mps, at);
        (follows & !crosses & Ints::load(&self.way, at).eq(Way::Held as i32)).store_ints(
            1,
            &mut wishes.is_held,
            at,
        );
        [
            follows & !is_on_same_lane.select_ints(its_next, its_lane).eq(next_lane),
            follows & !(is_on_same_lane | its_lane.eq(next_lane) | its_next.eq(lane)),
        ]
    }
}
