//! Fills a cell's deficit, starting with the fragments that have the largest: with stubs in the
//! keyhole's usable bands, and with dots outside the keyhole.

use super::{Scheduled, SpawnPass};
use crate::base::random::{Draw, Purpose};
use crate::city::FragmentId;
use crate::city::cell::TrackFlags;
use crate::movement::place::{Placement, Source};
use crate::movement::slide::foresight;
use crate::state::allowance::Allowance;
use crate::state::ledger::{Audit, Correction, Targets};
use crate::state::view::keyhole::Band;
use crate::state::view::{Spot, Transition};
use crate::{Handle, HeldBack, Kind};

/// The positions tried for each missing member, and the extra tries for each cell.
const TRIES_EACH: u32 = 4;
const TRIES_SPARE: u32 = 8;
/// After this many failed tries in a row the cell is treated as full, however many members are
/// missing.
const MAX_REFUSALS: u32 = 64;
/// Among buildings, a member fades in only after this many failed tries in a row.
const HIDDEN_TRIES: u32 = 8;
/// A failed try reduces a fragment's need by this much.
const REFUSAL_COST: f32 = 0.3;
/// No fragment is filled past this need, which is three quarters of a member over its target: what
/// cannot be placed in one part of a cell must not pile up in another.
const MIN_NEED: f32 = 0.25;

enum Attempt {
    Placed,
    NotHere,
    /// A limit was reached.
    NotNow,
}

impl SpawnPass<'_> {
    pub(super) fn meet_deficit(&mut self, audit: &mut Audit, correction: &Correction) {
        let (context, Correction { cell, kind, amount, settles_at }) = (self.context, *correction);
        let (cell, id) = (cell as usize, context.city.cells[cell as usize].id);
        if !self.has_budget(kind, true) && self.dots.living[kind] >= context.budgets.dots[kind] {
            return self.report.hold_back(HeldBack::STUB_BUDGET | HeldBack::DOT_BUDGET);
        }
        self.list_fragments(&mut audit.targets, cell, kind);
        let draw =
            context.draw(Purpose::Placement, id.0.into(), context.clock.frame).then(kind as u64);
        let (mut left, mut refusals) = (amount.unsigned_abs(), 0);
        for attempt in 0..left.saturating_mul(TRIES_EACH).saturating_add(TRIES_SPARE) {
            let Some((need, fragment)) = audit.targets.pop().filter(|&(need, _)| need > MIN_NEED)
            else {
                return;
            };
            let met = match self.try_place(
                &mut audit.dot_changes,
                kind,
                FragmentId::new(id, fragment as usize),
                (draw.then(attempt.into()), refusals >= HIDDEN_TRIES || !context.has_cover(cell)),
            ) {
                Attempt::Placed => 1.0,
                Attempt::NotHere => REFUSAL_COST,
                Attempt::NotNow => return,
            };
            audit.targets.largest_first.push(Targets::entry(need - met, fragment));
            (left, refusals) = if met == 1.0 { (left - 1, 0) } else { (left, refusals + 1) };
            if refusals == MAX_REFUSALS {
                return;
            }
            if left == 0 {
                return self.traffic.streets.cells[cell].accounts[kind].settle(settles_at);
            }
        }
    }

    /// Lists the usable fragments by deficit plus a random fraction. Taking the largest then rounds
    /// each target up with a probability equal to its fraction, so sparse lanes get their share.
    fn list_fragments(&self, targets: &mut Targets, cell: usize, kind: Kind) {
        let (context, streets) = (self.context, &*self.traffic.streets);
        let home = &context.city.cells[cell];
        targets.work_out(context, streets, cell, kind);
        // Only the inner bands rule a fragment out, and few cells reach those.
        let is_near = context.view.ranging_in(cell).any(|(_, watcher)| {
            let keyhole = &watcher.reach[kind].keyhole;
            let inner_m = keyhole.in_view_inner_m.max(keyhole.out_of_view_inner_m);
            home.distance_squared(keyhole.centre.as_dvec2()) <= inner_m * inner_m
        });
        if is_near {
            targets.categorise(context, cell, kind);
        }
        let Targets { targets, bands, largest_first, .. } = targets;
        let range = home.fragments_of(kind);
        for fragment in range.clone().filter(|_| is_near) {
            let may_be_hidden = || {
                context.view.screen_faded
                    || context.config.buildings
                    || context.view.is_occluded(FragmentId::new(home.id, fragment), Handle::default)
            };
            match Band::from_number(bands[fragment]) {
                Band::OnlyIfOccluded if may_be_hidden() => {}
                Band::TooNear | Band::OnlyIfOccluded => targets[fragment] = 0.0,
                _ => {}
            }
        }
        // A replica does not know which fragments its stubs are on, and has no dots among them.
        for fragment in range.clone().filter(|_| context.is_replica()) {
            let middle = home.origin.as_vec3() + home.fragments.track[fragment].point(0.5, 0.0);
            if context.view.ranging_in(cell).any(|(_, it)| it.band(kind, middle) != Band::Outside) {
                targets[fragment] = 0.0;
            }
        }
        let draw = context.draw(Purpose::Deficit, home.id.0.into(), context.clock.frame);
        let (targets, counts) =
            (&targets[range.clone()], &streets.cells[cell].counts[range.clone()]);
        let mut entries = std::mem::take(largest_first).into_vec();
        entries.resize(range.len(), 0);
        let mut len = 0;
        for (fragment, (&target, &count)) in range.zip(targets.iter().zip(counts)) {
            let need = target - count as f32 + draw.then(fragment as u64).unit();
            entries[len] = Targets::entry(need, fragment as u32);
            len += usize::from((target > 0.0) & (need > MIN_NEED));
        }
        entries.truncate(len);
        *largest_first = entries.into();
    }

    fn try_place(
        &mut self,
        dot_changes: &mut Allowance,
        kind: Kind,
        fragment: FragmentId,
        (draw, may_fade): (Draw, bool),
    ) -> Attempt {
        let context = self.context;
        let (home, track) = (context.city.cell(fragment.cell()), context.city.track(fragment));
        // Of the lanes that are reserved, only cycleways have a target.
        let look = match kind {
            _ if !track.flags.intersects(TrackFlags::SPAWNABLE | TrackFlags::RESERVED) => None,
            Kind::Person => Some(draw.short()),
            Kind::Vehicle => {
                let middle = home.origin.as_vec3() + track.point(0.5, 0.0);
                let is_near = context.classes.are_own()
                    && self.is_in_stubs_range(context.city.cell_index(home.id), middle);
                self.catalogue.shares[usize::from(is_near)].draw_look(context, home, track, draw)
            }
        };
        let Some(look) = look else { return Attempt::NotHere };
        let placement = Placement::new(context, kind, fragment, draw.unit(), look);
        let spot = placement.spot(context);
        let bands = || {
            context.view.ranging_in(spot.cell).map(|(_, watcher)| watcher.band(kind, spot.point))
        };
        let transition = context.arrival(&spot);
        let may_fade = may_fade && !context.has_doors_for(spot.cell, fragment.index());
        if transition == Transition::Wait
            || (transition == Transition::Fade && !may_fade)
            || self.traffic.streets.forbids(spot.point)
            || bands().any(|band| band == Band::TooNear)
        {
            return Attempt::NotHere;
        }
        if bands().all(|band| band == Band::Outside) {
            return self.place_dot(dot_changes, placement, transition);
        }
        if context.is_replica() {
            return Attempt::NotHere;
        }
        let cannot_wait = context.view.is_guarded(&spot, 0.0);
        if self.has_budget(kind, cannot_wait) {
            return self.schedule_stub(&placement, &spot, draw.unit());
        }
        self.report.hold_back(HeldBack::STUB_BUDGET);
        if cannot_wait && self.is_too_near_for_dot(&spot) {
            return Attempt::NotHere;
        }
        self.place_dot(dot_changes, placement, transition)
    }

    fn place_dot(
        &mut self,
        dot_changes: &mut Allowance,
        mut placement: Placement,
        transition: Transition,
    ) -> Attempt {
        let (context, Placement { kind, cell, fragment, .. }) = (self.context, placement);

        if self.dots.living[kind] >= context.budgets.dots[kind] {
            self.report.hold_back(HeldBack::DOT_BUDGET);
            return Attempt::NotHere;
        }
        if !dot_changes.has_one(self.report) {
            return Attempt::NotNow;
        }
        if !placement.has_room_for_dot(context, self.traffic.view(), self.dots) {
            return Attempt::NotHere;
        }
        if kind == Kind::Vehicle {
            let new = (&placement.as_dot(context), &placement.spot(context));
            if foresight::would_touch_any(context, self.traffic.stubs, new, None) {
                return Attempt::NotHere;
            }
        }
        placement.arrive_by(transition, context, self.report);
        let archetype = self.catalogue.choose_for_dot(context, &placement);
        if !self.dots.create(cell, kind, placement.as_dot(context), archetype) {
            self.report.hold_back(HeldBack::CAPACITY);
            return Attempt::NotNow;
        }
        self.traffic.streets.enter(cell, fragment, kind);
        dot_changes.spend();
        self.report.stats.dots_placed += 1;
        Attempt::Placed
    }

    /// Queues a stub, which counts in the ledger from now on.
    fn schedule_stub(&mut self, placement: &Placement, spot: &Spot, along: f32) -> Attempt {
        let Placement { kind, fragment, look, .. } = *placement;
        if self.spawner.scheduled[kind].len() >= self.spawner.max_scheduled(self.context, kind) {
            self.report.hold_back(HeldBack::SPAWNS);
            return Attempt::NotNow;
        }
        if !placement.has_room(self.context, self.traffic.view(), self.dots, Source::Nowhere) {
            return Attempt::NotHere;
        }
        self.spawner.scheduled[kind].push_back(Scheduled { fragment, along, look, is_vetoed: 0 });
        self.traffic.streets.enter(spot.cell, fragment, kind);
        Attempt::Placed
    }
}
