//! Hands a stub that leaves over to a dot, at the same place and with the same heading, speed and look.

use crate::frame::report::Report;
use crate::frame::{Context, Population, gait};
use crate::observe::{Passage, Spot};
use crate::stubs::columns::{ACTIVITY, FADE, LOOK, TRAVEL};
use crate::stubs::course;
use crate::stubs::place::Placement;
use crate::{Activity, HeldBack, Kind, PerKind};

/// A vehicle dot keeps its chain's speed, so a seen stub must be within this share of that.
const SPEED_TOLERANCE: PerKind<f32> = PerKind::new(0.1, 0.07);
/// A vehicle that is not yet is made to want that speed, but no less than this share of its own.
const EASING_SHARE: f32 = 0.8;
/// With less than this of its leg left, rounding it to beats would change a dot's speed.
const LEAST_LEG_SECONDS: f32 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Refusal {
    /// It may be possible a little further on.
    NotHere,
    NoDots,
}

/// Makes a dot to stand in for a stub, which the caller must then retire at once.
pub(super) fn stand_in(
    context: &Context,
    population: &mut Population,
    report: &mut Report,
    (spot, row): (&Spot, usize),
    passage: Passage,
) -> Result<(), Refusal> {
    let (Spot { kind, cell, fragment, .. }, clock) = (*spot, &context.clock);
    let (home, state) = (&context.city.cells[cell], &population.streets.cells[cell]);
    let track = &home.fragments.track[fragment.index()];
    let has_slot = population.stubs.table(kind)[TRAVEL][row].lane.some().is_some();
    if !has_slot || !context.may_spawn() || !state.accounts[kind].is_wanted || !state.is_loaded {
        return Err(Refusal::NoDots);
    }
    if population.dots.living[kind] >= context.budgets.dots[kind] {
        report.hold_back(HeldBack::DOT_BUDGET);
        return Err(Refusal::NoDots);
    }
    let table = population.stubs.table(kind);
    let (travel, offset_m) =
        (&table[TRAVEL][row], population.stubs.lane_offset_m(context, kind, row));
    let speed_mps = match kind {
        // A dot cannot run: its record has no room for such a speed.
        Kind::Person => travel.speed_mps.clamp(gait::LEAST_SPEED_MPS, gait::TOP_SPEED_MPS),
        Kind::Vehicle => track.speed_mps(),
    };
    let is_steady = kind == Kind::Person
        || (travel.free_speed_mps == speed_mps && table[ACTIVITY][row] != Activity::Braking as u8);
    let is_smooth = is_steady
        && (speed_mps - travel.speed_mps).abs() <= SPEED_TOLERANCE[kind] * speed_mps
        && travel.leg_end_m - offset_m >= LEAST_LEG_SECONDS * speed_mps;
    if state.is_closed(track.lane) || !(is_smooth || matches!(passage, Passage::Instant(_))) {
        if kind == Kind::Vehicle {
            let travel = &mut population.stubs.table_mut(kind)[TRAVEL][row];
            travel.free_speed_mps = speed_mps.max(EASING_SHARE * travel.speed_mps);
        }
        return Err(Refusal::NotHere);
    }

    let point = course::local_point(table, row, course::offset(table, row, clock.now()))
        - glam::Vec3::Z * home.origin.z as f32;
    let (look, fade) = (table[LOOK][row], table[FADE][row].settled(clock.beat()));
    let placement = Placement { kind, cell, fragment, offset_m, point, look, speed_mps, fade };
    if !placement.is_clear_of_dots(context, population) {
        return Err(Refusal::NotHere);
    }
    if !population.dots.create(cell, kind, placement.as_dot(context)) {
        report.hold_back(HeldBack::CAPACITY);
        return Err(Refusal::NoDots);
    }
    population.streets.enter(cell, fragment, kind);
    report.stats.demoted += 1;
    Ok(())
}
