//! A position in a scene file. If the height is omitted, it is taken from the streets.

use glam::{DVec2, DVec3};
use serde::Deserialize;
use throng::City;
use throng::city::CityPlan;

use crate::bounds::Coordinate;

/// An omitted height comes from a lane within this distance, and is zero if there is none.
const GROUND_M: f64 = 100.0;

#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Vec<Coordinate>")]
pub struct Position {
    pub level: DVec2,
    z: Option<f64>,
}

impl TryFrom<Vec<Coordinate>> for Position {
    type Error = &'static str;

    fn try_from(numbers: Vec<Coordinate>) -> Result<Self, Self::Error> {
        match numbers[..] {
            [x, y] | [x, y, _] => {
                Ok(Self { level: DVec2::new(x.0, y.0), z: numbers.get(2).map(|z| z.0) })
            }
            _ => Err("must be [x, y] or [x, y, z]"),
        }
    }
}

#[cfg(test)]
impl schemars::JsonSchema for Position {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Position".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        let items = generator.subschema_for::<Coordinate>();
        schemars::json_schema!({ "type": "array", "items": items, "minItems": 2, "maxItems": 3 })
    }
}

impl Position {
    /// The 3D position. An omitted height is that of the nearest lane, or zero without a city.
    pub fn in_city(self, city: Option<&City>) -> [f64; 3] {
        let lanes =
            city.into_iter().flat_map(|city| city.lanes_around(self.level.into(), GROUND_M));
        let points =
            lanes.flat_map(|lane| lane.fragments()).map(|it| self.nearest_on(it.start, it.end));
        let distance = |point: &DVec3| point.truncate().distance_squared(self.level).to_bits();
        let z = self.z.or_else(|| Some(points.min_by_key(distance)?.z));
        self.level.extend(z.unwrap_or(0.0)).into()
    }

    /// The given height, or else the height of the plan's nearest lane.
    pub fn height_in(self, plan: &CityPlan) -> f64 {
        let spans = plan.lanes.iter().flat_map(|lane| lane.points.array_windows());
        let points = spans.map(|&[start, end]| self.nearest_on(start, end));
        let distance = |point: &DVec3| point.truncate().distance(self.level);
        let near = points.filter(|point| distance(point) <= GROUND_M);
        self.z.or_else(|| Some(near.min_by_key(|it| distance(it).to_bits())?.z)).unwrap_or(0.0)
    }

    /// The 3D position, using `z` if the height was omitted.
    pub fn or_at(self, z: f64) -> [f64; 3] {
        self.level.extend(self.z.unwrap_or(z)).into()
    }

    /// Interpolates towards `other`. An intermediate point has a height only if both ends have one.
    pub fn towards(self, other: Self, share: f64) -> Self {
        let between = self.z.zip(other.z).map(|(from, to)| from + (to - from) * share);
        Self {
            level: self.level.lerp(other.level, share),
            z: if share == 1.0 { other.z } else { between },
        }
    }

    /// The horizontally nearest point on a line segment.
    pub fn nearest_on(self, start: [f64; 3], end: [f64; 3]) -> DVec3 {
        let (start, span) = (DVec3::from(start), DVec3::from(end) - DVec3::from(start));
        let along = (self.level - start.truncate()).dot(span.truncate());
        start + span * (along / span.truncate().length_squared().max(1.0e-9)).clamp(0.0, 1.0)
    }
}
