//! The baked contents of one cell. Pedestrian lanes and fragments come first, then those for
//! vehicles.

use std::hash::Hasher;
use std::ops::Range;
use std::sync::Arc;

use glam::{DVec2, DVec3, I16Vec3, Vec2, Vec3};
use throng_layouts::{allocated_bytes, prefetch};

use super::conflicts::ConflictLists;
pub(crate) use super::record::Link;
use super::rules::{Rules, Stretch};
use super::{CellId, FragmentId, LaneFlags, LaneId, LaneKind, RightOfWay, WorkPoint};
use crate::Kind;
use crate::base::classes::Modes;

/// Lane points lie on a grid of this resolution, so that they fit in 16 bits relative to their
/// cell.
pub(crate) const UNITS_PER_M: f32 = 128.0;
/// A longer lane is baked as several lanes, each stored in the cell of its midpoint.
pub(crate) const MAX_LANE_M: f64 = 128.0;
pub(crate) const MAX_FRAGMENT_M: f64 = 50.0;
/// How far a cell's members can be outside its square: half a lane, and half the widest footway.
pub(crate) const OVERHANG_M: f64 = MAX_LANE_M / 2.0 + 26.0;

#[inline]
pub(crate) fn to_metres(units: [i16; 3]) -> Vec3 {
    I16Vec3::from(units).as_vec3() * (1.0 / UNITS_PER_M)
}

/// All the data needed to move along a fragment, in half a cache line.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub(crate) struct Track {
    pub start: [i16; 3],
    pub end: [i16; 3],
    pub length_m: f32,
    /// How far along its lane the fragment starts.
    pub lane_offset_m: f32,
    /// The next fragment of the lane, or at the lane's end, of its chain.
    pub chain_next: FragmentId,
    pub lane: u16,
    pub heading: u16,
    pub speed_cmps: u16,
    /// The width that belongs to this direction alone.
    pub width_dm: u8,
    pub flags: TrackFlags,
}

const _: () = assert!(size_of::<Track>() == 32);

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug)]
    pub(crate) struct TrackFlags: u8 {
        const FIRST = 1;
        const LAST = 1 << 1;
        const SPAWNABLE = 1 << 2;
        /// The lane's width lies to the right of the centre line, which it shares with its twin.
        const RIGHT_HALF = 1 << 3;
        const LEFT_HALF = 1 << 4;
        /// A bus cannot drive along the lane and get out again.
        const NO_BUSES = 1 << 5;
        /// The fragment is part of a walk area's web, which stubs do not follow.
        const AREA = 1 << 6;
/// The lane is for buses, bicycles or trams, and not for general traffic.
const RESERVED = 1 << 7;
    }
}

impl Track {
    /// The speed of vehicle dots here: the average speed of stubs, including their waits.
    #[inline]
    pub fn speed_mps(&self) -> f32 {
        f32::from(self.speed_cmps) * 0.01
    }

    /// The fraction along the fragment (0 to 1) that is nearest to a point, seen from above, and
    /// the squared distance.
    #[inline]
    pub fn nearest(&self, point: Vec2) -> (f32, f32) {
        let (start, end) = (to_metres(self.start).truncate(), to_metres(self.end).truncate());
        let (span, way) = (end - start, point - start);
        let along = (way.dot(span) / span.length_squared().max(1.0e-6)).clamp(0.0, 1.0);
        (along, way.distance_squared(span * along))
    }

    /// The point `along` (0 to 1) the fragment and `right_m` beside it, relative to its cell.
    #[inline]
    pub fn point(&self, along: f32, right_m: f32) -> Vec3 {
        let (start, end) = (to_metres(self.start), to_metres(self.end));
        let span = end - start;
        start + span * along + Vec3::new(span.y, -span.x, 0.0) * (right_m / self.length_m)
    }

    /// The vector from the fragment's start to its end.
    #[inline]
    pub fn span(&self) -> Vec3 {
        self.point(1.0, 0.0) - self.point(0.0, 0.0)
    }
}

/// A cell's fragments, in columns.
#[derive(Clone, Debug, Default)]
#[repr(C)]
pub(crate) struct Fragments {
    pub track: Vec<Track>,
    /// An index into the cell's profiles.
    pub profile: Vec<u16>,
}

/// The lane data that traffic reads. The lane's lists are in its [record](super::record).
#[derive(Clone, Copy, Debug)]
pub(crate) struct LaneRow {
    pub length_m: f32,
    pub speed_mps: f32,
    /// The index at which the lane's record starts.
    pub(super) first_word: u32,
    pub first_fragment: u16,
    pub fragment_count: u16,
    /// An index into the cell's distinct rules.
    pub(super) rule: u16,
    pub(super) mask_count: u16,
    pub next_count: u8,
    pub previous_count: u8,
    pub kind: LaneKind,
    pub(super) flags: RowFlags,
}

const _: () = assert!(size_of::<LaneRow>() == 24);

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug)]
    pub(super) struct RowFlags: u8 {
        const ADMITTED = 1;
        /// The twin is the cell's next lane, or the previous lane if this one is reversed.
        const TWO_WAY = 1 << 1;
        const REVERSED = 1 << 2;
        const ROUNDABOUT = 1 << 3;
        /// The record stores the previous lane in the chain.
        const CHAINED = 1 << 4;
        /// The record stores the lane's junction.
        const IN_JUNCTION = 1 << 5;
        /// The block of cells that holds the lane's links starts one column to the west.
        const LINKS_WEST = 1 << 6;
        /// That block starts one row to the south.
        const LINKS_SOUTH = 1 << 7;
    }
}

impl LaneRow {
    /// Creates a lane with no length, links or overlaps.
    pub(super) fn new(kind: LaneKind, flags: RowFlags) -> Self {
        Self {
            length_m: 0.0,
            speed_mps: 0.0,
            first_word: 0,
            first_fragment: 0,
            fragment_count: 0,
            rule: 0,
            mask_count: 0,
            next_count: 0,
            previous_count: 0,
            kind,
            flags,
        }
    }

    #[inline]
    pub fn fragments(&self) -> Range<usize> {
        let first = usize::from(self.first_fragment);
        first..first + usize::from(self.fragment_count)
    }

    /// Whether any member may use the lane.
    #[inline]
    pub fn is_admitted(&self) -> bool {
        self.flags.contains(RowFlags::ADMITTED)
    }

    /// Whether the lane is the twin that runs against the order of its planned points.
    #[inline]
    pub fn is_reversed(&self) -> bool {
        self.flags.contains(RowFlags::REVERSED)
    }
}

/// The settings of a lane. Lanes in a cell that have equal settings share one profile.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub(crate) struct Profile {
    /// Busyness per 1,000 m, halved for twins, and zero where no member is placed.
    pub km_per_m: f32,
    pub width_m: f32,
    pub speed_limit_mps: f32,
    pub busyness: f32,
    pub zone: u16,
    pub flags: LaneFlags,
    pub signal_group: u8,
    pub right_of_way: RightOfWay,
    pub modes: Modes,
}

/// The most frequently read fields come first, so that they share cache lines.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(crate) struct Cell {
    /// The centre of the square, at the middle of its lanes' height range.
    pub origin: DVec3,
    /// A bounding box of every position that a member can have, relative to the origin.
    pub low: Vec3,
    pub high: Vec3,
    pub id: CellId,
    /// The zone that contains the greatest length of the cell's lanes.
    pub zone: u16,
    pub first_vehicle_lane: u16,
    pub first_vehicle_fragment: u16,
    pub lanes: Vec<LaneRow>,
    /// The [records](super::record) of the lanes.
    pub(super) words: Vec<u16>,
    /// The table that the overlaps in the records index. Other cells may share it.
    pub(super) stretches: Arc<[[Stretch; 3]]>,
    pub fragments: Fragments,
    pub(super) profiles: Vec<Profile>,
    pub rules: Rules,
    /// For each lane, the id of the planned lane that it is part of.
    pub author_ids: Vec<u64>,
    /// The author's ids of the junctions that the lanes belong to.
    pub(super) junctions: Vec<u64>,
    pub(super) conflicts: ConflictLists,
    pub work_points: Vec<WorkPoint>,
    pub(super) places: Option<Box<super::cell_places::Places>>,
}

impl Default for Cell {
    /// An empty slot.
    fn default() -> Self {
        Self {
            origin: DVec3::ZERO,
            low: Vec3::ZERO,
            high: Vec3::ZERO,
            id: CellId::NONE,
            zone: 0,
            first_vehicle_lane: 0,
            first_vehicle_fragment: 0,
            lanes: Vec::new(),
            words: Vec::new(),
            stretches: Arc::default(),
            fragments: Fragments::default(),
            profiles: Vec::new(),
            rules: Rules::default(),
            author_ids: Vec::new(),
            junctions: Vec::new(),
            conflicts: ConflictLists::default(),
            work_points: Vec::new(),
            places: None,
        }
    }
}

fn part_of(kind: Kind, first_vehicle: u16, count: usize) -> Range<usize> {
    match kind {
        Kind::Person => 0..usize::from(first_vehicle),
        Kind::Vehicle => usize::from(first_vehicle)..count,
    }
}

impl Cell {
    /// False for an empty slot, and for the void cell of a streamed city.
    #[inline]
    pub fn is_present(&self) -> bool {
        self.id != CellId::NONE
    }

    /// Prefetches the cell's origin and the pointers to its lists.
    #[inline]
    pub fn prefetch_lists(&self) {
        prefetch(&self.origin);
        prefetch(&self.lanes);
        prefetch(&self.fragments.track);
        prefetch(&self.rules.distinct);
    }

    /// Prefetches what [`Self::fragment_profile`] reads, if the cell has few profiles.
    #[inline]
    pub fn prefetch_profile(&self, fragment: usize) {
        prefetch(self.fragments.profile.as_ptr().wrapping_add(fragment));
        prefetch(self.profiles.as_ptr().cast::<[Profile; 6]>());
        // The length of `profiles` shares its cache line.
        prefetch(&self.rules);
    }

    pub fn fragments_of(&self, kind: Kind) -> Range<usize> {
        part_of(kind, self.first_vehicle_fragment, self.fragments.track.len())
    }

    pub fn lanes_of(&self, kind: Kind) -> Range<usize> {
        part_of(kind, self.first_vehicle_lane, self.lanes.len())
    }

    /// The settings of a lane.
    #[inline]
    pub fn profile(&self, lane: usize) -> &Profile {
        self.fragment_profile(self.lanes[lane].first_fragment.into())
    }

    /// The settings of a fragment's lane.
    #[inline]
    pub fn fragment_profile(&self, fragment: usize) -> &Profile {
        &self.profiles[usize::from(self.fragments.profile[fragment])]
    }

    /// A fragment's length times its busyness, halved for twins. Multiply it by a density to get a
    /// target.
    #[inline]
    pub fn size_km(&self, fragment: usize) -> f32 {
        self.fragments.track[fragment].length_m * self.fragment_profile(fragment).km_per_m
    }

    /// The other direction of a two-way lane.
    #[inline]
    pub fn twin(&self, lane: usize) -> Option<LaneId> {
        let row = &self.lanes[lane];
        let twin = || LaneId::new(self.id, if row.is_reversed() { lane - 1 } else { lane + 1 });
        row.flags.contains(RowFlags::TWO_WAY).then(twin)
    }

    /// The fragment of a lane that contains an offset, or is nearest to it, with its index.
    #[inline]
    pub fn track_at(&self, lane: usize, offset_m: f32) -> (usize, &Track) {
        let fragments = self.lanes[lane].fragments();
        let later = &self.fragments.track[fragments.start + 1..fragments.end];
        let index =
            fragments.start + later.partition_point(|track| track.lane_offset_m <= offset_m);
        (index, &self.fragments.track[index])
    }

    /// A world point, seen from above, relative to the cell.
    #[inline]
    pub fn local(&self, point: DVec2) -> Vec2 {
        (point - self.origin.truncate()).as_vec2()
    }

    /// The squared distance, seen from above, from a world point to the cell's box.
    #[inline]
    pub fn distance_squared(&self, point: DVec2) -> f32 {
        let point = self.local(point);
        (self.low.truncate() - point)
            .max(point - self.high.truncate())
            .max(Vec2::ZERO)
            .length_squared()
    }

    /// Hashes what a snapshot depends on: the lanes' shapes, sizes and links.
    pub fn write_fingerprint(&self, hasher: &mut impl Hasher) {
        let tracks = if self.is_present() { &self.fragments.track[..] } else { &[] };
        let mut bytes = Vec::new();
        for (is_end, axis) in [(false, 0), (false, 1), (true, 0), (true, 1)] {
            let end = |track: &Track| if is_end { track.end } else { track.start };
            bytes.extend(tracks.iter().flat_map(|track| end(track)[axis].to_le_bytes()));
        }
        bytes.extend((0..tracks.len()).flat_map(|index| self.size_km(index).to_le_bytes()));
        bytes.extend((0..tracks.len()).flat_map(|it| self.fragment_profile(it).zone.to_le_bytes()));
        for row in &self.lanes {
            let links = self.next_lanes(row).chain(self.previous_lanes(row));
            links.for_each(|lane| bytes.extend(lane.0.to_le_bytes()));
        }
        bytes.extend(self.places().areas.iter().flat_map(|area| area.key().0.to_le_bytes()));
        hasher.write(&bytes);
    }

    /// The cell's memory, excluding its table of stretches, which may be shared.
    pub fn memory_bytes(&self) -> usize {
        size_of::<Self>()
            + allocated_bytes(&self.lanes)
            + allocated_bytes(&self.words)
            + allocated_bytes(&self.fragments.track)
            + allocated_bytes(&self.fragments.profile)
            + allocated_bytes(&self.profiles)
            + self.rules.memory_bytes()
            + allocated_bytes(&self.author_ids)
            + allocated_bytes(&self.junctions)
            + self.conflicts.memory_bytes()
            + allocated_bytes(&self.work_points)
            + self.places.as_ref().map_or(0, |places| places.memory_bytes())
    }
}
