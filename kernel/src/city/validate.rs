//! Validation of untrusted addresses.

use super::{City, FragmentId, LaneId};
use crate::Kind;

impl City {
    /// The kind of member that travels on a fragment, if the city has the fragment.
    pub(crate) fn traveller_on(&self, id: FragmentId) -> Option<Kind> {
        let cell = &self.cells[self.find_cell(id.cell())?];
        Kind::ON_LANES.into_iter().find(|&kind| cell.fragments_of(kind).contains(&id.index()))
    }

    pub(crate) fn has_lane_for(&self, kind: Kind, id: LaneId) -> bool {
        self.find_cell(id.cell())
            .is_some_and(|cell| self.cells[cell].lanes_of(kind).contains(&id.index()))
    }

    /// Like [`Self::has_lane_for`], but also true if the city is streamed and does not have the
    /// lane's cell.
    pub(crate) fn may_have_lane_for(&self, kind: Kind, id: LaneId) -> bool {
        self.has_lane_for(kind, id) || (self.is_streamed() && self.find_cell(id.cell()).is_none())
    }

    /// Whether a lane can be looked up: either the city has it, or the city is streamed and does
    /// not have its cell.
    pub(crate) fn can_look_up(&self, id: LaneId) -> bool {
        self.lane(id).is_some() || (self.is_streamed() && self.find_cell(id.cell()).is_none())
    }
}
