//! How Throng's data lies in memory: handles, archetype tables and SIMD dispatch.
//!
//! This crate serves the crate `throng`, and has no stable API of its own.

mod handle;
mod simd;
mod store;
mod table;

pub use handle::{HandlePool, RawHandle};
pub use simd::{
    LANES, Lanes, Pass, Simd, SupportedSimd, greater, lanes, lesser, prefetch, set_bits,
};
pub use store::{Location, Store};
pub use table::{Component, Key, Table};

/// Makes room for `capacity` items in all, so that pushing up to there never allocates.
pub fn reserve_total<T>(items: &mut Vec<T>, capacity: usize) {
    items.reserve_exact(capacity.saturating_sub(items.len()));
}

/// The bytes that a vector has allocated.
pub fn allocated_bytes<T>(items: &Vec<T>) -> usize {
    items.capacity() * size_of::<T>()
}
