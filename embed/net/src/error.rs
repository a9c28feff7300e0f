//! Errors for rejected calls and packets.

use std::ops::RangeInclusive;

/// A rejected call or packet. It has changed nothing except the rejection counters.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum NetError {
    /// The bytes are not a packet of this protocol, or contain a value that is out of range.
    #[error("the packet is malformed")]
    Malformed,
    /// The client sends packets, or joins, at a higher rate than a mirror ever does.
    #[error("the client sends too much")]
    Flood,
    /// The packet belongs to no session on the server. The server tells the mirror to join again.
    #[error("the client has not joined")]
    NotJoined,
    /// The client and the server are incompatible.
    #[error("the client and the server have {0}")]
    Mismatch(Mismatch),
    /// No connected client has this id.
    #[error("the client is not connected")]
    UnknownClient,
    /// The server already has [`ServerSettings::clients`](crate::ServerSettings::clients) clients.
    #[error("the server has its limit of {0} clients")]
    Full(u32),
    /// A setting is out of range, or is not a number.
    #[error("{field} must be from {min} to {max}")]
    OutOfRange {
        /// The name of the setting.
        field: &'static str,
        /// The minimum value allowed.
        min: f64,
        /// The maximum value allowed.
        max: f64,
    },
    /// A component cannot be replicated.
    #[error("the component `{name}` {problem}")]
    Component {
        /// The component's name.
        name: String,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// The world is not the one that the mirror or the replicator was created with.
    #[error("the world is not the one that this was made with")]
    OtherWorld,
    /// The world rejected the call or its input.
    #[error(transparent)]
    World(#[from] throng::Error),
}

/// A difference that makes a client and a server incompatible.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Mismatch {
    /// They have a different [`PROTOCOL_VERSION`](crate::PROTOCOL_VERSION).
    #[error("different versions of the protocol: {client} and {server}")]
    Version {
        /// The client's version.
        client: u16,
        /// The server's version.
        server: u16,
    },
    /// Their cities have different lanes, zones or lines.
    #[error("different cities")]
    City,
    /// They have different vehicle classes.
    #[error("different vehicle classes")]
    Classes,
    /// They have a different [`Config::buildings`](throng::Config::buildings).
    #[error("different settings of `buildings`")]
    Buildings,
    /// Their declared components differ in names, order or fields.
    #[error("different replicated components")]
    Components,
}

pub(crate) fn in_range(
    field: &'static str,
    value: impl Into<f64>,
    range: RangeInclusive<f64>,
) -> Result<(), NetError> {
    let (min, max) = (*range.start(), *range.end());
    range.contains(&value.into()).then_some(()).ok_or(NetError::OutOfRange { field, min, max })
}
