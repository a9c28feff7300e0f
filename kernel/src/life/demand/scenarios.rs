//! Scenario points. Each has one user at a time, depending on the hour and on chance, and then a cooldown.

use throng_derive::Persist;
use throng_layouts::Location;

use super::attendants::{Attendant, Duty};
use super::plan::is_within;
use super::posts::is_in_range;
use super::{Round, long_ticks};
use crate::base::random::Purpose;
use crate::life::behaviour::Urgency;
use crate::state::stubs::columns::RoleFlags;
use crate::state::view::Watcher;
use crate::{HeldBack, Priority, Spawn};

#[derive(Clone, Copy, Debug, Default, Persist)]
pub(super) struct Rest {
    /// The tick at which the cooldown ends.
    pub until: u64,
    /// The number of cooldowns so far, which seeds the next random draw.
    count: u32,
    pub is_taken: bool,
}

impl Round<'_> {
    pub(super) fn visit_scenario(&mut self, watcher: &Watcher, point: usize) {
        let (context, index) = (self.context, self.index);
        let (scenario, post) = (&index.demand.scenarios[point], &index.scenario_posts[point]);
        let (rest, duty) = (self.state.rests[point], Duty::Scenario(point as u32));
        let Ok(kind) = index.demand.kind_of(scenario.archetype) else { return };
        if rest.is_taken
            || context.clock.elapsed < rest.until
            || !is_within(scenario.hours, self.hour())
            || !is_in_range(watcher, kind, post)
            || !self.is_open(post)
            || self.retirer.traffic.streets.forbids(post.point())
        {
            return;
        }
        let draw = context.draw(Purpose::Scenario, point as u64, rest.count.into());
        if draw.unit() >= scenario.chance {
            return self.start_cooldown(duty);
        }
        if self.state.scenario_users >= index.demand.budgets.scenario_users {
            return self.retirer.report.hold_back(HeldBack::DEMAND);
        }
        let mut spawn = Spawn::new(kind, Priority::Community, post.spot.position);
        (spawn.archetype, spawn.look) =
            (scenario.archetype, self.look_of(spawn.kind, scenario.archetype, draw.short()));
        if self.catalogue.ask_for(scenario.archetype)
            && self.may_change()
            && let Some(stub) = self.request_stub_for_post(spawn, post, RoleFlags::empty())
        {
            let since = context.clock.elapsed;
            self.state.enlist(index, Attendant { stub, duty, since, has_arrived: false });
        }
    }

    /// Starts a scenario point's cooldown, after a user has left or the chance has failed.
    pub(super) fn start_cooldown(&mut self, duty: Duty) {
        let Duty::Scenario(point) = duty else { return };
        let cooldown_seconds = self.index.demand.scenarios[point as usize].cooldown_seconds;
        let rest = &mut self.state.rests[point as usize];
        rest.until = self.context.clock.elapsed + long_ticks(cooldown_seconds);
        rest.count = rest.count.wrapping_add(1);
    }

    pub(super) fn tend_user(
        &mut self,
        attendant: &mut Attendant,
        location: Location,
        point: usize,
    ) -> bool {
        let (scenario, post) =
            (&self.index.demand.scenarios[point], &self.index.scenario_posts[point]);
        let ends_at = attendant.since + long_ticks(scenario.stay_seconds);
        let stays = !(attendant.has_arrived && self.context.clock.elapsed >= ends_at)
            && is_within(scenario.hours, self.hour())
            && self.is_kept(self.retirer.traffic.stubs.kind(location), post);
        match stays {
            true => self.keep_post(attendant, location, post, (Urgency::Habit, true)),
            false => self.release(location),
        }
        stays
    }
}
