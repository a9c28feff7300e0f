//! The state of a world: every column type, and the context that all passes read. Nothing here calls
//! a higher layer.

pub(crate) mod allowance;
pub(crate) mod dots;
pub(crate) mod history;
pub(crate) mod junctions;
pub(crate) mod ledger;
pub(crate) mod parked_cars;
pub(crate) mod report;
pub(crate) mod runs;
pub(crate) mod stubs;
pub(crate) mod tokens;
pub(crate) mod validate;
pub(crate) mod view;
mod work_points;

use std::sync::Arc;

use throng_derive::Persist;
use throng_layouts::SupportedSimd;

use crate::Classes;
use crate::base::classes::Access;
use crate::base::clock::Clock;
use crate::base::dispatch::Dispatcher;
use crate::base::fade::Ramp;
use crate::base::random::{Draw, Purpose};
use crate::city::cell::{Cell, Track, TrackFlags};
use crate::city::gait::{self, LaneKeeping};
use crate::{Budgets, City, Config, Gates, Kind, PerKind};
use view::View;

/// The state that is read-only for the phases after the clock's.
#[derive(Persist)]
#[persist(in_place)]
pub(crate) struct Context {
    #[persist(skip)]
    pub config: Config,
    #[persist(skip)]
    pub city: Arc<City>,
    #[persist(skip)]
    pub simd: SupportedSimd,
    #[persist(skip)]
    pub dispatcher: Dispatcher,
    #[persist(skip)]
    pub classes: Classes,
    pub ramp: Ramp,
    pub clock: Clock,
    pub view: View,
    pub gates: Gates,
    /// The config's budgets, scaled by this step's multipliers.
    pub budgets: Budgets,
    /// The density at this hour, scaled by this step's multiplier.
    pub per_km: PerKind<f32>,
    /// Set if the world is a replica: its stubs are copies of a server's.
    #[persist(skip)]
    pub remote: Option<Remote>,
}

/// The values that a replica takes from its server instead of computing them.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Remote {
    /// How far the server's stubs reach. Dots keep out of that range.
    pub range_m: PerKind<f32>,
    pub per_km: PerKind<f32>,
    /// Whether stubs are still arriving after a cut, so that the fill must continue.
    pub is_filling: bool,
}

impl Context {
    #[inline]
    pub fn is_replica(&self) -> bool {
        self.remote.is_some()
    }

    /// Whether simulated time is stopped.
    pub fn is_frozen(&self) -> bool {
        self.gates.intersects(Gates::PAUSED | Gates::REPLAY)
    }

    /// Whether the host is replaying a recording of its own.
    pub fn is_replaying(&self) -> bool {
        self.gates.contains(Gates::REPLAY)
    }

    /// Whether the gates allow spawning.
    pub fn may_spawn(&self) -> bool {
        self.gates.difference(Gates::SCREEN_FADED).is_empty()
    }

    #[inline]
    pub fn draw(&self, purpose: Purpose, id: u64, counter: u64) -> Draw {
        Draw::new(self.config.seed, purpose, id, counter)
    }

    /// The top speed and lateral offset of a dot with this look, on a fragment at `offset_m` along
    /// its lane.
    #[inline(always)]
    pub fn lane_keeping(
        &self,
        kind: Kind,
        look: u16,
        (cell, track): (&Cell, &Track),
        offset_m: f32,
    ) -> LaneKeeping {
        if kind == Kind::Person || !self.classes.are_own() {
            return LaneKeeping::USUAL;
        }
        let build = self.classes.build(look);
        let right_m = match build.kerb_m {
            0.0 => 0.0,
            kerb_m => kerb_m * self.city.kerb_side() * cell.kerb_share(track, offset_m),
        };
        LaneKeeping { top_speed_mps: build.dot_speed_mps(), right_m, ..LaneKeeping::USUAL }
    }

    /// [`Self::lane_keeping`] at the end of the fragment.
    #[inline(always)]
    pub fn lane_keeping_at_end(
        &self,
        kind: Kind,
        look: u16,
        cell: &Cell,
        track: &Track,
    ) -> LaneKeeping {
        if kind == Kind::Person && self.config.buildings && track.flags.contains(TrackFlags::LAST) {
            return LaneKeeping {
                max_aside_m: self.room_after_m(look, cell, track),
                ..LaneKeeping::USUAL
            };
        }
        self.lane_keeping(kind, look, (cell, track), track.lane_offset_m + track.length_m)
    }

    /// How far from the centre line a person dot may end a lane, so that it enters a narrower lane clear of its walls.
    #[inline(never)]
    fn room_after_m(&self, look: u16, cell: &Cell, track: &Track) -> f32 {
        let room_m = |next: &Track| match next.width_dm < track.width_dm {
            true => gait::right_m(Kind::Person, look, next).abs(),
            false => f32::MAX,
        };
        match track.chain_next.some() {
            Some(next) => room_m(self.city.track(next)),
            None => cell
                .next_lanes(&cell.lanes[usize::from(track.lane)])
                .filter(|&next| self.city.lane(next).is_some())
                .flat_map(|next| self.city.tracks(next).next())
                .map(|next| room_m(&next))
                .fold(f32::MAX, f32::min),
        }
    }

    /// The lane access that a member with this look needs.
    #[inline(always)]
    pub fn access(&self, kind: Kind, look: u16) -> Access {
        match kind {
            Kind::Person => Access::CAR,
            Kind::Vehicle => self.classes.access(look),
        }
    }

    /// How much further a member with this look extends from its position than most of its kind.
    #[inline(always)]
    pub fn overhang_m(&self, kind: Kind, look: u16) -> f32 {
        match kind {
            Kind::Person => 0.0,
            Kind::Vehicle => {
                let class = self.classes.of(look);
                (class.length_m[1] / 2.0 + class.trailing_m() + 1.0 - view::BODY_RADIUS_M.vehicles)
                    .max(0.0)
            }
        }
    }

    /// The stub count above which stubs are created only near an observer.
    pub fn stub_allowance(&self, kind: Kind) -> u32 {
        self.budgets.stubs[kind] - self.stub_reserve(kind)
    }

    /// The part of the budget reserved for dots that must be promoted at once. It is proportionally
    /// larger for a small budget, because a small count fluctuates more.
    pub fn stub_reserve(&self, kind: Kind) -> u32 {
        let budget = self.budgets.stubs[kind];
        (budget / 64).max(budget.isqrt() / 2)
    }
}
