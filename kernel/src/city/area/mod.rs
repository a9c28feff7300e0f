//! Walk areas: navigation meshes, over which stubs walk at any angle.

mod graph;
mod ground;
mod path;
mod portals;
mod surface;
mod walls;
mod web;

use std::hash::Hasher;

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};
use xxhash_rust::xxh3::Xxh3Default;

use super::{BakeError, CityPlan, MAX_COORDINATE_M};
use graph::Graph;
pub(crate) use path::PathFinder;
use portals::Portals;
pub(crate) use surface::Surface;

const MAX_CORNERS: usize = 1_500_000;
const MAX_POLYGON_CORNERS: usize = 20_000;
const MAX_PORTALS: usize = 4096;
const MAX_ACROSS_M: f64 = 5000.0;
/// The surface area is measured with about this many samples along each side, because polygons may
/// overlap.
const SURFACE_SAMPLES: f32 = 256.0;

/// A square, a park or an interior, in which people spawn, wander and cross.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WalkArea {
    /// The author's id. All the area's lanes get this id.
    pub id: u64,
    /// Polygons that together cover the area, such as those of a navigation mesh, each as a list of
    /// corners in order. They may touch or overlap, and may form several storeys joined by ramps or
    /// stairs. Anything not covered is a wall. There may be up to 1,500,000 corners, spanning up to
    /// 5 km on each axis.
    pub polygons: Vec<Vec<[f64; 3]>>,
    /// The entrances: nodes of the plan's pedestrian lanes that are on the area or within 5 m of
    /// it. If the list is empty, the area is joined to every pedestrian lane that touches it.
    pub portals: Vec<u64>,
    /// Multiplies the area's density, from 0 to 100. At 1, the density per square metre equals that
    /// of a footway 3 m wide.
    pub busyness: f32,
    /// An index into [`CityPlan::zones`].
    pub zone: u16,
}

impl WalkArea {
    /// Creates an area with a busyness of 1, in the first zone.
    pub fn new(id: u64, polygons: Vec<Vec<[f64; 3]>>, portals: Vec<u64>) -> Self {
        Self { id, polygons, portals, busyness: 1.0, zone: 0 }
    }

    /// Creates an area from a navigation mesh whose polygons are lists of indices into `vertices`.
    pub fn from_mesh<P: AsRef<[u32]>>(
        id: u64,
        vertices: &[[f64; 3]],
        polygons: impl IntoIterator<Item = P>,
    ) -> Result<Self, BakeError> {
        let corners =
            |it: P| it.as_ref().iter().map(|&at| vertices.get(at as usize).copied()).collect();
        let polygons: Option<_> = polygons.into_iter().map(corners).collect();
        let problem = "a polygon has an index past the last vertex";
        Ok(Self::new(id, polygons.ok_or(BakeError::WalkArea { id, problem })?, Vec::new()))
    }

    pub(super) fn bounds(&self) -> [DVec3; 2] {
        let corners = self.polygons.iter().flatten().map(|&corner| DVec3::from(corner));
        corners.fold([DVec3::MAX, DVec3::MIN], |[low, high], it| [low.min(it), high.max(it)])
    }

    fn check(&self, plan: &CityPlan) -> Result<(), &'static str> {
        let (sizes, [low, high]) = (|| self.polygons.iter().map(Vec::len), self.bounds());
        let mut coordinates = self.polygons.iter().flatten().flatten();
        let rules = [
            (sizes().min() >= Some(3), "polygons must have three corners or more"),
            (sizes().sum::<usize>() <= MAX_CORNERS, "polygons have more than 1,500,000 corners"),
            (sizes().max() <= Some(MAX_POLYGON_CORNERS), "a polygon has more than 20,000 corners"),
            (
                coordinates.all(|it| it.abs() <= MAX_COORDINATE_M),
                "polygons must lie within 65 km of the origin",
            ),
            ((high - low).max_element() <= MAX_ACROSS_M, "polygons are more than 5 km across"),
            (self.portals.len() <= MAX_PORTALS, "there are more than 4,096 portals"),
            ((0.0..=100.0).contains(&self.busyness), "busyness must be from 0 to 100"),
            (usize::from(self.zone) < plan.zones.len(), "zone is not one of the plan's"),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, problem)| Err(problem))
    }
}

/// A baked walk area. It is shared by all the cells that contain its lanes.
#[derive(Debug)]
pub(crate) struct Mesh {
    /// The origin of the mesh's points. It is in whole metres, which an `f32` holds exactly.
    pub origin: Vec2,
    pub surface: Surface,
    graph: Graph,
    surface_m2: f32,
    /// A hash of the polygons, by which cells from different bakes recognise the same area.
    pub print: u64,
}

impl Mesh {
    pub(super) fn bake(plan: &CityPlan, area: &WalkArea) -> Result<Self, BakeError> {
        let bake = || {
            area.check(plan)?;
            let [low, high] = area.bounds();
            let (origin, mut hasher) = (low.midpoint(high).round().with_z(0.0), Xxh3Default::new());
            let (mut triangles, mut corners) = (Vec::new(), Vec::new());
            for polygon in &area.polygons {
                corners.clear();
                corners.extend(polygon.iter().map(|&it| (DVec3::from(it) - origin).as_vec3()));
                ground::triangulate(&corners, &mut triangles);
                polygon.as_flattened().iter().for_each(|it| hasher.write(&it.to_le_bytes()));
            }
            if triangles.is_empty() {
                return Err("polygons leave no room to walk");
            }
            let surface = Surface::new(&triangles)?;
            let spacing_m = sample_spacing_m(&surface);
            let surface_m2 =
                graph::lattice(&surface, spacing_m).len() as f32 * spacing_m * spacing_m;
            let graph = Graph::new(&surface, surface_m2)?;
            Ok(Self {
                origin: origin.xy().as_vec2(),
                surface,
                graph,
                surface_m2,
                print: hasher.finish(),
            })
        };
        bake().map_err(|problem| BakeError::WalkArea { id: area.id, problem })
    }

    fn sample_spacing_m(&self) -> f32 {
        sample_spacing_m(&self.surface)
    }

    #[inline]
    pub fn local(&self, point: DVec3) -> Vec3 {
        (point - self.origin.as_dvec2().extend(0.0)).as_vec3()
    }

    #[inline]
    pub fn world(&self, point: Vec3) -> DVec3 {
        point.as_dvec3() + self.origin.as_dvec2().extend(0.0)
    }

    /// The connected part that a point on the ground is in, or `None` if there is no room to stand
    /// there.
    pub fn part_at(&self, point: Vec3) -> Option<u16> {
        self.graph.in_sight(&self.surface, point).next().map(|node| self.graph.parts[node])
    }

    pub fn node_count(&self) -> usize {
        self.graph.nodes.len()
    }

    pub fn memory_bytes(&self) -> usize {
        size_of::<Self>() + self.surface.memory_bytes() + self.graph.memory_bytes()
    }
}

fn sample_spacing_m(surface: &Surface) -> f32 {
    let [low, high] = surface.bounds();
    ((high - low).element_product().sqrt() / SURFACE_SAMPLES).max(0.1)
}

impl CityPlan {
    /// Adds a walk area to [`Self::walk_areas`], and covers it with a web of lanes that have the
    /// flag [`LaneFlags::AREA`](super::LaneFlags::AREA). Add the area after the lanes that it
    /// joins. A lane that runs along its edge is split into pieces, which keep the lane's id. If
    /// the area has portals, parts that no portal leads to stay empty. An error leaves the plan
    /// unchanged.
    pub fn add_walk_area(&mut self, area: &WalkArea) -> Result<(), BakeError> {
        let fault = |problem| BakeError::WalkArea { id: area.id, problem };
        let mesh = Mesh::bake(self, area)?;
        let portals = Portals::of(self, area, &mesh).map_err(fault)?;
        let lanes = web::lay(area, &mesh, &portals.list);
        if lanes.is_empty() {
            return Err(fault("polygons leave no room to walk"));
        }
        for (place, pieces) in portals.divided.into_iter().rev() {
            self.lanes.splice(place..=place, pieces);
        }
        self.lanes.extend(lanes);
        self.walk_areas.push(area.clone());
        Ok(())
    }
}
