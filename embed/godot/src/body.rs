//! The node that marks an obstacle.

use godot::prelude::*;
use throng::Body;

use crate::convert::body_of;

const GROUP: &str = "throng_bodies";

/// An obstacle that pedestrians walk around and vehicles brake for, such as a barrier or a car that is not a member. A
/// moving body can frighten and hit members. A hidden node is ignored.
#[derive(GodotClass)]
#[class(init, base = Node3D)]
pub struct ThrongBody {
    /// The size along z, in metres.
    #[export(range = (0.1, 50.0, or_greater))]
    #[init(val = 4.4)]
    length_m: f32,
    /// The size along x, in metres.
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

/// Returns the visible body nodes and their bodies. A move faster than any vehicle is a teleport, and has no velocity.
pub fn bodies(tree: &Gd<SceneTree>, dt_seconds: f64) -> (Vec<InstanceId>, Vec<Body>) {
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
    nodes.map(|node| (node.instance_id(), body(node))).unzip()
}
