//! Vehicles seen from above, and whether an observer sees a place.

use glam::{DVec2, DVec3, Vec3Swizzles};
use throng::Section;
use throng::{Observer, ParkedCar, Stub, World};

/// A vehicle's box.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    /// On the ground.
    pub middle: DVec3,
    /// The way that it points, of unit length.
    pub along: DVec2,
    /// Half its length and half its width.
    pub half_m: DVec2,
}

impl Footprint {
    /// A box with a heading in radians, and a length and width.
    pub fn new(position: [f64; 3], heading: f32, size_m: [f32; 2]) -> Self {
        Self {
            middle: position.into(),
            along: DVec2::from_angle(heading.into()),
            half_m: DVec2::from(size_m.map(f64::from)) / 2.0,
        }
    }

    /// A vehicle stub's.
    pub fn of(world: &World, stub: &Stub) -> Self {
        Self::new(stub.position, stub.heading, world.classes().size_m(stub.look))
    }

    /// A trailer's, or a later section's of a tram.
    pub fn of_section(section: &Section) -> Self {
        Self::new(section.position, section.heading, [section.length_m, section.width_m])
    }

    /// A parked car's.
    pub fn of_parked(car: &ParkedCar) -> Self {
        Self::new(car.position, car.heading, [car.length_m, car.width_m])
    }

    /// Anticlockwise from the front left.
    pub fn corners(&self) -> [DVec2; 4] {
        [(1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0), (1.0, -1.0)]
            .map(|signs| self.middle.xy() + self.along.rotate(self.half_m * DVec2::from(signs)))
    }

    fn local(&self, point: DVec2) -> DVec2 {
        let way = point - self.middle.xy();
        DVec2::new(self.along.dot(way), self.along.perp_dot(way))
    }

    /// How far inside it a point is. Outside, that is negative.
    pub fn depth_m(&self, point: DVec2) -> f64 {
        (self.half_m - self.local(point).abs()).min_element()
    }

    /// How far two must move to be apart. If they are apart, that is negative.
    pub fn overlap_m(&self, other: &Self) -> f64 {
        self.intrusion_m(other).min(other.intrusion_m(self))
    }

    /// The least that another reaches past any of its four sides.
    fn intrusion_m(&self, other: &Self) -> f64 {
        let corners = other.corners().map(|corner| self.local(corner));
        let low = corners.into_iter().fold(DVec2::MAX, DVec2::min);
        let high = corners.into_iter().fold(DVec2::MIN, DVec2::max);
        (self.half_m - low).min(self.half_m + high).min_element()
    }
}

/// The distance from the nearest observer whose view a place is in, seen from above.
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
