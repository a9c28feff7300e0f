//! Builds a city from an engine's splines.

use glam::DVec3;
use throng::city::{Building, CityPlan, Door, LaneKind, RightOfWay, Spot, WalkArea, WorkPoint};

use crate::projection::MAX_HALF_EXTENT_M;
use crate::survey::tags::{Highway, HighwayKind, Marks, Tags};
use crate::survey::{Drawing, POINT_LIMIT};
use crate::{Cycleway, Route};
use crate::{Fault, Map, MapError, Options};

/// The maximum error when a curve is flattened to a polyline.
const TOLERANCE_M: f64 = 0.1;
const MAX_CONTROL_POINTS: usize = 100_000;

/// Builds a city from splines. It makes a junction wherever splines cross at the same height, or where an end
/// is within 4 m of another road or 1 m of another footway. Units are metres, and z is up.
///
/// ```
/// use throng_maps::{Builder, Curve, Spline};
///
/// let mut builder = Builder::default();
/// let bend = vec![[-200.0, 0.0, 0.0], [0.0, 30.0, 0.0], [200.0, 0.0, 0.0]];
/// builder.splines.push(Spline::road(1, Curve::CatmullRom(bend)));
/// builder.splines.push(Spline::road(2, Curve::Polyline(vec![[0.0, -150.0, 0.0], [0.0, 150.0, 0.0]])));
/// builder.signals.push([0.0, 30.0, 0.0]);
/// let map = builder.build()?;
/// assert_eq!(map.summary(&map.bake()?).signals, 1);
/// # Ok::<(), throng_maps::MapError>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Builder {
    /// The centre lines of roads and footways.
    pub splines: Vec<Spline>,
    /// Traffic signal positions. Each controls the junction within 35 m along its road, or else makes a
    /// signalled crossing.
    pub signals: Vec<[f64; 3]>,
    /// Whether traffic keeps left.
    pub keep_left: bool,
    /// Stop sign positions. A sign applies to vehicles that approach the nearest junction along its road,
    /// within 50 m. A sign placed on a junction applies to every road there.
    pub stop_signs: Vec<[f64; 3]>,
    /// Give-way (yield) sign positions, matched like `stop_signs`. A sign placed on a junction applies to the
    /// roads that end there, or to every road if none ends there.
    pub give_way_signs: Vec<[f64; 3]>,
    /// Squares, parks and interiors. Leave their `portals` empty: each is joined to the footways that touch it.
    pub walk_areas: Vec<WalkArea>,
    /// Bus stops, benches and shop windows.
    pub work_points: Vec<WorkPoint>,
    /// The work points that have seats or queues.
    pub spots: Vec<Spot>,
    /// The buildings, which are copied to the plan unchanged.
    pub buildings: Vec<Building>,
    /// The doors.
    pub doors: Vec<Door>,
    /// The bus and tram lines.
    pub routes: Vec<Route>,
    /// The cycleways.
    pub cycleways: Vec<Cycleway>,
}

/// The shape of a spline.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Curve {
    /// Straight segments between the points.
    Polyline(Vec<[f64; 3]>),
    /// A smooth curve through every point. If the last point equals the first, the curve closes smoothly.
    CatmullRom(Vec<[f64; 3]>),
    /// Cubic Bézier segments: a start point, then two control points and an end point for each segment.
    Bezier(Vec<[f64; 3]>),
    /// Pairs of a point and its tangent. A tangent is the derivative for a parameter that runs from 0 to 1 over
    /// each segment.
    Hermite(Vec<[[f64; 3]; 2]>),
}

/// A road or a footway.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spline {
    /// The engine's id. Its lanes have the source `spline/ID`.
    pub id: u64,
    /// The centre line.
    pub curve: Curve,
    /// `Road`, `Footway`, `Crossing` or `Steps`.
    pub kind: LaneKind,
    /// A road's number of lanes along the curve and against it, at most 6 each.
    pub lanes: [u8; 2],
    /// The width of each lane of a road, from 2 to 6 m; or the width of a footway, from 0.5 to 30 m.
    pub width_m: f32,
    /// A road's speed limit, from 1 to 80 m/s.
    pub speed_limit_mps: f32,
    /// Whether a road has a sidewalk on its left, and on its right.
    pub sidewalks: [bool; 2],
    /// A multiplier of the base density, from 0 to 50.
    pub busyness: f32,
    /// A road's right of way at every junction that has no signals, unless a sign there is stricter.
    pub right_of_way: RightOfWay,
}

impl Spline {
    /// A road with one lane each way, two sidewalks and a limit of 50 km/h.
    pub fn road(id: u64, curve: Curve) -> Self {
        let (kind, speed_limit_mps) = (LaneKind::Road, 50.0 / 3.6);
        Self {
            id,
            curve,
            kind,
            lanes: [1, 1],
            width_m: 3.2,
            speed_limit_mps,
            sidewalks: [true; 2],
            busyness: 1.0,
            right_of_way: RightOfWay::Inferred,
        }
    }

    /// A footway 3 m wide.
    pub fn footway(id: u64, curve: Curve) -> Self {
        Self { kind: LaneKind::Footway, width_m: 3.0, ..Self::road(id, curve) }
    }

    fn highway(&self) -> Result<Highway, &'static str> {
        let (class, role, widths_m) = match self.kind {
            LaneKind::Road => ("secondary", "", 2.0..=6.0),
            LaneKind::Footway => ("footway", "", 0.5..=30.0),
            LaneKind::Crossing => ("footway", "crossing", 0.5..=30.0),
            LaneKind::Steps => ("steps", "", 0.5..=30.0),
            _ => return Err("kind must be a road, a footway, a crossing or steps"),
        };
        let rules = [
            (
                widths_m.contains(&self.width_m),
                "width_m must be from 2 to 6 for a road, and from 0.5 to 30 for a footway",
            ),
            ((1.0..=80.0).contains(&self.speed_limit_mps), "speed_limit_mps must be from 1 to 80"),
            ((0.0..=50.0).contains(&self.busyness), "busyness must be from 0 to 50"),
            (
                self.lanes != [0, 0] && self.lanes.iter().all(|&count| count <= 6),
                "lanes must be at most 6 each way, and not both 0",
            ),
        ];
        if let Some((_, problem)) = rules.into_iter().find(|(holds, _)| !holds) {
            return Err(problem);
        }
        let [width, speed, busyness] = [self.width_m, self.speed_limit_mps * 3.6, self.busyness]
            .map(|value| value.to_string());
        let tags = [
            ("highway", class),
            ("footway", role),
            ("width", &width),
            ("lane_width", &width),
            ("maxspeed", &speed),
            ("busyness", &busyness),
            // A placeholder, so that the lane count is not reported as guessed. The real counts are set below.
            ("lanes", "2"),
        ];
        let mut highway = Tags::from_iter(tags).highway().ok_or("kind is not known")?;
        if let HighwayKind::Road(road) = &mut highway.kind {
            (road.lanes, road.sidewalks) = (self.lanes, self.sidewalks.map(Some));
            road.right_of_way = [self.right_of_way; 2];
        }
        Ok(highway)
    }
}

impl Curve {
    /// Converts the curve to cubic Bézier segments.
    fn pieces(&self) -> Result<Vec<[DVec3; 4]>, &'static str> {
        let flat = match self {
            Self::Polyline(points) | Self::CatmullRom(points) | Self::Bezier(points) => &points[..],
            Self::Hermite(knots) => knots.as_flattened(),
        };
        if flat.len() > MAX_CONTROL_POINTS {
            return Err("curve has more than 100,000 points");
        }
        if !flat.as_flattened().iter().all(|metres| metres.abs() <= MAX_HALF_EXTENT_M) {
            return Err("curve must lie within 64 km of the origin on each axis");
        }
        let points: Vec<DVec3> = flat.iter().copied().map(DVec3::from).collect();
        let hermite = |[from, leaving, to, arriving]: [DVec3; 4]| {
            [from, from + leaving / 3.0, to - arriving / 3.0, to]
        };
        let pieces: Vec<[DVec3; 4]> = match self {
            Self::Polyline(_) => points
                .windows(2)
                .map(|ends| hermite([ends[0], ends[1] - ends[0], ends[1], ends[1] - ends[0]]))
                .collect(),
            Self::Bezier(_) if points.len() % 3 != 1 => {
                return Err("curve must have 4, 7, 10 or any other 3n + 1 points");
            }
            Self::Bezier(_) => points.array_windows().step_by(3).copied().collect(),
            Self::Hermite(_) => points.array_windows().step_by(2).copied().map(hermite).collect(),
            Self::CatmullRom(_) => (1..points.len())
                .map(|to| {
                    hermite([
                        points[to - 1],
                        tangent(&points, to - 1),
                        points[to],
                        tangent(&points, to),
                    ])
                })
                .collect(),
        };
        if pieces.is_empty() { Err("curve must have two points or more") } else { Ok(pieces) }
    }
}

fn tangent(points: &[DVec3], at: usize) -> DVec3 {
    let last = points.len() - 1;
    if (at == 0 || at == last) && points[0] == points[last] {
        return (points[1] - points[last - 1]) / 2.0;
    }
    let (before, after) = (at.saturating_sub(1), last.min(at + 1));
    (points[after] - points[before]) / (after - before) as f64
}

fn flattened(pieces: &[[DVec3; 4]]) -> Result<Vec<DVec3>, Fault> {
    let mut line = vec![pieces[0][0]];
    for &[a, b, c, d] in pieces {
        // A chord's error is at most an eighth of the second derivative times the step squared.
        let bend_m = 6.0 * (a - 2.0 * b + c).length().max((b - 2.0 * c + d).length());
        let spans = (bend_m / (8.0 * TOLERANCE_M)).sqrt().ceil() as u32;
        line.extend((1..spans).map(|step| {
            let t = f64::from(step) / f64::from(spans);
            let middle = b.lerp(c, t);
            a.lerp(b, t).lerp(middle, t).lerp(middle.lerp(c.lerp(d, t), t), t)
        }));
        line.push(d);
        if line.len() > 100 * MAX_CONTROL_POINTS {
            return Err(POINT_LIMIT);
        }
    }
    Ok(line)
}

impl Builder {
    /// Lays out the lanes, junctions, sidewalks and crossings.
    pub fn build(&self) -> Result<Map, MapError> {
        let mut drawing = Drawing::new();
        for spline in &self.splines {
            let invalid = |problem| Fault::Invalid(format!("spline {}: {problem}", spline.id));
            let (highway, pieces) =
                (spline.highway().map_err(invalid)?, spline.curve.pieces().map_err(invalid)?);
            let source = drawing.survey.add_source(format!("spline/{}", spline.id));
            drawing.add_line(spline.id, source, highway, &flattened(&pieces)?)?;
        }
        for (name, points, marks) in [
            ("signal", &self.signals, Marks::SIGNAL),
            ("stop sign", &self.stop_signs, Marks::STOP_SIGN),
            ("give-way sign", &self.give_way_signs, Marks::GIVE_WAY_SIGN),
        ] {
            for (place, &point) in points.iter().enumerate() {
                if !point.iter().all(|metres| metres.abs() <= MAX_HALF_EXTENT_M) {
                    return Err(Fault::Invalid(format!(
                        "{name} {place} must lie within 64 km of the origin on each axis"
                    ))
                    .into());
                }
                drawing.add_point(point.into(), marks);
            }
        }
        drawing.survey.is_drawn = true;
        let options = Options { keep_left: Some(self.keep_left), ..Options::default() };
        let mut map = match self.splines.is_empty() && !self.walk_areas.is_empty() {
            true => Map::from(CityPlan::default()),
            false => drawing.survey.build(&options, &mut |_| {})?,
        };
        let plan = &mut map.plan;
        plan.keep_left = self.keep_left;
        self.walk_areas
            .iter()
            .try_for_each(|area| plan.add_walk_area(area))
            .map_err(Fault::Bake)?;
        plan.work_points.extend(&self.work_points);
        (plan.spots, plan.buildings, plan.doors) =
            (self.spots.clone(), self.buildings.clone(), self.doors.clone());
        map.add_routes(&self.routes)?;
        let left_out = map.add_cycleways(&self.cycleways)?;
        map.warnings
            .extend((left_out > 0).then(|| format!("{}: {left_out}", crate::modes::NO_ROOM)));
        Ok(map)
    }
}
