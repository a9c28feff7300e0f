//! Lends the items of one list to parallel jobs, each item at most once.
#![allow(unsafe_code, reason = "jobs write scattered blocks of one column store")]

use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, Ordering};

/// Tracks which items have been lent.
#[derive(Debug, Default)]
pub struct Loans(Vec<AtomicBool>);

/// Hands out exclusive borrows of a list's items, from any thread.
pub struct Lender<'a, T> {
    first: *mut T,
    is_lent: &'a [AtomicBool],
    items: PhantomData<&'a mut [T]>,
}

// SAFETY: a shared lender lends each item to only one thread.
unsafe impl<T: Send> Sync for Lender<'_, T> {}

impl Loans {
    /// Reserves space for a list of this length.
    pub fn reserve(&mut self, len: usize) {
        self.0.resize_with(len.max(self.0.len()), AtomicBool::default);
    }

    /// Starts lending a list. Space for it must have been reserved.
    pub fn lend<'a, T>(&'a mut self, items: &'a mut [T]) -> Lender<'a, T> {
        let is_lent = &mut self.0[..items.len()];
        is_lent.iter_mut().for_each(|flag| *flag.get_mut() = false);
        Lender { first: items.as_mut_ptr(), is_lent, items: PhantomData }
    }

    /// The memory used.
    pub fn memory_bytes(&self) -> usize {
        crate::allocated_bytes(&self.0)
    }
}

impl<'a, T> Lender<'a, T> {
    /// Borrows an item. Panics if the index is out of range, or the item has already been taken.
    #[inline]
    pub fn take(&self, index: usize) -> &'a mut T {
        assert!(!self.is_lent[index].swap(true, Ordering::Relaxed), "an item is lent twice");
        // SAFETY: the index is in the list, and the swap lets only one caller get here with it.
        unsafe { &mut *self.first.add(index) }
    }

    /// Prefetches a range of an item's bytes.
    #[inline(always)]
    pub fn prefetch(&self, index: usize, bytes: std::ops::Range<usize>) {
        let start = self.first.wrapping_add(index).cast::<u8>();
        bytes.step_by(64).for_each(|offset| crate::prefetch(start.wrapping_add(offset)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[should_panic = "lent twice"]
    fn an_item_is_lent_once_until_lending_starts_again() {
        let (mut loans, mut items) = (Loans::default(), [0; 3]);
        loans.reserve(3);
        *loans.lend(&mut items).take(1) += 1;
        let lender = loans.lend(&mut items);
        assert_eq!((*lender.take(1), *lender.take(2)), (1, 0));
        lender.take(1);
    }
}
