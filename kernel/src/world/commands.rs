//! Applies commands. Each is fully validated before it changes anything. No command moves the row
//! of a stub on a lane: creation and removal wait for their phases.

use throng_layouts::Location;

use super::{World, retirer, traffic};
use crate::base::config::MAX_ARCHETYPES;
use crate::base::error::{Error, Problem, at_most, in_range, require};
use crate::ecs::systems::{Fault, Refusal};
use crate::life::behaviour::{Order, Stimulus, StimulusKind};
use crate::lifecycle::retire;
use crate::movement::hosted;
use crate::movement::junctions::signals;
use crate::state::stubs::columns::{IDENTITY, LifecycleFlags, RoleFlags};
use crate::state::stubs::kind_at;
use crate::state::tokens::TokenPurpose;
use crate::{Command, Control, Handle, Kind, PerKind, Reason, Reply, StubId, Token};

/// # Commands
///
/// Most commands go in a step's [`Input`](crate::Input). Submit a command directly when its reply
/// is needed at once.
impl World {
    /// Applies one command between steps, so that its reply can be used at once. The command counts
    /// towards the next step's command limit, and its events are reported with that step.
    pub fn submit(&mut self, command: Command) -> Result<Reply, Error> {
        self.check_between_steps("submit")?;
        at_most("commands", self.commands_taken as usize + 1, self.context.config.limits.commands)?;
        self.take(&command)
    }

    /// Applies the commands that systems have queued, up to the step's limit.
    pub(super) fn take_commands_of_systems(&mut self) {
        while self.commands_taken < self.context.config.limits.commands
            && let Some((command, system)) = self.runtime.commands.pop_front()
        {
            if let Err(error) = self.take(&command) {
                self.runtime.refuse(Refusal::from(Fault::Field(error)).by(system));
            }
        }
    }

    pub(super) fn take(&mut self, command: &Command) -> Result<Reply, Error> {
        let reply = match *command {
            _ if self.context.is_replica() => self.take_as_replica(command)?,
            Command::Spawn(spawn) => retirer!(self).request_stub(&spawn)?,
            Command::Behaviour(ref order) => {
                let Self { context, stubs, actors, report, minds, .. } = self;
                minds.take(context, stubs, actors, report, order)?
            }
            Command::TakeParkedCar { car } => self.fleet.parking.take(&mut retirer!(self), car)?,
            Command::Reserve { stub, work_point } => {
                let location = self.find_living(stub)?;
                Reply {
                    stub,
                    token: self.actors.tokens.reserve_place(
                        &self.context,
                        &mut self.streets,
                        &mut self.stubs,
                        location,
                        work_point,
                    )?,
                }
            }
            _ => self.apply(command).map(|()| Reply::default())?,
        };
        self.commands_taken += 1;
        Ok(reply)
    }

    /// Applies a command that has an empty reply.
    pub(super) fn apply(&mut self, command: &Command) -> Result<(), Error> {
        let Self { context, streets, stubs, junctions, catalogue, shelf, actors, report, .. } =
            self;
        match *command {
            Command::Spawn(_)
            | Command::Reserve { .. }
            | Command::Behaviour(_)
            | Command::TakeParkedCar { .. } => {}
            Command::Demand(ref order) => self.sources.take(context, streets, catalogue, order)?,
            Command::ActorBuilt { token, actor } => {
                actors.answer(context, stubs, report, token, Some(actor))?
            }
            Command::ActorFailed { token } => actors.answer(context, stubs, report, token, None)?,
            Command::Cancel { token } => self.cancel(token)?,
            Command::Despawn { stub, force } => {
                self.request_despawn(self.find(stub)?, Reason::HostRequest, force)
            }
            Command::AdviseRemoval { stub, reason } => self.advise_removal(stub, reason)?,
            Command::SetPriority { stub, priority } => {
                let location = self.find_living(stub)?;
                self.stubs.set_priority(location, priority);
                self.stubs.wake(location, self.context.clock.now());
            }
            Command::SetValues { stub, user, state } => self.set_values(stub, user, state)?,
            Command::SetControl { stub, control } => self.set_control(stub, control)?,
            Command::SetSavable { stub, savable } => {
                let location = self.find_living(stub)?;
                let lifecycle = self.stubs.lifecycle_mut(location);
                lifecycle.set_role(RoleFlags::FLAGGED | RoleFlags::TOUCHED, savable);
            }
            Command::Forget { id } => self.forget(id)?,
            Command::Kill { stub } => self.kill(stub)?,
            Command::Report { stub, ref body } => {
                self.find_living(stub)?;
                hosted::report(&self.context, &mut traffic!(self), &mut self.hosted, stub, body)?
            }
            Command::AddWaypoint { stub, position } => {
                self.find_living(stub)?;
                hosted::add_waypoint(&self.stubs, &mut self.hosted, stub, position)?
            }
            Command::Pin { stub, pinned } => {
                let location = self.find_living(stub)?;
                self.stubs.lifecycle_mut(location).set_flag(LifecycleFlags::PINNED, pinned);
            }
            Command::CorrectHeight { stub, z } => self.correct_height(stub, z)?,
            Command::SetVehicleFlags { stub, flags } => {
                self.find_living(stub)?;
                self.fleet.set_flags(&self.context, &self.stubs, stub, flags)?
            }
            Command::GetOut { stub, count } => {
                self.find_living(stub)?;
                self.fleet.order_out(&self.context, &self.stubs, stub, count)?
            }
            Command::DragOut { stub } => {
                self.find_living(stub)?;
                self.fleet.check_drag_out(&self.context, &self.stubs, stub)?;
                self.set_control(stub, Control::Host)?;
                self.fleet.drag_out(&self.context, &self.stubs, stub)?
            }
            Command::VetoSpawn { index } => self.spawner.veto(index)?,
            Command::SetHour { hour } => {
                in_range("hour", [hour], 0.0..=24.0)?;
                context.clock.hour = f64::from(hour) % 24.0;
            }
            Command::SetZone { zone, density, budget } => self.set_zone(zone, density, budget)?,
            Command::SetLane { lane, state } => {
                require(context.city.lane(lane).is_some(), "lane", Problem::NotInCity)?;
                streets.set_lane(&context.city, lane, state);
            }
            Command::SetSignal { junction, group, light } => {
                signals::set_light(junctions, &context.city, junction, group, light)?
            }
            Command::ResumeSignals { junction } => {
                let was_absent = self.absent_edits.forget_lights(junction);
                let resumed = signals::resume(junctions, &context.city, junction);
                resumed.or_else(|error| if was_absent { Ok(()) } else { Err(error) })?
            }
            Command::SetCellLoaded { cell, loaded } => {
                let index =
                    context.city.find_cell(cell).ok_or(Error::new("cell", Problem::NotInCity))?;
                streets.set_loaded(&context.city, index, loaded);
                shelf.may_restore |= loaded && !shelf.records.is_empty();
            }
            Command::SetArchetypeWeight { archetype, weight } => {
                in_range("archetype", [archetype], 0.0..=(MAX_ARCHETYPES - 1) as f64)?;
                in_range("weight", [weight], 0.01..=100.0)?;
                actors.weights[usize::from(archetype)] = weight;
                actors.max_weight = actors.max_weight.max(weight);
            }
            Command::SetTierComponents { tier, components } => {
                actors.components[tier as usize] = components
            }
            Command::Reset => self.reset(false),
            Command::Shutdown => self.reset(true),
        }
        Ok(())
    }

    fn find(&self, stub: Handle) -> Result<Location, Error> {
        self.stubs.find_for_host(stub).ok_or(Error::new("stub", Problem::Stale))
    }

    /// Finds a stub that is not retired. A retired stub counts as stale.
    pub(super) fn find_living(&self, stub: Handle) -> Result<Location, Error> {
        let location = self.find(stub)?;
        let lifecycle = self.stubs.lifecycle(location);
        require(lifecycle.retired().is_none(), "stub", Problem::Stale)?;
        Ok(location)
    }

    fn request_despawn(&mut self, location: Location, reason: Reason, force: bool) {
        self.stubs.request_despawn(location, reason, force, self.context.clock.now());
    }

    fn set_values(&mut self, stub: Handle, user: u64, state: u32) -> Result<(), Error> {
        let location = self.find(stub)?;
        let identity = &mut self.stubs.table_at_mut(location)[IDENTITY][location.row()];
        (identity.user, identity.state) = (user, state);
        self.stubs.lifecycle_mut(location).set_role(RoleFlags::TOUCHED, true);
        Ok(())
    }

    fn set_control(&mut self, stub: Handle, control: Control) -> Result<(), Error> {
        let location = self.find_living(stub)?;
        if control == Control::Host && self.stubs.lifecycle(location).has(LifecycleFlags::RIDING) {
            self.fleet.pull_out(
                &self.context,
                &mut traffic!(self),
                &mut self.hosted,
                &mut self.report,
                stub,
            )?;
        }
        hosted::set_control(&self.context, &mut traffic!(self), &mut self.hosted, stub, control)?;
        self.fleet.note_control(&self.context, &mut self.stubs, stub);
        // Steering alone does not mark a stub for saving.
        if control == Control::Host {
            self.stubs.lifecycle_mut(location).set_role(RoleFlags::TOUCHED, true);
        }
        Ok(())
    }

    fn forget(&mut self, id: StubId) -> Result<(), Error> {
        let stubs = &self.stubs;
        let here = stubs.handle_of_id(id).and_then(|stub| stubs.find_for_host(stub));
        require(here.is_none_or(|at| stubs.is_leaving(at)), "id", Problem::Taken)?;
        self.shelf.remove(id).map(drop).ok_or(Error::new("id", Problem::Stale))
    }

    fn kill(&mut self, stub: Handle) -> Result<(), Error> {
        let location = self.find_living(stub)?;
        if self.stubs.lifecycle(location).has(LifecycleFlags::RIDING) {
            self.fleet.kill(&self.context, &mut self.stubs, location)?;
        } else {
            retire::kill(
                &self.context,
                &mut traffic!(self),
                &mut self.hosted,
                &mut self.actors.tokens,
                &mut self.report,
                location,
            )?;
            self.fleet.note_control(&self.context, &mut self.stubs, stub);
        }
        let Self { context, stubs, actors, report, minds, .. } = self;
        let position = stubs.position(location, context.clock.now());
        let sight =
            Stimulus { source: stub, ..Stimulus::new(StimulusKind::CORPSE, position.into()) };
        // If there is no room for a stimulus, nearby people do not notice the death.
        if kind_at(location) == Some(Kind::Person) {
            _ = minds.take(context, stubs, actors, report, &Order::Stimulate(sight));
        }
        Ok(())
    }

    fn correct_height(&mut self, stub: Handle, z: f64) -> Result<(), Error> {
        const MAX_M: f64 = 3.0;
        let (location, now) = (self.find_living(stub)?, self.context.clock.now());
        require(self.stubs.lane(location).is_some(), "stub", Problem::NotApplicable)?;
        let old_z = self.stubs.position(location, now).z;
        in_range("z", [z], old_z - MAX_M..=old_z + MAX_M)?;
        self.stubs.set_height(location, z, now);
        Ok(())
    }

    fn advise_removal(&mut self, stub: Handle, reason: Reason) -> Result<(), Error> {
        let location = self.find(stub)?;
        require(
            matches!(reason, Reason::Arrived | Reason::Dead | Reason::Stuck | Reason::Blocked),
            "reason",
            Problem::NotApplicable,
        )?;
        require(kind_at(location).is_some(), "stub", Problem::NotApplicable)?;
        if self.stubs.lifecycle(location).despawn_request() != Some(Reason::HostRequest) {
            self.request_despawn(location, reason, false);
        }
        Ok(())
    }

    fn cancel(&mut self, token: Token) -> Result<(), Error> {
        let stale = Error::new("token", Problem::Stale);
        let ticket = self.actors.tokens.open(token).ok_or(stale)?;
        let location = self.stubs.find(ticket.stub).ok_or(stale)?;
        let Self { context, streets, stubs, actors, report, .. } = self;
        match ticket.purpose {
            TokenPurpose::Stub => self.request_despawn(location, Reason::HostRequest, false),
            TokenPurpose::WorkPoint(_) => {
                actors.tokens.release_place(context, streets, stubs, report, location)
            }
            TokenPurpose::Actor => {
                let index = actors.record_for(stubs, token).ok_or(stale)?;
                actors.cancel(context, stubs, report, index);
            }
        }
        Ok(())
    }

    fn set_zone(&mut self, zone: u16, density: PerKind<f32>, budget: f32) -> Result<(), Error> {
        require(usize::from(zone) < self.context.city.zones().len(), "zone", Problem::NotInCity)?;
        in_range("density", density.values(), 0.0..=100.0)?;
        in_range("budget", [budget], 0.0..=1.0)?;
        self.streets.set_zone(&self.context.city, zone, density, budget);
        Ok(())
    }

    pub(crate) fn reset(&mut self, stay_empty: bool) {
        for table in 0..self.stubs.store.tables.len() {
            for row in 0..self.stubs.store.tables[table].len() {
                self.stubs.disown(Location::new(table, row), self.context.clock.now());
            }
        }
        self.stubs.fixed.clear();
        self.shelf.clear();
        self.absent_edits.forget_taken_cars();
        self.streets.remove_volumes(&self.context.city, |_, _| true);
        self.actors.pool.iter_mut().for_each(|pooled| pooled.until = 0);
        self.sources.reset();
        self.runtime.reset();
        self.minds.reset();
        self.fleet.parking.reset();
        self.stubs.runs.reset(&self.context);
        self.schedule.systems.iter_mut().for_each(|system| system.queues.backlog.clear());
        (self.deleter.must_clear_dots, self.is_shut_down) = (true, stay_empty);
        self.context.view.fill.has_started = false;
    }
}
