//! Joins a walk area to the pedestrian lanes round it. A *portal* is a node of such a lane. Its
//! *landing* is the point on the area to which a short lane leads from the portal.

use glam::{DVec3, Vec3, Vec3Swizzles};

use super::graph::CLEARANCE_M;
use super::{Mesh, WalkArea};
use crate::Kind;
use crate::base::random::{Draw, Purpose};
use crate::city::intern::FastMap;
use crate::city::segment::direction;
use crate::city::{CityPlan, LaneFlags, LaneKind, LanePlan};

/// The maximum distance from the area of a portal that the author lists.
const NAMED_REACH_M: f32 = 5.0;
/// A lane touches the area if its edge is within `TOUCHING_M`, or its centre line is within
/// `MIN_REACH_M`.
const TOUCHING_M: f32 = 0.5;
const MIN_REACH_M: f32 = 1.0;
/// A footway that runs along the area gets a portal at this interval. It is sampled every
/// `SAMPLE_M`.
const ALONG_EDGE_M: f64 = 12.0;
const SAMPLE_M: f64 = 1.0;
/// Of two portals closer than this, only one is kept, unless a lane ends there.
const MIN_APART_M: f64 = 3.0;
/// A landing is tried in this many directions, at each of `DEPTHS_M` in from the edge.
const DIRECTIONS: u16 = 16;
const DEPTHS_M: [f32; 3] = [2.0, 1.2, 0.6];
const MIN_LANDING_CLEARANCE_M: f32 = 0.4;
const WIDTHS_M: [f32; 2] = [0.8, 3.0];
/// The allowed height difference between a portal and its landing: a constant, and an amount per
/// metre between them.
const MAX_RISE_M: [f32; 2] = [0.7, 0.5];

pub(super) struct Portal {
    pub node: u64,
    pub position: DVec3,
    pub landing: Vec3,
    pub width_m: f32,
}

/// The portals, and the lanes that must be split to create their nodes.
#[derive(Default)]
pub(super) struct Portals {
    pub list: Vec<Portal>,
    /// Each lane's index in the plan, and the pieces that replace it.
    pub divided: Vec<(usize, Vec<LanePlan>)>,
}

fn ends(lane: &LanePlan) -> impl Iterator<Item = (u64, DVec3)> {
    let ends = [(lane.from, lane.points.first()), (lane.to, lane.points.last())];
    ends.into_iter().filter_map(|(node, point)| Some((node, DVec3::from(*point?))))
}

/// The best landing for a portal that is no more than `reach_m` outside the area.
fn portal_at(mesh: &Mesh, node: u64, position: DVec3, reach_m: f32) -> Option<Portal> {
    let (surface, from) = (&mesh.surface, mesh.local(position));
    let landing = |turn: u16, depth_m: f32| {
        let way = direction(std::f32::consts::TAU * f32::from(turn) / f32::from(DIRECTIONS));
        let (outside_m, entry) = (0..=(reach_m * 10.0) as u16).find_map(|step| {
            let outside_m = f32::from(step) / 10.0;
            let rise_m = MAX_RISE_M[0] + MAX_RISE_M[1] * outside_m;
            Some((outside_m, surface.nearest_storey(from + (way * outside_m).extend(0.0), rise_m)?))
        })?;
        let inside = surface.under(entry + (way * 2.0 * CLEARANCE_M).extend(0.0))?;
        let landing = surface.walk(inside, entry.xy() + way * depth_m, CLEARANCE_M)?;
        let clearance_m = surface.clearance_m(landing, depth_m);
        let score = clearance_m - outside_m;
        (clearance_m >= MIN_LANDING_CLEARANCE_M).then_some((score, landing, clearance_m))
    };
    let tries =
        DEPTHS_M.into_iter().flat_map(|depth_m| (0..DIRECTIONS).map(move |it| (it, depth_m)));
    let best = tries
        .filter_map(|(turn, depth_m)| landing(turn, depth_m))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, landing, clearance_m)| Portal {
        node,
        position,
        landing,
        width_m: (2.0 * clearance_m).clamp(WIDTHS_M[0], WIDTHS_M[1]),
    })
}

impl Portals {
    pub fn of(plan: &CityPlan, area: &WalkArea, mesh: &Mesh) -> Result<Self, &'static str> {
        if area.portals.is_empty() {
            return Ok(Self::find(plan, area, mesh));
        }
        let mut positions: FastMap<u64, Option<DVec3>> =
            area.portals.iter().map(|&it| (it, None)).collect();
        let walked = plan.lanes.iter().filter(|lane| lane.kind.traveller() == Kind::Person);
        for (node, position) in walked.flat_map(ends).filter(|it| it.1.is_finite()) {
            positions.entry(node).and_modify(|known| *known = known.or(Some(position)));
        }
        let named = |node: &u64| {
            let position =
                positions.remove(node)?.ok_or("a portal is not a node of a lane for people");
            Some(position.and_then(|position| {
                let is_near = mesh.surface.nearest_storey(mesh.local(position), f32::MAX).is_some()
                    || mesh.surface.clearance_m(mesh.local(position), NAMED_REACH_M)
                        < NAMED_REACH_M;
                portal_at(mesh, *node, position, NAMED_REACH_M + 0.5).ok_or(match is_near {
                    true => "a portal has no entrance that is 1 m wide and at its height",
                    false => "a portal is more than 5 m from its polygons",
                })
            }))
        };
        let list = area.portals.iter().filter_map(named).collect::<Result<_, _>>()?;
        Ok(Self { list, divided: Vec::new() })
    }

    fn find(plan: &CityPlan, area: &WalkArea, mesh: &Mesh) -> Self {
        let [low, high] = mesh.surface.bounds();
        let is_near = |(_, lane): &(usize, &LanePlan)| {
            let corners = || lane.points.iter().map(|&point| mesh.local(point.into()).xy());
            lane.kind.traveller() == Kind::Person
                && !lane.admits.is_empty()
                && !lane.flags.contains(LaneFlags::AREA)
                && corners()
                    .reduce(|a, b| a.min(b))
                    .is_some_and(|it| it.cmple(high + reach_m(lane)).all())
                && corners()
                    .reduce(|a, b| a.max(b))
                    .is_some_and(|it| it.cmpge(low - reach_m(lane)).all())
                && corners().all(|corner| corner.abs().max_element() < 2.0e5)
        };
        let lanes: Vec<(usize, &LanePlan)> =
            plan.lanes.iter().enumerate().filter(is_near).collect();
        let mut degrees: FastMap<u64, u32> = FastMap::default();
        lanes
            .iter()
            .flat_map(|it| ends(it.1))
            .for_each(|(node, _)| *degrees.entry(node).or_default() += 1);
        let mut portals = Self::default();
        for is_dead_end in [true, false] {
            for &(_, lane) in &lanes {
                for (node, position) in ends(lane).filter(|it| (degrees[&it.0] == 1) == is_dead_end)
                {
                    let is_at_edge = is_at_edge(mesh, lane, position);
                    let is_wanted = match is_dead_end {
                        true => is_at_edge || mesh.surface.under(mesh.local(position)).is_some(),
                        false => is_at_edge && portals.is_apart(position, MIN_APART_M),
                    };
                    if is_wanted {
                        portals.add(mesh, lane, node, position);
                    }
                }
            }
        }
        for &(place, lane) in lanes.iter().filter(|it| it.1.kind == LaneKind::Footway) {
            portals.add_along(area, mesh, place, lane);
        }
        portals
    }

    fn is_apart(&self, position: DVec3, apart_m: f64) -> bool {
        self.list.iter().all(|known| known.position.distance(position) >= apart_m)
    }

    /// Adds a portal, and returns whether the area can be entered from there.
    fn add(&mut self, mesh: &Mesh, lane: &LanePlan, node: u64, position: DVec3) -> bool {
        let found = portal_at(mesh, node, position, reach_m(lane) + TOUCHING_M);
        let is_found = found.is_some();
        let width_m = |it: &Portal| it.width_m.min(lane.width_m).max(WIDTHS_M[0]);
        self.list.extend(found.map(|it| Portal { width_m: width_m(&it), ..it }));
        is_found
    }

    /// Adds portals between a footway's ends, wherever it touches the area's edge far from any
    /// other portal.
    fn add_along(&mut self, area: &WalkArea, mesh: &Mesh, place: usize, lane: &LanePlan) {
        let mut pieces = Vec::new();
        let mut piece = LanePlan { points: lane.points[..1].to_vec(), ..lane.clone() };
        for span in lane.points.windows(2) {
            let (from, to) = (DVec3::from(span[0]), DVec3::from(span[1]));
            let count = (from.distance(to) / SAMPLE_M).floor();
            for position in (1..count as u32).map(|step| from.lerp(to, f64::from(step) / count)) {
                let node =
                    Draw::new(area.id, Purpose::Placement, lane.id, self.list.len() as u64).bits();
                if is_at_edge(mesh, lane, position)
                    && self.is_apart(position, ALONG_EDGE_M)
                    && self.add(mesh, lane, node, position)
                {
                    piece.points.push(position.into());
                    let next =
                        LanePlan { from: node, points: vec![position.into()], ..piece.clone() };
                    pieces.push(LanePlan { to: node, ..std::mem::replace(&mut piece, next) });
                }
            }
            piece.points.push(span[1]);
        }
        if !pieces.is_empty() {
            pieces.push(piece);
            self.divided.push((place, pieces));
        }
    }
}

fn reach_m(lane: &LanePlan) -> f32 {
    (lane.width_m / 2.0 + TOUCHING_M).clamp(MIN_REACH_M, NAMED_REACH_M)
}

fn is_at_edge(mesh: &Mesh, lane: &LanePlan, position: DVec3) -> bool {
    mesh.surface.walls_near(mesh.local(position), reach_m(lane)).next().is_some()
}
