//! Runs a batch pass on the widest instructions that the CPU has, chosen at run time.
//!
//! A pass is written once, over [`Floats`], [`Ints`] and [`Mask`], and is compiled into one
//! function for each instruction set. No pass combines the elements of a vector with each other, so
//! every level gives the same bits.

mod isa;
mod plane;
mod portable;
#[cfg(test)]
mod tests;
mod vector;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use isa::Isa;
pub use plane::{IntoVec2s, Vec2s};
pub use portable::Scalar;
pub use vector::{Floats, Integer, Ints, Mask};

/// The number of elements in a batch: one AVX-512 register of 16-bit values.
pub const BATCH: usize = 32;

/// One value for each element of a batch.
pub type Batch<T> = [T; BATCH];

/// Computes each element of a batch. Unlike `array::from_fn`, it is always inlined, and so is
/// compiled for its caller's instruction set.
#[inline(always)]
pub fn batch_from_fn<T: Copy + Default>(mut value: impl FnMut(usize) -> T) -> Batch<T> {
    let mut result = [T::default(); BATCH];
    for (element, item) in result.iter_mut().enumerate() {
        *item = value(element);
    }
    result
}

/// The minimum of two values. Unlike `f32::min`, it treats ties and NaN the same way on every CPU.
#[inline(always)]
pub fn ordered_min(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// The maximum of two values, with the same guarantee as [`ordered_min`].
#[inline(always)]
pub fn ordered_max(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// The positions of the bits that are set, lowest first.
#[inline(always)]
pub fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        bit
    })
}

/// Prefetches every cache line of a value. It does not affect any result.
#[inline(always)]
#[allow(unsafe_code, reason = "calls an SSE intrinsic")]
pub fn prefetch<T>(value: *const T) {
    #[cfg(target_arch = "x86_64")]
    for offset in (0..size_of::<T>()).step_by(64) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 has SSE, and a prefetch neither reads nor faults.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(value.cast::<i8>().wrapping_add(offset)) }
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = value;
}

/// Prefetches every cache line of a slice.
#[inline(always)]
pub fn prefetch_all<T>(items: &[T]) {
    let range = items.as_ptr_range();
    let (mut line, end) = (range.start.cast::<u8>().map_addr(|at| at & !63), range.end.cast());
    while line < end {
        prefetch(line);
        line = line.wrapping_add(64);
    }
}

/// An instruction set for the batch passes. All give the same bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum Simd {
    /// The widest instruction set that this CPU has.
    #[default]
    Auto,
    /// Scalar code, one element at a time.
    Scalar,
    /// 128 bits, on every x86-64.
    Sse2,
    /// 256 bits, on x86-64.
    Avx2,
    /// 512 bits, on x86-64 (F, BW, DQ and VL).
    Avx512,
    /// 128 bits, on every aarch64.
    Neon,
    /// 128 bits, in WebAssembly built with `simd128`.
    Wasm128,
}

impl Simd {
    /// Every level but `Auto`, narrowest first.
    pub const LEVELS: &[Simd] =
        &[Simd::Scalar, Simd::Sse2, Simd::Neon, Simd::Wasm128, Simd::Avx2, Simd::Avx512];

    /// The lower-case name.
    pub const fn name(self) -> &'static str {
        match self {
            Simd::Auto => "auto",
            Simd::Scalar => "scalar",
            Simd::Sse2 => "sse2",
            Simd::Avx2 => "avx2",
            Simd::Avx512 => "avx512",
            Simd::Neon => "neon",
            Simd::Wasm128 => "wasm128",
        }
    }

    /// Whether this CPU supports the instruction set.
    pub fn is_supported(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        use std::arch::is_x86_feature_detected as has;
        match self {
            Simd::Auto | Simd::Scalar => true,
            Simd::Sse2 => cfg!(target_arch = "x86_64"),
            Simd::Neon => cfg!(target_arch = "aarch64"),
            Simd::Wasm128 => cfg!(all(target_arch = "wasm32", target_feature = "simd128")),
            #[cfg(target_arch = "x86_64")]
            Simd::Avx2 => has!("avx2") && has!("bmi1") && has!("popcnt"),
            #[cfg(target_arch = "x86_64")]
            Simd::Avx512 => {
                has!("avx512f") && has!("avx512bw") && has!("avx512dq") && has!("avx512vl")
            }
            #[cfg(not(target_arch = "x86_64"))]
            Simd::Avx2 | Simd::Avx512 => false,
        }
    }
}

/// A piece of batch work, in two forms that must give the same bits.
pub trait Pass: Sized {
    /// The scalar form, one element at a time.
    fn scalar(self) {
        self.batch::<Scalar>();
    }

    /// The SIMD form. It must be `#[inline(always)]`, as must every function that it passes a
    /// vector to.
    fn batch<S: Isa>(self);
}

/// A level that this CPU was detected to support. Holding this value is what makes [`Self::run`]
/// sound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SupportedSimd(Simd);

impl SupportedSimd {
    /// The requested level, if this CPU supports it.
    pub fn new(level: Simd) -> Option<Self> {
        match level {
            Simd::Auto => Self::all().last(),
            level => level.is_supported().then_some(Self(level)),
        }
    }

    /// Every level that this CPU has, narrowest first.
    pub fn all() -> impl Iterator<Item = Self> {
        Simd::LEVELS.iter().copied().filter(|level| level.is_supported()).map(Self)
    }

    /// The level, which is never `Auto`.
    pub const fn level(self) -> Simd {
        self.0
    }

    /// Runs a pass at this level.
    #[inline]
    #[allow(unsafe_code, reason = "calls functions compiled for instructions found at run time")]
    pub fn run(self, pass: impl Pass) {
        match self.0 {
            Simd::Scalar => pass.scalar(),
            // SAFETY: a `SupportedSimd` of this level is only made once AVX2 has been detected.
            #[cfg(target_arch = "x86_64")]
            Simd::Avx2 => unsafe { on_avx2(pass) },
            // SAFETY: a `SupportedSimd` of this level is only made once the four AVX-512 features
            // have been detected.
            #[cfg(target_arch = "x86_64")]
            Simd::Avx512 => unsafe { on_avx512(pass) },
            _ => on_baseline(pass),
        }
    }
}

#[inline(never)]
fn on_baseline(pass: impl Pass) {
    pass.batch::<portable::Baseline>();
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2,bmi1,popcnt")]
fn on_avx2(pass: impl Pass) {
    pass.batch::<x86::Avx2>();
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl")]
fn on_avx512(pass: impl Pass) {
    pass.batch::<x86::Avx512>();
}
