//! Using a work point: walking up, waiting in its queue, and taking a seat.

use std::hash::Hasher;

use glam::{DVec3, Vec2, Vec3Swizzles};
use throng_derive::Persist;
use throng_layouts::{Location, allocated_bytes, reserve_total};

use super::perform::Move;
use super::turn::Thinker;
use super::{Act, Journey};
use crate::Activity;
use crate::base::clock::{seconds, ticks_between};
use crate::city::cell_places::Seating;
use crate::city::{WorkPoint, WorkPointId, WorkPointKind};
use crate::movement::walking::{SETTLED_M, heading_of};

/// A person leaves its lane, and claims its place, from this far away.
const LEAVING_M: f64 = 3.5;
/// A person who will sit down approaches from this far in front of the seat.
const FRONT_M: f64 = 0.7;
const AT_FRONT_M: f64 = 0.45;
/// A person has taken its seat once it faces within this angle of the seat's direction, in 1/65,536 turns (6 degrees).
const FACING_SLACK: u16 = 1100;
/// Others may block a standing place. This distance is then close enough.
const NEAR_ENOUGH_M: f64 = 0.4;
const STANDING_PATIENCE_SECONDS: f32 = 3.0;
/// A person gives up a seat that it has not reached in this time.
const PATIENCE_SECONDS: f32 = 40.0;
/// Users of a bench or a shop window without explicit seats form a row with this spacing, provided that the work
/// point's capacity and its distance from its lane are within these limits.
const ROW_APART_M: f64 = 0.6;
const MAX_IN_ROW: u16 = 8;
const MAX_OFF_LANE_M: f64 = 10.0;
/// No place in such a row is taken this close to a road lane's centre line. The user watches from the footway instead.
const ROAD_CLEARANCE_M: f32 = 1.9;
/// A point closer than this to its lane's centre line is on neither side of it.
const ON_MIDDLE_M: f32 = 0.15;

/// A task's progress at a work point or a door.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
pub(super) enum Stage {
    /// Travelling along the lanes.
    #[default]
    Travelling,
    /// Off the lanes, approaching the front of a seat or a door, or in a queue.
    Nearing,
    /// Moving to the seat itself, or through the door.
    Entering,
    There,
}

#[derive(Clone, Copy, Debug, Default, Persist)]
pub(super) struct Visit {
    pub stage: Stage,
    /// The work point, and the index of the place: seats first, then the queue.
    place: Option<(WorkPointId, u8)>,
    /// The direction that users face, for a work point without explicit seats.
    facing: Vec2,
    /// When the person must have reached its seat.
    deadline: u32,
}

impl Visit {
    pub fn is_sound(&self) -> bool {
        self.place.is_none_or(|(_, place)| u32::from(place) < u64::BITS)
            && self.facing.length() < 2.0
    }

    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        let (point, place) = self.place.map_or((0, 0), |(point, place)| (point.to_bits(), place));
        let [x, y] = self.facing.to_array().map(f32::to_bits);
        hasher.write(bytemuck::cast_slice(&[
            self.stage as u32,
            point,
            place.into(),
            x,
            y,
            self.deadline,
        ]));
    }
}

/// For each work point in use, sorted by id: a bit mask of its taken places.
#[derive(Debug, Default, Persist)]
pub(super) struct Seats(Vec<(WorkPointId, u64)>);

impl Seats {
    pub fn reserve(&mut self, minds: usize) {
        reserve_total(&mut self.0, minds);
    }

    fn find(&self, point: WorkPointId) -> Result<usize, usize> {
        self.0.binary_search_by_key(&point, |&(point, _)| point)
    }

    fn taken(&self, point: WorkPointId) -> u64 {
        self.find(point).map_or(0, |index| self.0[index].1)
    }

    fn take(&mut self, point: WorkPointId, place: u8) {
        match self.find(point) {
            Ok(index) => self.0[index].1 |= 1 << place,
            Err(index) => self.0.insert(index, (point, 1 << place)),
        }
    }

    pub fn vacate(&mut self, visit: Visit) {
        if let Some((point, place)) = visit.place
            && let Ok(index) = self.find(point)
        {
            self.0[index].1 &= !(1 << place);
            if self.0[index].1 == 0 {
                self.0.remove(index);
            }
        }
    }

    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        for &(point, taken) in &self.0 {
            hasher.write(bytemuck::cast_slice(&[point.to_bits().into(), taken]));
        }
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.0)
    }
}

/// The places of a work point: its seats, and then its queue.
#[derive(Clone, Copy)]
struct Layout<'a> {
    point: &'a WorkPoint,
    seating: Option<&'a Seating>,
    activity: Activity,
}

impl Layout<'_> {
    fn seat_count(&self) -> u8 {
        self.seating.map_or(self.point.capacity, |it| it.spot.seats.len() as u16) as u8
    }

    /// `facing` applies to a work point without explicit seats.
    fn place(&self, index: u8, facing: Vec2) -> (DVec3, Vec2) {
        let in_row = || {
            let aside_m =
                (f64::from(index) - f64::from(self.point.capacity - 1) / 2.0) * ROW_APART_M;
            (
                DVec3::from(self.point.position) + facing.perp().as_dvec2().extend(0.0) * aside_m,
                facing,
            )
        };
        self.seating
            .and_then(|it| it.places.get(usize::from(index)).copied())
            .unwrap_or_else(in_row)
    }

    /// The point from which a person approaches a place.
    fn front(&self, index: u8, facing: Vec2) -> DVec3 {
        let (position, facing) = self.place(index, facing);
        let sits = self.activity == Activity::Sitting && index < self.seat_count();
        position + facing.as_dvec2().extend(0.0) * if sits { FRONT_M } else { 0.0 }
    }

    fn nearest_free_seat(&self, taken: u64, facing: Vec2, from: DVec3) -> Option<u8> {
        let free = (0..self.seat_count()).filter(|seat| taken >> seat & 1 == 0);
        free.min_by_key(|&seat| self.place(seat, facing).0.distance_squared(from).to_bits())
    }

    /// The place for a new arrival: the end of the queue or, if there is no queue, a seat.
    fn next_place(&self, taken: u64, facing: Vec2, from: DVec3) -> Option<u8> {
        let (seats, after_last) = (self.seat_count(), (u64::BITS - taken.leading_zeros()) as u8);
        let seat = self.nearest_free_seat(taken, facing, from).filter(|_| after_last <= seats);
        seat.or(Some(after_last.max(seats)).filter(|&it| u16::from(it) < self.point.capacity))
    }
}

impl Thinker<'_> {
    /// Reserves a place at a work point, goes there, and stays.
    pub(super) fn use_work_point(&mut self, location: Location, id: WorkPointId) -> Move {
        let Self { context, streets, stubs, tokens, mind, .. } = self;
        let (city, journey) = (&*context.city, mind.way.journey);
        let Some(point) = city.work_point(id) else { return Act::Abort.into() };
        if tokens.place_of(stubs, location).is_none_or(|(held, _)| held != id) {
            let Ok(token) = tokens.reserve_place(context, streets, stubs, location, id) else {
                return Act::Abort.into();
            };
            tokens.tickets[token.0.index()].is_own = true;
            mind.holds_place = true;
        }
        let seating = city.seating(id);
        let activity = match point.kind {
            WorkPointKind::Bench => Activity::Sitting,
            WorkPointKind::ShopWindow => Activity::Watching,
            _ => seating.map_or(Activity::Waiting, |it| it.spot.activity),
        };
        let is_by_lane =
            |(end, _): (DVec3, _)| end.distance(point.position.into()) < MAX_OFF_LANE_M;
        let has_row = matches!(point.kind, WorkPointKind::Bench | WorkPointKind::ShopWindow)
            && point.capacity <= MAX_IN_ROW
            && mind.way.end().is_none_or(is_by_lane);
        let is_kept_off = mind.visit.stage == Stage::There && mind.visit.place.is_none();
        match journey {
            _ if has_row && is_kept_off => Act::Stand(point.position, Activity::Watching).into(),
            _ if has_row || seating.is_some() => {
                self.go_to_seat(location, id, Layout { point, seating, activity })
            }
            Journey::Arrived => {
                self.mind.visit.stage = Stage::There;
                Act::Stand(point.position, activity).into()
            }
            _ => Act::GoTo(point.position).into(),
        }
    }

    fn go_to_seat(&mut self, location: Location, id: WorkPointId, layout: Layout) -> Move {
        let (position, taken, seats) =
            (self.position(location), self.seats.taken(id), layout.seat_count());
        let facing = self.mind.visit.facing;
        let wanted = match self.mind.visit.place {
            Some((_, own)) if own < seats => None,
            Some((_, own)) if own == seats => layout.nearest_free_seat(taken, facing, position),
            Some((_, own)) => Some(own - 1).filter(|ahead| taken >> ahead & 1 == 0),
            None => {
                let next = layout.next_place(taken, facing, position);
                let goal =
                    layout.front(next.unwrap_or(layout.point.capacity as u8 - 1), Vec2::ZERO);
                let city = &*self.context.city;
                let is_there = self.mind.way.journey == Journey::Arrived
                    || (self.mind.way.is_within(&self.lookout(), location, LEAVING_M)
                        && (!self.context.config.buildings
                            || city.is_clear_of_walls(position, goal)));
                if next.is_none() || !is_there {
                    return Act::GoTo(goal.into()).into();
                }
                self.mind.visit.facing = self.row_facing(layout);
                let next = layout.next_place(taken, self.mind.visit.facing, position);
                let seat = next
                    .filter(|_| layout.seating.is_none())
                    .map(|it| layout.place(it, self.mind.visit.facing).0);
                if seat.is_some_and(|it| {
                    city.is_by_road([position.move_towards(it, FRONT_M), it], ROAD_CLEARANCE_M)
                }) {
                    self.mind.visit.stage = Stage::There;
                    return Act::Stand(layout.point.position, Activity::Watching).into();
                }
                next
            }
        };
        if let Some(place) = wanted {
            self.seats.vacate(self.mind.visit);
            self.seats.take(id, place);
            let deadline = self.context.clock.after(PATIENCE_SECONDS);
            self.mind.visit = Visit {
                stage: Stage::Nearing,
                place: Some((id, place)),
                deadline,
                ..self.mind.visit
            };
        }
        self.take_place(location, layout)
    }

    /// People on a bench face its lane. People at a shop window have their backs to the lane.
    fn row_facing(&self, Layout { point, .. }: Layout) -> Vec2 {
        let (city, position) = (&*self.context.city, DVec3::from(point.position));
        let to_open_ground =
            self.mind.way.end().filter(|it| city.lane(it.1).is_some()).map(|(end, lane)| {
                let way = (end - position).xy().as_vec2();
                let from_wall = city.area_of_lane(lane).and_then(|area| {
                    let walls =
                        area.mesh.surface.walls_near(area.mesh.local(end), LEAVING_M as f32);
                    walls.min_by_key(|it| it.length_squared().to_bits()).map(|it| -it)
                });
                let across =
                    || city.tracks(lane).next().map_or(Vec2::X, |it| it.span().xy().perp());
                if way.length() > ON_MIDDLE_M { way } else { from_wall.unwrap_or_else(across) }
            });
        let facing = to_open_ground.unwrap_or(Vec2::X).normalize_or(Vec2::X);
        if point.kind == WorkPointKind::Bench { facing } else { -facing }
    }

    /// Walks the last few metres. The task's timer starts once the person is in its seat.
    fn take_place(&mut self, location: Location, layout: Layout) -> Move {
        let (position, now) = (self.position(location), self.context.clock.now());
        let visit = &mut self.mind.visit;
        let Some((_, index)) = visit.place else { return Act::Abort.into() };
        let ((seat, facing), front) =
            (layout.place(index, visit.facing), layout.front(index, visit.facing));
        let left_m = |point: DVec3| point.xy().distance(position.xy());
        self.mind.way.journey = Journey::Underway;
        if index >= layout.seat_count() {
            return Move::reach(seat, facing).showing(Activity::Waiting);
        }
        if visit.stage == Stage::Nearing && (front == seat || left_m(front) < AT_FRONT_M) {
            visit.stage = Stage::Entering;
        }
        let waited_seconds = PATIENCE_SECONDS - seconds(ticks_between(now, visit.deadline));
        let will_do =
            layout.activity != Activity::Sitting && waited_seconds > STANDING_PATIENCE_SECONDS;
        let turn = self.stubs.heading(location, now).wrapping_sub(heading_of(facing)) as i16;
        let is_in_seat = left_m(seat) < f64::from(SETTLED_M)
            && turn.unsigned_abs() < FACING_SLACK
            && self.stubs.speed_mps(location, now) == 0.0;
        if is_in_seat || (will_do && left_m(seat) < NEAR_ENOUGH_M) {
            visit.stage = Stage::There;
        }
        match visit.stage {
            Stage::There => {
                self.mind.way.journey = Journey::Arrived;
                Move::reach(seat, facing).showing(layout.activity)
            }
            _ if waited_seconds > PATIENCE_SECONDS => Act::Abort.into(),
            Stage::Entering => Move::reach(seat, facing),
            _ => Move::reach(front, facing),
        }
    }
}
