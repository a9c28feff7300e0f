//! Turns dots that have come into the stubs' range into stubs, in place.

use super::Entrance;
use crate::dots::record::Dot;
use crate::dots::{Address, lift, spot_of};
use crate::frame::fade::Fade;
use crate::observe::keyhole::Band;
use crate::observe::{Passage, Spot};
use crate::stubs::place::{self, Placement};
use crate::{HeldBack, Kind};

impl Entrance<'_> {
    /// Gives the dots of one cell their turn.
    pub(super) fn promote_in(&mut self, cell: usize, kind: Kind) {
        let (context, home) = (self.context, &self.context.city.cells[cell]);
        let in_reach = context.view.watching(cell).any(|(_, watcher)| {
            let reach = &watcher.reach[kind];
            let outer_m = reach.keyhole.in_view_outer_m;
            home.distance_squared(reach.keyhole.centre.as_dvec2()) <= outer_m * outer_m
                || home.distance_squared(watcher.eye()) <= reach.guard_m * reach.guard_m
        });
        let mut next = self.population.dots.first_block(cell, kind).filter(|_| in_reach);
        // Backwards, as a sweep goes, so that a dot can be removed on the way.
        while let Some(block) = next {
            next = self.population.dots.next_block(block);
            for address in self.population.dots.addresses_of(block).rev() {
                let dot = self.population.dots.get(address);
                let spot = spot_of(context, cell, kind, &dot);
                if context
                    .view
                    .watching(cell)
                    .any(|(_, watcher)| watcher.band(kind, spot.point) != Band::Outside)
                {
                    self.take_in(address, dot, &spot);
                }
            }
        }
    }

    fn take_in(&mut self, address: Address, mut dot: Dot, spot: &Spot) {
        let (context, now) = (self.context, self.context.clock.beat());
        let cannot_wait = context.view.is_guarded(spot, 0.0);
        // A fill may end before a fade that began far from where its observer has cut to.
        let cut_short = context.view.has_jumped
            && dot.fade.way != Fade::NONE
            && matches!(context.view.departure(spot), Passage::Instant(_));
        if dot.fade.is_out() {
            if cut_short {
                self.population.dots.destroy(address);
            }
            return;
        }
        dot.fade = if cut_short { Fade::default() } else { dot.fade.settled(now) };
        if self.promote(&dot, spot, cannot_wait).is_some() {
            self.population.dots.living[spot.kind] -= 1;
            self.population.dots.destroy(address);
        } else if cannot_wait
            && lift(
                context,
                self.population,
                self.report,
                (&mut dot, spot),
                context.view.departure(spot),
            )
        {
            self.report.stats.dots_lifted.refused += 1;
            if dot.fade.is_over(now) {
                self.population.dots.destroy(address)
            } else {
                self.population.dots.set(address, &dot)
            }
        }
    }

    /// Makes a stub like a dot. It takes over the dot's count in the ledger.
    fn promote(&mut self, dot: &Dot, spot: &Spot, cannot_wait: bool) -> Option<()> {
        let (context, Spot { kind, cell, fragment, .. }) = (self.context, *spot);
        if !context.may_spawn() || !self.population.streets.cells[cell].is_loaded {
            return None;
        }
        if !self.has_budget(kind, cannot_wait) {
            self.report.hold_back(HeldBack::STUB_BUDGET);
            return None;
        }
        if !self.spawner.spawns.has_one(self.report) || !self.report.has_room(1) {
            return None;
        }
        let (track, point) = (context.city.track(fragment), dot.position(kind, &context.clock));
        let (start, end) = (track.point(0.0, 0.0), track.point(1.0, 0.0));
        let along_m = ((point - start).dot(end - start) / track.length_m)
            .min(track.length_m - LEAST_LEG_M)
            .max(0.0);
        let speed_mps = dot.velocity_mps(kind).length();
        let placement = Placement {
            kind,
            cell,
            fragment,
            offset_m: track.lane_offset_m + along_m,
            point,
            look: dot.look,
            speed_mps,
            fade: dot.fade,
        };
        let gap = placement.find_gap(context, self.population, false)?;
        let row = place::new_background(context, self.population, self.report, &placement)?;
        place::join(context, self.population, self.report, row, &placement, gap);
        self.spawner.spawns.spend();
        self.report.stats.promoted += 1;
        Some(())
    }
}

/// A new stub is put at least this far from its fragment's end, so that its leg has a direction.
const LEAST_LEG_M: f32 = 0.02;
