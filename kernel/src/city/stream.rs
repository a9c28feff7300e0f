//! A streamed city, which holds only some of its cells. Each cell takes a slot, so a world's
//! per-cell state is sized by the number of slots and not by the map.
//!
//! Lanes refer to their neighbours by address, whether or not those are loaded. Every absent square
//! maps to one *void* cell, which has an unusable lane at every index, so no lookup needs a check.

use std::hash::Hasher;
use std::ops::Range;

use glam::DVec3;
use throng_layouts::allocated_bytes;
use xxhash_rust::xxh3::Xxh3Default;

use super::cell::{Cell, Fragments, LaneRow, Profile, RowFlags, Track, TrackFlags};
use super::ids::{CELLS_ACROSS, INDEX_MASK};
use super::rules::Signal;
use super::{
    CELL_M, CellId, City, CityPlan, FragmentId, LaneId, LaneKind, LanePoint, Listing, bake, masks,
    record,
};
use crate::base::error::require;
use crate::{Error, Kind, Problem};

/// The void cell's slot. Its lanes also have the first lane numbers.
pub(super) const VOID: u32 = 0;
const VOID_LANES: usize = INDEX_MASK as usize + 1;
/// A cell's lanes lead into the neighbouring cells, whose own lanes extend half a cell further.
const MARGIN_M: f64 = 1.5 * CELL_M;

/// One baked cell, ready to be added to a world: see [`City::streamed`].
#[derive(Clone, Debug)]
pub struct CityCell {
    /// The lanes' signal numbers index `signals`, counted from 1.
    cell: Cell,
    signals: Vec<Signal>,
    seams: Seams,
    keep_left: bool,
}

/// The data that shows whether two cells were baked from the same lanes.
#[derive(Clone, Debug, Default)]
struct Seams {
    /// A hash of which lane has which address in the cell.
    layout: u64,
    /// The other cells that this cell refers to, each with the layout that it expects.
    neighbours: Vec<(CellId, u64)>,
}

/// A streamed city's bookkeeping for one slot.
#[derive(Clone, Debug, Default)]
pub(super) struct Slot {
    seams: Seams,
    /// The slot's ranges of lane, strip and signal numbers.
    numbers: [Range<usize>; 3],
}

impl CityCell {
    /// The cell's grid square.
    pub fn id(&self) -> CellId {
        self.cell.id
    }

    /// The memory that the cell uses.
    pub fn memory_bytes(&self) -> usize {
        self.cell.memory_bytes()
            + masks::table_bytes(&self.cell.stretches)
            + size_of_val(&self.signals[..])
            + self.cell.places().areas.iter().map(|area| area.mesh.memory_bytes()).sum::<usize>()
    }
}

impl Cell {
    fn layout(&self) -> u64 {
        let mut hasher = Xxh3Default::new();
        for (lane, author_id) in self.lanes.iter().zip(&self.author_ids) {
            hasher.write(&author_id.to_le_bytes());
            hasher.write(&[lane.kind as u8, lane.is_reversed().into()]);
            for track in &self.fragments.track[lane.fragments()] {
                hasher.write(bytemuck::cast_slice(&[track.start, track.end]));
            }
        }
        hasher.write(&self.origin.z.to_le_bytes());
        hasher.finish()
    }

    /// The other cells whose lanes this cell refers to, sorted.
    fn neighbours(&self) -> Vec<CellId> {
        let named = |(index, row)| {
            (self.next_lanes(row).chain(self.previous_lanes(row)))
                .chain(self.conflict_masks(index).map(|mask| mask.first))
                .chain(self.chain_previous(index))
        };
        let lanes =
            self.lanes.iter().enumerate().flat_map(named).chain(self.conflicts.all(self.id));
        let mut cells: Vec<CellId> = (lanes.map(LaneId::cell))
            .chain(self.fragments.track.iter().map(|track| track.chain_next.cell()))
            .filter(|&cell| cell != self.id && cell != CellId::NONE)
            .collect();
        cells.sort_unstable();
        cells.dedup();
        cells
    }

    fn void() -> Self {
        let mut void = Self::default();
        let track = Track {
            start: [0; 3],
            end: [128, 0, 0],
            length_m: 1.0,
            lane_offset_m: 0.0,
            chain_next: FragmentId::NONE,
            lane: 0,
            heading: 0,
            speed_cmps: 100,
            width_dm: 10,
            flags: TrackFlags::FIRST | TrackFlags::LAST,
        };
        let lane = LaneRow {
            length_m: 1.0,
            speed_mps: 1.0,
            fragment_count: 1,
            ..LaneRow::new(LaneKind::Road, RowFlags::empty())
        };
        (void.lanes, void.author_ids) = (vec![lane; VOID_LANES], vec![0; VOID_LANES]);
        void.fragments = Fragments { track: vec![track; VOID_LANES], profile: vec![0; VOID_LANES] };
        void.profiles = vec![Profile { width_m: 1.0, speed_limit_mps: 1.0, ..Profile::default() }];
        void.rules.distinct = vec![Default::default()];
        record::write_keep_clear([0; 2], &mut void.words);
        void
    }
}

/// Streaming.
impl City {
    /// Creates a city with a plan's zones, lines and settings but none of its lanes, and with room
    /// for `most_cells` cells at a time. Add cells to a world that uses it with
    /// [`World::add_cell`](crate::World::add_cell).
    pub fn streamed(plan: &CityPlan, most_cells: u32) -> Result<Self, bake::BakeError> {
        bake::check::zones(plan)?;
        if !(1..=CELLS_ACROSS.pow(2)).contains(&most_cells) {
            return Err(bake::BakeError::Plan("most_cells must be from 1 to 262,144"));
        }
        let mut cells = vec![Cell::default(); most_cells as usize + 1];
        let mut slots = vec![Slot::default(); cells.len()];
        (cells[VOID as usize], slots[VOID as usize].numbers[0]) = (Cell::void(), 0..VOID_LANES);
        Ok(Self {
            cells,
            slots,
            services: bake::services(plan)?,
            directory: vec![Listing { cell: VOID, lanes_before: 0 }; CELLS_ACROSS.pow(2) as usize],
            ..Self::without_lanes(plan)
        })
    }

    /// A copy of a cell, for a streamed city.
    pub fn copy_cell(&self, id: CellId) -> Option<CityCell> {
        let index = self.find_cell(id)?;
        let (mut cell, mut numbers) = (self.cells[index].clone(), Vec::new());
        cell.unshare_stretches();
        for rule in cell.rules.distinct.iter_mut().filter(|rule| rule.signal != 0) {
            if !numbers.contains(&rule.signal) {
                numbers.push(rule.signal);
            }
            rule.signal = numbers.iter().take_while(|&&it| it != rule.signal).count() as u32 + 1;
        }
        let seams = self.slots.get(index).map(|slot| slot.seams.clone()).unwrap_or_else(|| {
            let expected = |other: CellId| (other, self.cell(other).layout());
            let neighbours = cell.neighbours().into_iter().map(expected).collect();
            Seams { layout: cell.layout(), neighbours }
        });
        let signals =
            numbers.iter().map(|&number| self.signals[number as usize - 1].clone()).collect();
        Some(CityCell { cell, signals, seams, keep_left: self.keep_left })
    }

    #[inline]
    pub(crate) fn is_streamed(&self) -> bool {
        !self.slots.is_empty()
    }

    /// Whether a position is in a square whose cell has not been added yet.
    pub(crate) fn awaits(&self, [x, y, _]: [f64; 3]) -> bool {
        self.is_streamed() && self.find_cell(CellId::at(x, y)).is_none()
    }

    /// Like [`Self::nearest_lane`], but a position whose cell has not been added yet maps to a void
    /// lane in its square.
    pub(crate) fn nearest_or_awaited(
        &self,
        position @ [x, y, _]: [f64; 3],
        kind: Kind,
        radius_m: f64,
    ) -> Option<LanePoint> {
        match self.awaits(position) {
            true => {
                Some(LanePoint { position, lane: LaneId::new(CellId::at(x, y), 1), offset_m: 0.0 })
            }
            false => self.nearest_lane(position, kind, radius_m),
        }
    }

    /// The sizes of the ranges of lane numbers and strip numbers.
    pub(crate) fn numbers(&self) -> [usize; 2] {
        if self.is_streamed() {
            let end = |part: usize| self.slots.iter().map(|slot| slot.numbers[part].end).max();
            return [0, 1].map(|part| end(part).unwrap_or(0));
        }
        [self.lane_count(), self.cells.iter().map(|cell| cell.rules.strips.len()).sum()]
    }

    /// A slot's ranges of lane, strip and signal numbers.
    pub(crate) fn numbers_of(&self, slot: usize) -> [Range<usize>; 3] {
        self.slots.get(slot).map_or_else(Default::default, |slot| slot.numbers.clone())
    }

    /// The slots of the cells that a slot's lanes refer to, or that refer to its lanes.
    pub(crate) fn neighbours_of(&self, slot: usize) -> Vec<usize> {
        let names = |from: usize, to: usize| {
            self.slots[from].seams.neighbours.iter().any(|&(id, _)| id == self.cells[to].id)
        };
        self.around(self.cells[slot].id).filter(|&it| names(slot, it) || names(it, slot)).collect()
    }

    /// The slots of the cells that are near enough to a square to share lanes with it.
    fn around(&self, id: CellId) -> impl Iterator<Item = usize> {
        let span = |at: u32| at.saturating_sub(2)..(at + 3).min(CELLS_ACROSS);
        let row = move |row| span(id.column()).map(move |column| CellId::from_grid(column, row));
        span(id.row()).flat_map(row).filter(move |&it| it != id).filter_map(|it| self.find_cell(it))
    }

    /// Whether a slot already holds exactly the offered cell.
    pub(crate) fn holds(&self, slot: usize, offered: &CityCell) -> bool {
        self.slots[slot].seams.layout == offered.seams.layout
    }

    /// Checks that an absent cell fits its neighbours, and returns the slot that it would take.
    pub(crate) fn check_fit(&self, offered: &CityCell) -> Result<usize, Error> {
        let CityCell { cell, seams, keep_left, .. } = offered;
        let has_zones =
            cell.profiles.iter().all(|profile| usize::from(profile.zone) < self.zones.len());
        require(has_zones, "zone", Problem::NotInCity)?;
        require(*keep_left == self.keep_left, "keep_left", Problem::NotApplicable)?;
        let expects = |seams: &Seams, id: CellId, layout: u64| {
            seams.neighbours.iter().all(|&expected| expected.0 != id || expected.1 == layout)
        };
        for slot in self.around(cell.id) {
            let (other, theirs) = (self.cells[slot].id, &self.slots[slot].seams);
            let fits =
                expects(seams, other, theirs.layout) && expects(theirs, cell.id, seams.layout);
            require(fits, "cell", Problem::OtherBake { neighbour: other })?;
        }
        let free = (1..self.cells.len()).find(|&slot| !self.cells[slot].is_present());
        free.ok_or(Error::new("cells", Problem::TooMany { limit: self.cells.len() as u32 - 1 }))
    }

    pub(crate) fn put(&mut self, slot: usize, CityCell { mut cell, signals, seams, .. }: CityCell) {
        let counts = [cell.lanes.len(), cell.rules.strips.len(), signals.len()];
        let numbers = [0, 1, 2].map(|part| self.first_gap(part, counts[part]));
        cell.rules.strips_before = numbers[1].start as u32;
        self.has_reserved_lanes |=
            cell.fragments.track.iter().any(|it| it.flags.contains(TrackFlags::RESERVED));
        for rule in cell.rules.distinct.iter_mut().filter(|rule| rule.signal != 0) {
            rule.signal += numbers[2].start as u32;
        }
        for (number, signal) in numbers[2].clone().zip(signals) {
            self.signals.resize(self.signals.len().max(number + 1), signal.clone());
            self.signals[number] = signal;
        }
        let speeds = cell.lanes[cell.lanes_of(Kind::Vehicle)].iter().map(|lane| lane.speed_mps);
        self.top_speed_mps = speeds.fold(self.top_speed_mps, f32::max);

        self.directory[cell.id.0 as usize] =
            Listing { cell: slot as u32, lanes_before: numbers[0].start as u32 };
        (self.cells[slot], self.slots[slot]) = (cell, Slot { seams, numbers });
        self.fit_bounds();
    }

    pub(crate) fn vacate(&mut self, slot: usize) {
        let (cell, Slot { numbers: [.., signals], .. }) =
            (std::mem::take(&mut self.cells[slot]), std::mem::take(&mut self.slots[slot]));
        self.directory[cell.id.0 as usize] = Listing { cell: VOID, lanes_before: 0 };
        // No lane has group zero, so no command finds these signals.
        self.signals[signals].iter_mut().for_each(|signal| signal.group = 0);
        self.fit_bounds();
    }

    /// The first range of `count` numbers that no slot uses.
    fn first_gap(&self, part: usize, count: usize) -> Range<usize> {
        let mut taken: Vec<&Range<usize>> =
            self.slots.iter().map(|slot| &slot.numbers[part]).filter(|it| !it.is_empty()).collect();
        taken.sort_unstable_by_key(|numbers| numbers.start);
        let mut start = 0;
        for numbers in taken {
            if numbers.start - start >= count {
                break;
            }
            start = numbers.end;
        }
        start..start + count
    }

    fn fit_bounds(&mut self) {
        let corners =
            self.present().map(|cell| [cell.low, cell.high].map(|it| cell.origin + it.as_dvec3()));
        let both = corners.reduce(|[low, high], [from, to]| [low.min(from), high.max(to)]);
        self.bounds = both.unwrap_or([DVec3::ZERO; 2]).map(Into::into);
    }

    pub(super) fn slots_bytes(&self) -> usize {
        let of_slot = |slot: &Slot| allocated_bytes(&slot.seams.neighbours);
        allocated_bytes(&self.slots) + self.slots.iter().map(of_slot).sum::<usize>()
    }
}

impl CityPlan {
    /// The part of the plan that is needed to bake the cells from `low` to `high`, which are
    /// opposite corners. Those cells are compatible with cells baked from any other part, or from
    /// the whole plan.
    pub fn part(&self, low: CellId, high: CellId) -> Self {
        let (first, second) = (low.origin(), high.origin());
        let reach_m = CELL_M / 2.0 + MARGIN_M;
        let (low, high) = (first.min(second) - reach_m, first.max(second) + reach_m);
        let meets = |points: &[[f64; 3]]| {
            let along = |axis: usize| points.iter().map(move |point| point[axis]);
            (0..2).all(|axis| {
                along(axis).any(|at| at >= low[axis]) && along(axis).any(|at| at <= high[axis])
            })
        };
        let points = self.work_points.iter().filter(|point| meets(&[point.position]));
        let spots =
            self.spots.iter().filter(|it| it.seats.first().is_none_or(|it| meets(&[it.position])));
        let areas = self.walk_areas.iter().filter(|area| meets(&area.bounds().map(Into::into)));
        Self {
            lanes: self.lanes.iter().filter(|lane| meets(&lane.points)).cloned().collect(),
            work_points: points.copied().collect(),
            buildings: self.buildings.iter().filter(|it| meets(&it.footprint)).cloned().collect(),
            doors: self.doors.iter().filter(|it| meets(&[it.position])).copied().collect(),
            spots: spots.cloned().collect(),
            walk_areas: areas.cloned().collect(),
            credit: self.credit.clone(),
            zones: self.zones.clone(),
            sources: self.sources.clone(),
            signal_programs: self.signal_programs.clone(),
            lines: Vec::new(),
            ..*self
        }
    }
}
