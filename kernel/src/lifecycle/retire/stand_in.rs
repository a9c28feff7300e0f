//! Demotes a stub to a dot, at the same position and with the same heading, speed and look.

use crate::city::cell_places::Area;
use crate::city::gait;
use crate::movement::place::Placement;
use crate::movement::slide::foresight;
use crate::movement::walking;
use crate::state::Context;
use crate::state::dots::Dots;
use crate::state::ledger::Streets;
use crate::state::report::Report;
use crate::state::stubs::Stubs;
use crate::state::stubs::columns::LOOK;
use crate::state::view::{Spot, Transition};
use crate::{Activity, HeldBack, Kind, PerKind};

/// A vehicle dot moves at its chain's speed, so a visible stub's speed must be within this share of
/// the dot's.
const SPEED_TOLERANCE: PerKind<f32> = PerKind::new(0.1, 0.07);
/// A vehicle outside that tolerance is given the dot's speed as its target, but no less than this
/// share of its current speed.
const EASING_SHARE: f32 = 0.8;
/// With less than this of its leg left, rounding it to beats would change a dot's speed.
const MIN_LEG_SECONDS: f32 = 0.25;

/// A person must be this near to its fragment's edge.
const BESIDE_FRAGMENT_M: f32 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Refusal {
    /// It may be possible a little further on.
    NotHere,
    NoDots,
}

/// Creates a dot to replace a stub, which the caller must then retire at once.
pub(super) fn stand_in(
    context: &Context,
    streets: &mut Streets,
    stubs: &mut Stubs,
    dots: &mut Dots,
    report: &mut Report,
    (spot, row): (&Spot, usize),
    transition: Transition,
) -> Result<(), Refusal> {
    let (Spot { kind, cell, fragment, .. }, clock) = (*spot, &context.clock);
    let (home, state) = (&context.city.cells[cell], &streets.cells[cell]);
    let track = &home.fragments.track[fragment.index()];
    let at = kind.at(row);
    let look = stubs.table(kind)[LOOK][row];
    // A tram that is off its line has no route as a dot.
    let has_slot = stubs.lane(at).is_some()
        && (kind == Kind::Person || context.classes.of(look).mode != crate::Mode::Tram);
    if !has_slot || !context.may_spawn() || !state.accounts[kind].is_wanted || !state.is_loaded {
        return Err(Refusal::NoDots);
    }
    if dots.living[kind] >= context.budgets.dots[kind] {
        report.hold_back(HeldBack::DOT_BUDGET);
        return Err(Refusal::NoDots);
    }

    let (own_mps, offset_m) =
        (stubs.speed_mps(at, clock.now()), stubs.lane_offset_m(context, kind, row));
    let speed_mps = match kind {
        // A dot cannot run: its record has no room for such a speed.
        Kind::Person => own_mps.clamp(gait::MIN_SPEED_MPS, gait::TOP_SPEED_MPS),
        Kind::Vehicle => context.lane_keeping_at_end(kind, look, home, track).speed_mps(track),
    };
    // A vehicle may have left its fragment since its last update.
    let left_m = track.lane_offset_m + track.length_m - offset_m;
    let is_steady = kind == Kind::Person
        || (stubs.free_speed_mps(at) == speed_mps && stubs.activity(at) != Activity::Braking);
    let is_smooth = is_steady
        && (speed_mps - own_mps).abs() <= SPEED_TOLERANCE[kind] * speed_mps
        && left_m >= MIN_LEG_SECONDS * speed_mps;
    if state.is_closed(track.lane)
        || left_m < 0.0
        || !(is_smooth || matches!(transition, Transition::Instant(_)))
    {
        if kind == Kind::Vehicle {
            stubs.set_free_speed_mps(at, speed_mps.max(EASING_SHARE * own_mps));
        }
        return Err(Refusal::NotHere);
    }

    let point = (stubs.position(at, clock.now()) - home.origin).as_vec3();
    // A dot goes straight to the end of its fragment, so a person who is far from it could cross a wall.
    if kind == Kind::Person
        && track.nearest(point.truncate()).1.sqrt() > walking::room_m(track) + BESIDE_FRAGMENT_M
    {
        return Err(Refusal::NotHere);
    }
    if let Some(Area { mesh, .. }) = stubs.area(&context.city, at) {
        let [own, end] =
            [point, track.point(1.0, 0.0)].map(|it| mesh.local(home.origin + it.as_dvec3()));
        if !mesh.surface.is_open(own, end, 0.1) {
            return Err(Refusal::NotHere);
        }
    }
    let fade = stubs.fade(at).settled(clock.beat());
    let placement = Placement { kind, cell, fragment, offset_m, point, look, speed_mps, fade };
    let (dot, own) = (placement.as_dot(context), Some(stubs.slot(kind, row)));
    if !placement.is_clear_of_dots(context, streets, dots)
        || foresight::would_touch_any(context, stubs, (&dot, spot), own)
    {
        return Err(Refusal::NotHere);
    }
    if !dots.create(cell, kind, dot, stubs.lifecycle(at).archetype) {
        report.hold_back(HeldBack::CAPACITY);
        return Err(Refusal::NoDots);
    }
    streets.enter(cell, fragment, kind);
    report.stats.demoted += 1;
    Ok(())
}
