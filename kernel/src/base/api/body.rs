//! What the host moves about in the streets.

use throng_derive::Persist;

use crate::base::error::{Error, in_range, position};

/// The longest and widest that a body may be.
pub(crate) const MAX_BODY_M: f64 = 40.0;

/// Something of the host's that people walk round and vehicles brake for: a parked car, a
/// barricade, a character that the host drives. It is a box seen from above, and lasts one step.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct Body {
    /// Its middle. Lanes more than 3 m above or below pass it by.
    pub position: [f64; 3],
    /// In metres a second.
    pub velocity: [f32; 3],
    /// The way that its length lies, in radians anticlockwise from +x.
    pub heading: f32,
    /// Up to 40 m.
    pub length_m: f32,
    /// Up to 40 m.
    pub width_m: f32,
}

impl Body {
    /// A body at rest.
    pub const fn new(position: [f64; 3], heading: f32, length_m: f32, width_m: f32) -> Self {
        Self { position, velocity: [0.0; 3], heading, length_m, width_m }
    }

    /// `names` are those that its fields go by where it was given.
    pub(crate) fn check(&self, names: [&'static str; 5]) -> Result<(), Error> {
        position(names[0], self.position)?;
        in_range(names[1], self.velocity, -1000.0..=1000.0)?;
        in_range(names[2], [self.heading], -1.0e6..=1.0e6)?;
        in_range(names[3], [self.length_m], 0.0..=MAX_BODY_M)?;
        in_range(names[4], [self.width_m], 0.0..=MAX_BODY_M)
    }
}
