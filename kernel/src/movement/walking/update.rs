//! The batch pass that updates blocks of people: where each is, what it wants, whom it must mind, and
//! its new course.

use std::mem::offset_of;

use bytemuck::{Zeroable, bytes_of};
use glam::Vec3Swizzles;
use throng_layouts::{
    Floats, Ints, Isa, Mask, Pass, ROWS, RowBlock, Vec2s, prefetch, prefetch_all, set_bits,
};

use super::attend::{Attention, CLAIMS_M, GIVING_UP_SECONDS, REACHED_M, Wishes};
use super::footing::{CLEAR_M, Footing};
use super::leg::Ground;
use super::obey::CHOOSING_M;
use super::party::Leaders;
use super::search::{Search, pack_cues};
use super::steer::{self, Intention, MAX_NEIGHBOURS, Neighbour, length};
use crate::base::clock::ROUND_SECONDS;
use crate::city::LaneId;
use crate::city::gait::TOP_RUNNING_MPS;
use crate::movement::Lookout;
use crate::movement::junctions::crossing::Crossings;
use crate::movement::motion::proposal::{Choices, Extremes, Proposal, Wanted, turn_of};
use crate::movement::motion::{Job, interval_seconds, prefetch_ahead};
use crate::movement::routes::Routes;
use crate::state::stubs::course::{Block, Statuses, Way, numbers};
use crate::state::stubs::intent::Aim;
use crate::state::stubs::tiles::{Bounds, Header, Slot};
use crate::state::stubs::walker::{WalkerFlags, Walkers};
use crate::{Activity, Kind};

/// A walker heads for the point of its line this far on, which is what rounds its corners.
const LOOK_AHEAD_M: f32 = 1.5;
/// Until it is on the next fragment, at least this much of its wish is along its own.
const MIN_PROGRESS: f32 = 0.35;
/// It waits this far before a lane that it may not enter.
pub(super) const KERB_M: f32 = 0.3;
/// It stands when it is this near its goal, and takes about this long over the rest of the way.
pub(super) const ARRIVED_M: f32 = 0.15;
pub(super) const ARRIVING_SECONDS: f32 = 0.8;
/// Faster than this is running, and slower than this is at rest.
const RUNNING_MPS: f32 = 2.3;
const AT_REST_MPS: f32 = 0.15;
/// One who goes at this pace means to run, and shows it sooner: a slow person who flees does not stroll.
const RUNNING_PACE: f32 = 2.0;
const JOGGING_MPS: f32 = 1.8;
/// One who is coming to a kerb faster than this has not yet joined those who wait.
const STROLLING_MPS: f32 = 0.7;
/// Those who wait leave this much room ahead, which is what lets others through.
const WAITING_ROOM_M: f32 = 0.8;
const WAITING_ABREAST_M: f32 = 0.5;
const LETTING_BY_M: f32 = 1.3;
/// One who makes less way than this on average, with nothing to wait for, is in a crush. Each second
/// of no way at all adds so many more to its frustration.
const CRUSHED_MPS: f32 = 0.18;
const CRUSH_FRUSTRATION: f32 = 7.0;
/// Each second of moving up among those who wait takes off so many.
const RELIEF: f32 = 4.0;
/// A walker that is jostled keeps to where it has got to, which is how lanes form, and one that is
/// alone drifts back to the line that it likes.
const SETTLING_SECONDS: f32 = 0.5;
const DRIFTING_SECONDS: f32 = 4.0;
/// The quickest that a body turns to the way that it has chosen, and climbs or sinks to the ground.
const TURNING_SECONDS: f32 = 0.1;
const CLIMBING_SECONDS: f32 = 0.4;
const MAX_CLIMB_MPS: f32 = 2.0;
/// Patience is full for one who has cause to stand, and falls by a step with each person further off.
const FULL_PATIENCE: i32 = 255;
const PATIENCE_STEP: i32 = 8;

impl Pass for Job<'_, Walkers> {
    #[inline(always)]
    fn batch<S: Isa>(self) {
        let Self { lookout, routes, due, own, proposals } = self;
        let (context, tiles) = (lookout.context, &lookout.stubs.tiles.people);
        let (mut search, mut wishes, mut leaders) =
            (Search::new(), Wishes::zeroed(), Leaders::zeroed());
        let mut crossings = Crossings::new();
        for (place, proposal) in proposals.iter_mut().enumerate() {
            prefetch_ahead(&lookout, Kind::Person, due, place);
            // The other blocks of its tile are among a block's neighbours, so they are needed early.
            if let Some(later) = due.get(place + 6).map(|due| due.block as usize) {
                prefetch(&tiles.courses[later]);
                prefetch_all(&bytes_of(&tiles.statuses[later])[offset_of!(Statuses, lane)..]);
            }
            if let Some(coming) = due.get(place + 2) {
                own.prefetch(coming.block as usize, 0..size_of::<Walkers>());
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
                followers: 0,
                near_bodies: 0,
            };
            proposal.begin();
            proposal.attended = update.locate::<S>();
            for row in set_bits(proposal.attended.into()) {
                update.attend(routes, &mut crossings, row, proposal);
            }
            search.move_to(&context.city, tiles, header.id);
            search.gather::<S>(tiles, index, lookout.time);
            let mut extremes = Extremes::<S>::new();
            for at in (0..usize::from(header.len).min(ROWS)).step_by(S::WIDTH) {
                update.choose(at, &mut search, &mut proposal.choices, &mut extremes);
            }
            proposal.bounds = extremes.bounds();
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
    /// A bit for each who follows a party's leader, and for each who is near a body.
    followers: u32,
    near_bodies: u32,
}

/// What some walkers make of their neighbours, besides steering round them.
struct Company<S: Isa> {
    is_alone: Mask<S>,
    patience: Ints<S>,
}

impl<'a> Update<'a> {
    #[inline(always)]
    fn block(&self) -> Block<'a> {
        Block { kind: Kind::Person, ..self.lookout.stubs.tiles.people.block(self.index) }
    }

    /// Sets everybody's wish as far as the lanes and parties go, and gives a bit for each who needs
    /// the scalar code.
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
            let road_seconds = Floats::load(&walkers.road_check_seconds, at) - poses.age_seconds;
            on_lane.store(gate_seconds.max(0.0), &mut walkers.gate_check_seconds, at);
            on_lane.store(road_seconds.max(0.0), &mut walkers.road_check_seconds, at);
            on_lanes |= on_lane.to_bits() << at;
        }
        (wishes.line, wishes.ahead_m) = (block.statuses.line, [CLEAR_M; ROWS]);
        [wishes.is_diverted, wishes.is_held, wishes.has_moved_on, wishes.has_turned_round] =
            [[0; ROWS]; 4];
        (wishes.body_x, wishes.body_y) = ([Neighbour::<S>::FAR_OFF.x; ROWS], [0.0; ROWS]);
        (wishes.body_dx, wishes.body_dy) = ([0.0; ROWS], [0.0; ROWS]);
        self.followers = self.leaders.find::<S>(&self.lookout, block, self.header.id, wishes);
        self.near_bodies = self.find_near_bodies::<S>();
        (self.find_events::<S>(on_lanes) | self.near_bodies) & on_lanes
    }

    /// A bit for each who has a task, has got somewhere, or must look at the road.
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
            let checks_gate = footing.minds_gate(free_mps)
                & Floats::load(&walkers.gate_check_seconds, at).le(0.0)
                & (is_shut | is_at_kerb | has_no_next | is_restricted);
            let along_m = footing.along_m.max(0.0);
            let checks_road = Floats::load(&walkers.road_check_seconds, at).le(0.0)
                & along_m.ge(Ints::load(&walkers.road_from_m, at).to_floats())
                & along_m.lt(Ints::load(&walkers.road_to_m, at).to_floats());
            let needs_attention = (footing.left_m.lt(reach_m) & !is_shut)
                | checks_gate
                | strays
                | Floats::load(&walkers.frustration_seconds, at).gt(GIVING_UP_SECONDS)
                | !(follows | Ints::load(&block.statuses.aim, at).eq(Aim::Roam as i32));
            found |= needs_attention.to_bits() << at;
            by_road |= checks_road.to_bits() << at;
        }
        let Lookout { context, junctions, .. } = self.lookout;
        for row in set_bits((by_road & on_lanes).into()) {
            found |= u32::from(junctions.is_swept(&context.city, walkers.lane[row % ROWS])) << row;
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
        row: usize,
        proposal: &mut Proposal,
    ) {
        let (lookout, block, slot) = (self.lookout, self.block(), Slot::new(self.index, row));
        let mut attention = Attention {
            lookout,
            routes,
            crossings,
            ground: Ground::of(lookout.context, lookout.streets, lookout.stubs, slot),
            cell: self.header.cell as usize,
            aim: Aim::from_number(block.statuses.aim[row]),
            speed_mps: block.courses.speed_mps[row],
            interval_seconds: self.interval_seconds,
            walker: self.walkers.get(row),
            wish: self.wishes.get(row),
            turns_round: false,
            asks_for: None,
        };
        let leader = (self.followers >> row & 1 != 0).then(|| self.leaders.get(row));
        attention.run(leader, self.near_bodies >> row & 1 != 0);
        let Attention { walker, wish, asks_for, .. } = &attention;
        self.walkers.set(row, walker);
        self.wishes.set(row, wish);
        let has_moved = walker.fragment != block.statuses.fragment[row]
            || walker.next_lane != block.statuses.next_lane[row];
        proposal.moved |= u32::from(has_moved) << row;
        if let Some(crossing) = *asks_for {
            let lanes = [crossing, LaneId::NONE, LaneId::NONE];
            proposal.wanted[row] = Wanted { lanes, turn: lookout.turn_at(crossing) };
            proposal.waiting |= 1 << row;
        }
    }

    /// What the walkers from `at` on would do if they were alone, and which of them wait at a gate.
    #[inline(always)]
    fn intend<S: Isa>(&self, at: usize, footing: &Footing<S>) -> (Intention<S>, Mask<S>) {
        let (walkers, wishes, courses) = (&*self.walkers, &*self.wishes, self.block().courses);
        let Footing { along, along_m, right_m, .. } = *footing;
        let free_mps = Floats::load(&wishes.free_mps, at);
        let next_along = Vec2s::load(&walkers.next_x, &walkers.next_y, at);
        let goal_m = along_m + (free_mps * 0.7).max(LOOK_AHEAD_M);
        let line_m = Floats::load(&wishes.line, at) * footing.room_at(goal_m);
        let corner_m = footing.length_m - line_m * Floats::load(&walkers.mitre, at);
        let target = along * (goal_m.min(corner_m) - along_m) - along.perp() * (line_m - right_m)
            + next_along * (goal_m - corner_m).max(0.0);
        let target = target + along * (MIN_PROGRESS * length(target) - target.dot(along)).max(0.0);
        let wish = target * (1.0 / length(target));

        let is_diverted = !Ints::load(&wishes.is_diverted, at).eq(0);
        let wish =
            Vec2s::select(is_diverted, Vec2s::load(&wishes.heading_x, &wishes.heading_y, at), wish);
        let waits =
            !is_diverted & footing.has(WalkerFlags::GATE_SHUT) & footing.minds_gate(free_mps);
        let kerb_m = footing.left_m - KERB_M;
        let arriving_mps = free_mps.min((kerb_m - ARRIVED_M).max(0.0) * (1.0 / ARRIVING_SECONDS));
        let has_arrived = arriving_mps.lt(0.2);
        let (room_m, ahead_m) =
            (footing.room_at(along_m), footing.funnel_m().min(Floats::load(&wishes.ahead_m, at)));
        let intention = Intention {
            wish: Vec2s::select(waits, Vec2s::select(has_arrived, next_along, along), wish),
            facing: Vec2s::load(&walkers.facing_x, &walkers.facing_y, at),
            velocity: Vec2s::load(&courses.dx, &courses.dy, at),
            along,
            free_mps: waits.select(has_arrived.select(0.0, arriving_mps), free_mps),
            left_m: room_m + right_m,
            right_m: room_m - right_m,
            ahead_m: waits.select(ahead_m.min(kerb_m), ahead_m),
            interval_seconds: self.interval_seconds,
            custom: if self.lookout.context.city.keep_left { -1.0 } else { 1.0 },
        };
        (intention, waits)
    }

    #[inline(always)]
    fn choose<S: Isa>(
        &mut self,
        at: usize,
        search: &mut Search,
        choices: &mut Choices,
        extremes: &mut Extremes<S>,
    ) {
        let point = Vec2s::load(&self.wishes.x, &self.wishes.y, at);
        let footing = Footing::of(self.walkers, at, point);
        let (mut intention, waits) = self.intend(at, &footing);

        let (mut others, mut count) = ([Neighbour::nobody(); MAX_NEIGHBOURS + 1], 0);
        let offset = Vec2s::load(&self.wishes.body_x, &self.wishes.body_y, at);
        let is_by_body = offset.x.lt(Neighbour::<S>::FAR_OFF.x);
        if is_by_body.any() {
            let velocity = Vec2s::load(&self.wishes.body_dx, &self.wishes.body_dy, at);
            let wish = velocity * (1.0 / length(velocity)).min(1.0);
            (others[0], count) = (Neighbour { offset, velocity, wish }, 1);
        }
        let keys = search.nearest(at, intention.wish * intention.free_mps.min(1.0));
        let is_alone = !(is_by_body | Search::is_somebody(keys[0]));
        let (mut company, mut has_no_room) =
            (Company { is_alone, patience: 0.into() }, Mask::from(false));
        for keys in keys {
            if !Search::is_somebody(keys).any() {
                break;
            }
            let (other, patience) = search.neighbour(at, keys);
            company.patience = company.patience.max(patience - PATIENCE_STEP);
            if waits.any() {
                has_no_room = has_no_room | keeps_waiter_back(intention.wish, &other, patience);
            }
            (others[count], count) = (other, count + 1);
        }
        let is_slow = intention.velocity.length_squared().lt(STROLLING_MPS * STROLLING_MPS);
        intention.free_mps = (waits & has_no_room & is_slow).select(0.0, intention.free_mps);

        let [velocity, facing] = steer::steer(&intention, &others[..count]);
        let on_lane = self.block().on_lane(at);
        on_lane.store(facing.x, &mut self.walkers.facing_x, at);
        on_lane.store(facing.y, &mut self.walkers.facing_y, at);
        let lasts_seconds = ROUND_SECONDS + self.lookout.context.clock.dt();
        extremes.add(on_lane, point, point + velocity * lasts_seconds);
        point.store(&mut choices.x, &mut choices.y, at);
        velocity.store(&mut choices.dx, &mut choices.dy, at);
        self.conclude(at, &footing, (&intention, waits), company, choices);
    }

    /// Works out what follows from the new velocities and facings.
    #[inline(always)]
    fn conclude<S: Isa>(
        &mut self,
        at: usize,
        footing: &Footing<S>,
        (intention, waits): (&Intention<S>, Mask<S>),
        Company { is_alone, patience }: Company<S>,
        choices: &mut Choices,
    ) {
        let (block, walkers, wishes) = (self.block(), &mut *self.walkers, &*self.wishes);
        let (poses, statuses) = (block.poses::<S>(at, self.lookout.time), block.statuses);
        let velocity = Vec2s::load(&choices.dx, &choices.dy, at);

        let climbing_seconds = self.interval_seconds.max(CLIMBING_SECONDS);
        let then_m = footing.along_m + velocity.dot(footing.along) * climbing_seconds;
        let rise_m = Floats::load(&walkers.start_z, at)
            + Floats::load(&walkers.slope, at) * then_m.clamp(0.0, footing.length_m)
            - poses.z;
        let climb_mps = (rise_m * (1.0 / climbing_seconds)).clamp(-MAX_CLIMB_MPS, MAX_CLIMB_MPS);
        let climb_mps = rise_m.abs().lt(0.002).select(0.0, climb_mps);
        let speed_mps = (velocity.length_squared() + climb_mps * climb_mps).sqrt();
        poses.z.store(&mut choices.z, at);
        climb_mps.store(&mut choices.dz, at);
        speed_mps.store(&mut choices.speed_mps, at);

        let facing = Vec2s::load(&walkers.facing_x, &walkers.facing_y, at);
        let angle = ((steer::turns(facing) * 65_536.0).round() - poses.heading).wrap_i16();
        poses.heading.store(&mut choices.heading, at);
        turn_of(angle.to_floats(), self.interval_seconds.max(TURNING_SECONDS).into())
            .store(&mut choices.turn, at);

        let line = Floats::load(&statuses.line, at);
        // Turning round is the one change to a wish's line that lasts.
        let has_turned = !Ints::load(&wishes.has_turned_round, at).eq(0);
        let line = has_turned.select(-line, line);
        let present = (footing.right_m / footing.room_at(footing.along_m)).clamp(-1.0, 1.0);
        let goal = is_alone.select(Floats::load(&walkers.own_line, at), present);
        let seconds = is_alone.select(DRIFTING_SECONDS, SETTLING_SECONDS);
        (line + (goal - line) * (poses.age_seconds / (seconds + poses.age_seconds)))
            .store(&mut choices.line, at);

        let has_no_next = Ints::load(numbers(&walkers.next_lane), at).eq(0);
        let is_lost = waits & has_no_next;
        let is_held = !is_lost & (waits | !Ints::load(&wishes.is_held, at).eq(0));
        let patience = is_held.select_ints(FULL_PATIENCE, patience);
        let (is_patient, is_at_rest) = (patience.gt(0), speed_mps.lt(AT_REST_MPS));
        let stands_with_cause = is_held | (is_patient & is_at_rest);
        let lost = footing
            .has(WalkerFlags::DEAD_END)
            .select_ints(Way::DeadEnd as i32, Way::Blocked as i32);
        let way = stands_with_cause.select_ints(Way::Held as i32, Way::Open as i32);
        is_lost.select_ints(lost, way).store(&mut choices.way, at);
        let wish = intention.wish * intention.free_mps.min(1.0);
        pack_cues(wish, stands_with_cause.select_ints(patience, 0)).store(&mut choices.cues, at);

        let (aim, at_rest) =
            (Ints::load(&statuses.aim, at), Ints::load(&statuses.rest_activity, at));
        let travels = !(aim.eq(Aim::Approach as i32) | aim.eq(Aim::Stand as i32));
        let at_rest =
            (at_rest.eq(0) & is_patient & travels).select_ints(Activity::Waiting as i32, at_rest);
        let running_mps = block.paces::<S>(at).ge(RUNNING_PACE).select(JOGGING_MPS, RUNNING_MPS);
        let moving = speed_mps
            .gt(running_mps)
            .select_ints(Activity::Running as i32, Activity::Walking as i32);
        is_at_rest.select_ints(at_rest, moving).store(&mut choices.activity, at);

        // Way that it makes takes only some off, or one who is pushed to and fro would never give up.
        let way_mps = velocity.dot(wish);
        let is_free = is_alone | !Ints::load(&wishes.has_moved_on, at).eq(0);
        let in_crush = CRUSH_FRUSTRATION - way_mps * (CRUSH_FRUSTRATION / CRUSHED_MPS);
        let is_moving_up = way_mps.ge(STROLLING_MPS);
        let rate = 1.0 + is_patient.select(is_moving_up.select(-RELIEF, 0.0), in_crush);
        let is_on_its_way = (is_patient & is_moving_up & is_free)
            | (!is_patient & (is_alone | (is_free & way_mps.gt(CRUSHED_MPS))))
            | !aim.eq(Aim::Roam as i32);
        let old = Floats::load(&walkers.frustration_seconds, at);
        let grown = (old + rate * poses.age_seconds).clamp(0.0, GIVING_UP_SECONDS + 1.0);
        let resting = old + poses.age_seconds;
        let new = old.lt(0.0).select(resting, is_on_its_way.select(0.0, grown));
        block.on_lane(at).store(new, &mut walkers.frustration_seconds, at);
    }
}

/// Whether a neighbour stands with cause just ahead, or is close by and going another way.
#[inline(always)]
fn keeps_waiter_back<S: Isa>(way: Vec2s<S>, other: &Neighbour<S>, patience: Ints<S>) -> Mask<S> {
    let (hurry_squared, ahead_m) = (other.wish.length_squared(), other.offset.dot(way));
    let goes_by = other.wish.dot(way).lt(0.5 * hurry_squared.sqrt())
        & other.offset.length_squared().lt(LETTING_BY_M * LETTING_BY_M);
    let stands_ahead = patience.gt(0)
        & ahead_m.ge(0.2)
        & ahead_m.lt(WAITING_ROOM_M)
        & other.offset.perp_dot(way).abs().lt(WAITING_ABREAST_M);
    let has_wish = hurry_squared.gt(0.0);
    (has_wish & goes_by) | (!has_wish & stands_ahead)
}
