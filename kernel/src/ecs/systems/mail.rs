//! Messages in transit. A letter is a target's handle followed by a packed message.
//!
//! A receiver reads the outboxes of the preceding senders in place. Only letters that must outlive
//! a sync point are copied, to the backlog of each receiver that matches their target.

use throng_derive::Persist;
use throng_layouts::{allocated_bytes, reserve_total};

use super::tables::Finder;
use crate::Handle;

const ADDRESS_BYTES: usize = size_of::<u64>();
/// How many letters ahead a handle is prefetched.
const PREFETCH_DISTANCE: usize = 32;

#[inline(always)]
pub(crate) const fn letter_bytes(packed_bytes: usize) -> usize {
    ADDRESS_BYTES + packed_bytes
}

/// Writes a letter's target, and returns the slice for its message.
#[inline(always)]
pub(crate) fn address(letter: &mut [u8], target: Handle) -> &mut [u8] {
    let (address, message) = letter.split_at_mut(ADDRESS_BYTES);
    address.copy_from_slice(&target.to_bits().to_le_bytes());
    message
}

#[inline(always)]
pub(crate) fn open(letter: &[u8]) -> (Handle, &[u8]) {
    let (address, message) = letter.split_first_chunk().expect("a letter has an address");
    (Handle::from_bits(u64::from_le_bytes(*address)), message)
}

/// The letters waiting for one receiver, oldest first.
#[derive(Debug, Default, Persist)]
pub(crate) struct Backlog {
    pub letters: Vec<u8>,
    /// The bytes that the host has sent since the receiver last ran.
    from_host: usize,
}

impl Backlog {
    /// Reserves space for everything that the senders and the host can send between two runs of the
    /// receiver.
    pub fn reserve(&mut self, bytes: usize) {
        reserve_total(&mut self.letters, bytes);
    }

    /// Whether the backlog holds only whole letters, and `is_message` accepts every message.
    pub fn is_sound(&self, stride: usize, is_message: impl Fn(&[u8]) -> bool) -> bool {
        let is_letter = |letter: &[u8]| letter.get(ADDRESS_BYTES..).is_some_and(&is_message);
        self.letters.len().is_multiple_of(stride)
            && self.from_host <= u32::MAX as usize
            && self.letters.chunks_exact(stride).all(is_letter)
    }

    pub fn clear(&mut self) {
        self.letters.clear();
        self.from_host = 0;
    }

    /// Copies the letters whose targets match from an outbox.
    pub fn take(&mut self, letters: &[u8], stride: usize, finder: &Finder) {
        let mut coming = letters.chunks_exact(stride).skip(PREFETCH_DISTANCE);
        let mut kept_from = 0;
        for (index, letter) in letters.chunks_exact(stride).enumerate() {
            coming.next().inspect(|letter| finder.prefetch(open(letter).0));
            if finder.find(open(letter).0, |_| ()).is_none() {
                self.letters.extend_from_slice(&letters[kept_from..index * stride]);
                kept_from = (index + 1) * stride;
            }
        }
        self.letters.extend_from_slice(&letters[kept_from..]);
    }

    /// Whether the host may send one more letter, given a capacity of `room` bytes.
    pub fn has_room_for_host(&self, message: &[u8], room: usize) -> bool {
        self.from_host + letter_bytes(message.len()) <= room
    }

    pub fn take_from_host(&mut self, target: Handle, message: &[u8]) {
        self.from_host += letter_bytes(message.len());
        self.letters.extend_from_slice(&target.to_bits().to_le_bytes());
        self.letters.extend_from_slice(message);
    }

    /// Drops the letters whose targets no longer match.
    pub fn filter(&mut self, stride: usize, finder: &Finder) {
        let mut len = 0;
        for start in (0..self.letters.len()).step_by(stride) {
            if let Some(coming) = self
                .letters
                .get(start + PREFETCH_DISTANCE * stride..)
                .filter(|rest| !rest.is_empty())
            {
                finder.prefetch(open(coming).0);
            }
            if finder.find(open(&self.letters[start..]).0, |_| ()).is_some() {
                if len < start {
                    self.letters.copy_within(start..start + stride, len);
                }
                len += stride;
            }
        }
        self.letters.truncate(len);
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.letters)
    }
}
