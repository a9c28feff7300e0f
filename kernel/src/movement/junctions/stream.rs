//! What junctions keep of the cells of a streamed city.

use super::claims::holders;
use super::{Footing, Junctions, LaneUse};
use crate::city::LaneId;
use crate::city::rules::Other;
use crate::movement::Traffic;
use crate::state::Context;
use crate::{City, Kind};

impl Junctions {
    /// Whether a vehicle holds, or has borrowed, any of a slot's lanes.
    pub fn holds_any_of(&self, city: &City, slot: usize) -> bool {
        let [lanes, ..] = city.numbers_of(slot);
        self.uses[lanes].iter().any(|used| used.claim != 0 || used.borrower != 0)
    }
}

/// Makes room for a cell that has just been put in a slot.
pub(crate) fn welcome(context: &Context, traffic: &mut Traffic, slot: usize) {
    let (city, junctions) = (&*context.city, &mut *traffic.junctions);
    let [lanes, _, signals] = city.numbers_of(slot);
    let len = junctions.uses.len().max(lanes.end);
    junctions.uses.resize(len, LaneUse::default());
    junctions.footings.resize(len, Footing::default());
    junctions.uses[lanes.clone()].fill(LaneUse::default());
    junctions.footings[lanes].fill(Footing::default());

    junctions.set_lights.resize(city.signals.len(), None);
    junctions.set_lights[signals.clone()].fill(None);
    // A junction on a border has its signals in each cell, and they must agree.
    for (set, signal) in city.signals.iter().enumerate() {
        let Some(light) = junctions.set_lights[set] else { continue };
        let key = |it: usize| (city.signals[it].junction, city.signals[it].group);
        for new in signals.clone().filter(|&new| key(new) == (signal.junction, signal.group)) {
            junctions.set_lights[new] = Some(light);
        }
    }
    for neighbour in city.neighbours_of(slot) {
        count_claims_over(context, traffic, neighbour, slot);
    }
}

/// Counts the claims in one cell that reach over the footways of another.
fn count_claims_over(context: &Context, traffic: &mut Traffic, from: usize, over: usize) {
    let (city, time) = (&*context.city, context.clock.now());
    let (cell, over) = (&city.cells[from], city.cells[over].id);
    for index in cell.lanes_of(Kind::Vehicle) {
        let overlaps = cell.overlaps(index);
        for overlap in overlaps.filter(|it| it.other == Other::Footway && it.lane.cell() == over) {
            let reaching = holders(context, traffic.view(), LaneId::new(cell.id, index), time)
                .filter(|it| {
                    !overlap.stretches[usize::from(it.drive.is_bus())].metres().is_empty()
                });
            let count = reaching.count() as u16;
            traffic.junctions.footing_mut(city, overlap.lane).claims_over += count;
        }
    }
}
