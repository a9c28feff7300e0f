//! The search for the neighbours that a walker minds.

use glam::{IVec2, Vec2, Vec3Swizzles};
use throng_layouts::{LANES, prefetch};

use super::PRESENCE;
use super::grid::{Presence, SQUARE_M, Site};
use super::steer::{MOST_NEIGHBOURS, Neighbour, Neighbours, Walker};
use crate::Kind;
use crate::stubs::Stubs;

/// A walker minds those within half a square of the point this far ahead of it, so four squares hold
/// them all. If there are too many it minds those nearest to a point a little ahead.
const NOTICE_AHEAD_M: f32 = 1.0;
const NEAREST_AHEAD_M: f32 = 0.4;
/// Bounds the search, at a density that no crowd reaches.
const MOST_IN_SQUARE: usize = 128;
/// Those further above or below are on another level.
const HEADROOM_M: f32 = 1.8;
/// Those who wait leave this much room ahead, which is what lets others through.
const WAITING_ROOM_M: f32 = 0.8;
const WAITING_ABREAST_M: f32 = 0.5;
const LETTING_BY_M: f32 = 1.3;

/// One walker's search, and what it has found.
#[derive(Clone, Copy, Default)]
pub(super) struct Search {
    row: usize,
    site: Site,
    z: f32,
    /// The way that it wants to go, and the same by its hurry.
    way: Vec2,
    wish: Vec2,
    /// The lowest of the four squares.
    corner: IVec2,
    /// How many neighbours it has.
    pub len: usize,
    /// The greatest of theirs.
    pub patience: u8,
    /// Whether it should stand where it is, if it is to wait anyway.
    pub has_no_room: bool,
}

/// The searches of a batch. Lists are followed a link at a time, all together, so that the waits for
/// memory overlap.
pub(super) struct Searches {
    pub all: [Search; LANES],
    /// Each walker's first neighbour, each one's second, and so on.
    neighbours: [Neighbours; MOST_NEIGHBOURS],
    /// The square of each one's distance from the point that matters most.
    ranks: [[f32; MOST_NEIGHBOURS]; LANES],
    most: usize,
}

/// A place in the list of one of a walker's squares.
#[derive(Clone, Copy, Default)]
struct Cursor {
    /// A link, and then its row.
    at: u32,
    lane: u8,
    square: u8,
}

const SQUARES: [IVec2; 4] = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE];

impl Searches {
    pub fn new() -> Self {
        let (neighbours, ranks) = ([Neighbours::default(); _], [[0.0; _]; _]);
        Self { all: [Search::default(); _], neighbours, ranks, most: 0 }
    }

    pub fn clear(&mut self) {
        self.most = 0;
    }

    pub fn neighbours(&self) -> &[Neighbours] {
        &self.neighbours[..self.most]
    }

    /// Sets up the search of the walker in a row, who is at a site and a height.
    #[inline(always)]
    pub fn begin(
        &mut self,
        lane: usize,
        stubs: &Stubs,
        (row, site, z): (usize, Site, f32),
        walker: &Walker,
    ) {
        let (way, wish) = (walker.wish, walker.wish * walker.free_mps.min(1.0));
        let corner = site.square_at(wish * NOTICE_AHEAD_M - SQUARE_M / 2.0);
        self.all[lane] = Search { row, site, z, way, wish, corner, ..Search::default() };
        stubs.grid.fetch(corner);
        stubs.grid.fetch(corner + IVec2::ONE);
    }

    /// Finishes the first `count` searches, taking everybody where they are at `time`.
    #[inline(always)]
    pub fn run(&mut self, count: usize, stubs: &Stubs, time: u32) {
        let presences = &stubs.table(Kind::Person)[PRESENCE];
        let (mut cursors, mut len) = ([Cursor::default(); SQUARES.len() * LANES], 0);
        for (lane, search) in self.all[..count].iter().enumerate() {
            for (square, offset) in SQUARES.into_iter().enumerate() {
                let at = stubs.grid.first(search.corner + offset);
                cursors[len] = Cursor { at, lane: lane as u8, square: square as u8 };
                len += usize::from(at != 0);
            }
        }
        for _ in 0..MOST_IN_SQUARE {
            cursors[..len].iter().for_each(|cursor| stubs.store.fetch_location(cursor.at - 1));
            for cursor in &mut cursors[..len] {
                cursor.at = stubs.store.location(cursor.at - 1).row() as u32;
                prefetch(&presences[cursor.at as usize]);
            }
            for index in 0..std::mem::take(&mut len) {
                let (cursor, presence) = (cursors[index], &presences[cursors[index].at as usize]);
                self.consider(cursor, presence, time);
                cursors[len] = Cursor { at: presence.next, ..cursor };
                len += usize::from(presence.next != 0);
            }
            if len == 0 {
                break;
            }
        }
    }

    #[inline(always)]
    fn consider(&mut self, Cursor { at, lane, square }: Cursor, presence: &Presence, time: u32) {
        let (other, search) = (at as usize, &mut self.all[usize::from(lane)]);
        let offset = presence.offset(search.site, search.z, time);
        let is_near =
            offset.xy().distance_squared(search.wish * NOTICE_AHEAD_M) < SQUARE_M * SQUARE_M / 4.0;
        // Two of the squares may share a list.
        let is_in_square = presence.square() == search.corner + SQUARES[usize::from(square % 4)];
        if !(is_near & is_in_square & (other != search.row) & (offset.z.abs() < HEADROOM_M)) {
            return;
        }
        // Two at one point would have no way to part.
        let apart = Vec2::new(0.006, 0.008) * if other < search.row { 1.0 } else { -1.0 };
        let offset = if offset.xy().length_squared() > 1.0e-4 { offset.xy() } else { apart };
        search.patience = search.patience.max(presence.patience);
        search.has_no_room |= search.keeps_waiter_back(offset, presence);
        self.add(
            lane.into(),
            Neighbour { offset, velocity: presence.velocity(), wish: presence.wish() },
        );
    }

    /// Gives a walker a neighbour, in place of its furthest if it has all that it can mind.
    #[inline(always)]
    pub fn add(&mut self, lane: usize, neighbour: Neighbour) {
        let (search, ranks) = (&mut self.all[lane], &mut self.ranks[lane]);
        let rank = neighbour.offset.distance_squared(search.wish * NEAREST_AHEAD_M);
        let mut place = search.len;
        if place == MOST_NEIGHBOURS {
            place = (1..MOST_NEIGHBOURS)
                .fold(0, |worst, next| if ranks[next] > ranks[worst] { next } else { worst });
            if ranks[place] <= rank {
                return;
            }
        }
        if place == self.most {
            (0..LANES).for_each(|lane| self.neighbours[place].set(lane, Neighbour::NOBODY));
            self.most += 1;
        }
        (search.len, ranks[place]) = (search.len.max(place + 1), rank);
        self.neighbours[place].set(lane, neighbour);
    }
}

impl Search {
    /// Whether somebody stands with cause just ahead, or is close by and going another way.
    #[inline(always)]
    fn keeps_waiter_back(&self, offset: Vec2, other: &Presence) -> bool {
        if other.wish() != Vec2::ZERO {
            return other.wish().dot(self.way) < 0.5 * other.wish().length()
                && offset.length() < LETTING_BY_M;
        }
        other.patience > 0
            && (0.2..WAITING_ROOM_M).contains(&offset.dot(self.way))
            && offset.perp_dot(self.way).abs() < WAITING_ABREAST_M
    }
}
