//! The observe phase: places the watchers, and computes this step's budgets, densities and cells.

mod area;
mod choice;
mod fill;
mod survey;

use crate::PerKind;
use crate::city::gait;
use crate::state::Context;
use crate::state::dots::Dots;
use crate::state::ledger::Streets;
use crate::state::stubs::Stubs;
use crate::state::view::BODY_RADIUS_M;
use crate::state::view::groups::Bounds;
use crate::state::view::watcher::{Conditions, Watcher};
pub(crate) use fill::conclude;
pub(crate) use survey::Survey;

/// The observe phase.
pub(crate) fn observe(
    context: &mut Context,
    streets: &mut Streets,
    dots: &Dots,
    stubs: &Stubs,
    survey: &mut Survey,
) {
    place_watchers(context);
    let zone_scale = streets.budget_scale(&context.city, &context.view.watchers);
    context.budgets = context.config.budgets.scaled(zone_scale);
    let is_frozen = context.is_frozen();
    context.view.plan_fill(&context.budgets, &context.config.limits, is_frozen);
    let (density, hour) = (&context.config.density, context.clock.hour as f32);
    let own = |kind| density.per_km_at(kind, hour) * context.view.density_scale[kind];
    context.per_km = context.remote.map_or_else(|| PerKind::from_fn(own), |it| it.per_km);
    survey.advance(context, streets, dots, stubs);
    let view = &mut context.view;
    view.bounds.clear();
    view.bounds.extend(view.coverage.groups.iter().map(|group| Bounds::of(group, &view.watchers)));
    view.proxies.update(&view.coverage.groups, &view.bounds, &view.watchers);
}

fn place_watchers(context: &mut Context) {
    let frozen = context.is_frozen();
    let Context { view, config, city, remote, .. } = context;
    let first_fill = !view.fill.has_started && !view.observers.is_empty() && !frozen;
    view.fill.has_started |= first_fill;
    view.fill.is_first |= first_fill;
    view.fill.is_active |= first_fill || view.observers.iter().any(|observer| observer.cut);

    let dt = view.dt_seconds as f32;
    let top_speed_mps = PerKind::new(gait::TOP_SPEED_MPS, city.top_speed_mps);
    view.body_radius_m = PerKind::from_fn(|kind| BODY_RADIUS_M[kind] + top_speed_mps[kind] * dt);
    let conditions = Conditions {
        config,
        dt,
        top_vehicle_speed_mps: top_speed_mps.vehicles,
        range_scale: view.range_scale,
        stub_fit: view.stub_fit,
        remote_range_m: remote.map(|it| it.range_m),
    };
    std::mem::swap(&mut view.watchers, &mut view.last_watchers);
    view.watchers.clear();
    for (index, observer) in view.observers.iter().enumerate() {
        let is_same = |last: &&Watcher| last.observer.id == observer.id;
        let last = view.last_watchers.get(index).filter(is_same);
        let last =
            last.or_else(|| view.last_watchers.iter().find(is_same).filter(|_| observer.id != 0));
        view.watchers.push(Watcher::new(observer, last, first_fill || observer.cut, &conditions));
    }
}
