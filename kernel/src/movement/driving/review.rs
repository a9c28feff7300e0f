//! What a driver looks for a few times a second, besides its leader: bends, people, the host's
//! bodies, vehicles from other lanes, and its bus stop. It only reads the world.

use glam::{Vec2, Vec3Swizzles};
use throng_layouts::Location;

use super::ahead::Lookout;
use super::follow::HARDEST_BRAKING_MPS2;
use super::pose::Line;
use super::sweep::Sweep;
use super::{FIRM_BRAKING_MPS2, SLOWING_MPS2, stopping_m};
use crate::city::rules::Other;
use crate::movement::junctions::{vehicle, walkers};
use crate::state::stubs::columns::{FRAGMENT, TRAVEL};
use crate::state::stubs::course;
use crate::state::stubs::drive::{Cares, Drive, FAR_M, PATH, code};
use crate::state::view::bodies::Solid;
use crate::{Handle, Kind, WaitCause};

/// The sideways acceleration that drivers accept, and the speed below which they slow no more.
const BEND_MPS2: f32 = 3.0;
const LEAST_BEND_MPS: f32 = 4.0;
/// A corner between long fragments is taken over this length. Shorter ones are part of a curve, all
/// along which the speed is held.
const CORNER_M: f32 = 12.0;
/// How far a vehicle looks beyond its stopping distance for people, and for bodies.
const PEOPLE_AHEAD_M: f32 = 4.0;
const BODIES_AHEAD_M: f32 = 16.0;
/// What it leaves before somebody, and before a stopped body, besides its wheelbase: room to
/// steer round that.
const PERSON_GAP_M: f32 = 1.2;
const BODY_GAP_M: f32 = 5.0;
/// Half the width of a person, and how far ahead drivers see people coming, besides the time to stop.
const PERSON_M: f32 = 0.25;
const FORESIGHT_SECONDS: f32 = 1.0;
/// Faster than this, a vehicle is past somebody at its side sooner than it could stop.
const BRISK_MPS: f32 = 3.0;
/// A body that goes the vehicle's way faster than this is followed, not halted for.
pub(super) const MOVING_MPS: f32 = 0.5;

/// How far ahead of its middle a vehicle looks out for people.
#[inline]
pub(super) fn minding_m(drive: &Drive, speed_mps: f32) -> f32 {
    drive.half_length_m + stopping_m(speed_mps) + PEOPLE_AHEAD_M
}

/// What a review finds.
#[derive(Clone, Copy, Debug)]
pub(super) struct Findings {
    pub halt_for: Handle,
    /// As `Path::moving`.
    pub moving: [f32; 2],
}

pub(super) struct Review<'a> {
    lookout: &'a Lookout<'a>,
    row: usize,
    drive: &'a mut Drive,
    offset_m: f32,
    speed_mps: f32,
    findings: Findings,
}

impl<'a> Review<'a> {
    #[inline]
    pub fn run(
        lookout: &'a Lookout<'a>,
        row: usize,
        drive: &'a mut Drive,
        offset_m: f32,
        is_held: bool,
    ) -> Findings {
        let findings = Findings { halt_for: Handle::NULL, moving: [FAR_M, 0.0] };
        let speed_mps = lookout.table[TRAVEL][row].speed_mps;
        (drive.halt_m, drive.halt_cause) = (FAR_M, 0);
        let mut review = Self { lookout, row, drive, offset_m, speed_mps, findings };
        if review.drive.has(Cares::NEW_GROUND) {
            review.find_bends();
        }
        if !is_held && review.drive.wary_m < offset_m + minding_m(review.drive, speed_mps) {
            review.mind_people();
        }
        review.mind_bodies();
        if review.drive.has(Cares::LOANS) {
            review.mind_loans();
        }
        if review.drive.is_bus() || review.drive.has(Cares::PULLED_OVER) {
            review.mind_stops();
        }
        review.drive.mark(Cares::MOVING, review.findings.moving[0] < FAR_M);
        review.findings
    }

    fn nose_m(&self) -> f32 {
        self.offset_m + self.drive.half_length_m
    }

    fn halt(&mut self, offset_m: f32, cause: WaitCause, on: Handle) {
        if offset_m < self.drive.halt_m {
            (self.drive.halt_m, self.drive.halt_cause, self.findings.halt_for) =
                (offset_m, code(cause), on);
        }
    }

    fn follow(&mut self, tail_m: f32, speed_mps: f32) {
        if tail_m < self.findings.moving[0] {
            self.findings.moving = [tail_m, speed_mps];
        }
    }

    fn sweep(&self, ahead_m: f32) -> Sweep<'a> {
        let Lookout { context, table, .. } = *self.lookout;
        let end_m = (self.offset_m + ahead_m).min(self.drive.granted_m - self.drive.half_length_m);
        Sweep::new(
            Line::new(&context.city, table, self.row, self.drive),
            self.drive,
            [self.offset_m, end_m],
        )
    }

    fn find_bends(&mut self) {
        let Lookout { context, table, .. } = *self.lookout;
        let (mut last, mut slowest) = (None, (FAR_M, FAR_M, 0.0));
        for leg in table[PATH][self.row].onward(self.drive) {
            let cell = context.city.cell(leg.lane.cell());
            let tracks = &cell.fragments.track[cell.lanes[leg.lane.index()].fragments()];
            let limit_mps = cell.lanes[leg.lane.index()].speed_mps;
            for track in tracks {
                let joint_m = leg.start_m + track.lane_offset_m;
                let before = last
                    .replace((track.heading, track.length_m))
                    .filter(|_| joint_m > self.offset_m);
                let Some((heading, before_m)) = before else { continue };
                let turn = f32::from(track.heading.wrapping_sub(heading) as i16).abs()
                    * (std::f32::consts::TAU / 65_536.0);
                let over_m = before_m.midpoint(track.length_m).clamp(self.drive.axle_m(), CORNER_M);
                let bend_squared =
                    (BEND_MPS2 * over_m / turn.max(1.0e-4)).max(LEAST_BEND_MPS * LEAST_BEND_MPS);
                let squared = bend_squared.min(limit_mps * limit_mps);
                let at_m = if before_m < CORNER_M && squared == bend_squared {
                    joint_m - before_m
                } else {
                    joint_m
                };
                let reserve = squared + 2.0 * SLOWING_MPS2 * at_m.max(self.offset_m);
                if reserve < slowest.0 {
                    slowest = (reserve, at_m, squared);
                }
            }
        }
        (self.drive.slow_m, self.drive.slow_mps) = (slowest.1, slowest.2.sqrt());
        self.drive.mark(Cares::NEW_GROUND, false);
    }

    /// Halts for whoever is in its way, on the people's lanes that its path overlaps.
    fn mind_people(&mut self) {
        let Lookout { context, table, .. } = *self.lookout;
        let ahead_m = stopping_m(self.speed_mps) + PEOPLE_AHEAD_M;
        let (tail_m, far_m) = (self.offset_m - self.drive.half_length_m, self.nose_m() + ahead_m);
        let (mut sweep, buses) = (None, usize::from(self.drive.is_bus()));
        self.drive.wary_m = FAR_M;
        for leg in table[PATH][self.row].between(self.drive.first, self.drive.end) {
            let overlaps = context.city.overlaps(leg.lane);
            for overlap in overlaps.take_while(|overlap| overlap.other != Other::Road) {
                let stretch = overlap.stretches[buses];
                if !stretch.meets(&(tail_m - leg.start_m..self.drive.granted_m - leg.start_m)) {
                    continue;
                }
                let from_m = leg.start_m + stretch.metres().start;
                // Nobody steps on to a crossing that it holds, so one that is empty stays so.
                let mut is_clear = from_m < far_m && overlap.other == Other::Crossing;
                if from_m < far_m {
                    for person in walkers(context, self.lookout.traffic, overlap.lane) {
                        self.mind_person(sweep.get_or_insert_with(|| self.sweep(ahead_m)), person);
                        is_clear = false;
                    }
                }
                if !is_clear {
                    self.drive.wary_m = self.drive.wary_m.min(from_m);
                }
            }
        }
    }

    fn mind_person(&mut self, sweep: &mut Sweep, person: usize) {
        let stubs = &self.lookout.traffic.stubs;
        let people = stubs.table(Kind::Person);
        let position = course::position(people, person, self.lookout.time);
        let velocity = course::velocity(people, person).xy();
        let way = velocity * (FORESIGHT_SECONDS + self.speed_mps / FIRM_BRAKING_MPS2) / 2.0;
        let now = Solid {
            stub: crate::Handle::NULL,
            position,
            along: way.normalize_or(Vec2::X),
            half_m: Vec2::splat(PERSON_M),
            velocity,
        };
        let soon = Solid {
            position: position + way.extend(0.0).as_dvec3(),
            half_m: now.half_m + Vec2::X * way.length(),
            ..now
        };
        // It drives away from somebody who stands by its back half, or walks there while it is at speed.
        let minds_back = self.speed_mps < BRISK_MPS
            && (velocity.length() > MOVING_MPS || sweep.covers(position));
        let Some(touch) = sweep.touch(&soon, minds_back) else { return };
        // Nobody stops dead for what may not happen.
        let least_m =
            self.offset_m + self.speed_mps * self.speed_mps / (2.0 * HARDEST_BRAKING_MPS2);
        let halt_m = (touch.offset_m - PERSON_GAP_M).max(least_m);
        let halt_m = sweep
            .touch(&now, minds_back)
            .map_or(halt_m, |touch| halt_m.min(touch.offset_m - PERSON_GAP_M));
        self.halt(
            halt_m,
            WaitCause::Person,
            stubs.handle(Location::new(Kind::Person as usize, person)),
        );
    }

    #[inline]
    fn mind_bodies(&mut self) {
        let Lookout { context, table, time, .. } = *self.lookout;
        let (ahead_m, mut sweep) = (stopping_m(self.speed_mps) + BODIES_AHEAD_M, None);
        for solid in
            context.view.bodies.near(context.city.cell_index(table[FRAGMENT][self.row].cell()))
        {
            let away_m =
                (solid.position - course::position(table, self.row, time)).xy().length() as f32;
            if away_m > ahead_m + self.drive.half_length_m + solid.half_m.element_sum() {
                continue;
            }
            let Some(touch) = sweep.get_or_insert_with(|| self.sweep(ahead_m)).touch(solid, false)
            else {
                continue;
            };
            let speed_mps = solid.velocity.dot(touch.along);
            if speed_mps > MOVING_MPS {
                self.follow(touch.offset_m + self.drive.half_length_m, speed_mps);
            } else {
                let soonest_m =
                    self.offset_m + self.speed_mps * self.speed_mps / (2.0 * FIRM_BRAKING_MPS2);
                let halt_m = (touch.offset_m - BODY_GAP_M - 2.0 * self.drive.axle_m())
                    .max(soonest_m)
                    .min(touch.offset_m - PERSON_GAP_M);
                self.halt(halt_m, WaitCause::Body, Handle::NULL);
            }
        }
    }

    /// Keeps clear of vehicles from the lanes beside its path that are on it.
    fn mind_loans(&mut self) {
        let Lookout { context, traffic, table, .. } = *self.lookout;
        self.drive.mark(Cares::LOANS, false);
        for leg in table[PATH][self.row].onward(self.drive) {
            let borrower = traffic.junctions.lane(&context.city, leg.lane).borrower;
            let Some(other) = traffic.stubs.linked_row(borrower).filter(|&other| other != self.row)
            else {
                continue;
            };
            self.drive.mark(Cares::LOANS, true);
            for loan in table[PATH][other].loans.iter().filter(|loan| loan.lane == leg.lane) {
                let moved_m = if loan.moves == 0 { 0.0 } else { self.lookout.offset_m(other) };
                let from_m = leg.start_m + loan.from_m + moved_m;
                if from_m < self.offset_m {
                    continue;
                } else if loan.moves == 0 {
                    let halt_m = from_m - self.drive.half_length_m - PERSON_GAP_M;
                    self.halt(halt_m, WaitCause::RightOfWay, vehicle(traffic.stubs, other));
                } else {
                    self.follow(from_m, table[TRAVEL][other].speed_mps);
                }
            }
        }
    }

    fn mind_stops(&mut self) {
        let Lookout { context, table, .. } = *self.lookout;
        let path = &table[PATH][self.row];
        if self.drive.has(Cares::PULLED_OVER) {
            self.halt(
                path.swerve.out_m + path.swerve.ramp_m + self.drive.axle_m(),
                WaitCause::Halt,
                Handle::NULL,
            );
        }
        if !self.drive.is_bus() || context.config.driving.bus_stop_seconds == 0.0 {
            return;
        }
        let least_m = self.offset_m + self.speed_mps * self.speed_mps / (2.0 * FIRM_BRAKING_MPS2);
        for leg in path.onward(self.drive).skip(usize::from(self.drive.has(Cares::SERVED))) {
            let nose_m = f32::from(context.city.rule(leg.lane).bus_stop_m);
            let halt_m = leg.start_m + nose_m - self.drive.half_length_m;
            if nose_m > 0.0 && halt_m > least_m - 1.0 {
                self.halt(halt_m, WaitCause::Halt, Handle::NULL);
            }
        }
    }
}
