//! The batch pass that chooses speeds: the fastest from which a stub could still stop behind
//! whoever is ahead, should that one brake (Krauss's safe speed).

use throng_layouts::{Lanes, Pass, lanes, lesser};

use crate::PerKind;

/// Slower than this is standing.
const CREEP_MPS: f32 = 0.05;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Manner {
    pub acceleration_mps2: f32,
    pub braking_mps2: f32,
    /// The time kept to whoever is ahead. Stable for any update interval below it.
    pub gap_seconds: f32,
    /// The distance between centres in a standing queue.
    pub standing_m: f32,
}

pub(crate) const MANNER: PerKind<Manner> = PerKind::new(
    Manner { acceleration_mps2: 1.5, braking_mps2: 2.0, gap_seconds: 0.55, standing_m: 0.7 },
    Manner { acceleration_mps2: 2.2, braking_mps2: 3.5, gap_seconds: 1.0, standing_m: 6.5 },
);

/// What a batch of stubs has ahead.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outlooks {
    pub speed_mps: Lanes<f32>,
    pub free_speed_mps: Lanes<f32>,
    /// The time until the stub next chooses.
    pub interval_seconds: Lanes<f32>,
    /// The way that it may go before it is in a queue behind the next obstacle, and that one's speed.
    pub gap_m: Lanes<f32>,
    pub obstacle_speed_mps: Lanes<f32>,
    /// The square of the speed from which it can just slow for a slower lane ahead.
    pub slowing_speed_squared: Lanes<f32>,
}

pub(crate) struct Follow<'a> {
    pub manner: Manner,
    pub outlooks: &'a Outlooks,
    pub speeds: &'a mut Lanes<f32>,
}

impl Pass for Follow<'_> {
    fn scalar(self) {
        let Self { manner, outlooks, speeds } = self;
        let lag = manner.braking_mps2 * manner.gap_seconds;
        for (lane, chosen) in speeds.iter_mut().enumerate() {
            let obstacle = outlooks.obstacle_speed_mps[lane];
            let squared =
                lag * lag + obstacle * obstacle + 2.0 * manner.braking_mps2 * outlooks.gap_m[lane];
            let safe = if squared > 0.0 { squared.sqrt() - lag } else { 0.0 };
            let quickened = outlooks.speed_mps[lane]
                + manner.acceleration_mps2 * outlooks.interval_seconds[lane];
            let speed = quickened
                .min(outlooks.free_speed_mps[lane])
                .min(outlooks.slowing_speed_squared[lane].sqrt());
            *chosen = if safe < CREEP_MPS { 0.0 } else { speed.min(safe) };
        }
    }

    #[inline(always)]
    fn batch(self) {
        let Self { manner, outlooks, speeds } = self;
        let lag = manner.braking_mps2 * manner.gap_seconds;
        *speeds = lanes(|lane| {
            let obstacle = outlooks.obstacle_speed_mps[lane];
            let squared =
                lag * lag + obstacle * obstacle + 2.0 * manner.braking_mps2 * outlooks.gap_m[lane];
            let safe = (if squared > 0.0 { squared } else { 0.0 }).sqrt() - lag;
            let quickened = outlooks.speed_mps[lane]
                + manner.acceleration_mps2 * outlooks.interval_seconds[lane];
            let speed = lesser(
                lesser(quickened, outlooks.free_speed_mps[lane]),
                outlooks.slowing_speed_squared[lane].sqrt(),
            );
            if safe < CREEP_MPS { 0.0 } else { lesser(speed, safe) }
        });
    }
}
