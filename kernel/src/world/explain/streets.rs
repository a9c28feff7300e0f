//! Why a lane has the members that it has. It calls the same functions as spawning does.

use crate::city::cell::TrackFlags;
use crate::city::{CellId, FragmentId, LaneId};
use crate::movement::place::{Placement, Source};
use crate::state::ledger::judge;
use crate::state::view::keyhole::Band;
use crate::state::view::{Spot, Transition};
use crate::{HeldBack, Kind, LaneState, World};

/// The positions on each fragment that are tested.
const PLACES_ALONG: [f32; 3] = [0.01, 0.5, 0.99];

/// Why no member is being spawned on a lane. The variants are in the order in which they are
/// checked. Several positions on the lane are tested, and the one that passes the most checks
/// decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
#[repr(u8)]
pub enum Hindrance {
    /// The lane's cell is not loaded.
    CellOut,
    /// The host has closed the lane.
    LaneClosed,
    /// One of the [`Gates`](crate::Gates) blocks spawning.
    Gate,
    /// No observer's range reaches the lane's cell.
    OutOfRange,
    /// A volume forbids spawning there.
    Forbidden,
    /// The density is zero, because of the hour, the zone or a multiplier.
    NoDensity,
    /// The lane has reached its target.
    TargetMet,
    /// Members only pass through the lane, as on a crossing or a connector.
    PassageOnly,
    /// An observer is too near, or could not brake in time.
    TooNear,
    /// The lane is in view, and too near for a member to fade in.
    InView,
    /// The stub budget is spent, and the lane is too near for dots.
    StubBudget,
    /// The dot budget is spent.
    DotBudget,
    /// The lane's cell as a whole has enough members. They will even out as they move.
    CellMet,
    /// There is no gap in the lane's traffic.
    NoRoom,
    /// A limit on the changes per step is delaying the spawn.
    Rate,
    /// Nothing prevents it. The lane is due to be filled at its cell's next turn.
    None,
}

/// A lane's ledger, and what prevents the lane from filling.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LaneAccount {
    /// How many members the lane should have now. It is zero out of range, and reduced where the
    /// dot budget is too small.
    pub target: f32,
    /// The number of its living dots and stubs, plus the stubs scheduled to spawn on it.
    pub actual: u32,
    /// Why no member is being spawned on it.
    pub hindrance: Hindrance,
}

/// A cell's ledger for one kind, which decides whether any of its lanes gains or loses members.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct CellAccount {
    /// The sum of its lanes' targets.
    pub target: f32,
    /// The sum of its lanes' counts.
    pub actual: u32,
    /// Whether the cell is loaded.
    pub is_loaded: bool,
    /// Whether an observer's range reaches it.
    pub is_wanted: bool,
}

/// # Diagnostics: lanes and cells
///
/// Why a street has the members that it has.
impl World {
    /// A lane's ledger, and why no member is being spawned on it. `None` if the city has no such
    /// lane.
    pub fn explain_lane(&self, id: LaneId) -> Option<LaneAccount> {
        let (city, streets) = (&self.context.city, &self.streets);
        let (lane, cell) = (city.lane(id)?, city.cell_index(id.cell()));
        let (kind, fragments) = (lane.kind().traveller(), || lane.fragments().map(|it| it.id));
        let target = fragments().fold(0.0, |sum, it| sum + self.target_of(cell, it, kind));
        let actual = fragments().map(|it| streets.cells[cell].counts[it.index()]).sum();
        let state = streets.lane_state(city, id);
        let hindrance = match streets.cells[cell].accounts[kind] {
            _ if !streets.is_loaded(cell) => Hindrance::CellOut,
            _ if state == LaneState::Closed => Hindrance::LaneClosed,
            _ if !self.context.may_spawn() => Hindrance::Gate,
            account if !account.is_wanted => Hindrance::OutOfRange,
            _ => {
                let place = |it, along| Placement::new(&self.context, kind, it, along, 0);
                let places = fragments().flat_map(|it| PLACES_ALONG.map(|along| place(it, along)));
                places.map(|it| self.hindrance(&it, actual as f32 >= target)).max()?
            }
        };
        Some(LaneAccount { target, actual, hindrance })
    }

    /// The state that the host has set for a lane. A lane is closed while its cell is being
    /// streamed out. `None` if the city has no such lane.
    pub fn lane_state(&self, id: LaneId) -> Option<LaneState> {
        self.context.city.lane(id)?;
        Some(self.streets.lane_state(&self.context.city, id))
    }

    /// A cell's ledger for one kind. `None` if the city has no such cell.
    pub fn explain_cell(&self, id: CellId, kind: Kind) -> Option<CellAccount> {
        let cell = self.context.city.find_cell(id)?;
        let state = &self.streets.cells[cell];
        let account = &state.accounts[kind];
        let (target, actual) = (self.target_of_cell(cell, kind), account.actual);
        Some(CellAccount {
            target,
            actual,
            is_loaded: state.is_loaded,
            is_wanted: account.is_wanted,
        })
    }

    fn target_of_cell(&self, cell: usize, kind: Kind) -> f32 {
        let (context, home) = (&self.context, &self.context.city.cells[cell]);
        let (account, share) =
            (&self.streets.cells[cell].accounts[kind], context.view.dot_share[kind]);
        let mut keyholes = context.view.ranging_in(cell).map(|(_, it)| it.reach[kind].keyhole);
        if !account.is_wanted {
            0.0
        } else if share < 1.0
            && keyholes
                .any(|it| it.relative_to(home.origin.as_vec3()).overlaps(home.low, home.high))
        {
            let fragments = home.fragments_of(kind).map(|it| FragmentId::new(home.id, it));
            fragments.fold(0.0, |sum, it| sum + self.target_of(cell, it, kind))
        } else {
            account.size_km * context.per_km[kind] * share
        }
    }

    fn target_of(&self, cell: usize, fragment: FragmentId, kind: Kind) -> f32 {
        let (context, streets) = (&self.context, &self.streets);
        let spot = || Placement::new(context, kind, fragment, 0.5, 0).spot(context);
        let share = match context.view.dot_share[kind] {
            _ if !streets.cells[cell].accounts[kind].is_wanted => 0.0,
            share if share < 1.0 && self.is_for_dots(&spot()) => share,
            _ => 1.0,
        };
        streets.size_km(&context.city, cell, fragment.index(), kind) * context.per_km[kind] * share
    }

    fn bands(&self, spot: &Spot) -> impl Iterator<Item = Band> {
        self.context.view.ranging_in(spot.cell).map(|(_, it)| it.band(spot.kind, spot.point))
    }

    fn is_for_dots(&self, spot: &Spot) -> bool {
        self.bands(spot).all(|band| band == Band::Outside)
    }

    /// What prevents a spawn at a position. `is_met` is whether the lane has reached its target.
    fn hindrance(&self, placement: &Placement, is_met: bool) -> Hindrance {
        let (context, streets, view) = (&self.context, &self.streets, &self.context.view);
        let (Placement { kind, cell, fragment, .. }, spot) = (*placement, placement.spot(context));
        let size_km = streets.size_km(&context.city, cell, fragment.index(), kind);
        let is_hidden = view.screen_faded || spot.is_occluded;
        if streets.forbids(spot.point) {
            Hindrance::Forbidden
        } else if size_km * context.per_km[kind] == 0.0 {
            Hindrance::NoDensity
        } else if is_met && view.dot_share[kind] < 1.0 && self.is_for_dots(&spot) {
            Hindrance::DotBudget
        } else if is_met {
            Hindrance::TargetMet
        } else if !context.city.track(fragment).flags.contains(TrackFlags::SPAWNABLE) {
            Hindrance::PassageOnly
        } else if self.bands(&spot).any(|it| it == Band::TooNear) || view.would_run_into(spot.point)
        {
            Hindrance::TooNear
        } else if context.arrival(&spot) == Transition::Wait
            || (self.bands(&spot).min() == Some(Band::OnlyIfOccluded) && !is_hidden)
        {
            Hindrance::InView
        } else {
            self.shortage(placement, &spot)
        }
    }

    /// Which budget or limit prevents a spawn at a position that is otherwise allowed.
    fn shortage(&self, placement: &Placement, spot: &Spot) -> Hindrance {
        let (context, Spot { kind, cell, .. }) = (&self.context, *spot);
        let (is_for_dots, cannot_wait) =
            (self.is_for_dots(spot), context.view.is_guarded(spot, 0.0));
        let is_stub =
            !is_for_dots && self.spawner.has_budget(context, &self.stubs, kind, cannot_wait);
        let mut account = self.streets.cells[cell].accounts[kind];
        let mut correction =
            || judge(context, &mut account, cell as u32, kind, self.target_of_cell(cell, kind));
        let has_room = || match is_stub {
            true => placement.has_room(context, self.traffic(), &self.dots, Source::Nowhere),
            false => placement.has_room_for_dot(context, self.traffic(), &self.dots),
        };
        let rate = if is_stub { HeldBack::SPAWNS } else { HeldBack::DOT_CHANGES };
        if !is_for_dots && !is_stub && cannot_wait {
            Hindrance::StubBudget
        } else if !is_stub && self.dots.living[kind] >= context.budgets.dots[kind] {
            Hindrance::DotBudget
        } else if correction().is_none_or(|it| it.amount <= 0) {
            Hindrance::CellMet
        } else if !has_room() {
            Hindrance::NoRoom
        } else if self.report.stats.held_back.contains(rate) {
            Hindrance::Rate
        } else {
            Hindrance::None
        }
    }
}
