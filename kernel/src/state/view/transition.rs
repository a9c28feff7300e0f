//! The one gate on spawning and despawning. Every spawn and despawn is checked here, so that
//! nothing visible ever pops.

use glam::Vec3;

use super::watcher::braking_m;
use super::{View, Watcher};
use crate::city::FragmentId;
use crate::state::Context;
use crate::{Handle, Kind};

/// Why a visible pop is allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PopException {
    Cut,
    ScreenFaded,
    Forced,
    Capacity,
}

/// How a member may spawn or despawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Transition {
    /// At once, because it is unseen or an exception applies.
    Instant(Option<PopException>),
    Fade,
    /// Not now: it is seen, and too near to fade.
    Wait,
}

impl Transition {
    /// Makes the change instant. If it was not already, `exception` records why.
    pub fn overridden(self, exception: PopException) -> Self {
        match self {
            Self::Instant(_) => self,
            Self::Fade | Self::Wait => Self::Instant(Some(exception)),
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
    /// In world coordinates. `f32` is precise enough for visibility.
    pub point: Vec3,
    pub is_occluded: bool,
    /// How much further it extends from that point than most of its kind.
    pub overhang_m: f32,
}

impl View {
    /// Whether the host has reported a fragment, or the `stub` on it if there is one, as occluded.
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

    /// Whether a dot here is too near an observer to wait for its cell's next turn.
    #[inline]
    pub fn is_guarded(&self, spot: &Spot, margin_m: f32) -> bool {
        let guards = |watcher: &Watcher| {
            let guard_m = watcher.reach[spot.kind].guard_m + margin_m;
            watcher.level_distance_squared(spot.point) < guard_m * guard_m
        };
        self.any_watching(spot.cell, guards, guards)
    }

    /// Whether a member spawned at this point would be within an observer's braking distance.
    pub fn would_run_into(&self, point: Vec3) -> bool {
        self.watchers.iter().any(|it| it.would_run_into(point, it.is_blind || self.screen_faded))
    }
}

impl Context {
    pub fn departure(&self, spot: &Spot) -> Transition {
        let mut exception = None;
        let radius_m = self.view.body_radius_m[spot.kind] + spot.overhang_m;
        for (_, watcher) in self.view.watching(spot.cell) {
            let in_view = watcher.sight.sees(spot.point, radius_m)
                || watcher.last_sight.sees(spot.point, radius_m);
            if !in_view
                || spot.is_occluded
                || self.is_behind_walls(watcher, spot.kind, spot.point, spot.overhang_m)
            {
                continue;
            }
            exception = match (watcher.is_blind, self.view.screen_faded) {
                (true, _) => Some(PopException::Cut),
                (_, true) => Some(PopException::ScreenFaded),
                _ if self.view.is_near(spot) => return Transition::Wait,
                _ => return Transition::Fade,
            };
        }
        Transition::Instant(exception)
    }

    /// How a replica's copy of a stub, moving at `speed_mps`, may spawn or despawn. The server has
    /// kept the usual distance, but from a camera position that it receives late. So a fade may
    /// start a little nearer here, which is better than a stub that exists but is invisible.
    pub fn transition_of_copy(&self, spot: &Spot, speed_mps: f32) -> Transition {
        /// How much the closing speed of the camera and the stub may still increase.
        const SPARE_MPS: f32 = 15.0;
        let (concealment, seconds) =
            (&self.config.concealment, self.ramp.seconds() + self.clock.dt());
        let is_far = |watcher: &Watcher| {
            let closing_mps = watcher.velocity.length() + speed_mps + SPARE_MPS;
            watcher.level_distance_squared(spot.point).sqrt()
                > concealment.least_distance_m + closing_mps * seconds
        };
        match self.departure(spot) {
            Transition::Wait if self.view.watchers.iter().all(is_far) => Transition::Fade,
            transition => transition,
        }
    }

    /// [`Self::transition_of_copy`] for a spawn. The server has kept a margin, so only the bare
    /// braking distance counts.
    pub fn arrival_of_copy(&self, spot: &Spot, speed_mps: f32) -> Transition {
        let is_in_the_way = |it: &Watcher| {
            let braking_m = braking_m(it.velocity.length_squared(), &self.config);
            !it.is_blind && spot.point.distance(it.position) < braking_m
        };
        match !self.view.screen_faded && self.view.watchers.iter().any(is_in_the_way) {
            true => Transition::Wait,
            false => self.transition_of_copy(spot, speed_mps),
        }
    }

    /// How something small may spawn or despawn at any point, on a lane or not, if it moves at up to `speed_mps`.
    pub fn transition_off_lanes(&self, point: Vec3, speed_mps: f32) -> Transition {
        let (stride_m, drift_m) = (speed_mps * self.clock.dt(), speed_mps * self.ramp.seconds());
        let radius_m = self.view.body_radius_m.people + stride_m;
        let sees = |it: &&Watcher| {
            (it.sight.sees(point, radius_m) || it.last_sight.sees(point, radius_m))
                && !self.is_behind_walls(it, Kind::Person, point, stride_m)
        };
        let is_near = |it: &Watcher| {
            it.level_distance_squared(point).sqrt() < it.reach.people.fade_m + drift_m
        };
        let mut seeing = self.view.watchers.iter().filter(sees).peekable();
        let exception = seeing
            .peek()
            .map(|it| if it.is_blind { PopException::Cut } else { PopException::ScreenFaded });
        match seeing.any(|it| !it.is_blind && !self.view.screen_faded) {
            false => Transition::Instant(exception),
            true if self.view.watchers.iter().any(is_near) => Transition::Wait,
            true => Transition::Fade,
        }
    }

    /// [`Self::arrival`] for a restored stub. It may spawn right beside an observer that has just
    /// loaded or cut, because that is where a player's companion and car are.
    pub fn arrival_of_restored(&self, spot: &Spot) -> Transition {
        self.arrival_clear_of(spot, |watcher| !watcher.is_blind)
    }

    pub fn arrival(&self, spot: &Spot) -> Transition {
        self.arrival_clear_of(spot, |_| true)
    }

    /// The member waits while it is in the way of an observer for which `is_checked` is true.
    fn arrival_clear_of(&self, spot: &Spot, is_checked: impl Fn(&Watcher) -> bool) -> Transition {
        let may_run_into = |proxy: &Watcher| proxy.would_run_into(spot.point, false);
        if self.view.any_watching(spot.cell, may_run_into, |watcher| {
            is_checked(watcher)
                && watcher.would_run_into(spot.point, watcher.is_blind || self.view.screen_faded)
        }) {
            return Transition::Wait;
        }
        self.departure(spot)
    }
}
