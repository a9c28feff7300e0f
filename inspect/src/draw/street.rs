//! The data that a page needs for the street view: the kit's models once, the scenery cell by cell, and the
//! crowd's rows in every update.

use bytemuck::{Pod, Zeroable};
use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use serde::Serialize;
use throng::{Kind, Observer, Stub, World};
use throng_kit::{CellChange, Crowd, Daylight, Mesh, Row, Shape, Surroundings};

use super::Window;
use super::members::Tier;
use crate::request::Overlay;

/// The maximum number of dots and stubs sent, nearest first.
const MAX_MEMBERS: usize = 5000;
/// Members up to this angle outside the field of view are sent too, as are all members within `ALL_ROUND_M`.
const SPARE_RADIANS: f64 = 0.6;
const ALL_ROUND_M: f64 = 40.0;
/// Beyond this there is only fog.
const SCENERY_M: f64 = 400.0;
/// A row's tag is its tier, or its score if the tag is at least this.
const FIRST_SCORE_TAG: u8 = 4;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Vertex {
    position: [f32; 3],
    uv: [f32; 2],
    normal: [i8; 4],
    colour: [u8; 4],
}

/// Data is in blobs, which follow the update's strokes. A mesh is two: its vertices and its indices.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Street {
    /// What the rows are relative to, on the map.
    origin: [f64; 3],
    /// Where the rows of each shape end. They are the first blob.
    ends: Vec<u32>,
    /// How many members are in view but were dropped by `MAX_MEMBERS`.
    left_out: usize,
    light: [[f32; 3]; 5],
    lamps: f32,
    fog_m: f64,
    /// Sent once. The following blobs are then the table, the facade's two images and each shape's mesh.
    shader: Option<&'static str>,
    dropped_cells: Vec<u32>,
    /// A new cell, with its origin in the kit's axes. The last blobs are then its two meshes.
    added_cell: Option<(u32, [f64; 3])>,
    blob_bytes: Vec<usize>,
    #[serde(skip)]
    blobs: Vec<Vec<u8>>,
}

/// What a page has been sent.
#[derive(Default)]
pub struct StreetView {
    has_models: bool,
    surroundings: Surroundings,
    crowd: Crowd,
}

/// A camera that looks over a member's shoulder.
pub fn eye_behind(stub: &Stub) -> Observer {
    let (way, back_m) = (
        DVec2::from_angle(stub.heading.into()),
        if stub.kind == Kind::Person { 4.5 } else { 13.0 },
    );
    let eye = DVec3::from(stub.position) + (-way * back_m).extend(1.2 + 0.25 * back_m);
    let mut observer = Observer::new(eye.into(), way.as_vec2().extend(-0.2).into());
    (observer.velocity, observer.altitude_m) =
        ((way.as_vec2() * stub.speed_mps).extend(0.0).into(), 0.25 * back_m as f32 - 0.5);
    observer
}

impl StreetView {
    /// Returns `None` in the map view.
    pub fn next(&mut self, world: &World, window: &Window) -> Option<Street> {
        let eye = window.eye?;
        let Daylight { to_sun, sun, ambient, zenith, horizon, lamps, .. } =
            Daylight::at(world.frame().hour());
        let (light, fog_m) =
            ([to_sun, sun, ambient, zenith, horizon], SCENERY_M.max(window.size_m() / 2.0));
        let mut street = Street { origin: eye.eye, light, lamps, fog_m, ..Street::default() };
        street.left_out = self.gather(world, window, eye);
        let mut rows = vec![Row::zeroed(); self.crowd.len()];
        street.ends = self.crowd.write(world, &mut rows).map(|it| it.end).into();
        street.add(&rows);
        if !std::mem::replace(&mut self.has_models, true) {
            street.shader = Some(throng_kit::CROWD_GLSL);
            street.add(&throng_kit::table());
            throng_kit::facade().iter().for_each(|image| street.add(image));
            Shape::ALL.iter().for_each(|shape| street.add_mesh(&shape.mesh()));
        }
        for change in self.surroundings.changes(world, eye.eye, fog_m) {
            match change {
                CellChange::Remove(cell) => street.dropped_cells.push(cell.to_bits()),
                CellChange::Add(cell, scenery) => {
                    street.added_cell = Some((cell.to_bits(), scenery.origin));
                    [scenery.solid, scenery.glow].iter().for_each(|mesh| street.add_mesh(mesh));
                    // A message holds one cell.
                    break;
                }
            }
        }
        Some(street)
    }

    /// Collects the visible members, and returns how many were dropped.
    fn gather(&mut self, world: &World, window: &Window, eye: &Observer) -> usize {
        let offset = |position: [f64; 3]| (DVec3::from(position) - DVec3::from(eye.eye)).xy();
        let is_ahead = |position: [f64; 3]| {
            let aside = Vec3::from(eye.facing).as_dvec3().xy().angle_to(offset(position)).abs();
            let (is_inside, distance_m) = (
                aside <= f64::from(eye.fov_deg.to_radians()) / 2.0 + SPARE_RADIANS,
                offset(position).length(),
            );
            distance_m < ALL_ROUND_M || (is_inside && distance_m < window.size_m() / 2.0)
        };
        let tag = |stub: Option<&Stub>| match stub {
            _ if window.shows(Overlay::Importance) => {
                let score = stub.and_then(|it| world.score(it.handle));
                score.map_or(Tier::Scenery as u8, |it| {
                    FIRST_SCORE_TAG.saturating_add((it.total * 251.0) as u8)
                })
            }
            None => Tier::Dot as u8,
            Some(stub) => stub.tier.map_or(Tier::Stub, |_| Tier::Actor) as u8,
        };
        let mut seen = Vec::new();
        world.glimpse([window.low.into(), window.high.into()], 1, |it| {
            seen.extend(is_ahead(it.position).then_some(it))
        });
        seen.sort_by_cached_key(|it| offset(it.position).length() as u32);
        self.crowd.origin = eye.eye;
        self.crowd.begin(world);
        seen.iter().take(MAX_MEMBERS).for_each(|it| self.crowd.add_glimpse(world, it, tag));
        self.crowd.add_props(world, Tier::Scenery as u8, is_ahead);
        self.crowd.add_signals(world, &self.surroundings, eye.eye);
        seen.len().saturating_sub(MAX_MEMBERS)
    }
}

impl Street {
    pub fn blobs(&self) -> impl Iterator<Item = &[u8]> {
        self.blobs.iter().map(Vec::as_slice)
    }

    fn add<T: Pod>(&mut self, items: &[T]) {
        self.blob_bytes.push(size_of_val(items));
        self.blobs.push(bytemuck::cast_slice(items).into());
    }

    fn add_mesh(&mut self, mesh: &Mesh) {
        let vertex = |index: usize| Vertex {
            position: mesh.positions[index],
            uv: mesh.uvs[index],
            normal: (Vec3::from(mesh.normals[index]) * 127.0)
                .extend(0.0)
                .to_array()
                .map(|it| it as i8),
            colour: mesh.colours[index],
        };
        self.add(&(0..mesh.positions.len()).map(vertex).collect::<Vec<_>>());
        self.add(&mesh.indices);
    }
}
