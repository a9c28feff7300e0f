//! The invariants checked after every frame. Each check uses only what any host can see.

pub mod badges;
pub mod budgets;
pub mod census;
pub mod ledgers;
pub mod overlaps;
pub mod pops;
pub mod slots;

use throng::{Gates, HeldBack, World};

/// After a reset or an export, a handle becomes invalid at once. But its stub's events wait until the event
/// buffer has room and any replay has ended.
pub fn may_hold_leavers(world: &World) -> bool {
    let stats = world.frame().stats();
    stats.held_back.contains(HeldBack::EVENTS) || stats.gates.contains(Gates::REPLAY)
}
