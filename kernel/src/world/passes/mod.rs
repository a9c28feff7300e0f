//! The step's own batch passes on seeded sample data, for the benchmarks and for comparing each
//! with its scalar twin. The samples are also available as plain rows, for benchmarking other
//! libraries. Not a stable API.

mod dots;
mod importance;
mod keyhole;
mod street;

use throng_layouts::{BATCH, Batch, SupportedSimd, batch_from_fn};

use crate::Simd;
use crate::base::clock::Clock;
use crate::base::random::{Draw, Purpose};

pub use dots::{DotRow, DotRows, DotSample, SegmentRow};
pub use importance::{ImportanceSample, ProspectRow};
pub use keyhole::{KeyholeRow, KeyholeSample, LinkRow};
pub use street::{FollowingSample, SteeringSample};

/// A pass with data to run on.
pub trait Sample {
    /// Creates a sample of about `count` items.
    fn new(count: usize) -> Self;

    /// The number of items that a run processes.
    fn items(&self) -> usize;

    /// Runs the pass at a SIMD level, which this CPU must support.
    fn run(&mut self, simd: Simd);
}

fn draw(item: usize, field: u64) -> Draw {
    Draw::new(7, Purpose::Placement, item as u64, field)
}

fn between(item: usize, field: u64, low: f32, high: f32) -> f32 {
    low + (high - low) * draw(item, field).unit()
}

fn spread(batch: usize, field: u64, low: f32, high: f32) -> Batch<f32> {
    batch_from_fn(|row| between(batch * BATCH + row, field, low, high))
}

/// Of unit length.
fn direction(item: usize, field: u64) -> glam::Vec2 {
    let (sin, cos) = libm::sincosf(between(item, field, 0.0, std::f32::consts::TAU));
    glam::Vec2::new(cos, sin)
}

fn supported(simd: Simd) -> SupportedSimd {
    SupportedSimd::new(simd).expect("the caller checks that the level is supported")
}

fn sample_clock() -> Clock {
    Clock { elapsed: 123_456_789, step: 17_476, ..Clock::default() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::timers::find_expired;
    use crate::state::view::keyhole::Band;

    /// Compares by `Debug`, which distinguishes floats that differ in one bit.
    fn assert_every_level_matches_scalar<T: std::fmt::Debug>(mut run: impl FnMut(Simd) -> T) -> T {
        let scalar = run(Simd::Scalar);
        for simd in SupportedSimd::all().map(SupportedSimd::level) {
            assert!(
                format!("{:?}", run(simd)) == format!("{scalar:?}"),
                "{simd:?} differs from its scalar twin"
            );
        }
        scalar
    }

    fn after_run<S: Sample>(count: usize, simd: Simd) -> S {
        let mut sample = S::new(count);
        sample.run(simd);
        sample
    }

    #[test]
    fn dot_interpolation_matches_its_scalar_twin() {
        let instances = assert_every_level_matches_scalar(|simd| {
            after_run::<DotSample>(5000, simd).instances().iter().collect::<Vec<_>>()
        });
        assert!(
            instances.len() == 5000
                && instances.iter().any(|dot| dot.alpha > 0.2 && dot.alpha < 0.8)
        );
    }

    #[test]
    fn picking_dots_by_distance_and_by_timer_matches_the_scalar_twins() {
        let (sample, clock) = (DotSample::new(5000), sample_clock());
        let picked = assert_every_level_matches_scalar(|simd| {
            let (simd, disc) = (supported(simd), (glam::Vec2::new(10.0, -20.0), 60.0));
            let pick = |block: &crate::state::dots::record::Block| {
                let within = block.within(simd, crate::Kind::Vehicle, &clock, disc);
                [within, block.ended(simd, clock.beat().wrapping_add(1000))]
            };
            sample.blocks.iter().map(pick).collect::<Vec<_>>()
        });
        assert!(picked[0].iter().all(|rows| (1..32).contains(&rows.count_ones())));
    }

    #[test]
    fn keyhole_categorisation_matches_its_scalar_twin() {
        let bands = assert_every_level_matches_scalar(|simd| {
            after_run::<KeyholeSample>(50_001, simd).bands().collect::<Vec<_>>()
        });
        assert!((0..=Band::Outside as u8).all(|band| bands.contains(&band)));
    }

    #[test]
    fn importance_matches_its_scalar_twin() {
        let scores = assert_every_level_matches_scalar(|simd| {
            after_run::<ImportanceSample>(5000, simd).scores().to_vec()
        });
        assert!(
            scores.contains(&0.0)
                && scores.iter().any(|&score| score > 6.0)
                && scores.iter().all(|score| score.is_finite())
        );
    }

    #[test]
    fn selection_from_a_kept_threshold_finds_what_sorting_everyone_does() {
        let mut sample = after_run::<ImportanceSample>(20_000, Simd::Auto);
        sample.run(Simd::Auto);
        let (mut all, scores) = (Vec::from_iter(0..20_000), sample.scores());
        all.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
        assert_eq!(Vec::from_iter(sample.chosen()), all[..ImportanceSample::BUDGET]);
    }

    #[test]
    fn steering_matches_its_scalar_twin() {
        let velocities = assert_every_level_matches_scalar(|simd| {
            let velocities = after_run::<SteeringSample>(3200, simd).velocities.concat().concat();
            Vec::from_iter(velocities.into_iter().map(f32::to_bits))
        });
        assert!(velocities.iter().all(|&bits| f32::from_bits(bits).abs() < 3.0));
        assert!(velocities.iter().any(|&bits| f32::from_bits(bits) > 1.0));
    }

    #[test]
    fn following_matches_its_scalar_twin() {
        let speeds = assert_every_level_matches_scalar(|simd| {
            after_run::<FollowingSample>(3200, simd).speeds.concat()
        });
        assert!(speeds.contains(&0.0) && speeds.iter().any(|&speed| speed > 10.0));
    }

    #[test]
    fn the_timer_scan_matches_its_scalar_twin_across_a_wrap() {
        let timers: Vec<Batch<u16>> = (0..100)
            .map(|batch| {
                batch_from_fn(|row| (draw(batch * BATCH + row, 0).short() % 200).wrapping_sub(100))
            })
            .collect();
        let found = assert_every_level_matches_scalar(|simd| {
            let mut found = Vec::new();
            find_expired(supported(simd), &timers.as_flattened()[..3190], 5, &mut found);
            found
        });
        let expected = (0..3190).filter(|&index| timers.as_flattened()[index as usize] as i16 <= 5);
        assert_eq!(found, expected.collect::<Vec<u32>>());
    }
}
