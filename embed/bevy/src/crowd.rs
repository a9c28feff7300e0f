//! Gathers every member that has no actor, as instances.

use bevy::camera::visibility::NoFrustumCulling;
use bevy::prelude::*;
use throng::{Axes, Kind};

use crate::Population;

/// Draws the entity's `Mesh3d` once for each dot and stub of a kind. A crowd of vehicles includes parked cars. The mesh
/// must face -z and have normals. The entity's own transform is ignored.
#[derive(Component, Clone, Debug)]
#[require(CrowdInstances, Transform, Visibility, NoFrustumCulling)]
#[non_exhaustive]
pub struct Crowd {
    /// The kind of member to draw.
    pub kind: Kind,
    /// A member's look selects one of these. If there are none, all instances are white.
    pub colours: Vec<Color>,
}

impl Crowd {
    /// Makes a crowd with these colours.
    pub fn new(kind: Kind, colours: impl IntoIterator<Item = Color>) -> Self {
        Self { kind, colours: colours.into_iter().collect() }
    }
}

/// One member of a [`Crowd`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "render", derive(bytemuck::Pod, bytemuck::Zeroable))]
#[non_exhaustive]
#[repr(C)]
pub struct CrowdInstance {
    /// The position on the ground.
    pub position: [f32; 3],
    /// The rotation about y, in radians.
    pub yaw: f32,
    /// Linear red, green and blue, and the opacity.
    pub colour: [f32; 4],
}

/// The members of a [`Crowd`] that can be seen in this frame.
#[derive(Component, Clone, Debug, Default, Deref)]
pub struct CrowdInstances(Vec<CrowdInstance>);

pub(crate) fn gather(
    population: Option<Res<Population>>,
    mut crowds: Query<(&Crowd, &mut CrowdInstances)>,
    mut colours: Local<Vec<LinearRgba>>,
) {
    for (crowd, mut instances) in &mut crowds {
        instances.0.clear();
        let Some(frame) = population.as_ref().map(|it| it.world.frame()) else { continue };
        colours.clear();
        colours.extend(crowd.colours.iter().map(Color::to_linear));
        let instance = |position: [f32; 3], yaw: f32, look: u16, alpha: f32| {
            let colour = usize::from(look).checked_rem(colours.len()).map(|index| colours[index]);
            let colour = colour.unwrap_or(LinearRgba::WHITE).with_alpha(alpha).to_f32_array();
            CrowdInstance { position, yaw, colour }
        };
        let members = frame.dots(crowd.kind).iter().chain(frame.stubs(crowd.kind).iter());
        let members = members.filter(|it| it.alpha > 0.0);
        instances.0.extend(members.map(|it| instance(it.position, it.heading, it.look, it.alpha)));
        if crowd.kind == Kind::Vehicle {
            instances.0.extend(frame.parked_cars().iter().map(|car| {
                let yaw = Axes::BEVY.heading_to_host(car.heading);
                instance(crate::to_bevy(car.position).into(), yaw, car.look, car.alpha)
            }));
        }
    }
}
