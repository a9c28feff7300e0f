//! Demand as the host authors it: plain data.

use throng_derive::Persist;

use crate::VehicleClass;
use crate::{Activity, Kind, PerKind, StubId};

/// The population that a city should have besides its background crowd, and what that crowd is made of. Set it with
/// [`World::set_demand`](crate::World::set_demand).
#[derive(Clone, Debug, Default, PartialEq, Persist)]
#[persist(named)]
#[non_exhaustive]
pub struct Demand {
    /// The host's types of person, vehicle, animal and prop, up to 4,096. An archetype's number is its index here.
    pub archetypes: Vec<Archetype>,
    /// Rules for individual zones of the city.
    pub zones: Vec<ZoneRules>,
    /// The people and vehicles that belong to a place.
    pub communities: Vec<Community>,
    /// Places that anonymous stubs use from time to time.
    pub scenarios: Vec<Scenario>,
    /// Where animals live.
    pub habitats: Vec<Habitat>,
    /// The levels of response units that the host can call, up to 256. A level's number is its index here.
    pub responders: Vec<Responder>,
    /// Objects that are real only near an observer.
    pub props: Vec<Prop>,
    /// The maximum number of each at one time.
    pub budgets: DemandBudgets,
    /// The vehicle classes, up to 16, such as [`VehicleClass::town`]. If empty, there are cars and buses as set by
    /// [`Driving`](crate::Driving). While the world has any vehicles, only the classes' names and shares can
    /// change.
    pub classes: Vec<VehicleClass>,
}

/// Limits on demand, each up to 1,000,000. Community members and users of scenario points also count as stubs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[persist(named)]
#[non_exhaustive]
#[repr(C)]
pub struct DemandBudgets {
    /// Maximum number of community members that have a stub.
    pub members: u32,
    /// Maximum number of users of scenario points.
    pub scenario_users: u32,
    /// Maximum number of animals.
    pub animals: u32,
    /// Maximum number of props that are real or are being made real.
    pub real_props: u32,
    /// Maximum number of spawns, moves, despawns and conversions per step: at least 1. An instant fill raises the
    /// limit.
    pub changes: u32,
}

impl Default for DemandBudgets {
    fn default() -> Self {
        Self { members: 1024, scenario_users: 256, animals: 256, real_props: 128, changes: 16 }
    }
}

/// What an archetype describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum ArchetypeKind {
    /// A [`Kind::Person`].
    Person,
    /// A [`Kind::Vehicle`].
    Vehicle,
    /// An [`Animal`](super::Animal).
    Animal,
    /// A [`Prop`].
    Prop,
}

impl ArchetypeKind {
    pub(crate) const fn on_lanes(self) -> Option<Kind> {
        match self {
            Self::Person => Some(Kind::Person),
            Self::Vehicle => Some(Kind::Vehicle),
            Self::Animal | Self::Prop => None,
        }
    }
}

/// One of the host's types of person, vehicle, animal or prop.
#[derive(Clone, Debug, PartialEq, Persist)]
#[persist(named)]
#[non_exhaustive]
pub struct Archetype {
    /// For the host's own use.
    pub name: String,
    /// What the archetype describes.
    pub kind: ArchetypeKind,
    /// The archetype's weight in the crowd, relative to the others of its kind: from 0 to 1,000,000. If all weights
    /// of a kind are zero, that crowd uses [`Config::archetypes`](crate::Config::archetypes).
    pub weight: f32,
    /// Whether the host has the archetype loaded. An [`Order`](super::Order) can change this later.
    pub is_loaded: bool,
    /// For a vehicle, an index into [`Demand::classes`], if that list is not empty.
    pub class: u8,
}

impl Archetype {
    /// An archetype that is loaded.
    pub fn new(name: impl Into<String>, kind: ArchetypeKind, weight: f32) -> Self {
        Self { name: name.into(), kind, weight, is_loaded: true, class: 0 }
    }
}

/// The rules for the crowd in one zone.
#[derive(Clone, Debug, PartialEq, Persist)]
#[persist(named)]
#[non_exhaustive]
pub struct ZoneRules {
    /// An index into [`City::zones`](crate::City::zones).
    pub zone: u16,
    /// A multiplier for the zone's densities, from 0 to 100.
    pub density: PerKind<f32>,
    /// A further multiplier for each hour from midnight, from 0 to 100. Between the hours it is interpolated in
    /// steps of a quarter of an hour.
    pub hourly: PerKind<[f32; 24]>,
    /// Archetypes and their weights. They replace the default weights for each kind that they include.
    pub mix: Vec<(u16, f32)>,
    /// Whether the zone's stubs are exempt from culling until the budget needs them, as in an interior.
    pub is_protected: bool,
}

impl ZoneRules {
    /// Rules that change nothing.
    pub fn new(zone: u16) -> Self {
        let (density, hourly) = (PerKind::both(1.0), PerKind::both([1.0; 24]));
        Self { zone, density, hourly, mix: Vec::new(), is_protected: false }
    }
}

/// Where and how a stub stands.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[persist(named)]
#[non_exhaustive]
#[repr(C)]
pub struct Spot {
    /// The position, within 30 m of a lane. The stub stands as close to it as that lane allows.
    pub position: [f64; 3],
    /// The direction to face, in radians anticlockwise from +x.
    pub heading: f32,
    /// The activity that a person shows there.
    pub activity: Activity,
}

impl Spot {
    /// A spot for standing, facing +x.
    pub const fn new(position: [f64; 3]) -> Self {
        Self { position, heading: 0.0, activity: Activity::Standing }
    }
}

/// The people of one place, such as a market.
#[derive(Clone, Debug, PartialEq, Persist)]
#[persist(named)]
#[non_exhaustive]
pub struct Community {
    /// A unique name. The members' ids are derived from it.
    pub name: String,
    /// The community's groups of members.
    pub entries: Vec<Entry>,
}

impl Community {
    /// A community with these entries.
    pub fn new(name: impl Into<String>, entries: Vec<Entry>) -> Self {
        Self { name: name.into(), entries }
    }

    /// The id of an entry's member. `member` counts from 0. The id is the same in every world and version.
    pub fn member_id(community: &str, entry: &str, member: u16) -> StubId {
        member_id(entry_key(community, entry), member)
    }
}

pub(super) fn entry_key(community: &str, entry: &str) -> u64 {
    use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};
    xxh3_64_with_seed(entry.as_bytes(), xxh3_64(community.as_bytes()))
}

/// Bit 62 keeps member ids apart from the small ids that hosts assign.
pub(super) fn member_id(key: u64, member: u16) -> StubId {
    let step = u64::from(member).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    StubId::fixed(1 << 62 | key.wrapping_add(step))
}

/// A group of members with one archetype and one schedule.
#[derive(Clone, Debug, PartialEq, Persist)]
#[persist(named)]
#[non_exhaustive]
pub struct Entry {
    /// A name that is unique in the community.
    pub name: String,
    /// A person or vehicle archetype.
    pub archetype: u16,
    /// From 1 to 255 phases, in ascending order of hour.
    pub phases: Vec<TimePhase>,
}

impl Entry {
    /// An entry with this schedule.
    pub fn new(name: impl Into<String>, archetype: u16, phases: Vec<TimePhase>) -> Self {
        Self { name: name.into(), archetype, phases }
    }

    /// The index of the current phase: the last one that starts at or before `hour`, or else the last one of the
    /// previous day.
    pub fn phase_at(&self, hour: f32) -> usize {
        let begun = self.phases.partition_point(|phase| phase.hour <= hour);
        begun.checked_sub(1).unwrap_or(self.phases.len().saturating_sub(1))
    }
}

/// Part of an entry's day.
#[derive(Clone, Debug, PartialEq, Persist)]
#[persist(named)]
#[non_exhaustive]
pub struct TimePhase {
    /// The hour at which the phase starts, from 0 to 24. It lasts until the next phase starts.
    pub hour: f32,
    /// The number of members present, up to 1,024. They are the first members of the entry.
    pub quantity: u16,
    /// Where the members stand. If there are more members than spots, they share.
    pub spots: Vec<Spot>,
    /// Whether the first member takes the first spot, and so on. If not, the members are spread over all the spots,
    /// in the same way each day.
    pub is_in_order: bool,
}

impl TimePhase {
    /// A phase whose spots are filled in order.
    pub const fn new(hour: f32, quantity: u16, spots: Vec<Spot>) -> Self {
        Self { hour, quantity, spots, is_in_order: true }
    }
}

/// A scenario point: a place that an anonymous stub uses from time to time. Afterwards the user joins the crowd.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[persist(named)]
#[non_exhaustive]
#[repr(C)]
pub struct Scenario {
    /// Where the user stands, and what it does there.
    pub spot: Spot,
    /// A person or vehicle archetype.
    pub archetype: u16,
    /// The start and end hours. The range may span midnight. Equal hours mean all day.
    pub hours: [f32; 2],
    /// The chance, from 0 to 1, that the point gets a user when it is free and an observer is near.
    pub chance: f32,
    /// How long a user stays, up to a day.
    pub stay_seconds: f32,
    /// How long the point stays empty after a user leaves or the chance fails, up to a day.
    pub cooldown_seconds: f32,
}

impl Scenario {
    /// A point that is always taken, for a minute, with a cooldown of half a minute.
    pub const fn new(spot: Spot, archetype: u16) -> Self {
        let (hours, stay_seconds, cooldown_seconds) = ([0.0; 2], 60.0, 30.0);
        Self { spot, archetype, hours, chance: 1.0, stay_seconds, cooldown_seconds }
    }
}

pub(super) fn is_within([from, until]: [f32; 2], hour: f32) -> bool {
    let since = |hour: f32| (hour - from).rem_euclid(24.0);
    since(until) == 0.0 || since(hour) < since(until)
}

/// What an animal moves in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Medium {
    /// The animal walks at the height of its habitat's centre, and often rests.
    Ground,
    /// The animal swims below the habitat's centre.
    Water,
    /// The animal flies above the habitat's centre.
    Air,
}

/// An upright cylinder that animals stay inside. It needs no lanes.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[persist(named)]
#[non_exhaustive]
#[repr(C)]
pub struct Habitat {
    /// The centre, on the ground or on the water's surface.
    pub centre: [f64; 3],
    /// The radius, from 1 to 1,000.
    pub radius_m: f32,
    /// How far the water reaches below the centre, or the air above it, up to 1,000.
    pub depth_m: f32,
    /// The habitat has animals while an observer is within this distance of its edge, up to 2,000.
    pub range_m: f32,
    /// The animals' speed, up to 30. They flee at twice this speed.
    pub speed_mps: f32,
    /// The animals flee from an observer this close, up to 100.
    pub shy_m: f32,
    /// The hours at which the animals appear and leave. Equal hours mean all day.
    pub hours: [f32; 2],
    /// An animal archetype.
    pub archetype: u16,
    /// The number of animals, up to 1,024.
    pub count: u16,
    /// What the animals move in.
    pub medium: Medium,
}

impl Habitat {
    /// A habitat with a radius and a depth of 10 m, which has animals all day for observers within 150 m.
    pub const fn new(medium: Medium, centre: [f64; 3], archetype: u16, count: u16) -> Self {
        let speed_mps = match medium {
            Medium::Ground => 0.5,
            Medium::Water => 1.0,
            Medium::Air => 8.0,
        };
        Self {
            centre,
            radius_m: 10.0,
            depth_m: 10.0,
            range_m: 150.0,
            speed_mps,
            shy_m: 4.0,
            hours: [0.0; 2],
            archetype,
            count,
            medium,
        }
    }
}

/// A level of response, such as police on foot or in cars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[persist(named)]
#[non_exhaustive]
#[repr(C)]
pub struct Responder {
    /// A person or vehicle archetype.
    pub archetype: u16,
    /// Maximum number of units that can be called, up to 1,024. They displace background stubs if necessary.
    pub budget: u16,
}

impl Responder {
    /// A level with room for `budget` units.
    pub const fn new(archetype: u16, budget: u16) -> Self {
        Self { archetype, budget }
    }
}

/// An object of the host's, such as a crate, that is a dummy until it needs to be real.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[persist(named)]
#[non_exhaustive]
#[repr(C)]
pub struct Prop {
    /// The host's unique id for the prop.
    pub id: u64,
    /// The prop's position.
    pub position: [f64; 3],
    /// The prop is real within this distance of an observer, up to 500.
    pub real_m: f32,
    /// A prop archetype.
    pub archetype: u16,
}

impl Prop {
    /// A prop that is real within 30 m.
    pub const fn new(id: u64, position: [f64; 3], archetype: u16) -> Self {
        Self { id, position, real_m: 30.0, archetype }
    }
}
