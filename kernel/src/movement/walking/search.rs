//! The search for the neighbours that a walker minds.

use glam::{I16Vec2, IVec2, Vec2, Vec3Swizzles};
use throng_layouts::{LANES, prefetch};

use super::steady::{HALF_COURSE_M, WAKING_SECONDS, meeting_seconds};
use super::steer::{MOST_NEIGHBOURS, Neighbour, Neighbours, Walker};
use crate::Kind;
use crate::state::stubs::Stubs;
use crate::state::stubs::grid::{Presence, Site};
use crate::state::stubs::leg::PRESENCE;

/// A walker minds those within this of the point that far ahead of it. If there are too many it minds
/// those nearest to a point a little ahead.
const NOTICE_M: f32 = 2.0;
const NOTICE_AHEAD_M: f32 = 1.0;
const NEAREST_AHEAD_M: f32 = 0.4;
/// One who may keep its course searches a box whose middle is this far ahead, and that reaches so far
/// to the sides and along: all whom it could meet meanwhile. The box is at most four squares across.
const COURSE_AHEAD_M: f32 = 3.0;
const COURSE_REACH_M: [f32; 2] = [4.4, 5.9];
const MOST_SQUARES: usize = 16;
/// Bounds the search, at a density that no crowd reaches.
const MOST_IN_SQUARE: usize = 128;
/// Those further above or below are on another level.
const HEADROOM_M: f32 = 1.8;
/// Those who wait leave this much room ahead, which is what lets others through.
const WAITING_ROOM_M: f32 = 0.8;
const WAITING_ABREAST_M: f32 = 0.5;
const LETTING_BY_M: f32 = 1.3;
const PASSING_M: f32 = 1.0;

/// One walker's search, and what it has found.
#[derive(Clone, Copy, Default)]
pub(super) struct Search {
    row: usize,
    site: Site,
    z: f32,
    /// The way that it wants to go, and the same by its hurry.
    way: Vec2,
    wish: Vec2,
    /// The velocity that it would have alone.
    intended: Vec2,
    /// The lowest and the highest of its squares.
    squares: [IVec2; 2],
    /// How soon it would meet anybody.
    pub meeting_seconds: f32,
    /// The rows plus one of those that it will soon meet who do not know it.
    pub unaware: [u32; 2],
    /// Likewise one so near that it must know of any swerve.
    pub passing: u32,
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
    cursors: [Cursor; MOST_SQUARES * LANES],
}

/// A place in the list of one of a walker's squares.
#[derive(Clone, Copy, Default)]
struct Cursor {
    /// A link, and then its row.
    at: u32,
    square: I16Vec2,
    lane: u8,
}

impl Searches {
    pub fn new() -> Self {
        let (neighbours, ranks) = ([Neighbours::default(); _], [[0.0; _]; _]);
        Self {
            all: [Search::default(); _],
            neighbours,
            ranks,
            most: 0,
            cursors: [Cursor::default(); _],
        }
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
        may_go_steady: bool,
    ) {
        let (way, wish) = (walker.wish, walker.wish * walker.free_mps.min(1.0));
        let (middle, reach) = if may_go_steady && walker.free_mps > 0.0 {
            let [aside_m, along_m] = COURSE_REACH_M;
            (way * COURSE_AHEAD_M, aside_m + way.abs() * (along_m - aside_m))
        } else {
            (wish * NOTICE_AHEAD_M, Vec2::splat(NOTICE_M + HALF_COURSE_M))
        };
        let squares @ [low, high] =
            [site.square_at(middle - reach), site.square_at(middle + reach)];
        let intended = way * walker.free_mps;
        self.all[lane] = Search {
            row,
            site,
            z,
            way,
            wish,
            intended,
            squares,
            meeting_seconds: f32::MAX,
            ..Search::default()
        };
        for corner in [low, low.with_x(high.x), low.with_y(high.y), high] {
            stubs.grid.fetch(corner);
        }
    }

    /// Finishes the first `count` searches, taking everybody where they are at `time`.
    #[inline(always)]
    pub fn run(&mut self, count: usize, stubs: &Stubs, time: u32) {
        let (presences, mut len) = (&stubs.table(Kind::Person)[PRESENCE], 0);
        for (lane, &Search { squares: [low, high], .. }) in self.all[..count].iter().enumerate() {
            for y in low.y >> 2..(high.y >> 2) + 1 {
                for x in low.x >> 2..(high.x >> 2) + 1 {
                    for (square, at) in stubs.grid.lists(IVec2::new(x, y), [low, high]) {
                        stubs.store.fetch_location(at - 1);
                        self.cursors[len] =
                            Cursor { at, square: square.as_i16vec2(), lane: lane as u8 };
                        len += 1;
                    }
                }
            }
        }
        for _ in 0..MOST_IN_SQUARE {
            for cursor in &mut self.cursors[..len] {
                cursor.at = stubs.store.location(cursor.at - 1).row() as u32;
                prefetch(&presences[cursor.at as usize]);
            }
            for index in 0..std::mem::take(&mut len) {
                let cursor = self.cursors[index];
                let presence = &presences[cursor.at as usize];
                if presence.next != 0 {
                    stubs.store.fetch_location(presence.next - 1);
                    self.cursors[len] = Cursor { at: presence.next, ..cursor };
                    len += 1;
                }
                self.consider(cursor, presence, time);
            }
            if len == 0 {
                break;
            }
        }
    }

    #[inline(always)]
    fn consider(&mut self, Cursor { at, lane, square }: Cursor, presence: &Presence, time: u32) {
        let (other, search) = (at as usize, &mut self.all[usize::from(lane) % LANES]);
        // Squares share lists.
        if (other == search.row) | (presence.square() != square.as_ivec2()) {
            return;
        }
        let offset = presence.offset(search.site, search.z, time);
        if offset.z.abs() >= HEADROOM_M {
            return;
        }
        // Two at one point would have no way to part.
        let apart = Vec2::new(0.006, 0.008) * if other < search.row { 1.0 } else { -1.0 };
        let offset = if offset.xy().length_squared() > 1.0e-4 { offset.xy() } else { apart };
        if let Some(seconds) = meeting_seconds(offset, presence.velocity() - search.intended) {
            search.meeting_seconds = search.meeting_seconds.min(seconds);
            if presence.is_steady() && seconds < WAKING_SECONDS {
                search.unaware = [at + 1, search.unaware[0]];
            }
        }
        if offset.distance_squared(search.wish * NOTICE_AHEAD_M) < NOTICE_M * NOTICE_M {
            if presence.is_steady() && offset.length_squared() < PASSING_M * PASSING_M {
                search.passing = at + 1;
            }
            search.patience = search.patience.max(presence.patience);
            search.has_no_room |= search.keeps_waiter_back(offset, presence);
            self.add(
                lane.into(),
                Neighbour { offset, velocity: presence.velocity(), wish: presence.wish() },
            );
        }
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
