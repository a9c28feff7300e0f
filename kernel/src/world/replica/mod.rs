//! Both ends of replication, for the crate `throng-net`. Not a stable API.
//!
//! A [`Source`] reads a server's world. A *replica* is a world that has dots, actors and output of its
//! own, and whose stubs are copies that [`Replica`] adds, steers and removes. They hold no lanes.

mod commands;
mod copies;
mod facts;
mod source;

use throng_layouts::{Location, reserve_total};

use super::schedule::Schedule;
use crate::base::clock::TICKS_PER_SECOND;
use crate::base::error::{in_range, require};
use crate::city::LaneId;
use crate::ecs::systems::changes::record::Op;
use crate::movement::junctions::signals;
use crate::state::Remote;
use crate::{Command, Config, Error, Handle, Kind, LaneState, Light, PerKind, Problem, World};

pub use facts::{
    ComponentKey, Conditions, Details, Happening, HappeningKind, Identity, Leg, OnLine, Pose,
    Prints, Range, Sighting,
};
pub use source::Source;

/// Access to a replica. Unless a method says otherwise, call it between the phases `Clock` and
/// `Move` of a step.
#[derive(Debug)]
pub struct Replica<'w>(&'w mut World);

impl<'w> Replica<'w> {
    /// Makes an empty replica of a world that has never been stepped. It stays empty until it is
    /// [started](Self::start).
    pub fn make(world: &'w mut World) -> Result<Self, Error> {
        world.check_owns_its_state("world")?;
        let is_new = world.context.clock.frame == 0 && world.stubs.all_locations().next().is_none();
        require(is_new && world.shelf.records.is_empty(), "world", Problem::OutOfTurn)?;
        (world.context.remote, world.is_shut_down) = (Some(Remote::default()), true);
        Schedule::make_replica(&mut world.schedule);
        world.reserve();
        Ok(Self(world))
    }

    /// The world, if it is a replica.
    pub fn of(world: &'w mut World) -> Option<Self> {
        world.context.is_replica().then_some(Self(world))
    }

    /// The world, for reading.
    pub fn world(&self) -> &World {
        self.0
    }

    /// Checks whether a step would accept an input. Call it between steps.
    pub fn check(&self, input: &crate::Input) -> Result<(), Error> {
        self.0.check_input(input)
    }

    /// The world, for stepping.
    pub fn world_mut(&mut self) -> &mut World {
        self.0
    }

    /// Despawns all members at once, and stops spawning. It may be called between steps.
    pub fn clear(&mut self) {
        let world = &mut *self.0;
        for kind in Kind::ON_LANES {
            for row in 0..world.stubs.table(kind).len() {
                world.stubs.disown(kind.at(row), world.context.clock.now());
            }
        }
        world.stubs.fixed.clear();
        world.stubs.runs.reset(&world.context);
        world.actors.pool.iter_mut().for_each(|pooled| pooled.until = 0);
        world.sources.reset();
        world.fleet.parking.reset();
        world.junctions.set_lights.fill(None);
        world.outbox.clear();
        (world.deleter.must_clear_dots, world.is_shut_down) = (true, true);
        world.streets.open_all_lanes(&world.context.city);
        for zone in 0..world.streets.zones.len() {
            self.set_zone(zone as u16, None);
        }
    }

    /// Sets the clock of a replica that has been cleared, and allows spawning again. Call it
    /// between steps. Returns false while the previous members have yet to despawn.
    pub fn start(&mut self, time_seconds: f64) -> bool {
        let world = &mut *self.0;
        let has_dots = Kind::ON_LANES.into_iter().any(|kind| world.dots.stored(kind) > 0);
        if has_dots || world.stubs.all_locations().next().is_some() {
            return false;
        }
        world.context.clock.elapsed = (time_seconds * f64::from(TICKS_PER_SECOND)) as u64;
        world.stubs.runs.reset(&world.context);
        (world.survey.due, world.is_shut_down, world.context.view.fill.has_started) =
            (0, false, false);
        true
    }

    /// Applies the server's conditions, unless they are out of range.
    pub fn set_conditions(&mut self, conditions: &Conditions) -> Result<(), Error> {
        let context = &mut self.0.context;
        let config = conditions.over(&context.config)?;
        (context.config, context.clock.hour) = (config, f64::from(conditions.hour) % 24.0);
        context.remote.iter_mut().for_each(|remote| remote.per_km = conditions.per_km);
        Ok(())
    }

    /// Sets how far the server's stubs reach, and whether more are arriving after a cut. It may be
    /// called between steps.
    pub fn set_range(&mut self, range_m: PerKind<f32>, is_filling: bool) {
        self.0
            .context
            .remote
            .iter_mut()
            .for_each(|it| (it.range_m, it.is_filling) = (range_m, is_filling));
    }

    /// Makes a signal show a light. With `None`, the signal follows its cycle.
    pub fn set_signal(&mut self, junction: u64, group: u8, light: Option<Light>) {
        let (junctions, city) = (&mut self.0.junctions, &self.0.context.city);
        match light {
            // A streamed city may lack the junction.
            Some(light) => _ = signals::set_light(junctions, city, junction, group, light),
            None => signals::resume_group(junctions, city, junction, group),
        }
    }

    /// Closes a lane to the replica's dots, or opens it. Returns false if the city lacks the lane, as a streamed city
    /// may.
    pub fn set_closed(&mut self, lane: LaneId, is_closed: bool) -> bool {
        let state = if is_closed { LaneState::Closed } else { LaneState::Open };
        self.0.apply(&Command::SetLane { lane, state }).is_ok()
    }

    /// Sets a zone's density multipliers. With `None`, the zone gets the city's own. A value that is out of range is
    /// ignored.
    pub fn set_zone(&mut self, zone: u16, density: Option<PerKind<f32>>) {
        let (own, set) = (
            self.0.city().zones().get(usize::from(zone)),
            self.0.streets.zones.get(usize::from(zone)),
        );
        if let Some((density, budget)) =
            own.zip(set).map(|(own, set)| (density.unwrap_or(own.density), set.budget))
        {
            _ = self.0.apply(&Command::SetZone { zone, density, budget });
        }
    }

    /// Sets a stub's component at the next sync point, or with `None` removes it. Returns false if
    /// the call must be retried.
    pub fn set_component(
        &mut self,
        stub: Handle,
        key: ComponentKey,
        packed: Option<&[u8]>,
    ) -> bool {
        if !key.is_of(self.0) || self.find(stub).is_none() {
            return true;
        }
        let world = &mut *self.0;
        let done = match packed {
            Some(packed) if !world.runtime.registry.components.is_value(key.bit, packed) => {
                return true;
            }
            Some(packed) => world
                .add_packed(stub, key.bit, packed.len())
                .map(|room| room.copy_from_slice(packed)),
            None if world.row_with(stub, key.bit).is_none() => return true,
            None => world.plan(stub, Op::Remove, key.bit),
        };
        // Retry only for a full queue: the stub's kind may have no such column in this world.
        !done.is_err_and(|refusal| refusal.fault == crate::systems::Fault::QUEUE_FULL)
    }

    /// A copy that is not retired.
    fn find(&self, stub: Handle) -> Option<Location> {
        self.0.find_living(stub).ok()
    }
}

impl Conditions {
    /// A config with these conditions, unless they are out of range.
    pub fn over(&self, config: &Config) -> Result<Config, Error> {
        in_range("hour", [self.hour], 0.0..=24.0)?;
        in_range("per_km", self.per_km.values(), 0.0..=1.0e7)?;
        let config = Config { day_speed: self.day_speed, signals: self.signals, ..*config };
        config.check().map(|()| config)
    }
}

impl World {
    pub(super) fn reserve_for_replica(&mut self) {
        if self.context.is_replica() {
            let capacity = self.stubs.capacity();
            reserve_total(&mut self.stubs.fixed, capacity);
            reserve_total(&mut self.outbox, self.context.config.limits.commands as usize);
        }
    }
}
