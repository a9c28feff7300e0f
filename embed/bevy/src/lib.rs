//! Keeps a city alive round Bevy's cameras.
//!
//! Add [`ThrongPlugin`], insert a [`Population`], and put [`ThrongCamera`] on a camera. Each actor
//! that Throng asks for is an entity with an [`Actor`], which the game dresses. Everybody else is
//! drawn as an instance of the mesh of an entity with a [`Crowd`].
//!
//! Components are in Bevy's axes. What comes straight from the [`throng::World`] is in Throng's, except
//! for instances: convert it with [`throng::Axes::BEVY`].

mod actors;
mod camera;
mod crowd;
#[cfg(feature = "inspector")]
mod inspector;
mod population;
#[cfg(feature = "render")]
mod render;

use bevy::camera::visibility::VisibilitySystems;
use bevy::prelude::*;

pub use actors::{Actor, ActorMotion, Loading};
pub use camera::ThrongCamera;
pub use crowd::{Crowd, CrowdInstance, CrowdInstances};
#[cfg(feature = "inspector")]
pub use inspector::Inspector;
pub use population::{Population, ThrongEvent};
#[cfg(feature = "inspector")]
pub use throng_inspect;
pub use {throng, throng_scene};

/// Steps the [`Population`] once a frame, on Bevy's compute threads. Add it after Bevy's own plugins.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct ThrongPlugin {}

/// The plugin's systems. They run in `PostUpdate`, before transforms and visibility are propagated.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ThrongSystems;

impl Plugin for ThrongPlugin {
    fn build(&self, app: &mut App) {
        let frame = (camera::observe, actors::answer, population::step, actors::follow);
        let systems = (
            actors::forget_the_last_population,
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
        render::add_to(app);
    }
}

fn vector(point: [f64; 3]) -> Vec3 {
    bevy::math::DVec3::from(throng::Axes::BEVY.point_to_host(point)).as_vec3()
}
