//! Adds, steers and removes a replica's stubs and parked cars.

use glam::{DVec3, Vec3};
use throng_layouts::Location;

use super::Replica;
use super::facts::{Details, Happening, Identity, Leg, OnLine, Pose};
use crate::base::api::event::EventKind;
use crate::base::clock::ticks;
use crate::base::config::MAX_ARCHETYPES;
use crate::base::fade::Fade;
use crate::city::{CellId, City, FragmentId};
use crate::life::vehicles::{Fleet, Parking};
use crate::movement::place::{self, Placement};
use crate::movement::sections;
use crate::state::stubs::columns::{IDENTITY, LOOK, LifecycleFlags};
use crate::state::stubs::course::Way;
use crate::state::stubs::kind_at;
use crate::state::view::{PopException, Spot, Transition};
use crate::world::traffic;
use crate::{Activity, Control, Handle, Kind, Reason, StubId, World};

/// A stub that the host moves may be this far from a lane.
const FAR_M: f64 = 1000.0;

/// A copy is counted on the first fragment of its kind in its cell, or in a nearby cell. An
/// occupant uses a vehicle fragment.
fn fragment_for(city: &City, kind: Kind, position: DVec3) -> Option<FragmentId> {
    let first_of = |id: CellId| {
        let cell = &city.cells[city.find_cell(id)?];
        Some(FragmentId::new(cell.id, cell.fragments_of(kind).next()?))
    };
    first_of(CellId::at(position.x, position.y)).or_else(|| {
        let within = |radius_m| {
            city.cells_within(position.truncate(), radius_m).find_map(|(_, cell)| first_of(cell.id))
        };
        within(0.0).or_else(|| within(FAR_M))
    })
}

fn turns(radians: f32) -> u16 {
    (radians * (65_536.0 / std::f32::consts::TAU)) as i64 as u16
}

impl Replica<'_> {
    /// Adds a copy at rest. Returns `None` if it must wait for room, or until it would not pop. If
    /// it `is_forced`, it may pop. It may be placed slightly off `pose`, if it replaces a parked
    /// car.
    pub fn add(
        &mut self,
        (kind, who): (Kind, &Identity),
        mut pose: Pose,
        speed_mps: f32,
        vehicle: Option<Handle>,
        is_forced: bool,
    ) -> Option<Handle> {
        if let Some(known) = self.0.stubs.handle_of_id(who.id) {
            return self.keep(known, kind);
        }
        let World { context, stubs, fleet, report, .. } = &mut *self.0;
        let mover = if vehicle.is_some() { Kind::Vehicle } else { kind };
        let fragment = fragment_for(&context.city, mover, pose.position)?;
        let table = stubs.table(kind);
        let has_room = table.len() < table.capacity()
            && report.has_room(2)
            && (vehicle.is_none() || fleet.has_room_for_rider(context));
        has_room.then_some(())?;
        let mut placement =
            Placement { kind, ..Placement::new(context, Kind::Person, fragment, 0.0, who.look) };
        let point = pose.position.as_vec3();
        let spot = Spot { kind: mover, point, is_occluded: false, ..placement.spot(context) };
        let twin = (kind == Kind::Vehicle)
            .then(|| fleet.parking.take_twin(who.look, pose.position))
            .flatten();
        let transition = match context.arrival_of_copy(&spot, speed_mps) {
            _ if twin.is_some() => Transition::Instant(None),
            Transition::Wait if is_forced => Transition::Instant(Some(PopException::Forced)),
            Transition::Wait => return None,
            transition => transition,
        };
        let (stub, at) = stubs.create([kind as usize; 2], context)?;
        placement.arrive_by(transition, context, report);
        if let Some((car, fade)) = twin {
            pose = Pose { position: car.position.into(), heading: turns(car.heading) };
            placement.fade = if fade.is_out() {
                context.ramp.turned(fade, Fade::IN, context.clock.beat())
            } else {
                fade
            };
        }
        let place = stubs.fixed_index(who.id).unwrap_or_else(|place| place);
        stubs.fixed.insert(place, (who.id, stub));
        stubs.table_at_mut(at)[IDENTITY][at.row()].id = who.id;
        let lifecycle = stubs.lifecycle_mut(at);
        lifecycle.archetype = who.archetype % MAX_ARCHETYPES as u16;
        let (world, row) = (&mut *self.0, at.row());
        place::create(
            &world.context,
            &mut traffic!(world),
            &mut world.report,
            row,
            &placement,
            false,
        );
        world.streets.enter(placement.cell, fragment, kind);
        world.stubs.set_way(at, Way::Held);
        world.stubs.set_free_course(
            at,
            pose.position,
            Vec3::ZERO,
            world.context.clock.now(),
            pose.heading,
        );
        if kind == Kind::Vehicle {
            sections::couple(&world.context, &mut traffic!(world), at.row());
        }
        self.set_vehicle(stub, vehicle);
        Some(stub)
    }

    /// Cancels the despawn of a copy that is waiting to despawn. A copy that is already fading must
    /// finish despawning first.
    fn keep(&mut self, stub: Handle, kind: Kind) -> Option<Handle> {
        let at = self.find(stub).filter(|&at| kind_at(at) == Some(kind))?;
        let lifecycle = self.0.stubs.lifecycle_mut(at);
        lifecycle.despawn_request().filter(|_| !lifecycle.has(LifecycleFlags::FORCED_OUT))?;
        lifecycle.set_despawn_request(None);
        Some(stub)
    }

    /// Despawns a copy as soon as that causes no pop. If it `is_forced`, it may pop.
    pub fn remove(&mut self, stub: Handle, reason: Reason, is_forced: bool) {
        let Some(at) = self.find(stub) else { return };
        let World { context, stubs, .. } = &mut *self.0;
        let (spot, now) = (stubs.spot(context, stubs.kind(at), at.row()), context.clock.now());
        let is_forced = is_forced
            && context.transition_of_copy(&spot, stubs.speed_mps(at, now)) == Transition::Wait;
        stubs.lifecycle_mut(at).set_control(Control::Throng);
        stubs.request_despawn(at, reason, is_forced, now);
    }

    /// A copy's pose after `seconds`, if it still exists.
    #[inline]
    pub fn pose(&self, stub: Handle, seconds: f32) -> Option<Pose> {
        let (stubs, time) =
            (&self.0.stubs, self.0.context.clock.now().wrapping_add(ticks(seconds)));
        let (kind, slot) = stubs.slot_at(stubs.find(stub)?);
        Some(Pose {
            position: stubs.position_in(kind, slot, time),
            heading: stubs.tiles[kind].block(slot.block()).heading(slot.row(), time),
        })
    }

    /// Starts a copy on a leg from `start`. That must be its current pose, unless it [may
    /// jump](Self::may_jump).
    #[inline]
    pub fn steer(&mut self, stub: Handle, start: Pose, leg: &Leg) {
        let Some(at) = self.0.stubs.find(stub) else { return };
        self.follow_cell(at, start.position);
        let (stubs, now) = (&mut self.0.stubs, self.0.context.clock.now());
        let (way, [from_mps, to_mps]) =
            ((leg.end.position - start.position).as_vec3(), leg.speeds_mps);
        stubs.set_free_course(at, start.position, way / leg.seconds, now, start.heading);
        stubs.turn_towards(at, leg.end.heading, leg.seconds);
        let ((kind, slot), driven_m) = (stubs.slot_at(at), 0.5 * (from_mps + to_mps) * leg.seconds);
        let tiles = &mut stubs.tiles[kind];
        let (courses, statuses, row) =
            (&mut tiles.courses[slot.block()], &mut tiles.statuses[slot.block()], slot.row());
        // A vehicle's speed also moves it, so a stopped vehicle whose position is corrected shows a
        // small speed.
        if kind == Kind::Person {
            courses.speed_mps[row] = from_mps;
        } else if driven_m > 0.25 * way.length() {
            (courses.dx[row], courses.dy[row], courses.dz[row]) = (way / driven_m).into();
            let acceleration_mps2 = (to_mps - from_mps) / leg.seconds;
            (courses.speed_mps[row], statuses.acceleration_mps2[row]) =
                (from_mps, acceleration_mps2);
            if acceleration_mps2 < 0.0 {
                statuses.duration_seconds[row] =
                    statuses.duration_seconds[row].min(from_mps / -acceleration_mps2);
            }
        }
    }

    /// Whether a copy can be teleported, because neither position is seen.
    pub fn may_jump(&self, stub: Handle, to: DVec3) -> bool {
        let World { context, stubs, .. } = &*self.0;
        stubs.find(stub).is_some_and(|at| {
            let mut here = stubs.spot(context, stubs.kind(at), at.row());
            // It may have been seen in the last frame, a stride further back.
            here.overhang_m +=
                stubs.velocity(at, context.clock.now()).length() * context.clock.dt();
            let cell = context.city.find_cell(CellId::at(to.x, to.y)).unwrap_or(here.cell);
            [here, Spot { cell, point: to.as_vec3(), ..here }]
                .iter()
                .all(|spot| matches!(context.departure(spot), Transition::Instant(_)))
        })
    }

    /// Moves a copy's ledger count and its storage to the cell that it has entered.
    #[inline]
    pub(super) fn follow_cell(&mut self, at: Location, position: DVec3) {
        let World { context, stubs, streets, .. } = &mut *self.0;
        let (last, kind) = (stubs.fragment(at), stubs.kind(at));
        if last.cell() == CellId::at(position.x, position.y) {
            return;
        }
        let (lifecycle, is_riding) =
            (stubs.lifecycle(at), stubs.lifecycle(at).has(LifecycleFlags::RIDING));
        let next =
            fragment_for(&context.city, if is_riding { Kind::Vehicle } else { kind }, position);
        let Some(next) = next.filter(|&it| it != last) else { return };
        if lifecycle.retired().is_none() && !is_riding {
            streets.leave(context.city.cell_index(last.cell()), last, kind);
            streets.enter(context.city.cell_index(next.cell()), next, kind);
        }
        stubs.set_fragment(context, at, next);
    }

    /// Sets which vehicle a person is in, if any. If there is no room for another occupant, the
    /// person is in none.
    pub fn set_vehicle(&mut self, stub: Handle, vehicle: Option<Handle>) {
        let Some(at) = self.find(stub).filter(|&at| kind_at(at) == Some(Kind::Person)) else {
            return;
        };
        let World { context, stubs, streets, fleet, report, .. } = &mut *self.0;
        let was_riding = stubs.lifecycle(at).has(LifecycleFlags::RIDING);
        let vehicle = vehicle.filter(|_| stubs.lifecycle(at).control() == Control::Throng);
        if !was_riding && vehicle.is_none() {
            return;
        }
        if was_riding && vehicle.is_none() {
            let position = stubs.position(at, context.clock.now());
            let Some(footway) = fragment_for(&context.city, Kind::Person, position) else { return };
            stubs.set_fragment(context, at, footway);
        }
        let vehicle =
            fleet.set_vehicle_of_copy(context, stub, vehicle).then_some(vehicle).flatten();
        let (fragment, cell) =
            (stubs.fragment(at), context.city.cell_index(stubs.fragment(at).cell()));
        // Occupants are counted neither in the ledgers nor as living.
        stubs.count(Kind::Person, at.row(), false);
        stubs.lifecycle_mut(at).set_flag(LifecycleFlags::RIDING, vehicle.is_some());
        stubs.count(Kind::Person, at.row(), true);
        match (was_riding, vehicle) {
            (true, None) => streets.enter(cell, fragment, Kind::Person),
            (false, Some(vehicle)) => {
                streets.leave(cell, fragment, Kind::Person);
                if report.has_room(1) {
                    report.emit(stubs.subject(at), EventKind::GotIn { vehicle });
                }
            }
            _ => {}
        }
    }

    /// Sets a copy's activity.
    #[inline]
    pub fn set_activity(&mut self, stub: Handle, activity: Activity) {
        self.0.stubs.find(stub).into_iter().for_each(|at| self.0.stubs.set_activity(at, activity));
    }

    /// Sets a copy's details. Returns false if the call must be retried, because its line's dot has
    /// yet to fade out.
    pub fn describe(&mut self, stub: Handle, details: &Details, line: OnLine) -> bool {
        let Some(at) = self.find(stub) else { return true };
        let World { context, stubs, .. } = &mut *self.0;
        if stubs.lifecycle(at).priority() != details.priority {
            stubs.set_priority(at, details.priority);
            stubs.wake(at, context.clock.now());
        }
        if stubs.kind(at) != Kind::Vehicle {
            return true;
        }
        Fleet::describe_copy(stubs, at.row(), details.lights, details.occupants);
        let (old, beat) = (stubs.runs.index_of(stub), context.clock.beat());
        let new =
            Some(line.run as usize).filter(|&it| details.is_on_line && it < stubs.runs.all.len());
        if let Some(index) = old.filter(|_| old != new) {
            stubs.runs.all[index].is_over = true;
            stubs.runs.set_stub(index, Handle::NULL);
        }
        let Some(index) = new.filter(|_| old != new) else { return true };
        let (look, archetype) = (stubs.table_at(at)[LOOK][at.row()], stubs.lifecycle(at).archetype);
        let run = &mut stubs.runs.all[index];
        if !run.is_hidden(beat) {
            if !run.fade.is_out() {
                run.fade = context.ramp.turned(run.fade, Fade::OUT, beat);
            }
            return false;
        }
        (run.trip, run.look, run.archetype, run.is_over, run.is_remote) =
            (line.trip, look, archetype, false, false);
        (run.segment.start_m, run.segment.seconds) = (line.metres as f32, [0.0; 2]);
        stubs.runs.set_stub(index, stub);
        true
    }

    /// Adds an event to the frame. Returns false if its stub has not spawned yet, or there is no
    /// room for the event.
    pub fn tell(&mut self, happening: &Happening) -> bool {
        let world = &mut *self.0;
        let at = world.stubs.handle_of_id(happening.stub).and_then(|stub| world.stubs.find(stub));
        let Some(at) = at.filter(|_| world.report.has_room(1)) else { return false };
        world.report.emit(world.stubs.subject(at), happening.event(world));
        true
    }

    /// The copy with an id, unless it is despawning.
    pub fn handle_of(&self, id: StubId) -> Option<Handle> {
        let stub = self.0.stubs.handle_of_id(id)?;
        self.find(stub)
            .filter(|&at| self.0.stubs.lifecycle(at).despawn_request().is_none())
            .map(|_| stub)
    }

    /// Adds a parked car, or returns false if it must wait. A copy that has come to rest in the
    /// car's slot despawns at once.
    pub fn park(&mut self, id: u64, look: u16) -> bool {
        let World { context, stubs, fleet, report, .. } = &mut *self.0;
        let Some(car) = Parking::car_with_look(context, id, look) else { return false };
        let (now, looks) = (context.clock.now(), &stubs.table(Kind::Vehicle)[LOOK]);
        let mut alike =
            (0..looks.len()).filter(|&row| looks[row] == look).map(|row| Kind::Vehicle.at(row));
        let twin = alike.find(|&at| {
            stubs.lifecycle(at).retired().is_none()
                && Parking::is_twin(&car, look, stubs.position(at, now))
        });
        if let Some(at) = twin {
            // The copy must be despawning, and have caught up with the position where it came to
            // rest.
            let is_there = stubs.position(at, now).distance(car.position.into()) < 0.5;
            if stubs.lifecycle(at).despawn_request().is_none() || !is_there {
                return false;
            }
        }
        let is_added = fleet.parking.add_copy(context, report, &car, twin.is_some());
        if let Some(at) = twin.filter(|_| is_added) {
            let world = &mut *self.0;
            crate::world::retirer!(world).retire(at, Reason::Arrived, Transition::Instant(None));
        }
        is_added
    }

    /// Removes a parked car, or returns false if it must wait.
    pub fn unpark(&mut self, id: u64) -> bool {
        let World { context, fleet, report, .. } = &mut *self.0;
        fleet.parking.remove_copy(context, report, id)
    }
}
