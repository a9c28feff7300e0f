//! Draws each crowd, and each of the kit's shapes, in one call.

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
    BindGroup, BindGroupEntries, BindGroupLayoutDescriptor, BindGroupLayoutEntries, BlendState,
    Buffer, BufferDescriptor, BufferUsages, Extent3d, PipelineCache, RenderPipelineDescriptor,
    ShaderStages, SpecializedMeshPipeline, SpecializedMeshPipelineError, SpecializedMeshPipelines,
    TextureDataOrder, TextureDescriptor, TextureDimension, TextureFormat, TextureSampleType,
    TextureUsages, VertexAttribute, VertexFormat, VertexStepMode, binding_types,
};
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bevy::render::sync_world::{MainEntity, MainEntityHashMap};
use bevy::render::view::ExtractedView;
use bevy::render::{Extract, Render, RenderApp, RenderStartup, RenderSystems};

use throng_kit::{Row, TABLE_WIDTH};

use crate::kit::{KitRows, KitShape};
use crate::{Crowd, CrowdInstance, CrowdInstances};

/// Either kind of instance is two vectors of four floats.
const INSTANCE_BYTES: u64 = 32;
const _: () = assert!(
    size_of::<Row>() == INSTANCE_BYTES as usize && size_of::<CrowdInstance>() == size_of::<Row>()
);

type Steps =
    (SetItemPipeline, SetMeshViewBindGroup<0>, SetMeshViewBindingArrayBindGroup<1>, DrawCrowd);

/// Does nothing in an app that does not render.
pub(crate) fn add_to(app: &mut App) {
    if app.get_sub_app(RenderApp).is_none() {
        return;
    }
    embedded_asset!(app, "crowd.wgsl");
    // Otherwise Bevy may batch two crowds that share a mesh.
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
#[derive(Resource, Default)]
struct Batches {
    buffer: Option<Buffer>,
    crowds: MainEntityHashMap<Batch>,
}

#[derive(Clone)]
struct Batch {
    mesh: AssetId<Mesh>,
    instances: std::ops::Range<u32>,
    is_kit: bool,
}

fn upload(
    crowds: Extract<Query<(Entity, &Mesh3d, &CrowdInstances, &InheritedVisibility)>>,
    mut kit: KitRows,
    shapes: Extract<Query<(Entity, &Mesh3d, &KitShape)>>,
    mut batches: ResMut<Batches>,
    (device, queue): (Res<RenderDevice>, Res<RenderQueue>),
) {
    let (Batches { buffer, crowds: drawn }, row_count) = (&mut *batches, kit.gather());
    let shown = || crowds.iter().filter(|it| it.3.get());
    let size = (row_count + shown().map(|it| it.2.len()).sum::<usize>()) as u64 * INSTANCE_BYTES;
    buffer.take_if(|it| it.size() < size);
    let usage = BufferUsages::VERTEX | BufferUsages::COPY_DST;
    let descriptor = BufferDescriptor {
        label: Some("throng_instances"),
        size: (size + 4).next_power_of_two(),
        usage,
        mapped_at_creation: false,
    };
    let buffer = buffer.get_or_insert_with(|| device.create_buffer(&descriptor));
    let ranges = kit.write(row_count, &queue, buffer);
    drawn.clear();
    for (entity, mesh, shape) in &shapes {
        let instances = ranges.get(shape.0 as usize).cloned().unwrap_or_default();
        drawn.insert(entity.into(), Batch { mesh: mesh.id(), instances, is_kit: true });
    }
    let mut end = row_count as u32;
    for (entity, mesh, members, _) in shown() {
        queue.write_buffer(buffer, u64::from(end) * INSTANCE_BYTES, bytemuck::cast_slice(members));
        drawn.insert(
            entity.into(),
            Batch { mesh: mesh.id(), instances: end..end + members.len() as u32, is_kit: false },
        );
        end += members.len() as u32;
    }
    drawn.retain(|_, it| !it.instances.is_empty());
}

#[derive(Resource)]
struct CrowdPipeline {
    base: MeshPipeline,
    shader: Handle<Shader>,
    /// The kit's table.
    layout: BindGroupLayoutDescriptor,
    table: BindGroup,
}

fn make_pipeline(
    mut commands: Commands,
    (base, cache, assets): (Res<MeshPipeline>, Res<PipelineCache>, Res<AssetServer>),
    (device, queue): (Res<RenderDevice>, Res<RenderQueue>),
) {
    let (shader, texels) =
        (load_embedded_asset!(assets.as_ref(), "crowd.wgsl"), throng_kit::table());
    let descriptor = TextureDescriptor {
        label: Some("throng_table"),
        size: Extent3d {
            width: TABLE_WIDTH as u32,
            height: (texels.len() / TABLE_WIDTH) as u32,
            depth_or_array_layers: 1,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: TextureDimension::D2,
        format: TextureFormat::Rgba32Float,
        usage: TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    };
    let texture = device.create_texture_with_data(
        &queue,
        &descriptor,
        TextureDataOrder::default(),
        bytemuck::cast_slice(&texels),
    );
    let entry = binding_types::texture_2d(TextureSampleType::Float { filterable: false });
    let layout = BindGroupLayoutDescriptor::new(
        "throng_table",
        &BindGroupLayoutEntries::single(ShaderStages::VERTEX, entry),
    );
    let table = device.create_bind_group(
        "throng_table",
        &cache.get_bind_group_layout(&layout),
        &BindGroupEntries::single(&texture.create_view(&default())),
    );
    commands.insert_resource(CrowdPipeline { base: base.clone(), shader, layout, table });
}

impl SpecializedMeshPipeline for CrowdPipeline {
    /// The flag is set for the kit's pipeline.
    type Key = (MeshPipelineKey, bool);

    fn specialize(
        &self,
        (key, is_kit): Self::Key,
        mesh: &MeshVertexBufferLayoutRef,
    ) -> Result<RenderPipelineDescriptor, SpecializedMeshPipelineError> {
        let wanted = [
            Mesh::ATTRIBUTE_POSITION.at_shader_location(0),
            Mesh::ATTRIBUTE_NORMAL.at_shader_location(1),
            Mesh::ATTRIBUTE_COLOR.at_shader_location(4),
        ];
        let corners = mesh.0.get_layout(&wanted[..2 + usize::from(is_kit)])?;
        let attributes = [(0, 2), (16, 3)].map(|(offset, shader_location)| VertexAttribute {
            format: VertexFormat::Float32x4,
            offset,
            shader_location,
        });
        let instances = VertexBufferLayout {
            array_stride: INSTANCE_BYTES,
            step_mode: VertexStepMode::Instance,
            attributes: attributes.into(),
        };
        let mut pipeline = self.base.specialize(key, mesh)?;
        // The table replaces the mesh's bind group, because each instance has its own transform.
        pipeline.layout.truncate(2);
        pipeline.layout.push(self.layout.clone());
        pipeline.vertex.shader_defs.extend(is_kit.then(|| "KIT".into()));
        pipeline.label = Some("throng_crowd".into());
        (pipeline.vertex.shader, pipeline.vertex.buffers) =
            (self.shader.clone(), vec![corners, instances]);
        if let Some(stage) = &mut pipeline.fragment {
            stage.shader = self.shader.clone();
            stage
                .targets
                .iter_mut()
                .flatten()
                .for_each(|it| it.blend = Some(BlendState::ALPHA_BLENDING));
        }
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
        for (&crowd, Batch { mesh, is_kit, .. }) in &batches.crowds {
            let Some(mesh) = meshes.get(*mesh) else { continue };
            let (topology, indices) = (mesh.primitive_topology(), mesh.index_format());
            let shape = MeshPipelineKey::from_primitive_topology_and_strip_index(topology, indices);
            match pipelines.specialize(&cache, &base, (key | shape, *is_kit), &mesh.layout) {
                Err(error) => error_once!("a crowd's mesh cannot be drawn: {error}"),
                Ok(pipeline) => phase.add_transient(item(crowd, pipeline, &functions)),
            }
        }
    }
}

/// A crowd writes depth, so it is sorted before everything that is blended.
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
    type Param =
        (SRes<Batches>, SRes<RenderAssets<RenderMesh>>, SRes<MeshAllocator>, SRes<CrowdPipeline>);
    type ViewQuery = ();
    type ItemQuery = ();

    fn render<'w>(
        item: &P,
        _: ROQueryItem<'w, '_, ()>,
        _: Option<()>,
        (batches, meshes, slabs, pipeline): SystemParamItem<'w, '_, Self::Param>,
        pass: &mut TrackedRenderPass<'w>,
    ) -> RenderCommandResult {
        let (batches, slabs) = (batches.into_inner(), slabs.into_inner());
        pass.set_bind_group(2, &pipeline.into_inner().table, &[]);
        let mut draw = || {
            let Batch { mesh, instances, .. } = batches.crowds.get(&item.main_entity())?.clone();
            let corners = slabs.mesh_vertex_slice(&mesh)?;
            pass.set_vertex_buffer(0, corners.buffer.slice(..));
            pass.set_vertex_buffer(1, batches.buffer.as_ref()?.slice(..));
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
