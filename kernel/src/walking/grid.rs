//! Finds people by place. Each is listed in the square where it last chose its velocity, so the grid
//! costs nothing between updates. Squares are hashed, so its size follows the budget and not the city.

use bytemuck::{Pod, Zeroable};
use glam::{DVec3, I16Vec2, IVec2, Vec2, Vec3, Vec3Swizzles};
use throng_layouts::{allocated_bytes, prefetch};

use super::PRESENCE;
use crate::Kind;
use crate::city::CellId;
use crate::frame::clock::{ROUND_SECONDS, seconds, ticks_between};
use crate::stubs::Stubs;

pub(super) const SQUARE_M: f32 = 4.0;
/// Keeps strangers from far squares to about one in three searches.
const SQUARES_PER_PERSON: usize = 8;
const VELOCITY_UNIT_MPS: f32 = 1.0 / 4096.0;
/// The furthest that anybody strays from its square between two updates.
const STRAY_M: f32 = super::TOP_RUNNING_MPS * 2.0 * ROUND_SECONDS;

/// A point seen from above, exact anywhere in the city.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Site {
    square: IVec2,
    within: Vec2,
}

impl Site {
    /// `point` is relative to the cell.
    #[inline(always)]
    pub fn new(cell: CellId, point: Vec2) -> Self {
        let squares = floor(point * (1.0 / SQUARE_M));
        let square = (cell.coarse_origin() * (1.0 / SQUARE_M)).as_ivec2() + squares;
        Self { square, within: point - squares.as_vec2() * SQUARE_M }
    }

    fn at(point: DVec3) -> Self {
        let cell = CellId::at(point.x, point.y);
        Self::new(cell, (point.xy() - cell.origin()).as_vec2())
    }

    /// The square that a point so far off is in.
    #[inline(always)]
    pub fn square_at(self, offset: Vec2) -> IVec2 {
        self.square + floor((self.within + offset) * (1.0 / SQUARE_M))
    }
}

/// Without SSE4 the standard one is a call.
#[inline(always)]
fn floor(point: Vec2) -> IVec2 {
    let whole = point.as_ivec2();
    whole - IVec2::new((whole.x as f32 > point.x).into(), (whole.y as f32 > point.y).into())
}

/// All that others need to know of a walker, in half a cache line.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Presence {
    /// Where it was at `since`: x and y within its square, z in the world.
    point: [f32; 3],
    since: u32,
    square: [i16; 2],
    velocity: [i16; 2],
    /// The next in its list, as a handle index plus one, or zero.
    pub(super) next: u32,
    wish: [i8; 2],
    /// Above zero if it stands with cause, or near one who does. It falls with each one between.
    pub patience: u8,
    is_listed: u8,
}

impl Presence {
    #[inline(always)]
    pub(super) fn new(
        site: Site,
        z: f32,
        since: u32,
        [velocity, wish]: [Vec2; 2],
        patience: u8,
    ) -> Self {
        Self {
            point: site.within.extend(z).into(),
            since,
            square: site.square.as_i16vec2().into(),
            velocity: (velocity * (1.0 / VELOCITY_UNIT_MPS)).as_i16vec2().into(),
            next: 0,
            wish: [wish.x, wish.y].map(|part| (part * f32::from(i8::MAX)) as i8),
            patience,
            is_listed: 1,
        }
    }

    #[inline(always)]
    pub(super) fn square(&self) -> IVec2 {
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
    pub(super) fn offset(&self, site: Site, z: f32, time: u32) -> Vec3 {
        let (point, squares) = (Vec3::from(self.point), (self.square() - site.square).as_vec2());
        let moved = self.velocity() * seconds(ticks_between(self.since, time));
        (squares * SQUARE_M + (point.xy() - site.within) + moved).extend(point.z - z)
    }
}

/// The first of each of four by four squares, which most searches stay within.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
struct Tile([u32; 16]);

#[derive(Debug, Default)]
pub(crate) struct Grid {
    tiles: Vec<Tile>,
}

impl Grid {
    #[inline(always)]
    fn address(&self, square: IVec2) -> (usize, usize) {
        let key = u64::from((square.x >> 2) as u32) << 32 | u64::from((square.y >> 2) as u32);
        let hash = (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) * self.tiles.len() as u64;
        ((hash >> 32) as usize, (square.x & 3 | (square.y & 3) << 2) as usize)
    }

    #[inline(always)]
    pub(super) fn first(&self, square: IVec2) -> u32 {
        let (tile, place) = self.address(square);
        self.tiles[tile].0[place]
    }

    #[inline(always)]
    fn first_mut(&mut self, square: IVec2) -> &mut u32 {
        let (tile, place) = self.address(square);
        &mut self.tiles[tile].0[place]
    }

    #[inline(always)]
    pub(super) fn fetch(&self, square: IVec2) {
        prefetch(self.tiles.as_ptr().wrapping_add(self.address(square).0));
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
                if self.table(Kind::Person)[PRESENCE][row].is_listed != 0 {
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

    /// The rows of those within a level distance of a point, and of some more.
    pub(crate) fn people_around(
        &self,
        centre: DVec3,
        radius_m: f32,
    ) -> impl Iterator<Item = usize> {
        let (site, reach) = (Site::at(centre), Vec2::splat(radius_m.max(0.0) + STRAY_M));
        let (low, high) = (site.square_at(-reach), site.square_at(reach));
        let squares =
            (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| IVec2::new(x, y)));
        squares.flat_map(|square| self.in_square(square)).map(|(row, _)| row)
    }

    #[inline(always)]
    fn in_square(&self, square: IVec2) -> impl Iterator<Item = (usize, &Presence)> {
        self.listed_from(self.grid.first(square))
            .filter(move |(_, presence)| presence.square() == square)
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

    /// Sets what others know of a walker.
    #[inline(always)]
    pub(super) fn list(&mut self, row: usize, presence: Presence) {
        let old = &mut self.table_mut(Kind::Person)[PRESENCE][row];
        if old.is_listed != 0 && old.square == presence.square {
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
        if presence.is_listed == 0 {
            return;
        }
        let listed = self.listed_from(self.grid.first(presence.square()));
        match listed.map(|(other, _)| other).take_while(|&other| other != row).last() {
            Some(before) => self.table_mut(Kind::Person)[PRESENCE][before].next = presence.next,
            None => *self.grid.first_mut(presence.square()) = presence.next,
        }
        self.table_mut(Kind::Person)[PRESENCE][row] = Presence::default();
    }

    fn link(&mut self, row: usize) {
        let table = self.table(Kind::Person);
        let (square, link) = (table[PRESENCE][row].square(), table.members()[row] + 1);
        let next = std::mem::replace(self.grid.first_mut(square), link);
        self.table_mut(Kind::Person)[PRESENCE][row].next = next;
    }
}
