//! Runs a server and its clients in one process, over seeded simulated links, and checks what each client
//! shows. Every function panics on failure, as a test would.

#![allow(missing_docs, reason = "it serves only this crate's tests and program")]

mod judge;
mod rig;

pub use judge::{Judge, Spread};
pub use rig::{Player, Rig, Times, link, open_scene, town};
