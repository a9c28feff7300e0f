//! The state of an instant fill: which cells it processes ahead of their turn, and how much it may
//! do in one step.

use throng_derive::Persist;

use super::{View, Watcher};
use crate::{Budgets, Kind, Limits, PerKind};

/// A fill is local if at most one observer in this many has cut.
const LOCAL_ONE_IN: usize = 4;
/// A camera that moves further than this in one step has jumped, whether or not it has cut.
const JUMP_M: f32 = 16.0;
/// At the default `fill_boost`, a cut replaces an observer's share of the budgets in this many steps.
const PACED_STEPS: f32 = 16.0;
const DEFAULT_BOOST: f32 = 16.0;
/// Whatever is left after this many steps is done as fast as the limits allow.
const MAX_PACED_STEPS: u32 = 24;
/// This many changes take well under a millisecond, so the pace is never slower.
const MIN_STUBS_PER_STEP: PerKind<f32> = PerKind::new(288.0, 96.0);
const MIN_DOTS_PER_STEP: f32 = 4096.0;

#[derive(Clone, Copy, Debug, Default, Persist)]
pub(crate) struct Fill {
    pub is_active: bool,
    /// Whether the first fill, or a reset's, has been started.
    pub has_started: bool,
    /// Whether the current fill is the first or a reset's. The host is waiting for it.
    pub is_first: bool,
    /// Whether so few observers have cut that the other observers' cells keep to their usual turns.
    pub is_local: bool,
    /// Spreads the work of a cut over several steps, nearest cells first.
    pub pace: Option<Pace>,
}

/// The maximum number of members that one step of a fill adds. The same limit applies to removals.
#[derive(Clone, Copy, Debug, Persist)]
pub(crate) struct Pace {
    pub stubs: PerKind<u32>,
    pub dots: u32,
}

impl Pace {
    /// `share` is the fraction of the observers that have cut.
    fn new(share: f32, budgets: &Budgets, limits: &Limits) -> Self {
        let speed = (limits.fill_boost as f32 / DEFAULT_BOOST).max(1.0);
        let per_step =
            |budget: u32, min: f32| ((budget as f32 * share / PACED_STEPS).max(min) * speed) as u32;
        Self {
            stubs: PerKind::from_fn(|kind: Kind| {
                per_step(budgets.stubs[kind], MIN_STUBS_PER_STEP[kind])
            }),
            dots: per_step(budgets.dots.total(), MIN_DOTS_PER_STEP),
        }
    }
}

impl View {
    /// Decides this step's scope and pace, once the watchers are placed.
    pub fn plan_fill(&mut self, budgets: &Budgets, limits: &Limits, is_frozen: bool) {
        let Self { fill, watchers, last_watchers, screen_faded, .. } = self;
        fill.is_first &= fill.is_active;
        (fill.is_local, fill.pace) = (false, None);
        if !fill.is_active || fill.is_first || is_frozen {
            return;
        }
        let ages = watchers.iter().filter_map(|watcher| watcher.filled_for);
        let Some(max_age) = ages.clone().max() else { return };
        let cut = ages.count();
        fill.is_local =
            cut * LOCAL_ONE_IN <= watchers.len() && watchers.len() == last_watchers.len();
        fill.pace = (max_age < MAX_PACED_STEPS && !*screen_faded)
            .then(|| Pace::new(cut as f32 / watchers.len() as f32, budgets, limits));
    }

    /// Whether the cells round an observer must be processed now, ahead of their turn.
    #[inline]
    pub fn hurries(&self, watcher: &Watcher) -> bool {
        self.has_jumped
            && (!self.fill.is_local
                || watcher.is_blind
                || watcher.sight.eye.distance_squared(watcher.last_sight.eye) > JUMP_M * JUMP_M)
    }

    /// Whether a cell has a turn in this step because of a jump.
    #[inline]
    pub fn is_hurried(&self, cell: usize) -> bool {
        self.has_jumped
            && (!self.fill.is_local || self.watching(cell).any(|(_, it)| self.hurries(it)))
    }
}
