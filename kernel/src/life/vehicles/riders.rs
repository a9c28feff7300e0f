//! Riders: occupants who are stubs. Each is a person with no lane, outside the ledgers and the stub budget, whose
//! trajectory is derived from its vehicle's. Riders spawn and despawn through the same no-pop gate as other stubs,
//! but at a vehicle's distances, because they move as fast as a vehicle.

use std::hash::Hasher;

use glam::{Vec2, Vec3};
use throng_derive::Persist;

use super::seats::Cabin;
use super::{Fleet, Record, Seating, drivers, living_row, seats};
use crate::base::random::Purpose;
use crate::movement::place;
use crate::movement::place::Placement;
use crate::state::Context;
use crate::state::report::{Report, Subject};
use crate::state::stubs::columns::{ABOARD, LIFECYCLE, LOOK, LifecycleFlags};
use crate::state::stubs::{Stubs, max_riders};
use crate::state::view::{PopException, Transition};
use crate::{EventKind, Handle, HeldBack, Kind, VehicleLevel};

/// Maximum number of a vehicle's occupants that become stubs because the vehicle is near.
const MAX_SHOWN: u8 = 4;
/// Cars leave one part in this many of the budget to buses and the people who board them.
const BUS_PART: usize = 4;
/// A receding car keeps its passengers out to this multiple of the real range.
const PARTING_RANGES: f32 = 1.5;
pub(super) const STEPPING_MPS: f32 = 1.3;
const DRAGGED_MPS: f32 = 2.2;
/// A walking rider's maximum vertical speed.
const CLIMBING_MPS: f32 = 0.5;
pub(super) const AT_REST_MPS: f32 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[repr(u8)]
pub(super) enum Stage {
    ToDoor,
    ToSeat,
    Seated,
    Leaving,
    /// Being dragged out.
    Dragged,
    /// Killed, and no longer counted as aboard.
    Dead,
    /// Retired, and fading.
    Gone,
}

#[derive(Clone, Copy, Debug, Persist)]
pub(super) struct Rider {
    pub stub: Handle,
    pub vehicle: Handle,
    /// The position in the vehicle's frame, and the height above its floor.
    pub place: Vec2,
    pub rise_m: f32,
    pub seat: u8,
    pub stage: Stage,
    /// Whether the rider uses the opposite door, because a parked car blocks its own.
    pub is_across: bool,
    /// Whether the rider's trajectory stays valid until its next turn.
    pub is_coasting: bool,
    /// The offset from the seat that coasting has caused. It is corrected gradually.
    pub slip: Vec3,
}

impl Rider {
    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        hasher.write(bytemuck::cast_slice(&[self.stub, self.vehicle]));
        hasher.write(bytemuck::cast_slice(&[self.place.x, self.place.y, self.rise_m]));
        hasher.write(bytemuck::cast_slice(&self.slip.to_array()));
        hasher.write(&[
            self.seat,
            self.stage as u8,
            self.is_coasting.into(),
            self.is_across.into(),
        ]);
    }

    /// The point just outside the door that the rider is using.
    pub fn door(&self, cabin: &Cabin) -> Vec2 {
        let door = if self.is_on_way_out() { cabin.exit(self.seat) } else { cabin.entrance() };
        door.with_y(if self.is_across { -door.y } else { door.y })
    }

    pub fn is_on_way_out(&self) -> bool {
        matches!(self.stage, Stage::Leaving | Stage::Dragged)
    }

    /// Removes the rider from its vehicle's occupant count. If it was the driver, the vehicle stops.
    pub fn count_out(&self, context: &Context, stubs: &mut Stubs) {
        let is_counted = !matches!(self.stage, Stage::Dead | Stage::Gone);
        let Some(row) = living_row(stubs, self.vehicle).filter(|_| is_counted) else { return };
        let table = stubs.table_mut(Kind::Vehicle);
        seats::set_aboard(table, row, seats::aboard(context, table, row).saturating_sub(1));
        if self.seat == 0 {
            drivers::abandon(context, stubs, Kind::Vehicle.at(row));
        }
    }

    /// Walks for `seconds` towards the goal of the current stage, and returns the displacement.
    pub fn walk(&mut self, cabin: &Cabin, seconds: f32) -> Vec2 {
        let door = self.door(cabin);
        let goal = match self.stage {
            Stage::ToSeat => cabin.seat(self.seat),
            Stage::ToDoor | Stage::Leaving | Stage::Dragged => door,
            Stage::Seated | Stage::Dead | Stage::Gone => return Vec2::ZERO,
        };
        // In a bus, the path between a door and a seat follows the aisle.
        let is_abreast = (self.place.x - goal.x).abs() < 0.01;
        let next = match self.stage {
            _ if !cabin.is_bus || is_abreast => goal,
            Stage::ToSeat if self.place.y.abs() > 0.01 => Vec2::new(door.x, 0.0),
            Stage::Leaving | Stage::Dragged if self.place.y.abs() > 0.01 => {
                Vec2::new(self.place.x, 0.0)
            }
            Stage::ToDoor => goal,
            _ => Vec2::new(goal.x, 0.0),
        };
        let way = (next - self.place).clamp_length_max(
            if self.stage == Stage::Dragged { DRAGGED_MPS } else { STEPPING_MPS } * seconds,
        );
        self.place += way;
        self.rise_m -= self.rise_m.clamp(-CLIMBING_MPS * seconds, CLIMBING_MPS * seconds);
        if self.place.distance(goal) < 0.01 && !self.is_on_way_out() {
            self.stage = if self.stage == Stage::ToDoor { Stage::ToSeat } else { Stage::Seated };
            self.is_across &= self.stage != Stage::Seated;
        }
        way
    }
}

impl Record {
    fn passengers(&self) -> u8 {
        (self.seats >> 1).count_ones() as u8
    }
}

impl Fleet {
    pub fn living_riders(&self) -> usize {
        self.riders.iter().filter(|rider| rider.stage != Stage::Gone).count()
    }

    pub fn has_room_for_rider(&self, context: &Context) -> bool {
        self.riders.len() < max_riders(&context.config)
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

    /// Decides which vehicles show passengers, and spawns them, nearest first, where that causes no pop. In view
    /// that is possible only far away, so a car gets its passengers while it approaches. `kept` is the part of the
    /// budget already used.
    pub(super) fn choose_passengers(&mut self, seating: &mut Seating, mut kept: usize) {
        let context = seating.context;
        let (budget, real_m) = (context.budgets.occupants as usize, context.config.vehicles.real_m);
        self.order.clear();
        for (record, index) in self.records.iter_mut().zip(0..) {
            record.shows_passengers = false;
            let may_show = record.shows_driver && record.wanted > VehicleLevel::SuperDummy;
            let Some(row) =
                may_show.then(|| living_row(seating.traffic.stubs, record.vehicle.stub)).flatten()
            else {
                continue;
            };
            let look = seating.traffic.stubs.table(Kind::Vehicle)[LOOK][row];
            let is_bus = seats::has_aisle(context.classes.of(look));
            let near_m = real_m * if record.passengers() == 0 { 1.0 } else { PARTING_RANGES };
            if is_bus || record.is_nearing || record.distance_m < near_m {
                self.order.push((u8::from(!is_bus), record.distance_m.to_bits(), index));
            }
        }
        self.order.sort_unstable();
        let mut living = self.living_riders().max(kept);
        for place in 0..self.order.len() {
            let (class, _, index) = self.order[place];
            let (index, room) = (index as usize, budget - usize::from(class) * budget / BUS_PART);
            let (record, stubs) = (&mut self.records[index], &*seating.traffic.stubs);
            record.shows_passengers = kept + usize::from(record.passengers()) <= budget;
            let Some(row) = living_row(stubs, record.vehicle.stub) else { continue };
            let has_driver =
                !stubs.lifecycle(Kind::Vehicle.at(row)).has(LifecycleFlags::DRIVERLESS);
            let aboard = seats::aboard(context, stubs.table(Kind::Vehicle), row);
            let shown = record.seats.count_ones() as u8 - record.corpses;
            let missing = (aboard.min(MAX_SHOWN).saturating_sub(shown))
                .saturating_sub(u8::from(has_driver && record.seats & 1 == 0));
            if record.shows_passengers && living + usize::from(missing) <= room {
                for _ in 0..missing {
                    let seat = (self.records[index].seats | 1).trailing_ones() as u8;
                    living += usize::from(self.seat(seating, index, seat, false).is_some());
                }
            }
            kept += usize::from(self.records[index].passengers());
        }
    }

    /// Spawns a stub for an occupant who so far is only a count, unless that would pop and is not forced.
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
        let fragment = traffic.stubs.fragment(Kind::Vehicle.at(own));
        // Wherever a vehicle may appear, its driver may appear with it.
        let mut transition = context.arrival(&traffic.stubs.spot(context, Kind::Vehicle, own));
        if is_forced {
            transition = transition.overridden(PopException::Forced);
        }
        if !(is_forced || context.may_spawn())
            || transition == Transition::Wait
            || !report.has_room(2)
        {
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
        // A vehicle gets the same people each time that they spawn, until some get in or out.
        let key = u64::from(seat) << 8 | u64::from(table[ABOARD][own]);
        let look = context.draw(Purpose::Occupants, vehicle.to_bits(), key).short();
        let mut placement = Placement::new(context, Kind::Person, fragment, 0.0, look);
        let row = catalogue.new_background(context, traffic.stubs, report, &placement)?;
        self.spawns_left -= 1;
        placement.arrive_by(transition, context, report);
        traffic.stubs.table_mut(Kind::Person)[LIFECYCLE][row]
            .set_flag(LifecycleFlags::RIDING, true);
        place::join(context, traffic, report, row, &placement);
        self.add_seated(context, traffic.stubs, report, (row, own), seat);
        self.riders.last_mut()
    }

    /// Puts the person in `row`, who is on no lane, in a seat of the vehicle in row `own`, which must have a record.
    pub(super) fn add_seated(
        &mut self,
        context: &Context,
        stubs: &mut Stubs,
        report: &mut Report,
        (row, own): (usize, usize),
        seat: u8,
    ) {
        let (at, vehicle_at, cabin) =
            (Kind::Person.at(row), Kind::Vehicle.at(own), Cabin::of(context, stubs, own));
        let (vehicle, place, velocity) = (
            stubs.handle(vehicle_at),
            cabin.seat(seat),
            stubs.velocity(vehicle_at, context.clock.now()),
        );
        let before = cabin.world(place) - (velocity * context.clock.dt()).as_dvec3();
        stubs.set_fragment(context, at, stubs.fragment(vehicle_at));
        stubs.set_free_course(at, before, velocity, context.clock.before(), cabin.heading);
        let subject @ Subject { stub, .. } = stubs.subject(at);
        report.emit(subject, EventKind::GotIn { vehicle });
        if let Ok(index) = self.find(vehicle) {
            self.records[index].seats |= 1 << seat;
        }
        self.riders.push(Rider {
            stub,
            vehicle,
            place,
            rise_m: 0.0,
            seat,
            stage: Stage::Seated,
            is_across: false,
            is_coasting: false,
            slip: Vec3::ZERO,
        });
    }
}
