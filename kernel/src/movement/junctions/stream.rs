//! Maintains junction state as the cells of a streamed city are loaded.

use crate::city::LaneId;
use crate::movement::Traffic;
use crate::{City, Kind};

/// Initialises the junction state of a cell that has just been loaded into `slot`.
pub(crate) fn on_cell_loaded(
    city: &City,
    Traffic { stubs, junctions, .. }: &mut Traffic,
    slot: usize,
) {
    let [lanes, _, signals] = city.numbers_of(slot);
    junctions.clear_lanes(lanes);
    let id = city.cells[slot].id;
    for cell in city.neighbours_of(slot).into_iter().map(|neighbour| &city.cells[neighbour]) {
        for road in cell.lanes_of(Kind::Vehicle).map(|index| LaneId::new(cell.id, index)) {
            for claim in junctions.claims(city, &stubs.paths, road) {
                let is_large = stubs.paths.presence(claim.vehicle()).is_large();
                junctions.count_sweeps(city, (road, is_large), 1, |footway| footway.cell() == id);
            }
        }
    }
    junctions.set_lights.resize(city.signals.len(), None);
    junctions.set_lights[signals.clone()].fill(None);
    // A junction on a cell border has signals in each cell, and they must agree.
    for (set, signal) in city.signals.iter().enumerate() {
        let Some(light) = junctions.set_lights[set] else { continue };
        let key = |it: usize| (city.signals[it].junction, city.signals[it].group);
        for new in signals.clone().filter(|&new| key(new) == (signal.junction, signal.group)) {
            junctions.set_lights[new] = Some(light);
        }
    }
}
