//! Actors as entities.

use std::collections::BTreeMap;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use throng::{
    Activity, ActorTier, Axes, Command, Components, Control, EventKind, Kind, StubId, Token,
};

use crate::Population;

/// An entity that Throng has requested. The plugin spawns it hidden, and later shows, moves and despawns it.
///
/// Add the character's meshes when this component is added. The component changes when the actor's tier does, and when
/// a pooled actor is reused for another member. To decline the request, despawn the entity.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[require(Transform, Visibility::Hidden, ActorMotion)]
#[non_exhaustive]
pub struct Actor {
    /// The stub that the actor represents.
    pub stub: throng::Handle,
    /// The stub's id, which survives saves and is the same on every machine.
    pub id: StubId,
    /// Person or vehicle.
    pub kind: Kind,
    /// The index of the game's character or vehicle type.
    pub archetype: u16,
    /// The seed of the appearance, which the member's instance also used.
    pub look: u16,
    /// How detailed the character should be.
    pub tier: ActorTier,
    /// The parts that the tier should have.
    pub components: Components,
}

/// What an attached actor is doing, for its animation.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ActorMotion {
    /// In metres per second.
    pub velocity: Vec3,
    /// The opacity, from 0 to 1. Apply it, or the actor pops.
    pub alpha: f32,
    /// What the member is doing.
    pub activity: Activity,
}

/// Add this to a new [`Actor`] that takes time to build, and remove it when the actor is ready. Until then the stub is
/// drawn as an instance.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct Loading;

/// Add this to an attached [`Actor`] to move its `Transform` yourself, by physics or a system. The stub follows. When
/// you remove the component, the stub returns to a lane from where it is.
#[derive(Component, Clone, Copy, Debug, Default)]
pub struct TakenOver;

/// The actor entities. They have their own numbers, because entity ids would make a run non-deterministic.
#[derive(Debug, Default)]
pub(crate) struct Actors {
    entities: HashMap<u64, Entity>,
    unanswered: Vec<(Token, u64)>,
    last_number: u64,
    is_in_use: bool,
    /// The entities that the game moves, each with its stub and its position in the previous frame.
    taken: BTreeMap<Entity, (throng::Handle, Vec3)>,
}

impl Actors {
    pub fn entity_of(&self, actor: u64) -> Option<Entity> {
        self.entities.get(&actor).copied()
    }

    fn spawn(&mut self, commands: &mut Commands, number: u64, actor: Actor) {
        self.despawn(commands, number);
        self.last_number = self.last_number.max(number);
        self.entities.insert(number, commands.spawn(actor).id());
    }

    fn despawn(&mut self, commands: &mut Commands, number: u64) {
        if let Some(entity) = self.entities.remove(&number) {
            commands.entity(entity).try_despawn();
        }
    }

    /// The game may have despawned the entity.
    fn insert(&self, commands: &mut Commands, number: u64, bundle: impl Bundle) {
        if let Some(entity) = self.entity_of(number) {
            commands.entity(entity).try_insert(bundle);
        }
    }

    fn act(
        &mut self,
        commands: &mut Commands,
        (event, id): (throng::Event, StubId),
        next: Option<EventKind>,
    ) {
        let stub = event.stub;
        match event.kind {
            EventKind::BuildActor { token, kind, archetype, look, tier, components, .. } => {
                let part = Actor { stub, id, kind, archetype, look, tier, components };
                let number = match next {
                    Some(EventKind::OfferActor { actor, .. }) => {
                        self.insert(commands, actor, part);
                        actor
                    }
                    _ => {
                        self.spawn(commands, self.last_number.wrapping_add(1), part);
                        self.last_number
                    }
                };
                self.unanswered.push((token, number));
            }
            EventKind::RestoreActor { actor, kind, archetype, look, tier, components, .. } => {
                self.spawn(
                    commands,
                    actor,
                    Actor { stub, id, kind, archetype, look, tier, components },
                );
            }
            EventKind::ChangeActorTier { actor, tier, components, .. } => {
                if let Some(entity) = self.entity_of(actor) {
                    commands.queue(move |world: &mut World| {
                        if let Some(mut part) = world.get_mut::<Actor>(entity) {
                            (part.tier, part.components) = (tier, components);
                        }
                    });
                }
            }
            EventKind::AttachActor { actor, .. } => {
                self.insert(commands, actor, Visibility::Inherited);
            }
            EventKind::PoolActor { actor, .. } => {
                self.insert(commands, actor, Visibility::Hidden);
                self.entity_of(actor)
                    .into_iter()
                    .for_each(|it| _ = commands.entity(it).try_remove::<TakenOver>());
            }
            EventKind::DisposeActor { actor, .. } => self.despawn(commands, actor),
            EventKind::TokenEnded { token, .. } => {
                if let Some(at) = self.unanswered.iter().position(|(open, _)| *open == token) {
                    let (_, number) = self.unanswered.remove(at);
                    self.despawn(commands, number);
                }
            }
            _ => {}
        }
    }
}

pub(crate) fn despawn_stale_actors(
    mut commands: Commands,
    population: Option<ResMut<Population>>,
    actors: Query<Entity, With<Actor>>,
) {
    if !population.is_some_and(|mut it| std::mem::replace(&mut it.cast.is_in_use, true)) {
        actors.iter().for_each(|entity| commands.entity(entity).try_despawn());
    }
}

pub(crate) fn answer(mut population: ResMut<Population>, actors: Query<Has<Loading>, With<Actor>>) {
    let Population { cast: Actors { entities, unanswered, .. }, answers, .. } = &mut *population;
    unanswered.retain(|&(token, actor)| {
        match entities.get(&actor).and_then(|&entity| actors.get(entity).ok()) {
            Some(true) => return true,
            Some(false) => answers.push_back(Command::ActorBuilt { token, actor }),
            None => {
                entities.remove(&actor);
                answers.push_back(Command::ActorFailed { token });
            }
        }
        false
    });
}

pub(crate) fn report(
    mut population: ResMut<Population>,
    actors: Query<(Entity, &Actor, &Transform), With<TakenOver>>,
    time: Res<Time<Virtual>>,
) {
    let mut before = std::mem::take(&mut population.cast.taken);
    for (entity, &Actor { stub, .. }, place) in actors.iter().sort::<Entity>() {
        let last = before.remove(&entity).map(|it| it.1);
        if last.is_some()
            || population.submit(Command::SetControl { stub, control: Control::Host }).is_ok()
        {
            let velocity = last
                .map(|it| (place.translation - it) / time.delta_secs())
                .filter(|it| it.is_finite());
            _ = population.report(stub, place, velocity.unwrap_or_default());
            population.cast.taken.insert(entity, (stub, place.translation));
        }
    }
    for (stub, _) in before.into_values() {
        _ = population.submit(Command::SetControl { stub, control: Control::Throng });
    }
}

pub(crate) fn follow(
    mut commands: Commands,
    mut population: ResMut<Population>,
    mut actors: Query<(&mut Transform, &mut ActorMotion, Has<TakenOver>)>,
) {
    let Population { world, cast, events, .. } = &mut *population;
    for (index, &event) in events.iter().enumerate() {
        let id = world.stub(event.stub).map_or(StubId(0), |it| it.id);
        cast.act(&mut commands, (event, id), events.get(index + 1).map(|next| next.kind));
    }
    events.clear();
    for shown in world.frame().actors() {
        let place = crate::transform(shown.position, shown.heading);
        let velocity = Axes::BEVY.vector_to_host(shown.velocity).into();
        let motion = ActorMotion { velocity, alpha: shown.alpha, activity: shown.activity };
        match cast.entity_of(shown.actor).and_then(|entity| actors.get_mut(entity).ok()) {
            Some((_, mut was, true)) => *was = motion,
            Some((mut transform, mut was, false)) => {
                (*transform, *was) = (place.with_scale(transform.scale), motion);
            }
            // A restored actor is attached in the frame that spawns it.
            None => cast.insert(&mut commands, shown.actor, (place, motion)),
        }
    }
}
