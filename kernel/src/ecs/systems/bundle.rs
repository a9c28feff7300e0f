//! The full set of components for a new entity.

#![allow(unsafe_code, reason = "writes new rows of opaque columns")]

use throng_layouts::{Signature, Table};

use super::fetch::for_tuples;
use super::registry::Registry;
use super::tags::KINDS;
use super::{Component, Fault, Refusal};

/// How many rows ahead of the write a new row is prefetched.
const PREFETCH_DISTANCE: usize = 128;

/// The components that an entity is created with: one component, or a tuple of up to twelve.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a component, or a tuple of components",
    note = "a component needs `#[derive(Component)]`"
)]
pub trait Bundle: Parts {}

impl<B: Parts> Bundle for B {}

pub trait Parts: Sized + 'static {
    const PACKED_BYTES: usize;
    type Bits: AsRef<[u8]> + Copy;
    type Columns: Copy;

    /// Returns the bit of each component, and their combined signature.
    fn resolve(registry: &Registry) -> Result<(Self::Bits, Signature), Refusal>;

    fn pack(&self, bytes: &mut [u8]);

    fn columns(bits: Self::Bits, table: &Table) -> Self::Columns;

    /// # Safety
    /// The table must have these components and room for the row, and the caller must have
    /// exclusive access to the row.
    unsafe fn write(self, columns: Self::Columns, row: usize);
}

/// Adds a component to the signature of a new entity, and returns the component's bit.
#[inline]
pub(crate) fn include<T: Component>(
    registry: &Registry,
    signature: &mut Signature,
) -> Result<u8, Refusal> {
    let bit = registry.bit::<T>()?;
    match 1 << bit {
        column if column & KINDS != 0 => Err(Fault::BuiltIn.of(T::NAME)),
        column if column & *signature != 0 => Err(Fault::Twice.of(T::NAME)),
        column => {
            *signature |= column;
            Ok(bit)
        }
    }
}

impl<T: Component> Parts for T {
    const PACKED_BYTES: usize = T::PACKED_BYTES;
    type Bits = [u8; 1];
    type Columns = (*mut T,);

    #[inline]
    fn resolve(registry: &Registry) -> Result<([u8; 1], Signature), Refusal> {
        <(T,)>::resolve(registry)
    }

    #[inline]
    fn pack(&self, bytes: &mut [u8]) {
        super::Plain::pack(self, bytes);
    }

    #[inline]
    fn columns(bits: [u8; 1], table: &Table) -> Self::Columns {
        <(T,)>::columns(bits, table)
    }

    #[inline]
    unsafe fn write(self, columns: Self::Columns, row: usize) {
        // SAFETY: the caller upholds the contract of `write`.
        unsafe { (self,).write(columns, row) }
    }
}

macro_rules! tuple {
    ($($part:ident $index:tt)*) => {
        #[allow(unused, clippy::unused_unit, reason = "there may be none")]
        impl<$($part: Component),*> Parts for ($($part,)*) {
            const PACKED_BYTES: usize = 0 $(+ <$part as super::Plain>::PACKED_BYTES)*;
            type Bits = [u8; <[u8]>::len(&[$($index),*])];
            type Columns = ($(*mut $part,)*);

            #[inline]
            fn resolve(registry: &Registry) -> Result<(Self::Bits, Signature), Refusal> {
                let mut signature = 0;
                Ok(([$(include::<$part>(registry, &mut signature)?),*], signature))
            }

            #[inline]
            fn pack(&self, mut bytes: &mut [u8]) {
                $(
                    super::Plain::pack(&self.$index, bytes);
                    bytes = &mut bytes[<$part as super::Plain>::PACKED_BYTES..];
                )*
            }

            #[inline]
            fn columns(bits: Self::Bits, table: &Table) -> Self::Columns {
                ($(table.opaque(bits[$index]).cast(),)*)
            }

            #[inline]
            unsafe fn write(self, columns: Self::Columns, row: usize) {
                // SAFETY: the caller upholds the contract of `write`.
                unsafe { $(columns.$index.add(row).write(self.$index);)* }
                $(throng_layouts::prefetch(columns.$index.wrapping_add(row + PREFETCH_DISTANCE));)*
            }
        }
    };
}
tuple!();
for_tuples!(tuple);
