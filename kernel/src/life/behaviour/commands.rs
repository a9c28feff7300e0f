//! Applies the host's orders. An order is fully validated before it changes anything. It takes effect in the stub's
//! next turn, which it brings forward.

use super::mind::{Mind, Offer, RELATIONS, SLOTS};
use super::{Assignment, Cause, Minds, Order, Relationship, Task, TaskKind, Tree, find_living};
use crate::base::error::{Error, Problem, require};
use crate::lifecycle::actors::Actors;
use crate::state::Context;
use crate::state::report::Report;
use crate::state::stubs::Stubs;
use crate::{DrivingStyle, Handle, Kind, PerKind, Reply};

fn relate(mind: &mut Mind, other: Handle, relationship: Relationship) -> Result<(), Error> {
    let place_of = |wanted: Handle| mind.relations.iter().position(|&(known, _)| known == wanted);
    match (place_of(other), relationship) {
        (Some(place), Relationship::Stranger) => mind.relations[place] = Default::default(),
        (None, Relationship::Stranger) => {}
        (place, _) => {
            let too_many = Error::new("other", Problem::TooMany { limit: RELATIONS as u32 });
            let place = place.or(place_of(Handle::NULL)).ok_or(too_many)?;
            mind.relations[place] = (other, relationship);
        }
    }
    Ok(())
}

impl Minds {
    /// Applies an order. This may emit one event.
    pub fn take(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        _: &mut Actors,
        report: &mut Report,
        order: &Order,
    ) -> Result<Reply, Error> {
        match *order {
            Order::Stimulate(stimulus) => self.perception.stimulate(
                stimulus,
                PerKind::both(true),
                self.settings.stimuli,
                context.clock.elapsed,
            ),
            Order::Give { stub, task, urgency } => {
                let tree = self.check_task(context, stubs, stub, &task)?;
                let assignment = Assignment::pending(task, tree, urgency, Cause::Order);
                self.change(context, stubs, stub, |mind| {
                    let fits = mind.offer(assignment, report) != Offer::NoSlot;
                    require(fits, "task", Problem::TooMany { limit: SLOTS as u32 })
                })
            }
            Order::Cancel { stub, tree, urgency } => self.change(context, stubs, stub, |mind| {
                mind.cancel(tree, urgency);
                mind.is_parked &= tree != Tree::Movement;
                Ok(())
            }),
            Order::Suppress { stub, suppressed } => self.change(context, stubs, stub, |mind| {
                mind.is_suppressed = suppressed;
                Ok(())
            }),
            Order::Report { stub, reported } => self.change(context, stubs, stub, |mind| {
                mind.is_reported = reported;
                Ok(())
            }),
            Order::SetStyle { stub, style } => {
                style.check(["style.speed", "style.gap"])?;
                let is_person =
                    find_living(stubs, stub).is_some_and(|at| stubs.kind(at) == Kind::Person);
                require(!is_person, "stub", Problem::NotApplicable)?;
                self.change(context, stubs, stub, |mind| {
                    mind.style = Some(style).filter(|&it| it != DrivingStyle::LAWFUL);
                    Ok(())
                })
            }
            Order::SetFaction { stub, faction } => self.change(context, stubs, stub, |mind| {
                mind.faction = Some(faction);
                Ok(())
            }),
            Order::Relate { stub, other, relationship } => {
                require(other != Handle::NULL, "other", Problem::Stale)?;
                self.change(context, stubs, stub, |mind| relate(mind, other, relationship))
            }
        }
        .map(|()| Reply::default())
    }

    /// Checks that a stub can be given a task, and returns the task's tree.
    fn check_task(
        &self,
        context: &Context,
        stubs: &Stubs,
        stub: Handle,
        task: &Task,
    ) -> Result<Tree, Error> {
        let location = find_living(stubs, stub).ok_or(Error::new("stub", Problem::Stale))?;
        task.check(stubs.kind(location))?;
        match task.kind {
            TaskKind::UseWorkPoint(point) => {
                require(context.city.work_point(point).is_some(), "task.kind", Problem::NotInCity)?
            }
            TaskKind::GoIn(door) => {
                require(context.city.door(door).is_some(), "task.kind", Problem::NotInCity)?
            }
            TaskKind::GetIn(vehicle) => {
                let other =
                    find_living(stubs, vehicle).ok_or(Error::new("task.kind", Problem::Stale))?;
                require(stubs.kind(other) == Kind::Vehicle, "task.kind", Problem::NotApplicable)?
            }
            TaskKind::Accompany(leader) => {
                let other =
                    find_living(stubs, leader).ok_or(Error::new("task.kind", Problem::Stale))?;
                let fits = other != location && stubs.kind(other) == Kind::Person;
                require(fits, "task.kind", Problem::NotApplicable)?
            }
            _ => {}
        }
        self.routines.tree_of(task.kind).ok_or(Error::new("task.kind", Problem::Stale))
    }

    /// Changes a stub's mind. `change` must not fail on a new mind, so that a rejected order leaves no trace.
    fn change(
        &mut self,
        context: &Context,
        stubs: &Stubs,
        stub: Handle,
        change: impl FnOnce(&mut Mind) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let location = find_living(stubs, stub).ok_or(Error::new("stub", Problem::Stale))?;
        let now = context.clock.now();
        let index = self.pool.find_or_add(stubs.subject(location), now);
        let index = index.ok_or(Error::new("minds", Problem::Full))?;
        change(&mut self.pool.minds[index])?;
        self.pool.wake(index, now, true);
        Ok(())
    }
}
