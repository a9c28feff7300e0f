//! Which of a session's packets have arrived.

use crate::wire::up::Acks;

/// The number of packets tracked. Older packets count as lost.
const WINDOW: u32 = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    InFlight,
    Arrived,
    /// A later packet has arrived, and this one has not. Every update sends a packet, so no timeout is needed.
    Lost,
}

#[derive(Debug)]
pub(super) struct Delivery {
    /// The number of the packet that was sent last. The first is 1.
    sent: u32,
    latest_arrived: u32,
    has_arrived: [bool; WINDOW as usize],
}

impl Delivery {
    pub fn new() -> Self {
        Self { sent: 0, latest_arrived: 0, has_arrived: [false; WINDOW as usize] }
    }

    pub fn next_number(&mut self) -> u32 {
        self.sent += 1;
        self.has_arrived[(self.sent % WINDOW) as usize] = false;
        self.sent
    }

    pub fn has_any_arrived(&self) -> bool {
        self.latest_arrived > 0
    }

    pub fn acknowledge(&mut self, acks: Acks) {
        let age = u32::from((self.sent as u16).wrapping_sub(acks.latest));
        if age >= self.sent {
            return;
        }
        self.latest_arrived = self.latest_arrived.max(self.sent - age);
        for age in (0..u64::BITS).filter(|bit| acks.mask >> bit & 1 != 0).map(|bit| age + bit) {
            if age < self.sent.min(WINDOW) {
                self.has_arrived[((self.sent - age) % WINDOW) as usize] = true;
            }
        }
    }

    #[inline]
    pub fn fate(&self, number: u32) -> Fate {
        match () {
            () if number > self.latest_arrived => Fate::InFlight,
            () if self.sent - number < WINDOW && self.has_arrived[(number % WINDOW) as usize] => {
                Fate::Arrived
            }
            () => Fate::Lost,
        }
    }
}
