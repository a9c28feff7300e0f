//! The vector types that batch passes are written over. Each holds `S::WIDTH` elements.
//!
//! Operators and methods also accept a plain number, which is broadcast to every element.

use std::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Shl, Shr, Sub};

use bytemuck::{Pod, cast_slice, cast_slice_mut, must_cast_ref};

use super::Isa;

/// A vector of `f32`s.
#[derive(Clone, Copy)]
pub struct Floats<S: Isa>(S::F);

/// A vector of `i32`s, with wrapping arithmetic.
#[derive(Clone, Copy)]
pub struct Ints<S: Isa>(S::I);

/// A vector of `bool`s.
#[derive(Clone, Copy)]
pub struct Mask<S: Isa>(S::M);

impl<S: Isa> From<f32> for Floats<S> {
    #[inline(always)]
    fn from(value: f32) -> Self {
        Self::from_bits(Ints::from(value.to_bits() as i32))
    }
}

impl<S: Isa> From<i32> for Ints<S> {
    #[inline(always)]
    fn from(value: i32) -> Self {
        Self(S::splat(value))
    }
}

impl<S: Isa> From<bool> for Mask<S> {
    #[inline(always)]
    fn from(value: bool) -> Self {
        Self::from_bits(if value { u32::MAX } else { 0 })
    }
}

macro_rules! operators {
    ($vector:ident: $($trait:ident $method:ident $operation:ident),*) => {$(
        impl<S: Isa, Other: Into<Self>> $trait<Other> for $vector<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Other) -> Self {
                Self(S::$operation(self.0, other.into().0))
            }
        }
    )*};
}
operators!(Floats: Add add add, Sub sub sub, Mul mul mul, Div div div);
operators!(Ints: Add add int_add, Sub sub int_sub, Mul mul int_mul);
operators!(Ints: BitAnd bitand int_and, BitOr bitor int_or, BitXor bitxor int_xor);
operators!(Mask: BitAnd bitand mask_and, BitOr bitor mask_or);

macro_rules! number_first {
    ($($trait:ident $method:ident),*) => {$(
        impl<S: Isa> $trait<Floats<S>> for f32 {
            type Output = Floats<S>;

            #[inline(always)]
            fn $method(self, other: Floats<S>) -> Floats<S> {
                Floats::<S>::from(self).$method(other)
            }
        }
    )*};
}
number_first!(Add add, Sub sub, Mul mul, Div div);

/// Defines binary methods on vectors.
macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident($a:ident, $b:ident) -> $result:ident = $body:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(self, other: impl Into<Self>) -> $result<S> {
            let ($a, $b) = (self.0, other.into().0);
            $result($body)
        }
    )*};
}

impl<S: Isa> Floats<S> {
    /// Loads from a column, starting at index `at`.
    #[inline(always)]
    pub fn load(column: &[f32], at: usize) -> Self {
        Self::from_bits(Ints(S::load_32(cast_slice(&column[at..][..S::WIDTH]))))
    }

    /// Stores to a column, starting at index `at`.
    #[inline(always)]
    pub fn store(self, column: &mut [f32], at: usize) {
        S::store_32(self.to_bits().0, cast_slice_mut(&mut column[at..][..S::WIDTH]));
    }

    /// Gathers from a table. Indices wrap at `N`, which must be a power of two.
    #[inline(always)]
    pub fn gather<const N: usize>(table: &[f32; N], indices: Ints<S>) -> Self {
        Self::from_bits(Ints::gather::<N>(must_cast_ref(table), indices))
    }

    /// As [`f32::from_bits`].
    #[inline(always)]
    pub fn from_bits(bits: Ints<S>) -> Self {
        Self(S::from_bits(bits.0))
    }

    /// As [`f32::to_bits`].
    #[inline(always)]
    pub fn to_bits(self) -> Ints<S> {
        Ints(S::to_bits(self.0))
    }

    /// Rounds to the nearest integers, for magnitudes below 2^22. Ties round to even.
    #[inline(always)]
    pub fn round(self) -> Ints<S> {
        const SHIFTER: f32 = 12_582_912.0;
        (self + SHIFTER).to_bits() - SHIFTER.to_bits() as i32
    }

    /// The square roots.
    #[inline(always)]
    pub fn sqrt(self) -> Self {
        Self(S::sqrt(self.0))
    }

    /// The absolute values.
    #[inline(always)]
    pub fn abs(self) -> Self {
        Self::from_bits(self.to_bits() & i32::MAX)
    }

    /// Clamps to at least `min`, and then to at most `max`.
    #[inline(always)]
    pub fn clamp(self, min: impl Into<Self>, max: impl Into<Self>) -> Self {
        self.max(min).min(max)
    }

    methods! {
        /// As [`ordered_min`](super::ordered_min): returns `other` on a tie, or if either value is NaN.
        min(a, b) -> Floats = S::min(a, b);
        /// As [`ordered_max`](super::ordered_max).
        max(a, b) -> Floats = S::max(a, b);
        /// `<`
        lt(a, b) -> Mask = S::lt(a, b);
        /// `<=`
        le(a, b) -> Mask = S::le(a, b);
        /// `>`
        gt(a, b) -> Mask = S::lt(b, a);
        /// `>=`
        ge(a, b) -> Mask = S::le(b, a);
        /// `==`
        eq(a, b) -> Mask = S::eq(a, b);
    }
}

impl<S: Isa> Neg for Floats<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::from_bits(self.to_bits() ^ i32::MIN)
    }
}

/// An integer type that a column can hold. Loading widens it as `as i32` does, and storing truncates.
pub trait Integer: Pod {
    #[doc(hidden)]
    fn load<S: Isa>(items: &[Self]) -> S::I;
    #[doc(hidden)]
    fn store<S: Isa>(value: S::I, items: &mut [Self]);
}

macro_rules! integers {
    ($($type:ty: $load:ident $store:ident),*) => {$(
        impl Integer for $type {
            #[inline(always)]
            fn load<S: Isa>(items: &[Self]) -> S::I {
                S::$load(cast_slice(items))
            }

            #[inline(always)]
            fn store<S: Isa>(value: S::I, items: &mut [Self]) {
                S::$store(value, cast_slice_mut(items));
            }
        }
    )*};
}
integers!(i32: load_32 store_32, u32: load_32 store_32, u8: load_u8 store_8);
integers!(u16: load_u16 store_16, i16: load_i16 store_16);

impl<S: Isa> Ints<S> {
    /// Loads from a column, starting at index `at`.
    #[inline(always)]
    pub fn load<T: Integer>(column: &[T], at: usize) -> Self {
        Self(T::load::<S>(&column[at..][..S::WIDTH]))
    }

    /// Stores to a column, starting at index `at`.
    #[inline(always)]
    pub fn store<T: Integer>(self, column: &mut [T], at: usize) {
        T::store::<S>(self.0, &mut column[at..][..S::WIDTH]);
    }

    /// Gathers from a table. Indices wrap at `N`, which must be a power of two.
    #[inline(always)]
    pub fn gather<const N: usize>(table: &[i32; N], indices: Self) -> Self {
        Self(S::gather(table, indices.0))
    }

    /// `first`, `first + 1`, and so on.
    #[inline(always)]
    pub fn counting(first: usize) -> Self {
        Self::load(&[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15_i32], 0) + first as i32
    }

    /// As `as f32`.
    #[inline(always)]
    pub fn to_floats(self) -> Floats<S> {
        Floats(S::to_float(self.0))
    }

    /// As `as i16 as i32`.
    #[inline(always)]
    pub fn wrap_i16(self) -> Self {
        self << 16 >> 16
    }

    /// Whether each element has any of these bits.
    #[inline(always)]
    pub fn has_any(self, bits: impl Into<Self>) -> Mask<S> {
        !(self & bits).eq(0)
    }

    methods! {
        /// The minimum of each pair.
        min(a, b) -> Ints = S::int_min(a, b);
        /// The maximum of each pair.
        max(a, b) -> Ints = S::int_max(a, b);
        /// `<`
        lt(a, b) -> Mask = S::int_lt(a, b);
        /// `>`
        gt(a, b) -> Mask = S::int_lt(b, a);
        /// `==`
        eq(a, b) -> Mask = S::int_eq(a, b);
    }
}

impl<S: Isa> Shl<i32> for Ints<S> {
    type Output = Self;

    #[inline(always)]
    fn shl(self, count: i32) -> Self {
        Self(S::int_shl(self.0, count))
    }
}

/// An arithmetic shift, which keeps the sign, as for an `i32`.
impl<S: Isa> Shr<i32> for Ints<S> {
    type Output = Self;

    #[inline(always)]
    fn shr(self, count: i32) -> Self {
        Self(S::int_sar(self.0, count))
    }
}

impl<S: Isa> Mask<S> {
    /// Creates a mask from the lowest `S::WIDTH` bits.
    #[inline(always)]
    pub fn from_bits(bits: u32) -> Self {
        Self(S::mask_from_bits(bits))
    }

    /// A bit for each element.
    #[inline(always)]
    pub fn to_bits(self) -> u32 {
        S::mask_to_bits(self.0)
    }

    /// Whether any element is set. The result depends on the SIMD width, so use it only to skip
    /// work that would change nothing.
    #[inline(always)]
    pub fn any(self) -> bool {
        self.to_bits() != 0
    }

    /// `set` where the mask is set, and `clear` elsewhere.
    #[inline(always)]
    pub fn select(self, set: impl Into<Floats<S>>, clear: impl Into<Floats<S>>) -> Floats<S> {
        Floats(S::select(self.0, set.into().0, clear.into().0))
    }

    /// As [`Self::select`], for integers.
    #[inline(always)]
    pub fn select_ints(self, set: impl Into<Ints<S>>, clear: impl Into<Ints<S>>) -> Ints<S> {
        Ints(S::int_select(self.0, set.into().0, clear.into().0))
    }

    /// Stores to a column, starting at index `at`, only where the mask is set.
    #[inline(always)]
    pub fn store(self, value: impl Into<Floats<S>>, column: &mut [f32], at: usize) {
        self.select(value, Floats::load(column, at)).store(column, at);
    }

    /// As [`Self::store`], for integers.
    #[inline(always)]
    pub fn store_ints<T: Integer>(self, value: impl Into<Ints<S>>, column: &mut [T], at: usize) {
        self.select_ints(value, Ints::load(column, at)).store(column, at);
    }
}

impl<S: Isa> Not for Mask<S> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(S::mask_not(self.0))
    }
}
