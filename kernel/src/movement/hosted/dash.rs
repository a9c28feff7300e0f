//! Moves a pedestrian that a task has taken off the lanes: one who runs to a point, or is knocked down.

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};

use super::afoot::Nearest;
use super::{AT_REST_MPS, Record, Surroundings};
use crate::Activity;
use crate::city::LaneId;
use crate::movement::oncoming::Oncoming;
use crate::state::stubs::intent::{Aim, Intent};

/// The base speed, which the intent's pace multiplies.
const WALKING_MPS: f32 = 1.5;
/// The acceleration of a standing jump.
const ACCELERATION_MPS2: f32 = 12.0;
/// The pedestrian slows so as to cover the remaining distance in about this time.
const ARRIVING_SECONDS: f32 = 0.18;
/// Within this distance of the goal, the pedestrian no longer goes round obstacles.
const LAST_STEP_M: f32 = 0.5;
/// Maximum turn per second, as the tangent of the angle.
const TURN_PER_SECOND: f32 = 5.5;
/// A pedestrian who is hit takes this fraction of the hitter's velocity, up to this speed, and is thrown sideways.
const THROWN_SHARE: f32 = 0.5;
const MAX_THROWN_MPS: f32 = 6.0;
const THROWN_ASIDE_MPS: f32 = 1.5;
const SLIDING_MPS2: f32 = 7.0;

/// Sets the pedestrian's velocity and facing for this step.
pub(super) fn steer(
    surroundings: &Surroundings,
    record: &mut Record,
    intent: &Intent,
    is_new_aim: bool,
) {
    let (context, mut velocity) = (surroundings.lookout.context, Vec3::from(record.velocity).xy());
    let dt = context.clock.dt();
    if intent.aim() == Aim::Halt {
        if let Some(hitter) =
            Oncoming::find(context, &record.solid(), LaneId::NONE).filter(|_| is_new_aim)
        {
            let left = hitter.corridor.along.perp();
            velocity = (hitter.velocity * THROWN_SHARE).clamp_length_max(MAX_THROWN_MPS)
                - left * THROWN_ASIDE_MPS.copysign(hitter.corridor.centre.dot(left));
        }
        let sliding = velocity.move_towards(Vec2::ZERO, SLIDING_MPS2 * dt).extend(0.0);
        // A pedestrian who is lying still does not move out of the way.
        record.velocity = match sliding {
            Vec3::ZERO => [0.0; 3],
            _ => Nearest::find(surroundings, record)
                .limit(sliding, dt)
                .clamp_length_max(sliding.length())
                .into(),
        };
        return;
    }
    let nearest = Nearest::find(surroundings, record);
    let way = (Vec2::from(intent.point).as_dvec2() - DVec3::from(record.position).xy()).as_vec2();
    let left_m = (way.length() + f32::from(intent.beyond_m)).max(0.0);
    let (facing, speed_mps) = (
        Vec2::from(record.facing),
        (WALKING_MPS * intent.pace()).min(left_m / ARRIVING_SECONDS.max(dt)),
    );
    let straight = way.normalize_or(facing);
    let wish = if left_m < LAST_STEP_M { straight } else { nearest.skirt(straight) }
        * if speed_mps < 2.0 * AT_REST_MPS { 0.0 } else { speed_mps };
    let wanted = velocity.move_towards(wish, ACCELERATION_MPS2 * dt);
    record.velocity = nearest.limit(wanted.extend(0.0), dt).into();
    let at_rest = if intent.activity == Activity::Confronting as u8 { way } else { facing };
    let goal = wish.try_normalize().unwrap_or(at_rest.normalize_or(facing));
    let sine =
        if facing.dot(goal) < 0.0 { facing.perp_dot(goal).signum() } else { facing.perp_dot(goal) };
    let max_turn = (TURN_PER_SECOND * dt).min(1.0);
    record.facing = (facing + facing.perp() * sine.clamp(-max_turn, max_turn)).normalize().into();
}
