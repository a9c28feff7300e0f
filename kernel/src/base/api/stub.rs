//! The public data types for stubs and tokens.

use bytemuck::{Pod, Zeroable};
use throng_derive::Persist;
use throng_layouts::RawHandle;

use crate::city::ids::{LaneId, WorkPointId};
use crate::{Activity, ActorTier, Control, Kind};

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        ///
        /// It holds an index, a generation and the world's tag, and is validated wherever it is
        /// used.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
        #[repr(transparent)]
        pub struct $name(pub(crate) RawHandle);

        impl $name {
            /// The null value, which refers to nothing. Its bits are zero.
            pub const NULL: Self = Self(RawHandle(0));

            /// Converts the value to a number.
            pub const fn to_bits(self) -> u64 {
                self.0.0
            }

            /// The inverse of [`Self::to_bits`].
            pub const fn from_bits(bits: u64) -> Self {
                Self(RawHandle(bits))
            }
        }
    };
}

handle! {
    /// Refers to a stub, or to one of the host's [entities](crate::systems).
    Handle
}
handle! {
    /// Refers to an asynchronous request for a stub, an actor or a work point. Every token ends
    /// with exactly one [`EventKind::TokenEnded`](crate::EventKind::TokenEnded).
    Token
}

impl Handle {
    /// A stub's [`Instances::slot`](crate::Instances::slot).
    pub const fn slot(self) -> u32 {
        self.0.index() as u32
    }
}

/// A stub's identity. The world generates ids below 2^63, and hosts may assign ids from 2^63 up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct StubId(pub u64);

impl StubId {
    const FIXED: u64 = 1 << 63;

    /// The host-assigned id number `number`. Only the low 63 bits are used.
    pub const fn fixed(number: u64) -> Self {
        Self(Self::FIXED | number)
    }

    /// Whether the id is in the host's range.
    pub const fn is_fixed(self) -> bool {
        self.0 & Self::FIXED != 0
    }
}

/// How important a stub is. Only background stubs are spawned and despawned automatically.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Priority {
    /// Part of the ambient crowd.
    #[default]
    Background,
    /// Belongs to a place.
    Community,
    /// Needed by a quest.
    Quest,
    /// Needed by the story.
    Story,
}

impl Priority {
    pub(crate) const ALL: [Self; 4] = [Self::Background, Self::Community, Self::Quest, Self::Story];
}

/// The progress of a token or a stub.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Status {
    /// The stub is pending: it is waiting for its cell, a slot, the budget or a moment out of view.
    #[default]
    Queued,
    /// The stub exists. This is the final status of a successful spawn token.
    StubCreated,
    /// An actor has been requested, and is being built or is waiting to be attached.
    ActorSpawning,
    /// The actor was attached in the last step.
    ActorAttached,
    /// The actor has been attached for a whole step, and gameplay may use it. This is the final
    /// status of a successful actor token.
    Ready,
    /// The place at the work point is reserved.
    Reserved,
    /// The request cannot be fulfilled.
    Failed,
    /// The request is no longer wanted. A work point's token always ends with this status.
    Cancelled,
    /// The request took too long.
    TimedOut,
}

/// Why a token failed or timed out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Obstacle {
    /// The token did not fail or time out.
    #[default]
    None,
    /// There is no lane for the stub's kind near the position.
    NoLaneNearby,
    /// The lane is closed.
    LaneClosed,
    /// The cell is not loaded.
    CellOut,
    /// There was no gap in the traffic.
    NoSlot,
    /// The position was in view and close, or within an observer's braking distance.
    WouldPop,
    /// The stub budget was used up.
    Budget,
    /// A gate was set, or a limit held the request back.
    HeldBack,
    /// The host failed to build the actor, or never answered.
    Host,
}

/// Why a stub is despawned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
#[persist(named)]
pub enum Reason {
    /// The stub moved out of stub range. Usually a dot takes its place.
    OutOfRange,
    /// The stub was stopped for too long without a valid cause.
    Stuck,
    /// The stub's spawn request failed or timed out while it was pending.
    SpawnError,
    /// The stub's lane leads nowhere.
    DeadEnd,
    /// Every lane ahead is closed.
    Blocked,
    /// The stub reached its destination.
    Arrived,
    /// The stub died.
    Dead,
    /// The area has more members than its target density.
    Surplus,
    /// There are more stubs than the budget allows.
    PoolPressure,
    /// The host requested it.
    HostRequest,
    /// The stub is in a vehicle that is being despawned, or whose occupants are reduced to a count
    /// again.
    Aboard,
    /// The stub's time phase is over, or its call was cancelled.
    Dismissed,
    /// The stub is in a volume with the `Clear` effect.
    Cleared,
    /// The stub is savable, and its cell is unloaded. It returns with the same id when the cell is
    /// loaded again.
    StreamedOut,
}

impl Reason {
    /// Every reason.
    pub const ALL: &[Self] = &[
        Self::OutOfRange,
        Self::Stuck,
        Self::SpawnError,
        Self::DeadEnd,
        Self::Blocked,
        Self::Arrived,
        Self::Dead,
        Self::Surplus,
        Self::PoolPressure,
        Self::HostRequest,
        Self::Aboard,
        Self::Dismissed,
        Self::Cleared,
        Self::StreamedOut,
    ];
}

/// A copy of a stub's state.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stub {
    /// The stub's handle.
    pub handle: Handle,
    /// The stub's identity.
    pub id: StubId,
    /// The host's value, which every event about the stub carries.
    pub user: u64,
    /// A small state that the host stores with the stub.
    pub state: u32,
    /// Person or vehicle.
    pub kind: Kind,
    /// The host's character or vehicle type.
    pub archetype: u16,
    /// The seed of the stub's appearance.
    pub look: u16,
    /// The stub's priority.
    pub priority: Priority,
    /// Who moves the stub.
    pub control: Control,
    /// Whether the host has pinned the stub.
    pub is_pinned: bool,
    /// Whether a [save](crate::World::save) would include the stub.
    pub is_savable: bool,
    /// The stub's progress, from `Queued` to `Ready`.
    pub status: Status,
    /// Why the stub is being despawned, once it is retired.
    pub retired: Option<Reason>,
    /// The stub's position. While the stub is pending, this is the requested position.
    pub position: [f64; 3],
    /// Radians anticlockwise from +x, from 0 to a full turn.
    pub heading: f32,
    /// The stub's speed.
    pub speed_mps: f32,
    /// What the stub is doing.
    pub activity: Activity,
    /// Opacity, from 0 to 1.
    pub alpha: f32,
    /// The lane on which the stub holds a slot, as of its last update.
    pub lane: Option<LaneId>,
    /// The distance along that lane. It exceeds the lane's length for a vehicle that has left the
    /// lane since its last update.
    pub offset_m: f32,
    /// The work point that the stub has reserved.
    pub work_point: Option<WorkPointId>,
    /// The vehicle that the stub is in, or is boarding.
    pub vehicle: Option<Handle>,
    /// The tier of the stub's attached actor.
    pub tier: Option<ActorTier>,
}

/// One result of [`World::nearest_stubs`](crate::World::nearest_stubs).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct Neighbour {
    /// The stub.
    pub stub: Handle,
    /// The stub's distance from the query point.
    pub distance_m: f64,
}
