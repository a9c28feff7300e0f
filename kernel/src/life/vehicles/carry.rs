//! Moves riders with their vehicles, and releases riders whose ride is over. A rider seated in a distant or unseen
//! vehicle *coasts*: it gets a trajectory once per round, and costs nothing in between.

use glam::{DVec3, Vec2, Vec3};
use throng_layouts::Location;

use super::riders::{AT_REST_MPS, Rider, STEPPING_MPS, Stage};
use super::seats::Cabin;
use super::{Fleet, Record, living_row};
use crate::base::clock::ROUND_SECONDS;
use crate::base::error::{Error, Problem};
use crate::city::FragmentId;
use crate::life::behaviour::{Minds, TaskState};
use crate::lifecycle::retire::Retirer;
use crate::movement::hosted::Hosted;
use crate::movement::outline::Outline;
use crate::movement::{Lookout, Traffic, hosted, walking};
use crate::state::Context;
use crate::state::parked_cars::ParkedCars;
use crate::state::report::Report;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::{LifecycleFlags, RoleFlags};
use crate::state::stubs::course::Way;
use crate::state::view::{PopException, Spot, Transition};
use crate::{Activity, Control, EventKind, Handle, Kind, Reason, VehicleLevel};

/// A walking rider's maximum turn rate.
const TURNS_PER_SECOND: f32 = 0.75;
/// No vehicle drives this fast, so the host must have teleported it.
const JUMP_MPS: f32 = 300.0;
/// A rider does not step out if another vehicle will be at the door within this time.
const STEPPING_OUT_SECONDS: f32 = 1.5;
/// A rider can get out only if a footway is within this distance.
const FOOTWAY_M: f64 = 200.0;
/// Beyond this distance from every observer, a rider that is a hand's width off its seat is not noticeable. Visible
/// riders of a real vehicle are always exact.
const COASTING_M: f32 = 30.0;
/// With longer steps, coasting saves little and strays far.
const MAX_COASTING_STEP_SECONDS: f32 = 0.06;
/// A rider that has coasted off its seat slides back at the first speed, plus this much per metre, up to the second.
const EASING_MPS: [f32; 2] = [1.0, 20.0];
const EASING_PER_SECOND: f32 = 6.0;
/// A rider that is further from its seat is put back at once: if Throng moves the vehicle, and if the host does.
const MAX_SLIP_M: [f32; 2] = [12.0, 1.5];
/// Events for getting out: `GotOut`, `DraggedOut`, and the end of a task.
const SETTING_DOWN_EVENTS: usize = 3;

impl Fleet {
    pub(super) fn carry_riders(
        &mut self,
        retirer: &mut Retirer,
        hosted: &mut Hosted,
        minds: &mut Minds,
    ) {
        let (mut riders, context) = (std::mem::take(&mut self.riders), retirer.context);
        let takes_all = std::mem::take(&mut self.must_carry_all) || context.view.has_jumped;
        riders.retain_mut(|rider| {
            let coasts = rider.is_coasting && rider.stage == Stage::Seated;
            if coasts && !takes_all && !context.clock.is_turn(rider.stub.slot()) {
                return true;
            }
            let (index, was) = (self.find(rider.vehicle).ok(), rider.stage);
            if rider.is_on_way_out() {
                choose_door(context, retirer.traffic.stubs, &self.parking.cars, rider);
            }
            let stays = carry(retirer, hosted, rider, index.map(|index| &self.records[index]));
            announce(retirer, minds, rider, was, stays);
            let has_left = was != Stage::Gone && (!stays || rider.stage == Stage::Gone);
            if let Some(record) = index.filter(|_| has_left).map(|index| &mut self.records[index]) {
                record.seats &= !(1 << rider.seat);
                record.corpses = record.corpses.saturating_sub(u8::from(was == Stage::Dead));
            }
            stays
        });
        self.riders = riders;
    }

    /// Takes a living rider out of its vehicle at its current position, on the host's command.
    pub fn pull_out(
        &mut self,
        context: &Context,
        traffic: &mut Traffic,
        hosted: &mut Hosted,
        report: &mut Report,
        stub: Handle,
    ) -> Result<(), Error> {
        let not_applicable = Error::new("stub", Problem::NotApplicable);
        let place = self
            .riders
            .iter()
            .position(|it| it.stub == stub && !matches!(it.stage, Stage::Dead | Stage::Gone));
        let (place, at) = place.zip(traffic.stubs.find(stub)).ok_or(not_applicable)?;
        hosted.check_room(&context.config.limits)?;
        if !set_down(context, traffic, hosted, report, &self.riders[place], at.row()) {
            return Err(not_applicable);
        }
        let rider = self.riders.remove(place);
        rider.count_out(context, traffic.stubs);
        if let Ok(index) = self.find(rider.vehicle) {
            self.records[index].seats &= !(1 << rider.seat);
        }
        Ok(())
    }
}

/// Emits the event for a rider who has just sat down or been dragged out.
fn announce(retirer: &mut Retirer, minds: &mut Minds, rider: &mut Rider, was: Stage, stays: bool) {
    let (Retirer { context, traffic, report, .. }, vehicle) = (retirer, rider.vehicle);
    let Some(at) = traffic.stubs.find(rider.stub) else { return };
    if (was, rider.stage) == (Stage::ToSeat, Stage::Seated) && stays {
        if !report.has_room(1) {
            rider.stage = was;
            return;
        }
        report.emit(traffic.stubs.subject(at), EventKind::Boarded { vehicle });
        minds.end_boarding(rider.stub, TaskState::Completed, context.clock.now());
    } else if was == Stage::Dragged && !stays {
        report.emit(traffic.stubs.subject(at), EventKind::DraggedOut { vehicle });
        minds.throw_out(context, traffic.stubs, report, rider.stub, vehicle);
    }
}

/// A rider whose door is blocked by a parked car takes the opposite door. A bus has none, so its passenger stays
/// aboard.
fn choose_door(context: &Context, stubs: &Stubs, parked_cars: &ParkedCars, rider: &mut Rider) {
    let Some(cabin) = living_row(stubs, rider.vehicle).map(|row| Cabin::of(context, stubs, row))
    else {
        return;
    };
    if rider.is_across
        || cabin.is_beside(rider.place)
        || !Outline::is_parked_at(parked_cars, cabin.world(rider.door(&cabin)))
    {
        return;
    }
    match cabin.is_bus && rider.seat != 0 && rider.place == cabin.seat(rider.seat) {
        true => rider.stage = Stage::Seated,
        false => rider.is_across = true,
    }
}

/// Updates one rider. Returns whether it is still a rider.
fn carry(
    retirer: &mut Retirer,
    hosted: &mut Hosted,
    rider: &mut Rider,
    record: Option<&Record>,
) -> bool {
    let (context, stubs) = (retirer.context, &mut *retirer.traffic.stubs);
    let Some(location) = stubs.find(rider.stub) else {
        // The host may have removed the stub, which was then freed in the same step.
        rider.count_out(context, stubs);
        return false;
    };
    let (row, lifecycle) = (location.row(), *stubs.lifecycle(location));
    let vehicle = stubs.find(rider.vehicle).map(Location::row);
    // A vehicle that a dot has replaced is stopped and hidden. Its riders keep their current trajectories.
    let is_driven = |&row: &usize| {
        let fade = stubs.fade(Kind::Vehicle.at(row));
        !(fade.is_out() && fade.is_over(context.clock.beat()))
    };
    let (is_living, vehicle) =
        (living_row(stubs, rider.vehicle).is_some(), vehicle.filter(is_driven));
    let is_far = |it: &Record| it.distance_m > COASTING_M && it.vehicle.level < VehicleLevel::Real;
    // The host may teleport any other vehicle.
    let is_plain = |row: usize| stubs.lifecycle(Kind::Vehicle.at(row)).is_expendable();
    let is_unseen = |row: usize| {
        context.departure(&stubs.spot(context, Kind::Vehicle, row)) == Transition::Instant(None)
    };
    let may_coast = rider.stage == Stage::Seated
        && (f32::MIN_POSITIVE..MAX_COASTING_STEP_SECONDS).contains(&context.clock.dt())
        && vehicle
            .is_some_and(|row| is_plain(row) && (record.is_some_and(is_far) || is_unseen(row)));

    // A rider who is already outside the door is left behind when the vehicle drives off.
    let is_left = |row: usize| {
        !matches!(rider.stage, Stage::Seated | Stage::Gone) && {
            let speed_mps = stubs.speed_mps(Kind::Vehicle.at(row), context.clock.now());
            is_beside_moving_vehicle(rider, &Cabin::of(context, stubs, row), speed_mps)
        }
    };
    if lifecycle.retired().is_none()
        && vehicle.is_some_and(is_left)
        && leave(retirer, hosted, rider, row)
    {
        return false;
    }
    let is_out = vehicle.is_some_and(|vehicle| {
        let is_shut = is_shut_in(&retirer.traffic.at(context, context.clock.now()), rider, vehicle);
        ride(context, retirer.traffic.stubs, rider, (row, vehicle), may_coast, is_shut)
    });
    let stubs = &mut *retirer.traffic.stubs;
    rider.is_coasting &= vehicle.is_some();
    if lifecycle.retired().is_some() {
        rider.count_out(context, stubs);
        rider.stage = Stage::Gone;
        return true;
    }
    let is_kept = !lifecycle.is_background() || lifecycle.has(LifecycleFlags::PINNED);
    if (is_out || (is_kept && !is_living)) && leave(retirer, hosted, rider, row) {
        return false;
    }
    let is_shown = |it: &Record| match rider.seat == 0 || rider.stage == Stage::Dead {
        true => it.shows_driver,
        false => it.shows_passengers,
    };
    let matters = is_kept
        || lifecycle.has(LifecycleFlags::REMEMBERED)
        || !matches!(rider.stage, Stage::Seated | Stage::Dead)
        || record.is_some_and(is_shown);
    if !is_living || !(matters || context.is_frozen()) {
        let spot = retirer.traffic.stubs.spot(context, Kind::Person, row);
        let transition = match context.departure(&Spot { kind: Kind::Vehicle, ..spot }) {
            Transition::Wait if !is_living && vehicle.is_some() => Transition::Fade,
            Transition::Wait if !is_living => Transition::Instant(Some(PopException::Forced)),
            transition => transition,
        };
        if retirer.retire(location, Reason::Aboard, transition) {
            rider.stage = Stage::Gone;
        }
    }
    true
}

/// Ends a ride, if there is room for the rider outside. Returns whether it did.
fn leave(retirer: &mut Retirer, hosted: &mut Hosted, rider: &mut Rider, row: usize) -> bool {
    let has_left = retirer.report.has_room(SETTING_DOWN_EVENTS)
        && set_down(retirer.context, &mut retirer.traffic, hosted, retirer.report, rider, row);
    if has_left {
        rider.count_out(retirer.context, retirer.traffic.stubs);
    }
    has_left
}

/// Whether a rider who is getting out must wait: for its vehicle to stop again, or for another vehicle to clear the
/// door.
fn is_shut_in(lookout: &Lookout, rider: &Rider, vehicle: usize) -> bool {
    let Lookout { context, stubs, time, .. } = *lookout;
    let is_blocked = || {
        let cabin = Cabin::of(context, stubs, vehicle);
        let (exit, own) = (cabin.world(rider.door(&cabin)), stubs.slot(Kind::Vehicle, vehicle));
        !cabin.is_beside(rider.place) && lookout.is_under_vehicle(exit, STEPPING_OUT_SECONDS, own)
    };
    let moves = || {
        rider.stage == Stage::Leaving
            && stubs.speed_mps(Kind::Vehicle.at(vehicle), time) > AT_REST_MPS
    };
    rider.is_on_way_out() && (moves() || is_blocked())
}

/// Moves a rider with and within its vehicle. Returns whether the rider has finally left the vehicle.
fn ride(
    context: &Context,
    stubs: &mut Stubs,
    rider: &mut Rider,
    (row, vehicle): (usize, usize),
    may_coast: bool,
    is_shut: bool,
) -> bool {
    let (at, vehicle_at, clock) = (Kind::Person.at(row), Kind::Vehicle.at(vehicle), &context.clock);
    let (cabin, fragment) = (Cabin::of(context, stubs, vehicle), stubs.fragment(vehicle_at));
    let speed_mps = stubs.speed_mps(vehicle_at, clock.now());

    let way = if is_shut { Vec2::ZERO } else { rider.walk(&cabin, clock.dt()) };

    let seat = cabin.world(rider.place) + DVec3::Z * f64::from(rider.rise_m);
    if std::mem::replace(&mut rider.is_coasting, may_coast) {
        let slip = (stubs.position(at, clock.now()) - seat).as_vec3();
        let is_hosts = stubs.lifecycle(vehicle_at).control() != Control::Throng;
        rider.slip =
            if slip.length() < MAX_SLIP_M[usize::from(is_hosts)] { slip } else { Vec3::ZERO };
    }
    let ahead_seconds = if may_coast { ROUND_SECONDS } else { 0.0 };
    let heading = match way {
        Vec2::ZERO => cabin.heading,
        _ => walking::heading_of(cabin.turned(way)),
    };
    let lasts_seconds = clock.dt() + ahead_seconds;
    let (last, max_turn) =
        (stubs.heading(at, clock.before()), TURNS_PER_SECOND * 65_536.0 * lasts_seconds);
    let turn = f32::from(heading.wrapping_sub(last) as i16).clamp(-max_turn, max_turn);
    let easing_mps = (EASING_MPS[0] + EASING_PER_SECOND * rider.slip.length()).min(EASING_MPS[1]);
    rider.slip -= rider.slip.clamp_length_max(easing_mps * lasts_seconds);
    let position =
        seat + (rider.slip + stubs.velocity(vehicle_at, clock.now()) * ahead_seconds).as_dvec3();
    let goal = (position, last.wrapping_add(turn as i16 as u16));
    set_trajectory(context, stubs, row, fragment, goal, lasts_seconds);

    let (is_walking, is_dead) = (way != Vec2::ZERO, stubs.lifecycle(at).is(RoleFlags::DEAD));
    let at_rest = if is_dead { Activity::Dead } else { Activity::Riding };
    stubs.set_activity(at, if is_walking { Activity::Walking } else { at_rest });
    stubs.set_way(at, Way::Held);
    stubs.set_speed_mps(at, if is_walking { STEPPING_MPS } else { speed_mps });
    let has_arrived = rider.is_on_way_out() && rider.place.distance(rider.door(&cabin)) < 0.01;
    has_arrived
        || is_beside_moving_vehicle(rider, &cabin, speed_mps)
        || (is_dead && cabin.is_beside(rider.place))
}

/// Whether a rider is outside its vehicle while that vehicle moves. Such a rider is left behind.
fn is_beside_moving_vehicle(rider: &Rider, cabin: &Cabin, speed_mps: f32) -> bool {
    speed_mps > AT_REST_MPS && cabin.is_beside(rider.place)
}

/// Sets a rider's trajectory, from its position at the start of the step to `to`, `seconds` later.
fn set_trajectory(
    context: &Context,
    stubs: &mut Stubs,
    row: usize,
    fragment: FragmentId,
    (to, heading): (DVec3, u16),
    seconds: f32,
) {
    let (at, clock) = (Kind::Person.at(row), &context.clock);
    let (from, turned_from) =
        (stubs.position(at, clock.before()), stubs.heading(at, clock.before()));
    let velocity = (to - from).as_vec3() / seconds;
    stubs.set_fragment(context, at, fragment);
    if velocity.length() < JUMP_MPS {
        stubs.set_free_course(at, from, velocity, clock.before(), turned_from);
    } else {
        stubs.set_free_course(at, to, Vec3::ZERO, clock.now(), heading);
    }
    stubs.turn_towards(at, heading, seconds);
}

/// Turns a rider into a pedestrian who walks from its position to a footway, or into a corpse on the spot. Returns
/// whether that was possible. The caller must have room for one event.
fn set_down(
    context: &Context,
    traffic: &mut Traffic,
    hosted: &mut Hosted,
    report: &mut Report,
    rider: &Rider,
    row: usize,
) -> bool {
    let (at, now) = (Kind::Person.at(row), context.clock.now());
    let position = traffic.stubs.position(at, now);
    let cells = context.city.cells_within(position.truncate(), FOOTWAY_M);
    let footways = cells.filter(|(_, cell)| !cell.fragments_of(Kind::Person).is_empty());
    let nearest =
        footways.min_by_key(|(_, cell)| cell.distance_squared(position.truncate()).to_bits());
    let has_room = hosted.check_room(&context.config.limits).is_ok();
    let Some((index, cell)) = nearest.filter(|_| has_room) else {
        return false;
    };
    let (fragment, heading) = (FragmentId::new(cell.id, 0), traffic.stubs.heading(at, now));
    let velocity = traffic.stubs.velocity(at, context.clock.now()).clamp_length_max(STEPPING_MPS);
    traffic.stubs.set_fragment(context, at, fragment);
    traffic.stubs.set_free_course(at, position, velocity, now, heading);
    traffic.stubs.lifecycle_mut(at).set_flag(LifecycleFlags::RIDING, false);
    traffic.stubs.count(Kind::Person, row, true);
    traffic.streets.enter(index, fragment, Kind::Person);
    hosted::take_up(context, traffic.stubs, hosted, rider.stub);
    if rider.stage == Stage::Dead {
        traffic.stubs.lifecycle_mut(at).set_role(RoleFlags::DEAD, false);
        let laid = hosted::lay_down(context, traffic, hosted, rider.stub);
        debug_assert!(laid.is_ok(), "the stub was just given a hosted record");
    }
    let got_out = EventKind::GotOut { vehicle: rider.vehicle };
    report.emit(traffic.stubs.subject_of(rider.stub), got_out);
    true
}
