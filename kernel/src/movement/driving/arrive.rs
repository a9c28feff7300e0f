//! Puts a vehicle on a lane (on spawn, after a lane change or after a manoeuvre) and takes it off again.

use bytemuck::Zeroable;
use glam::{Vec2, Vec3Swizzles};
use throng_layouts::RowBlock;

use super::ask::{RequestInputs, TOWN_MPS};
use super::errands::VehicleMut;
use super::lane_change::CHANGE_SECONDS;
use super::leader::Leader;
use super::lights::firm_stop_m;
use super::update::LINE_GAP_M;
use super::{BUMPER_M, FIRM_BRAKING_MPS2, PANIC_BRAKING_MPS2, SLOWING_MPS2, braking_m, stopping_m};
use crate::base::classes::is_large;
use crate::base::clock::LONG_ROUND_SECONDS;
use crate::city::LaneId;
use crate::city::rules::{LARGEST_M, Other, Overlap, Stretch};
use crate::movement::junctions::Holder;
use crate::movement::junctions::grant::Requester;
use crate::movement::outline::{Outline, direction_of};
use crate::movement::place::{Placement, Source};
use crate::movement::walking::heading_of;
use crate::movement::{Lookout, Traffic};
use crate::state::Context;
use crate::state::junctions::Turn;
use crate::state::junctions::manoeuvres::Manoeuvre;
use crate::state::stubs::driver::{Cause, Driver, DriverFlags, FAR_M};
use crate::state::stubs::driver::{POWER_UNITS, Traits};
use crate::state::stubs::paths::{Claim, Leg, Swerve};
use crate::state::view::Solid;
use crate::{Handle, WaitCause};
use crate::{Kind, LaneState};
use glam::DVec3;

/// Minimum gap at each bumper of an entering vehicle, and the time that other drivers need to react to it.
const MIN_GAP_M: f32 = 0.5;
const REACTION_SECONDS: f32 = 0.25;
/// Maximum time between two updates of a vehicle's trajectory, plus one step of margin.
const COURSE_SECONDS: f32 = LONG_ROUND_SECONDS + 0.1;
/// The furthest that a vehicle's rear corner can be behind its tail's offset.
const TAIL_SWING_M: f32 = 2.0;
/// A pedestrian further above or below is on another level.
const HEADROOM_M: f32 = 2.0;
/// A leader slower than this is in a jam.
const JAM_MPS: f32 = 5.0;
/// Fractions of its nominal speed at which a vehicle tries to enter a fast road.
const START_SHARES: [f32; 3] = [1.0, 0.8, 0.6];
/// Maximum number of following lanes that an entering vehicle searches for room to stop.
const MAX_OPEN_LANES: u8 = 4;

/// A cyclist further than this from its riding line steers back to the line.
const OFF_LINE_M: f32 = 0.1;

/// A vehicle that is about to enter a lane.
#[derive(Clone, Copy)]
pub(super) struct Entrant {
    pub lane: LaneId,
    pub offset_m: f32,
    pub half_length_m: f32,
    /// Distance from the vehicle's centre to the tail of its last section.
    pub rear_m: f32,
    pub speed_mps: f32,
    /// Maximum deceleration that the entry may force on this vehicle and on its followers.
    pub braking_mps2: f32,
    /// Maximum deceleration for stopping at the end of the lane, in case the grant is not extended.
    pub own_lane_mps2: f32,
    /// Whether the vehicle arrives over ground that it has reserved, so other vehicles have already stopped short.
    pub has_reserved: bool,
}

/// The grant and the leader that an entering vehicle would get. Offsets are along its lane.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub granted_m: f32,
    pub leader: Leader,
}

impl Entrant {
    fn of(context: &Context, placement: &Placement, speed_mps: f32) -> Self {
        let build = context.classes.build(placement.look);
        Self {
            lane: placement.lane(context),
            offset_m: placement.offset_m,
            half_length_m: build.size_m[0] / 2.0,
            rear_m: build.rear_m,
            speed_mps,
            braking_mps2: context.config.concealment.braking_mps2,
            own_lane_mps2: context.config.concealment.braking_mps2,
            has_reserved: false,
        }
    }

    /// Limits the deceleration so that the entry forces no hard braking.
    fn gently(self) -> Self {
        Self { braking_mps2: self.braking_mps2.min(FIRM_BRAKING_MPS2), ..self }
    }

    /// The gap that a follower at `speed_mps` needs behind a leader at `leader_mps`.
    fn gap_m(&self, speed_mps: f32, leader_mps: f32) -> f32 {
        let braking_m =
            (speed_mps * speed_mps - leader_mps * leader_mps) / (2.0 * self.braking_mps2);
        // A trajectory never extends past the leader's tail position at the time of the update.
        MIN_GAP_M
            + (speed_mps * REACTION_SECONDS + braking_m.max(0.0)).max(speed_mps * COURSE_SECONDS)
    }

    /// Succeeds if the vehicle would be entirely on its lane, block no other vehicle and have time to stop.
    pub fn find_room(&self, lookout: &Lookout) -> Option<Room> {
        let (city, is_large) = (&*lookout.context.city, is_large(self.rear_m));
        let row = city.lane_row(self.lane);
        let (tail_m, nose_m) = (self.offset_m - self.rear_m, self.offset_m + self.half_length_m);
        let ahead = city.keep_clear(self.lane, is_large) & !Stretch(0, tail_m as u8).bits();
        let granted_m = Stretch::first_run(ahead).map_or(row.length_m, |run| run.metres().start);
        let own_lane_m =
            self.speed_mps * REACTION_SECONDS + braking_m(self.speed_mps, self.own_lane_mps2);
        if (tail_m < f32::from(city.rule(self.lane).parted_m[2]) && row.previous_count > 0)
            || granted_m - nose_m < own_lane_m
            || lookout.junctions.lane(city, self.lane).borrower.some().is_some()
        {
            return None;
        }
        let lacking_m = nose_m + firm_stop_m(self.speed_mps) - granted_m;
        if lacking_m > 0.0
            && (granted_m < row.length_m
                || !is_open_after(lookout, (self.lane, is_large), lacking_m, MAX_OPEN_LANES))
        {
            return None;
        }
        let mut leader = Leader::NONE;
        for holder in lookout.claimants(self.lane) {
            let other = Leader::of(holder.presence, -holder.start_m, FAR_M, lookout.time);
            let is_ahead = holder.middle_m > self.offset_m;
            let is_clear = match is_ahead {
                true => other.tail_m - nose_m >= self.gap_m(self.speed_mps, other.speed_mps),
                false if self.has_reserved => holder.nose_m() < tail_m,
                // Vehicles that are crossing a junction have been promised room beyond it.
                false
                    if other.tail_m < 0.0
                        && tail_m
                            < (2.0 * LARGEST_M[1][0]).max(holder.presence.length_m() + 5.0) =>
                {
                    false
                }
                false => {
                    tail_m - holder.nose_m() >= self.gap_m(other.speed_mps, self.speed_mps / 2.0)
                }
            };
            if !is_clear {
                return None;
            }
            if is_ahead && other.tail_m < leader.tail_m {
                leader = other;
            }
        }
        let (turn, speed_mps) = (Turn::now(&lookout.context.clock), self.speed_mps);
        let leg =
            Leg { lane: self.lane, start_m: 0.0, length_m: row.length_m, next_claim: Claim::NONE };
        let requester = Requester { lookout: *lookout, driver: None, speed_mps, is_large, turn };
        requester.check_overlaps(&[leg], tail_m..granted_m).ok()?;
        Some(Room { granted_m, leader })
    }
}

/// Whether every path onward from `lane` is clear for at least `way_m` before a driver might have to stop.
fn is_open_after(
    lookout: &Lookout,
    (lane, is_large): (LaneId, bool),
    way_m: f32,
    lanes: u8,
) -> bool {
    let city = &*lookout.context.city;
    let is_open = |next: LaneId| {
        if city.lane(next).is_none() || lookout.streets.lane_state(city, next) != LaneState::Open {
            return false;
        }
        let is_in_the_way = |holder: Holder| {
            let speed_mps = holder.presence.speed_at(lookout.time);
            holder.nose_m() > 0.0 && holder.tail_m() + firm_stop_m(speed_mps) < way_m
        };
        let left_m = way_m - city.lane_row(next).length_m;
        Stretch::first_run(city.keep_clear(next, is_large))
            .is_none_or(|run| run.metres().start >= way_m)
            && !lookout.holders(next).any(is_in_the_way)
            && (left_m <= 0.0 || is_open_after(lookout, (next, is_large), left_m, lanes - 1))
    };
    lanes > 0 && city.next_lanes(lane).len() > 0 && city.next_lanes(lane).all(is_open)
}

/// Whether a new stub fits at `placement`. A promoted dot must fit at its current speed; other stubs at any speed.
pub(crate) fn has_room(lookout: &Lookout, placement: &Placement, source: Source) -> bool {
    let context = lookout.context;
    let speed_mps = if source == Source::Dot { placement.speed_mps } else { 0.0 };
    let entrant = Entrant::of(context, placement, speed_mps);
    let entrant = if source == Source::Nowhere { entrant.gently() } else { entrant };
    let position = context.city.cells[placement.cell].origin + placement.point.as_dvec3();
    let ahead_m = entrant.half_length_m + stopping_m(placement.speed_mps);
    let way = placement.offset_m - entrant.rear_m..placement.offset_m + ahead_m;
    let is_walked = |overlap: Overlap| {
        overlap.stretches[usize::from(is_large(entrant.rear_m))].meets(&way)
            && (lookout.pedestrians(overlap.lane)).any(|person| {
                person.position.distance(position) < ahead_m.max(entrant.rear_m + 1.0).into()
            })
    };
    let bodies = context.view.bodies.near(placement.cell);
    let own = Outline {
        centre: Vec2::ZERO,
        along: direction_of(context.city.track(placement.fragment).heading),
        half_m: Vec2::from(context.classes.size_m(placement.look)) / 2.0,
    };
    let is_new = !matches!(source, Source::Loose(_));
    let touches_corner =
        |solid: &Solid| is_new && own.gap_m(&Outline::of(solid, position.xy())) < BUMPER_M;
    // The lanes' overlaps miss a pedestrian who is off its lane.
    let covers_somebody = || {
        let ground = own.swept(own.along * (placement.speed_mps * REACTION_SECONDS));
        let radius_m = ground.centre.length() + ground.half_m.length();
        (lookout.stubs.slots_around(context, Kind::Person, position, radius_m)).any(|(_, way)| {
            way.z.abs() < HEADROOM_M && ground.shifted(-way.xy()).edge().gap_m < 0.0
        })
    };
    // Otherwise traffic that steers round a stopped loose vehicle would keep it off its lane for ever.
    let is_there_already = matches!(source, Source::Loose(_)) && placement.speed_mps == 0.0;
    let is_reserved = |it: &Manoeuvre| !is_there_already && it.is_near(position, ahead_m);
    // A vehicle spawned on a fast road must be able to start near the speed of the traffic.
    let is_fast = source == Source::Nowhere && placement.speed_mps > TOWN_MPS;
    let can_keep_up = |Room { leader, .. }: Room| {
        let is_in_jam = leader.tail_m < FAR_M && leader.speed_mps < JAM_MPS;
        let speed_mps = START_SHARES[2] * placement.speed_mps;
        is_in_jam || Entrant { speed_mps, ..entrant }.find_room(lookout).is_some()
    };
    let is_booked =
        || lookout.junctions.bookings.of(entrant.lane, Turn::now(&context.clock)).is_some();
    // Do not take the room that a vehicle behind has long been waiting for: that vehicle would lose its turn.
    let is_awaited = || {
        lookout.holders(entrant.lane).any(|it| {
            it.middle_m < placement.offset_m
                && it.presence.cause.is(WaitCause::RightOfWay)
                && it.presence.is_stalled(Turn::now(&context.clock))
        })
    };
    // Traffic behind must also have room if a body makes the vehicle start more slowly.
    let fits_when_slowed = || {
        let speed_mps = speed_before_bodies(context, placement);
        speed_mps >= entrant.speed_mps
            || Entrant::of(context, placement, speed_mps).find_room(lookout).is_some()
    };
    // In a sharp bend, a leader's rear corner is nearer than its offset implies.
    let touches_leader = |Room { leader, .. }: Room| {
        let is_touched = |holder: Holder| {
            lookout.stubs.find(holder.presence.stub).is_some_and(|at| {
                own.gap_m(&Outline::of(&lookout.solid_of(at), position.xy())) < 0.0
            })
        };
        is_new
            && leader.tail_m - placement.offset_m - entrant.half_length_m < TAIL_SWING_M
            && lookout.claimants(entrant.lane).any(is_touched)
    };
    (entrant.find_room(lookout))
        .is_some_and(|room| (!is_fast || can_keep_up(room)) && !touches_leader(room))
        && fits_when_slowed()
        && !(source == Source::Nowhere && (is_booked() || is_awaited()))
        && !lookout.junctions.manoeuvres.active.iter().any(is_reserved)
        && !lookout.contested(entrant.lane, |other| other == Other::Footway).any(is_walked)
        && bodies.filter(|solid| source != Source::Loose(solid.stub)).all(|solid| {
            let way = (solid.position - position).xy().as_vec2();
            let reach_m = entrant.rear_m + solid.reach_m(way.normalize_or_zero());
            // A fast loose vehicle must be able to stop before it reaches the new stub.
            let is_rushing = solid.stub != Handle::NULL && is_new;
            let stopping = solid.velocity
                * f32::from(is_rushing)
                * (0.5 + solid.velocity.length() / PANIC_BRAKING_MPS2);
            let nearest = way
                + stopping
                    * (-way.dot(stopping) / stopping.length_squared().max(1.0e-6)).clamp(0.0, 1.0);
            (nearest.length() > reach_m && !touches_corner(solid))
                || !solid.is_level_with(position.z as f32)
        })
        && !(is_new && covers_somebody())
}

/// The placement's speed, reduced if necessary so that the vehicle can stop for a stationary body, or for a loose stub
/// that brakes hard, straight ahead.
fn speed_before_bodies(context: &Context, placement: &Placement) -> f32 {
    let position = context.city.cells[placement.cell].origin + placement.point.as_dvec3();
    let [length_m, width_m] = context.classes.size_m(placement.look);
    let may_stop = |solid: &&Solid| {
        (solid.velocity == Vec2::ZERO || solid.stub != Handle::NULL)
            && solid.is_level_with(position.z as f32)
    };
    context.view.bodies.near(placement.cell).filter(may_stop).fold(
        placement.speed_mps,
        |speed_mps, solid| {
            let along = direction_of(context.city.track(placement.fragment).heading);
            let way = (solid.position - position).xy().as_vec2();
            let is_ahead = way.dot(along) > length_m / 2.0
                && along.perp_dot(way).abs() < solid.reach_m(along.perp()) + width_m / 2.0;
            let stop_m = way.dot(along)
                + super::braking_m(solid.velocity.dot(along).max(0.0), PANIC_BRAKING_MPS2);
            let gap_m = (stop_m - solid.reach_m(along) - length_m / 2.0 - MIN_GAP_M).max(0.0);
            if is_ahead { speed_mps.min((2.0 * SLOWING_MPS2 * gap_m).sqrt()) } else { speed_mps }
        },
    )
}

/// Puts a vehicle that is on no lane at a placement that passed [`has_room`]. If the vehicle could not stop in time
/// at the placement's speed, it starts at a speed from which it can stop comfortably.
pub(crate) fn start(context: &Context, traffic: &mut Traffic, row: usize, placement: &Placement) {
    let placement = &Placement { speed_mps: speed_before_bodies(context, placement), ..*placement };
    let (lookout, mut entrant) =
        (traffic.view().now(context), Entrant::of(context, placement, placement.speed_mps));
    let tries = if placement.speed_mps > TOWN_MPS { START_SHARES.len() } else { 1 };
    let room = START_SHARES[..tries].iter().find_map(|share| {
        entrant.speed_mps = share * placement.speed_mps;
        entrant.find_room(&lookout)
    });
    let room = room.or_else(|| {
        entrant.speed_mps = 0.0;
        let room = entrant.find_room(&lookout)?;
        let end_m = (room.granted_m - LINE_GAP_M)
            .min(room.leader.tail_m - context.config.driving.standing_gap_m);
        let way_m = (end_m - placement.offset_m - entrant.half_length_m).max(0.0);
        entrant.speed_mps = (2.0 * SLOWING_MPS2 * way_m).sqrt().min(placement.speed_mps);
        Some(room)
    });
    let room = room.expect("the caller has found room");
    let heading = context.city.track(placement.fragment).heading;
    enter(context, traffic, row, placement, (&entrant, &room), heading);
    // Extend the grant now, or the first trajectory would brake for the end of the lane.
    let slot = traffic.stubs.slot(Kind::Vehicle, row);
    let mut vehicle_mut = VehicleMut::begin(context, traffic, slot, context.clock.now());
    vehicle_mut
        .extend(RequestInputs { routes: None, is_near: false }, stopping_m(entrant.speed_mps));
    vehicle_mut.end();
}

/// Puts both axles of a long vehicle on its lane's centre line, if it has spawned at rest in a bend. A moving vehicle
/// needs no help, because it steers there.
pub(crate) fn align(context: &Context, traffic: &mut Traffic, row: usize) {
    let slot = traffic.stubs.slot(Kind::Vehicle, row);
    let mut driver = traffic.stubs.drivers[slot.block()].get(slot.row());
    let speed_mps = traffic.stubs.speed_mps(Kind::Vehicle.at(row), context.clock.now());
    if !driver.is_large() || speed_mps > 0.0 {
        return;
    }
    let (tile, offset_m) = (traffic.stubs.tiles.vehicles.headers[slot.block()].id, driver.offset_m);
    let vehicle =
        super::Vehicle { lookout: traffic.view().now(context), driver: &mut driver, speed_mps };
    let pose = vehicle.line_in(tile).pose(offset_m);
    let (courses, row) = (&mut traffic.stubs.tiles.vehicles.courses[slot.block()], slot.row());
    (courses.x[row], courses.y[row], courses.z[row]) = pose.middle.into();
    courses.heading[row] = heading_of(pose.along);
    traffic.stubs.cover(Kind::Vehicle, slot);
}

/// For a vehicle that has just joined its lane at rest and off centre: keeps its heading, and steers it to the
/// centre line as it moves off.
pub(crate) fn ease_in(
    context: &Context,
    traffic: &mut Traffic,
    row: usize,
    right_m: f32,
    heading: u16,
) {
    let slot = traffic.stubs.slot(Kind::Vehicle, row);
    traffic.stubs.tiles.vehicles.courses[slot.block()].heading[slot.row()] = heading;
    let mut vehicle_mut = VehicleMut::begin(context, traffic, slot, context.clock.now());
    let (out_m, ramp_m) = (vehicle_mut.driver.offset_m, vehicle_mut.vehicle().ramp_m());
    let from_m = right_m - vehicle_mut.driver.details.kerb_m;
    vehicle_mut.start_swerve(Swerve { from_m, peak_m: 0.0, out_m, back_m: FAR_M, ramp_m });
    vehicle_mut.end();
}

fn returning(context: &Context, placement: &Placement) -> Entrant {
    let entrant = Entrant::of(context, placement, placement.speed_mps);
    Entrant {
        has_reserved: true,
        braking_mps2: SLOWING_MPS2,
        own_lane_mps2: SLOWING_MPS2,
        ..entrant
    }
}

/// Whether a vehicle can rejoin its lane at its current speed at the end of a manoeuvre.
pub(crate) fn has_room_to_return(lookout: &Lookout, placement: &Placement) -> bool {
    returning(lookout.context, placement).find_room(lookout).is_some()
}

/// Puts a vehicle that passed [`has_room_to_return`] on its lane, keeping its pose and speed.
pub(crate) fn return_to_lane(
    context: &Context,
    traffic: &mut Traffic,
    row: usize,
    placement: &Placement,
) {
    let entrant = returning(context, placement);
    let room = entrant.find_room(&traffic.view().now(context)).expect("the caller has found room");
    let heading = traffic.stubs.heading(Kind::Vehicle.at(row), context.clock.now());
    enter(context, traffic, row, placement, (&entrant, &room), heading);
}

fn enter(
    context: &Context,
    traffic: &mut Traffic,
    row: usize,
    placement: &Placement,
    (entrant, room): (&Entrant, &Room),
    heading: u16,
) {
    let (at, now) = (Kind::Vehicle.at(row), context.clock.now());
    let (stubs, track) = (&mut *traffic.stubs, context.city.track(placement.fragment));
    let position = context.city.cells[placement.cell].origin + placement.point.as_dvec3();
    let direction = track.span() / track.length_m;
    stubs.set_fragment(context, at, placement.fragment);
    stubs.set_free_course(at, position, direction * entrant.speed_mps, now, heading);
    let (slot, id) = (stubs.slot(Kind::Vehicle, row), stubs.paths.add(stubs.handle(at)));
    // Preserve the speed of a promoted dot bit for bit.
    let courses = &mut stubs.tiles.vehicles.courses[slot.block()];
    (courses.dx[slot.row()], courses.dy[slot.row()], courses.dz[slot.row()]) = direction.into();
    courses.speed_mps[slot.row()] = entrant.speed_mps;

    let mut driver = Driver { id, half_length_m: entrant.half_length_m, ..Driver::zeroed() };
    driver.offset_m = placement.offset_m;
    driver.adopt(stubs.intent(at));
    driver.temper = f32::from(((placement.look.wrapping_mul(40_503) >> 8) as i8).max(-127)) / 127.0;
    driver.change_seconds = CHANGE_SECONDS * (0.55 + 0.45 * driver.temper);
    take_build(context, &mut driver, placement.look);
    let presence = stubs.paths.presence_mut(id);
    (presence.half_length_m, presence.rear_m) = (driver.half_length_m, driver.details.rear_m);
    let mut vehicle_mut = VehicleMut { context, traffic, slot, driver, time: now };
    vehicle_mut.take_room(entrant.lane, entrant.offset_m, room);
    if vehicle_mut.driver.details.kerb_m != 0.0 {
        vehicle_mut.ease_to_kerb(position);
    }
    vehicle_mut.end();
    traffic.stubs.cover(Kind::Vehicle, slot);
}

/// Sets the driver's dimensions, power and traits from the vehicle's look.
fn take_build(context: &Context, driver: &mut Driver, look: u16) {
    let (build, details) = (context.classes.build(look), &mut driver.details);
    (details.half_width_m, details.rear_m) = (build.size_m[1] / 2.0, build.rear_m);
    (details.top_speed_mps, details.kerb_m) =
        (build.top_speed_mps, build.kerb_m * context.city.kerb_side());
    driver.power = (context.classes.of(look).acceleration_share * POWER_UNITS).round() as u8;
    driver.trailing_m = (build.rear_m - driver.half_length_m).ceil() as u8;
    driver.modes = build.access.modes.bits();
    driver.set_traits(Traits::NARROW, build.is_narrow_cycle());
    driver.set_traits(Traits::HAS_SECTIONS, driver.trailing_m > 0);
}

/// Takes a vehicle off its lane, if it is on one, and releases its claims, loans and bookings.
pub(crate) fn leave(context: &Context, traffic: &mut Traffic, row: usize) {
    let slot = traffic.stubs.slot(Kind::Vehicle, row);
    let mut vehicle_mut = VehicleMut::begin(context, traffic, slot, context.clock.now());
    let Some(id) = vehicle_mut.driver.id.some() else { return };
    vehicle_mut.return_loans();
    vehicle_mut.cancel_bookings();
    let end = vehicle_mut.presence().end;
    vehicle_mut.release_until(end);
    let stubs = &mut *traffic.stubs;
    stubs.paths.remove(id);
    stubs.drivers[slot.block()].set(slot.row(), &Driver::zeroed());
    let statuses = &mut stubs.tiles.vehicles.statuses[slot.block()];
    (statuses.lane[slot.row()], statuses.next_lane[slot.row()]) = (LaneId::NONE, LaneId::NONE);
}

impl VehicleMut<'_, '_> {
    /// Steers a cyclist that joined its lane away from the kerb over to the kerb.
    fn ease_to_kerb(&mut self, position: DVec3) {
        let vehicle = self.vehicle();
        let (line, out_m, ramp_m) = (vehicle.line(), vehicle.driver.offset_m, vehicle.ramp_m());
        let pose = line.pose(out_m);
        let from_m = (line.local(position) - pose.middle).xy().perp_dot(pose.along);
        if from_m.abs() > OFF_LINE_M {
            self.start_swerve(Swerve { from_m, peak_m: 0.0, out_m, back_m: FAR_M, ramp_m });
        }
    }

    /// Gives a vehicle without claims its first grant, at an offset along `lane`.
    pub fn take_room(&mut self, lane: LaneId, lane_offset_m: f32, room: &Room) {
        let (driver, length_m) = (&mut self.driver, self.context.city.lane_row(lane).length_m);
        let start_m = driver.offset_m - lane_offset_m;
        driver.granted_m = start_m + room.granted_m;
        driver.rest_m =
            start_m + room.granted_m.min(room.leader.tail_m - BUMPER_M) - driver.half_length_m;
        (driver.line_m, driver.aimed_m, driver.wary_m, driver.halt_m) =
            (-FAR_M, -FAR_M, -FAR_M, FAR_M);
        (driver.line_cause, driver.ask_seconds, driver.flags) = (Cause::NONE, 0.0, 0);
        self.alert(lane, DriverFlags::NEW_LEADER);
        self.claim(Leg { lane, start_m, length_m, next_claim: Claim::NONE });
        self.mark_path_changed();
        self.vehicle().pass_milestone();
        // The current trajectory ignores the new limits, so force an update in the next step.
        let (tiles, slot) = (&mut self.traffic.stubs.tiles.vehicles, self.slot);
        tiles.advance_timer(slot.block(), self.context.clock.now());
    }
}
