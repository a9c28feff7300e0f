//! Puts stubs into the lists of their lanes, and takes them out.

use throng_layouts::Location;

use crate::Kind;
use crate::city::LaneId;
use crate::movement::Traffic;
use crate::state::Context;
use crate::state::stubs::columns::TRAVEL;

/// The neighbours that a stub would have.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gap {
    pub ahead: u32,
    pub behind: u32,
}

/// The gap at the very start of a lane.
#[inline]
pub(crate) fn gap_at_tail(tail: u32) -> Gap {
    Gap { ahead: tail, behind: 0 }
}

/// Gives a stub the slot in a gap of `lane`.
#[inline]
pub(crate) fn take_slot(
    context: &Context,
    traffic: &mut Traffic,
    kind: Kind,
    row: usize,
    lane: LaneId,
    gap: Gap,
) {
    let Traffic { streets, stubs, junctions } = traffic;
    if kind == Kind::Person {
        junctions.footing_mut(&context.city, lane).is_walked = 1;
    }
    let (ahead, behind) = (stubs.linked_row(gap.ahead), stubs.linked_row(gap.behind));
    let link = stubs.table(kind).members()[row] + 1;
    let hops = stubs.table(kind)[TRAVEL][row].hops.wrapping_add(1);
    // A vehicle chooses its lanes as it is granted them.
    let next_lane = match kind {
        Kind::Person => {
            stubs.route(context, streets, Location::new(kind as usize, row), lane, hops)
        }
        Kind::Vehicle => LaneId::NONE,
    };
    let travels = &mut stubs.table_mut(kind)[TRAVEL];
    let travel = &mut travels[row];
    (travel.lane, travel.next_lane, travel.hops) = (lane, next_lane, hops);
    (travel.ahead, travel.behind) = (gap.ahead, gap.behind);
    travel.lane_length_m = context.city.lane_row(lane).length_m;

    let state = &mut streets.cells[context.city.cell_index(lane.cell())];
    state.stubs += 1;
    let queue = &mut state.queues[lane.index()];
    *ahead.map_or(&mut queue.head, |ahead| &mut travels[ahead].behind) = link;
    *behind.map_or(&mut queue.tail, |behind| &mut travels[behind].ahead) = link;
}

/// Takes a stub out of its lane's queue, if it is in one.
#[inline]
pub(crate) fn give_up_slot(context: &Context, traffic: &mut Traffic, kind: Kind, row: usize) {
    let Traffic { streets, stubs, junctions } = traffic;
    let travel = stubs.table(kind)[TRAVEL][row];
    let Some(lane) = travel.lane.some() else { return };
    if kind == Kind::Person {
        stubs.unlist(row);
        junctions.footing_mut(&context.city, lane).is_walked =
            (travel.ahead != 0 || travel.behind != 0).into();
    }
    let (ahead, behind) = (stubs.linked_row(travel.ahead), stubs.linked_row(travel.behind));
    let state = &mut streets.cells[context.city.cell_index(lane.cell())];
    state.stubs -= 1;
    let queue = &mut state.queues[lane.index()];
    let travels = &mut stubs.table_mut(kind)[TRAVEL];
    *ahead.map_or(&mut queue.head, |ahead| &mut travels[ahead].behind) = travel.behind;
    *behind.map_or(&mut queue.tail, |behind| &mut travels[behind].ahead) = travel.ahead;
    (travels[row].lane, travels[row].ahead, travels[row].behind) = (LaneId::NONE, 0, 0);
}
