//! Actors as instanced scenes. All here may run scripts, which may free any node.

use std::collections::{BTreeMap, HashMap, VecDeque};

use godot::prelude::*;
use throng::{Actor, Command, EventKind, PerKind, StubId};

use crate::convert::transform_of;
use crate::running::Happening;

pub const ID_META: &str = "throng_id";

/// The scenes of each kind, by archetype.
pub type Wardrobe = PerKind<Array<Option<Gd<PackedScene>>>>;

/// The actors go by numbers of their own, as Godot's ids would make a run unrepeatable.
#[derive(Default)]
pub struct Cast {
    pub answers: VecDeque<Command>,
    nodes: HashMap<u64, Gd<Node3D>>,
    last_number: u64,
    /// The member that each actor plays.
    members: HashMap<u64, StubId>,
    /// The actors that the engine moves, each with where it was a step ago.
    taken: BTreeMap<u64, Vector3>,
    /// The members whose actors have gone while the engine moved them.
    pub dropped: Vec<StubId>,
}

impl Cast {
    pub fn act(&mut self, events: &[Happening], stage: &mut Gd<Node>, wardrobe: &Wardrobe) {
        for (index, event) in events.iter().enumerate() {
            match event.kind {
                EventKind::BuildActor { token, kind, archetype, look, tier, .. } => {
                    let actor = match events.get(index + 1).map(|next| next.kind) {
                        Some(EventKind::OfferActor { actor, .. }) => actor,
                        _ => self.build(self.last_number + 1, &wardrobe[kind], archetype, stage),
                    };
                    self.cast_as(actor, event.id);
                    self.tell(actor, "_throng_dress", vslice![look, tier.name()]);
                    self.answers.push_back(match self.node(actor) {
                        Some(_) => Command::ActorBuilt { token, actor },
                        None => Command::ActorFailed { token },
                    });
                }
                EventKind::RestoreActor { actor, kind, archetype, look, tier, .. } => {
                    self.build(actor, &wardrobe[kind], archetype, stage);
                    self.cast_as(actor, event.id);
                    self.tell(actor, "_throng_dress", vslice![look, tier.name()]);
                }
                EventKind::ChangeActorTier { actor, tier, .. } => {
                    self.tell(actor, "_throng_change_tier", vslice![tier.name()]);
                }
                EventKind::AttachActor { actor, .. } => self.show(actor, true),
                EventKind::PoolActor { actor, .. } => {
                    self.show(actor, false);
                    self.dismiss(actor);
                }
                EventKind::DisposeActor { actor, .. } => self.dispose(actor),
                _ => {}
            }
        }
    }

    pub fn place(&self, actors: &[Actor]) {
        for shown in actors {
            let Some(mut node) = self.node(shown.actor) else { continue };
            if !self.taken.contains_key(&shown.actor) {
                // The scale is along the actor's own axes, so it is applied before the turn.
                let transform =
                    transform_of(shown.position, shown.heading).scaled_local(node.get_scale());
                node.set_transform(transform);
            }
            let motion = vslice![shown.alpha, shown.speed_mps, shown.activity as u8];
            self.tell(shown.actor, "_throng_move", motion);
        }
    }

    pub fn actor_of(&self, id: StubId) -> Option<Gd<Node3D>> {
        self.members.iter().filter(|it| *it.1 == id).find_map(|it| self.node(*it.0))
    }

    pub fn set_taken(&mut self, node: &Gd<Node3D>, is_taken: bool) {
        for (&actor, _) in
            self.nodes.iter().filter(|it| it.1.instance_id_unchecked() == node.instance_id())
        {
            if is_taken {
                self.taken.insert(actor, node.get_position());
            } else {
                self.taken.remove(&actor);
            }
        }
    }

    /// The member, the transform and the velocity of each actor that the engine moves.
    pub fn reports(&mut self, dt_seconds: f64) -> Vec<(StubId, Transform3D, Vector3)> {
        let mut reports = Vec::new();
        for (actor, before) in self.taken.clone() {
            let Some((node, &id)) = self.node(actor).zip(self.members.get(&actor)) else {
                self.dismiss(actor);
                continue;
            };
            // Physics moves a body only in some frames, so its own velocity is the steadier.
            let own = ["linear_velocity", "velocity"]
                .into_iter()
                .find_map(|name| node.get(name).try_to().ok());
            let measured = if dt_seconds > 0.0 {
                (node.get_position() - before) / dt_seconds as f32
            } else {
                Vector3::ZERO
            };
            reports.push((id, node.get_transform(), own.unwrap_or(measured)));
            self.taken.insert(actor, node.get_position());
        }
        reports
    }

    fn cast_as(&mut self, actor: u64, id: StubId) {
        if let Some(mut node) = self.node(actor) {
            self.members.insert(actor, id);
            node.set_meta(ID_META, &(id.0 as i64).to_variant());
        }
    }

    fn dismiss(&mut self, actor: u64) {
        let (id, was_taken) = (self.members.remove(&actor), self.taken.remove(&actor).is_some());
        self.dropped.extend(id.filter(|_| was_taken));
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
        self.dismiss(actor);
    }

    fn tell(&self, actor: u64, method: &str, arguments: &[Variant]) {
        if let Some(mut node) = self.node(actor).filter(|node| node.has_method(method)) {
            node.call(method, arguments);
        }
    }
}
