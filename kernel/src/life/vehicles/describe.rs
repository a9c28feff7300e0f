//! A vehicle's pitch, steering and lights. They are derived from its trajectory and its lanes, and are computed
//! only on demand: in every step for a real vehicle, and on its turn for a dummy.

use throng_layouts::{Location, prefetch};

use super::{Fleet, Record, living_row, pitch_of, seats};
use crate::base::clock::{seconds, ticks_between};
use crate::city::{City, LaneFlags, LaneId, LaneKind};
use crate::movement::driving;
use crate::movement::routes::Routes;
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::state::stubs::columns::{ABOARD, INTENT, LIFECYCLE, LOOK};
use crate::state::stubs::intent::{Aim, Conduct};
use crate::state::stubs::tiles::Slot;
use crate::state::stubs::{Stubs, kind_at};
use crate::{Activity, Handle, Kind, Lights, VehicleDetail, VehicleFlags, VehicleLevel};

/// The wheelbase as a fraction of the vehicle's length.
const WHEELBASE_SHARE: f32 = 0.6;
const MAX_STEERING: f32 = 0.7;
/// Below this speed, the steering angle is not updated.
const STEERING_MPS: f32 = 0.2;
/// A driver signals this far before a turn. A turn bends by at least this angle: 30 degrees, in 1/65,536 turns.
const SIGNAL_M: f32 = 30.0;
const MIN_TURN: u16 = 5461;
/// A driver signals while the next few metres of its path shift it this far sideways.
const SHIFT_AHEAD_M: f32 = 8.0;
const MIN_SHIFT_M: f32 = 0.15;
/// Off the lanes, a driver signals while the steering angle exceeds this.
const SIGNALLED_STEERING: f32 = 0.15;
/// Minimum number of records per thread.
const GRAIN: usize = 128;

/// The side to which `lane` turns, if it is a connector that turns.
fn side_of(city: &City, lane: LaneId) -> Option<Lights> {
    let (cell, row) = (city.cell(lane.cell()), city.lane_row(lane));
    let tracks =
        |lane: LaneId| &city.cell(lane.cell()).fragments.track[city.lane_row(lane).fragments()];
    let from = cell.previous_lanes(row).next().filter(|_| row.kind == LaneKind::Connector)?;
    let to = cell.next_lanes(row).next()?;
    let turn = tracks(to)[0].heading.wrapping_sub(tracks(from).last()?.heading) as i16;
    (turn.unsigned_abs() >= MIN_TURN).then_some(if turn > 0 { Lights::LEFT } else { Lights::RIGHT })
}

/// The next lane in a vehicle's grant, or else the lane that it will request.
fn next_lane(
    context: &Context,
    streets: &Streets,
    stubs: &Stubs,
    routes: &Routes,
    at: Location,
    lane: LaneId,
) -> Option<LaneId> {
    stubs.lanes_held(at).next().or_else(|| match stubs.table_at(at)[INTENT][at.row()].aim() {
        Aim::Route => routes.after(stubs.handle(at), lane),
        Aim::Shun => None,
        _ => driving::roaming_lane(context, streets, stubs, at),
    })
}

fn indicator(
    context: &Context,
    streets: &Streets,
    stubs: &Stubs,
    routes: &Routes,
    at: Location,
    lane: LaneId,
    offset_m: f32,
) -> Lights {
    let city = &*context.city;
    let slot = stubs.slot_at(at).1;
    let shift_m = stubs.swerve_m(slot, offset_m + SHIFT_AHEAD_M) - stubs.swerve_m(slot, offset_m);
    if shift_m.abs() > MIN_SHIFT_M {
        return if shift_m > 0.0 { Lights::RIGHT } else { Lights::LEFT };
    }
    let coming = || {
        let is_near = city.lane_row(lane).length_m - offset_m < SIGNAL_M;
        side_of(city, is_near.then(|| next_lane(context, streets, stubs, routes, at, lane))??)
    };
    side_of(city, lane).or_else(coming).unwrap_or_default()
}

/// Updates everything except a vehicle's level and flags. The lights that depend on its lanes are the most
/// expensive, and are updated only if `looks_ahead`.
fn describe(
    context: &Context,
    streets: &Streets,
    stubs: &Stubs,
    routes: &Routes,
    row: usize,
    vehicle: &mut VehicleDetail,
    looks_ahead: bool,
) {
    let (table, config) = (stubs.table(Kind::Vehicle), &context.config);
    let at = Kind::Vehicle.at(row);
    let speed_mps = stubs.speed_mps(at, context.clock.now());
    [vehicle.length_m, vehicle.width_m] = context.classes.size_m(table[LOOK][row]);
    vehicle.occupants = seats::aboard(context, table, row);
    let wheelbase_m = WHEELBASE_SHARE * vehicle.length_m;
    if speed_mps > STEERING_MPS {
        let angle = libm::atanf(wheelbase_m * stubs.turn_rate(at) / speed_mps);
        vehicle.steering = angle.clamp(-MAX_STEERING, MAX_STEERING);
    }
    let is_braking = matches!(stubs.activity(at), Activity::Braking | Activity::Waiting);
    let mut lights = Lights::empty();
    lights.set(Lights::BRAKE, is_braking);
    lights.set(Lights::HEAD, config.vehicles.is_dark(context.clock.hour as f32));
    lights.set(
        Lights::BEACON,
        vehicle.flags.contains(VehicleFlags::EMERGENCY) || stubs.intent(at).has(Conduct::SIREN),
    );
    vehicle.pitch = 0.0;
    if context.is_replica() {
        let (block, row) = stubs.block_at(at);
        vehicle.pitch = pitch_of(block.direction(row));
        vehicle.lights = lights | Lights::from_bits_truncate(block.statuses.cues[row] as u8);
        return;
    }
    if let Some(lane) = stubs.lane(at) {
        let cell = context.city.cell(lane.cell());
        let offset_m = stubs.lane_offset_m(context, Kind::Vehicle, row);
        let point = |offset_m: f32| {
            let track = cell.track_at(lane.index(), offset_m).1;
            track.point((offset_m - track.lane_offset_m) / track.length_m, 0.0)
        };
        vehicle.pitch =
            pitch_of(point(offset_m + wheelbase_m / 2.0) - point(offset_m - wheelbase_m / 2.0));
        if looks_ahead {
            lights |= indicator(context, streets, stubs, routes, at, lane, offset_m);
            if cell.profile(lane.index()).flags.contains(LaneFlags::TUNNEL) {
                lights |= Lights::HEAD;
            }
        } else {
            lights |= vehicle.lights & (Lights::LEFT | Lights::RIGHT | Lights::HEAD);
        }
    }
    let is_pulling_out = stubs.lane(at).is_none()
        && stubs.intent(at).aim() == Aim::Roam
        && stubs.lifecycle(at).control() == crate::Control::Throng;
    if is_pulling_out && vehicle.steering.abs() > SIGNALLED_STEERING {
        lights |= if vehicle.steering > 0.0 { Lights::LEFT } else { Lights::RIGHT };
    }
    if stubs.intent(at).aim() == Aim::Halt {
        lights |= Lights::LEFT | Lights::RIGHT;
    }
    vehicle.lights = lights;
}

impl Fleet {
    /// The current detail of any vehicle that has been placed in the city and is not retired.
    pub fn vehicle(
        &self,
        context: &Context,
        streets: &Streets,
        stubs: &Stubs,
        routes: &Routes,
        stub: Handle,
    ) -> Option<VehicleDetail> {
        let row = living_row(stubs, stub)?;
        let listed = self.find(stub).ok().map(|index| self.records[index].vehicle);
        let mut vehicle = listed.unwrap_or(VehicleDetail { stub, ..VehicleDetail::default() });
        describe(context, streets, stubs, routes, row, &mut vehicle, true);
        Some(vehicle)
    }

    /// Lists the vehicles that have a level. Dummies are updated round-robin in handle order, just enough per step
    /// to update them all within the interval, which spreads the cost evenly.
    pub(super) fn describe_in_turn(
        &mut self,
        context: &Context,
        streets: &Streets,
        stubs: &Stubs,
        routes: &Routes,
    ) {
        let (now, interval) = (context.clock.now(), context.config.vehicles.dummy_step_seconds);
        let levels = self.records.iter().map(|record| record.vehicle.level);
        let dummies = levels.filter(|&level| level == VehicleLevel::Dummy).count();
        let turns = self.slice_carry + dummies as f32 * (context.clock.dt() / interval).min(1.0);
        let mut left = turns as usize;
        self.slice_carry = turns - left as f32;
        let first = self.records.partition_point(|it| it.vehicle.stub <= self.last_sliced);
        let (before, after) = self.records.split_at_mut(first);
        for record in after.iter_mut().chain(before) {
            let vehicle = &mut record.vehicle;
            let is_sliced = vehicle.level == VehicleLevel::Dummy && left > 0;
            if is_sliced {
                (self.last_sliced, left) = (vehicle.stub, left - 1);
            }
            record.is_due = is_sliced || vehicle.level == VehicleLevel::Real;
            vehicle.step_seconds = 0.0;
            if record.is_due {
                vehicle.step_seconds = seconds(ticks_between(record.simulated_at, now));
                record.simulated_at = now;
            }
            record.is_due |= vehicle.level > VehicleLevel::SuperDummy && vehicle.length_m == 0.0;
        }
        // Records that only have a driver cost nothing here.
        let grain = GRAIN * self.records.len().div_ceil(self.detailed.len().max(GRAIN)).max(1);
        let part_len = context.dispatcher.part_len(self.records.len(), grain);
        context.dispatcher.for_each_part(self.records.chunks_mut(part_len), |records| {
            prefetch_due(context, stubs, records);
            for record in records.iter_mut().filter(|record| record.is_due) {
                let vehicle = &mut record.vehicle;
                let looks_ahead =
                    vehicle.length_m == 0.0 || context.clock.has_passed(record.looks_at);
                if looks_ahead {
                    record.looks_at = context.clock.next_turn(vehicle.stub.slot());
                }
                if let Some(row) = living_row(stubs, vehicle.stub) {
                    describe(context, streets, stubs, routes, row, vehicle, looks_ahead);
                }
            }
        });
        let vehicles = self.records.iter().map(|record| record.vehicle);
        self.detailed.clear();
        self.detailed.extend(vehicles.filter(|vehicle| vehicle.level > VehicleLevel::SuperDummy));
    }
}

/// Prefetches the data needed to describe the records that are due. Each loop follows one pointer for all records,
/// so that their cache misses overlap.
fn prefetch_due(context: &Context, stubs: &Stubs, records: &[Record]) {
    let (tiles, table, city) = (&stubs.tiles.vehicles, stubs.table(Kind::Vehicle), &*context.city);
    for records in records.chunks(GRAIN) {
        let (mut due, mut len) = ([Handle::NULL; GRAIN], 0);
        for record in records {
            (due[len], len) = (record.vehicle.stub, len + usize::from(record.is_due));
        }
        for stub in &due[..len] {
            stubs.store.prefetch(stub.0);
            prefetch(stubs.slots.as_ptr().wrapping_add(stub.0.index()));
        }
        let (mut slots, mut count) = ([Slot::NONE; GRAIN], 0);
        for &stub in &due[..len] {
            let Some(at) = stubs.find(stub).filter(|&at| kind_at(at) == Some(Kind::Vehicle)) else {
                continue;
            };
            let slot = stubs.slots[stub.0.index()];
            (slots[count], count) = (slot, count + 1);
            table.prefetch(LIFECYCLE, at.row());
            table.prefetch(LOOK, at.row());
            table.prefetch(ABOARD, at.row());
            prefetch(&table.members()[at.row()]);
            let (block, drivers) = (tiles.block(slot.block()), &stubs.drivers[slot.block()]);
            prefetch(&block.courses.since);
            prefetch(&block.courses.speed_mps);
            prefetch(&block.courses.turn);
            prefetch(&block.courses.activity);
            prefetch(&block.statuses.acceleration_mps2);
            prefetch(&block.statuses.duration_seconds);
            prefetch(&block.statuses.lane);
            prefetch(&drivers.offset_m);
            prefetch(&drivers.details[slot.row()]);
        }
        let lanes = slots[..count]
            .iter()
            .filter_map(|slot| tiles.statuses[slot.block()].lane[slot.row()].some());
        lanes.clone().for_each(|lane| city.cell(lane.cell()).prefetch_lists());
        lanes.clone().for_each(|lane| prefetch(city.lane_row(lane)));
        for lane in lanes {
            let tracks = &city.cell(lane.cell()).fragments.track[city.lane_row(lane).fragments()];
            tracks.iter().take(4).for_each(|track| prefetch(track));
        }
    }
}
