//! Draws a whole city with the kit.

mod scenery;
mod sky;

use std::ops::Range;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use bevy::asset::RenderAssetUsages;
use bevy::camera::visibility::NoFrustumCulling;
use bevy::ecs::system::SystemParam;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use bevy::render::Extract;
use bevy::render::batching::NoAutomaticBatching;
use bevy::render::render_resource::{Buffer, BufferSize};
use bevy::render::renderer::RenderQueue;
use throng_kit::{Figure, Row, Shape, Surroundings};

use crate::{Population, ThrongSystems};

/// Insert this resource to draw the [`Population`] in a low-poly style that needs no assets.
#[derive(Resource, Debug)]
pub struct Kit {
    /// Whether to draw the ground, the streets and the buildings.
    pub draws_scenery: bool,
    /// Whether to draw members that have actors. Turn this off if you give your actors meshes.
    pub draws_actors: bool,
    /// Whether to add a sun and a sky, and give observing cameras fog and ambient light. All follow the time of day.
    pub draws_sky: bool,
    surroundings: Surroundings,
    /// Written during extraction, which can only read the main world.
    hand_over: Mutex<(Duration, usize)>,
}

impl Default for Kit {
    fn default() -> Self {
        let (surroundings, hand_over) = Default::default();
        Self { draws_scenery: true, draws_actors: true, draws_sky: true, surroundings, hand_over }
    }
}

impl Kit {
    /// Returns how long the last frame's instances took to gather and to write into the renderer's staging buffer.
    /// The renderer's own work, to allocate that buffer and to copy it on the GPU, is not included.
    pub fn hand_over_time(&self) -> Duration {
        self.hand_over.lock().map_or(Duration::ZERO, |it| it.0)
    }

    /// Returns how many instances the last frame had.
    pub fn instance_count(&self) -> usize {
        self.hand_over.lock().map_or(0, |it| it.1)
    }
}

/// Makes the kit draw a figure that is not a member, such as the player, at this entity. The figure's own position and
/// yaw are ignored.
#[derive(Component, Clone, Copy, Debug, Deref, DerefMut)]
#[require(Transform, Visibility)]
pub struct KitFigure(pub Figure);

/// Marks the entity whose mesh is drawn for each row of a shape.
#[derive(Component, Clone, Copy)]
#[require(KitPart, NoFrustumCulling, NoAutomaticBatching)]
pub(crate) struct KitShape(pub Shape);

/// Marks every entity that the kit has spawned.
#[derive(Component, Default)]
struct KitPart;

pub(crate) fn add_to(app: &mut App) {
    let can_draw = resource_exists::<Kit>
        .and_then(resource_exists::<Population>)
        .and_then(resource_exists::<Assets<StandardMaterial>>);
    let before_transforms =
        (clear_away, (add_shapes, scenery::stream, sky::follow_the_hour).run_if(can_draw)).chain();
    app.add_systems(
        PostUpdate,
        before_transforms.after(ThrongSystems).before(TransformSystems::Propagate),
    );
}

/// Despawns the kit's entities when the population is replaced, because the city may be different.
fn clear_away(
    mut commands: Commands,
    kit: Option<ResMut<Kit>>,
    population: Option<Res<Population>>,
    parts: Query<Entity, With<KitPart>>,
) {
    if kit.as_ref().is_none_or(|it| it.is_added())
        || population.is_none_or(|it| it.world.frame().number() == 1)
    {
        parts.iter().for_each(|it| commands.entity(it).try_despawn());
        kit.into_iter().for_each(|mut it| it.surroundings = default());
    }
}

fn add_shapes(mut commands: Commands, mut meshes: ResMut<Assets<Mesh>>, shapes: Query<&KitShape>) {
    if shapes.is_empty() {
        for &shape in Shape::ALL {
            commands.spawn((
                KitShape(shape),
                Mesh3d(meshes.add(mesh_of(shape.mesh(), |part| part.map(f32::from)))),
                Visibility::default(),
            ));
        }
    }
}

fn mesh_of(mesh: throng_kit::Mesh, colour: impl Fn([u8; 4]) -> [f32; 4]) -> Mesh {
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, mesh.positions)
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, mesh.normals)
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, mesh.uvs)
        .with_inserted_attribute(
            Mesh::ATTRIBUTE_COLOR,
            mesh.colours.into_iter().map(colour).collect::<Vec<_>>(),
        )
        .with_inserted_indices(Indices::U32(mesh.indices))
}

/// The kit's instances, for a system in `ExtractSchedule`. They go straight from the world into the renderer's memory.
#[derive(SystemParam)]
pub(crate) struct KitRows<'w, 's> {
    kit: Extract<'w, 's, Option<Res<'static, Kit>>>,
    population: Extract<'w, 's, Option<Res<'static, Population>>>,
    figures: Extract<'w, 's, Figures>,
    crowd: Local<'s, throng_kit::Crowd>,
    gather_time: Local<'s, Duration>,
}

type Figures =
    Query<'static, 'static, (&'static KitFigure, &'static GlobalTransform, &'static Visibility)>;

impl KitRows<'_, '_> {
    /// Returns the number of rows.
    pub fn gather(&mut self) -> usize {
        let (start, crowd) = (Instant::now(), &mut *self.crowd);
        let (Some(kit), Some(Population { world, observers, .. })) =
            (self.kit.as_deref(), self.population.as_deref())
        else {
            return 0;
        };
        let Some(observer) = observers.first() else { return 0 };
        crowd.skips_actors = !kit.draws_actors;
        crowd.gather(world, observer.eye);
        crowd.add_signals(world, &kit.surroundings, observer.eye);
        for (&KitFigure(mut figure), place, _) in
            self.figures.iter().filter(|it| it.2 != Visibility::Hidden)
        {
            (figure.position, figure.yaw) =
                (place.translation().into(), crate::yaw(place.rotation()));
            crowd.add(&figure);
        }
        *self.gather_time = start.elapsed();
        crowd.len()
    }

    /// Writes the `count` gathered rows at the start of `buffer`, and returns each shape's range.
    pub fn write(&self, count: usize, queue: &RenderQueue, buffer: &Buffer) -> Vec<Range<u32>> {
        let size = BufferSize::new((count * size_of::<Row>()) as u64);
        let (mut ranges, mut time) = (Vec::new(), Duration::ZERO);
        if let Some(population) = self.population.as_deref()
            && let Some(mut staging) =
                size.and_then(|size| queue.write_buffer_with(buffer, 0, size))
        {
            let mut rows = staging.slice(..).into_chunks::<{ size_of::<Row>() }>().0;
            let start = Instant::now();
            ranges.extend(self.crowd.write_with(
                &population.world,
                #[inline(always)]
                |first, part| {
                    rows.slice(first..first + part.len())
                        .copy_from_slice(bytemuck::cast_slice(part));
                },
            ));
            time = *self.gather_time + start.elapsed();
        }
        if let Some(mut hand_over) = self.kit.as_deref().and_then(|it| it.hand_over.lock().ok()) {
            *hand_over = (time, count);
        }
        ranges
    }
}
