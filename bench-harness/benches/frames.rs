//! Whole steps of the standard scenes. `megacity` is left to `throng bench`.

use std::time::Duration;

use criterion::{Criterion, SamplingMode};

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("frames");
    group.sampling_mode(SamplingMode::Flat).sample_size(20);
    for name in ["street", "city", "vista", "metropolis"] {
        // A large city takes long to make, so only those that the filter asks for are.
        let mut scene = None;
        group.bench_function(name, |bencher| {
            let step = scene.get_or_insert_with(|| throng_cli::standard_scene(name));
            bencher.iter_custom(|steps| {
                Duration::from_secs_f64((0..steps).map(|_| step()).sum::<f64>() / 1.0e3)
            });
        });
    }
    group.finish();
    criterion.final_summary();
}
