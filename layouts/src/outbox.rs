//! A queue that many jobs write at once, without a lock. Its capacity is divided among them in
//! advance, so neither the order of its items nor which of them fit depends on timing.

#![allow(unsafe_code, reason = "jobs write their own parts of one column of items")]

use std::cell::UnsafeCell;
use std::slice;
#[cfg(not(loom))]
use std::sync::atomic::{AtomicU32, Ordering};

#[cfg(loom)]
use loom::sync::atomic::{AtomicU32, Ordering};

/// The states of a part. Any other value is the length of a closed part.
const UNOPENED: u32 = u32::MAX;
const WRITING: u32 = u32::MAX - 1;
/// Set in a closed part's state if an item did not fit.
const OVERFLOWED: u32 = 1 << 31;

/// One job's range of the queue. It is opened once, and can be read after it has been closed.
struct Part {
    start: u32,
    end: u32,
    state: AtomicU32,
    /// Represents the part's items, so that loom sees their accesses.
    #[cfg(loom)]
    probe: loom::cell::UnsafeCell<()>,
}

impl Part {
    fn closed_state(&self) -> Option<u32> {
        Some(self.state.load(Ordering::Acquire)).filter(|&state| state < WRITING)
    }
}

/// A fixed-capacity queue, divided into parts.
pub struct Outbox<T> {
    items: Box<[UnsafeCell<T>]>,
    parts: Vec<Part>,
}

// SAFETY: a part has at most one writer, and no reader until that writer has released it.
unsafe impl<T: Send + Sync> Sync for Outbox<T> {}

impl<T: Clone> Outbox<T> {
    /// The maximum capacity of an outbox, in items.
    pub const MAX_ROOM: usize = 1 << 30;

    /// Creates an outbox with a capacity of `room` items, and no parts.
    pub fn new(filler: T, room: usize) -> Self {
        let items = Box::into_raw(vec![filler; room.min(Self::MAX_ROOM)].into_boxed_slice());
        // SAFETY: an `UnsafeCell` has the same layout as its value. Wrapping each item would touch
        // every page.
        let items = unsafe { Box::from_raw(items as *mut [UnsafeCell<T>]) };
        Self { items, parts: Vec::new() }
    }

    /// The capacity, in items.
    pub fn room(&self) -> usize {
        self.items.len()
    }

    /// Reserves space for this many parts.
    pub fn reserve_parts(&mut self, parts: usize) {
        crate::reserve_total(&mut self.parts, parts);
    }

    /// Empties the outbox, and divides its capacity among parts in proportion to `weights`, in
    /// multiples of `grain`.
    pub fn divide(&mut self, weights: &[u32], grain: usize) {
        let total = weights.iter().map(|&weight| u64::from(weight)).sum::<u64>().max(1);
        let grains = (self.items.len() / grain) as u128;
        let edge = |weight: u64| (grains * u128::from(weight) / u128::from(total)) as usize * grain;
        let (mut sum, mut start) = (0, 0);
        self.parts.clear();
        self.parts.extend(weights.iter().map(|&weight| {
            sum += u64::from(weight);
            let end = edge(sum) as u32;
            Part {
                start: std::mem::replace(&mut start, end),
                end,
                state: AtomicU32::new(UNOPENED),
                #[cfg(loom)]
                probe: loom::cell::UnsafeCell::new(()),
            }
        }));
    }

    /// Empties the outbox, and removes its parts.
    pub fn clear(&mut self) {
        self.parts.clear();
    }

    /// Opens a part. If the part does not exist or was opened before, the writer has zero capacity.
    #[inline]
    pub fn writer(&self, part: usize) -> Writer<'_, T> {
        let part = self.parts.get(part).filter(|part| {
            let relaxed = Ordering::Relaxed;
            part.state.compare_exchange(UNOPENED, WRITING, relaxed, relaxed).is_ok()
        });
        let (start, room) = part.map_or((0, 0), |part| (part.start, part.end - part.start));
        // SAFETY: parts are disjoint ranges of the items, and the exchange gives each part to only
        // one caller.
        let items = unsafe { slice::from_raw_parts_mut(self.item(start), room as usize) };
        Writer { items, fill: Fill::default(), part }
    }

    /// The contents of the closed parts, in order.
    pub fn filled(&self) -> impl Iterator<Item = &[T]> + Clone {
        self.parts.iter().filter_map(|part| {
            let len = part.closed_state()? & !OVERFLOWED;
            #[cfg(loom)]
            part.probe.with(|_| ());
            // SAFETY: the writer's release was acquired, and a closed part is never opened again.
            Some(unsafe { slice::from_raw_parts(self.item(part.start), len as usize) })
        })
    }

    /// Like [`Self::filled`], but mutable.
    pub fn filled_mut(&mut self) -> impl Iterator<Item = &mut [T]> {
        let this = &*self;
        this.parts.iter().filter_map(|part| {
            let len = part.closed_state()? & !OVERFLOWED;
            // SAFETY: the outbox is borrowed exclusively, and parts are disjoint.
            Some(unsafe { slice::from_raw_parts_mut(this.item(part.start), len as usize) })
        })
    }

    /// Whether an item failed to fit in any closed part.
    pub fn has_overflowed(&self) -> bool {
        self.parts.iter().filter_map(Part::closed_state).any(|state| state & OVERFLOWED != 0)
    }

    /// The memory used.
    pub fn memory_bytes(&self) -> usize {
        size_of_val(&*self.items) + crate::allocated_bytes(&self.parts)
    }

    #[inline]
    fn item(&self, index: u32) -> *mut T {
        UnsafeCell::raw_get(self.items.as_ptr().wrapping_add(index as usize))
    }
}

/// Holds one part of an outbox open, and closes it when it is dropped.
pub struct Writer<'a, T> {
    items: &'a mut [T],
    fill: Fill,
    part: Option<&'a Part>,
}

#[derive(Default)]
struct Fill {
    len: usize,
    has_overflowed: bool,
}

/// Appends to a writer's part. Unlike a borrowed writer, it has only one lifetime parameter.
pub struct Appender<'a, T> {
    items: &'a mut [T],
    fill: &'a mut Fill,
}

impl<T> Writer<'_, T> {
    /// Borrows the writer as an appender.
    #[inline(always)]
    pub fn appender(&mut self) -> Appender<'_, T> {
        Appender { items: self.items, fill: &mut self.fill }
    }
}

impl<T> Appender<'_, T> {
    /// Adds `count` items for the caller to set, if they fit.
    #[inline(always)]
    pub fn add(&mut self, count: usize) -> Option<&mut [T]> {
        let Some(items) = self.items.get_mut(self.fill.len..self.fill.len + count) else {
            self.fill.has_overflowed = true;
            return None;
        };
        self.fill.len += count;
        Some(items)
    }
}

impl<T> Drop for Writer<'_, T> {
    #[inline]
    fn drop(&mut self) {
        let Some(part) = self.part else { return };
        #[cfg(loom)]
        part.probe.with_mut(|_| ());
        let overflowed = if self.fill.has_overflowed { OVERFLOWED } else { 0 };
        part.state.store(self.fill.len as u32 | overflowed, Ordering::Release);
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn items_come_out_by_part_and_a_full_part_takes_no_room_from_another() {
        let mut outbox = Outbox::new(0, 13);
        outbox.divide(&[2, 0, 1], 2);
        for (part, item) in [(2, 7), (1, 8), (0, 9), (0, 6), (3, 5)] {
            let mut writer = outbox.writer(part);
            while let Some(items) = writer.appender().add(2) {
                items.fill(item);
            }
        }
        assert_eq!(outbox.filled().collect::<Vec<_>>(), [&[9; 8][..], &[], &[7; 4]]);
        assert!(outbox.has_overflowed());
        outbox.divide(&[1], 1);
        outbox.writer(0).appender().add(13).unwrap();
        assert!(!outbox.has_overflowed());
    }
}

#[cfg(all(test, loom))]
mod tests {
    use loom::sync::Arc;
    use loom::thread;

    use super::*;

    fn send(outbox: &Arc<Outbox<u8>>, part: usize, item: u8) -> thread::JoinHandle<bool> {
        let outbox = outbox.clone();
        thread::spawn(move || {
            outbox.writer(part).appender().add(2).map(|items| items.fill(item)).is_some()
        })
    }

    fn outbox() -> Arc<Outbox<u8>> {
        let mut outbox = Outbox::new(0, 4);
        outbox.divide(&[1, 1], 1);
        Arc::new(outbox)
    }

    #[test]
    fn loom_a_reader_sees_whole_parts_in_order_whenever_it_looks() {
        loom::model(|| {
            let outbox = outbox();
            let senders = [send(&outbox, 1, 9), send(&outbox, 0, 7)];
            let early = outbox.filled().collect::<Vec<_>>().concat();
            assert!([&[][..], &[7, 7], &[9, 9], &[7, 7, 9, 9]].contains(&&early[..]));
            assert!(senders.into_iter().all(|sender| sender.join().unwrap()));
            assert_eq!(outbox.filled().collect::<Vec<_>>().concat(), [7, 7, 9, 9]);
        });
    }

    #[test]
    fn loom_one_of_two_jobs_gets_a_part_that_both_ask_for() {
        loom::model(|| {
            let outbox = outbox();
            let sent = [send(&outbox, 0, 7), send(&outbox, 0, 9)].map(|job| job.join().unwrap());
            assert_ne!(sent[0], sent[1]);
            assert_eq!(outbox.filled().collect::<Vec<_>>(), [[if sent[0] { 7 } else { 9 }; 2]]);
        });
    }
}
