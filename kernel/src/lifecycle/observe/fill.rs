//! Instant fill, and fitting the stubs' range to their budget.

use crate::state::Context;
use crate::state::dots::Dots;
use crate::state::report::{Report, Subject};
use crate::state::stubs::Stubs;
use crate::{EventKind, HeldBack, Kind};

/// A fill that still finds work after this many steps, without reaching a limit, is only following
/// the changes that moving observers and members cause.
const USUAL_STEPS: u32 = 20;
/// No observer's view is ignored for longer. Work that the limits have left undone continues out of
/// sight.
const MAX_STEPS: u32 = 120;
/// A fill has met the ledgers when a step changes fewer than one member in this many.
const SETTLED_ONE_IN: u32 = 200;
/// The rate per second at which a range shrinks when only the budget's reserve is left.
const CAPPED_SHRINK_RATE: f32 = 0.2;

/// Runs once spawning is done: moves the ranges toward their budgets, and ends a finished fill.
pub(crate) fn conclude(context: &mut Context, dots: &Dots, stubs: &Stubs, report: &mut Report) {
    let limits = HeldBack::EVENTS
        | HeldBack::SPAWNS
        | HeldBack::DELETES
        | HeldBack::DOT_CHANGES
        | HeldBack::CAPACITY;
    let throttled = report.stats.held_back.intersects(limits);
    let (fill, mut fitted) = (context.view.fill, true);
    // Halfway through a paced fill, the count says nothing about the range.
    if context.may_spawn()
        && !context.is_replica()
        && !(throttled && fill.pace.is_some() && !fill.is_local)
    {
        for kind in Kind::ON_LANES {
            fitted &= fit_stub_range(context, kind, stubs.living[kind], throttled);
        }
    }
    if !context.view.fill.is_active {
        return;
    }
    let stats = &report.stats;
    let changes = stats.spawned + stats.retired() + stats.dots_placed;
    let members = dots.living.total() + stubs.living.total();
    // A local fill may have to wait until the stubs left behind by the cut have had their turn.
    let is_ready = if fill.is_local {
        !stats.held_back.intersects(HeldBack::DOT_BUDGET | HeldBack::STUB_BUDGET)
    } else {
        fitted
    };
    let met = is_ready && changes <= members / SETTLED_ONE_IN;
    let max_steps = match (context.may_spawn(), throttled, met) {
        _ if context.remote.is_some_and(|it| it.is_filling) => u32::MAX,
        (false, _, _) | (true, false, true) => 0,
        (true, false, false) => USUAL_STEPS,
        (true, true, _) => MAX_STEPS,
    };
    let view = &mut context.view;
    for watcher in &mut view.watchers {
        watcher.filled_for =
            watcher.filled_for.map(|steps| steps + 1).filter(|&steps| steps < max_steps);
    }
    view.fill.is_active = view.watchers.iter().any(|watcher| watcher.filled_for.is_some());
    if !view.fill.is_active {
        report.emit(Subject::default(), EventKind::FillEnded);
    }
}

/// Adjusts the range so that the count settles just under the budget. Returns whether it has
/// settled.
fn fit_stub_range(context: &mut Context, kind: Kind, living: u32, throttled: bool) -> bool {
    let (allowance, reserve) = (context.stub_allowance(kind), context.stub_reserve(kind));
    let wanted = allowance.saturating_sub(reserve) as f32;
    let shortfall = ((wanted - living as f32) / wanted.max(1.0)).max(-2.0);
    let capped = living >= allowance;
    // The count is proportional to the square of the range. A fill converges from below, because
    // past the cap the count no longer shows how wrong the range is.
    let factor = match (context.view.fill.is_active && !context.view.fill.is_local, capped) {
        (true, true) => 0.88,
        (true, false) => (1.0 + 0.4 * (wanted / (living as f32).max(1.0) - 1.0)).sqrt().min(1.6),
        (false, true) => 1.0 + (shortfall / 2.0).min(-CAPPED_SHRINK_RATE) * context.clock.dt(),
        (false, false) => 1.0 + shortfall / 2.0 * context.clock.dt(),
    };
    let [low, high] = context.city.bounds();
    let across_city_m = (high[0] - low[0] + high[1] - low[1]) as f32;
    let view = &mut context.view;
    let covers_city = view
        .watchers
        .iter()
        .all(|watcher| watcher.reach[kind].keyhole.out_of_view_outer_m > across_city_m);
    let max = if context.config.ranges.grow_to_budget { f32::MAX } else { 1.0 };
    let at_end =
        if factor < 1.0 { view.is_at_min(kind) } else { covers_city || view.stub_fit[kind] >= max };
    if !at_end && (factor < 1.0 || !throttled) {
        view.stub_fit[kind] *= factor;
    }
    view.stub_fit[kind] = view.stub_fit[kind].min(max);
    at_end || (!capped && shortfall < 0.04)
}
