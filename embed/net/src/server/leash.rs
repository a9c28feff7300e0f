//! Validates a client's position reports against the distance that it could have moved.

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::course::{Tick, radians};
use crate::wire::up::Report;
use crate::wire::within_world;

/// Unused movement time accumulates up to this, to allow for packets that arrive in bursts.
const SLACK_SECONDS: f32 = 0.5;
/// The maximum extrapolation of a report. A client that is silent for longer is stopped.
const MAX_AHEAD_SECONDS: f32 = 0.6;
const MAX_RADIANS_PER_SECOND: f32 = 2.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Leash {
    last: Report,
    /// The server's time that the last report is for.
    stamp: Option<Tick>,
    radians_per_second: f32,
    received_at: f64,
    saved_seconds: f32,
}

impl Leash {
    pub fn at(position: Vec3, heading: u16, now: f64) -> Self {
        let last = Report { position, velocity: Vec3::ZERO, heading };
        Self {
            last,
            stamp: None,
            radians_per_second: 0.0,
            received_at: now,
            saved_seconds: SLACK_SECONDS,
        }
    }

    /// Accepts a report, unless it is too far from the previous one.
    pub fn follow(
        &mut self,
        report: Report,
        stamp: Option<Tick>,
        top_speed_mps: f32,
        now: f64,
    ) -> bool {
        let needed_seconds = report.position.distance(self.last.position) / top_speed_mps;
        let left_seconds = self.saved_seconds + (now - self.received_at) as f32 - needed_seconds;
        if left_seconds < 0.0 {
            return false;
        }
        let apart_seconds = stamp.zip(self.stamp).map_or(0.0, |(new, old)| new.seconds_since(old));
        let turned = radians(report.heading.wrapping_sub(self.last.heading).wrapping_add(0x8000))
            - std::f32::consts::PI;
        let rate = if apart_seconds > 0.0 { turned / apart_seconds } else { 0.0 };
        *self = Self {
            last: Report { velocity: report.velocity.clamp_length_max(top_speed_mps), ..report },
            stamp,
            radians_per_second: rate.clamp(-MAX_RADIANS_PER_SECOND, MAX_RADIANS_PER_SECOND),
            received_at: now,
            saved_seconds: left_seconds.min(SLACK_SECONDS),
        };
        true
    }

    /// The last report, extrapolated to a time on the server's clock.
    pub fn forecast(&self, time: Tick, now: f64) -> Report {
        let silent_seconds = (now - self.received_at) as f32;
        let seconds = self
            .stamp
            .map_or(silent_seconds, |stamp| time.seconds_since(stamp))
            .clamp(0.0, MAX_AHEAD_SECONDS);
        let (Report { position, velocity, heading }, turned) =
            (self.last, self.radians_per_second * seconds);
        let after = |radians: f32| {
            let (sine, cosine) = libm::sincosf(radians);
            velocity.xy().rotate(Vec2::new(cosine, sine)).extend(velocity.z)
        };
        Report {
            position: within_world(position + after(0.5 * turned) * seconds),
            velocity: if silent_seconds < MAX_AHEAD_SECONDS { after(turned) } else { Vec3::ZERO },
            heading: heading.wrapping_add(crate::course::turns(turned)),
        }
    }
}
