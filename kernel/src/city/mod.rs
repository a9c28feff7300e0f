//! The lane graph. Baking a [`CityPlan`] produces an immutable [`City`], which is divided into
//! cells, cut into fragments and joined into chains. Any number of worlds can share one city.

pub(crate) mod area;
mod bake;
mod buckets;
pub(crate) mod cell;
pub(crate) mod cell_places;
mod conflicts;
pub(crate) mod gait;
pub(crate) mod ids;
mod intern;
mod lane;
mod lines;
mod masks;
mod occluders;
mod places;
mod plan;
pub(crate) mod program;
mod record;
pub(crate) mod rules;
pub(crate) mod segment;
mod stream;
#[cfg(test)]
mod tests;
mod validate;

use std::sync::Arc;

use glam::{DVec2, DVec3};
use throng_layouts::allocated_bytes;

pub use area::WalkArea;
pub(crate) use bake::DOORSTEP_M;
pub use bake::{BakeError, ChainCycle};
use cell::{Cell, LaneRow, OVERHANG_M, Profile, RowFlags, Track, TrackFlags};
pub use ids::{CELL_M, CellId, DoorId, FragmentId, LaneId, MAX_COORDINATE_M, WorkPointId};
pub use lane::{Fragment, Lane};
pub(crate) use lines::TripSegment;
pub use lines::{Line, Service};
pub use places::{Building, Door, DoorKind, Seat, Spot};
pub use plan::{
    CityPlan, LaneFlags, LaneKind, LanePlan, RightOfWay, WorkPoint, WorkPointKind, Zone,
};
pub use program::{SignalPhase, SignalProgram};
pub use stream::CityCell;

use crate::Kind;
use crate::base::classes::{Access, Modes};

/// A baked city.
#[derive(Clone, Debug)]
pub struct City {
    /// Sorted by id, or indexed by slot if the city is streamed.
    pub(crate) cells: Vec<Cell>,
    /// Empty unless the city is streamed.
    slots: Vec<stream::Slot>,
    /// One entry for each square of the grid.
    directory: Vec<Listing>,
    zones: Vec<Zone>,
    credit: String,
    geo_origin: Option<[f64; 2]>,
    bounds: [[f64; 3]; 2],
    chain_cycles: Vec<ChainCycle>,
    pub(crate) top_speed_mps: f32,
    /// Sorted by junction and group, unless the city is streamed.
    pub(crate) signals: Vec<rules::Signal>,
    pub(crate) keep_left: bool,
    services: Vec<Service>,
    /// Whether any lane may be reserved. Usually none is, which saves checking each lane.
    pub(crate) has_reserved_lanes: bool,
}

/// Where the contents of a grid square are stored.
#[derive(Clone, Copy, Debug)]
struct Listing {
    /// The index in `cells`. For a square without a cell it is `u32::MAX`, or the void cell's index
    /// in a streamed city.
    cell: u32,
    /// The total number of lanes in all earlier cells.
    lanes_before: u32,
}

/// A point on a lane.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct LanePoint {
    /// The point on the centre line.
    pub position: [f64; 3],
    /// The lane.
    pub lane: LaneId,
    /// The distance along the lane.
    pub offset_m: f32,
}

impl City {
    /// Checks a plan and bakes it. The same plan gives the same city on every machine.
    pub fn bake(plan: &CityPlan) -> Result<Self, BakeError> {
        bake::bake(plan)
    }

    /// Every lane, by cell.
    pub fn lanes(&self) -> impl Iterator<Item = Lane<'_>> {
        self.present().flat_map(Lane::all_in)
    }

    /// The lanes of the cells within `radius_m` of a point. They include every lane within that
    /// radius, and some lanes beyond it.
    pub fn lanes_around(&self, point: [f64; 2], radius_m: f64) -> impl Iterator<Item = Lane<'_>> {
        self.cells_within(point.into(), radius_m).flat_map(|(_, cell)| Lane::all_in(cell))
    }

    /// The lane with this id, if it exists.
    pub fn lane(&self, id: LaneId) -> Option<Lane<'_>> {
        let cell = &self.cells[self.find_cell(id.cell())?];
        (id.index() < cell.lanes.len()).then(|| Lane::new(cell, id.index()))
    }

    /// The nearest point within `radius_m` on a lane where a member of `kind` can be placed.
    pub fn nearest_lane(&self, point: [f64; 3], kind: Kind, radius_m: f64) -> Option<LanePoint> {
        self.nearest_where(point, kind, radius_m, |_, track| {
            track.flags.contains(TrackFlags::SPAWNABLE)
        })
    }

    /// Like [`Self::nearest_lane`], but on a lane for the vehicle's mode. If there is no such lane,
    /// or the point's cell has not been added yet, it falls back to [`Self::nearest_or_awaited`].
    pub(crate) fn nearest_admitting(
        &self,
        point: [f64; 3],
        (kind, access): (Kind, Access),
        radius_m: f64,
    ) -> Option<LanePoint> {
        let is_for_it = |cell: &Cell, track: &Track| {
            let lane = usize::from(track.lane);
            cell.lanes[lane].kind == LaneKind::Road
                && cell.profile(lane).modes.contains(access.modes)
        };
        let has_own_lanes =
            matches!(access.modes, Modes::BICYCLE | Modes::TRAM) && !self.awaits(point);
        let own = has_own_lanes.then(|| self.nearest_where(point, kind, radius_m, is_for_it));
        own.flatten().or_else(|| self.nearest_or_awaited(point, kind, radius_m))
    }

    fn nearest_where(
        &self,
        point: [f64; 3],
        kind: Kind,
        radius_m: f64,
        fits: impl Fn(&Cell, &Track) -> bool,
    ) -> Option<LanePoint> {
        let point = DVec3::from(point);
        let mut nearest = None;
        let mut min_squared = radius_m * radius_m;
        for (_, cell) in self.cells_within(point.truncate(), radius_m) {
            let local = (point - cell.origin).as_vec3();
            for track in &cell.fragments.track[cell.fragments_of(kind)] {
                let (start, end) = (track.point(0.0, 0.0), track.point(1.0, 0.0));
                let span = end - start;
                let along = ((local - start).dot(span) / span.length_squared()).clamp(0.0, 1.0);
                let position = cell.origin + track.point(along, 0.0).as_dvec3();
                let distance = position.distance_squared(point);
                if distance < min_squared && fits(cell, track) {
                    min_squared = distance;
                    nearest = Some(LanePoint {
                        position: position.into(),
                        lane: LaneId::new(cell.id, track.lane.into()),
                        offset_m: track.lane_offset_m + along * track.length_m,
                    });
                }
            }
        }
        nearest
    }

    /// The cells that are not empty.
    pub fn cells(&self) -> impl Iterator<Item = CellId> {
        self.present().map(|cell| cell.id)
    }

    /// Every work point, by cell.
    pub fn work_points(&self) -> impl Iterator<Item = (WorkPointId, &WorkPoint)> {
        self.present().flat_map(|cell| {
            let points = cell.work_points.iter().enumerate();
            points.map(|(index, point)| (WorkPointId::new(cell.id, index), point))
        })
    }

    /// The work point with this id, if it exists.
    pub fn work_point(&self, id: WorkPointId) -> Option<&WorkPoint> {
        self.cells[self.find_cell(id.cell())?].work_points.get(id.index())
    }

    /// The lines, in the plan's order. There are none without [`CityPlan::all_modes`].
    pub fn lines(&self) -> &[Service] {
        &self.services
    }

    /// The plan's zones.
    pub fn zones(&self) -> &[Zone] {
        &self.zones
    }

    /// The credit line that the data's licence requires, or empty.
    pub fn credit(&self) -> &str {
        &self.credit
    }

    /// Whether traffic keeps left.
    pub fn keeps_left(&self) -> bool {
        self.keep_left
    }

    /// The longitude and latitude of the origin, for a real place.
    pub fn geo_origin(&self) -> Option<[f64; 2]> {
        self.geo_origin
    }

    /// The minimum and maximum corners of the bounding box of all lanes.
    pub fn bounds(&self) -> [[f64; 3]; 2] {
        self.bounds
    }

    /// The chains that formed loops, and where each was cut.
    pub fn chain_cycles(&self) -> &[ChainCycle] {
        &self.chain_cycles
    }

    /// The number of baked lanes. A two-way footway counts as two, and a long lane as several.
    pub fn lane_count(&self) -> usize {
        self.present().map(|cell| cell.lanes.len()).sum()
    }

    /// The number of fragments.
    pub fn fragment_count(&self) -> usize {
        self.present().map(|cell| cell.fragments.track.len()).sum()
    }

    /// Kilometres of lane for `kind`, weighted by busyness and zone. Multiply this by a density to
    /// get the number of members in the whole city.
    pub fn weighted_km(&self, kind: Kind) -> f64 {
        let weighted = |cell: &Cell, index: usize| {
            let zone = &self.zones[usize::from(cell.fragment_profile(index).zone)];
            f64::from(cell.size_km(index) * zone.density[kind])
        };
        let of_cell = |cell| Cell::fragments_of(cell, kind).map(move |index| weighted(cell, index));
        self.present().flat_map(of_cell).sum()
    }

    /// The memory that the city uses.
    pub fn memory_bytes(&self) -> usize {
        // The cells that share a table of stretches are consecutive.
        let sharers = self.cells.chunk_by(|a, b| Arc::ptr_eq(&a.stretches, &b.stretches));
        let timetables = self.signals.iter().filter_map(|signal| signal.timetable.as_deref());
        allocated_bytes(&self.directory)
            + sharers.map(|cells| masks::table_bytes(&cells[0].stretches)).sum::<usize>()
            + allocated_bytes(&self.signals)
            + timetables.map(program::Timetable::memory_bytes).sum::<usize>()
            + allocated_bytes(&self.chain_cycles)
            + (self.cells.capacity() - self.cells.len()) * size_of::<Cell>()
            + self.slots_bytes()
            + self.services.iter().map(Service::memory_bytes).sum::<usize>()
            + self.meshes().into_iter().map(area::Mesh::memory_bytes).sum::<usize>()
            + self.cells.iter().map(Cell::memory_bytes).sum::<usize>()
    }

    /// A city with only a plan's settings.
    fn without_lanes(plan: &CityPlan) -> Self {
        Self {
            cells: Vec::new(),
            slots: Vec::new(),
            directory: Vec::new(),
            zones: plan.zones.clone(),
            credit: plan.credit.clone(),
            geo_origin: plan.geo_origin,
            bounds: [[0.0; 3]; 2],
            chain_cycles: Vec::new(),
            top_speed_mps: 0.0,
            signals: Vec::new(),
            keep_left: plan.keep_left,
            services: Vec::new(),
            has_reserved_lanes: plan.all_modes,
        }
    }

    pub(crate) fn cell_count(&self) -> usize {
        if self.is_streamed() { self.present().count() } else { self.cells.len() }
    }

    fn present(&self) -> impl Iterator<Item = &Cell> {
        self.cells.iter().filter(|cell| cell.is_present())
    }

    #[inline]
    pub(crate) fn find_cell(&self, id: CellId) -> Option<usize> {
        let index = self.directory.get(id.0 as usize)?.cell;
        let absent = if self.is_streamed() { stream::VOID } else { u32::MAX };
        (index != absent).then_some(index as usize)
    }

    /// The index of a cell that is known to exist, in `cells` and in every list parallel to it.
    #[inline]
    pub(crate) fn cell_index(&self, id: CellId) -> usize {
        self.directory[id.0 as usize].cell as usize
    }

    /// A lane's index among all the city's lanes.
    #[inline]
    pub(crate) fn lane_number(&self, lane: LaneId) -> usize {
        self.directory[lane.cell().0 as usize].lanes_before as usize + lane.index()
    }

    #[inline]
    pub(crate) fn cell(&self, id: CellId) -> &Cell {
        &self.cells[self.cell_index(id)]
    }

    #[inline]
    pub(crate) fn track(&self, id: FragmentId) -> &Track {
        &self.cell(id.cell()).fragments.track[id.index()]
    }

    /// Where a lane ends in the world, seen from above.
    #[inline]
    pub(crate) fn lane_end(&self, id: LaneId) -> glam::Vec2 {
        let last = FragmentId::new(id.cell(), self.lane_row(id).fragments().end - 1);
        id.cell().coarse_origin() + self.track(last).point(1.0, 0.0).truncate()
    }

    #[inline]
    pub(crate) fn lane_row(&self, id: LaneId) -> &LaneRow {
        &self.cell(id.cell()).lanes[id.index()]
    }

    /// A lane's fragments, in the order of travel.
    #[inline]
    pub(crate) fn tracks(&self, lane: LaneId) -> impl ExactSizeIterator<Item = Track> + Clone {
        let cell = self.cell(lane.cell());
        cell.fragments.track[cell.lanes[lane.index()].fragments()].iter().copied()
    }

    /// The lanes that a lane leads to.
    #[inline]
    pub(crate) fn next_lanes(&self, lane: LaneId) -> impl ExactSizeIterator<Item = LaneId> + Clone {
        let cell = self.cell(lane.cell());
        cell.next_lanes(&cell.lanes[lane.index()])
    }

    /// The lanes that lead to a road or connector. Pedestrian lanes do not store theirs.
    #[inline]
    pub(crate) fn previous_lanes(
        &self,
        lane: LaneId,
    ) -> impl ExactSizeIterator<Item = LaneId> + Clone {
        let cell = self.cell(lane.cell());
        cell.previous_lanes(&cell.lanes[lane.index()])
    }

    /// The other direction of a two-way lane.
    #[inline]
    pub(crate) fn twin(&self, lane: LaneId) -> Option<LaneId> {
        self.cell(lane.cell()).twin(lane.index())
    }

    #[inline]
    pub(crate) fn is_roundabout(&self, lane: LaneId) -> bool {
        self.lane_row(lane).flags.contains(RowFlags::ROUNDABOUT)
    }

    /// A lane's width, speed limit and other settings.
    #[inline]
    pub(crate) fn profile(&self, lane: LaneId) -> &Profile {
        self.cell(lane.cell()).profile(lane.index())
    }

    /// The cells whose contents may lie within `radius_m` of a point, in order of id.
    pub(crate) fn cells_within(
        &self,
        point: DVec2,
        radius_m: f64,
    ) -> impl Iterator<Item = (usize, &Cell)> {
        let reach = radius_m + OVERHANG_M;
        let span = |axis: usize| {
            let low = (point[axis] - reach).max(self.bounds[0][axis]);
            let high = (point[axis] + reach).min(self.bounds[1][axis]);
            CellId::grid_index(low)..CellId::grid_index(high) + 1
        };
        let columns = span(0);
        let radius_squared = (radius_m * radius_m) as f32;
        span(1)
            .flat_map(move |row| columns.clone().map(move |column| CellId::from_grid(column, row)))
            .filter_map(|id| self.find_cell(id))
            .map(|index| (index, &self.cells[index]))
            .filter(move |(_, cell)| cell.distance_squared(point) <= radius_squared)
    }
}
