//! Each batch pass at every level that this CPU has, beside its scalar twin.

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, Throughput};
use throng::Simd;
use throng::passes::{DotSample, ImportanceSample, KeyholeSample};

/// One size that fits in the second-level cache, and one that has to be streamed.
const COUNTS: [usize; 2] = [8192, 1_000_000];

/// `make` gives a sample and the items in it; `run` is one pass over it.
fn compare<S>(
    criterion: &mut Criterion,
    name: &str,
    make: fn(usize) -> (S, usize),
    run: fn(&mut S, Simd),
) {
    let mut group = criterion.benchmark_group(name);
    for count in COUNTS {
        let (mut sample, items) = make(count);
        group.throughput(Throughput::Elements(items as u64));
        for &simd in Simd::LEVELS.iter().filter(|simd| simd.is_supported()) {
            group.bench_function(BenchmarkId::new(simd.name(), count), |bencher| {
                bencher.iter(|| run(&mut sample, simd))
            });
        }
    }
    group.finish();
}

fn dot_sample(count: usize) -> (DotSample, usize) {
    let mut sample = DotSample::new(count);
    let dots = sample.run(Simd::Scalar).len();
    (sample, dots)
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    compare(&mut criterion, "dots", dot_sample, |sample, simd| _ = black_box(sample.run(simd)));
    compare(
        &mut criterion,
        "keyhole",
        |count| (KeyholeSample::new(count), count),
        |sample, simd| _ = black_box(sample.run(simd)),
    );
    compare(
        &mut criterion,
        "importance",
        |count| (ImportanceSample::new(count), count),
        |sample, simd| _ = black_box(sample.run(simd)),
    );
    criterion.final_summary();
}
