//! How stubs and dots move: walking, driving, junctions, routes, and stubs that the host moves.

pub(crate) mod against;
pub(crate) mod driving;
pub(crate) mod hosted;
pub(crate) mod junctions;
pub(crate) mod manoeuvre;
pub(crate) mod motion;
pub(crate) mod oncoming;
pub(crate) mod open_ground;
pub(crate) mod outline;
pub(crate) mod place;
pub(crate) mod routes;
pub(crate) mod sections;
pub(crate) mod slide;
pub(crate) mod walking;

use crate::Kind;
use crate::city::FragmentId;
use crate::state::Context;
use crate::state::junctions::Junctions;
use crate::state::ledger::Streets;
use crate::state::stubs::Stubs;
use crate::state::stubs::tiles::Slot;

/// Maximum number of buses whose arrival at a stop is recorded in one step.
pub(crate) const MAX_HALTS: usize = 256;

/// The state needed to put a stub on a lane or take it off.
pub(crate) struct Traffic<'a> {
    pub streets: &'a mut Streets,
    pub stubs: &'a mut Stubs,
    pub junctions: &'a mut Junctions,
}

/// A read-only [`Traffic`].
#[derive(Clone, Copy)]
pub(crate) struct TrafficView<'a> {
    pub streets: &'a Streets,
    pub stubs: &'a Stubs,
    pub junctions: &'a Junctions,
}

/// A read-only view of the streets, with all stubs at their positions at `time`.
#[derive(Clone, Copy)]
pub(crate) struct Lookout<'a> {
    pub context: &'a Context,
    pub streets: &'a Streets,
    pub stubs: &'a Stubs,
    pub junctions: &'a Junctions,
    pub time: u32,
}

impl<'a> TrafficView<'a> {
    #[inline]
    pub fn now(self, context: &'a Context) -> Lookout<'a> {
        let Self { streets, stubs, junctions } = self;
        Lookout { context, streets, stubs, junctions, time: context.clock.now() }
    }
}

impl Traffic<'_> {
    #[inline]
    pub fn at<'a>(&'a self, context: &'a Context, time: u32) -> Lookout<'a> {
        Lookout { time, ..self.view().now(context) }
    }

    #[inline]
    pub fn view(&self) -> TrafficView<'_> {
        TrafficView { streets: self.streets, stubs: self.stubs, junctions: self.junctions }
    }

    /// Reborrows the parts for a shorter lifetime.
    #[inline]
    pub fn reborrow(&mut self) -> Traffic<'_> {
        Traffic { streets: self.streets, stubs: self.stubs, junctions: self.junctions }
    }
}

/// Moves a stub's ledger entry to the fragment that its update reached. If that fragment is in another tile, adds
/// the stub to `migrants`.
#[inline]
fn recount(
    context: &Context,
    Traffic { streets, stubs, .. }: &mut Traffic,
    (kind, slot): (Kind, Slot),
    next: FragmentId,
    migrants: &mut Vec<u32>,
) {
    let (tiles, block, row) = (&mut stubs.tiles[kind], slot.block(), slot.row());
    let last = std::mem::replace(&mut tiles.statuses[block].fragment[row], next);
    let (member, is_retired) =
        (tiles.courses[block].member[row], tiles.courses[block].fade[row].is_out());
    if next.cell() != tiles.headers[block].id {
        migrants.push(member);
    }
    debug_assert_eq!(is_retired, stubs.lifecycle(stubs.store.location(member)).retired().is_some());
    if last != next && !is_retired {
        streets.leave(context.city.cell_index(last.cell()), last, kind);
        streets.enter(context.city.cell_index(next.cell()), next, kind);
    }
}
