//! Moves a pedestrian across a walk area: from corner to corner of its trip, clear of the walls. In the open, a
//! pedestrian needs this code only every few seconds.

use glam::{Vec2, Vec3, Vec3Swizzles};

use super::attend::{GIVING_UP_SECONDS, ScalarUpdate};
use super::party::Leader;
use super::trips::Purpose;
use super::update::{ARRIVED_M, ARRIVING_SECONDS};
use crate::LaneState;
use crate::city::area::Surface;
use crate::city::cell_places::{AREA_REACH_M, Area};
use crate::city::{FragmentId, LaneId};
use crate::movement::Lookout;
use crate::movement::outline::Edge;
use crate::state::stubs::intent::Aim;
use crate::state::stubs::trip::{NO_TRIP, OFF_COURSE, Trip};
use crate::state::stubs::walker::{SPOT_UNITS_PER_M, WalkerFlags};

/// How far a pedestrian may swerve to each side of its straight path, walls permitting.
const ROOM_M: f32 = 3.0;
/// The search radius for walls, and the distance (plus one stride) within which they matter.
const WALL_SEARCH_M: f32 = 4.0;
const NEAR_WALL_M: f32 = 0.8;
/// Maximum interval between checks: on level ground, and on slopes or beside the party leader.
const LEVEL_SECONDS: f32 = 2.0;
const ATTENTIVE_SECONDS: f32 = 0.3;
/// A corner counts as passed within the first distance. Within the second, the pedestrian heads for the next corner
/// if it is in sight.
const AT_CORNER_M: f32 = 0.3;
const CUTTING_M: f32 = 3.0;
/// The clearance when cutting a corner, and the minimum clearance before the pedestrian counts as off its path.
const CUTTING_CLEARANCE_M: f32 = 0.3;
const MIN_CLEARANCE_M: f32 = 0.02;
/// The pedestrian joins the exit lane from this far before it and this far beside it.
const EXIT_M: [f32; 2] = [0.7, 0.3];
/// Below this fraction of its free speed, a pedestrian heads for a point this far from the nearer side of a gap
/// whose width is in this range.
const HELD_UP_SHARE: f32 = 0.98;
const FILE_M: f32 = 0.27;
const GAP_M: std::ops::Range<f32> = 0.85..1.6;
/// A follower keeps its place beside a party leader who is this close.
const PARTY_M: f32 = 4.0;
const MOVING_MPS: f32 = 0.3;
/// The pedestrian's ledger fragment is chosen again after this distance.
const RECOUNT_M: f32 = 4.0;
/// Two walls count as one barrier if the cosine between their directions exceeds this.
const SAME_WALL: f32 = 0.97;
const MAX_WALLS: usize = 6;

/// A pedestrian's position on its walk area.
#[derive(Clone, Copy)]
struct Footing<'a> {
    area: &'a Area,
    surface: &'a Surface,
    /// Relative to the area's origin.
    here: Vec3,
    clearance_m: f32,
}

impl ScalarUpdate<'_> {
    pub fn cross_area(&mut self, leader: Option<Leader>) {
        let Lookout { context, stubs, .. } = self.lookout;
        let Some(area) = context.city.area_of(self.walker.fragment) else { return };
        let (surface, point) = (&area.mesh.surface, area.mesh.local(self.position()));
        let (walls, count) = nearest_walls(surface, point);
        let clearance_m =
            walls[..count].iter().map(|way| way.length()).fold(WALL_SEARCH_M, f32::min);
        let ground = surface.under(point);
        let footing = Footing { area, surface, here: ground.unwrap_or(point), clearance_m };
        self.turns_round |= self.walker.frustration_seconds > GIVING_UP_SECONDS;
        let free_m = match self.aim {
            Aim::Reach | Aim::Stand | Aim::Halt | Aim::Brake => {
                self.obey();
                self.walker.corner = NO_TRIP;
                0.0
            }
            _ => match leader.is_some_and(|leader| self.keep_beside(footing, &leader)) {
                true => 0.0,
                false => self.follow_trip(footing, &stubs.trips[self.ground.member as usize]),
            },
        };
        if context.city.area_of(self.walker.fragment).is_none() {
            return;
        }
        if self.wish.is_diverted != 0 {
            self.aim_along(
                footing,
                Vec2::new(self.wish.heading_x, self.wish.heading_y) * WALL_SEARCH_M,
            );
        }
        if self.wish.is_diverted == 0 && leader.is_none() && self.walker.has(WalkerFlags::ON_AREA) {
            self.take_side_of_gap(footing, &walls[..count]);
        }
        if ground.is_none() {
            self.react_to_walls();
        } else if self.aim != Aim::Reach || self.reaches_open_ground(footing) {
            for way in &walls[..count] {
                self.keep_off_wall(Edge { gap_m: way.length(), inward: way.normalize_or_zero() });
            }
        }
        self.recount(footing);
        let seconds = free_m.min(clearance_m - NEAR_WALL_M) / self.wish.free_mps.max(1.0);
        let max_seconds = if surface.is_level { LEVEL_SECONDS } else { ATTENTIVE_SECONDS };
        self.walker.gate_check_seconds = (seconds - self.interval_seconds).clamp(0.0, max_seconds);
    }

    /// A door or a seat may be off the walkable surface. The path to it then leads through a wall.
    fn reaches_open_ground(&self, Footing { area, surface, here, .. }: Footing) -> bool {
        let goal = area.mesh.local(self.intent().position()).with_z(here.z);
        surface.under(goal).is_some_and(|goal| surface.clearance_m(goal, 0.3) >= 0.3)
    }

    /// Sets the lane geometry in the pedestrian's row to a straight path from its current position.
    fn aim_along(&mut self, Footing { surface, here, .. }: Footing, way: Vec2) {
        let (along, point) = (way.normalize_or(self.facing()), self.point());
        let rise_m = |ahead: Vec3| ahead.z - here.z;
        let walker = &mut self.walker;
        (walker.start_x, walker.start_y, walker.start_z) = (point.x, point.y, here.z);
        [(walker.along_x, walker.along_y), (walker.next_x, walker.next_y)] = [along.into(); 2];
        (walker.length_m, walker.room_m, walker.next_room_m) =
            (way.length().max(0.2), ROOM_M, ROOM_M);
        walker.slope = match surface.is_level {
            true => 0.0,
            false => surface.under(here + (along * 0.5).extend(0.0)).map_or(0.0, rise_m) / 0.5,
        };
    }

    /// A pedestrian who is slowed before a narrow gap keeps to its own side, so that two files can pass through.
    fn take_side_of_gap(&mut self, footing: Footing, walls: &[Vec2]) {
        let along = self.walker.along();
        if self.velocity.length() > HELD_UP_SHARE * self.wish.free_mps || self.walker.length_m < 1.0
        {
            return;
        }
        let jamb = |side: f32| {
            let is_ahead = |way: &&Vec2| {
                way.dot(along) > 0.2 && (0.0..GAP_M.end).contains(&(along.perp_dot(**way) * side))
            };
            walls
                .iter()
                .filter(is_ahead)
                .min_by_key(|way| along.perp_dot(**way).abs().to_bits())
                .copied()
        };
        let Some((left, right)) =
            jamb(1.0).zip(jamb(-1.0)).filter(|it| GAP_M.contains(&it.0.distance(it.1)))
        else {
            return;
        };
        let [own, other] =
            if left.length() < right.length() { [left, right] } else { [right, left] };
        let length_m = self.walker.length_m;
        self.aim_along(footing, own.move_towards(other, FILE_M).normalize_or(along) * length_m);
    }

    /// Adopts the party leader's direction, so that the party keeps its shape. Returns whether that is possible.
    fn keep_beside(&mut self, footing: Footing, leader: &Leader) -> bool {
        let Footing { area, surface, here, clearance_m } = footing;
        let (way, velocity) =
            (Vec2::new(leader.x, leader.y) - self.point().xy(), Vec2::new(leader.dx, leader.dy));
        let is_beside = way.length() < PARTY_M
            && self
                .lookout
                .context
                .city
                .area_of_lane(leader.lane)
                .is_some_and(|it| it.key() == area.key())
            && (clearance_m > way.length()
                || surface.walk(here, here.xy() + way, MIN_CLEARANCE_M).is_some());
        if is_beside {
            let along = if velocity.length() > MOVING_MPS {
                velocity.normalize()
            } else {
                self.walker.along()
            };
            self.aim_along(footing, along * 2.0 * PARTY_M);
            let aside = self.walker.right() * way.dot(self.walker.right());
            (self.walker.start_x, self.walker.start_y) = (self.point().xy() + aside).into();
            self.walker.corner = NO_TRIP;
        }
        is_beside
    }

    /// Heads for the next corner. Returns how far the pedestrian can go before the next check.
    fn follow_trip(&mut self, footing: Footing, trip: &Trip) -> f32 {
        let Footing { area, surface, here, clearance_m } = footing;
        let (context, purpose) = (
            self.lookout.context,
            Purpose::of(&self.lookout, self.routes, self.ground.member, area),
        );
        self.wish.line = 0.0;
        self.needs_trip |= trip.purpose != purpose.hash();
        if trip.corner_count == 0 && self.walker.corner == 0 {
            self.needs_trip |= context.clock.has_passed(trip.until);
            self.stand(self.facing());
            return 0.0;
        }
        let Some(mut corner) = trip.corner(self.walker.corner) else {
            return self.await_trip(footing);
        };
        let (stride_m, first) = (self.wish.free_mps * self.interval_seconds, self.walker.corner);
        // A line that starts out clear may still miss a ramp and continue along the floor beside it.
        let sight_m = |is_thorough: bool| match is_thorough && !surface.is_level {
            true => f32::MAX,
            false => 2.0 * CUTTING_M,
        };
        while let Some(next) = trip.corner(self.walker.corner + 1) {
            let left_m = corner.distance(here);
            let can_cut = || {
                left_m < CUTTING_M
                    && surface.starts_open(here, next, CUTTING_CLEARANCE_M, sight_m(true))
            };
            if left_m > AT_CORNER_M + 0.5 * stride_m && !can_cut() {
                break;
            }
            (corner, self.walker.corner) = (next, self.walker.corner + 1);
        }
        let (way, is_last) = ((corner - here).xy(), trip.corner(self.walker.corner + 1).is_none());
        let sight_m = sight_m(self.walker.corner != first || self.is_due_for_recount());
        if clearance_m < CUTTING_M
            && surface.under(here).is_some()
            && !surface.starts_open(here, corner, MIN_CLEARANCE_M, sight_m)
        {
            (self.walker.corner, self.needs_trip) = (OFF_COURSE, true);
        }
        self.aim_along(footing, way);
        match is_last && corner == Vec3::from(trip.goal) {
            true if trip.exit.some().is_some() => self.take_exit(trip.exit, stride_m),
            true if (corner.z - here.z).abs() < 1.0 => self.arrive(way),
            _ => self.needs_trip |= is_last && way.length() < CUTTING_M,
        }
        way.length() - CUTTING_M
    }

    /// Until it has a trip, the pedestrian walks straight on if that is safe.
    fn await_trip(&mut self, footing @ Footing { surface, here, .. }: Footing) -> f32 {
        self.needs_trip = true;
        let way = self.facing() * CUTTING_M;
        let is_open =
            surface.under(here).and_then(|_| surface.walk(here, here.xy() + way, MIN_CLEARANCE_M));
        match is_open.filter(|_| self.velocity.length() > MOVING_MPS) {
            Some(_) => self.aim_along(footing, way),
            None => self.stand(self.facing()),
        }
        0.0
    }

    fn arrive(&mut self, way: Vec2) {
        let left_m = way.length() - ARRIVED_M;
        let is_there = left_m < 0.1 || (self.aim == Aim::Roam && left_m < 1.0);
        self.needs_trip |= matches!(self.aim, Aim::Roam | Aim::Shun) && left_m < 1.0;
        if is_there {
            self.stand(self.facing());
        } else if left_m < self.wish.free_mps * ARRIVING_SECONDS && self.aim != Aim::Shun {
            self.divert(way.normalize());
            self.wish.free_mps = left_m / ARRIVING_SECONDS;
        }
    }

    fn take_exit(&mut self, exit: LaneId, stride_m: f32) {
        let Lookout { context, streets, .. } = self.lookout;
        let Some(lane) =
            context.city.lane(exit).filter(|it| it.kind().traveller() == crate::Kind::Person)
        else {
            (self.walker.corner, self.needs_trip) = (NO_TRIP, true);
            return;
        };
        if self.walker.length_m > CUTTING_M {
            return;
        }
        let mut walker = self.walker;
        let first = context.city.lane_row(lane.id()).fragments().start;
        self.ground.enter(&mut walker, FragmentId::new(exit.cell(), first));
        let place = walker.place(self.point());
        let is_there = (-EXIT_M[0] - 0.5 * stride_m..walker.length_m).contains(&place.x)
            && place.y.abs() < walker.room_m + EXIT_M[1];
        match streets.lane_state(&context.city, exit) {
            LaneState::Closed => (self.walker.corner, self.needs_trip) = (NO_TRIP, true),
            LaneState::Open if is_there => {
                self.wish.line = (place.y / walker.room_m).clamp(-1.0, 1.0);
                (self.walker, self.wish.has_moved_on) = (walker, 1);
            }
            _ if is_there => self.stand(walker.along()),
            _ => {}
        }
    }

    fn is_due_for_recount(&self) -> bool {
        self.walker.haven().distance_squared(self.point().xy()) >= RECOUNT_M * RECOUNT_M
    }

    /// Keeps the pedestrian counted on a nearby fragment, and stops it from walking out of reach of the loaded cells.
    fn recount(&mut self, Footing { area, .. }: Footing) {
        let (Lookout { context, streets, .. }, point) = (self.lookout, self.point().xy());
        if !self.is_due_for_recount() {
            return;
        }
        let is_usable = |cell: usize, lane: u16| {
            streets.is_loaded(cell) && !streets.cells[cell].is_closed(lane)
        };
        let (city, along) = (&*context.city, self.walker.along());
        if let Some(fragment) = city.nearest_on_web(area.key(), (self.position(), along), is_usable)
        {
            self.ground.count_on_web(&mut self.walker, fragment);
        } else {
            let shift =
                self.ground.tile.coarse_origin() - self.walker.fragment.cell().coarse_origin();
            let distance_m =
                |point: Vec2| city.track(self.walker.fragment).nearest(point + shift).1.sqrt();
            if distance_m(point + along) > distance_m(point).max(AREA_REACH_M) {
                self.stand(along);
                return self.turn_round_if_allowed();
            }
        }
        [self.walker.haven_x, self.walker.haven_y] =
            point.to_array().map(|it| (it * SPOT_UNITS_PER_M) as i16);
    }
}

/// The vector to the nearest wall in each of a few directions, and the number of vectors.
fn nearest_walls(surface: &Surface, point: Vec3) -> ([Vec2; MAX_WALLS], usize) {
    let (mut walls, mut count) = ([Vec2::ZERO; MAX_WALLS], 0);
    for way in surface.walls_near(point, WALL_SEARCH_M) {
        let length = |way: Vec2| way.length_squared();
        let is_same =
            |known: &Vec2| known.dot(way) > SAME_WALL * (length(*known) * length(way)).sqrt();
        let furthest = || (0..count).max_by(|&a, &b| length(walls[a]).total_cmp(&length(walls[b])));
        match walls[..count]
            .iter()
            .position(is_same)
            .or_else(|| furthest().filter(|_| count == MAX_WALLS))
        {
            Some(place) if length(way) < length(walls[place]) => walls[place] = way,
            Some(_) => {}
            None => (walls[count], count) = (way, count + 1),
        }
    }
    (walls, count)
}
