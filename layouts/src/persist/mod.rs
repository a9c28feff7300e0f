//! Serialises state as bytes: fixed-width, little-endian and without padding, so the bytes are the
//! same on every machine.
//!
//! `#[derive(Persist)]` covers every field that is not marked as skipped, so a new field is
//! included in snapshots by default.

mod collections;
mod scalars;

/// The bytes are not a valid value of this type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed;

/// A type that can be written as bytes and read back in place. Reading in place keeps its
/// allocations.
pub trait Persist {
    /// A hash that changes when the serialised layout changes.
    const SHAPE: u64;

    /// Appends the value to `out`.
    fn write(&self, out: &mut Vec<u8>);

    /// Replaces the value. After an error, it holds an unspecified valid value of its type.
    fn read(&mut self, from: &mut Reader) -> Result<(), Malformed>;
}

/// A [`Persist`] type that also has a blank value, and so can be an item of a list.
pub trait Value: Persist + Sized {
    /// The value that reading starts from.
    fn blank() -> Self;

    /// Reads a new value.
    fn decode(from: &mut Reader) -> Result<Self, Malformed> {
        let mut value = Self::blank();
        value.read(from).map(|()| value)
    }

    /// Appends each item to `out`.
    fn write_all(items: &[Self], out: &mut Vec<u8>) {
        items.iter().for_each(|item| item.write(out));
    }

    /// Replaces a list with `count` items. The list grows only as items are actually read.
    fn read_all(items: &mut Vec<Self>, count: usize, from: &mut Reader) -> Result<(), Malformed> {
        items.truncate(count);
        items.iter_mut().try_for_each(|item| item.read(from))?;
        while items.len() < count {
            items.push(Self::decode(from)?);
        }
        Ok(())
    }
}

/// Folds a number into a shape.
pub const fn mix(shape: u64, number: u64) -> u64 {
    (shape.rotate_left(23) ^ number).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

/// Appends a field with its tag and length, so that a reader that does not know the field can skip
/// it.
pub fn write_tagged(tag: u32, value: &impl Persist, out: &mut Vec<u8>) {
    tag.write(out);
    let start = out.len() + size_of::<u32>();
    0_u32.write(out);
    value.write(out);
    let length = (out.len() - start) as u32;
    out[start - size_of::<u32>()..start].copy_from_slice(&length.to_le_bytes());
}

/// Bytes that are read from the front.
#[derive(Clone, Copy, Debug)]
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    /// The next `count` bytes.
    #[inline]
    pub fn take(&mut self, count: usize) -> Result<&'a [u8], Malformed> {
        self.0.split_off(..count).ok_or(Malformed)
    }

    /// The next value.
    #[inline]
    pub fn get<T: Value>(&mut self) -> Result<T, Malformed> {
        T::decode(self)
    }

    /// Reads the length of a list whose items each take at least one byte.
    #[inline]
    pub fn count(&mut self) -> Result<usize, Malformed> {
        let count = self.get::<u32>()? as usize;
        if count <= self.0.len() { Ok(count) } else { Err(Malformed) }
    }

    /// A list of bytes, without copying it.
    pub fn bytes(&mut self) -> Result<&'a [u8], Malformed> {
        let count = self.count()?;
        self.take(count)
    }

    /// The tag and the bytes of a field that [`write_tagged`] wrote.
    pub fn tagged(&mut self) -> Result<(u32, Self), Malformed> {
        Ok((self.get()?, Self(self.bytes()?)))
    }
}

/// Appends a list.
pub fn write_list<T: Value>(items: &[T], out: &mut Vec<u8>) {
    (items.len() as u32).write(out);
    T::write_all(items, out);
}

/// Implements [`Persist`] and [`Value`] for types without padding whose fields are fixed-width
/// numbers. A list of such values is read or written with a single copy.
#[macro_export]
macro_rules! persist_pod {
    ($($type:ty),*) => {$(
        impl $crate::persist::Persist for $type {
            const SHAPE: u64 = size_of::<$type>() as u64;

            #[inline]
            fn write(&self, out: &mut Vec<u8>) {
                out.extend_from_slice(::bytemuck::bytes_of(self));
            }

            #[inline]
            fn read(
                &mut self,
                from: &mut $crate::persist::Reader,
            ) -> Result<(), $crate::persist::Malformed> {
                ::bytemuck::bytes_of_mut(self).copy_from_slice(from.take(size_of::<$type>())?);
                Ok(())
            }
        }

        impl $crate::persist::Value for $type {
            #[inline]
            fn blank() -> Self {
                ::bytemuck::Zeroable::zeroed()
            }

            fn write_all(items: &[Self], out: &mut Vec<u8>) {
                out.extend_from_slice(::bytemuck::cast_slice(items));
            }

            fn read_all(
                items: &mut Vec<Self>,
                count: usize,
                from: &mut $crate::persist::Reader,
            ) -> Result<(), $crate::persist::Malformed> {
                let bytes = from.take(count.saturating_mul(size_of::<$type>()))?;
                items.resize(count, Self::blank());
                ::bytemuck::cast_slice_mut(items).copy_from_slice(bytes);
                Ok(())
            }
        }
    )*};
}

/// Implements [`Persist`] and [`Value`] for a type by converting it to and from another type.
#[macro_export]
macro_rules! persist_as {
    ($type:ty, $stored:ty, $to:expr, $from:expr) => {
        impl $crate::persist::Persist for $type {
            const SHAPE: u64 = <$stored as $crate::persist::Persist>::SHAPE;

            #[inline]
            fn write(&self, out: &mut Vec<u8>) {
                let to: fn(&Self) -> $stored = $to;
                $crate::persist::Persist::write(&to(self), out);
            }

            #[inline]
            fn read(
                &mut self,
                from: &mut $crate::persist::Reader,
            ) -> Result<(), $crate::persist::Malformed> {
                let back: fn($stored) -> Self = $from;
                from.get().map(|stored| *self = back(stored))
            }
        }

        impl $crate::persist::Value for $type {
            fn blank() -> Self {
                let back: fn($stored) -> Self = $from;
                back($crate::persist::Value::blank())
            }
        }
    };
}

/// Implements [`Persist`] and [`Value`] for sets of flags.
#[macro_export]
macro_rules! persist_flags {
    ($($type:ty: $bits:ty),*) => {
        $($crate::persist_as!($type, $bits, |flags| flags.bits(), Self::from_bits_retain);)*
    };
}
