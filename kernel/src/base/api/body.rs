//! Obstacles that the host places or moves in the streets.

use throng_derive::Persist;

use crate::base::error::{Error, in_range, position};

/// The maximum length and width of a body.
pub(crate) const MAX_BODY_M: f64 = 40.0;

/// A host object that pedestrians walk round and vehicles brake for, such as a parked car, a
/// barricade or a host-controlled character. It is a rectangle seen from above, and lasts for one
/// step.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct Body {
    /// The centre. The body does not affect lanes more than 3 m above or below it.
    pub position: [f64; 3],
    /// In metres per second.
    pub velocity: [f32; 3],
    /// The direction of the body's length, in radians anticlockwise from +x.
    pub heading: f32,
    /// Up to 40 m.
    pub length_m: f32,
    /// Up to 40 m.
    pub width_m: f32,
}

impl Body {
    /// Creates a stationary body.
    pub const fn new(position: [f64; 3], heading: f32, length_m: f32, width_m: f32) -> Self {
        Self { position, velocity: [0.0; 3], heading, length_m, width_m }
    }

    /// `names` holds the field names to report in errors, which depend on where the body was
    /// passed.
    pub(crate) fn check(&self, names: [&'static str; 5]) -> Result<(), Error> {
        position(names[0], self.position)?;
        in_range(names[1], self.velocity, -1000.0..=1000.0)?;
        in_range(names[2], [self.heading], -1.0e6..=1.0e6)?;
        in_range(names[3], [self.length_m], 0.0..=MAX_BODY_M)?;
        in_range(names[4], [self.width_m], 0.0..=MAX_BODY_M)
    }
}
