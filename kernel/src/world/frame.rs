//! The output of a step.

use super::{World, publish};
use crate::base::error::{Error, Problem, require};
use crate::city::LaneId;
use crate::ecs::systems::Refusal;
use crate::movement::junctions::signals;
use crate::{
    Actor, DotMotion, Event, Instances, InstancesMut, Kind, Light, ParkedCar, Reply, SpawnPoint,
    Stats, VehicleDetail,
};
use crate::{LineVehicle, Section};

/// The output of the last step. Reading it changes nothing.
///
/// A frame borrows its world. [`World::step`] returns it, and [`World::frame`] returns it again.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'w> {
    pub(crate) world: &'w World,
}

/// # Time, events and results
impl<'w> Frame<'w> {
    /// The number of steps so far, including this one.
    pub fn number(self) -> u64 {
        self.world.context.clock.frame
    }

    /// The simulated time since the world was created.
    pub fn time_seconds(self) -> f64 {
        self.world.context.clock.seconds()
    }

    /// The time of day in hours, from 0 to 24.
    pub fn hour(self) -> f32 {
        self.world.context.clock.hour as f32
    }

    /// The step's events, in the order that they happened.
    pub fn events(self) -> &'w [Event] {
        &self.world.report.events
    }

    /// The result of each of the input's commands, in the same order.
    pub fn replies(self) -> &'w [Result<Reply, Error>] {
        &self.world.replies
    }

    /// The first 256 rejected changes and commands of the host's systems, in order.
    /// [`Stats::refused`] counts them all.
    pub fn refusals(self) -> &'w [Refusal] {
        &self.world.runtime.refusals
    }

    /// The step's statistics, and the limits that it reached.
    pub fn stats(self) -> &'w Stats {
        &self.world.report.stats
    }
}

/// # Dots, stubs and actors
impl<'w> Frame<'w> {
    /// The instances of the dots that [`Config::dot_output`](crate::Config::dot_output) selects.
    pub fn dots(self, kind: Kind) -> Instances<'w> {
        self.world.output.dots[kind].view()
    }

    /// The instances of all stubs that are not pending. Retired stubs are included until they are
    /// freed.
    pub fn stubs(self, kind: Kind) -> Instances<'w> {
        self.world.output.stubs[kind].view()
    }

    /// Where background stubs will spawn in the next step, unless the host vetoes them. It is empty
    /// unless [`Config::vets_spawns`](crate::Config::vets_spawns) is set. Occupants, and dots that
    /// become stubs, are not listed.
    pub fn spawn_points(self) -> &'w [SpawnPoint] {
        &self.world.spawner.points
    }

    /// The attached actors, each with its pose and advice on how often to update it.
    pub fn actors(self) -> &'w [Actor] {
        &self.world.output.actors
    }
}

/// # Vehicles and signals
impl<'w> Frame<'w> {
    /// The details of the vehicles at the real or dummy level, in order of handle. A dummy's
    /// details are as of its last turn.
    pub fn vehicles(self) -> &'w [VehicleDetail] {
        &self.world.fleet.detailed
    }

    /// The trailing sections of each long vehicle stub, in order of handle. A dot's sections are
    /// not listed: they are in a straight line behind it.
    pub fn sections(self) -> &'w [Section] {
        &self.world.output.classes.sections
    }

    /// The transit vehicles that are drawn, in order of line.
    pub fn line_vehicles(self) -> &'w [LineVehicle] {
        &self.world.output.classes.line_vehicles
    }

    /// Whether a tram holds a stretch of track that a lane crosses. A tram holds it from well
    /// before it arrives until it has passed. No member enters the lane in that time, so a level
    /// crossing's barrier should be down.
    pub fn is_closed_for_tram(self, lane: LaneId) -> bool {
        let lookout = self.world.traffic().now(&self.world.context);
        self.world.context.city.lane(lane).is_some() && lookout.is_crossed_by_tram(lane)
    }

    /// The parked cars near the observers, in no fixed order.
    pub fn parked_cars(self) -> &'w [ParkedCar] {
        &self.world.fleet.parking.cars
    }

    /// The light that the signal of a connector or crossing shows. `None` if the lane does not
    /// exist or has no signal.
    pub fn signal(self, lane: LaneId) -> Option<Light> {
        let World { context, junctions, .. } = self.world;
        let (kind, signal) = (context.city.lane(lane)?.kind(), context.city.rule(lane).signal);
        (signal != 0).then(|| match kind.traveller() {
            Kind::Person => signals::aspect_on_foot(context, junctions, signal).light,
            Kind::Vehicle => signals::aspect(context, junctions, signal).light,
        })
    }
}

/// # Drawing from the host's own buffers
impl<'w> Frame<'w> {
    /// The dots' motion records, for interpolating dots in the host's own shader. Empty unless the
    /// config selects [`DotOutput::Motion`](crate::DotOutput::Motion).
    pub fn dot_motion(self) -> DotMotion<'w> {
        self.world.output.records.view()
    }

    /// How many dots [`Self::write_dots`] would write.
    pub fn dot_count(self, kind: Kind) -> usize {
        self.world.output.dot_count(kind)
    }

    /// Writes the dots in view (or all dots, if the config selects all) into the host's buffers,
    /// and returns how many. The host can draw from its buffers while the next step runs. Fails if
    /// the buffers are too small, or during a step.
    pub fn write_dots(self, kind: Kind, buffers: InstancesMut) -> Result<usize, Error> {
        let World { context, dots, output, .. } = self.world;
        self.check_buffers(&buffers, self.dot_count(kind))?;
        Ok(output.write_dots(context, dots, kind, buffers))
    }

    /// Writes [`Self::stubs`] into the host's buffers, and returns how many. Fails if the buffers
    /// are too small, or during a step.
    pub fn write_stubs(self, kind: Kind, buffers: InstancesMut) -> Result<usize, Error> {
        let World { context, stubs, output, .. } = self.world;
        self.check_buffers(&buffers, output.stubs[kind].len)?;
        publish::write_stubs(context, stubs, kind, (output.origin, &output.axes), buffers);
        Ok(output.stubs[kind].len)
    }

    fn check_buffers(self, buffers: &InstancesMut, count: usize) -> Result<(), Error> {
        self.world.check_between_steps("write")?;
        require(buffers.holds(count), "buffers", Problem::Full)
    }
}
