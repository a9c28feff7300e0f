//! Twins. A twin is the C-compatible counterpart of a Rust type. It fixes the order and size of every
//! field, so the Rust type can change without changing the ABI. The generator reads these files, and
//! fails if a Rust field or variant is missing from its twin.
//!
//! A released layout never changes. A new field goes at the end of a struct that has a `size` field, or
//! replaces spare bytes. A new variant goes last.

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

use crate::boundary::failure::BadArgument;

/// Owns the lists and strings that twins point to.
pub(crate) type Storage = Vec<Box<dyn Send + Sync>>;

/// The context of a conversion: the host's axes, and storage for converted lists and strings.
pub struct Space {
    /// `None` for Throng's own axes, where values pass through bit for bit.
    axes: Option<Axes>,
    kept: RefCell<Storage>,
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

    /// Stores a list, and returns a pointer to its items.
    fn keep<T: Send + Sync + 'static>(&self, items: Vec<T>) -> *const T {
        let start = items.as_ptr();
        self.kept.borrow_mut().push(Box::new(items));
        start
    }

    /// Returns the storage, which must outlive the twins that were made with it.
    pub(crate) fn into_storage(self) -> Storage {
        self.kept.into_inner()
    }
}

/// Converts a Rust value to its twin.
pub trait ToC<N> {
    /// Returns the twin.
    fn of(native: &N, space: &Space) -> Self;
}

/// Converts a twin to a Rust value. The twin may hold any bits, so this validates it.
pub trait ToRust<N> {
    fn native(&self, space: &Space) -> Result<N, BadArgument>;
}

/// A struct whose first field is its size.
pub trait Versioned: Copy {
    /// The offset of each field after the size. These are the sizes that an earlier version could have
    /// had.
    const STARTS: &[usize];

    fn defaults() -> Self;
}

/// A twin in which every field is zero or null.
pub(crate) fn zeroed<T: Twin>() -> T {
    // SAFETY: `Twin` guarantees that all zeros is a valid value.
    unsafe { std::mem::zeroed() }
}

/// # Safety
/// All zeros must be a valid value of the type.
pub unsafe trait Twin: Copy {}
