//! Demand as its author gives it: plain data.

use throng_derive::Persist;

use crate::VehicleClass;
use crate::{Activity, Kind, PerKind, StubId};

/// Everybody that a city should have besides its crowd, and what that crowd is made of. Set it with
/// [`World::set_demand`](crate::World::set_demand).
#[derive(Clone, Debug, Default, PartialEq, Persist)]
#[persist(named)]
#[non_exhaustive]
pub struct Demand {
    /// The host's types, up to 4,096. An archetype's number is its index here.
    pub archetypes: Vec<Archetype>,
    /// What sets some of the city's zones apart.
    pub zones: Vec<ZoneRules>,
    /// Those who belong to a place.
    pub communities: Vec<Community>,
    /// Places where somebody or other is often doing something.
    pub scenarios: Vec<Scenario>,
    /// Where animals live.
    pub habitats: Vec<Habitat>,
    /// Those who come when called, up to 256 levels. A level's number is its index here.
    pub responders: Vec<Responder>,
    /// Things that are real only near an observer.
    pub props: Vec<Prop>,
    /// How many of each there may be at once.
    pub budgets: DemandBudgets,
    /// The vehicles' classes, up to 16, such as [`VehicleClass::town`]. With none there are cars and
    /// buses, as [`Driving`](crate::Driving) sets them. While the world has any vehicle, only their
    /// names and shares can change.
    pub classes: Vec<VehicleClass>,
}

/// Counts of up to 1,000,000 each. Members and users of scenario points are among the stubs too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[persist(named)]
#[non_exhaustive]
#[repr(C)]
pub struct DemandBudgets {
    /// Members of communities that are about.
    pub members: u32,
    /// Users of scenario points.
    pub scenario_users: u32,
    /// Animals.
    pub animals: u32,
    /// Props that are real, or are being made so.
    pub real_props: u32,
    /// Arrivals, moves, departures and conversions in a step: at least 1. An instant fill raises it.
    pub changes: u32,
}

impl Default for DemandBudgets {
    fn default() -> Self {
        Self { members: 1024, scenario_users: 256, animals: 256, real_props: 128, changes: 16 }
    }
}

/// What an archetype is a type of.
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

/// One of the host's types.
#[derive(Clone, Debug, PartialEq, Persist)]
#[persist(named)]
#[non_exhaustive]
pub struct Archetype {
    /// For the host's own use.
    pub name: String,
    /// What it is a type of.
    pub kind: ArchetypeKind,
    /// Its share of the crowd, against the others of its kind: from 0 to 1,000,000. If none of a
    /// kind has any, that crowd goes by [`Config::archetypes`](crate::Config::archetypes).
    pub weight: f32,
    /// Whether the host has it loaded, until an [`Order`](super::Order) says otherwise.
    pub is_loaded: bool,
    /// A vehicle's class, if the demand has classes: an index into them.
    pub class: u8,
}

impl Archetype {
    /// One that is loaded.
    pub fn new(name: impl Into<String>, kind: ArchetypeKind, weight: f32) -> Self {
        Self { name: name.into(), kind, weight, is_loaded: true, class: 0 }
    }
}

/// The crowd of one zone.
#[derive(Clone, Debug, PartialEq, Persist)]
#[persist(named)]
#[non_exhaustive]
pub struct ZoneRules {
    /// An index into [`City::zones`](crate::City::zones).
    pub zone: u16,
    /// Multiplies its densities, from 0 to 100.
    pub density: PerKind<f32>,
    /// Multiplies them again on each hour from midnight, from 0 to 100. It changes in steps of a
    /// quarter of an hour between them.
    pub hourly: PerKind<[f32; 24]>,
    /// Archetypes and their weights. They replace the usual weights for each kind that they include.
    pub mix: Vec<(u16, f32)>,
    /// Whether its stubs are spared culling, as in an interior, until the budget needs them.
    pub is_protected: bool,
}

impl ZoneRules {
    /// Rules that change nothing.
    pub fn new(zone: u16) -> Self {
        let (density, hourly) = (PerKind::both(1.0), PerKind::both([1.0; 24]));
        Self { zone, density, hourly, mix: Vec::new(), is_protected: false }
    }
}

/// Where somebody stands, and how.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[persist(named)]
#[non_exhaustive]
#[repr(C)]
pub struct Spot {
    /// Within 30 m of a lane. Whoever has it stands as near as that lane allows.
    pub position: [f64; 3],
    /// The way to face, in radians anticlockwise from +x.
    pub heading: f32,
    /// What a person shows there.
    pub activity: Activity,
}

impl Spot {
    /// Standing, facing +x.
    pub const fn new(position: [f64; 3]) -> Self {
        Self { position, heading: 0.0, activity: Activity::Standing }
    }
}

/// The people of one place, such as a market.
#[derive(Clone, Debug, PartialEq, Persist)]
#[persist(named)]
#[non_exhaustive]
pub struct Community {
    /// Unique. Its members' ids follow from it.
    pub name: String,
    /// Its groups.
    pub entries: Vec<Entry>,
}

impl Community {
    /// A community of these groups.
    pub fn new(name: impl Into<String>, entries: Vec<Entry>) -> Self {
        Self { name: name.into(), entries }
    }

    /// The id of a member of an entry, counted from 0. It is the same in every world and version.
    pub fn member_id(community: &str, entry: &str, member: u16) -> StubId {
        member_id(entry_key(community, entry), member)
    }
}

pub(super) fn entry_key(community: &str, entry: &str) -> u64 {
    use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};
    xxh3_64_with_seed(entry.as_bytes(), xxh3_64(community.as_bytes()))
}

/// The second bit keeps members apart from the small numbers that hosts give.
pub(super) fn member_id(key: u64, member: u16) -> StubId {
    let step = u64::from(member).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    StubId::fixed(1 << 62 | key.wrapping_add(step))
}

/// Members of one archetype who keep one schedule.
#[derive(Clone, Debug, PartialEq, Persist)]
#[persist(named)]
#[non_exhaustive]
pub struct Entry {
    /// Unique in its community.
    pub name: String,
    /// A person's or a vehicle's.
    pub archetype: u16,
    /// From 1 to 255, in rising order of hour.
    pub phases: Vec<TimePhase>,
}

impl Entry {
    /// An entry with this schedule.
    pub fn new(name: impl Into<String>, archetype: u16, phases: Vec<TimePhase>) -> Self {
        Self { name: name.into(), archetype, phases }
    }

    /// The index of the phase in force: the last that starts at or before the hour, or else the
    /// last of the day before.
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
    /// When it starts: from 0 to 24. It lasts until the next does.
    pub hour: f32,
    /// How many are there, up to 1,024: the first so many of the entry's members.
    pub quantity: u16,
    /// Where. With more members than spots, they share.
    pub spots: Vec<Spot>,
    /// Whether the first member has the first spot, and so on. If not, they are spread over all the
    /// spots, in the same way each day.
    pub is_in_order: bool,
}

impl TimePhase {
    /// A phase whose spots are filled in order.
    pub const fn new(hour: f32, quantity: u16, spots: Vec<Spot>) -> Self {
        Self { hour, quantity, spots, is_in_order: true }
    }
}

/// A place that is often in use, by nobody in particular. Its user then joins the crowd.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[persist(named)]
#[non_exhaustive]
#[repr(C)]
pub struct Scenario {
    /// Where, and what is done there.
    pub spot: Spot,
    /// A person's or a vehicle's.
    pub archetype: u16,
    /// From when until when, which may be past midnight. Equal hours are all day.
    pub hours: [f32; 2],
    /// The chance, from 0 to 1, that it is taken when it is free and an observer is near.
    pub chance: f32,
    /// How long a user stays, up to a day.
    pub stay_seconds: f32,
    /// How long it rests after a user or a lost chance, up to a day.
    pub cooldown_seconds: f32,
}

impl Scenario {
    /// One that is always taken, for a minute, and rests for half a minute.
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
    /// It walks at the height of its habitat's centre, and often rests.
    Ground,
    /// It swims below that height.
    Water,
    /// It flies above it.
    Air,
}

/// An upright cylinder that animals keep to. It needs no lanes.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[persist(named)]
#[non_exhaustive]
#[repr(C)]
pub struct Habitat {
    /// Its middle, on the ground or the water.
    pub centre: [f64; 3],
    /// From 1 to 1,000.
    pub radius_m: f32,
    /// How far below or above the centre its water or air reaches, up to 1,000.
    pub depth_m: f32,
    /// How far outside it an observer may be for it to have animals, up to 2,000.
    pub range_m: f32,
    /// Their speed, up to 30. Those who make off go at twice that.
    pub speed_mps: f32,
    /// They make off from an observer this near, up to 100.
    pub shy_m: f32,
    /// From when until when they are about. Equal hours are all day.
    pub hours: [f32; 2],
    /// An animal's.
    pub archetype: u16,
    /// How many, up to 1,024.
    pub count: u16,
    /// What they move in.
    pub medium: Medium,
}

impl Habitat {
    /// One that is 10 m in radius and depth, and has its animals all day for observers within 150 m.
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
    /// A person's or a vehicle's.
    pub archetype: u16,
    /// The most that can be called, up to 1,024. The crowd makes way for so many.
    pub budget: u16,
}

impl Responder {
    /// A level with room for so many units.
    pub const fn new(archetype: u16, budget: u16) -> Self {
        Self { archetype, budget }
    }
}

/// A thing of the host's, such as a crate, that is a dummy until it matters.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[persist(named)]
#[non_exhaustive]
#[repr(C)]
pub struct Prop {
    /// The host's name for it, which is unique.
    pub id: u64,
    /// Where it is.
    pub position: [f64; 3],
    /// It is real this near an observer, up to 500.
    pub real_m: f32,
    /// A prop's.
    pub archetype: u16,
}

impl Prop {
    /// One that is real within 30 m.
    pub const fn new(id: u64, position: [f64; 3], archetype: u16) -> Self {
        Self { id, position, real_m: 30.0, archetype }
    }
}
