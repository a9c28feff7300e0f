//! Steers a pedestrian round vehicles and the host's bodies, and out of the way of a vehicle that it is blocking.

use glam::{DVec3, Vec2, Vec3Swizzles};

use super::attend::ScalarUpdate;
use super::barriers::{Barrier, CLEARANCE_M, STEPPING_MPS};
use crate::Control;
use crate::base::clock::ticks;
use crate::city::segment;
use crate::movement::Lookout;
use crate::movement::driving::{CREEPING_MPS, wanted_poses};
use crate::movement::outline::{Edge, Outline, direction_of, for_each_parking_slot};
use crate::state::stubs::columns::LifecycleFlags;
use crate::state::stubs::intent::Aim;
use crate::state::stubs::tiles::Slot;
use crate::state::stubs::walker::WalkerFlags;
use crate::state::view::Solid;

/// The distance at which a pedestrian starts to go round a body, and its clearance from the body.
const BODY_AHEAD_M: f32 = 3.5;
const BODY_CLEARANCE_M: f32 = 0.4;
const WALL_CLEARANCE_M: f32 = 0.2;
/// A pedestrian avoids the walls within this distance that reach this height above its feet.
const WALL_AHEAD_M: f32 = 2.0;
const WAIST_M: f32 = 1.0;
/// Steering treats a body as a pedestrian who stands this far inside the body's nearest edge.
const INSET_M: f32 = 0.2;
/// A pedestrian slower than this counts as stopped in front of a body.
const HALTED_MPS: f32 = 0.2;
/// A pedestrian avoids the ground that a vehicle will cover before the next update, plus this time.
const WARNING_SECONDS: f32 = 0.25;
/// The gap left beside a vehicle's path. It is larger than the gap at which a driver stops.
const PATH_CLEARANCE_M: f32 = 0.6;
/// If a pedestrian crosses a vehicle's path at this speed, or the reverse, the path will soon be clear.
const PASSING_MPS: f32 = 0.5;
/// How far a pedestrian leaves a crossing to get round a body: enough for a car stopped across it.
const DETOUR_M: f32 = 2.5;
/// The distances along a loose vehicle's path that pedestrians keep free, and the extra room round it, as its
/// driver stops sooner than a driver on a lane does.
const LOOSE_WAY_M: [f32; 2] = [1.0, 2.5];
const LOOSE_MARGIN_M: f32 = 0.25;

/// The distance from a body's centre within which pedestrians react to it.
#[inline(always)]
pub(crate) fn reach_m(solid: &Solid) -> f32 {
    solid.half_m.element_sum() + BODY_AHEAD_M.max(solid.velocity.length())
}

impl ScalarUpdate<'_> {
    pub fn position(&self) -> DVec3 {
        self.ground.tile.origin().extend(0.0) + self.point().as_dvec3()
    }

    pub fn react_to_bodies(&mut self) {
        let position = self.position();
        for solid in self.lookout.context.view.bodies.near(self.cell) {
            let outline = Outline::of(solid, position.xy());
            if outline.centre.length() > reach_m(solid) || !solid.is_level_with(self.wish.z) {
                continue;
            }
            if !outline.is_person() {
                self.keep_out(outline.swept(solid.velocity * self.warning_seconds()).edge());
                self.make_way_for_loose(solid, outline);
            }
            self.steer_by(outline, solid.velocity);
            if !self.go_round(outline, solid.velocity) && !self.widen_crossing() {
                self.turn_back_from(outline, solid.velocity);
            }
        }
    }

    /// Keeps out of the way of a slow vehicle that is in a manoeuvre, or is returning to a lane. It would otherwise
    /// wait for ever for a crowd at a kerb.
    fn make_way_for_loose(&mut self, solid: &Solid, outline: Outline) {
        let Lookout { stubs, junctions, .. } = self.lookout;
        let wants_lane = |at| {
            let lifecycle = stubs.lifecycle(at);
            lifecycle.control() == Control::Throng
                && !lifecycle.has(LifecycleFlags::DRIVERLESS)
                && !stubs.intent(at).leaves_lanes()
        };
        if solid.velocity.length() > CREEPING_MPS || !stubs.find(solid.stub).is_some_and(wants_lane)
        {
            return;
        }
        let (manoeuvre, origin) = (junctions.manoeuvres.of(solid.stub), self.position().xy());
        let [near, far] = LOOSE_WAY_M.map(|way_m| match manoeuvre {
            Some(manoeuvre) => Outline::of(&manoeuvre.solid_ahead(way_m), origin),
            None => outline.shifted(outline.along * way_m),
        });
        // In reverse, the tail leads.
        let gear = 1.0_f32.copysign((near.centre - outline.centre).dot(outline.along));
        let outlines = [outline, near, far].map(|it| Outline {
            along: it.along * gear,
            half_m: it.half_m + LOOSE_MARGIN_M,
            ..it
        });
        self.make_way(outlines, solid.velocity == Vec2::ZERO, false);
    }

    /// Parking slots are clear of every lane, so this is needed only for a pedestrian who may leave its lane.
    pub fn react_to_parked_cars(&mut self) {
        for_each_parking_slot(self.lookout.context, self.position(), BODY_AHEAD_M, |outline| {
            // A slot that the pedestrian is inside must be empty.
            if outline.edge().gap_m > 0.0 {
                self.keep_out(outline.edge());
            }
        });
    }

    /// Lanes and walk areas are clear of buildings, so this is only for a pedestrian who may leave them.
    pub fn react_to_walls(&mut self) {
        let (context, position) = (self.lookout.context, self.position());
        let intent = (self.aim == Aim::Reach).then(|| *self.intent());
        if !context.config.buildings || intent.is_some_and(|it| it.jambs_cm != [0; 2]) {
            return;
        }
        // The host may put a seat inside a building.
        let to_goal = intent.map_or(Vec2::ZERO, |it| (it.position() - position).xy().as_vec2());
        let leads_inside = |wall| segment::crossing([Vec2::ZERO, to_goal], wall).is_some();
        for wall in
            context.city.walls_facing(position + DVec3::Z * f64::from(WAIST_M), WALL_AHEAD_M)
        {
            let way = wall[0].lerp(wall[1], segment::nearest_share(wall, Vec2::ZERO));
            if way.length() < WALL_AHEAD_M && !leads_inside(wall) {
                self.keep_off_wall(Edge { gap_m: way.length(), inward: way.normalize_or_zero() });
            }
        }
    }

    pub fn react_to_vehicle(&mut self, slot: Slot) {
        let (lookout, position) = (self.lookout, self.position());
        let solid = lookout.vehicle_solid(slot);
        lookout.trailing_solids(slot, solid).for_each(|trailer| self.react_to_trailer(&trailer));
        if !solid.is_level_with(self.wish.z) {
            return;
        }
        let outline = Outline::of(&solid, position.xy());
        let way = solid.velocity * self.warning_seconds();
        self.keep_out(outline.swept(way).edge());
        let block = lookout.stubs.tiles.vehicles.block(slot.block());
        if block.courses.turn[slot.row()] != 0 {
            let then = lookout.time.wrapping_add(ticks(self.warning_seconds()));
            let along = direction_of(block.heading(slot.row(), then));
            self.keep_out(Outline { along, ..outline.shifted(way) }.edge());
        }
        let wanted = wanted_poses(&lookout, slot, position);
        if let Some(poses) = wanted {
            let [near, far] = poses.map(|(centre, along)| Outline { centre, along, ..outline });
            let waits_for = lookout.stubs.drivers[slot.block()].details[slot.row()].halt_for;
            let stands = solid.velocity == Vec2::ZERO;
            let is_waited_for = stands && waits_for == lookout.stubs.handle_at(self.ground.member);
            self.make_way([outline, near, far], stands, is_waited_for);
        }
        let is_clear = self.go_round(outline, solid.velocity);
        if !is_clear || outline.edge().gap_m < 2.0 * BODY_CLEARANCE_M {
            self.steer_by(outline, solid.velocity);
        }
        let stands = solid.velocity == Vec2::ZERO && wanted.is_none();
        if !is_clear && stands && !self.widen_crossing() {
            self.turn_back_from(outline, solid.velocity);
        }
    }

    fn react_to_trailer(&mut self, solid: &Solid) {
        // Extend the box so that no pedestrian steps over the coupling in front of the trailer.
        const COUPLING_M: f32 = 1.2;
        const SWING_SHARE: f32 = 0.3;
        let outline = Outline::of(solid, self.position().xy()).swept(solid.along * COUPLING_M);
        if solid.is_level_with(self.wish.z) && outline.centre.length() < reach_m(solid) {
            // In a bend, the trailer's side comes closer than its velocity suggests.
            let swing_m = (solid.velocity.length() * self.warning_seconds() * SWING_SHARE)
                .min(PATH_CLEARANCE_M);
            let swung = Outline { half_m: outline.half_m + Vec2::Y * swing_m, ..outline };
            self.keep_out(swung.swept(solid.velocity * self.warning_seconds()).edge());
            let is_clear = self.go_round(outline, solid.velocity);
            if !is_clear || outline.edge().gap_m < 2.0 * BODY_CLEARANCE_M {
                self.steer_by(outline, solid.velocity);
            }
            if !is_clear && solid.velocity == Vec2::ZERO {
                self.turn_back_from(outline, solid.velocity);
            }
        }
    }

    fn warning_seconds(&self) -> f32 {
        self.interval_seconds + WARNING_SECONDS
    }

    /// Pedestrians pass closer to a wall than to a vehicle.
    pub fn keep_off_wall(&mut self, edge: Edge) {
        self.keep_out(Edge { gap_m: edge.gap_m + CLEARANCE_M - WALL_CLEARANCE_M, ..edge });
    }

    fn keep_out(&mut self, edge: Edge) {
        if edge.gap_m < CLEARANCE_M + self.wish.free_mps.max(STEPPING_MPS) * self.warning_seconds()
        {
            self.barriers.add(Barrier::solid(edge, self.interval_seconds));
        }
    }

    /// Keeps off the ground that a slow vehicle is about to cover, or leaves it by the nearer side.
    fn make_way(&mut self, outlines: [Outline; 3], stands: bool, is_waited_for: bool) {
        let (mut outline, mut edge) = (outlines[0], outlines[0].edge());
        for other in &outlines[1..] {
            if other.edge().gap_m < edge.gap_m {
                (outline, edge) = (*other, other.edge());
            }
        }
        let is_in_the_way = edge.gap_m < PATH_CLEARANCE_M - 0.1 || is_waited_for;
        let is_before_it = outlines[0].local(-outlines[0].centre).x > outline.half_m.x;
        // On a crossing the pedestrian has right of way. Otherwise a platoon would trap it in the middle of the road.
        if is_before_it && !is_in_the_way && self.walker.has(WalkerFlags::ON_CROSSING) {
            return;
        }
        let left = outline.along.perp();
        if is_in_the_way && is_before_it && self.wish.is_held == 0 {
            let across_mps = self.velocity.dot(left).abs();
            if across_mps > PASSING_MPS && self.walker.along().dot(self.velocity) > PASSING_MPS {
                return;
            }
        }
        if is_in_the_way && is_before_it {
            edge.inward = left * 1.0_f32.copysign(outline.centre.dot(left));
            edge.gap_m = outline.centre.dot(left).abs() - outline.half_m.y;
        }
        self.barriers.add(Barrier::kept_free(edge, PATH_CLEARANCE_M, self.interval_seconds));
        if is_in_the_way {
            // The pedestrian may be waiting for a turn that cannot come until this vehicle has gone.
            if self.walker.has(WalkerFlags::GATE_SHUT) && stands {
                self.walker.mark(WalkerFlags::STRANDED, true);
            }
            self.divert(-edge.inward);
            (self.wish.free_mps, self.wish.may_leave_lane) = (STEPPING_MPS, 1);
        }
    }

    /// Makes steering treat a box as a neighbour, if it is the nearest box.
    fn steer_by(&mut self, outline: Outline, velocity: Vec2) {
        let core = Outline { half_m: (outline.half_m - INSET_M).max(Vec2::ZERO), ..outline }.edge();
        let offset = core.inward * core.gap_m.max(0.01);
        if offset.length_squared() < Vec2::new(self.wish.body_x, self.wish.body_y).length_squared()
        {
            (self.wish.body_x, self.wish.body_y) = offset.into();
            (self.wish.body_dx, self.wish.body_dy) = velocity.into();
        }
    }

    /// Moves the pedestrian's line to one side of a box that blocks it. Returns false if there is no room.
    fn go_round(&mut self, outline: Outline, velocity: Vec2) -> bool {
        let (walker, place) = (&self.walker, self.place());
        let (ahead_m, length_m) =
            (outline.centre.dot(walker.along()), outline.reach_m(walker.along()));
        let middle_m = place.y + outline.centre.dot(walker.right());
        let width_m = outline.reach_m(walker.right()) + BODY_CLEARANCE_M;
        let meets = |right_m: f32| (right_m - middle_m).abs() < width_m + 0.1;
        let is_in_the_way = (meets(self.wish.line * walker.room_m) || meets(place.y))
            && (-length_m..length_m + BODY_AHEAD_M).contains(&ahead_m);
        // The pedestrian's path may end at a kerb, or turn a corner, before it reaches the box.
        let is_beyond = ahead_m - length_m > walker.left_m(place) + BODY_CLEARANCE_M
            && (walker.has(WalkerFlags::GATE_SHUT)
                || walker.along().dot(Vec2::new(walker.next_x, walker.next_y)) < 0.7);
        if !is_in_the_way
            || is_beyond
            || self.wish.is_diverted != 0
            || velocity.dot(walker.right()).abs() > 2.0 * PASSING_MPS
        {
            return true;
        }
        let side = if place.y > middle_m { width_m } else { -width_m };
        let fits = |right_m: &f32| right_m.abs() < walker.room_m + 0.1;
        let right_m = [middle_m + side, middle_m - side].into_iter().find(fits);
        right_m.inspect(|right_m| self.wish.line = right_m / self.walker.room_m).is_some()
    }

    fn turn_back_from(&mut self, outline: Outline, velocity: Vec2) {
        let is_stopped = self.velocity.length().max(velocity.length()) < HALTED_MPS;
        let is_ahead = outline.centre.dot(self.walker.along()) > 0.0;
        if is_stopped && is_ahead && !self.walker.has(WalkerFlags::GATE_SHUT) {
            self.turn_round_if_allowed();
        }
    }

    /// Lets a pedestrian on a crossing use the road beside it. Returns whether this call widened the crossing.
    fn widen_crossing(&mut self) -> bool {
        let walker = &mut self.walker;
        let is_new = walker.has(WalkerFlags::ON_CROSSING) && !walker.has(WalkerFlags::WIDENED);
        if is_new {
            let share = walker.room_m / (walker.room_m + DETOUR_M);
            (walker.own_line, self.wish.line) = (walker.own_line * share, self.wish.line * share);
            walker.room_m += DETOUR_M;
            walker.mark(WalkerFlags::WIDENED, true);
        }
        is_new
    }
}
