//! Gets a blocked pedestrian off the roadway. The pedestrian first turns back. If it cannot, or that does not help,
//! it leaves its lane for a *haven*: the nearest spot that no vehicle drives over.

use glam::{Vec2, Vec3Swizzles};

use super::attend::ScalarUpdate;
use super::barriers::STEPPING_MPS;
use super::update::{ARRIVED_M, ARRIVING_SECONDS};
use crate::Kind;
use crate::city::LaneId;
use crate::city::cell::Track;
use crate::movement::junctions::crossing::Kerb;
use crate::movement::outline::{Outline, direction_of};
use crate::state::stubs::walker::{SPOT_UNITS_PER_M, WalkerFlags};

/// A pedestrian who has made no progress for this long checks whether it is on the roadway.
pub(super) const LINGERING_SECONDS: f32 = 3.0;
const RECHECK_SECONDS: f32 = 1.5;
/// A pedestrian closer than this to a vehicle lane's centre line is in that lane.
const IN_LANE_M: f32 = 1.25;
/// On a crossing, a pedestrian also turns back from the ground between two lanes.
const BETWEEN_LANES_M: f32 = 1.8;
/// The check covers the roads that overlap the pedestrian's lane within this distance.
const NEAR_M: f32 = 4.0;
/// A path that passes this close to a pedestrian, or ends under a vehicle, is penalised by this much clearance.
const PASSING_M: f32 = 0.45;
const BLOCKED_COST_M: f32 = 1.0;
/// The preferred distance from a haven to every lane's centre line.
const CLEARANCE_M: f32 = 1.7;
/// Havens are tried in this many directions, at these distances.
const DIRECTIONS: u16 = 16;
const DISTANCES_M: [f32; 4] = [1.3, 1.8, 2.4, 3.0];
/// The penalty, in clearance, per metre of distance to a haven.
const WAY_COST: f32 = 0.15;
/// Roads further above or below than this are on another level.
const HEADROOM_M: f32 = 2.0;
/// A haven can be further away than this only if the pedestrian's tile has changed.
const MAX_WAY_M: f32 = 8.0;

impl ScalarUpdate<'_> {
    pub fn leave_roadway(&mut self) {
        if self.walker.road_check_seconds <= 0.0 {
            self.walker.road_check_seconds = RECHECK_SECONDS;
            self.check_roadway();
        }
        if self.walker.has(WalkerFlags::TAKES_HAVEN) {
            self.go_to_haven();
        }
    }

    fn check_roadway(&mut self) {
        let (distance_m, walker) = (self.distance_to_road_m(), &self.walker);
        let has_lingered = walker.has(WalkerFlags::LINGERS);
        let is_between = walker.has(WalkerFlags::ON_CROSSING) && distance_m < BETWEEN_LANES_M;
        // A pedestrian stays in its haven for as long as it would be waiting anyway.
        if walker.has(WalkerFlags::TAKES_HAVEN) && distance_m >= IN_LANE_M {
            return self.walker.mark(WalkerFlags::TAKES_HAVEN, walker.has(WalkerFlags::GATE_SHUT));
        }
        // A task may require the pedestrian to stand on the roadway.
        if (distance_m >= IN_LANE_M && !is_between) || self.wish.is_diverted != 0 {
            return;
        }
        self.walker.mark(WalkerFlags::LINGERS, true);
        if has_lingered && distance_m < IN_LANE_M {
            self.find_haven();
        } else if self.may_turn_back() {
            self.turn_round_if_allowed();
        }
    }

    /// The distance to the nearest centre line of the vehicle lanes that overlap the pedestrian's lane at this point.
    fn distance_to_road_m(&self) -> f32 {
        let (city, lane) = (&*self.lookout.context.city, self.walker.lane);
        let offset_m = (city.track(self.walker.fragment).lane_offset_m + self.place().x)
            .clamp(0.0, city.lane_row(lane).length_m);
        let point = self.point().xy() + self.ground.tile.coarse_origin();
        let squared_to = |road: LaneId| {
            let point = point - road.cell().coarse_origin();
            city.tracks(road).map(|track| track.nearest(point).1).fold(f32::MAX, f32::min)
        };
        let near = city
            .overlaps(lane)
            .filter(|it| it.stretches[2].meets(&(offset_m - NEAR_M..offset_m + NEAR_M)));
        near.map(|overlap| squared_to(overlap.lane)).fold(f32::MAX, f32::min).sqrt()
    }

    /// Turning back on a crossing may be unsafe, because vehicles drive on behind a pedestrian who has passed them.
    pub fn may_turn_back(&self) -> bool {
        let (city, walker) = (&*self.lookout.context.city, &self.walker);
        let offset_m = city.track(walker.fragment).lane_offset_m + self.place().x;
        let (twin, left_m) =
            (city.twin(walker.lane), city.lane_row(walker.lane).length_m - offset_m);
        !self.walker.has(WalkerFlags::ON_CROSSING)
            || twin.is_some_and(|twin| self.lookout.on_roadway(twin, left_m) == Kerb::Go)
    }

    fn find_haven(&mut self) {
        const COUNT: usize = DIRECTIONS as usize * DISTANCES_M.len();
        // Each attempt starts at a different angle, in case pedestrians block the way to the previous haven.
        let first = self.lookout.context.clock.beat().wrapping_mul(40_503);
        let ways: [Vec2; COUNT] = std::array::from_fn(|index| {
            let heading =
                first.wrapping_add((index as u16).wrapping_mul(u16::MAX / DIRECTIONS + 1));
            direction_of(heading) * DISTANCES_M[index / DIRECTIONS as usize]
        });
        let (position, mut clearances_m) = (self.position(), [CLEARANCE_M; COUNT]);
        let reach_m = DISTANCES_M[DISTANCES_M.len() - 1] + CLEARANCE_M;
        for (_, cell) in self.lookout.context.city.cells_within(position.xy(), reach_m.into()) {
            let point = (position - cell.origin).as_vec3();
            let is_near = |track: &&Track| {
                let (along, squared) = track.nearest(point.xy());
                squared < reach_m * reach_m
                    && (track.point(along, 0.0).z - point.z).abs() < HEADROOM_M
            };
            for track in
                cell.fragments.track[cell.fragments_of(Kind::Vehicle)].iter().filter(is_near)
            {
                for (way, clearance_m) in ways.iter().zip(&mut clearances_m) {
                    *clearance_m = clearance_m.min(track.nearest(point.xy() + *way).1.sqrt());
                }
            }
        }
        self.penalise_blocked(&ways, &mut clearances_m);
        let score = |&index: &usize| clearances_m[index] - WAY_COST * ways[index].length();
        let best = (0..COUNT).max_by(|a, b| score(a).total_cmp(&score(b))).unwrap_or_default();
        let haven = (self.point().xy() + ways[best]) * SPOT_UNITS_PER_M;
        (self.walker.haven_x, self.walker.haven_y) = (haven.x as i16, haven.y as i16);
        self.walker.mark(WalkerFlags::TAKES_HAVEN, true);
    }

    fn penalise_blocked(&self, ways: &[Vec2], clearances_m: &mut [f32]) {
        let (lookout, position) = (self.lookout, self.position());
        let mut penalise = |is_blocked: &dyn Fn(Vec2) -> bool| {
            for (&way, clearance_m) in ways.iter().zip(&mut *clearances_m) {
                *clearance_m -= if is_blocked(way) { BLOCKED_COST_M } else { 0.0 };
            }
        };
        for (_, other) in
            lookout.stubs.slots_around(lookout.context, Kind::Person, position, DISTANCES_M[0])
        {
            let other = other.xy();
            penalise(&|way| {
                way.dot(other) > PASSING_M / 2.0
                    && way.normalize().perp_dot(other).abs() < PASSING_M
            });
        }
        for (_, solid) in lookout.vehicles_around(position, DISTANCES_M[DISTANCES_M.len() - 1]) {
            let outline = Outline::of(&solid, position.xy());
            penalise(&|way| {
                [0.5, 1.0]
                    .iter()
                    .any(|&share| outline.shifted(-way * share).edge().gap_m < PASSING_M)
            });
        }
    }

    fn go_to_haven(&mut self) {
        let way = self.walker.haven() - self.point().xy();
        let left_m = way.length();
        if left_m > MAX_WAY_M || (left_m <= ARRIVED_M && !self.walker.has(WalkerFlags::GATE_SHUT)) {
            return self.walker.mark(WalkerFlags::TAKES_HAVEN, false);
        }
        self.wish.may_leave_lane = 1;
        if left_m > ARRIVED_M {
            self.divert(way.normalize());
            self.wish.free_mps = STEPPING_MPS.min(left_m / ARRIVING_SECONDS + 0.2);
        } else {
            self.divert(self.walker.along());
            (self.wish.free_mps, self.wish.is_held) = (0.0, 1);
        }
    }
}
