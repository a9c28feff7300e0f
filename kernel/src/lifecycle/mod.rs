//! Which members exist, and in which tier: observing, ranking, actors, retiring and spawning.

pub(crate) mod actors;
pub(crate) mod company;
pub(crate) mod observe;
pub(crate) mod rank;
pub(crate) mod retire;
pub(crate) mod score;
pub(crate) mod shelf;
pub(crate) mod spawn;
pub(crate) mod validate;
