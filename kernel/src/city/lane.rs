//! A host's view of baked lanes and fragments.

use super::cell::{Cell, LaneRow, Profile, Track};
use super::{FragmentId, LaneFlags, LaneId, LaneKind, RightOfWay};
use crate::KindSet;

/// A baked lane: one direction of a planned lane, at most 128 m of it.
#[derive(Clone, Copy)]
pub struct Lane<'a> {
    cell: &'a Cell,
    index: usize,
}

/// A straight piece of a lane.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[repr(C)]
pub struct Fragment {
    /// Where it starts.
    pub start: [f64; 3],
    /// Where it ends.
    pub end: [f64; 3],
    /// Its address.
    pub id: FragmentId,
}

impl<'a> Lane<'a> {
    pub(super) fn new(cell: &'a Cell, index: usize) -> Self {
        Self { cell, index }
    }

    pub(super) fn all_in(cell: &'a Cell) -> impl Iterator<Item = Self> {
        (0..cell.lanes.len()).map(move |index| Self { cell, index })
    }

    fn row(self) -> &'a LaneRow {
        &self.cell.lanes[self.index]
    }

    fn profile(self) -> &'a Profile {
        self.cell.profile(self.index)
    }

    fn tracks(self) -> &'a [Track] {
        &self.cell.fragments.track[self.row().fragments()]
    }

    /// Its address.
    pub fn id(self) -> LaneId {
        LaneId::new(self.cell.id, self.index)
    }

    /// The id of the planned lane that it is part of.
    pub fn author_id(self) -> u64 {
        self.cell.author_ids[self.index]
    }

    /// What it is for.
    pub fn kind(self) -> LaneKind {
        self.row().kind
    }

    /// Who may use it. A lane that is reserved for some modes admits no kind: see [`Self::is_for`].
    pub fn admits(self) -> KindSet {
        let is_reserved = self.tracks()[0].flags.contains(super::cell::TrackFlags::RESERVED);
        if self.row().is_admitted() && !is_reserved {
            self.kind().traveller().into()
        } else {
            KindSet::empty()
        }
    }

    /// Whether the plan lets vehicles of a mode use it.
    pub fn is_for(self, mode: crate::Mode) -> bool {
        self.profile().modes.contains(mode.into())
    }

    /// Its length along the centre line.
    pub fn length_m(self) -> f32 {
        self.row().length_m
    }

    /// Its width, which it shares with its twin.
    pub fn width_m(self) -> f32 {
        self.profile().width_m
    }

    /// Its speed limit.
    pub fn speed_limit_mps(self) -> f32 {
        self.profile().speed_limit_mps
    }

    /// The plan's multiplier of its density.
    pub fn busyness(self) -> f32 {
        self.profile().busyness
    }

    /// An index into [`City::zones`](super::City::zones).
    pub fn zone(self) -> u16 {
        self.profile().zone
    }

    /// Facts about it.
    pub fn flags(self) -> LaneFlags {
        self.profile().flags
    }

    /// The other direction of a two-way lane.
    pub fn twin(self) -> Option<LaneId> {
        self.cell.twin(self.index)
    }

    /// Whether it is the twin that runs against its plan's points.
    pub fn is_reversed(self) -> bool {
        self.row().is_reversed()
    }

    /// Its junction, or zero.
    pub fn junction(self) -> u64 {
        self.cell.junction(self.index)
    }

    /// Which of its junction's signals governs it, or zero.
    pub fn signal_group(self) -> u8 {
        self.profile().signal_group
    }

    /// Its right of way, as the plan gives it. Of a long lane that has `Stop`, only the first part has it.
    pub fn right_of_way(self) -> RightOfWay {
        self.profile().right_of_way
    }

    /// The connectors and crossings of its junction that cross it or merge with it. The first call
    /// for a cell expands that cell's lists, which allocates.
    pub fn conflicts(self) -> &'a [LaneId] {
        self.cell.conflicts.of(self.id())
    }

    /// The lanes that it leads on to. Its twin is among them only at a dead end.
    pub fn next(self) -> impl ExactSizeIterator<Item = LaneId> + use<'a> {
        self.cell.next_lanes(self.row())
    }

    /// The lane before it in its chain.
    pub fn chain_previous(self) -> Option<LaneId> {
        self.cell.chain_previous(self.index)
    }

    /// The first fragment of the lane after it in its chain.
    pub fn chain_next(self) -> Option<FragmentId> {
        self.tracks().last()?.chain_next.some()
    }

    /// Its fragments, in the order of travel.
    pub fn fragments(self) -> impl ExactSizeIterator<Item = Fragment> + use<'a> {
        self.row().fragments().zip(self.tracks()).map(move |(index, track)| Fragment {
            start: self.world_point(track, 0.0),
            end: self.world_point(track, 1.0),
            id: FragmentId::new(self.cell.id, index),
        })
    }

    /// Its centre line.
    pub fn points(self) -> impl Iterator<Item = [f64; 3]> + use<'a> {
        let start = self.fragments().take(1).map(|fragment| fragment.start);
        start.chain(self.fragments().map(|fragment| fragment.end))
    }

    fn world_point(self, track: &Track, along: f32) -> [f64; 3] {
        (self.cell.origin + track.point(along, 0.0).as_dvec3()).into()
    }
}

impl std::fmt::Debug for Lane<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:?} {:?} of {}", self.kind(), self.id(), self.author_id())
    }
}
