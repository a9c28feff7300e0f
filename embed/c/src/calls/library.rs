//! The library as a whole.

use std::ffi::{c_char, c_void};

use crate::boundary::failure::{self, Failure, guard, last_message};
use crate::boundary::params::{In, Out, User};
use crate::mirror::all::*;
use crate::mirror::{Space, ToRust};

/// Counts the releases that added to the API. A library serves every header up to its own.
pub const API_LEVEL: u32 = 1;

/// Gives memory of a size and an alignment, on any thread. Giving null ends the process.
pub type Allocate =
    Option<unsafe extern "C" fn(user: User, size: usize, align: usize) -> *mut c_void>;
/// Takes such memory back, on any thread.
pub type Release =
    Option<unsafe extern "C" fn(user: User, block: *mut c_void, size: usize, align: usize)>;

/// Which library this is.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Version {
    /// Its version, such as `1.2.0`.
    pub name: Text,
    /// Its `THRONG_API_LEVEL`, which must be at least the header's.
    pub api_level: u32,
}

/// Why the last call on this thread that failed did so. It lasts until the next fails, and is never null.
#[unsafe(no_mangle)]
pub extern "C" fn throng_message() -> *const c_char {
    last_message()
}

/// Gives the version.
#[unsafe(no_mangle)]
pub extern "C" fn throng_version(version: Out<Version>) -> Status {
    guard(|| {
        let name = crate::mirror::ToC::of(&env!("CARGO_PKG_VERSION"), &Space::native());
        version.open("version")?.put(Version { name, api_level: API_LEVEL })
    })
}

/// Has all the library's memory come from the host, for the life of the process. It must be the first call.
#[unsafe(no_mangle)]
pub extern "C" fn throng_set_allocator(allocate: Allocate, release: Release, user: User) -> Status {
    guard(|| {
        let (allocate, release) = allocate.zip(release).ok_or(Failure::new(
            failure::Status::Invalid,
            "allocate or release",
            "is null",
        ))?;
        #[cfg(feature = "allocator")]
        {
            use crate::boundary::allocator::{Lent, lend};
            let late = Failure::new(
                failure::Status::OutOfTurn,
                "throng_set_allocator",
                "must be the first call",
            );
            lend(Lent { allocate, release, user }).then_some(()).ok_or(late)
        }
        #[cfg(not(feature = "allocator"))]
        {
            _ = (allocate, release, user);
            Err(Failure::new(
                failure::Status::Unsupported,
                "throng_set_allocator",
                "is not in this build",
            ))
        }
    })
}

/// Gives the axes and units of an engine.
#[unsafe(no_mangle)]
pub extern "C" fn throng_axes_of(engine: Engine, axes: Out<Axes>) -> Status {
    guard(|| {
        let space = &Space::native();
        axes.give("axes", &engine.native(space)?.axes(), space)
    })
}

/// Gives the budgets of a preset.
#[unsafe(no_mangle)]
pub extern "C" fn throng_budgets_of(preset: Preset, budgets: Out<Budgets>) -> Status {
    guard(|| {
        let space = &Space::native();
        budgets.give("budgets", &throng::Budgets::preset(preset.native(space)?), space)
    })
}

/// Gives budgets with these totals, of which a quarter are vehicles.
#[unsafe(no_mangle)]
pub extern "C" fn throng_budgets_for(
    dots: u32,
    stubs: u32,
    actors: u32,
    budgets: Out<Budgets>,
) -> Status {
    guard(|| {
        budgets.give("budgets", &throng::Budgets::totals(dots, stubs, actors), &Space::native())
    })
}

/// Takes budgets for one observer, and gives those for so many who may be far apart. Each further
/// observer adds half of the stubs, occupants and parked cars, and a quarter of the rest.
#[unsafe(no_mangle)]
pub extern "C" fn throng_budgets_for_observers(
    one: In<Budgets>,
    observers: u32,
    budgets: Out<Budgets>,
) -> Status {
    guard(|| {
        let space = &Space::native();
        let one: throng::Budgets = one.native("one", space)?;
        budgets.give("budgets", &one.for_observers(observers), space)
    })
}

/// WebAssembly's host cannot pass a pointer until it has memory of the module's.
#[cfg(target_family = "wasm")]
mod wasm {
    #[unsafe(no_mangle)]
    extern "C" fn throng_wasm_allocate(words: usize) -> *mut u64 {
        let mut block: Vec<u64> = Vec::new();
        if block.try_reserve_exact(words).is_err() {
            return std::ptr::null_mut();
        }
        block.resize(words, 0);
        Box::into_raw(block.into_boxed_slice()).cast::<u64>()
    }

    /// # Safety
    /// The block came from `throng_wasm_allocate` with that size.
    #[unsafe(no_mangle)]
    unsafe extern "C" fn throng_wasm_release(block: *mut u64, words: usize) {
        // SAFETY: it is the caller's promise.
        drop(unsafe { Box::from_raw(std::ptr::slice_from_raw_parts_mut(block, words)) });
    }
}
