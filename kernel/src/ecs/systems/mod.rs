//! Components, queries and system parameters. [`crate::systems`] exports the public items.

pub(crate) mod bundle;
pub(crate) mod changes;
pub(crate) mod component;
pub(crate) mod effects;
pub(crate) mod facade;
pub(crate) mod fetch;
pub(crate) mod function;
pub(crate) mod mail;
#[cfg(doctest)]
mod mistakes;
pub(crate) mod params;
pub(crate) mod presence;
pub(crate) mod query;
pub(crate) mod reflect;
pub(crate) mod refusal;
pub(crate) mod registry;
pub(crate) mod runtime;
pub(crate) mod saved;
pub(crate) mod tables;
pub(crate) mod tags;

pub(crate) use bundle::Bundle;
pub(crate) use component::{Component, ComponentInfo, Field, Plain, Scalar};
pub(crate) use facade::Facade;
pub(crate) use function::{IntoSystem, SystemOptions};
pub(crate) use params::shared::Time;
pub(crate) use query::{Query, QueryData};
pub(crate) use reflect::{Inspected, Value};
pub(crate) use refusal::{Fault, Refusal};
pub(crate) use saved::{LoadError, Loaded};
pub(crate) use tags::{Person, Phases, Prototype, Vehicle};
pub(crate) use throng_derive::Component;
