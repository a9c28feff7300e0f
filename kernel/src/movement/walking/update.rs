//! The batch pass that updates blocks of pedestrians: it finds each pedestrian's position, wish, neighbours and new
//! trajectory.

mod choose;

use std::mem::offset_of;

use bytemuck::{Zeroable, bytes_of};
use glam::{Vec2, Vec3Swizzles};
use throng_layouts::{
    Floats, Ints, Isa, Mask, Pass, ROWS, RowBlock, Vec2s, prefetch, prefetch_all, set_bits,
};

use super::attend::{CLAIMS_M, GIVING_UP_SECONDS, REACHED_M, ScalarUpdate, Wishes};
use super::barriers::{Barriers, Tightest};
use super::footing::{CLEAR_M, Footing};
use super::leg::Ground;
use super::obey::CHOOSING_M;
use super::party::Leaders;
use super::roadway::LINGERING_SECONDS;
use super::search::{Search, tiles_around};
use super::steer::Neighbour;
use super::vehicles::{Near, Vehicles};
use crate::Kind;
use crate::city::LaneId;
use crate::city::gait::TOP_RUNNING_MPS;
use crate::movement::Lookout;
use crate::movement::junctions::crossing::Crossings;
use crate::movement::motion::proposal::{Extremes, Proposal, Wanted};
use crate::movement::motion::{Job, interval_seconds, prefetch_ahead};
use crate::movement::routes::Routes;
use crate::state::stubs::course::{Block, Statuses, numbers};
use crate::state::stubs::intent::Aim;
use crate::state::stubs::tiles::{Bounds, Header, Slot};
use crate::state::stubs::walker::{SPOT_UNITS_PER_M, WalkerFlags, Walkers};

/// A pedestrian waits this far before a lane that it may not enter.
pub(super) const KERB_M: f32 = 0.3;
/// A pedestrian further than this beyond its waiting place is on the roadway.
pub(super) const OVERSHOT_M: f32 = 0.4;
/// A pedestrian stops this close to its goal, and slows so as to cover the remaining distance in about this time.
pub(super) const ARRIVED_M: f32 = 0.15;
pub(super) const ARRIVING_SECONDS: f32 = 0.8;
/// A pedestrian who stays within this distance of one point is making no progress.
const PROGRESS_M: f32 = 1.0;
/// A pedestrian this far outside its lane may meet a vehicle or a parked car anywhere.
const ASTRAY_M: f32 = 0.1;
/// This far outside its lane, a pedestrian may be on a road whose drivers do not watch that lane.
const STRAY_M: f32 = 0.4;
/// Even the narrowest lane's overlaps include the vehicles that can come this far beyond its ends.
const END_M: f32 = 0.35;

impl Pass for Job<'_, Walkers> {
    #[inline(always)]
    fn batch<S: Isa>(self) {
        let Self { lookout, routes, due, own, proposals } = self;
        let (context, tiles) = (lookout.context, &lookout.stubs.tiles.people);
        let (mut search, mut wishes, mut leaders) =
            (Search::new(), Wishes::zeroed(), Leaders::zeroed());
        let (mut crossings, mut vehicles, mut barriers) =
            (Crossings::new(), Vehicles::zeroed(), Barriers::zeroed());
        let mut near = Near::NONE;
        for (place, proposal) in proposals.iter_mut().enumerate() {
            prefetch_ahead(&lookout, Kind::Person, due, place);
            // The other blocks of the tile hold this block's neighbours, so they are needed early.
            if let Some(later) = due.get(place + 6).map(|due| due.block as usize) {
                prefetch(&tiles.courses[later]);
                prefetch_all(&bytes_of(&tiles.statuses[later])[offset_of!(Statuses, lane)..]);
            }
            if let Some(coming) = due.get(place + 2) {
                own.prefetch(coming.block as usize, 0..size_of::<Walkers>());
            }
            if let Some([last, coming]) = due.get(place + 3..place + 5)
                && last.cell != coming.cell
            {
                prefetch_around(&lookout, &tiles.headers[coming.block as usize]);
            }
            let index = due[place].block as usize;
            let header = &tiles.headers[index];
            let mut update = Update {
                lookout,
                index,
                header,
                interval_seconds: interval_seconds(&context.clock, header),
                walkers: own.take(index),
                wishes: &mut wishes,
                leaders: &mut leaders,
                barriers: &mut barriers,
                followers: 0,
                near_bodies: 0,
                by_road: 0,
                astray: 0,
                at_corners: 0,
            };
            proposal.begin();
            proposal.attended = update.locate::<S>();
            let may_swerve = vehicles.move_to::<S>(&lookout, header);
            let on_road = if may_swerve { (1 << header.len) - 1 } else { update.by_road };
            for row in set_bits((proposal.attended | on_road).into()).map(|row| row % ROWS) {
                near.clear();
                if on_road >> row & 1 != 0 && update.walkers.lane[row].some().is_some() {
                    let point = Vec2::new(update.wishes.x[row], update.wishes.y[row]);
                    vehicles.find::<S>(&lookout, point, update.by_road >> row & 1 != 0, &mut near);
                }
                if proposal.attended >> row & 1 != 0 || !near.slots().is_empty() {
                    update.attend(routes, &mut crossings, (row, near.slots()), proposal);
                }
            }
            search.move_to(&context.city, tiles, header);
            search.gather::<S>(tiles, index, lookout.time);
            let mut extremes = Extremes::<S>::new();
            for at in (0..usize::from(header.len).min(ROWS)).step_by(S::WIDTH) {
                proposal.crowded |=
                    update.choose(at, &mut search, &mut proposal.choices, &mut extremes) << at;
            }
            proposal.bounds = extremes.bounds();
        }
    }
}

/// Prefetches the vehicles, and the pedestrians of other tiles, that the pedestrians of a block's tile may react to.
fn prefetch_around(lookout: &Lookout, header: &Header) {
    let Lookout { context, stubs, .. } = *lookout;
    let (people, home) = (&stubs.tiles.people, header.cell as usize);
    let reach = people.bounds_of(home);
    for (cell, shift) in tiles_around(&context.city, header.id) {
        let reach = reach.shifted(-shift);
        for block in people.blocks_in(cell).filter(|_| cell != home) {
            if people.headers[block].bounds.meets(reach) {
                people.block(block).prefetch_places();
            }
        }
        for block in stubs.tiles.vehicles.blocks_in(cell) {
            if stubs.tiles.vehicles.headers[block].bounds.meets(reach) {
                stubs.tiles.vehicles.block(block).prefetch_places();
                prefetch(&stubs.drivers[block].flags);
                prefetch(&stubs.drivers[block].half_length_m);
            }
        }
    }
}

/// One block, during its update.
struct Update<'a> {
    lookout: Lookout<'a>,
    index: usize,
    header: &'a Header,
    interval_seconds: f32,
    walkers: &'a mut Walkers,
    wishes: &'a mut Wishes,
    leaders: &'a mut Leaders,
    barriers: &'a mut Barriers,
    /// Four bit masks of pedestrians: following a party leader, near a body, where a vehicle may come, and outside
    /// their lane.
    followers: u32,
    near_bodies: u32,
    by_road: u32,
    astray: u32,
    /// One bit for each pedestrian who rounds the outside of a corner, where a building may stand.
    at_corners: u32,
}

impl<'a> Update<'a> {
    #[inline(always)]
    fn block(&self) -> Block<'a> {
        Block { kind: Kind::Person, ..self.lookout.stubs.tiles.people.block(self.index) }
    }

    /// Sets each pedestrian's wish from its lane and its party. Returns a bit mask of the rows that need the scalar
    /// code.
    #[inline(always)]
    fn locate<S: Isa>(&mut self) -> u32 {
        let (block, walkers, wishes) = (self.block(), &mut *self.walkers, &mut *self.wishes);
        let mut on_lanes = 0;
        for at in (0..ROWS).step_by(S::WIDTH) {
            let (poses, on_lane) = (block.poses::<S>(at, self.lookout.time), block.on_lane(at));
            let slope = Floats::<S>::load(&walkers.slope, at);
            let free_mps =
                (Floats::load(&walkers.free_mps, at) * block.paces(at)).min(TOP_RUNNING_MPS);
            poses.point.store(&mut wishes.x, &mut wishes.y, at);
            poses.z.store(&mut wishes.z, at);
            (free_mps / (1.0 + slope * slope).sqrt()).store(&mut wishes.free_mps, at);
            let gate_seconds = Floats::load(&walkers.gate_check_seconds, at) - poses.age_seconds;
            on_lane.store(gate_seconds.max(0.0), &mut walkers.gate_check_seconds, at);
            let spot = poses.point * SPOT_UNITS_PER_M;
            let (anchor_x, anchor_y) =
                (Ints::load(&walkers.anchor_x, at), Ints::load(&walkers.anchor_y, at));
            let way = spot - Vec2s { x: anchor_x.to_floats(), y: anchor_y.to_floats() };
            let is_going = on_lane
                & (way * (1.0 / SPOT_UNITS_PER_M)).length_squared().gt(PROGRESS_M * PROGRESS_M);
            is_going.store_ints(spot.x.round(), &mut walkers.anchor_x, at);
            is_going.store_ints(spot.y.round(), &mut walkers.anchor_y, at);
            let flags = Ints::<S>::load(&walkers.flags, at) & !(WalkerFlags::LINGERS.bits() as i32);
            is_going.store_ints(flags, &mut walkers.flags, at);
            let road_seconds = Floats::load(&walkers.road_check_seconds, at) - poses.age_seconds;
            let road_seconds = is_going.select(LINGERING_SECONDS, road_seconds.max(0.0));
            on_lane.store(road_seconds, &mut walkers.road_check_seconds, at);
            on_lanes |= on_lane.to_bits() << at;
        }
        (wishes.line, wishes.ahead_m) = (block.statuses.line, [CLEAR_M; ROWS]);
        [wishes.is_diverted, wishes.is_held, wishes.has_moved_on, wishes.has_turned_round] =
            [[0; ROWS]; 4];
        (wishes.body_x, wishes.body_y) = ([Neighbour::<S>::FAR_OFF.x; ROWS], [0.0; ROWS]);
        (wishes.body_dx, wishes.body_dy) = ([0.0; ROWS], [0.0; ROWS]);
        (wishes.may_leave_lane, wishes.is_seated, self.barriers.rows) = ([0; ROWS], [0; ROWS], 0);
        self.followers = self.leaders.find::<S>(&self.lookout, block, self.header.id, wishes);
        self.near_bodies = self.find_near_bodies::<S>();
        (self.find_events::<S>(on_lanes) | self.near_bodies | self.astray | self.at_corners)
            & on_lanes
    }

    /// Returns a bit mask of the pedestrians who have a task or have reached a decision point. Also records who
    /// must watch for vehicles.
    #[inline(always)]
    fn find_events<S: Isa>(&mut self, on_lanes: u32) -> u32 {
        let (block, walkers, wishes) = (self.block(), &*self.walkers, &mut *self.wishes);
        let (is_restricted, mut found, mut by_road) =
            (self.lookout.streets.has_restrictions(), 0, 0);
        for at in (0..usize::from(self.header.len).min(ROWS)).step_by(S::WIDTH) {
            let footing = Footing::<S>::of(walkers, at, Vec2s::load(&wishes.x, &wishes.y, at));
            let (follows, mut strays) = (Mask::from_bits(self.followers >> at), Mask::from(false));
            if follows.any() {
                let [would_part, has_parted] =
                    self.leaders.follow(at, follows, block, walkers, wishes);
                let is_choosing =
                    (footing.length_m - footing.along_m).le(CHOOSING_M + 2.0 * footing.room_m);
                strays = has_parted | (would_part & is_choosing & footing.has(WalkerFlags::LAST));
            }
            let free_mps = Floats::load(&wishes.free_mps, at);
            let (is_shut, is_at_kerb) =
                (footing.has(WalkerFlags::GATE_SHUT), footing.has(WalkerFlags::BEFORE_CROSSING));
            let reach_m = is_at_kerb.select(CLAIMS_M + free_mps * self.interval_seconds, REACHED_M);
            let has_no_next = Ints::load(numbers(&walkers.next_lane), at).eq(0);
            let checks_gate = (footing.is_near_gate(free_mps) | footing.has(WalkerFlags::ON_AREA))
                & Floats::load(&walkers.gate_check_seconds, at).le(0.0)
                & (is_shut | is_at_kerb | has_no_next | is_restricted);
            let along_m = footing.along_m.max(0.0).min(footing.length_m);
            let checks_road = along_m.ge(Ints::load(&walkers.road_from_m, at).to_floats())
                & along_m.lt(Ints::load(&walkers.road_to_m, at).to_floats());
            let needs_attention = (footing.left_m.lt(reach_m) & !is_shut)
                | checks_gate
                | strays
                | footing.has(WalkerFlags::TAKES_HAVEN)
                | ((checks_road | footing.has(WalkerFlags::ON_CROSSING))
                    & Floats::load(&walkers.road_check_seconds, at).le(0.0))
                | Floats::load(&walkers.frustration_seconds, at).gt(GIVING_UP_SECONDS)
                | !(follows | Ints::load(&block.statuses.aim, at).eq(Aim::Roam as i32));
            found |= needs_attention.to_bits() << at;
            by_road |= checks_road.to_bits() << at;
            let is_astray = footing.right_m.abs().gt(footing.room_m + ASTRAY_M)
                | (footing.leaves_lane_at_corner(0.0.into())
                    & !footing.has(WalkerFlags::ON_CROSSING));
            // At a corner, or just before entering a lane, the pedestrian is on ground that its own lane does not
            // cover.
            let is_between_lanes = footing.along_m.lt(-END_M)
                | footing.along_m.gt(footing.length_m + END_M)
                | (footing.has(WalkerFlags::LAST)
                    & !is_shut
                    & footing.left_m.lt(free_mps * self.interval_seconds - END_M));
            let is_exposed = is_astray
                | is_between_lanes
                | footing.left_m.lt(-END_M)
                | footing.has(WalkerFlags::ON_CROSSING | WalkerFlags::TAKES_HAVEN);
            self.by_road |= is_exposed.to_bits() << at;
            self.astray |= is_astray.to_bits() << at;
            if self.lookout.context.config.buildings {
                let stride_m = free_mps * self.interval_seconds;
                self.at_corners |= footing.leaves_lane_at_corner(stride_m).to_bits() << at;
            }
        }
        let Lookout { context, junctions, .. } = self.lookout;
        self.by_road &= on_lanes;
        for row in set_bits((by_road & on_lanes & !self.by_road).into()) {
            self.by_road |=
                u32::from(junctions.is_swept(&context.city, walkers.lane[row % ROWS])) << row;
        }
        found
    }

    #[inline(always)]
    fn find_near_bodies<S: Isa>(&self) -> u32 {
        let wishes = &*self.wishes;
        let (origin, mut near_bodies) = (self.header.id.origin(), 0);
        for solid in self.lookout.context.view.bodies.near(self.header.cell as usize) {
            let centre = (solid.position.xy() - origin).as_vec2();
            let reach_m = super::bodies::reach_m(solid);
            if Bounds::around(centre, reach_m).meets(self.header.bounds) {
                for at in (0..ROWS).step_by(S::WIDTH) {
                    let offset = Vec2s::<S>::load(&wishes.x, &wishes.y, at) - centre;
                    near_bodies |= offset.length_squared().le(reach_m * reach_m).to_bits() << at;
                }
            }
        }
        near_bodies
    }

    #[inline(never)]
    fn attend(
        &mut self,
        routes: &Routes,
        crossings: &mut Crossings,
        (row, vehicles): (usize, &[Slot]),
        proposal: &mut Proposal,
    ) {
        let (lookout, block, slot) = (self.lookout, self.block(), Slot::new(self.index, row));
        let mut scalar = ScalarUpdate {
            lookout,
            routes,
            crossings,
            ground: Ground::of(lookout.context, lookout.streets, lookout.stubs, slot),
            cell: self.header.cell as usize,
            aim: Aim::from_number(block.statuses.aim[row]),
            velocity: block.direction(row).xy(),
            interval_seconds: self.interval_seconds,
            walker: self.walkers.get(row),
            wish: self.wishes.get(row),
            barriers: Tightest::NONE,
            turns_round: false,
            asks_for: None,
            needs_trip: false,
        };
        let leader = (self.followers >> row & 1 != 0).then(|| self.leaders.get(row));
        if proposal.attended >> row & 1 != 0 {
            scalar.find_way(leader);
        }
        if self.near_bodies >> row & 1 != 0 {
            scalar.react_to_bodies();
        }
        vehicles.iter().for_each(|&vehicle| scalar.react_to_vehicle(vehicle));
        if self.astray >> row & 1 != 0
            || scalar.wish.may_leave_lane != 0
            || scalar.barriers.pushes()
        {
            scalar.react_to_parked_cars();
            scalar.react_to_walls();
        } else if self.at_corners >> row & 1 != 0 {
            scalar.react_to_walls();
        }
        scalar.finish();
        let ScalarUpdate { walker, wish, asks_for, barriers, needs_trip, .. } = &scalar;
        proposal.errands |= u32::from(*needs_trip) << row;
        proposal.attended |= 1 << row;
        let is_stray = self.astray >> row & 1 != 0
            && !walker.has(WalkerFlags::ON_AREA)
            && walker.distance_m(scalar.place()) > walker.room_m + STRAY_M
            && (self.near_bodies >> row & 1 != 0
                || !vehicles.is_empty()
                || wish.may_leave_lane != 0);
        let is_in_danger = !vehicles.is_empty() && barriers.is_urgent();
        proposal.strays |= u32::from(is_stray || is_in_danger) << row;
        proposal.endangered |= u32::from(is_in_danger) << row;
        self.barriers.set(row, barriers);
        self.walkers.set(row, walker);
        self.wishes.set(row, wish);
        let has_moved = walker.fragment != block.statuses.fragment[row]
            || walker.next_lane != block.statuses.next_lane[row];
        proposal.moved |= u32::from(has_moved) << row;
        if let Some(crossing) = *asks_for {
            let lanes = [crossing, LaneId::NONE, LaneId::NONE];
            let is_urgent = walker.has(WalkerFlags::STRANDED)
                && walker.frustration_seconds > GIVING_UP_SECONDS / 2.0;
            let turn = if is_urgent { lookout.first_turn() } else { lookout.turn_at(crossing) };
            proposal.wanted[row] = Wanted { lanes, turn };
            proposal.waiting |= 1 << row;
        }
    }
}
