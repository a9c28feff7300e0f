//! A camera path through given points, which ignores the lanes.

use glam::{DVec3, Vec3Swizzles};
use throng::City;

use crate::file::position::Position;

/// A point without a height takes the height of the nearest lane. Between two such points, more heights are
/// sampled at this interval, up to `MAX_HEIGHTS` in total.
const HEIGHT_STRIDE_M: f64 = 10.0;
const MAX_HEIGHTS: f64 = 2000.0;

#[derive(Clone)]
pub struct Path {
    /// Each point with its horizontal distance along the path. Never empty.
    points: Vec<(f64, DVec3)>,
    is_loop: bool,
    travelled_m: f64,
}

impl Path {
    pub fn new(city: &City, corners: &[Position], is_loop: bool) -> Self {
        let corners: Vec<Position> =
            corners.iter().chain(corners.first().filter(|_| is_loop)).copied().collect();
        let length_m: f64 =
            corners.windows(2).map(|pair| pair[0].level.distance(pair[1].level)).sum();
        let stride_m = HEIGHT_STRIDE_M.max(length_m / MAX_HEIGHTS);
        let mut points = vec![(0.0, DVec3::from(corners[0].in_city(Some(city))))];
        for pair in corners.windows(2) {
            let count = (pair[0].level.distance(pair[1].level) / stride_m).ceil() as u32;
            for step in 1..=count {
                let point = DVec3::from(
                    pair[0]
                        .towards(pair[1], f64::from(step) / f64::from(count))
                        .in_city(Some(city)),
                );
                let (last_m, last) = points[points.len() - 1];
                points.push((last_m + last.xy().distance(point.xy()), point));
            }
        }
        Self { points, is_loop, travelled_m: 0.0 }
    }

    fn wrapped_m(&self, distance_m: f64) -> f64 {
        let length_m = self.points[self.points.len() - 1].0;
        if self.is_loop && length_m > 0.0 {
            distance_m % length_m
        } else {
            distance_m.min(length_m)
        }
    }

    pub fn point_ahead(&self, distance_m: f64) -> DVec3 {
        let at_m = self.wrapped_m(self.travelled_m + distance_m);
        let next = self.points.partition_point(|&(point_m, _)| point_m <= at_m);
        let (from_m, from) = self.points[next - 1];
        self.points
            .get(next)
            .map_or(from, |&(to_m, to)| from.lerp(to, (at_m - from_m) / (to_m - from_m)))
    }

    pub fn advance(&mut self, distance_m: f64) {
        self.travelled_m = self.wrapped_m(self.travelled_m + distance_m);
    }

    pub fn restart(&mut self) {
        self.travelled_m = 0.0;
    }
}
