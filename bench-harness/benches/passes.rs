//! Each batch pass at every level that this CPU has, beside its scalar twin.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, Throughput};
use throng::Simd;
use throng::passes::{
    DotSample, FollowingSample, ImportanceSample, KeyholeSample, Sample, SteeringSample,
};

/// One size that fits in the second-level cache, and one that has to be streamed.
const COUNTS: [usize; 2] = [8192, 1_000_000];

fn compare<S: Sample>(criterion: &mut Criterion, name: &str, counts: &[usize]) {
    let mut group = criterion.benchmark_group(name);
    for &count in counts {
        let mut sample = S::new(count);
        group.throughput(Throughput::Elements(sample.items() as u64));
        for &simd in Simd::LEVELS.iter().filter(|simd| simd.is_supported()) {
            group.bench_function(BenchmarkId::new(simd.name(), count), |bencher| {
                bencher.iter(|| black_box(&mut sample).run(simd))
            });
        }
    }
    group.finish();
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    compare::<DotSample>(&mut criterion, "dots", &COUNTS);
    compare::<KeyholeSample>(&mut criterion, "keyhole", &COUNTS);
    compare::<ImportanceSample>(&mut criterion, "importance", &COUNTS);
    // The step fills these batches just before it runs them, so they are never streamed.
    compare::<SteeringSample>(&mut criterion, "steering", &[1024]);
    compare::<FollowingSample>(&mut criterion, "following", &[1024]);
    criterion.final_summary();
}
