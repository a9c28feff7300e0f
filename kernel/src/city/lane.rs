//! A host's view of baked lanes and fragments.

use super::cell::{Cell, LaneRow, Profile, Track};
use super::{FragmentId, LaneFlags, LaneId, LaneKind, RightOfWay};
use crate::KindSet;

/// A baked lane: one direction of up to 128 m of a planned lane.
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
    /// The start point.
    pub start: [f64; 3],
    /// The end point.
    pub end: [f64; 3],
    /// The fragment's address.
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

    /// The lane's address.
    pub fn id(self) -> LaneId {
        LaneId::new(self.cell.id, self.index)
    }

    /// The id of the planned lane that this lane is part of.
    pub fn author_id(self) -> u64 {
        self.cell.author_ids[self.index]
    }

    /// What the lane is for.
    pub fn kind(self) -> LaneKind {
        self.row().kind
    }

    /// The kinds that may use the lane. It is empty for a lane that is reserved for certain modes:
    /// see [`Self::is_for`].
    pub fn admits(self) -> KindSet {
        let is_reserved = self.tracks()[0].flags.contains(super::cell::TrackFlags::RESERVED);
        if self.row().is_admitted() && !is_reserved {
            self.kind().traveller().into()
        } else {
            KindSet::empty()
        }
    }

    /// Whether the plan lets vehicles of a mode use the lane.
    pub fn is_for(self, mode: crate::Mode) -> bool {
        self.profile().modes.contains(mode.into())
    }

    /// The length along the centre line.
    pub fn length_m(self) -> f32 {
        self.row().length_m
    }

    /// The width, which the lane shares with its twin.
    pub fn width_m(self) -> f32 {
        self.profile().width_m
    }

    /// The speed limit.
    pub fn speed_limit_mps(self) -> f32 {
        self.profile().speed_limit_mps
    }

    /// The plan's multiplier on the lane's density.
    pub fn busyness(self) -> f32 {
        self.profile().busyness
    }

    /// An index into [`City::zones`](super::City::zones).
    pub fn zone(self) -> u16 {
        self.profile().zone
    }

    /// Properties of the lane.
    pub fn flags(self) -> LaneFlags {
        self.profile().flags
    }

    /// The other direction of a two-way lane.
    pub fn twin(self) -> Option<LaneId> {
        self.cell.twin(self.index)
    }

    /// Whether the lane is the twin that runs against the order of its planned points.
    pub fn is_reversed(self) -> bool {
        self.row().is_reversed()
    }

    /// The lane's junction, or zero.
    pub fn junction(self) -> u64 {
        self.cell.junction(self.index)
    }

    /// Which of the junction's signals controls the lane, or zero.
    pub fn signal_group(self) -> u8 {
        self.profile().signal_group
    }

    /// The right of way from the plan. If a long lane has `Stop`, only its first baked lane keeps
    /// that.
    pub fn right_of_way(self) -> RightOfWay {
        self.profile().right_of_way
    }

    /// The connectors and crossings of the same junction that cross this lane or merge with it. The
    /// first call for a cell expands that cell's lists, which allocates.
    pub fn conflicts(self) -> &'a [LaneId] {
        self.cell.conflicts.of(self.id())
    }

    /// The lanes that this lane leads to. They include its twin only at a dead end.
    pub fn next(self) -> impl ExactSizeIterator<Item = LaneId> + use<'a> {
        self.cell.next_lanes(self.row())
    }

    /// The previous lane in the chain.
    pub fn chain_previous(self) -> Option<LaneId> {
        self.cell.chain_previous(self.index)
    }

    /// The first fragment of the next lane in the chain.
    pub fn chain_next(self) -> Option<FragmentId> {
        self.tracks().last()?.chain_next.some()
    }

    /// The lane's fragments, in the order of travel.
    pub fn fragments(self) -> impl ExactSizeIterator<Item = Fragment> + use<'a> {
        self.row().fragments().zip(self.tracks()).map(move |(index, track)| Fragment {
            start: self.world_point(track, 0.0),
            end: self.world_point(track, 1.0),
            id: FragmentId::new(self.cell.id, index),
        })
    }

    /// The points of the centre line.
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
