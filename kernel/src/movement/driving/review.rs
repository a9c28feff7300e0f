//! What a driver reacts to besides its leader: pedestrians, the host's bodies, vehicles from other lanes, and bus
//! stops.

use glam::{DVec3, Vec2, Vec3Swizzles};

use super::sweep::Sweep;
use super::{FIRM_BRAKING_MPS2, Vehicle, braking_m, stopping_m};
use crate::Mode;
use crate::city::rules::Other;
use crate::movement::Lookout;
use crate::movement::junctions::Pedestrian;
use crate::state::stubs::driver::{Cause, DriverFlags, FAR_M};
use crate::state::stubs::intent::Conduct;
use crate::state::stubs::kind_at;
use crate::state::view::Solid;
use crate::{Handle, Kind, WaitCause};

/// How far beyond its stopping distance a driver looks for pedestrians, and for bodies.
pub(super) const PEOPLE_AHEAD_M: f32 = 4.0;
pub(super) const BODIES_AHEAD_M: f32 = 16.0;
/// The same for pedestrians off their lanes, who may have moved since they were listed.
pub(super) const STRAYS_AHEAD_M: f32 = PEOPLE_AHEAD_M + 3.0;
/// The gap left before a pedestrian, and before a stationary body. The wheelbase is added to the second, which
/// leaves room to steer round the body.
pub(super) const PERSON_GAP_M: f32 = 1.2;
pub(super) const BODY_GAP_M: f32 = 5.0;
/// Half the width of a pedestrian, and how far ahead drivers predict pedestrians, in addition to the time to stop.
const PERSON_M: f32 = 0.25;
const FORESIGHT_SECONDS: f32 = 1.0;
/// Above this speed, a vehicle passes a pedestrian at its side sooner than it could stop.
const BRISK_MPS: f32 = 3.0;
/// The vehicle follows a body that moves in its direction faster than this, and stops for any other.
pub(super) const MOVING_MPS: f32 = 0.5;

/// A moving object ahead of a vehicle, other than its leader.
#[derive(Clone, Copy, Debug)]
pub(super) struct Moving {
    pub tail_m: f32,
    pub speed_mps: f32,
}

impl Moving {
    pub const NONE: Self = Self { tail_m: FAR_M, speed_mps: 0.0 };

    fn note(&mut self, tail_m: f32, speed_mps: f32) {
        if tail_m < self.tail_m {
            *self = Self { tail_m, speed_mps };
        }
    }
}

impl<'a> Vehicle<'a> {
    pub fn clear_halt(&mut self) {
        (self.driver.halt_m, self.driver.halt_cause) = (FAR_M, Cause::NONE);
    }

    pub fn halt(&mut self, offset_m: f32, cause: WaitCause, on: Handle) {
        let driver = &mut *self.driver;
        if offset_m < driver.halt_m {
            (driver.halt_m, driver.halt_cause, driver.details.halt_for) =
                (offset_m, Cause::of(cause), on);
        }
    }

    pub fn sweep(&self, ahead_m: f32) -> Sweep<'a> {
        let driver = &*self.driver;
        let end_m = (driver.offset_m + ahead_m).min(driver.granted_m - driver.half_length_m);
        Sweep::new(self.line(), driver, [driver.offset_m, end_m])
    }

    /// Stops for pedestrians in the vehicle's way, on the pedestrian lanes that its path overlaps.
    pub fn react_to_pedestrians(&mut self, position: DVec3) {
        let (lookout, ahead_m) = (self.lookout, stopping_m(self.speed_mps) + PEOPLE_AHEAD_M);
        let (city, far_m) = (&*lookout.context.city, self.driver.nose_m() + ahead_m);
        if self.driver.wary_m >= far_m {
            return;
        }
        let (mut sweep, buses, mut wary_m) = (None, usize::from(self.driver.is_large()), FAR_M);
        // A sweep extends up to one vehicle length beyond the requested distance.
        let reach_m =
            ahead_m + 3.0 * self.driver.half_length_m + 2.0 * self.driver.details.half_width_m;
        for leg in self.legs() {
            let held = self.driver.tail_m() - leg.start_m..self.driver.granted_m - leg.start_m;
            if held.start >= leg.length_m {
                continue;
            }
            for overlap in
                city.overlaps(leg.lane).take_while(|overlap| overlap.other != Other::Road)
            {
                let stretch = overlap.stretches[buses];
                if !stretch.meets(&held) {
                    continue;
                }
                let from_m = leg.start_m + stretch.metres().start;
                // No pedestrian steps on to a crossing that the vehicle holds, so an empty crossing stays empty.
                let mut is_clear = from_m < far_m && overlap.other == Other::Crossing;
                if from_m < far_m && lookout.junctions.is_busy(city, overlap.lane) {
                    for person in lookout.pedestrians(overlap.lane) {
                        let way_m = person.velocity.length() * self.foresight_seconds();
                        if (person.position - position).xy().as_vec2().length() < reach_m + way_m {
                            self.react_to_pedestrian(
                                sweep.get_or_insert_with(|| self.sweep(ahead_m)),
                                person,
                            );
                        }
                        is_clear = false;
                    }
                }
                if !is_clear {
                    wary_m = wary_m.min(from_m);
                }
            }
        }
        self.driver.wary_m = wary_m;
    }

    /// Halts for the pedestrians in its path who are off their lanes.
    pub fn react_to_strays(&mut self, position: DVec3) {
        let (Lookout { stubs, junctions, time, .. }, mut sweep) = (self.lookout, None);
        let stopping_m = stopping_m(self.speed_mps);
        let reach_m = stopping_m + self.driver.half_length_m + STRAYS_AHEAD_M;
        for stray in junctions.strays.all() {
            let is_near = DVec3::from(stray.position).xy().distance(position.xy()) < reach_m.into();
            let found = is_near.then(|| stubs.find(stray.stub)).flatten();
            if let Some(at) =
                found.filter(|&at| kind_at(at) == Some(Kind::Person) && stubs.lane(at).is_some())
            {
                let person = Pedestrian {
                    member: stray.stub.0.index() as u32,
                    position: stubs.position(at, time),
                    velocity: stubs.velocity(at, time).xy(),
                };
                self.react_to_pedestrian(
                    sweep.get_or_insert_with(|| self.sweep(stopping_m + PEOPLE_AHEAD_M)),
                    person,
                );
            }
        }
    }

    fn foresight_seconds(&self) -> f32 {
        FORESIGHT_SECONDS + self.speed_mps / FIRM_BRAKING_MPS2
    }

    fn react_to_pedestrian(
        &mut self,
        sweep: &mut Sweep,
        Pedestrian { member, position, velocity }: Pedestrian,
    ) {
        let way = velocity * self.foresight_seconds() / 2.0;
        let (along, half_m) = (way.normalize_or(Vec2::X), Vec2::splat(PERSON_M));
        let now = Solid { stub: Handle::NULL, position, along, half_m, velocity };
        let soon = Solid {
            position: position + way.extend(0.0).as_dvec3(),
            half_m: half_m + Vec2::X * way.length(),
            ..now
        };
        // Ignore a pedestrian who stands beside the rear half of the vehicle, or who walks there while the vehicle
        // is at speed.
        let includes_rear = self.speed_mps < BRISK_MPS
            && (velocity.length() > MOVING_MPS || sweep.covers(position));
        let Some(touch) = sweep.touch(&soon, includes_rear) else { return };
        // Do not brake hard for a collision that is only predicted.
        let soonest_m = self.driver.offset_m + braking_m(self.speed_mps, FIRM_BRAKING_MPS2);
        let halt_m = (touch.offset_m - PERSON_GAP_M).max(soonest_m);
        let halt_m = (sweep.touch(&now, includes_rear))
            .map_or(halt_m, |touch| halt_m.min(touch.offset_m - PERSON_GAP_M));
        self.halt(halt_m, WaitCause::Person, self.lookout.stubs.handle_at(member));
    }

    /// Reacts to the bodies near the cell with index `cell`. `position` is the vehicle's.
    pub fn react_to_bodies(&mut self, cell: usize, position: DVec3, moving: &mut Moving) {
        let (ahead_m, mut sweep) = (stopping_m(self.speed_mps) + BODIES_AHEAD_M, None);
        let half_length_m = self.driver.half_length_m;
        for solid in self.lookout.context.view.bodies.near(cell) {
            let reach_m = ahead_m + half_length_m + solid.half_m.element_sum();
            if (solid.position - position).xy().as_vec2().length_squared() > reach_m * reach_m
                || self.lookout.junctions.manoeuvres.includes(solid)
            {
                continue;
            }
            let sweep = sweep.get_or_insert_with(|| self.sweep(ahead_m));
            let Some(touch) = sweep.touch(solid, false) else { continue };
            let speed_mps = solid.velocity.dot(touch.along);
            if speed_mps > MOVING_MPS {
                moving.note(touch.offset_m + half_length_m, speed_mps);
            } else {
                let soonest_m = self.driver.offset_m + braking_m(self.speed_mps, FIRM_BRAKING_MPS2);
                let halt_m = (touch.offset_m - BODY_GAP_M - 2.0 * self.driver.axle_m())
                    .max(soonest_m)
                    .min(touch.offset_m - PERSON_GAP_M);
                self.halt(halt_m, WaitCause::Body, Handle::NULL);
            }
        }
    }

    /// Keeps clear of vehicles from adjacent lanes that have borrowed part of this vehicle's path.
    pub fn react_to_loans(&mut self, moving: &mut Moving) {
        let Lookout { context, stubs, junctions, time, .. } = self.lookout;
        self.driver.mark(DriverFlags::LOANS, false);
        for leg in self.onward() {
            let borrower = junctions.lane(&context.city, leg.lane).borrower.some();
            let Some(other) = borrower.filter(|&other| other != self.driver.id) else { continue };
            self.driver.mark(DriverFlags::LOANS, true);
            let presence = stubs.paths.presence(other);
            for loan in stubs.paths.path(other).loans.iter().filter(|loan| loan.lane == leg.lane) {
                let moved_m = if loan.moves == 0 { 0.0 } else { presence.offset_at(time) };
                let from_m = leg.start_m + loan.from_m + moved_m;
                if from_m < self.driver.offset_m {
                    continue;
                } else if loan.moves == 0 {
                    let halt_m = from_m - self.driver.half_length_m - PERSON_GAP_M;
                    self.halt(halt_m, WaitCause::RightOfWay, presence.stub);
                } else {
                    moving.note(from_m, presence.speed_at(time));
                }
            }
        }
    }

    pub fn react_to_stops(&mut self) {
        let context = self.lookout.context;
        if self.driver.has(DriverFlags::PULLED_OVER) {
            let swerve = self.path().swerve;
            // Other vehicles must not steer round a vehicle that has pulled over only to yield.
            let cause = if self.driver.shows(Conduct::YIELDS) {
                WaitCause::RightOfWay
            } else {
                WaitCause::Halt
            };
            self.halt(swerve.out_m + swerve.ramp_m + self.driver.axle_m(), cause, Handle::NULL);
        }
        let calls = self.driver.is_of(Mode::Bus) || self.driver.is_of(Mode::Tram);
        if !calls || context.config.driving.bus_stop_seconds == 0.0 {
            return;
        }
        let soonest_m = self.driver.offset_m + braking_m(self.speed_mps, FIRM_BRAKING_MPS2);
        if self.run().is_some() || self.driver.is_of(Mode::Tram) {
            if let Some(halt_m) = self.line_stop_m().filter(|&halt_m| halt_m > soonest_m - 1.0) {
                self.halt(halt_m, WaitCause::Halt, Handle::NULL);
            }
            return;
        }
        let served = self.driver.details.served;
        for leg in self.onward().filter(|leg| leg.lane != served) {
            let nose_m = f32::from(context.city.rule(leg.lane).bus_stop_m);
            let halt_m = leg.start_m + nose_m - self.driver.half_length_m;
            if nose_m > 0.0 && halt_m > soonest_m - 1.0 {
                self.halt(halt_m, WaitCause::Halt, Handle::NULL);
            }
        }
    }
}
