//! Routes all of the library's allocations to the host's allocator, if the host set one before the
//! first allocation.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::OnceLock;

use super::params::User;

#[derive(Clone, Copy)]
pub(crate) struct Lent {
    pub allocate: unsafe extern "C" fn(User, usize, usize) -> *mut std::ffi::c_void,
    pub release: unsafe extern "C" fn(User, *mut std::ffi::c_void, usize, usize),
    pub user: User,
}

/// Set once: by the host, or else by the first allocation.
static CHOSEN: OnceLock<Option<Lent>> = OnceLock::new();

/// Returns false if the allocator has already been chosen.
pub(crate) fn lend(lent: Lent) -> bool {
    CHOSEN.set(Some(lent)).is_ok()
}

#[inline]
fn chosen() -> &'static Option<Lent> {
    CHOSEN.get_or_init(|| None)
}

struct Chosen;

#[global_allocator]
static ALLOCATOR: Chosen = Chosen;

// SAFETY: the choice never changes, so every block is freed by the allocator that made it. The host
// guarantees that its allocator follows the `GlobalAlloc` contract.
unsafe impl GlobalAlloc for Chosen {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller follows the `GlobalAlloc` contract.
        unsafe {
            match chosen() {
                Some(lent) => (lent.allocate)(lent.user, layout.size(), layout.align()).cast(),
                None => System.alloc(layout),
            }
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller follows the `GlobalAlloc` contract.
        unsafe {
            match chosen() {
                Some(lent) => {
                    (lent.release)(lent.user, block.cast(), layout.size(), layout.align())
                }
                None => System.dealloc(block, layout),
            }
        }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller follows the `GlobalAlloc` contract, and a non-null block has the requested
        // size.
        unsafe {
            if chosen().is_none() {
                return System.alloc_zeroed(layout);
            }
            let block = self.alloc(layout);
            if !block.is_null() {
                block.write_bytes(0, layout.size());
            }
            block
        }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller follows the `GlobalAlloc` contract, and the two blocks do not overlap.
        unsafe {
            if chosen().is_none() {
                return System.realloc(block, layout, size);
            }
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, size.min(layout.size()));
                self.dealloc(block, layout);
            }
            moved
        }
    }
}
