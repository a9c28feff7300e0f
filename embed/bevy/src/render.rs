//! Draws each crowd in one call.

use bevy::asset::{embedded_asset, load_embedded_asset};
use bevy::core_pipeline::core_3d::{Transparent3d, TransparentSortingInfo3d};
use bevy::ecs::query::ROQueryItem;
use bevy::ecs::system::SystemParamItem;
use bevy::ecs::system::lifetimeless::SRes;
use bevy::mesh::{MeshVertexBufferLayoutRef, VertexBufferLayout};
use bevy::pbr::{
    MeshPipeline, MeshPipelineKey, MeshPipelineSystems, SetMeshViewBindGroup,
    SetMeshViewBindingArrayBindGroup, ViewKeyCache,
};
use bevy::prelude::*;
use bevy::render::mesh::allocator::MeshAllocator;
use bevy::render::mesh::{RenderMesh, RenderMeshBufferInfo};
use bevy::render::render_asset::RenderAssets;
use bevy::render::render_phase::{
    AddRenderCommand, DrawFunctions, PhaseItem, PhaseItemExtraIndex, RenderCommand,
    RenderCommandResult, SetItemPipeline, TrackedRenderPass, ViewSortedRenderPhases,
};
use bevy::render::render_resource::{
    BufferUsages, PipelineCache, RawBufferVec, RenderPipelineDescriptor, SpecializedMeshPipeline,
    SpecializedMeshPipelineError, SpecializedMeshPipelines, VertexAttribute, VertexFormat,
    VertexStepMode,
};
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::render::sync_world::{MainEntity, MainEntityHashMap};
use bevy::render::view::ExtractedView;
use bevy::render::{Extract, Render, RenderApp, RenderStartup, RenderSystems};

use crate::{Crowd, CrowdInstance, CrowdInstances};

type Steps =
    (SetItemPipeline, SetMeshViewBindGroup<0>, SetMeshViewBindingArrayBindGroup<1>, DrawCrowd);

/// Does nothing in an app that does not render.
pub(crate) fn add_to(app: &mut App) {
    if app.get_sub_app(RenderApp).is_none() {
        return;
    }
    embedded_asset!(app, "crowd.wgsl");
    // Or Bevy may take two crowds of one mesh for one.
    app.register_required_components::<Crowd, bevy::render::batching::NoAutomaticBatching>();
    app.sub_app_mut(RenderApp)
        .add_render_command::<Transparent3d, Steps>()
        .init_resource::<SpecializedMeshPipelines<CrowdPipeline>>()
        .init_resource::<Batches>()
        .add_systems(RenderStartup, make_pipeline.after(MeshPipelineSystems))
        .add_systems(ExtractSchedule, upload)
        .add_systems(Render, enqueue.in_set(RenderSystems::QueueMeshes));
}

/// All instances share one buffer, which is kept from frame to frame.
#[derive(Resource)]
struct Batches {
    buffer: RawBufferVec<CrowdInstance>,
    crowds: MainEntityHashMap<(AssetId<Mesh>, std::ops::Range<u32>)>,
}

impl Default for Batches {
    fn default() -> Self {
        Self { buffer: RawBufferVec::new(BufferUsages::VERTEX), crowds: default() }
    }
}

fn upload(
    crowds: Extract<Query<(Entity, &Mesh3d, &CrowdInstances, &InheritedVisibility)>>,
    mut batches: ResMut<Batches>,
    (device, queue): (Res<RenderDevice>, Res<RenderQueue>),
) {
    let Batches { buffer, crowds: drawn } = &mut *batches;
    buffer.clear();
    drawn.clear();
    for (entity, mesh, instances, visibility) in &crowds {
        if visibility.get() && !instances.is_empty() {
            let start = buffer.len() as u32;
            buffer.values_mut().extend_from_slice(instances);
            drawn.insert(entity.into(), (mesh.id(), start..buffer.len() as u32));
        }
    }
    buffer.reserve(buffer.len().next_power_of_two(), &device);
    buffer.write_buffer(&device, &queue);
}

#[derive(Resource)]
struct CrowdPipeline {
    base: MeshPipeline,
    shader: Handle<Shader>,
}

fn make_pipeline(mut commands: Commands, base: Res<MeshPipeline>, assets: Res<AssetServer>) {
    let shader = load_embedded_asset!(assets.as_ref(), "crowd.wgsl");
    commands.insert_resource(CrowdPipeline { base: base.clone(), shader });
}

impl SpecializedMeshPipeline for CrowdPipeline {
    type Key = MeshPipelineKey;

    fn specialize(
        &self,
        key: MeshPipelineKey,
        mesh: &MeshVertexBufferLayoutRef,
    ) -> Result<RenderPipelineDescriptor, SpecializedMeshPipelineError> {
        let corners = mesh.0.get_layout(&[
            Mesh::ATTRIBUTE_POSITION.at_shader_location(0),
            Mesh::ATTRIBUTE_NORMAL.at_shader_location(1),
        ])?;
        let attributes = [(0, 2), (16, 3)].map(|(offset, shader_location)| VertexAttribute {
            format: VertexFormat::Float32x4,
            offset,
            shader_location,
        });
        let instances = VertexBufferLayout {
            array_stride: size_of::<CrowdInstance>() as u64,
            step_mode: VertexStepMode::Instance,
            attributes: attributes.into(),
        };
        let mut pipeline = self.base.specialize(key, mesh)?;
        // Only the view's two groups are bound, as an instance brings its own transform.
        pipeline.layout.truncate(2);
        pipeline.label = Some("throng_crowd".into());
        (pipeline.vertex.shader, pipeline.vertex.buffers) =
            (self.shader.clone(), vec![corners, instances]);
        pipeline.fragment.iter_mut().for_each(|stage| stage.shader = self.shader.clone());
        Ok(pipeline)
    }
}

fn enqueue(
    (batches, meshes): (Res<Batches>, Res<RenderAssets<RenderMesh>>),
    (base, cache): (Res<CrowdPipeline>, Res<PipelineCache>),
    mut pipelines: ResMut<SpecializedMeshPipelines<CrowdPipeline>>,
    (views, keys): (Query<&ExtractedView>, Res<ViewKeyCache>),
    mut phases: ResMut<ViewSortedRenderPhases<Transparent3d>>,
    functions: Res<DrawFunctions<Transparent3d>>,
) {
    for view in views.iter().map(|view| &view.retained_view_entity) {
        let (Some(phase), Some(&key)) = (phases.get_mut(view), keys.get(view)) else { continue };
        for (&crowd, (mesh, _)) in &batches.crowds {
            let Some(mesh) = meshes.get(*mesh) else { continue };
            let (topology, indices) = (mesh.primitive_topology(), mesh.index_format());
            let shape = MeshPipelineKey::from_primitive_topology_and_strip_index(topology, indices);
            match pipelines.specialize(&cache, &base, key | shape, &mesh.layout) {
                Err(error) => error_once!("a crowd's mesh cannot be drawn: {error}"),
                Ok(pipeline) => phase.add_transient(item(crowd, pipeline, &functions)),
            }
        }
    }
}

/// It writes depth, so it goes before all that is blended.
fn item(
    crowd: MainEntity,
    pipeline: bevy::render::render_resource::CachedRenderPipelineId,
    functions: &DrawFunctions<Transparent3d>,
) -> Transparent3d {
    Transparent3d {
        entity: (Entity::PLACEHOLDER, crowd),
        pipeline,
        draw_function: functions.read().id::<Steps>(),
        sorting_info: TransparentSortingInfo3d::Sorted {
            mesh_center: Vec3::ZERO,
            depth_bias: f32::MIN,
        },
        distance: f32::MIN,
        batch_range: 0..1,
        extra_index: PhaseItemExtraIndex::None,
        indexed: false,
    }
}

struct DrawCrowd;

impl<P: PhaseItem> RenderCommand<P> for DrawCrowd {
    type Param = (SRes<Batches>, SRes<RenderAssets<RenderMesh>>, SRes<MeshAllocator>);
    type ViewQuery = ();
    type ItemQuery = ();

    fn render<'w>(
        item: &P,
        _: ROQueryItem<'w, '_, ()>,
        _: Option<()>,
        (batches, meshes, slabs): SystemParamItem<'w, '_, Self::Param>,
        pass: &mut TrackedRenderPass<'w>,
    ) -> RenderCommandResult {
        let (batches, slabs) = (batches.into_inner(), slabs.into_inner());
        let mut draw = || {
            let (mesh, instances) = batches.crowds.get(&item.main_entity())?.clone();
            let corners = slabs.mesh_vertex_slice(&mesh)?;
            pass.set_vertex_buffer(0, corners.buffer.slice(..));
            pass.set_vertex_buffer(1, batches.buffer.buffer()?.slice(..));
            if let RenderMeshBufferInfo::Indexed { count, index_format } =
                meshes.get(mesh)?.buffer_info
            {
                let indices = slabs.mesh_index_slice(&mesh)?;
                let first = indices.range.start;
                pass.set_index_buffer(indices.buffer.slice(..), index_format);
                pass.draw_indexed(first..first + count, corners.range.start as i32, instances);
            } else {
                pass.draw(corners.range, instances);
            }
            Some(())
        };
        draw().map_or(RenderCommandResult::Skip, |()| RenderCommandResult::Success)
    }
}
