//! Throng's memory layouts: handles, archetype tables, queues and SIMD dispatch.
//!
//! This crate is internal to the crate `throng`, and has no stable API of its own.

// The derive macro refers to this crate by name.
extern crate self as throng_layouts;

mod archetypes;
mod blocks;
mod handle;
mod interner;
mod lender;
mod outbox;
pub mod persist;
mod row_block;
mod simd;
mod store;
mod table;
mod tally;

pub use archetypes::{
    Archetypes, BLOCK_ROWS, Label, Place, Shortage, Signature, TABLE_ROWS, bits_of,
};
pub use blocks::BLOCK_BYTES;
pub use handle::{HandlePool, HandleView, RawHandle};
pub use interner::Interner;
pub use lender::{Lender, Loans};
pub use outbox::{Appender, Outbox, Writer};
pub use row_block::{ROWS, RowBlock};
pub use simd::{
    BATCH, Batch, Floats, Integer, IntoVec2s, Ints, Isa, Mask, Pass, Scalar, Simd, SupportedSimd,
    Vec2s, batch_from_fn, ordered_max, ordered_min, prefetch, prefetch_all, set_bits,
};
pub use store::{Location, Store};
pub use table::{COLUMN_ALIGN, Component, FIRST_OPAQUE, Key, Table};
pub use tally::Tally;

/// Reserves a total of `capacity` items, so that pushing up to that length never allocates.
pub fn reserve_total<T>(items: &mut Vec<T>, capacity: usize) {
    items.reserve_exact(capacity.saturating_sub(items.len()));
}

/// The bytes that a vector has allocated.
pub fn allocated_bytes<T>(items: &Vec<T>) -> usize {
    items.capacity() * size_of::<T>()
}
