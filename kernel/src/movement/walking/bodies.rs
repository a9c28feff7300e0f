//! How a walker goes round the host's bodies, and round vehicles where its path lies over their road.

use glam::{Vec2, Vec3Swizzles};

use super::attend::{Attention, LOOKING_SECONDS};
use super::leg::ROAD_AHEAD_M;
use crate::base::api::instances::radians;
use crate::movement::Lookout;
use crate::movement::junctions::Holder;
use crate::state::view::Solid;
use crate::{Handle, Kind};

/// It starts round a body this far before it, and gives it this berth.
const BODY_AHEAD_M: f32 = 3.5;
const BODY_BERTH_M: f32 = 0.4;
/// To steering, a body is a person who stands this far inside its nearest edge.
const INSET_M: f32 = 0.2;
/// A walker slower than this has come to a stand before a body.
const HALTED_MPS: f32 = 0.2;

/// How far from its middle a body matters to a walker.
#[inline(always)]
pub(super) fn reach_m(solid: &Solid) -> f32 {
    solid.half_m.element_sum() + BODY_AHEAD_M
}

impl Attention<'_> {
    /// Moves a walker's line to the side of each body in its way, or turns it round if one fills the
    /// lane. Notes the nearest, for steering.
    pub fn go_round_bodies(&mut self, is_near_body: bool) {
        let (lookout, walker, along_m) = (self.lookout, self.walker, self.place().x);
        if is_near_body {
            for solid in lookout.context.view.bodies.near(self.cell) {
                self.go_round(solid);
            }
        }
        let by_road = f32::from(walker.road_from_m)..f32::from(walker.road_to_m);
        if walker.road_check_seconds > 0.0
            || !by_road.contains(&along_m.max(0.0))
            || !lookout.junctions.is_swept(&lookout.context.city, walker.lane)
        {
            return;
        }
        self.walker.road_check_seconds = LOOKING_SECONDS;
        for overlap in lookout.contested(walker.lane, |_| true) {
            // One who has cut a corner is on its lane some way before that starts.
            let city = &*lookout.context.city;
            let offset_m = (city.track(walker.fragment).lane_offset_m + along_m)
                .clamp(0.0, city.lane_row(walker.lane).length_m);
            let reach = offset_m - 1.0..offset_m + ROAD_AHEAD_M;
            if !overlap.stretches[2].meets(&reach) {
                continue;
            }
            for holder in lookout.holders(overlap.lane) {
                if overlap.stretches[holder.buses()].meets(&reach)
                    && self.go_round(&solid_of(&lookout, &holder))
                {
                    self.walker.road_check_seconds = 0.0;
                }
            }
        }
    }

    /// Gives whether the body is near enough to matter.
    fn go_round(&mut self, solid: &Solid) -> bool {
        let (walker, wish, place) = (self.walker, self.wish, self.place());
        let offset =
            (solid.position.xy() - self.ground.tile.origin()).as_vec2() - self.point().xy();
        if offset.length_squared() > reach_m(solid) * reach_m(solid) || !solid.is_level_with(wish.z)
        {
            return false;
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
        if edge.length_squared() < Vec2::new(wish.body_x, wish.body_y).length_squared() {
            (self.wish.body_x, self.wish.body_y) = edge.into();
            (self.wish.body_dx, self.wish.body_dy) = solid.velocity.into();
        }
        let (ahead_m, middle_m) =
            (offset.dot(walker.along()), place.y + offset.dot(walker.right()));
        let length_m = solid.reach_m(walker.along());
        let width_m = solid.reach_m(walker.right()) + BODY_BERTH_M;
        let meets = |right_m: f32| (right_m - middle_m).abs() < width_m + 0.1;
        let is_in_the_way = (meets(wish.line * walker.room_m) || meets(place.y))
            && (-length_m..length_m + BODY_AHEAD_M).contains(&ahead_m);
        if wish.is_diverted == 0 && is_in_the_way {
            let side = if place.y > middle_m { width_m } else { -width_m };
            let is_stopped = self.speed_mps.max(solid.velocity.length()) < HALTED_MPS;
            let fits = |right_m: &f32| right_m.abs() < walker.room_m + 0.1;
            match [middle_m + side, middle_m - side].into_iter().find(fits) {
                Some(right_m) => self.wish.line = right_m / walker.room_m,
                None if is_stopped && ahead_m > 0.0 => self.turn_round_if_rested(),
                None => {}
            }
        }
        true
    }
}

fn solid_of(&Lookout { stubs, time, .. }: &Lookout, Holder { presence, .. }: &Holder) -> Solid {
    let slot = stubs.slots[presence.stub.0.index()];
    let block = stubs.tiles.vehicles.block(slot.block());
    let (sine, cosine) = libm::sincosf(radians(block.heading(slot.row(), time)));
    Solid {
        stub: Handle::NULL,
        position: stubs.position_in(Kind::Vehicle, slot, time),
        along: Vec2::new(cosine, sine),
        half_m: Vec2::new(presence.half_length_m, presence.half_width_m),
        velocity: block.velocity(slot.row(), time).xy(),
    }
}
