//! Keeps a mirror's world at the server's time, minus the mean one-way latency and a fixed delay.

use crate::course::Tick;
use crate::wire::down::Header;

/// The weight of one packet in the moving average.
const WEIGHT: f64 = 0.03;
/// A packet this far from the average resets it: the server has stalled, or the network route has changed.
const JUMP_SECONDS: f64 = 0.3;
/// An error up to this is tolerated, so that in a steady state the world steps by exactly the host's time.
const SLACK_SECONDS: f64 = 0.02;
/// An error is corrected by running this much faster or slower, or at the maximum rate beyond `FAR_SECONDS`.
const SLEW: f64 = 0.05;
const FAR_SECONDS: f64 = 0.3;
/// Further behind or ahead than this, rejoining is quicker than catching up.
const REJOIN_SECONDS: [f64; 2] = [6.0, -3.0];

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Clock {
    /// The sum of the host's steps.
    pub local: f64,
    /// The server's time in its newest packet, and the local time at which that packet arrived.
    newest: f64,
    received_at: f64,
    has_new_sample: bool,
    is_paused: bool,
    /// The mean of the server's time minus `local`, and the number of packets in that mean.
    offset: f64,
    samples: f64,
    /// The remainder of the current correction.
    owed_seconds: f64,
}

impl Clock {
    pub fn forget_server(&mut self) {
        *self = Self { local: self.local, ..Self::default() };
    }

    pub fn receive(&mut self, header: &Header) {
        let seconds = header.time as f64 / Tick::PER_SECOND;
        if seconds >= self.newest {
            (self.newest, self.is_paused, self.has_new_sample) = (seconds, header.is_paused, true);
        }
    }

    /// Advances the local time. A packet is timed from the step after its arrival, so that a host stall does
    /// not make it seem early.
    pub fn advance(&mut self, seconds: f64) {
        self.local += seconds;
        if std::mem::take(&mut self.has_new_sample) {
            let off = self.newest - self.local - self.offset;
            self.samples =
                if off.abs() > JUMP_SECONDS || self.is_paused { 1.0 } else { self.samples + 1.0 };
            (self.offset, self.received_at) =
                (self.offset + off * WEIGHT.max(1.0 / self.samples), self.local);
        }
    }

    pub fn silent_seconds(&self) -> f64 {
        self.local - self.received_at
    }

    fn target(&self, delay_seconds: f64) -> f64 {
        if self.is_paused { self.newest } else { self.local + self.offset - delay_seconds }
    }

    /// The time to start at. It is a whole number of steps from the server's time, so that at equal step rates
    /// both show the same instants.
    pub fn start_seconds(&self, step_seconds: f64, delay_seconds: f64) -> f64 {
        (self.newest + whole_steps(self.target(delay_seconds) - self.newest, step_seconds)).max(0.0)
    }

    /// The step length for a world that shows the time `shown`, or `None` if it is too far off and must rejoin.
    pub fn step_seconds(
        &mut self,
        shown: f64,
        real_seconds: f64,
        delay_seconds: f64,
        max_seconds: f64,
    ) -> Option<f64> {
        let wanted = self.target(delay_seconds) - shown;
        let lag = wanted - real_seconds.min(max_seconds);
        if !(REJOIN_SECONDS[1]..REJOIN_SECONDS[0]).contains(&lag) {
            return None;
        }
        if self.is_paused || lag.abs() > FAR_SECONDS {
            self.owed_seconds = 0.0;
            // A paused server's packets all have the same time, which the world must reach despite rounding.
            let seconds = if self.is_paused {
                (wanted + 0.5 / Tick::PER_SECOND).min(2.0 * real_seconds)
            } else {
                wanted.max(0.25 * real_seconds)
            };
            return Some(seconds.clamp(0.0, max_seconds));
        }
        if self.owed_seconds == 0.0 && lag.abs() > SLACK_SECONDS.max(real_seconds) {
            self.owed_seconds = whole_steps(lag, real_seconds);
        }
        let paid = self.owed_seconds.clamp(-SLEW * real_seconds, SLEW * real_seconds);
        self.owed_seconds -= paid;
        Some((real_seconds + paid).min(max_seconds))
    }
}

fn whole_steps(seconds: f64, step_seconds: f64) -> f64 {
    if (0.001..0.1).contains(&step_seconds) {
        (seconds / step_seconds).round() * step_seconds
    } else {
        seconds
    }
}
