//! Keeps an open-world city alive around the player.

pub mod city;
mod kind;

pub use city::City;
pub use kind::{Kind, KindSet, PerKind};
