//! The road and the obstacles round one vehicle, in the vehicle's frame: x is forwards and y is left.

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};
use throng_layouts::{allocated_bytes, reserve_total};

use crate::base::classes::{Access, NARROW_M};
use crate::city::cell::{Cell, Track};
use crate::city::rules::AXLE_SHARE;
use crate::movement::outline::{Outline, for_each_parking_slot};
use crate::movement::{Lookout, walking};
use crate::state::Context;
use crate::state::stubs::tiles::Slot;
use crate::state::view::Solid;
use crate::{Kind, WaitCause};

/// The number of squares along each side of the road map, and their size.
pub(super) const SQUARES: usize = 184;
const SQUARE_M: f32 = 0.5;
/// The map's minimum corner. The map extends further ahead than behind.
const CORNER: Vec2 = Vec2::new(-30.0, -46.0);
/// The whole map is within this distance of the vehicle.
pub(super) const REACH_M: f32 = 78.0;
/// Wheels may be this far outside a lane. The margin also closes the gaps between connectors.
const VERGE_M: f32 = 0.3;
/// A driver that has been stopped this long mounts the kerb, by up to this distance.
const KERB_SECONDS: f32 = 20.0;
const KERB_M: f32 = 1.0;
/// A driver that has been stopped this long also uses footways, but only to pass a fixed obstacle.
const FOOTWAY_SECONDS: f32 = 30.0;
/// A wheel's centre is this far inside the vehicle's side.
const WHEEL_INSET_M: f32 = 0.15;
/// Marks a square without road.
const NO_ROAD: i16 = i16::MIN;
/// Maximum difference in road height between the wheels, per metre of wheelbase.
const MAX_SLOPE: f32 = 0.3;
/// An obstacle is on another level if its height differs by this much, plus this much per metre of distance.
pub(super) const HEADROOM_M: f32 = 3.0;
const STREET_SLOPE: f32 = 0.1;
/// The clearance from obstacles on the road, from obstacles beside it, and from cycles.
const CLEARANCE_M: f32 = 0.35;
const ASIDE_CLEARANCE_M: f32 = 0.1;
const CYCLE_CLEARANCE_M: f32 = 1.05;
const MAX_OBSTACLES: usize = 256;
/// Standing pedestrians within this distance are obstacles.
const PEOPLE_M: f32 = 25.0;
pub(super) const PERSON_HALF_M: f32 = 0.25;
/// Anything slower than this counts as stationary.
const STANDING_MPS: f32 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum ObstacleKind {
    /// Worth driving round: a body, or a vehicle that has stopped deliberately.
    Fixed,
    /// A vehicle that is waiting for its turn.
    Queued,
    /// A parking slot or a standing pedestrian.
    Aside,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Obstacle {
    pub shape: Outline,
    pub obstacle_kind: ObstacleKind,
    /// The gap to keep. It is smaller than usual if the vehicle starts closer.
    pub clearance_m: f32,
}

#[derive(Debug, Default)]
pub(super) struct Site {
    pub origin: DVec3,
    pub facing: Vec2,
    pub half_m: Vec2,
    pub access: Access,
    pub top_speed_mps: f32,
    /// For each square, the road's height above the origin in centimetres.
    heights: Vec<i16>,
    pub obstacles: Vec<Obstacle>,
}

/// The box of a vehicle that is on a lane, with its stub handle filled in.
pub(super) fn solid_in(lookout: &Lookout, slot: Slot) -> Solid {
    Solid { stub: lookout.stubs.handle_in(Kind::Vehicle, slot), ..lookout.vehicle_solid(slot) }
}

/// Like [`solid_in`], for each of the vehicle's sections.
pub(super) fn solids_in<'a>(
    lookout: &Lookout<'a>,
    slot: Slot,
) -> impl Iterator<Item = Solid> + use<'a> {
    let first = solid_in(lookout, slot);
    std::iter::once(first).chain(lookout.trailing_solids(slot, first))
}

fn half_width_m(track: &Track) -> f32 {
    f32::from(track.width_dm) * 0.05
}

impl Site {
    pub fn reserve(&mut self) {
        self.heights.resize(SQUARES * SQUARES, NO_ROAD);
        reserve_total(&mut self.obstacles, MAX_OBSTACLES);
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.heights) + allocated_bytes(&self.obstacles)
    }

    pub fn axle_m(&self) -> f32 {
        2.0 * AXLE_SHARE * self.half_m.x
    }

    /// Converts a world direction to the site's frame.
    pub fn turned(&self, way: Vec2) -> Vec2 {
        Vec2::new(self.facing.dot(way), self.facing.perp_dot(way))
    }

    /// Converts a point in `cell` to the site's frame.
    pub fn local(&self, cell: &Cell, point: Vec3) -> Vec3 {
        let way = (cell.origin - self.origin).as_vec3() + point;
        self.turned(way.xy()).extend(way.z)
    }

    /// Collects the obstacles round a vehicle. `cell` is the index of the vehicle's cell.
    pub fn survey(&mut self, lookout: &Lookout, vehicle: &Solid, cell: usize) {
        let Lookout { context, stubs, junctions, .. } = *lookout;
        (self.origin, self.facing, self.half_m) = (vehicle.position, vehicle.along, vehicle.half_m);
        self.obstacles.clear();
        let look = stubs.look_of(vehicle.stub);
        self.access = context.classes.access(look);
        self.top_speed_mps = context.classes.build(look).top_speed_mps;
        for solid in context.view.bodies.near(cell) {
            if solid.stub != vehicle.stub && !junctions.manoeuvres.includes(solid) {
                self.add_solid(solid, ObstacleKind::Fixed);
            }
        }
        for (slot, _) in stubs.slots_around(context, Kind::Vehicle, self.origin, REACH_M) {
            let (solid, cause) =
                (solid_in(lookout, slot), stubs.drivers[slot.block()].cause[slot.row()]);
            if solid.stub != vehicle.stub {
                let is_fixed = cause.is(WaitCause::Halt)
                    || (cause.is(WaitCause::Body)
                        && stubs.drivers[slot.block()].trailing_m[slot.row()] != 0);
                for solid in lookout.vehicle_solids(slot) {
                    self.add_solid(
                        &solid,
                        if is_fixed { ObstacleKind::Fixed } else { ObstacleKind::Queued },
                    );
                }
            }
        }
    }

    /// Maps the road, and adds the obstacles at its sides.
    pub fn map(&mut self, lookout @ &Lookout { context, .. }: &Lookout, stood_seconds: f32) {
        self.heights.fill(NO_ROAD);
        self.mark_lanes(context, Kind::Vehicle, |track| half_width_m(track) + VERGE_M);
        self.add_roadside(lookout);
        if stood_seconds > KERB_SECONDS {
            self.mark_lanes(context, Kind::Vehicle, |track| half_width_m(track) + KERB_M);
        }
        if stood_seconds > FOOTWAY_SECONDS
            && self.obstacles.iter().any(|it| it.obstacle_kind == ObstacleKind::Fixed)
        {
            self.mark_lanes(context, Kind::Person, walking::room_m);
        }
    }

    fn mark_lanes(&mut self, context: &Context, kind: Kind, radius_m: impl Fn(&Track) -> f32) {
        for (_, cell) in context.city.cells_within(self.origin.xy(), REACH_M.into()) {
            for track in &cell.fragments.track[cell.fragments_of(kind)] {
                let ends = [0.0, 1.0].map(|along| self.local(cell, track.point(along, 0.0)));
                self.mark_road(ends, radius_m(track));
            }
        }
    }

    /// Adds the parking slots, and the pedestrians who stand beside the road.
    fn add_roadside(&mut self, &Lookout { context, stubs, time, .. }: &Lookout) {
        for_each_parking_slot(context, self.origin, REACH_M, |slot| {
            self.add(slot, ObstacleKind::Aside)
        });
        for (slot, way) in stubs.slots_around(context, Kind::Person, self.origin, PEOPLE_M) {
            let velocity = stubs.tiles.people.block(slot.block()).velocity(slot.row(), time);
            // Pedestrians who stand on the road make way by themselves.
            if velocity.length() < STANDING_MPS
                && way.z.abs() < HEADROOM_M
                && self.height_at(self.turned(way.xy())).is_none()
            {
                let half_m = Vec2::splat(PERSON_HALF_M);
                self.add(
                    Outline { centre: way.xy(), along: self.facing, half_m },
                    ObstacleKind::Aside,
                );
            }
        }
    }

    /// Adds a solid if it is stationary. A moving solid will have left, or the vehicle waits for it on the way.
    fn add_solid(&mut self, solid: &Solid, obstacle_kind: ObstacleKind) {
        let outline = Outline::of(solid, self.origin.xy());
        let (rise_m, away_m) = ((solid.position.z - self.origin.z) as f32, outline.centre.length());
        if solid.velocity.length() < STANDING_MPS
            && away_m < REACH_M + outline.half_m.length()
            && rise_m.abs() < HEADROOM_M + STREET_SLOPE * away_m
        {
            self.add(outline, obstacle_kind);
        }
    }

    /// Adds a box that is relative to the origin, in the world's axes.
    fn add(&mut self, Outline { centre, along, half_m }: Outline, obstacle_kind: ObstacleKind) {
        let shape = Outline { centre: self.turned(centre), along: self.turned(along), half_m };
        let gap_m = self.shape_at(Vec2::ZERO, Vec2::X).gap_m(&shape);
        let is_cycle = !shape.is_person() && 2.0 * half_m.y <= NARROW_M[1];
        let usual_m = match obstacle_kind {
            ObstacleKind::Aside => ASIDE_CLEARANCE_M,
            _ if is_cycle => CYCLE_CLEARANCE_M,
            _ => CLEARANCE_M,
        };
        if self.obstacles.len() < MAX_OBSTACLES {
            self.obstacles.push(Obstacle {
                shape,
                obstacle_kind,
                clearance_m: usual_m.min(gap_m - 0.01),
            });
        }
    }

    /// Marks the squares within `radius_m` of a segment as road. Of two levels, the one nearer to the vehicle's is
    /// kept.
    fn mark_road(&mut self, [start, end]: [Vec3; 2], radius_m: f32) {
        let square = |point: Vec2| {
            let square =
                ((point - CORNER) / SQUARE_M).clamp(Vec2::ZERO, [SQUARES as f32; 2].into());
            square.as_uvec2()
        };
        let low = square(start.xy().min(end.xy()) - radius_m);
        let high = square(start.xy().max(end.xy()) + (radius_m + SQUARE_M));
        let span = end - start;
        let per_m = span.xy() / span.xy().length_squared().max(1.0e-6);
        for (x, y) in (low.y..high.y).flat_map(|y| (low.x..high.x).map(move |x| (x, y))) {
            let way = (Vec2::new(x as f32, y as f32) + 0.5) * SQUARE_M + CORNER - start.xy();
            let along = way.dot(per_m).clamp(0.0, 1.0);
            if way.distance_squared(span.xy() * along) <= radius_m * radius_m {
                let height = (((start.z + span.z * along) * 100.0) as i16).max(NO_ROAD + 1);
                let known = &mut self.heights[y as usize * SQUARES + x as usize];
                if height.unsigned_abs() < known.unsigned_abs() {
                    *known = height;
                }
            }
        }
    }

    /// The index of the square that a point is in, if that is on the map.
    #[inline]
    pub fn square_of(point: Vec2) -> Option<usize> {
        let square = (point - CORNER) / SQUARE_M;
        (square.min_element() >= 0.0 && square.max_element() < SQUARES as f32)
            .then(|| square.y as usize * SQUARES + square.x as usize)
    }

    #[inline]
    fn height_at(&self, point: Vec2) -> Option<f32> {
        let height = self.heights[Self::square_of(point)?];
        (height != NO_ROAD).then(|| f32::from(height) * 0.01)
    }

    #[inline]
    pub fn shape_at(&self, middle: Vec2, along: Vec2) -> Outline {
        Outline { centre: middle, along, half_m: self.half_m }
    }

    /// The number of wheels that would be off the road at a pose, and the wheels' mean height. `last_z` is the
    /// height of the previous pose.
    #[inline]
    pub fn wheel_contact(&self, middle: Vec2, along: Vec2, last_z: f32) -> (u8, f32) {
        let (ahead, left) = (along * self.axle_m(), along.perp() * (self.half_m.y - WHEEL_INSET_M));
        let wheels = [ahead + left, ahead - left, left - ahead, -ahead - left];
        let is_level = |z: &f32| (z - last_z).abs() < MAX_SLOPE * (self.axle_m() + 1.0);
        let heights = wheels.map(|wheel| self.height_at(middle + wheel).filter(is_level));
        let off_road = heights.iter().filter(|height| height.is_none()).count();
        (off_road as u8, heights.iter().map(|z| z.unwrap_or(last_z)).sum::<f32>() / 4.0)
    }
}

impl Obstacle {
    #[inline]
    pub fn blocks(&self, shape: &Outline) -> bool {
        self.is_near(shape, 0.0) && shape.gap_m(&self.shape) < self.clearance_m
    }

    /// Whether it could block a shape that moves by up to `way_m`.
    #[inline]
    pub fn is_near(&self, shape: &Outline, way_m: f32) -> bool {
        let reach_m = (shape.half_m + self.shape.half_m).element_sum() + way_m;
        shape.centre.distance_squared(self.shape.centre) < reach_m * reach_m
    }
}
