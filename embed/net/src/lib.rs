//! Replicates one server's city to many players. A [`Replicator`] turns the server's world into packets for
//! each client. A [`Mirror`] applies them to a client's world, which the client's host uses like any other.
//! Both work on bytes and have no socket or clock: the game provides the transport.
//!
//! Packets are at most [`MAX_PACKET_BYTES`] long, and may be lost, duplicated or reordered. Both sides validate
//! every packet. Packets are not encrypted or signed: that is the transport's job.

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

/// The maximum packet size, chosen so that packets are not fragmented.
pub const MAX_PACKET_BYTES: usize = 1200;
/// The protocol's version. A server rejects a client with a different version.
pub const PROTOCOL_VERSION: u16 = 1;
/// The maximum number of stubs that one client can own or request at a time.
pub const MAX_CLAIMS: usize = 8;
