//! Sends the streets to a page incrementally: the cells that it views closely, and an outline of the whole city.

use std::collections::HashSet;

use glam::{DVec2, DVec3, Vec3Swizzles};
use throng::City;
use throng::city::{CELL_M, CellId, Lane, LaneFlags, LaneKind, MAX_COORDINATE_M};

use super::strokes::Role;
use super::{Layer, Paint, Window};

/// Once an update has this many bytes, further cells wait for the next update.
const BYTES_EACH: usize = 40_000;
/// A wider window has only the outline.
const DETAIL_M: f64 = 3000.0;
/// A page that has this many cells drops them and starts again.
const MAX_CELLS: usize = 768;
const MAX_STROKES: usize = 1 << 14;
/// The outline has one line for all lanes whose ends are in the same grid squares of this size.
const OUTLINE_GRID_M: f64 = 40.0;
/// The maximum number of cells added to the outline per update.
const OUTLINE_CELLS: usize = 400;

/// What a page has been sent.
#[derive(Default)]
pub struct Streets {
    cells: HashSet<CellId>,
    outlined: usize,
}

impl Streets {
    /// Adds the next layers. Returns whether the page then has every cell of its window.
    pub fn add_next(&mut self, city: &City, window: &Window, layers: &mut Vec<Layer>) -> bool {
        let is_near = window.size_m() <= DETAIL_M;
        let mut bytes = 0;
        if is_near {
            // A lane may reach out of its cell.
            let wider = Window {
                low: window.low - CELL_M / 2.0,
                high: window.high + CELL_M / 2.0,
                ..*window
            };
            let lacking = |cells: &HashSet<_>| {
                wider.cells(city).filter(|it| !cells.contains(it)).collect::<Vec<_>>()
            };
            if self.cells.len() + lacking(&self.cells).len() > MAX_CELLS {
                self.cells.clear();
            }
            let mut cells = lacking(&self.cells);
            cells.sort_by_key(|cell| DVec2::from(cell.centre()).distance(window.centre()) as u64);
            for cell in cells {
                if bytes >= BYTES_EACH {
                    return false;
                }
                let role = if self.cells.is_empty() { Role::FirstCell } else { Role::Cell };
                let layer = detail(city, cell, role);
                bytes += layer.bytes().len();
                layers.push(layer);
                self.cells.insert(cell);
            }
        }
        let mut outline =
            Layer::new(Role::Outline, DVec3::ZERO, MAX_COORDINATE_M + CELL_M, MAX_STROKES);
        for cell in city.cells().skip(self.outlined).take(OUTLINE_CELLS) {
            if bytes + outline.bytes().len() < BYTES_EACH {
                add_outline(city, cell, &mut outline);
                self.outlined += 1;
            }
        }
        layers.extend(Some(outline).filter(|it| !it.bytes().is_empty()));
        is_near
    }
}

fn lanes_of(city: &City, cell: CellId) -> impl Iterator<Item = Lane<'_>> {
    let near = city.lanes_around(cell.centre(), CELL_M * std::f64::consts::FRAC_1_SQRT_2);
    near.filter(move |lane| lane.id().cell() == cell && !lane.is_reversed())
}

fn paint_of(lane: &Lane) -> Paint {
    match lane.kind() {
        _ if lane.flags().contains(LaneFlags::TUNNEL) => Paint::Tunnel,
        _ if lane.flags().contains(LaneFlags::BRIDGE) => Paint::Bridge,
        LaneKind::Crossing => Paint::Crossing,
        LaneKind::Road | LaneKind::Connector => Paint::Road,
        _ => Paint::Footway,
    }
}

fn detail(city: &City, cell: CellId, role: Role) -> Layer {
    let mut lanes: Vec<_> = lanes_of(city, cell).collect();
    lanes.sort_by_key(paint_of);
    let z = lanes.first().and_then(|lane| lane.points().next()).map_or(0.0, |point| point[2]);
    let mut layer =
        Layer::new(role, DVec2::from(cell.centre()).extend(z), 2.0 * CELL_M, MAX_STROKES);
    // A narrow gap is left between the lanes of a road.
    lanes.iter().for_each(|it| layer.lane(paint_of(it).wide(it.width_m() - 0.1), *it, 0.0));
    layer
}

/// Adds a cell's roads to the outline, or its footways if it has no roads.
fn add_outline(city: &City, cell: CellId, outline: &mut Layer) {
    let lanes: Vec<_> = lanes_of(city, cell).collect();
    let has_roads = lanes.iter().any(|lane| lane.kind() == LaneKind::Road);
    let mut drawn = HashSet::new();
    for lane in lanes.iter().filter(|lane| lane.kind() == LaneKind::Road || !has_roads) {
        let Some((from, to)) = lane.points().next().zip(lane.points().last()) else { continue };
        let ends = [from, to].map(DVec3::from);
        let mut squares =
            ends.map(|end| (end.xy() / OUTLINE_GRID_M).floor().to_array().map(|it| it as i32));
        squares.sort_unstable();
        if drawn.insert(squares) {
            // Extend the line across the junctions at its ends.
            let beyond = (ends[1] - ends[0]).normalize_or_zero() * 8.0;
            outline.line(Paint::Outline.wide(7.0), ends[0] - beyond, ends[1] + beyond);
        }
    }
}
