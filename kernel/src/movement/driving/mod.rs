//! Vehicle movement. `update` is the batch pass over a block: each vehicle follows its leader by the intelligent
//! driver model. The scalar code in `attend` runs only for vehicles that have something else to react to. All
//! changes to lane claims are deferred to `errands`, on the stepping thread.
//!
//! Invariant: vehicles never overlap, whatever the drivers do, because a trajectory never extends beyond the
//! leader's current tail position or beyond the vehicle's grant.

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

pub(crate) use arrive::{
    align, ease_in, has_room, has_room_to_return, leave, return_to_lane, start,
};
pub(crate) use beside::lane_at;
pub(super) use errands::{settle, stop_dead};
pub(crate) use escape::{JAM_SECONDS, may_change_activity, would_run_into};
pub(crate) use plan::lane_after;
pub(crate) use pose::section_behind;
pub(crate) use roam::roaming_lane;
pub(crate) use stop_at::{can_stop_in, nearest_stop_m};
pub(crate) use swerve::{pull_into_slot, stay_put};
pub(crate) use wait::wait_of;
pub(super) use wanted::{CREEPING_MPS, wanted_poses};

use super::Lookout;
use crate::state::stubs::driver::Driver;
use crate::state::stubs::paths::{Leg, Path};

/// Deceleration for anything seen in good time: a stop line, a bend or a lower speed limit.
const SLOWING_MPS2: f32 = 2.5;
/// Maximum deceleration that a driver accepts for a light that turns amber.
const FIRM_BRAKING_MPS2: f32 = 4.0;
/// Deceleration for an imminent collision.
pub(crate) const PANIC_BRAKING_MPS2: f32 = 8.0;
/// Maximum speed of a vehicle on a lane, as a multiple of the speed limit, whatever pace its task requests.
const MAX_PACE: f32 = 1.3;
/// The hard minimum gap between bumpers.
const BUMPER_M: f32 = 0.3;

/// The comfortable stopping distance.
#[inline]
fn stopping_m(speed_mps: f32) -> f32 {
    braking_m(speed_mps, SLOWING_MPS2)
}

#[inline]
fn braking_m(speed_mps: f32, braking_mps2: f32) -> f32 {
    speed_mps * speed_mps * (0.5 / braking_mps2)
}

/// One vehicle, copied out of its block, with read access to the rest of the world.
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

    /// All the legs that the vehicle has claimed.
    #[inline]
    fn legs(&self) -> impl Iterator<Item = &'a Leg> + Clone + use<'a> {
        self.lookout.stubs.paths.legs(self.driver.id)
    }

    /// The leg under the vehicle's centre, and all later legs.
    #[inline]
    fn onward(&self) -> impl Iterator<Item = &'a Leg> + Clone + use<'a> {
        self.lookout.stubs.paths.onward(self.driver.id, self.driver.offset_m)
    }
}
