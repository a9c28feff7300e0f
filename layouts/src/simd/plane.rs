//! Two-dimensional vectors, `S::WIDTH` at a time, with the method names of `glam`.

use std::ops::{Add, Mul, Neg, Sub};

use super::{Floats, Isa, Mask};

/// `S::WIDTH` [`glam::Vec2`]s.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "they are coordinates")]
pub struct Vec2s<S: Isa> {
    pub x: Floats<S>,
    pub y: Floats<S>,
}

/// An operand of [`Vec2s`]: vectors, or one vector for every element. [`Into`] will not do, as the compiler may
/// leave its call outside the function that has the CPU's features.
pub trait IntoVec2s<S: Isa> {
    /// Converts the operand.
    fn into_vec2s(self) -> Vec2s<S>;
}

impl<S: Isa> IntoVec2s<S> for Vec2s<S> {
    #[inline(always)]
    fn into_vec2s(self) -> Self {
        self
    }
}

impl<S: Isa> IntoVec2s<S> for glam::Vec2 {
    #[inline(always)]
    fn into_vec2s(self) -> Vec2s<S> {
        Vec2s::splat(self)
    }
}

impl<S: Isa> Vec2s<S> {
    /// The same vector in every element.
    #[inline(always)]
    pub fn splat(value: glam::Vec2) -> Self {
        Self { x: Floats::from(value.x), y: Floats::from(value.y) }
    }

    /// Loads from two columns, starting at index `at`.
    #[inline(always)]
    pub fn load(x: &[f32], y: &[f32], at: usize) -> Self {
        Self { x: Floats::load(x, at), y: Floats::load(y, at) }
    }

    /// Stores to two columns, starting at index `at`.
    #[inline(always)]
    pub fn store(self, x: &mut [f32], y: &mut [f32], at: usize) {
        self.x.store(x, at);
        self.y.store(y, at);
    }

    /// `set` where the mask is set, and `clear` elsewhere.
    #[inline(always)]
    pub fn select(mask: Mask<S>, set: impl IntoVec2s<S>, clear: impl IntoVec2s<S>) -> Self {
        let (set, clear) = (set.into_vec2s(), clear.into_vec2s());
        Self { x: mask.select(set.x, clear.x), y: mask.select(set.y, clear.y) }
    }

    /// The dot products.
    #[inline(always)]
    pub fn dot(self, other: impl IntoVec2s<S>) -> Floats<S> {
        let other = other.into_vec2s();
        self.x * other.x + self.y * other.y
    }

    /// Rotates each vector a quarter turn anticlockwise.
    #[inline(always)]
    pub fn perp(self) -> Self {
        Self { x: -self.y, y: self.x }
    }

    /// The dot product of [`Self::perp`] with `other`.
    #[inline(always)]
    pub fn perp_dot(self, other: impl IntoVec2s<S>) -> Floats<S> {
        let other = other.into_vec2s();
        self.x * other.y - self.y * other.x
    }

    /// The squared lengths.
    #[inline(always)]
    pub fn length_squared(self) -> Floats<S> {
        self.dot(self)
    }
}

impl<S: Isa, Other: IntoVec2s<S>> Add<Other> for Vec2s<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Other) -> Self {
        let other = other.into_vec2s();
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

impl<S: Isa, Other: IntoVec2s<S>> Sub<Other> for Vec2s<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Other) -> Self {
        let other = other.into_vec2s();
        Self { x: self.x - other.x, y: self.y - other.y }
    }
}

impl<S: Isa, Scale: Into<Floats<S>>> Mul<Scale> for Vec2s<S> {
    type Output = Self;

    #[inline(always)]
    fn mul(self, scale: Scale) -> Self {
        let scale = scale.into();
        Self { x: self.x * scale, y: self.y * scale }
    }
}

impl<S: Isa> Neg for Vec2s<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self { x: -self.x, y: -self.y }
    }
}
