//! The geometry of a walk area: where there is ground, how high it is, and where its walls are.

use glam::{DVec2, DVec3, Vec3Swizzles};

/// An edge may be a wall in part, so it is judged in pieces no longer than this.
const PIECE_M: f64 = 1.0;
/// Ground this near on both sides makes an edge a seam, and not a wall.
const SEAM_M: f64 = 0.05;
/// A way round a corner passes this far from it, if there is room, and otherwise the less.
const ROUND_CORNER_M: [f64; 2] = [1.6, 0.75];
/// The surface is counted in about so many samples along each side.
const SURFACE_SAMPLES: f64 = 128.0;

type Line = [DVec2; 2];

struct Polygon<'a> {
    corners: &'a [[f64; 3]],
    low: DVec2,
    high: DVec2,
    middle: DVec3,
    /// Its length is twice the polygon's surface.
    normal: DVec3,
}

pub(super) struct Ground<'a> {
    polygons: Vec<Polygon<'a>>,
    walls: Vec<Line>,
    /// The middle of each stretch of an edge that is a seam.
    seams: Vec<DVec2>,
}

fn sides(corners: &[[f64; 3]]) -> impl Iterator<Item = [DVec3; 2]> {
    corners.iter().zip(corners.iter().cycle().skip(1)).map(|(&from, &to)| [from.into(), to.into()])
}

pub(super) fn edges(polygons: &[Vec<[f64; 3]>]) -> impl Iterator<Item = [DVec3; 2]> {
    polygons.iter().flat_map(|corners| sides(corners))
}

impl<'a> Polygon<'a> {
    fn new(corners: &'a [[f64; 3]]) -> Self {
        let points = || corners.iter().map(|&corner| DVec3::from(corner));
        let middle = points().sum::<DVec3>() / corners.len() as f64;
        Self {
            corners,
            low: points().fold(DVec3::MAX, DVec3::min).xy(),
            high: points().fold(DVec3::MIN, DVec3::max).xy(),
            middle,
            normal: sides(corners).map(|[from, to]| (from - middle).cross(to - middle)).sum(),
        }
    }

    fn height(&self, point: DVec2) -> Option<f64> {
        let is_crossed = |[from, to]: &[DVec3; 2]| {
            (from.y > point.y) != (to.y > point.y)
                && point.x < from.x + (to.x - from.x) * (point.y - from.y) / (to.y - from.y)
        };
        // One that is steeper than any stair is a wall.
        let is_inside = point.cmpge(self.low).all()
            && point.cmple(self.high).all()
            && self.normal.z.abs() > self.normal.xy().length() / 2.0
            && sides(self.corners).filter(is_crossed).count() % 2 == 1;
        is_inside
            .then(|| self.middle.z - self.normal.xy().dot(point - self.middle.xy()) / self.normal.z)
    }
}

impl<'a> Ground<'a> {
    pub fn new(polygons: &'a [Vec<[f64; 3]>]) -> Self {
        let all = polygons.iter().map(|corners| Polygon::new(corners)).collect();
        let mut ground = Self { polygons: all, walls: Vec::new(), seams: Vec::new() };
        for [from, to] in edges(polygons).map(|ends| ends.map(|end| end.xy())) {
            let count = (from.distance(to) / PIECE_M).ceil() as usize;
            let at = |pieces: f64| from.lerp(to, pieces / count as f64);
            let aside = (to - from).perp().normalize_or_zero() * SEAM_M;
            let is_seam = |piece: usize| {
                [aside, -aside]
                    .iter()
                    .all(|&aside| ground.height(at(piece as f64 + 0.5) + aside).is_some())
            };
            let (pieces, mut start): (Vec<bool>, f64) = ((0..count).map(is_seam).collect(), 0.0);
            for stretch in pieces.chunk_by(|a, b| a == b) {
                let end = start + stretch.len() as f64;
                match stretch[0] {
                    true => ground.seams.push(at(start.midpoint(end))),
                    false => ground.walls.push([at(start), at(end)]),
                }
                start = end;
            }
        }
        ground
    }

    /// The height of the ground, where there is any.
    pub fn height(&self, point: DVec2) -> Option<f64> {
        self.polygons.iter().find_map(|polygon| polygon.height(point))
    }

    /// The middles of the squares of a grid over it.
    pub fn grid(&self, spacing_m: f64) -> impl Iterator<Item = DVec2> + use<> {
        let [low, high] = self.bounds();
        let counts = ((high - low) / spacing_m).ceil().as_uvec2();
        let first = (low + high - (counts.as_dvec2() - 1.0) * spacing_m) / 2.0;
        let square =
            move |column: u32, row: u32| first + DVec2::new(column.into(), row.into()) * spacing_m;
        (0..counts.y).flat_map(move |row| (0..counts.x).map(move |column| square(column, row)))
    }

    /// It is sampled, as polygons may overlap.
    pub fn surface_m2(&self) -> f64 {
        let [low, high] = self.bounds();
        let spacing_m = ((high - low).element_product().sqrt() / SURFACE_SAMPLES).max(0.1);
        self.grid(spacing_m).filter(|&point| self.height(point).is_some()).count() as f64
            * spacing_m
            * spacing_m
    }

    /// Points that might be on the way through: at seams, amid polygons, and inside their corners.
    pub fn passages(&self) -> impl Iterator<Item = DVec2> {
        let middles = self.polygons.iter().map(|polygon| polygon.middle.xy());
        let corners = self.polygons.iter().flat_map(move |polygon| {
            let flat = |ends: [DVec3; 2]| {
                (ends[1] - ends[0]).xy().normalize_or_zero().perp() * polygon.normal.z.signum()
            };
            let next = sides(polygon.corners).skip(1).chain(sides(polygon.corners).take(1));
            sides(polygon.corners).zip(next).filter_map(move |(before, after)| {
                let inward = (flat(before) + flat(after)).normalize_or_zero();
                let points = ROUND_CORNER_M
                    .map(|distance_m| (after[0].xy() + inward * distance_m, distance_m));
                let has_room = |&(point, distance_m): &(DVec2, f64)| {
                    self.clearance_m([point; 2], |_| true) > 0.6 * distance_m
                };
                points.into_iter().find(has_room).map(|(point, _)| point)
            })
        });
        self.seams.iter().copied().chain(middles).chain(corners)
    }

    /// How near a line comes to any wall that `counts`, by the wall's distance from the line's start.
    pub fn clearance_m(&self, line: Line, counts: impl Fn(f64) -> bool) -> f64 {
        let walls = self.walls.iter().filter(|&&wall| counts(to_line(line[0], wall)));
        walls.map(|&wall| between_lines(line, wall)).fold(f64::INFINITY, f64::min)
    }

    fn bounds(&self) -> [DVec2; 2] {
        let polygons = || self.polygons.iter();
        [
            polygons().fold(DVec2::MAX, |low, it| low.min(it.low)),
            polygons().fold(DVec2::MIN, |high, it| high.max(it.high)),
        ]
    }
}

fn to_line(point: DVec2, [from, to]: Line) -> f64 {
    let along = (point - from).dot(to - from) / from.distance_squared(to).max(f64::MIN_POSITIVE);
    point.distance(from.lerp(to, along.clamp(0.0, 1.0)))
}

fn between_lines(first: Line, second: Line) -> f64 {
    let straddles = |[from, to]: Line, other: Line| {
        other.map(|point| (to - from).perp_dot(point - from)).iter().product::<f64>() < 0.0
    };
    if straddles(first, second) && straddles(second, first) {
        return 0.0;
    }
    let distances =
        [first.map(|point| to_line(point, second)), second.map(|point| to_line(point, first))];
    distances.as_flattened().iter().copied().fold(f64::INFINITY, f64::min)
}
