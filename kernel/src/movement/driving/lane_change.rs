//! Lane changes: a roaming vehicle moves to an adjacent lane on which it can get further.

use glam::{Vec3, Vec3Swizzles};

use super::arrive::{Entrant, Room};
use super::beside::Beside;
use super::errands::VehicleMut;
use super::leader::Leader;
use super::{SLOWING_MPS2, Vehicle, stopping_m};
use crate::Mode;
use crate::movement::Lookout;
use crate::state::junctions::Turn;
use crate::state::stubs::driver::Traits;
use crate::state::stubs::driver::{DriverFlags, FAR_M};
use crate::state::stubs::intent::Aim;
use crate::state::stubs::paths::{Loan, Swerve, VehicleId};
use crate::state::view::keyhole::Band;
use crate::{Kind, LaneState};

/// A follower considers a lane change at this interval, and only with at least this much of its lane left.
pub(super) const CHANGE_SECONDS: f32 = 2.0;
const MIN_LANE_LEFT_M: f32 = 30.0;
/// Minimum extra distance before stopping that makes a lane change worthwhile.
const GAIN_M: f32 = 13.0;
/// How far the rear corner lags behind while the vehicle turns.
const TAIL_SWING_M: f32 = 0.6;
/// A dot further away than this has time to fade out of the way.
const DOTS_M: f32 = 40.0;

pub(super) struct LaneChange {
    beside: Beside,
    room: Room,
    /// 1 for right, -1 for left.
    side: f32,
}

/// The distance that a vehicle with its nose at `nose_m` can expect to cover behind `leader`.
fn prospect_m(leader: &Leader, nose_m: f32) -> f32 {
    leader.tail_m - nose_m + stopping_m(leader.speed_mps)
}

impl Vehicle<'_> {
    /// Whether the vehicle never changes lane: it has a trailer, is a tram or a bicycle, or runs a transit line.
    fn keeps_its_lane(&self) -> bool {
        let driver = &*self.driver;
        driver.is(Traits::HAS_SECTIONS)
            || driver.is_of(Mode::Tram)
            || driver.is_of(Mode::Bicycle)
            || self.run().is_some()
    }

    /// Finds a better adjacent lane that has a safe gap.
    pub fn better_lane(&mut self) -> Option<LaneChange> {
        let (leader, ramp_m) = (self.leader(), self.ramp_m());
        let (Lookout { context, streets, stubs, junctions, time }, driver) =
            (self.lookout, &*self.driver);
        let (city, nose_m, own) =
            (&*context.city, driver.nose_m(), stubs.paths.last_leg(driver.id));
        // The distance that the nose travels until the tail is on the new centre line.
        let way_m = ramp_m + 2.0 * driver.axle_m() + context.config.driving.standing_gap_m;
        let (own_prospect_m, its) =
            (prospect_m(&leader, nose_m), stubs.paths.presence(driver.leader));
        let halting_tail_m = leader.tail_m + (its.halt_m - its.offset_at(time)).max(0.0);
        let is_free = !driver.has(DriverFlags::SWERVE) && !self.keeps_its_lane()
            && self.speed_mps > 0.0
            && own_prospect_m < 2.0 * stopping_m(driver.free_mps)
            && stubs.paths.presence(driver.id).leg_count() == 1
            && own.end_m() - driver.offset_m > MIN_LANE_LEFT_M
            && leader.tail_m - nose_m > ramp_m * (1.0 - leader.speed_mps / self.speed_mps).max(0.5)
            // The vehicle stops following this leader, so it must clear any point where the leader may stop.
            && leader.resting_tail_m.min(halting_tail_m) - nose_m > ramp_m
            && junctions.lane(city, own.lane).borrower == VehicleId::NONE
            && self.may_stop_until(nose_m + way_m);
        let is_walked = |lane, from_m: f32| {
            city.is_walked(
                lane,
                &(from_m..from_m + way_m + driver.half_length_m),
                driver.is_large(),
            )
        };
        if !is_free || is_walked(own.lane, driver.offset_m - own.start_m) {
            return None;
        }
        [-self.kerb_side(), self.kerb_side()].into_iter().find_map(|side| {
            let beside = self.beside(driver.offset_m, side * self.lane_width_m())?;
            let Beside { lane, offset_m, is_same_way } = beside;
            let fits = city.admits(lane, driver.access()) && city.allows(lane, driver.access());
            let is_booked = junctions.bookings.of(lane, Turn::now(&context.clock)).is_some();
            if !is_same_way
                || !fits
                || is_booked
                || streets.lane_state(city, lane) != LaneState::Open
            {
                return None;
            }
            let (half_length_m, speed_mps) = (driver.half_length_m, self.speed_mps);
            let entrant = Entrant {
                lane,
                offset_m,
                half_length_m,
                rear_m: driver.details.rear_m,
                speed_mps,
                braking_mps2: SLOWING_MPS2,
                own_lane_mps2: SLOWING_MPS2,
                has_reserved: false,
            };
            let (room, nose_m) = (entrant.find_room(&self.lookout)?, offset_m + half_length_m);
            let is_better = prospect_m(&room.leader, nose_m) > own_prospect_m + GAIN_M
                && room.leader.resting_tail_m.min(room.granted_m) > nose_m + way_m;
            (is_better && !is_walked(lane, offset_m)).then_some(LaneChange { beside, room, side })
        })
    }
}

impl VehicleMut<'_, '_> {
    /// Whether `point` is well inside the stub range. Dots travel outside the range, and a nearby dot in the next
    /// lane could not fade out in time.
    fn is_far_from_dots(&self, point: Vec3) -> bool {
        let cell = self.context.city.cell_index(self.driver.details.lane.cell());
        [Vec3::X, Vec3::Y, -Vec3::X, -Vec3::Y].into_iter().all(|way| {
            let mut watchers = self.context.view.ranging_in(cell);
            watchers.any(|(_, it)| it.band(Kind::Vehicle, point + way * DOTS_M) != Band::Outside)
        })
    }

    pub fn change_lanes(&mut self, aim: Aim) {
        self.driver.change_seconds = CHANGE_SECONDS;
        let position = self.traffic.stubs.position_in(Kind::Vehicle, self.slot, self.time);
        // A vehicle that the host requested may stay outside the range permanently, and must still change lanes.
        let stubs = &*self.traffic.stubs;
        let lifecycle = stubs.lifecycle(Kind::Vehicle.at(stubs.row_of(Kind::Vehicle, self.slot)));
        if lifecycle.is_background() && !self.is_far_from_dots(position.as_vec3()) {
            return;
        }
        let change = if aim == Aim::Roam { self.vehicle().better_lane() } else { None };
        let Some(LaneChange { beside, room, side }) = change else { return self.overtake(aim) };
        let (old, end) = (self.driver.details, self.presence().end);
        self.release_until(end);
        self.revise();
        self.take_room(beside.lane, beside.offset_m, &room);
        let from_m = -old.lane_start_m - self.driver.half_length_m - TAIL_SWING_M;
        self.take_loans([Loan { lane: old.lane, from_m, moves: 1 }; 2]);
        let vehicle = self.vehicle();
        let (line, driver) = (vehicle.line(), &*vehicle.driver);
        let aside_m = (line.local(position) - line.point(driver.offset_m)).xy().length();
        let (out_m, ramp_m) = (driver.offset_m + driver.axle_m(), vehicle.ramp_m());
        self.start_swerve(Swerve {
            from_m: -side * aside_m,
            peak_m: 0.0,
            out_m,
            back_m: FAR_M,
            ramp_m,
        });
    }
}
