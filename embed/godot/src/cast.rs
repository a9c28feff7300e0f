//! Actors as instanced scenes. All here may run scripts, which may free any node.

use std::collections::{HashMap, VecDeque};

use godot::prelude::*;
use throng::{Actor, Axes, Command, Event, EventKind, PerKind};

/// The scenes of each kind, by archetype.
pub type Wardrobe = PerKind<Array<Option<Gd<PackedScene>>>>;

/// The actors go by numbers of their own, as Godot's ids would make a run unrepeatable.
#[derive(Default)]
pub struct Cast {
    pub answers: VecDeque<Command>,
    nodes: HashMap<u64, Gd<Node3D>>,
    last_number: u64,
}

impl Cast {
    pub fn act(&mut self, events: &[Event], stage: &mut Gd<Node>, wardrobe: &Wardrobe) {
        for (index, event) in events.iter().enumerate() {
            match event.kind {
                EventKind::BuildActor { token, kind, archetype, look, tier, .. } => {
                    let actor = match events.get(index + 1).map(|next| next.kind) {
                        Some(EventKind::OfferActor { actor, .. }) => actor,
                        _ => self.build(self.last_number + 1, &wardrobe[kind], archetype, stage),
                    };
                    self.tell(actor, "_throng_dress", vslice![look, tier.name()]);
                    self.answers.push_back(match self.node(actor) {
                        Some(_) => Command::ActorBuilt { token, actor },
                        None => Command::ActorFailed { token },
                    });
                }
                EventKind::RestoreActor { actor, kind, archetype, look, tier, .. } => {
                    self.build(actor, &wardrobe[kind], archetype, stage);
                    self.tell(actor, "_throng_dress", vslice![look, tier.name()]);
                }
                EventKind::ChangeActorTier { actor, tier, .. } => {
                    self.tell(actor, "_throng_change_tier", vslice![tier.name()]);
                }
                EventKind::AttachActor { actor, .. } => self.show(actor, true),
                EventKind::PoolActor { actor, .. } => self.show(actor, false),
                EventKind::DisposeActor { actor, .. } => self.dispose(actor),
                _ => {}
            }
        }
    }

    pub fn place(&self, actors: &[Actor]) {
        for shown in actors {
            let Some(mut node) = self.node(shown.actor) else { continue };
            let yaw = Axes::GODOT.heading_to_host(shown.heading);
            let basis = Basis::from_axis_angle(Vector3::UP, yaw).scaled(node.get_scale());
            node.set_transform(Transform3D::new(basis, crate::to_godot(shown.position)));
            let motion = vslice![shown.alpha, shown.speed_mps, shown.activity as u8];
            self.tell(shown.actor, "_throng_move", motion);
        }
    }

    pub fn clear(&mut self) {
        self.nodes.keys().copied().collect::<Vec<_>>().into_iter().for_each(|it| self.dispose(it));
        *self = Self::default();
    }

    fn node(&self, actor: u64) -> Option<Gd<Node3D>> {
        self.nodes.get(&actor).filter(|node| node.is_instance_valid()).cloned()
    }

    /// Gives the number back. It has no node if there is no scene whose root is a `Node3D`.
    fn build(
        &mut self,
        number: u64,
        scenes: &Array<Option<Gd<PackedScene>>>,
        archetype: u16,
        stage: &mut Gd<Node>,
    ) -> u64 {
        self.dispose(number);
        self.last_number = self.last_number.max(number);
        let scene = usize::from(archetype).checked_rem(scenes.len()).and_then(|it| scenes.at(it));
        match scene.and_then(|scene| scene.instantiate()).map(Gd::try_cast::<Node3D>) {
            Some(Ok(mut node)) => {
                node.set_as_top_level(true);
                self.nodes.insert(number, node.clone());
                self.show(number, false);
                stage.add_child(&node);
            }
            Some(Err(other)) => other.free(),
            None => {}
        }
        number
    }

    /// One that is hidden is not processed, and so is out of the physics too.
    fn show(&self, actor: u64, is_shown: bool) {
        use godot::classes::node::ProcessMode;
        if let Some(mut node) = self.node(actor) {
            node.set_process_mode(if is_shown {
                ProcessMode::INHERIT
            } else {
                ProcessMode::DISABLED
            });
        }
        self.node(actor).into_iter().for_each(|mut node| node.set_visible(is_shown));
    }

    fn dispose(&mut self, actor: u64) {
        self.show(actor, false);
        self.node(actor).into_iter().for_each(|mut node| node.queue_free());
        self.nodes.remove(&actor);
    }

    fn tell(&self, actor: u64, method: &str, arguments: &[Variant]) {
        if let Some(mut node) = self.node(actor).filter(|node| node.has_method(method)) {
            node.call(method, arguments);
        }
    }
}
