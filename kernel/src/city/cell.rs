//! The baked contents of one cell. People's lanes and fragments come first, then vehicles'.

use std::ops::Range;

use glam::{DVec2, DVec3, I16Vec3, Vec2, Vec3};
use throng_layouts::{allocated_bytes, prefetch};

use super::rules::Rules;
use super::{CellId, FragmentId, LaneFlags, LaneId, LaneKind, WorkPoint};
use crate::Kind;

/// Lane points lie on a grid this fine, so that they fit 16 bits within their cell.
pub(crate) const UNITS_PER_M: f32 = 128.0;
/// A longer lane is baked as several, each in the cell of its middle.
pub(crate) const MAX_LANE_M: f64 = 128.0;
pub(crate) const MAX_FRAGMENT_M: f64 = 50.0;
/// How far a cell's members can be outside its square: half a lane, and half the widest footway.
pub(crate) const OVERHANG_M: f64 = MAX_LANE_M / 2.0 + 26.0;

#[inline]
pub(crate) fn to_metres(units: [i16; 3]) -> Vec3 {
    I16Vec3::from(units).as_vec3() * (1.0 / UNITS_PER_M)
}

/// All that moving along a fragment needs, in half a cache line.
#[derive(Clone, Copy, Debug)]
#[repr(C, align(32))]
pub(crate) struct Track {
    pub start: [i16; 3],
    pub end: [i16; 3],
    pub length_m: f32,
    /// How far along its lane the fragment starts.
    pub lane_offset_m: f32,
    /// The next fragment of the lane, or else of its chain.
    pub chain_next: FragmentId,
    pub lane: u16,
    pub heading: u16,
    pub speed_cmps: u16,
    /// The width that this direction has to itself.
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
        /// Its width lies to the right of the centre line, which it shares with its twin.
        const RIGHT_HALF = 1 << 3;
        const LEFT_HALF = 1 << 4;
    }
}

impl Track {
    /// The speed that vehicle dots keep here: what stubs make on average, with their waits.
    #[inline]
    pub fn speed_mps(&self) -> f32 {
        f32::from(self.speed_cmps) * 0.01
    }

    /// How far along it (0 to 1) it is nearest to a point, seen from above, and the squared distance.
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
}

/// A cell's fragments, in columns.
#[derive(Clone, Debug, Default)]
#[repr(C)]
pub(crate) struct Fragments {
    pub track: Vec<Track>,
    pub start_x: Vec<i16>,
    pub start_y: Vec<i16>,
    pub end_x: Vec<i16>,
    pub end_y: Vec<i16>,
    pub middle_z: Vec<i16>,
    /// Length times busyness, halved for twins: what density multiplies.
    pub size_km: Vec<f32>,
    pub zone: Vec<u16>,
}

/// What traffic reads of a lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LaneRow {
    pub length_m: f32,
    pub speed_mps: f32,
    pub chain_previous: LaneId,
    /// Where its links start: `next_count` onward ones, then `previous_count` that lead to it.
    pub first_link: u32,
    pub first_fragment: u16,
    pub fragment_count: u16,
    pub next_count: u8,
    pub previous_count: u8,
    pub kind: LaneKind,
    pub admitted: bool,
}

impl LaneRow {
    pub fn fragments(&self) -> Range<usize> {
        let first = usize::from(self.first_fragment);
        first..first + usize::from(self.fragment_count)
    }
}

/// What only tools and rare paths read of a lane.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LaneDetail {
    pub author_id: u64,
    pub junction: u64,
    pub width_m: f32,
    pub speed_limit_mps: f32,
    pub busyness: f32,
    pub twin: LaneId,
    pub first_conflict: u32,
    pub conflict_count: u16,
    pub flags: LaneFlags,
    pub signal_group: u8,
    pub reversed: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    pub lane: LaneId,
    /// How likely a stub is to take it, among its lane's onward links.
    pub weight: f32,
}

/// What is read most comes first, to share cache lines.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub(crate) struct Cell {
    /// The middle of the square, at the middle height of its lanes.
    pub origin: DVec3,
    /// A box round every place that a member can be, relative to the origin.
    pub low: Vec3,
    pub high: Vec3,
    pub id: CellId,
    /// The zone that most of its length is in.
    pub zone: u16,
    pub first_vehicle_lane: u16,
    pub first_vehicle_fragment: u16,
    pub lanes: Vec<LaneRow>,
    pub links: Vec<Link>,
    pub rules: Rules,
    pub fragments: Fragments,
    pub details: Vec<LaneDetail>,
    pub conflicts: Vec<LaneId>,
    pub work_points: Vec<WorkPoint>,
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
            links: Vec::new(),
            rules: Rules::default(),
            fragments: Fragments::default(),
            details: Vec::new(),
            conflicts: Vec::new(),
            work_points: Vec::new(),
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
    /// Whether it is more than an empty slot, or the void, of a streamed city.
    #[inline]
    pub fn is_present(&self) -> bool {
        self.id != CellId::NONE
    }

    /// Asks for the addresses of the lists that traffic reads.
    #[inline]
    pub fn fetch_lists(&self) {
        prefetch(&self.origin);
        prefetch(&self.lanes);
        prefetch(&self.rules.masks);
        prefetch(&self.fragments.track);
    }

    pub fn fragments_of(&self, kind: Kind) -> Range<usize> {
        part_of(kind, self.first_vehicle_fragment, self.fragments.track.len())
    }

    pub fn lanes_of(&self, kind: Kind) -> Range<usize> {
        part_of(kind, self.first_vehicle_lane, self.lanes.len())
    }

    #[inline]
    pub fn next_links(&self, lane: &LaneRow) -> &[Link] {
        &self.links[lane.first_link as usize..][..usize::from(lane.next_count)]
    }

    /// The lanes that lead to a road or connector. People's lanes keep none.
    #[inline]
    pub fn previous_links(&self, lane: &LaneRow) -> &[Link] {
        let first = lane.first_link as usize + usize::from(lane.next_count);
        &self.links[first..][..usize::from(lane.previous_count)]
    }

    /// The fragment of a lane that holds an offset, or is nearest to it, with its index.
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

    pub fn memory_bytes(&self) -> usize {
        let fragment =
            5 * size_of::<i16>() + size_of::<f32>() + size_of::<u16>() + size_of::<Track>();
        size_of::<Self>()
            + self.fragments.track.capacity() * fragment
            + allocated_bytes(&self.lanes)
            + allocated_bytes(&self.links)
            + self.rules.memory_bytes()
            + allocated_bytes(&self.details)
            + allocated_bytes(&self.conflicts)
            + allocated_bytes(&self.work_points)
    }
}
