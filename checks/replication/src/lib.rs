//! A server and its clients in one process, behind seeded links, and a judge of what each client shows.
//! Every call panics on a failure, as a test would.

#![allow(missing_docs, reason = "it serves only this crate's tests and program")]

mod judge;
mod rig;

pub use judge::{Judge, Spread};
pub use rig::{Player, Rig, Times, link, open_scene, town};
