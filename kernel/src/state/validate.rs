//! Checks of the state's invariants. Any field may hold any value, so a check indexes only with
//! values that an earlier check has passed, and bounds every list that it follows. No check
//! allocates.

use std::ops::RangeInclusive;

use throng_layouts::{RawHandle, Tally};

use super::Context;
use super::allowance::Allowance;
use super::ledger::{Audit, Streets};
use super::report::Report;
use super::stubs::Stubs;
use super::stubs::columns::IDENTITY;
use super::tokens::{TokenPurpose, Tokens};
use crate::base::clock::{Clock, TICKS_PER_SECOND};
use crate::base::error::{Error, ensure};
use crate::base::fade::Ramp;
use crate::city::WorkPointId;
use crate::{Budgets, PerKind, Reason};

pub(crate) fn are_finite(values: &[f32]) -> bool {
    values.iter().fold(true, |all, value| all & value.is_finite())
}

/// The maximum distance of a position from the origin, with a margin for the host's furthest body.
pub(crate) const MAX_POSITION_M: f32 = 4.0e6;
/// No count of frames or ticks comes near this, and adding to one that is below it cannot overflow.
pub(crate) const MAX_COUNT: u64 = 1 << 62;

/// Whether every value is in a range. NaN is in no range.
pub(crate) fn are_within(values: &[f32], range: RangeInclusive<f32>) -> bool {
    values.iter().fold(true, |all, value| all & range.contains(value))
}

/// Whether no value is further from zero than a bound.
pub(crate) fn are_at_most(values: &[f32], bound: f32) -> bool {
    are_within(values, -bound..=bound)
}

pub(crate) fn is_position(point: impl Into<[f64; 3]>) -> bool {
    point.into().iter().all(|coordinate| coordinate.abs() <= MAX_POSITION_M.into())
}

/// Whether the keys are strictly ascending, as a binary search needs.
pub(crate) fn is_ascending<K: PartialOrd>(keys: impl Iterator<Item = K>) -> bool {
    keys.is_sorted_by(|a, b| a < b)
}

impl Context {
    pub fn validate(&self) -> Result<(), Error> {
        ensure((0.0..=24.0).contains(&self.clock.hour), "clock.hour", "it must be from 0 to 24")?;
        let Clock { frame, elapsed, host_elapsed, step, remainder, .. } = self.clock;
        let is_in_range = frame.max(elapsed).max(host_elapsed) < MAX_COUNT
            && step < TICKS_PER_SECOND
            && (0.0..1.0).contains(&remainder);
        ensure(is_in_range, "clock", "its counts must be in range")?;
        let is_own = self.ramp == Ramp::new(self.config.concealment.fade_seconds);
        ensure(is_own, "ramp", "it must match the config's fade time")?;
        let Budgets { dots, stubs, actors, waiting_actors, .. } = self.budgets;
        let is_in_range = are_counts(&[dots, stubs, actors, waiting_actors])
            && are_within(&self.per_km.values(), 0.0..=1.0e8);
        ensure(is_in_range, "budgets", "they and the densities must be in range")?;
        self.view.validate(&self.city, &self.config.limits)
    }
}

/// Whether each count is a possible number of members.
fn are_counts(counts: &[PerKind<u32>]) -> bool {
    counts.iter().flat_map(|it| it.values()).all(|count| count < 1 << 26)
}

impl Allowance {
    pub fn validate(&self, part: &'static str) -> Result<(), Error> {
        ensure(
            (0.0..1.0).contains(&self.fraction),
            part,
            "the carried fraction must be from 0 to 1",
        )
    }
}

impl Report {
    pub fn validate(&self) -> Result<(), Error> {
        let stats = &self.stats;
        let is_in_range =
            are_counts(&[stats.dots, stats.stubs, stats.actors, stats.waiting_actors])
                && Reason::ALL.iter().all(|&reason| stats.retired_for(reason) < 1 << 26);
        ensure(is_in_range, "stats", "its counts must be in range")
    }
}

impl Audit {
    pub fn validate(&self, context: &Context) -> Result<(), Error> {
        let mut cells = self.turns.iter().copied().chain(self.corrections.iter().map(|it| it.cell));
        let are_in_city = cells.all(|cell| (cell as usize) < context.city.cells.len());
        ensure(are_in_city, "audit", "each cell must be in the city")?;
        self.dot_changes.validate("audit.dot_changes")
    }
}

/// More than the largest limits and budgets need.
const MAX_TOKENS: usize = 6_000_000;

impl Tokens {
    /// The streets and the stubs must be valid.
    pub fn validate(
        &self,
        context: &Context,
        streets: &Streets,
        stubs: &Stubs,
    ) -> Result<(), Error> {
        ensure(self.pool.is_sound(), "tokens.pool", "each index must be either live or free")?;
        let has_room = self.pool.tag() == (!context.config.tag & RawHandle::MAX_TAG, false)
            && (Self::room_for(&context.config)..=MAX_TOKENS).contains(&self.pool.capacity());
        ensure(has_room, "tokens.pool", "it must have the config's tag, and room for its limits")?;
        let has_tickets = self.tickets.len() == self.pool.indices_used();
        ensure(has_tickets, "tokens.tickets", "each token must have a ticket")?;

        let (mut held, mut count) = (Tally::default(), 0);
        for (index, ticket) in self.tickets.iter().enumerate() {
            if let TokenPurpose::WorkPoint(point) = ticket.purpose
                && self.pool.live_value_at(index).is_some()
            {
                let link = stubs
                    .find(ticket.stub)
                    .map(|at| stubs.table_at(at)[IDENTITY][at.row()].reservation);
                let is_held =
                    link == Some(index as u32 + 1) && context.city.work_point(point).is_some();
                ensure(
                    is_held,
                    "tokens.tickets",
                    "an open reservation must link a stub to a work point",
                )?;
                held.add(point.to_bits().into(), 1);
                count += 1;
            }
        }
        let identities = stubs.store.tables.iter().flat_map(|table| &table[IDENTITY]);
        let holders = identities.filter(|identity| identity.reservation != 0).count();
        let is_counted = holders == count && self.reservations as usize == count;
        ensure(is_counted, "tokens.reservations", "it must count the stubs that hold a place")?;

        let mut reserved = Tally::default();
        for (state, cell) in streets.cells.iter().zip(&context.city.cells) {
            for (index, &places) in state.reserved.iter().enumerate() {
                reserved.add(WorkPointId::new(cell.id, index).to_bits().into(), places.into());
            }
        }
        ensure(reserved == held, "streets.reserved", "it must equal a recount of the reservations")
    }
}
