//! Chooses the next lane of a roaming vehicle (one without a destination).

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

/// The chance of taking each roundabout exit, for a vehicle that would otherwise stay on, and the number of lanes
/// in one grant after which it always exits.
const LEAVING_SHARE: f32 = 0.35;
const MAX_CIRCLING: usize = 6;

/// The lane that a roaming vehicle takes after `lane`, which is `ahead` lanes beyond its current lane.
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
    // Straight on is the most likely choice everywhere, but vehicles must not circle a roundabout for long.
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

/// The lane that a roaming vehicle will request after the last lane that it has claimed.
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
    /// The lane after `lane`, which is `ahead` lanes beyond the current lane. `hops` selects the random draw.
    pub fn roam(&self, hops: u32, lane: LaneId, ahead: usize) -> Option<LaneId> {
        let Lookout { context, streets, stubs, .. } = self.lookout;
        let stub = stubs.paths.presence(self.driver.id).stub;
        roam(context, streets, (stub, hops), (lane, self.driver.access()), ahead)
    }
}
