//! The node that marks a camera as an observer.

use godot::classes::{Camera3D, camera_3d};
use godot::prelude::*;
use throng::{Axes, Locomotion, Observer};

use crate::convert::from_godot;

const GROUP: &str = "throng_observers";
/// A move faster than this is a teleport.
const MAX_MPS: f32 = 1000.0;

#[derive(GodotConvert, Var, Export, Clone, Copy, Default)]
#[godot(via = i64)]
pub enum Travel {
    #[default]
    Walking,
    Driving,
    Flying,
}

/// An observer: Throng keeps the city populated around this node. As the child of a [Camera3D], it uses that camera's
/// field of view.
#[derive(GodotClass)]
#[class(init, base = Node3D)]
pub struct ThrongObserver {
    /// The node that the population is centred on, if that is not the camera.
    #[export]
    player: Option<Gd<Node3D>>,
    /// The view distance, in metres.
    #[export]
    #[init(val = 400.0)]
    view_m: f32,
    /// The full horizontal field of view, in degrees. It is ignored if the parent is a perspective camera.
    #[export(range = (1.0, 360.0))]
    #[init(val = 90.0)]
    fov_deg: f32,
    /// The length and width of the player, which members avoid. Use zeros for a free camera.
    #[export]
    #[init(val = Vector2::splat(0.6))]
    body_m: Vector2,
    /// How the observer travels, which sets the ranges.
    #[export]
    locomotion: Travel,
    /// The height above the ground when flying, in metres.
    #[export]
    altitude_m: f32,
    /// Whether [member velocity] is measured from the movement. If not, a script must set it.
    #[export]
    #[init(val = true)]
    measures_velocity: bool,
    /// The player's velocity, in metres per second.
    #[var]
    velocity: Vector3,
    /// Set this when the camera cuts. The next step clears it. A new observer, and a measured move at over 1,000 m/s,
    /// always count as cuts.
    #[var]
    cut: bool,
    base: Base<Node3D>,
}

#[godot_api]
impl INode3D for ThrongObserver {
    fn enter_tree(&mut self) {
        self.base_mut().add_to_group(GROUP);
    }
}

impl ThrongObserver {
    fn observe(&mut self, last: Option<&Observer>, dt_seconds: f64) -> Observer {
        let eye = self.base().get_global_transform();
        let facing = Axes::GODOT.direction_from_host((-eye.basis.col_c()).to_array());
        let mut observer = Observer::new(from_godot(eye.origin), facing);
        let player =
            self.player.as_ref().filter(|it| it.is_instance_valid() && it.is_inside_tree());
        let position = player.map_or(eye.origin, |player| player.get_global_position());
        if self.measures_velocity {
            let moved =
                last.map_or(Vector3::ZERO, |it| position - crate::convert::to_godot(it.position));
            self.velocity =
                if dt_seconds > 0.0 { moved / dt_seconds as f32 } else { Vector3::ZERO };
            self.cut |= self.velocity.length() > MAX_MPS;
            self.velocity = if self.cut { Vector3::ZERO } else { self.velocity };
        }
        observer.position = from_godot(position);
        observer.velocity = Axes::GODOT.vector_from_host(self.velocity.to_array());
        [observer.fov_deg, observer.vertical_fov_deg] =
            self.lens().unwrap_or([self.fov_deg, 180.0]);
        (observer.view_m, observer.altitude_m) = (self.view_m, self.altitude_m);
        (observer.body_m, observer.cut) = (self.body_m.to_array(), std::mem::take(&mut self.cut));
        observer.locomotion = match self.locomotion {
            Travel::Walking => Locomotion::Walking,
            Travel::Driving => Locomotion::Driving,
            Travel::Flying => Locomotion::Flying,
        };
        observer
    }

    fn lens(&self) -> Option<[f32; 2]> {
        let camera = self.base().get_parent()?.try_cast::<Camera3D>().ok()?;
        let aspect = camera.get_viewport()?.get_visible_rect().size.aspect();
        let (kept, half) = (camera.get_fov(), (camera.get_fov().to_radians() / 2.0).tan());
        let other = |scale: f32| (2.0 * (half * scale).atan()).to_degrees().clamp(1.0, 180.0);
        let is_lens = camera.get_projection() == camera_3d::ProjectionType::PERSPECTIVE;
        (is_lens && aspect.is_normal()).then(|| match camera.get_keep_aspect_mode() {
            camera_3d::KeepAspect::WIDTH => [kept, other(1.0 / aspect)],
            _ => [other(aspect), kept],
        })
    }
}

/// The observers in the tree. They are numbered as they join, because Godot's instance ids would make a run
/// non-deterministic.
#[derive(Default)]
pub struct Observers {
    pub list: Vec<Observer>,
    nodes: Vec<InstanceId>,
    joined: u64,
}

impl Observers {
    pub fn id_of(&self, node: InstanceId) -> Option<u64> {
        Some(self.list[self.nodes.iter().position(|&it| it == node)?].id)
    }

    pub fn update(&mut self, tree: &Gd<SceneTree>, dt_seconds: f64) {
        let nodes = std::mem::take(&mut self.nodes);
        let before: Vec<_> = nodes.into_iter().zip(self.list.drain(..)).collect();
        let is_under_way = self.joined > 0;
        let members = tree.get_nodes_in_group(GROUP);
        let members = members.iter_shared().filter_map(|it| it.try_cast::<ThrongObserver>().ok());
        let mut now = Vec::new();
        for mut node in members {
            let last = before.iter().find(|it| it.0 == node.instance_id()).map(|it| &it.1);
            let mut observer = node.bind_mut().observe(last, dt_seconds);
            observer.id = last.map_or(self.joined, |last| last.id);
            observer.cut |= last.is_none() && is_under_way;
            self.joined += u64::from(last.is_none());
            now.push((node.instance_id(), observer));
        }
        now.sort_unstable_by_key(|(_, observer)| observer.id);
        (self.nodes, self.list) = now.into_iter().unzip();
    }
}
