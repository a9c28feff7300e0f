//! The foundation of every other layer: the public data types, the settings, time, randomness and
//! the dispatcher.

pub(crate) mod api;
pub(crate) mod classes;
pub(crate) mod clock;
pub(crate) mod config;
pub(crate) mod dispatch;
pub(crate) mod error;
pub(crate) mod fade;
pub(crate) mod kind;
pub(crate) mod phase;
pub(crate) mod random;
pub(crate) mod timers;
