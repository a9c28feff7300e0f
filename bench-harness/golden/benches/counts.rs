//! Instruction counts of each pass and of whole frames, under callgrind. The levels are named, so
//! that the counts are the same on any x86-64 with AVX2. `.ci/counts` runs it and compares.

#![allow(missing_docs, reason = "the macros make public items")]

use std::hint::black_box;

use iai_callgrind::{library_benchmark, library_benchmark_group, main};
use throng::Simd;
use throng::passes::{
    DotSample, FollowingSample, ImportanceSample, KeyholeSample, Sample, SteeringSample,
};
use throng_golden::Scene;

const ITEMS: usize = 32_768;
/// The first fill is over by then, and the counted steps take in the gunshot.
const WARM_UP_STEPS: u32 = 60;
const COUNTED_STEPS: u32 = 120;

/// Run once, so that selection has its threshold.
fn warm<S: Sample>(simd: Simd) -> (S, Simd) {
    let mut sample = S::new(ITEMS);
    sample.run(simd);
    (sample, simd)
}

/// Each gives its sample back, so that freeing it is not counted.
macro_rules! passes {
    ($($name:ident: $sample:ty,)*) => {$(
        #[library_benchmark]
        #[bench::sse2(warm(Simd::Sse2))]
        #[bench::avx2(warm(Simd::Avx2))]
        fn $name((mut sample, simd): ($sample, Simd)) -> $sample {
            black_box(&mut sample).run(simd);
            sample
        }
    )*};
}

passes! {
    dots: DotSample,
    keyhole: KeyholeSample,
    importance: ImportanceSample,
    steering: SteeringSample,
    following: FollowingSample,
}

fn stepped(mut scene: Scene, steps: u32) -> Scene {
    (0..steps).for_each(|_| scene.step().unwrap());
    scene
}

#[library_benchmark]
#[bench::sse2(stepped(Scene::new(Simd::Sse2).unwrap(), WARM_UP_STEPS))]
#[bench::avx2(stepped(Scene::new(Simd::Avx2).unwrap(), WARM_UP_STEPS))]
fn frames(scene: Scene) -> Scene {
    stepped(black_box(scene), COUNTED_STEPS)
}

library_benchmark_group!(
    name = all;
    benchmarks = dots, keyhole, importance, steering, following, frames
);
main!(library_benchmark_groups = all);
