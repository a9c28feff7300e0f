//! The C API of Throng. Its reference is `include/throng.h`, which is generated from this crate.
//!
//! Rust needs this crate only to share a world, or its components, with code in another language:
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

/// What the benchmark needs to call in as C does. Not a stable API.
#[doc(hidden)]
pub mod raw {
    pub use crate::mirror::all::{Command, Frame, Input, List, Observer};
    pub use crate::mirror::{Space, ToC};
}
