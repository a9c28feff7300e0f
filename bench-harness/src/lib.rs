//! Benchmarks of the batch passes.
