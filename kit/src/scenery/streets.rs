//! Roads, footways, kerbs, markings and rails. Surfaces that overlap lie a centimetre or so apart.

use std::collections::BTreeMap;

use glam::{Vec3, Vec3Swizzles};
use throng::city::{Lane, LaneFlags, RightOfWay};

use super::canvas::{Canvas, left_of, mitres};
use super::ground::Ground;
use super::survey::{PARKING_M, Surface, Survey};
use super::{ROAD_DEPTH_M, furniture};
use crate::mesh::circle;

const ASPHALT: u32 = 0x55585f;
const FLAGSTONES: u32 = 0xbdb8ae;
const KERB: u32 = 0xd6d3cb;
const CYCLEWAY: u32 = 0xa05f52;
const PAINT: u32 = 0xe9e9e4;
const RAIL: u32 = 0xb7b9bd;
const CONCRETE: u32 = 0x9a9791;
/// Edges are examined in pieces of at most this length, which is also the length of a painted dash.
const PIECE_M: f32 = 2.5;
const KERB_M: f32 = 0.36;
const PAINT_Z: f32 = 0.018 - ROAD_DEPTH_M;
const LAMP_SPACING_M: f32 = 32.0;
const TUNNEL_HEIGHT_M: f32 = 4.6;
/// A junction that is wider than this has islands, and is not filled.
const MAX_FILLED_M: f32 = 45.0;

struct Paver<'a> {
    survey: &'a Survey<'a>,
    ground: &'a Ground,
    canvas: &'a mut Canvas,
}

/// A piece of a lane, with the offset to the left at each end.
#[derive(Clone, Copy)]
struct Piece {
    ends: [Vec3; 2],
    lefts: [Vec3; 2],
}

impl Piece {
    fn edge(&self, left_m: f32, z: f32) -> [Vec3; 2] {
        [0, 1].map(|end| self.ends[end] + self.lefts[end] * left_m + Vec3::Z * z)
    }

    fn middle(&self, left_m: f32) -> Vec3 {
        let [from, to] = self.edge(left_m, 0.0);
        from.midpoint(to)
    }

    fn band(&self, [right_m, left_m]: [f32; 2], z: f32) -> [Vec3; 4] {
        let ([a, b], [d, c]) = (self.edge(right_m, z), self.edge(left_m, z));
        [a, b, c, d]
    }

    fn part(&self, [from, to]: [f32; 2]) -> Self {
        let cut = |[a, b]: [Vec3; 2]| [a.lerp(b, from), a.lerp(b, to)];
        Self { ends: cut(self.ends), lefts: cut(self.lefts) }
    }

    /// Cuts the piece into short parts, and merges consecutive parts for which `judge` returns the same value.
    fn runs<T: PartialEq>(&self, judge: impl Fn(&Self) -> T) -> Vec<(Self, T)> {
        let count = (self.length_m() / PIECE_M).ceil().max(1.0);
        let mut runs: Vec<(Self, T)> = Vec::new();
        for part in
            (0..count as u32).map(|it| self.part([it as f32 / count, (it + 1) as f32 / count]))
        {
            let verdict = judge(&part);
            match runs.last_mut().filter(|last| last.1 == verdict) {
                Some((run, _)) => (run.ends[1], run.lefts[1]) = (part.ends[1], part.lefts[1]),
                None => runs.push((part, verdict)),
            }
        }
        runs
    }

    fn length_m(&self) -> f32 {
        self.ends[0].distance(self.ends[1])
    }
}

/// What lies beside a road lane.
#[derive(Clone, Copy, PartialEq)]
enum Beside {
    SameWay,
    Oncoming,
    Other,
    Nothing,
}

pub(super) fn draw(survey: &Survey, ground: &Ground, canvas: &mut Canvas) {
    let (mut paver, mut junctions) =
        (Paver { survey, ground, canvas }, BTreeMap::<_, Vec<Vec3>>::new());
    for lane in survey.own_lanes().filter(|it| !it.is_reversed()) {
        let points = survey.points(lane);
        if points.len() < 2 {
            continue;
        }
        let (lefts, half_m) = (mitres(&points), lane.width_m() / 2.0);
        let pieces = points
            .array_windows()
            .zip(lefts.array_windows())
            .map(|(&ends, &lefts)| Piece { ends, lefts });
        let pieces: Vec<Piece> = pieces.collect();
        match Surface::of(lane) {
            Surface::Footway | Surface::Square => paver.footway(lane, &pieces),
            Surface::Crossing => pieces.iter().for_each(|piece| paver.crossing(lane, piece)),
            Surface::Cycleway => pieces.iter().for_each(|it| paver.cycleway(lane, it)),
            _ => paver.carriageway(lane, &pieces),
        }
        if Surface::of(lane) == Surface::Junction && lane.junction() != 0 {
            junctions
                .entry(lane.junction())
                .or_default()
                .extend(pieces.iter().flat_map(|it| it.band([-half_m, half_m], 0.0)));
        }
    }
    junctions.into_values().for_each(|corners| paver.fill_junction(corners));
}

impl Paver<'_> {
    /// Draws a band, and its support where it is above the ground.
    fn pave(&mut self, colour: u32, lane: Lane, corners: [Vec3; 4]) {
        self.canvas.floor(colour, corners);
        if corners.iter().any(|it| it.z - self.ground.height(it.xy()) > 0.2) {
            let is_bridge = lane.flags().contains(LaneFlags::BRIDGE);
            let under = corners.map(|it| {
                it.with_z(if is_bridge {
                    it.z - 0.7
                } else {
                    self.ground.height(it.xy()).min(it.z) - 1.0
                })
            });
            let [right, _, left, _, _, bottom] = crate::mesh::faces(under, corners);
            [right, left, bottom].iter().for_each(|face| self.canvas.face(CONCRETE, face));
        }
    }

    fn footway(&mut self, lane: Lane, pieces: &[Piece]) {
        let (half_m, survey) = (lane.width_m() / 2.0, self.survey);
        // Where a footway overlaps a road, sink it so that the road shows.
        let z = |is_covered: bool| if is_covered { -0.025 - ROAD_DEPTH_M } else { 0.0 };
        for piece in pieces {
            for (run, is_covered) in piece.runs(|it| survey.is_on_carriageway(it.middle(0.0))) {
                self.pave(FLAGSTONES, lane, run.band([-half_m, half_m], z(is_covered)));
            }
        }
        for end in [pieces[0].ends[0], pieces[pieces.len() - 1].ends[1]] {
            let rim = circle::<8>().map(|it| end + (it * half_m * 1.05).extend(0.0));
            let z = z(rim.iter().any(|&it| survey.is_on_carriageway(it)));
            self.canvas.floor(FLAGSTONES, rim.map(|it| it + Vec3::Z * z));
        }
    }

    fn cycleway(&mut self, lane: Lane, piece: &Piece) {
        let half_m = lane.width_m().max(1.3) / 2.0;
        for (run, is_on_road) in piece.runs(|it| self.survey.is_on_carriageway(it.middle(0.0))) {
            self.pave(
                CYCLEWAY,
                lane,
                run.band([-half_m, half_m], 0.008 - if is_on_road { ROAD_DEPTH_M } else { 0.0 }),
            );
        }
    }

    fn crossing(&mut self, lane: Lane, piece: &Piece) {
        let (half_m, bars) = (lane.width_m() / 2.0, piece.length_m().round().max(1.0));
        self.pave(FLAGSTONES, lane, piece.band([-half_m, half_m], -0.012 - ROAD_DEPTH_M));
        for bar in
            (0..bars as u32).map(|it| piece.part([0.25, 0.75].map(|end| (it as f32 + end) / bars)))
        {
            if self.survey.is_on_carriageway(bar.middle(0.0)) {
                self.canvas.floor(PAINT, bar.band([-half_m, half_m], PAINT_Z));
            }
        }
    }

    fn carriageway(&mut self, lane: Lane, pieces: &[Piece]) {
        let (surface, half_m, kerb) =
            (Surface::of(lane), lane.width_m() / 2.0, self.survey.kerb_side());
        let parking_m = if lane.flags().contains(LaneFlags::PARKING) { PARKING_M } else { 0.0 };
        let edge_m = |side: f32| side * (half_m + if side == kerb { parking_m } else { 0.0 });
        let mut lamp_in_m = LAMP_SPACING_M / 4.0;
        for piece in pieces {
            // A little extra width closes the cracks between lanes.
            self.pave(
                ASPHALT,
                lane,
                piece.band([edge_m(-1.0) - 0.12, edge_m(1.0) + 0.12], -ROAD_DEPTH_M),
            );
            for side in [-1.0, 1.0] {
                for (run, beside) in piece.runs(|it| self.beside(it, edge_m(side) + 0.45 * side)) {
                    self.edge(lane, &run, edge_m(side), beside);
                    if beside == Beside::Nothing
                        && side == kerb
                        && surface == Surface::Road
                        && !lane.flags().contains(LaneFlags::TUNNEL)
                    {
                        lamp_in_m = self.lamps(&run, edge_m(side), lamp_in_m);
                    }
                }
                if lane.flags().contains(LaneFlags::RAILS) {
                    self.canvas.floor(
                        RAIL,
                        piece.band([side * 0.6 - 0.04, side * 0.6 + 0.04], PAINT_Z + 0.01),
                    );
                }
            }
            if self.is_buried(lane, piece) {
                let [a, b, c, d] = piece.band([-half_m - 1.0, half_m + 1.0], TUNNEL_HEIGHT_M);
                self.canvas.face(CONCRETE, &[d, c, b, a]);
            }
        }
        let mut next = lane.next().filter_map(|it| self.survey.city.lane(it));
        if surface == Surface::Road
            && next.any(|it| it.signal_group() != 0 || it.right_of_way() == RightOfWay::Stop)
        {
            let [before, end] = pieces[pieces.len() - 1].edge(0.0, PAINT_Z);
            self.canvas.stripe(PAINT, [end - (end - before).normalize() * 0.4, end], half_m - 0.1);
        }
    }

    fn beside(&self, piece: &Piece, left_m: f32) -> Beside {
        let (way, mut beside) =
            ((piece.ends[1] - piece.ends[0]).xy().normalize_or_zero(), Beside::Nothing);
        for other in self.survey.covering(piece.middle(left_m)) {
            match (other.surface, other.way().dot(way)) {
                (Surface::Road, 0.9..) => return Beside::SameWay,
                (Surface::Road, ..-0.9) => return Beside::Oncoming,
                (Surface::Footway | Surface::Square, _) => {}
                _ => beside = Beside::Other,
            }
        }
        beside
    }

    fn is_buried(&self, lane: Lane, piece: &Piece) -> bool {
        lane.flags().contains(LaneFlags::TUNNEL)
            && piece
                .ends
                .iter()
                .all(|it| self.ground.height(it.xy()) > it.z + TUNNEL_HEIGHT_M + 0.1)
    }

    fn edge(&mut self, lane: Lane, run: &Piece, left_m: f32, beside: Beside) {
        let (is_road, line) = (Surface::of(lane) == Surface::Road, [left_m - 0.06, left_m + 0.06]);
        match beside {
            Beside::Oncoming if is_road => self.canvas.floor(PAINT, run.band(line, PAINT_Z)),
            Beside::SameWay if is_road && left_m > 0.0 => {
                let dashes = (run.length_m() / (2.0 * PIECE_M)).round();
                for dash in (0..dashes as u32)
                    .map(|it| run.part([0.3, 0.7].map(|end| (it as f32 + end) / dashes)))
                {
                    self.canvas.floor(PAINT, dash.band(line, PAINT_Z));
                }
            }
            Beside::Nothing if is_road => {
                let is_high = lane.flags().contains(LaneFlags::BRIDGE)
                    && run.ends[0].z - self.ground.height(run.ends[0].xy()) > 2.0;
                let height_m = if self.is_buried(lane, run) {
                    TUNNEL_HEIGHT_M
                } else if is_high {
                    0.7
                } else {
                    0.02
                };
                let ends = run.edge(left_m + (KERB_M / 2.0 + 0.04).copysign(left_m), -0.1);
                self.canvas.beam(KERB, ends, KERB_M / 2.0, height_m + 0.1);
            }
            _ => {}
        }
    }

    /// `next_m` and the result are the length of kerb until the next lamp.
    fn lamps(&mut self, run: &Piece, left_m: f32, mut next_m: f32) -> f32 {
        let [from, to] = run.edge(left_m + 0.25_f32.copysign(left_m), 0.0);
        while next_m < run.length_m() {
            furniture::street_lamp(
                self.canvas,
                from.lerp(to, next_m / run.length_m()),
                left_of(to - from) * -left_m.signum(),
            );
            next_m += LAMP_SPACING_M;
        }
        next_m - run.length_m()
    }

    /// Paves the convex hull of a junction's connectors. Otherwise slivers of ground would show between them.
    fn fill_junction(&mut self, mut corners: Vec<Vec3>) {
        let [low, high] = corners
            .iter()
            .fold([Vec3::MAX, Vec3::MIN], |[low, high], &it| [low.min(it), high.max(it)]);
        if (high - low).xy().max_element() > MAX_FILLED_M {
            return;
        }
        corners.sort_unstable_by(|a, b| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
        let mut hull: Vec<Vec3> = Vec::new();
        for _ in 0..2 {
            let kept = hull.len();
            for &corner in &corners {
                while let [.., a, b] = hull[kept..]
                    && (b - a).xy().perp_dot((corner - b).xy()) <= 0.0
                {
                    hull.pop();
                }
                hull.push(corner);
            }
            hull.pop();
            corners.reverse();
        }
        // On a slope, the fill must stay below every connector.
        hull.iter_mut().for_each(|it| it.z = low.z - 0.018 - ROAD_DEPTH_M);
        if hull.len() > 2 {
            self.canvas.face(ASPHALT, &hull);
        }
    }
}
