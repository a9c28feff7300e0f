//! Finds people by place. Each is listed in the square of the middle of its course, so the grid costs
//! nothing while that holds. Squares are hashed, so its size follows the budget and not the city.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, I16Vec2, IVec2, Vec2, Vec3, Vec3Swizzles};
use throng_derive::Persist;
use throng_layouts::{allocated_bytes, prefetch, set_bits};

use super::Stubs;
use super::leg::PRESENCE;
use crate::Kind;
use crate::base::api::instances::whole;
use crate::base::clock::{ROUND_SECONDS, seconds, ticks_between};
use crate::city::ids::CELLS_ACROSS;
use crate::city::{CELL_M, CellId};

const SQUARE_M: f32 = 4.0;
const SQUARES_IN_CELL: i32 = (CELL_M as f32 / SQUARE_M) as i32;
/// With the tiles' tags, this keeps strangers from far squares to one in a few searches.
const SQUARES_PER_PERSON: usize = 8;
/// Far outside any city, and within what a square's number holds.
const FURTHEST_M: f64 = 1.0e6;
const VELOCITY_UNIT_MPS: f32 = 1.0 / 4096.0;
/// The furthest that anybody strays from its square between two updates.
const STRAY_M: f32 = crate::city::gait::TOP_RUNNING_MPS * 2.0 * ROUND_SECONDS;

/// A point seen from above, exact anywhere in the city.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Site {
    square: IVec2,
    within: Vec2,
}

impl Site {
    /// `point` is relative to the cell.
    #[inline(always)]
    pub fn new(cell: CellId, point: Vec2) -> Self {
        let squares = floor(point * (1.0 / SQUARE_M));
        let grid = IVec2::new(cell.column() as i32, cell.row() as i32) - (CELLS_ACROSS / 2) as i32;
        let square = grid * SQUARES_IN_CELL + SQUARES_IN_CELL / 2 + squares;
        Self { square, within: point - squares.as_vec2() * SQUARE_M }
    }

    fn at(point: DVec3) -> Self {
        let point = point.clamp(DVec3::splat(-FURTHEST_M), DVec3::splat(FURTHEST_M));
        let cell = CellId::at(point.x, point.y);
        Self::new(cell, (point.xy() - cell.origin()).as_vec2())
    }

    /// The same point, reckoned from the square that a point so far off is in.
    #[inline(always)]
    pub fn listed_at(self, offset: Vec2) -> Self {
        let square = self.square_at(offset);
        Self { square, within: self.within - (square - self.square).as_vec2() * SQUARE_M }
    }

    /// The square that a point so far off is in.
    #[inline(always)]
    pub fn square_at(self, offset: Vec2) -> IVec2 {
        self.square + floor((self.within + offset) * (1.0 / SQUARE_M))
    }
}

/// Without SSE4 the standard one is a call, and a cast must saturate. It holds within 2^21.
#[inline(always)]
fn floor(point: Vec2) -> IVec2 {
    let nearest = |value: f32| whole(value).wrapping_sub(whole(0.0)) as i32;
    let near = IVec2::new(nearest(point.x), nearest(point.y));
    near - IVec2::new((near.x as f32 > point.x).into(), (near.y as f32 > point.y).into())
}

/// All that others need to know of a walker, in half a cache line.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Presence {
    /// Where it was at `since`: x and y from the corner of its square, z in the world.
    point: [f32; 3],
    since: u32,
    square: [i16; 2],
    velocity: [i16; 2],
    /// The next in its list, as a handle index plus one, or zero.
    pub(crate) next: u32,
    wish: [i8; 2],
    /// Above zero if it stands with cause, or near one who does. It falls with each one between.
    pub patience: u8,
    /// Zero if it is not listed, and else `AWAKE` or `STEADY`.
    state: u8,
}

const AWAKE: u8 = 1;
const STEADY: u8 = 2;

impl Presence {
    #[inline(always)]
    pub(crate) fn new(
        site: Site,
        z: f32,
        since: u32,
        [velocity, wish]: [Vec2; 2],
        patience: u8,
        is_steady: bool,
    ) -> Self {
        Self {
            point: site.within.extend(z).into(),
            since,
            square: site.square.as_i16vec2().into(),
            velocity: (velocity * (1.0 / VELOCITY_UNIT_MPS)).as_i16vec2().into(),
            next: 0,
            wish: [wish.x, wish.y].map(|part| (part * f32::from(i8::MAX)) as i8),
            patience,
            state: if is_steady { STEADY } else { AWAKE },
        }
    }

    /// Whether it means to keep its course past its next update.
    #[inline(always)]
    pub(crate) fn is_steady(&self) -> bool {
        self.state == STEADY
    }

    #[inline(always)]
    pub(crate) fn square(&self) -> IVec2 {
        I16Vec2::from(self.square).as_ivec2()
    }

    #[inline(always)]
    pub fn velocity(&self) -> Vec2 {
        I16Vec2::from(self.velocity).as_vec2() * VELOCITY_UNIT_MPS
    }

    #[inline(always)]
    pub fn wish(&self) -> Vec2 {
        Vec2::from(self.wish.map(f32::from)) * (1.0 / f32::from(i8::MAX))
    }

    /// The way to it at `time` from a site at height `z`.
    #[inline(always)]
    pub(crate) fn offset(&self, site: Site, z: f32, time: u32) -> Vec3 {
        let (point, squares) = (Vec3::from(self.point), (self.square() - site.square).as_vec2());
        let moved = self.velocity() * seconds(ticks_between(self.since, time));
        (squares * SQUARE_M + (point.xy() - site.within) + moved).extend(point.z - z)
    }
}

/// The first of each of four by four squares. Above its link each has the tags of the tiles whose
/// people its list has held since it was empty, so that a search can pass over most strangers.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(64))]
struct Tile([u32; 16]);

throng_layouts::persist_pod!(Tile);

const LINK_BITS: u32 = 25;
const LINK_MASK: u32 = (1 << LINK_BITS) - 1;

#[derive(Debug, Default, Persist)]
pub(crate) struct Grid {
    tiles: Vec<Tile>,
}

#[inline(always)]
fn place_in_tile(square: IVec2) -> usize {
    (square.x & 3 | (square.y & 3) << 2) as usize
}

impl Grid {
    /// Where a tile is, and its tag.
    #[inline(always)]
    fn address(&self, tile: IVec2) -> (usize, u32) {
        let key = u64::from(tile.x as u32) << 32 | u64::from(tile.y as u32);
        let spread = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) * self.tiles.len() as u64;
        let tag = ((spread >> 8 & 0xff) as u32 * (u32::BITS - LINK_BITS)) >> 8;
        ((spread >> 32) as usize, 1 << (LINK_BITS + tag))
    }

    #[inline(always)]
    fn first(&self, square: IVec2) -> u32 {
        self.tiles[self.address(square >> 2).0].0[place_in_tile(square)] & LINK_MASK
    }

    /// Makes a link the first of a square, and gives the one that was.
    #[inline(always)]
    fn push(&mut self, square: IVec2, link: u32) -> u32 {
        let (tile, tag) = self.address(square >> 2);
        let head = &mut self.tiles[tile].0[place_in_tile(square)];
        std::mem::replace(head, *head & !LINK_MASK | tag | link) & LINK_MASK
    }

    #[inline(always)]
    fn drop_first(&mut self, square: IVec2, next: u32) {
        let tile = self.address(square >> 2).0;
        let head = &mut self.tiles[tile].0[place_in_tile(square)];
        *head = if next == 0 { 0 } else { *head & !LINK_MASK | next };
    }

    /// Those squares of a tile, from `low` to `high`, that may list anybody, each with its first.
    #[inline(always)]
    pub(crate) fn lists(
        &self,
        tile: IVec2,
        [low, high]: [IVec2; 2],
    ) -> impl Iterator<Item = (IVec2, u32)> {
        let (index, tag) = self.address(tile);
        let (heads, corner) = (&self.tiles[index].0, tile * 4);
        let (from, to) =
            ((low - corner).max(IVec2::ZERO), (high - corner).min(IVec2::splat(3)) + 1);
        let columns = ((1 << to.x) - (1 << from.x)) * 0x1111_u32;
        let rows = (1_u32 << (4 * to.y)) - (1 << (4 * from.y));
        let tagged =
            (0..16).fold(0, |bits, place| bits | u32::from(heads[place] & tag != 0) << place);
        set_bits((tagged & columns & rows).into()).map(move |place| {
            (
                corner + IVec2::new(place as i32 & 3, place as i32 >> 2),
                heads[place % 16] & LINK_MASK,
            )
        })
    }

    #[inline(always)]
    pub(crate) fn fetch(&self, square: IVec2) {
        prefetch(self.tiles.as_ptr().wrapping_add(self.address(square >> 2).0));
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.tiles)
    }
}

impl Stubs {
    /// Makes the grid as large as the table of people needs.
    pub(crate) fn reserve_grid(&mut self) {
        let tiles = self.table(Kind::Person).capacity() * SQUARES_PER_PERSON / 16 + 1;
        if tiles > self.grid.tiles.len() {
            self.grid.tiles = vec![Tile::default(); tiles];
            for row in 0..self.table(Kind::Person).len() {
                if self.table(Kind::Person)[PRESENCE][row].state != 0 {
                    self.link(row);
                }
            }
        }
    }

    /// The people who hold slots within a distance of a point, each with the way to it. It looks at
    /// every square in reach, so beyond some tens of metres the lanes' lists are quicker.
    pub(crate) fn people_near(
        &self,
        centre: DVec3,
        radius_m: f32,
        now: u32,
    ) -> impl Iterator<Item = (usize, Vec3)> {
        let (site, presences) = (Site::at(centre), &self.table(Kind::Person)[PRESENCE]);
        let placed = move |row: usize| (row, presences[row].offset(site, centre.z as f32, now));
        let people = self.people_around(centre, radius_m).map(placed);
        people.filter(move |(_, offset)| offset.length_squared() <= radius_m * radius_m)
    }

    /// Asks for the tiles at the corners of a search round a point.
    #[inline]
    pub(crate) fn fetch_around(&self, centre: DVec3, radius_m: f32) {
        let (site, reach_m) = (Site::at(centre), radius_m + STRAY_M);
        for corner in [Vec2::ONE, Vec2::NEG_ONE, Vec2::ONE.perp(), Vec2::NEG_ONE.perp()] {
            self.grid.fetch(site.square_at(corner * reach_m));
        }
    }

    /// The rows of those within a level distance of a point, and of some more.
    pub(crate) fn people_around(
        &self,
        centre: DVec3,
        radius_m: f32,
    ) -> impl Iterator<Item = usize> {
        let (site, reach) = (Site::at(centre), Vec2::splat(radius_m.max(0.0) + STRAY_M));
        let (low, high) = (site.square_at(-reach), site.square_at(reach));
        let (first, last): (IVec2, IVec2) = (low >> 2, high >> 2);
        let tiles =
            (first.y..=last.y).flat_map(move |y| (first.x..=last.x).map(move |x| IVec2::new(x, y)));
        tiles.flat_map(move |tile| self.grid.lists(tile, [low, high])).flat_map(
            |(square, first)| {
                let is_in_square =
                    move |(_, presence): &(usize, &Presence)| presence.square() == square;
                self.listed_from(first).filter(is_in_square).map(|(row, _)| row)
            },
        )
    }

    #[inline(always)]
    fn listed_from(&self, mut link: u32) -> impl Iterator<Item = (usize, &Presence)> {
        let presences = &self.table(Kind::Person)[PRESENCE];
        std::iter::from_fn(move || {
            let row = self.linked_row(link)?;
            link = presences[row].next;
            Some((row, &presences[row]))
        })
    }

    /// Asks for the tile that a walker is listed in.
    #[inline(always)]
    pub(crate) fn fetch_listing(&self, row: usize) {
        self.grid.fetch(self.table(Kind::Person)[PRESENCE][row].square());
    }

    /// Sets what others know of a walker.
    #[inline(always)]
    pub(crate) fn list(&mut self, row: usize, presence: Presence) {
        let old = &mut self.table_mut(Kind::Person)[PRESENCE][row];
        if old.state != 0 && old.square == presence.square {
            *old = Presence { next: old.next, ..presence };
        } else {
            self.unlist(row);
            self.table_mut(Kind::Person)[PRESENCE][row] = presence;
            self.link(row);
        }
    }

    /// Takes a person off the grid, if it is on it.
    pub(crate) fn unlist(&mut self, row: usize) {
        let presence = self.table(Kind::Person)[PRESENCE][row];
        if presence.state == 0 {
            return;
        }
        let listed = self.listed_from(self.grid.first(presence.square()));
        match listed.map(|(other, _)| other).take_while(|&other| other != row).last() {
            Some(before) => self.table_mut(Kind::Person)[PRESENCE][before].next = presence.next,
            None => self.grid.drop_first(presence.square(), presence.next),
        }
        self.table_mut(Kind::Person)[PRESENCE][row] = Presence::default();
    }

    fn link(&mut self, row: usize) {
        let table = self.table(Kind::Person);
        let (square, link) = (table[PRESENCE][row].square(), table.members()[row] + 1);
        let next = self.grid.push(square, link);
        self.table_mut(Kind::Person)[PRESENCE][row].next = next;
    }
}
