//! Where a vehicle with nowhere to go turns.

use throng_layouts::Location;

use super::Vehicle;
use crate::base::classes::Access;
use crate::base::random::Purpose;
use crate::city::LaneId;
use crate::movement::Lookout;
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::state::stubs::Stubs;
use crate::{Handle, LaneState};
use throng_layouts::RowBlock;

/// The share of those who would stay on a roundabout who take each exit instead, and the lanes of
/// one grant after which all do.
const LEAVING_SHARE: f32 = 0.35;
const MAX_CIRCLING: usize = 6;

/// The lane that a vehicle with nowhere to go takes after `lane`, which is so many ahead of its own.
fn roam(
    context: &Context,
    streets: &Streets,
    (stub, hops): (Handle, u32),
    (lane, access): (LaneId, Access),
    ahead: usize,
) -> Option<LaneId> {
    let city = &*context.city;
    let draw = || context.draw(Purpose::Route, stub.to_bits(), hops.into());
    let next = streets.choose_road(city, (lane, access), draw)?;
    // Going straight on is the likeliest everywhere, but nobody circles for long.
    let leaves = city.next_lanes(lane).len() > 1
        && city.is_roundabout(next)
        && (ahead > MAX_CIRCLING || draw().then(1).unit() < LEAVING_SHARE);
    let mut exits = city.next_lanes(lane).filter(|&exit| leaves && !city.is_roundabout(exit));
    let is_usable = |&exit: &LaneId| {
        streets.lane_state(city, exit) == LaneState::Open
            && city.allows(exit, access)
            && (city.admits(exit, access) || !city.admits(next, access))
    };
    exits.find(is_usable).or(Some(next))
}

/// The lane that a vehicle with nowhere to go will ask for after the last that it holds.
pub(crate) fn roaming_lane(
    context: &Context,
    streets: &Streets,
    stubs: &Stubs,
    at: Location,
) -> Option<LaneId> {
    let (_, slot) = stubs.slot_at(at);
    let drivers = &stubs.drivers[slot.block()];
    let last = stubs.paths.last_leg(drivers.id[slot.row()].some()?);
    if let Some(next) = super::on_line::lane_after(context, stubs, stubs.handle(at), last.lane) {
        return Some(next);
    }
    let from = (last.lane, drivers.get(slot.row()).access());
    roam(context, streets, (stubs.handle(at), drivers.details[slot.row()].hops), from, 0)
}

impl Vehicle<'_> {
    /// The lane that it takes after `lane`, which is so many ahead of its own, by the draw for `hops`.
    pub fn roam(&self, hops: u32, lane: LaneId, ahead: usize) -> Option<LaneId> {
        let Lookout { context, streets, stubs, .. } = self.lookout;
        let stub = stubs.paths.presence(self.driver.id).stub;
        roam(context, streets, (stub, hops), (lane, self.driver.access()), ahead)
    }
}
