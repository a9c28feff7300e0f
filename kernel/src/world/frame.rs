//! What a step gives back.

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
#[derive(Clone, Copy, Debug)]
pub struct Frame<'w> {
    pub(crate) world: &'w World,
}

impl World {
    /// The last step's frame again.
    pub fn frame(&self) -> Frame<'_> {
        Frame { world: self }
    }
}

impl<'w> Frame<'w> {
    /// How many steps there have been, this one included.
    pub fn number(self) -> u64 {
        self.world.context.clock.frame
    }

    /// The simulated time since the world was created.
    pub fn time_seconds(self) -> f64 {
        self.world.context.clock.seconds()
    }

    /// The time of day, from 0 to 24.
    pub fn hour(self) -> f32 {
        self.world.context.clock.hour as f32
    }

    /// What happened, in order.
    pub fn events(self) -> &'w [Event] {
        &self.world.report.events
    }

    /// The answer to each of the input's commands.
    pub fn replies(self) -> &'w [Result<Reply, Error>] {
        &self.world.replies
    }

    /// The first 256 changes and commands of the host's systems that were refused, in order.
    /// [`Stats::refused`] counts them all.
    pub fn refusals(self) -> &'w [Refusal] {
        &self.world.runtime.refusals
    }

    /// What the step did, and what held it back.
    pub fn stats(self) -> &'w Stats {
        &self.world.report.stats
    }

    /// The dots that [`Config::dot_output`](crate::Config::dot_output) asks for.
    pub fn dots(self, kind: Kind) -> Instances<'w> {
        self.world.output.dots[kind].view()
    }

    /// Every stub on a lane, retired ones included until they are freed.
    pub fn stubs(self, kind: Kind) -> Instances<'w> {
        self.world.output.stubs[kind].view()
    }

    /// Where background stubs will appear in the next step, unless the host vetoes them. It is empty
    /// without [`Config::vets_spawns`](crate::Config::vets_spawns). Dots that become stubs, and occupants, are not
    /// listed.
    pub fn spawn_points(self) -> &'w [SpawnPoint] {
        &self.world.spawner.points
    }

    /// The attached actors.
    pub fn actors(self) -> &'w [Actor] {
        &self.world.output.actors
    }

    /// The vehicles that are real or dummies, in order of handle. A dummy is as of its last turn.
    pub fn vehicles(self) -> &'w [VehicleDetail] {
        &self.world.fleet.detailed
    }

    /// The sections that follow the first of each long vehicle stub, in order of handle. A dot's are in line behind it.
    pub fn sections(self) -> &'w [Section] {
        &self.world.output.classes.sections
    }

    /// The vehicles that run lines and are drawn, in order of line.
    pub fn line_vehicles(self) -> &'w [LineVehicle] {
        &self.world.output.classes.line_vehicles
    }

    /// Whether a tram holds ground that a lane crosses, as it does from well before it gets there until it
    /// has passed. Nobody enters then, so a level crossing's barrier should be down.
    pub fn is_closed_for_tram(self, lane: LaneId) -> bool {
        let lookout = self.world.traffic().now(&self.world.context);
        self.world.context.city.lane(lane).is_some() && lookout.is_crossed_by_tram(lane)
    }

    /// The parked cars round the observers, in no fixed order.
    pub fn parked_cars(self) -> &'w [ParkedCar] {
        &self.world.fleet.parking.cars
    }

    /// What the signal of a connector or crossing shows, if it is a lane and has one.
    pub fn signal(self, lane: LaneId) -> Option<Light> {
        let World { context, junctions, .. } = self.world;
        let (kind, signal) = (context.city.lane(lane)?.kind(), context.city.rule(lane).signal);
        (signal != 0).then(|| match kind.traveller() {
            Kind::Person => signals::aspect_on_foot(context, junctions, signal).light,
            Kind::Vehicle => signals::aspect(context, junctions, signal).light,
        })
    }

    /// The dots' motion records. Empty unless the config asks for [`DotOutput::Motion`](crate::DotOutput::Motion).
    pub fn dot_motion(self) -> DotMotion<'w> {
        self.world.output.records.view()
    }

    /// How many dots [`Self::write_dots`] would write.
    pub fn dot_count(self, kind: Kind) -> usize {
        self.world.output.dot_count(kind)
    }

    /// Writes the dots in view, or all if the config asks for all, into the host's buffers, which it
    /// can then draw from during the next step. Gives how many.
    pub fn write_dots(self, kind: Kind, buffers: InstancesMut) -> Result<usize, Error> {
        let World { context, dots, output, .. } = self.world;
        self.check_buffers(&buffers, self.dot_count(kind))?;
        Ok(output.write_dots(context, dots, kind, buffers))
    }

    /// Writes [`Self::stubs`] into the host's buffers. Gives how many.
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
