//! A queued change or message, as bytes: a target, an operation, a number, and a packed value.

use throng_derive::Persist;
use throng_layouts::persist::{Malformed, Reader, write_list};

use crate::Handle;

/// The operation that a record requests. Each variant's comment says what the record's number
/// means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Persist)]
#[repr(u8)]
pub(crate) enum Op {
    /// The component's bit.
    Add,
    Remove,
    /// The flags of the phases to take part in.
    SetPhases,
    /// The flag of the phase.
    Leave,
    /// The message's number.
    Send,
    Clone,
    Destroy,
    /// The record was rejected, and is skipped.
    Void,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Record<'a> {
    pub target: Handle,
    pub op: Op,
    pub number: u8,
    pub packed: &'a [u8],
}

const OP_AT: usize = 8;

impl<'a> Record<'a> {
    pub const HEADER_BYTES: usize = 12;

    /// Writes the header of a record that fills `bytes`, and returns the slice for its value.
    #[inline(always)]
    pub fn write(bytes: &mut [u8], target: Handle, op: Op, number: u8) -> &mut [u8] {
        let (header, packed) = bytes.split_at_mut(Self::HEADER_BYTES);
        let [low, high] = (packed.len() as u16).to_le_bytes();
        header[..OP_AT].copy_from_slice(&target.to_bits().to_le_bytes());
        header[OP_AT..].copy_from_slice(&[op as u8, number, low, high]);
        packed
    }

    /// The record that `bytes` starts with.
    #[inline(always)]
    pub fn first(bytes: &'a [u8]) -> Option<Self> {
        let (&[target @ .., op, number, low, high], rest) =
            bytes.split_first_chunk::<{ Record::HEADER_BYTES }>()?;
        use Op::*;
        Some(Self {
            target: Handle::from_bits(u64::from_le_bytes(target)),
            op: [Add, Remove, SetPhases, Leave, Send, Clone, Destroy, Void][usize::from(op % 8)],
            number,
            packed: rest.get(..u16::from_le_bytes([low, high]).into())?,
        })
    }

    #[inline(always)]
    pub fn all(mut bytes: &'a [u8]) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            Self::first(bytes).inspect(|record| bytes = &bytes[record.len()..])
        })
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        Self::HEADER_BYTES + self.packed.len()
    }

    /// Voids the record that `bytes` starts with.
    pub fn void(bytes: &mut [u8]) {
        bytes[OP_AT] = Op::Void as u8;
    }
}

/// Records in a queue that has one writer.
#[derive(Debug, Default)]
pub(crate) struct Log {
    bytes: Vec<u8>,
    len: usize,
    room: usize,
}

impl throng_layouts::persist::Persist for Log {
    const SHAPE: u64 = Record::HEADER_BYTES as u64;

    fn write(&self, out: &mut Vec<u8>) {
        write_list(self.bytes(), out);
    }

    fn read(&mut self, from: &mut Reader) -> Result<(), Malformed> {
        let bytes = from.bytes()?;
        self.clear();
        self.reserve(self.room.max(bytes.len()));
        self.bytes[..bytes.len()].copy_from_slice(bytes);
        self.len = bytes.len();
        Ok(())
    }
}

impl Log {
    /// Sets the capacity. Existing records are kept, even if they exceed it.
    pub fn reserve(&mut self, room: usize) {
        if room > self.bytes.len() {
            // Freshly zeroed pages use no memory until they are written.
            let old = std::mem::replace(&mut self.bytes, vec![0; room]);
            self.bytes[..self.len].copy_from_slice(&old[..self.len]);
        }
        self.room = room;
    }

    #[inline(always)]
    pub fn has_room(&self, packed_bytes: usize) -> bool {
        self.len + Record::HEADER_BYTES + packed_bytes <= self.room
    }

    /// Appends a record, which must fit, and returns the slice for its value.
    #[inline(always)]
    pub fn push(&mut self, target: Handle, op: Op, number: u8, packed_bytes: usize) -> &mut [u8] {
        let start = self.len;
        self.len += Record::HEADER_BYTES + packed_bytes;
        Record::write(&mut self.bytes[start..self.len], target, op, number)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.bytes[..self.len]
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    pub fn memory_bytes(&self) -> usize {
        self.bytes.len()
    }
}
