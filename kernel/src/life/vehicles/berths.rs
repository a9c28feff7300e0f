//! Cars that park and drive off near an observer. A *berth* is a parking slot with a stub that is pulling in,
//! parked, or waiting for its driver. A stub and a parked car are swapped only while unseen.

use glam::{DVec3, Vec3Swizzles};
use throng_derive::Persist;
use throng_layouts::Location;

use super::parking::Bay;
use super::riders::{AT_REST_MPS, Stage};
use super::{Fleet, drivers, living_row, seats};
use crate::base::random::Purpose;
use crate::behaviour::{Task, TaskKind, Urgency};
use crate::city::rules::Strip;
use crate::life::behaviour::Minds;
use crate::lifecycle::company;
use crate::lifecycle::retire::Retirer;
use crate::lifecycle::spawn::catalogue::Catalogue;
use crate::movement::driving;
use crate::movement::hosted::{self, Hosted};
use crate::movement::place::{self, Placement};
use crate::state::Context;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::{COMPANION, LOOK, LifecycleFlags, RoleFlags};
use crate::state::stubs::intent::Intent;

use crate::state::view::sight::level_facing;
use crate::state::view::{Transition, Watcher};
use crate::{Control, EventKind, Handle, Kind, Priority, Reason};

/// Berths use at most one part in this many of the limit on stubs off the lanes.
pub(super) const HOSTED_PART: u32 = 4;
/// Each observer looks for a car to park, and for one to drive off, once in this many rounds.
const LOOK_ROUNDS: u32 = 4;
/// Cars park within this distance of an observer that is slower than this speed, with up to this many berths per
/// observer.
const NEAR_M: f32 = 90.0;
const MAX_OBSERVER_MPS: f32 = 12.0;
const MAX_NEAR: usize = 4;
/// Maximum difference between the number of parked cars round an observer and the number that the seed gives.
const SLACK: i32 = 2;
/// The chance that a check makes a car park, if one can.
const PARKING_CHANCE: f32 = 0.15;
/// A driver picks a slot from this far before it.
const PICKING_M: std::ops::Range<f32> = 14.0..48.0;
/// A car stopped this close to the centre of its slot is in the slot.
const ARRIVAL_TOLERANCE_M: f64 = 0.6;
/// The time limit for pulling in, the minimum time parked, and the time limit for waiting for a driver.
const PULLING_IN_SECONDS: f32 = 60.0;
const RESTING_SECONDS: f32 = 45.0;
const WAITING_SECONDS: f32 = 90.0;
/// A car waits this long for a driver to come out of a door, and then takes any pedestrian within this distance.
const DOOR_SECONDS: f32 = 15.0;
const DRIVER_M: f32 = 40.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
enum Step {
    PullingIn,
    Emptying,
    Resting,
    /// The car is due to drive off, and is looking for a driver.
    Wanted,
    Awaiting,
    PullingOut,
}

#[derive(Clone, Copy, Debug, Persist)]
pub(super) struct Berth {
    bay: Bay,
    stub: Handle,
    /// The person who is walking to the car, or has just got out.
    driver: Handle,
    step: Step,
    /// The time spent in the current `step`.
    seconds: f32,
}

impl Berth {
    pub fn awaits(&self, person: Handle) -> bool {
        (self.step, self.driver) == (Step::Awaiting, person)
    }

    fn go_to(&mut self, step: Step) {
        (self.step, self.seconds) = (step, 0.0);
    }

    pub fn is_sound(&self, is_gone_or: impl Fn(Kind, Handle) -> bool) -> bool {
        is_gone_or(Kind::Vehicle, self.stub)
            && is_gone_or(Kind::Person, self.driver)
            && self.seconds >= 0.0
    }

    pub fn words(&self) -> [u64; 3] {
        [
            self.stub.to_bits(),
            self.driver.to_bits(),
            (self.step as u64) << 32 | u64::from(self.seconds.to_bits()),
        ]
    }
}

/// The state that parking cars use, besides the fleet.
pub(super) struct Kerbside<'a, 'b> {
    pub retirer: &'a mut Retirer<'b>,
    pub hosted: &'a mut Hosted,
    pub minds: &'a mut Minds,
    pub catalogue: &'a mut Catalogue,
}

/// Puts a car back under its driver's control, as ordinary traffic.
fn start_driving(context: &Context, stubs: &mut Stubs, at: Location) {
    stubs.lifecycle_mut(at).set_flag(LifecycleFlags::DRIVERLESS, false);
    stubs.set_intent(at, Intent::default());
    stubs.wake(at, context.clock.now());
}

impl Fleet {
    pub(super) fn tend_berths(&mut self, mut kerbside: Kerbside) {
        let context = kerbside.retirer.context;
        if !context.classes.are_own() || context.clock.step == 0 {
            return;
        }
        for index in (0..self.berths.len()).rev() {
            let mut berth = self.berths[index];
            berth.seconds += context.clock.dt();
            match self.tend_berth(&mut kerbside, &mut berth) {
                true => self.berths[index] = berth,
                false => _ = self.berths.remove(index),
            }
        }
        if context.clock.is_turn_of(8, 0) {
            self.parking.forget_far_changes(context);
        }
        let is_slow = |watcher: &Watcher| {
            watcher.spread_m == 0.0 && watcher.velocity.length() < MAX_OBSERVER_MPS
        };
        for (number, watcher) in context.view.ranging().filter(|it| is_slow(it.1)) {
            let has_room = self.berths.len()
                < (context.config.limits.hosted / HOSTED_PART) as usize
                && kerbside.hosted.len() < context.config.limits.hosted as usize / 2;
            // During a fill any parked car can become a stub, so this is the chance for the cars in view.
            let is_due = context.clock.is_turn_of(LOOK_ROUNDS, number as u32) || watcher.is_blind;
            if is_due && has_room && context.may_spawn() && self.parking.may_change() {
                self.turn_over(&mut kerbside, (number, watcher));
            }
        }
    }

    /// Makes a car near an observer park, or prepares one to drive off, whichever maintains the fraction of filled
    /// slots.
    fn turn_over(&mut self, kerbside: &mut Kerbside, (number, watcher): (usize, &Watcher)) {
        let (context, stubs) = (kerbside.retirer.context, &*kerbside.retirer.traffic.stubs);
        let is_near = |berth: &&mut Berth| {
            let point =
                stubs.find(berth.stub).map(|at| stubs.position(at, context.clock.now()).as_vec3());
            point.is_some_and(|point| watcher.level_distance_squared(point) < 4.0 * NEAR_M * NEAR_M)
        };
        let (mut near, mut leaving, mut rested) = (0, 0, None);
        for berth in self.berths.iter_mut().filter(is_near) {
            near += 1;
            leaving +=
                i32::from(matches!(berth.step, Step::Wanted | Step::Awaiting | Step::PullingOut));
            if berth.step == Step::Resting
                && berth.seconds > RESTING_SECONDS
                && self.parking.is_open_ahead(context, berth.bay)
            {
                rested = Some(berth);
            }
        }
        let surplus = self.parking.surplus_near(context, watcher) - leaving;

        let draw = context.draw(Purpose::Parking, number as u64, context.clock.frame);
        if let Some(berth) = rested.filter(|_| surplus > -SLACK) {
            return berth.go_to(Step::Wanted);
        }
        let is_car_spare =
            surplus > 0 || (surplus > -SLACK && draw.then(1).unit() < PARKING_CHANCE / 4.0);
        let is_done = near >= MAX_NEAR
            || (is_car_spare && leaving == 0 && self.wake_parked_car(kerbside, watcher));
        if !is_done && surplus < SLACK && draw.unit() < PARKING_CHANCE {
            self.start_parking(kerbside, watcher);
        }
    }

    fn start_parking(&mut self, kerbside: &mut Kerbside, watcher: &Watcher) {
        let Retirer { context, traffic, .. } = kerbside.retirer;
        for record in
            self.records.iter().filter(|record| record.seats & 1 != 0 && record.distance_m < NEAR_M)
        {
            let (stub, stubs) = (record.vehicle.stub, &*traffic.stubs);
            let Some(at) = living_row(stubs, stub).map(|row| Kind::Vehicle.at(row)) else {
                continue;
            };
            let (lifecycle, look) = (stubs.lifecycle(at), stubs.table_at(at)[LOOK][at.row()]);
            let is_free = context.classes.of(look).parks
                && lifecycle.is_expendable()
                && !lifecycle.is(RoleFlags::TOUCHED)
                && !lifecycle.has(LifecycleFlags::DRIVERLESS)
                && *stubs.intent(at) == Intent::default()
                && record.vehicle.flags.is_empty()
                && watcher
                    .level_distance_squared(stubs.position(at, context.clock.now()).as_vec3())
                    < NEAR_M * NEAR_M;
            let Some(lane) = stubs.lane(at).filter(|_| is_free) else { continue };
            let offset_m = stubs.lane_offset_m(context, Kind::Vehicle, at.row());
            let right_m =
                Strip::right_m(context.city.profile(lane).width_m, context.city.keep_left);
            let is_unobstructed =
                |bay: &Bay| {
                    let place = DVec3::from(bay.car(context, look).0.position);
                    let cell = context.city.cell_index(lane.cell());
                    context.view.bodies.near(cell).all(|solid| {
                        solid.position.distance(place) > f64::from(10.0 + solid.half_m.x)
                    })
                };
            let mut bays = (self.parking.free_bays(context, lane))
                .filter(|bay| PICKING_M.contains(&(bay.offset_m() - offset_m)))
                .filter(is_unobstructed);
            let bay = bays.find(|bay| {
                driving::pull_into_slot(context, traffic, at.row(), [bay.offset_m(), right_m])
            });
            drop(bays);
            if let Some(bay) = bay {
                drivers::abandon(context, traffic.stubs, at);
                traffic.stubs.set_priority(at, Priority::Community);
                self.parking.hold(context, bay);
                return self.berths.push(Berth {
                    bay,
                    stub,
                    driver: Handle::NULL,
                    step: Step::PullingIn,
                    seconds: 0.0,
                });
            }
        }
    }

    /// Turns an unseen parked car into a stub, preferring one ahead of the observer. Returns whether it did.
    fn wake_parked_car(&mut self, kerbside: &mut Kerbside, watcher: &Watcher) -> bool {
        let Retirer { context, traffic, report, .. } = kerbside.retirer;
        let ahead = watcher.sight.eye.xy() + level_facing(&watcher.observer) * (NEAR_M / 3.0);
        let placed = |bay: Bay, look: u16| {
            let on_lane =
                Placement::on_lane(context, Kind::Vehicle, bay.lane(), bay.offset_m(), look);
            let position = DVec3::from(bay.car(context, look).0.position);
            Placement {
                point: (position - context.city.cells[on_lane.cell].origin).as_vec3(),
                speed_mps: 0.0,
                ..on_lane
            }
        };
        let cars = self.parking.settled_cars().map(|(bay, car)| {
            (DVec3::from(car.position).xy().as_vec2().distance(ahead), bay, *car)
        });
        let ready = cars.filter(|&(distance_m, bay, car)| {
            distance_m < NEAR_M
                && self.parking.is_open_ahead(context, bay)
                && matches!(
                    context.departure(&placed(bay, car.look).spot(context)),
                    Transition::Instant(_)
                )
        });
        let has_budget = traffic.stubs.living.vehicles < context.stub_allowance(Kind::Vehicle)
            && report.has_room(1);
        let Some((_, bay, car)) = ready.min_by(|a, b| a.0.total_cmp(&b.0)).filter(|_| has_budget)
        else {
            return false;
        };
        let placement = placed(bay, car.look);
        let Some(row) =
            kerbside.catalogue.new_background(context, traffic.stubs, report, &placement)
        else {
            return false;
        };
        let (at, stub) = (Kind::Vehicle.at(row), traffic.stubs.handle(Kind::Vehicle.at(row)));
        let lifecycle = traffic.stubs.lifecycle_mut(at);
        lifecycle.set_priority(Priority::Community);
        lifecycle.set_flag(LifecycleFlags::DRIVERLESS, true);
        seats::set_aboard(traffic.stubs.table_mut(Kind::Vehicle), row, 0);
        place::create(context, traffic, report, row, &placement, false);
        traffic.streets.enter(placement.cell, placement.fragment, Kind::Vehicle);
        hosted::adopt(
            context,
            traffic,
            kerbside.hosted,
            stub,
            car.position.into(),
            Some(car.heading),
        );
        self.parking.hold(context, bay);
        self.berths.push(Berth {
            bay,
            stub,
            driver: Handle::NULL,
            step: Step::Wanted,
            seconds: 0.0,
        });
        true
    }

    /// Returns whether the berth is still needed.
    fn tend_berth(&mut self, kerbside: &mut Kerbside, berth: &mut Berth) -> bool {
        let Retirer { context, traffic, report, .. } = kerbside.retirer;
        let (context, now) = (*context, context.clock.now());
        let at = living_row(traffic.stubs, berth.stub).map(|row| Kind::Vehicle.at(row));
        let is_own = |&at: &Location| {
            let (lifecycle, cell) =
                (traffic.stubs.lifecycle(at), context.city.cell_index(berth.bay.lane().cell()));
            lifecycle.control() == Control::Throng
                && berth.bay.exists(&context.city)
                && traffic.streets.is_loaded(cell)
        };
        let Some(at) = at.filter(is_own) else { return self.end_berth(kerbside, berth) };
        let look = traffic.stubs.table_at(at)[LOOK][at.row()];
        let astray_m = traffic
            .stubs
            .position(at, now)
            .distance(berth.bay.car(context, look).0.position.into());
        let stands = traffic.stubs.speed_mps(at, now) < AT_REST_MPS / 10.0;
        let driver = self
            .riders
            .iter()
            .find(|it| (it.vehicle, it.seat) == (berth.stub, 0) && it.stage != Stage::Gone)
            .copied();
        match berth.step {
            Step::PullingIn
                if astray_m < ARRIVAL_TOLERANCE_M
                    && stands
                    && kerbside.hosted.check_room(&context.config.limits).is_ok() =>
            {
                traffic.stubs.stop(at, now);
                place::leave(context, traffic, Kind::Vehicle, at.row());
                hosted::take_up(context, traffic.stubs, kerbside.hosted, berth.stub);
                let riders = self
                    .riders
                    .iter_mut()
                    .filter(|it| it.vehicle == berth.stub && it.stage == Stage::Seated);
                let count = riders.map(|rider| rider.stage = Stage::Leaving).count();
                // Occupants who exist only as a count do not become stubs.
                seats::set_aboard(traffic.stubs.table_mut(Kind::Vehicle), at.row(), count as u8);
                berth.driver = driver.map_or(Handle::NULL, |it| it.stub);
                berth.go_to(Step::Emptying);
            }
            Step::PullingIn
                if berth.seconds > PULLING_IN_SECONDS || traffic.stubs.lane(at).is_none() =>
            {
                return self.end_berth(kerbside, berth);
            }
            Step::Emptying if self.occupants(berth.stub).next().is_none() => {
                if let Some(person) =
                    traffic.stubs.find(berth.driver).filter(|&it| !traffic.stubs.is_leaving(it))
                {
                    kerbside.minds.send_somewhere(
                        context,
                        traffic.streets,
                        traffic.stubs,
                        report,
                        person,
                    );
                }
                berth.go_to(Step::Resting);
            }
            Step::Emptying if berth.seconds > WAITING_SECONDS => {
                return self.end_berth(kerbside, berth);
            }
            Step::Wanted if berth.seconds < WAITING_SECONDS => {
                self.find_driver(kerbside, berth, at)
            }
            Step::Awaiting if driver.is_some_and(|it| it.stage == Stage::Seated) => {
                start_driving(context, traffic.stubs, at);
                berth.go_to(Step::PullingOut);
            }
            Step::Awaiting
                if driver.is_none()
                    && (berth.seconds > WAITING_SECONDS
                        || kerbside.minds.duty_status(berth.driver).0.is_none()) =>
            {
                kerbside.minds.end_duty(berth.driver, now);
                berth.go_to(Step::Resting);
            }
            Step::Wanted => berth.go_to(Step::Resting),
            Step::PullingOut
                if astray_m > f64::from(Strip::SLOT_M) || berth.seconds > WAITING_SECONDS =>
            {
                return self.end_berth(kerbside, berth);
            }
            Step::Resting if context.clock.is_turn(berth.stub.slot()) => {
                return !self.leave_parked(kerbside, berth, at);
            }
            _ => {}
        }
        true
    }

    /// Sends a person to a car: one who has just come out of a door or, after a while, any nearby pedestrian.
    fn find_driver(&self, kerbside: &mut Kerbside, berth: &mut Berth, car: Location) {
        let Retirer { context, traffic, report, .. } = kerbside.retirer;
        let (stubs, now) = (&*traffic.stubs, context.clock.now());
        let cabin = seats::Cabin::of(context, stubs, car.row());
        // A person on the other side would have to cross the road to reach the door.
        let is_beside = |at: &Location| {
            let place = cabin.local(stubs.position(*at, now));
            cabin.is_kerbside(place) && place.y.abs() < 12.0 && place.length() < DRIVER_M
        };
        let doors =
            report.events.iter().filter(|event| matches!(event.kind, EventKind::CameOut { .. }));
        let from_door = doors.filter_map(|event| stubs.find(event.stub)).find(is_beside);
        let may_use_passer_by = (!context.config.buildings || berth.seconds > DOOR_SECONDS)
            && context.clock.is_turn(berth.stub.slot());
        let passer_by = || {
            let is_alone = |&row: &usize| {
                kerbside.minds.is_free(stubs, row)
                    && stubs.lifecycle(Kind::Person.at(row)).is_expendable()
                    && stubs.table(Kind::Person)[COMPANION][row] == 0
                    && company::leader_of(stubs, row).is_none()
            };
            let near = stubs
                .people_near(context, cabin.position, DRIVER_M)
                .map(|(row, _)| row)
                .filter(is_alone);
            let is_coming = |at: &Location| {
                stubs
                    .facing(*at, now)
                    .dot((cabin.position - stubs.position(*at, now)).xy().as_vec2())
                    > 5.0
            };
            near.map(|row| Kind::Person.at(row))
                .filter(is_beside)
                .filter(is_coming)
                .min_by_key(|&at| stubs.handle(at))
        };
        let person = from_door
            .or_else(|| may_use_passer_by.then(passer_by).flatten())
            .map(|at| stubs.handle(at));
        if let Some(person) =
            person.filter(|&it| kerbside.minds.duty_status(it).0.is_none() && report.has_room(1))
        {
            let task = Task::new(TaskKind::GetIn(berth.stub)).lasting(WAITING_SECONDS);
            kerbside.minds.give_duty(context, stubs, report, person, (task, Urgency::Habit));
            berth.driver = person;
            berth.go_to(Step::Awaiting);
        }
    }

    /// Turns a resting stub into a parked car, if no observer would see the swap. Returns whether it did.
    fn leave_parked(&mut self, kerbside: &mut Kerbside, berth: &Berth, at: Location) -> bool {
        let (context, stubs) = (kerbside.retirer.context, &*kerbside.retirer.traffic.stubs);
        let (lifecycle, look) = (stubs.lifecycle(at), stubs.table_at(at)[LOOK][at.row()]);
        if lifecycle.has(LifecycleFlags::PINNED)
            || lifecycle.is_savable()
            || lifecycle.priority() > Priority::Community
        {
            return !self.end_berth(kerbside, berth);
        }
        let transition = context.departure(&stubs.spot(context, Kind::Vehicle, at.row()));
        let has_left = matches!(transition, Transition::Instant(_))
            && kerbside.retirer.retire(at, Reason::Arrived, transition);
        if has_left {
            self.parking.release(context, berth.bay, Some(look));
        }
        has_left
    }

    /// Releases a slot, and leaves the stub to whatever controls it. Always returns false.
    fn end_berth(&mut self, kerbside: &mut Kerbside, berth: &Berth) -> bool {
        let Retirer { context, traffic, .. } = kerbside.retirer;
        self.parking.release(context, berth.bay, None);
        if let Some(at) = living_row(traffic.stubs, berth.stub).map(|row| Kind::Vehicle.at(row)) {
            if traffic.stubs.lifecycle(at).priority() == Priority::Community {
                traffic.stubs.set_priority(at, Priority::Background);
            }
            if self
                .riders
                .iter()
                .any(|it| (it.vehicle, it.seat, it.stage) == (berth.stub, 0, Stage::Seated))
            {
                start_driving(context, traffic.stubs, at);
            }
        }
        false
    }
}
