//! Makes a city look like one, in any renderer and with no assets: low-poly streets, buildings, people
//! and vehicles. The inspector and the Godot and Bevy packages all draw with it.
//!
//! - [`Surroundings`] gives a [`Scenery`] mesh for each cell near the camera. Draw it with its vertex
//!   colours times the [`facade`] texture.
//! - [`Crowd`] turns a frame into [`Row`]s, sorted by [`Shape`]. Draw each shape's [mesh](Shape::mesh)
//!   once for each of its rows, with [`CROWD_GLSL`] in the vertex shader and [`table`] as a texture.
//! - [`Daylight`] gives the sun and the sky at an hour.
//!
//! All output is in metres and in [`AXES`]: y is up, and models face -z. Colours are sRGB, and front
//! faces are counter-clockwise.

mod crowd;
mod daylight;
mod figures;
mod mesh;
mod scenery;

pub use crowd::{Crowd, Figure, Row};
pub use daylight::Daylight;
pub use figures::{Shape, TABLE_WIDTH, table};
pub use mesh::Mesh;
pub use scenery::{CellChange, FACADE_SIZE, Scenery, Surroundings, facade};

/// The kit's axes, which are Godot's and Bevy's. Give them to [`throng::World::set_instance_axes`].
pub const AXES: throng::Axes = throng::Axes::GODOT;

/// The function `throng_corner`, which poses and colours one vertex of one [`Row`]. It is valid in
/// GLSL ES 3 and in Godot's shading language. Declare the `sampler2D throng_table` before it.
pub const CROWD_GLSL: &str = include_str!("crowd/crowd.glsl");
