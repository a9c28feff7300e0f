//! Handles, and the pool that allocates them. Freed indices are reused in first-in, first-out
//! order, after a minimum delay, and with a new generation.

use std::collections::VecDeque;
use std::hash::Hasher;

use bytemuck::{Pod, Zeroable};
use throng_derive::Persist;

use crate::{Tally, allocated_bytes, reserve_total};

const FIELD_BITS: u32 = 24;
const FIELD_MASK: u32 = (1 << FIELD_BITS) - 1;
const LIVE: u32 = 1 << 31;

/// From the highest bit: a flag for entity handles, a 15-bit tag, a 24-bit generation and a 24-bit
/// index. No generation is zero, so zero is null.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct RawHandle(pub u64);

impl RawHandle {
    /// The maximum tag.
    pub const MAX_TAG: u16 = (1 << 15) - 1;

    #[inline(always)]
    const fn new(tag: u16, generation: u32, index: u32) -> Self {
        Self((tag as u64) << (2 * FIELD_BITS) | (generation as u64) << FIELD_BITS | index as u64)
    }

    /// The handle's index in its pool.
    #[inline]
    pub const fn index(self) -> usize {
        (self.0 as u32 & FIELD_MASK) as usize
    }

    /// Whether the handle is flagged as an entity of [`Archetypes`](crate::Archetypes).
    #[inline]
    pub const fn is_entity(self) -> bool {
        self.tag() > Self::MAX_TAG
    }

    #[inline]
    const fn tag(self) -> u16 {
        (self.0 >> (2 * FIELD_BITS)) as u16
    }

    #[inline]
    const fn generation(self) -> u32 {
        (self.0 >> FIELD_BITS) as u32 & FIELD_MASK
    }
}

#[derive(Clone, Copy, Debug, Default, Persist)]
struct Slot<T> {
    /// The last generation of the index, with `LIVE` set until it is freed.
    generation: u32,
    value: T,
}

/// Allocates handles, and stores a value next to each, so that one memory access finds both. Times
/// may be in any unit that the caller chooses, and may wrap.
#[derive(Debug, Persist)]
pub struct HandlePool<T = ()> {
    /// The top 16 bits of this pool's handles.
    tag: u16,
    capacity: usize,
    /// One for each index used so far.
    slots: Vec<Slot<T>>,
    /// Freed indices and when they were freed, oldest first.
    freed: VecDeque<[u32; 2]>,
}

impl<T> Slot<T> {
    /// Advances a free slot to its next generation, which is never zero, and returns that
    /// generation.
    #[inline(always)]
    fn occupy(&mut self, value: T) -> u32 {
        debug_assert_eq!(self.generation & LIVE, 0, "the slot is free");
        let generation = if self.generation == FIELD_MASK { 1 } else { self.generation + 1 };
        *self = Self { generation: generation | LIVE, value };
        generation
    }
}

impl<T: Copy + Default> HandlePool<T> {
    /// The maximum number of handles in a pool.
    pub const MAX_CAPACITY: usize = 1 << FIELD_BITS;

    /// Creates an empty pool with zero capacity, whose handles carry `tag`.
    pub fn new(tag: u16) -> Self {
        let tag = tag & RawHandle::MAX_TAG;
        Self { tag, capacity: 0, slots: Vec::new(), freed: VecDeque::new() }
    }

    /// Like [`Self::new`], with handles that are flagged as entities.
    pub(crate) fn for_entities(tag: u16) -> Self {
        Self { tag: tag | !RawHandle::MAX_TAG, ..Self::new(tag) }
    }

    /// Grows to `capacity` indices. No other method allocates memory.
    pub fn reserve(&mut self, capacity: usize) {
        self.capacity = self.capacity.max(capacity.min(Self::MAX_CAPACITY));
        reserve_total(&mut self.slots, self.capacity);
        self.freed.reserve_exact(self.capacity - self.freed.len());
    }

    /// The tag of the pool's handles, and whether they are flagged as entities.
    pub fn tag(&self) -> (u16, bool) {
        (self.tag & RawHandle::MAX_TAG, self.tag > RawHandle::MAX_TAG)
    }

    /// The number of indices.
    pub fn capacity(&self) -> usize {
        self.capacity
    }

    /// The number of live handles.
    pub fn live(&self) -> usize {
        self.slots.len() - self.freed.len()
    }

    /// The number of indices that are not in use, including those still in their reuse delay.
    pub fn spare(&self) -> usize {
        self.capacity - self.live()
    }

    /// A new handle, unless every index is in use or was freed less than `delay` ago.
    pub fn allocate(&mut self, now: u32, delay: u32) -> Option<RawHandle> {
        let index =
            match self.freed.pop_front_if(|[_, freed_at]| now.wrapping_sub(*freed_at) >= delay) {
                Some([index, _]) => index as usize,
                None if self.slots.len() < self.capacity => {
                    self.slots.push(Slot::default());
                    self.slots.len() - 1
                }
                None => return None,
            };
        self.slots[index].occupy(T::default());
        Some(self.handle_at(index))
    }

    /// Fills `indices` with the indices of new handles, ignoring the reuse delay. The pool must
    /// have that many spare.
    #[inline]
    pub(crate) fn allocate_each(
        &mut self,
        indices: &mut [u32],
        value: impl Fn(usize) -> T,
        mut each: impl FnMut(RawHandle),
    ) {
        assert!(indices.len() <= self.spare());
        let (reused, fresh) = indices.split_at_mut(indices.len().min(self.freed.len()));
        let (older, newer) = self.freed.as_slices();
        let (first, second) = reused.split_at_mut(reused.len().min(older.len()));
        for (indices, freed) in [(first, older), (second, newer)] {
            indices.iter_mut().zip(freed).for_each(|(index, &[freed, _])| *index = freed);
        }
        self.freed.drain(..reused.len());
        fresh.iter_mut().zip(self.slots.len() as u32..).for_each(|(index, next)| *index = next);
        self.slots.resize(self.slots.len() + fresh.len(), Slot::default());
        let (tag, slots) = (self.tag, &mut self.slots[..]);
        for (number, &index) in indices.iter().enumerate() {
            each(RawHandle::new(tag, slots[index as usize].occupy(value(number)), index));
        }
    }

    /// Whether [`Self::allocate`] would succeed.
    pub fn has_free(&self, now: u32, delay: u32) -> bool {
        let is_reusable = |&[_, freed_at]: &[u32; 2]| now.wrapping_sub(freed_at) >= delay;
        self.slots.len() < self.capacity || self.freed.front().is_some_and(is_reusable)
    }

    /// Frees a live handle's index. Any other handle is ignored.
    #[inline]
    pub fn free(&mut self, handle: RawHandle, now: u32) {
        if self.is_live(handle) {
            self.slots[handle.index()].generation &= !LIVE;
            self.freed.push_back([handle.index() as u32, now]);
        }
    }

    /// Makes the generation of each freed index wrap after a few more uses, for soak tests.
    pub fn age(&mut self) {
        for &[index, _] in &self.freed {
            self.slots[index as usize].generation = FIELD_MASK - index % 8;
        }
    }

    /// The latest handle allocated for an index.
    #[inline]
    pub fn handle_at(&self, index: usize) -> RawHandle {
        RawHandle::new(self.tag, self.slots[index].generation & FIELD_MASK, index as u32)
    }

    /// Whether the handle could have come from this pool, however long ago.
    pub fn is_own(&self, handle: RawHandle) -> bool {
        handle.tag() == self.tag && handle.generation() != 0 && handle.index() < self.slots.len()
    }

    /// Whether the handle is the latest for its index, freed or not.
    #[inline]
    pub fn is_latest(&self, handle: RawHandle) -> bool {
        handle.index() < self.slots.len() && self.handle_at(handle.index()) == handle
    }

    /// Whether the handle has been allocated and not yet freed.
    #[inline]
    pub fn is_live(&self, handle: RawHandle) -> bool {
        self.find(handle).is_some()
    }

    /// A live handle's value.
    #[inline]
    pub fn find(&self, handle: RawHandle) -> Option<T> {
        self.view().find(handle)
    }

    /// A view of the slots that a loop can keep in registers.
    #[inline(always)]
    pub fn view(&self) -> HandleView<'_, T> {
        HandleView { tag: self.tag, slots: &self.slots }
    }

    #[inline]
    pub(crate) fn value_mut(&mut self, index: usize) -> &mut T {
        &mut self.slots[index].value
    }

    /// The value of the live handle with this index, if there is one.
    pub fn live_value_at(&self, index: usize) -> Option<T> {
        self.slots.get(index).filter(|slot| slot.generation & LIVE != 0).map(|slot| slot.value)
    }

    /// Counts the live handles one by one.
    pub fn count_live(&self) -> usize {
        self.slots.iter().filter(|slot| slot.generation & LIVE != 0).count()
    }

    /// The number of indices that have ever been allocated.
    pub fn indices_used(&self) -> usize {
        self.slots.len()
    }

    /// Whether every generation is in range, and the free list has exactly the indices that are not live.
    pub fn is_sound(&self) -> bool {
        let is_in_range = |slot: &Slot<T>| (1..=FIELD_MASK).contains(&(slot.generation & !LIVE));
        let not_live =
            self.slots.iter().zip(0_u32..).filter(|(slot, _)| slot.generation & LIVE == 0);
        (self.slots.len()..=Self::MAX_CAPACITY).contains(&self.capacity)
            && self.slots.iter().all(is_in_range)
            && self.freed.len() + self.count_live() == self.slots.len()
            && Tally::of(not_live.map(|(_, index)| index))
                == Tally::of(self.freed.iter().map(|&[index, _]| index))
    }

    /// Whether the pool could still allocate this handle in the future, before generations wrap.
    pub fn may_give(&self, handle: RawHandle) -> bool {
        let is_later = |slot: &Slot<T>| handle.generation() > slot.generation & FIELD_MASK;
        handle.tag() == self.tag && self.slots.get(handle.index()).is_none_or(is_later)
    }

    /// Feeds the pool's state, without the values, to a hasher.
    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        self.slots.iter().for_each(|slot| hasher.write(&slot.generation.to_le_bytes()));
        self.freed.iter().for_each(|entry| hasher.write(bytemuck::bytes_of(entry)));
    }

    /// The memory that the pool uses.
    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.slots) + self.freed.capacity() * size_of::<[u32; 2]>()
    }
}

/// Looks handles up in a pool.
#[derive(Clone, Copy, Debug)]
pub struct HandleView<'a, T> {
    tag: u16,
    slots: &'a [Slot<T>],
}

impl<T: Copy> HandleView<'_, T> {
    /// A live handle's value.
    #[inline(always)]
    pub fn find(self, handle: RawHandle) -> Option<T> {
        let slot = self.slots.get(handle.index())?;
        (slot.generation == handle.generation() | LIVE && handle.tag() == self.tag)
            .then_some(slot.value)
    }

    /// Prefetches what [`Self::find`] reads.
    #[inline(always)]
    pub fn prefetch(self, handle: RawHandle) {
        crate::prefetch(self.slots.as_ptr().wrapping_add(handle.index()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pool(capacity: usize) -> HandlePool {
        let mut pool = HandlePool::<()>::new(7);
        pool.reserve(capacity);
        pool
    }

    #[test]
    fn freed_indices_return_in_order_and_only_after_the_delay() {
        let mut pool = pool(2);
        let [first, second] = [(); 2].map(|()| pool.allocate(0, 10).unwrap());
        pool.free(second, u32::MAX);
        pool.free(first, 1);
        assert_eq!(pool.allocate(8, 10), None);
        let reused = pool.allocate(9, 10).unwrap();
        assert_eq!(reused.index(), second.index());
        assert!(pool.is_live(reused) && !pool.is_live(second));
        assert_eq!(pool.allocate(10, 10), None);
        assert_eq!(pool.allocate(11, 10).unwrap().index(), first.index());
    }

    #[test]
    fn null_and_foreign_handles_are_not_live() {
        let mut pool = pool(1);
        let handle = pool.allocate(0, 0).unwrap();
        for other in [0, handle.0 ^ 1 << 48, handle.0 | 1 << 63, handle.0 + 1] {
            assert!(!pool.is_live(RawHandle(other)) && !pool.is_own(RawHandle(other)));
        }
    }

    #[test]
    fn a_generation_wraps_past_zero() {
        let mut pool = pool(1);
        pool.slots.push(Slot { generation: FIELD_MASK | LIVE, value: () });
        pool.free(pool.handle_at(0), 0);
        assert_eq!(pool.allocate(0, 0).unwrap().generation(), 1);
    }
}
