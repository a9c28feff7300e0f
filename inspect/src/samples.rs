//! Statistics of the most recent frames, for the plots.

use std::collections::VecDeque;

use serde::Serialize;
use throng::{Phase, Reason, World};

/// Ten seconds at 60 frames per second.
const KEPT: usize = 600;
/// The maximum number of samples per update, for a page that is catching up.
const MAX_SENT: usize = 60;

#[derive(Debug, Serialize)]
pub struct Sample {
    frame: u64,
    /// By phase.
    microseconds: [u32; Phase::ALL.len()],
    /// By reason.
    removals: [u32; Reason::ALL.len()],
    /// The percentage in use of the dot, stub and actor budgets.
    percent: [u32; 3],
}

#[derive(Default)]
pub struct Samples {
    kept: VecDeque<Sample>,
    /// The total number of samples taken. Frame numbers cannot be used for this, as they can be rewound.
    count: u64,
    /// The dots, stubs and actors after the last whole step. The world has no counts during one.
    pub living: [u32; 3],
}

/// Dots, stubs and actors: how many there are, and their budgets.
pub fn tiers(world: &World) -> [[u32; 3]; 2] {
    let (stats, budgets) = (world.frame().stats(), &world.config().budgets);
    [[stats.dots, stats.stubs, stats.actors], [budgets.dots, budgets.stubs, budgets.actors]]
        .map(|tiers| tiers.map(|tier| tier.total()))
}

impl Samples {
    pub fn note(&mut self, world: &World) {
        let (frame, stats) = (world.frame().number(), world.frame().stats());
        if world.next_system().is_some() {
            return;
        }
        let [living, budgets] = tiers(world);
        self.living = living;
        if self.kept.back().is_some_and(|it| it.frame == frame) {
            return;
        }
        self.kept.truncate(self.kept.partition_point(|it| it.frame < frame));
        if self.kept.len() == KEPT {
            self.kept.pop_front();
        }
        self.count += 1;
        self.kept.push_back(Sample {
            frame,
            microseconds: std::array::from_fn(|it| {
                (stats.phase_seconds(Phase::ALL[it]) * 1e6) as u32
            }),
            removals: std::array::from_fn(|it| stats.retired_for(Reason::ALL[it])),
            percent: [0, 1, 2]
                .map(|it| (100.0 * living[it] as f32 / budgets[it].max(1) as f32).round() as u32),
        });
    }

    /// The next samples that a page lacks. `sent` is the page's position in the sequence, and is advanced.
    pub fn after(&self, sent: &mut u64) -> Vec<&Sample> {
        let lacking = self.count.saturating_sub(*sent).min(self.kept.len() as u64) as usize;
        *sent = self.count - lacking.saturating_sub(MAX_SENT) as u64;
        self.kept.range(self.kept.len() - lacking..).take(MAX_SENT).collect()
    }
}
