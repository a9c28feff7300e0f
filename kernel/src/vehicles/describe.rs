//! A vehicle's pitch, steering and lights. They follow from its course and its lanes, and are worked
//! out only for those who ask: in every step for a real vehicle, and in its turn for a dummy.

use std::f32::consts::TAU;

use throng_layouts::Location;

use super::{Fleet, living_row, pitch_of, seats};
use crate::city::{City, LaneFlags, LaneId, LaneKind};
use crate::driving::state::{Cares, DRIVE, PATH};
use crate::frame::clock::{seconds, ticks_between};
use crate::frame::{Context, Population};
use crate::stubs::columns::{ACTIVITY, INTENT, LOOK, TRAVEL, TURN};
use crate::stubs::course;
use crate::stubs::intent::Aim;
use crate::{Activity, Handle, Kind, Lights, VehicleDetail, VehicleFlags, VehicleLevel};

/// The share of a vehicle's length that lies between its axles.
const WHEELBASE_SHARE: f32 = 0.6;
const MOST_STEERING: f32 = 0.7;
/// Slower than this, a vehicle's wheels stay as they were.
const STEERING_MPS: f32 = 0.2;
/// A driver signals this far before a turn, which is a way that bends by 30 degrees, of 65,536.
const SIGNAL_M: f32 = 30.0;
const LEAST_TURN: u16 = 5461;
/// A driver signals while the next few metres take it this far sideways.
const SHIFT_AHEAD_M: f32 = 8.0;
const LEAST_SHIFT_M: f32 = 0.15;

/// The side to which a connector turns, if it is one and does.
fn side_of(city: &City, lane: LaneId) -> Option<Lights> {
    let (cell, row) = (city.cell(lane.cell()), city.lane_row(lane));
    let tracks =
        |lane: LaneId| &city.cell(lane.cell()).fragments.track[city.lane_row(lane).fragments()];
    let from = cell.previous_links(row).first().filter(|_| row.kind == LaneKind::Connector)?.lane;
    let to = cell.next_links(row).first()?.lane;
    let turn = tracks(to)[0].heading.wrapping_sub(tracks(from).last()?.heading) as i16;
    (turn.unsigned_abs() >= LEAST_TURN).then_some(if turn > 0 {
        Lights::LEFT
    } else {
        Lights::RIGHT
    })
}

/// The lane that a vehicle has been granted next, or else the one that it will ask for.
fn next_lane(context: &Context, population: &Population, row: usize) -> Option<LaneId> {
    let (stubs, location) = (&population.stubs, Location::new(Kind::Vehicle as usize, row));
    let table = stubs.table(Kind::Vehicle);
    let (travel, granted) =
        (&table[TRAVEL][row], table[PATH][row].onward(&table[DRIVE][row]).nth(1));
    granted.map(|leg| leg.lane).or_else(|| match table[INTENT][row].aim() {
        Aim::Route => population.routes.after(stubs.handle(location), travel.lane),
        Aim::Shun => None,
        _ => stubs.route(context, &population.streets, location, travel.lane, travel.hops).some(),
    })
}

fn indicator(context: &Context, population: &Population, row: usize, offset_m: f32) -> Lights {
    let (city, table) = (&*context.city, population.stubs.table(Kind::Vehicle));
    if table[DRIVE][row].has(Cares::SWERVE) {
        let swerve = &table[PATH][row].swerve;
        let shift_m = swerve.right_m(offset_m + SHIFT_AHEAD_M) - swerve.right_m(offset_m);
        if shift_m.abs() > LEAST_SHIFT_M {
            return if shift_m > 0.0 { Lights::RIGHT } else { Lights::LEFT };
        }
    }
    let travel = &table[TRAVEL][row];
    let coming = || {
        let is_near = travel.lane_length_m - offset_m < SIGNAL_M;
        side_of(city, is_near.then(|| next_lane(context, population, row))??)
    };
    side_of(city, travel.lane).or_else(coming).unwrap_or_default()
}

/// Brings all but a vehicle's level and flags up to date. The lights that depend on its lanes cost the
/// most, and stay as they are unless it `looks_ahead`.
fn describe(
    context: &Context,
    population: &Population,
    row: usize,
    vehicle: &mut VehicleDetail,
    looks_ahead: bool,
) {
    let (table, config) = (population.stubs.table(Kind::Vehicle), &context.config);
    let travel = &table[TRAVEL][row];
    [vehicle.length_m, vehicle.width_m] = config.driving.size_m(table[LOOK][row]);
    vehicle.occupants = seats::aboard(context, table, row);
    let wheelbase_m = WHEELBASE_SHARE * vehicle.length_m;
    if travel.speed_mps > STEERING_MPS {
        let radians_per_second = f32::from(table[TURN][row]) * course::TURN_UNIT * TAU / 65_536.0;
        let angle = libm::atanf(wheelbase_m * radians_per_second / travel.speed_mps);
        vehicle.steering = angle.clamp(-MOST_STEERING, MOST_STEERING);
    }
    let is_braking = matches!(
        Activity::from_number(table[ACTIVITY][row]),
        Activity::Braking | Activity::Waiting
    );
    let mut lights = Lights::empty();
    lights.set(Lights::BRAKE, is_braking);
    lights.set(Lights::HEAD, config.vehicles.is_dark(context.clock.hour as f32));
    lights.set(Lights::BEACON, vehicle.flags.contains(VehicleFlags::EMERGENCY));
    vehicle.pitch = 0.0;
    if let Some(lane) = travel.lane.some() {
        let cell = context.city.cell(lane.cell());
        let offset_m = population.stubs.lane_offset_m(context, Kind::Vehicle, row);
        let point = |offset_m: f32| {
            let track = cell.track_at(lane.index(), offset_m).1;
            track.point((offset_m - track.lane_offset_m) / track.length_m, 0.0)
        };
        vehicle.pitch =
            pitch_of(point(offset_m + wheelbase_m / 2.0) - point(offset_m - wheelbase_m / 2.0));
        if looks_ahead {
            lights |= indicator(context, population, row, offset_m);
            if cell.details[lane.index()].flags.contains(LaneFlags::TUNNEL) {
                lights |= Lights::HEAD;
            }
        } else {
            lights |= vehicle.lights & (Lights::LEFT | Lights::RIGHT | Lights::HEAD);
        }
    }
    vehicle.lights = lights;
}

impl Fleet {
    /// Any vehicle that has joined the city and is not retired, as it is now.
    pub fn vehicle(
        &self,
        context: &Context,
        population: &Population,
        stub: Handle,
    ) -> Option<VehicleDetail> {
        let row = living_row(&population.stubs, stub)?;
        let listed = self.find(stub).ok().map(|index| self.records[index].vehicle);
        let mut vehicle = listed.unwrap_or(VehicleDetail { stub, ..VehicleDetail::default() });
        describe(context, population, row, &mut vehicle, true);
        Some(vehicle)
    }

    /// Lists the vehicles that have a level. Dummies take turns in order of handle, as many in each
    /// step as brings them all round in time, so that no step has more than its share.
    pub(super) fn describe_in_turn(&mut self, context: &Context, population: &Population) {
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
            vehicle.step_seconds = 0.0;
            if is_sliced || vehicle.level == VehicleLevel::Real {
                vehicle.step_seconds = seconds(ticks_between(record.simulated_at, now));
                record.simulated_at = now;
            } else if vehicle.level == VehicleLevel::SuperDummy || vehicle.length_m > 0.0 {
                continue;
            }
            let looks_ahead = vehicle.length_m == 0.0 || context.clock.has_passed(record.looks_at);
            if looks_ahead {
                record.looks_at = context.clock.next_turn(vehicle.stub.slot());
            }
            let row = living_row(&population.stubs, vehicle.stub);
            row.inspect(|&row| describe(context, population, row, vehicle, looks_ahead));
        }
        let vehicles = self.records.iter().map(|record| record.vehicle);
        self.detailed.clear();
        self.detailed.extend(vehicles.filter(|vehicle| vehicle.level > VehicleLevel::SuperDummy));
    }
}
