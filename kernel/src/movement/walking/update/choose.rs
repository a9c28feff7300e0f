//! The second half of a block's update: from each pedestrian's wish and neighbours to its new trajectory.

use throng_layouts::{Floats, Ints, Isa, Mask, Vec2s};

use super::{ARRIVED_M, ARRIVING_SECONDS, KERB_M, OVERSHOT_M, Update};
use crate::base::clock::ROUND_SECONDS;
use crate::movement::motion::bounds_seconds;
use crate::movement::motion::proposal::{Choices, Extremes};
use crate::movement::walking::attend::GIVING_UP_SECONDS;
use crate::movement::walking::footing::{CLEAR_M, Footing};
use crate::movement::walking::search::{Search, pack_cues};
use crate::movement::walking::show::{self, AT_REST_MPS};
use crate::movement::walking::steer::{self, Intention, MAX_NEIGHBOURS, Neighbour, length};
use crate::state::stubs::course::{Way, numbers};
use crate::state::stubs::intent::Aim;
use crate::state::stubs::walker::WalkerFlags;

/// A pedestrian heads for the point this far ahead on its line, which rounds its corners.
const LOOK_AHEAD_M: f32 = 1.5;
/// Until the pedestrian reaches the next fragment, at least this fraction of its wish points along the current one.
const MIN_PROGRESS: f32 = 0.35;
/// The speed at which a pedestrian who has overshot its waiting place walks back.
const RETREATING_MPS: f32 = 0.8;
/// A standing pedestrian looks for neighbours this fraction of the usual distance ahead.
const MIN_HURRY: f32 = 0.2;
/// A pedestrian with this many neighbours is in a crowd, and keeps this far to its own side of the centre line.
const CROWD: usize = 4;
const MEDIAN_M: f32 = 0.2;
/// With less room than this on each side, here or this far ahead, two pedestrians count as a crowd.
const NARROW_M: f32 = 0.45;
const NARROW_AHEAD_M: f32 = 3.0;
/// A pedestrian who waits at the side keeps this close to the lane's edge.
const ASIDE_M: f32 = 0.15;
/// A pedestrian who approaches a kerb faster than this has not yet joined the queue.
const STROLLING_MPS: f32 = 0.7;
/// Waiting pedestrians leave this much room ahead, so that others can pass through.
const WAITING_ROOM_M: f32 = 0.8;
const WAITING_ABREAST_M: f32 = 0.5;
const LETTING_BY_M: f32 = 1.3;
/// A pedestrian whose mean progress is slower than this, with nothing to wait for, is in a crush. Each second
/// without any progress adds this many extra seconds of frustration.
const CRUSHED_MPS: f32 = 0.18;
const CRUSH_FRUSTRATION: f32 = 7.0;
/// On the roadway, frustration grows this many times faster.
const ROADWAY_FRUSTRATION_FACTOR: f32 = 2.5;
/// The seconds of frustration removed by each second of moving up in a queue.
const RELIEF: f32 = 4.0;
/// A jostled pedestrian adopts its current lateral position, which causes lane formation. A pedestrian who is alone
/// drifts back to its preferred line.
const SETTLING_SECONDS: f32 = 0.5;
const DRIFTING_SECONDS: f32 = 4.0;
/// Limits on how fast a pedestrian's height converges to the ground.
const CLIMBING_SECONDS: f32 = 0.4;
const MAX_CLIMB_MPS: f32 = 2.0;
/// Patience is full for a legitimately stopped pedestrian, and falls by one step with each person that it passes
/// through.
const FULL_PATIENCE: i32 = 255;
const PATIENCE_STEP: i32 = 8;

/// A slowed pedestrian with all its neighbours this close is in a crush. The signal propagates through this many
/// people, and approaching pedestrians turn back in about this time.
const CRUSH_M: f32 = 0.75;
const CRUSH_REACH: i32 = 4;
const SHUNNING_SECONDS: f32 = 1.5;

/// What each pedestrian in a SIMD batch learns from its neighbours, apart from how to steer.
struct NeighbourCues<S: Isa> {
    is_alone: Mask<S>,
    patience: Ints<S>,
    crush: Ints<S>,
    /// The pedestrian is walking into a crush, and could still turn back.
    nears_crush: Mask<S>,
}

impl Update<'_> {
    /// What the pedestrians from row `at` onward would do if they were alone, and which of them wait at a gate.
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
            !is_diverted & footing.has(WalkerFlags::GATE_SHUT) & footing.is_near_gate(free_mps);
        let setback_m = Floats::load(&walkers.setback_m, at);
        let kerb_m = footing.left_m - KERB_M - setback_m;
        let retreats = kerb_m.lt(-OVERSHOT_M) & footing.has(WalkerFlags::BEFORE_CROSSING);
        let arriving_mps = free_mps.min((kerb_m - ARRIVED_M).max(0.0) * (1.0 / ARRIVING_SECONDS));
        let has_arrived = arriving_mps.lt(0.2);
        // Over a long interval, the pedestrian must already keep within the room that it will have halfway.
        let midway_m = along_m + free_mps * (self.interval_seconds - ROUND_SECONDS).max(0.0);
        let (room_m, ahead_m) =
            (footing.room_at(midway_m), footing.funnel_m().min(Floats::load(&wishes.ahead_m, at)));
        let freedom_m = Ints::load(&wishes.may_leave_lane, at).eq(0).select(0.0, CLEAR_M);
        let waiting_wish =
            Vec2s::select(retreats, -along, Vec2s::select(has_arrived, next_along, along));
        let waiting_mps = retreats.select(RETREATING_MPS, has_arrived.select(0.0, arriving_mps));
        let intention = Intention {
            wish: Vec2s::select(waits, waiting_wish, wish),
            facing: Vec2s::load(&walkers.facing_x, &walkers.facing_y, at),
            velocity: Vec2s::load(&courses.dx, &courses.dy, at),
            along,
            free_mps: waits.select(waiting_mps, free_mps),
            left_m: room_m + right_m + freedom_m,
            right_m: room_m - right_m + freedom_m,
            ahead_m: waits.select(ahead_m.min(kerb_m), ahead_m.max(freedom_m)),
            interval_seconds: self.interval_seconds,
            keep_side: if self.lookout.context.city.keep_left { -1.0 } else { 1.0 },
        };
        (intention, waits)
    }

    /// Chooses the trajectories of the pedestrians from row `at` onward. Returns a bit mask of those in a crowd.
    #[inline(always)]
    pub(super) fn choose<S: Isa>(
        &mut self,
        at: usize,
        search: &mut Search,
        choices: &mut Choices,
        extremes: &mut Extremes<S>,
    ) -> u32 {
        let point = Vec2s::load(&self.wishes.x, &self.wishes.y, at);
        let footing = Footing::of(self.walkers, at, point);
        let (mut intention, waits) = self.intend(at, &footing);

        let (mut others, mut count) = ([Neighbour::none(); MAX_NEIGHBOURS + 1], 0);
        let offset = Vec2s::load(&self.wishes.body_x, &self.wishes.body_y, at);
        let is_by_body = offset.x.lt(Neighbour::<S>::FAR_OFF.x);
        if is_by_body.any() {
            let velocity = Vec2s::load(&self.wishes.body_dx, &self.wishes.body_dy, at);
            let wish = velocity * (1.0 / length(velocity)).min(1.0);
            (others[0], count) = (Neighbour { offset, velocity, wish }, 1);
        }
        // A pedestrian slowed in a dense crowd must notice those beside and behind it, as it may shuffle into them.
        let hurry = (intention.velocity.length_squared() * 2.0 + MIN_HURRY).min(1.0);
        let outlook = intention.free_mps.min(hurry);
        let keys = search.nearest(at, intention.wish * outlook);
        let is_alone = !(is_by_body | Search::is_neighbour(keys[0]));
        let (mut neighbour_cues, mut has_no_room) = (
            NeighbourCues {
                is_alone,
                patience: 0.into(),
                crush: 0.into(),
                nears_crush: false.into(),
            },
            Mask::from(false),
        );
        for keys in keys {
            if !Search::is_neighbour(keys).any() {
                break;
            }
            let (other, [patience, crush]) = search.neighbour(at, keys);
            neighbour_cues.crush = neighbour_cues.crush.max(crush - 1);
            neighbour_cues.nears_crush = neighbour_cues.nears_crush
                | (crush.gt(0) & other.offset.dot(intention.wish).gt(CRUSH_M));
            neighbour_cues.patience = neighbour_cues.patience.max(patience - PATIENCE_STEP);
            if waits.any() {
                has_no_room = has_no_room | blocks_queuing(intention.wish, &other, patience);
            }
            (others[count], count) = (other, count + 1);
        }
        let retreats = (intention.wish + intention.along).length_squared().eq(0.0);
        let is_slow = intention.velocity.length_squared().lt(STROLLING_MPS * STROLLING_MPS);
        intention.free_mps =
            (waits & has_no_room & is_slow & !retreats).select(0.0, intention.free_mps);

        let is_calm = !Ints::load(&self.block().statuses.aim, at).eq(Aim::Shun as i32);
        let (is_in_dense_crowd, mut is_opposed) =
            (Search::is_neighbour(keys[MAX_NEIGHBOURS - 1]), Mask::from(false));
        if (is_in_dense_crowd & is_slow).any() {
            for other in &others[..count] {
                is_opposed = is_opposed | other.wish.dot(intention.along).lt(-0.5);
            }
        }
        let is_by_crossing =
            footing.has(WalkerFlags::KEEPS_SIDE) & Search::is_neighbour(keys[CROWD - 1]);
        let keeps_side = footing.has(WalkerFlags::TWO_WAY)
            & (is_by_crossing | (is_in_dense_crowd & is_slow & is_opposed))
            & Ints::load(&self.wishes.is_diverted, at).eq(0)
            & is_calm
            & !is_by_body;
        let waits_aside = waits & footing.has(WalkerFlags::WAITS_ASIDE);
        if (keeps_side | waits_aside).any() {
            let side =
                waits_aside.select(Floats::load(&self.walkers.own_line, at), intention.keep_side);
            let margin_m = waits_aside.select(footing.room_m - ASIDE_M, MEDIAN_M);
            keep_to_side(
                &mut intention,
                keeps_side | waits_aside,
                side,
                footing.right_m * side - margin_m,
            );
        }

        let [mut velocity, facing] = steer::steer(&intention, &others[..count]);
        let mut max_mps = Floats::from(f32::MAX);
        if is_in_dense_crowd.any() {
            let known_m = Search::known_m(keys[MAX_NEIGHBOURS - 1], outlook);
            let is_crushed = is_in_dense_crowd & is_slow & known_m.lt(CRUSH_M);
            neighbour_cues.crush = is_crushed.select_ints(CRUSH_REACH, neighbour_cues.crush);
            neighbour_cues.nears_crush =
                neighbour_cues.nears_crush & !(is_in_dense_crowd & known_m.lt(1.5 * CRUSH_M));
            max_mps =
                is_in_dense_crowd.select(steer::blind_mps(known_m, self.interval_seconds), max_mps);
            velocity = velocity * steer::share_allowed(length(velocity), max_mps);
        }
        let velocity =
            self.barriers.apply(at, velocity, (&others[..count], max_mps), self.interval_seconds);
        let velocity =
            Vec2s::select(Ints::load(&self.wishes.is_seated, at).eq(0), velocity, glam::Vec2::ZERO);
        let on_lane = self.block().on_lane(at);
        on_lane.store(facing.x, &mut self.walkers.facing_x, at);
        on_lane.store(facing.y, &mut self.walkers.facing_y, at);
        let lasts_seconds = bounds_seconds(&self.lookout.context.clock, self.interval_seconds);
        extremes.add(on_lane, point, point + velocity * lasts_seconds);
        point.store(&mut choices.x, &mut choices.y, at);
        velocity.store(&mut choices.dx, &mut choices.dy, at);
        self.conclude(at, &footing, (&intention, waits), neighbour_cues, choices);
        let is_narrow = footing.room_at(footing.along_m + NARROW_AHEAD_M).lt(NARROW_M);
        (Search::is_neighbour(keys[CROWD - 1]) | (is_narrow & !is_alone)).to_bits()
    }

    /// Derives the remaining state from the new velocities and facings.
    #[inline(always)]
    fn conclude<S: Isa>(
        &mut self,
        at: usize,
        footing: &Footing<S>,
        (intention, waits): (&Intention<S>, Mask<S>),
        NeighbourCues { is_alone, patience, crush, nears_crush }: NeighbourCues<S>,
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

        show::choose_turn((walkers, at), poses.heading, self.interval_seconds, choices);

        let line = Floats::load(&statuses.line, at);
        // Turning round is the only change to a wish's line that persists.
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
        let is_at_rest_or_slow = speed_mps.lt(STROLLING_MPS);
        pack_cues(
            wish,
            [stands_with_cause.select_ints(patience, 0), is_at_rest_or_slow.select_ints(crush, 0)],
        )
        .store(&mut choices.cues, at);

        show::choose_activity(
            (block, at),
            &self.lookout.context.clock,
            is_patient,
            walkers,
            choices,
        );

        // Progress removes only some frustration. Otherwise a pedestrian who is pushed to and fro would never give up.
        let (aim, way_mps) = (Ints::load(&statuses.aim, at), velocity.dot(wish));
        let is_on_road = (footing.has(WalkerFlags::ON_CROSSING)
            & Ints::load(&wishes.is_held, at).eq(0)
            & !waits)
            | (footing.has(WalkerFlags::STRANDED) & waits);
        let is_patient = is_patient & !is_on_road;
        let is_free = is_alone | !Ints::load(&wishes.has_moved_on, at).eq(0);
        let in_crush = CRUSH_FRUSTRATION - way_mps * (CRUSH_FRUSTRATION / CRUSHED_MPS);
        let is_moving_up = way_mps.ge(STROLLING_MPS);
        let rate = 1.0 + is_patient.select(is_moving_up.select(-RELIEF, 0.0), in_crush);
        let rate = rate * is_on_road.select(ROADWAY_FRUSTRATION_FACTOR, 1.0);
        let shuns = nears_crush
            & aim.eq(Aim::Roam as i32)
            & !is_held
            & !footing.has(WalkerFlags::ON_CROSSING | WalkerFlags::AFTER_CROSSING);
        let rate = shuns.select(GIVING_UP_SECONDS / SHUNNING_SECONDS, rate);
        let is_alone = is_alone & !(is_on_road & waits);
        let is_on_its_way = (is_patient & is_moving_up & is_free)
            | (!is_patient & (is_alone | (is_free & way_mps.gt(CRUSHED_MPS))))
            | !(aim.eq(Aim::Roam as i32) | is_on_road);
        let old = Floats::load(&walkers.frustration_seconds, at);
        let grown = (old + rate * poses.age_seconds).clamp(0.0, GIVING_UP_SECONDS + 1.0);
        let resting = old + poses.age_seconds;
        let new = old.lt(0.0).select(resting, (is_on_its_way & !shuns).select(0.0, grown));
        block.on_lane(at).store(new, &mut walkers.frustration_seconds, at);
    }
}

/// Keeps pedestrians on one `side` of a lane (1 for right), with only `room_m` towards the other side. A queue
/// across the full width would trap people who come off a crossing on the road, and two opposing crowds across the
/// full width would deadlock.
#[inline(always)]
fn keep_to_side<S: Isa>(
    intention: &mut Intention<S>,
    keeps: Mask<S>,
    side: Floats<S>,
    room_m: Floats<S>,
) {
    let Intention { left_m, right_m, .. } = intention;
    *left_m = (keeps & side.gt(0.0)).select(left_m.min(room_m), *left_m);
    *right_m = (keeps & side.lt(0.0)).select(right_m.min(room_m), *right_m);
}

/// Whether a neighbour is legitimately stopped just ahead, or is close by and going in another direction.
#[inline(always)]
fn blocks_queuing<S: Isa>(way: Vec2s<S>, other: &Neighbour<S>, patience: Ints<S>) -> Mask<S> {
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
