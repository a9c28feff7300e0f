//! Cameras as observers, and obstacles as bodies.

use bevy::prelude::*;
use bevy::transform::helper::TransformHelper;
use throng::{Axes, Interior, Locomotion, Observer};

use crate::Population;

/// A move faster than this is a teleport.
const MAX_MPS: f32 = 1000.0;

/// Makes an entity an observer, with the field of view of its `Projection`. Without a perspective projection it sees in
/// all directions. An inactive `Camera` does not observe.
#[derive(Component, Clone, Copy, Debug)]
#[require(Transform)]
#[non_exhaustive]
pub struct ThrongCamera {
    /// The entity that the population is centred on, if that is not the camera.
    pub player: Option<Entity>,
    /// The view distance.
    pub view_m: f32,
    /// The length and width of the player, which members avoid. Use zeros for a free camera.
    pub body_m: [f32; 2],
    /// The height above the ground when flying.
    pub altitude_m: f32,
    /// How the observer travels.
    pub locomotion: Locomotion,
    /// How far indoors the observer is.
    pub interior: Interior,
    /// Set this when the camera cuts. The next step clears it. A new observer, and a move at over 1,000 m/s, always
    /// count as cuts.
    pub cut: bool,
}

impl Default for ThrongCamera {
    fn default() -> Self {
        let Observer { view_m, body_m, altitude_m, locomotion, interior, cut, .. } =
            Observer::new([0.0; 3], [1.0, 0.0, 0.0]);
        Self { player: None, view_m, body_m, altitude_m, locomotion, interior, cut }
    }
}

type Cameras<'a> = (Entity, &'a mut ThrongCamera, Option<&'a Projection>, Option<&'a Camera>);

pub(crate) fn observe(
    mut population: ResMut<Population>,
    mut cameras: Query<Cameras>,
    // `GlobalTransform`s are a frame old here, because actors must be placed before transforms are propagated.
    transforms: TransformHelper,
    time: Res<Time<Virtual>>,
    mut before: Local<Vec<Observer>>,
) {
    std::mem::swap(&mut *before, &mut population.observers);
    population.observers.clear();
    let point =
        |at: GlobalTransform| Axes::BEVY.point_from_host(at.translation().as_dvec3().into());
    for (entity, mut settings, projection, camera) in &mut cameras {
        let Ok(eye) = transforms.compute_global_transform(entity) else { continue };
        if camera.is_some_and(|camera| !camera.is_active) {
            continue;
        }
        let facing = Axes::BEVY.direction_from_host((-eye.affine().matrix3.z_axis).into());
        let mut observer = Observer::new(point(eye), facing);
        let player = settings.player.and_then(|it| transforms.compute_global_transform(it).ok());
        (observer.id, observer.position) = (entity.to_bits(), point(player.unwrap_or(eye)));
        [observer.fov_deg, observer.vertical_fov_deg] = angles_deg(projection);
        (observer.view_m, observer.body_m) = (settings.view_m, settings.body_m);
        (observer.locomotion, observer.interior) = (settings.locomotion, settings.interior);
        observer.altitude_m = settings.altitude_m;

        let last = before.binary_search_by_key(&observer.id, |it| it.id).map(|at| &before[at]);
        let velocity = last.ok().and_then(|last| velocity(last, &observer, time.delta_secs()));
        let velocity = velocity.filter(|_| !settings.cut);
        (observer.velocity, observer.cut) = (velocity.unwrap_or_default(), velocity.is_none());
        if settings.cut {
            settings.cut = false;
        }
        population.observers.push(observer);
    }
    population.observers.sort_unstable_by_key(|observer| observer.id);
}

/// Returns `None` for a teleport.
fn velocity(last: &Observer, now: &Observer, dt_seconds: f32) -> Option<[f32; 3]> {
    let moved = Vec3::from_array([0, 1, 2].map(|it| (now.position[it] - last.position[it]) as f32));
    let velocity = if dt_seconds > 0.0 { moved / dt_seconds } else { Vec3::ZERO };
    (velocity.length() <= MAX_MPS).then_some(velocity.into())
}

fn angles_deg(projection: Option<&Projection>) -> [f32; 2] {
    let Some(Projection::Perspective(lens)) = projection else { return [360.0, 180.0] };
    let level = 2.0 * ops::atan(ops::tan(lens.fov / 2.0) * lens.aspect_ratio);
    [level, lens.fov].map(|angle| angle.to_degrees().clamp(1.0, 180.0))
}

/// An obstacle that pedestrians walk around and vehicles brake for. Its length is along the entity's z axis.
#[derive(Component, Clone, Copy, Debug)]
#[require(Transform)]
#[non_exhaustive]
pub struct ThrongBody {
    /// The length and width.
    pub size_m: [f32; 2],
    /// A moving body can frighten and hit people.
    pub velocity: Vec3,
}

impl ThrongBody {
    /// Makes a stationary body.
    pub const fn new(length_m: f32, width_m: f32) -> Self {
        Self { size_m: [length_m, width_m], velocity: Vec3::ZERO }
    }
}

pub(crate) fn gather_bodies(
    mut population: ResMut<Population>,
    bodies: Query<(Entity, &ThrongBody)>,
    transforms: TransformHelper,
) {
    let placed = bodies.iter().sort::<Entity>().filter_map(|(entity, body)| {
        Some((transforms.compute_global_transform(entity).ok()?, body))
    });
    population.bodies.clear();
    population.bodies.extend(
        placed.map(|(place, it)| crate::body(&place.compute_transform(), it.velocity, it.size_m)),
    );
}
