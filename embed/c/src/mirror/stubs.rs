//! Stubs, actors and vehicles.

use super::all::*;
use super::{BadArgument, Space, ToC, ToRust, Twin};

enums! {
    #[of(throng::Priority)] enum Priority { Background, Community, Quest, Story }
    #[of(throng::Control)] enum Control { Throng, Steered, Host }
    #[of(throng::ActorTier)] enum ActorTier { Full, Crowd, Simple, Occupant }
    #[of(throng::VehicleLevel)] enum VehicleLevel { SuperDummy, Dummy, Real }
    #[of(throng::Light)] enum Light { Red, Amber, Green }
    #[of(throng::Status)]
    enum TokenStatus { Queued, StubCreated, ActorSpawning, ActorAttached, Ready, Reserved, Failed, Cancelled, TimedOut }
    #[of(throng::Reason)]
    enum Reason {
        OutOfRange, Stuck, SpawnError, DeadEnd, Blocked, Arrived, Dead, Surplus, PoolPressure, HostRequest,
        Aboard, Dismissed, Cleared, StreamedOut,
    }
    #[of(throng::Activity)]
    enum Activity {
        Standing, Walking, Running, Waiting, Sitting, Watching, Cowering, Driving, Braking, Riding, Dead,
        Fallen, Confronting,
    }
    #[of(throng::WaitCause)]
    enum WaitCause { Queue, Signal, HeldLane, RightOfWay, NoRoom, Person, Body, Halt, DeadEnd, Closure }
}

flags! {
    #[of(throng::Components)] struct Components(u64);
    #[of(throng::VehicleFlags)] struct VehicleFlags(u8);
    #[of(throng::Lights)] struct Lights(u8);
}

records! {
    #[of(throng::Stub)] #[spare(32)]
    struct Stub {
        handle: Handle, id: StubId, user: u64, position: Point, vehicle: Handle, state: u32,
        heading: Heading, speed_mps: f32, alpha: f32, lane: LaneId, offset_m: f32,
        work_point: WorkPointId, archetype: u16, look: u16, kind: Kind, priority: Priority,
        control: Control, is_pinned: Bool, is_savable: Bool, status: TokenStatus, activity: Activity,
        retired: Optional<Reason>, tier: Optional<ActorTier>,
    }

    #[of(throng::Actor)] #[spare(13)]
    struct Actor {
        actor: u64, stub: Handle, position: Point, heading: Heading, speed_mps: f32, velocity: Vector,
        alpha: f32, body_interval_seconds: f32, think_interval_seconds: f32, kind: Kind,
        tier: ActorTier, activity: Activity,
    }

    #[of(throng::VehicleDetail)] #[spare(16)]
    struct VehicleDetail {
        stub: Handle, length_m: f32, width_m: f32, pitch: f32, steering: f32, step_seconds: f32,
        level: VehicleLevel, flags: VehicleFlags, lights: Lights, occupants: u8,
    }

    #[of(throng::Neighbour)]
    struct Neighbour { stub: Handle, distance_m: f64 }

    #[of(throng::Wait)] #[spare(15)]
    struct Wait { on: Handle, cause: WaitCause }

    #[of(throng::Ledger)] #[spare(16)]
    struct Ledger { target: f32, actual: u32 }

    /// A stub that is retired and not yet freed.
    #[of((throng::StubId, throng::Handle))]
    struct Orphan {
        /// The stub's id.
        #[get(|it| it.0)] id: StubId,
        /// The stub's handle.
        #[get(|it| it.1)] stub: Handle,
    }

    /// The size of a vehicle, which its look determines.
    #[of(([f32; 2], bool))] #[spare(7)]
    struct VehicleSize {
        /// From bumper to bumper.
        #[get(|it| it.0[0])] length_m: f32,
        /// Without mirrors.
        #[get(|it| it.0[1])] width_m: f32,
        /// Whether the vehicle is a bus.
        #[get(|it| it.1)] is_bus: Bool,
    }
}
