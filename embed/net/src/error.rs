//! Why a call or a packet was refused.

use std::ops::RangeInclusive;

/// A refusal. What was refused has changed nothing, but for the counts of refusals.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum NetError {
    /// The bytes are no packet of this protocol, or hold a value that is out of range.
    #[error("the packet is malformed")]
    Malformed,
    /// The client sends more packets, or joins more often, than any mirror does.
    #[error("the client sends too much")]
    Flood,
    /// The packet belongs to no session that the server has. The mirror is told to join again.
    #[error("the client has not joined")]
    NotJoined,
    /// The two ends cannot work together.
    #[error("the client and the server have {0}")]
    Mismatch(Mismatch),
    /// The id names no client that is connected.
    #[error("the client is not connected")]
    UnknownClient,
    /// There are as many clients as [`ServerSettings::clients`](crate::ServerSettings::clients).
    #[error("the server has its limit of {0} clients")]
    Full(u32),
    /// A setting is out of range, or is not a number.
    #[error("{field} must be from {min} to {max}")]
    OutOfRange {
        /// The setting.
        field: &'static str,
        /// The least value allowed.
        min: f64,
        /// The greatest value allowed.
        max: f64,
    },
    /// A component cannot be replicated.
    #[error("the component `{name}` {problem}")]
    Component {
        /// Its name.
        name: String,
        /// What is wrong with it.
        problem: &'static str,
    },
    /// The world is not the one that the mirror or the replicator was made with.
    #[error("the world is not the one that this was made with")]
    OtherWorld,
    /// The world has refused the call or its input.
    #[error(transparent)]
    World(#[from] throng::Error),
}

/// What a client and a server disagree on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Mismatch {
    /// Their [`PROTOCOL_VERSION`](crate::PROTOCOL_VERSION).
    #[error("different versions of the protocol: {client} and {server}")]
    Version {
        /// The client's.
        client: u16,
        /// The server's.
        server: u16,
    },
    /// Their lanes, zones or lines.
    #[error("different cities")]
    City,
    /// Their vehicle classes.
    #[error("different vehicle classes")]
    Classes,
    /// Their [`Config::buildings`](throng::Config::buildings).
    #[error("different settings of `buildings`")]
    Buildings,
    /// The components that they have declared, their order or their fields.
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
