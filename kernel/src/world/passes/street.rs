//! Sample data for steering and following.

use glam::Vec2;
use throng_layouts::{LANES, Lanes};

use super::{Sample, between, direction, spread, supported};
use crate::movement::driving::follow::{Follow, Outlooks};
use crate::movement::walking::steer::{Choices, Neighbour, Neighbours, Steer, Walker, Walkers};
use crate::{Driving, Simd};

/// As on a busy footway.
const NEIGHBOURS: usize = 4;

/// Steering, of walkers with four neighbours each.
pub struct SteeringSample(Vec<(Walkers, [Neighbours; NEIGHBOURS], Choices)>);

fn walker(item: usize) -> Walker {
    let facing = direction(item, 0);
    Walker {
        wish: facing,
        facing,
        velocity: facing * between(item, 1, 0.0, 1.6),
        along: facing,
        free_mps: between(item, 2, 0.8, 1.8),
        left_m: between(item, 3, 0.0, 2.0),
        right_m: between(item, 4, 0.0, 2.0),
        ahead_m: between(item, 5, 0.0, 30.0),
        interval_seconds: between(item, 6, 0.01, 0.25),
        custom: 1.0,
    }
}

fn neighbour(item: usize) -> Neighbour {
    let offset = Vec2::new(between(item, 7, -2.0, 2.0), between(item, 8, -2.0, 2.0));
    Neighbour { offset, velocity: direction(item, 9), wish: direction(item, 9) }
}

impl Sample for SteeringSample {
    fn new(count: usize) -> Self {
        let mut sample = Self(vec![Default::default(); count.div_ceil(LANES)]);
        for item in 0..sample.items() {
            let (walkers, neighbours, _) = &mut sample.0[item / LANES];
            walkers.set(item % LANES, walker(item));
            for (place, others) in neighbours.iter_mut().enumerate() {
                others.set(item % LANES, neighbour(item * NEIGHBOURS + place));
            }
        }
        sample
    }

    fn items(&self) -> usize {
        self.0.len() * LANES
    }

    fn run(&mut self, simd: Simd) {
        let simd = supported(simd);
        for (walkers, neighbours, choices) in &mut self.0 {
            simd.run(Steer { walkers, neighbours, choices });
        }
    }
}

/// Car following.
pub struct FollowingSample {
    outlooks: Vec<Outlooks>,
    pub(super) speeds: Vec<Lanes<f32>>,
}

impl Sample for FollowingSample {
    fn new(count: usize) -> Self {
        let batch = |batch: usize| Outlooks {
            speed_mps: spread(batch, 0, 0.0, 15.0),
            free_speed_mps: spread(batch, 1, 0.1, 15.0),
            interval_seconds: spread(batch, 2, 0.0, 0.25),
            gap_m: spread(batch, 3, -10.0, 40.0),
            acceleration_mps2: spread(batch, 6, 0.3, 3.0),
            headway_seconds: spread(batch, 7, 0.5, 2.0),
            leader_mps: spread(batch, 4, 0.0, 6.0),
            most_mps: spread(batch, 5, 0.0, 20.0),
        };
        let outlooks: Vec<Outlooks> = (0..count.div_ceil(LANES)).map(batch).collect();
        Self { speeds: vec![[0.0; LANES]; outlooks.len()], outlooks }
    }

    fn items(&self) -> usize {
        self.speeds.len() * LANES
    }

    fn run(&mut self, simd: Simd) {
        let (simd, driving) = (supported(simd), &Driving::default());
        for (outlooks, speeds) in self.outlooks.iter().zip(&mut self.speeds) {
            simd.run(Follow { driving, outlooks, speeds });
        }
    }
}
