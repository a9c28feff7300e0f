//! The operations that an instruction set must provide. Passes use them through
//! [`Floats`](super::Floats), [`Ints`](super::Ints) and [`Mask`](super::Mask).
//!
//! Every operation gives the same bits on every back end, so there is no fused multiply-add,
//! approximate reciprocal, or float-to-integer cast, whose overflow differs between CPUs.
#![allow(missing_docs, reason = "the vector types document each operation")]

/// An instruction set. Only [`SupportedSimd::run`](super::SupportedSimd::run) can name one that a
/// CPU may lack. Loads and stores take exactly `WIDTH` items.
pub trait Isa: Copy + 'static {
    /// The number of elements in one register. It divides 16.
    const WIDTH: usize;
    type F: Copy;
    type I: Copy;
    type M: Copy;

    fn splat(value: i32) -> Self::I;
    fn load_32(items: &[i32]) -> Self::I;
    fn load_u16(items: &[u16]) -> Self::I;
    fn load_i16(items: &[i16]) -> Self::I;
    fn load_u8(items: &[u8]) -> Self::I;
    fn store_32(value: Self::I, items: &mut [i32]);
    fn store_16(value: Self::I, items: &mut [u16]);
    fn store_8(value: Self::I, items: &mut [u8]);
    /// Indices wrap at `N`, which is a power of two.
    fn gather<const N: usize>(table: &[i32; N], indices: Self::I) -> Self::I;

    fn from_bits(bits: Self::I) -> Self::F;
    fn to_bits(value: Self::F) -> Self::I;
    fn to_float(value: Self::I) -> Self::F;

    fn add(a: Self::F, b: Self::F) -> Self::F;
    fn sub(a: Self::F, b: Self::F) -> Self::F;
    fn mul(a: Self::F, b: Self::F) -> Self::F;
    fn div(a: Self::F, b: Self::F) -> Self::F;
    fn sqrt(a: Self::F) -> Self::F;
    fn min(a: Self::F, b: Self::F) -> Self::F;
    fn max(a: Self::F, b: Self::F) -> Self::F;
    fn lt(a: Self::F, b: Self::F) -> Self::M;
    fn le(a: Self::F, b: Self::F) -> Self::M;
    fn eq(a: Self::F, b: Self::F) -> Self::M;
    fn select(mask: Self::M, a: Self::F, b: Self::F) -> Self::F;

    fn int_add(a: Self::I, b: Self::I) -> Self::I;
    fn int_sub(a: Self::I, b: Self::I) -> Self::I;
    fn int_mul(a: Self::I, b: Self::I) -> Self::I;
    fn int_and(a: Self::I, b: Self::I) -> Self::I;
    fn int_or(a: Self::I, b: Self::I) -> Self::I;
    fn int_xor(a: Self::I, b: Self::I) -> Self::I;
    fn int_min(a: Self::I, b: Self::I) -> Self::I;
    fn int_max(a: Self::I, b: Self::I) -> Self::I;
    fn int_shl(a: Self::I, count: i32) -> Self::I;
    fn int_sar(a: Self::I, count: i32) -> Self::I;
    fn int_lt(a: Self::I, b: Self::I) -> Self::M;
    fn int_eq(a: Self::I, b: Self::I) -> Self::M;
    fn int_select(mask: Self::M, a: Self::I, b: Self::I) -> Self::I;

    fn mask_and(a: Self::M, b: Self::M) -> Self::M;
    fn mask_or(a: Self::M, b: Self::M) -> Self::M;
    fn mask_not(a: Self::M) -> Self::M;
    fn mask_to_bits(a: Self::M) -> u32;
    fn mask_from_bits(bits: u32) -> Self::M;
}

/// Defines the functions of a back end, each of which must be inlined into the pass that uses it.
macro_rules! operations {
    ($($name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? = $body:expr;)*) => {$(
        #[inline(always)]
        fn $name($($argument: $type),*) $(-> $result)? {
            $body
        }
    )*};
}
pub(super) use operations;
