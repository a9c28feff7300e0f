//! The strokes that lie on the streets and change slowly.

use std::collections::{BTreeMap, HashMap};

use glam::{DVec2, DVec3, Vec3Swizzles};
use throng::city::{CELL_M, Lane, LaneId};
use throng::explain::CellAccount;
use throng::{City, Kind, LaneState, Light, World};

use super::strokes::{Pen, Role};
use super::{Layer, Paint, Window};
use crate::request::Overlay;

const MAX_STROKES: usize = 14_000;
/// Lanes are marked in a window up to this wide.
const LANES_WINDOW_M: f64 = 2500.0;
/// In a wider window, the ledger is shown per cell.
const LEDGER_WINDOW_M: f64 = 1200.0;
/// Cells are merged until a window has at most this many squares across.
const MAX_SQUARES_ACROSS: f64 = 48.0;
const CHAIN_PAINTS: [Paint; 5] =
    [Paint::ChainA, Paint::ChainB, Paint::ChainC, Paint::ChainD, Paint::ChainE];

pub fn overlays(world: &World, window: &Window) -> Layer {
    let (mut layer, city) = (Layer::over(window, Role::Overlays, MAX_STROKES), world.city());
    let mut lanes: Vec<Lane> = match window.size_m() <= LANES_WINDOW_M {
        true => window.lanes(city).collect(),
        false => Vec::new(),
    };
    // Sort from the centre outwards, so that the centre is drawn if not everything fits.
    lanes.sort_by_cached_key(|lane| {
        lane.points().next().map(|it| DVec3::from(it).xy().distance(window.centre()) as u32)
    });
    let has_lane_ledger = window.eye.is_some() || window.size_m() <= LEDGER_WINDOW_M;
    let has_cell_ledger = window.shows(Overlay::Ledger) && !has_lane_ledger;
    if has_cell_ledger || window.shows(Overlay::Cells) {
        squares(&mut layer, world, window, has_cell_ledger);
    }
    // The most important overlays come first, in case not everything fits.
    for &lane in lanes.iter().filter(|it| is_blocked(world, it)) {
        layer.lane(Paint::Blocked.wide(lane.width_m()), lane, 0.0);
    }
    // The street view shows signals as lamps instead.
    if window.shows(Overlay::Signals) && window.eye.is_none() {
        lanes.iter().for_each(|&lane| signal(&mut layer, world, lane));
    }
    if window.shows(Overlay::WorkPoints) && !lanes.is_empty() {
        let points = city.work_points().map(|(_, point)| DVec3::from(point.position));
        let points = points.filter(|at| window.is_near(at.xy(), 0.0));
        points.for_each(|at| layer.line(Paint::WorkPoint.wide(0.9), at, at));
    }
    if window.shows(Overlay::Ledger) && has_lane_ledger {
        let streets = lanes.iter().filter(|it| !it.is_reversed() && it.junction() == 0);
        streets.for_each(|&lane| ledger(&mut layer, world, lane));
    }
    if window.shows(Overlay::Chains) {
        let mut heads = HashMap::new();
        for &lane in &lanes {
            let mixed = head_of(city, lane, &mut heads).to_bits().wrapping_mul(0x9e37_79b9) >> 16;
            let right_m = if lane.twin().is_some() { lane.width_m() / 4.0 } else { 0.0 };
            layer.lane(CHAIN_PAINTS[mixed as usize % CHAIN_PAINTS.len()].wide(0.4), lane, right_m);
        }
    }
    let needs_lanes = [Overlay::Chains, Overlay::Signals, Overlay::WorkPoints]
        .into_iter()
        .any(|it| window.shows(it));
    layer.is_partial = layer.is_full() || (needs_lanes && window.size_m() > LANES_WINDOW_M);
    layer
}

/// The two directions of a footway are drawn as one.
fn is_blocked(world: &World, lane: &Lane) -> bool {
    let mut both = [Some(lane.id()), lane.twin()].into_iter().flatten();
    !lane.is_reversed() && both.any(|id| world.lane_state(id) != Some(LaneState::Open))
}

fn signal(layer: &mut Layer, world: &World, lane: Lane) {
    let (Some(light), Some(first)) = (world.frame().signal(lane.id()), lane.fragments().next())
    else {
        return;
    };
    let paint = match light {
        Light::Green => Paint::Green,
        Light::Amber => Paint::Amber,
        _ => Paint::Red,
    };
    let start = DVec3::from(first.start);
    let across = (DVec3::from(first.end) - start).cross(DVec3::Z).normalize_or_zero();
    let half = across * f64::from(lane.width_m()) * 0.35;
    layer.line(paint.wide(0.6), start - half, start + half);
}

/// The pen for a surplus or deficit, if it is larger than random variation.
fn balance_pen(target: f32, actual: u32, width_m: f32) -> Option<Pen> {
    let deviations = (actual as f32 - target) / target.max(1.0).sqrt();
    let paint = if deviations > 0.0 { Paint::Surplus } else { Paint::Deficit };
    let opacity = (deviations.abs() / 3.0).min(1.0);
    (deviations.abs() >= 0.5).then_some(Pen { paint, width_m, opacity })
}

fn ledger(layer: &mut Layer, world: &World, lane: Lane) {
    let both = [Some(lane.id()), lane.twin()].into_iter().flatten();
    let accounts = both.filter(|_| !layer.is_full()).filter_map(|id| world.explain_lane(id));
    let (target, actual) =
        accounts.fold((0.0, 0), |sum, it| (sum.0 + it.target, sum.1 + it.actual));
    if let Some(pen) = balance_pen(target, actual, lane.width_m()) {
        layer.lane(pen, lane, 0.0);
    }
}

/// The first lane of a lane's chain. The result is cached for the lanes in between.
fn head_of(city: &City, lane: Lane, heads: &mut HashMap<LaneId, LaneId>) -> LaneId {
    let earlier = std::iter::successors(Some(lane), |it| city.lane(it.chain_previous()?));
    let (mut passed, mut head) = (Vec::new(), lane.id());
    for id in earlier.map(Lane::id).take(city.lane_count()) {
        head = *heads.get(&id).unwrap_or(&id);
        if heads.contains_key(&id) {
            break;
        }
        passed.push(id);
    }
    heads.extend(passed.into_iter().map(|id| (id, head)));
    head
}

/// Draws cells, or blocks of cells, coloured by their ledgers or by their streaming state.
fn squares(layer: &mut Layer, world: &World, window: &Window, shows_ledger: bool) {
    let merged = (window.size_m() / CELL_M / MAX_SQUARES_ACROSS).ceil() as u32;
    let side_m = CELL_M * f64::from(merged.next_power_of_two());
    let mut blocks: BTreeMap<[i32; 2], Vec<CellAccount>> = BTreeMap::new();
    for cell in window.cells(world.city()) {
        for account in Kind::ON_LANES.into_iter().filter_map(|kind| world.explain_cell(cell, kind))
        {
            blocks
                .entry(cell.centre().map(|it| (it / side_m).floor() as i32))
                .or_default()
                .push(account);
        }
    }
    for (block, accounts) in blocks {
        let centre = ((DVec2::from(block.map(f64::from)) + 0.5) * side_m).extend(window.z);
        let (inner_m, half) = (side_m as f32 * 0.98, DVec3::X * side_m * 0.49);
        let paint = match &accounts {
            all if all.iter().any(|it| !it.is_loaded) => Paint::CellOut,
            all if all.iter().any(|it| it.is_wanted) => Paint::CellWanted,
            _ => Paint::CellIdle,
        };
        let (target, actual) =
            accounts.iter().fold((0.0, 0), |sum, it| (sum.0 + it.target, sum.1 + it.actual));
        let balance =
            balance_pen(target, actual, inner_m).map(|it| Pen { opacity: it.opacity / 2.0, ..it });
        let pens = [
            window.shows(Overlay::Cells).then_some(paint.wide(inner_m)),
            balance.filter(|_| shows_ledger),
        ];
        pens.into_iter().flatten().for_each(|pen| layer.line(pen, centre - half, centre + half));
    }
}
