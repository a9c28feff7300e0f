//! What stubs do beyond moving: behaviour, vehicle detail and demand.

pub mod behaviour;
pub(crate) mod census;
pub mod demand;
pub(crate) mod doors;
pub(crate) mod vehicles;
