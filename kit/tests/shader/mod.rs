//! The vertex shader, on the CPU.

use glam::{Quat, Vec3, Vec4};
use throng_kit::{Mesh, Row, TABLE_WIDTH};

/// Returns where each vertex of a mesh is drawn, or `None` for a vertex that is hidden or belongs to a shadow.
pub fn posed(table: &[[f32; 4]], mesh: &Mesh, row: &Row) -> Vec<Option<Vec3>> {
    let [look, speed, size, rest] = row.state.map(|it| it as usize);
    let (phase, clip, look) = (look >> 16, 19 * (speed >> 16), look & 65_535);
    let bits = (look * 40_503) ^ 23_100;
    let briskness: usize = (0..4).map(|it| bits >> (4 * it) & 15).sum();
    let stride = (speed & 65_535) as f32 * 2.56 / (170 + 2 * briskness) as f32;
    let scale = match size {
        0 => Vec3::splat(0.92 + 0.008 * (look % 17) as f32),
        _ => Vec3::new((size >> 12) as f32 / 512.0, 1.0, (size & 4095) as f32 / 512.0),
    };
    let texel = |x: usize, y: usize| Vec4::from(table[y * TABLE_WIDTH + x]);
    let blend = (stride / scale.z / texel(0, clip + 18).x).min(texel(0, clip + 18).y);
    let turn = Quat::from_rotation_y(
        (row.place[3] as u32 & 65_535) as f32 / 65_536.0 * std::f32::consts::TAU,
    ) * Quat::from_rotation_x(((rest >> 8 & 255) as f32 - 128.0) / 256.0);
    let corner = |(&position, &[joint, paint, needs, _]): (&[f32; 3], &[u8; 4])| {
        let key = |frame: usize| {
            texel(frame % 32, clip + usize::from(joint))
                .lerp(texel(frame % 32 + 32, clip + usize::from(joint)), blend)
        };
        let joint = key(phase / 8).lerp(key(phase / 8 + 1), (phase % 8) as f32 / 8.0);
        let local =
            (joint.truncate() + Quat::from_rotation_x(joint.w) * Vec3::from(position)) * scale;
        (paint != 0 && rest as u8 & needs == needs)
            .then(|| Vec3::from_slice(&row.place) + turn * local)
    };
    mesh.positions.iter().zip(&mesh.colours).map(corner).collect()
}
