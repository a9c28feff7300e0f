//! The safety layer between a host and the library: checked pointers, ids in place of objects, and a
//! guard that turns every error and panic into a status.

#[cfg(feature = "allocator")]
pub(crate) mod allocator;
pub(crate) mod failure;
pub(crate) mod names;
pub(crate) mod objects;
pub(crate) mod params;
