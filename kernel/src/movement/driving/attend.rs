//! The scalar part of a vehicle's update. It runs in a parallel job.

use glam::DVec3;

use super::ask::{GrantResult, RequestInputs, request_m};
use super::lane_change::CHANGE_SECONDS;
use super::leader::Leader;
use super::review::Moving;
use super::{PANIC_BRAKING_MPS2, Vehicle, braking_m};
use crate::city::{FragmentId, LaneId};
use crate::movement::motion::proposal::Wanted;
use crate::state::junctions::Turn;
use crate::state::stubs::driver::{DriverFlags, FAR_M};
use crate::state::stubs::intent::Aim;
use crate::{Handle, WaitCause};

/// Per-vehicle results of the batch pass.
pub(super) struct Situation<'a> {
    pub inputs: RequestInputs<'a>,
    pub aim: Aim,
    /// The vehicle is stopped and cannot move off in this update.
    pub is_held: bool,
    pub position: DVec3,
    /// The cell index of the vehicle's tile, if a body or reserved ground is near.
    pub near_bodies: Option<usize>,
}

pub(super) struct ScalarResult {
    pub leader: Leader,
    pub moving: Moving,
    pub wanted: Option<Wanted>,
    pub needs_commit: bool,
}

impl Vehicle<'_> {
    pub fn attend(
        &mut self,
        Situation { inputs, aim, is_held, position, near_bodies }: Situation,
    ) -> ScalarResult {
        let mut needs_commit =
            self.driver.offset_m >= self.driver.milestone_m && self.pass_milestone();
        let (leader, mut moving) = (self.leader(), Moving::NONE);
        if self.driver.has(DriverFlags::NEW_GROUND) {
            self.find_bends();
        }
        self.clear_halt();
        if !is_held {
            self.react_to_pedestrians(position);
        }
        if let Some(cell) = near_bodies {
            self.react_to_bodies(cell, position, &mut moving);
            self.react_to_manoeuvres(position);
            if !is_held {
                self.react_to_strays(position);
            }
        }
        if self.driver.has(DriverFlags::LOANS) {
            self.react_to_loans(&mut moving);
        }
        self.react_to_stops();
        self.limit_overtaking();
        if matches!(aim, Aim::Brake | Aim::Dash | Aim::Halt) {
            let halt_m = self.driver.offset_m + braking_m(self.speed_mps, PANIC_BRAKING_MPS2);
            self.halt(halt_m, WaitCause::RightOfWay, Handle::NULL);
        }

        let mut wanted = None;
        if self.lapse() {
            needs_commit = true;
        } else if self.wants_more(&leader) {
            match self.ask(inputs) {
                GrantResult::Refused => {}
                GrantResult::Waits(plan, turn)
                    if plan.legs().len() <= Wanted::MAX_LANES && !self.is_overdue() =>
                {
                    let lane =
                        |index: usize| plan.legs().get(index).map_or(LaneId::NONE, |leg| leg.lane);
                    wanted = Some(Wanted { lanes: std::array::from_fn(lane), turn });
                }
                // The stepping thread repeats the request, because another vehicle may be granted the ground first.
                GrantResult::Waits(..) | GrantResult::Granted(..) | GrantResult::Starved(_) => {
                    self.driver.details.hold.until = Turn::NONE;
                    (needs_commit, self.driver.ask_seconds) = (true, 0.0)
                }
            }
        }
        if self.driver.change_seconds <= 0.0 {
            match (aim == Aim::Roam && self.better_lane().is_some())
                || (aim.travels() && self.plan_overtake().is_some())
            {
                true => needs_commit = true,
                false => self.driver.change_seconds = CHANGE_SECONDS,
            }
        }
        needs_commit |= self.wants_manoeuvre(inputs.is_near);
        let driver = &*self.driver;
        needs_commit |= !aim.travels()
            || driver.has(DriverFlags::SWERVE)
            || driver.halt_cause.is(WaitCause::Body)
            || driver.cause.is(WaitCause::Halt);
        ScalarResult { leader, moving, wanted, needs_commit }
    }

    pub fn wants_more(&self, leader: &Leader) -> bool {
        let driver = &*self.driver;
        let is_queued = self.speed_mps == 0.0 && leader.resting_tail_m < driver.granted_m;
        driver.granted_m - driver.nose_m() < request_m(self.speed_mps)
            && driver.ask_seconds <= 0.0
            && !is_queued
    }

    /// Updates the vehicle's current fragment and its next milestone. Returns whether it has lanes to release.
    pub fn pass_milestone(&mut self) -> bool {
        let (city, path) = (&*self.lookout.context.city, self.path());
        let (presence, driver) =
            (self.lookout.stubs.paths.presence(self.driver.id), &mut *self.driver);
        let (last, mut own) = (presence.end.wrapping_sub(1), presence.first);
        while own != last && path.leg(own).end_m() <= driver.offset_m {
            own = own.wrapping_add(1);
        }
        let (leg, details) = (path.leg(own), &mut driver.details);
        let cell = city.cell(leg.lane.cell());
        let (index, track) = cell.track_at(leg.lane.index(), driver.offset_m - leg.start_m);
        let fragment = FragmentId::new(leg.lane.cell(), index);
        let is_new_fragment = std::mem::replace(&mut details.fragment, fragment) != fragment;
        let is_new_lane = std::mem::replace(&mut details.lane, leg.lane) != leg.lane;
        details.lane_start_m = leg.start_m;

        let (mut needed, mut release_m) = (presence.first, FAR_M);
        while needed != own {
            let next = path.leg(needed.wrapping_add(1));
            let parted_m = city.rule(next.lane).parted_m[usize::from(presence.is_large()) + 1];
            let at_m = next.start_m + f32::from(parted_m) + driver.details.rear_m;
            if at_m > driver.offset_m {
                release_m = at_m;
                break;
            }
            needed = needed.wrapping_add(1);
        }
        driver.first_needed = needed.into();
        driver.milestone_m = release_m.min(leg.start_m + track.lane_offset_m + track.length_m);
        driver.mark(DriverFlags::HOLDS_AHEAD, own != last);
        if is_new_lane {
            driver.details.served = LaneId::NONE;
            driver.mark(DriverFlags::HAS_NEIGHBOUR, city.rule(leg.lane).has_neighbour);
        }
        if is_new_fragment {
            driver.free_mps = city.lane_row(leg.lane).speed_mps.min(driver.details.top_speed_mps);
            driver.mark(DriverFlags::NEW_GROUND, true);
        }
        needed != presence.first
    }
}
