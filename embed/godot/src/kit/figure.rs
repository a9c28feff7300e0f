//! The node that adds one of the game's own figures to the crowd.

use godot::prelude::*;
use throng::Activity;
use throng_kit::{Figure, Shape};

use crate::convert::{activity_named, named, yaw_of};

const GROUP: &str = "throng_figures";

/// A figure that a [ThrongKit] draws although it is not a member, such as the player. It faces -z and stays upright.
#[derive(GodotClass)]
#[class(init, base = Node3D)]
pub struct ThrongFigure {
    /// "person", "car", "police_car", "van", "lorry", "bus", "tram", "bicycle", "motorbike", "dog" or "bird".
    #[export]
    #[init(val = "person".into())]
    shape: GString,
    /// Selects the figure's colours and height.
    #[export(range = (0.0, 65535.0))]
    look: u32,
    /// A person's pose, such as "walking", "sitting", "driving" or "cowering".
    #[export]
    #[init(val = "walking".into())]
    activity: GString,
    /// The speed in metres per second, which sets the stride length.
    #[export]
    speed_mps: f32,
    base: Base<Node3D>,
}

#[godot_api]
impl INode3D for ThrongFigure {
    fn enter_tree(&mut self) {
        self.base_mut().add_to_group(GROUP);
        if let Err(error) =
            named("shape", &self.shape, Shape::ALL).and_then(|_| activity_named(&self.activity))
        {
            godot_error!("ThrongFigure: {error}");
        }
    }
}

pub fn all(tree: &Gd<SceneTree>) -> Vec<Figure> {
    let nodes = tree.get_nodes_in_group(GROUP);
    let nodes = nodes
        .iter_shared()
        .filter_map(|it| it.try_cast::<ThrongFigure>().ok())
        .filter(|it| it.is_visible_in_tree());
    let figure = |node: Gd<ThrongFigure>| {
        let (transform, node) = (node.get_global_transform(), node.bind());
        let shape = named("shape", &node.shape, Shape::ALL).unwrap_or(Shape::Person);
        let mut figure = Figure::new(
            shape,
            transform.origin.to_array(),
            yaw_of(transform.basis),
            node.look as u16,
        );
        (figure.activity, figure.speed_mps) =
            (activity_named(&node.activity).unwrap_or(Activity::Standing), node.speed_mps);
        figure
    };
    nodes.map(figure).collect()
}
