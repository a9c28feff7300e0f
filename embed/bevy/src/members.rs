//! Commands and queries about members, in Bevy's types and axes.

use bevy::math::bounding::Aabb3d;
use bevy::prelude::*;
use throng::behaviour::{self, Stimulus, StimulusKind, Task, TaskKind, Urgency};
use throng::explain::Happening;
use throng::persist::{FileError, Loaded};
use throng::{Axes, Command, Error, Kind, Neighbour, Priority, Reply, Spawn, Stub, StubId, demand};

use crate::{Population, from_bevy, to_bevy, transform};

const PERSON_M: [f32; 2] = [0.6; 2];

/// A stub. It dereferences to the world's own description, whose `position` and `heading` are in Throng's axes.
#[derive(Clone, Copy, Debug, Deref)]
#[non_exhaustive]
pub struct Member {
    /// Everything that the world reports about the stub.
    #[deref]
    pub stub: Stub,
    /// The stub's position and heading.
    pub transform: Transform,
}

/// Returns a box's lowest and highest corners in Throng's axes.
fn corners_of(bounds: Aabb3d) -> [[f64; 3]; 2] {
    let ([west, north, low], [east, south, high]) =
        (from_bevy(bounds.min.into()), from_bevy(bounds.max.into()));
    [[west, south, low], [east, north, high]]
}

impl Population {
    /// Submits any command. Its points, heights, headings and velocities are in Bevy's axes: make a point with
    /// `position.as_dvec3().into()`, and give a heading as a rotation about y.
    pub fn command(&mut self, mut command: Command) -> Result<Reply, Error> {
        let place = match &mut command {
            Command::Spawn(Spawn { position, .. })
            | Command::AddWaypoint { position, .. }
            | Command::Behaviour(behaviour::Order::Stimulate(Stimulus { position, .. }))
            | Command::Behaviour(behaviour::Order::Give {
                task: Task { point: position, .. },
                ..
            })
            | Command::Demand(demand::Order::AddVolume(demand::Volume { position, .. }))
            | Command::Demand(demand::Order::Call { target: position, .. }) => Some(position),
            Command::Report { body, .. } => {
                (body.heading, body.velocity) = (
                    Axes::BEVY.heading_from_host(body.heading),
                    Axes::BEVY.vector_from_host(body.velocity),
                );
                Some(&mut body.position)
            }
            _ => None,
        };
        place.into_iter().for_each(|it| *it = Axes::BEVY.point_from_host(*it));
        self.submit(command)
    }

    /// Requests a member on the nearest lane. The member spawns as soon as that causes no pop.
    pub fn spawn(
        &mut self,
        kind: Kind,
        priority: Priority,
        position: Vec3,
    ) -> Result<throng::Handle, Error> {
        Ok(self.submit(Command::Spawn(Spawn::new(kind, priority, from_bevy(position))))?.stub)
    }

    /// Raises a stimulus, which members nearby may notice.
    pub fn stimulate(&mut self, kind: StimulusKind, position: Vec3) -> Result<(), Error> {
        self.submit(Command::Behaviour(behaviour::Order::Stimulate(Stimulus::new(
            kind,
            from_bevy(position),
        ))))
        .map(drop)
    }

    /// Makes a member walk or drive to a point.
    pub fn send(&mut self, stub: throng::Handle, position: Vec3) -> Result<(), Error> {
        let task = Task::new(TaskKind::GoTo).at(from_bevy(position));
        self.submit(Command::Behaviour(behaviour::Order::Give {
            stub,
            task,
            urgency: Urgency::Errand,
        }))
        .map(drop)
    }

    /// Reports the transform and velocity of a member that the game [controls](Command::SetControl). For an actor, use
    /// [`TakenOver`](crate::TakenOver).
    pub fn report(
        &mut self,
        stub: throng::Handle,
        place: &Transform,
        velocity: Vec3,
    ) -> Result<(), Error> {
        let size_m = self.world.vehicle(stub).map_or(PERSON_M, |it| [it.length_m, it.width_m]);
        self.submit(Command::Report { stub, body: crate::body(place, velocity, size_m) }).map(drop)
    }

    /// Returns a member, or `None` if it is gone.
    pub fn member(&self, stub: throng::Handle) -> Option<Member> {
        self.world
            .stub(stub)
            .map(|stub| Member { stub, transform: transform(stub.position, stub.heading) })
    }

    /// Returns a member by its id, or `None` if it is gone.
    pub fn member_by_id(&self, id: StubId) -> Option<Member> {
        self.member(self.world.stub_by_id(id)?.handle)
    }

    /// Returns the entity of a member's attached actor.
    pub fn actor_of(&self, stub: throng::Handle) -> Option<Entity> {
        self.entity_of(self.world.frame().actors().iter().find(|it| it.stub == stub)?.actor)
    }

    /// Returns all members on lanes, including those that are being despawned.
    pub fn members(&self) -> impl Iterator<Item = Member> {
        self.world
            .stubs()
            .map(|stub| Member { stub, transform: transform(stub.position, stub.heading) })
    }

    /// Returns the members within a distance of a point.
    pub fn members_within(&self, position: Vec3, radius_m: f32) -> impl Iterator<Item = Member> {
        self.world
            .stubs_within(from_bevy(position), radius_m.into())
            .filter_map(|it| self.member(it))
    }

    /// Returns the members in a box.
    pub fn members_in(&self, bounds: Aabb3d) -> impl Iterator<Item = Member> {
        let [low, high] = corners_of(bounds);
        self.world.stubs_in_box(low, high).filter_map(|it| self.member(it))
    }

    /// Returns the nearest `count` members, nearest first.
    pub fn nearest_members(&self, position: Vec3, count: u16) -> Vec<Member> {
        let mut room = vec![Neighbour::default(); count.into()];
        self.world
            .nearest_stubs(from_bevy(position), &mut room)
            .iter()
            .filter_map(|it| self.member(it.stub))
            .collect()
    }

    /// Returns the parked cars, each with its transform.
    pub fn parked_cars(&self) -> impl Iterator<Item = (&throng::ParkedCar, Transform)> {
        self.world.frame().parked_cars().iter().map(|it| (it, transform(it.position, it.heading)))
    }

    /// Returns the animals, each with its transform.
    pub fn animals(&self) -> impl Iterator<Item = (&demand::Animal, Transform)> {
        self.world.frame().animals().iter().map(|it| (it, transform(it.position, it.heading)))
    }

    /// Returns the trailers and further sections of long vehicles, each with its transform.
    pub fn sections(&self) -> impl Iterator<Item = (&throng::Section, Transform)> {
        self.world.frame().sections().iter().map(|it| (it, transform(it.position, it.heading)))
    }

    /// Returns the buses and trams that run lines, each with its position.
    pub fn line_vehicles(&self) -> impl Iterator<Item = (&throng::LineVehicle, Vec3)> {
        self.world.frame().line_vehicles().iter().map(|it| (it, to_bevy(it.position)))
    }

    /// Returns the kind and position of each spawn that [`Command::VetoSpawn`] can cancel, in the order of its index.
    pub fn spawn_points(&self) -> impl Iterator<Item = (Kind, Vec3)> {
        self.world.frame().spawn_points().iter().map(|it| (it.kind, to_bevy(it.position)))
    }

    /// Returns each prop's id, state and position.
    pub fn props(&self) -> impl Iterator<Item = (u64, demand::PropFacts, Vec3)> {
        self.world
            .demand()
            .props
            .iter()
            .map(|it| (it.id, self.world.prop(it.id), to_bevy(it.position)))
    }

    /// Returns a member's tasks, each with its point.
    pub fn tasks(
        &self,
        stub: throng::Handle,
    ) -> impl Iterator<Item = (behaviour::Assignment, Vec3)> {
        self.world.tasks(stub).map(|it| (it, to_bevy(it.task.point)))
    }

    /// Returns a member's [kept](throng::World::keep_history) events, oldest first, each with the member's position.
    pub fn history(&self, id: StubId) -> impl Iterator<Item = (&Happening, Vec3)> {
        self.world.history(id).map(|it| (it, to_bevy(it.position)))
    }

    /// Removes the members in a box, and returns them for [`import_region`](Self::import_region).
    pub fn export_region(&mut self, bounds: Aabb3d) -> Result<Vec<u8>, Error> {
        let [low, high] = corners_of(bounds);
        let region = self.world.export_region(low, high)?;
        self.recorder.iter_mut().for_each(|it| it.exported(low, high));
        Ok(region)
    }

    /// Adds the members of an exported region, with the same ids.
    pub fn import_region(&mut self, region: &[u8]) -> Result<Loaded, FileError> {
        let loaded = self.world.import_region(region)?;
        self.recorder.iter_mut().for_each(|it| it.opened(region));
        Ok(loaded)
    }

    /// Returns the points of the route that a member is following.
    pub fn route(&self, stub: throng::Handle) -> impl Iterator<Item = Vec3> {
        self.world
            .route(stub)
            .iter()
            .filter_map(|&it| self.world.city().lane(it))
            .flat_map(|it| it.points())
            .map(to_bevy)
    }

    /// Returns the nearest point on a lane of a kind, if there is one within `radius_m`.
    pub fn nearest_lane(&self, position: Vec3, kind: Kind, radius_m: f32) -> Option<Vec3> {
        Some(to_bevy(
            self.world.city().nearest_lane(from_bevy(position), kind, radius_m.into())?.position,
        ))
    }
}
