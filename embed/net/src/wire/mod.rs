//! The packet formats. Each part has one function that passes its fields through a [`Wire`], which either
//! writes or reads them, so encoding and decoding cannot differ.

pub(crate) mod down;
pub(crate) mod greeting;
pub(crate) mod stubs;
pub(crate) mod up;

use bitstream_io::{BitRead, BitReader, BitWrite, BitWriter, LittleEndian};
use glam::Vec3;

use crate::{MAX_PACKET_BYTES, NetError};

/// The maximum absolute coordinate that a world accepts.
pub(crate) const MAX_COORDINATE_M: f32 = 1.0e6;

pub(crate) fn within_world(point: Vec3) -> Vec3 {
    point.clamp(Vec3::splat(-MAX_COORDINATE_M), Vec3::splat(MAX_COORDINATE_M))
}

/// The packet kinds, stored in the first byte. The first two keep their numbers and their version field in
/// every version.
pub(crate) const HELLO: u8 = 1;
pub(crate) const REFUSAL: u8 = 2;
pub(crate) const UP: u8 = 3;
pub(crate) const DOWN: u8 = 4;

/// A bit stream that writes or reads. Every call returns the value that a reader gets. After a failure, all
/// values are zero.
pub(crate) trait Wire: Sized {
    /// Writes the low `count` bits of `value`, or reads `count` bits.
    fn bits(&mut self, value: u64, count: u32) -> u64;

    /// Marks the packet as malformed unless `holds` is true.
    fn require(&mut self, holds: bool);

    #[inline]
    fn uint<T: Into<u64> + TryFrom<u64> + Default>(&mut self, value: T, count: u32) -> T {
        let value = T::try_from(self.bits(value.into(), count));
        self.require(value.is_ok());
        value.unwrap_or_default()
    }

    #[inline]
    fn flag(&mut self, value: bool) -> bool {
        self.bits(value.into(), 1) != 0
    }

    /// A signed number, which is clamped to what fits.
    #[inline]
    fn int(&mut self, value: i32, count: u32) -> i32 {
        let half = 1_i64 << (count - 1);
        (self.bits((i64::from(value).clamp(-half, half - 1) + half) as u64, count) as i64 - half)
            as i32
    }

    /// A signed number that is usually zero, and then takes one bit.
    #[inline]
    fn rare(&mut self, value: i32, count: u32) -> i32 {
        if self.flag(value != 0) { self.int(value, count) } else { 0 }
    }

    /// A signed number that usually fits in `usual` bits, and otherwise takes `max` bits.
    #[inline]
    fn either(&mut self, value: i32, usual: u32, max: u32) -> i32 {
        let is_large = self.flag(value.unsigned_abs() >= 1 << (usual - 1));
        self.int(value, if is_large { max } else { usual })
    }

    /// A variable-length number: groups of `width` bits, each followed by a continuation bit.
    fn groups<T: Into<u64> + TryFrom<u64> + Default>(&mut self, value: T, width: u32) -> T {
        let (value, mut passed) = (value.into(), 0);
        for shift in (0..u64::BITS).step_by(width as usize) {
            passed |= self.bits(value >> shift, width) << shift;
            if !self.flag(value.checked_shr(shift + width).unwrap_or(0) != 0) {
                break;
            }
        }
        let value = T::try_from(passed);
        self.require(value.is_ok());
        value.unwrap_or_default()
    }

    /// A finite number whose magnitude is at most `max`.
    fn float(&mut self, value: f32, max: f32) -> f32 {
        let value = f32::from_bits(self.uint(value.to_bits(), 32));
        self.require(value.abs() <= max);
        value
    }

    fn point(&mut self, point: Vec3) -> Vec3 {
        point.to_array().map(|part| self.float(part, MAX_COORDINATE_M)).into()
    }

    /// A vector in steps of 1/32, up to 1,000 along each axis.
    fn vector(&mut self, vector: Vec3) -> Vec3 {
        let part = |part: f32| {
            (self.int((part * 32.0).round() as i32, 16) as f32 / 32.0).clamp(-1000.0, 1000.0)
        };
        vector.to_array().map(part).into()
    }

    /// A value from the list `all`.
    fn choice<T: Copy + PartialEq>(&mut self, value: T, all: &[T]) -> T {
        let index = all.iter().position(|&it| it == value).unwrap_or(0);
        let index = self.bits(index as u64, usize::BITS - (all.len() - 1).leading_zeros()) as usize;
        self.require(index < all.len());
        all[index.min(all.len() - 1)]
    }

    /// A stub's id. The ids that a world generates are handles, whose parts are usually small.
    fn id(&mut self, id: u64) -> u64 {
        const PART: u64 = (1 << 24) - 1;
        let index = self.groups(id & PART, 9) & PART;
        let generation = self.groups(id >> 24 & PART, 3) & PART;
        let tag = if self.flag(id >> 48 != 0) { self.bits(id >> 48, 16) } else { 0 };
        index | generation << 24 | tag << 48
    }

    fn option<T: Default>(
        &mut self,
        value: Option<T>,
        pass: impl FnOnce(&mut Self, T) -> T,
    ) -> Option<T> {
        self.flag(value.is_some()).then(|| pass(self, value.unwrap_or_default()))
    }

    fn list<T: Copy + Default, const N: usize>(
        &mut self,
        mut list: List<T, N>,
        mut pass: impl FnMut(&mut Self, T) -> T,
    ) -> List<T, N> {
        let len = std::mem::take(&mut list.len);
        while list.len < N && self.flag(list.len < len) {
            list.items[list.len] = pass(self, list.items[list.len]);
            list.len += 1;
        }
        list
    }
}

/// A fixed-capacity list, stored inline.
#[derive(Clone, Copy, Debug)]
pub(crate) struct List<T, const N: usize> {
    items: [T; N],
    len: usize,
}

impl<T: Copy + Default, const N: usize> Default for List<T, N> {
    fn default() -> Self {
        Self { items: [T::default(); N], len: 0 }
    }
}

/// Takes the first `N`.
impl<T: Copy + Default, const N: usize> FromIterator<T> for List<T, N> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let mut list = Self::default();
        for (place, item) in list.items.iter_mut().zip(items) {
            (*place, list.len) = (item, list.len + 1);
        }
        list
    }
}

impl<T, const N: usize> std::ops::Deref for List<T, N> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items[..self.len]
    }
}

/// A packet's bytes.
#[derive(Clone, Debug)]
pub(crate) struct Packet {
    bytes: [u8; MAX_PACKET_BYTES],
    len: usize,
}

impl Packet {
    pub const EMPTY: Self = Self { bytes: [0; MAX_PACKET_BYTES], len: 0 };

    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.len]
    }

    /// Copies bytes that a [`Reader`] has accepted.
    pub fn copy_from(&mut self, bytes: &[u8]) {
        self.bytes[..bytes.len()].copy_from_slice(bytes);
        self.len = bytes.len();
    }

    /// Overwrites the packet with a new packet of `kind`. `body` must stay within the size limit.
    pub fn write(&mut self, kind: u8, body: impl FnOnce(&mut Writer)) {
        let mut writer = Writer { stream: BitWriter::new(&mut self.bytes[..]), bits: 0 };
        writer.uint(kind, 8);
        body(&mut writer);
        self.len = writer.bytes();
        writer.bits(0, (8 * self.len - writer.bits) as u32);
    }
}

pub(crate) struct Writer<'a> {
    stream: BitWriter<&'a mut [u8], LittleEndian>,
    bits: usize,
}

impl Writer<'_> {
    pub fn bytes(&self) -> usize {
        self.bits.div_ceil(8)
    }
}

impl Wire for Writer<'_> {
    #[inline(always)]
    fn bits(&mut self, value: u64, count: u32) -> u64 {
        let value = value & u64::MAX.unbounded_shr(u64::BITS - count);
        self.stream.write_var(count, value).expect("a packet has room for what is written");
        self.bits += count as usize;
        value
    }

    #[inline]
    fn require(&mut self, holds: bool) {
        debug_assert!(holds, "what is written can be read");
    }
}

pub(crate) struct Reader<'a> {
    stream: BitReader<&'a [u8], LittleEndian>,
    bits_left: usize,
    is_valid: bool,
}

impl<'a> Reader<'a> {
    /// Returns the reader and the packet's kind.
    pub fn new(bytes: &'a [u8]) -> Result<(Self, u8), NetError> {
        match bytes {
            [kind, body @ ..] if bytes.len() <= MAX_PACKET_BYTES => Ok((
                Self { stream: BitReader::new(body), bits_left: 8 * body.len(), is_valid: true },
                *kind,
            )),
            _ => Err(NetError::Malformed),
        }
    }

    pub fn check(&self) -> Result<(), NetError> {
        self.is_valid.then_some(()).ok_or(NetError::Malformed)
    }

    /// Like `check`, and also checks that the whole packet has been read.
    pub fn finish(mut self) -> Result<(), NetError> {
        self.require(self.bits_left < 8);
        self.check()
    }
}

impl Wire for Reader<'_> {
    #[inline(always)]
    fn bits(&mut self, _: u64, count: u32) -> u64 {
        self.require(count as usize <= self.bits_left);
        if !self.is_valid {
            return 0;
        }
        self.bits_left -= count as usize;
        self.stream.read_var(count).unwrap_or(0)
    }

    #[inline]
    fn require(&mut self, holds: bool) {
        self.is_valid &= holds;
    }
}
