//! Promotes dots that have entered the stubs' range to stubs, in place.

use super::SpawnPass;
use super::scan::Found;
use crate::base::fade::Fade;
use crate::movement::place;
use crate::movement::place::{Placement, Source};
use crate::state::dots::record::Dot;
use crate::state::dots::{Address, despawn_dot, spot_of};
use crate::state::view::{Spot, Transition, Watcher};
use crate::{HeldBack, Kind, PerKind, Reason};

/// A new stub is put at least this far from its fragment's end, so that its leg has a direction.
const MIN_LEG_M: f32 = 0.02;
/// A dot that has been in range for this long has been denied promotion more than once.
const LATE_SECONDS: f32 = 0.5;

impl SpawnPass<'_> {
    /// Promotes the dots of these cells that are in range.
    pub(super) fn promote_among(&mut self, cells: &[u32]) {
        self.spawner.scan.run(self.context, self.dots, cells.iter().copied(), PerKind::both(true));
        self.promote_found();
        let is_short = PerKind::from_fn(|kind| self.is_short(kind));
        if is_short != PerKind::both(false) {
            let context = self.context;
            let is_guarded = |&cell: &u32| {
                let home = &context.city.cells[cell as usize];
                context.view.ranging_in(cell as usize).any(|(_, watcher)| {
                    let guard_m = watcher.reach.people.guard_m.max(watcher.reach.vehicles.guard_m);
                    home.distance_squared(watcher.eye()) < guard_m * guard_m
                })
            };
            let active = self.traffic.streets.active.iter().copied();
            let waiting = active.filter(|&cell| !context.clock.is_turn(cell));
            self.spawner.scan.run(context, self.dots, waiting.filter(is_guarded), is_short);
            self.promote_found();
        }
    }

    fn promote_found(&mut self) {
        for index in 0..self.spawner.scan.found.len() {
            let Found { block, cell, kind, mut rows } = self.spawner.scan.found[index];
            // Visit a list's blocks in order and their rows backwards, so that removing a dot only
            // moves a dot that has already been visited.
            while let Some(row) = rows.checked_ilog2() {
                rows ^= 1 << row;
                let address = Address::new(block as usize, row as usize);
                let dot = self.dots.get(address);
                self.promote_or_despawn(
                    address,
                    dot,
                    &spot_of(self.context, cell as usize, kind, &dot),
                );
            }
        }
    }

    fn promote_or_despawn(&mut self, address: Address, mut dot: Dot, spot: &Spot) {
        let (context, now) = (self.context, self.context.clock.beat());
        let cannot_wait = context.view.is_guarded(spot, 0.0);
        // After a cut, a fade that began far from the observer's new position could outlast the
        // fill.
        let cut_short = context.view.has_jumped
            && dot.fade.way != Fade::NONE
            && matches!(context.departure(spot), Transition::Instant(_));
        if dot.fade.is_out() {
            if cut_short {
                self.dots.destroy(address);
            }
            return;
        }
        dot.fade = if cut_short { Fade::default() } else { dot.fade.settled(now) };
        if self.promote(address, &dot, spot, cannot_wait).is_some() {
            self.dots.living[spot.kind] -= 1;
            self.dots.destroy(address);
        } else if (context.is_replica() || (cannot_wait && self.is_too_near_for_dot(spot)))
            && despawn_dot(
                context,
                self.traffic.streets,
                self.dots,
                self.report,
                (&mut dot, spot),
                context.departure(spot),
            )
        {
            self.report.stats.dots_lifted.refused += 1;
            if dot.fade.is_over(now) {
                self.dots.destroy(address)
            } else {
                self.dots.set(address, &dot)
            }
        }
    }

    /// Whether a dot is so far into the stubs' range that a fast observer could run into it. No
    /// member may spawn there, not even a driver, so it stays a dot until it must fade.
    fn is_too_late_for_driver(&self, spot: &Spot) -> bool {
        let is_late = |watcher: &Watcher| {
            let reach = &watcher.reach.vehicles;
            let was_in_range = reach.keyhole.out_of_view_outer_m
                > watcher.braking_m + reach.closing_mps * LATE_SECONDS;
            !watcher.is_blind && was_in_range && watcher.would_run_into(spot.point, false)
        };
        self.context.budgets.occupants > 0
            && self.context.view.ranging_in(spot.cell).any(|(_, it)| is_late(it))
    }

    /// Creates a stub from a dot. The stub takes over the dot's count in the ledger.
    fn promote(
        &mut self,
        address: Address,
        dot: &Dot,
        spot: &Spot,
        cannot_wait: bool,
    ) -> Option<()> {
        let (context, Spot { kind, cell, fragment, .. }) = (self.context, *spot);
        if !context.may_spawn()
            || context.is_replica()
            || !self.traffic.streets.cells[cell].is_loaded
        {
            return None;
        }
        if kind == Kind::Vehicle && self.is_too_late_for_driver(spot) {
            return None;
        }
        // A stub that was just demoted to meet the budget must not come straight back under a new
        // id.
        let has_made_way = !cannot_wait && self.report.stats.retired_for(Reason::PoolPressure) > 0;
        if has_made_way || !self.has_budget(kind, cannot_wait) {
            self.report.hold_back(HeldBack::STUB_BUDGET);
            return None;
        }
        if cannot_wait {
            self.spawner.spawns.release_one();
        }
        if !self.spawner.spawns.has_one(self.report) || !self.report.has_room(1) {
            return None;
        }
        let (track, point) = (context.city.track(fragment), dot.position(kind, &context.clock));
        let (start, end) = (track.point(0.0, 0.0), track.point(1.0, 0.0));
        let along_m = ((point - start).dot(end - start) / track.length_m)
            .min(track.length_m - MIN_LEG_M)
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
        placement.has_room(context, self.traffic.view(), self.dots, Source::Dot).then_some(())?;
        self.clear_way_for(&placement, Some(address)).then_some(())?;
        let kept = self.dots.archetype(dot.slot);
        let row =
            self.catalogue.new_like(context, self.traffic.stubs, self.report, &placement, kept)?;
        place::join(context, &mut self.traffic, self.report, row, &placement);
        self.spawner.spawns.spend();
        self.report.stats.promoted += 1;
        Some(())
    }
}
