//! Routes over the lane graph, for stubs with somewhere to go.

use std::hash::Hasher;

use crate::city::LaneId;
use crate::{City, Config, Handle};

#[derive(Debug, Default)]
pub(crate) struct Routes {}

impl Routes {
    pub fn reserve(&mut self, _: &Config, _: &City) {}

    /// The lane that comes after `lane` on a stub's route, if it has one and that is on it.
    #[inline]
    pub fn after(&self, _stub: Handle, _lane: LaneId) -> Option<LaneId> {
        None
    }

    pub fn hash_into(&self, _: &mut impl Hasher) {}

    pub fn memory_bytes(&self) -> usize {
        0
    }
}
