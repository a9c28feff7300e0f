//! Cities whose geometry is simple enough to check against.

use std::sync::{Arc, OnceLock};

use throng::City;
use throng::city::{CityPlan, LaneFlags, LaneKind, LanePlan, WorkPoint, WorkPointKind};

pub const BLOCK_M: f64 = 100.0;
/// From a street's middle to its road lanes, and to its sidewalks.
pub const ROAD_M: f64 = 1.75;
pub const SIDEWALK_M: f64 = 7.0;
const JUNCTION_M: f64 = 10.0;

/// Adds a lane, joined to others wherever its ends meet theirs.
pub fn add<'a>(plan: &'a mut CityPlan, kind: LaneKind, points: &[[f64; 2]]) -> &'a mut LanePlan {
    let node = |[x, y]: [f64; 2]| {
        ((x * 100.0).round() as i64 as u64) << 32 | u64::from((y * 100.0).round() as i32 as u32)
    };
    let nodes = [node(points[0]), node(points[points.len() - 1])];
    let id = plan.lanes.len() as u64 + 1;
    plan.lanes.push(LanePlan::new(
        id,
        kind,
        nodes,
        points.iter().map(|&[x, y]| [x, y, 0.0]).collect(),
    ));
    plan.lanes.last_mut().unwrap()
}

/// Two-way streets every 100 m, `reach` blocks each way from `centre`, with a bench by the middle.
/// Cars park in those that run north and south.
pub fn grid_plan(reach: i32, centre: [f64; 2]) -> CityPlan {
    let mut plan = CityPlan::default();
    let ways = [[1, 0], [0, 1], [-1, 0], [0, -1]];
    for (column, row) in
        (-reach..=reach).flat_map(|column| (-reach..=reach).map(move |row| (column, row)))
    {
        let at = |[x, y]: [i32; 2], ahead: f64, right: f64| {
            let (x, y) = (f64::from(x), f64::from(y));
            [
                centre[0] + f64::from(column) * BLOCK_M + x * ahead + y * right,
                centre[1] + f64::from(row) * BLOCK_M + y * ahead - x * right,
            ]
        };
        let exists = |&[x, y]: &[i32; 2]| (column + x).abs() <= reach && (row + y).abs() <= reach;
        let junction = ((column + reach) * 1000 + row + reach + 1) as u64;
        for way in ways {
            add(
                &mut plan,
                LaneKind::Crossing,
                &[at(way, SIDEWALK_M, SIDEWALK_M), at(way, SIDEWALK_M, -SIDEWALK_M)],
            )
            .junction = junction;
        }
        for way in ways.into_iter().filter(exists) {
            add(
                &mut plan,
                LaneKind::Road,
                &[at(way, JUNCTION_M, ROAD_M), at(way, BLOCK_M - JUNCTION_M, ROAD_M)],
            )
            .flags = if way[1] == 0 { LaneFlags::empty() } else { LaneFlags::PARKING };
            add(
                &mut plan,
                LaneKind::Footway,
                &[at(way, SIDEWALK_M, SIDEWALK_M), at(way, BLOCK_M - SIDEWALK_M, SIDEWALK_M)],
            );
            for exit in ways.into_iter().filter(exists).filter(|&exit| exit != way) {
                add(
                    &mut plan,
                    LaneKind::Connector,
                    &[at(way, JUNCTION_M, -ROAD_M), at(exit, JUNCTION_M, ROAD_M)],
                )
                .junction = junction;
            }
        }
    }
    plan.work_points.push(WorkPoint::new(
        1,
        WorkPointKind::Bench,
        [centre[0] + 50.0, centre[1] + 9.0, 0.0],
        2,
    ));
    plan
}

pub fn bake(plan: &CityPlan) -> Arc<City> {
    Arc::new(City::bake(plan).unwrap())
}

/// A grid 3 km across.
pub fn grid() -> Arc<City> {
    static GRID: OnceLock<Arc<City>> = OnceLock::new();
    GRID.get_or_init(|| bake(&grid_plan(15, [0.0; 2]))).clone()
}

/// One lane.
pub fn line(kind: LaneKind, from: [f64; 2], to: [f64; 2]) -> Arc<City> {
    let mut plan = CityPlan::default();
    add(&mut plan, kind, &[from, to]);
    bake(&plan)
}
