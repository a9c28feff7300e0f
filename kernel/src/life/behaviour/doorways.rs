//! Entering and leaving buildings through doors.

use std::hash::Hasher;

use glam::Vec3Swizzles;
use throng_derive::Persist;
use throng_layouts::{Location, allocated_bytes, reserve_total};

use super::perform::Move;
use super::turn::{Thinker, TurnEffects};
use super::visit::Stage;
use super::{Act, Assignment, Cause, Journey, Minds, Task, TaskKind, TaskState, Tree, Urgency};
use crate::city::cell_places::Doorway;
use crate::city::{DOORSTEP_M, DoorId};
use crate::lifecycle::company;
use crate::state::Context;
use crate::state::report::Report;
use crate::state::stubs::Stubs;
use crate::{Config, EventKind, Handle, Kind};

/// A person leaves its lane this far before the door's landing.
const LEAVING_M: f64 = 4.0;
/// A person's height is always that of its lane, so that height must be this close to the landing's.
const LEVEL_M: f64 = 0.3;
/// A person gives up if a ramp beside the door changes its height by this much, as it would vanish under the wall.
const MAX_DRIFT_M: f64 = 0.6;
/// A person turns into the door when it is this close to the doorstep.
const AT_DOORSTEP_M: f64 = 0.45;
/// A person aims this far beyond the point where it despawns, so that it does not slow down.
const BEYOND_M: f32 = 0.7;

/// A person who comes out completes the task this close to the street.
const AT_STREET_M: f64 = 1.2;
/// Maximum number of people heading for doors by habit, and of people who enter during one step.
const MAX_BOUND: usize = 2048;
const MAX_INSIDE: usize = 256;
/// The time allowed to reach the street after coming out, and for a party member to follow its leader in.
const DOORWAY_SECONDS: f32 = 60.0;

#[derive(Debug, Default, Persist)]
pub(crate) struct Doorways {
    /// The people who are behind a door and not yet retired.
    pub inside: Vec<(Handle, DoorId)>,
    /// The people who were sent to a door and may still be on their way.
    bound: Vec<(Handle, DoorId)>,
}

impl Doorways {
    pub fn reserve(&mut self, config: &Config) {
        if config.buildings {
            reserve_total(&mut self.inside, MAX_INSIDE);
            reserve_total(&mut self.bound, MAX_BOUND);
        }
    }

    pub fn clear(&mut self) {
        self.inside.clear();
        self.bound.clear();
    }

    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        for &(stub, door) in self.inside.iter().chain(&self.bound) {
            hasher.write(bytemuck::cast_slice(&[stub.to_bits(), door.to_bits().into()]));
        }
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.inside) + allocated_bytes(&self.bound)
    }
}

/// A move through a door, on the customary side, to a point `out_m` outside it. `out_m` is negative when going in.
fn pass(doorway: &Doorway, out_m: f32, keep_left: bool) -> Move {
    let (right_m, half_m, way) =
        (doorway.side_m(keep_left), doorway.door.width_m / 2.0, out_m.signum());
    let jambs_cm = [half_m + right_m, half_m - right_m].map(|it| (it * 100.0) as u16);
    Move { jambs_cm, ..Move::reach(doorway.point(out_m, right_m * way), doorway.outward * way) }
}

impl Thinker<'_> {
    pub(super) fn go_in(&mut self, location: Location, id: DoorId) -> Move {
        let (context, position) = (self.context, self.position(location));
        let Some(doorway) = context.city.doorway(id).filter(|_| context.config.buildings) else {
            return Act::Abort.into();
        };
        let side_m = -doorway.side_m(context.city.keep_left);
        let (doorstep, out_m) = (doorway.point(DOORSTEP_M, side_m), doorway.out_m(position));
        let left_m = doorstep.xy().distance(position.xy());
        let is_in_doorway = position.distance(doorway.door.position.into())
            < f64::from(doorway.door.depth_m + DOORSTEP_M)
            && out_m < DOORSTEP_M
            && doorway.point(out_m, 0.0).xy().distance(position.xy())
                < f64::from(doorway.door.width_m) / 2.0;
        let can_leave_lane = || {
            self.mind.way.journey == Journey::Arrived
                || (self.mind.way.is_within(&self.lookout(), location, LEAVING_M)
                    && context.city.is_clear_of_walls(position, doorstep))
        };
        let off_level_m = (position.z - doorway.landing.z).abs();
        if self.mind.visit.stage != Stage::Travelling && off_level_m > MAX_DRIFT_M {
            return Act::Abort.into();
        }
        let stage = match self.mind.visit.stage {
            Stage::Travelling if off_level_m > LEVEL_M => Stage::Travelling,
            Stage::Travelling | Stage::Nearing if left_m < AT_DOORSTEP_M || is_in_doorway => {
                Stage::Entering
            }
            Stage::Travelling if can_leave_lane() => Stage::Nearing,
            stage => stage,
        };
        let old = std::mem::replace(&mut self.mind.visit.stage, stage);
        self.effects.opens = (stage == Stage::Entering && old != stage).then_some(id);
        let is_behind = stage == Stage::Entering && out_m < -doorway.door.depth_m;
        self.effects.is_behind =
            (is_behind && !context.is_watched_from_indoors(id, doorway)).then_some(id);
        if stage != Stage::Travelling {
            self.mind.way.journey = Journey::Underway;
            self.effects.leads_in = (old == Stage::Travelling).then_some(id);
        }
        match stage {
            Stage::Travelling => Act::GoTo(doorway.landing.into()).into(),
            Stage::Nearing => Move::reach(doorstep, -doorway.outward),
            _ => pass(doorway, -doorway.door.depth_m - BEYOND_M, context.city.keep_left),
        }
    }

    pub(super) fn come_out(&mut self, location: Location, id: DoorId) -> Move {
        let (city, position) = (&*self.context.city, self.position(location));
        let Some(doorway) = city.doorway(id) else { return Act::Abort.into() };
        let (out_m, left_m) =
            (doorway.out_m(position), doorway.landing.xy().distance(position.xy()));
        self.mind.way.journey = Journey::Underway;
        if out_m < 0.5 * DOORSTEP_M {
            pass(doorway, DOORSTEP_M + BEYOND_M, city.keep_left)
        } else if left_m > AT_STREET_M {
            Move::reach(doorway.landing, doorway.outward)
        } else {
            Act::Complete.into()
        }
    }
}

impl Minds {
    /// Tells the host to open a door, makes a party follow its leader in, and records a person who is inside.
    pub(super) fn apply_door_effects(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        report: &mut Report,
        at: Location,
        effects: TurnEffects,
    ) {
        if let Some(door) = effects.leads_in {
            for row in company::party(stubs, at.row()).filter(|&row| row != at.row()) {
                let task = Task::new(TaskKind::GoIn(door)).lasting(DOORWAY_SECONDS);
                if stubs.lifecycle(Kind::Person.at(row)).is_expendable() {
                    self.give_habit(context, stubs, report, Kind::Person.at(row), task);
                }
            }
        }
        if let Some(door) = effects.opens.filter(|_| report.has_room(1)) {
            report.emit(stubs.subject(at), EventKind::AtDoor { door });
        }
        if let Some(door) = effects.is_behind.filter(|_| self.doorways.inside.len() < MAX_INSIDE) {
            self.doorways.inside.push((stubs.handle(at), door));
        }
    }

    /// Gives a person a habit task, if a mind is available. Returns whether it did.
    pub(super) fn give_habit(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        report: &mut Report,
        at: Location,
        task: Task,
    ) -> bool {
        let index = report
            .has_room(1)
            .then(|| self.pool.find_or_add(stubs.subject(at), context.clock.now()));
        let Some(index) = index.flatten() else { return false };
        self.pool.minds[index]
            .offer(Assignment::pending(task, Tree::Primary, Urgency::Habit, Cause::Habit), report);
        self.pool.wake(index, context.clock.now(), false);
        if let TaskKind::GoIn(door) = task.kind
            && self.doorways.bound.len() < MAX_BOUND
        {
            self.doorways.bound.push((stubs.handle(at), door));
        }
        true
    }

    /// Sends a person and its party in through a door.
    pub fn send_in(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        report: &mut Report,
        at: Location,
        (door, seconds): (DoorId, f32),
    ) {
        self.give_habit(
            context,
            stubs,
            report,
            at,
            Task::new(TaskKind::GoIn(door)).lasting(seconds),
        );
    }

    /// Makes a person who has just spawned behind a door walk out.
    pub fn lead_out(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        report: &mut Report,
        at: Location,
        door: DoorId,
    ) {
        self.give_habit(
            context,
            stubs,
            report,
            at,
            Task::new(TaskKind::ComeOut(door)).lasting(DOORWAY_SECONDS),
        );
    }

    /// Completes the task of a person who has gone in.
    pub fn end_going_in(&mut self, stub: Handle) {
        let mind = self.pool.find(stub).map(|index| &mut self.pool.minds[index]);
        for slot in mind.into_iter().flat_map(|mind| mind.slots.iter_mut().flatten()) {
            if matches!(slot.assignment.task.kind, TaskKind::GoIn(_)) && slot.is_live() {
                slot.assignment.state = TaskState::Completed;
            }
        }
    }

    /// Counts the people heading for doors that pass `is_wanted`, and drops those entries that are stale.
    pub fn count_bound(&mut self, is_wanted: impl Fn(DoorId) -> bool) -> usize {
        let (pool, mut count) = (&self.pool, 0);
        self.doorways.bound.retain(|&(stub, door)| {
            let mut tasks = pool.of(stub).into_iter().flat_map(|mind| mind.live());
            let is_wanted = is_wanted(door);
            let stays =
                !is_wanted || tasks.any(|it| it.assignment.task.kind == TaskKind::GoIn(door));
            count += usize::from(is_wanted && stays);
            stays
        });
        count
    }

    /// Checks one entry and drops it if its stub has no mind. Needed because `count_bound` may never cover that door.
    pub fn prune_bound(&mut self, turn: u64) {
        let bound = &mut self.doorways.bound;
        if let Some(index) = turn.checked_rem(bound.len() as u64).map(|it| it as usize)
            && self.pool.find(bound[index].0).is_none()
        {
            bound.swap_remove(index);
        }
    }
}
