//! Corpses. Each is a loose stub that the host owns, and is checked once per second against three
//! rings round the observers.

use glam::Vec3;
use throng_layouts::Location;

use super::RetirePass;
use crate::base::clock::TICKS_PER_SECOND;
use crate::base::error::{Error, Problem, require};
use crate::lifecycle::company::leave_party;
use crate::movement::hosted::Hosted;
use crate::movement::{Traffic, hosted};
use crate::state::Context;
use crate::state::report::Report;
use crate::state::stubs::columns::{LifecycleFlags, RoleFlags};
use crate::state::stubs::kind_at;
use crate::state::tokens::Tokens;
use crate::state::view::Transition;
use crate::{Priority, Reason};

fn distance_m(context: &Context, point: Vec3) -> f32 {
    let squares = context.view.watchers.iter().map(|it| it.level_distance_squared(point));
    squares.fold(f32::MAX, f32::min).sqrt()
}

/// Makes a corpse of a living stub, where it is. It may cause one event.
pub(crate) fn kill(
    context: &Context,
    traffic: &mut Traffic,
    hosted: &mut Hosted,
    tokens: &mut Tokens,
    report: &mut Report,
    location: Location,
) -> Result<(), Error> {
    require(
        !traffic.stubs.lifecycle(location).is(RoleFlags::DEAD),
        "stub",
        Problem::NotApplicable,
    )?;
    let stub = traffic.stubs.handle(location);
    hosted::lay_down(context, traffic, hosted, stub)?;
    tokens.release_place(context, traffic.streets, traffic.stubs, report, location);
    leave_party(context, traffic.stubs, location);
    Ok(())
}

impl RetirePass<'_> {
    pub(super) fn clear_corpses(&mut self) {
        let (context, policy) = (self.context, &self.context.config.corpses);
        if context.clock.now() % TICKS_PER_SECOND >= context.clock.step
            || context.view.watchers.is_empty()
        {
            return;
        }
        let (mut left, mut removed, mut is_short_of_room) = (0, 0, false);
        // The farthest unseen corpse, or else the farthest that could fade.
        let mut farthest: Option<((bool, u32), Location, Transition)> = None;
        for index in 0..self.hosted.len() {
            let stubs = &*self.retirer.traffic.stubs;
            let is_corpse =
                |&at: &Location| stubs.lifecycle(at).is(RoleFlags::DEAD) && !stubs.is_leaving(at);
            let Some(location) = stubs.find(self.hosted.stub_at(index)).filter(is_corpse) else {
                continue;
            };
            let (Some(kind), lifecycle) = (kind_at(location), stubs.lifecycle(location)) else {
                continue;
            };
            let spot = stubs.spot(context, kind, location.row());
            let (transition, distance_m) =
                (context.departure(&spot), distance_m(context, spot.point));
            let is_unseen = matches!(transition, Transition::Instant(_))
                && !lifecycle.has(LifecycleFlags::REMEMBERED);
            let is_kept = lifecycle.priority() == Priority::Story
                || lifecycle.has(LifecycleFlags::PINNED)
                || lifecycle.is(RoleFlags::FLAGGED)
                || self
                    .retirer
                    .traffic
                    .streets
                    .protects(&context.city, spot.fragment, || spot.point);
            is_short_of_room |=
                stubs.living[kind] + 2 * context.stub_reserve(kind) >= context.stub_allowance(kind);
            let must_go = distance_m > policy.outer_m || (distance_m > policy.inner_m && is_unseen);
            if must_go && !is_kept && self.retirer.retire(location, Reason::Dead, transition) {
                removed += 1;
                continue;
            }
            left += 1;
            let order = (matches!(transition, Transition::Instant(_)), distance_m.to_bits());
            if !is_kept
                && transition != Transition::Wait
                && farthest.is_none_or(|(best, ..)| order > best)
            {
                farthest = Some((order, location, transition));
            }
        }
        is_short_of_room |= self.hosted.check_room(&context.config.limits).is_err();
        if let Some((_, location, transition)) = farthest
            && left > policy.threshold
            && is_short_of_room
            && removed == 0
        {
            self.retirer.retire(location, Reason::Dead, transition);
        }
    }
}
