//! Writes the kit's scenery as glTF: a node for each cell, and one material.

use base64::Engine;
use glam::Vec3;
use gltf::binary::{Glb, Header};
use serde_json::{Value, json};
use throng::City;
use throng_kit::{FACADE_SIZE, Mesh, Scenery};

use crate::failure::{Failure, Result};

/// glTF lengths are 32-bit, and readers keep the whole file in memory.
const MAX_BYTES: usize = 2 << 30;
const FLOAT: u32 = 5126;
const UNSIGNED_SHORT: u32 = 5123;
const UNSIGNED_INT: u32 = 5125;

#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    views: Vec<Value>,
    accessors: Vec<Value>,
}

impl Buffer {
    fn view(&mut self, bytes: &[u8]) -> usize {
        self.views
            .push(json!({"buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len()}));
        self.bytes.extend_from_slice(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.views.len() - 1
    }

    fn accessor<T: bytemuck::Pod>(&mut self, items: &[T], mut fields: Value) -> usize {
        (fields["bufferView"], fields["count"]) =
            (self.view(bytemuck::cast_slice(items)).into(), items.len().into());
        self.accessors.push(fields);
        self.accessors.len() - 1
    }

    fn primitive(&mut self, mesh: &Mesh) -> Value {
        let bounds = mesh.positions.iter().fold([Vec3::MAX, Vec3::MIN], |[low, high], &it| {
            [low.min(it.into()), high.max(it.into())]
        });
        let [min, max] = bounds.map(|it| it.to_array());
        let colours: Vec<[u16; 4]> = mesh.colours.iter().map(|it| it.map(linear)).collect();
        json!({
            "attributes": {
                "POSITION": self.accessor(&mesh.positions, json!({"componentType": FLOAT, "type": "VEC3", "min": min, "max": max})),
                "NORMAL": self.accessor(&mesh.normals, json!({"componentType": FLOAT, "type": "VEC3"})),
                "TEXCOORD_0": self.accessor(&mesh.uvs, json!({"componentType": FLOAT, "type": "VEC2"})),
                "COLOR_0": self.accessor(&colours, json!({"componentType": UNSIGNED_SHORT, "type": "VEC4", "normalized": true})),
            },
            "indices": self.accessor(&mesh.indices, json!({"componentType": UNSIGNED_INT, "type": "SCALAR"})),
            "material": 0,
        })
    }

    fn image(&mut self, texels: &[[u8; 4]]) -> Value {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, FACADE_SIZE as u32, FACADE_SIZE as u32);
        encoder.set_color(png::ColorType::Rgba);
        encoder
            .write_header()
            .and_then(|mut it| it.write_image_data(texels.as_flattened()))
            .expect("the facade is square");
        json!({"bufferView": self.view(&bytes), "mimeType": "image/png"})
    }
}

/// Converts from sRGB, because glTF vertex colours are linear.
fn linear(srgb: u8) -> u16 {
    let share = f32::from(srgb) / 255.0;
    (65_535.0 * if share <= 0.04045 { share / 12.92 } else { ((share + 0.055) / 1.055).powf(2.4) })
        .round() as u16
}

pub fn scenery(city: &City, is_text: bool) -> Result<Vec<u8>> {
    let (mut buffer, mut nodes, mut meshes) = (Buffer::default(), Vec::new(), Vec::new());
    for cell in city.cells() {
        let (Scenery { origin, solid, .. }, [east, north]) =
            (Scenery::of_cell(city, cell, true), cell.centre());
        nodes.push(json!({"name": format!("cell {east} {north}"), "translation": origin, "mesh": meshes.len()}));
        meshes.push(json!({"primitives": [buffer.primitive(&solid)]}));
        if buffer.bytes.len() > MAX_BYTES {
            return Err(Failure::Input(
                "the scenery is over 2 GiB: export a part of the map, with --bbox".into(),
            ));
        }
    }
    let images = throng_kit::facade().map(|texels| buffer.image(&texels));
    let mut root = json!({
        "asset": {"version": "2.0", "generator": "Throng", "copyright": city.credit()},
        "scene": 0,
        "scenes": [{"nodes": (0..nodes.len()).collect::<Vec<_>>()}],
        "nodes": nodes,
        "meshes": meshes,
        "materials": [{
            "name": "scenery",
            "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}, "metallicFactor": 0},
            // The emissive factor defaults to zero, which suits daylight.
            "emissiveTexture": {"index": 1},
        }],
        "textures": [{"source": 0}, {"source": 1}],
        "images": images,
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
        "buffers": [{"byteLength": buffer.bytes.len()}],
    });
    if is_text {
        let data = base64::engine::general_purpose::STANDARD.encode(&buffer.bytes);
        root["buffers"][0]["uri"] = format!("data:application/octet-stream;base64,{data}").into();
        return Ok(root.to_string().into());
    }
    let header = Header { magic: *b"glTF", version: 2, length: 0 };
    let file =
        Glb { header, json: root.to_string().into_bytes().into(), bin: Some(buffer.bytes.into()) };
    Ok(file.to_vec().expect("it is written to memory"))
}
