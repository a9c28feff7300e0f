//! How stubs and dots move: walking, driving, junctions, routes, and stubs that the host moves.

pub(crate) mod driving;
pub(crate) mod hosted;
pub(crate) mod junctions;
pub(crate) mod motion;
pub(crate) mod place;
pub(crate) mod routes;
pub(crate) mod slide;
pub(crate) mod walking;

use crate::state::ledger::Streets;
use crate::state::stubs::Stubs;
use junctions::Junctions;

/// The buses that can begin a halt in one step and be noticed.
pub(crate) const MOST_HALTS: usize = 256;

/// What it takes to put a stub on a lane, or to take it off.
pub(crate) struct Traffic<'a> {
    pub streets: &'a mut Streets,
    pub stubs: &'a mut Stubs,
    pub junctions: &'a mut Junctions,
}

/// The same parts, to read only.
#[derive(Clone, Copy)]
pub(crate) struct TrafficView<'a> {
    pub streets: &'a Streets,
    pub stubs: &'a Stubs,
    pub junctions: &'a Junctions,
}

impl Traffic<'_> {
    #[inline]
    pub fn view(&self) -> TrafficView<'_> {
        TrafficView { streets: self.streets, stubs: self.stubs, junctions: self.junctions }
    }

    /// Lends the parts on for a shorter time.
    #[inline]
    pub fn reborrow(&mut self) -> Traffic<'_> {
        Traffic { streets: self.streets, stubs: self.stubs, junctions: self.junctions }
    }
}
