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

impl<S: Isa> From<glam::Vec2> for Vec2s<S> {
    #[inline(always)]
    fn from(value: glam::Vec2) -> Self {
        Self { x: value.x.into(), y: value.y.into() }
    }
}

impl<S: Isa> Vec2s<S> {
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
    pub fn select(mask: Mask<S>, set: impl Into<Self>, clear: impl Into<Self>) -> Self {
        let (set, clear) = (set.into(), clear.into());
        Self { x: mask.select(set.x, clear.x), y: mask.select(set.y, clear.y) }
    }

    /// The dot products.
    #[inline(always)]
    pub fn dot(self, other: impl Into<Self>) -> Floats<S> {
        let other = other.into();
        self.x * other.x + self.y * other.y
    }

    /// Rotates each vector a quarter turn anticlockwise.
    #[inline(always)]
    pub fn perp(self) -> Self {
        Self { x: -self.y, y: self.x }
    }

    /// The dot product of [`Self::perp`] with `other`.
    #[inline(always)]
    pub fn perp_dot(self, other: impl Into<Self>) -> Floats<S> {
        let other = other.into();
        self.x * other.y - self.y * other.x
    }

    /// The squared lengths.
    #[inline(always)]
    pub fn length_squared(self) -> Floats<S> {
        self.dot(self)
    }
}

impl<S: Isa, Other: Into<Self>> Add<Other> for Vec2s<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Other) -> Self {
        let other = other.into();
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

impl<S: Isa, Other: Into<Self>> Sub<Other> for Vec2s<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Other) -> Self {
        let other = other.into();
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
