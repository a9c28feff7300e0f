//! A city that is made of nodes.

mod parts;
mod preview;
mod review;

use godot::classes::{Engine, MeshInstance3D};
use godot::prelude::*;
use throng_maps::Map;
use throng_scene::Scene;

use crate::Outcome;
use review::{Part, parts_under, review};

/// How often the editor checks whether the level's nodes have changed.
const POLL_SECONDS: f64 = 0.25;

/// Builds a city from the [ThrongRoad], [ThrongLine], [ThrongArea], [ThrongBuilding], [ThrongDoor], [ThrongSpot] and
/// [ThrongSignal] nodes under it. Assign it to [member Throng.level]. In the editor it draws the lanes, and shows a
/// warning on each node that has a mistake.
#[derive(GodotClass)]
#[class(tool, init, base = Node3D)]
pub struct ThrongLevel {
    /// Whether traffic drives on the left.
    #[export]
    keeps_left: bool,
    /// The time of day at the start. This and the densities are ignored if the [Throng] node has a scene file.
    #[export(range = (0.0, 24.0, 0.1))]
    #[init(val = 12.0)]
    hour: f32,
    /// Pedestrians per kilometre of footway at noon.
    #[export(range = (0.0, 1000.0))]
    #[init(val = 100.0)]
    people_per_km: f32,
    /// Vehicles per kilometre of lane at noon.
    #[export(range = (0.0, 200.0))]
    #[init(val = 18.0)]
    vehicles_per_km: f32,
    /// Whether the editor shows the kit's streets and buildings under the lanes.
    #[export]
    #[init(val = true)]
    previews_scenery: bool,
    /// The parts and settings at the last check.
    checked: (Vec<Part>, [bool; 2]),
    messages: Vec<(InstanceId, String)>,
    preview: Option<Gd<MeshInstance3D>>,
    waited_seconds: f64,
    base: Base<Node3D>,
}

#[godot_api]
impl INode3D for ThrongLevel {
    fn ready(&mut self) {
        self.base_mut().set_process(Engine::singleton().is_editor_hint());
    }

    fn process(&mut self, delta: f64) {
        self.waited_seconds += delta;
        if self.waited_seconds > POLL_SECONDS {
            self.waited_seconds = 0.0;
            if self.checked.1 != self.settings()
                || self.checked.0 != self.parts()
                || self.preview.is_none() && self.messages.is_empty()
            {
                self.check();
            }
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        self.get_warnings(self.base().clone().upcast())
    }
}

#[godot_api]
impl ThrongLevel {
    /// Builds and draws the level. Returns true if it has no mistakes. The editor calls this after each change.
    #[func]
    fn check(&mut self) -> bool {
        let (parts, mut this) = (self.parts(), self.base().clone().upcast::<Node>());
        let review = review(&parts, self.keeps_left);
        let node_of = |part: Option<usize>| {
            part.map_or(this.instance_id(), |it| parts[it].node.instance_id())
        };
        self.messages = review
            .errors
            .into_iter()
            .chain(review.warnings)
            .map(|(part, text)| (node_of(part), text))
            .collect();
        self.preview.take().into_iter().for_each(crate::kit::free);
        self.preview = review.built.map(|(_, city)| preview::preview(&city, self.previews_scenery));
        self.preview.iter().for_each(|it| this.add_child(it));
        for mut node in parts.iter().map(|it| it.node.clone().upcast()).chain([this]) {
            // Deferred, because the editor may ask for the warnings at once, while `self` is still borrowed.
            node.call_deferred("update_configuration_warnings", &[]);
        }
        self.checked = (parts, self.settings());
        self.messages.is_empty()
    }

    /// Returns the mistakes that the last check found in a node of the level, or in the level itself.
    #[func]
    fn get_warnings(&self, node: Gd<Node>) -> PackedStringArray {
        self.messages
            .iter()
            .filter(|it| it.0 == node.instance_id())
            .map(|it| it.1.as_str().into())
            .collect()
    }
}

impl ThrongLevel {
    fn parts(&self) -> Vec<Part> {
        parts_under(&self.base().clone().upcast())
    }

    fn settings(&self) -> [bool; 2] {
        [self.keeps_left, self.previews_scenery]
    }

    pub fn map(&self) -> Outcome<Map> {
        if !self.base().is_inside_tree() {
            return Err("the level is not in the scene tree".into());
        }
        let parts = self.parts();
        let review = review(&parts, self.keeps_left);
        match (review.errors.first(), review.built) {
            (None, Some((map, _))) => Ok(map),
            (error, _) => {
                let (part, text) = error.cloned().unwrap_or_default();
                Err(format!(
                    "{}: {text}",
                    part.map_or(self.base().get_name(), |it| parts[it].node.get_name())
                )
                .into())
            }
        }
    }

    pub fn scene(&self) -> Outcome<Scene> {
        let Self { hour, people_per_km, vehicles_per_km, .. } = self;
        let text = format!(
            "hour = {hour}\n[density]\npeople_per_km = {people_per_km}\nvehicles_per_km = {vehicles_per_km}"
        );
        Ok(Scene::parse(text.as_bytes(), self.base().get_name().to_string())?)
    }
}

fn warnings_of(node: Gd<Node>) -> PackedStringArray {
    match std::iter::successors(node.get_parent(), |it| it.get_parent())
        .find_map(|it| it.try_cast::<ThrongLevel>().ok())
    {
        Some(level) => level.bind().get_warnings(node),
        None => ["This node has no effect unless it is under a ThrongLevel.".into()].into(),
    }
}
