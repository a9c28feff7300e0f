//! Decides which cells' scenery a renderer should have.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3};
use throng::city::{CELL_M, CellId};
use throng::{City, World};

use super::survey::lanes_of;
use super::{Scenery, SignalHead};

const MAX_RADIUS_M: f64 = 4000.0;

/// A change for a renderer to apply.
#[derive(Clone, Debug, PartialEq)]
pub enum CellChange {
    /// Show this scenery for the cell.
    Add(CellId, Box<Scenery>),
    /// Remove the scenery that was added for the cell.
    Remove(CellId),
}

#[derive(Debug)]
struct Shown {
    /// Changes when the cell is streamed in or out.
    has_lanes: bool,
    signals: Vec<SignalHead>,
}

/// Tracks the cells that a renderer has around its camera. Use a new value for each city.
#[derive(Debug, Default)]
pub struct Surroundings {
    cells: BTreeMap<CellId, Shown>,
    /// The city's fragment count when every cell was last found to be up to date.
    fragments: usize,
}

impl Surroundings {
    /// Returns the changes to apply in this frame, to keep scenery within `radius_m` (up to 4 km) of `eye`, which is in
    /// Throng's axes. Building a cell takes milliseconds, so it adds at most one, the nearest. During an instant fill,
    /// when the screen is covered, it adds them all. Changes that are not taken from the iterator wait for the next call.
    pub fn changes(
        &mut self,
        world: &World,
        eye: [f64; 3],
        radius_m: f64,
    ) -> impl Iterator<Item = CellChange> {
        let (is_filling, mut has_added) = (world.frame().stats().filling, false);
        std::iter::from_fn(move || {
            if has_added && !is_filling {
                return None;
            }
            let change = self.next_change(world.city(), world.config().buildings, eye, radius_m)?;
            has_added |= matches!(change, CellChange::Add(..));
            Some(change)
        })
    }

    /// Returns the next single change, with no limit per frame: removals first, and then the nearest missing cell. A
    /// renderer should use [`changes`](Self::changes).
    pub fn next_change(
        &mut self,
        city: &City,
        has_buildings: bool,
        eye: [f64; 3],
        radius_m: f64,
    ) -> Option<CellChange> {
        let (eye, radius_m) = (DVec3::from(eye).truncate(), radius_m.clamp(0.0, MAX_RADIUS_M));
        if !eye.is_finite() {
            return None;
        }
        let distance_m = |cell: &CellId| {
            ((DVec2::from(cell.centre()) - eye).abs() - CELL_M / 2.0).max(DVec2::ZERO).length()
        };
        let (has_lanes, has_streamed) =
            (|cell| lanes_of(city, cell).next().is_some(), self.fragments != city.fragment_count());
        let is_stale = |(cell, shown): &(&CellId, &Shown)| {
            distance_m(cell) > radius_m + CELL_M / 2.0
                || (has_streamed && shown.has_lanes != has_lanes(**cell))
        };
        if let Some((&cell, _)) = self.cells.iter().find(is_stale) {
            self.cells.remove(&cell);
            return Some(CellChange::Remove(cell));
        }
        self.fragments = city.fragment_count();
        let reach = (radius_m / CELL_M).ceil() as i32;
        let steps = move || (-reach..=reach).map(|it| f64::from(it) * CELL_M);
        let cells = steps().flat_map(|y| steps().map(move |x| CellId::at(eye.x + x, eye.y + y)));
        let lacking =
            cells.filter(|cell| distance_m(cell) <= radius_m && !self.cells.contains_key(cell));
        let cell = lacking.min_by(|a, b| distance_m(a).total_cmp(&distance_m(b)))?;
        let mut scenery = Scenery::of_cell(city, cell, has_buildings);
        self.cells.insert(
            cell,
            Shown { has_lanes: has_lanes(cell), signals: std::mem::take(&mut scenery.signals) },
        );
        Some(CellChange::Add(cell, Box::new(scenery)))
    }

    pub(crate) fn signals_near(
        &self,
        eye: [f64; 3],
        radius_m: f64,
    ) -> impl Iterator<Item = &SignalHead> {
        let all = self.cells.values().flat_map(|cell| &cell.signals);
        all.filter(move |it| {
            DVec3::from(it.position).distance_squared(eye.into()) < radius_m * radius_m
        })
    }
}
