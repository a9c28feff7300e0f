//! A bad network, for tests. One seed and one list of packets give the same deliveries.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// How bad a [`SimulatedLink`] is. The default is a perfect one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LinkConditions {
    /// The share of packets that are lost.
    pub loss: f64,
    /// The share of packets that arrive twice.
    pub doubling: f64,
    /// The mean time on the way.
    pub latency_seconds: f64,
    /// How much sooner or later a packet may arrive. Packets overtake each other by that.
    pub jitter_seconds: f64,
    /// When all packets begin to be lost, and when that ends.
    pub outage_seconds: [f64; 2],
}

/// One direction of a link.
#[derive(Clone, Debug)]
pub struct SimulatedLink {
    /// They apply to packets that are sent from now on.
    pub conditions: LinkConditions,
    seed: u64,
    draws: u64,
    /// By the microsecond of arrival, and then in order of sending.
    on_the_way: BTreeMap<(u64, u64), Vec<u8>>,
}

impl SimulatedLink {
    /// A link with nothing on its way.
    pub fn new(seed: u64, conditions: LinkConditions) -> Self {
        Self { conditions, seed, draws: 0, on_the_way: BTreeMap::new() }
    }

    /// Sends a packet at a time.
    pub fn send(&mut self, now_seconds: f64, packet: &[u8]) {
        let LinkConditions {
            loss,
            doubling,
            latency_seconds,
            jitter_seconds,
            outage_seconds: [from, to],
        } = self.conditions;
        if (from..to).contains(&now_seconds) || self.draw() < loss {
            return;
        }
        for _ in 0..1 + u8::from(self.draw() < doubling) {
            let way_seconds = latency_seconds + jitter_seconds * (2.0 * self.draw() - 1.0);
            self.on_the_way.insert(
                (microseconds(now_seconds + way_seconds.max(0.0)), self.draws),
                packet.to_vec(),
            );
        }
    }

    /// The next packet that has arrived by a time.
    pub fn receive(&mut self, now_seconds: f64) -> Option<Vec<u8>> {
        let first = self.on_the_way.first_entry()?;
        (first.key().0 <= microseconds(now_seconds)).then(|| first.remove())
    }

    fn draw(&mut self) -> f64 {
        self.draws += 1;
        (xxh3_64_with_seed(&self.draws.to_le_bytes(), self.seed) >> 11) as f64
            / (1_u64 << 53) as f64
    }
}

fn microseconds(seconds: f64) -> u64 {
    (seconds * 1.0e6).round() as u64
}
