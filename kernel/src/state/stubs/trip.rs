//! A person's way over a walk area. Only a world that has such areas keeps these.

use bytemuck::{Pod, Zeroable};
use glam::Vec3;

use crate::city::LaneId;
use crate::state::validate::MAX_POSITION_M;

/// The corners that are kept of a way. A longer one is searched again when these run out.
pub(crate) const MAX_CORNERS: usize = 8;

/// Values of `Walker::corner` that are no corner: it has no trip, or has lost the way of the one that it has.
pub(crate) const NO_TRIP: u16 = u16::MAX;
pub(crate) const OFF_COURSE: u16 = u16::MAX - 1;

/// Points are relative to the area's origin. It means something only while its walker is on that area.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Trip {
    pub corners: [[f32; 3]; MAX_CORNERS],
    pub goal: [f32; 3],
    /// Zero for a pause, which lasts until the tick `until`.
    pub corner_count: u32,
    pub until: u32,
    /// A hash of what the walker wanted when this was planned.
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
