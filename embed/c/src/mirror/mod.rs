//! The C twin of each of Throng's types. The twins fix the order and size of every field, so Rust's
//! types can change without changing the ABI. The generator reads these files, and fails on a field
//! or a variant of Rust's that has no twin.
//!
//! A released layout never changes. A new field goes at the end of a struct that has a size, or takes
//! the place of spare bytes. A new variant goes last.

#[macro_use]
mod macros;

mod basics;
mod behaviour;
mod city;
mod classes;
mod commands;
mod config;
mod demand;
mod explain;
mod frame;
#[allow(dead_code, reason = "only the generator reads some of the constants")]
mod ids;
mod input;
mod maps;
mod net;
mod persist;
mod places;
mod reflection;
mod scene;
mod stubs;
mod systems;

/// Every twin.
pub(crate) mod all {
    pub use super::basics::*;
    pub use super::behaviour::*;
    pub use super::city::*;
    pub use super::classes::*;
    pub use super::commands::*;
    pub use super::config::*;
    pub use super::demand::*;
    pub use super::explain::*;
    pub use super::frame::*;
    pub use super::ids::*;
    pub use super::input::*;
    pub use super::maps::*;
    pub use super::net::*;
    pub use super::persist::*;
    pub use super::places::*;
    pub use super::reflection::*;
    pub use super::scene::*;
    pub use super::stubs::*;
    pub use super::systems::*;

    include!("layouts.generated.rs");
}

use std::cell::RefCell;

use throng::Axes;

use crate::boundary::failure::Wrong;

/// The lists and texts that some twins point to.
pub(crate) type Kept = Vec<Box<dyn Send + Sync>>;

/// What a conversion needs besides its value.
pub struct Space {
    /// None for Throng's own, in which every bit passes unchanged.
    axes: Option<Axes>,
    kept: RefCell<Kept>,
}

impl Space {
    /// For Throng's own axes.
    pub const fn native() -> Self {
        Self { axes: None, kept: RefCell::new(Vec::new()) }
    }

    /// For a host's axes.
    pub fn new(axes: Axes) -> Self {
        Self { axes: (axes != Axes::THRONG).then_some(axes), ..Self::native() }
    }

    pub(crate) fn is_native(&self) -> bool {
        self.axes.is_none()
    }

    /// Keeps a list, and gives where it is.
    fn keep<T: Send + Sync + 'static>(&self, items: Vec<T>) -> *const T {
        let start = items.as_ptr();
        self.kept.borrow_mut().push(Box::new(items));
        start
    }

    /// What must outlive the twins that were made with it.
    pub(crate) fn into_kept(self) -> Kept {
        self.kept.into_inner()
    }
}

/// Makes a twin of Rust's value.
pub trait ToC<N> {
    /// The twin.
    fn of(native: &N, space: &Space) -> Self;
}

/// Makes Rust's value of a twin, which may hold any bits.
pub trait ToRust<N> {
    fn native(&self, space: &Space) -> Result<N, Wrong>;
}

/// A struct that begins with its size.
pub trait Versioned: Copy {
    /// Where each field but the size starts: the sizes that an earlier version could have had.
    const STARTS: &[usize];

    fn defaults() -> Self;
}

/// A twin in which every field is zero or null.
pub(crate) fn zeroed<T: Twin>() -> T {
    // SAFETY: it is the promise of `Twin`.
    unsafe { std::mem::zeroed() }
}

/// # Safety
/// Bytes that are all zero are a value of it.
pub unsafe trait Twin: Copy {}
