//! A replica's commands. Commands about its own actors and dots are applied at once, commands that
//! a client may send to its server go in the outbox, and the rest are rejected.

use glam::{DVec3, Vec3};

use super::Replica;
use crate::base::api::behaviour::Order;
use crate::base::api::demand;
use crate::base::error::{self, require};
use crate::movement::walking::heading_of;
use crate::state::stubs::columns::LifecycleFlags;
use crate::{Activity, Body, Command, Control, Error, Handle, Kind, Problem, Reply, World};

/// A stub that the host moves keeps moving for this long after a report.
const COASTING_SECONDS: f32 = 0.5;

impl World {
    pub(in crate::world) fn take_as_replica(&mut self, command: &Command) -> Result<Reply, Error> {
        let refused = Error::new("command", Problem::NotApplicable);
        match *command {
            Command::ActorBuilt { .. }
            | Command::ActorFailed { .. }
            | Command::Cancel { .. }
            | Command::SetVehicleFlags { .. }
            | Command::SetZone { .. }
            | Command::SetLane { .. }
            | Command::SetCellLoaded { .. }
            | Command::SetArchetypeWeight { .. }
            | Command::SetTierComponents { .. } => {
                return self.apply(command).map(|()| Reply::default());
            }
            Command::Demand(
                demand::Order::Call { .. }
                | demand::Order::Pursue { .. }
                | demand::Order::CancelCall { .. },
            ) => return Err(refused),
            Command::Demand(_) => return self.apply(command).map(|()| Reply::default()),
            Command::SetControl { stub, control: Control::Host } => self.take_copy(stub, None)?,
            Command::DragOut { stub } => self.take_copy(stub, Some(Kind::Vehicle))?,
            Command::SetControl { stub, control: Control::Throng } => Replica(self).give_back(stub),
            Command::Report { stub, ref body } => self.report_copy(stub, body)?,
            Command::TakeParkedCar { car } => require(
                self.fleet.parking.cars.iter().any(|it| it.id == car),
                "car",
                Problem::Stale,
            )?,
            Command::Kill { stub } | Command::GetOut { stub, .. } => _ = self.find_living(stub)?,
            Command::Behaviour(Order::Stimulate(ref stimulus)) => {
                error::position("position", stimulus.position)?
            }
            _ => return Err(refused),
        }
        // The outbox is emptied in every step, unless the world is stepped without its mirror.
        if self.outbox.len() < self.outbox.capacity() {
            self.outbox.push(*command);
        }
        Ok(Reply::default())
    }

    /// Gives the host control of a copy. The server may still reject that.
    fn take_copy(&mut self, stub: Handle, kind: Option<Kind>) -> Result<(), Error> {
        let at = self.find_living(stub)?;
        let lifecycle = self.stubs.lifecycle(at);
        require(lifecycle.despawn_request().is_none(), "stub", Problem::Stale)?;
        let is_free =
            !lifecycle.has(LifecycleFlags::RIDING) && self.stubs.activity(at) != Activity::Dead;
        require(
            is_free && kind.is_none_or(|kind| kind == self.stubs.kind(at)),
            "stub",
            Problem::NotApplicable,
        )?;
        let now = self.context.clock.now();
        let (position, velocity, heading) = (
            self.stubs.position(at, now),
            self.stubs.velocity(at, now),
            self.stubs.heading(at, now),
        );
        self.stubs.lifecycle_mut(at).set_control(Control::Host);
        self.stubs.wake(at, now);
        self.coast(stub, position, velocity, heading);
        Ok(())
    }

    fn report_copy(&mut self, stub: Handle, body: &Body) -> Result<(), Error> {
        body.check(["position", "velocity", "heading", "length_m", "width_m"])?;
        let at = self.find_living(stub)?;
        require(
            self.stubs.lifecycle(at).control() == Control::Host,
            "stub",
            Problem::NotApplicable,
        )?;
        let heading = heading_of(crate::city::segment::direction(body.heading));
        self.coast(stub, body.position.into(), body.velocity.into(), heading);
        Ok(())
    }

    fn coast(&mut self, stub: Handle, position: DVec3, velocity: Vec3, heading: u16) {
        let Some(at) = self.stubs.find(stub) else { return };
        Replica(self).follow_cell(at, position);
        self.stubs.set_free_course(at, position, velocity, self.context.clock.now(), heading);
    }
}

impl Replica<'_> {
    /// Calls `each` for the commands that are for the server, and clears them.
    pub fn take_commands(&mut self, mut each: impl FnMut(&mut Self, &Command)) {
        let mut outbox = std::mem::take(&mut self.0.outbox);
        outbox.drain(..).for_each(|command| each(self, &command));
        self.0.outbox = outbox;
    }

    /// Gives the host control of the copy that its parked car has become, at rest. Returns false if
    /// the host cannot have it.
    pub fn take(&mut self, stub: Handle) -> bool {
        let taken = self.0.take_copy(stub, None).ok().and_then(|()| self.find(stub));
        taken.inspect(|&at| self.0.stubs.stop(at, self.0.context.clock.now())).is_some()
    }

    /// Takes control of a copy back from the host, so that the server's updates steer it again.
    pub fn give_back(&mut self, stub: Handle) {
        if let Some(at) = self.find(stub) {
            self.0.stubs.lifecycle_mut(at).set_control(Control::Throng);
        }
    }

    /// The velocity of a copy that the host moves. One that has had no report for a while is stopped.
    pub fn velocity_of_own(&mut self, stub: Handle) -> Vec3 {
        let (Some(at), now) = (self.find(stub), self.0.context.clock.now()) else {
            return Vec3::ZERO;
        };
        let (block, row) = self.0.stubs.block_at(at);
        if crate::base::clock::seconds(crate::base::clock::ticks_between(
            block.courses.since[row],
            now,
        )) > COASTING_SECONDS
        {
            self.0.stubs.stop(at, now);
        }
        self.0.stubs.velocity(at, now)
    }
}
