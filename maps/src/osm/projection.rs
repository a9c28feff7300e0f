//! From longitude and latitude to metres east and north, on the plane that touches the WGS 84
//! ellipsoid at an origin. Lengths 64 km out are short by at most 5 parts in 100,000.

use glam::{DVec2, DVec3};

const EQUATOR_RADIUS_M: f64 = 6_378_137.0;
const ECCENTRICITY_SQUARED: f64 = 6.694_379_990_14e-3;

pub(super) struct Projection {
    /// Longitude and latitude.
    pub origin: [f64; 2],
    centre: DVec3,
    east: DVec3,
    north: DVec3,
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

    /// Where a place is on the plane, if it is within `reach_m` of the origin.
    pub fn within(&self, degrees: [f64; 2], reach_m: f64) -> Option<DVec2> {
        let offset = in_space(degrees) - self.centre;
        (offset.length() <= reach_m)
            .then(|| DVec2::new(offset.dot(self.east), offset.dot(self.north)))
    }
}

/// The same longitude, from -180 to 180.
pub(super) fn wrapped(longitude: f64) -> f64 {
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
