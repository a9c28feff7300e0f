//! Adds stubs to tiles, removes them and moves them, keeping every pool and the index consistent.

use bytemuck::Zeroable;
use glam::{Vec2, Vec3Swizzles};
use throng_layouts::{Location, ROWS, RowBlock};

use super::Stubs;
use super::columns::LOOK;
use super::course::{Block, Course, Status, StatusFlags};
use super::driver::Driver;
use super::tiles::{Bounds, Header, Slot};
use super::walker::Walker;
use crate::base::clock::{LONG_ROUND_SECONDS, ROUND_SECONDS};
use crate::city::{CellId, FragmentId};
use crate::state::Context;
use crate::{Handle, Kind};

/// One stub's row of every pool of its kind.
#[derive(Clone, Copy)]
struct Row {
    course: Course,
    status: Status,
    own: Own,
}

#[derive(Clone, Copy)]
enum Own {
    Walker(Walker),
    Driver(Driver),
}

impl Row {
    fn zeroed(kind: Kind) -> Self {
        let own = match kind {
            Kind::Person => Own::Walker(Walker::zeroed()),
            Kind::Vehicle => Own::Driver(Driver::zeroed()),
        };
        Self { course: Course::zeroed(), status: Status::zeroed(), own }
    }
}

impl Stubs {
    /// Where the stub in a row of a table is stored.
    #[inline(always)]
    pub fn slot(&self, kind: Kind, row: usize) -> Slot {
        self.slots[self.table(kind).members()[row] as usize]
    }

    /// The block of a stub that is not pending, and its row in that block.
    #[inline(always)]
    pub fn block_at(&self, at: Location) -> (Block<'_>, usize) {
        let (kind, slot) = self.slot_at(at);
        (self.tiles[kind].block(slot.block()), slot.row())
    }

    #[inline(always)]
    pub fn slot_at(&self, at: Location) -> (Kind, Slot) {
        let kind = Kind::ON_LANES[at.table()];
        (kind, self.slot(kind, at.row()))
    }

    /// The table row of the stub in a slot.
    #[inline(always)]
    pub fn row_of(&self, kind: Kind, slot: Slot) -> usize {
        self.store.location(self.tiles[kind].courses[slot.block()].member[slot.row()]).row()
    }

    #[inline]
    pub fn handle_in(&self, kind: Kind, slot: Slot) -> Handle {
        self.handle_at(self.tiles[kind].courses[slot.block()].member[slot.row()])
    }

    /// Gives a new stub a slot in its fragment's tile. The caller has checked that a block is free.
    pub fn add_to_tile(&mut self, context: &Context, kind: Kind, row: usize, fragment: FragmentId) {
        let slot = self.push(context, kind, fragment.cell()).expect("a block is free");
        let mut new = Row::zeroed(kind);
        (new.course.member, new.course.since) =
            (self.table(kind).members()[row], context.clock.now());
        (new.course.look, new.status.fragment) = (self.table(kind)[LOOK][row], fragment);
        self.write(kind, slot, &new);
    }

    pub(super) fn remove_from_tile(&mut self, kind: Kind, row: usize) {
        let member = self.table(kind).members()[row] as usize;
        let slot = std::mem::replace(&mut self.slots[member], Slot::NONE);
        debug_assert!(
            self.tiles[kind].statuses[slot.block()].lane[slot.row()].some().is_none(),
            "it has left its lane"
        );
        self.vacate(kind, slot);
    }

    /// Moves a stub to the tile of its fragment, and returns its slot. If no block is free it stays
    /// where it is. That is still correct, because its coordinates are relative to its tile.
    pub fn migrate(&mut self, context: &Context, kind: Kind, slot: Slot) -> Slot {
        let tiles = &self.tiles[kind];
        let from = tiles.headers[slot.block()].id;
        let to = tiles.statuses[slot.block()].fragment[slot.row()].cell();
        let Some(new) = (from != to).then(|| self.push(context, kind, to)).flatten() else {
            return slot;
        };
        let (mut row, shift) = (self.read(kind, slot), from.coarse_origin() - to.coarse_origin());
        (row.course.x, row.course.y) = (row.course.x + shift.x, row.course.y + shift.y);
        if let Own::Walker(walker) = &mut row.own {
            (walker.start_x, walker.start_y) = (walker.start_x + shift.x, walker.start_y + shift.y);
        }
        self.write(kind, new, &row);
        self.inherit(kind, slot.block(), new);
        self.vacate(kind, slot);
        new
    }

    /// Widens a block's bounds to hold a stub whose trajectory was set outside an update.
    pub fn cover(&mut self, kind: Kind, slot: Slot) {
        let (tiles, row) = (&mut self.tiles[kind], slot.row());
        let block = tiles.block(slot.block());
        if block.statuses.lane[row].some().is_some() {
            let start = Vec2::new(block.courses.x[row], block.courses.y[row]);
            let reach_m = block.courses.speed_mps[row] * (LONG_ROUND_SECONDS + ROUND_SECONDS);
            let bounds = &mut tiles.headers[slot.block()].bounds;
            *bounds = bounds.union(Bounds::around(start, reach_m));
        }
    }

    /// Reorders a tile of people so that each block holds people who are close together. This only
    /// speeds up searches; their results do not depend on it. Every block of the tile must be due.
    pub fn sort_tile(&mut self, cell: usize, time: u32, scratch: &mut SortScratch) {
        let (kind, SortScratch { people, blocks }) = (Kind::Person, scratch);
        let tiles = &self.tiles[kind];
        blocks.clear();
        blocks.extend(tiles.blocks_in(cell).map(|block| block as u32));
        // The block that may be partly empty goes last.
        blocks.reverse();
        people.clear();
        for &block in blocks.iter() {
            let columns = tiles.block(block as usize);
            people.extend(tiles.slots_of(block as usize).map(|slot| {
                (columns.point(slot.row(), time).xy(), columns.courses.member[slot.row()])
            }));
        }
        partition(people);
        for (people, &block) in people.chunks(ROWS).zip(blocks.iter()) {
            let (block, mut is_settled) = (block as usize, 0_u32);
            let mut bounds = Bounds::EMPTY;
            for &(point, member) in people {
                let slot = self.slots[member as usize];
                is_settled |= u32::from(slot.block() == block) << slot.row();
                bounds = bounds.union(Bounds::new(point, point));
            }
            self.tiles[kind].headers[block].bounds = bounds;
            for &(_, member) in people {
                let from = self.slots[member as usize];
                if from.block() != block {
                    let to = Slot::new(block, is_settled.trailing_ones() as usize);
                    let (coming, going) = (self.read(kind, from), self.read(kind, to));
                    self.write(kind, to, &coming);
                    self.write(kind, from, &going);
                    is_settled |= 1 << to.row();
                }
            }
        }
    }

    fn push(&mut self, context: &Context, kind: Kind, cell: CellId) -> Option<Slot> {
        let tiles = &mut self.tiles[kind];
        let slot = tiles.push(context.city.cell_index(cell), cell, context.clock.now())?;
        match kind {
            Kind::Person => self.walkers.resize_with(tiles.headers.len(), Zeroable::zeroed),
            Kind::Vehicle => self.drivers.resize_with(tiles.headers.len(), Zeroable::zeroed),
        }
        Some(slot)
    }

    /// Overwrites a slot with the last row of its tile.
    fn vacate(&mut self, kind: Kind, slot: Slot) {
        let cell = self.tiles[kind].headers[slot.block()].cell as usize;
        let last = self.tiles[kind].pop(cell);
        if last != slot {
            self.write(kind, slot, &self.read(kind, last));
            self.inherit(kind, last.block(), slot);
        }
        self.overwrite(kind, last, &Row::zeroed(kind));
    }

    /// Updates a block's bounds and timer for a stub that has moved in from another block, so that
    /// the stub is found by searches and is updated in time.
    fn inherit(&mut self, kind: Kind, from: usize, to: Slot) {
        let tiles = &mut self.tiles[kind];
        let (Header { nearness, .. }, header) =
            (tiles.headers[from], &mut tiles.headers[to.block()]);
        header.nearness = header.nearness.max(nearness);
        tiles.advance_timer(to.block(), tiles.due[from]);
        let is_urgent =
            tiles.statuses[to.block()].flags[to.row()] & StatusFlags::URGENT.bits() != 0;
        if is_urgent && !tiles.with_urgent_arrivals.contains(&(to.block() as u32)) {
            tiles.with_urgent_arrivals.push(to.block() as u32);
        }
        self.cover(kind, to);
    }

    #[inline]
    fn read(&self, kind: Kind, slot: Slot) -> Row {
        let (tiles, block, row) = (&self.tiles[kind], slot.block(), slot.row());
        let own = match kind {
            Kind::Person => Own::Walker(self.walkers[block].get(row)),
            Kind::Vehicle => Own::Driver(self.drivers[block].get(row)),
        };
        Row { course: tiles.courses[block].get(row), status: tiles.statuses[block].get(row), own }
    }

    #[inline]
    fn write(&mut self, kind: Kind, slot: Slot, value: &Row) {
        self.overwrite(kind, slot, value);
        self.slots[value.course.member as usize] = slot;
    }

    #[inline]
    fn overwrite(&mut self, kind: Kind, slot: Slot, value: &Row) {
        let (tiles, block, row) = (&mut self.tiles[kind], slot.block(), slot.row());
        tiles.courses[block].set(row, &value.course);
        tiles.statuses[block].set(row, &value.status);
        match &value.own {
            Own::Walker(walker) => self.walkers[block].set(row, walker),
            Own::Driver(driver) => self.drivers[block].set(row, driver),
        }
    }
}

/// Scratch space for [`Stubs::sort_tile`].
#[derive(Debug, Default)]
pub(crate) struct SortScratch {
    /// Each person's position and handle index.
    pub people: Vec<(Vec2, u32)>,
    pub blocks: Vec<u32>,
}

/// Halves a crowd across its longer side, at a whole number of blocks, until each part is one block.
fn partition(people: &mut [(Vec2, u32)]) {
    if people.len() <= ROWS {
        return;
    }
    let around =
        |bounds: Bounds, &(point, _): &(Vec2, u32)| bounds.union(Bounds::new(point, point));
    let bounds = people.iter().fold(Bounds::EMPTY, around);
    let size = bounds.size();
    // Bias the choice, or a square crowd would flip its axis and move most of its people between
    // blocks at every other sort.
    let axis = usize::from(size.y > 1.25 * size.x);
    // A full sort, because the order that a partial selection leaves depends on the compiler
    // version.
    people.sort_unstable_by_key(|(point, member)| {
        u64::from((point[axis] - bounds.low()[axis]).to_bits()) << 32 | u64::from(*member)
    });
    let (low, high) = people.split_at_mut(people.len().div_ceil(ROWS) / 2 * ROWS);
    partition(low);
    partition(high);
}
