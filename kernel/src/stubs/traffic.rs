//! Traffic slots. The stubs on each lane are linked in a list, and vehicles in their order along it.

use throng_layouts::Location;

use super::Stubs;
use super::columns::TRAVEL;
use crate::Kind;
use crate::city::LaneId;
use crate::frame::random::Purpose;
use crate::frame::{Context, Population};
use crate::ledger::Streets;

/// The neighbours that a stub would have.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gap {
    pub ahead: u32,
    pub behind: u32,
}

impl Stubs {
    /// The row of the stub that a link in a queue names.
    #[inline]
    pub fn linked_row(&self, link: u32) -> Option<usize> {
        link.checked_sub(1).map(|index| self.store.location(index).row())
    }

    /// The rows of a lane's stubs, from `first` backwards.
    #[inline]
    pub fn rows_from(&self, kind: Kind, first: u32) -> impl Iterator<Item = usize> {
        let travel = &self.table(kind)[TRAVEL];
        std::iter::successors(self.linked_row(first), move |&row| {
            self.linked_row(travel[row].behind)
        })
    }

    /// The rows of every stub that holds a slot in a cell.
    pub fn rows_in<'a>(
        &'a self,
        context: &Context,
        streets: &'a Streets,
        cell: usize,
        kind: Kind,
    ) -> impl Iterator<Item = usize> + use<'a> {
        let state = &streets.cells[cell];
        let lanes = if state.stubs == 0 { 0..0 } else { context.city.cells[cell].lanes_of(kind) };
        state.queues[lanes].iter().flat_map(move |queue| self.rows_from(kind, queue.head))
    }

    /// The lane that a stub takes after `lane`, once it has entered `hops` lanes. It is a function
    /// of those, so that looking further ahead needs nothing stored.
    #[inline]
    pub fn route(
        &self,
        context: &Context,
        streets: &Streets,
        location: Location,
        lane: LaneId,
        hops: u16,
    ) -> LaneId {
        let draw = || context.draw(Purpose::Route, self.store.handle(location).0, hops.into());
        streets.choose_next(&context.city, lane, draw).unwrap_or(LaneId::NONE)
    }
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
    population: &mut Population,
    kind: Kind,
    row: usize,
    lane: LaneId,
    gap: Gap,
) {
    let Population { streets, stubs, junctions, .. } = population;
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

/// Gives back all that a stub holds in the streets.
pub(crate) fn leave(context: &Context, population: &mut Population, kind: Kind, row: usize) {
    if kind == Kind::Vehicle {
        crate::driving::leave(context, population, row);
    }
    give_up_slot(context, population, kind, row);
}

/// Takes a stub out of its lane's queue, if it is in one.
#[inline]
pub(crate) fn give_up_slot(context: &Context, population: &mut Population, kind: Kind, row: usize) {
    let Population { streets, stubs, junctions, .. } = population;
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
