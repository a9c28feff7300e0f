//! Why a config, an input or a command was rejected.

use std::ops::RangeInclusive;

/// An error. The rejected call or command has changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("{field} {problem}")]
#[non_exhaustive]
pub struct Error {
    /// The field at fault, such as `observers.fov_deg`.
    pub field: &'static str,
    /// What is wrong with the field.
    pub problem: Problem,
}

/// What is wrong with a field.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[repr(C, u32)]
pub enum Problem {
    /// The value is out of range, or is NaN.
    #[error("must be from {least} to {most}")]
    OutOfRange {
        /// The minimum value allowed.
        least: f64,
        /// The maximum value allowed.
        most: f64,
    },
    /// There are more items than the config's limit.
    #[error("has more than the limit of {limit}")]
    TooMany {
        /// The limit.
        limit: u32,
    },
    /// The handle or token is null, is stale, or belongs to another world.
    #[error("is null, stale or from another world")]
    Stale,
    /// The city has nothing at that address.
    #[error("is not in this city")]
    NotInCity,
    /// A cell and a neighbouring cell were baked from different lanes.
    #[error("does not fit the cell round {:?}, which was baked from other lanes", neighbour.centre())]
    OtherBake {
        /// The neighbouring cell that is already in the world.
        neighbour: crate::city::ids::CellId,
    },
    /// The value is already in use.
    #[error("is taken")]
    Taken,
    /// A pool that the request needs is currently full.
    #[error("has no room just now")]
    Full,
    /// This call does not accept the value.
    #[error("does not apply here")]
    NotApplicable,
    /// No lane for the member's kind is near enough.
    #[error("is more than {metres} m from any lane for its kind")]
    FarFromLanes {
        /// The maximum distance to a lane.
        metres: u32,
    },
    /// The value must be greater than the previous value in its list.
    #[error("must be later than the one before")]
    OutOfOrder,
    /// The value is required.
    #[error("is missing")]
    Missing,
    /// The value is fixed for the life of a world.
    #[error("cannot change after the world is created")]
    Fixed,
    /// This CPU does not support the instruction set.
    #[error("is not supported by this CPU")]
    Unsupported,
    /// The parts of a step were called in the wrong order.
    #[error("was called out of turn")]
    OutOfTurn,
    /// The field is part of the world's internal state, and
    /// [`World::validate`](crate::World::validate) has found it corrupt.
    #[error("is corrupt: {invariant}")]
    Corrupt {
        /// The invariant that is violated. The wording is not stable.
        invariant: &'static str,
    },
    /// The allocator cannot provide the required memory.
    #[error("needs about {megabytes} MB more memory, and this process cannot have that much")]
    OutOfMemory {
        /// The amount of memory required.
        megabytes: u32,
    },
}

impl Error {
    pub(crate) const fn new(field: &'static str, problem: Problem) -> Self {
        Self { field, problem }
    }
}

pub(crate) fn require(holds: bool, field: &'static str, problem: Problem) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::new(field, problem)) }
}

/// Checks an invariant of a part of the world's state.
#[inline]
pub(crate) fn ensure(
    holds: bool,
    part: &'static str,
    invariant: &'static str,
) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(corrupt(part, invariant)) }
}

pub(crate) const fn corrupt(part: &'static str, invariant: &'static str) -> Error {
    Error::new(part, Problem::Corrupt { invariant })
}

/// Checks that every value is in a range. NaN always fails.
pub(crate) fn in_range<T: Into<f64>>(
    field: &'static str,
    values: impl IntoIterator<Item = T>,
    range: RangeInclusive<f64>,
) -> Result<(), Error> {
    let holds = values.into_iter().all(|value| range.contains(&value.into()));
    require(holds, field, Problem::OutOfRange { least: *range.start(), most: *range.end() })
}

pub(crate) fn at_most(field: &'static str, count: usize, limit: u32) -> Result<(), Error> {
    require(count <= limit as usize, field, Problem::TooMany { limit })
}

/// Checks a position from the host. It may lie far outside the city.
pub(crate) fn position(field: &'static str, point: [f64; 3]) -> Result<(), Error> {
    in_range(field, point, -1.0e6..=1.0e6)
}
