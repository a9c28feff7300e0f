//! How a walker goes round the host's bodies, and round vehicles where its path lies over their road.

use glam::{Vec2, Vec3Swizzles};

use super::steady::LOOKING_SECONDS;
use super::steer::Neighbour;
use super::wish::{Lookout, Wishing};
use crate::base::api::instances::radians;
use crate::movement::junctions::claims::{Holder, holders};
use crate::state::stubs::columns::{FRAGMENT, TRAVEL};
use crate::state::stubs::course;
use crate::state::stubs::leg::ROAD_AHEAD_M;
use crate::state::view::Solid;
use crate::{Handle, Kind};

/// It starts round a body this far before it, and gives it this berth.
pub(super) const BODY_AHEAD_M: f32 = 3.5;
const BODY_BERTH_M: f32 = 0.4;
/// To steering, a body is a person who stands this far inside its nearest edge.
const INSET_M: f32 = 0.2;
/// A walker slower than this has come to a stand before a body.
const HALTED_MPS: f32 = 0.2;

impl Lookout<'_> {
    /// Moves a walker's line to the side of each body in its way, or turns it round if one fills the
    /// lane. Gives the nearest, for steering.
    #[inline(always)]
    pub fn go_round_bodies(&self, wishing: &mut Wishing, follows_lane: bool) -> Option<Neighbour> {
        let (city, row, mut nearest) = (&*self.context.city, wishing.row, None);
        for solid in
            self.context.view.bodies.near(city.cell_index(self.table[FRAGMENT][row].cell()))
        {
            self.go_round(solid, wishing, follows_lane, &mut nearest);
        }
        let travel = &self.table[TRAVEL][row];
        if wishing.leg.road_m(wishing.place.x) <= 0.0
            && self.traffic.junctions.footing(city, travel.lane).claims_over != 0
        {
            // One who has cut a corner is on its lane some way before that starts.
            let offset_m = travel.leg_end_m - wishing.leg.length_m + wishing.place.x;
            let offset_m = offset_m.clamp(0.0, travel.lane_length_m);
            let reach = offset_m - 1.0..offset_m + ROAD_AHEAD_M;
            for overlap in
                city.overlaps(travel.lane).filter(|overlap| overlap.stretches[2].meets(&reach))
            {
                let can_touch = |holder: &Holder| {
                    overlap.stretches[usize::from(holder.drive.is_bus())].meets(&reach)
                };
                for holder in
                    holders(self.context, self.traffic, overlap.lane, self.time).filter(can_touch)
                {
                    wishing.plan.steady_seconds = LOOKING_SECONDS;
                    self.go_round(&self.solid_of(&holder), wishing, follows_lane, &mut nearest);
                }
            }
        }
        nearest
    }

    fn solid_of(&self, Holder { row, drive, .. }: &Holder) -> Solid {
        let table = self.traffic.stubs.table(Kind::Vehicle);
        let (sine, cosine) = libm::sincosf(radians(course::heading(table, *row, self.time)));
        Solid {
            stub: Handle::NULL,
            position: course::position(table, *row, self.time),
            along: Vec2::new(cosine, sine),
            half_m: Vec2::new(drive.half_length_m, drive.half_width_m),
            velocity: course::velocity(table, *row).xy(),
        }
    }

    #[inline]
    fn go_round(
        &self,
        solid: &Solid,
        wishing: &mut Wishing,
        follows_lane: bool,
        nearest: &mut Option<Neighbour>,
    ) {
        let (cell, point, leg) =
            (self.table[FRAGMENT][wishing.row].cell(), wishing.plan.point, wishing.leg);
        let offset = (solid.position.xy() - cell.origin()).as_vec2() - point.xy();
        let reach_m = solid.half_m.x + solid.half_m.y + BODY_AHEAD_M;
        if offset.length_squared() > reach_m * reach_m || !solid.is_level_with(point.z) {
            return;
        }
        let (core, across) = ((solid.half_m - INSET_M).max(Vec2::ZERO), solid.along.perp());
        let inside = Vec2::new(-offset.dot(solid.along), -offset.dot(across)).clamp(-core, core);
        let edge = offset + solid.along * inside.x + across * inside.y;
        // One that the body has come down on leaves it by its nearer side.
        let edge = if edge.length_squared() > 1.0e-4 {
            edge
        } else {
            across * 0.01_f32.copysign(-inside.y)
        };
        if nearest.is_none_or(|nearest| edge.length_squared() < nearest.offset.length_squared()) {
            let wish = solid.velocity.clamp_length_max(1.0);
            *nearest = Some(Neighbour { offset: edge, velocity: solid.velocity, wish });
        }

        let (ahead_m, middle_m) =
            (offset.dot(leg.along()), wishing.place.y + offset.dot(leg.right()));
        let (length_m, width_m) =
            (solid.reach_m(leg.along()), solid.reach_m(leg.right()) + BODY_BERTH_M);
        let meets = |right_m: f32| (right_m - middle_m).abs() < width_m + 0.1;
        let is_in_the_way = (meets(wishing.line * leg.room_m) || meets(wishing.place.y))
            && (-length_m..length_m + BODY_AHEAD_M).contains(&ahead_m);
        if follows_lane && is_in_the_way {
            let side = if wishing.place.y > middle_m { width_m } else { -width_m };
            let is_stopped =
                wishing.walker.velocity.length().max(solid.velocity.length()) < HALTED_MPS;
            match [middle_m + side, middle_m - side]
                .into_iter()
                .find(|right_m| right_m.abs() < leg.room_m + 0.1)
            {
                Some(right_m) => wishing.line = right_m / leg.room_m,
                None if is_stopped && ahead_m > 0.0 => self.turn_round_if_rested(wishing),
                None => {}
            }
        }
    }
}
