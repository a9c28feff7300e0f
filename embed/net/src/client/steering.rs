//! Turns a forecast into the straight legs along which a world's stubs move. A visible stub never jumps: its
//! position error is removed gradually, at a speed that is hard to notice.

use glam::{DVec3, Vec3, Vec3Swizzles};
use throng::replica::{Leg, Pose, Replica};
use throng::{Control, Handle, Kind};

use crate::course::{Forecast, Motion, Tick, angle_between, direction};
use crate::wire::within_world;

/// The duration of a leg while a stub turns, changes speed or is being corrected, and otherwise.
pub(super) const SHORT_SECONDS: f32 = 0.2;
const LONG_SECONDS: f32 = 3.0;
/// An error shrinks at this speed, plus this share of itself per second.
const CORRECTION_MPS: f32 = 0.5;
const CORRECTION_PER_SECOND: f32 = 3.0;
/// Below these errors, a stub may use a long leg.
const SETTLED_M: f32 = 0.02;
const SETTLED_TURNS: u16 = 200;
/// A larger error is removed at once, if no observer would see the jump.
const JUMP_M: f32 = 1.5;
/// The maximum catch-up speed of a pedestrian and of a vehicle, unless its own speed plus `SPARE_MPS` is higher.
const TOP_MPS: [f32; 2] = [6.5, 38.0];
const SPARE_MPS: f32 = 2.0;
/// In a stall, a stub coasts for the distance that it would cover in this time.
const EASING_SECONDS: f32 = 1.0;

/// The time at which forecasts are evaluated. It slows to a stop in a stall, so that cars do not drive through walls.
#[derive(Clone, Copy, Debug)]
pub(super) struct Moment {
    pub time: Tick,
    /// How long the mirror has been stalled. Negative if it is not stalled.
    pub stalled_seconds: f32,
}

impl Moment {
    #[inline]
    pub fn read(self, forecast: &Forecast, ahead_seconds: f32) -> Motion {
        let (seconds, stalled) = (
            self.time.seconds_since(forecast.since) + ahead_seconds,
            self.stalled_seconds + ahead_seconds,
        );
        if self.stalled_seconds <= 0.0 {
            return forecast.at(seconds);
        }
        let pace = libm::expf(-stalled / EASING_SECONDS);
        let motion = forecast.at(seconds - stalled + EASING_SECONDS * (1.0 - pace));
        Motion { speed_mps: motion.speed_mps * pace, ..motion }
    }
}

pub(super) fn pose_of(motion: &Motion) -> Pose {
    Pose { position: within_world(motion.position).as_dvec3(), heading: motion.heading }
}

/// The error that remains after `seconds` of correction.
fn remaining_error(error: Vec3, seconds: f32) -> Vec3 {
    let error_m = error.length();
    error
        * (1.0 - (CORRECTION_MPS + CORRECTION_PER_SECOND * error_m) * seconds / error_m.max(1.0e-6))
            .max(0.0)
}

/// Gives a stub that is not in a vehicle its next leg, and returns the leg's duration. `None` if the stub no
/// longer exists.
#[inline]
pub(super) fn steer(
    replica: &mut Replica,
    stub: Handle,
    kind: Kind,
    forecast: &Forecast,
    moment: Moment,
) -> Option<f32> {
    let (mut start, now) = (replica.pose(stub, 0.0)?, moment.read(forecast, 0.0));
    let mut error = (start.position - now.position.as_dvec3()).as_vec3();
    if error.length_squared() > JUMP_M * JUMP_M && replica.may_jump(stub, pose_of(&now).position) {
        (start, error) = (pose_of(&now), Vec3::ZERO);
    }
    let is_settled = error.length_squared() < SETTLED_M * SETTLED_M
        && angle_between(start.heading, now.heading) < SETTLED_TURNS;
    let is_steady = moment.stalled_seconds <= 0.0
        && !forecast.is_changing(moment.time.seconds_since(forecast.since), &now);
    let seconds = if is_settled && is_steady { LONG_SECONDS } else { SHORT_SECONDS };
    let then = moment.read(forecast, seconds);
    let way =
        (pose_of(&then).position - start.position).as_vec3() + remaining_error(error, seconds);
    let top_mps = TOP_MPS[usize::from(kind == Kind::Vehicle)]
        .max(now.speed_mps.max(then.speed_mps) + SPARE_MPS);
    let way = way.clamp_length_max(top_mps * seconds);
    let mut leg = Leg {
        end: Pose { position: start.position + way.as_dvec3(), heading: then.heading },
        seconds,
        speeds_mps: [now.speed_mps, then.speed_mps],
    };
    // With a large error, as after an outage, face the direction of travel so that the stub does not appear to slide.
    if error.length_squared() > 4.0 * JUMP_M * JUMP_M && way.xy() != glam::Vec2::ZERO {
        (leg.end.heading, leg.speeds_mps) =
            (crate::course::turns(libm::atan2f(way.y, way.x)), [way.length() / seconds; 2]);
    }
    replica.steer(stub, start, &leg);
    Some(seconds)
}

/// An occupant's placement in its vehicle. Its forecast is in the vehicle's frame.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Seat {
    pub vehicle: Handle,
    /// The position error in that frame when the trajectory arrived, and the time of arrival.
    error: Vec3,
    since: Tick,
}

impl Seat {
    /// `stub` is null if it has not spawned yet.
    pub fn new(
        replica: &Replica,
        stub: Handle,
        vehicle: Handle,
        forecast: &Forecast,
        moment: Moment,
    ) -> Self {
        let error = replica.pose(stub, 0.0).zip(replica.pose(vehicle, 0.0)).map(|(own, frame)| {
            let (way, facing) = (
                (own.position - frame.position).as_vec3(),
                direction(frame.heading.wrapping_neg()),
            );
            way.xy().rotate(facing).extend(way.z) - moment.read(forecast, 0.0).position
        });
        Self { vehicle, error: error.unwrap_or_default(), since: moment.time }
    }

    /// Where the occupant is after some time, and its speed in the vehicle.
    pub fn pose(
        &self,
        replica: &Replica,
        forecast: &Forecast,
        moment: Moment,
        ahead_seconds: f32,
    ) -> Option<(Pose, f32)> {
        let (frame, motion) =
            (replica.pose(self.vehicle, ahead_seconds)?, moment.read(forecast, ahead_seconds));
        let place = motion.position
            + remaining_error(
                self.error,
                (moment.time.seconds_since(self.since) + ahead_seconds).max(0.0),
            );
        let place: DVec3 = place
            .xy()
            .rotate(direction(frame.heading))
            .extend(place.z)
            .clamp_length_max(50.0)
            .as_dvec3();
        Some((
            Pose {
                position: frame.position + place,
                heading: frame.heading.wrapping_add(motion.heading),
            },
            motion.speed_mps,
        ))
    }

    /// Gives the occupant a leg of at most `seconds`, and returns its duration. If the host moves the vehicle,
    /// the occupant follows it, even by a jump.
    pub fn steer(
        &self,
        replica: &mut Replica,
        stub: Handle,
        forecast: &Forecast,
        moment: Moment,
        seconds: f32,
    ) -> Option<f32> {
        let ((goal, speed_mps), here) =
            (self.pose(replica, forecast, moment, 0.0)?, replica.pose(stub, 0.0)?);
        let vehicle = replica.world().stub(self.vehicle)?;
        let is_there = vehicle.control == Control::Host
            || here.position.distance(goal.position) < SETTLED_M.into()
            || replica.may_jump(stub, goal.position);
        let is_still = is_there
            && speed_mps == 0.0
            && remaining_error(self.error, moment.time.seconds_since(self.since)) == Vec3::ZERO;
        let (start, seconds) = (
            if is_there { goal } else { here },
            if is_still { seconds } else { seconds.min(SHORT_SECONDS) },
        );
        let (mut end, _) = self.pose(replica, forecast, moment, seconds)?;
        let top_mps = TOP_MPS[1].max(vehicle.speed_mps) + SPARE_MPS;
        end.position = start.position
            + (end.position - start.position).clamp_length_max((top_mps * seconds).into());

        replica.steer(
            stub,
            start,
            &Leg {
                end,
                seconds,
                speeds_mps: [if speed_mps > 0.0 { speed_mps } else { vehicle.speed_mps }; 2],
            },
        );
        Some(seconds)
    }
}
