//! Navigation meshes from files.

mod gltf_file;

use std::path::Path;

use glam::DVec3;
use throng::Axes;
use throng::city::{CityPlan, WalkArea};

use crate::open::{Source, unpack};
use crate::{Fault, Map, MapError, text};

const MAX_BYTES: u64 = 256 << 20;
const SIZE_LIMIT: Fault = Fault::PastLimit("a navigation mesh's file is at most 256 MiB");
const MAX_TRIANGLES: usize = 500_000;
const TRIANGLE_LIMIT: Fault = Fault::PastLimit("a navigation mesh has at most 500,000 triangles");

type Polygons = Vec<Vec<[f64; 3]>>;

/// Reads a navigation mesh in metres from an OBJ, glTF or GLB file, as a walk area with the given id. A glTF
/// file uses [`Axes::GLTF`]. So does an OBJ file, unless more of its surface is horizontal with z up.
pub fn open_mesh(path: impl AsRef<Path>, id: u64) -> Result<WalkArea, MapError> {
    let path = path.as_ref();
    unpack(path, |source| read(source, path, id)).map_err(|fault| fault.in_file(path))
}

/// Whether a file that starts with `head` is a mesh, not a map.
pub(crate) fn is_mesh(head: &[u8]) -> bool {
    is_gltf(head) || {
        let text = String::from_utf8_lossy(head).replace(['\0', '\u{feff}', '\u{fffd}'], "");
        let first =
            text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
        first.is_some_and(|line| {
            ["v ", "v\t", "o ", "g ", "mtllib "].iter().any(|it| line.starts_with(it))
        })
    }
}

fn is_gltf(head: &[u8]) -> bool {
    let text = String::from_utf8_lossy(head);
    let has_member =
        ["\"asset\"", "\"accessors\"", "\"bufferViews\""].iter().any(|it| text.contains(it));
    head.starts_with(b"glTF")
        || (crate::json::is_json(head) && has_member && !text.contains("Feature"))
}

/// Imports a mesh as a map that consists of one walk area.
pub(crate) fn import(source: Source, path: &Path) -> Result<Map, Fault> {
    let mut plan = CityPlan::default();
    plan.add_walk_area(&read(source, path, 1)?).map_err(Fault::Bake)?;
    Ok(plan.into())
}

fn read(source: Source, path: &Path, id: u64) -> Result<WalkArea, Fault> {
    let bytes = source.whole(MAX_BYTES, SIZE_LIMIT)?;
    let y_up = |polygons: &Polygons| -> Polygons {
        polygons
            .iter()
            .map(|it| it.iter().map(|&corner| Axes::GLTF.point_from_host(corner)).collect())
            .collect()
    };
    let polygons = if is_gltf(&bytes[..bytes.len().min(1024)]) {
        y_up(&gltf_file::read(&bytes, path.parent().unwrap_or(Path::new("")))?)
    } else {
        let polygons = read_obj(&text::decode(&bytes)?.text)?;
        let normal = |it: &Vec<[f64; 3]>| {
            (DVec3::from(it[1]) - DVec3::from(it[0])).cross(DVec3::from(it[2]) - DVec3::from(it[0]))
        };
        let facing: DVec3 = polygons.iter().map(|it| normal(it).abs()).sum();
        if facing.z > facing.y { polygons } else { y_up(&polygons) }
    };
    match polygons.len() {
        0 => Err(Fault::WrongKind("an OBJ or glTF file with faces")),
        _ => Ok(WalkArea::new(id, polygons, Vec::new())),
    }
}

fn read_obj(text: &str) -> Result<Polygons, Fault> {
    let options =
        tobj::LoadOptions { ignore_points: true, ignore_lines: true, ..Default::default() };
    let no_materials = |_: &Path| Ok(Default::default());
    let (models, _) =
        tobj::load_obj_buf(&mut text.as_bytes(), &options, no_materials).map_err(Fault::damaged)?;
    let mut polygons = Polygons::new();
    for tobj::Mesh { positions, indices, face_arities, .. } in
        models.into_iter().map(|model| model.mesh)
    {
        let (vertices, mut indices) = (positions.as_chunks::<3>().0, indices.iter());
        let triangles =
            std::iter::repeat_n(3, if face_arities.is_empty() { indices.len() / 3 } else { 0 });
        for corners in face_arities.into_iter().chain(triangles) {
            let polygon =
                indices.by_ref().take(corners as usize).filter_map(|&it| vertices.get(it as usize));
            polygons.extend(
                Some(Vec::from_iter(polygon.map(|it| it.map(f64::from))))
                    .filter(|it| it.len() >= 3),
            );
        }
    }
    if polygons.len() > MAX_TRIANGLES { Err(TRIANGLE_LIMIT) } else { Ok(polygons) }
}
