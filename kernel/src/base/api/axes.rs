//! Conversion between Throng's axes and units and an engine's.

use std::f32::consts::{FRAC_PI_2, TAU};

use crate::base::error::{Error, Problem, in_range, require};

/// One of six directions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
#[allow(missing_docs, reason = "each is as its name says")]
pub enum Axis {
    PlusX,
    MinusX,
    PlusY,
    MinusY,
    PlusZ,
    MinusZ,
}

impl Axis {
    const fn index(self) -> usize {
        self as usize / 2
    }

    const fn is_negative(self) -> bool {
        self as u8 % 2 == 1
    }
}

/// An engine's coordinate system. Throng's own uses metres, with x east, y north and z up.
///
/// In an engine's axes, a heading is a yaw: the rotation about the engine's up axis that points a
/// model's forward axis in the direction of travel. Its sign follows the engine's handedness.
///
/// ```
/// use throng::Axes;
///
/// let north_east_and_up = [1.0, 2.0, 3.0];
/// assert_eq!(Axes::GODOT.point_to_host(north_east_and_up), [1.0, 3.0, -2.0]);
/// assert_eq!(Axes::UNREAL.point_to_host(north_east_and_up), [100.0, -200.0, 300.0]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axes {
    /// East, north and up.
    of: [Axis; 3],
    forward: Axis,
    units_per_metre: f64,
}

impl Default for Axes {
    fn default() -> Self {
        Self::THRONG
    }
}

impl Axes {
    /// Throng's own axes, with models that face +x.
    pub const THRONG: Self = Self::of([Axis::PlusX, Axis::PlusY, Axis::PlusZ], Axis::PlusX, 1.0);
    /// Metres, y up, right-handed, facing -z.
    pub const GODOT: Self = Self::of([Axis::PlusX, Axis::MinusZ, Axis::PlusY], Axis::MinusZ, 1.0);
    /// The same as Godot's.
    pub const BEVY: Self = Self::GODOT;
    /// The same as Godot's, but facing +z, as glTF and three.js models do.
    pub const GLTF: Self = Self { forward: Axis::PlusZ, ..Self::GODOT };
    /// Metres, y up, left-handed, facing +z.
    pub const UNITY: Self = Self::of([Axis::PlusX, Axis::PlusZ, Axis::PlusY], Axis::PlusZ, 1.0);
    /// Centimetres, z up, left-handed, facing +x.
    pub const UNREAL: Self = Self::of([Axis::PlusX, Axis::MinusY, Axis::PlusZ], Axis::PlusX, 100.0);

    const fn of(of: [Axis; 3], forward: Axis, units_per_metre: f64) -> Self {
        Self { of, forward, units_per_metre }
    }

    /// Creates custom axes. `forward` is the axis that models face, and must be horizontal.
    /// `units_per_metre` must be from 0.001 to 10,000.
    pub fn new(
        [east, north, up]: [Axis; 3],
        forward: Axis,
        units_per_metre: f64,
    ) -> Result<Self, Error> {
        require(north.index() != east.index(), "axes.north", Problem::Taken)?;
        require(![east.index(), north.index()].contains(&up.index()), "axes.up", Problem::Taken)?;
        require(forward.index() != up.index(), "axes.forward", Problem::NotApplicable)?;
        in_range("axes.units_per_metre", [units_per_metre], 0.001..=10_000.0)?;
        Ok(Self::of([east, north, up], forward, units_per_metre))
    }

    /// The engine's axes that point east, north and up.
    pub const fn east_north_up(&self) -> [Axis; 3] {
        self.of
    }

    /// The axis that the engine's models face.
    pub const fn forward(&self) -> Axis {
        self.forward
    }

    /// The number of engine units in a metre.
    pub const fn units_per_metre(&self) -> f64 {
        self.units_per_metre
    }

    /// Converts a point to the engine's axes and units.
    #[inline]
    pub fn point_to_host(&self, point: [f64; 3]) -> [f64; 3] {
        let mut host = [0.0; 3];
        for (axis, value) in self.of.into_iter().zip(point) {
            host[axis.index()] = signed(axis, value) * self.units_per_metre;
        }
        host
    }

    /// Converts a point from the engine's axes and units.
    #[inline]
    pub fn point_from_host(&self, point: [f64; 3]) -> [f64; 3] {
        self.of.map(|axis| signed(axis, point[axis.index()]) / self.units_per_metre)
    }

    /// Converts a velocity or an offset to the engine's axes and units.
    #[inline]
    pub fn vector_to_host(&self, vector: [f32; 3]) -> [f32; 3] {
        self.point_to_host(vector.map(f64::from)).map(|value| value as f32)
    }

    /// Converts a velocity or an offset from the engine's axes and units.
    #[inline]
    pub fn vector_from_host(&self, vector: [f32; 3]) -> [f32; 3] {
        self.point_from_host(vector.map(f64::from)).map(|value| value as f32)
    }

    /// Converts a direction to the engine's axes, without changing its length.
    #[inline]
    pub fn direction_to_host(&self, direction: [f32; 3]) -> [f32; 3] {
        Self { units_per_metre: 1.0, ..*self }.vector_to_host(direction)
    }

    /// Converts a direction from the engine's axes, without changing its length.
    #[inline]
    pub fn direction_from_host(&self, direction: [f32; 3]) -> [f32; 3] {
        Self { units_per_metre: 1.0, ..*self }.vector_from_host(direction)
    }

    /// Converts a heading to the engine's yaw, in radians from 0 to a full turn.
    #[inline]
    pub fn heading_to_host(&self, heading: f32) -> f32 {
        let turned = heading - f32::from(self.forward_quarters()) * FRAC_PI_2;
        (if self.is_left_handed() { 0.0 - turned } else { turned }).rem_euclid(TAU)
    }

    /// Converts the engine's yaw, in radians, to a heading.
    #[inline]
    pub fn heading_from_host(&self, yaw: f32) -> f32 {
        f32::from(self.forward_quarters()) * FRAC_PI_2
            + if self.is_left_handed() { -yaw } else { yaw }
    }

    /// For each of Throng's axes: the index of the engine's axis, and the scale factor.
    pub(crate) fn columns(&self) -> [(usize, f32); 3] {
        self.of.map(|axis| (axis.index(), signed(axis, self.units_per_metre) as f32))
    }

    /// The offset to subtract from a 16-bit heading (65,536 is a full turn), and the factor to
    /// multiply the difference by.
    pub(crate) fn turn(&self) -> (u16, u16) {
        (u16::from(self.forward_quarters()) << 14, if self.is_left_handed() { u16::MAX } else { 1 })
    }

    /// The heading of the forward axis, in quarter turns.
    #[inline]
    fn forward_quarters(&self) -> u8 {
        let is_north_south = self.forward.index() == self.of[1].index();
        u8::from(is_north_south)
            + 2 * u8::from(self.forward != self.of[usize::from(is_north_south)])
    }

    #[inline]
    fn is_left_handed(&self) -> bool {
        let is_swapped = (self.of[0].index() + 1) % 3 != self.of[1].index();
        self.of.iter().fold(is_swapped, |is_mirrored, axis| is_mirrored ^ axis.is_negative())
    }
}

/// Always returns zero as +0.0, so that a mirrored axis cannot change a hash.
#[inline]
fn signed(axis: Axis, value: f64) -> f64 {
    if axis.is_negative() { 0.0 - value } else { 0.0 + value }
}
