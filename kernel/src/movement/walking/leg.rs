//! Copies the city data that a pedestrian needs into its own row whenever it enters a fragment.

use glam::{Vec2, Vec3, Vec3Swizzles};

use crate::Kind;
use crate::base::random::Purpose;
use crate::city::cell::{Track, TrackFlags};
use crate::city::{CellId, FragmentId, LaneId, LaneKind, gait};
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::state::stubs::Stubs;
use crate::state::stubs::tiles::Slot;
use crate::state::stubs::trip::NO_TRIP;
use crate::state::stubs::walker::{Walker, WalkerFlags};

/// Minimum distance from a pedestrian's centre to its lane's edge.
const BODY_RADIUS_M: f32 = 0.2;
/// A pedestrian watches for vehicles from this far before its path meets their road.
const ROAD_AHEAD_M: f32 = 2.0;
/// Minimum room on each side of the centre line: on a one-way path, and on a two-way path.
const MIN_ROOM_M: [f32; 2] = [0.05, 0.3];
/// Maximum shortening of the inside of a corner, per metre from the centre line.
const MAX_MITRE: f32 = 1.5;

/// How far a pedestrian may go to each side of a fragment's centre line.
pub(crate) fn room_m(track: &Track) -> f32 {
    let is_two_way = is_two_way(track);
    let half_width_m = f32::from(track.width_dm) * if is_two_way { 0.1 } else { 0.05 };
    (half_width_m - BODY_RADIUS_M).max(MIN_ROOM_M[usize::from(is_two_way)])
}

fn is_two_way(track: &Track) -> bool {
    track.flags.intersects(TrackFlags::LEFT_HALF | TrackFlags::RIGHT_HALF)
}

fn span(track: &Track) -> Vec3 {
    track.span()
}

/// One pedestrian's view of the city.
#[derive(Clone, Copy)]
pub(super) struct Ground<'a> {
    pub context: &'a Context,
    pub streets: &'a Streets,
    /// The cell that the pedestrian's coordinates are relative to.
    pub tile: CellId,
    pub member: u32,
    pub look: u16,
}

impl<'a> Ground<'a> {
    #[inline]
    pub fn of(context: &'a Context, streets: &'a Streets, stubs: &Stubs, slot: Slot) -> Self {
        let (tiles, row) = (&stubs.tiles.people, slot.row());
        let (tile, courses) = (tiles.headers[slot.block()].id, &tiles.courses[slot.block()]);
        Self { context, streets, tile, member: courses.member[row], look: courses.look[row] }
    }

    /// Puts a pedestrian on a fragment. If the fragment is on a new lane, also chooses the following lane.
    pub fn enter(&self, walker: &mut Walker, fragment: FragmentId) {
        let (city, cell) = (&*self.context.city, self.context.city.cell(fragment.cell()));
        let track = &city.track(fragment);
        let (lane, span) = (LaneId::new(fragment.cell(), track.lane.into()), span(track));
        let shift = fragment.cell().coarse_origin() - self.tile.coarse_origin();
        (walker.start_x, walker.start_y, walker.start_z) =
            (track.point(0.0, 0.0) + shift.extend(cell.origin.z as f32)).into();
        (walker.along_x, walker.along_y) = span.xy().normalize_or(Vec2::X).into();
        walker.length_m = span.xy().length().max(0.01);
        (walker.slope, walker.room_m) = (span.z / walker.length_m, room_m(track));
        let own_m = gait::right_m(Kind::Person, self.look, track);
        walker.own_line = (own_m / walker.room_m).clamp(-1.0, 1.0);
        walker.free_mps = gait::free_speed_mps(Kind::Person, self.look, track);
        let is_new_lane = lane != walker.lane || walker.has(WalkerFlags::LAST);
        (walker.fragment, walker.lane, walker.setback_m) = (fragment, lane, 0.0);
        walker.mark(
            WalkerFlags::WIDENED
                | WalkerFlags::KNOWS_REFUGE
                | WalkerFlags::STRANDED
                | WalkerFlags::WAITS_ASIDE
                | WalkerFlags::TAKES_HAVEN,
            false,
        );
        walker.mark(WalkerFlags::LAST, track.flags.contains(TrackFlags::LAST));
        if is_new_lane {
            walker.mark(WalkerFlags::TWO_WAY, is_two_way(track));
            let (was_on, is_on) = (
                walker.has(WalkerFlags::ON_CROSSING),
                city.lane_row(lane).kind == LaneKind::Crossing,
            );
            // A pedestrian keeps to its side on the crossing, on the lane after it, and when turning back.
            let keeps_side = walker.has(WalkerFlags::KEEPS_SIDE)
                && (was_on || is_on || !walker.has(WalkerFlags::KEPT_SIDE));
            walker.mark(WalkerFlags::KEPT_SIDE, keeps_side);
            walker.mark(WalkerFlags::AFTER_CROSSING, was_on);
            walker.mark(WalkerFlags::ON_CROSSING, is_on);
            walker.hops = walker.hops.wrapping_add(1);
            walker.mark(WalkerFlags::CROSSED, city.conflict_masks(lane).next().is_some());
            walker.mark(WalkerFlags::DEAD_END, city.lane_row(lane).next_count == 0);
        }
        let is_by_road = walker.has(WalkerFlags::CROSSED) && !walker.has(WalkerFlags::ON_CROSSING);
        [walker.road_from_m, walker.road_to_m] =
            if is_by_road { self.metres_by_road(lane, track) } else { [u8::MAX, 0] };
        walker.mark(WalkerFlags::ON_AREA, false);
        if track.flags.contains(TrackFlags::AREA) {
            (walker.corner, walker.own_line) = (NO_TRIP, 0.0);
            return self.count_on_web(walker, fragment);
        }
        self.choose(walker, if is_new_lane { self.draw_next(walker) } else { walker.next_lane });
    }

    /// Counts a pedestrian on a walk area on a fragment of the area's web. The pedestrian keeps its direction.
    pub fn count_on_web(&self, walker: &mut Walker, fragment: FragmentId) {
        let city = &*self.context.city;
        let lane = LaneId::new(fragment.cell(), city.track(fragment).lane.into());
        let is_crossed = city.conflict_masks(lane).next().is_some();
        (walker.fragment, walker.lane, walker.next_lane) = (fragment, lane, LaneId::NONE);
        (walker.flags, walker.gate_check_seconds, walker.mitre) =
            (WalkerFlags::ON_AREA.bits(), 0.0, 0.0);
        walker.mark(WalkerFlags::CROSSED, is_crossed);
        [walker.road_from_m, walker.road_to_m] =
            if is_crossed { [0, u8::MAX] } else { [u8::MAX, 0] };
        (walker.next_x, walker.next_y, walker.next_room_m) =
            (walker.along_x, walker.along_y, walker.room_m);
    }

    /// The lane that a roaming pedestrian takes next.
    pub fn draw_next(&self, walker: &Walker) -> LaneId {
        let id = u64::from(self.member) << 16 | u64::from(self.look);
        let draw = || self.context.draw(Purpose::Route, id, walker.hops.into());
        self.streets.choose_next(&self.context.city, walker.lane, draw).unwrap_or(LaneId::NONE)
    }

    /// Sets a pedestrian's next lane, and caches the geometry that follows its fragment.
    pub fn choose(&self, walker: &mut Walker, next_lane: LaneId) {
        let city = &*self.context.city;
        (walker.next_lane, walker.gate_check_seconds) = (next_lane, 0.0);
        let (along, mut next_along, mut next_room_m) =
            (walker.along(), walker.along(), walker.room_m);
        let next = self.next_fragment(walker).map(|next| city.track(next));
        // On a walk area the pedestrian will choose its own direction.
        if let Some(track) = next.filter(|it| !it.flags.contains(TrackFlags::AREA)) {
            (next_along, next_room_m) = (span(track).xy().normalize_or(along), room_m(track));
        }
        ((walker.next_x, walker.next_y), walker.next_room_m) = (next_along.into(), next_room_m);
        let mitre = next_along.dot(walker.right()) / (1.0 + next_along.dot(along)).max(0.1);
        walker.mitre = mitre.clamp(-MAX_MITRE, MAX_MITRE);
        let is_crossing = |lane: LaneId| city.lane_row(lane).kind == LaneKind::Crossing;
        let will_cross = next_lane.some().is_some_and(is_crossing);
        walker.mark(WalkerFlags::BEFORE_CROSSING, will_cross && walker.has(WalkerFlags::LAST));
        // At a corner, waiting pedestrians must be free to step aside for pedestrians who come from the side.
        let is_only_way = will_cross && city.lane_row(walker.lane).next_count == 1;
        walker.mark(WalkerFlags::KEEPS_SIDE, is_only_way || walker.has(WalkerFlags::KEPT_SIDE));
        walker.mark(WalkerFlags::GATE_SHUT, false);
    }

    pub fn next_fragment(&self, walker: &Walker) -> Option<FragmentId> {
        if !walker.has(WalkerFlags::LAST) {
            return Some(FragmentId::new(walker.fragment.cell(), walker.fragment.index() + 1));
        }
        let lane = walker.next_lane.some()?;
        Some(FragmentId::new(lane.cell(), self.context.city.lane_row(lane).fragments().start))
    }

    /// The fragment of the twin lane that runs beside the pedestrian.
    pub fn opposite_fragment(&self, walker: &Walker) -> Option<FragmentId> {
        let city = &*self.context.city;
        let twin = city.twin(walker.lane)?;
        let passed = walker.fragment.index() - city.lane_row(walker.lane).fragments().start;
        Some(FragmentId::new(twin.cell(), city.lane_row(twin).fragments().end - 1 - passed))
    }

    /// The first and the last metre of a fragment at which a pedestrian must watch for vehicles.
    fn metres_by_road(&self, lane: LaneId, track: &Track) -> [u8; 2] {
        let [mut first, mut last] = [u8::MAX, 0];
        for overlap in self.context.city.overlaps(lane) {
            let metres = overlap.stretches[2].metres();
            let [from_m, to_m] = [metres.start - ROAD_AHEAD_M, metres.end + 1.0]
                .map(|at_m| at_m - track.lane_offset_m);
            if !metres.is_empty() && from_m < track.length_m && to_m > 0.0 {
                (first, last) = (first.min(from_m as u8), last.max(to_m as u8));
            }
        }
        [first, last]
    }
}
