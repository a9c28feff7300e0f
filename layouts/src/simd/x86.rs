//! The AVX2 and AVX-512 back ends. `wide` selects its instructions at compile time, so levels that
//! are chosen at run time need intrinsics.
//!
//! Both types are private, and reach a pass only after their instructions have been detected.
#![allow(unsafe_code, reason = "calls intrinsics")]

use std::arch::x86_64::*;

use bytemuck::{Pod, bytes_of, cast_slice, cast_slice_mut, pod_read_unaligned};

use super::isa::Isa;

macro_rules! intrinsics {
    ($($name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? = $body:expr;)*) => {$(
        #[inline(always)]
        #[allow(unused_unsafe, reason = "a few operations need no intrinsic")]
        fn $name($($argument: $type),*) $(-> $result)? {
            // SAFETY: the CPU has the instructions, and none of them touches memory.
            unsafe { $body }
        }
    )*};
}

#[inline(always)]
fn read<T: Pod, Register: Pod>(items: &[T]) -> Register {
    pod_read_unaligned(cast_slice(items))
}

#[inline(always)]
fn write<T: Pod, Register: Pod>(value: Register, items: &mut [T]) {
    cast_slice_mut(items).copy_from_slice(bytes_of(&value));
}

/// Masks each element with `kept`, and narrows it to 16 bits.
#[inline]
#[target_feature(enable = "avx2")]
fn narrow(value: __m256i, kept: i32) -> __m128i {
    let value = _mm256_and_si256(value, _mm256_set1_epi32(kept));
    _mm_packus_epi32(_mm256_castsi256_si128(value), _mm256_extracti128_si256::<1>(value))
}

/// 256 bits.
#[derive(Clone, Copy, Debug)]
pub(super) struct Avx2;

impl Isa for Avx2 {
    const WIDTH: usize = 8;
    type F = __m256;
    type I = __m256i;
    type M = __m256;

    #[inline(always)]
    fn gather<const N: usize>(table: &[i32; N], indices: __m256i) -> __m256i {
        const { assert!(N.is_power_of_two() && N <= 1 << 30) };
        let indices = Self::int_and(indices, Self::splat(N as i32 - 1));
        // SAFETY: the CPU has the instruction, and every index is below `N`.
        unsafe { _mm256_i32gather_epi32::<4>(table.as_ptr(), indices) }
    }

    intrinsics! {
        splat(value: i32) -> __m256i = _mm256_set1_epi32(value);
        load_32(items: &[i32]) -> __m256i = read(items);
        load_u16(items: &[u16]) -> __m256i = _mm256_cvtepu16_epi32(read(items));
        load_i16(items: &[i16]) -> __m256i = _mm256_cvtepi16_epi32(read(items));
        store_32(value: __m256i, items: &mut [i32]) = write(value, items);
        from_bits(bits: __m256i) -> __m256 = _mm256_castsi256_ps(bits);
        to_bits(value: __m256) -> __m256i = _mm256_castps_si256(value);
        to_float(value: __m256i) -> __m256 = _mm256_cvtepi32_ps(value);
        sqrt(a: __m256) -> __m256 = _mm256_sqrt_ps(a);
        add(a: __m256, b: __m256) -> __m256 = _mm256_add_ps(a, b);
        sub(a: __m256, b: __m256) -> __m256 = _mm256_sub_ps(a, b);
        mul(a: __m256, b: __m256) -> __m256 = _mm256_mul_ps(a, b);
        div(a: __m256, b: __m256) -> __m256 = _mm256_div_ps(a, b);
        min(a: __m256, b: __m256) -> __m256 = _mm256_min_ps(a, b);
        max(a: __m256, b: __m256) -> __m256 = _mm256_max_ps(a, b);
        int_add(a: __m256i, b: __m256i) -> __m256i = _mm256_add_epi32(a, b);
        int_sub(a: __m256i, b: __m256i) -> __m256i = _mm256_sub_epi32(a, b);
        int_mul(a: __m256i, b: __m256i) -> __m256i = _mm256_mullo_epi32(a, b);
        int_and(a: __m256i, b: __m256i) -> __m256i = _mm256_and_si256(a, b);
        int_or(a: __m256i, b: __m256i) -> __m256i = _mm256_or_si256(a, b);
        int_xor(a: __m256i, b: __m256i) -> __m256i = _mm256_xor_si256(a, b);
        int_min(a: __m256i, b: __m256i) -> __m256i = _mm256_min_epi32(a, b);
        int_max(a: __m256i, b: __m256i) -> __m256i = _mm256_max_epi32(a, b);
        int_shl(a: __m256i, count: i32) -> __m256i = _mm256_sll_epi32(a, _mm_cvtsi32_si128(count));
        int_sar(a: __m256i, count: i32) -> __m256i = _mm256_sra_epi32(a, _mm_cvtsi32_si128(count));
        load_u8(items: &[u8]) -> __m256i = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(read(items)));
        store_16(value: __m256i, items: &mut [u16]) = write(narrow(value, 0xffff), items);
        store_8(value: __m256i, items: &mut [u8]) = {
            let halves = narrow(value, 0xff);
            write(_mm_cvtsi128_si64(_mm_packus_epi16(halves, halves)), items);
        };
        lt(a: __m256, b: __m256) -> __m256 = _mm256_cmp_ps::<_CMP_LT_OQ>(a, b);
        le(a: __m256, b: __m256) -> __m256 = _mm256_cmp_ps::<_CMP_LE_OQ>(a, b);
        eq(a: __m256, b: __m256) -> __m256 = _mm256_cmp_ps::<_CMP_EQ_OQ>(a, b);
        select(mask: __m256, a: __m256, b: __m256) -> __m256 = _mm256_blendv_ps(b, a, mask);
        int_lt(a: __m256i, b: __m256i) -> __m256 = Self::from_bits(_mm256_cmpgt_epi32(b, a));
        int_eq(a: __m256i, b: __m256i) -> __m256 = Self::from_bits(_mm256_cmpeq_epi32(a, b));
        int_select(mask: __m256, a: __m256i, b: __m256i) -> __m256i =
            Self::to_bits(Self::select(mask, Self::from_bits(a), Self::from_bits(b)));
        mask_and(a: __m256, b: __m256) -> __m256 = _mm256_and_ps(a, b);
        mask_or(a: __m256, b: __m256) -> __m256 = _mm256_or_ps(a, b);
        mask_not(a: __m256) -> __m256 = _mm256_xor_ps(a, Self::from_bits(Self::splat(-1)));
        mask_to_bits(a: __m256) -> u32 = _mm256_movemask_ps(a) as u32;
        mask_from_bits(bits: u32) -> __m256 = {
            let each = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
            Self::int_eq(Self::int_and(Self::splat(bits as i32), each), each)
        };
    }
}

/// 512 bits.
#[derive(Clone, Copy, Debug)]
pub(super) struct Avx512;

impl Isa for Avx512 {
    const WIDTH: usize = 16;
    type F = __m512;
    type I = __m512i;
    type M = u16;

    #[inline(always)]
    fn gather<const N: usize>(table: &[i32; N], indices: __m512i) -> __m512i {
        const { assert!(N.is_power_of_two() && N <= 1 << 30) };
        let indices = Self::int_and(indices, Self::splat(N as i32 - 1));
        // SAFETY: the CPU has the instruction, and every index is below `N`.
        unsafe { _mm512_i32gather_epi32::<4>(indices, table.as_ptr()) }
    }

    intrinsics! {
        splat(value: i32) -> __m512i = _mm512_set1_epi32(value);
        load_32(items: &[i32]) -> __m512i = read(items);
        load_u16(items: &[u16]) -> __m512i = _mm512_cvtepu16_epi32(read(items));
        load_i16(items: &[i16]) -> __m512i = _mm512_cvtepi16_epi32(read(items));
        store_32(value: __m512i, items: &mut [i32]) = write(value, items);
        from_bits(bits: __m512i) -> __m512 = _mm512_castsi512_ps(bits);
        to_bits(value: __m512) -> __m512i = _mm512_castps_si512(value);
        to_float(value: __m512i) -> __m512 = _mm512_cvtepi32_ps(value);
        sqrt(a: __m512) -> __m512 = _mm512_sqrt_ps(a);
        add(a: __m512, b: __m512) -> __m512 = _mm512_add_ps(a, b);
        sub(a: __m512, b: __m512) -> __m512 = _mm512_sub_ps(a, b);
        mul(a: __m512, b: __m512) -> __m512 = _mm512_mul_ps(a, b);
        div(a: __m512, b: __m512) -> __m512 = _mm512_div_ps(a, b);
        min(a: __m512, b: __m512) -> __m512 = _mm512_min_ps(a, b);
        max(a: __m512, b: __m512) -> __m512 = _mm512_max_ps(a, b);
        int_add(a: __m512i, b: __m512i) -> __m512i = _mm512_add_epi32(a, b);
        int_sub(a: __m512i, b: __m512i) -> __m512i = _mm512_sub_epi32(a, b);
        int_mul(a: __m512i, b: __m512i) -> __m512i = _mm512_mullo_epi32(a, b);
        int_and(a: __m512i, b: __m512i) -> __m512i = _mm512_and_si512(a, b);
        int_or(a: __m512i, b: __m512i) -> __m512i = _mm512_or_si512(a, b);
        int_xor(a: __m512i, b: __m512i) -> __m512i = _mm512_xor_si512(a, b);
        int_min(a: __m512i, b: __m512i) -> __m512i = _mm512_min_epi32(a, b);
        int_max(a: __m512i, b: __m512i) -> __m512i = _mm512_max_epi32(a, b);
        int_shl(a: __m512i, count: i32) -> __m512i = _mm512_sll_epi32(a, _mm_cvtsi32_si128(count));
        int_sar(a: __m512i, count: i32) -> __m512i = _mm512_sra_epi32(a, _mm_cvtsi32_si128(count));
        load_u8(items: &[u8]) -> __m512i = _mm512_cvtepu8_epi32(read(items));
        store_16(value: __m512i, items: &mut [u16]) = write(_mm512_cvtepi32_epi16(value), items);
        store_8(value: __m512i, items: &mut [u8]) = write(_mm512_cvtepi32_epi8(value), items);
        lt(a: __m512, b: __m512) -> u16 = _mm512_cmp_ps_mask::<_CMP_LT_OQ>(a, b);
        le(a: __m512, b: __m512) -> u16 = _mm512_cmp_ps_mask::<_CMP_LE_OQ>(a, b);
        eq(a: __m512, b: __m512) -> u16 = _mm512_cmp_ps_mask::<_CMP_EQ_OQ>(a, b);
        select(mask: u16, a: __m512, b: __m512) -> __m512 = _mm512_mask_blend_ps(mask, b, a);
        int_lt(a: __m512i, b: __m512i) -> u16 = _mm512_cmplt_epi32_mask(a, b);
        int_eq(a: __m512i, b: __m512i) -> u16 = _mm512_cmpeq_epi32_mask(a, b);
        int_select(mask: u16, a: __m512i, b: __m512i) -> __m512i =
            _mm512_mask_blend_epi32(mask, b, a);
        mask_and(a: u16, b: u16) -> u16 = a & b;
        mask_or(a: u16, b: u16) -> u16 = a | b;
        mask_not(a: u16) -> u16 = !a;
        mask_to_bits(a: u16) -> u32 = a.into();
        mask_from_bits(bits: u32) -> u16 = bits as u16;
    }
}
