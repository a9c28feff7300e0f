//! Finds the neighbours of each pedestrian in a block.
//!
//! The *candidates* are the block's own pedestrians, plus the pedestrians of other blocks who are near any of them.
//! Each candidate is compared with a whole SIMD batch of pedestrians, and every pedestrian keeps its nearest
//! candidates in a sorted list, so the code never branches on individual distances.

use glam::Vec2;
use throng_layouts::{Floats, Ints, Isa, Mask, ROWS, Vec2s, set_bits};

use super::steer::{MAX_NEIGHBOURS, Neighbour};
use crate::City;
use crate::city::CellId;
use crate::state::stubs::course::Block;
use crate::state::stubs::tiles::{Bounds, Header, Tiles};

/// A pedestrian notices others within this radius of a point this far ahead. If there are too many, it keeps those
/// nearest to a point slightly ahead.
const NOTICE_M: f32 = 2.0;
const NOTICE_AHEAD_M: f32 = 1.0;
const NEAREST_AHEAD_M: f32 = 0.4;
const REACH_M: f32 = NOTICE_M + NOTICE_AHEAD_M;
/// Pedestrians further above or below are on another level.
const HEADROOM_M: f32 = 1.8;
/// More than can stand round sixteen pedestrians in the densest crowd. An index fits in the low bits of a distance.
const MAX_CANDIDATES: usize = 512;
/// The x coordinate of an unused candidate.
const NOWHERE_M: f32 = 1.0e5;
const NO_KEY: i32 = i32::MAX;

/// Packs the cues that a pedestrian shows to its neighbours. `wish` is its desired direction, shorter than 1 if it
/// is in no hurry. `patience` is above zero if it is legitimately stopped, or near a pedestrian who is. `crush` is
/// above zero in or near a crush.
#[inline(always)]
pub(super) fn pack_cues<S: Isa>(wish: Vec2s<S>, [patience, crush]: [Ints<S>; 2]) -> Ints<S> {
    let wish = wish * f32::from(i8::MAX);
    (wish.x.round() & 0xff) | (wish.y.round() & 0xff) << 8 | patience << 16 | crush << 24
}

pub(super) fn initial_cues(wish: Vec2) -> u32 {
    let mut cues = [0];
    pack_cues::<throng_layouts::Scalar>(Vec2s::splat(wish), [0.into(); 2]).store(&mut cues, 0);
    cues[0]
}

/// The indices of a tile's cell and the cells round it, each with the shift from that cell's coordinates to the
/// tile's. A cell's lanes reach less than halfway across the next cell.
#[inline(always)]
pub(super) fn tiles_around(city: &City, tile: CellId) -> impl Iterator<Item = (usize, Vec2)> {
    let shift = move |id: CellId| id.coarse_origin() - tile.coarse_origin();
    tile.block_of_nine().filter_map(move |id| Some((city.find_cell(id)?, shift(id))))
}

/// A tile that may hold neighbours of the current tile's pedestrians.
#[derive(Clone, Copy)]
struct Nearby {
    cell: usize,
    /// The shift from this tile's coordinates to the current tile's, and its bounds after that shift.
    shift: Vec2,
    bounds: Bounds,
}

pub(super) struct Search {
    tile: CellId,
    nearby: [Nearby; 9],
    nearby_count: usize,
    len: usize,
    x: [f32; MAX_CANDIDATES],
    y: [f32; MAX_CANDIDATES],
    z: [f32; MAX_CANDIDATES],
    dx: [f32; MAX_CANDIDATES],
    dy: [f32; MAX_CANDIDATES],
    cues: [i32; MAX_CANDIDATES],
    member: [i32; MAX_CANDIDATES],
    /// The candidates noticed by any pedestrian in one SIMD batch.
    noticed: [u16; MAX_CANDIDATES],
}

impl Search {
    pub fn new() -> Self {
        let numbers = [0.0; MAX_CANDIDATES];
        Self {
            tile: CellId::NONE,
            nearby: [Nearby { cell: 0, shift: Vec2::ZERO, bounds: Bounds::EMPTY }; 9],
            nearby_count: 0,
            len: 0,
            x: numbers,
            y: numbers,
            z: numbers,
            dx: numbers,
            dy: numbers,
            cues: [0; MAX_CANDIDATES],
            member: [0; MAX_CANDIDATES],
            noticed: [0; MAX_CANDIDATES],
        }
    }

    /// Lists the tiles whose pedestrians come near those of a block's tile.
    pub fn move_to(&mut self, city: &City, tiles: &Tiles, header: &Header) {
        if std::mem::replace(&mut self.tile, header.id) == header.id {
            return;
        }
        let reach = tiles.bounds_of(header.cell as usize).grown(REACH_M);
        self.nearby_count = 0;
        for (cell, shift) in tiles_around(city, header.id) {
            let bounds = tiles.bounds_of(cell).shifted(shift);
            self.nearby[self.nearby_count] = Nearby { cell, shift, bounds };
            self.nearby_count += usize::from(bounds.meets(reach));
        }
    }

    /// Lists the candidates for a block of the current tile, at their positions at `time`.
    #[inline(always)]
    pub fn gather<S: Isa>(&mut self, tiles: &Tiles, own: usize, time: u32) {
        let block = tiles.block(own);
        for at in (0..ROWS).step_by(S::WIDTH) {
            let (poses, Block { courses, statuses, .. }) = (block.poses::<S>(at, time), block);
            block.on_lane::<S>(at).select(poses.point.x, NOWHERE_M).store(&mut self.x, at);
            poses.point.y.store(&mut self.y, at);
            poses.z.store(&mut self.z, at);
            Vec2s::<S>::load(&courses.dx, &courses.dy, at).store(&mut self.dx, &mut self.dy, at);
            Ints::<S>::load(&statuses.cues, at).store(&mut self.cues, at);
            Ints::<S>::load(&courses.member, at).store(&mut self.member, at);
        }
        self.len = ROWS;
        let reach = tiles.headers[own].bounds.grown(REACH_M);
        for index in 0..self.nearby_count {
            let Nearby { cell, shift, bounds } = self.nearby[index];
            if !bounds.meets(reach) {
                continue;
            }
            let its_reach = reach.shifted(-shift);
            for other in tiles.blocks_in(cell) {
                if other != own && tiles.headers[other].bounds.meets(its_reach) {
                    self.add_within::<S>(tiles.block(other), its_reach, shift, time);
                }
            }
        }
    }

    #[inline(always)]
    fn add_within<S: Isa>(&mut self, block: Block, reach: Bounds, shift: Vec2, time: u32) {
        let (low, high, mut within) = (reach.low(), reach.high(), 0);
        let [mut all_x, mut all_y] = [[0.0; ROWS]; 2];
        for at in (0..ROWS).step_by(S::WIDTH) {
            let point @ Vec2s { x, y } = block.poses::<S>(at, time).point;
            within |= (x.ge(low.x) & x.le(high.x) & y.ge(low.y) & y.le(high.y)).to_bits() << at;
            (point + shift).store(&mut all_x, &mut all_y, at);
        }
        for row in set_bits(within.into()).map(|row| row % ROWS) {
            if !self.is_within_reach::<S>(Vec2::new(all_x[row], all_y[row]))
                || block.statuses.lane[row].some().is_none()
                || self.len == MAX_CANDIDATES
            {
                continue;
            }
            let (point, len) = (block.point(row, time) + shift.extend(0.0), self.len);
            (self.x[len], self.y[len], self.z[len]) = point.into();
            (self.dx[len], self.dy[len]) = (block.courses.dx[row], block.courses.dy[row]);
            self.cues[len] = block.statuses.cues[row] as i32;
            (self.member[len], self.len) = (block.courses.member[row] as i32, len + 1);
        }
    }

    #[inline(always)]
    fn is_within_reach<S: Isa>(&self, point: Vec2) -> bool {
        let mut is_near = Mask::<S>::from(false);
        for at in (0..ROWS).step_by(S::WIDTH) {
            let offset = Vec2s::load(&self.x, &self.y, at) - point;
            is_near = is_near | offset.length_squared().lt(REACH_M * REACH_M);
        }
        is_near.any()
    }

    /// The neighbour keys of the pedestrians from row `at` onward, nearest first. `wish` is shorter than 1 for a
    /// pedestrian who is in no hurry.
    #[inline(always)]
    pub fn nearest<S: Isa>(&mut self, at: usize, wish: Vec2s<S>) -> [Ints<S>; MAX_NEIGHBOURS] {
        let (own, point) = (Ints::<S>::counting(at), Vec2s::load(&self.x, &self.y, at));
        // Unused rows are all at one position, and must not notice each other.
        let notice_squared = point.x.lt(NOWHERE_M).select(NOTICE_M * NOTICE_M, -1.0);
        let (centre, mut count) = (point + wish * NOTICE_AHEAD_M, 0);
        for index in 0..self.len.min(MAX_CANDIDATES) {
            let offset = centre - Vec2::new(self.x[index], self.y[index]);
            let notices = offset.length_squared().lt(notice_squared) & !own.eq(index as i32);
            self.noticed[count % MAX_CANDIDATES] = index as u16;
            count += usize::from(notices.any());
        }
        let (z, focus) = (Floats::load(&self.z, at), point + wish * NEAREST_AHEAD_M);
        let mut keys = [Ints::from(NO_KEY); MAX_NEIGHBOURS];
        for &index in &self.noticed[..count] {
            let index = usize::from(index) % MAX_CANDIDATES;
            let other = Vec2::new(self.x[index], self.y[index]);
            let notices = (centre - other).length_squared().lt(notice_squared)
                & !own.eq(index as i32)
                & (z - self.z[index]).abs().lt(HEADROOM_M);
            // Non-negative floats sort in the same order as their bits.
            let rank = (focus - other).length_squared().to_bits() & -(MAX_CANDIDATES as i32);
            let mut key = notices.select_ints(rank | index as i32, NO_KEY);
            for kept in &mut keys {
                (*kept, key) = (kept.min(key), kept.max(key));
            }
        }
        keys
    }

    /// Which keys refer to a neighbour.
    #[inline(always)]
    pub fn is_neighbour<S: Isa>(keys: Ints<S>) -> Mask<S> {
        keys.lt(NO_KEY)
    }

    /// The radius within which each pedestrian has found all others, given the key of its furthest neighbour and
    /// the length of the wish that it searched with.
    #[inline(always)]
    pub fn known_m<S: Isa>(keys: Ints<S>, hurry: Floats<S>) -> Floats<S> {
        let rank = Self::is_neighbour(keys).select_ints(keys & -(MAX_CANDIDATES as i32), 0);
        Floats::from_bits(rank).sqrt() - hurry * NEAREST_AHEAD_M
    }

    /// One neighbour of each pedestrian from row `at` onward, with that neighbour's patience and crush.
    #[inline(always)]
    pub fn neighbour<S: Isa>(&self, at: usize, keys: Ints<S>) -> (Neighbour<S>, [Ints<S>; 2]) {
        let exists = Self::is_neighbour(keys);
        let point = Vec2s { x: Floats::gather(&self.x, keys), y: Floats::gather(&self.y, keys) };
        let mut offset = point - Vec2s::load(&self.x, &self.y, at);
        // Two pedestrians at the same point would have no direction in which to separate.
        let coincides = exists & offset.length_squared().le(1.0e-4);
        if coincides.any() {
            let is_first = Ints::gather(&self.member, keys).lt(Ints::load(&self.member, at));
            let apart = Vec2s::splat(Vec2::new(0.006, 0.008)) * is_first.select(1.0, -1.0);
            offset = Vec2s::select(coincides, apart, offset);
        }
        let cues = exists.select_ints(Ints::gather(&self.cues, keys), 0);
        let wish = Vec2s { x: (cues << 24 >> 24).to_floats(), y: (cues << 16 >> 24).to_floats() };
        let velocity =
            Vec2s { x: Floats::gather(&self.dx, keys), y: Floats::gather(&self.dy, keys) };
        let neighbour = Neighbour {
            offset: Vec2s::select(exists, offset, Neighbour::<S>::FAR_OFF),
            velocity: Vec2s::select(exists, velocity, Vec2::ZERO),
            wish: wish * (1.0 / f32::from(i8::MAX)),
        };
        (neighbour, [cues >> 16 & 0xff, cues >> 24])
    }
}

/// The handle indices of one pedestrian's neighbours, nearest first.
#[cfg(test)]
pub(crate) fn neighbours_of(
    (city, tiles): (&City, &Tiles),
    slot: crate::state::stubs::tiles::Slot,
    time: u32,
    wish: Vec2,
) -> Vec<u32> {
    use throng_layouts::Scalar;

    let mut search = Search::new();
    search.move_to(city, tiles, &tiles.headers[slot.block()]);
    search.gather::<Scalar>(tiles, slot.block(), time);
    let keys = search.nearest::<Scalar>(slot.row(), Vec2s::splat(wish));
    let member = |key| {
        let mut member = [0];
        Ints::<Scalar>::gather(&search.member, key).store(&mut member, 0);
        member[0]
    };
    keys.into_iter().filter(|&key| Search::is_neighbour(key).any()).map(member).collect()
}
