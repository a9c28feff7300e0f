//! Actors as instanced scenes. Any function here may run scripts, which may free any node.

use std::collections::{BTreeMap, HashMap, VecDeque};

use godot::prelude::*;
use throng::{Actor, Command, Components, EventKind, PerKind, StubId};

use crate::convert::{flag_names, transform_of};
use crate::running::Happening;

pub const ID_META: &str = "throng_id";
const COMPONENTS_META: &str = "throng_components";

/// The scenes of each kind, by archetype.
pub type ActorScenes = PerKind<Array<Option<Gd<PackedScene>>>>;

/// The actor nodes. They have their own numbers, because Godot's instance ids would make a run non-deterministic.
#[derive(Default)]
pub struct Actors {
    pub answers: VecDeque<Command>,
    nodes: HashMap<u64, Gd<Node3D>>,
    last_number: u64,
    /// The member that each actor represents.
    members: HashMap<u64, StubId>,
    /// The actors that the engine moves, each with its position in the previous step.
    taken: BTreeMap<u64, Vector3>,
    /// The members whose actors were removed while the engine moved them.
    pub dropped: Vec<StubId>,
}

impl Actors {
    pub fn act(&mut self, events: &[Happening], parent: &mut Gd<Node>, scenes: &ActorScenes) {
        for (index, event) in events.iter().enumerate() {
            match event.kind {
                EventKind::BuildActor {
                    token, kind, archetype, look, tier, components, ..
                } => {
                    let actor = match events.get(index + 1).map(|next| next.kind) {
                        Some(EventKind::OfferActor { actor, .. }) => actor,
                        _ => self.build(self.last_number + 1, &scenes[kind], archetype, parent),
                    };
                    self.assign(actor, event.id);
                    self.set_components(actor, components);
                    self.call_script(actor, "_throng_dress", vslice![look, tier.name()]);
                    self.answers.push_back(match self.node(actor) {
                        Some(_) => Command::ActorBuilt { token, actor },
                        None => Command::ActorFailed { token },
                    });
                }
                EventKind::RestoreActor {
                    actor, kind, archetype, look, tier, components, ..
                } => {
                    self.build(actor, &scenes[kind], archetype, parent);
                    self.assign(actor, event.id);
                    self.set_components(actor, components);
                    self.call_script(actor, "_throng_dress", vslice![look, tier.name()]);
                }
                EventKind::ChangeActorTier { actor, tier, components, .. } => {
                    self.set_components(actor, components);
                    self.call_script(actor, "_throng_change_tier", vslice![tier.name()]);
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
                // The scale is along the actor's own axes, so it is applied before the rotation.
                let transform =
                    transform_of(shown.position, shown.heading).scaled_local(node.get_scale());
                node.set_transform(transform);
            }
            let motion = vslice![shown.alpha, shown.speed_mps, shown.activity as u8];
            self.call_script(shown.actor, "_throng_move", motion);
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

    /// Returns the member, the transform and the velocity of each actor that the engine moves.
    pub fn reports(&mut self, dt_seconds: f64) -> Vec<(StubId, Transform3D, Vector3)> {
        let mut reports = Vec::new();
        for (actor, before) in self.taken.clone() {
            let Some((node, &id)) = self.node(actor).zip(self.members.get(&actor)) else {
                self.dismiss(actor);
                continue;
            };
            // Physics moves a body only in some frames, so the body's own velocity is steadier than a measured one.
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

    fn assign(&mut self, actor: u64, id: StubId) {
        if let Some(mut node) = self.node(actor) {
            self.members.insert(actor, id);
            node.set_meta(ID_META, &(id.0 as i64).to_variant());
        }
    }

    fn set_components(&self, actor: u64, components: Components) {
        if let Some(mut node) = self.node(actor) {
            node.set_meta(COMPONENTS_META, &flag_names(components, Components::host).to_variant());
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

    /// Returns `number`. The actor gets no node unless there is a scene whose root is a `Node3D`.
    fn build(
        &mut self,
        number: u64,
        scenes: &Array<Option<Gd<PackedScene>>>,
        archetype: u16,
        parent: &mut Gd<Node>,
    ) -> u64 {
        self.dispose(number);
        self.last_number = self.last_number.max(number);
        let scene = usize::from(archetype).checked_rem(scenes.len()).and_then(|it| scenes.at(it));
        match scene.and_then(|scene| scene.instantiate()).map(Gd::try_cast::<Node3D>) {
            Some(Ok(mut node)) => {
                node.set_as_top_level(true);
                self.nodes.insert(number, node.clone());
                self.show(number, false);
                parent.add_child(&node);
            }
            Some(Err(other)) => other.free(),
            None => {}
        }
        number
    }

    /// A hidden actor is not processed, which also takes it out of the physics.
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

    fn call_script(&self, actor: u64, method: &str, arguments: &[Variant]) {
        if let Some(mut node) = self.node(actor).filter(|node| node.has_method(method)) {
            node.call(method, arguments);
        }
    }
}
