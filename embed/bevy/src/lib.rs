//! Keeps a city populated around Bevy's cameras.
//!
//! Add [`ThrongPlugin`], insert a [`Population`], and put [`ThrongCamera`] on a camera. Each actor that Throng requests
//! is an entity with an [`Actor`], to which the game adds meshes and other components. Every other member is drawn as
//! an instance of the mesh of an entity that has a [`Crowd`]. Or insert a `Kit`, which draws the whole city with no
//! assets.
//!
//! Components, and the methods of [`Population`], use Bevy's axes. Events, and values that come straight from the
//! [`throng::World`], use Throng's axes, except for instances. Convert points with [`to_bevy`] and [`from_bevy`], and
//! other values with [`throng::Axes::BEVY`].

mod actors;
mod camera;
mod crowd;
#[cfg(feature = "inspector")]
mod inspector;
#[cfg(feature = "render")]
mod kit;
mod members;
mod population;
#[cfg(feature = "render")]
mod render;

use bevy::camera::visibility::VisibilitySystems;
use bevy::prelude::*;

pub use actors::{Actor, ActorMotion, Loading, TakenOver};
pub use camera::{ThrongBody, ThrongCamera};
pub use crowd::{Crowd, CrowdInstance, CrowdInstances};
#[cfg(feature = "inspector")]
pub use inspector::Inspector;
#[cfg(feature = "render")]
pub use kit::{Kit, KitFigure};
pub use members::Member;
pub use population::{Population, ThrongEvent};
#[cfg(feature = "inspector")]
pub use throng_inspect;
#[cfg(feature = "render")]
pub use throng_kit;
pub use {throng, throng_scene};

/// Steps the [`Population`] once per frame, on Bevy's compute threads. Add it after Bevy's own plugins.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct ThrongPlugin {}

/// The plugin's systems. They run in `PostUpdate`, before transforms and visibility are propagated.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ThrongSystems;

impl Plugin for ThrongPlugin {
    fn build(&self, app: &mut App) {
        let frame = (
            camera::observe,
            camera::gather_bodies,
            actors::answer,
            actors::report,
            population::step,
            actors::follow,
        );
        let systems = (
            actors::despawn_stale_actors,
            frame.chain().run_if(resource_exists::<Population>),
            crowd::gather,
        );
        let order = ThrongSystems
            .before(TransformSystems::Propagate)
            .before(VisibilitySystems::VisibilityPropagate);
        app.add_message::<ThrongEvent>()
            .configure_sets(PostUpdate, order)
            .add_systems(PostUpdate, systems.chain().in_set(ThrongSystems));
        #[cfg(feature = "inspector")]
        app.add_systems(PostUpdate, inspector::serve.after(ThrongSystems));
        #[cfg(feature = "render")]
        {
            render::add_to(app);
            kit::add_to(app);
        }
    }
}

/// Converts a point from Throng's axes, such as one that the [`throng::World`] returns.
pub fn to_bevy(point: [f64; 3]) -> Vec3 {
    bevy::math::DVec3::from(throng::Axes::BEVY.point_to_host(point)).as_vec3()
}

/// Converts a point to Throng's axes.
pub fn from_bevy(position: Vec3) -> [f64; 3] {
    throng::Axes::BEVY.point_from_host(position.as_dvec3().into())
}

/// Returns the part of a rotation that is about y, whatever its tilt.
fn yaw(rotation: Quat) -> f32 {
    let back = rotation * Vec3::Z;
    ops::atan2(back.x, back.z)
}

fn body(place: &Transform, velocity: Vec3, [length_m, width_m]: [f32; 2]) -> throng::Body {
    let heading = throng::Axes::BEVY.heading_from_host(yaw(place.rotation));
    let mut body = throng::Body::new(from_bevy(place.translation), heading, length_m, width_m);
    body.velocity = throng::Axes::BEVY.vector_from_host(velocity.into());
    body
}

fn transform(position: [f64; 3], heading: f32) -> Transform {
    Transform::from_translation(to_bevy(position))
        .with_rotation(Quat::from_rotation_y(throng::Axes::BEVY.heading_to_host(heading)))
}
