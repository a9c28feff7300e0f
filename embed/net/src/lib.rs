//! Shows one server's city to many players. A [`Replicator`] turns the server's world into packets
//! for each client, and a [`Mirror`] turns them back into a world that the client's host uses as any
//! other. Both take and give bytes, and have no socket or clock: the transport is the game's.
//!
//! Packets are at most [`MAX_PACKET_BYTES`] long, and may be lost, doubled or reordered. Neither side
//! trusts them. They are not encrypted or signed, which is the transport's job.

mod client;
mod components;
mod course;
mod error;
mod link;
mod reliable;
mod server;
mod settings;
mod wire;

pub use client::{Claim, Connection, Mirror, MirrorStats};
pub use error::{Mismatch, NetError};
pub use link::{LinkConditions, SimulatedLink};
pub use server::{ClientId, ClientStats, Refusals, Replicator};
pub use settings::{MirrorSettings, Permissions, Rules, ServerSettings};
pub use wire::down::ClaimState;

/// No packet is longer, so none is fragmented on its way.
pub const MAX_PACKET_BYTES: usize = 1200;
/// A server refuses a client that has another.
pub const PROTOCOL_VERSION: u16 = 1;
/// The stubs that one client can own or ask for at a time.
pub const MAX_CLAIMS: usize = 8;
