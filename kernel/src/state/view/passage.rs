//! The one gate on appearing and vanishing. Whatever comes or goes asks here, so that nothing that
//! can be seen ever pops.

use glam::Vec3;

use super::{View, Watcher};
use crate::city::FragmentId;
use crate::state::Context;
use crate::{Handle, Kind};

/// Why a change that can be seen is allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Excuse {
    Cut,
    ScreenFaded,
    Forced,
    Capacity,
}

/// How a member may come or go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Passage {
    /// At once, being unseen or excused.
    Instant(Option<Excuse>),
    Fade,
    /// Not now: it is seen, and too near to fade.
    Wait,
}

impl Passage {
    /// At once, whatever was allowed.
    pub fn overridden(self, excuse: Excuse) -> Self {
        match self {
            Self::Instant(_) => self,
            Self::Fade | Self::Wait => Self::Instant(Some(excuse)),
        }
    }
}

/// Where a member is, or would be.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spot {
    pub kind: Kind,
    /// The index of the fragment's cell.
    pub cell: usize,
    pub fragment: FragmentId,
    /// In world coordinates. Millimetres do not matter to being seen.
    pub point: Vec3,
    pub is_occluded: bool,
    /// How much further than most of its kind it reaches from that point.
    pub overhang_m: f32,
}

impl View {
    /// Whether the host has said that a fragment, or the `stub` on it if there is one, is hidden.
    #[inline(always)]
    pub fn is_occluded(&self, fragment: FragmentId, stub: impl FnOnce() -> Handle) -> bool {
        self.occluded_fragments.binary_search(&fragment).is_ok()
            || (!self.occluded_stubs.is_empty()
                && self.occluded_stubs.binary_search(&stub()).is_ok())
    }

    /// Whether any observer is too near for a fade to start.
    pub fn is_near(&self, spot: &Spot) -> bool {
        let is_near = |watcher: &Watcher| {
            let fade_m = watcher.reach[spot.kind].fade_m;
            watcher.level_distance_squared(spot.point) < fade_m * fade_m
        };
        self.any_watching(spot.cell, is_near, is_near)
    }

    /// Whether a dot here could not wait for its cell's next turn.
    #[inline]
    pub fn is_guarded(&self, spot: &Spot, margin_m: f32) -> bool {
        let guards = |watcher: &Watcher| {
            let guard_m = watcher.reach[spot.kind].guard_m + margin_m;
            watcher.level_distance_squared(spot.point) < guard_m * guard_m
        };
        self.any_watching(spot.cell, guards, guards)
    }

    /// Whether something that appeared at any point would be within a braking distance.
    pub fn would_run_into(&self, point: Vec3) -> bool {
        self.watchers.iter().any(|it| it.would_run_into(point, it.is_blind || self.screen_faded))
    }
}

impl Context {
    pub fn departure(&self, spot: &Spot) -> Passage {
        let mut excuse = None;
        let radius_m = self.view.body_radius_m[spot.kind] + spot.overhang_m;
        for (_, watcher) in self.view.watching(spot.cell) {
            let in_view = watcher.sight.sees(spot.point, radius_m)
                || watcher.last_sight.sees(spot.point, radius_m);
            if !in_view
                || spot.is_occluded
                || self.is_all_behind_walls(watcher, spot.kind, spot.point, spot.overhang_m)
            {
                continue;
            }
            excuse = match (watcher.is_blind, self.view.screen_faded) {
                (true, _) => Some(Excuse::Cut),
                (_, true) => Some(Excuse::ScreenFaded),
                _ if self.view.is_near(spot) => return Passage::Wait,
                _ => return Passage::Fade,
            };
        }
        Passage::Instant(excuse)
    }

    /// How a replica's copy of a stub, which moves at some speed, may come or go. Its server has kept
    /// the usual distance from a camera that it knows late. So a fade may start a little nearer here,
    /// which is better than a stub that is there and cannot be seen.
    pub fn passage_of_copy(&self, spot: &Spot, speed_mps: f32) -> Passage {
        /// How much faster than now the camera and the stub may come to near each other.
        const SPARE_MPS: f32 = 15.0;
        let (concealment, seconds) =
            (&self.config.concealment, self.ramp.seconds() + self.clock.dt());
        let is_far = |watcher: &Watcher| {
            let closing_mps = watcher.velocity.length() + speed_mps + SPARE_MPS;
            watcher.level_distance_squared(spot.point).sqrt()
                > concealment.least_distance_m + closing_mps * seconds
        };
        match self.departure(spot) {
            Passage::Wait if self.view.watchers.iter().all(is_far) => Passage::Fade,
            passage => passage,
        }
    }

    /// The same for one that comes. Its server has kept a margin, so only the bare braking distance counts.
    pub fn arrival_of_copy(&self, spot: &Spot, speed_mps: f32) -> Passage {
        let is_in_the_way = |it: &Watcher| {
            let braking_m =
                it.velocity.length_squared() / (2.0 * self.config.concealment.braking_mps2);
            !it.is_blind && spot.point.distance(it.position) < braking_m
        };
        match !self.view.screen_faded && self.view.watchers.iter().any(is_in_the_way) {
            true => Passage::Wait,
            false => self.passage_of_copy(spot, speed_mps),
        }
    }

    /// How something small may come or go at any point, by a lane or not, if it can move `drift_m`
    /// during a fade.
    pub fn passage_off_lanes(&self, point: Vec3, drift_m: f32) -> Passage {
        let radius_m = self.view.body_radius_m.people;
        let sees = |it: &&Watcher| {
            (it.sight.sees(point, radius_m) || it.last_sight.sees(point, radius_m))
                && !self.is_behind_walls(it, Kind::Person, point)
        };
        let is_near = |it: &Watcher| {
            it.level_distance_squared(point).sqrt() < it.reach.people.fade_m + drift_m
        };
        let mut seeing = self.view.watchers.iter().filter(sees).peekable();
        let excuse =
            seeing.peek().map(|it| if it.is_blind { Excuse::Cut } else { Excuse::ScreenFaded });
        match seeing.any(|it| !it.is_blind && !self.view.screen_faded) {
            false => Passage::Instant(excuse),
            true if self.view.watchers.iter().any(is_near) => Passage::Wait,
            true => Passage::Fade,
        }
    }

    /// For one that was here before. It may be right beside an observer who has just loaded or cut:
    /// that is where a player's companion and car are.
    pub fn homecoming(&self, spot: &Spot) -> Passage {
        self.arrival_clear_of(spot, |watcher| !watcher.is_blind)
    }

    pub fn arrival(&self, spot: &Spot) -> Passage {
        self.arrival_clear_of(spot, |_| true)
    }

    /// It waits while it is in the way of an observer who is heeded.
    fn arrival_clear_of(&self, spot: &Spot, is_heeded: impl Fn(&Watcher) -> bool) -> Passage {
        let may_run_into = |proxy: &Watcher| proxy.would_run_into(spot.point, false);
        if self.view.any_watching(spot.cell, may_run_into, |watcher| {
            is_heeded(watcher)
                && watcher.would_run_into(spot.point, watcher.is_blind || self.view.screen_faded)
        }) {
            return Passage::Wait;
        }
        self.departure(spot)
    }
}
