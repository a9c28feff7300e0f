//! What a server's world sends to a replica, as plain values.

#![allow(missing_docs, reason = "each field is as the public type's of its name")]

use glam::{DVec3, Vec2, Vec3};
use xxhash_rust::xxh3::xxh3_64;

use crate::base::api::event::EventKind;
use crate::city::DoorId;
use crate::systems::Scalar;
use crate::{
    Activity, Handle, Kind, Lights, PerKind, Priority, Signals, StubId, Target, TargetKind, World,
};
use throng_layouts::persist::{Persist, mix};

/// A stub's current motion.
#[derive(Clone, Copy, Debug)]
pub struct Sighting {
    /// Its [`Handle::slot`].
    pub slot: u32,
    pub kind: Kind,
    pub activity: u8,
    pub heading: u16,
    /// In world coordinates.
    pub position: Vec3,
    pub velocity: Vec3,
    pub acceleration_mps2: f32,
    /// In 65,536ths of a turn per second.
    pub turn_rate: f32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    pub id: StubId,
    pub look: u16,
    pub archetype: u16,
}

/// The values of a stub that seldom change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Details {
    /// The priority class in which it competes for an actor.
    pub priority: Priority,
    /// The lights that do not follow from its activity and the hour.
    pub lights: Lights,
    pub occupants: u8,
    pub is_on_line: bool,
}

/// The trip that a vehicle runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct OnLine {
    /// Its index among the runs of all lines.
    pub run: u32,
    pub trip: u64,
    pub metres: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Pose {
    pub position: DVec3,
    pub heading: u16,
}

/// A straight segment from a copy's current position. The copy continues past the end until it gets
/// another leg.
#[derive(Clone, Copy, Debug)]
pub struct Leg {
    pub end: Pose,
    pub seconds: f32,
    /// The speed to show at the start and at the end.
    pub speeds_mps: [f32; 2],
}

/// The disc in which an observer keeps one kind of stub.
#[derive(Clone, Copy, Debug, Default)]
pub struct Range {
    pub centre: Vec2,
    pub radius_m: f32,
    /// Within this, a replica has no dots.
    pub inner_m: f32,
    /// No dot can be nearer to the camera than this.
    pub min_m: f32,
}

/// The settings that a replica must follow for its signals and dots.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Conditions {
    pub hour: f32,
    pub day_speed: f32,
    pub per_km: PerKind<f32>,
    pub signals: Signals,
}

/// Hashes of what a server and a replica must agree on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Prints {
    /// The hash of the lanes. It is zero for a streamed city, which holds only some of them.
    pub lanes: u64,
    /// The hash of the rest of the city.
    pub plan: u64,
    pub classes: u64,
    pub has_buildings: bool,
}

impl Prints {
    pub fn of(world: &World) -> Self {
        let (city, classes) = (&world.context.city, &world.context.classes);
        let lines = city.lines().iter().map(|it| mix(it.line().id, it.length_m().to_bits().into()));
        let settings =
            [city.zones().len() as u64, city.keep_left.into(), xxh3_64(city.credit().as_bytes())];
        let mut bytes = Vec::new();
        // Each look must give the same class and size. This sample of looks covers every class.
        for look in (0..=u16::MAX).step_by(61) {
            let class = classes.of(look);
            (classes.number_of(look), classes.size_m(look)).write(&mut bytes);
            (class.trailers, class.trailer_length_m).write(&mut bytes);
        }
        Self {
            lanes: if city.is_streamed() { 0 } else { world.fingerprints()[1] },
            plan: lines.chain(settings).fold(0, mix),
            classes: xxh3_64(&bytes),
            has_buildings: world.context.config.buildings,
        }
    }
}

/// Identifies a host component.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ComponentKey {
    pub(super) bit: u8,
    pub name: &'static str,
    pub packed_bytes: usize,
    /// A hash of its name and its fields.
    pub print: u64,
    /// Whether it contains a handle or a token. These mean nothing in another world.
    pub has_handles: bool,
}

impl ComponentKey {
    pub fn find(world: &World, name: &str) -> Option<Self> {
        let registry = &world.runtime.registry;
        let is_it = |bit: u8, own: &str| own == name && registry.host_bits() >> bit & 1 != 0;
        let (bit, erased) =
            registry.components.iter().find(|(bit, it)| is_it(*bit, it.info.name))?;
        let fields = erased.info.fields.iter();
        let hash = |text: &str| xxh3_64(text.as_bytes());
        let print = fields.clone().fold(hash(name), |print, field| {
            let variants = if let Scalar::Enum(variants) = field.scalar { variants } else { &[] };
            let names =
                [&field.path[..], field.scalar.name()].into_iter().chain(variants.iter().copied());
            names.map(hash).fold(mix(print, field.count as u64), mix)
        });
        let has_handles = { fields }.any(|it| matches!(it.scalar, Scalar::Handle | Scalar::Token));
        Some(Self {
            bit,
            name: erased.info.name,
            packed_bytes: erased.packed_bytes,
            print,
            has_handles,
        })
    }

    /// Whether a world has this same component under the same number.
    pub fn is_of(&self, world: &World) -> bool {
        let mut all = world.runtime.registry.components.iter();
        all.any(|(bit, it)| {
            (bit, it.info.name, it.packed_bytes) == (self.bit, self.name, self.packed_bytes)
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HappeningKind {
    #[default]
    Horn,
    Contact,
    GotOut,
    Boarded,
    DraggedOut,
    AtDoor,
    WentIn,
    CameOut,
}

impl HappeningKind {
    pub const ALL: [Self; 8] = [
        Self::Horn,
        Self::Contact,
        Self::GotOut,
        Self::Boarded,
        Self::DraggedOut,
        Self::AtDoor,
        Self::WentIn,
        Self::CameOut,
    ];
}

/// An event that is replicated, with ids in place of handles.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Happening {
    pub kind: HappeningKind,
    pub stub: StubId,
    /// The id of the vehicle, of the door, or of what has hit the stub.
    pub other: u64,
    pub other_kind: TargetKind,
    pub point: [f32; 3],
    pub closing_mps: f32,
}

impl Happening {
    /// Converts an event, if it is of a replicated kind and its stub still exists.
    pub fn of(world: &World, stub: Handle, event: EventKind) -> Option<Self> {
        let id_of = |stub| world.stub(stub).map_or(0, |it| it.id.0);
        let plain = |kind, other| Self { kind, other, ..Self::default() };
        let happening = match event {
            EventKind::Horn => plain(HappeningKind::Horn, 0),
            EventKind::GotOut { vehicle } => plain(HappeningKind::GotOut, id_of(vehicle)),
            EventKind::Boarded { vehicle } => plain(HappeningKind::Boarded, id_of(vehicle)),
            EventKind::DraggedOut { vehicle } => plain(HappeningKind::DraggedOut, id_of(vehicle)),
            EventKind::AtDoor { door } => plain(HappeningKind::AtDoor, door.0.into()),
            EventKind::WentIn { door } => plain(HappeningKind::WentIn, door.0.into()),
            EventKind::CameOut { door } => plain(HappeningKind::CameOut, door.0.into()),
            EventKind::Contact { by, point, closing_mps } => {
                let other = if by.kind == TargetKind::Stub {
                    id_of(Handle::from_bits(by.id))
                } else {
                    by.id
                };
                Self {
                    other_kind: by.kind,
                    point,
                    closing_mps,
                    ..plain(HappeningKind::Contact, other)
                }
            }
            _ => return None,
        };
        Some(Self { stub: world.stub(stub)?.id, ..happening })
    }

    pub(super) fn event(&self, world: &World) -> EventKind {
        let vehicle = world.stubs.handle_of_id(StubId(self.other)).unwrap_or_default();
        let door = DoorId::from_bits(self.other as u32);
        match self.kind {
            HappeningKind::Horn => EventKind::Horn,
            HappeningKind::GotOut => EventKind::GotOut { vehicle },
            HappeningKind::Boarded => EventKind::Boarded { vehicle },
            HappeningKind::DraggedOut => EventKind::DraggedOut { vehicle },
            HappeningKind::AtDoor => EventKind::AtDoor { door },
            HappeningKind::WentIn => EventKind::WentIn { door },
            HappeningKind::CameOut => EventKind::CameOut { door },
            HappeningKind::Contact => {
                let id = if self.other_kind == TargetKind::Stub {
                    vehicle.to_bits()
                } else {
                    self.other
                };
                EventKind::Contact {
                    by: Target { id, kind: self.other_kind },
                    point: self.point,
                    closing_mps: self.closing_mps,
                }
            }
        }
    }
}

impl Sighting {
    pub fn activity(&self) -> Activity {
        Activity::from_number(self.activity)
    }
}
