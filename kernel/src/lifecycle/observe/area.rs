//! The area that is relevant to a group of observers, as it was when a survey started.

use glam::Vec3Swizzles;
use throng_derive::Persist;

use crate::lifecycle::retire::GRACE_M;
use crate::state::view::groups::Disc;
use crate::state::view::watcher::{BORDER_M, Watcher};
use crate::{Config, PerKind};

/// Observers may move this far from their surveyed positions without invalidating the survey.
pub(super) const SLACK_M: f32 = 32.0;

/// The discs that are relevant to an observer: round its camera, and round the centre of each
/// keyhole.
#[derive(Clone, Copy, Debug, Persist)]
pub(super) struct Discs([Disc; 3]);

impl Discs {
    pub fn of(watcher: &Watcher) -> Self {
        let (people, vehicles) = (&watcher.reach.people, &watcher.reach.vehicles);
        let kept_m = BORDER_M + GRACE_M;
        let near_m = people.guard_m.max(vehicles.guard_m).max(vehicles.close_m) + kept_m;
        let people_m = (people.keyhole.in_view_outer_m + kept_m).max(watcher.braking_m);
        Self([
            Disc::new(watcher.sight.eye.xy(), near_m.max(watcher.observer.view_m + SLACK_M)),
            Disc::new(people.keyhole.centre, people_m),
            Disc::new(vehicles.keyhole.centre, vehicles.keyhole.in_view_outer_m + kept_m),
        ])
    }

    /// How far the discs of `now` extend outside these discs.
    pub fn strayed_m(&self, now: &Self) -> f32 {
        let pairs = self.0.iter().zip(&now.0);
        pairs.map(|(then, now)| now.reach_from(then.centre) - then.radius_m).fold(0.0, f32::max)
    }
}

#[derive(Clone, Copy, Debug, Persist)]
pub(super) struct Area {
    /// The cells that overlap any of these discs are relevant to the group. The discs include the
    /// slack.
    pub concern: [Disc; 3],
    /// Contains the observers' positions. Remoteness is measured from its rim.
    pub positions: Disc,
    /// Cells this near must be populated, whatever the budget.
    pub needed_m: PerKind<f32>,
    /// The multiplier on the dots' range.
    pub scale: PerKind<f32>,
}

impl Area {
    /// The area of a group. `watchers` and `discs` are those of all observers.
    pub fn of(members: &[u16], watchers: &[Watcher], discs: &[Discs], config: &Config) -> Self {
        let members = members.iter().map(|&member| usize::from(member));
        let watchers = members.clone().map(|member| &watchers[member]);
        let needed_m = |watcher: &Watcher, kind| {
            let reach = &watcher.reach[kind];
            let seen_m = (config.ranges.dots_m[kind] * reach.scale).min(watcher.observer.view_m);
            let ahead_m = reach.keyhole.centre.distance(watcher.position.xy());
            seen_m.max(reach.keyhole.in_view_outer_m + ahead_m) + SLACK_M
        };
        Self {
            concern: [0, 1, 2].map(|disc| {
                let all = Disc::round(members.clone().map(|member| discs[member].0[disc]));
                Disc::new(all.centre, all.radius_m + SLACK_M)
            }),
            positions: Disc::round(watchers.clone().map(|it| Disc::new(it.position.xy(), 0.0))),
            needed_m: PerKind::from_fn(|kind| {
                watchers.clone().map(|it| needed_m(it, kind)).fold(0.0, f32::max)
            }),
            scale: PerKind::from_fn(|kind| {
                watchers.clone().map(|it| it.reach[kind].scale).fold(0.0, f32::max)
            }),
        }
    }
}
