//! Turns dots that have come into the stubs' range into stubs, in place.

use throng_layouts::{LANES, prefetch};

use super::Entrance;
use crate::base::fade::Fade;
use crate::movement::place;
use crate::movement::place::{Placement, Source};
use crate::state::dots::record::Dot;
use crate::state::dots::{Address, lift, spot_of};
use crate::state::view::keyhole::Band;
use crate::state::view::{Passage, Spot};
use crate::{HeldBack, Kind, Reason};

/// A new stub is put at least this far from its fragment's end, so that its leg has a direction.
const LEAST_LEG_M: f32 = 0.02;

impl Entrance<'_> {
    /// Gives the dots of some cells their turn.
    pub(super) fn promote_among(&mut self, cells: &[u32]) {
        let context = self.context;
        for cells in cells.chunks(LANES) {
            let (mut watched, mut len) = ([0; LANES], 0);
            for cell in cells.iter().map(|&cell| cell as usize) {
                (watched[len], len) =
                    (cell, len + usize::from(context.view.watchers_folded(cell) != 0));
            }
            for &cell in &watched[..len] {
                prefetch(&context.city.cells[cell].origin);
                self.dots.fetch_first_headers(cell);
            }
            for &cell in &watched[..len] {
                Kind::ON_LANES.into_iter().for_each(|kind| self.promote_in(cell, kind));
            }
        }
    }

    fn promote_in(&mut self, cell: usize, kind: Kind) {
        let (context, home) = (self.context, &self.context.city.cells[cell]);
        // The discs that hold the stubs' range, of those groups whose range the cell is in.
        let discs = || {
            let groups = context.view.groups_watching(cell);
            let discs = groups.flat_map(|(bounds, _)| [bounds.keyhole[kind], bounds.guard[kind]]);
            let discs = discs.map(|disc| (disc.centre.as_dvec2(), disc.radius_m));
            discs.filter(|&(centre, radius_m)| home.distance_squared(centre) <= radius_m * radius_m)
        };
        let mut next = discs().next().and_then(|_| self.dots.first_block(cell, kind));
        next.inspect(|&first| prefetch(&self.dots.blocks[first]));
        // Backwards, as a sweep goes, so that a dot can be removed on the way.
        while let Some(block) = next {
            let dots = &*self.dots;
            next = dots.next_block(block);
            next.inspect(|&next| prefetch(&dots.blocks[next]));
            let within = |(centre, radius_m)| {
                dots.blocks[block].within(
                    context.simd,
                    kind,
                    &context.clock,
                    (home.local(centre), radius_m),
                )
            };
            let near = discs().map(within).fold(0, |all, mask| all | mask);
            for address in
                dots.addresses_of(block).rev().filter(|address| near >> address.lane() & 1 != 0)
            {
                let dot = self.dots.get(address);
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
                self.dots.destroy(address);
            }
            return;
        }
        dot.fade = if cut_short { Fade::default() } else { dot.fade.settled(now) };
        if self.promote(&dot, spot, cannot_wait).is_some() {
            self.dots.living[spot.kind] -= 1;
            self.dots.destroy(address);
        } else if cannot_wait
            && lift(
                context,
                self.traffic.streets,
                self.dots,
                self.report,
                (&mut dot, spot),
                context.view.departure(spot),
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

    /// Makes a stub like a dot. It takes over the dot's count in the ledger.
    fn promote(&mut self, dot: &Dot, spot: &Spot, cannot_wait: bool) -> Option<()> {
        let (context, Spot { kind, cell, fragment, .. }) = (self.context, *spot);
        if !context.may_spawn() || !self.traffic.streets.cells[cell].is_loaded {
            return None;
        }
        // One that has just made way for the budget must not come straight back under a new id.
        let has_made_way = !cannot_wait && self.report.stats.retired_for(Reason::PoolPressure) > 0;
        if has_made_way || !self.has_budget(kind, cannot_wait) {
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
        placement.has_room(context, self.traffic.view(), self.dots, Source::Dot).then_some(())?;
        let row =
            self.catalogue.new_background(context, self.traffic.stubs, self.report, &placement)?;
        place::join(context, &mut self.traffic, self.report, row, &placement);
        self.spawner.spawns.spend();
        self.report.stats.promoted += 1;
        Some(())
    }
}
