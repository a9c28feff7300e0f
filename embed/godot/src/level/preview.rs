//! Draws a level in the editor: its scenery, and each lane with an arrow.

use godot::classes::base_material_3d::{Flags, ShadingMode};
use godot::classes::mesh::PrimitiveType;
use godot::classes::{MeshInstance3D, StandardMaterial3D, SurfaceTool};
use godot::prelude::*;
use throng::city::LaneFlags;
use throng::{City, Kind};
use throng_kit::Scenery;

use crate::convert::to_godot;
use crate::kit::Materials;

const LIFT_M: f32 = 0.15;
const ARROW_M: f32 = 0.9;

pub fn preview(city: &City, shows_scenery: bool) -> Gd<MeshInstance3D> {
    let mut lines = SurfaceTool::new_gd();
    lines.begin(PrimitiveType::LINES);
    for lane in city.lanes().filter(|it| !it.is_reversed()) {
        lines.set_color(match lane.kind().traveller() {
            Kind::Person => Color::from_rgb(0.1, 0.55, 1.0),
            _ if lane.flags().contains(LaneFlags::RAILS) => Color::from_rgb(0.1, 0.9, 0.4),
            _ => Color::from_rgb(1.0, 0.7, 0.1),
        });
        let points: Vec<Vector3> =
            lane.points().map(|it| to_godot(it) + Vector3::UP * LIFT_M).collect();
        points.array_windows::<2>().flatten().for_each(|&it| lines.add_vertex(it));
        if let ([.., before, end], None) = (&points[..], lane.twin()) {
            let back = (*before - *end).normalized_or_zero() * ARROW_M;
            [0.5, -0.5]
                .into_iter()
                .flat_map(|turn| [*end, *end + back.rotated(Vector3::UP, turn)])
                .for_each(|it| lines.add_vertex(it));
        }
    }
    let (mut node, mut material) = (MeshInstance3D::new_alloc(), StandardMaterial3D::new_gd());
    material.set_shading_mode(ShadingMode::UNSHADED);
    material.set_flag(Flags::ALBEDO_FROM_VERTEX_COLOR, true);
    lines.set_material(&material);
    node.set_mesh(lines.commit().as_ref());
    node.set_as_top_level(true);
    if shows_scenery {
        let materials = Materials::unlit();
        city.cells()
            .for_each(|cell| node.add_child(&materials.node(&Scenery::of_cell(city, cell, true))));
    }
    node
}
