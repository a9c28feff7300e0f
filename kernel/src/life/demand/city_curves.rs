//! Zones that have a daily curve in the city's own data, such as zones calibrated from traffic counts.

use super::Demand;
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::{Density, Kind, PerKind};

/// The factor that replaces the config's daily curve with the zone's own. It changes once per minute.
pub(super) fn factor(context: &Context, zone: u16, kind: Kind) -> f32 {
    context.city.zones()[usize::from(zone)].hourly[kind].map_or(1.0, |curve| {
        let hour = ((context.clock.hour as f32 * 60.0).floor() + 0.5) / 60.0;
        let usual = Density { per_km: PerKind::both(1.0), ..context.config.density };
        curve[hour as usize % 24] / usual.per_km_at(kind, hour).max(1.0e-3)
    })
}

/// Scales the zones for which the demand has no rules.
pub(super) fn follow(context: &Context, streets: &mut Streets, demand: &Demand) {
    if !(context.view.has_jumped || context.clock.is_turn(0)) {
        return;
    }
    for (number, zone) in (0..=u16::MAX).zip(context.city.zones()) {
        let has_curve = Kind::ON_LANES.iter().any(|&kind| zone.hourly[kind].is_some());
        if has_curve && demand.zones.iter().all(|rules| rules.zone != number) {
            let scale = PerKind::from_fn(|kind| factor(context, number, kind));
            streets.rule_zone(number, scale, false);
        }
    }
}
