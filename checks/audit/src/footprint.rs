//! Vehicles' bounding boxes seen from above, and a test of whether a point is in an observer's view.

use glam::{DVec2, DVec3, Vec3Swizzles};
use throng::Section;
use throng::{Observer, ParkedCar, Stub, World};

/// A vehicle's bounding box, seen from above.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    /// The centre, at ground level.
    pub middle: DVec3,
    /// The forward direction, as a unit vector.
    pub along: DVec2,
    /// Half its length and half its width.
    pub half_m: DVec2,
}

impl Footprint {
    /// Creates a box from a position, a heading in radians, and `[length, width]`.
    pub fn new(position: [f64; 3], heading: f32, size_m: [f32; 2]) -> Self {
        Self {
            middle: position.into(),
            along: DVec2::from_angle(heading.into()),
            half_m: DVec2::from(size_m.map(f64::from)) / 2.0,
        }
    }

    /// Returns the box of a vehicle stub.
    pub fn of(world: &World, stub: &Stub) -> Self {
        Self::new(stub.position, stub.heading, world.classes().size_m(stub.look))
    }

    /// Returns the box of a trailer, or of a tram section after the first.
    pub fn of_section(section: &Section) -> Self {
        Self::new(section.position, section.heading, [section.length_m, section.width_m])
    }

    /// Returns the box of a parked car.
    pub fn of_parked(car: &ParkedCar) -> Self {
        Self::new(car.position, car.heading, [car.length_m, car.width_m])
    }

    /// Returns the corners, anticlockwise from the front left.
    pub fn corners(&self) -> [DVec2; 4] {
        [(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)]
            .map(|signs| self.middle.xy() + self.along.rotate(self.half_m * DVec2::from(signs)))
    }

    fn local(&self, point: DVec2) -> DVec2 {
        let way = point - self.middle.xy();
        DVec2::new(self.along.dot(way), self.along.perp_dot(way))
    }

    /// Returns how far inside the box a point is. Negative if the point is outside.
    pub fn depth_m(&self, point: DVec2) -> f64 {
        (self.half_m - self.local(point).abs()).min_element()
    }

    /// Returns the penetration depth of two boxes. Negative if they are apart.
    pub fn overlap_m(&self, other: &Self) -> f64 {
        self.intrusion_m(other).min(other.intrusion_m(self))
    }

    /// Returns the minimum distance by which `other` reaches past one of this box's four sides.
    fn intrusion_m(&self, other: &Self) -> f64 {
        let corners = other.corners().map(|corner| self.local(corner));
        let low = corners.into_iter().fold(DVec2::MAX, DVec2::min);
        let high = corners.into_iter().fold(DVec2::MIN, DVec2::max);
        (self.half_m - low).min(self.half_m + high).min_element()
    }
}

/// Returns the distance to the nearest observer that has `place` in view. The view angle is tested in 2D.
pub(crate) fn seen_from_m(world: &World, place: DVec3) -> Option<f64> {
    let distance_m = |observer: &Observer| {
        let way = place - DVec3::from(observer.eye);
        let angle = DVec3::from(observer.facing.map(f64::from)).xy().angle_to(way.xy()).abs();
        let is_seen = way.length() < observer.view_m.into()
            && angle.to_degrees() <= f64::from(observer.fov_deg) / 2.0;
        is_seen.then_some(way.length())
    };
    world.observers().filter_map(distance_m).min_by(f64::total_cmp)
}
