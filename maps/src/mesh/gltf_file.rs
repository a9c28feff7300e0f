//! The triangles of a glTF file's scene, in its own axes.

use std::path::{Component, Path};

use glam::{DMat4, DVec3};
use gltf::accessor::{Accessor, DataType, Dimensions};
use gltf::buffer::{Buffer, Source};
use gltf::mesh::{Mode, Primitive, Semantic};
use gltf::{Gltf, Node};

use super::{MAX_BYTES, MAX_TRIANGLES, Polygons, SIZE_LIMIT, TRIANGLE_LIMIT};
use crate::Fault;
use crate::error::quotable;

/// Bounds the work for a file whose nodes are each other's children.
const MAX_NODES: usize = 1_000_000;
const MAX_BUFFERS: usize = 16;

pub(super) fn read(bytes: &[u8], folder: &Path) -> Result<Polygons, Fault> {
    let text = (!bytes.starts_with(b"glTF")).then(|| crate::text::decode(bytes)).transpose()?;
    let bytes = text.as_ref().map_or(bytes, |it| it.text.as_bytes());
    check_header(bytes)?;
    let mut file = Gltf::from_slice_without_validation(bytes).map_err(Fault::damaged)?;
    let document = check(file.document)?;
    if document.buffers().len() > MAX_BUFFERS {
        return Err(Fault::PastLimit("a glTF file has at most 16 buffers"));
    }
    let buffers = document
        .buffers()
        .map(|it| load(&it, &mut file.blob, folder))
        .collect::<Result<Vec<_>, _>>()?;
    let scene = document.default_scene().or_else(|| document.scenes().next());
    let mut open: Vec<(Node, DMat4)> =
        scene.iter().flat_map(|it| it.nodes()).map(|it| (it, DMat4::IDENTITY)).collect();
    let (mut triangles, mut visited) = (Polygons::new(), 0);
    while let Some((node, parent)) = open.pop() {
        let transform = parent
            * DMat4::from_cols_array_2d(&node.transform().matrix().map(|it| it.map(f64::from)));
        visited += 1 + node.children().len();
        if visited > MAX_NODES {
            return Err(Fault::PastLimit("a glTF scene has at most a million nodes"));
        }
        open.extend(node.children().map(|child| (child, transform)));
        for primitive in node.mesh().iter().flat_map(gltf::Mesh::primitives) {
            add_triangles(&primitive, &buffers, transform, &mut triangles)?;
        }
    }
    Ok(triangles)
}

/// The glTF reader assumes that the length in a GLB header is at least the header's size, so check that first.
fn check_header(bytes: &[u8]) -> Result<(), Fault> {
    match bytes.strip_prefix(b"glTF").map(|rest| rest.get(4..8).and_then(|it| it.try_into().ok())) {
        Some(length)
            if length
                .map(u32::from_le_bytes)
                .is_none_or(|it| it < 12 || it as usize > bytes.len()) =>
        {
            Err(Fault::CutShort)
        }
        _ => Ok(()),
    }
}

/// The glTF reader's validation looks up each primitive's positions before checking their index, so check that first.
fn check(document: gltf::Document) -> Result<gltf::Document, Fault> {
    let root = document.into_json();
    let primitives = root.meshes.iter().flat_map(|mesh| &mesh.primitives);
    if primitives
        .flat_map(|it| it.attributes.values())
        .any(|index| index.value() >= root.accessors.len())
    {
        return Err(Fault::damaged("a mesh names an accessor that the file lacks"));
    }
    gltf::Document::from_json(root).map_err(Fault::damaged)
}

fn load(buffer: &Buffer, blob: &mut Option<Vec<u8>>, folder: &Path) -> Result<Vec<u8>, Fault> {
    let uri = match buffer.source() {
        Source::Bin => return blob.take().ok_or(Fault::damaged("a buffer has no data")),
        Source::Uri(uri) => uri,
    };
    if let Ok(data) = data_url::DataUrl::process(uri) {
        return Ok(data.decode_to_vec().map_err(Fault::damaged)?.0);
    }
    let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
    let invalid =
        |problem: &str| Fault::Invalid(format!("its buffer \"{}\" {problem}", quotable(&name)));
    if !Path::new(&*name)
        .components()
        .all(|it| matches!(it, Component::Normal(_) | Component::CurDir))
    {
        return Err(invalid("must be in the file's own folder, or below it"));
    }
    let path = folder.join(&*name);
    match std::fs::metadata(&path).ok().filter(|it| it.is_file()).map(|it| it.len()) {
        None => Err(invalid("is missing")),
        Some(length) if length > MAX_BYTES => Err(SIZE_LIMIT),
        Some(_) => std::fs::read(path).map_err(Fault::Read),
    }
}

/// Whether the glTF reader can safely read the accessor as one of `types`.
fn is_readable(accessor: &Accessor, dimensions: Dimensions, types: &[DataType]) -> bool {
    let is_small = |bytes: usize| bytes as u64 <= MAX_BYTES;
    accessor.dimensions() == dimensions
        && types.contains(&accessor.data_type())
        && accessor.sparse().is_none()
        && accessor.count() > 0
        && is_small(accessor.offset())
        && accessor.view().is_some_and(|view| {
            is_small(view.offset())
                && is_small(view.length())
                && view.stride().is_none_or(|it| it >= accessor.size())
        })
}

fn add_triangles(
    primitive: &Primitive,
    buffers: &[Vec<u8>],
    transform: DMat4,
    triangles: &mut Polygons,
) -> Result<(), Fault> {
    let (Some(positions), indices) = (primitive.get(&Semantic::Positions), primitive.indices())
    else {
        return Ok(());
    };
    let corner_count = indices.as_ref().unwrap_or(&positions).count().max(positions.count());
    if triangles.len() + corner_count / 3 > MAX_TRIANGLES {
        return Err(TRIANGLE_LIMIT);
    }
    let unreadable = || {
        Fault::damaged(
            "a mesh's positions or indices cannot be read; export it without compression",
        )
    };
    if !is_readable(&positions, Dimensions::Vec3, &[DataType::F32])
        || indices.as_ref().is_some_and(|it| {
            !is_readable(it, Dimensions::Scalar, &[DataType::U8, DataType::U16, DataType::U32])
        })
    {
        return Err(unreadable());
    }
    let reader = primitive.reader(|buffer| buffers.get(buffer.index()).map(Vec::as_slice));
    let place =
        |point: [f32; 3]| transform.transform_point3(DVec3::from(point.map(f64::from))).into();
    let vertices: Vec<[f64; 3]> =
        reader.read_positions().ok_or_else(unreadable)?.map(place).collect();
    let corners: Vec<[f64; 3]> = match indices {
        None => vertices,
        Some(_) => {
            let indices = reader.read_indices().ok_or_else(unreadable)?.into_u32();
            indices
                .map(|it| vertices.get(it as usize).copied())
                .collect::<Option<_>>()
                .ok_or_else(unreadable)?
        }
    };
    match primitive.mode() {
        Mode::Triangles => triangles.extend(corners.chunks_exact(3).map(<[_]>::to_vec)),
        Mode::TriangleStrip => triangles.extend(corners.windows(3).map(<[_]>::to_vec)),
        Mode::TriangleFan => {
            triangles.extend(corners.windows(3).map(|it| vec![corners[0], it[1], it[2]]))
        }
        _ => {}
    }
    Ok(())
}
