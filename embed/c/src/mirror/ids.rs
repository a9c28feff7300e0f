//! Ids and handles.

use throng::foreign::Numbered;

use super::{BadArgument, Space, ToC, ToRust, Twin};

ids! {
    /// A city's plan, with the axes that its points are given in. Destroy it when done.
    #[object] struct MapId(u64);
    /// A baked city. Any number of worlds may share it, and they may outlive it. Destroy it when done.
    #[object] struct CityId(u64);
    /// A scene file that has been read. Destroy it when done.
    #[object] struct SceneId(u64);
    /// A simulated population in a city. Destroy it when done.
    #[object] struct WorldId(u64);
    /// Access to one component of one stub or entity, from any thread, even during a step. A read sees
    /// the value at the last sync point. A write or a call takes effect at the next sync point. Destroy
    /// it when done.
    #[object] struct FacadeId(u64);
    /// The server side of replication, which turns a world into packets for clients. Destroy it when
    /// done.
    #[object] struct ReplicatorId(u64);
    /// The client side of replication, which turns a server's packets into a world. Destroy it when
    /// done.
    #[object] struct MirrorId(u64);
    /// A client of one replicator. It is also the id of the client's observer.
    struct ClientId(u64);
    /// A declared component, resource or message type. It is valid for the life of the process.
    struct Type(u32);
    /// Refers to a stub, or to one of the host's entities. Every call checks it. Zero means none.
    struct Handle(u64);
    /// Identifies a request that takes time, and that ends with exactly one event. Zero means none.
    struct Token(u64);
    /// A stub's stable identity. The world assigns ids below 2^63, and a host may assign ids from 2^63
    /// up.
    struct StubId(u64);
    /// A cell: one square of the grid that divides a city.
    struct CellId(u32);
    /// A baked lane. The id is valid for one bake only. Zero means none.
    struct LaneId(u32);
    /// A fragment: a straight piece of a lane. Zero means none.
    struct FragmentId(u32);
    /// A baked work point. Zero means none.
    struct WorkPointId(u32);
    /// A baked door. Zero means none.
    struct DoorId(u32);
    /// A routine that was added to one world.
    struct RoutineId(u16);
    /// A kind of stimulus that stubs can notice. The host may define 256 kinds, starting at
    /// `FIRST_HOST`.
    struct StimulusKind(u16);
}

/// The minimum id that a host may assign.
pub const STUB_ID_FIRST_FIXED: StubId = StubId(0x8000_0000_0000_0000);
/// A gunshot.
pub const STIMULUS_KIND_GUNSHOT: StimulusKind = StimulusKind(0);
/// A crash.
pub const STIMULUS_KIND_COLLISION: StimulusKind = StimulusKind(1);
/// A vehicle's horn.
pub const STIMULUS_KIND_HORN: StimulusKind = StimulusKind(2);
/// A dead body.
pub const STIMULUS_KIND_CORPSE: StimulusKind = StimulusKind(3);
/// A person running away.
pub const STIMULUS_KIND_PANIC: StimulusKind = StimulusKind(4);
/// A body that the host moves is about to hit this stub.
pub const STIMULUS_KIND_ONCOMING: StimulusKind = StimulusKind(5);
/// A body that the host moves has nearly hit a stub.
pub const STIMULUS_KIND_NEAR_MISS: StimulusKind = StimulusKind(6);
/// A body that the host moves has hit this stub.
pub const STIMULUS_KIND_HIT: StimulusKind = StimulusKind(7);
/// A siren is approaching.
pub const STIMULUS_KIND_SIREN: StimulusKind = StimulusKind(8);
/// This stub has been dragged out of its vehicle.
pub const STIMULUS_KIND_DRAGGED_OUT: StimulusKind = StimulusKind(9);
/// Another person has been dragged out of a vehicle.
pub const STIMULUS_KIND_CARJACKING: StimulusKind = StimulusKind(10);
/// The first of the kinds that the host may define.
pub const STIMULUS_KIND_FIRST_HOST: StimulusKind = StimulusKind(256);
/// The tag that every stub has.
pub const TYPE_STUB: Type = Type(1);
/// The tag of the stubs that are people.
pub const TYPE_PERSON: Type = Type(2);
/// The tag of the stubs that are vehicles.
pub const TYPE_VEHICLE: Type = Type(3);
/// Marks a new entity as a prototype for cloning. Only terms that ask for this tag match it.
pub const TYPE_PROTOTYPE: Type = Type(4);

fn stimulus_kind(number: u16) -> Option<throng::behaviour::StimulusKind> {
    let is_hosts = number.wrapping_sub(STIMULUS_KIND_FIRST_HOST.0) < 256;
    (number <= STIMULUS_KIND_CARJACKING.0 || is_hosts).then(|| Numbered::numbered(number))
}

numbered! {
    Handle: throng::Handle, |it| it.to_bits(), |bits| Some(throng::Handle::from_bits(bits));
    Token: throng::Token, |it| it.to_bits(), |bits| Some(throng::Token::from_bits(bits));
    StubId: throng::StubId, |it| it.0, |bits| Some(throng::StubId(bits));
    ClientId: throng_net::ClientId, |it| it.0, |bits| Some(throng_net::ClientId(bits));
    CellId: throng::city::CellId, |it| it.to_bits(), |bits| throng::city::CellId::from_bits(bits);
    LaneId: throng::city::LaneId, |it| it.to_bits(), |bits| Some(throng::city::LaneId::from_bits(bits));
    FragmentId: throng::city::FragmentId, |it| it.to_bits(), |bits| Some(throng::city::FragmentId::from_bits(bits));
    DoorId: throng::city::DoorId, |it| it.to_bits(), |bits| Some(throng::city::DoorId::from_bits(bits));
    WorkPointId: throng::city::WorkPointId, |it| it.to_bits(), |bits| Some(throng::city::WorkPointId::from_bits(bits));
    RoutineId: throng::behaviour::RoutineId, |it| it.number(), |bits| Some(Numbered::numbered(bits));
    StimulusKind: throng::behaviour::StimulusKind, |it| it.number(), |bits| stimulus_kind(bits);
}

impl From<Handle> for throng::Handle {
    fn from(handle: Handle) -> Self {
        Self::from_bits(handle.0)
    }
}

impl From<LaneId> for throng::city::LaneId {
    fn from(lane: LaneId) -> Self {
        Self::from_bits(lane.0)
    }
}

#[cfg(test)]
mod tests {
    use throng::behaviour::StimulusKind as Native;

    use super::*;

    #[test]
    fn the_constants_are_those_of_the_kernel() {
        let twins = [
            STIMULUS_KIND_GUNSHOT,
            STIMULUS_KIND_COLLISION,
            STIMULUS_KIND_HORN,
            STIMULUS_KIND_CORPSE,
            STIMULUS_KIND_PANIC,
            STIMULUS_KIND_ONCOMING,
            STIMULUS_KIND_NEAR_MISS,
            STIMULUS_KIND_HIT,
            STIMULUS_KIND_SIREN,
            STIMULUS_KIND_DRAGGED_OUT,
            STIMULUS_KIND_CARJACKING,
            STIMULUS_KIND_FIRST_HOST,
        ];
        let natives = [
            Native::GUNSHOT,
            Native::COLLISION,
            Native::HORN,
            Native::CORPSE,
            Native::PANIC,
            Native::ONCOMING,
            Native::NEAR_MISS,
            Native::HIT,
            Native::SIREN,
            Native::DRAGGED_OUT,
            Native::CARJACKING,
            Native::host(0),
        ];
        assert_eq!(twins.map(|twin| stimulus_kind(twin.0)), natives.map(Some));
        assert_eq!([11, 255, 512].map(stimulus_kind), [None; 3]);
        assert_eq!(STUB_ID_FIRST_FIXED.0, throng::StubId::fixed(0).0);
    }
}
