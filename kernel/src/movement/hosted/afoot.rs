//! Collision avoidance for a loose pedestrian returning to a lane: vehicles, bodies and other pedestrians.

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};

use super::surroundings::Reach;
use super::{AT_REST_MPS, Record, Surroundings};
use crate::movement::outline::{Edge, Outline};

/// The pedestrian reacts to vehicles within this distance, and avoids ground that they will reach within this time.
const TRAFFIC_M: f32 = 40.0;
const TRAFFIC_SECONDS: f32 = 2.0;
/// The distance at which the pedestrian starts to go round a stationary obstacle, and its clearance from a box.
const SKIRTING_M: f32 = 0.7;
const CLEARANCE_M: f32 = 0.3;
/// The hard minimum gap.
const MIN_GAP_M: f32 = 0.1;
/// The distance kept between the centres of two pedestrians.
const APART_M: f32 = 0.55;
/// Minimum time to close or open a gap, and maximum speed of opening one.
const CLOSING_SECONDS: f32 = 0.4;
const PARTING_MPS: f32 = 0.8;
const RUNNING_OVER_MPS: f32 = 2.0;
/// The pedestrian reacts to other pedestrians within this distance.
const PEOPLE_M: f32 = 2.5;
const REACH: Reach =
    Reach { radius_m: PEOPLE_M, seconds: TRAFFIC_SECONDS, braking_mps2: f32::INFINITY };
/// The number of nearest obstacle edges taken into account.
const MAX_EDGES: usize = 6;

/// The obstacles nearest to a loose pedestrian. Each gap excludes the clearance.
pub(super) struct Nearest {
    edges: [Edge; MAX_EDGES],
    /// The nearest stationary obstacle, and the vector to its centre.
    standing: Option<(Edge, Vec2)>,
    /// The two nearest stationary boxes. These gaps do not have the clearance subtracted.
    walls: [Edge; 2],
}

impl Nearest {
    pub fn find(surroundings: &Surroundings, record: &Record) -> Self {
        let far = Edge { gap_m: f32::MAX, inward: Vec2::ZERO };
        let (mut nearest, position) = (
            Self { edges: [far; _], standing: None, walls: [far; _] },
            DVec3::from(record.position),
        );
        for solid in surroundings.bodies(record, REACH) {
            let outline = Outline::of(&solid, position.xy());
            match outline.is_person() {
                true => {
                    nearest.add_person(outline.centre, solid.velocity, solid.stub < record.stub)
                }
                false => nearest.add_box(outline, solid.velocity),
            }
        }
        for (_, solid) in surroundings.vehicles(record, TRAFFIC_M, REACH) {
            let outline = Outline::of(&solid, position.xy());
            if outline.centre.length()
                < solid.half_m.element_sum() + solid.velocity.length() * TRAFFIC_SECONDS + PEOPLE_M
            {
                nearest.add_box(outline, solid.velocity);
            }
        }
        surroundings.parked(record, PEOPLE_M).for_each(|car| nearest.add_box(car, Vec2::ZERO));
        for (offset, velocity) in surroundings.people(record, PEOPLE_M) {
            nearest.add_person(offset, velocity, true);
        }
        nearest
    }

    /// `is_first` decides which way two pedestrians at the same point separate.
    fn add_person(&mut self, offset: Vec2, velocity: Vec2, is_first: bool) {
        let set_role = Vec2::new(0.6, 0.8) * if is_first { 1.0 } else { -1.0 };
        let inward = if offset.length() > 0.01 { offset.normalize() } else { set_role };
        self.add(Edge { gap_m: offset.length() - APART_M, inward }, offset, velocity);
    }

    fn add_box(&mut self, outline: Outline, velocity: Vec2) {
        if velocity.length() < AT_REST_MPS {
            keep_nearest(&mut self.walls, outline.edge());
        }
        // A pedestrian who is already in a vehicle's path walks on, and the driver stops.
        let ahead = outline.swept(velocity * TRAFFIC_SECONDS).edge();
        let edge = if ahead.gap_m > 0.0 { ahead } else { outline.edge() };
        // A vehicle that runs over a pedestrian must not push the pedestrian into another obstacle.
        if edge.gap_m > 0.0 || velocity.length() < RUNNING_OVER_MPS {
            self.add(Edge { gap_m: edge.gap_m - CLEARANCE_M, ..edge }, outline.centre, velocity);
        }
    }

    fn add(&mut self, edge: Edge, middle: Vec2, velocity: Vec2) {
        let nearest_m = self.standing.map_or(SKIRTING_M - CLEARANCE_M, |(edge, _)| edge.gap_m);
        if velocity.length() < AT_REST_MPS && edge.gap_m < nearest_m {
            self.standing = Some((edge, middle));
        }
        keep_nearest(&mut self.edges, edge);
    }

    /// Deflects the desired direction along the edge of a stationary obstacle, towards the obstacle's nearer end.
    pub fn skirt(&self, wish: Vec2) -> Vec2 {
        match self.standing {
            Some((edge, middle)) if wish.dot(edge.inward) > 0.0 => {
                edge.inward.perp() * -1.0_f32.copysign(wish.perp_dot(middle))
            }
            _ => wish,
        }
    }

    /// Limits a velocity so that it closes only part of each gap in one step.
    pub fn limit(&self, wanted: Vec3, dt: f32) -> Vec3 {
        let (mut velocity, seconds) = (wanted.xy(), CLOSING_SECONDS.max(2.0 * dt));
        for edge in self.edges.iter().rev().filter(|edge| edge.gap_m < f32::MAX) {
            let allowed_mps = (edge.gap_m / seconds).max(-PARTING_MPS);
            velocity -= edge.inward * (velocity.dot(edge.inward) - allowed_mps).max(0.0);
        }
        // A moving obstacle must not push the pedestrian into a stationary one.
        if let Some((edge, _)) = self.standing {
            velocity -=
                edge.inward * (velocity.dot(edge.inward) - edge.gap_m.max(0.0) / seconds).max(0.0);
        }
        // Nor may one stationary obstacle push the pedestrian into another. Slowing down is always safe.
        for wall in self.walls.iter().filter(|wall| wall.gap_m >= 0.0) {
            let (closing_mps, allowed_mps) =
                (velocity.dot(wall.inward), (wall.gap_m - MIN_GAP_M).max(0.0) / seconds);
            if closing_mps > allowed_mps + 0.01 {
                velocity *= allowed_mps / closing_mps;
            }
        }
        velocity.clamp_length_max(wanted.xy().length().max(PARTING_MPS)).extend(wanted.z)
    }
}

fn keep_nearest(edges: &mut [Edge], mut edge: Edge) {
    for kept in edges {
        if edge.gap_m < kept.gap_m {
            std::mem::swap(kept, &mut edge);
        }
    }
}
