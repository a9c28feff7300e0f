//! The commands that a host can give a world.

use throng_derive::Persist;

use crate::city::ids::{CellId, LaneId, WorkPointId};
use crate::{
    ActorTier, Body, Components, Control, Handle, Kind, Light, PerKind, Priority, Reason, StubId,
    Token, VehicleFlags,
};

/// A request to the world. A command that fails changes nothing, and the rest of its batch still
/// runs.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C, u32)]
#[persist(named)]
pub enum Command {
    /// Emits a stimulus, or sets what a stub does.
    Behaviour(crate::base::api::behaviour::Order),
    /// Calls response units, adds a volume, or reports the state of a prop or an archetype.
    Demand(crate::base::api::demand::Order),
    /// Answers a [`BuildActor`](crate::EventKind::BuildActor). A late or duplicate answer is
    /// harmless: the world returns that actor in a
    /// [`DisposeActor`](crate::EventKind::DisposeActor).
    ActorBuilt {
        /// The event's token.
        token: Token,
        /// Any value that identifies this actor among the host's actors.
        actor: u64,
    },
    /// Reports that an actor cannot be built. The stub gets no new actor request for a while.
    ActorFailed {
        /// The event's token.
        token: Token,
    },
    /// Requests a stub. The reply holds a token and the stub's handle, which is valid at once. If a
    /// stub with the same fixed id is being despawned, that stub is kept instead, at its current
    /// position. If that stub is still pending, the reply holds the token of its first request.
    Spawn(Spawn),
    /// Removes a stub as soon as that can be done without a pop.
    Despawn {
        /// The stub.
        stub: Handle,
        /// Removes the stub in this step, even if it is in view.
        force: bool,
    },
    /// Suggests that a background stub be despawned. The world decides, using the conditions that
    /// apply to that reason.
    AdviseRemoval {
        /// The stub.
        stub: Handle,
        /// `Arrived`, `Dead`, `Stuck` or `Blocked`.
        reason: Reason,
    },
    /// Reserves a place at a work point, until the reply's token is cancelled or the stub is
    /// despawned.
    Reserve {
        /// The stub, which may be pending. It can hold one place.
        stub: Handle,
        /// The work point.
        work_point: WorkPointId,
    },
    /// Cancels a token. If it is an actor's token, the stub gets no new actor request for a while.
    Cancel {
        /// The token.
        token: Token,
    },
    /// Changes a stub's priority.
    SetPriority {
        /// The stub.
        stub: Handle,
        /// The new priority.
        priority: Priority,
    },
    /// Sets the host's values on a stub.
    SetValues {
        /// The stub.
        stub: Handle,
        /// The value that the stub's events carry.
        user: u64,
        /// A small state that the host stores with the stub.
        state: u32,
    },
    /// Sets who moves a stub. The stub must not be pending. When the host releases a stub, it
    /// travels from its current position back to a suitable lane. When the host takes over an
    /// occupant, the occupant leaves its vehicle at once.
    SetControl {
        /// The stub.
        stub: Handle,
        /// Who moves the stub from now on.
        control: Control,
    },
    /// Reports the position of a stub that the host steers or controls. The stub continues at the
    /// reported velocity for half a second, or until the next report.
    Report {
        /// The stub.
        stub: Handle,
        /// The stub's position, motion and size.
        body: Body,
    },
    /// Adds a point to the path along which an off-lane stub will return to a lane. A path holds up
    /// to 16 points. Taking over the stub again clears the path.
    AddWaypoint {
        /// The stub.
        stub: Handle,
        /// The point.
        position: [f64; 3],
    },
    /// Pins or unpins a stub. A pinned stub is never despawned automatically, whatever its
    /// priority.
    Pin {
        /// The stub.
        stub: Handle,
        /// True to pin the stub, false to unpin it.
        pinned: bool,
    },
    /// Flags a stub for [saves](crate::World::save), which also keeps it from being despawned
    /// automatically. Clearing the flag also clears the record that the host has modified the stub.
    SetSavable {
        /// The stub.
        stub: Handle,
        /// Whether the stub is flagged.
        savable: bool,
    },
    /// Discards the remembered state of a stub that is not in the world. A member with that id then
    /// spawns as new, even if it was killed.
    Forget {
        /// The stub's id.
        id: StubId,
    },
    /// Turns a stub into a corpse or a wreck. The stub must not be pending. It stays where it is,
    /// under [`Control::Host`], until the [corpse rules](crate::Corpses) remove it, and counts
    /// towards [`Limits::hosted`](crate::Limits::hosted). An occupant stays in its seat instead,
    /// and a vehicle whose driver is killed stops permanently.
    Kill {
        /// The stub.
        stub: Handle,
    },
    /// Moves a stub that is on a lane to the ground height that the host has found under it. The
    /// correction lasts until the stub reaches the end of its fragment.
    CorrectHeight {
        /// The stub.
        stub: Handle,
        /// The height of the ground, within 3 m of the stub.
        z: f64,
    },
    /// Prevents a stub from spawning at one of the last frame's
    /// [`spawn_points`](crate::Frame::spawn_points).
    VetoSpawn {
        /// The spawn point's index in that list.
        index: u32,
    },
    /// Replaces the flags that constrain a vehicle's level.
    SetVehicleFlags {
        /// A vehicle that is not pending.
        stub: Handle,
        /// The new flags. `FORCE_REAL` and `BLOCK_REAL` cannot both be set.
        flags: VehicleFlags,
    },
    /// Makes people get out of a vehicle, one by one, once it has stopped. Occupants that were only
    /// a count first appear in their seats, even in view. The driver gets out last, and the vehicle
    /// is then under [`Control::Host`].
    GetOut {
        /// A vehicle that is not pending, or a single occupant that should get out.
        stub: Handle,
        /// The maximum number of people to get out. It replaces any earlier count.
        count: u8,
    },
    /// Turns a parked car into an empty, host-controlled stub of quest priority. The reply is the
    /// same as for a spawn. The car leaves the list of parked cars in the step in which the stub is
    /// created, and its slot stays empty.
    TakeParkedCar {
        /// The [`id`](crate::ParkedCar::id) of a parked car in the last frame.
        car: u64,
    },
    /// Sets the time of day.
    SetHour {
        /// From 0 to 24.
        hour: f32,
    },
    /// Replaces a zone's multipliers.
    SetZone {
        /// An index into [`City::zones`](crate::City::zones).
        zone: u16,
        /// Multiplies the zone's densities, from 0 to 100.
        density: PerKind<f32>,
        /// Multiplies the budgets while observers are in the zone, from 0 to 1.
        budget: f32,
    },
    /// Opens, holds or closes one lane.
    SetLane {
        /// The lane.
        lane: LaneId,
        /// The lane's new state.
        state: LaneState,
    },
    /// Forces one of a junction's signals to show a light until [`Self::ResumeSignals`]. Whatever
    /// the lights show, stubs on conflicting paths are never let through together.
    SetSignal {
        /// The [`junction`](crate::city::Lane::junction) of the signal's lanes.
        junction: u64,
        /// The [`signal_group`](crate::city::Lane::signal_group) of the signal's lanes.
        group: u8,
        /// The light to show.
        light: Light,
    },
    /// Returns a junction's signals to their normal cycle.
    ResumeSignals {
        /// The junction.
        junction: u64,
    },
    /// Reports whether the host has a cell loaded. All cells start loaded. An unloaded cell has no
    /// target density, and no stub or actor is created in it. Its savable stubs are removed until
    /// it is loaded again.
    SetCellLoaded {
        /// The cell.
        cell: CellId,
        /// Whether the cell is loaded.
        loaded: bool,
    },
    /// Makes stubs of an archetype count as nearer when actors are assigned.
    SetArchetypeWeight {
        /// The archetype, below 4,096.
        archetype: u16,
        /// Divides the stubs' distance, from 0.01 to 100. The default is 1.
        weight: f32,
    },
    /// Sets the components that actors of a tier are built with from now on.
    SetTierComponents {
        /// The tier.
        tier: ActorTier,
        /// The tier's components.
        components: Components,
    },
    /// Removes every member, with the usual events, and then refills the world as after a cut. All
    /// existing handles become stale at once.
    Reset,
    /// Like `Reset`, but the world stays empty until the next `Reset`.
    Shutdown,
    /// Gives the host control of a vehicle and throws its driver out. The driver then flees or
    /// resists. The vehicle must have a driver, and be moving at no more than 4 m/s.
    DragOut {
        /// The vehicle.
        stub: Handle,
    },
}

/// Whether a lane may be entered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum LaneState {
    /// The lane may be entered.
    #[default]
    Open,
    /// Stubs wait before the lane, as at a red light, and do not count as stuck.
    Held,
    /// Stubs take another route, the lane's dots are moved elsewhere, and nothing spawns on it.
    Closed,
}

/// A request for a stub. The stub is placed on the nearest suitable lane within 30 m.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct Spawn {
    /// Where to spawn the stub.
    pub position: [f64; 3],
    /// An id from [`StubId::fixed`], or zero to let the world choose.
    pub id: StubId,
    /// The value that the stub's events carry.
    pub user: u64,
    /// A small state that the host stores with the stub.
    pub state: u32,
    /// The host's character or vehicle type, below 4,096.
    pub archetype: u16,
    /// The seed of the stub's appearance and walking speed.
    pub look: u16,
    /// Person or vehicle.
    pub kind: Kind,
    /// The stub's priority.
    pub priority: Priority,
    /// Lets the stub appear at once, even in view.
    pub force: bool,
    /// Spawns the stub under [`Control::Host`]. It appears at once, exactly at `position`, which
    /// may be up to 1 km from a lane.
    pub is_hosts: bool,
}

impl Spawn {
    /// Creates a request with no fixed id and no host values. The spawn waits until it would cause
    /// no pop.
    pub const fn new(kind: Kind, priority: Priority, position: [f64; 3]) -> Self {
        Self {
            position,
            id: StubId(0),
            user: 0,
            state: 0,
            archetype: 0,
            look: 0,
            kind,
            priority,
            force: false,
            is_hosts: false,
        }
    }
}

/// The result of an accepted command. Fields that do not apply to the command are null.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(C)]
pub struct Reply {
    /// The stub that a spawn created or kept.
    pub stub: Handle,
    /// The token of a spawn or a reservation.
    pub token: Token,
}
