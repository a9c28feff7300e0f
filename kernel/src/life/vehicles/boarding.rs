//! Getting in and out: at a bus stop, by a task, and by the host's command. People go one at a time, and walk all
//! the way between the footway and their seat.

use glam::Vec3;
use throng_layouts::Location;

use super::riders::{AT_REST_MPS, Rider, STEPPING_MPS, Stage};
use super::seats::Cabin;
use super::{Fleet, Record, Seating, living_row, seats};
use crate::base::clock::{seconds, ticks_between};
use crate::base::random::Purpose;
use crate::city::WorkPointKind;
use crate::life::behaviour::{Minds, Task, TaskKind, TaskState, Urgency};
use crate::lifecycle::company::leave_party;
use crate::movement::hosted::Hosted;
use crate::movement::{Traffic, hosted, place};
use crate::state::Context;
use crate::state::report::Report;
use crate::state::stubs::columns::{LIFECYCLE, LOOK, LifecycleFlags, RoleFlags};
use crate::state::stubs::{Stubs, kind_at};
use crate::state::tokens::Tokens;
use crate::{Activity, Control, EventKind, Handle, Kind};

/// The interval between two people using a door.
const DOOR_SECONDS: f32 = 0.8;
/// Maximum number of people who leave a bus at one stop.
const MAX_ALIGHTING: f32 = 3.0;
/// People who wait this close to a bus's entrance board it, if they can get in with this much time to spare.
const BOARDING_M: f32 = 15.0;
const SPARE_SECONDS: f32 = 1.0;
/// People get in or out only if the bus is this close to an observer. Further away, it would not be visible.
const CALLING_M: f32 = 150.0;
/// People get in or out of a transit line's vehicle only if a footway is this close to its entrance.
const KERB_M: f64 = 5.0;
/// How long a unit's crew confronts a target that does not leave.
const CONFRONTING_SECONDS: f32 = 120.0;

impl Record {
    /// A passenger never takes the driver's seat.
    fn has_free_seat(&self, cabin: &Cabin, aboard: u8) -> bool {
        aboard + self.corpses + u8::from(self.seats & 1 == 0) < cabin.seats()
            && ((self.seats | 1).trailing_ones() as u8) < cabin.seats()
    }
}

impl Fleet {
    pub(super) fn serve_doors(
        &mut self,
        seating: &mut Seating,
        hosted: &mut Hosted,
        tokens: &mut Tokens,
        minds: &mut Minds,
    ) {
        let clock = &seating.context.clock;

        for index in (0..self.records.len()).filter(|_| clock.step > 0) {
            let record = &mut self.records[index];
            if (record.leaving, record.calls_until, record.is_robbed) == (0, None, false) {
                continue;
            }
            if record.is_robbed {
                self.drag_driver(seating, index);
                continue;
            }
            let Some(row) = living_row(seating.traffic.stubs, record.vehicle.stub) else {
                continue;
            };
            let speed_mps =
                seating.traffic.stubs.speed_mps(Kind::Vehicle.at(row), seating.context.clock.now());
            if record.calls_until.is_some_and(|until| clock.has_passed(until)) {
                record.calls_until = None;
                record.leaving *= u8::from(record.is_ordered_out);
            }
            let waits = ticks_between(clock.now(), record.door_free_at);
            if speed_mps > AT_REST_MPS || (0.0..DOOR_SECONDS).contains(&seconds(waits - 1)) {
                continue;
            }
            record.door_free_at = clock.after(DOOR_SECONDS);
            if record.leaving > 0 {
                self.let_one_out(seating, hosted, minds, index, row);
            }
            self.let_one_in(seating, tokens, minds, index, row);
        }
    }

    /// Starts boarding for the buses that reached a stop in this step.
    pub(super) fn begin_calls(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        halted_buses: &mut Vec<Handle>,
    ) {
        while let Some(bus) = halted_buses.pop() {
            let is_near = living_row(stubs, bus).is_some_and(|row| {
                let spot = stubs.spot(context, Kind::Vehicle, row);
                context.view.watching(spot.cell).any(|(_, watcher)| {
                    watcher.level_distance_squared(spot.point) < CALLING_M * CALLING_M
                })
            });
            // In the middle of a road, passengers would step out into the traffic.
            let has_kerb = || {
                living_row(stubs, bus).is_some_and(|row| {
                    let cabin = Cabin::of(context, stubs, row);
                    context
                        .city
                        .nearest_lane(cabin.world(cabin.entrance()).into(), Kind::Person, KERB_M)
                        .is_some()
                })
            };
            if is_near
                && (stubs.runs.of(bus).is_none() || has_kerb())
                && let Some(record) = self.find_or_add(bus, context.clock.now())
            {
                let draw = context.draw(Purpose::Occupants, bus.to_bits(), context.clock.elapsed);
                record.calls_until =
                    Some(context.clock.after(context.config.driving.bus_stop_seconds));
                if record.leaving == 0 {
                    (record.leaving, record.is_ordered_out) =
                        (1 + (draw.unit() * MAX_ALIGHTING) as u8, false);
                }
            }
        }
    }

    fn drag_driver(&mut self, seating: &mut Seating, index: usize) {
        let (vehicle, stubs) = (self.records[index].vehicle.stub, &*seating.traffic.stubs);
        let has_driver = living_row(stubs, vehicle).is_some_and(|row| {
            !stubs.lifecycle(Kind::Vehicle.at(row)).has(LifecycleFlags::DRIVERLESS)
        });
        let driver = match self
            .riders
            .iter()
            .position(|it| (it.vehicle, it.seat) == (vehicle, 0) && it.stage != Stage::Gone)
        {
            _ if !has_driver => None,
            Some(place) => Some(&mut self.riders[place]),
            None => self.seat(seating, index, 0, true),
        };
        let is_done = !has_driver || driver.is_some();
        driver.into_iter().for_each(|driver| driver.stage = Stage::Dragged);
        self.records[index].is_robbed = !is_done;
    }

    /// Sends one passenger to the door, or the driver last of all. When the driver leaves, the host gets control of
    /// the vehicle, unless the driver is part of a unit's crew.
    fn let_one_out(
        &mut self,
        seating: &mut Seating,
        hosted: &mut Hosted,
        minds: &mut Minds,
        index: usize,
        row: usize,
    ) {
        let (context, record) = (seating.context, self.records[index]);
        let vehicle = record.vehicle.stub;
        let own = || self.riders.iter().enumerate().filter(|(_, rider)| rider.vehicle == vehicle);
        let going = own().filter(|(_, rider)| rider.is_on_way_out()).count() as u8;
        let aboard = seats::aboard(context, seating.traffic.stubs.table(Kind::Vehicle), row);
        let has_driver =
            !seating.traffic.stubs.lifecycle(Kind::Vehicle.at(row)).has(LifecycleFlags::DRIVERLESS);
        let is_driver = has_driver && aboard <= going + 1;
        if aboard <= going || (is_driver && !record.is_ordered_out) {
            self.records[index].leaving = 0;
            return;
        }
        let seated =
            own().filter(|(_, it)| it.stage == Stage::Seated && (it.seat > 0 || is_driver));
        // People who have just boarded are last in the list.
        let first = seated.map(|(place, _)| place).next();
        let counted_only = aboard.saturating_sub(record.seats.count_ones() as u8 - record.corpses);
        let free = (record.seats | u64::from(!is_driver)).trailing_ones() as u8;
        let has_counted_only =
            counted_only > u8::from(has_driver && !is_driver && record.seats & 1 == 0);
        let has_budget = self.living_riders() < context.budgets.occupants as usize;
        if is_driver
            && !record.is_dismounting
            && hosted::set_control(context, &mut seating.traffic, hosted, vehicle, Control::Host)
                .is_err()
        {
            return;
        }
        let rider = match first {
            Some(place) => Some(&mut self.riders[place]),
            None if has_counted_only && (has_budget || record.is_ordered_out) => {
                self.seat(seating, index, free, record.is_ordered_out)
            }
            None => None,
        };
        if let Some(rider) = rider {
            rider.stage = Stage::Leaving;
            let quarry = minds
                .duty_status(vehicle)
                .0
                .map(|duty| duty.target)
                .filter(|it| record.is_dismounting && it.is_some());
            if let Some(quarry) = quarry.filter(|_| seating.report.has_room(1)) {
                let task = Task::new(TaskKind::Confront).after(quarry).lasting(CONFRONTING_SECONDS);
                minds.give_duty(
                    context,
                    seating.traffic.stubs,
                    seating.report,
                    rider.stub,
                    (task, Urgency::Alarm),
                );
            }
            self.records[index].leaving -= 1;
        }
    }

    /// Makes the nearest person waiting at a bus's stop walk to its entrance.
    fn let_one_in(
        &mut self,
        seating: &mut Seating,
        tokens: &mut Tokens,
        minds: &mut Minds,
        index: usize,
        row: usize,
    ) {
        let Seating { context, traffic, report, .. } = &mut *seating;
        let (record, now) = (self.records[index], context.clock.now());
        let Some(until) = record.calls_until else { return };
        let stubs = &*traffic.stubs;
        let (buses, people) = (stubs.table(Kind::Vehicle), stubs.table(Kind::Person));
        let (cabin, aboard) = (Cabin::of(context, stubs, row), seats::aboard(context, buses, row));
        let seconds_left = seconds(ticks_between(now, until)) - SPARE_SECONDS;
        let reach_m = (seconds_left * STEPPING_MPS).min(BOARDING_M);
        if !record.has_free_seat(&cabin, aboard)
            || reach_m <= 0.0
            || self.living_riders() >= context.budgets.occupants as usize
            || !self.has_room_for_rider(context)
            || !report.has_room(2)
        {
            return;
        }
        let is_tram = context.classes.of(buses[LOOK][row]).mode == crate::Mode::Tram;
        let stop = if is_tram { WorkPointKind::TramStop } else { WorkPointKind::BusStop };
        let person = |row: usize| Kind::Person.at(row);
        let waits = |&row: &usize| {
            let place = tokens.place_of(stubs, person(row));
            let point = place.and_then(|(point, _)| context.city.work_point(point));
            let lifecycle = &people[LIFECYCLE][row];
            point.is_some_and(|point| point.kind == stop)
                && stubs.activity(person(row)) == Activity::Waiting
                && lifecycle.is_expendable()
                && (lifecycle.retired(), lifecycle.despawn_request()) == (None, None)
        };
        let near =
            stubs.slots_around(context, Kind::Person, cabin.world(cabin.entrance()), reach_m);
        let near = near.map(|(slot, _)| stubs.row_of(Kind::Person, slot)).filter(waits);
        let placed = near.map(|row| (row, stubs.position(person(row), now)));
        let way_m = |position| cabin.local(position).distance(cabin.entrance());
        let nearest = placed
            .filter(|&(_, at)| cabin.is_kerbside(cabin.local(at)) && way_m(at) < reach_m)
            .filter(|&(_, at)| (at.z - cabin.position.z).abs() < 2.0)
            .min_by_key(|&(row, at)| (way_m(at).to_bits(), people[LOOK][row], row));
        let Some((own, _)) = nearest else { return };
        minds.end_wait(stubs.handle(person(own)), now);
        self.board(seating, tokens, index, row, own);
    }

    /// Boards the people whose task has brought them to a vehicle's door. A full vehicle turns them away.
    pub(super) fn take_boarders(
        &mut self,
        seating: &mut Seating,
        hosted: &mut Hosted,
        tokens: &mut Tokens,
        minds: &mut Minds,
    ) {
        let (context, now) = (seating.context, seating.context.clock.now());
        while let Some((person, vehicle)) = minds.take_boarder() {
            let stubs = &*seating.traffic.stubs;
            let is_free = |&at: &Location| {
                let lifecycle = stubs.lifecycle(at);
                kind_at(at) == Some(Kind::Person)
                    && !stubs.is_leaving(at)
                    && lifecycle.control() == Control::Throng
                    && !lifecycle.has(LifecycleFlags::RIDING)
                    && !lifecycle.is(RoleFlags::DEAD)
            };
            let Some((at, row)) =
                stubs.find(person).filter(is_free).zip(living_row(stubs, vehicle))
            else {
                continue;
            };
            let (cabin, aboard) = (
                Cabin::of(context, stubs, row),
                seats::aboard(context, stubs.table(Kind::Vehicle), row),
            );
            if cabin.local(stubs.position(at, now)).length() > BOARDING_M
                || !self.has_room_for_rider(context)
                || !seating.report.has_room(2)
            {
                continue;
            }
            self.find_or_add(vehicle, now);
            let Ok(index) = self.find(vehicle) else { continue };
            let takes_wheel = self.berths.iter().any(|berth| berth.awaits(person));
            if !takes_wheel && !self.records[index].has_free_seat(&cabin, aboard) {
                minds.end_boarding(person, TaskState::Aborted, now);
                continue;
            }
            hosted.forget(person);
            self.board(seating, tokens, index, row, at.row());
        }
    }

    /// Turns the person in row `own` into a rider. The caller must have room for the rider and for two events.
    fn board(
        &mut self,
        seating: &mut Seating,
        tokens: &mut Tokens,
        index: usize,
        row: usize,
        own: usize,
    ) {
        let Seating { context, traffic, report, .. } = seating;
        let (stubs, record, person) =
            (&*traffic.stubs, self.records[index], |row: usize| Kind::Person.at(row));
        let (cabin, aboard) = (
            Cabin::of(context, stubs, row),
            seats::aboard(context, stubs.table(Kind::Vehicle), row),
        );
        let subject = stubs.subject(person(own));
        let (position, vehicle) =
            (stubs.position(person(own), context.clock.now()), record.vehicle.stub);
        leave_street(context, traffic, tokens, report, person(own));
        seats::set_aboard(traffic.stubs.table_mut(Kind::Vehicle), row, aboard + 1);
        report.emit(subject, EventKind::GotIn { vehicle });
        let takes_wheel = self.berths.iter().any(|berth| berth.awaits(subject.stub));
        let seat = (record.seats | u64::from(!takes_wheel)).trailing_ones() as u8;
        self.records[index].seats |= 1 << seat;
        self.riders.push(Rider {
            stub: subject.stub,
            vehicle,
            place: cabin.local(position),
            rise_m: (position.z - cabin.position.z) as f32,
            seat,
            stage: Stage::ToDoor,
            is_across: !cabin.is_bus && cabin.local(position).y * cabin.entrance().y < 0.0,
            is_coasting: false,
            slip: Vec3::ZERO,
        });
    }
}

/// Takes a person who gets into a vehicle off its lane, and out of the ledgers.
pub(super) fn leave_street(
    context: &Context,
    traffic: &mut Traffic,
    tokens: &mut Tokens,
    report: &mut Report,
    at: Location,
) {
    let fragment = traffic.stubs.fragment(at);
    tokens.release_place(context, traffic.streets, traffic.stubs, report, at);
    leave_party(context, traffic.stubs, at);
    place::leave(context, traffic, Kind::Person, at.row());
    traffic.streets.leave(context.city.cell_index(fragment.cell()), fragment, Kind::Person);
    traffic.stubs.count(Kind::Person, at.row(), false);
    traffic.stubs.lifecycle_mut(at).set_flag(LifecycleFlags::RIDING, true);
}
