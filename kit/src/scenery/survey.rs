//! The lanes and buildings in and around a cell, in metres from its centre, with queries for what covers a point.

use glam::{DVec2, DVec3, IVec2, Vec2, Vec3, Vec3Swizzles};
use throng::city::{Building, CELL_M, CellId, Lane, LaneFlags, LaneKind};
use throng::{City, KindSet};

pub(super) const HALF_CELL_M: f32 = CELL_M as f32 / 2.0;
/// Lanes and walls are collected up to this far from the centre on each axis, because a cell's lanes may extend beyond
/// it.
const REACH_M: f32 = HALF_CELL_M + 96.0;
const SQUARE_M: f32 = 8.0;
const SQUARES: i32 = (2.0 * REACH_M / SQUARE_M) as i32;
/// Lanes that differ by more than this in height pass over each other.
const STOREY_M: f32 = 1.5;
pub(super) const PARKING_M: f32 = 2.2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Surface {
    Road,
    Junction,
    Parking,
    Cycleway,
    Track,
    Crossing,
    Footway,
    Square,
}

impl Surface {
    pub fn of(lane: Lane) -> Self {
        let (flags, is_open) = (lane.flags(), lane.admits() != KindSet::empty());
        match lane.kind() {
            LaneKind::Road | LaneKind::Connector
                if !is_open && flags.contains(LaneFlags::RAILS) =>
            {
                Self::Track
            }
            LaneKind::Road | LaneKind::Connector
                if !is_open && flags.contains(LaneFlags::FOR_BICYCLES) =>
            {
                Self::Cycleway
            }
            LaneKind::Road => Self::Road,
            LaneKind::Connector => Self::Junction,
            LaneKind::Crossing => Self::Crossing,
            _ if flags.contains(LaneFlags::AREA) => Self::Square,
            _ => Self::Footway,
        }
    }

    pub fn is_carriageway(self) -> bool {
        matches!(self, Self::Road | Self::Junction | Self::Parking | Self::Track)
    }
}

#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub ends: [Vec3; 2],
    pub half_m: f32,
    pub surface: Surface,
    pub flags: LaneFlags,
}

impl Segment {
    /// Returns the segment's nearest point, ignoring height.
    pub fn nearest(&self, point: Vec2) -> Vec3 {
        let ([from, to], way) = (self.ends, (self.ends[1] - self.ends[0]).xy());
        from.lerp(
            to,
            ((point - from.xy()).dot(way) / way.length_squared().max(1e-6)).clamp(0.0, 1.0),
        )
    }

    pub fn way(&self) -> Vec2 {
        (self.ends[1] - self.ends[0]).xy().normalize_or_zero()
    }

    /// Returns the grid squares that touch the segment's bounding box, grown by `margin_m`.
    pub fn squares(
        &self,
        square_m: f32,
        margin_m: f32,
        limit: i32,
    ) -> impl Iterator<Item = IVec2> + use<> {
        let [a, b] = self.ends.map(Vec3::xy);
        let corners = [a.min(b) - margin_m, a.max(b) + margin_m];
        let [low, high] = corners.map(|it| (it / square_m).floor().as_ivec2() + limit / 2);
        let (low, high) = (low.max(IVec2::ZERO), high.min(IVec2::splat(limit - 1)));
        (low.y..=high.y).flat_map(move |y| (low.x..=high.x).map(move |x| IVec2::new(x, y)))
    }
}

pub(super) fn lanes_of(city: &City, cell: CellId) -> impl Iterator<Item = Lane<'_>> {
    city.lanes_around(cell.centre(), CELL_M * std::f64::consts::FRAC_1_SQRT_2)
        .filter(move |lane| lane.id().cell() == cell)
}

pub(super) struct Survey<'c> {
    pub city: &'c City,
    pub cell: CellId,
    pub origin: DVec3,
    pub has_buildings: bool,
    pub segments: Vec<Segment>,
    /// The buildings whose walls are within reach.
    pub buildings: Vec<&'c Building>,
    /// The segments that touch each square.
    squares: Vec<Vec<u32>>,
}

impl<'c> Survey<'c> {
    pub fn new(city: &'c City, cell: CellId, has_buildings: bool) -> Self {
        let origin = DVec2::from(cell.centre()).extend(0.0);
        let is_near = |point: &[f64; 3]| {
            (DVec3::from(*point) - origin).xy().abs().max_element() < REACH_M.into()
        };
        let buildings = city
            .buildings()
            .take_while(|_| has_buildings)
            .filter(|it| it.footprint.iter().any(is_near))
            .collect();
        let squares = vec![Vec::new(); (SQUARES * SQUARES) as usize];
        let mut survey =
            Self { city, cell, origin, has_buildings, segments: Vec::new(), buildings, squares };
        for lane in city
            .lanes_around(cell.centre(), 1.5 * f64::from(REACH_M))
            .filter(|it| !it.is_reversed())
        {
            let (surface, half_m, flags) = (Surface::of(lane), lane.width_m() / 2.0, lane.flags());
            for &ends in survey.points(lane).array_windows() {
                let segment = Segment { ends, half_m, surface, flags };
                survey.add(segment);
                if flags.contains(LaneFlags::PARKING) {
                    let aside =
                        (segment.way().perp() * survey.kerb_side() * (half_m + PARKING_M / 2.0))
                            .extend(0.0);
                    survey.add(Segment {
                        ends: ends.map(|it| it + aside),
                        half_m: PARKING_M / 2.0,
                        surface: Surface::Parking,
                        flags,
                    });
                }
            }
        }
        survey
    }

    fn add(&mut self, segment: Segment) {
        let mut is_near = false;
        for square in segment.squares(SQUARE_M, segment.half_m, SQUARES) {
            self.squares[(square.y * SQUARES + square.x) as usize].push(self.segments.len() as u32);
            is_near = true;
        }
        self.segments.extend(is_near.then_some(segment));
    }

    /// Returns 1 if the kerb is on the left, and otherwise -1.
    pub fn kerb_side(&self) -> f32 {
        if self.city.keeps_left() { 1.0 } else { -1.0 }
    }

    pub fn local(&self, point: [f64; 3]) -> Vec3 {
        (DVec3::from(point) - self.origin).as_vec3()
    }

    pub fn holds(&self, [x, y, _]: [f64; 3]) -> bool {
        CellId::at(x, y) == self.cell
    }

    pub fn points(&self, lane: Lane) -> Vec<Vec3> {
        let mut points: Vec<Vec3> = lane.points().map(|it| self.local(it)).collect();
        points.dedup_by(|a, b| a.xy().distance(b.xy()) < 0.01);
        points
    }

    pub fn own_lanes(&self) -> impl Iterator<Item = Lane<'c>> + use<'c> {
        lanes_of(self.city, self.cell)
    }

    pub fn covering(&self, point: Vec3) -> impl Iterator<Item = &Segment> {
        let square = ((point.xy() / SQUARE_M).floor().as_ivec2() + SQUARES / 2)
            .clamp(IVec2::ZERO, IVec2::splat(SQUARES - 1));
        let near = self.squares[(square.y * SQUARES + square.x) as usize]
            .iter()
            .map(|&it| &self.segments[it as usize]);
        near.filter(move |segment| {
            let apart = segment.nearest(point.xy()) - point;
            apart.xy().length_squared() <= segment.half_m * segment.half_m
                && apart.z.abs() < STOREY_M
        })
    }

    pub fn is_on_carriageway(&self, point: Vec3) -> bool {
        self.covering(point).any(|it| it.surface.is_carriageway())
    }
}
