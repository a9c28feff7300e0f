//! Detail for the few vehicles near an observer: levels, lights, occupants and parked cars. It is kept in side
//! tables, whose cost depends on their budgets and not on the number of stubs.

mod berths;
mod boarding;
mod carry;
mod commands;
mod copies;
mod describe;
mod drivers;
mod levels;
mod parking;
mod restore;
mod riders;
mod seats;
mod validate;

use std::hash::Hasher;

use glam::Vec3;
use throng_derive::Persist;
use throng_layouts::{allocated_bytes, reserve_total};

use crate::life::behaviour::Minds;
use crate::lifecycle::retire::Retirer;
use crate::lifecycle::shelf::Shelf;
use crate::lifecycle::spawn::catalogue::Catalogue;
use crate::movement::Traffic;
use crate::movement::hosted::Hosted;
use crate::movement::routes::Routes;
use crate::state::Context;
use crate::state::allowance::Allowance;
use crate::state::report::Report;
use crate::state::stubs::{Stubs, kind_at, max_riders};
use crate::{
    City, Config, Event, EventKind, Handle, Kind, Reason, StubId, VehicleDetail, VehicleLevel,
};
use riders::Rider;

pub(crate) use copies::Seated;
pub(crate) use parking::Parking;

/// Extra records, beyond the candidates for a level, for vehicles that people get in or out of.
const SPARE_RECORDS: usize = 64;

/// A vehicle that is above super-dummy, may soon be, or has any other state to keep.
#[derive(Clone, Copy, Debug, Default, Persist)]
struct Record {
    /// As of the vehicle's last update.
    vehicle: VehicleDetail,
    /// The stub's id, set once the vehicle has had flags. The stub may be gone by the time the shelf needs the flags.
    id: StubId,
    wanted: VehicleLevel,
    /// The distance to the nearest observer, divided by that observer's scale, as of the last review.
    distance_m: f32,
    is_nearing: bool,
    /// The minimum distance to an observer, as a fraction of the range within which a driver is needed.
    driver_share: f32,
    /// Whether the last review wanted a driver stub, and passenger stubs.
    shows_driver: bool,
    shows_passengers: bool,
    /// Whether the host has started the vehicle, so that its driver must spawn even in view.
    summons_driver: bool,
    /// A bit mask of the seats occupied by stubs, and the number of those stubs that are dead.
    seats: u64,
    corpses: u8,
    /// The number of occupants to get out once the vehicle has stopped.
    leaving: u8,
    /// Whether they get out by the host's command.
    is_ordered_out: bool,
    /// Whether the crew gets out to confront its pursuit target, and whether the driver is to be dragged out.
    is_dismounting: bool,
    is_robbed: bool,
    /// When the doors close, for a bus at a stop.
    calls_until: Option<u32>,
    /// When the next person may use the door.
    door_free_at: u32,
    simulated_at: u32,
    /// When the indicators are next computed.
    looks_at: u32,
    /// Whether the vehicle is described in this step.
    is_due: bool,
}

#[derive(Debug, Default, Persist)]
pub(crate) struct Fleet {
    /// The real and the dummy vehicles, for the frame.
    pub detailed: Vec<VehicleDetail>,
    pub parking: Parking,
    /// Sorted by handle.
    records: Vec<Record>,
    max_records: usize,
    /// The number of records with flags.
    flagged: usize,
    /// No vehicle further away than this would get a level.
    cut_m: f32,
    /// No vehicle whose `driver_share` is over this would get a driver.
    driver_cut: f32,
    lacks_drivers: bool,
    /// Whether coasting riders must also be updated in this step.
    must_carry_all: bool,
    has_changes: bool,
    /// Whether a command has made the last review stale.
    must_review: bool,
    /// The last dummy that was updated, and the fractional update carried over to the next step.
    last_sliced: Handle,
    slice_carry: f32,
    riders: Vec<Rider>,
    berths: Vec<berths::Berth>,
    /// The remainder of the step's spawn allowance.
    spawns_left: u32,
    /// Scratch space: the records by class and distance.
    #[persist(skip)]
    order: Vec<(u8, u32, u32)>,
}

/// The state needed to spawn people in vehicles, and for them to get in and out.
pub(crate) struct Occupancy<'a> {
    pub catalogue: &'a mut Catalogue,
    pub hosted: &'a mut Hosted,
    pub halted_buses: &'a mut Vec<Handle>,
}

/// The state needed to spawn a stub in a seat.
struct Seating<'a> {
    context: &'a Context,
    traffic: Traffic<'a>,
    catalogue: &'a mut Catalogue,
    report: &'a mut Report,
}

/// The row of a vehicle that has been placed in the city and is not retired.
fn living_row(stubs: &Stubs, vehicle: Handle) -> Option<usize> {
    let location = stubs.find(vehicle).filter(|&at| kind_at(at) == Some(Kind::Vehicle))?;
    stubs.lifecycle(location).retired().is_none().then(|| location.row())
}

/// The pitch of a vector, in radians.
fn pitch_of(way: Vec3) -> f32 {
    if way.z == 0.0 { 0.0 } else { libm::atan2f(way.z, way.truncate().length()) }
}

impl Fleet {
    pub fn reserve(&mut self, config: &Config, city: &City) {
        let max_count = levels::max_candidates(&config.budgets)
            + config.limits.flagged_vehicles as usize
            + SPARE_RECORDS;
        self.max_records = self.max_records.max(max_count);
        reserve_total(&mut self.records, self.max_records);
        reserve_total(&mut self.order, self.max_records);
        reserve_total(&mut self.detailed, self.max_records);
        reserve_total(&mut self.riders, max_riders(config));
        self.parking.reserve(config, city);
    }

    /// Reserves memory for cars that park, if any class may park.
    pub fn reserve_for_classes(&mut self, context: &Context) {
        if context.classes.are_own() {
            reserve_total(
                &mut self.berths,
                (context.config.limits.hosted / berths::HOSTED_PART) as usize,
            );
            self.parking.reserve_changes();
        }
    }

    /// Runs after the step's spawning and despawning, and before actors are assigned.
    pub fn run(
        &mut self,
        retirer: &mut Retirer,
        occupancy: Occupancy,
        routes: &Routes,
        minds: &mut Minds,
        spawns: &mut Allowance,
    ) {
        let Occupancy { catalogue, hosted, halted_buses } = occupancy;
        self.spawns_left = spawns.left;
        self.remove_retired(&retirer.report.coming, retirer.shelf);
        if std::mem::take(&mut retirer.shelf.has_arrivals_for_fleet) {
            self.restore_arrivals(retirer, hosted);
        }
        let Retirer { context, traffic, actors, report, .. } = retirer;
        let context = *context;
        if context.view.has_jumped {
            self.driver_cut = 1.0;
        }
        self.find_candidates(context, traffic.stubs, hosted);
        let mut seating =
            Seating { context, traffic: traffic.reborrow(), catalogue: &mut *catalogue, report };
        if std::mem::take(&mut self.must_review)
            || context.clock.is_turn(0)
            || context.view.has_jumped
        {
            self.review(context, seating.traffic.stubs);
            let drivers = self.choose_drivers(&mut seating);
            self.choose_passengers(&mut seating, drivers);
            self.records.retain(|record| !record.is_idle());
        }
        self.seat_drivers_of_newcomers(&mut seating);
        self.report_shortage(&mut seating);
        self.change_levels(context, seating.traffic.stubs, seating.report);
        self.begin_calls(context, seating.traffic.stubs, halted_buses);
        self.take_boarders(&mut seating, hosted, &mut actors.tokens, minds);
        self.serve_doors(&mut seating, hosted, &mut actors.tokens, minds);
        self.carry_riders(retirer, hosted, minds);
        self.tend_berths(berths::Kerbside { retirer, hosted, minds, catalogue });
        self.describe_in_turn(context, retirer.traffic.streets, retirer.traffic.stubs, routes);
        self.parking.run(context, &mut retirer.traffic, hosted, &self.riders, retirer.report);
        spawns.left = self.spawns_left;
    }

    /// Scans the step's events, which are fewer than the records and contiguous in memory.
    fn remove_retired(&mut self, events: &[Event], shelf: &mut Shelf) {
        for event in events {
            let EventKind::StubRetired { reason } = event.kind else { continue };
            // Only the host can remove a rider.
            self.must_carry_all |= reason == Reason::HostRequest;
            if let Ok(index) = self.find(event.stub) {
                let record = self.records.remove(index);
                self.flagged -= usize::from(!record.vehicle.flags.is_empty());
                self.must_carry_all |= record.seats != 0;
                // After a load, the shelf's entry with a removed vehicle's id comes from the save and must not be
                // overwritten.
                if !record.vehicle.flags.is_empty() && reason != Reason::HostRequest {
                    shelf.keep_vehicle_flags(record.id, record.vehicle.flags);
                }
            }
        }
    }

    fn find(&self, vehicle: Handle) -> Result<usize, usize> {
        self.records.binary_search_by_key(&vehicle, |record| record.vehicle.stub)
    }

    /// A vehicle's record, which is made if there is none and there is room.
    fn find_or_add(&mut self, stub: Handle, now: u32) -> Option<&mut Record> {
        let index = match self.find(stub) {
            Ok(index) => index,
            Err(_) if self.records.len() >= self.max_records => return None,
            Err(index) => {
                let vehicle = VehicleDetail { stub, ..VehicleDetail::default() };
                let record = Record { vehicle, door_free_at: now, ..Record::default() };
                self.records.insert(index, record);
                index
            }
        };
        Some(&mut self.records[index])
    }

    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        for record in &self.records {
            let VehicleDetail { stub, level, flags, steering, .. } = record.vehicle;
            hasher.write(bytemuck::cast_slice(&[stub.to_bits(), record.seats]));
            hasher.write(&[level as u8, record.wanted as u8, flags.bits(), record.leaving]);
            let Record { shows_driver, shows_passengers, summons_driver, .. } = *record;
            let states = [
                shows_driver,
                shows_passengers,
                summons_driver,
                record.is_ordered_out,
                record.is_dismounting,
                record.is_robbed,
            ];
            hasher.write(&states.map(u8::from));
            hasher.write_u8(record.corpses);
            let times = [record.calls_until.unwrap_or(0), record.door_free_at, record.simulated_at];
            hasher.write(bytemuck::cast_slice(&times));
            hasher.write_u32(steering.to_bits());
        }
        hasher.write_u64(self.last_sliced.to_bits());
        hasher.write(bytemuck::cast_slice(&[self.cut_m, self.driver_cut, self.slice_carry]));
        hasher.write(&[self.lacks_drivers, self.must_carry_all].map(u8::from));
        self.riders.iter().for_each(|rider| rider.hash_into(hasher));
        self.berths.iter().for_each(|berth| hasher.write(bytemuck::cast_slice(&berth.words())));
        self.parking.hash_into(hasher);
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.records)
            + allocated_bytes(&self.order)
            + allocated_bytes(&self.detailed)
            + allocated_bytes(&self.riders)
            + allocated_bytes(&self.berths)
            + self.parking.memory_bytes()
    }
}
