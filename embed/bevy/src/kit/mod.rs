//! Draws a whole city with the kit.

mod scenery;
mod sky;

use std::ops::Range;
use std::time::{Duration, Instant};

use bevy::asset::RenderAssetUsages;
use bevy::camera::visibility::NoFrustumCulling;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use bevy::render::batching::NoAutomaticBatching;
use throng_kit::{Figure, Row, Shape, Surroundings};

use crate::{Population, ThrongSystems};

/// Insert it, and the [`Population`] is drawn in a low-poly look that needs no assets.
#[derive(Resource, Debug)]
pub struct Kit {
    /// Whether it draws the ground, the streets and the buildings.
    pub draws_scenery: bool,
    /// Whether it draws members that have actors. Turn it off if you give your actors meshes.
    pub draws_actors: bool,
    /// Whether it adds a sun and a sky, and gives observing cameras fog and ambient light, all by the hour.
    pub draws_sky: bool,
    crowd: throng_kit::Crowd,
    surroundings: Surroundings,
    /// It only grows, so that no frame clears it.
    rows: Vec<Row>,
    ranges: Vec<Range<u32>>,
    hand_over: Duration,
}

impl Default for Kit {
    fn default() -> Self {
        let (crowd, surroundings, rows, ranges, hand_over) = Default::default();
        Self {
            draws_scenery: true,
            draws_actors: true,
            draws_sky: true,
            crowd,
            surroundings,
            rows,
            ranges,
            hand_over,
        }
    }
}

impl Kit {
    /// This frame's instances, sorted by shape.
    pub fn rows(&self) -> &[Row] {
        &self.rows[..self.ranges.last().map_or(0, |it| it.end as usize)]
    }

    /// Where a shape's are among them.
    pub fn range_of(&self, shape: Shape) -> Range<u32> {
        self.ranges.get(shape as usize).cloned().unwrap_or_default()
    }

    /// How long they took to gather and write.
    pub fn hand_over_time(&self) -> Duration {
        self.hand_over
    }
}

/// Has the kit draw a figure that is no member at its entity: the player, say. The figure's own place is not used.
#[derive(Component, Clone, Copy, Debug, Deref, DerefMut)]
#[require(Transform, Visibility)]
pub struct KitFigure(pub Figure);

/// On the entity whose mesh is drawn for each row of a shape.
#[derive(Component, Clone, Copy)]
#[require(KitPart, NoFrustumCulling, NoAutomaticBatching)]
pub(crate) struct KitShape(pub Shape);

/// On all that the kit has spawned.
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
    app.add_systems(Last, gather);
}

/// A new population may have another city.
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

fn gather(
    mut kit: If<ResMut<Kit>>,
    population: Option<Res<Population>>,
    figures: Query<(&KitFigure, &GlobalTransform, &Visibility)>,
) {
    let (start, Kit { crowd, surroundings, rows, ranges, draws_actors, hand_over, .. }) =
        (Instant::now(), &mut **kit);
    ranges.clear();
    let Some((world, observer)) =
        population.as_ref().and_then(|it| Some((&it.world, it.observers.first()?)))
    else {
        return;
    };
    crowd.skips_actors = !*draws_actors;
    crowd.gather(world, observer.eye);
    crowd.add_signals(world, surroundings, observer.eye);
    for (&KitFigure(mut figure), place, _) in figures.iter().filter(|it| it.2 != Visibility::Hidden)
    {
        (figure.position, figure.yaw) = (place.translation().into(), crate::yaw(place.rotation()));
        crowd.add(&figure);
    }
    rows.resize(rows.len().max(crowd.len()), Row::default());
    ranges.extend(crowd.write(world, rows));
    *hand_over = start.elapsed();
}
