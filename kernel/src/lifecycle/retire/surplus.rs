//! Removes a cell's surplus, from the fragments with the largest first; and the dots that have no
//! business where they are.

use super::RetirePass;
use crate::base::random::Purpose;
use crate::state::dots::{Address, lift, spot_of};
use crate::state::ledger::{Audit, Correction, Targets};
use crate::state::stubs::columns::{Marks, STANDING};
use crate::state::view::{Excuse, Passage};
use crate::{Kind, Reason};

/// Marks a candidate as a stub's row, not a dot's address.
const STUB: u32 = 1 << 31;
/// Keeps surpluses above zero, below which candidates would not sort.
const BIAS: f32 = 1024.0;

impl RetirePass<'_> {
    pub(super) fn remove_surplus(&mut self, audit: &mut Audit, correction: &Correction) {
        let (context, Correction { cell, kind, .. }) = (self.context, *correction);
        let cell = cell as usize;
        let state = &self.retirer.traffic.streets.cells[cell];
        if !state.accounts[kind].is_wanted || !state.is_loaded {
            self.clear_dots(audit, cell, kind);
            if !self.retirer.traffic.streets.cells[cell].accounts[kind].is_wanted {
                // Its stubs are out of range, and go as such.
                return self.retirer.traffic.streets.cells[cell].accounts[kind].unsettle();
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
                    context.view.departure(&self.retirer.traffic.stubs.spot(context, kind, row));
                left -= u32::from(self.retirer.retire(kind.at(row), Reason::Surplus, passage));
            } else if audit.dot_changes.has_one(self.retirer.report)
                && self.lift_dot(cell, kind, Address(item), None)
            {
                audit.dot_changes.spend();
                self.retirer.report.stats.dots_lifted.over_quota += 1;
                left -= 1;
            }
        }
        self.dots.sweep(cell, kind, context.clock.beat());
        if left == 0 {
            self.retirer.traffic.streets.cells[cell].accounts[kind].settle(correction.settles_at);
        }
    }

    fn list_candidates(&self, targets: &mut Targets, cell: usize, kind: Kind) {
        let (dots, stubs, streets) =
            (&*self.dots, &*self.retirer.traffic.stubs, &*self.retirer.traffic.streets);
        targets.work_out(self.context, streets, cell, kind);
        let is_living =
            |address: &Address| !dots.blocks[address.block()].fade(address.lane()).is_out();
        let is_spare = |&row: &usize| {
            let standing = &stubs.table(kind)[STANDING][row];
            standing.is_expendable()
                && standing.retired().is_none()
                && !standing.has(Marks::REMEMBERED)
                && !streets.protects(&self.context.city, stubs.fragment(kind.at(row)), || {
                    stubs.spot(self.context, kind, row).point
                })
        };
        let of_dots = dots.addresses_in(cell, kind).filter(is_living).map(|address| address.0);
        let of_stubs = stubs.rows_in(cell, kind).filter(is_spare).map(|row| row as u32 | STUB);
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
            0 => self.dots.blocks[Address(item).block()].fragment(Address(item).lane()).into(),
            _ => self.retirer.traffic.stubs.fragment(kind.at((item ^ STUB) as usize)).index(),
        };
        let fraction =
            self.context.draw(Purpose::Surplus, item.into(), self.context.clock.frame).unit();
        BIAS + self.retirer.traffic.streets.cells[cell].counts[fragment] as f32
            - targets.targets[fragment]
            + fraction
    }

    /// Lifts the dots of a cell that is out of range or not loaded.
    fn clear_dots(&mut self, audit: &mut Audit, cell: usize, kind: Kind) {
        let lifted = self.lift_dots(cell, kind, None, |exit, _| {
            let has_one = audit.dot_changes.has_one(exit.retirer.report);
            audit.dot_changes.spend();
            has_one
        });
        let causes = &mut self.retirer.report.stats.dots_lifted;
        *(if self.retirer.traffic.streets.cells[cell].is_loaded {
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
                exit.retirer.traffic.streets.cells[cell]
                    .is_closed(tracks[usize::from(fragment)].lane)
            };
            self.retirer.report.stats.dots_lifted.invalid_lane +=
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
        let (mut lifted, mut next) = (0, self.dots.first_block(cell, kind));
        while let Some(index) = next {
            next = self.dots.next_block(index);
            for address in self.dots.addresses_of(index) {
                let block = &self.dots.blocks[index];
                let (is_living, fragment) =
                    (!block.fade(address.lane()).is_out(), block.fragment(address.lane()));
                lifted += u32::from(
                    is_living
                        && chosen(self, fragment)
                        && self.lift_dot(cell, kind, address, excuse),
                );
            }
        }
        self.dots.sweep(cell, kind, self.context.clock.beat());
        lifted
    }

    fn lift_dot(
        &mut self,
        cell: usize,
        kind: Kind,
        address: Address,
        excuse: Option<Excuse>,
    ) -> bool {
        let mut dot = self.dots.get(address);
        let spot = spot_of(self.context, cell, kind, &dot);
        let passage: Passage = self.context.view.departure(&spot);
        let passage = excuse.map_or(passage, |excuse| passage.overridden(excuse));
        let lifted = lift(
            self.context,
            self.retirer.traffic.streets,
            self.dots,
            self.retirer.report,
            (&mut dot, &spot),
            passage,
        );
        self.dots.set(address, &dot);
        lifted
    }
}
