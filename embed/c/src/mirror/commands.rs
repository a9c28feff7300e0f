//! Commands and events.

use super::all::*;
use super::{BadArgument, Space, ToC, ToRust, Twin};

enums! {
    #[of(throng::LaneState)] enum LaneState { Open, Held, Closed }
    #[of(throng::Obstacle)]
    enum Obstacle { None, NoLaneNearby, LaneClosed, CellOut, NoSlot, WouldPop, Budget, HeldBack, Host }
}

records! {
    #[of(throng::Spawn)]
    #[input(throng::Spawn::new(throng::Kind::Person, throng::Priority::Quest, [0.0; 3]), throng_spawn_defaults)]
    #[spare(20)]
    struct Spawn {
        position: Point, id: StubId, user: u64, state: u32, archetype: u16, look: u16, kind: Kind,
        priority: Priority, force: Bool, is_hosts: Bool,
    }

    #[of(throng::Body)] #[input(throng::Body::new([0.0; 3], 0.0, 0.6, 0.6), throng_body_defaults)] #[spare(16)]
    struct Body { position: Point, velocity: Vector, heading: Heading, length_m: f32, width_m: f32 }

    #[of(throng::Event)]
    struct Event { stub: Handle, user: u64, kind: EventKind }
}

/// The result of a command. Fields that do not apply are zero.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Reply {
    /// The stub that a spawn created or kept.
    pub stub: Handle,
    /// The token of a spawn or a reservation.
    pub token: Token,
    /// Whether the command was accepted. If not, `throng_world_check_reply` gives the reason.
    pub status: Status,
    /// Reserved for future fields.
    pub spare: [u8; 15],
}

impl ToC<crate::boundary::failure::Outcome<throng::Reply>> for Reply {
    #[inline]
    fn of(native: &crate::boundary::failure::Outcome<throng::Reply>, space: &Space) -> Self {
        let reply = native.as_ref().copied().unwrap_or_default();
        let status =
            native.as_ref().map_or_else(|it| it.status, |_| crate::boundary::failure::Status::Ok);
        Self {
            stub: ToC::of(&reply.stub, space),
            token: ToC::of(&reply.token, space),
            status: ToC::of(&status, space),
            spare: [0; _],
        }
    }
}

unions! {
    #[of(throng::Command)] #[words(15)] #[input(command)]
    enum Command {
        Behaviour { #[is(0)] order: BehaviourOrder },
        Demand { #[is(0)] order: DemandOrder },
        ActorBuilt { token: Token, actor: u64 },
        ActorFailed { token: Token },
        Spawn { #[is(0)] spawn: Spawn },
        Despawn { stub: Handle, force: Bool },
        AdviseRemoval { stub: Handle, reason: Reason },
        Reserve { stub: Handle, work_point: WorkPointId },
        Cancel { token: Token },
        SetPriority { stub: Handle, priority: Priority },
        SetValues { stub: Handle, user: u64, state: u32 },
        SetControl { stub: Handle, control: Control },
        Report { stub: Handle, body: Body },
        AddWaypoint { stub: Handle, position: Point },
        Pin { stub: Handle, pinned: Bool },
        SetSavable { stub: Handle, savable: Bool },
        Forget { id: StubId },
        Kill { stub: Handle },
        CorrectHeight { stub: Handle, z: Height },
        VetoSpawn { index: u32 },
        SetVehicleFlags { stub: Handle, flags: VehicleFlags },
        GetOut { stub: Handle, count: u8 },
        TakeParkedCar { car: u64 },
        SetHour { hour: f32 },
        SetZone { zone: u16, density: PerKind<f32>, budget: f32 },
        SetLane { lane: LaneId, state: LaneState },
        SetSignal { junction: u64, group: u8, light: Light },
        ResumeSignals { junction: u64 },
        SetCellLoaded { cell: CellId, loaded: Bool },
        SetArchetypeWeight { archetype: u16, weight: f32 },
        SetTierComponents { tier: ActorTier, components: Components },
        Reset {},
        Shutdown {},
        DragOut { stub: Handle },
    }

    #[of(throng::EventKind)] #[words(5)] #[output(event_kind)]
    enum EventKind {
        BuildActor { token: Token, components: Components, archetype: u16, look: u16, kind: Kind, tier: ActorTier },
        AttachActor { actor: u64 },
        ChangeActorTier { actor: u64, components: Components, tier: ActorTier },
        DisposeActor { actor: u64 },
        PoolActor { actor: u64 },
        OfferActor { token: Token, actor: u64 },
        RestoreActor { actor: u64, components: Components, archetype: u16, look: u16, kind: Kind, tier: ActorTier },
        TokenRestored { token: Token },
        TokenEnded { token: Token, status: TokenStatus, obstacle: Obstacle },
        StubCreated {},
        StubRetired { reason: Reason },
        StubRevived {},
        StubRemoved {},
        FillEnded {},
        Behaviour { #[is(0)] notice: BehaviourNotice },
        Demand { #[is(0)] notice: DemandNotice },
        VehicleLevelChanged { level: VehicleLevel },
        GotIn { vehicle: Handle },
        GotOut { vehicle: Handle },
        Boarded { vehicle: Handle },
        DraggedOut { vehicle: Handle },
        Contact { by: Target, point: Vector, closing_mps: f32 },
        Horn {},
        AtDoor { door: DoorId },
        WentIn { door: DoorId },
        CameOut { door: DoorId },
        ParkedCarHit { car: u64, by: Target, closing_mps: f32 },
    }
}
