//! The baked places of one cell: its share of the walk areas, its buildings, doors and spots.

use std::sync::Arc;

use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};
use throng_layouts::allocated_bytes;

use super::area::Mesh;
use super::buckets::Buckets;
use super::cell::{Cell, TrackFlags};
use super::occluders::Occluders;
use super::{Building, City, Door, DoorId, FragmentId, LaneId, Spot, WorkPointId};

/// No point of a walk area is further than this from its web.
pub(crate) const AREA_REACH_M: f32 = 26.0;
/// The maximum distance from a door to a footway.
pub(crate) const DOOR_REACH_M: f32 = 30.0;
/// A point is on a walk area if it is within this height of the ground.
const ON_AREA_M: f32 = 2.0;
/// The network number of fragments that no door leads to.
pub(crate) const NO_DOORS: u16 = u16::MAX;

#[derive(Clone, Debug)]
pub(crate) struct Places {
    pub areas: Vec<Area>,
    /// For each pedestrian fragment that has the `AREA` flag, its index in `areas`.
    pub(super) area_of_fragment: Vec<u8>,
    pub(super) buildings: Vec<Building>,
    pub(super) occluders: Occluders,
    /// Sorted by network.
    pub doors: Vec<Doorway>,
    /// If the cell has doors: for each pedestrian fragment, a network number. Fragments that are
    /// connected within the cell share a number.
    pub networks: Vec<u16>,
    /// The spots' work points are the cell's last work points.
    pub(super) spots: Vec<Seating>,
}

/// Identifies a connected part of a walk area.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct AreaKey(pub(crate) u64);

/// One cell's share of a connected part of a walk area.
#[derive(Clone, Debug)]
pub(crate) struct Area {
    pub mesh: Arc<Mesh>,
    pub part: u16,
    /// The fragments of the area's web.
    pub fragments: Vec<u16>,
    pub(super) near_fragments: Buckets,
    /// The lanes that lead off the area.
    pub exits: Vec<LaneId>,
}

/// A door, with its path to the streets.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Doorway {
    pub door: Door,
    pub outward: Vec2,
    /// Where the path meets a footway or a walk area. `fragment` is the cell's fragment there.
    pub landing: DVec3,
    pub fragment: u16,
    pub network: u16,
}

/// A spot, with the places of its seats followed by those of its queue, head first.
#[derive(Clone, Debug)]
pub(crate) struct Seating {
    pub spot: Spot,
    /// Each position, with the direction that its user faces.
    pub places: Vec<(DVec3, Vec2)>,
}

impl Places {
    pub(super) const NONE: Self = Self {
        areas: Vec::new(),
        area_of_fragment: Vec::new(),
        buildings: Vec::new(),
        occluders: Occluders::NONE,
        doors: Vec::new(),
        networks: Vec::new(),
        spots: Vec::new(),
    };

    /// Whether a door leads to a pedestrian fragment.
    pub fn has_doors_for(&self, fragment: usize) -> bool {
        self.networks.get(fragment).is_some_and(|&network| network != NO_DOORS)
    }

    pub fn has_walls(&self) -> bool {
        !self.occluders.is_empty()
    }

    /// The memory used, excluding the meshes, which cells share.
    pub(super) fn memory_bytes(&self) -> usize {
        let of_area = |it: &Area| {
            allocated_bytes(&it.fragments)
                + it.near_fragments.memory_bytes()
                + allocated_bytes(&it.exits)
        };
        let of_spot = |it: &Seating| allocated_bytes(&it.spot.seats) + allocated_bytes(&it.places);
        size_of::<Self>()
            + allocated_bytes(&self.areas)
            + self.areas.iter().map(of_area).sum::<usize>()
            + allocated_bytes(&self.area_of_fragment)
            + allocated_bytes(&self.buildings)
            + self.buildings.iter().flat_map(Building::rings).map(size_of_val).sum::<usize>()
            + self.occluders.memory_bytes()
            + allocated_bytes(&self.doors)
            + allocated_bytes(&self.networks)
            + allocated_bytes(&self.spots)
            + self.spots.iter().map(of_spot).sum::<usize>()
    }
}

impl Area {
    #[inline]
    pub fn key(&self) -> AreaKey {
        AreaKey(self.mesh.print.wrapping_add(self.part.into()))
    }
}

/// People who enter and people who leave keep to opposite sides, offset by this fraction of the
/// door's width.
const SIDE_SHARE: f32 = 0.2;

impl Doorway {
    /// The offset from the door's centre of people coming out, to their right.
    pub fn side_m(&self, keep_left: bool) -> f32 {
        SIDE_SHARE * self.door.width_m * if keep_left { -1.0 } else { 1.0 }
    }

    /// How far a point is outside the threshold.
    pub fn out_m(&self, position: DVec3) -> f32 {
        (position - DVec3::from(self.door.position)).truncate().as_vec2().dot(self.outward)
    }

    /// The point `out_m` outside the threshold, and `right_m` to the right as seen when coming out.
    pub fn point(&self, out_m: f32, right_m: f32) -> DVec3 {
        let way = self.outward * out_m - self.outward.perp() * right_m;
        DVec3::from(self.door.position) + way.as_dvec2().extend(0.0)
    }
}

impl Cell {
    #[inline]
    pub fn places(&self) -> &Places {
        static NONE: Places = Places::NONE;
        self.places.as_deref().unwrap_or(&NONE)
    }

    pub(super) fn places_mut(&mut self) -> &mut Places {
        self.places.get_or_insert_with(|| Box::new(Places::NONE))
    }

    /// The spot that a work point of this cell was baked from, if any.
    pub fn seating(&self, work_point: usize) -> Option<&Seating> {
        let spots = &self.places().spots;
        spots.get((work_point + spots.len()).checked_sub(self.work_points.len())?)
    }
}

/// Places.
impl City {
    /// The buildings that are within a cell of any lane.
    pub fn buildings(&self) -> impl Iterator<Item = &Building> {
        self.present().flat_map(|cell| &cell.places().buildings)
    }

    /// Every door that leads to a footway or a walk area, by cell.
    pub fn doors(&self) -> impl Iterator<Item = (DoorId, &Door)> {
        self.present().flat_map(|cell| {
            let doors = cell.places().doors.iter().enumerate();
            doors.map(|(index, it)| (DoorId::new(cell.id, index), &it.door))
        })
    }

    /// The door with this id, if it exists.
    pub fn door(&self, id: DoorId) -> Option<&Door> {
        self.doorway(id).map(|it| &it.door)
    }

    /// The spot that a work point was baked from, if any.
    pub fn spot(&self, id: WorkPointId) -> Option<&Spot> {
        self.seating(id).map(|it| &it.spot)
    }

    /// The positions of a spot's queue, starting at the head.
    pub fn queue_places(&self, id: WorkPointId) -> impl Iterator<Item = [f64; 3]> {
        let places = self.seating(id).map_or(&[][..], |it| &it.places[it.spot.seats.len()..]);
        places.iter().map(|&(position, _)| position.into())
    }

    /// Whether a point is on a walk area's ground, to within half a metre up or down.
    pub fn is_on_walk_area(&self, point: [f64; 3]) -> bool {
        self.area_at(point.into()).is_some_and(|(_, ground)| (ground.z - point[2]).abs() <= 0.5)
    }

    pub(crate) fn doorway(&self, id: DoorId) -> Option<&Doorway> {
        self.cells[self.find_cell(id.cell())?].places().doors.get(id.index())
    }

    pub(crate) fn seating(&self, id: WorkPointId) -> Option<&Seating> {
        self.cells[self.find_cell(id.cell())?].seating(id.index())
    }

    /// The walk area whose web a fragment is part of.
    #[inline]
    pub(crate) fn area_of(&self, fragment: FragmentId) -> Option<&Area> {
        let (cell, index) = (self.cell(fragment.cell()), fragment.index());
        let is_area = cell.fragments.track[index].flags.contains(TrackFlags::AREA);
        is_area.then(|| &cell.places().areas[usize::from(cell.places().area_of_fragment[index])])
    }

    /// The walk area whose web a lane is part of. The id need not be valid.
    #[inline]
    pub(crate) fn area_of_lane(&self, lane: LaneId) -> Option<&Area> {
        let row = self.cells[self.find_cell(lane.cell())?].lanes.get(lane.index())?;
        self.area_of(FragmentId::new(lane.cell(), row.first_fragment.into()))
    }

    /// Each cell's share of the walk areas that may be within a distance of a point.
    pub(crate) fn areas_near(
        &self,
        point: DVec3,
        radius_m: f32,
    ) -> impl Iterator<Item = (usize, &Area)> {
        let cells = self.cells_within(point.xy(), (radius_m + AREA_REACH_M).into());
        cells.flat_map(|(index, cell)| cell.places().areas.iter().map(move |area| (index, area)))
    }

    /// The walk area that a point is on, with the ground there.
    pub(crate) fn area_at(&self, point: DVec3) -> Option<(&Area, DVec3)> {
        self.areas_near(point, 0.0).find_map(|(_, area @ Area { mesh, .. })| {
            let ground = mesh.surface.nearest_storey(mesh.local(point), ON_AREA_M)?;
            (mesh.part_at(ground)? == area.part).then(|| (area, mesh.world(ground)))
        })
    }

    /// The usable fragment of an area's web that is nearest to a point. Fragments that lead in the
    /// direction `way` are preferred.
    pub(crate) fn nearest_on_web(
        &self,
        key: AreaKey,
        (point, way): (DVec3, Vec2),
        is_usable: impl Fn(usize, u16) -> bool,
    ) -> Option<FragmentId> {
        [6.0, AREA_REACH_M].into_iter().find_map(|radius_m| {
            let mut best = (radius_m + 1.0, None);
            for (index, cell) in self.cells_within(point.xy(), radius_m.into()) {
                let local: Vec3 = (point - cell.origin).as_vec3();
                for area in cell.places().areas.iter().filter(|area| area.key() == key) {
                    for near in area.near_fragments.around(local.xy(), radius_m) {
                        let fragment = usize::from(area.fragments[near]);
                        let track = &cell.fragments.track[fragment];
                        let (along, squared) = track.nearest(local.xy());
                        let against = 0.5 - 0.5 * track.span().xy().dot(way) / track.length_m;
                        let rise_m = (track.point(along, 0.0).z - local.z).abs();
                        let cost_m = squared.sqrt() + rise_m * rise_m.min(3.0) + against;
                        if cost_m < best.0 && is_usable(index, track.lane) {
                            best = (cost_m, Some(FragmentId::new(cell.id, fragment)));
                        }
                    }
                }
            }
            best.1
        })
    }

    /// The maximum number of nodes that a search on any walk area can reach, or `None` if there are
    /// no areas.
    pub(crate) fn max_area_nodes(&self) -> Option<usize> {
        let areas = self.present().flat_map(|cell| &cell.places().areas);
        areas.map(|area| area.mesh.node_count()).max()
    }

    /// The first of `lanes` that is off an area, skipping any lanes that lead up to the area.
    pub(crate) fn exit_among(&self, key: AreaKey, lanes: &[LaneId]) -> Option<LaneId> {
        let is_off = |&lane: &LaneId| self.area_of_lane(lane).map(Area::key) != Some(key);
        lanes.iter().copied().skip_while(is_off).find(is_off)
    }

    /// Where a lane starts.
    pub(crate) fn lane_start(&self, lane: LaneId) -> DVec3 {
        let cell = self.cell(lane.cell());
        cell.origin + cell.track_at(lane.index(), 0.0).1.point(0.0, 0.0).as_dvec3()
    }

    /// Each distinct mesh of the cells.
    pub(super) fn meshes(&self) -> Vec<&Mesh> {
        let areas = self.present().flat_map(|cell| &cell.places().areas);
        let mut meshes: Vec<&Mesh> = areas.map(|area| &*area.mesh).collect();
        meshes.sort_unstable_by_key(|&mesh| std::ptr::from_ref(mesh));
        meshes.dedup_by_key(|&mut mesh| std::ptr::from_ref(mesh));
        meshes
    }
}
