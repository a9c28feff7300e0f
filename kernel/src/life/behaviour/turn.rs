//! A mind's turn: its tasks age, the trees arbitrate, the active tasks act, and the stub's intent is written. A
//! task releases everything that it holds as soon as it stops steering.

use glam::DVec3;
use throng_layouts::Location;

use super::journey::Way;
use super::mind::{Mind, SLOTS, Slot};
use super::routine::Routines;
use super::visit::{Seats, Stage};
use super::{Settings, TaskKind, TaskState, Tree};
use crate::city::DoorId;
use crate::lifecycle::company;
use crate::lifecycle::company::leave_party;
use crate::movement::hosted::Hosted;
use crate::movement::routes::Routes;
use crate::movement::{Lookout, Traffic, TrafficView, hosted};
use crate::state::Context;
use crate::state::junctions::Junctions;
use crate::state::ledger::Streets;
use crate::state::parked_cars::ParkedCars;
use crate::state::report::Report;
use crate::state::stubs::columns::{INTENT, LifecycleFlags, RoleFlags};
use crate::state::stubs::intent::{Aim, Intent, percent};
use crate::state::stubs::{Stubs, kind_at};
use crate::state::tokens::Tokens;
use crate::{Control, Handle, Kind};

/// The time in which full alertness decays to zero.
const CALMING_SECONDS: f32 = 30.0;
/// How long an ended task can still be read.
const LINGER_SECONDS: f32 = 1.0;

/// The state that a turn reads and writes.
pub(super) struct Thinker<'a> {
    pub context: &'a Context,
    pub streets: &'a mut Streets,
    pub stubs: &'a mut Stubs,
    pub junctions: &'a mut Junctions,
    pub hosted: &'a mut Hosted,
    pub parked_cars: &'a ParkedCars,
    pub routes: &'a mut Routes,
    pub tokens: &'a mut Tokens,
    pub report: &'a mut Report,
    pub routines: &'a Routines,
    pub settings: &'a Settings,
    pub mind: &'a mut Mind,
    /// Where the vehicle that the stub is to get into has been sent.
    pub pickup: Option<DVec3>,
    pub seats: &'a mut Seats,
    pub effects: TurnEffects,
}

/// The effects of a stub's turn on others.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TurnEffects {
    pub sounds_horn: bool,
    pub sounds_siren: bool,
    pub has_died: bool,
    /// The vehicle whose door the stub has reached.
    pub boards: Option<Handle>,
    /// The door that the stub has left its lane for, is about to enter, and is now behind.
    pub leads_in: Option<DoorId>,
    pub opens: Option<DoorId>,
    pub is_behind: Option<DoorId>,
}

impl Mind {
    /// Advances the timers of the mind's alertness and tasks.
    pub fn age(&mut self, seconds: f32) {
        self.alertness = (self.alertness - seconds / CALMING_SECONDS).max(0.0);
        for place in &mut self.slots {
            let Some(Slot { assignment, ended_seconds, told, .. }) = place else { continue };
            let is_on_its_way = matches!(assignment.task.kind, TaskKind::UseWorkPoint(_))
                && self.visit.stage != Stage::There;
            if assignment.state == TaskState::Active && !is_on_its_way {
                assignment.active_seconds += seconds;
                if assignment.active_seconds >= assignment.task.seconds {
                    let is_late =
                        matches!(assignment.task.kind, TaskKind::GoTo | TaskKind::GoIn(_));
                    assignment.state =
                        if is_late { TaskState::Aborted } else { TaskState::Completed };
                }
            } else if told.has_ended() {
                *ended_seconds += seconds;
                if *ended_seconds >= LINGER_SECONDS {
                    *place = None;
                }
            }
        }
    }
}

impl Thinker<'_> {
    pub fn lookout(&self) -> Lookout<'_> {
        TrafficView { streets: self.streets, stubs: self.stubs, junctions: self.junctions }
            .now(self.context)
    }

    /// Runs the tasks of a stub that is not pending. When a task ends, the task that it interrupted resumes
    /// immediately.
    pub fn run(&mut self, location: Location) {
        let (lifecycle, kind) = (self.stubs.lifecycle(location), self.stubs.kind(location));
        let is_on_lane = self.stubs.lane(location).is_some();
        let is_free = lifecycle.control() != Control::Host
            && !lifecycle.has(LifecycleFlags::RIDING)
            && !lifecycle.is(RoleFlags::DEAD);
        let has_driver = !lifecycle.has(LifecycleFlags::DRIVERLESS);
        let can_run = |task: TaskKind| {
            (is_on_lane || (is_free && task.runs_off_lane(kind)))
                && (has_driver || !task.is_fleeting())
        };
        let (mut has_acted, mut intent) = ([false; SLOTS], None);
        loop {
            let steerer = self.mind.arbitrate(|task| can_run(task) && !self.effects.has_died);
            let serial =
                steerer.and_then(|index| self.mind.slots[index]).map_or(0, |slot| slot.serial);
            if serial != self.mind.steerer {
                self.release_holdings(Some(location));
                (self.mind.steerer, intent) = (serial, None);
            }
            let is_active = |slot: Slot| slot.assignment.state == TaskState::Active;
            let is_next =
                |&index: &usize| !has_acted[index] && self.mind.slots[index].is_some_and(is_active);
            let Some(index) = (0..SLOTS).find(is_next) else { break };
            has_acted[index] = true;
            let wanted = self.perform(location, index, steerer == Some(index));
            intent = wanted.or(intent);
        }
        self.write_intent(location, intent);
    }

    /// Ends all tasks of a stub that has despawned or is despawning.
    pub fn abandon(&mut self) {
        let location = self.stubs.find(self.mind.subject.stub);
        let location = location.filter(|&location| kind_at(location).is_some());
        self.mind.abandon();
        self.release_holdings(location);
        self.mind.steerer = 0;
        location.inspect(|&location| self.write_intent(location, None));
    }

    /// Releases the route, the place at a work point and the place in a party.
    fn release_holdings(&mut self, location: Option<Location>) {
        let Self { context, streets, stubs, routes, tokens, report, mind, seats, .. } = self;
        seats.vacate(std::mem::take(&mut mind.visit));
        routes.release(mind.subject.stub);
        mind.way = Way::default();
        let (holds_place, has_joined) =
            (std::mem::take(&mut mind.holds_place), std::mem::take(&mut mind.has_joined));
        let Some(location) = location else { return };
        let is_own = |(_, token): (_, crate::Token)| tokens.tickets[token.0.index()].is_own;
        if holds_place && tokens.place_of(stubs, location).is_some_and(is_own) {
            tokens.release_place(context, streets, stubs, report, location);
        }
        if has_joined {
            leave_party(context, stubs, location);
        }
    }

    /// Writes the steering task's intent, or else the stub's default intent, at the motion tree's pace.
    fn write_intent(&mut self, location: Location, wanted: Option<Intent>) {
        let stubs = &mut *self.stubs;
        let own = stubs.table_at(location)[INTENT][location.row()];
        let stays = stubs.lifecycle(location).is(RoleFlags::POSTED) && !own.aim().travels();
        let mut standing = Intent::default();
        standing.set_aim(Aim::Stand);
        let mut intent = wanted
            .or(stays.then_some(own))
            .or(self.mind.is_parked.then_some(standing))
            .unwrap_or_else(|| company::idle_intent(self.context, stubs, location));
        let sets_pace = |slot: &&Slot| {
            (slot.assignment.tree, slot.assignment.state) == (Tree::Motion, TaskState::Active)
        };
        if let Some(slot) = self.mind.live().find(sets_pace) {
            intent.pace_percent = percent(slot.assignment.task.pace);
        }
        if stubs.kind(location) == Kind::Vehicle {
            self.add_style(location, &mut intent);
        }
        let Self { context, streets, stubs, junctions, hosted, mind, .. } = self;
        if stubs.set_intent(location, intent) {
            stubs.wake(location, context.clock.now());
        }
        if stubs.intent(location).leaves_lanes()
            && stubs.lifecycle(location).control() != Control::Host
        {
            hosted::release(
                context,
                &mut Traffic { streets, stubs, junctions },
                hosted,
                mind.subject.stub,
            );
        }
    }
}
