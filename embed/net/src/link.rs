//! A simulated unreliable network, for tests. The same seed and packets give the same deliveries.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// The loss and latency of a [`SimulatedLink`]. The default is a perfect link.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LinkConditions {
    /// The share of packets that are lost.
    pub loss: f64,
    /// The share of packets that arrive twice.
    pub doubling: f64,
    /// The mean one-way latency.
    pub latency_seconds: f64,
    /// The maximum time by which a packet may arrive early or late. This can reorder packets.
    pub jitter_seconds: f64,
    /// The start and end times of an outage, during which all packets are lost.
    pub outage_seconds: [f64; 2],
}

/// One direction of a link.
#[derive(Clone, Debug)]
pub struct SimulatedLink {
    /// The current conditions. A change applies to packets sent afterwards.
    pub conditions: LinkConditions,
    seed: u64,
    draws: u64,
    /// Keyed by arrival time in microseconds, and then by send order.
    in_flight: BTreeMap<(u64, u64), Vec<u8>>,
}

impl SimulatedLink {
    /// Creates a link with no packets in flight.
    pub fn new(seed: u64, conditions: LinkConditions) -> Self {
        Self { conditions, seed, draws: 0, in_flight: BTreeMap::new() }
    }

    /// Sends a packet at the time `now_seconds`.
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
            self.in_flight.insert(
                (microseconds(now_seconds + way_seconds.max(0.0)), self.draws),
                packet.to_vec(),
            );
        }
    }

    /// Returns the next packet that has arrived by `now_seconds`.
    pub fn receive(&mut self, now_seconds: f64) -> Option<Vec<u8>> {
        let first = self.in_flight.first_entry()?;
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
