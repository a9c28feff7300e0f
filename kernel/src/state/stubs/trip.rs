//! A person's path across a walk area. These are stored only in a world that has walk areas.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use crate::city::LaneId;
use crate::state::validate::MAX_POSITION_M;

/// The number of corners stored. A longer path is searched again when these run out.
pub(crate) const MAX_CORNERS: usize = 8;

/// Special values of `Walker::corner`: the person has no trip, or has lost its trip's path.
pub(crate) const NO_TRIP: u16 = u16::MAX;
pub(crate) const OFF_COURSE: u16 = u16::MAX - 1;

/// Points are relative to the area's origin. A trip is valid only while its pedestrian is on that
/// area.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Trip {
    pub corners: [[f32; 3]; MAX_CORNERS],
    pub goal: [f32; 3],
    /// Zero for a pause, which lasts until the tick `until`.
    pub corner_count: u32,
    pub until: u32,
    /// A hash of the pedestrian's intent when the trip was planned.
    pub purpose: u32,
    /// The lane that it leaves the area by, which starts at the goal, or none.
    pub exit: LaneId,
}

throng_layouts::persist_pod!(Trip);

impl Trip {
    pub fn corner(&self, index: u16) -> Option<Vec3> {
        self.corners[..self.corner_count as usize].get(usize::from(index)).map(|&it| it.into())
    }

    pub fn is_in_range(&self) -> bool {
        let mut coordinates = self.corners.as_flattened().iter().chain(&self.goal);
        self.corner_count as usize <= MAX_CORNERS
            && coordinates.all(|it| it.abs() <= MAX_POSITION_M)
    }
}
