//! The events that a step reports to its host.

use throng_derive::Persist;

use crate::{
    ActorTier, Components, Handle, Kind, Obstacle, Reason, Status, Target, Token, VehicleLevel,
};

use crate::city::ids::DoorId;

/// Something that happened in a step. A frame lists its events in the order in which they happened,
/// phase by phase. The order is the same on every machine, and no event is ever dropped.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
pub struct Event {
    /// The stub that the event is about, or null.
    pub stub: Handle,
    /// The host's value for that stub.
    pub user: u64,
    /// What happened.
    pub kind: EventKind,
}

/// What happened. A host must handle the actor events, and may ignore the rest.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C, u32)]
pub enum EventKind {
    /// Build an actor, keep it hidden, and answer the token when convenient.
    #[non_exhaustive]
    BuildActor {
        /// The token to answer.
        token: Token,
        /// The components to build.
        components: Components,
        /// The stub's archetype.
        archetype: u16,
        /// The seed of the stub's appearance.
        look: u16,
        /// Person or vehicle.
        kind: Kind,
        /// The tier that the components belong to.
        tier: ActorTier,
    },
    /// Show the actor from this frame on, at the pose in [`Frame::actors`](crate::Frame::actors).
    #[non_exhaustive]
    AttachActor {
        /// The host's value for the actor.
        actor: u64,
    },
    /// Add or remove components of an attached actor.
    #[non_exhaustive]
    ChangeActorTier {
        /// The host's value for the actor.
        actor: u64,
        /// The components that the actor should now have.
        components: Components,
        /// The actor's new tier.
        tier: ActorTier,
    },
    /// Destroy the actor. If its stub still exists, the stub is drawn as an instance again in this
    /// frame. If the host repeats an answer so long after its token ended that the world has
    /// forgotten the token, this event is sent again.
    #[non_exhaustive]
    DisposeActor {
        /// The host's value for the actor.
        actor: u64,
    },
    /// Hide the actor and keep it, instead of destroying it. It stays in the [reuse
    /// pool](crate::ActorPolicy::pool) until an `OfferActor` or a `DisposeActor` names it.
    #[non_exhaustive]
    PoolActor {
        /// The host's value for the actor.
        actor: u64,
    },
    /// Offers a pooled actor of the archetype that the preceding `BuildActor` requests. The host
    /// owns the actor again: either set its appearance and answer the token with it, or destroy it.
    #[non_exhaustive]
    OfferActor {
        /// The token of the preceding `BuildActor`.
        token: Token,
        /// The host's value for the actor.
        actor: u64,
    },
    /// Sent after a [restore](crate::World::restore): build this actor again, hidden, with the same
    /// value as before. It needs no answer.
    #[non_exhaustive]
    RestoreActor {
        /// The host's value for the actor.
        actor: u64,
        /// The components to build.
        components: Components,
        /// The stub's archetype.
        archetype: u16,
        /// The seed of the stub's appearance.
        look: u16,
        /// Person or vehicle.
        kind: Kind,
        /// The tier that the components belong to.
        tier: ActorTier,
    },
    /// Sent after a restore: this token is still open and will end later. It needs no answer.
    #[non_exhaustive]
    TokenRestored {
        /// The token.
        token: Token,
    },
    /// A token has ended. Every token gets exactly one such event.
    #[non_exhaustive]
    TokenEnded {
        /// The token.
        token: Token,
        /// How the token ended.
        status: Status,
        /// The cause, if the token failed or timed out.
        obstacle: Obstacle,
    },
    /// The stub is no longer pending, and is now in the city.
    StubCreated,
    /// The stub is being despawned. Queries still find it until it is removed.
    #[non_exhaustive]
    StubRetired {
        /// Why the stub is being despawned.
        reason: Reason,
    },
    /// A spawn request with the same id has brought a retired stub back.
    StubRevived,
    /// The stub is gone, and its handle is stale.
    StubRemoved,
    /// An instant fill has ended with this frame.
    FillEnded,
    /// The stub has noticed a stimulus, or one of its tasks has changed state.
    Behaviour(crate::base::api::behaviour::Notice),
    /// A community's phase has changed, a response unit has arrived, or a prop should be converted.
    Demand(crate::base::api::demand::Notice),
    /// Simulate the vehicle at this level from this frame on.
    #[non_exhaustive]
    VehicleLevelChanged {
        /// The vehicle's new level.
        level: VehicleLevel,
    },
    /// The person is boarding a vehicle, or was only part of its occupant count and is now a stub.
    /// To detect boarding alone, see `Boarded`.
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
    /// The person has boarded from the street, and is now seated.
    #[non_exhaustive]
    Boarded {
        /// The vehicle.
        vehicle: Handle,
    },
    /// The driver has been dragged out. This event follows a `GotOut`.
    #[non_exhaustive]
    DraggedOut {
        /// The vehicle.
        vehicle: Handle,
    },
    /// A host-controlled object has hit the stub. The stub reacts in the next step, unless the host
    /// takes control of it first.
    #[non_exhaustive]
    Contact {
        /// What hit the stub.
        by: Target,
        /// The point of contact, in world coordinates.
        point: [f32; 3],
        /// The relative speed of the two.
        closing_mps: f32,
    },
    /// The vehicle sounds its horn.
    Horn,
    /// The person is about to enter a door, which the host should open.
    #[non_exhaustive]
    AtDoor {
        /// The door.
        door: DoorId,
    },
    /// The person has entered a door, and is retired in this frame with the reason `Arrived`.
    #[non_exhaustive]
    WentIn {
        /// The door.
        door: DoorId,
    },
    /// The person has spawned behind a door, which the host should open. The person reaches the
    /// threshold in about a second.
    #[non_exhaustive]
    CameOut {
        /// The door.
        door: DoorId,
    },
    /// A host-controlled object has hit a parked car. The event has no stub. The car stays where it
    /// is, unless the host [takes](crate::Command::TakeParkedCar) it.
    #[non_exhaustive]
    ParkedCarHit {
        /// The car's [`id`](crate::ParkedCar::id).
        car: u64,
        /// What hit the car.
        by: Target,
        /// The speed of what hit the car.
        closing_mps: f32,
    },
}
