//! Commands and questions about members, in Bevy's types and axes.

use bevy::math::bounding::Aabb3d;
use bevy::prelude::*;
use throng::behaviour::{self, Stimulus, StimulusKind, Task, TaskKind, Urgency};
use throng::{Axes, Command, Error, Kind, Neighbour, Priority, Reply, Spawn, Stub, StubId, demand};

use crate::{Population, point, transform, vector};

const PERSON_M: [f32; 2] = [0.6; 2];

/// A stub. It dereferences to the world's own description, whose `position` and `heading` are in Throng's axes.
#[derive(Clone, Copy, Debug, Deref)]
#[non_exhaustive]
pub struct Member {
    /// All that the world says of it.
    #[deref]
    pub stub: Stub,
    /// Where it is, and the way that it faces.
    pub transform: Transform,
}

impl Population {
    /// Submits any command. Its points, heights, headings and velocities are in Bevy's axes: `position.as_dvec3().into()`
    /// gives a point, and a heading is a turn about y.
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

    /// Asks for a member on the nearest lane. It appears when that would not be seen.
    pub fn spawn(
        &mut self,
        kind: Kind,
        priority: Priority,
        position: Vec3,
    ) -> Result<throng::Handle, Error> {
        Ok(self.submit(Command::Spawn(Spawn::new(kind, priority, point(position))))?.stub)
    }

    /// Makes something happen that those round it may notice.
    pub fn stimulate(&mut self, kind: StimulusKind, position: Vec3) -> Result<(), Error> {
        self.submit(Command::Behaviour(behaviour::Order::Stimulate(Stimulus::new(
            kind,
            point(position),
        ))))
        .map(drop)
    }

    /// Has a member walk or drive somewhere.
    pub fn send(&mut self, stub: throng::Handle, position: Vec3) -> Result<(), Error> {
        let task = Task::new(TaskKind::GoTo).at(point(position));
        self.submit(Command::Behaviour(behaviour::Order::Give {
            stub,
            task,
            urgency: Urgency::Errand,
        }))
        .map(drop)
    }

    /// Says where a member is that the game [controls](Command::SetControl). For an actor, use [`TakenOver`](crate::TakenOver).
    pub fn report(
        &mut self,
        stub: throng::Handle,
        place: &Transform,
        velocity: Vec3,
    ) -> Result<(), Error> {
        let size_m = self.world.vehicle(stub).map_or(PERSON_M, |it| [it.length_m, it.width_m]);
        self.submit(Command::Report { stub, body: crate::body(place, velocity, size_m) }).map(drop)
    }

    /// A member, unless it is gone.
    pub fn member(&self, stub: throng::Handle) -> Option<Member> {
        self.world
            .stub(stub)
            .map(|stub| Member { stub, transform: transform(stub.position, stub.heading) })
    }

    /// The same by its id.
    pub fn member_by_id(&self, id: StubId) -> Option<Member> {
        self.member(self.world.stub_by_id(id)?.handle)
    }

    /// The entity of a member's attached actor.
    pub fn actor_of(&self, stub: throng::Handle) -> Option<Entity> {
        self.entity_of(self.world.frame().actors().iter().find(|it| it.stub == stub)?.actor)
    }

    /// The members within a distance of a point.
    pub fn members_within(&self, position: Vec3, radius_m: f32) -> impl Iterator<Item = Member> {
        self.world.stubs_within(point(position), radius_m.into()).filter_map(|it| self.member(it))
    }

    /// Those in a box.
    pub fn members_in(&self, bounds: Aabb3d) -> impl Iterator<Item = Member> {
        let ([west, north, low], [east, south, high]) =
            (point(bounds.min.into()), point(bounds.max.into()));
        self.world
            .stubs_in_box([west, south, low], [east, north, high])
            .filter_map(|it| self.member(it))
    }

    /// The nearest so many, nearest first.
    pub fn nearest_members(&self, position: Vec3, count: u16) -> Vec<Member> {
        let mut room = vec![Neighbour::default(); count.into()];
        self.world
            .nearest_stubs(point(position), &mut room)
            .iter()
            .filter_map(|it| self.member(it.stub))
            .collect()
    }

    /// The parked cars, each with its place.
    pub fn parked_cars(&self) -> impl Iterator<Item = (&throng::ParkedCar, Transform)> {
        self.world.frame().parked_cars().iter().map(|it| (it, transform(it.position, it.heading)))
    }

    /// The animals, each with its place.
    pub fn animals(&self) -> impl Iterator<Item = (&demand::Animal, Transform)> {
        self.world.frame().animals().iter().map(|it| (it, transform(it.position, it.heading)))
    }

    /// The points of the route that a member is following.
    pub fn route(&self, stub: throng::Handle) -> impl Iterator<Item = Vec3> {
        self.world
            .route(stub)
            .iter()
            .filter_map(|&it| self.world.city().lane(it))
            .flat_map(|it| it.points())
            .map(vector)
    }

    /// The nearest point within a distance that is on a lane of a kind.
    pub fn nearest_lane(&self, position: Vec3, kind: Kind, radius_m: f32) -> Option<Vec3> {
        Some(vector(
            self.world.city().nearest_lane(point(position), kind, radius_m.into())?.position,
        ))
    }
}
