//! A plain mesh of the lanes: a placeholder until a game has its own streets.

use godot::classes::{ArrayMesh, SurfaceTool, mesh};
use godot::prelude::*;
use throng::{City, Kind};

pub fn mesh(city: &City, kind: Kind) -> Option<Gd<ArrayMesh>> {
    let mut surface = SurfaceTool::new_gd();
    surface.begin(mesh::PrimitiveType::TRIANGLES);
    surface.set_normal(Vector3::UP);
    for lane in city.lanes().filter(|it| it.admits().contains(kind.into()) && !it.is_reversed()) {
        let points: Vec<Vector3> = lane.points().map(crate::convert::to_godot).collect();
        for &[from, to] in points.array_windows() {
            let half = (to - from).cross(Vector3::UP).normalized_or_zero() * lane.width_m() / 2.0;
            for corner in [from - half, to - half, to + half, from - half, to + half, from + half] {
                surface.add_vertex(corner);
            }
        }
    }
    surface.commit()
}
