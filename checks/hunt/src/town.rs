//! Random towns, small enough to recount every frame.

use glam::DVec3;
use throng::city::{CityPlan, LaneFlags, LaneKind, LanePlan, WorkPoint, WorkPointKind};
use throng::{City, Kind};
use throng_audit::Walls;
use throng_maps::{CitySpec, Map, generate};

use crate::dice::Dice;
use crate::fault::{Checked, accepted};

/// The first id for anything added to a generated plan.
const ADDED_IDS: u64 = 0x6875_6e74 << 32;

pub struct Town {
    pub map: Map,
    pub city: City,
    pub walls: Walls,
}

impl Town {
    pub fn random(dice: &mut Dice) -> Checked<Self> {
        let mut spec = CitySpec::default();
        (spec.seed, spec.size_m, spec.block_m) =
            (dice.bits(), dice.between(200.0, 420.0), dice.between(80.0, 140.0));
        (spec.buildings, spec.all_modes) = (dice.one_in(2), dice.one_in(2));
        let mut map = accepted(generate(&spec, &mut |_| {}))?;
        let plan = &mut map.plan;
        if dice.one_in(3) {
            // Creates dead-end roads, and junctions with a missing turn.
            plan.lanes.retain(|_| !dice.one_in(25));
            plan.lines.retain(|line| {
                line.lanes.iter().all(|&id| plan.lanes.iter().any(|it| it.id == id))
            });
        }
        for number in 0..dice.pick(&[0, 0, 8]) {
            add_oddity(plan, dice, ADDED_IDS + 8 * number);
        }
        for id in ADDED_IDS..ADDED_IDS + 4 {
            let position = plan.lanes[dice.below(plan.lanes.len())].points[0];
            let kind = dice.pick(&[WorkPointKind::Bench, WorkPointKind::BusStop]);
            plan.work_points.push(WorkPoint::new(id, kind, position, dice.pick(&[1, 4])));
        }
        let offset =
            DVec3::from(dice.seldom([0.0; 3], &[[128.0, 128.0, 0.0], [49e3, -49e3, 900.0]]));
        shift(plan, offset);
        Self::new(map)
    }

    pub fn new(map: Map) -> Checked<Self> {
        Ok(Self { city: accepted(map.bake())?, walls: Walls::new(&map.plan.buildings), map })
    }

    pub fn middle(&self) -> DVec3 {
        let [low, high] = self.city.bounds().map(DVec3::from);
        low.midpoint(high).with_z(low.z)
    }

    /// The distance from the middle to a corner.
    pub fn radius_m(&self) -> f64 {
        self.middle().distance(self.city.bounds()[0].into())
    }

    /// Returns a random point at which a member of this kind can be placed.
    pub fn place_for(&self, kind: Kind, dice: &mut Dice) -> [f64; 3] {
        let point = self.point(dice);
        self.city.nearest_lane(point, kind, 1000.0).map_or(point, |found| found.position)
    }

    /// Returns a random point, usually on a lane.
    pub fn point(&self, dice: &mut Dice) -> [f64; 3] {
        let lanes = &self.map.plan.lanes;
        let points = &lanes[dice.below(lanes.len())].points;
        let first = dice.below(points.len() - 1);
        let on_lane =
            DVec3::from(points[first]).lerp(points[first + 1].into(), dice.between(0.0, 1.0));
        (on_lane + DVec3::X * dice.seldom(0.0, &[1.0, -6.0, 45.0])).into()
    }
}

pub fn generated(seed: u64, size_m: f64, block_m: f64) -> Checked<Map> {
    let mut spec = CitySpec::default();
    (spec.seed, spec.size_m, spec.block_m) = (seed, size_m, block_m);
    accepted(generate(&spec, &mut |_| {}))
}

fn shift(plan: &mut CityPlan, offset: DVec3) {
    let lanes = plan.lanes.iter_mut().flat_map(|lane| &mut lane.points);
    let areas = plan.walk_areas.iter_mut().flat_map(|it| &mut it.polygons).flatten();
    let rings = plan
        .buildings
        .iter_mut()
        .flat_map(|it| it.courtyards.iter_mut().chain([&mut it.footprint]));
    let spots = plan.spots.iter_mut().flat_map(|it| {
        it.seats.iter_mut().map(|seat| &mut seat.position).chain(&mut it.queue_line)
    });
    let points = plan.work_points.iter_mut().map(|it| &mut it.position);
    let stops = plan.lines.iter_mut().flat_map(|it| &mut it.stops);
    let doors = plan.doors.iter_mut().map(|it| &mut it.position);
    for point in lanes
        .chain(areas)
        .chain(rings.flatten())
        .chain(spots)
        .chain(points)
        .chain(doors)
        .chain(stops)
    {
        *point = (DVec3::from(*point) + offset).into();
    }
}

/// Adds up to three lanes along the sides of a triangle that is tiny, steep, very wide or very fast.
fn add_oddity(plan: &mut CityPlan, dice: &mut Dice, id: u64) {
    let kind =
        dice.pick(&[LaneKind::Footway, LaneKind::Steps, LaneKind::Road, LaneKind::Connector]);
    let [x, y, z] = plan.lanes[dice.below(plan.lanes.len())].points[0];
    let (size, rise) = (dice.pick(&[0.06, 0.3, 3.0, 90.0]), dice.seldom(0.0, &[12.0]));
    let corners = [[x, y, z], [x + size, y, z + rise], [x + size, y + size, z]];
    let (width_m, speed_limit_mps) = (dice.pick(&[0.5, 3.0, 50.0]), dice.pick(&[0.5, 14.0, 100.0]));
    for side in 0..=dice.below(3) {
        let ends = [side, (side + 1) % 3];
        let nodes = ends.map(|corner| id + corner as u64);
        let mut lane =
            LanePlan::new(nodes[0], kind, nodes, ends.map(|corner| corners[corner]).into());
        (lane.width_m, lane.speed_limit_mps) = (width_m, speed_limit_mps);
        (lane.busyness, lane.flags) = (dice.pick(&[0.0, 1.0, 3.0]), LaneFlags::PARKING);
        plan.lanes.push(lane);
    }
}
