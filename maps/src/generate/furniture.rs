//! Adds park paths and work points, after the streets are laid out.

use std::f64::consts::FRAC_PI_2;

use glam::DVec3;
use throng::city::{CityPlan, LaneFlags, LaneKind, WalkArea, WorkPoint, WorkPointKind};

use super::districts::Land;
use super::streets::Park;
use crate::key::Key;
use crate::layout::{self, Joint, Layout};
use crate::line::{self, Pose};
use crate::network::Street;

/// The ring path lies this share of the way from a park's middle to its gates.
const RING_SHARE: f64 = 0.45;
const SPANS_IN_PATH: u32 = 5;
/// How far a park's paths swing to the side at their inner end, as a slope.
const PATH_SWING: f64 = 0.4;
const PLAZA_BUSYNESS: f32 = 0.15;
const BENCH_OFFSET_M: f64 = 1.2;
/// A work point is this far inside the edge of its sidewalk.
const EDGE_M: f64 = 0.5;
/// The chance of a bus stop on each side of each block of an avenue.
const BUS_STOP_CHANCE: f64 = 0.3;
const BUS_STOP_CAPACITY: u16 = 8;
const SHOP_CAPACITY: u16 = 3;
const BENCH_CAPACITY: u16 = 3;

/// A ring round the middle with a bench on each quarter, and a winding path to it from each gate.
pub(super) fn lay_park(park: &Park, layout: &Layout, is_paved: bool, plan: &mut CityPlan) {
    let (first_lane, mut ring) = (plan.lanes.len(), Vec::new());
    let middle = park.gates.iter().map(|gate| gate.1).sum::<DVec3>() / 4.0;
    let spoke = |gate: usize| (park.gates[gate % 4].1 - middle) * RING_SHARE;
    let on_ring = |gate: usize| Joint {
        key: park.key.named("ring").with(gate as u64 % 4),
        position: middle + spoke(gate),
    };
    for (gate, &(node, _)) in park.gates.iter().enumerate() {
        // A quarter of an ellipse, which fits a park of any proportions.
        let on_arc = |step| {
            let (sine, cosine) =
                libm::sincos(FRAC_PI_2 * f64::from(step) / f64::from(SPANS_IN_PATH));
            middle + spoke(gate) * cosine + spoke(gate + 1) * sine
        };
        let (here, arc) = (on_ring(gate), Vec::from_iter((0..=SPANS_IN_PATH).map(on_arc)));
        lay_path([here.key, on_ring(gate + 1).key], &arc, plan);
        ring.extend(arc[1..].iter().copied().map(line::rounded));
        let bench = line::pose_at(&arc, line::length(&arc) / 2.0).beside(BENCH_OFFSET_M);
        add_work_point(here.key, WorkPointKind::Bench, bench, BENCH_CAPACITY, plan);

        let inwards = line::direction(here.position, middle);
        if let Some(corner) = layout.corner_towards(node, inwards) {
            let swung = (inwards - inwards.perp() * PATH_SWING).normalize();
            let from = Pose { position: corner.position, direction: inwards };
            let to = Pose { position: here.position, direction: swung };
            lay_path([corner.key, here.key], &line::curve(from, to, SPANS_IN_PATH), plan);
        }
    }
    if is_paved {
        // Use a plan of only the park's paths: no others can touch the plaza, and the whole plan is slow to search.
        let (mut own, mut plaza) =
            (CityPlan::default(), WalkArea::new(park.key.0, vec![ring], Vec::new()));
        (own.zones, own.lanes) = (plan.zones.clone(), plan.lanes.split_off(first_lane));
        (plaza.zone, plaza.busyness) = (Land::Park as u16, PLAZA_BUSYNESS);
        // A park that is too small for a plaza gets none.
        own.add_walk_area(&plaza).ok();
        plan.lanes.append(&mut own.lanes);
        plan.walk_areas.append(&mut own.walk_areas);
    }
}

fn lay_path(ends: [Key; 2], points: &[DVec3], plan: &mut CityPlan) {
    let mut path = layout::lane(ends[0].with(ends[1].0), LaneKind::Footway, ends, points);
    path.zone = Land::Park as u16;
    plan.lanes.push(path);
}

/// Gives each sidewalk of a street at most one bus stop, shop window or bench.
pub(super) fn furnish(street: &Street, plan: &mut CityPlan) {
    if street.flags.contains(LaneFlags::BRIDGE) {
        return;
    }
    let (shop_chance, bench_chance) = match Land::ALL[usize::from(street.zone)] {
        Land::Downtown => (0.8, 0.1),
        Land::Commercial => (0.5, 0.1),
        Land::Residential => (0.04, 0.06),
        Land::Industrial => (0.0, 0.0),
        Land::Park => (0.0, 0.4),
    };
    let inset_m = f64::from(street.sidewalk_width_m) / 2.0 - EDGE_M;
    for (name, side) in [("left", 1.0), ("right", -1.0)] {
        let key = street.key.named(name);
        let (kind, capacity, outwards_m) =
            if street.lanes[0] > 1 && key.named("bus").chance(BUS_STOP_CHANCE) {
                (WorkPointKind::BusStop, BUS_STOP_CAPACITY, -inset_m)
            } else if key.named("shop").chance(shop_chance) {
                (WorkPointKind::ShopWindow, SHOP_CAPACITY, inset_m)
            } else if key.named("bench").chance(bench_chance) {
                (WorkPointKind::Bench, BENCH_CAPACITY, inset_m)
            } else {
                continue;
            };
        let station_m = line::length(&street.line) * key.named("station").between(0.35, 0.65);
        let offset_m = side * (street.sidewalk_offset_m() + outwards_m);
        let position = line::pose_at(&street.line, station_m).beside(offset_m);
        add_work_point(key, kind, position, capacity, plan);
    }
}

fn add_work_point(key: Key, kind: WorkPointKind, at: DVec3, capacity: u16, plan: &mut CityPlan) {
    let id = key.named("work point").0;
    plan.work_points.push(WorkPoint::new(id, kind, line::rounded(at), capacity));
}
