//! The actors and tokens that a host holds for a world, and the events that turn one such set into
//! another.

use crate::lifecycle::actors::Stage;
use crate::state::report::Subject;
use crate::state::stubs::columns::LOOK;
use crate::{ActorTier, Event, EventKind, Handle, Kind, Obstacle, Status, Token, World};

/// What an actor is built from.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Design {
    archetype: u16,
    look: u16,
    kind: Kind,
    tier: ActorTier,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct HeldActor {
    stub: Handle,
    design: Design,
    /// None if it is in the reuse pool.
    stage: Option<Stage>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct HeldToken {
    stub: Handle,
    /// What the token asks the host to build, until the host answers.
    asks_for: Option<Design>,
}

/// Entries of a number, an item and the user value of its stub, sorted by number.
type Listed<T> = Vec<(u64, T, u64)>;

pub(super) struct Holdings {
    actors: Listed<HeldActor>,
    tokens: Listed<HeldToken>,
    /// The `DisposeActor` and `TokenEnded` events that commands have caused and the host has not
    /// yet received.
    unreported: Vec<Event>,
}

fn missing_from<'a, T: Copy + PartialEq>(
    own: &'a Listed<T>,
    other: &'a Listed<T>,
) -> impl Iterator<Item = (u64, T, u64)> {
    own.iter().copied().filter(|&(number, held, _)| {
        let later = &other[other.partition_point(|it| it.0 < number)..];
        !later.iter().take_while(|it| it.0 == number).any(|it| it.1 == held)
    })
}

impl Holdings {
    pub fn of(world: &World) -> Self {
        let (stubs, tokens) = (&world.stubs, &world.actors.tokens);
        let design = |record: &crate::lifecycle::actors::Record| {
            let at = stubs.find(record.stub)?;
            let (archetype, look) =
                (stubs.lifecycle(at).archetype, stubs.table_at(at)[LOOK][at.row()]);
            Some(Design { archetype, look, kind: record.kind, tier: record.tier })
        };
        let built = world.actors.records.iter().filter(|it| it.is_built()).filter_map(|record| {
            let held =
                HeldActor { stub: record.stub, design: design(record)?, stage: Some(record.stage) };
            Some((record.actor, held, stubs.subject_of(record.stub).user))
        });
        let pooled = world.actors.pool.iter().map(|it| {
            let design =
                Design { archetype: it.archetype, look: 0, kind: it.kind, tier: ActorTier::Simple };
            (it.actor, HeldActor { stub: Handle::NULL, design, stage: None }, 0)
        });
        let open = (0..tokens.tickets.len()).filter_map(|index| {
            let token = Token(tokens.pool.handle_at(index));
            let Subject { stub, user } =
                stubs.subject_of(tokens.open(token).filter(|it| !it.is_own)?.stub);
            let record = world.actors.record_for(stubs, token).map(|at| &world.actors.records[at]);
            let asks_for = record.filter(|record| record.stage == Stage::InFlight).and_then(design);
            Some((token.to_bits(), HeldToken { stub, asks_for }, user))
        });
        let is_end = |event: &&Event| {
            matches!(event.kind, EventKind::DisposeActor { .. } | EventKind::TokenEnded { .. })
        };
        let unreported = world.report.coming.iter().filter(is_end).copied().collect();
        let mut all =
            Self { actors: built.chain(pooled).collect(), tokens: open.collect(), unreported };
        all.actors.sort_by_key(|it| it.0);
        all.tokens.sort_by_key(|it| it.0);
        all
    }

    /// Events that end an actor or a token come first, so that its number can be reused.
    pub fn changes_to(&self, after: &Self, world: &World) -> Vec<Event> {
        let mut events: Vec<_> =
            self.unreported.iter().filter(|it| !after.unreported.contains(it)).copied().collect();
        let mut emit = |stub, user, kind| events.push(Event { stub, user, kind });
        for (token, HeldToken { stub, .. }, user) in missing_from(&self.tokens, &after.tokens) {
            let (token, status) = (Token::from_bits(token), Status::Cancelled);
            emit(stub, user, EventKind::TokenEnded { token, status, obstacle: Obstacle::None });
        }
        for (actor, HeldActor { stub, .. }, user) in missing_from(&self.actors, &after.actors) {
            emit(stub, user, EventKind::DisposeActor { actor });
        }
        for (actor, HeldActor { stub, design, stage }, user) in
            missing_from(&after.actors, &self.actors)
        {
            let (Design { archetype, look, kind, tier }, components) =
                (design, world.tier_components(design.tier));
            emit(
                stub,
                user,
                EventKind::RestoreActor { actor, components, archetype, look, kind, tier },
            );
            match stage {
                Some(Stage::Attached) => emit(stub, user, EventKind::AttachActor { actor }),
                Some(_) => {}
                None => emit(stub, user, EventKind::PoolActor { actor }),
            }
        }
        for (token, HeldToken { stub, asks_for }, user) in missing_from(&after.tokens, &self.tokens)
        {
            let token = Token::from_bits(token);
            let build = asks_for.map(|Design { archetype, look, kind, tier }| {
                let components = world.tier_components(tier);
                EventKind::BuildActor { token, components, archetype, look, kind, tier }
            });
            emit(stub, user, build.unwrap_or(EventKind::TokenRestored { token }));
        }
        events
    }
}
