//! The retire phase. Rows stay where they are until its last step, the safe point at which the
//! deleter frees them.

mod copies;
mod corpses;
mod deleter;
mod gates;
mod lines;
mod stand_in;
mod surplus;

use throng_layouts::prefetch;

use crate::base::classes::MAX_CLASSES;
use crate::lifecycle::rank::Ranking;
use crate::movement::hosted::Hosted;
use crate::state::Context;
use crate::state::dots::Dots;
use crate::state::ledger::{Audit, Targets};
use crate::state::stubs::columns::{LifecycleFlags, RoleFlags};
use crate::state::stubs::kind_at;
use crate::state::view::{PopException, Spot, Transition};
use crate::{Control, Gates, HeldBack, Kind, Reason};
use gates::Case;
use stand_in::Refusal;
use stand_in::stand_in;

pub(crate) use corpses::kill;
pub(crate) use deleter::{Deleter, MAX_HANDING_OVER, RETIRE_EVENTS, Retirer};

/// How far past its range a visible stub may travel to find a place where it can become a dot.
pub(crate) const GRACE_M: f32 = 80.0;

/// The retire phase, which decides which stubs and dots despawn.
pub(crate) struct RetirePass<'a> {
    pub context: &'a Context,
    pub retirer: Retirer<'a>,
    pub dots: &'a mut Dots,
    /// Lists the corpses.
    pub hosted: &'a Hosted,
    /// How far each class is above its share of the vehicle stubs, from -1 to 1.
    pub class_excess: [f32; MAX_CLASSES],
}

impl RetirePass<'_> {
    pub fn run(&mut self, ranking: &Ranking, audit: &mut Audit) {
        if ranking.has_deferred {
            self.retirer.report.hold_back(HeldBack::DELETES);
        }
        while let Some(stub) = self.retirer.deleter.handing_over.pop() {
            let at = self.retirer.traffic.stubs.find(stub);
            if let Some(at) = at.filter(|&at| kind_at(at) == Some(Kind::Person)) {
                self.judge(Kind::Person, at.row(), false);
            }
        }
        for kind in Kind::ON_LANES {
            for &row in &ranking.retire_candidates[kind] {
                self.judge(kind, row as usize, true);
            }
        }
        if !self.context.is_frozen() {
            match self.context.is_replica() {
                true => self.follow_copies_on_lines(),
                false => self.follow_lines(),
            }
            self.balance(audit);
            self.clear_corpses();
        }
        self.retirer.free();
    }

    fn balance(&mut self, audit: &mut Audit) {
        audit.run(self.context, self.retirer.traffic.streets);
        for &cell in &audit.turns {
            if std::mem::take(
                &mut self.retirer.traffic.streets.cells[cell as usize].has_new_closure,
            ) {
                self.clear_closed_lanes(cell as usize);
            }
            self.sweep(&mut audit.targets, cell as usize);
        }
        for index in 0..audit.corrections.len() {
            let correction = audit.corrections[index];
            if correction.amount >= 0 {
                continue;
            }
            if self.context.view.fill.pace.is_some()
                && !audit.dot_changes.has_one(self.retirer.report)
            {
                break;
            }
            if let Some((cell, kind)) =
                audit.prefetch_next(self.context, self.retirer.traffic.streets, index)
                && let Some(block) = self.dots.first_block(cell, kind)
            {
                prefetch(&self.dots.headers[block]);
                prefetch(&self.dots.blocks[block]);
            }
            self.remove_surplus(audit, &correction);
        }
    }

    /// Judges every stub of a cell that is not loaded or that a volume clears, and despawns the
    /// dots in that volume.
    #[inline]
    fn sweep(&mut self, targets: &mut Targets, cell: usize) {
        let home = &self.context.city.cells[cell];
        let is_cleared = self.retirer.traffic.streets.clears_part_of(home);
        if !is_cleared && self.retirer.traffic.streets.is_loaded(cell) {
            return;
        }
        for kind in Kind::ON_LANES {
            let rows = self.retirer.traffic.stubs.rows_in(cell, kind);
            Targets::set_candidates(&mut targets.largest_first, rows.map(|row| row as u64));
            while let Some((_, row)) = targets.pop() {
                self.judge(kind, row as usize, true);
            }
            if is_cleared {
                self.retirer.report.stats.dots_lifted.over_quota +=
                    self.despawn_dots(cell, kind, None, |exit, fragment| {
                        exit.retirer.traffic.streets.clears_fragment(home, fragment.into())
                    });
            }
        }
    }

    /// Removes every dot at once, for a reset.
    pub fn clear_all_dots(&mut self) {
        for index in 0..self.retirer.traffic.streets.active.len() {
            let cell = self.retirer.traffic.streets.active[index] as usize;
            for kind in Kind::ON_LANES {
                self.despawn_dots(cell, kind, Some(PopException::Forced), |_, _| true);
                self.retirer.traffic.streets.cells[cell].accounts[kind].unsettle();
            }
        }
    }

    /// `is_updated` says whether the stub has chosen its speed in this step.
    fn judge(&mut self, kind: Kind, row: usize, is_updated: bool) {
        let location = kind.at(row);
        let spot = self.retirer.traffic.stubs.spot(self.context, kind, row);
        let lifecycle = self.retirer.traffic.stubs.lifecycle(location);
        // An occupant moves as far in a step as its vehicle does.
        let mover = if lifecycle.has(LifecycleFlags::RIDING) { Kind::Vehicle } else { kind };
        let transition = self.context.departure(&Spot { kind: mover, ..spot });
        let is_forced = lifecycle.has(LifecycleFlags::FORCED_OUT);
        if self.context.is_frozen() && !is_forced {
            return;
        }
        if lifecycle.retired().is_some() {
            return self.finish_fade(
                kind,
                row,
                if is_forced { transition.overridden(PopException::Forced) } else { transition },
            );
        }
        if self.context.is_replica() {
            return self.judge_copy(&spot, row, transition);
        }
        let case = self.case(&spot, row, transition);
        let Some((reason, mut transition)) = case.verdict() else { return };
        if reason == Reason::PoolPressure {
            self.retirer.report.hold_back(HeldBack::STUB_BUDGET);
        }
        if matches!(reason, Reason::OutOfRange | Reason::PoolPressure)
            && !case.is_driverless
            && !self.context.view.is_guarded(&spot, 0.0)
            && self.retirer.report.has_room(RETIRE_EVENTS)
        {
            // A pedestrian's speed changes abruptly at an update, which would draw attention to the
            // hand-over.
            let waiting = &mut self.retirer.deleter.handing_over;
            if (kind, reason, transition) == (Kind::Person, Reason::OutOfRange, Transition::Fade)
                && is_updated
                && waiting.len() < MAX_HANDING_OVER
            {
                return waiting.push(self.retirer.traffic.stubs.handle(location));
            }
            match stand_in(
                self.context,
                self.retirer.traffic.streets,
                self.retirer.traffic.stubs,
                self.dots,
                self.retirer.report,
                (&spot, row),
                transition,
            ) {
                Ok(()) => transition = Transition::Instant(None),
                Err(Refusal::NotHere) if self.is_kept(&spot, GRACE_M) => return,
                Err(_) => {}
            }
        }
        // A forced despawn that finds no room for its events is retried in the next step.
        if !self.retirer.retire(location, reason, transition) && is_forced {
            self.retirer.traffic.stubs.wake(location, self.context.clock.now());
        }
    }

    /// Hides a retired stub whose fade is over or is cut short. Repeating this at each of its turns
    /// keeps the fade's beat from wrapping while the stub waits to be freed.
    fn finish_fade(&mut self, kind: Kind, row: usize, transition: Transition) {
        if self.retirer.traffic.stubs.fade(kind.at(row)).is_over(self.context.clock.beat()) {
            self.retirer.hide(kind, row, Transition::Instant(None));
        } else if matches!(transition, Transition::Instant(_)) {
            self.retirer.hide(kind, row, transition);
        }
    }

    fn case(&self, spot: &Spot, row: usize, transition: Transition) -> Case {
        let (context, stubs, kind) = (self.context, &*self.retirer.traffic.stubs, spot.kind);
        let lifecycle = stubs.lifecycle(kind.at(row));
        let (living, allowance) = (stubs.living[kind], context.stub_allowance(kind));
        // Those far enough to become dots go first, and keep the reserve free for those who cannot wait.
        let is_over_budget = living > allowance
            && (!context.view.is_guarded(spot, 0.0)
                || (living > context.budgets.stubs[kind] && context.view.is_at_min(kind)));
        let (streets, is_simulated) =
            (&*self.retirer.traffic.streets, lifecycle.control() == Control::Throng);
        let is_streamed_out = !streets.is_loaded(spot.cell)
            && lifecycle.is_savable()
            && (lifecycle.is(RoleFlags::DEAD)
                || (is_simulated && !lifecycle.is(RoleFlags::MEMBER)))
            && !lifecycle.has(LifecycleFlags::RIDING)
            && self.retirer.shelf.has_room(&context.config.limits);
        Case {
            is_streamed_out,
            is_driverless: lifecycle.has(LifecycleFlags::DRIVERLESS),
            is_protected: streets.protects(&context.city, spot.fragment, || spot.point),
            is_cleared: streets.clears(spot.point),
            despawn_request: lifecycle.despawn_request(),
            is_forced_out: lifecycle.has(LifecycleFlags::FORCED_OUT),
            is_expendable: lifecycle.is_expendable(),
            is_remembered: lifecycle.has(LifecycleFlags::REMEMBERED),
            is_out_of_range: !context.gates.contains(Gates::NO_OBSERVER)
                && !self.is_kept(spot, 0.0),
            is_stuck: lifecycle
                .is_stuck(context.clock.now(), context.config.concealment.stuck_seconds),
            way: stubs.way(kind.at(row)),
            is_near: context.view.is_near(spot),
            transition,
            is_over_budget,
            is_tight: living >= allowance && context.view.is_at_min(kind),
        }
    }

    fn is_kept(&self, spot: &Spot, margin_m: f32) -> bool {
        self.context
            .view
            .ranging_in(spot.cell)
            .any(|(_, watcher)| watcher.keep(spot.kind, margin_m).holds(spot.point))
    }
}
