//! The node that marks a camera as an observer.

use godot::classes::{Camera3D, camera_3d};
use godot::prelude::*;
use throng::{Axes, Locomotion, Observer};

use crate::convert::from_godot;

const GROUP: &str = "throng_observers";
/// A move that is faster than this is a teleport.
const FASTEST_MPS: f32 = 1000.0;

#[derive(GodotConvert, Var, Export, Clone, Copy, Default)]
#[godot(via = i64)]
pub enum Travel {
    #[default]
    Walking,
    Driving,
    Flying,
}

/// Keeps the city alive round it. Make it the child of a [Camera3D], whose angles of view it then has.
#[derive(GodotClass)]
#[class(init, base = Node3D)]
pub struct ThrongObserver {
    /// Round whom the population is kept, if that is not the camera itself.
    #[export]
    player: Option<Gd<Node3D>>,
    /// How far it sees, in metres.
    #[export]
    #[init(val = 400.0)]
    view_m: f32,
    /// Its full horizontal angle of view, unless its parent is a perspective camera.
    #[export(range = (1.0, 360.0))]
    #[init(val = 90.0)]
    fov_deg: f32,
    /// The length and width of the player, whom others avoid. Zeros for a free camera.
    #[export]
    #[init(val = Vector2::splat(0.6))]
    body_m: Vector2,
    /// How it gets about, which sets the ranges.
    #[export]
    locomotion: Travel,
    /// Its height above the ground when flying.
    #[export]
    altitude_m: f32,
    /// Whether [member velocity] is taken from how it moves. Otherwise a script sets that.
    #[export]
    #[init(val = true)]
    measures_velocity: bool,
    /// The player's, in metres a second.
    #[var]
    velocity: Vector3,
    /// Set it when the camera cuts. The next step clears it. Joining, and a measured move at over
    /// 1,000 m/s, count as cuts anyway.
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
            self.cut |= self.velocity.length() > FASTEST_MPS;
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

/// The observers in the tree, numbered as they join, as Godot's ids would make a run unrepeatable.
#[derive(Default)]
pub struct Audience {
    pub observers: Vec<Observer>,
    nodes: Vec<InstanceId>,
    joined: u64,
}

impl Audience {
    pub fn id_of(&self, node: InstanceId) -> Option<u64> {
        Some(self.observers[self.nodes.iter().position(|&it| it == node)?].id)
    }

    pub fn look(&mut self, tree: &Gd<SceneTree>, dt_seconds: f64) {
        let nodes = std::mem::take(&mut self.nodes);
        let before: Vec<_> = nodes.into_iter().zip(self.observers.drain(..)).collect();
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
        (self.nodes, self.observers) = now.into_iter().unzip();
    }
}
