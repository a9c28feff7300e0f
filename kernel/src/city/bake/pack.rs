//! Packs pieces into their cells, in coordinates relative to each.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use glam::{IVec3, Vec3};

use super::chains::{Chains, NONE};
use super::graph::{Graph, Lists, planned, straightness};
use super::pieces::{Piece, Pieces, metres};
use super::{BakeError, parallel};
use crate::Kind;
use crate::base::classes::Modes;
use crate::city::cell::{
    Cell, Fragments, LaneRow, Link, Profile, RowFlags, Track, TrackFlags, UNITS_PER_M, to_metres,
};
use crate::city::ids::INDEX_MASK;
use crate::city::intern::Interner;
use crate::city::record::{Head, join};
use crate::city::{
    CellId, CityPlan, FragmentId, LaneFlags, LaneKind, LanePlan, RightOfWay, WorkPoint,
};

/// The highest speed that a dot's record can store.
const TOP_SPEED_MPS: f32 = 40.0;
/// At a lower speed, a dot's timer could not span a fragment.
const MIN_SPEED_MPS: f32 = 1.0;
/// The minimum speed in a turn, so that dots one headway apart stay a car's length apart.
const MIN_TURN_SPEED_MPS: f32 = 4.0;
/// The sideways acceleration that drivers accept in a turn.
const TURN_ACCELERATION_MPS2: f32 = 3.0;
/// How much more likely a stub is to go straight on than to turn: at a crossroads, four in five go
/// straight on. More turning would make stubs slower than dots, so they would bunch at the border
/// between the two tiers.
const STRAIGHT_ON_PREFERENCE: f32 = 8.0;
/// A pedestrian that turns from one crossing into the next has to wait on the road, so few
/// wandering pedestrians do that.
const SECOND_CROSSING_SHARE: f32 = 0.02;
/// Few drivers make a U-turn where they could go on. A U-turn is a turn whose cosine is below
/// `U_TURN_COSINE`.
const U_TURN_SHARE: f32 = 0.02;
const U_TURN_COSINE: f32 = -0.85;
const MAX_HEIGHT_SPAN_M: f64 = 500.0;

pub(super) struct Parts<'a> {
    pub plan: &'a CityPlan,
    pub pieces: &'a Pieces,
    pub graph: &'a Graph,
    pub chains: &'a Chains,
    pub conflicts: &'a Lists,
}

pub(super) fn cells(parts: &Parts) -> Result<Vec<Cell>, BakeError> {
    let cell_of = |index: u32| parts.piece(index).id.cell();
    let mut contents: BTreeMap<CellId, (&[u32], Vec<WorkPoint>)> = BTreeMap::new();
    for members in parts.pieces.by_id.chunk_by(|&a, &b| cell_of(a) == cell_of(b)) {
        contents.entry(cell_of(members[0])).or_default().0 = members;
    }
    let spots = parts.plan.spots.iter().map(super::spots::work_point);
    for point in parts.plan.work_points.iter().copied().chain(spots) {
        contents.entry(CellId::at(point.position[0], point.position[1])).or_default().1.push(point);
    }
    let contents: Vec<_> = contents.into_iter().collect();
    let cells = parallel::map_with(&contents, |space, (id, (members, points))| {
        parts.cell(*id, members, points.clone(), space)
    });
    let mut packed = Vec::with_capacity(cells.len());
    for cell in cells {
        packed.push(cell?);
    }
    Ok(packed)
}

/// Scratch space for one cell.
#[derive(Default)]
struct Space {
    head: Head,
    words: Vec<u16>,
    profiles: Interner<[u32; 6], Profile>,
    junctions: Interner<u64, u64>,
}

impl Parts<'_> {
    fn piece(&self, index: u32) -> &Piece {
        &self.pieces.list[index as usize]
    }

    fn cell(
        &self,
        id: CellId,
        members: &[u32],
        work_points: Vec<WorkPoint>,
        space: &mut Space,
    ) -> Result<Cell, BakeError> {
        let fault = |problem| Err(BakeError::Cell { centre: id.centre(), problem });
        let points =
            || members.iter().flat_map(|&index| self.pieces.planned_points(self.piece(index)));
        let heights = || points().map(|&point| metres(point).z);
        let (lowest, highest) =
            (heights().reduce(f64::min).unwrap_or(0.0), heights().reduce(f64::max).unwrap_or(0.0));
        if highest - lowest > MAX_HEIGHT_SPAN_M {
            return fault("spans more than 500 m of height");
        }
        if work_points.len() > INDEX_MASK as usize {
            return fault("has more than 16,383 work points");
        }
        let fragments = points().count() - members.len();
        let mut cell = Cell {
            id,
            origin: id.origin().extend(lowest.midpoint(highest).round()),
            low: Vec3::splat(if members.is_empty() { 0.0 } else { f32::MAX }),
            high: Vec3::splat(if members.is_empty() { 0.0 } else { f32::MIN }),
            fragments: Fragments {
                track: Vec::with_capacity(fragments),
                profile: Vec::with_capacity(fragments),
            },
            lanes: Vec::with_capacity(members.len()),
            author_ids: Vec::with_capacity(members.len()),
            work_points,
            ..Cell::default()
        };
        space.words.clear();
        for &index in members {
            self.add_lane(&mut cell, index, space);
        }
        cell.words = space.words.clone();
        (cell.profiles, cell.junctions) = (space.profiles.take(), space.junctions.take());
        cell.zone = main_zone(&cell);
        cell.conflicts.shrink_to_fit();
        Ok(cell)
    }

    fn add_lane(&self, cell: &mut Cell, index: u32, space: &mut Space) {
        let piece = self.piece(index);
        let lane = planned(self.plan, piece);
        let walked = lane.kind.traveller() == Kind::Person;
        let id_of = |&index: &u32| self.piece(index).id;
        let next = self.graph.next.of(index as usize);
        let previous = if walked { &[] } else { self.graph.previous.of(index as usize) };

        let mut flags = RowFlags::empty();
        flags.set(RowFlags::ADMITTED, !piece.admits.is_empty());
        flags.set(RowFlags::TWO_WAY, lane.two_way);
        flags.set(RowFlags::REVERSED, piece.reversed);
        flags.set(RowFlags::ROUNDABOUT, lane.flags.contains(LaneFlags::ROUNDABOUT));
        let speed_cmps = (self.speed_mps(index, lane) * 100.0) as u16;
        let mut row = LaneRow {
            length_m: self.add_fragments(cell, index, speed_cmps),
            speed_mps: f32::from(speed_cmps) * 0.01,
            first_fragment: piece.first_fragment,
            fragment_count: piece.points.len() as u16 - 1,
            rule: cell.lanes.len() as u16,
            ..LaneRow::new(lane.kind, flags)
        };
        let head = &mut space.head;
        head.next.clear();
        head.next.extend(
            next.iter().map(|to| Link { lane: id_of(to), weight: self.link_weight(index, *to) }),
        );
        head.previous.clear();
        head.previous.extend(previous.iter().map(id_of));
        head.chain_previous =
            Some(&self.chains.previous[index as usize]).filter(|&&it| it != NONE).map(id_of);
        head.junction =
            (lane.junction != 0).then(|| space.junctions.intern(lane.junction, lane.junction));
        head.write(cell.id, &mut row, &mut space.words);
        cell.lanes.push(row);

        let goes_on = |&before: &u32| std::ptr::eq(planned(self.plan, self.piece(before)), lane);
        let right_of_way = match lane.right_of_way {
            // A long lane is baked as several lanes, but has only one stop line.
            RightOfWay::Stop if previous.iter().any(goes_on) => RightOfWay::GiveWay,
            planned => planned,
        };
        let profile = add_profile(lane, right_of_way, &mut space.profiles);
        cell.fragments.profile.resize(cell.fragments.track.len(), profile);
        cell.author_ids.push(lane.id);
        cell.conflicts.push(piece.id, self.conflicts.of(index as usize).iter().map(id_of));
        if walked {
            cell.first_vehicle_lane = cell.lanes.len() as u16;
            cell.first_vehicle_fragment = cell.fragments.track.len() as u16;
        }
    }

    fn link_weight(&self, from: u32, via: u32) -> f32 {
        let to = self.graph.beyond_connector(via);
        let cosine = straightness(self.pieces, from, to);
        let ahead = cosine.max(0.0);
        // Never zero: if there is no other lane, a stub takes a lane with zero busyness instead of
        // stopping.
        let busyness = self.piece(to).busyness.max(1.0e-4);
        let crosses = |index| self.piece(index).kind == LaneKind::Crossing;
        let share = match self.piece(from).kind.traveller() {
            Kind::Person if crosses(from) && crosses(to) && ahead < 0.5 => SECOND_CROSSING_SHARE,
            Kind::Vehicle if cosine < U_TURN_COSINE => U_TURN_SHARE,
            _ => 1.0,
        };
        share * busyness * (1.0 + (STRAIGHT_ON_PREFERENCE - 1.0) * ahead * ahead)
    }

    /// The speed of vehicles on a piece: its speed limit, or less in a junction's turn.
    fn speed_mps(&self, index: u32, lane: &LanePlan) -> f32 {
        let limit = lane.speed_limit_mps.clamp(MIN_SPEED_MPS, TOP_SPEED_MPS);
        let (previous, next) =
            (self.graph.previous.of(index as usize), self.graph.next.of(index as usize));
        let (LaneKind::Connector, Some(&from), Some(&to)) =
            (lane.kind, previous.first(), next.first())
        else {
            return limit;
        };
        let turn = libm::acosf(straightness(self.pieces, from, to).clamp(-1.0, 1.0)).max(1.0e-3);
        let length_m: f64 = self.pieces.fragments(self.piece(index)).map(span_m).sum();
        let radius_m = length_m as f32 / turn;
        (TURN_ACCELERATION_MPS2 * radius_m).sqrt().max(MIN_TURN_SPEED_MPS).min(limit)
    }

    /// Adds a piece's fragments to its cell, and returns their total length.
    fn add_fragments(&self, cell: &mut Cell, index: u32, speed_cmps: u16) -> f32 {
        let piece = self.piece(index);
        let lane = planned(self.plan, piece);
        let origin = (cell.origin * f64::from(UNITS_PER_M)).as_ivec3();
        let mut flags = TrackFlags::FIRST;
        let is_general = !lane.is_reserved();
        flags.set(TrackFlags::RESERVED, !is_general);
        flags.set(
            TrackFlags::SPAWNABLE,
            is_populated(lane) && is_general && lane.kind != LaneKind::Crossing,
        );
        flags.set(
            if self.plan.keep_left { TrackFlags::LEFT_HALF } else { TrackFlags::RIGHT_HALF },
            lane.two_way,
        );

        let mut lane_offset_m = 0.0;
        for (ends, number) in self.pieces.fragments(piece).zip(1..) {
            let [start, end] =
                ends.map(|point| (point - origin).to_array().map(|units| units as i16));
            let (span, length_m) = (ends[1] - ends[0], span_m(ends) as f32);
            let turns = libm::atan2(span.y.into(), span.x.into()) / TAU;
            flags.set(TrackFlags::LAST, number == piece.points.len() - 1);
            let chain_next = match self.chains.next[index as usize] {
                _ if !flags.contains(TrackFlags::LAST) => {
                    FragmentId::new(cell.id, cell.fragments.track.len() + 1)
                }
                NONE => FragmentId::NONE,
                next => FragmentId::new(
                    self.piece(next).id.cell(),
                    self.piece(next).first_fragment.into(),
                ),
            };
            let track = Track {
                start,
                end,
                length_m,
                lane_offset_m,
                chain_next,
                lane: piece.id.index() as u16,
                heading: (turns * 65_536.0).round() as i32 as u16,
                speed_cmps,
                width_dm: (lane.width_m * own_share(lane) * 10.0).round() as u8,
                flags,
            };
            push_fragment(cell, track, lane);
            flags.remove(TrackFlags::FIRST);
            lane_offset_m += length_m;
        }
        lane_offset_m
    }
}

fn span_m([start, end]: [IVec3; 2]) -> f64 {
    metres(end - start).length()
}

/// The fraction of a lane's width and density that each direction gets.
fn own_share(lane: &LanePlan) -> f32 {
    if lane.two_way { 0.5 } else { 1.0 }
}

fn is_populated(lane: &LanePlan) -> bool {
    (!lane.admits.is_empty() || lane.modes() == Modes::BICYCLE) && lane.kind != LaneKind::Connector
}

fn add_profile(
    lane: &LanePlan,
    right_of_way: RightOfWay,
    profiles: &mut Interner<[u32; 6], Profile>,
) -> u16 {
    let LanePlan { width_m, speed_limit_mps, busyness, zone, flags, signal_group, .. } = *lane;
    let km_per_m = if is_populated(lane) { busyness * own_share(lane) / 1000.0 } else { 0.0 };
    let [a, b, c, d] = [km_per_m, width_m, speed_limit_mps, busyness].map(f32::to_bits);
    let modes = lane.modes();
    let rules = u16::from_le_bytes([right_of_way as u8, modes.bits()]);
    let key = [a, b, c, d, join([zone, flags.bits()]), join([signal_group.into(), rules])];
    profiles.intern(
        key,
        Profile {
            km_per_m,
            width_m,
            speed_limit_mps,
            busyness,
            zone,
            flags,
            signal_group,
            right_of_way,
            modes,
        },
    )
}

fn push_fragment(cell: &mut Cell, track: Track, lane: &LanePlan) {
    cell.fragments.track.push(track);
    let margin = Vec3::splat(lane.width_m / 2.0);
    for point in [track.start, track.end].map(to_metres) {
        cell.low = cell.low.min(point - margin);
        cell.high = cell.high.max(point + margin);
    }
}

fn main_zone(cell: &Cell) -> u16 {
    let mut lengths: BTreeMap<u16, f32> = BTreeMap::new();
    for (index, track) in cell.fragments.track.iter().enumerate() {
        *lengths.entry(cell.fragment_profile(index).zone).or_default() += track.length_m;
    }
    lengths.into_iter().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(zone, _)| zone)
}
