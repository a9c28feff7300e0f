//! How a vehicle comes on to the middle of a lane, as a new stub or from the lane beside it, and how
//! it leaves.

use crate::movement::motion::slots;
use glam::Vec3;

use super::ahead::{Leader, Lookout};
use super::{BUMPER_M, SLOWING_MPS2, Vehicle, stopping_m};
use crate::Kind;
use crate::city::LaneId;
use crate::city::rules::{LARGEST_M, Other, Overlap, Stretch};
use crate::movement::junctions::claims::holders;
use crate::movement::junctions::grant::Applicant;
use crate::movement::junctions::{claims, walkers};
use crate::movement::motion::slots::Gap;
use crate::movement::place::{Placement, Source};
use crate::movement::{Traffic, TrafficView};
use crate::state::Context;
use crate::state::stubs::columns::{OFFSET, SINCE, TRAVEL};
use crate::state::stubs::course;
use crate::state::stubs::drive::{Cares, DRIVE, Drive, FAR_M, Leg, MEMO, Turn};

/// The least gap that a newcomer leaves at each bumper, and the time that a driver takes to see it.
const LEAST_GAP_M: f32 = 0.5;
const REACTION_SECONDS: f32 = 0.25;

/// A vehicle that would be on a lane.
pub(super) struct Newcomer {
    pub lane: LaneId,
    pub offset_m: f32,
    pub half_length_m: f32,
    pub speed_mps: f32,
    /// How hard it, and those behind it, may have to brake.
    pub braking_mps2: f32,
}

/// What a newcomer would have.
pub(super) struct Room {
    pub granted_m: f32,
    pub leader: Option<Leader>,
    gap: Gap,
}

impl Newcomer {
    fn of(context: &Context, placement: &Placement, speed_mps: f32) -> Self {
        Self {
            lane: placement.lane(context),
            offset_m: placement.offset_m,
            half_length_m: context.config.driving.size_m(placement.look)[0] / 2.0,
            speed_mps,
            braking_mps2: context.config.concealment.braking_mps2,
        }
    }

    /// The gap that one at `speed_mps` needs behind one at `leader_mps`.
    fn gap_m(&self, speed_mps: f32, leader_mps: f32) -> f32 {
        let braking_m =
            (speed_mps * speed_mps - leader_mps * leader_mps) / (2.0 * self.braking_mps2);
        LEAST_GAP_M + speed_mps * REACTION_SECONDS + braking_m.max(0.0)
    }

    /// Its room, if it would stand wholly on its lane, in nobody's way, and with time to stop.
    pub fn find_room(&self, lookout: &Lookout) -> Option<Room> {
        let Lookout { context, traffic, table, time, .. } = *lookout;
        let (cell, index) = (context.city.cell(self.lane.cell()), self.lane.index());
        let (lane, is_bus) = (&cell.lanes[index], 2.0 * self.half_length_m > LARGEST_M[0][0]);
        let (tail_m, nose_m) =
            (self.offset_m - self.half_length_m, self.offset_m + self.half_length_m);
        let ahead = cell.keep_clear(index, is_bus) & !Stretch(0, tail_m as u8).bits();
        let granted_m = Stretch::first_run(ahead).map_or(lane.length_m, |run| run.metres().start);
        if (tail_m < f32::from(cell.rule(index).parted_m[2]) && lane.previous_count > 0)
            || granted_m - nose_m < self.gap_m(self.speed_mps, 0.0) - LEAST_GAP_M
            || traffic.junctions.lane(&context.city, self.lane).borrower != 0
        {
            return None;
        }
        let (mut leader, mut neighbours) = (None::<Leader>, [(FAR_M, 0), (-FAR_M, 0)]);
        for holder in holders(context, traffic, self.lane, time) {
            let (speed_mps, is_ahead) =
                (table[TRAVEL][holder.row].speed_mps, holder.middle_m > self.offset_m);
            let is_clear = match is_ahead {
                true => holder.tail_m() - nose_m >= self.gap_m(self.speed_mps, speed_mps),
                // Those who are on their way over a junction have been promised room beyond it.
                false if holder.tail_m() < 0.0 && tail_m < 2.0 * LARGEST_M[1][0] => false,
                false => tail_m - holder.nose_m() >= self.gap_m(speed_mps, self.speed_mps / 2.0),
            };
            if !is_clear {
                return None;
            }
            if is_ahead && leader.is_none_or(|leader| holder.tail_m() < leader.tail_m) {
                leader = Some(lookout.leader_at(holder.row, -holder.start_m));
            }
            let nearest = &mut neighbours[usize::from(!is_ahead)];
            if holder.start_m == 0.0 && (holder.middle_m < nearest.0) == is_ahead {
                *nearest = (holder.middle_m, table.members()[holder.row] + 1);
            }
        }
        let applicant = Applicant {
            context,
            traffic,
            row: None,
            is_bus,
            turn: Turn::now(&context.clock),
            time,
        };
        let leg = Leg { lane: self.lane, start_m: 0.0, length_m: lane.length_m, next_claim: 0 };
        applicant.check_overlaps(&[leg], tail_m..granted_m).ok()?;
        Some(Room {
            granted_m,
            leader,
            gap: Gap { ahead: neighbours[0].1, behind: neighbours[1].1 },
        })
    }
}

/// Whether a new stub fits at a place: at its speed, if it comes from a dot, and otherwise at any.
pub(crate) fn has_room(
    context: &Context,
    traffic: TrafficView,
    placement: &Placement,
    source: Source,
) -> bool {
    let newcomer = Newcomer::of(
        context,
        placement,
        if source == Source::Dot { placement.speed_mps } else { 0.0 },
    );
    let position = context.city.cells[placement.cell].origin + placement.point.as_dvec3();
    let ahead_m = newcomer.half_length_m + stopping_m(placement.speed_mps);
    let way = placement.offset_m - newcomer.half_length_m..placement.offset_m + ahead_m;
    let is_walked = |overlap: Overlap| {
        overlap.other == Other::Footway
            && overlap.stretches[usize::from(context.config.driving.is_bus(placement.look))]
                .meets(&way)
            && walkers(context, traffic, overlap.lane).any(|person| {
                let place = course::position(
                    traffic.stubs.table(Kind::Person),
                    person,
                    context.clock.now(),
                );
                place.distance(position) < ahead_m.into()
            })
    };
    if context.city.overlaps(newcomer.lane).any(is_walked) {
        return false;
    }
    let mut bodies = context
        .view
        .bodies
        .near(placement.cell)
        .filter(|solid| source != Source::Loose(solid.stub));
    bodies.all(|solid| {
        let way = (solid.position - position).as_vec3();
        let reach_m = newcomer.half_length_m + solid.reach_m(way.truncate().normalize_or_zero());
        way.truncate().length() > reach_m || !solid.is_level_with(position.z as f32)
    }) && newcomer.find_room(&Lookout::new(context, traffic, context.clock.now())).is_some()
}

/// Sets a new stub going at a place that [`has_room`]. If it cannot stop from the place's speed, it
/// starts at one from which it can in comfort.
pub(crate) fn start(context: &Context, traffic: &mut Traffic, row: usize, placement: &Placement) {
    let Placement { cell, fragment, offset_m, point, look, .. } = *placement;
    let (cell, now) = (&context.city.cells[cell], context.clock.now());
    let lookout = Lookout::new(context, traffic.view(), now);
    let mut newcomer = Newcomer::of(context, placement, placement.speed_mps);
    let room = newcomer.find_room(&lookout).or_else(|| {
        newcomer.speed_mps = 0.0;
        let room = newcomer.find_room(&lookout)?;
        let end_m = room.leader.map_or(room.granted_m, |leader| {
            room.granted_m.min(leader.tail_m - context.config.driving.standing_gap_m)
        });
        let way_m = (end_m - offset_m - newcomer.half_length_m).max(0.0);
        newcomer.speed_mps = (2.0 * SLOWING_MPS2 * way_m).sqrt().min(placement.speed_mps);
        Some(room)
    });
    let room = room.expect("the caller has found room");

    let table = traffic.stubs.table_mut(Kind::Vehicle);
    table[TRAVEL][row].speed_mps = newcomer.speed_mps;
    table[DRIVE][row] = Drive {
        half_length_m: newcomer.half_length_m,
        half_width_m: context.config.driving.size_m(look)[1] / 2.0,
        temper: ((look.wrapping_mul(40_503) >> 8) as i8).max(-127),
        ..bytemuck::Zeroable::zeroed()
    };
    course::lay_leg(
        table,
        row,
        Kind::Vehicle,
        (cell, fragment.index()),
        point + Vec3::Z * cell.origin.z as f32,
        offset_m,
    );
    table[TRAVEL][row].free_speed_mps = context.city.lane_row(newcomer.lane).speed_mps;
    Vehicle { step: None, context, traffic, row, time: now }.settle(
        newcomer.lane,
        offset_m,
        &room,
        now,
    );
}

/// Gives back all that a vehicle holds, but for its slot.
pub(crate) fn leave(context: &Context, traffic: &mut Traffic, row: usize) {
    let mut vehicle = Vehicle { step: None, context, traffic, row, time: context.clock.now() };
    vehicle.return_loans();
    vehicle.drive_mut().cause = 0;
    while vehicle.drive().first != vehicle.drive().end {
        claims::release_first(context, vehicle.traffic, row);
    }
}

impl Vehicle<'_, '_> {
    /// Gives a vehicle that holds nothing its slot and its grant in some room.
    pub fn settle(&mut self, lane: LaneId, offset_m: f32, room: &Room, time: u32) {
        let (context, row) = (self.context, self.row);
        let drive = self.drive_mut();
        let (stop_m, tail_m) =
            (room.granted_m - drive.half_length_m, offset_m - drive.half_length_m);
        drive.clear_m =
            room.leader.map_or(stop_m, |leader| leader.tail_m - drive.half_length_m - BUMPER_M);
        (drive.own, drive.granted_m, drive.rest_m) =
            (drive.end, room.granted_m, drive.clear_m.min(stop_m));
        (drive.line_m, drive.aimed_m, drive.wary_m, drive.halt_m) = (-FAR_M, -FAR_M, -FAR_M, FAR_M);
        (drive.line_cause, drive.review_at, drive.cares) = (0, time, Cares::NEW_GROUND.bits());
        let limit_m = drive.rest_m;
        claims::for_each_holder(context, self.traffic, lane, |table, other, start_m| {
            let behind_m = start_m + tail_m - table[DRIVE][other].half_length_m - BUMPER_M;
            if course::offset(table, other, time) < start_m + offset_m {
                table[MEMO][other].look_at = context.clock.before();
                table[DRIVE][other].clear_m = table[DRIVE][other].clear_m.min(behind_m);
                table[TRAVEL][other].limit_m = table[TRAVEL][other].limit_m.min(behind_m);
                course::set_going(table, other, table[OFFSET][other], table[SINCE][other]);
            }
        });
        claims::claim(context, self.traffic, row, lane, 0.0);
        slots::take_slot(context, self.traffic, Kind::Vehicle, row, lane, room.gap);
        self.note_next_lane();
        self.table_mut()[TRAVEL][row].limit_m = limit_m;
        self.table_mut()[MEMO][row].ask_at = time;
        super::set_going(self.table_mut(), row, offset_m, time);
    }
}
