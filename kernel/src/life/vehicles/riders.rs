//! Occupants who are stubs. Each is a person with no lane, outside the ledgers and the stubs' budget,
//! whose course is laid from its vehicle's in every step. They come and go by the same gate as anybody.

use std::hash::Hasher;

use glam::{DVec3, Vec2, Vec3};
use throng_derive::Persist;
use throng_layouts::Location;

use super::seats::Cabin;
use super::{Fleet, Record, Seating, living_row, seats};
use crate::base::random::Purpose;
use crate::city::FragmentId;
use crate::lifecycle::retire::Retirer;
use crate::movement::hosted::Hosted;
use crate::movement::place::Placement;
use crate::movement::{Traffic, hosted, place, walking};
use crate::state::Context;
use crate::state::report::Report;
use crate::state::stubs::columns::{ABOARD, LOOK, Marks, STANDING};
use crate::state::stubs::course::Way;
use crate::state::stubs::{Stubs, most_riders};
use crate::state::view::{Excuse, Passage, Spot};
use crate::{Activity, EventKind, Handle, HeldBack, Kind, Reason, VehicleLevel};

/// The most of a vehicle's occupants that are made stubs for being near.
const MOST_SHOWN: u8 = 4;
/// Cars leave one part in this many of the budget to buses and those who board them.
const BUS_PART: usize = 4;
/// A car that is going away keeps its occupants until it is this many times the real range off.
const PARTING_RANGES: f32 = 1.5;
pub(super) const STEPPING_MPS: f32 = 1.3;
/// The quickest that somebody on foot turns, and steps up or down.
const TURNS_PER_SECOND: f32 = 0.75;
const CLIMBING_MPS: f32 = 0.5;
/// Nothing drives this fast, so the host has put the vehicle somewhere else.
const JUMP_MPS: f32 = 300.0;
/// How far off a footway may be for anybody to get out.
const FOOTWAY_M: f64 = 200.0;
pub(super) const AT_REST_MPS: f32 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[repr(u8)]
pub(super) enum Stage {
    ToDoor,
    ToSeat,
    Seated,
    Leaving,
    /// Retired, and fading.
    Gone,
}

#[derive(Clone, Copy, Debug, Persist)]
pub(super) struct Rider {
    pub stub: Handle,
    pub vehicle: Handle,
    /// In its vehicle's frame, and above its floor.
    pub place: Vec2,
    pub rise_m: f32,
    pub seat: u8,
    pub stage: Stage,
}

impl Rider {
    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        hasher.write(bytemuck::cast_slice(&[self.stub, self.vehicle]));
        hasher.write(bytemuck::cast_slice(&[self.place.x, self.place.y, self.rise_m]));
        hasher.write(&[self.seat, self.stage as u8]);
    }

    /// Walks for a time towards where its stage takes it, and gives the way that it went.
    fn walk(&mut self, cabin: &Cabin, seconds: f32) -> Vec2 {
        let (door, goal) = match self.stage {
            Stage::ToDoor => (cabin.entrance(), cabin.entrance()),
            Stage::ToSeat => (cabin.entrance(), cabin.seat(self.seat)),
            Stage::Leaving => (cabin.exit(self.seat), cabin.exit(self.seat)),
            Stage::Seated | Stage::Gone => return Vec2::ZERO,
        };
        // In a bus, the way between a door and a seat is along the aisle.
        let is_abreast = (self.place.x - goal.x).abs() < 0.01;
        let next = match self.stage {
            _ if !cabin.is_bus || is_abreast => goal,
            Stage::ToSeat if self.place.y.abs() > 0.01 => Vec2::new(door.x, 0.0),
            Stage::Leaving if self.place.y.abs() > 0.01 => Vec2::new(self.place.x, 0.0),
            Stage::ToDoor => goal,
            _ => Vec2::new(goal.x, 0.0),
        };
        let way = (next - self.place).clamp_length_max(STEPPING_MPS * seconds);
        self.place += way;
        self.rise_m -= self.rise_m.clamp(-CLIMBING_MPS * seconds, CLIMBING_MPS * seconds);
        if self.place.distance(goal) < 0.01 && self.stage != Stage::Leaving {
            self.stage = if self.stage == Stage::ToDoor { Stage::ToSeat } else { Stage::Seated };
        }
        way
    }
}

/// An occupant moves as fast as its vehicle, so it comes and goes by a vehicle's distances.
fn spot_in(context: &Context, stubs: &Stubs, vehicle: usize, position: DVec3) -> Spot {
    Spot { point: position.as_vec3(), ..stubs.spot(context, Kind::Vehicle, vehicle) }
}

/// Lays a rider's course through the step, from where it was to a place.
fn lay(
    context: &Context,
    stubs: &mut Stubs,
    row: usize,
    fragment: FragmentId,
    (to, heading): (DVec3, u16),
) {
    let (at, clock) = (Kind::Person.at(row), &context.clock);
    let (from, turned_from) =
        (stubs.position(at, clock.before()), stubs.heading(at, clock.before()));
    let velocity = (to - from).as_vec3() / clock.dt();
    stubs.set_fragment(context, at, fragment);
    if velocity.length() < JUMP_MPS {
        stubs.set_free_course(at, from, velocity, clock.before(), turned_from);
    } else {
        stubs.set_free_course(at, to, Vec3::ZERO, clock.now(), heading);
    }
    stubs.turn_towards(at, heading, clock.dt());
}

/// Makes a rider one of the crowd, who walks from where it is to a footway. Gives whether it could.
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
    let Some((index, cell)) = nearest.filter(|_| has_room && report.has_room(1)) else {
        return false;
    };
    let (fragment, heading) = (FragmentId::new(cell.id, 0), traffic.stubs.heading(at, now));
    let velocity = traffic.stubs.velocity(at, context.clock.now()).clamp_length_max(STEPPING_MPS);
    traffic.stubs.set_fragment(context, at, fragment);
    traffic.stubs.set_free_course(at, position, velocity, now, heading);
    traffic.stubs.standing_mut(at).mark(Marks::RIDING, false);
    traffic.stubs.count(Kind::Person, row, true);
    traffic.streets.enter(index, fragment, Kind::Person);
    hosted::take_up(context, traffic.stubs, hosted, rider.stub);
    let got_out = EventKind::GotOut { vehicle: rider.vehicle };
    report.emit(traffic.stubs.subject_of(rider.stub), got_out);
    true
}

impl Fleet {
    pub fn living_riders(&self) -> usize {
        self.riders.iter().filter(|rider| rider.stage != Stage::Gone).count()
    }

    pub(super) fn has_room_for_rider(&self, context: &Context) -> bool {
        self.riders.len() < most_riders(&context.config)
    }

    /// Every stub that is in a vehicle.
    pub fn riders(&self) -> impl Iterator<Item = Handle> {
        self.riders.iter().map(|rider| rider.stub)
    }

    /// The vehicle that a stub is in.
    pub fn vehicle_of(&self, stub: Handle) -> Option<Handle> {
        self.riders.iter().find(|rider| rider.stub == stub).map(|rider| rider.vehicle)
    }

    /// The living stubs that are in a vehicle.
    pub fn occupants(&self, vehicle: Handle) -> impl Iterator<Item = Handle> {
        let is_in = move |rider: &&Rider| rider.vehicle == vehicle && rider.stage != Stage::Gone;
        self.riders.iter().filter(is_in).map(|rider| rider.stub)
    }

    /// Says whose occupants matter, and makes stubs of them, nearest first, where that is no pop. In
    /// view that is far off, so a car gets them while it is coming nearer.
    pub(super) fn choose_occupants(&mut self, seating: &mut Seating) {
        let context = seating.context;
        let (budget, real_m) = (context.budgets.occupants as usize, context.config.vehicles.real_m);
        self.order.clear();
        for (record, index) in self.records.iter_mut().zip(0..) {
            let Some(row) = living_row(seating.traffic.stubs, record.vehicle.stub) else {
                continue;
            };
            let look = seating.traffic.stubs.table(Kind::Vehicle)[LOOK][row];
            let is_bus = context.config.driving.is_bus(look);
            let near_m = real_m * if record.seats == 0 { 1.0 } else { PARTING_RANGES };
            record.shows_occupants = record.wanted > VehicleLevel::SuperDummy
                && (is_bus || record.is_nearing || record.distance_m < near_m);
            if record.shows_occupants {
                self.order.push((u8::from(!is_bus), record.distance_m.to_bits(), index));
            }
        }
        self.order.sort_unstable();
        let (mut living, mut kept) = (self.living_riders(), 0);
        for place in 0..self.order.len() {
            let (class, _, index) = self.order[place];
            let (index, room) = (index as usize, budget - usize::from(class) * budget / BUS_PART);
            let record = &mut self.records[index];
            record.shows_occupants = kept + record.seats.count_ones() as usize <= budget;
            let Some(row) = living_row(seating.traffic.stubs, record.vehicle.stub) else {
                continue;
            };
            let aboard = seats::aboard(context, seating.traffic.stubs.table(Kind::Vehicle), row);
            let missing =
                u32::from(aboard.min(MOST_SHOWN)).saturating_sub(record.seats.count_ones());
            if record.shows_occupants && living + missing as usize <= room {
                for _ in 0..missing {
                    let seat = self.records[index].seats.trailing_ones() as u8;
                    living += usize::from(self.seat(seating, index, seat, false).is_some());
                }
            }
            kept += self.records[index].seats.count_ones() as usize;
        }
    }

    /// Makes a stub of a pretend occupant, unless that would pop and is not forced.
    pub(super) fn seat(
        &mut self,
        seating: &mut Seating,
        index: usize,
        seat: u8,
        is_forced: bool,
    ) -> Option<&mut Rider> {
        let Seating { context, traffic, catalogue, report } = seating;
        let vehicle = self.records[index].vehicle.stub;
        let (own, table) =
            (living_row(traffic.stubs, vehicle)?, traffic.stubs.table(Kind::Vehicle));
        let (cabin, fragment) =
            (Cabin::of(context, traffic.stubs, own), traffic.stubs.fragment(Kind::Vehicle.at(own)));
        let (position, velocity) = (
            cabin.world(cabin.seat(seat)),
            traffic.stubs.velocity(Kind::Vehicle.at(own), context.clock.now()),
        );
        let mut passage = context.view.arrival(&spot_in(context, traffic.stubs, own, position));
        if is_forced {
            passage = passage.overridden(Excuse::Forced);
        }
        if !(is_forced || context.may_spawn()) || passage == Passage::Wait || !report.has_room(2) {
            return None;
        }
        if self.spawns_left == 0 {
            report.hold_back(HeldBack::SPAWNS);
            return None;
        }
        if !self.has_room_for_rider(context) {
            report.hold_back(HeldBack::VEHICLES);
            return None;
        }
        // The same people are in a vehicle each time that they are made, until some get in or out.
        let key = u64::from(seat) << 8 | u64::from(table[ABOARD][own]);
        let look = context.draw(Purpose::Occupants, vehicle.to_bits(), key).short();
        let mut placement = Placement::new(context, Kind::Person, fragment, 0.0, look);
        let row = catalogue.new_background(context, traffic.stubs, report, &placement)?;
        self.spawns_left -= 1;
        placement.arrive_by(passage, context, report);
        traffic.stubs.table_mut(Kind::Person)[STANDING][row].mark(Marks::RIDING, true);
        place::join(context, traffic, report, row, &placement);
        let origin = fragment.cell().origin().extend(0.0);
        let before = (position - origin).as_vec3() - velocity * context.clock.dt();
        traffic.stubs.set_free_course(
            Kind::Person.at(row),
            origin + before.as_dvec3(),
            velocity,
            context.clock.before(),
            cabin.heading,
        );
        let subject = traffic.stubs.subject(Kind::Person.at(row));
        report.emit(subject, EventKind::GotIn { vehicle });
        self.records[index].seats |= 1 << seat;
        let (stub, place) = (subject.stub, cabin.seat(seat));
        self.riders.push(Rider { stub, vehicle, place, rise_m: 0.0, seat, stage: Stage::Seated });
        self.riders.last_mut()
    }

    /// Moves every rider with its vehicle, and lets go of those whose ride is over.
    pub(super) fn carry_riders(&mut self, retirer: &mut Retirer, hosted: &mut Hosted) {
        let mut riders = std::mem::take(&mut self.riders);
        riders.retain_mut(|rider| {
            let index = self.find(rider.vehicle).ok();
            let was_gone = rider.stage == Stage::Gone;
            let stays = carry(retirer, hosted, rider, index.map(|index| &self.records[index]));
            if let Some(index) =
                index.filter(|_| !was_gone && (!stays || rider.stage == Stage::Gone))
            {
                self.records[index].seats &= !(1 << rider.seat);
            }
            stays
        });
        self.riders = riders;
    }
}

/// Gives whether it is still a rider.
fn carry(
    retirer: &mut Retirer,
    hosted: &mut Hosted,
    rider: &mut Rider,
    record: Option<&Record>,
) -> bool {
    let (context, stubs) = (retirer.context, &*retirer.traffic.stubs);
    let Some(location) = stubs.find(rider.stub) else { return false };
    let (row, standing) = (location.row(), *stubs.standing(location));
    let vehicle = stubs.find(rider.vehicle).map(Location::row);
    // A vehicle that a dot has taken over from stands hidden, and its riders go on as they were.
    let is_driven = |&row: &usize| {
        let fade = stubs.fade(Kind::Vehicle.at(row));
        !(fade.is_out() && fade.is_over(context.clock.beat()))
    };
    let (is_living, vehicle) =
        (living_row(stubs, rider.vehicle).is_some(), vehicle.filter(is_driven));

    let is_out =
        vehicle.is_some_and(|vehicle| ride(context, retirer.traffic.stubs, rider, row, vehicle));
    if standing.retired().is_some() {
        if rider.stage != Stage::Gone && is_living {
            // The host has removed it.
            vehicle.inspect(|&vehicle| count_out(context, retirer.traffic.stubs, vehicle));
        }
        rider.stage = Stage::Gone;
        return true;
    }
    let is_kept = !standing.is_background() || standing.has(Marks::PINNED);
    if (is_out || (is_kept && !is_living))
        && set_down(context, &mut retirer.traffic, hosted, retirer.report, rider, row)
    {
        vehicle.inspect(|&vehicle| count_out(context, retirer.traffic.stubs, vehicle));
        return false;
    }
    let matters = is_kept
        || standing.has(Marks::REMEMBERED)
        || rider.stage != Stage::Seated
        || record.is_some_and(|record| record.shows_occupants);
    if !is_living || !(matters || context.is_frozen()) {
        let spot = retirer.traffic.stubs.spot(context, Kind::Person, row);
        let passage = match context.view.departure(&Spot { kind: Kind::Vehicle, ..spot }) {
            Passage::Wait if !is_living && vehicle.is_some() => Passage::Fade,
            Passage::Wait if !is_living => Passage::Instant(Some(Excuse::Forced)),
            passage => passage,
        };
        if retirer.retire(location, Reason::Aboard, passage) {
            rider.stage = Stage::Gone;
        }
    }
    true
}

fn count_out(context: &Context, stubs: &mut Stubs, vehicle: usize) {
    let table = stubs.table_mut(Kind::Vehicle);
    seats::set_aboard(table, vehicle, seats::aboard(context, table, vehicle).saturating_sub(1));
}

/// Moves a rider with and within its vehicle, and gives whether it is out of it for good.
fn ride(
    context: &Context,
    stubs: &mut Stubs,
    rider: &mut Rider,
    row: usize,
    vehicle: usize,
) -> bool {
    let (at, vehicle_at) = (Kind::Person.at(row), Kind::Vehicle.at(vehicle));
    let (cabin, fragment) = (Cabin::of(context, stubs, vehicle), stubs.fragment(vehicle_at));
    let (speed_mps, dt) = (stubs.speed_mps(vehicle_at, context.clock.now()), context.clock.dt());
    // Whoever is on the way out when it moves off waits at the door for it to stop again.
    let is_shut = speed_mps > AT_REST_MPS && rider.stage == Stage::Leaving;
    let way = if is_shut { Vec2::ZERO } else { rider.walk(&cabin, dt) };

    let heading = match way {
        Vec2::ZERO => cabin.heading,
        _ => walking::heading_of(cabin.turned(way)),
    };
    let (last, most) =
        (stubs.heading(at, context.clock.before()), TURNS_PER_SECOND * 65_536.0 * dt);
    let turn = f32::from(heading.wrapping_sub(last) as i16).clamp(-most, most);
    let position = cabin.world(rider.place) + DVec3::Z * f64::from(rider.rise_m);
    lay(context, stubs, row, fragment, (position, last.wrapping_add(turn as i16 as u16)));

    let is_walking = way != Vec2::ZERO;
    stubs.set_activity(at, if is_walking { Activity::Walking } else { Activity::Riding });
    stubs.set_way(at, Way::Held);
    stubs.set_speed_mps(at, if is_walking { STEPPING_MPS } else { speed_mps });
    let has_arrived =
        rider.stage == Stage::Leaving && rider.place.distance(cabin.exit(rider.seat)) < 0.01;
    has_arrived || (speed_mps > AT_REST_MPS && cabin.is_beside(rider.place))
}
