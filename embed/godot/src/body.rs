//! The node that marks an obstacle.

use godot::prelude::*;
use throng::Body;

use crate::convert::body_of;

const GROUP: &str = "throng_bodies";

/// Something of the game's that people walk round and vehicles brake for: a barrier, or a car that is no
/// member. One that moves can frighten and hit them. It counts while it is visible.
#[derive(GodotClass)]
#[class(init, base = Node3D)]
pub struct ThrongBody {
    /// Its size along z.
    #[export(range = (0.1, 50.0, or_greater))]
    #[init(val = 4.4)]
    length_m: f32,
    /// Its size along x.
    #[export(range = (0.1, 50.0, or_greater))]
    #[init(val = 1.8)]
    width_m: f32,
    last_position: Option<Vector3>,
    base: Base<Node3D>,
}

#[godot_api]
impl INode3D for ThrongBody {
    fn enter_tree(&mut self) {
        self.last_position = None;
        self.base_mut().add_to_group(GROUP);
    }
}

/// The bodies in a tree. A move that is faster than any vehicle is a jump, and gives no velocity.
pub fn bodies(tree: &Gd<SceneTree>, dt_seconds: f64) -> Vec<Body> {
    const MAX_MPS: f32 = 100.0;
    let nodes = tree.get_nodes_in_group(GROUP);
    let nodes = nodes
        .iter_shared()
        .filter_map(|it| it.try_cast::<ThrongBody>().ok())
        .filter(|it| it.is_visible_in_tree());
    let body = |mut node: Gd<ThrongBody>| {
        let (transform, mut node) = (node.get_global_transform(), node.bind_mut());
        let velocity = node
            .last_position
            .replace(transform.origin)
            .map(|last| (transform.origin - last) / dt_seconds as f32);
        body_of(
            transform,
            velocity.filter(|it| it.length() < MAX_MPS).unwrap_or_default(),
            [node.length_m, node.width_m],
        )
    };
    nodes.map(body).collect()
}
