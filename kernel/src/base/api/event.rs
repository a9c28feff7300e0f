//! What a step tells its host.

use throng_derive::Persist;

use crate::{
    ActorTier, Components, Handle, Kind, Obstacle, Reason, Status, Target, Token, VehicleLevel,
};

use crate::city::ids::DoorId;

/// Something that happened. A frame's events are in the order that they happened in, phase by
/// phase, which is the same on every machine. None is ever dropped.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
pub struct Event {
    /// The stub that it concerns, or null.
    pub stub: Handle,
    /// The host's value for that stub.
    pub user: u64,
    /// What happened.
    pub kind: EventKind,
}

/// What happened. A host must act on those about actors, and may ignore the rest.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C, u32)]
pub enum EventKind {
    /// Build an actor, keep it hidden, and answer the token when it suits.
    #[non_exhaustive]
    BuildActor {
        /// What to answer.
        token: Token,
        /// The parts to build.
        components: Components,
        /// The stub's archetype.
        archetype: u16,
        /// The seed of the stub's appearance.
        look: u16,
        /// What the stub is.
        kind: Kind,
        /// The tier that those parts make.
        tier: ActorTier,
    },
    /// Show the actor from this frame on, where [`Frame::actors`](crate::Frame::actors) says.
    #[non_exhaustive]
    AttachActor {
        /// The host's value for the actor.
        actor: u64,
    },
    /// Add or drop parts of an attached actor.
    #[non_exhaustive]
    ChangeActorTier {
        /// The host's value for the actor.
        actor: u64,
        /// The parts that it should have now.
        components: Components,
        /// Its new tier.
        tier: ActorTier,
    },
    /// Destroy the actor. If its stub is still there, it is an instance again in this frame. An
    /// answer that is repeated long after its token ended, when that is forgotten, brings it again.
    #[non_exhaustive]
    DisposeActor {
        /// The host's value for the actor.
        actor: u64,
    },
    /// Hide the actor and keep it, in place of destroying it. It is in the
    /// [reuse pool](crate::ActorPolicy::pool) until it is offered or disposed of.
    #[non_exhaustive]
    PoolActor {
        /// The host's value for the actor.
        actor: u64,
    },
    /// A pooled actor of the archetype that the `BuildActor` just before this asks for. It is the
    /// host's again: dress it and answer the token with it, or destroy it.
    #[non_exhaustive]
    OfferActor {
        /// That event's token.
        token: Token,
        /// The host's value for the actor.
        actor: u64,
    },
    /// After a [restore](crate::World::restore): build this actor again, hidden, under the value
    /// that it had. It needs no answer.
    #[non_exhaustive]
    RestoreActor {
        /// The host's value for the actor.
        actor: u64,
        /// The parts to build.
        components: Components,
        /// The stub's archetype.
        archetype: u16,
        /// The seed of the stub's appearance.
        look: u16,
        /// What the stub is.
        kind: Kind,
        /// The tier that those parts make.
        tier: ActorTier,
    },
    /// After a restore: this token, which needs no answer, is open and will end.
    #[non_exhaustive]
    TokenRestored {
        /// The token.
        token: Token,
    },
    /// The one final event of a token.
    #[non_exhaustive]
    TokenEnded {
        /// The token.
        token: Token,
        /// How it ended.
        status: Status,
        /// Why, if it failed or timed out.
        obstacle: Obstacle,
    },
    /// The stub has joined the city.
    StubCreated,
    /// The stub is leaving. It can be found until it is removed.
    #[non_exhaustive]
    StubRetired {
        /// Why.
        reason: Reason,
    },
    /// A spawn with its id has called a retired stub back.
    StubRevived,
    /// The stub is gone, and its handle stale.
    StubRemoved,
    /// An instant fill has ended with this frame.
    FillEnded,
    /// The stub has noticed something, or one of its tasks has changed.
    Behaviour(crate::base::api::behaviour::Notice),
    /// A phase has changed, a unit has arrived, or a prop is to be converted.
    Demand(crate::base::api::demand::Notice),
    /// Simulate the vehicle at this level from this frame on.
    #[non_exhaustive]
    VehicleLevelChanged {
        /// Its new level.
        level: VehicleLevel,
    },
    /// The person is boarding a vehicle, or was a number on it and is now a stub. For boarding alone,
    /// see `Boarded`.
    #[non_exhaustive]
    GotIn {
        /// The vehicle.
        vehicle: Handle,
    },
    /// The person has left a vehicle, and is on its way to a footway.
    #[non_exhaustive]
    GotOut {
        /// The vehicle.
        vehicle: Handle,
    },
    /// The person has come from the street, and is now in its seat.
    #[non_exhaustive]
    Boarded {
        /// The vehicle.
        vehicle: Handle,
    },
    /// The driver has been dragged out. It follows a `GotOut`.
    #[non_exhaustive]
    DraggedOut {
        /// The vehicle.
        vehicle: Handle,
    },
    /// Something that the host moves has hit the stub. The stub reacts in the next step, unless the
    /// host takes it over first.
    #[non_exhaustive]
    Contact {
        /// What hit it.
        by: Target,
        /// Where, in world coordinates.
        point: [f32; 3],
        /// The speed of one against the other.
        closing_mps: f32,
    },
    /// The vehicle sounds its horn.
    Horn,
    /// The person is about to go in by a door, which the host should open.
    #[non_exhaustive]
    AtDoor {
        /// The door.
        door: DoorId,
    },
    /// The person has gone in by a door. It is retired with this frame, for the reason `Arrived`.
    #[non_exhaustive]
    WentIn {
        /// The door.
        door: DoorId,
    },
    /// The person has been created behind a door, which the host should open. It reaches the threshold
    /// in about a second.
    #[non_exhaustive]
    CameOut {
        /// The door.
        door: DoorId,
    },
}
