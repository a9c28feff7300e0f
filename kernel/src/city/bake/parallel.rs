//! Runs the bake in parallel on the rayon pool that it is called in. Like a step, it starts no pool
//! of its own. Every function here gives the same result on any number of threads.

#[cfg(feature = "rayon")]
use rayon::prelude::*;

#[cfg(feature = "rayon")]
fn is_in_pool() -> bool {
    rayon::current_thread_index().is_some()
}

/// Maps items in order. `work` gets scratch space, and its result must not depend on what was left
/// there.
pub(super) fn map_with<T: Sync, S: Default, R: Send>(
    items: &[T],
    work: impl Fn(&mut S, &T) -> R + Sync + Send,
) -> Vec<R> {
    #[cfg(feature = "rayon")]
    if is_in_pool() {
        return items.par_iter().map_init(S::default, work).collect();
    }
    let mut space = S::default();
    items.iter().map(|item| work(&mut space, item)).collect()
}

pub(in crate::city) fn map<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> R + Sync + Send,
) -> Vec<R> {
    map_with(items, |(): &mut (), item| work(item))
}

/// Updates each item with the input at the same index.
pub(super) fn update<T: Send, I: Send>(
    items: &mut [T],
    inputs: Vec<I>,
    work: impl Fn(&mut T, I) + Sync + Send,
) {
    assert_eq!(items.len(), inputs.len());
    #[cfg(feature = "rayon")]
    if is_in_pool() {
        return items.par_iter_mut().zip(inputs).for_each(|(item, input)| work(item, input));
    }
    items.iter_mut().zip(inputs).for_each(|(item, input)| work(item, input));
}

pub(super) fn join<A: Send, B: Send>(
    first: impl FnOnce() -> A + Send,
    second: impl FnOnce() -> B + Send,
) -> (A, B) {
    #[cfg(feature = "rayon")]
    if is_in_pool() {
        return rayon::join(first, second);
    }
    (first(), second())
}

/// Equal items must be identical, because their order is not defined.
pub(super) fn sort<T: Ord + Send>(items: &mut [T]) {
    #[cfg(feature = "rayon")]
    if is_in_pool() {
        return items.par_sort_unstable();
    }
    items.sort_unstable();
}
