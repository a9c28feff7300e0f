//! How vehicles move. `update` is the batch pass over a block: it follows each vehicle's leader by the
//! intelligent driver model. It calls the scalar code of `attend` only for those that have something
//! else to mind, and whatever changes a lane's claims is left to `errands`, on the stepping thread.
//!
//! No two overlap, whatever the drivers do: a course is never laid beyond where its leader's tail
//! already is, nor beyond its grant.

mod arrive;
mod ask;
mod attend;
mod bends;
mod beside;
mod errands;
mod escape;
pub(crate) mod follow;
mod lane_change;
mod lapse;
mod leader;
mod lights;
mod on_line;
mod overtake;
mod plan;
mod pose;
mod review;
mod roam;
mod stop_at;
mod sweep;
mod swerve;
mod update;
mod wait;
mod wanted;

pub(crate) use arrive::{ease_in, has_room, has_room_to_return, leave, return_to_lane, start};
pub(crate) use beside::lane_at;
pub(super) use errands::settle;
pub(crate) use escape::{JAM_SECONDS, may_change_activity, would_run_into};
pub(crate) use plan::lane_after;
pub(crate) use pose::section_behind;
pub(crate) use roam::roaming_lane;
pub(crate) use stop_at::{can_stop_in, nearest_stop_m};
pub(crate) use swerve::{pull_into_slot, stay_put};
pub(crate) use wait::wait_of;
pub(super) use wanted::wanted_poses;

use super::Lookout;
use crate::state::stubs::driver::Driver;
use crate::state::stubs::paths::{Leg, Path};

/// How hard a driver brakes for what it sees in good time: a stop line, a bend, a lower limit.
const SLOWING_MPS2: f32 = 2.5;
/// How hard it is willing to brake for a light that turns amber.
const FIRM_BRAKING_MPS2: f32 = 4.0;
/// How hard it brakes for something that is about to hit it.
pub(crate) const PANIC_BRAKING_MPS2: f32 = 8.0;
/// However it is told to hurry, a vehicle on a lane goes no more than this over the limit.
const MAX_PACE: f32 = 1.3;
/// The gap that is kept between bumpers at all costs.
const BUMPER_M: f32 = 0.3;

/// The distance in which a driver stops in good time.
#[inline]
fn stopping_m(speed_mps: f32) -> f32 {
    braking_m(speed_mps, SLOWING_MPS2)
}

#[inline]
fn braking_m(speed_mps: f32, braking_mps2: f32) -> f32 {
    speed_mps * speed_mps * (0.5 / braking_mps2)
}

/// One vehicle, out of its block, with a view of everything else.
struct Vehicle<'a> {
    lookout: Lookout<'a>,
    driver: &'a mut Driver,
    speed_mps: f32,
}

impl<'a> Vehicle<'a> {
    #[inline]
    fn path(&self) -> &'a Path {
        self.lookout.stubs.paths.path(self.driver.id)
    }

    /// Every leg that it holds.
    #[inline]
    fn legs(&self) -> impl Iterator<Item = &'a Leg> + Clone + use<'a> {
        self.lookout.stubs.paths.legs(self.driver.id)
    }

    /// The leg that its middle is on, and those after.
    #[inline]
    fn onward(&self) -> impl Iterator<Item = &'a Leg> + Clone + use<'a> {
        self.lookout.stubs.paths.onward(self.driver.id, self.driver.offset_m)
    }
}
