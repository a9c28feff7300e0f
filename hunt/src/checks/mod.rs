//! What must hold after every frame. Each check sees only what any host can.

pub mod budgets;
pub mod census;
pub mod ledgers;
pub mod pops;
pub mod slots;
