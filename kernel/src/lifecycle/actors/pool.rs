//! The reuse pool: released actors that the host keeps hidden, in case the same archetype is needed
//! soon.

use throng_derive::Persist;

use super::Actors;
use crate::base::clock::ticks;
use crate::lifecycle::spawn::catalogue::Catalogue;
use crate::state::Context;
use crate::state::report::{Report, Subject};
use crate::{EventKind, Kind};

#[derive(Clone, Copy, Debug, Persist)]
pub(crate) struct Pooled {
    pub actor: u64,
    /// In ticks on the host's clock.
    pub until: u64,
    pub archetype: u16,
    pub kind: Kind,
}

impl Actors {
    /// Pools a released actor if there is room, and returns the event that tells the host what to
    /// do.
    pub(super) fn pool_or_dispose(
        &mut self,
        context: &Context,
        actor: u64,
        type_of: Option<(Kind, u16)>,
    ) -> EventKind {
        let policy = &context.config.actors;
        let Some((kind, archetype)) = type_of.filter(|_| self.pool.len() < policy.pool as usize)
        else {
            return EventKind::DisposeActor { actor };
        };
        let until = context.clock.host_elapsed + u64::from(ticks(policy.pool_seconds));
        self.pool.push(Pooled { actor, until, archetype, kind });
        EventKind::PoolActor { actor }
    }

    /// Takes out the actor of an archetype that has waited longest.
    pub(super) fn take_pooled(&mut self, kind: Kind, archetype: u16) -> Option<u64> {
        let place = self.pool.iter().position(|it| (it.kind, it.archetype) == (kind, archetype))?;
        Some(self.pool.remove(place).actor)
    }

    /// Disposes of pooled actors that have expired, whose archetype is no longer loaded, or that
    /// exceed the pool's size.
    pub fn tend_pool(&mut self, context: &Context, catalogue: &Catalogue, report: &mut Report) {
        let mut excess = self.pool.len().saturating_sub(context.config.actors.pool as usize);
        self.pool.retain(|&Pooled { actor, until, archetype, .. }| {
            let is_over = context.clock.host_elapsed >= until || !catalogue.is_loaded(archetype);
            let goes = (is_over || excess > 0) && report.has_room(1);
            if goes {
                excess = excess.saturating_sub(1);
                report.emit(Subject::default(), EventKind::DisposeActor { actor });
            }
            !goes
        });
    }
}
