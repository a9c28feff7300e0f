//! The search for the neighbours that a walker minds.

use glam::{IVec2, Vec2, Vec3Swizzles};

use super::grid::{Presence, SQUARE_M, Site};
use super::steer::{MOST_NEIGHBOURS, Neighbour, Walker};
use super::wish::Lookout;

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

#[derive(Clone, Copy, Default)]
pub(super) struct Search {
    site: Site,
    z: f32,
    /// The way that it wants to go, and the same by its hurry.
    way: Vec2,
    wish: Vec2,
    /// The lowest of the four squares.
    corner: IVec2,
    body: Option<Neighbour>,
}

pub(super) struct Found {
    /// Each with the square of its distance from the point that matters most.
    pub nearest: [(f32, Neighbour); MOST_NEIGHBOURS],
    pub len: usize,
    /// The greatest of theirs.
    pub patience: u8,
    /// Whether it should stand where it is, if it is to wait anyway.
    pub has_no_room: bool,
}

impl Found {
    #[inline(always)]
    fn add(&mut self, neighbour: Neighbour, wish: Vec2) {
        let entry = (neighbour.offset.distance_squared(wish * NEAREST_AHEAD_M), neighbour);
        if self.len < MOST_NEIGHBOURS {
            self.nearest[self.len] = entry;
            self.len += 1;
        } else if let Some(furthest) = self
            .nearest
            .iter_mut()
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .filter(|furthest| furthest.0 > entry.0)
        {
            *furthest = entry;
        }
    }
}

impl Search {
    #[inline(always)]
    pub fn new(site: Site, z: f32, walker: &Walker, body: Option<Neighbour>) -> Self {
        let wish = walker.wish * walker.free_mps.min(1.0);
        Self {
            site,
            z,
            way: walker.wish,
            wish,
            corner: site.square_at(wish * NOTICE_AHEAD_M - SQUARE_M / 2.0),
            body,
        }
    }

    #[inline(always)]
    pub fn squares(&self) -> [IVec2; 4] {
        [self.corner, self.corner + IVec2::X, self.corner + IVec2::Y, self.corner + IVec2::ONE]
    }

    #[inline(always)]
    pub fn run(&self, lookout: &Lookout, row: usize) -> Found {
        let mut found =
            Found { nearest: Default::default(), len: 0, patience: 0, has_no_room: false };
        self.body.inspect(|&body| found.add(body, self.wish));
        for square in self.squares() {
            for (other, presence) in lookout.population.stubs.in_square(square).take(MOST_IN_SQUARE)
            {
                let offset = presence.offset(self.site, self.z, lookout.time);
                let is_near = offset.xy().distance_squared(self.wish * NOTICE_AHEAD_M)
                    < SQUARE_M * SQUARE_M / 4.0;
                if other == row || !is_near || offset.z.abs() > HEADROOM_M {
                    continue;
                }
                // Two at one point would have no way to part.
                let apart = Vec2::new(0.006, 0.008) * if other < row { 1.0 } else { -1.0 };
                let offset =
                    if offset.xy().length_squared() > 1.0e-4 { offset.xy() } else { apart };
                found.add(
                    Neighbour { offset, velocity: presence.velocity(), wish: presence.wish() },
                    self.wish,
                );
                found.patience = found.patience.max(presence.patience);
                found.has_no_room |= self.keeps_waiter_back(offset, presence);
            }
        }
        found
    }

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
