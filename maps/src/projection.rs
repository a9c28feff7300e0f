//! Projects longitude and latitude to metres east and north, on the plane tangent to the WGS 84 ellipsoid at an
//! origin. Lengths 64 km from the origin are too short by at most 5 parts in 100,000.

use glam::{DVec2, DVec3};

use crate::{Fault, Map};

/// A kilometre inside the kernel's grid, which leaves room for lanes beside the centre lines.
pub(crate) const MAX_HALF_EXTENT_M: f64 = 64_000.0;
pub(crate) const EXTENT_LIMIT: Fault =
    Fault::PastLimit("a map's streets span at most 128 km each way");
/// No two points of a map that is within the limit are this far apart.
pub(crate) const STRAY_M: f64 = 3.0 * MAX_HALF_EXTENT_M;
const EQUATOR_RADIUS_M: f64 = 6_378_137.0;
const ECCENTRICITY_SQUARED: f64 = 6.694_379_990_14e-3;

pub(crate) struct Projection {
    /// Longitude and latitude.
    pub origin: [f64; 2],
    centre: DVec3,
    east: DVec3,
    north: DVec3,
}

impl Map {
    /// Converts a point of the plan to the map's coordinates: longitude and latitude if the plan has a
    /// `geo_origin`, and otherwise the source's metres.
    pub fn coordinates_of(&self, point: [f64; 2]) -> [f64; 2] {
        match self.plan.geo_origin {
            Some(origin) => Projection::new(origin).degrees(point.into()),
            None => [0, 1].map(|axis| point[axis] + self.offset_m[axis]),
        }
    }

    /// Converts the map's coordinates to a point of the plan. `None` if that is over 192 km from the origin.
    pub fn point_at(&self, coordinates: [f64; 2]) -> Option<[f64; 2]> {
        match self.plan.geo_origin {
            Some(origin) => Projection::new(origin).within(coordinates, STRAY_M),
            None => Some(DVec2::from(coordinates) - DVec2::from(self.offset_m))
                .filter(|point| point.length() <= STRAY_M),
        }
        .map(Into::into)
    }
}

impl Projection {
    pub fn new([longitude, latitude]: [f64; 2]) -> Self {
        let origin = [wrapped(longitude), latitude];
        let [(sin_lon, cos_lon), (sin_lat, cos_lat)] = sines_and_cosines(origin);
        Self {
            origin,
            centre: in_space(origin),
            east: DVec3::new(-sin_lon, cos_lon, 0.0),
            north: DVec3::new(-sin_lat * cos_lon, -sin_lat * sin_lon, cos_lat),
        }
    }

    /// The projection centred on `places`. `inner` must be one of them.
    pub fn round(places: impl Iterator<Item = [f64; 2]>, inner: [f64; 2]) -> Self {
        // Measure from one of the places, so that a map across the date line stays in one piece.
        let offsets =
            places.map(|place| DVec2::from([0, 1].map(|axis| wrapped(place[axis] - inner[axis]))));
        let [low, high] = offsets
            .fold([DVec2::ZERO; 2], |[low, high], offset| [low.min(offset), high.max(offset)]);
        Self::new((DVec2::from(inner) + low.midpoint(high)).into())
    }

    /// The longitude and latitude that project to a point.
    pub fn degrees(&self, point: DVec2) -> [f64; 2] {
        // Stretched along its axis, the ellipsoid is a sphere.
        let stretch = DVec3::new(1.0, 1.0, 1.0 / (1.0 - ECCENTRICITY_SQUARED).sqrt());
        let (above, up) =
            (self.centre + self.east * point.x + self.north * point.y, self.east.cross(self.north));
        let (start, way) = (above * stretch, up * stretch);
        let (along, beyond) =
            (start.dot(way), start.length_squared() - EQUATOR_RADIUS_M * EQUATOR_RADIUS_M);
        let drop_m =
            beyond / (along + (along * along - way.length_squared() * beyond).max(0.0).sqrt());
        let ground = above - up * drop_m;
        let out_m = ground.truncate().length() * (1.0 - ECCENTRICITY_SQUARED);
        [libm::atan2(ground.y, ground.x), libm::atan2(ground.z, out_m)].map(f64::to_degrees)
    }

    /// Where a place is on the plane, if it is within `reach_m` of the origin.
    pub fn within(&self, degrees: [f64; 2], reach_m: f64) -> Option<DVec2> {
        let offset = in_space(degrees) - self.centre;
        (offset.length() <= reach_m)
            .then(|| DVec2::new(offset.dot(self.east), offset.dot(self.north)))
    }
}

/// The same longitude, from -180 to 180.
pub(crate) fn wrapped(longitude: f64) -> f64 {
    longitude - 360.0 * (longitude / 360.0).round()
}

fn sines_and_cosines(degrees: [f64; 2]) -> [(f64, f64); 2] {
    degrees.map(|angle| libm::sincos(angle.to_radians()))
}

fn in_space(degrees: [f64; 2]) -> DVec3 {
    let [(sin_lon, cos_lon), (sin_lat, cos_lat)] = sines_and_cosines(degrees);
    let radius_m = EQUATOR_RADIUS_M / (1.0 - ECCENTRICITY_SQUARED * sin_lat * sin_lat).sqrt();
    DVec3::new(cos_lat * cos_lon, cos_lat * sin_lon, (1.0 - ECCENTRICITY_SQUARED) * sin_lat)
        * radius_m
}
