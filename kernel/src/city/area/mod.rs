//! Walk areas. Each is laid as a web of wide paths, within which people walk freely, so dots, routes,
//! ledgers and city files treat it as they do any street.

mod ground;

use glam::{DVec2, DVec3, Vec3Swizzles};

use super::{BakeError, CityPlan, LaneFlags, LaneKind, LanePlan, MAX_COORDINATE_M};
use crate::Kind;
use crate::base::random::{Draw, Purpose};
use ground::Ground;

const MOST_CORNERS: usize = 2048;
const MOST_PORTALS: usize = 256;
const MOST_ACROSS_M: f64 = 500.0;
const MOST_OUTLINE_M: f64 = 20_000.0;
/// The least room between a wall and the middle of a path: for two to pass.
const LEAST_CLEARANCE_M: f64 = 0.45;
/// A path is this much wider than its clearance, and not twice, as walkers swing wide at its bends.
const WIDTH_PER_CLEARANCE: f64 = 1.4;
const WIDTHS_M: [f64; 2] = [0.9, 8.0];
/// The web's nodes are about a quarter of the area's side apart, within these bounds.
const SPACINGS_M: [f64; 2] = [3.0, 14.0];
/// Of two nodes closer than this, one will do.
const LEAST_APART_M: f64 = 1.0;
/// A node has a path to the nearest in sight in each eighth of the compass, among so many nearest.
const NODES_TRIED: usize = 48;
const MOST_PATHS_AT_NODE: usize = 24;
const PORTAL_REACH_M: f64 = 5.0;
const PORTAL_WIDTH_M: f64 = 2.0;
/// An area is as busy as a footway of this width that has the same surface.
const USUAL_WIDTH_M: f64 = 3.0;

/// A square, a park or an interior, in which people appear, wander and cross.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WalkArea {
    /// The author's id, which all its lanes have.
    pub id: u64,
    /// Flat polygons that together cover it, such as those of a navigation mesh, each by its corners
    /// in order. They may touch or overlap, and what none covers is a wall. Storeys that lie over each
    /// other are separate areas. There may be 2,048 corners, within 500 m each way.
    pub polygons: Vec<Vec<[f64; 3]>>,
    /// Its ways in: the nodes of people's lanes of the plan that are on it, or within 5 m.
    pub portals: Vec<u64>,
    /// Multiplies its density, from 0 to 100. At 1 it is that of a footway 3 m wide, by the square metre.
    pub busyness: f32,
    /// An index into [`CityPlan::zones`].
    pub zone: u16,
}

impl WalkArea {
    /// An area of the usual busyness in the first zone.
    pub fn new(id: u64, polygons: Vec<Vec<[f64; 3]>>, portals: Vec<u64>) -> Self {
        Self { id, polygons, portals, busyness: 1.0, zone: 0 }
    }

    fn check(&self, plan: &CityPlan) -> Result<(), &'static str> {
        let corners = || self.polygons.iter().flatten().map(|&corner| DVec3::from(corner));
        let across =
            corners().fold(DVec3::MIN, DVec3::max) - corners().fold(DVec3::MAX, DVec3::min);
        let outline_m =
            || ground::edges(&self.polygons).map(|[from, to]| from.distance(to)).sum::<f64>();
        Err(match () {
            () if self.polygons.iter().map(Vec::len).min().unwrap_or(0) < 3 => {
                "polygons must have three corners or more"
            }
            () if corners().count() > MOST_CORNERS => "polygons have more than 2,048 corners",
            () if !corners()
                .all(|corner| corner.abs().cmple(DVec3::splat(MAX_COORDINATE_M)).all()) =>
            {
                "polygons must lie within 65 km of the origin"
            }
            () if across.max_element() > MOST_ACROSS_M => "polygons are more than 500 m across",
            () if outline_m() > MOST_OUTLINE_M => "polygons have more than 20 km of edges",
            () if self.portals.len() > MOST_PORTALS => "there are more than 256 portals",
            () if !(0.0..=100.0).contains(&self.busyness) => "busyness must be from 0 to 100",
            () if usize::from(self.zone) >= plan.zones.len() => "zone is not one of the plan's",
            () => return Ok(()),
        })
    }
}

#[derive(Clone, Copy)]
struct Node {
    id: u64,
    position: DVec3,
    /// A portal's paths pass through the walls that are this near to it. Other nodes have none.
    doorway_m: f64,
}

struct Path {
    nodes: [usize; 2],
    width_m: f64,
}

impl CityPlan {
    /// Adds the lanes of a walk area, which have the flag [`LaneFlags::AREA`]. The lanes of its
    /// portals must be in the plan. Parts that no portal leads to are left out, if it has any. An
    /// error leaves the plan as it was.
    pub fn add_walk_area(&mut self, area: &WalkArea) -> Result<(), BakeError> {
        let lanes =
            lay(self, area).map_err(|problem| BakeError::WalkArea { id: area.id, problem })?;
        self.lanes.extend(lanes);
        Ok(())
    }
}

fn lay(plan: &CityPlan, area: &WalkArea) -> Result<Vec<LanePlan>, &'static str> {
    area.check(plan)?;
    let ground = Ground::new(&area.polygons);
    let mut nodes = portals(plan, area, &ground)?;
    let portal_count = nodes.len();
    let surface_m2 = ground.surface_m2();
    add_nodes(
        &mut nodes,
        &ground,
        area.id,
        (surface_m2.sqrt() / 4.0).clamp(SPACINGS_M[0], SPACINGS_M[1]),
    );
    let mut paths = join(&nodes, &ground);
    if (0..portal_count).any(|portal| paths.iter().all(|path| !path.nodes.contains(&portal))) {
        return Err("a portal has no way into it that is 1 m wide");
    }
    keep_reachable(&mut paths, nodes.len(), portal_count);
    let ends = |path: &Path| path.nodes.map(|node| nodes[node]);
    let length_m: f64 =
        paths.iter().map(ends).map(|[from, to]| from.position.distance(to.position)).sum();
    if paths.is_empty() {
        return Err("polygons leave no room to walk");
    }
    let busyness = (f64::from(area.busyness) * surface_m2 / USUAL_WIDTH_M / length_m).min(100.0);
    let lane = |path: &Path| {
        let points = ends(path).map(|node| node.position.into()).to_vec();
        let mut lane =
            LanePlan::new(area.id, LaneKind::Footway, ends(path).map(|node| node.id), points);
        (lane.width_m, lane.busyness) = (path.width_m as f32, busyness as f32);
        (lane.zone, lane.flags) = (area.zone, LaneFlags::AREA);
        lane
    };
    Ok(paths.iter().map(lane).collect())
}

fn portals(plan: &CityPlan, area: &WalkArea, ground: &Ground) -> Result<Vec<Node>, &'static str> {
    let mut ids = area.portals.clone();
    ids.sort_unstable();
    ids.dedup();
    let mut positions = vec![None; ids.len()];
    for lane in plan.lanes.iter().filter(|lane| lane.kind.traveller() == Kind::Person) {
        for (node, point) in [(lane.from, lane.points.first()), (lane.to, lane.points.last())] {
            if let Ok(index) = ids.binary_search(&node) {
                positions[index] = positions[index].or(point.copied().map(DVec3::from));
            }
        }
    }
    let portal = |(&id, position): (&u64, Option<DVec3>)| {
        let position = position
            .filter(|point| point.is_finite())
            .ok_or("a portal is not a node of a lane for people")?;
        let outside_m = if ground.height(position.xy()).is_some() {
            0.0
        } else {
            ground.clearance_m([position.xy(); 2], |_| true)
        };
        let node = Node { id, position, doorway_m: outside_m + PORTAL_WIDTH_M };
        if outside_m <= PORTAL_REACH_M {
            Ok(node)
        } else {
            Err("a portal is more than 5 m from its polygons")
        }
    };
    ids.iter().zip(positions).map(portal).collect()
}

/// Adds the places that any way through must pass, and then a loose grid for the open ground.
fn add_nodes(nodes: &mut Vec<Node>, ground: &Ground, area: u64, spacing_m: f64) {
    let draw = |number: usize| Draw::new(0, Purpose::Placement, area, number as u64);
    let jittered = ground.grid(spacing_m).enumerate().map(|(number, point)| {
        let jitter =
            DVec2::from([1, 2].map(|axis| f64::from(draw(number).then(axis).unit()) - 0.5));
        (point + jitter * spacing_m / 2.0, spacing_m / 2.0)
    });
    for (point, apart_m) in ground.passages().map(|point| (point, LEAST_APART_M)).chain(jittered) {
        let is_apart = nodes.iter().all(|node| node.position.xy().distance(point) >= apart_m);
        let has_room = || ground.clearance_m([point; 2], |_| true) >= LEAST_CLEARANCE_M;
        if let Some(z) = ground.height(point).filter(|_| is_apart && has_room()) {
            nodes.push(Node {
                id: draw(nodes.len()).bits(),
                position: point.extend(z),
                doorway_m: 0.0,
            });
        }
    }
}

fn join(nodes: &[Node], ground: &Ground) -> Vec<Path> {
    let (mut paths, mut joined) = (Vec::new(), vec![Vec::new(); nodes.len()]);
    for (own, from) in nodes.iter().enumerate() {
        let offset = |other: usize| (nodes[other].position - from.position).xy();
        let mut nearest: Vec<usize> = (0..nodes.len())
            .filter(|&other| nodes[other].doorway_m == 0.0 && other != own)
            .collect();
        nearest.sort_by(|&a, &b| offset(a).length_squared().total_cmp(&offset(b).length_squared()));
        let mut has_path = [false; 8];
        for other in nearest.into_iter().take(NODES_TRIED) {
            let DVec2 { x, y } = offset(other);
            let eighth = usize::from(x < 0.0) * 4
                + usize::from(y < 0.0) * 2
                + usize::from(x.abs() < y.abs());
            has_path[eighth] |= joined[own].contains(&other);
            if has_path[eighth] || joined[own].len().max(joined[other].len()) >= MOST_PATHS_AT_NODE
            {
                continue;
            }
            let line = [from.position.xy(), nodes[other].position.xy()];
            let clearance_m = ground.clearance_m(line, |distance_m| distance_m >= from.doorway_m);
            if clearance_m >= LEAST_CLEARANCE_M {
                let most_m = if from.doorway_m > 0.0 { PORTAL_WIDTH_M } else { WIDTHS_M[1] };
                paths.push(Path {
                    nodes: [own, other],
                    width_m: (WIDTH_PER_CLEARANCE * clearance_m).clamp(WIDTHS_M[0], most_m),
                });
                joined[own].push(other);
                joined[other].push(own);
                has_path[eighth] = true;
            }
        }
    }
    paths
}

/// The portals are the first nodes.
fn keep_reachable(paths: &mut Vec<Path>, nodes: usize, portals: usize) {
    let mut is_reached: Vec<bool> = (0..nodes).map(|node| portals == 0 || node < portals).collect();
    let mut has_spread = true;
    while std::mem::take(&mut has_spread) {
        for &Path { nodes: [from, to], .. } in &*paths {
            if is_reached[from] != is_reached[to] {
                (is_reached[from], is_reached[to], has_spread) = (true, true, true);
            }
        }
    }
    paths.retain(|path| is_reached[path.nodes[0]]);
}
