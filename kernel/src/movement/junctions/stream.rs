//! What junctions keep of the cells of a streamed city.

use crate::City;
use crate::state::junctions::Junctions;

/// Makes room for a cell that has just been put in a slot.
pub(crate) fn welcome(city: &City, junctions: &mut Junctions, slot: usize) {
    let [lanes, _, signals] = city.numbers_of(slot);
    junctions.clear_lanes(lanes);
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
}
