//! The batch passes on seeded sample data, for the benchmarks and for comparing each with its scalar
//! twin. Not a stable API.

use glam::{Vec2, Vec3};
use throng_layouts::{LANES, Lanes, SupportedSimd, lanes};

use crate::api::instances::InstanceBuffer;
use crate::dots::interpolate::{Interpolate, Run};
use crate::dots::record::{Block, Dot};
use crate::frame::clock::Clock;
use crate::frame::fade::{Fade, Ramp};
use crate::frame::random::{Draw, Purpose};
use crate::observe::keyhole::{Band, Categorise, Keyhole, Links};
use crate::rank::importance::{Importance, Prospects};
use crate::{Instances, Kind, Simd};

fn draw(item: usize, field: u64) -> Draw {
    Draw::new(7, Purpose::Placement, item as u64, field)
}

fn supported(simd: Simd) -> SupportedSimd {
    SupportedSimd::new(simd).expect("the caller checks that the level is supported")
}

fn sample_clock() -> Clock {
    Clock { elapsed: 123_456_789, step: 17_476, ..Clock::default() }
}

pub(crate) fn sample_keyhole() -> Keyhole {
    Keyhole {
        centre: Vec2::ZERO,
        facing: Vec2::X,
        cos_half_angle: std::f32::consts::FRAC_1_SQRT_2,
        sin_half_angle: std::f32::consts::FRAC_1_SQRT_2,
        in_view_inner_m: 100.0,
        in_view_outer_m: 200.0,
        out_of_view_inner_m: 25.0,
        out_of_view_outer_m: 150.0,
        side_wall_m: 15.0,
        lowest_z: -50.0,
        highest_z: 50.0,
    }
}

/// Dot interpolation.
pub struct DotSample {
    blocks: Vec<Block>,
    runs: Vec<Run>,
    output: InstanceBuffer,
}

impl DotSample {
    /// About `count` dots, in lists of seven blocks of which the first is part empty.
    pub fn new(count: usize) -> Self {
        let beat = sample_clock().beat();
        let dot = |item: usize| Dot {
            goal: [0, 1, 2].map(|axis| draw(item, axis).short() as i16),
            velocity: [3, 4, 5].map(|axis| draw(item, axis).short() as i16),
            end: beat.wrapping_add(draw(item, 6).short() % 8000),
            look: draw(item, 7).short(),
            fade: Fade {
                end: beat.wrapping_add(draw(item, 8).short() % 400).wrapping_sub(100),
                way: draw(item, 9).short() % 3,
            },
            slot: item as u32,
            heading: draw(item, 10).short() as u8,
            fragment: 0,
        };
        let mut blocks = vec![<Block as bytemuck::Zeroable>::zeroed(); count.div_ceil(LANES)];
        (0..count).for_each(|item| blocks[item / LANES].set(item % LANES, &dot(item)));
        let run = |block: usize| Run {
            block: block as u32,
            len: if block.is_multiple_of(7) {
                1 + u32::from(draw(block, 11).short()) % 32
            } else {
                32
            },
            origin: Vec3::splat((block / 7) as f32),
        };
        let mut output = InstanceBuffer::default();
        output.reserve(blocks.len() * LANES);
        let runs: Vec<Run> = (0..blocks.len()).map(run).collect();
        output.len = crate::publish::count_of(&runs);
        Self { blocks, runs, output }
    }

    /// Runs the pass at a level that this CPU has.
    pub fn run(&mut self, simd: Simd) -> Instances<'_> {
        let (clock, ramp, output) = (sample_clock(), Ramp::new(0.7), self.output.columns());
        supported(simd).run(Interpolate {
            blocks: &self.blocks,
            runs: &self.runs,
            kind: Kind::Vehicle,
            clock,
            ramp,
            output,
        });
        self.output.view()
    }
}

/// Keyhole categorisation.
pub struct KeyholeSample {
    columns: [Vec<i16>; 5],
    bands: Vec<Band>,
}

impl KeyholeSample {
    /// `count` links of up to 45 m, all round a keyhole. Some have no length.
    pub fn new(count: usize) -> Self {
        let start = |axis| (0..count).map(move |item| draw(item, axis).short() as i16 / 8 * 7);
        let span = |item: usize, axis: u64| {
            if item.is_multiple_of(100) { 0 } else { draw(item, axis + 2).short() as i16 / 8 }
        };
        let end =
            |axis| start(axis).enumerate().map(|(item, start)| start + span(item, axis)).collect();
        let columns = [
            start(0).collect(),
            start(1).collect(),
            end(0),
            end(1),
            start(4).map(|z| z / 4).collect(),
        ];
        Self { columns, bands: vec![Band::Outside; count] }
    }

    /// Runs the pass at a level that this CPU has, and gives each link's band as a number.
    pub fn run(&mut self, simd: Simd) -> impl Iterator<Item = u8> {
        let [start_x, start_y, end_x, end_y, z] = &self.columns;
        self.bands.fill(Band::Outside);
        let keyhole = Keyhole { facing: Vec2::new(0.6, 0.8), ..sample_keyhole() };
        supported(simd).run(Categorise {
            keyhole,
            links: Links { start_x, start_y, end_x, end_y, z },
            bands: &mut self.bands,
        });
        self.bands.iter().map(|&band| band as u8)
    }
}

/// Importance scoring.
pub struct ImportanceSample {
    prospects: Vec<Prospects>,
    scores: Vec<Lanes<f32>>,
}

impl ImportanceSample {
    /// About `count` stubs, in range and out.
    pub fn new(count: usize) -> Self {
        let batch = |batch: usize| {
            let spread = |field, low: f32, high: f32| {
                lanes(|lane| low + (high - low) * draw(batch * LANES + lane, field).unit())
            };
            Prospects {
                offset: [
                    spread(0, -200.0, 200.0),
                    spread(1, -200.0, 200.0),
                    spread(2, -10.0, 10.0),
                ],
                drift: [spread(3, -5.0, 5.0), spread(4, -5.0, 5.0)],
                interest_squared: spread(5, 0.0, 1.0e5),
                favour: spread(6, -0.1, 2.0).map(|favour| favour.max(0.0)),
                priority: spread(7, 0.0, 4.0).map(|class| class as u8),
                is_seen: spread(8, 0.0, 1.0).map(|chance| chance < 0.3),
            }
        };
        let prospects: Vec<Prospects> = (0..count.div_ceil(LANES)).map(batch).collect();
        Self { scores: vec![[0.0; LANES]; prospects.len()], prospects }
    }

    /// Runs the pass at a level that this CPU has.
    pub fn run(&mut self, simd: Simd) -> &[f32] {
        supported(simd).run(Importance {
            prospects: &self.prospects,
            range_m: 150.0,
            scores: &mut self.scores,
        });
        self.scores.as_flattened()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::driving::follow::{Follow, Outlooks};
    use crate::frame::timers::find_expired;

    /// Compares by `Debug`, which tells apart every two floats that differ in a bit.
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

    #[test]
    fn dot_interpolation_matches_its_scalar_twin() {
        let instances = assert_every_level_matches_scalar(|simd| {
            DotSample::new(5000).run(simd).iter().collect::<Vec<_>>()
        });
        assert!(
            instances.len() > 4000
                && instances.iter().any(|dot| dot.alpha > 0.2 && dot.alpha < 0.8)
        );
    }

    #[test]
    fn keyhole_categorisation_matches_its_scalar_twin() {
        let bands = assert_every_level_matches_scalar(|simd| {
            KeyholeSample::new(50_001).run(simd).collect::<Vec<_>>()
        });
        assert!((0..=Band::Outside as u8).all(|band| bands.contains(&band)));
    }

    #[test]
    fn importance_matches_its_scalar_twin() {
        let scores = assert_every_level_matches_scalar(|simd| {
            ImportanceSample::new(5000).run(simd).to_vec()
        });
        assert!(
            scores.contains(&0.0)
                && scores.iter().any(|&score| score > 6.0)
                && scores.iter().all(|score| score.is_finite())
        );
    }

    #[test]
    fn following_matches_its_scalar_twin() {
        let speeds = assert_every_level_matches_scalar(|simd| {
            let batch = |batch: usize| {
                let spread = |field, low: f32, high: f32| {
                    lanes(|lane| low + (high - low) * draw(batch * LANES + lane, field).unit())
                };
                let outlooks = Outlooks {
                    speed_mps: spread(0, 0.0, 15.0),
                    free_speed_mps: spread(1, 0.1, 15.0),
                    interval_seconds: spread(2, 0.0, 0.25),
                    gap_m: spread(3, -10.0, 40.0),
                    acceleration_mps2: spread(6, 0.3, 3.0),
                    headway_seconds: spread(7, 0.5, 2.0),
                    leader_mps: spread(4, 0.0, 6.0),
                    most_mps: spread(5, 0.0, 20.0),
                };
                let mut speeds = [0.0; LANES];
                supported(simd).run(Follow {
                    driving: &crate::Driving::default(),
                    outlooks: &outlooks,
                    speeds: &mut speeds,
                });
                speeds
            };
            (0..100).flat_map(batch).collect::<Vec<_>>()
        });
        assert!(speeds.contains(&0.0) && speeds.iter().any(|&speed| speed > 10.0));
    }

    #[test]
    fn the_timer_scan_matches_its_scalar_twin_across_a_wrap() {
        let timers: Vec<Lanes<u16>> = (0..100)
            .map(|batch| {
                lanes(|lane| (draw(batch * LANES + lane, 0).short() % 200).wrapping_sub(100))
            })
            .collect();
        let found = assert_every_level_matches_scalar(|simd| {
            let mut found = Vec::new();
            find_expired(supported(simd), &timers, 3190, 5, &mut found);
            found
        });
        let expected = (0..3190).filter(|&index| timers.as_flattened()[index as usize] as i16 <= 5);
        assert_eq!(found, expected.collect::<Vec<u32>>());
    }
}
