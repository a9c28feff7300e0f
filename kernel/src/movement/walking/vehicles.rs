//! Finds the vehicles near a pedestrian, by their actual positions.

use bytemuck::Zeroable;
use glam::Vec2;
use throng_layouts::{Floats, Ints, Isa, ROWS, Scalar, Vec2s, set_bits};

use super::search::tiles_around;
use crate::Kind;
use crate::city::CellId;
use crate::movement::Lookout;
use crate::state::stubs::course::Block;
use crate::state::stubs::driver::DriverFlags;
use crate::state::stubs::tiles::{Bounds, Header, Slot};

/// A vehicle matters within this distance of its ends, plus the distance that it drives in this time.
const REACH_M: f32 = 5.0;
const REACH_SECONDS: f32 = 0.75;
/// How far outside its block's bounds a vehicle can matter.
const MAX_REACH_M: f32 = 14.0;
/// Maximum number of cached blocks. Round a jammed tile, any further blocks are read again for each pedestrian.
const MAX_BLOCKS: usize = 32;

/// One block of vehicles, relative to the current tile.
#[derive(Clone, Copy, Zeroable)]
struct Listed {
    /// The region in which the block's vehicles can matter.
    bounds: Bounds,
    shift: [f32; 2],
    block: usize,
}

/// The positions of a block's vehicles.
#[derive(Clone, Copy, Zeroable)]
struct Places {
    x: [f32; ROWS],
    y: [f32; ROWS],
    /// Negative for a row that is on no lane.
    reach_squared: [f32; ROWS],
}

impl Listed {
    /// One bit for each vehicle that has left its lane's centre line.
    #[inline(always)]
    fn swerving<S: Isa>(&self, lookout: &Lookout) -> u32 {
        let (flags, mut found) = (&lookout.stubs.drivers[self.block].flags, 0);
        for at in (0..ROWS).step_by(S::WIDTH) {
            let swerves = Ints::<S>::load(flags, at).has_any(DriverFlags::SWERVE.bits() as i32);
            found |= swerves.to_bits() << at;
        }
        found
    }
}

impl Places {
    #[inline(always)]
    fn read<S: Isa>(&mut self, lookout: &Lookout, listed: &Listed) {
        let (tiles, drivers) =
            (&lookout.stubs.tiles.vehicles, &lookout.stubs.drivers[listed.block]);
        let block = Block { kind: Kind::Vehicle, ..tiles.block(listed.block) };
        for at in (0..ROWS).step_by(S::WIDTH) {
            let (poses, on_lane) = (block.poses::<S>(at, lookout.time), block.on_lane::<S>(at));
            let reach_m = Floats::load(&drivers.half_length_m, at)
                + Ints::<S>::load(&drivers.trailing_m, at).to_floats()
                + poses.speed_mps * REACH_SECONDS
                + REACH_M;
            (poses.point + Vec2::from(listed.shift)).store(&mut self.x, &mut self.y, at);
            on_lane.select(reach_m * reach_m, -1.0).store(&mut self.reach_squared, at);
        }
    }

    /// One bit for each vehicle that matters at `point`.
    #[inline(always)]
    fn near<S: Isa>(&self, point: Vec2) -> u32 {
        let mut found = 0;
        for at in (0..ROWS).step_by(S::WIDTH) {
            let squared = (Vec2s::<S>::load(&self.x, &self.y, at) - point).length_squared();
            found |= squared.lt(Floats::load(&self.reach_squared, at)).to_bits() << at;
        }
        found
    }
}

/// The vehicles near one pedestrian. No more than these can be within reach of one point without overlapping.
pub(super) struct Near {
    len: usize,
    slots: [Slot; 24],
}

impl Near {
    pub const NONE: Self = Self { len: 0, slots: [Slot::NONE; _] };

    #[inline(always)]
    fn add(&mut self, block: usize, rows: u32) {
        for row in set_bits(rows.into()) {
            if let Some(free) = self.slots.get_mut(self.len) {
                (*free, self.len) = (Slot::new(block, row), self.len + 1);
            }
        }
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    #[inline(always)]
    pub fn slots(&self) -> &[Slot] {
        &self.slots[..self.len]
    }
}

/// The vehicles in and round one tile of pedestrians.
#[derive(Zeroable)]
pub(super) struct Vehicles {
    tile: CellId,
    /// The number of blocks, cached or not.
    count: usize,
    /// Two bit masks of cached blocks: those that can matter to the current block of pedestrians, and those whose
    /// positions have been read.
    in_reach: u32,
    are_read: u32,
    listed: [Listed; MAX_BLOCKS],
    places: [Places; MAX_BLOCKS],
}

impl Vehicles {
    /// Switches to a block of pedestrians. Returns whether a nearby vehicle may be outside the ground that its
    /// lanes are known to cover.
    #[inline(always)]
    pub fn move_to<S: Isa>(&mut self, lookout: &Lookout, people: &Header) -> bool {
        if std::mem::replace(&mut self.tile, people.id) != people.id {
            (self.count, self.are_read) = (0, 0);
            for_each_block(lookout, people.id, |listed| {
                self.listed.get_mut(self.count).into_iter().for_each(|kept| *kept = listed);
                self.count += 1;
            });
        }
        let mut swerving = 0;
        self.in_reach = 0;
        for (index, listed) in self.listed[..self.count.min(MAX_BLOCKS)].iter().enumerate() {
            if listed.bounds.meets(people.bounds) {
                self.in_reach |= 1 << index;
                swerving |= listed.swerving::<S>(lookout);
            }
        }
        swerving != 0 || self.count > MAX_BLOCKS
    }

    /// Finds the vehicles that matter at `point`: all of them, or only the swerving ones.
    #[inline(always)]
    pub fn find<S: Isa>(
        &mut self,
        lookout: &Lookout,
        point: Vec2,
        includes_all: bool,
        near: &mut Near,
    ) {
        let spot = Bounds::new(point, point);
        for index in set_bits(self.in_reach.into()).map(|index| index % MAX_BLOCKS) {
            let (listed, places) = (&self.listed[index], &mut self.places[index]);
            if !listed.bounds.meets(spot) {
                continue;
            }
            if self.are_read >> index & 1 == 0 {
                places.read::<S>(lookout, listed);
                self.are_read |= 1 << index;
            }
            let wanted = if includes_all { u32::MAX } else { listed.swerving::<S>(lookout) };
            near.add(listed.block, places.near::<S>(point) & wanted);
        }
        if self.count > MAX_BLOCKS {
            self.find_beyond_list(lookout, point, near);
        }
    }

    #[cold]
    fn find_beyond_list(&self, lookout: &Lookout, point: Vec2, near: &mut Near) {
        let (mut places, mut count) = (Places::zeroed(), 0);
        for_each_block(lookout, self.tile, |listed| {
            count += 1;
            if count > MAX_BLOCKS && listed.bounds.meets(Bounds::new(point, point)) {
                places.read::<Scalar>(lookout, &listed);
                near.add(listed.block, places.near::<Scalar>(point));
            }
        });
    }
}

/// Calls `each` with the blocks of vehicles that can matter to a tile's pedestrians.
#[inline(always)]
fn for_each_block(lookout: &Lookout, tile: CellId, mut each: impl FnMut(Listed)) {
    let (city, tiles) = (&*lookout.context.city, &lookout.stubs.tiles.vehicles);
    let reach = lookout.stubs.tiles.people.bounds_of(city.cell_index(tile));
    for (cell, shift) in tiles_around(city, tile) {
        for block in tiles.blocks_in(cell) {
            let bounds = tiles.headers[block]
                .bounds
                .grown(MAX_REACH_M + lookout.context.classes.trailing_m())
                .shifted(shift);
            if bounds.meets(reach) {
                each(Listed { bounds, shift: shift.into(), block });
            }
        }
    }
}
