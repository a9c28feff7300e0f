//! Stubs that the host steers or owns, and those on their way back to a lane. One that is *loose*
//! holds no slot: it is where its record says, and is a body that others avoid.

mod rejoin;

use std::hash::Hasher;

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};
use throng_derive::Persist;
use throng_layouts::{allocated_bytes, reserve_total};

use crate::api::error::{Error, Problem, at_most, require};
use crate::city::{CellId, FragmentId, LaneId};
use crate::frame::{Context, Population};
use crate::motion::Way;
use crate::observe::Solid;
use crate::stubs::columns::{
    ACTIVITY, FRAGMENT, HEADING, LOOK, Marks, STANDING, TRAVEL, TURN, Ties, WAY,
};
use crate::stubs::{Stubs, course, traffic};
use crate::{Activity, Body, Control, Handle, Kind, Limits, walking};

/// The points of a path back that a host may give.
const MOST_WAYPOINTS: usize = 16;
/// A person's length and width, until the host reports others.
const PERSON_M: [f32; 2] = [0.5; 2];
/// A report is carried on at its velocity for this long, and then stands.
const COASTING_SECONDS: f32 = 0.5;
/// A steered vehicle this far from its slot has left it. Nearer, it is asked to make up the way in
/// this time.
const ASTRAY_M: f64 = 2.5;
const MAKING_UP_SECONDS: f32 = 1.0;
/// Slower than this is standing.
const AT_REST_MPS: f32 = 0.15;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Record {
    stub: Handle,
    position: [f64; 3],
    waypoints: [[f64; 3]; MOST_WAYPOINTS],
    velocity: [f32; 3],
    /// Of unit length.
    facing: [f32; 2],
    size_m: [f32; 2],
    /// The time since the last report.
    age_seconds: f32,
    waypoint_count: u32,
    /// The fragment that it is heading back to, or none.
    target: FragmentId,
    /// The time until it looks again for a lane, if it has found none.
    rest_seconds: f32,
    padding: u32,
}

throng_layouts::persist_pod!(Record);

#[derive(Debug, Default, Persist)]
pub(crate) struct Hosted {
    /// In order of handle.
    records: Vec<Record>,
}

fn place_of(stubs: &Stubs, stub: Handle) -> Option<(Kind, usize)> {
    let location = stubs.find(stub)?;
    Some((crate::stubs::kind_at(location)?, location.row()))
}

fn is_loose(stubs: &Stubs, (kind, row): (Kind, usize)) -> bool {
    stubs.table(kind)[TRAVEL][row].lane == LaneId::NONE
}

fn direction(radians: f32) -> Vec2 {
    let (sine, cosine) = libm::sincosf(radians);
    Vec2::new(cosine, sine)
}

impl Hosted {
    /// Has those that were heading back to a cell look for another.
    pub fn forget_lanes_of(&mut self, cell: crate::city::CellId) {
        for record in self.records.iter_mut().filter(|record| record.target.cell() == cell) {
            record.target = FragmentId::NONE;
        }
    }

    pub fn reserve(&mut self, limits: &Limits) {
        reserve_total(&mut self.records, limits.hosted as usize);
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
        at_most("hosted", self.records.len() + 1, limits.hosted)
    }

    /// The living stubs that hold no slot, each as a body.
    pub fn loose<'a>(&'a self, stubs: &'a Stubs) -> impl Iterator<Item = Solid> + 'a {
        let is_living =
            |&(kind, row): &(Kind, usize)| stubs.table(kind)[STANDING][row].retired().is_none();
        let is_listed = move |record: &&Record| {
            place_of(stubs, record.stub)
                .filter(is_living)
                .is_some_and(|place| is_loose(stubs, place))
        };
        self.records.iter().filter(is_listed).map(|record| {
            let (along, half_m) = (record.facing.into(), Vec2::from(record.size_m) / 2.0);
            Solid {
                stub: record.stub,
                position: record.position.into(),
                along,
                half_m,
                velocity: Vec3::from(record.velocity).xy(),
            }
        })
    }

    /// How an actor should move, to be and to stay where its stub is.
    pub fn wanted_velocity(
        &self,
        stubs: &Stubs,
        stub: Handle,
        (kind, row): (Kind, usize),
        now: u32,
    ) -> Vec3 {
        let (table, velocity) = (stubs.table(kind), course::velocity(stubs.table(kind), row));
        let is_led = kind == Kind::Vehicle && table[STANDING][row].control() == Control::Steered;
        let record =
            is_led.then(|| self.find(stub).ok()).flatten().map(|index| &self.records[index]);
        let record = record.filter(|record| record.age_seconds < COASTING_SECONDS);
        let behind = record.map_or(DVec3::ZERO, |record| {
            course::position(table, row, now) - DVec3::from(record.position)
        });
        velocity + behind.as_vec3() / MAKING_UP_SECONDS
    }

    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        hasher.write(bytemuck::cast_slice(&self.records));
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.records)
    }
}

impl Record {
    fn new(context: &Context, stubs: &Stubs, stub: Handle, (kind, row): (Kind, usize)) -> Self {
        let size_m = match kind {
            Kind::Person => PERSON_M,
            Kind::Vehicle => context.config.driving.size_m(stubs.table(kind)[LOOK][row]),
        };
        Self { stub, facing: [1.0, 0.0], size_m, age_seconds: COASTING_SECONDS, ..Self::zeroed() }
    }

    /// Takes up where a stub on a lane is.
    fn follow(&mut self, stubs: &Stubs, (kind, row): (Kind, usize), now: u32) {
        let table = stubs.table(kind);
        self.position = course::position(table, row, now).into();
        self.velocity = course::velocity(table, row).into();
        self.facing =
            direction(crate::api::instances::radians(course::heading(table, row, now))).into();
    }

    fn heading(&self) -> u16 {
        walking::heading_of(self.facing.into())
    }
}

/// Sets who moves a living stub that has joined the city.
pub(crate) fn set_control(
    context: &Context,
    population: &mut Population,
    stub: Handle,
    control: Control,
) -> Result<(), Error> {
    let Population { stubs, hosted, .. } = population;
    let place @ (kind, row) =
        place_of(stubs, stub).ok_or(Error::new("stub", Problem::NotApplicable))?;
    let standing = &stubs.table(kind)[STANDING][row];
    require(
        !standing.has(Marks::RIDING) && !standing.is(Ties::DEAD),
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
    stubs.table_mut(kind)[STANDING][row].set_control(control);
    stubs.wake(throng_layouts::Location::new(kind as usize, row), context.clock.now());
    let mut record = hosted.records[index];
    if !is_loose(stubs, place) {
        record.follow(stubs, place, context.clock.now());
    }
    if control == Control::Host {
        (record.waypoint_count, record.target) = (0, FragmentId::NONE);
        let_loose(context, population, place, &record);
    }
    population.hosted.records[index] = record;
    Ok(())
}

/// Takes a living stub off its lane for good, where it is.
pub(crate) fn lay_down(
    context: &Context,
    population: &mut Population,
    stub: Handle,
) -> Result<(), Error> {
    set_control(context, population, stub, Control::Host)?;
    let (index, place @ (kind, row)) = record_of(population, stub)?;
    population.stubs.table_mut(kind)[STANDING][row].tie(Ties::DEAD | Ties::TOUCHED, true);
    population.hosted.records[index].velocity = [0.0; 3];
    let record = population.hosted.records[index];
    let_loose(context, population, place, &record);
    Ok(())
}

/// Gives a new stub, which is counted on its fragment, to the host.
pub(crate) fn adopt(context: &Context, population: &mut Population, stub: Handle, position: DVec3) {
    let (Some(place), Err(index)) =
        (place_of(&population.stubs, stub), population.hosted.find(stub))
    else {
        return;
    };
    let record = Record {
        position: position.into(),
        ..Record::new(context, &population.stubs, stub, place)
    };
    population.hosted.records.insert(index, record);
    let_loose(context, population, place, &record);
}

/// Has a stub that holds no slot, and is counted on its fragment, go from where it is to a lane. The
/// caller has checked that there is room.
pub(crate) fn take_up(context: &Context, population: &mut Population, stub: Handle) {
    let (Some(place), Err(index)) =
        (place_of(&population.stubs, stub), population.hosted.find(stub))
    else {
        return;
    };
    let mut record = Record::new(context, &population.stubs, stub, place);
    record.follow(&population.stubs, place, context.clock.now());
    population.hosted.records.insert(index, record);
}

/// Takes the host's word for where a stub is that it steers or owns.
pub(crate) fn report(
    context: &Context,
    population: &mut Population,
    stub: Handle,
    body: &Body,
) -> Result<(), Error> {
    body.check(["position", "velocity", "heading", "length_m", "width_m"])?;
    let (index, place @ (kind, row)) = record_of(population, stub)?;
    let table = population.stubs.table(kind);
    require(table[STANDING][row].control() != Control::Throng, "stub", Problem::NotApplicable)?;
    let record = &mut population.hosted.records[index];
    // One that is led back keeps the speed that it wants, or a host that fell short would stall it.
    if table[STANDING][row].control() == Control::Host || !is_loose(&population.stubs, place) {
        record.velocity = body.velocity;
    }
    (record.position, record.age_seconds) = (body.position, 0.0);
    (record.facing, record.size_m) =
        (direction(body.heading).into(), [body.length_m, body.width_m]);
    let (record, position) = (*record, DVec3::from(body.position));
    let keeps_slot = !is_loose(&population.stubs, place)
        && match kind {
            Kind::Person => walking::displace(context, &mut population.stubs, row, position),
            Kind::Vehicle => {
                course::position(table, row, context.clock.now()).distance(position) < ASTRAY_M
            }
        };
    if !keeps_slot {
        let_loose(context, population, place, &record);
    }
    Ok(())
}

/// Adds a point to the path by which a loose stub goes back.
pub(crate) fn add_waypoint(
    population: &mut Population,
    stub: Handle,
    position: [f64; 3],
) -> Result<(), Error> {
    crate::api::error::position("position", position)?;
    let (index, place) = record_of(population, stub)?;
    require(is_loose(&population.stubs, place), "stub", Problem::NotApplicable)?;
    let record = &mut population.hosted.records[index];
    at_most("waypoints", record.waypoint_count as usize + 1, MOST_WAYPOINTS as u32)?;
    record.waypoints[record.waypoint_count as usize] = position;
    (record.waypoint_count, record.target) = (record.waypoint_count + 1, FragmentId::NONE);
    Ok(())
}

fn record_of(population: &Population, stub: Handle) -> Result<(usize, (Kind, usize)), Error> {
    let found = population.hosted.find(stub).ok().zip(place_of(&population.stubs, stub));
    found.ok_or(Error::new("stub", Problem::NotApplicable))
}

fn let_loose(
    context: &Context,
    population: &mut Population,
    (kind, row): (Kind, usize),
    record: &Record,
) {
    traffic::leave(context, population, kind, row);
    show(context, population, (kind, row), record, (context.clock.now(), record.heading()));
}

/// Moves the loose stubs through the step, and puts those that are back on their lanes.
pub(crate) fn run(context: &Context, population: &mut Population) {
    let mut records = std::mem::take(&mut population.hosted.records);
    records.retain_mut(|record| advance(context, population, record));
    population.hosted.records = records;
}

/// Gives whether the record is still needed.
fn advance(context: &Context, population: &mut Population, record: &mut Record) -> bool {
    let Some(place @ (kind, row)) = place_of(&population.stubs, record.stub) else { return false };
    let (standing, dt) = (population.stubs.table(kind)[STANDING][row], context.clock.dt());
    let is_loose = is_loose(&population.stubs, place);
    if standing.retired().is_some() || dt == 0.0 {
        return true;
    }
    let heading = record.heading();
    record.age_seconds = (record.age_seconds + dt).min(COASTING_SECONDS);
    if is_loose && standing.control() != Control::Host {
        rejoin::steer(context, population, kind, record);
    } else if record.age_seconds >= COASTING_SECONDS {
        record.velocity = [0.0; 3];
    }
    if is_loose {
        show(context, population, place, record, (context.clock.before(), heading));
    }
    record.position =
        (DVec3::from(record.position) + (Vec3::from(record.velocity) * dt).as_dvec3()).into();
    let has_joined = !is_loose
        || (standing.control() != Control::Host
            && rejoin::join(context, population, place, record));
    !has_joined || standing.control() != Control::Throng
}

/// Lays a loose stub's course from its record, starting at a time with a heading.
fn show(
    context: &Context,
    population: &mut Population,
    (kind, row): (Kind, usize),
    record: &Record,
    (since, heading): (u32, u16),
) {
    let (city, position, velocity) =
        (&*context.city, DVec3::from(record.position), Vec3::from(record.velocity));
    // It is counted in the cell that it is in, or else in the last one that had lanes of its kind.
    let cell = city.find_cell(CellId::at(position.x, position.y)).map(|index| &city.cells[index]);
    let first =
        cell.and_then(|cell| Some(FragmentId::new(cell.id, cell.fragments_of(kind).next()?)));
    let last = population.stubs.table(kind)[FRAGMENT][row];
    if let Some(next) = first.filter(|next| next.cell() != last.cell()) {
        recount(context, population, (kind, row), next);
    }
    let table = population.stubs.table_mut(kind);
    let point = position - table[FRAGMENT][row].cell().origin().extend(0.0);
    course::set_free(table, row, point.as_vec3(), velocity, since);
    let seconds = context.clock.dt().max(0.001);
    (table[HEADING][row], table[TURN][row]) =
        (heading, course::turn_towards(heading, record.heading(), seconds));
    table[WAY][row] = Way::Held as u8;
    let is_moving = velocity.length() >= AT_REST_MPS;
    table[ACTIVITY][row] = match is_moving {
        _ if table[STANDING][row].is(Ties::DEAD) => Activity::Dead,
        true => Activity::travelling(kind),
        false => Activity::Standing,
    } as u8;
}

/// Counts a living stub on another fragment.
fn recount(
    context: &Context,
    population: &mut Population,
    (kind, row): (Kind, usize),
    next: FragmentId,
) {
    let last = std::mem::replace(&mut population.stubs.table_mut(kind)[FRAGMENT][row], next);
    population.streets.leave(context.city.cell_index(last.cell()), last, kind);
    population.streets.enter(context.city.cell_index(next.cell()), next, kind);
}
