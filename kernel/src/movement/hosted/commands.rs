//! Commands that transfer control of stubs to the host and back, and apply the host's pose reports.

use glam::DVec3;

use super::weave::Weaving;
use super::{ASTRAY_M, Hosted, MAX_WAYPOINTS, Record, direction, is_loose, place_of, show};
use crate::Mode;
use crate::base::error::{Error, Problem, at_most, require};
use crate::city::{FragmentId, LaneId};
use crate::movement::{Traffic, place, walking};
use crate::state::Context;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::LOOK;
use crate::state::stubs::columns::{LIFECYCLE, LifecycleFlags, RoleFlags};
use crate::{Body, Control, Handle, Kind};

/// Sets who moves a stub. The stub must be alive and placed in the city.
pub(crate) fn set_control(
    context: &Context,
    traffic: &mut Traffic,
    hosted: &mut Hosted,
    stub: Handle,
    control: Control,
) -> Result<(), Error> {
    let stubs = &mut *traffic.stubs;
    let place @ (kind, row) =
        place_of(stubs, stub).ok_or(Error::new("stub", Problem::NotApplicable))?;
    let lifecycle = &stubs.table(kind)[LIFECYCLE][row];
    require(
        !lifecycle.has(LifecycleFlags::RIDING) && !lifecycle.is(RoleFlags::DEAD),
        "stub",
        Problem::NotApplicable,
    )?;
    let index = match hosted.find(stub) {
        Ok(index) => index,
        Err(_) if control == Control::Throng => return Ok(()),
        Err(index) => {
            hosted.check_room(&context.config.limits)?;
            hosted.records.insert(index, Record::new(context, stubs, stub, place));
            index
        }
    };
    stubs.table_mut(kind)[LIFECYCLE][row].set_control(control);
    stubs.wake(kind.at(row), context.clock.now());
    let mut record = hosted.records[index];
    if !is_loose(stubs, place) {
        record.follow(stubs, place, context.clock.now());
    }
    if control == Control::Host {
        (record.waypoint_count, record.target) = (0, FragmentId::NONE);
        make_loose(context, traffic, place, &record);
    } else {
        // The host may have reported a smaller body than the one that will be drawn from now on.
        let own = Record::new(context, stubs, stub, place);
        record.size_m = [0, 1].map(|axis| record.size_m[axis].max(own.size_m[axis]));
    }
    hosted.records[index] = record;
    Ok(())
}

/// Kills a living stub: takes it off its lane permanently and leaves it where it is.
pub(crate) fn lay_down(
    context: &Context,
    traffic: &mut Traffic,
    hosted: &mut Hosted,
    stub: Handle,
) -> Result<(), Error> {
    set_control(context, traffic, hosted, stub, Control::Host)?;
    let (index, place @ (kind, row)) = record_of(traffic.stubs, hosted, stub)?;
    traffic.stubs.table_mut(kind)[LIFECYCLE][row]
        .set_role(RoleFlags::DEAD | RoleFlags::TOUCHED, true);
    hosted.records[index].velocity = [0.0; 3];
    let record = hosted.records[index];
    make_loose(context, traffic, place, &record);
    Ok(())
}

/// Gives the host control of a new stub, which is already counted on its fragment. The heading defaults to the lane's.
pub(crate) fn adopt(
    context: &Context,
    traffic: &mut Traffic,
    hosted: &mut Hosted,
    stub: Handle,
    position: DVec3,
    heading: Option<f32>,
) {
    let (Some(place), Err(index)) = (place_of(traffic.stubs, stub), hosted.find(stub)) else {
        return;
    };
    let mut record =
        Record { position: position.into(), ..Record::new(context, traffic.stubs, stub, place) };
    record.facing = heading.map_or(record.facing, |heading| direction(heading).into());
    hosted.records.insert(index, record);
    make_loose(context, traffic, place, &record);
}

/// Starts moving a stub from its current position to a lane. The stub must hold no slot and be counted on its
/// fragment. The caller has checked that there is room for its record.
pub(crate) fn take_up(context: &Context, stubs: &Stubs, hosted: &mut Hosted, stub: Handle) {
    let (Some(place), Err(index)) = (place_of(stubs, stub), hosted.find(stub)) else {
        return;
    };
    let mut record = Record::new(context, stubs, stub, place);
    record.follow(stubs, place, context.clock.now());
    hosted.records.insert(index, record);
}

/// Takes a stub off its lane, or out of its manoeuvre, because its intent requires that. A quarter of
/// `Limits::hosted` stays reserved for the host. If there is no room, the stub does what it can on its lane.
pub(crate) fn release(context: &Context, traffic: &mut Traffic, hosted: &mut Hosted, stub: Handle) {
    let Some(place @ (kind, row)) = place_of(traffic.stubs, stub) else { return };
    // A tram cannot leave its rails, and a vehicle with a trailer does not weave.
    let class = context.classes.of(traffic.stubs.table(kind)[LOOK][row]);
    if kind == Kind::Vehicle && (class.trailers > 0 || class.mode == Mode::Tram) {
        return;
    }
    let limit = context.config.limits.hosted as usize;
    if hosted.find(stub).is_err() && hosted.len() >= limit - limit / 4 {
        return;
    }
    traffic.junctions.manoeuvres.cancel(stub);
    let Some(lane) = traffic.stubs.lane(kind.at(row)) else { return };
    take_up(context, traffic.stubs, hosted, stub);
    let Ok(index) = hosted.find(stub) else { return };
    let record = &mut hosted.records[index];
    record.follow(traffic.stubs, place, context.clock.now());
    record.weaving = Weaving::from_lane(if kind == Kind::Vehicle { lane } else { LaneId::NONE });
    make_loose(context, traffic, place, record);
}

/// Applies the host's report of the pose of a stub that the host steers or owns.
pub(crate) fn report(
    context: &Context,
    traffic: &mut Traffic,
    hosted: &mut Hosted,
    stub: Handle,
    body: &Body,
) -> Result<(), Error> {
    body.check(["position", "velocity", "heading", "length_m", "width_m"])?;
    let (index, place @ (kind, row)) = record_of(traffic.stubs, hosted, stub)?;
    let table = traffic.stubs.table(kind);
    require(table[LIFECYCLE][row].control() != Control::Throng, "stub", Problem::NotApplicable)?;
    let record = &mut hosted.records[index];
    // A stub that is returning to a lane keeps its desired speed. Otherwise a host that lags would stall it.
    if table[LIFECYCLE][row].control() == Control::Host || !is_loose(traffic.stubs, place) {
        record.velocity = body.velocity;
    }
    (record.position, record.age_seconds) = (body.position, 0.0);
    (record.facing, record.size_m) =
        (direction(body.heading).into(), [body.length_m, body.width_m]);
    let (record, position) = (*record, DVec3::from(body.position));
    let keeps_slot = !is_loose(traffic.stubs, place)
        && match kind {
            Kind::Person => walking::displace(context, traffic.stubs, row, position),
            Kind::Vehicle => {
                traffic.stubs.position(kind.at(row), context.clock.now()).distance(position)
                    < ASTRAY_M
            }
        };
    if !keeps_slot {
        make_loose(context, traffic, place, &record);
    }
    Ok(())
}

/// Adds a waypoint to the path by which a loose stub returns to a lane.
pub(crate) fn add_waypoint(
    stubs: &Stubs,
    hosted: &mut Hosted,
    stub: Handle,
    position: [f64; 3],
) -> Result<(), Error> {
    crate::base::error::position("position", position)?;
    let (index, place) = record_of(stubs, hosted, stub)?;
    require(is_loose(stubs, place), "stub", Problem::NotApplicable)?;
    let record = &mut hosted.records[index];
    at_most("waypoints", record.waypoint_count as usize + 1, MAX_WAYPOINTS as u32)?;
    record.waypoints[record.waypoint_count as usize] = position;
    (record.waypoint_count, record.target) = (record.waypoint_count + 1, FragmentId::NONE);
    Ok(())
}

fn record_of(
    stubs: &Stubs,
    hosted: &Hosted,
    stub: Handle,
) -> Result<(usize, (Kind, usize)), Error> {
    let found = hosted.find(stub).ok().zip(place_of(stubs, stub));
    found.ok_or(Error::new("stub", Problem::NotApplicable))
}

fn make_loose(
    context: &Context,
    traffic: &mut Traffic,
    (kind, row): (Kind, usize),
    record: &Record,
) {
    place::leave(context, traffic, kind, row);
    show(context, traffic, (kind, row), record, (context.clock.now(), record.heading()));
    traffic.stubs.set_activity(kind.at(row), record.activity(traffic.stubs, (kind, row), false));
}
