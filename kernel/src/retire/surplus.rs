//! Removes a cell's surplus, from the fragments with the largest first; and the dots that have no
//! business where they are.

use throng_layouts::Location;

use super::Exit;
use crate::dots::{Address, lift, spot_of};
use crate::frame::random::Purpose;
use crate::ledger::{Audit, Correction, Targets};
use crate::observe::{Excuse, Passage};
use crate::stubs::columns::{FRAGMENT, Marks, STANDING};
use crate::{Kind, Reason};

/// Marks a candidate as a stub's row, not a dot's address.
const STUB: u32 = 1 << 31;
/// Keeps surpluses above zero, below which candidates would not sort.
const BIAS: f32 = 1024.0;

impl Exit<'_> {
    pub(super) fn remove_surplus(&mut self, audit: &mut Audit, correction: &Correction) {
        let (context, Correction { cell, kind, .. }) = (self.context, *correction);
        let cell = cell as usize;
        let state = &self.population.streets.cells[cell];
        if !state.accounts[kind].is_wanted || !state.is_loaded {
            self.clear_dots(audit, cell, kind);
            if !self.population.streets.cells[cell].accounts[kind].is_wanted {
                // Its stubs are out of range, and go as such.
                return self.population.streets.cells[cell].accounts[kind].unsettle();
            }
        }
        self.list_candidates(&mut audit.targets, cell, kind);
        let mut left = correction.amount.unsigned_abs();
        while left > 0 {
            let Some((listed, item)) = audit.targets.pop() else { break };
            let surplus = self.surplus(&audit.targets, cell, kind, item);
            if surplus < listed && surplus > 0.0 {
                // A neighbour has gone since it was listed.
                audit.targets.largest_first.push(Targets::entry(surplus, item));
            } else if item & STUB != 0 {
                let row = (item ^ STUB) as usize;
                let passage =
                    context.view.departure(&self.population.stubs.spot(context, kind, row));
                left -= u32::from(self.retire(
                    Location::new(kind as usize, row),
                    Reason::Surplus,
                    passage,
                ));
            } else if audit.dot_changes.has_one(self.report)
                && self.lift_dot(cell, kind, Address(item), None)
            {
                audit.dot_changes.spend();
                self.report.stats.dots_lifted.over_quota += 1;
                left -= 1;
            }
        }
        self.population.dots.sweep(cell, kind, context.clock.beat());
        if left == 0 {
            self.population.streets.cells[cell].accounts[kind].settle(correction.settles_at);
        }
    }

    fn list_candidates(&self, targets: &mut Targets, cell: usize, kind: Kind) {
        let (dots, stubs, streets) =
            (&self.population.dots, &self.population.stubs, &self.population.streets);
        targets.work_out(self.context, streets, cell, kind);
        let is_living =
            |address: &Address| !dots.blocks[address.block()].fade(address.lane()).is_out();
        let is_spare = |&row: &usize| {
            let standing = &stubs.table(kind)[STANDING][row];
            standing.is_expendable()
                && standing.retired().is_none()
                && !standing.has(Marks::REMEMBERED)
                && !streets.protects(&self.context.city, stubs.table(kind)[FRAGMENT][row], || {
                    stubs.spot(self.context, kind, row).point
                })
        };
        let of_dots = dots.addresses_in(cell, kind).filter(is_living).map(|address| address.0);
        let of_stubs = stubs
            .rows_in(self.context, streets, cell, kind)
            .filter(is_spare)
            .map(|row| row as u32 | STUB);
        let mut heap = std::mem::take(&mut targets.largest_first);
        Targets::set_candidates(
            &mut heap,
            of_dots
                .chain(of_stubs)
                .map(|item| Targets::entry(self.surplus(targets, cell, kind, item), item)),
        );
        targets.largest_first = heap;
    }

    /// The surplus of a candidate's fragment, with a random fraction to spread removals evenly.
    #[inline]
    fn surplus(&self, targets: &Targets, cell: usize, kind: Kind, item: u32) -> f32 {
        let fragment = match item & STUB {
            0 => self.population.dots.blocks[Address(item).block()]
                .fragment(Address(item).lane())
                .into(),
            _ => self.population.stubs.table(kind)[FRAGMENT][(item ^ STUB) as usize].index(),
        };
        let fraction =
            self.context.draw(Purpose::Surplus, item.into(), self.context.clock.frame).unit();
        BIAS + self.population.streets.cells[cell].counts[fragment] as f32
            - targets.targets[fragment]
            + fraction
    }

    /// Lifts the dots of a cell that is out of range or not loaded.
    fn clear_dots(&mut self, audit: &mut Audit, cell: usize, kind: Kind) {
        let lifted = self.lift_dots(cell, kind, None, |exit, _| {
            let has_one = audit.dot_changes.has_one(exit.report);
            audit.dot_changes.spend();
            has_one
        });
        let causes = &mut self.report.stats.dots_lifted;
        *(if self.population.streets.cells[cell].is_loaded {
            &mut causes.too_far
        } else {
            &mut causes.invalid_lane
        }) += lifted;
    }

    /// Lifts the dots on a cell's closed lanes.
    pub(super) fn clear_closed_lanes(&mut self, cell: usize) {
        let tracks = &self.context.city.cells[cell].fragments.track;
        for kind in Kind::ON_LANES {
            let on_closed = |exit: &mut Self, fragment: u16| {
                exit.population.streets.cells[cell].is_closed(tracks[usize::from(fragment)].lane)
            };
            self.report.stats.dots_lifted.invalid_lane +=
                self.lift_dots(cell, kind, None, on_closed);
        }
    }

    /// Lifts those of a cell's living dots that are `chosen` by their fragment, and gives how many.
    pub(super) fn lift_dots(
        &mut self,
        cell: usize,
        kind: Kind,
        excuse: Option<Excuse>,
        mut chosen: impl FnMut(&mut Self, u16) -> bool,
    ) -> u32 {
        let (mut lifted, mut next) = (0, self.population.dots.first_block(cell, kind));
        while let Some(index) = next {
            next = self.population.dots.next_block(index);
            for address in self.population.dots.addresses_of(index) {
                let block = &self.population.dots.blocks[index];
                let (is_living, fragment) =
                    (!block.fade(address.lane()).is_out(), block.fragment(address.lane()));
                lifted += u32::from(
                    is_living
                        && chosen(self, fragment)
                        && self.lift_dot(cell, kind, address, excuse),
                );
            }
        }
        self.population.dots.sweep(cell, kind, self.context.clock.beat());
        lifted
    }

    fn lift_dot(
        &mut self,
        cell: usize,
        kind: Kind,
        address: Address,
        excuse: Option<Excuse>,
    ) -> bool {
        let mut dot = self.population.dots.get(address);
        let spot = spot_of(self.context, cell, kind, &dot);
        let passage: Passage = self.context.view.departure(&spot);
        let passage = excuse.map_or(passage, |excuse| passage.overridden(excuse));
        let lifted = lift(self.context, self.population, self.report, (&mut dot, &spot), passage);
        self.population.dots.set(address, &dot);
        lifted
    }
}
