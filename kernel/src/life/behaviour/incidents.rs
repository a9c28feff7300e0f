//! Stimuli that the world raises itself: horns, sirens, deaths, boardings and carjackings.

use glam::DVec3;
use throng_layouts::Location;

use super::mind::Mind;
use super::turn::TurnEffects;
use super::{
    Assignment, Cause, Minds, Stimulus, StimulusKind, Task, TaskKind, TaskState, Tree, Urgency,
    find_living,
};
use crate::movement::outline::direction_of;
use crate::state::Context;
use crate::state::report::Report;
use crate::state::stubs::Stubs;
use crate::{EventKind, Handle, PerKind};

pub(super) const MAX_AT_DOORS: usize = 64;
/// Stubs react to a siren within a circle that lies ahead of the vehicle.
const SIREN_AHEAD_M: f32 = 35.0;
const SIREN_RADIUS_M: f32 = 45.0;
/// How long a driver who is dragged out lies on the road.
const THROWN_SECONDS: f32 = 1.5;

impl Minds {
    /// Raises a stimulus for the kinds of stub that have a response to it. The stimulus is dropped if there is no
    /// room. Half of the room is reserved for the host.
    pub(super) fn raise(&mut self, context: &Context, stimulus: Stimulus) {
        let rows = || self.settings.responses.iter().filter(|row| row.stimulus == stimulus.kind);
        let audience = PerKind::from_fn(|kind| rows().any(|row| row.kind == kind));
        _ = self.perception.stimulate(
            stimulus,
            audience,
            self.settings.stimuli / 2,
            context.clock.elapsed,
        );
    }

    /// Gives a percept to a single stub.
    pub(super) fn notify_stub(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        at: Location,
        stimulus: Stimulus,
        strength: f32,
    ) {
        let percept = self.perception.percept_of(&stimulus, strength);
        self.perception.produce(context, stubs, at, percept, &mut self.counters);
    }

    pub(super) fn publish_effects(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        report: &mut Report,
        at: Location,
        effects: TurnEffects,
    ) {
        let (source, now) = (stubs.handle(at), context.clock.now());
        let here =
            |kind| Stimulus { source, ..Stimulus::new(kind, stubs.position(at, now).into()) };
        if effects.sounds_horn && report.has_room(1) {
            report.emit(stubs.subject(at), EventKind::Horn);
            self.raise(context, here(StimulusKind::HORN));
        }
        if effects.sounds_siren {
            let ahead =
                (direction_of(stubs.heading(at, now)) * SIREN_AHEAD_M).extend(0.0).as_dvec3();
            let position = (stubs.position(at, now) + ahead).into();
            self.raise(
                context,
                Stimulus { position, radius_m: SIREN_RADIUS_M, ..here(StimulusKind::SIREN) },
            );
        }
        self.apply_door_effects(context, stubs, report, at, effects);
        if effects.has_died {
            self.raise(context, here(StimulusKind::CORPSE));
        }
        if let Some(pair) = effects.boards.map(|vehicle| (source, vehicle))
            && self.at_doors.len() < MAX_AT_DOORS
            && !self.at_doors.contains(&pair)
        {
            self.at_doors.push(pair);
        }
    }

    /// Where the vehicle that a person is to get into has been sent.
    pub(super) fn pickup_of(&self, person: &Mind) -> Option<DVec3> {
        let vehicle = person.live().find_map(|slot| match slot.assignment.task.kind {
            TaskKind::GetIn(vehicle) => self.pool.of(vehicle),
            _ => None,
        })?;
        let trips = vehicle.live().map(|slot| &slot.assignment);
        let trip = trips
            .filter(|it| (it.task.kind, it.cause) == (TaskKind::GoTo, Cause::Order))
            .max_by_key(|it| it.urgency)?;
        Some(trip.task.point.into())
    }

    /// The next person who is at a vehicle's door to get in, and that vehicle.
    pub fn take_boarder(&mut self) -> Option<(Handle, Handle)> {
        std::iter::from_fn(|| self.at_doors.pop()).find(|&(person, vehicle)| {
            let wants_to = |it: &Assignment| {
                (it.task.kind, it.state) == (TaskKind::GetIn(vehicle), TaskState::Active)
            };
            self.pool
                .of(person)
                .is_some_and(|mind| mind.live().any(|slot| wants_to(&slot.assignment)))
        })
    }

    /// Ends a person's `GetIn` tasks.
    pub fn end_boarding(&mut self, person: Handle, state: TaskState, now: u32) {
        let Some(index) = self.pool.find(person) else { return };
        for slot in self.pool.minds[index].slots.iter_mut().flatten().filter(|slot| slot.is_live())
        {
            if matches!(slot.assignment.task.kind, TaskKind::GetIn(_)) {
                slot.assignment.state = state;
            }
        }
        self.pool.wake(index, now, true);
    }

    /// Throws down a driver who has just been dragged out, and makes the driver and bystanders react. The caller
    /// must have room for one event.
    pub fn throw_out(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        report: &mut Report,
        driver: Handle,
        vehicle: Handle,
    ) {
        let (Some(at), Some(vehicle_at)) = (find_living(stubs, driver), stubs.find(vehicle)) else {
            return;
        };
        let (now, position) =
            (context.clock.now(), stubs.position(vehicle_at, context.clock.now()).into());
        let theft =
            Stimulus { source: vehicle, ..Stimulus::new(StimulusKind::DRAGGED_OUT, position) };
        let percept = self.perception.percept_of(&theft, 1.0);
        if let Some(index) = self.pool.find_or_add(stubs.subject(at), now) {
            let fall = Task::new(TaskKind::Fall).at(position).lasting(THROWN_SECONDS);
            self.pool.minds[index].offer(
                Assignment::pending(fall, Tree::Motion, Urgency::Script, Cause::Event(percept)),
                report,
            );
            self.pool.wake(index, now, true);
        }
        self.perception.produce(context, stubs, at, percept, &mut self.counters);
        self.raise(
            context,
            Stimulus { source: driver, ..Stimulus::new(StimulusKind::CARJACKING, position) },
        );
    }
}
