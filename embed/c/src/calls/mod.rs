//! The exported functions. The generator reads these files, and a call whose
//! first argument is an object becomes that object's method in C++, C# and JavaScript.

mod batch;
mod behaviour;
mod city;
mod classes;
mod components;
mod explain;
mod facade;
mod hooks;
mod inspector;
mod lending;
pub(crate) mod library;
mod map;
mod mirror;
mod persist;
mod places;
mod queries;
mod reflection;
mod replay;
mod replicator;
mod scene;
mod sources;
mod staging;
pub(crate) mod step;
pub(crate) mod types;
pub(crate) mod world;
