//! Sample data for steering and following.

use throng_layouts::{BATCH, Batch, Floats, Isa, Pass, Vec2s, batch_from_fn};

use super::{Sample, direction, spread, supported};
use crate::movement::driving::follow::{Outlook, follow};
use crate::movement::walking::steer::{Intention, Neighbour, steer};
use crate::{Driving, Simd};

/// As on a busy footway.
const NEIGHBOURS: usize = 4;
const INTERVAL_SECONDS: f32 = 0.25;

/// An x and a y for each item of a batch.
type Pairs = [Batch<f32>; 2];

fn directions(batch: usize, field: u64) -> Pairs {
    [0, 1].map(|axis| batch_from_fn(|item| direction(batch * BATCH + item, field)[axis]))
}

#[inline(always)]
fn load<S: Isa>([x, y]: &Pairs, at: usize) -> Vec2s<S> {
    Vec2s::load(x, y, at)
}

struct Walkers {
    wish: Pairs,
    facing: Pairs,
    speed_mps: Batch<f32>,
    free_mps: Batch<f32>,
    room_m: Pairs,
    /// Each neighbour's offset, and its direction.
    neighbours: [[Pairs; 2]; NEIGHBOURS],
}

/// Steering of pedestrians with four neighbours each.
pub struct SteeringSample {
    walkers: Vec<Walkers>,
    pub(super) velocities: Vec<Pairs>,
}

impl Sample for SteeringSample {
    fn new(count: usize) -> Self {
        let batch = |batch: usize| Walkers {
            wish: directions(batch, 0),
            facing: directions(batch, u64::from(batch.is_multiple_of(4))),
            speed_mps: spread(batch, 2, 0.0, 1.6),
            free_mps: spread(batch, 3, -0.2, 1.8).map(|speed| speed.max(0.0)),
            room_m: [4, 5].map(|field| spread(batch, field, 0.0, 2.0)),
            neighbours: [10, 20, 30, 40].map(|field| {
                [
                    [1, 2].map(|axis| spread(batch, field + axis, -2.0, 2.0)),
                    directions(batch, field),
                ]
            }),
        };
        let walkers: Vec<Walkers> = (0..count.div_ceil(BATCH)).map(batch).collect();
        Self { velocities: vec![Pairs::default(); walkers.len()], walkers }
    }

    fn items(&self) -> usize {
        self.walkers.len() * BATCH
    }

    fn run(&mut self, simd: Simd) {
        supported(simd).run(self);
    }
}

impl Pass for &mut SteeringSample {
    #[inline(always)]
    fn batch<S: Isa>(self) {
        for (walkers, [x, y]) in self.walkers.iter().zip(&mut self.velocities) {
            for at in (0..BATCH).step_by(S::WIDTH) {
                let (wish, facing) = (load::<S>(&walkers.wish, at), load(&walkers.facing, at));
                let Vec2s { x: left_m, y: right_m } = load(&walkers.room_m, at);
                let walker = Intention {
                    wish,
                    facing,
                    velocity: facing * Floats::load(&walkers.speed_mps, at),
                    along: wish,
                    free_mps: Floats::load(&walkers.free_mps, at),
                    left_m,
                    right_m,
                    ahead_m: left_m * 10.0,
                    interval_seconds: INTERVAL_SECONDS,
                    keep_side: 1.0,
                };
                let mut others = [Neighbour::none(); NEIGHBOURS];
                for (other, [offset, wish]) in others.iter_mut().zip(&walkers.neighbours) {
                    let (offset, wish) = (load(offset, at), load(wish, at));
                    *other = Neighbour { offset, velocity: wish, wish };
                }
                steer(&walker, &others)[0].store(x, y, at);
            }
        }
    }
}

/// Car following.
pub struct FollowingSample {
    /// The fields of an [`Outlook`], in order.
    outlooks: Vec<[Batch<f32>; 10]>,
    /// The speeds after one interval.
    pub(super) speeds: Vec<Batch<f32>>,
}

impl Sample for FollowingSample {
    fn new(count: usize) -> Self {
        let ranges = [
            (0.0, 15.0),
            (0.1, 15.0),
            (0.3, 3.0),
            (0.5, 2.0),
            (-10.0, 40.0),
            (0.0, 6.0),
            (-10.0, 100.0),
            (4.0, 14.0),
            (-5.0, 100.0),
            (-1.0, 40.0),
        ];
        let batch = |batch: usize| {
            std::array::from_fn(|field| {
                spread(batch, field as u64, ranges[field].0, ranges[field].1)
            })
        };
        let outlooks: Vec<_> = (0..count.div_ceil(BATCH)).map(batch).collect();
        Self { speeds: vec![[0.0; BATCH]; outlooks.len()], outlooks }
    }

    fn items(&self) -> usize {
        self.speeds.len() * BATCH
    }

    fn run(&mut self, simd: Simd) {
        supported(simd).run(self);
    }
}

impl Pass for &mut FollowingSample {
    #[inline(always)]
    fn batch<S: Isa>(self) {
        let driving = &Driving::default();
        for (fields, speeds) in self.outlooks.iter().zip(&mut self.speeds) {
            for at in (0..BATCH).step_by(S::WIDTH) {
                let outlook = Outlook::<S> {
                    speed_mps: Floats::load(&fields[0], at),
                    free_mps: Floats::load(&fields[1], at),
                    max_acceleration_mps2: Floats::load(&fields[2], at),
                    headway_seconds: Floats::load(&fields[3], at),
                    gap_m: Floats::load(&fields[4], at),
                    leader_mps: Floats::load(&fields[5], at),
                    slow_m: Floats::load(&fields[6], at),
                    slow_mps: Floats::load(&fields[7], at),
                    stop_m: Floats::load(&fields[8], at),
                    limit_m: Floats::load(&fields[9], at),
                };
                let drive = follow(driving, &outlook, INTERVAL_SECONDS);
                let seconds = drive.duration_seconds.min(INTERVAL_SECONDS);
                (drive.speed_mps + drive.acceleration_mps2 * seconds).store(speeds, at);
            }
        }
    }
}
