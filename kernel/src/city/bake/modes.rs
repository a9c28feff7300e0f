//! Rules derived from the modes that each lane allows.

use super::buses::find_unfit;
use crate::Kind;
use crate::base::classes::Modes;
use crate::city::{City, LaneId};

/// Whether a cycleway is preceded, and whether it is followed, by a lane that is not a cycleway.
pub(super) fn meets_road(city: &City, lane: LaneId) -> [bool; 2] {
    let is_cycleway = |lane: LaneId| city.cell(lane.cell()).is_cycleway(lane.index());
    match is_cycleway(lane) {
        true => {
            [!city.previous_lanes(lane).all(is_cycleway), !city.next_lanes(lane).all(is_cycleway)]
        }
        false => [false; 2],
    }
}

/// A lane's [`LaneRule::centres_cyclists`](crate::city::rules::LaneRule). Lanes that join agree at their node.
pub(super) fn centres_cyclists(city: &City, lane: LaneId) -> [bool; 3] {
    let (is_cycleway, meets_road) =
        (city.cell(lane.cell()).is_cycleway(lane.index()), meets_road(city, lane));
    let is_inner = |lane: LaneId| city.rule(lane).is_inner;
    let start = city.previous_lanes(lane).any(is_inner) || (is_cycleway && !meets_road[0]);
    let end = city.next_lanes(lane).any(is_inner) || (is_cycleway && !meets_road[1]);
    match is_inner(lane) {
        true => [true; 3],
        false => [start, is_cycleway || (start && end), end],
    }
}

/// Bars bicycles from lanes that lead only to roads that bar them.
pub(super) fn keep_bicycles_out(city: &mut City) {
    let is_barred = |lane: LaneId| !city.profile(lane).modes.contains(Modes::BICYCLE);
    let lanes = city.cells.iter().flat_map(|cell| {
        let is_vehicles = move |index| cell.lanes_of(Kind::Vehicle).contains(&index);
        (0..cell.lanes.len())
            .map(move |index| is_vehicles(index).then(|| is_barred(LaneId::new(cell.id, index))))
    });
    if !lanes.clone().any(|is_barred| is_barred == Some(true)) {
        return;
    }
    let mut unfit = find_unfit(city, lanes, |_| true).into_iter();
    for cell in &mut city.cells {
        for (rule, _) in cell.rules.distinct.iter_mut().zip(&mut unfit).filter(|it| it.1) {
            rule.barred |= Modes::BICYCLE;
        }
    }
}
