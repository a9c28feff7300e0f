//! The bounded, packed pool of minds, with a timer for each. Only stubs with behaviour state have a mind.

use std::hash::Hasher;

use bytemuck::cast_slice;
use throng_derive::Persist;
use throng_layouts::{BATCH, Batch, allocated_bytes, reserve_total};

use super::mind::Mind;
use crate::Handle;
use crate::base::clock::{ticks, ticks_between};
use crate::base::timers::find_expired;
use crate::state::Context;
use crate::state::report::Subject;

/// When the turn budget is short, an important mind counts as having waited this much longer. It goes first, but no
/// mind starves.
const HEAD_START_SECONDS: f32 = 2.0;

#[derive(Debug, Default, Persist)]
pub(super) struct Pool {
    pub minds: Vec<Mind>,
    /// When each mind is next due, and whether it is important.
    timers: Vec<Batch<u32>>,
    important: Vec<bool>,
    /// For each handle index: its mind's index plus one, or zero. The mind may belong to an earlier stub with that
    /// index.
    links: Vec<u32>,
    capacity: usize,
}

impl Pool {
    pub fn reserve(&mut self, capacity: usize, handles: usize) {
        self.capacity = capacity;
        reserve_total(&mut self.minds, capacity);
        reserve_total(&mut self.important, capacity);
        self.timers.resize(self.timers.len().max(capacity.div_ceil(BATCH)), [0; BATCH]);
        self.links.resize(self.links.len().max(handles), 0);
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    #[inline]
    pub fn find(&self, stub: Handle) -> Option<usize> {
        let index = self.links.get(stub.0.index())?.checked_sub(1)? as usize;
        (self.minds[index].subject.stub == stub).then_some(index)
    }

    pub fn of(&self, stub: Handle) -> Option<&Mind> {
        self.find(stub).map(|index| &self.minds[index])
    }

    /// The index of a stub's mind. If it has none and there is room, adds one that is due immediately.
    pub fn find_or_add(&mut self, subject: Subject, now: u32) -> Option<usize> {
        let (found, index) = (self.find(subject.stub), self.minds.len());
        if found.is_some() || index >= self.capacity {
            return found;
        }
        self.minds.push(Mind::new(subject, now));
        self.important.push(false);
        self.links[subject.stub.0.index()] = index as u32 + 1;
        self.timers.as_flattened_mut()[index] = now;
        Some(index)
    }

    /// Frees a mind. The last mind moves to its index.
    pub fn remove(&mut self, index: usize) {
        let last = self.minds.len() - 1;
        for (from, to) in [(index, 0), (last, index as u32 + 1)] {
            let link = &mut self.links[self.minds[from].subject.stub.0.index()];
            if *link == from as u32 + 1 {
                *link = to;
            }
        }
        self.minds.swap_remove(index);
        self.important.swap_remove(index);
        self.timers.as_flattened_mut().copy_within(last..=last, index);
    }

    pub fn schedule(&mut self, index: usize, due: u32, is_important: bool) {
        (self.timers.as_flattened_mut()[index], self.important[index]) = (due, is_important);
    }

    /// Makes a mind due now. A mind that is already overdue keeps its place in the order.
    pub fn wake(&mut self, index: usize, now: u32, is_important: bool) {
        let timer = self.timers.as_flattened()[index];
        let due = if ticks_between(timer, now) > 0 { timer } else { now };
        self.schedule(index, due, is_important || self.important[index]);
    }

    /// Fills `due` with the minds that take a turn, in index order. Returns how many more were due.
    pub fn choose(&self, context: &Context, budget: Option<u32>, due: &mut Vec<u32>) -> u32 {
        let (now, len) = (context.clock.now(), self.minds.len());
        let Some(budget) = budget.map(|budget| budget as usize) else {
            due.clear();
            due.extend(0..len as u32);
            return 0;
        };
        find_expired(context.simd, &self.timers.as_flattened()[..len], now, due);
        let waiting = due.len().saturating_sub(budget);
        if waiting > 0 {
            let timers = self.timers.as_flattened();
            let head_start =
                |index: usize| ticks(HEAD_START_SECONDS) * u32::from(self.important[index]);
            due.select_nth_unstable_by_key(budget, |&index| {
                let since = timers[index as usize].wrapping_sub(head_start(index as usize));
                (ticks_between(now, since), index)
            });
            due.truncate(budget);
            due.sort_unstable();
        }
        waiting as u32
    }

    /// Whether the columns match the minds, and each link leads to a mind with that handle index.
    pub fn is_sound(&self, handles: usize) -> bool {
        let index_of = |mind: &Mind| mind.subject.stub.0.index();
        let leads_back = |(index, &link): (usize, &u32)| {
            link.checked_sub(1)
                .is_none_or(|mind| self.minds.get(mind as usize).map(index_of) == Some(index))
        };
        self.important.len() == self.minds.len()
            && self.minds.len().max(self.capacity) <= self.timers.len() * BATCH
            && self.links.len() >= handles
            && self.minds.iter().all(|mind| index_of(mind) < self.links.len())
            && self.links.iter().enumerate().all(leads_back)
    }

    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        self.minds.iter().for_each(|mind| mind.hash_into(hasher));
        hasher.write(cast_slice(&self.timers.as_flattened()[..self.minds.len()]));
        hasher.write(cast_slice(&self.important));
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.minds)
            + allocated_bytes(&self.timers)
            + allocated_bytes(&self.important)
            + allocated_bytes(&self.links)
    }
}
