//! Trees, lamps, signals, benches and stops.

use glam::{Vec2, Vec3, Vec3Swizzles};
use throng::Activity;
use throng::city::{Lane, LaneFlags, LaneId, LaneKind, WorkPointKind};

use super::buildings::is_indoors;
use super::canvas::{Canvas, left_of};
use super::ground::{Ground, STEP_M};
use super::survey::{HALF_CELL_M, Survey};
use crate::mesh::scatter;

const IRON: u32 = 0x454a50;
const WOOD: u32 = 0x9a6c42;
const BARK: u32 = 0x6b5138;
const LEAVES: [u32; 4] = [0x5f9448, 0x74a64e, 0x4d8446, 0x8cae52];
const LAMP_HEIGHT_M: f32 = 6.5;
/// The centre heights of vehicle signals, which clear a tram, and of pedestrian signals.
const HEAD_HEIGHT_M: f32 = 5.4;
const WALK_HEAD_HEIGHT_M: f32 = 2.8;

/// Where the lamps of a signal are, in Throng's axes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct SignalHead {
    pub lane: LaneId,
    pub position: [f64; 3],
    pub heading: f32,
}

pub(super) fn street_lamp(canvas: &mut Canvas, foot: Vec3, towards_road: Vec3) {
    let top = foot + Vec3::Z * LAMP_HEIGHT_M;
    canvas.post(IRON, foot, 0.055, LAMP_HEIGHT_M);
    canvas.beam(IRON, [top - towards_road * 0.055, top + towards_road * 1.5], 0.05, 0.08);
    canvas.lamp([0.8, 1.55].map(|it| top + towards_road * it - Vec3::Z * 0.14), 0.15, 0.14);
    canvas.pool_of_light(foot + towards_road * 1.2 + Vec3::Z * 0.04, 10.0);
}

/// Trees are planted only near streets, because a map does not say where there is water.
pub(super) fn plant_trees(survey: &Survey, ground: &Ground, canvas: &mut Canvas) {
    let is_free = |it: &&super::ground::Point| {
        (4.5..36.0).contains(&it.lane_m)
            && it.wall_m > 6.0
            && it.position.xy().max_element() < HALF_CELL_M
    };
    for point in ground.points.iter().filter(is_free) {
        let square = ((survey.origin.xy() + point.position.xy().as_dvec2()) / f64::from(STEP_M))
            .round()
            .as_i64vec2();
        let [chance, x, y, size] = scatter((square.x << 32 ^ square.y) as u64)
            .to_le_bytes()
            .map(|it| f32::from(it) / 256.0);
        let at = point.position.xy() + (Vec2::new(x, y) - 0.5) * 4.0;
        if chance < 0.3 && !is_indoors(survey, at) {
            let (foot, size) = (at.extend(ground.height(at)), 0.8 + 0.6 * size);
            canvas.post(BARK, foot, 0.16 * size, 2.6 * size);
            let rings = [[0.0, 2.2], [2.0, 3.0], [2.3, 4.6], [1.3, 6.1], [0.0, 6.6]]
                .map(|ring| ring.map(|it| it * size));
            canvas.spindle(LEAVES[(chance * 100.0) as usize % LEAVES.len()], foot, 6.0 * x, &rings);
        }
    }
}

pub(super) fn draw_work_points(survey: &Survey, canvas: &mut Canvas) {
    for (id, point) in survey.city.work_points().filter(|it| survey.holds(it.1.position)) {
        let foot = survey.local(point.position);
        if let Some(spot) = survey.city.spot(id).filter(|it| it.activity == Activity::Sitting) {
            spot.seats.iter().for_each(|it| {
                seat(canvas, survey.local(it.position), Vec2::from_angle(it.heading).extend(0.0))
            });
        } else if matches!(point.kind, WorkPointKind::BusStop | WorkPointKind::TramStop)
            && !survey.is_on_carriageway(foot)
        {
            canvas.post(IRON, foot, 0.04, 2.6);
            canvas.post(
                if point.kind == WorkPointKind::BusStop { 0x2a76c4 } else { 0x1f8a55 },
                foot + Vec3::Z * 2.6,
                0.2,
                0.35,
            );
        }
    }
}

fn seat(canvas: &mut Canvas, foot: Vec3, facing: Vec3) {
    let across = |ahead_m: f32, z: f32, half_m: f32| {
        [-half_m, half_m].map(|it| foot + facing * ahead_m + left_of(facing) * it + Vec3::Z * z)
    };
    canvas.beam(IRON, across(0.0, -0.1, 0.05), 0.18, 0.5);
    canvas.beam(WOOD, across(0.04, 0.39, 0.36), 0.22, 0.06);
    canvas.beam(WOOD, across(-0.2, 0.45, 0.36), 0.03, 0.45);
}

/// Draws the masts, and returns where the lamps hang.
pub(super) fn draw_signals(survey: &Survey, canvas: &mut Canvas) -> Vec<SignalHead> {
    let mut heads = Vec::new();
    for lane in survey.own_lanes().filter(|it| !it.flags().contains(LaneFlags::TUNNEL)) {
        let points = survey.points(lane);
        let [.., before, end] = points[..] else { continue };
        let way = (end - before).with_z(0.0).normalize();
        let head = match lane.kind() {
            LaneKind::Road if lane.width_m() > 2.0 => straightest_signal(survey, lane, way)
                .and_then(|it| Some((it, mast(survey, canvas, end, way)?))),
            LaneKind::Crossing if lane.signal_group() != 0 => {
                let foot = end + left_of(way) * (lane.width_m() / 2.0 + 0.3);
                (!survey.is_on_carriageway(foot)).then(|| {
                    canvas.post(IRON, foot, 0.045, WALK_HEAD_HEIGHT_M - 0.4);
                    (lane.id(), foot + Vec3::Z * WALK_HEAD_HEIGHT_M)
                })
            }
            _ => None,
        };
        heads.extend(head.map(|(lane, at)| SignalHead {
            lane,
            position: (survey.origin + at.as_dvec3()).into(),
            heading: (-way.xy()).to_angle(),
        }));
    }
    heads
}

fn straightest_signal(survey: &Survey, lane: Lane, way: Vec3) -> Option<LaneId> {
    let straightness = |next: &Lane| match survey.points(*next)[..] {
        [from, .., to] => (to - from).normalize_or_zero().dot(way),
        _ => -1.0,
    };
    let signalled =
        lane.next().filter_map(|it| survey.city.lane(it)).filter(|it| it.signal_group() != 0);
    signalled.max_by(|a, b| straightness(a).total_cmp(&straightness(b))).map(Lane::id)
}

/// A post on the kerb, with an arm over the end of a lane.
fn mast(survey: &Survey, canvas: &mut Canvas, end: Vec3, way: Vec3) -> Option<Vec3> {
    let outwards = left_of(way) * survey.kerb_side();
    let foot = (30..400)
        .map(|it| end - way * 0.3 + outwards * 0.05 * it as f32)
        .find(|&it| !survey.is_on_carriageway(it - outwards * 0.2))?;
    let [top, head] = [foot, end - way * 0.3].map(|it| it + Vec3::Z * HEAD_HEIGHT_M);
    canvas.post(IRON, foot, 0.07, HEAD_HEIGHT_M + 0.1);
    canvas.beam(IRON, [top, head], 0.045, 0.1);
    Some(head)
}
