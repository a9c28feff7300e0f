//! A grid of two-way streets with parking, sidewalks, crossings and benches. Every other junction
//! has signals.

use throng::city::{CityPlan, LaneFlags, LaneKind, LanePlan, WorkPoint, WorkPointKind};

/// Junctions each way from the middle.
const REACH: i32 = 4;
pub const BLOCK_CM: i32 = 10_000;
/// From a street's middle to its road lanes and its sidewalks, and from a junction's to its roads.
const ROAD_CM: i32 = 175;
pub const SIDEWALK_CM: i32 = 700;
const JUNCTION_CM: i32 = 1000;
const WAYS: [[i32; 2]; 4] = [[1, 0], [0, 1], [-1, 0], [0, -1]];

pub fn plan() -> CityPlan {
    let mut plan = CityPlan::default();
    for column in -REACH..=REACH {
        (-REACH..=REACH).for_each(|row| add_junction(&mut plan, column, row));
    }
    plan
}

/// On a slope, so that heights are not all zero.
pub fn metres([x, y]: [i32; 2]) -> [f64; 3] {
    [x, y, x / 100].map(|centimetres| f64::from(centimetres) / 100.0)
}

fn add_lane(
    plan: &mut CityPlan,
    kind: LaneKind,
    ends: [[i32; 2]; 2],
    (junction, group): (u64, u8),
) {
    let nodes = ends.map(|[x, y]| u64::from(x as u32) << 32 | u64::from(y as u32));
    let mut lane = LanePlan::new(plan.lanes.len() as u64 + 1, kind, nodes, ends.map(metres).into());
    (lane.junction, lane.signal_group) = (junction, group);
    lane.flags.set(LaneFlags::PARKING, kind == LaneKind::Road);
    plan.lanes.push(lane);
}

fn add_junction(plan: &mut CityPlan, column: i32, row: i32) {
    let at = |[x, y]: [i32; 2], ahead: i32, right: i32| {
        [column * BLOCK_CM + x * ahead + y * right, row * BLOCK_CM + y * ahead - x * right]
    };
    let exists = |&[x, y]: &[i32; 2]| (column + x).abs() <= REACH && (row + y).abs() <= REACH;
    let id = plan.lanes.len() as u64 + 1;
    let signal =
        |is_first: bool| (id, u8::from((column + row) % 2 == 0) * (1 + u8::from(is_first)));
    for way in WAYS {
        let kerbs = [SIDEWALK_CM, -SIDEWALK_CM].map(|right| at(way, SIDEWALK_CM, right));
        add_lane(plan, LaneKind::Crossing, kerbs, signal(way[0] != 0));
    }
    for way in WAYS.into_iter().filter(exists) {
        let along = |margin, right| [at(way, margin, right), at(way, BLOCK_CM - margin, right)];
        add_lane(plan, LaneKind::Road, along(JUNCTION_CM, ROAD_CM), (0, 0));
        add_lane(plan, LaneKind::Footway, along(SIDEWALK_CM, SIDEWALK_CM), (0, 0));
        for exit in WAYS.into_iter().filter(exists).filter(|&exit| exit != way) {
            let ends = [at(way, JUNCTION_CM, -ROAD_CM), at(exit, JUNCTION_CM, ROAD_CM)];
            add_lane(plan, LaneKind::Connector, ends, signal(way[0] == 0));
        }
        let (bench, place) = (plan.lanes.len() as u64, at(way, BLOCK_CM / 2, SIDEWALK_CM + 150));
        plan.work_points.push(WorkPoint::new(bench, WorkPointKind::Bench, metres(place), 2));
    }
}
