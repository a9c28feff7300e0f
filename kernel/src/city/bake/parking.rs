//! Divides the parking strips beside roads into slots that block no traffic.

use crate::base::classes::Modes;
use crate::city::cell::Cell;
use crate::city::rules::{LARGEST_M, Stretch, Strip};
use crate::city::{City, LaneFlags, LaneId, LaneKind, WorkPointKind};

/// Half the width of the widest car. The tubes that a parked car must avoid already include a
/// margin.
pub(super) const RADIUS_M: f32 = LARGEST_M[0][1] / 2.0;
/// The maximum distance from a strip's centre to another lane whose own strip can touch it.
pub(super) const SEARCH_M: f32 = 5.0;
/// No car parks this near a lane's ends or another lane, so that drivers can see round corners.
const SIGHT_M: u8 = 3;
/// The maximum bend of a lane along a slot: 5 degrees, where 65,536 is a full turn.
const MAX_BEND: u16 = 910;
/// No car parks this near a bus stop, where people walk between the footway and the bus.
const BUS_STOP_M: f64 = 22.0;

/// The offset of a lane's parking strip to the right, if it has one.
pub(super) fn right_m(city: &City, lane: LaneId) -> Option<f32> {
    let (row, profile) = (city.lane_row(lane), city.profile(lane));
    (row.kind == LaneKind::Road
        && profile.modes.contains(Modes::MOTOR)
        && profile.flags.contains(LaneFlags::PARKING))
    .then(|| Strip::right_m(profile.width_m, city.keep_left))
}

/// The slots of a lane where it is straight and clear of the `crowded` metres.
pub(super) fn strip(cell: &Cell, lane: usize, crowded: u128) -> Option<Strip> {
    let count = (cell.lanes[lane].length_m as u8).saturating_sub(SIGHT_M) / Strip::SLOT_M;
    let fits = |&slot: &u8| {
        let (from, to) = (slot * Strip::SLOT_M, (slot + 1) * Strip::SLOT_M);
        let [first, last] = [from, to].map(|metre| cell.track_at(lane, metre.into()).1.heading);
        crowded & Stretch(from - SIGHT_M, to + SIGHT_M).bits() == 0
            && (first.wrapping_sub(last) as i16).unsigned_abs() < MAX_BEND
    };
    let slots = (1..count).filter(fits).fold(0, |slots, slot| slots | 1 << slot);
    let length_m = cell.lanes[lane].length_m;
    let track = cell.track_at(lane, length_m / 2.0).1;
    let centre = track.point((length_m / 2.0 - track.lane_offset_m) / track.length_m, 0.0);
    (slots != 0).then_some(Strip {
        slots,
        centre_m: [centre.x as i16, centre.y as i16],
        radius_m: (length_m / 2.0) as u16,
        lane: lane as u16,
    })
}

/// Removes the slots near bus stops, and numbers the strips.
pub(super) fn finish(city: &mut City) {
    let stops = city.work_points().filter(|(_, point)| point.kind == WorkPointKind::BusStop);
    let stops: Vec<_> = stops.map(|(_, point)| glam::DVec3::from(point.position)).collect();
    for stop in stops {
        let near: Vec<_> =
            city.cells_within(stop.truncate(), BUS_STOP_M).map(|(index, _)| index).collect();
        for index in near {
            let mut strips = std::mem::take(&mut city.cells[index].rules.strips);
            let cell = &mut city.cells[index];
            let reach_m = |strip: &Strip| f32::from(strip.radius_m) + 2.0 * BUS_STOP_M as f32;
            let local = cell.local(stop.truncate());
            for strip in strips.iter_mut().filter(|it| it.middle().distance(local) < reach_m(it)) {
                for slot in throng_layouts::set_bits(strip.slots.into()) {
                    let track = cell.track_at(strip.lane.into(), Strip::offset_m(slot)).1;
                    let along = (Strip::offset_m(slot) - track.lane_offset_m) / track.length_m;
                    if (cell.origin + track.point(along, 0.0).as_dvec3()).distance(stop)
                        < BUS_STOP_M
                    {
                        strip.slots &= !(1 << slot);
                    }
                }
            }
            cell.rules.strips = strips;
        }
    }
    let mut before = 0;
    for rules in city.cells.iter_mut().map(|cell| &mut cell.rules) {
        rules.strips.shrink_to_fit();
        rules.strips_before = before;
        before += rules.strips.len() as u32;
    }
}
