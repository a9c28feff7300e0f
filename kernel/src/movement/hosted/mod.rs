//! Stubs that the host steers or owns, stubs that a task has taken off their lanes, and stubs returning to a lane.
//! A *loose* stub holds no slot: its record gives its position, and other stubs avoid it as a body.

mod afoot;
mod arcs;
mod carriers;
mod commands;
mod contacts;
mod dash;
mod led;
mod rejoin;
mod surroundings;
mod validate;
mod weave;

use std::hash::Hasher;

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};
use throng_derive::Persist;
use throng_layouts::{allocated_bytes, reserve_total};

use crate::base::error::{Error, at_most};
use crate::city::segment::direction;
use crate::city::{CellId, FragmentId, LaneId};
use crate::movement::routes::Routes;
use crate::movement::{Traffic, walking};
use crate::state::Context;
use crate::state::junctions::manoeuvres::MAX_MANOEUVRES;
use crate::state::parked_cars::ParkedCars;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::{LIFECYCLE, LOOK, LifecycleFlags, RoleFlags};
use crate::state::stubs::course::Way;
use crate::state::stubs::intent::Aim;
use crate::state::view::Solid;
use crate::state::view::bodies::MAX_LOOSE_TRAILERS;
use crate::{Activity, Control, Handle, Kind, Limits, Reason};
use surroundings::Surroundings;

pub(crate) use commands::{add_waypoint, adopt, lay_down, release, report, set_control, take_up};
pub(crate) use led::lead;

/// Maximum number of waypoints that a host may give for the return to a lane.
const MAX_WAYPOINTS: usize = 16;
/// A person's length and width, until the host reports a size.
const PERSON_M: [f32; 2] = [0.5; 2];
/// A reported position is extrapolated at its velocity for this long. Then the stub stops.
const COASTING_SECONDS: f32 = 0.5;
/// A steered vehicle this far from its slot becomes loose. If it is nearer, the host is asked to close the distance
/// in this time.
const ASTRAY_M: f64 = 2.5;
const MAKING_UP_SECONDS: f32 = 1.0;
/// The deceleration of a vehicle that the host gives back without a driver.
const ABANDONED_MPS2: f32 = 6.0;
/// The brake lights come on above this deceleration.
const BRAKE_LIGHTS_MPS2: f32 = 1.5;
/// A background stub that has not rejoined a lane within this time is despawned as soon as it is unseen.
const MAX_ASTRAY_SECONDS: f32 = 30.0;
/// A stub slower than this counts as stopped.
const AT_REST_MPS: f32 = 0.15;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Record {
    stub: Handle,
    position: [f64; 3],
    waypoints: [[f64; 3]; MAX_WAYPOINTS],
    velocity: [f32; 3],
    /// A unit vector.
    facing: [f32; 2],
    size_m: [f32; 2],
    /// The time since the last report.
    age_seconds: f32,
    waypoint_count: u32,
    /// The fragment that the stub is returning to, or none.
    target: FragmentId,
    /// The time until the next search for a lane, after a failed search.
    rest_seconds: f32,
    /// The remaining time for which a vehicle reverses, and for which a returning stub keeps its activity.
    backing_seconds: f32,
    activity_seconds: f32,
    /// 1 while a manoeuvre moves the vehicle, otherwise 0.
    is_led: u32,
    /// The [`Aim`] that kept the stub off the lanes in the last step, plus one, or zero for none.
    off_lane_aim: u32,
    weaving: weave::Weaving,
    /// How long the stub has been returning since a task took it off the lanes, or zero if no task did.
    astray_seconds: f32,
}

throng_layouts::persist_pod!(Record);

#[derive(Debug, Default, Persist)]
pub(crate) struct Hosted {
    /// Sorted by handle.
    records: Vec<Record>,
    /// The vehicles in which the host has put an observer or one of its bodies.
    carriers: Vec<Handle>,
}

fn place_of(stubs: &Stubs, stub: Handle) -> Option<(Kind, usize)> {
    let location = stubs.find(stub)?;
    Some((crate::state::stubs::kind_at(location)?, location.row()))
}

fn is_loose(stubs: &Stubs, (kind, row): (Kind, usize)) -> bool {
    stubs.lane(kind.at(row)).is_none()
}

impl Hosted {
    /// Makes the stubs that were returning to a lane in `cell` search again.
    pub fn forget_lanes_of(&mut self, cell: crate::city::CellId) {
        for record in self.records.iter_mut().filter(|record| record.target.cell() == cell) {
            record.target = FragmentId::NONE;
        }
    }

    pub fn reserve(&mut self, limits: &Limits) {
        reserve_total(&mut self.records, limits.hosted as usize + MAX_MANOEUVRES);
        reserve_total(&mut self.carriers, limits.observers as usize + carriers::SPARE);
    }

    fn find(&self, stub: Handle) -> Result<usize, usize> {
        self.records.binary_search_by_key(&stub, |record| record.stub)
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn stub_at(&self, index: usize) -> Handle {
        self.records[index].stub
    }

    pub fn check_room(&self, limits: &Limits) -> Result<(), Error> {
        let own = self.records.iter().filter(|record| record.is_led == 0);
        at_most("hosted", own.count() + 1, limits.hosted)
    }

    /// Drops the record of a stub that gets into a vehicle.
    pub fn forget(&mut self, stub: Handle) {
        if let Ok(index) = self.find(stub) {
            self.records.remove(index);
        }
    }

    /// The lane that a weaving vehicle is following.
    pub fn guide_of(&self, stub: Handle) -> LaneId {
        self.find(stub).map_or(LaneId::NONE, |index| self.records[index].weaving.guide)
    }

    /// Each loose stub as a solid, and whether the host moves it. A retired stub stays solid until it has faded out.
    pub fn loose<'a>(&'a self, stubs: &'a Stubs) -> impl Iterator<Item = (Solid, bool)> + 'a {
        self.records.iter().filter_map(move |record| {
            let (kind, row) =
                place_of(stubs, record.stub).filter(|&place| is_loose(stubs, place))?;
            Some((record.solid(), stubs.lifecycle(kind.at(row)).control() == Control::Host))
        })
    }

    /// Like [`Self::loose`], but including trailers.
    pub fn loose_sections<'a>(
        &'a self,
        stubs: &'a Stubs,
    ) -> impl Iterator<Item = (Solid, bool)> + 'a {
        let trains =
            self.loose(stubs).filter_map(|(first, _)| Some((stubs.trains.of(first.stub)?, first)));
        let trailers = trains.flat_map(|(train, first)| super::outline::trailers_of(train, first));
        self.loose(stubs).chain(trailers.take(MAX_LOOSE_TRAILERS).map(|solid| (solid, false)))
    }

    /// The velocity with which an actor reaches its stub's position and keeps up with it.
    pub fn wanted_velocity(
        &self,
        stubs: &Stubs,
        stub: Handle,
        (kind, row): (Kind, usize),
        now: u32,
    ) -> Vec3 {
        let (table, velocity) = (stubs.table(kind), stubs.velocity(kind.at(row), now));
        let is_led = kind == Kind::Vehicle && table[LIFECYCLE][row].control() == Control::Steered;
        let record =
            is_led.then(|| self.find(stub).ok()).flatten().map(|index| &self.records[index]);
        let record = record.filter(|record| record.age_seconds < COASTING_SECONDS);
        let behind = record.map_or(DVec3::ZERO, |record| {
            stubs.position(kind.at(row), now) - DVec3::from(record.position)
        });
        velocity + behind.as_vec3() / MAKING_UP_SECONDS
    }

    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        hasher.write(bytemuck::cast_slice(&self.records));
        hasher.write(bytemuck::cast_slice(&self.carriers));
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.records) + allocated_bytes(&self.carriers)
    }
}

impl Record {
    fn new(context: &Context, stubs: &Stubs, stub: Handle, (kind, row): (Kind, usize)) -> Self {
        let size_m = match kind {
            Kind::Person => PERSON_M,
            Kind::Vehicle => context.classes.size_m(stubs.table(kind)[LOOK][row]),
        };
        let (age_seconds, activity_seconds) = (COASTING_SECONDS, walking::MIN_ACTIVITY_SECONDS);
        Self { stub, facing: [1.0, 0.0], size_m, age_seconds, activity_seconds, ..Self::zeroed() }
    }

    /// Copies the pose and velocity of a stub that is on a lane.
    fn follow(&mut self, stubs: &Stubs, (kind, row): (Kind, usize), now: u32) {
        self.position = stubs.position(kind.at(row), now).into();
        self.velocity = stubs.velocity(kind.at(row), now).into();
        self.facing =
            direction(crate::base::api::instances::radians(stubs.heading(kind.at(row), now)))
                .into();
    }

    fn solid(&self) -> Solid {
        let (along, half_m) = (self.facing.into(), Vec2::from(self.size_m) / 2.0);
        Solid {
            stub: self.stub,
            position: self.position.into(),
            along,
            half_m,
            velocity: Vec3::from(self.velocity).xy(),
        }
    }

    /// The activity of a loose stub. Host-owned stubs and reactions to danger skip the minimum activity time.
    fn activity(&self, stubs: &Stubs, (kind, row): (Kind, usize), is_braking: bool) -> Activity {
        let (lifecycle, old) = (stubs.lifecycle(kind.at(row)), stubs.activity(kind.at(row)));
        let (intent, speed_mps) = (stubs.intent(kind.at(row)), Vec3::from(self.velocity).length());
        let (is_host_owned, is_person) =
            (lifecycle.control() == Control::Host, kind == Kind::Person);
        let is_kept = self.activity_seconds > 0.0 && !is_host_owned && old != Activity::Riding;
        match speed_mps >= AT_REST_MPS {
            _ if lifecycle.is(RoleFlags::DEAD) => Activity::Dead,
            _ if is_person && !is_host_owned && intent.aim() == Aim::Halt => Activity::Fallen,
            true if is_person && !is_host_owned && speed_mps > walking::RUNNING_MPS => {
                Activity::Running
            }
            true if is_braking && !is_person => Activity::Braking,
            _ if is_kept => old,
            true => Activity::travelling(kind),
            false if !is_host_owned && intent.leaves_lanes() => {
                Activity::from_number(intent.activity)
            }
            false => Activity::Standing,
        }
    }

    fn heading(&self) -> u16 {
        walking::heading_of(self.facing.into())
    }
}

/// Advances the loose stubs by one step, and puts the stubs that have reached a lane back on it.
pub(crate) fn run(
    context: &Context,
    traffic: &mut Traffic,
    hosted: &mut Hosted,
    routes: &Routes,
    parked_cars: &ParkedCars,
) {
    hosted.find_carriers(&traffic.view().now(context));
    let mut records = std::mem::take(&mut hosted.records);
    records.retain_mut(|record| advance(context, traffic, record, routes, parked_cars));
    hosted.records = records;
    if context.clock.step > 0 {
        hosted.prevent_contacts(context, traffic, parked_cars);
        hosted.records.retain_mut(|record| !has_returned(context, traffic, record));
    }
}

/// Puts a stub on its lane if it has reached it. Returns whether the record is no longer needed.
fn has_returned(context: &Context, traffic: &mut Traffic, record: &mut Record) -> bool {
    let Some(place @ (kind, row)) = place_of(traffic.stubs, record.stub) else { return true };
    let lifecycle = *traffic.stubs.lifecycle(kind.at(row));
    if lifecycle.retired().is_some() || record.is_led != 0 {
        return false;
    }
    let has_joined = !is_loose(traffic.stubs, place)
        || (lifecycle.control() != Control::Host
            && !lifecycle.has(LifecycleFlags::DRIVERLESS)
            && record.off_lane_aim == 0
            && rejoin::join(context, traffic, place, record));
    has_joined && lifecycle.control() == Control::Throng
}

/// Moves a stub by one step, if it is loose. Returns whether it still exists.
fn advance(
    context: &Context,
    traffic: &mut Traffic,
    record: &mut Record,
    routes: &Routes,
    parked_cars: &ParkedCars,
) -> bool {
    let Some(place @ (kind, row)) = place_of(traffic.stubs, record.stub) else { return false };
    let (lifecycle, dt) = (traffic.stubs.table(kind)[LIFECYCLE][row], context.clock.dt());
    let is_loose = is_loose(&*traffic.stubs, place);
    record.is_led = u32::from(is_loose && traffic.junctions.manoeuvres.of(record.stub).is_some());
    // A stub that fades out is still solid, so it keeps steering.
    let is_retired = lifecycle.retired().is_some();
    let is_fading = is_loose
        && lifecycle.control() != Control::Host
        && !traffic.stubs.fade(kind.at(row)).is_over(context.clock.beat());
    if (is_retired && !is_fading) || dt == 0.0 || record.is_led != 0 {
        return true;
    }
    let (heading, old_mps) = (record.heading(), Vec3::from(record.velocity).length());
    let intent = *traffic.stubs.intent(kind.at(row));
    let stays_off = is_loose && intent.leaves_lanes() && lifecycle.control() != Control::Host;
    let off_lane_aim = if stays_off { intent.aim() as u32 + 1 } else { 0 };
    let is_new_aim = std::mem::replace(&mut record.off_lane_aim, off_lane_aim) != off_lane_aim;
    if is_new_aim && lifecycle.control() != Control::Host {
        (record.waypoint_count, record.target) = (0, FragmentId::NONE);
    }
    record.astray_seconds = match record.astray_seconds {
        _ if stays_off => dt,
        seconds if seconds > 0.0 && is_loose && lifecycle.control() == Control::Throng => {
            (seconds + dt).min(MAX_ASTRAY_SECONDS)
        }
        _ => 0.0,
    };
    if record.astray_seconds == MAX_ASTRAY_SECONDS
        && !is_retired
        && lifecycle.is_expendable()
        && lifecycle.despawn_request().is_none()
    {
        traffic.stubs.request_despawn(kind.at(row), Reason::Stuck, false, context.clock.now());
    }
    record.age_seconds = (record.age_seconds + dt).min(COASTING_SECONDS);
    let is_abandoned =
        lifecycle.has(LifecycleFlags::DRIVERLESS) && lifecycle.control() != Control::Host;
    if is_loose && is_abandoned {
        record.velocity =
            Vec3::from(record.velocity).move_towards(Vec3::ZERO, ABANDONED_MPS2 * dt).into();
    } else if is_loose && lifecycle.control() != Control::Host {
        let lookout = traffic.at(context, context.clock.before());
        let surroundings = Surroundings { lookout, parked_cars };
        match kind {
            _ if !stays_off => rejoin::steer(&surroundings, kind, record, intent.pace()),
            Kind::Person => dash::steer(&surroundings, record, &intent, is_new_aim),
            Kind::Vehicle => weave::steer(&surroundings, routes, record, &intent, is_new_aim),
        }
    } else if record.age_seconds >= COASTING_SECONDS {
        record.velocity = [0.0; 3];
    }
    if is_loose {
        show(context, traffic, place, record, (context.clock.before(), heading));
        record.activity_seconds = (record.activity_seconds - dt).max(0.0);
        let is_braking =
            stays_off && old_mps - Vec3::from(record.velocity).length() > BRAKE_LIGHTS_MPS2 * dt;
        let activity = record.activity(traffic.stubs, place, is_braking);
        if activity != traffic.stubs.activity(kind.at(row)) {
            traffic.stubs.set_activity(kind.at(row), activity);
            record.activity_seconds = walking::MIN_ACTIVITY_SECONDS;
        }
    }
    record.position =
        (DVec3::from(record.position) + (Vec3::from(record.velocity) * dt).as_dvec3()).into();
    true
}

/// Sets a loose stub's trajectory from its record, starting at time `since` with `heading`.
fn show(
    context: &Context,
    traffic: &mut Traffic,
    (kind, row): (Kind, usize),
    record: &Record,
    (since, heading): (u32, u16),
) {
    let (city, position, velocity) =
        (&*context.city, DVec3::from(record.position), Vec3::from(record.velocity));
    // Count the stub in its current cell, or else in the last cell that had lanes of its kind.
    let cell = city.find_cell(CellId::at(position.x, position.y)).map(|index| &city.cells[index]);
    let first =
        cell.and_then(|cell| Some(FragmentId::new(cell.id, cell.fragments_of(kind).next()?)));
    let at = kind.at(row);
    let last = traffic.stubs.fragment(at);
    if let Some(next) = first.filter(|next| next.cell() != last.cell()) {
        recount(context, traffic, (kind, row), next);
    }
    traffic.stubs.set_free_course(at, position, velocity, since, heading);
    let seconds = context.clock.dt().max(0.001);
    traffic.stubs.turn_towards(at, record.heading(), seconds);
    traffic.stubs.set_way(at, Way::Held);
}

/// Moves a stub to another fragment, with its ledger entry unless it is retired.
pub(super) fn recount(
    context: &Context,
    traffic: &mut Traffic,
    (kind, row): (Kind, usize),
    next: FragmentId,
) {
    let last = traffic.stubs.fragment(kind.at(row));
    traffic.stubs.set_fragment(context, kind.at(row), next);
    if traffic.stubs.lifecycle(kind.at(row)).retired().is_none() {
        traffic.streets.leave(context.city.cell_index(last.cell()), last, kind);
        traffic.streets.enter(context.city.cell_index(next.cell()), next, kind);
    }
}
