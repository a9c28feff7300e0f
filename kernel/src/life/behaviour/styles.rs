//! Applies a vehicle's driving style to its intent, and sounds its siren.

use throng_layouts::Location;

use super::turn::Thinker;
use super::{Cause, TaskKind, Urgency};
use crate::state::stubs::intent::{Aim, Conduct, Intent, percent};
use crate::{Activity, DrivingStyle};

/// A weaving vehicle returns to its lane this far before the end of its journey.
const SETTLING_M: f64 = 50.0;
/// A siren is heard at this interval while its vehicle is faster than this speed.
const SIREN_SECONDS: f32 = 0.75;
const SIREN_MPS: f32 = 1.0;
/// A follower may drive at this multiple of the speed limit to catch up.
const FOLLOWING_PACE: f32 = 1.3;
/// A vehicle that weaves only because it was blocked drives at this fraction of its speed.
const SQUEEZING_PACE: f32 = 0.5;

impl Thinker<'_> {
    /// Applies the style that the host set, or else the style that the vehicle's task calls for.
    pub fn add_style(&mut self, location: Location, intent: &mut Intent) {
        let (position, clock) = (self.position(location), &self.context.clock);
        let mind = &mut *self.mind;
        let steerer =
            mind.live().find(|slot| slot.serial == mind.steerer).map(|slot| slot.assignment);
        let style =
            mind.style.unwrap_or(match steerer.map(|it| (it.task.kind, it.cause, it.urgency)) {
                Some((TaskKind::Flee, ..)) => self.settings.fleeing_style,
                Some((TaskKind::Pursue(_), ..) | (_, Cause::Duty, Urgency::Script)) => {
                    self.settings.emergency_style
                }
                _ => DrivingStyle::LAWFUL,
            });
        // A driver that runs lights and overtakes starts weaving as soon as it is blocked.
        let is_impatient = style.runs_lights
            && style.overtakes
            && (self.stubs.activity(location) == Activity::Waiting
                || self.stubs.intent(location).has(Conduct::WEAVES));
        let mut conduct = Conduct::empty();
        conduct.set(Conduct::RUNS_LIGHTS, style.runs_lights);
        conduct.set(Conduct::OVERTAKES, style.overtakes);
        conduct.set(Conduct::SIREN, style.has_siren);
        conduct.set(
            Conduct::WEAVES,
            (style.weaves || is_impatient)
                && steerer.is_some()
                && mind.way.left_m(position).is_none_or(|left_m| left_m > SETTLING_M),
        );
        conduct.set(Conduct::YIELDS, steerer.is_some_and(|it| it.task.kind == TaskKind::MakeWay));
        intent.conduct = conduct.bits();
        let or_zero = |percent: u8| if percent == 100 { 0 } else { percent };
        // Only a follower's task pace can exceed the speed limit.
        let follows = steerer.is_some_and(|it| matches!(it.task.kind, TaskKind::Follow(_)));
        let pace = if follows {
            intent.pace().min(style.speed.max(FOLLOWING_PACE))
        } else if intent.aim().travels() {
            let squeezes = is_impatient && !style.weaves;
            intent.pace().min(1.0) * style.speed * if squeezes { SQUEEZING_PACE } else { 1.0 }
        } else {
            1.0
        };
        (intent.pace_percent, intent.gap_percent) =
            (or_zero(percent(pace).max(1)), or_zero(percent(style.gap)));
        if !style.has_siren {
            mind.siren_at = clock.now();
        } else if clock.has_passed(mind.siren_at) {
            mind.siren_at = clock.after(SIREN_SECONDS);
            self.effects.sounds_siren = self.stubs.speed_mps(location, clock.now()) > SIREN_MPS
                || (intent.aim() != Aim::Chase && intent.aim().travels() && steerer.is_some());
        }
    }
}
