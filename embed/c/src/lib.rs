//! The C API of Throng. The reference is `include/throng.h` and the headers that it includes, which are
//! generated from this crate.
//!
//! A Rust program needs this crate only to share a world or its components with code in another
//! language:
//!
//! ```
//! use throng::systems::Component;
//! use throng_c::{Language, bindings};
//!
//! #[derive(Component)]
//! struct Health {
//!     points: f32,
//! }
//!
//! assert!(bindings::<Health>(Language::C)?.contains("float points;"));
//! # Ok::<(), throng_c::Failure>(())
//! ```

#![allow(unsafe_code, reason = "the whole crate is the C boundary")]

mod boundary;
mod calls;
mod mirror;
mod source;

pub use boundary::failure::Failure;
pub use calls::world::{share, with_world};
pub use source::{Language, bindings};

/// The types that the benchmark needs in order to call the C API. Not a stable API.
#[doc(hidden)]
pub mod raw {
    pub use crate::mirror::all::{Command, Frame, Input, List, Observer};
    pub use crate::mirror::{Space, ToC};
}
