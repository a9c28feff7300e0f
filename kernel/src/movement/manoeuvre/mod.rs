//! Manoeuvres: when its lane is blocked, a driver steers round the obstacle, turns round or reverses out.
//!
//! A stopped vehicle requests a path search. The ground of the path is reserved, and other drivers stop short of it
//! if they can. Once the ground is clear, the vehicle leaves its lane, drives the path as a loose stub, and rejoins
//! a lane at the end. Reservations never overlap and a manoeuvring vehicle needs no grant, so it never waits for a
//! vehicle that is waiting for it.

mod drive;
mod goals;
mod plan;
mod search;
mod site;

use glam::{DVec3, Vec2, Vec3Swizzles};
use throng_layouts::{Location, RowBlock, allocated_bytes, reserve_total};

use super::hosted::{self, Hosted};
use super::junctions::signals;
use super::place::{self, Placement};
use super::routes::Routes;
use super::{Lookout, Traffic, driving};
use crate::base::clock::LONG_ROUND_SECONDS;
use crate::movement::outline::Outline;
use crate::state::Context;
use crate::state::junctions::manoeuvres::{Escape, Manoeuvre, ManoeuvreFlags, Request};
use crate::state::junctions::{OVERDUE_SECONDS, Turn};
use crate::state::stubs::columns::LOOK;
use crate::state::stubs::driver::Driver;
use crate::state::stubs::tiles::Slot;
use crate::state::stubs::{Stubs, kind_at};
use crate::{Control, Handle, Kind, WaitCause};
use goals::{Goal, MAX_GOALS};
use search::Search;
use site::{REACH_M, Site, solids_in};

/// Minimum interval between searches. This bounds their cost.
const SEARCH_INTERVAL_SECONDS: f32 = 0.1;
/// Every driver has seen a new reservation after this time plus one step.
const NOTICE_SECONDS: f32 = LONG_ROUND_SECONDS + 0.05;
/// How long a vehicle waits for its ground to clear before it gives up: normally, and when passing a bus.
const WAITING_SECONDS: f32 = 12.0;
const BUS_WAITING_SECONDS: f32 = 2.0;
/// A manoeuvring vehicle that has been stopped this long searches again, and after the second time heads for any lane.
const RETRY_SECONDS: f32 = 4.0;
const GIVING_UP_SECONDS: f32 = 40.0;
/// An overdue driver this close to the ground has right of way. A driver in a jam does not, because it may be
/// waiting for the manoeuvring vehicle.
const JUNCTION_M: f32 = 10.0;
/// The distance from where a vehicle commits to rejoining its lane at speed to where it can have stopped.
const RUN_OUT_M: f32 = 16.0;
/// Traffic further than this from reserved ground can stop for it.
const TRAFFIC_M: f32 = 120.0;

/// Scratch space for searches. No state is kept from one search to the next.
#[derive(Debug, Default)]
pub(crate) struct Planner {
    site: Site,
    goals: Vec<Goal>,
    search: Search,
}

impl Planner {
    pub fn reserve(&mut self) {
        self.site.reserve();
        reserve_total(&mut self.goals, MAX_GOALS);
        self.search.reserve();
    }

    pub fn memory_bytes(&self) -> usize {
        self.site.memory_bytes() + allocated_bytes(&self.goals) + self.search.memory_bytes()
    }

    /// Advances every manoeuvre by one step, and runs a search if one is due.
    pub fn run(
        &mut self,
        context: &Context,
        traffic: &mut Traffic,
        routes: &Routes,
        hosted: &mut Hosted,
    ) {
        if context.clock.step == 0 {
            return;
        }
        for index in (0..traffic.junctions.manoeuvres.active.len()).rev() {
            let mut manoeuvre = traffic.junctions.manoeuvres.active[index];
            let goes_on = driven_vehicle(traffic.stubs, manoeuvre.stub).is_some_and(|at| {
                match manoeuvre.has(ManoeuvreFlags::UNDER_WAY) {
                    // A retired vehicle keeps its reservation until it has faded out.
                    is_under_way if traffic.stubs.lifecycle(at).retired().is_some() => {
                        if is_under_way && traffic.stubs.lane(at).is_none() {
                            traffic.stubs.stop(at, context.clock.before());
                        }
                        is_under_way
                    }
                    true => advance_under_way(context, traffic, hosted, &mut manoeuvre, at),
                    false => wait(context, traffic, hosted, &mut manoeuvre, at),
                }
            });
            traffic.junctions.manoeuvres.active[index] = manoeuvre;
            if !goes_on {
                traffic.junctions.manoeuvres.active.remove(index);
            }
        }
        let manoeuvres = &mut traffic.junctions.manoeuvres;
        manoeuvres.expire(Turn::now(&context.clock), |place| has_body(context, place));
        manoeuvres.rest_seconds = (manoeuvres.rest_seconds - context.clock.dt()).max(0.0);
        if manoeuvres.rest_seconds == 0.0 && !manoeuvres.requests.is_empty() {
            manoeuvres.rest_seconds = SEARCH_INTERVAL_SECONDS;
            let request = manoeuvres.requests.remove(0);
            self.answer(context, traffic, routes, request);
        }
    }
}

fn has_body(context: &Context, place: Vec2) -> bool {
    let cells = context.city.cells_within(place.as_dvec2(), REACH_M.into()).take(1);
    let mut bodies = cells.flat_map(|(cell, _)| context.view.bodies.near(cell));
    bodies.any(|body| body.position.xy().as_vec2().distance_squared(place) < 1.0)
}

/// The location of `stub`, if it is a vehicle that the host does not control.
fn driven_vehicle(stubs: &Stubs, stub: Handle) -> Option<Location> {
    stubs.find(stub).filter(|&at| {
        kind_at(at) == Some(Kind::Vehicle) && stubs.lifecycle(at).control() == Control::Throng
    })
}

/// Takes a vehicle off its lane once its reserved ground is clear. Returns whether the manoeuvre continues.
fn wait(
    context: &Context,
    traffic: &mut Traffic,
    hosted: &mut Hosted,
    manoeuvre: &mut Manoeuvre,
    at: Location,
) -> bool {
    let (lookout, dt) = (traffic.view().now(context), context.clock.dt());
    let max_seconds = if manoeuvre.has(ManoeuvreFlags::PASSES_BUS) {
        BUS_WAITING_SECONDS
    } else {
        WAITING_SECONDS
    };
    let has_moved =
        lookout.stubs.position(at, lookout.time).distance(manoeuvre.origin.into()) > 0.01;
    if has_moved
        || lookout.stubs.lane(at).is_none()
        || manoeuvre.stood_seconds > max_seconds
        || !signals::is_green(context, lookout.junctions, manoeuvre.signal)
    {
        return false;
    }
    let has_given_notice = manoeuvre.stood_seconds > NOTICE_SECONDS + dt
        && driving::may_change_activity(lookout.stubs, at);
    manoeuvre.stood_seconds += dt;
    let ground = if has_given_notice { ground_of(&lookout, manoeuvre) } else { Ground::Crossed };
    if ground == Ground::Clear && hosted.can_lead(&context.config.limits) {
        traffic.stubs.stop(at, context.clock.now());
        place::leave(context, traffic, Kind::Vehicle, at.row());
        hosted::take_up(context, traffic.stubs, hosted, manoeuvre.stub);
        hosted::lead(context, traffic, hosted, &drive::current_solid(manoeuvre));
        manoeuvre.flags |= ManoeuvreFlags::UNDER_WAY.bits();
        manoeuvre.stood_seconds = 0.0;
    }
    ground != Ground::Taken
}

/// The state of a manoeuvre's ground, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ground {
    Clear,
    /// A vehicle is driving over the ground, or is about to.
    Crossed,
    /// A vehicle is stopped on the ground, or a vehicle that has waited longer needs the junction first.
    Taken,
}

fn ground_of(lookout: &Lookout, manoeuvre: &Manoeuvre) -> Ground {
    let (origin, reach_m) = (DVec3::from(manoeuvre.origin), manoeuvre.radius_m + TRAFFIC_M);
    let vehicles = lookout.stubs.slots_around(lookout.context, Kind::Vehicle, origin, reach_m);
    let driver = |slot: Slot| lookout.stubs.drivers[slot.block()].get(slot.row());
    let own = driver(lookout.stubs.slots[manoeuvre.stub.0.index()]);
    let is_overdue = |other: Driver| {
        other.cause.is(WaitCause::RightOfWay)
            && (OVERDUE_SECONDS.max(own.stood_seconds)..driving::JAM_SECONDS)
                .contains(&other.stood_seconds)
            && other.details.line_blocker != own.id
    };
    let sections =
        vehicles.flat_map(|(slot, _)| solids_in(lookout, slot).map(move |solid| (slot, solid)));
    let states = sections.map(|(slot, solid)| {
        let is_touched = |pose| {
            let own = manoeuvre.solid_at(pose);
            solid.is_level_with(own.position.z as f32)
                && Outline::of(&own, origin.xy()).gap_m(&Outline::of(&solid, origin.xy())) < 0.0
        };
        let is_on_path = manoeuvre.is_near(solid.position, solid.half_m.element_sum())
            && manoeuvre.poses().iter().any(is_touched);
        match is_on_path {
            _ if solid.stub == manoeuvre.stub => Ground::Clear,
            true if solid.velocity == Vec2::ZERO => Ground::Taken,
            _ if manoeuvre.is_near(solid.position, JUNCTION_M) && is_overdue(driver(slot)) => {
                Ground::Taken
            }
            false if !driving::would_run_into(lookout, slot, manoeuvre) => Ground::Clear,
            _ => Ground::Crossed,
        }
    });
    states.max().unwrap_or(Ground::Clear)
}

/// Whether another manoeuvre's ground is so close that this vehicle must not rejoin its lane at speed.
fn has_neighbour(lookout: &Lookout, manoeuvre: &Manoeuvre) -> bool {
    let own = drive::current_solid(manoeuvre);
    let mut others = lookout.junctions.manoeuvres.active.iter().filter(|it| it.stub != own.stub);
    others.any(|other| other.is_near(own.position, own.half_m.x + RUN_OUT_M))
}

/// Moves a vehicle along its path, and puts it on its lane at the end. Returns whether the manoeuvre continues.
fn advance_under_way(
    context: &Context,
    traffic: &mut Traffic,
    hosted: &mut Hosted,
    manoeuvre: &mut Manoeuvre,
    at: Location,
) -> bool {
    let (lookout, dt) = (traffic.view().now(context), context.clock.dt());
    if lookout.stubs.lane(at).is_some() || manoeuvre.stood_seconds > GIVING_UP_SECONDS {
        return false;
    }
    let (look, to) = (lookout.stubs.table_at(at)[LOOK][at.row()], manoeuvre.to);
    let landing = |manoeuvre: &Manoeuvre| {
        let offset_m = to.offset_m - drive::left_m(manoeuvre).min(0.0);
        let placement = Placement::on_lane(context, Kind::Vehicle, to.lane, offset_m, look);
        let point =
            drive::current_solid(manoeuvre).position - context.city.cells[placement.cell].origin;
        Placement { point: point.as_vec3(), speed_mps: manoeuvre.speed_mps, ..placement }
    };
    let must_stop = manoeuvre.has(ManoeuvreFlags::BACKS_OUT)
        || (drive::is_about_to_arrive(manoeuvre, dt)
            && (has_neighbour(&lookout, manoeuvre)
                || !driving::has_room_to_return(&lookout, &landing(manoeuvre))));
    let end_m = if must_stop { manoeuvre.driven_m + drive::left_m(manoeuvre) } else { f32::MAX };
    let cell = context.city.cell_index(lookout.stubs.fragment(at).cell());
    let stood_seconds = manoeuvre.stood_seconds;
    let stop_m = drive::clear_until_m(manoeuvre, &lookout, cell).map_or(end_m, |m| m.min(end_m));
    drive::advance(manoeuvre, stop_m, dt);

    // After reversing, a vehicle rejoins its lane only if it finds no way out from there.
    let looks_further = manoeuvre.has(ManoeuvreFlags::BACKS_OUT) && stood_seconds < RETRY_SECONDS;
    let placement = landing(manoeuvre);
    if drive::has_arrived(manoeuvre)
        && !looks_further
        && driving::has_room_to_return(&lookout, &placement)
    {
        hosted::lead(context, traffic, hosted, &drive::current_solid(manoeuvre));
        hosted::recount(context, traffic, (Kind::Vehicle, at.row()), placement.fragment);
        driving::return_to_lane(context, traffic, at.row(), &placement);
        traffic.stubs.wake(at, context.clock.now());
        return false;
    }
    hosted::lead(context, traffic, hosted, &drive::current_solid(manoeuvre));
    let tries = |seconds: f32| (seconds / RETRY_SECONDS) as u32;
    let has_backed_out = looks_further && drive::has_arrived(manoeuvre);
    if has_backed_out && stood_seconds == 0.0 {
        manoeuvre.from = manoeuvre.to;
        let request = Request { stub: manoeuvre.stub, escape: Escape::TurnRound };
        traffic.junctions.manoeuvres.request(request, true);
    } else if tries(manoeuvre.stood_seconds) > tries(stood_seconds) {
        let request = Request { stub: manoeuvre.stub, escape: Escape::Onward };
        traffic.junctions.manoeuvres.request(request, true);
    }
    true
}
