//! Stubs and tokens as a host sees them.

use bytemuck::{Pod, Zeroable};
use throng_derive::Persist;
use throng_layouts::RawHandle;

use crate::city::ids::{LaneId, WorkPointId};
use crate::{Activity, ActorTier, Control, Kind};

macro_rules! handle {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        ///
        /// It is an index with a generation and its world's tag, and is checked wherever it is used.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
        #[repr(transparent)]
        pub struct $name(pub(crate) RawHandle);

        impl $name {
            /// Names nothing. Its bits are zero.
            pub const NULL: Self = Self(RawHandle(0));

            /// It as a number.
            pub const fn to_bits(self) -> u64 {
                self.0.0
            }

            /// What [`Self::to_bits`] was called on.
            pub const fn from_bits(bits: u64) -> Self {
                Self(RawHandle(bits))
            }
        }
    };
}

handle! {
    /// Names a stub, or one of the host's [entities](crate::systems).
    Handle
}
handle! {
    /// Names a request that takes time: for a stub, an actor or a work point. Each ends in exactly
    /// one [`EventKind::TokenEnded`](crate::EventKind::TokenEnded).
    Token
}

impl Handle {
    /// A stub's [`Instances::slot`](crate::Instances::slot).
    pub const fn slot(self) -> u32 {
        self.0.index() as u32
    }
}

/// A stub's identity. The world makes those below 2^63, and hosts may give those from there up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct StubId(pub u64);

impl StubId {
    const FIXED: u64 = 1 << 63;

    /// The host's own id number `number`, of which the low 63 bits count.
    pub const fn fixed(number: u64) -> Self {
        Self(Self::FIXED | number)
    }

    /// Whether it is in the host's range.
    pub const fn is_fixed(self) -> bool {
        self.0 & Self::FIXED != 0
    }
}

/// How much a stub matters. Only background stubs come and go of the world's own accord.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Priority {
    /// One of the crowd.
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

/// How far a token, or a stub, has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Status {
    /// The stub is pending: it waits for its cell, a slot, the budget or a moment unseen.
    #[default]
    Queued,
    /// The stub exists. A stub's token ends so.
    StubCreated,
    /// An actor was asked for, and is being built or waits to be attached.
    ActorSpawning,
    /// The actor was attached in the last step.
    ActorAttached,
    /// The actor has been attached for a whole step, and gameplay may use it. Its token ends so.
    Ready,
    /// The work point is held.
    Reserved,
    /// It cannot be done.
    Failed,
    /// It is not wanted any more. A work point's token always ends so.
    Cancelled,
    /// It took too long.
    TimedOut,
}

/// Why a token failed or timed out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Obstacle {
    /// It did neither.
    #[default]
    None,
    /// No lane for the kind is near the position.
    NoLaneNearby,
    /// The lane is closed.
    LaneClosed,
    /// The cell is not loaded.
    CellOut,
    /// There was no gap in the traffic.
    NoSlot,
    /// The place was in close view, or within an observer's braking distance.
    WouldPop,
    /// The budget of stubs was spent.
    Budget,
    /// A gate was shut, or a limit held the request back.
    HeldBack,
    /// The host failed to build the actor, or never answered.
    Host,
}

/// Why a stub leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
#[persist(named)]
pub enum Reason {
    /// It left the stubs' range. Mostly a dot takes its place.
    OutOfRange,
    /// It stood still for too long without cause.
    Stuck,
    /// Its request failed or timed out while it was pending.
    SpawnError,
    /// Its lane leads nowhere.
    DeadEnd,
    /// Every way on is closed.
    Blocked,
    /// It got where it was going.
    Arrived,
    /// It died.
    Dead,
    /// There are more about than the density asks for.
    Surplus,
    /// There are more stubs than the budget.
    PoolPressure,
    /// The host asked.
    HostRequest,
    /// It is in a vehicle that is leaving, or whose occupants are only a number again.
    Aboard,
    /// Its time phase is over, or its call was cancelled.
    Dismissed,
    /// It is in a volume that a script clears.
    Cleared,
    /// It is savable, and its cell is out. It comes back under its id when the cell does.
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

/// A copy of what is known of a stub.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Stub {
    /// Its handle.
    pub handle: Handle,
    /// Its identity.
    pub id: StubId,
    /// The host's value, which every event about it carries.
    pub user: u64,
    /// A small state that the host keeps with it.
    pub state: u32,
    /// What it is.
    pub kind: Kind,
    /// Which of the host's types it is.
    pub archetype: u16,
    /// The seed of its appearance.
    pub look: u16,
    /// How much it matters.
    pub priority: Priority,
    /// Who moves it.
    pub control: Control,
    /// Whether the host has pinned it.
    pub is_pinned: bool,
    /// Whether a [save](crate::World::save) would hold it.
    pub is_savable: bool,
    /// How far it has come, from `Queued` to `Ready`.
    pub status: Status,
    /// Why it is leaving, once it is retired.
    pub retired: Option<Reason>,
    /// Where it is; while it is pending, where it was asked for.
    pub position: [f64; 3],
    /// Radians anticlockwise from +x, from 0 to a full turn.
    pub heading: f32,
    /// Its speed.
    pub speed_mps: f32,
    /// What it is doing.
    pub activity: Activity,
    /// Its opacity, from 0 to 1.
    pub alpha: f32,
    /// The lane that it holds a slot on, as of its last update.
    pub lane: Option<LaneId>,
    /// How far along that lane it is. A vehicle that has left the lane since its last update is past
    /// the lane's length.
    pub offset_m: f32,
    /// The work point that it holds.
    pub work_point: Option<WorkPointId>,
    /// The vehicle that it is in, or is boarding.
    pub vehicle: Option<Handle>,
    /// The tier of its attached actor.
    pub tier: Option<ActorTier>,
}

/// One result of [`World::nearest_stubs`](crate::World::nearest_stubs).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct Neighbour {
    /// The stub.
    pub stub: Handle,
    /// How far it is from the point.
    pub distance_m: f64,
}
