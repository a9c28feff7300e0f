//! The batch pass that chooses speeds by the intelligent driver model (Treiber, Hennecke and
//! Helbing, 2000).

use throng_layouts::{Isa, Lanes, Pass, lanes, lesser};

use crate::Driving;

/// Nobody brakes harder: tyres on a dry road.
pub(super) const HARDEST_BRAKING_MPS2: f32 = 9.0;
/// The model only ever creeps up to a halt. Slower than this, and gaining less than that, is standing.
const CREEP_MPS: f32 = 0.1;
const CREEP_MPS2: f32 = 0.15;
/// Keeps the model's braking finite.
const LEAST_GAP_M: f32 = 0.05;

/// What a batch of vehicles has ahead.
#[derive(Clone, Debug, Default)]
pub(crate) struct Outlooks {
    pub speed_mps: Lanes<f32>,
    pub free_speed_mps: Lanes<f32>,
    /// The time until the vehicle next chooses.
    pub interval_seconds: Lanes<f32>,
    pub acceleration_mps2: Lanes<f32>,
    pub headway_seconds: Lanes<f32>,
    /// The gap between its bumper and its leader's, and that one's speed.
    pub gap_m: Lanes<f32>,
    pub leader_mps: Lanes<f32>,
    /// The speed from which it can just slow for the bends and stop lines ahead.
    pub most_mps: Lanes<f32>,
}

impl Outlooks {
    #[inline(always)]
    fn acceleration(&self, driving: &Driving, lane: usize) -> f32 {
        let (speed, most) = (self.speed_mps[lane], self.acceleration_mps2[lane]);
        let closing =
            (speed - self.leader_mps[lane]) / (2.0 * (most * driving.braking_mps2).sqrt());
        let wanted_m =
            driving.standing_gap_m + greater(speed * (self.headway_seconds[lane] + closing), 0.0);
        let (haste, crowding) =
            (speed / self.free_speed_mps[lane], wanted_m / greater(self.gap_m[lane], LEAST_GAP_M));
        most * (1.0 - (haste * haste) * (haste * haste) - crowding * crowding)
    }
}

#[inline(always)]
fn greater(first: f32, second: f32) -> f32 {
    if first > second { first } else { second }
}

pub(crate) struct Follow<'a> {
    pub driving: &'a Driving,
    pub outlooks: &'a Outlooks,
    pub speeds: &'a mut Lanes<f32>,
}

impl Pass for Follow<'_> {
    fn scalar(self) {
        let Self { driving, outlooks, speeds } = self;
        for (lane, chosen) in speeds.iter_mut().enumerate() {
            let (speed, interval) = (outlooks.speed_mps[lane], outlooks.interval_seconds[lane]);
            let acceleration = outlooks.acceleration(driving, lane);
            *chosen = (speed + acceleration * interval)
                .min(outlooks.most_mps[lane])
                .max(speed - HARDEST_BRAKING_MPS2 * interval);
            if *chosen <= 0.0 || (*chosen < CREEP_MPS && acceleration < CREEP_MPS2) {
                *chosen = 0.0;
            }
        }
    }

    #[inline(always)]
    fn batch<S: Isa>(self) {
        let Self { driving, outlooks, speeds } = self;
        *speeds = lanes(|lane| {
            let (speed, interval) = (outlooks.speed_mps[lane], outlooks.interval_seconds[lane]);
            let acceleration = outlooks.acceleration(driving, lane);
            let wanted = lesser(speed + acceleration * interval, outlooks.most_mps[lane]);
            let chosen = greater(wanted, speed - HARDEST_BRAKING_MPS2 * interval);
            let stands = (chosen <= 0.0) | ((chosen < CREEP_MPS) & (acceleration < CREEP_MPS2));
            if stands { 0.0 } else { chosen }
        });
    }
}
