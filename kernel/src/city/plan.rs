//! A city as its author gives it: plain data, before it is cut into cells and fragments.

use super::Line;
use super::{Building, Door, SignalProgram, Spot, WalkArea};
use crate::Mode;
use crate::base::classes::Modes;
use crate::{Kind, KindSet, PerKind};

/// Everything that [`City::bake`](super::City::bake) needs. Metres, z up, right-handed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct CityPlan {
    /// The credit line that the data's licence asks for, or empty.
    pub credit: String,
    /// The longitude and latitude of the origin, in degrees, for a real place.
    pub geo_origin: Option<[f64; 2]>,
    /// Whether people keep to the left. Road lanes lie where their points are, either way.
    pub keep_left: bool,
    /// The zones that lanes refer to by index. There is at least one.
    pub zones: Vec<Zone>,
    /// The lanes, which are joined where they share a node.
    pub lanes: Vec<LanePlan>,
    /// The places that members can reserve.
    pub work_points: Vec<WorkPoint>,
    /// The names of the elements of the author's data, such as `way/7`, that lanes refer to.
    pub sources: Vec<String>,
    /// The junctions whose signals have times of their own.
    pub signal_programs: Vec<SignalProgram>,
    /// The buildings.
    pub buildings: Vec<Building>,
    /// The doors.
    pub doors: Vec<Door>,
    /// The work points that have seats or queues.
    pub spots: Vec<Spot>,
    /// The areas that [`Self::add_walk_area`] has laid lanes over. Without its area, a lane with the
    /// flag `AREA` is walked as any other.
    pub walk_areas: Vec<WalkArea>,
    /// The bus and tram lines.
    pub lines: Vec<Line>,
    /// Whether the bake takes the lines, and the lanes that are for buses, bicycles or trams alone.
    /// Set it for a world that has such [classes](crate::VehicleClass): other traffic must make room
    /// for those lanes, used or not.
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
    /// The name of the element that a lane was made from, if it is known.
    pub fn source_of(&self, lane: &LanePlan) -> Option<&str> {
        self.sources.get((lane.source as usize).checked_sub(1)?).map(String::as_str)
    }
}

/// A district with its own density.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Zone {
    /// The name that scenes and tools know it by.
    pub name: String,
    /// Multiplies the density of its lanes, from 0 to 100.
    pub density: PerKind<f32>,
    /// The multiplier throughout each hour from midnight, from 0 to 100, in place of
    /// [`Density::hourly`](crate::Density::hourly). Where that is zero, there is still nobody.
    pub hourly: PerKind<Option<[f32; 24]>>,
}

impl Zone {
    /// A zone with these density multipliers.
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
    /// A footway over a road. Nobody is spawned on one.
    Crossing,
    /// A flight of steps.
    Steps,
    /// One lane of a road.
    Road,
    /// Takes vehicles over a junction. It has no target density, and nobody is spawned on one.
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
    /// Facts about a lane.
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
        /// A road lane with a strip 2.2 m wide on its kerb side, outside its own width. Cars park
        /// wherever that is clear of every other lane.
        const PARKING = 1 << 6;
        /// Runs off the edge of the map, so it is meant to have no way on, or no way in.
        const EDGE = 1 << 7;
        /// A lane that admits nobody is for buses, once [`CityPlan::all_modes`] is set.
        const FOR_BUSES = 1 << 8;
        /// The same for bicycles. A lane that is for them alone needs 1.1 m between its line and the next.
        const FOR_BICYCLES = 1 << 9;
        /// Trams may use it. A lane that admits nobody is theirs, once `all_modes` is set.
        const RAILS = 1 << 10;
        /// Bicycles keep off it, whatever its speed limit.
        const NO_BICYCLES = 1 << 11;
    }
}

/// Whether a lane's vehicles go first where it crosses or joins another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
#[repr(u8)]
pub enum RightOfWay {
    /// The bake decides, by the size of each road and the direction of each turn.
    #[default]
    Inferred,
    /// They go before all others but those on a roundabout. Between two such lanes, a turn gives way.
    Priority,
    /// They slow down, and give way.
    GiveWay,
    /// They come to a halt where the lane starts, and then give way.
    Stop,
}

/// One lane of a plan. A lane leads on to those of its traveller's kind whose `from` is its `to`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LanePlan {
    /// The author's id, which the baked lanes keep. It should be unique and survive edits.
    pub id: u64,
    /// What the lane is for.
    pub kind: LaneKind,
    /// The centre line, in the direction of travel: two points or more, 5 cm to 200 km long.
    pub points: Vec<[f64; 3]>,
    /// The node at the first point: any number. Ends that share one must lie within 1 m.
    pub from: u64,
    /// The node at the last point.
    pub to: u64,
    /// Whether it is travelled both ways, which only people's lanes can be. It is then baked into
    /// two twin lanes that share its width and its density.
    pub two_way: bool,
    /// From 0.5 to 50 m.
    pub width_m: f32,
    /// From 0.5 to 100 m/s. It binds vehicles, which never exceed 40 m/s.
    pub speed_limit_mps: f32,
    /// Multiplies the density, and the chance that a stub turns into the lane. From 0 to 100.
    pub busyness: f32,
    /// An index into [`CityPlan::zones`].
    pub zone: u16,
    /// Facts about the lane.
    pub flags: LaneFlags,
    /// Who may use it: its kind's traveller, or nobody.
    pub admits: KindSet,
    /// The junction that a connector or crossing belongs to: any number, or zero for none. Those
    /// of one junction that cross or merge are baked as conflicting.
    pub junction: u64,
    /// Which of its junction's signals governs it, from 1, or zero for none.
    pub signal_group: u8,
    /// A connector's right of way. It holds on green too.
    pub right_of_way: RightOfWay,
    /// Which of [`CityPlan::sources`] it was made from, from 1, or zero for none. Only tools read it.
    pub source: u32,
}

/// Bicycles keep off faster roads: just over 70 km/h.
const MAX_CYCLING_LIMIT_MPS: f32 = 19.5;

impl LanePlan {
    /// Whether vehicles of a mode may use it, in a city that is baked with [`CityPlan::all_modes`].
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

    /// Whether it is for buses, bicycles or trams, and not for general traffic.
    pub fn is_reserved(&self) -> bool {
        !self.is_for(Mode::Motor) && !self.modes().is_empty()
    }

    pub(super) fn modes(&self) -> Modes {
        let all = [Mode::Motor, Mode::Bus, Mode::Bicycle, Mode::Tram].into_iter();
        all.filter(|&mode| self.is_for(mode)).map(Modes::from).collect()
    }

    /// A lane from node to node with the usual values for its kind: two-way and 3 m wide for
    /// people; one-way, 3.2 m wide and limited to 50 km/h for vehicles.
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
    /// Whatever its [`Spot`] says.
    Spot,
    /// Wait for a tram. Nobody does in a world that has none.
    TramStop,
}

/// A place that a bounded number of members can reserve.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct WorkPoint {
    /// The author's id.
    pub id: u64,
    /// Where it is.
    pub position: [f64; 3],
    /// How many can hold it at once.
    pub capacity: u16,
    /// What people do there.
    pub kind: WorkPointKind,
}

impl WorkPoint {
    /// A work point for `capacity` members.
    pub const fn new(id: u64, kind: WorkPointKind, position: [f64; 3], capacity: u16) -> Self {
        Self { id, position, capacity, kind }
    }
}
