//! A city as its author describes it: plain data, before it is cut into cells and fragments.

use super::Line;
use super::{Building, Door, SignalProgram, Spot, WalkArea};
use crate::Mode;
use crate::base::classes::Modes;
use crate::{Kind, KindSet, PerKind};

/// Everything that [`City::bake`](super::City::bake) needs. Metres, z up, right-handed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CityPlan {
    /// The credit line that the data's licence requires, or empty.
    pub credit: String,
    /// The longitude and latitude of the origin, in degrees, for a real place.
    pub geo_origin: Option<[f64; 2]>,
    /// Whether people keep to the left. Either way, road lanes lie exactly where their points are.
    pub keep_left: bool,
    /// The zones that lanes refer to by index. There is at least one.
    pub zones: Vec<Zone>,
    /// The lanes, which are joined where they share a node.
    pub lanes: Vec<LanePlan>,
    /// The places that members can reserve.
    pub work_points: Vec<WorkPoint>,
    /// The names of the elements in the source data that lanes refer to, such as `way/7`.
    pub sources: Vec<String>,
    /// Custom signal timings for individual junctions.
    pub signal_programs: Vec<SignalProgram>,
    /// The buildings.
    pub buildings: Vec<Building>,
    /// The doors.
    pub doors: Vec<Door>,
    /// The work points that have seats or queues.
    pub spots: Vec<Spot>,
    /// The areas for which [`Self::add_walk_area`] has added lanes. If its area is missing, a lane
    /// with the flag `AREA` is walked like any other lane.
    pub walk_areas: Vec<WalkArea>,
    /// The bus and tram lines.
    pub lines: Vec<Line>,
    /// Whether the bake includes the lines, and the lanes reserved for buses, bicycles or trams.
    /// Set it for a world that has such [classes](crate::VehicleClass). Other traffic must leave
    /// room for those lanes, whether or not they are used.
    pub all_modes: bool,
}

impl Default for CityPlan {
    /// A plan with one zone, `default`, and no lanes.
    fn default() -> Self {
        Self {
            credit: String::new(),
            geo_origin: None,
            keep_left: false,
            zones: vec![Zone::new("default", PerKind::both(1.0))],
            lanes: Vec::new(),
            work_points: Vec::new(),
            sources: Vec::new(),
            signal_programs: Vec::new(),
            buildings: Vec::new(),
            doors: Vec::new(),
            spots: Vec::new(),
            walk_areas: Vec::new(),
            lines: Vec::new(),
            all_modes: false,
        }
    }
}

impl CityPlan {
    /// The name of the source element that a lane was made from, if known.
    pub fn source_of(&self, lane: &LanePlan) -> Option<&str> {
        self.sources.get((lane.source as usize).checked_sub(1)?).map(String::as_str)
    }
}

/// A district with its own density.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Zone {
    /// The name by which scenes and tools refer to the zone.
    pub name: String,
    /// Multiplies the density of the zone's lanes, from 0 to 100.
    pub density: PerKind<f32>,
    /// A multiplier for each whole hour from midnight, from 0 to 100, which replaces
    /// [`Density::hourly`](crate::Density::hourly). At hours when `Density::hourly` is zero, the
    /// zone is still empty.
    pub hourly: PerKind<Option<[f32; 24]>>,
}

impl Zone {
    /// Creates a zone with these density multipliers.
    pub fn new(name: impl Into<String>, density: PerKind<f32>) -> Self {
        Self { name: name.into(), density, hourly: PerKind::both(None) }
    }
}

/// What a lane is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(u8)]
pub enum LaneKind {
    /// A sidewalk or path.
    Footway,
    /// A footway across a road. Nothing spawns on a crossing.
    Crossing,
    /// A flight of steps.
    Steps,
    /// One lane of a road.
    Road,
    /// Takes vehicles across a junction. It has no target density, and nothing spawns on it.
    Connector,
}

impl LaneKind {
    /// The kind of member that lanes of this kind are built for.
    pub const fn traveller(self) -> Kind {
        match self {
            LaneKind::Footway | LaneKind::Crossing | LaneKind::Steps => Kind::Person,
            LaneKind::Road | LaneKind::Connector => Kind::Vehicle,
        }
    }
}

bitflags::bitflags! {
    /// Properties of a lane.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    #[repr(transparent)]
    pub struct LaneFlags: u16 {
        /// On a bridge.
        const BRIDGE = 1;
        /// In a tunnel.
        const TUNNEL = 1 << 1;
        /// Part of a roundabout.
        const ROUNDABOUT = 1 << 2;
        /// Guessed by an importer, not mapped.
        const INFERRED = 1 << 3;
        /// Part of a one-way road.
        const ONE_WAY = 1 << 4;
        /// One of the paths over a [`WalkArea`](super::WalkArea).
        const AREA = 1 << 5;
        /// A road lane with a parking strip 2.2 m wide on its kerb side, outside the lane's own
        /// width. Cars park wherever the strip is clear of every other lane.
        const PARKING = 1 << 6;
        /// Runs off the edge of the map, so it is expected to have no next lane or no previous
        /// lane.
        const EDGE = 1 << 7;
        /// Makes a lane whose `admits` is empty a bus lane, if [`CityPlan::all_modes`] is set.
        const FOR_BUSES = 1 << 8;
        /// Like `FOR_BUSES`, but for bicycles. A lane for bicycles only needs 1.1 m between its
        /// centre line and the next lane's.
        const FOR_BICYCLES = 1 << 9;
        /// Trams may use the lane. If its `admits` is empty and `all_modes` is set, it is reserved
        /// for trams.
        const RAILS = 1 << 10;
        /// Bicycles may not use the lane, whatever its speed limit.
        const NO_BICYCLES = 1 << 11;
    }
}

/// Whether a lane's vehicles go first where the lane crosses or joins another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[repr(u8)]
pub enum RightOfWay {
    /// The bake decides, by the size of each road and the direction of each turn.
    #[default]
    Inferred,
    /// Vehicles go before all others, except those on a roundabout. Between two such lanes, the
    /// turning lane yields.
    Priority,
    /// Vehicles slow down and yield.
    GiveWay,
    /// Vehicles stop where the lane starts, and then yield.
    Stop,
}

/// One lane of a plan. A lane leads to every lane for the same kind of member whose `from` node is
/// this lane's `to` node.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LanePlan {
    /// The author's id, which the baked lanes keep. It should be unique, and stable across edits.
    pub id: u64,
    /// What the lane is for.
    pub kind: LaneKind,
    /// The centre line, in the direction of travel: two points or more, 5 cm to 200 km long.
    pub points: Vec<[f64; 3]>,
    /// The node at the first point, which may be any number. Lane ends that share a node must lie
    /// within 1 m of each other.
    pub from: u64,
    /// The node at the last point.
    pub to: u64,
    /// Whether the lane is travelled in both directions. Only pedestrian lanes can be two-way. Such
    /// a lane is baked into two twin lanes that share its width and its density.
    pub two_way: bool,
    /// From 0.5 to 50 m.
    pub width_m: f32,
    /// From 0.5 to 100 m/s. It applies to vehicles, which never exceed 40 m/s.
    pub speed_limit_mps: f32,
    /// Multiplies the density, and the chance that a stub turns into the lane. From 0 to 100.
    pub busyness: f32,
    /// An index into [`CityPlan::zones`].
    pub zone: u16,
    /// Properties of the lane.
    pub flags: LaneFlags,
    /// Who may use the lane: either the kind of member that it is built for, or none.
    pub admits: KindSet,
    /// The junction that a connector or crossing belongs to: any number, or zero for none. Lanes of
    /// one junction that cross or merge are baked as conflicting.
    pub junction: u64,
    /// Which of the junction's signals controls the lane, counted from 1, or zero for none.
    pub signal_group: u8,
    /// A connector's right of way. It also applies on a green light.
    pub right_of_way: RightOfWay,
    /// Which of [`CityPlan::sources`] the lane was made from, counted from 1, or zero for none.
    /// Only tools read it.
    pub source: u32,
}

/// Just over 70 km/h. Bicycles do not use faster roads.
const MAX_CYCLING_LIMIT_MPS: f32 = 19.5;

impl LanePlan {
    /// Whether vehicles of a mode may use the lane, in a city baked with [`CityPlan::all_modes`].
    pub fn is_for(&self, mode: Mode) -> bool {
        let is_general = self.admits.contains(KindSet::VEHICLES);
        self.kind.traveller() == Kind::Vehicle
            && match mode {
                Mode::Motor => is_general,
                Mode::Bus => is_general || self.flags.contains(LaneFlags::FOR_BUSES),
                Mode::Tram => self.flags.contains(LaneFlags::RAILS),
                Mode::Bicycle if !is_general => self.flags.contains(LaneFlags::FOR_BICYCLES),
                Mode::Bicycle => {
                    !self.flags.contains(LaneFlags::NO_BICYCLES)
                        && self.speed_limit_mps <= MAX_CYCLING_LIMIT_MPS
                }
            }
    }

    /// Whether the lane is for buses, bicycles or trams, and not for general traffic.
    pub fn is_reserved(&self) -> bool {
        !self.is_for(Mode::Motor) && !self.modes().is_empty()
    }

    pub(super) fn modes(&self) -> Modes {
        let all = [Mode::Motor, Mode::Bus, Mode::Bicycle, Mode::Tram].into_iter();
        all.filter(|&mode| self.is_for(mode)).map(Modes::from).collect()
    }

    /// Creates a lane between two nodes, with the defaults for its kind: two-way and 3 m wide for
    /// pedestrians; one-way, 3.2 m wide and limited to 50 km/h for vehicles.
    pub fn new(id: u64, kind: LaneKind, [from, to]: [u64; 2], points: Vec<[f64; 3]>) -> Self {
        let walked = kind.traveller() == Kind::Person;
        Self {
            id,
            kind,
            points,
            from,
            to,
            two_way: walked,
            width_m: if walked { 3.0 } else { 3.2 },
            speed_limit_mps: if walked { 2.2 } else { 50.0 / 3.6 },
            busyness: 1.0,
            zone: 0,
            flags: LaneFlags::empty(),
            admits: kind.traveller().into(),
            junction: 0,
            signal_group: 0,
            right_of_way: RightOfWay::Inferred,
            source: 0,
        }
    }
}

/// What people do at a work point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(u8)]
pub enum WorkPointKind {
    /// Wait for a bus.
    BusStop,
    /// Look into a shop.
    ShopWindow,
    /// Sit.
    Bench,
    /// Wait to cross.
    Kerb,
    /// The activity that the work point's [`Spot`] defines.
    Spot,
    /// Wait for a tram. It is unused in a world without trams.
    TramStop,
}

/// A place that a limited number of members can reserve.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct WorkPoint {
    /// The author's id.
    pub id: u64,
    /// The work point's position.
    pub position: [f64; 3],
    /// How many members can reserve it at once.
    pub capacity: u16,
    /// What people do there.
    pub kind: WorkPointKind,
}

impl WorkPoint {
    /// Creates a work point for `capacity` members.
    pub const fn new(id: u64, kind: WorkPointKind, position: [f64; 3], capacity: u16) -> Self {
        Self { id, position, capacity, kind }
    }
}
