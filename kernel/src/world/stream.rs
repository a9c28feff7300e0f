//! Adds and removes the cells of a streamed city, between steps.

use std::sync::Arc;

use super::{World, traffic};
use crate::base::error::require;
use crate::city::{CellId, CityCell};
use crate::lifecycle::spawn;
use crate::movement::{junctions, walking};
use crate::{Error, Problem};

/// # Streaming
///
/// Adds and removes the cells of a [streamed city](crate::City::streamed), between steps. Both
/// calls allocate.
impl World {
    /// Adds a cell, which then fills like any other cell that comes into range. If the same cell is
    /// being removed, the removal is cancelled.
    ///
    /// To replace a cell, remove it and those of its neighbours that no longer fit, and add the new
    /// cells.
    pub fn add_cell(&mut self, cell: CityCell) -> Result<(), Error> {
        self.check_streams("add_cell")?;
        let (id, city) = (cell.id(), &self.context.city);
        let slot = if let Some(slot) = city.find_cell(id) {
            let is_leaving = self.streets.cells[slot].is_shut;
            require(is_leaving && city.holds(slot, &cell), "cell", Problem::Taken)?;
            slot
        } else {
            let slot = city.check_fit(&cell)?;
            Arc::make_mut(&mut self.context.city).put(slot, cell);
            self.streets.renew(&self.context.city, slot);
            junctions::stream::on_cell_loaded(&self.context.city, &mut traffic!(self), slot);
            self.fleet.parking.on_cell_loaded(&self.context.city, slot);
            self.routes.forget_lanes_of(id);
            spawn::find_lanes_again(&self.context.city, &mut self.stubs, id);
            self.note_new_city(id, slot);
            self.reapply_edits(id);
            self.reserve_for_areas();
            slot
        };
        self.streets.set_shut(&self.context.city, slot, false);
        self.shelf.may_restore |= !self.shelf.records.is_empty();
        Ok(())
    }

    /// Removes a cell if it is empty, and returns whether it was removed.
    ///
    /// Otherwise the cell is shut: no member enters, and its members despawn without a pop. Savable
    /// stubs return when the cell is added again. Call this again after some steps.
    ///
    /// A stub that the host owns, has pinned, or has raised above background priority without
    /// making it savable keeps the cell until the host removes that stub.
    pub fn remove_cell(&mut self, id: CellId) -> Result<bool, Error> {
        self.check_streams("remove_cell")?;
        let slot = self.context.city.find_cell(id).ok_or(Error::new("cell", Problem::NotInCity))?;
        self.streets.set_shut(&self.context.city, slot, true);
        if !self.is_vacant(slot, id) {
            return Ok(false);
        }
        for neighbour in self.context.city.neighbours_of(slot) {
            walking::turn_from(&self.context, &mut traffic!(self), neighbour, id);
        }
        self.hosted.forget_lanes_of(id);
        self.junctions.manoeuvres.forget_lanes_of(id);
        self.store_edits(slot);
        Arc::make_mut(&mut self.context.city).vacate(slot);
        self.streets.renew(&self.context.city, slot);
        self.note_new_city(id, slot);
        Ok(true)
    }

    fn check_streams(&self, call: &'static str) -> Result<(), Error> {
        self.check_between_steps(call)?;
        require(self.context.city.is_streamed(), call, Problem::NotApplicable)
    }

    fn is_vacant(&self, slot: usize, id: CellId) -> bool {
        self.streets.cells[slot].is_vacant()
            && !self.dots.any_in(slot)
            && !self.junctions.are_any_in_use(self.context.city.numbers_of(slot)[0].clone())
            && !self.fleet.parking.any_in(id)
            && !self.stubs.any_in(&self.context, id)
    }

    fn note_new_city(&mut self, changed: CellId, slot: usize) {
        self.sources.find_lanes_again(&self.context.city, changed);
        self.context.view.extents.renew(&self.context.city, slot);
        self.survey.renew(slot);
        self.fingerprints.take();
    }
}
