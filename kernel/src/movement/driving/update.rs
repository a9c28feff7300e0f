//! The batch pass that updates blocks of vehicles: it finds each vehicle's position, what is ahead of it, and its
//! new trajectory.

mod choose;

use std::mem::offset_of;

use bytemuck::{Zeroable, cast_slice};
use glam::{DVec3, Vec3, Vec3Swizzles};
use throng_layouts::{
    Floats, Ints, Isa, Mask, Pass, ROWS, RowBlock, Vec2s, prefetch, row_block, set_bits,
};

use super::ask::{MERGING_SECONDS, REQUEST_M, REQUEST_SECONDS, RequestInputs, TOWN_MPS};
use super::attend::{ScalarResult, Situation};
use super::bends::MAX_YAW;
use super::escape::{FAR_CHECK_SECONDS, NEAR_FIRST_CHECK_SECONDS, RESERVED_AHEAD_M, TILE_SIGHT_M};
use super::follow::ARRIVAL_TOLERANCE_M;
use super::leader::Leader;
use super::review::{BODIES_AHEAD_M, PEOPLE_AHEAD_M, STRAYS_AHEAD_M};
use super::{FIRM_BRAKING_MPS2, SLOWING_MPS2, Vehicle};
use crate::movement::Lookout;
use crate::movement::motion::proposal::{Choices, Extremes, Proposal, turn_of};
use crate::movement::motion::{Job, bounds_seconds, interval_seconds, prefetch_ahead};
use crate::movement::routes::Routes;
use crate::state::stubs::course::Block;
use crate::state::stubs::driver::{Cause, DriverFlags, Drivers, FAR_M};
use crate::state::stubs::intent::Aim;
use crate::state::stubs::paths::Signs;
use crate::state::stubs::paths::VehicleId;
use crate::state::stubs::tiles::Header;
use crate::{Kind, WaitCause};

/// How far short of the end of its grant a vehicle stops.
pub(super) const LINE_GAP_M: f32 = 0.3;
/// A vehicle in a stopped queue does not move up by less than this.
const CLOSED_UP_M: f32 = 1.0;
/// A vehicle that has crept forward by less than this counts as still waiting in the same place.
const PROGRESS_M: f32 = 5.5;
/// A trajectory is aimed at least this far ahead, so that slow vehicles need no steering at every update. In the
/// tightest bend, a vehicle far from observers then strays 5 cm from its line.
const NEAR_AIM_M: f32 = 0.5;
const FAR_AIM_M: f32 = 1.5;
/// The flags that require the scalar code at every update.
const NEEDS_ATTENTION: DriverFlags = DriverFlags::NEW_GROUND
    .union(DriverFlags::NEW_LEADER)
    .union(DriverFlags::LOANS)
    .union(DriverFlags::SWERVE);

row_block! {
    /// What is ahead of a vehicle in this update.
    struct Sighting in Sightings {
        /// As in a [`Leader`].
        tail_m: f32,
        resting_tail_m: f32,
        leader_mps: f32,
        signs: u32,
        /// As in a [`Moving`](super::review::Moving).
        moving_tail_m: f32,
        moving_mps: f32,
    }
}

impl Sightings {
    #[inline(always)]
    fn set_leader(&mut self, row: usize, leader: Leader) {
        (self.tail_m[row], self.resting_tail_m[row]) = (leader.tail_m, leader.resting_tail_m);
        (self.leader_mps[row], self.signs[row]) = (leader.speed_mps, leader.signs.bits().into());
    }
}

impl Pass for Job<'_, Drivers> {
    #[inline(always)]
    fn batch<S: Isa>(self) {
        let Self { lookout, routes, due, own, proposals } = self;
        let tiles = &lookout.stubs.tiles.vehicles;
        let mut blocks = due.iter().map(|due| own.take(due.block as usize)).peekable();
        // Begin each block before finishing the previous one, which gives its prefetches time to complete.
        let mut begun = None;
        for (place, proposal) in proposals.iter_mut().enumerate() {
            prefetch_ahead(&lookout, Kind::Vehicle, due, place);
            if let Some(later) = due.get(place + 2).map(|due| due.block as usize) {
                own.prefetch(later, 0..offset_of!(Drivers, details));
                prefetch(&tiles.courses[later]);
                prefetch(&tiles.statuses[later]);
            }
            let Some(drivers) = blocks.next() else { break };
            for &leader in blocks.peek().into_iter().flat_map(|coming| &coming.leader) {
                prefetch(lookout.stubs.paths.presence(leader));
            }
            let (index, header) =
                (due[place].block as usize, &tiles.headers[due[place].block as usize]);
            let mut update = Update {
                lookout,
                header,
                block: Block { kind: Kind::Vehicle, ..tiles.block(index) },
                interval_seconds: interval_seconds(&lookout.context.clock, header),
                drivers,
                sightings: Sightings::zeroed(),
                held: 0,
                near_bodies: 0,
            };
            update.begin::<S>(proposal);
            if let Some((mut update, proposal)) = begun.replace((update, proposal)) {
                update.finish::<S>(routes, proposal);
            }
        }
        if let Some((mut update, proposal)) = begun {
            update.finish::<S>(routes, proposal);
        }
    }
}

/// One block, during its update.
struct Update<'a> {
    lookout: Lookout<'a>,
    header: &'a Header,
    block: Block<'a>,
    interval_seconds: f32,
    drivers: &'a mut Drivers,
    sightings: Sightings,
    /// One bit for each vehicle that is stopped and cannot move off in this update.
    held: u32,
    near_bodies: u32,
}

#[inline(always)]
fn has<S: Isa>(flags: Ints<S>, any_of: DriverFlags) -> Mask<S> {
    flags.has_any(i32::from(any_of.bits()))
}

#[inline(always)]
fn causes<S: Isa>(column: &[Cause], at: usize) -> Ints<S> {
    Ints::load::<u8>(cast_slice(column), at)
}

const fn code(cause: WaitCause) -> i32 {
    Cause::of(cause).0 as i32
}

#[inline(always)]
fn stopping_m<S: Isa>(speed_mps: Floats<S>) -> Floats<S> {
    speed_mps * speed_mps * (0.5 / SLOWING_MPS2)
}

impl Update<'_> {
    /// Finds the vehicles that need the scalar code, and prefetches their data.
    #[inline(always)]
    fn begin<S: Isa>(&mut self, proposal: &mut Proposal) {
        proposal.begin();
        let must_search = self.read_leaders();
        let [attended, may_aim] = self.locate::<S>(&mut proposal.choices);
        self.near_bodies = self.find_near_bodies::<S>(&proposal.choices);
        proposal.attended = must_search | attended | self.near_bodies;
        let paths = &self.lookout.stubs.paths;
        for row in set_bits((proposal.attended | may_aim).into()).map(|row| row % ROWS) {
            let (id, first) = (self.drivers.id[row], self.drivers.first_needed[row] as u8);
            prefetch(&self.drivers.details[row]);
            prefetch(paths.presence(id));
            prefetch(paths.path(id).leg(first));
            prefetch(paths.path(id).leg(first.wrapping_add(2)));
        }
    }

    #[inline(always)]
    fn finish<S: Isa>(&mut self, routes: &Routes, proposal: &mut Proposal) {
        for row in set_bits(proposal.attended.into()) {
            self.attend(routes, row, proposal);
        }
        let (mut ways_m, mut must_aim) = ([0.0; ROWS], 0);
        for at in (0..usize::from(self.header.len).min(ROWS)).step_by(S::WIDTH) {
            must_aim |= self.choose::<S>(at, &mut proposal.choices, &mut ways_m) << at;
        }
        let min_aim_m = if self.header.is_near() { NEAR_AIM_M } else { FAR_AIM_M };
        for row in set_bits(must_aim.into()) {
            self.aim(row, ways_m[row].max(min_aim_m), &mut proposal.choices);
        }
        proposal.bounds = self.steer::<S>(&mut proposal.choices).bounds();
    }

    /// Reads each vehicle's cached leader. Returns a bit mask of the vehicles that need a new leader search.
    #[inline(always)]
    fn read_leaders(&mut self) -> u32 {
        let (drivers, sightings, mut must_search) = (&*self.drivers, &mut self.sightings, 0);
        (sightings.tail_m, sightings.resting_tail_m) = ([FAR_M; ROWS], [FAR_M; ROWS]);
        (sightings.leader_mps, sightings.signs) = ([0.0; ROWS], [0; ROWS]);
        (sightings.moving_tail_m, sightings.moving_mps) = ([FAR_M; ROWS], [0.0; ROWS]);
        let has_leader = |row: usize| u32::from(drivers.leader[row] != VehicleId::NONE) << row;
        for row in set_bits((0..ROWS).map(has_leader).sum::<u32>().into()).map(|row| row % ROWS) {
            let presence = self.lookout.stubs.paths.presence(drivers.leader[row]);
            let (shift_m, parted_m) = (drivers.leader_shift_m[row], drivers.leader_parted_m[row]);
            let leader = Leader::of(presence, shift_m, parted_m, self.lookout.time);
            sightings.set_leader(row, leader);
            let is_stale = (presence.revision != drivers.leader_revision[row])
                | (leader.tail_m > drivers.leader_until_m[row]);
            must_search |= u32::from(is_stale) << row;
        }
        must_search
    }

    /// Updates each vehicle's offset, pose and timers. Returns two bit masks: the vehicles that need the scalar
    /// code, and the vehicles that will probably be aimed again.
    #[inline(always)]
    fn locate<S: Isa>(&mut self, choices: &mut Choices) -> [u32; 2] {
        let (block, drivers, sightings) = (self.block, &mut *self.drivers, &self.sightings);
        let standing_gap_m = self.lookout.context.config.driving.standing_gap_m;
        let first_check_seconds =
            if self.header.is_near() { NEAR_FIRST_CHECK_SECONDS } else { FAR_CHECK_SECONDS };
        let (is_restricted, mut attended, mut may_aim) =
            (self.lookout.streets.has_restrictions(), 0, 0);
        (choices.dx, choices.dy, choices.dz) =
            (block.courses.dx, block.courses.dy, block.courses.dz);
        for at in (0..ROWS).step_by(S::WIDTH) {
            let (poses, on_lane) = (block.poses::<S>(at, self.lookout.time), block.on_lane(at));
            poses.point.store(&mut choices.x, &mut choices.y, at);
            poses.z.store(&mut choices.z, at);
            poses.heading.store(&mut choices.heading, at);
            poses.speed_mps.store(&mut choices.speed_mps, at);
            let offset_m = Floats::load(&drivers.offset_m, at) + poses.progress;
            let ask_seconds = (Floats::load(&drivers.ask_seconds, at) - poses.age_seconds).max(0.0);
            on_lane.store(offset_m, &mut drivers.offset_m, at);
            on_lane.store(ask_seconds, &mut drivers.ask_seconds, at);

            let (speed_mps, flags) = (poses.speed_mps, Ints::load(&drivers.flags, at));
            let has_leader = Floats::load(&sightings.tail_m, at).lt(FAR_M);
            let follows_cyclist =
                Ints::<S>::load(&sightings.signs, at).has_any(i32::from(Signs::NARROW.bits()));
            let could_change = (has(flags, DriverFlags::HAS_NEIGHBOUR) | follows_cyclist)
                & has_leader
                & speed_mps.gt(0.0);
            let change_seconds = Floats::load(&drivers.change_seconds, at) - poses.age_seconds;
            could_change.store(change_seconds, &mut drivers.change_seconds, at);

            let (stands, granted_m) = (speed_mps.eq(0.0), Floats::load(&drivers.granted_m, at));
            let has_stood = !causes(&drivers.cause, at).eq(0);
            let (stood_seconds, anchor_m) =
                (Floats::load(&drivers.stood_seconds, at), Floats::load(&drivers.anchor_m, at));
            let is_going = stood_seconds.eq(0.0) | offset_m.gt(anchor_m + PROGRESS_M);
            (on_lane & is_going).store(offset_m, &mut drivers.anchor_m, at);
            let stood_seconds =
                is_going.select(0.0, stood_seconds) + has_stood.select(poses.age_seconds, 0.0);
            let thought_seconds = has_stood.select(
                Floats::load(&drivers.thought_seconds, at),
                stood_seconds + first_check_seconds,
            );
            let activity_seconds = Floats::load(&drivers.activity_seconds, at) + poses.age_seconds;
            on_lane.store(stood_seconds, &mut drivers.stood_seconds, at);
            on_lane.store(thought_seconds, &mut drivers.thought_seconds, at);
            on_lane.store(activity_seconds, &mut drivers.activity_seconds, at);
            let nose_m = offset_m + Floats::load(&drivers.half_length_m, at);
            let resting_tail_m = Floats::load(&sightings.resting_tail_m, at);
            let is_closed_up = Floats::load(&sightings.leader_mps, at).eq(0.0)
                & (resting_tail_m - nose_m).lt(standing_gap_m + CLOSED_UP_M);
            let is_held = stands
                & !has(flags, DriverFlags::SWERVE)
                & (is_closed_up | (granted_m - nose_m).le(LINE_GAP_M + ARRIVAL_TOLERANCE_M));
            self.held |= is_held.to_bits() << at;

            let stopping_m = stopping_m(speed_mps);
            let checks_pedestrians =
                Floats::load(&drivers.wary_m, at).lt(nose_m + stopping_m + PEOPLE_AHEAD_M);
            let request_m = (stopping_m + speed_mps * REQUEST_SECONDS + REQUEST_M)
                + (speed_mps - TOWN_MPS).max(0.0) * MERGING_SECONDS;
            let asks = (granted_m - nose_m).lt(request_m)
                & ask_seconds.le(0.0)
                & !(stands & resting_tail_m.lt(granted_m));
            let green_seconds =
                (Floats::load(&drivers.green_seconds, at) - poses.age_seconds).max(0.0);
            on_lane.store(green_seconds, &mut drivers.green_seconds, at);
            let line_m = Floats::load(&drivers.line_m, at);
            let queue_m =
                Floats::load(&drivers.rest_m, at) + (nose_m - offset_m) + 2.0 * standing_gap_m;
            let may_shorten_grant = line_m
                .ge(nose_m + speed_mps * speed_mps * (0.5 / FIRM_BRAKING_MPS2))
                & (green_seconds.le(self.lookout.context.clock.dt())
                    | queue_m.lt(line_m)
                    | self.lookout.junctions.are_lights_set);
            // Every aim after `Shun` may stop the vehicle.
            let aim = Ints::<S>::load(&block.statuses.aim, at);
            let needs_attention = has(flags, NEEDS_ATTENTION)
                | offset_m.ge(Floats::load(&drivers.milestone_m, at))
                | (checks_pedestrians & !is_held)
                | asks
                | may_shorten_grant
                | stood_seconds.ge(thought_seconds)
                | !causes(&drivers.halt_cause, at).eq(0)
                | (could_change & change_seconds.le(0.0))
                | (has(flags, DriverFlags::HOLDS_AHEAD) & is_restricted)
                | aim.eq(Aim::Approach as i32)
                | aim.gt(Aim::Shun as i32);
            attended |= (needs_attention & on_lane).to_bits() << at;
            let reach_m = offset_m + speed_mps * (1.5 * self.interval_seconds);
            may_aim |= (reach_m.gt(Floats::load(&drivers.aimed_m, at)) & on_lane).to_bits() << at;
        }
        [attended, may_aim]
    }

    #[inline(always)]
    fn find_near_bodies<S: Isa>(&self, choices: &Choices) -> u32 {
        let (origin, mut near) = (self.header.id.origin(), 0);
        let Lookout { context, junctions, .. } = self.lookout;
        let bodies = (context.view.bodies.near(self.header.cell as usize))
            .map(|solid| (solid.position, BODIES_AHEAD_M + solid.half_m.element_sum()));
        let grounds = (junctions.manoeuvres.active.iter())
            .filter(|it| it.is_near(origin.extend(0.0), TILE_SIGHT_M))
            .map(|it| (it.origin.into(), RESERVED_AHEAD_M + it.radius_m));
        let strays = (junctions.strays.all().iter())
            .map(|stray| (DVec3::from(stray.position), STRAYS_AHEAD_M))
            .filter(|(position, _)| {
                (position.xy() - origin).abs().max_element() < TILE_SIGHT_M.into()
            });
        for (position, radius_m) in bodies.chain(grounds).chain(strays) {
            let centre = (position.xy() - origin).as_vec2();
            for at in (0..ROWS).step_by(S::WIDTH) {
                let reach_m = stopping_m(Floats::<S>::load(&choices.speed_mps, at))
                    + Floats::load(&self.drivers.half_length_m, at)
                    + radius_m;
                let offset = Vec2s::load(&choices.x, &choices.y, at) - centre;
                let is_near = offset.length_squared().le(reach_m * reach_m);
                near |= (is_near & self.block.on_lane(at)).to_bits() << at;
            }
        }
        near
    }

    #[inline(never)]
    fn attend(&mut self, routes: &Routes, row: usize, proposal: &mut Proposal) {
        let (choices, statuses, header) = (&proposal.choices, self.block.statuses, self.header);
        let (mut driver, aim) = (self.drivers.get(row), Aim::from_number(statuses.aim[row]));
        let point = Vec3::new(choices.x[row], choices.y[row], choices.z[row]);
        let position = header.id.origin().extend(0.0) + point.as_dvec3();
        let situation = Situation {
            inputs: RequestInputs::of(routes, aim, header),
            aim,
            is_held: self.held >> row & 1 != 0,
            position,
            near_bodies: (self.near_bodies >> row & 1 != 0).then_some(header.cell as usize),
        };
        let (lookout, speed_mps) = (self.lookout, choices.speed_mps[row]);
        let ScalarResult { leader, moving, wanted, needs_commit } =
            Vehicle { lookout, driver: &mut driver, speed_mps }.attend(situation);
        self.drivers.set(row, &driver);
        self.sightings.set_leader(row, leader);
        self.sightings.moving_tail_m[row] = moving.tail_m;
        self.sightings.moving_mps[row] = moving.speed_mps;
        proposal.moved |= u32::from(driver.details.fragment != statuses.fragment[row]) << row;
        proposal.errands |= u32::from(needs_commit) << row;
        if let Some(wanted) = wanted {
            (proposal.wanted[row], proposal.waiting) = (wanted, proposal.waiting | 1 << row);
        }
    }

    #[inline(never)]
    fn aim(&mut self, row: usize, way_m: f32, choices: &mut Choices) {
        let (mut driver, speed_mps) = (self.drivers.get(row), choices.speed_mps[row]);
        let start = Vec3::new(choices.x[row], choices.y[row], choices.z[row]);
        let mut vehicle = Vehicle { lookout: self.lookout, driver: &mut driver, speed_mps };
        (choices.dx[row], choices.dy[row], choices.dz[row]) =
            vehicle.aim(self.header.id, start, choices.heading[row], way_m).into();
        (self.drivers.aimed_m[row], self.drivers.turn_per_m[row]) =
            (driver.aimed_m, driver.turn_per_m);
    }

    /// Sets each vehicle's yaw rate, and returns the bounds of all the trajectories.
    #[inline(always)]
    fn steer<S: Isa>(&self, choices: &mut Choices) -> Extremes<S> {
        let mut extremes = Extremes::new();
        let lasts_seconds = bounds_seconds(&self.lookout.context.clock, self.interval_seconds);
        for at in (0..usize::from(self.header.len).min(ROWS)).step_by(S::WIDTH) {
            let speed_mps = Floats::<S>::load(&choices.speed_mps, at);
            let gain_mps2 = 0.5 * Floats::load(&choices.acceleration_mps2, at);
            let duration = Floats::load(&choices.duration_seconds, at);
            let mean_mps = speed_mps + gain_mps2 * duration.min(self.interval_seconds);
            let per_second = Floats::load(&self.drivers.turn_per_m, at) * mean_mps;
            turn_of(per_second.clamp(-MAX_YAW, MAX_YAW), 1.0.into()).store(&mut choices.turn, at);
            let (start, seconds) =
                (Vec2s::load(&choices.x, &choices.y, at), duration.min(lasts_seconds));
            let way = Vec2s::load(&choices.dx, &choices.dy, at)
                * (seconds * (speed_mps + gain_mps2 * seconds));
            extremes.add(self.block.on_lane(at), start, start + way);
        }
        extremes
    }
}
