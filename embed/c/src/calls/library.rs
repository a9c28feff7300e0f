//! Calls that need no object.

use std::ffi::{c_char, c_void};

use crate::boundary::failure::{self, Failure, guard, last_message};
use crate::boundary::params::{In, Out, User};
use crate::mirror::all::*;
use crate::mirror::{Space, ToRust};

/// The number of releases that added to the API. A library works with every header whose level is at
/// most its own.
pub const API_LEVEL: u32 = 2;

/// Allocates memory of the given size and alignment. It may be called on any thread. Returning null
/// aborts the process.
pub type Allocate =
    Option<unsafe extern "C" fn(user: User, size: usize, align: usize) -> *mut c_void>;
/// Frees memory from the allocate callback. It may be called on any thread.
pub type Release =
    Option<unsafe extern "C" fn(user: User, block: *mut c_void, size: usize, align: usize)>;

/// The library's version.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Version {
    /// The release, such as `1.2.0`.
    pub name: Text,
    /// The library's `THRONG_API_LEVEL`, which must be at least the header's.
    pub api_level: u32,
}

/// Returns the error message of the last call that failed on this thread. The pointer is never null,
/// and the text is valid until the next failure on this thread.
#[unsafe(no_mangle)]
pub extern "C" fn throng_message() -> *const c_char {
    last_message()
}

/// Returns the library's version.
#[unsafe(no_mangle)]
pub extern "C" fn throng_version(version: Out<Version>) -> Status {
    guard(|| {
        let name = crate::mirror::ToC::of(&env!("CARGO_PKG_VERSION"), &Space::native());
        version.open("version")?.put(Version { name, api_level: API_LEVEL })
    })
}

/// Sets the allocator for all of the library's memory, for the life of the process. It must be the
/// first call.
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

/// Returns the axes and units of an engine.
#[unsafe(no_mangle)]
pub extern "C" fn throng_axes_of(engine: Engine, axes: Out<Axes>) -> Status {
    guard(|| {
        let space = &Space::native();
        axes.give("axes", &engine.native(space)?.axes(), space)
    })
}

/// Returns the budgets of a preset.
#[unsafe(no_mangle)]
pub extern "C" fn throng_budgets_of(preset: Preset, budgets: Out<Budgets>) -> Status {
    guard(|| {
        let space = &Space::native();
        budgets.give("budgets", &throng::Budgets::preset(preset.native(space)?), space)
    })
}

/// Returns budgets with the given totals, of which a quarter are for vehicles.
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

/// Scales budgets for one observer to a number of observers that may be far apart. Each extra observer
/// adds half of the stubs, occupants and parked cars, and a quarter of the other budgets.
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

/// A WebAssembly host needs to allocate in the module's memory before it can pass a pointer.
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
        // SAFETY: the caller guarantees that the block came from `throng_wasm_allocate` with that size.
        drop(unsafe { Box::from_raw(std::ptr::slice_from_raw_parts_mut(block, words)) });
    }
}
