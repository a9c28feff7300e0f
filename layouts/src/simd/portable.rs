//! The back ends that need no CPU detection: scalar, and 128 bits through `wide`.

use std::array::from_fn;

use bytemuck::cast;
use wide::{f32x4, i32x4};

use super::isa::{Isa, operations};
use super::{ordered_max, ordered_min};

/// One element at a time, in plain Rust. Tests compare every other level with this reference.
#[derive(Clone, Copy, Debug)]
pub struct Scalar;

impl Isa for Scalar {
    const WIDTH: usize = 1;
    type F = f32;
    type I = i32;
    type M = bool;

    #[inline(always)]
    fn gather<const N: usize>(table: &[i32; N], index: i32) -> i32 {
        table[index as usize % N]
    }

    operations! {
        splat(value: i32) -> i32 = value;
        load_32(items: &[i32]) -> i32 = items[0];
        load_u16(items: &[u16]) -> i32 = items[0].into();
        load_i16(items: &[i16]) -> i32 = items[0].into();
        load_u8(items: &[u8]) -> i32 = items[0].into();
        store_32(value: i32, items: &mut [i32]) = items[0] = value;
        store_16(value: i32, items: &mut [u16]) = items[0] = value as u16;
        store_8(value: i32, items: &mut [u8]) = items[0] = value as u8;
        from_bits(bits: i32) -> f32 = cast(bits);
        to_bits(value: f32) -> i32 = cast(value);
        to_float(value: i32) -> f32 = value as f32;
        add(a: f32, b: f32) -> f32 = a + b;
        sub(a: f32, b: f32) -> f32 = a - b;
        mul(a: f32, b: f32) -> f32 = a * b;
        div(a: f32, b: f32) -> f32 = a / b;
        sqrt(a: f32) -> f32 = a.sqrt();
        min(a: f32, b: f32) -> f32 = ordered_min(a, b);
        max(a: f32, b: f32) -> f32 = ordered_max(a, b);
        lt(a: f32, b: f32) -> bool = a < b;
        le(a: f32, b: f32) -> bool = a <= b;
        eq(a: f32, b: f32) -> bool = a == b;
        select(mask: bool, a: f32, b: f32) -> f32 = if mask { a } else { b };
        int_add(a: i32, b: i32) -> i32 = a.wrapping_add(b);
        int_sub(a: i32, b: i32) -> i32 = a.wrapping_sub(b);
        int_mul(a: i32, b: i32) -> i32 = a.wrapping_mul(b);
        int_and(a: i32, b: i32) -> i32 = a & b;
        int_or(a: i32, b: i32) -> i32 = a | b;
        int_xor(a: i32, b: i32) -> i32 = a ^ b;
        int_min(a: i32, b: i32) -> i32 = a.min(b);
        int_max(a: i32, b: i32) -> i32 = a.max(b);
        int_shl(a: i32, count: i32) -> i32 = a << count;
        int_sar(a: i32, count: i32) -> i32 = a >> count;
        int_lt(a: i32, b: i32) -> bool = a < b;
        int_eq(a: i32, b: i32) -> bool = a == b;
        int_select(mask: bool, a: i32, b: i32) -> i32 = if mask { a } else { b };
        mask_and(a: bool, b: bool) -> bool = a & b;
        mask_or(a: bool, b: bool) -> bool = a | b;
        mask_not(a: bool) -> bool = !a;
        mask_to_bits(a: bool) -> u32 = a.into();
        mask_from_bits(bits: u32) -> bool = bits & 1 != 0;
    }
}

/// SSE2, NEON or WebAssembly's SIMD, whichever the target has.
#[derive(Clone, Copy, Debug)]
pub(super) struct Baseline;

/// Only on x86 do `wide`'s fast minimum and maximum treat ties and NaN as [`ordered_min`] does.
const HAS_ORDERED_MIN: bool = cfg!(target_arch = "x86_64");

impl Isa for Baseline {
    const WIDTH: usize = 4;
    type F = f32x4;
    type I = i32x4;
    type M = f32x4;

    #[inline(always)]
    fn gather<const N: usize>(table: &[i32; N], indices: i32x4) -> i32x4 {
        i32x4::from_array(indices.to_array().map(|index| table[index as usize % N]))
    }

    operations! {
        splat(value: i32) -> i32x4 = i32x4::splat(value);
        load_32(items: &[i32]) -> i32x4 = i32x4::from_array(from_fn(|at| items[at]));
        load_u16(items: &[u16]) -> i32x4 = i32x4::from_array(from_fn(|at| items[at].into()));
        load_i16(items: &[i16]) -> i32x4 = i32x4::from_array(from_fn(|at| items[at].into()));
        load_u8(items: &[u8]) -> i32x4 = i32x4::from_array(from_fn(|at| items[at].into()));
        store_32(value: i32x4, items: &mut [i32]) = items.copy_from_slice(&value.to_array());
        store_16(value: i32x4, items: &mut [u16]) =
            items.copy_from_slice(&value.to_array().map(|item| item as u16));
        store_8(value: i32x4, items: &mut [u8]) =
            items.copy_from_slice(&value.to_array().map(|item| item as u8));
        from_bits(bits: i32x4) -> f32x4 = cast(bits);
        to_bits(value: f32x4) -> i32x4 = cast(value);
        to_float(value: i32x4) -> f32x4 = f32x4::from_i32x4(value);
        add(a: f32x4, b: f32x4) -> f32x4 = a + b;
        sub(a: f32x4, b: f32x4) -> f32x4 = a - b;
        mul(a: f32x4, b: f32x4) -> f32x4 = a * b;
        div(a: f32x4, b: f32x4) -> f32x4 = a / b;
        sqrt(a: f32x4) -> f32x4 = a.sqrt();
        min(a: f32x4, b: f32x4) -> f32x4 =
            if HAS_ORDERED_MIN { a.fast_min(b) } else { a.simd_lt(b).select(a, b) };
        max(a: f32x4, b: f32x4) -> f32x4 =
            if HAS_ORDERED_MIN { a.fast_max(b) } else { b.simd_lt(a).select(a, b) };
        lt(a: f32x4, b: f32x4) -> f32x4 = a.simd_lt(b);
        le(a: f32x4, b: f32x4) -> f32x4 = a.simd_le(b);
        eq(a: f32x4, b: f32x4) -> f32x4 = a.simd_eq(b);
        select(mask: f32x4, a: f32x4, b: f32x4) -> f32x4 = mask.select(a, b);
        int_add(a: i32x4, b: i32x4) -> i32x4 = a + b;
        int_sub(a: i32x4, b: i32x4) -> i32x4 = a - b;
        int_mul(a: i32x4, b: i32x4) -> i32x4 = a * b;
        int_and(a: i32x4, b: i32x4) -> i32x4 = a & b;
        int_or(a: i32x4, b: i32x4) -> i32x4 = a | b;
        int_xor(a: i32x4, b: i32x4) -> i32x4 = a ^ b;
        int_min(a: i32x4, b: i32x4) -> i32x4 = a.min(b);
        int_max(a: i32x4, b: i32x4) -> i32x4 = a.max(b);
        int_shl(a: i32x4, count: i32) -> i32x4 = a << count;
        int_sar(a: i32x4, count: i32) -> i32x4 = a >> count;
        int_lt(a: i32x4, b: i32x4) -> f32x4 = cast(a.simd_lt(b));
        int_eq(a: i32x4, b: i32x4) -> f32x4 = cast(a.simd_eq(b));
        int_select(mask: f32x4, a: i32x4, b: i32x4) -> i32x4 =
            cast(Self::select(mask, cast(a), cast(b)));
        mask_and(a: f32x4, b: f32x4) -> f32x4 = a & b;
        mask_or(a: f32x4, b: f32x4) -> f32x4 = a | b;
        mask_not(a: f32x4) -> f32x4 = !a;
        mask_to_bits(a: f32x4) -> u32 = a.to_bitmask();
        mask_from_bits(bits: u32) -> f32x4 = {
            let each = i32x4::from_array([1, 2, 4, 8]);
            Self::int_eq(i32x4::splat(bits as i32) & each, each)
        };
    }
}
