//! Traffic slots. The stubs in each file of a lane are linked in order, and none may come within
//! `SPACING_M` of the one ahead: a course is never laid beyond where that one already is.

use throng_layouts::Location;

use super::Stubs;
use super::columns::{OFFSET, SINCE, TRAVEL};
use super::course;
use crate::city::LaneId;
use crate::frame::random::Purpose;
use crate::frame::{Context, Population};
use crate::ledger::Streets;
use crate::{Kind, PerKind};

/// The least distance from one centre to the next: a body, and a little.
pub(crate) const SPACING_M: PerKind<f32> = PerKind::new(0.5, 5.0);

/// Bounds the look back from a gap, through a junction of very short lanes.
const LANES_BEHIND: u8 = 3;

/// The neighbours that a stub would have.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gap {
    ahead: u32,
    behind: u32,
}

impl Stubs {
    /// The row of the stub that a link in a queue names.
    #[inline]
    pub fn linked_row(&self, link: u32) -> Option<usize> {
        link.checked_sub(1).map(|index| self.store.location(index).row())
    }

    /// The rows of a file's stubs, from `first` backwards.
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
        state.queues[lanes].iter().flatten().flat_map(move |queue| self.rows_from(kind, queue.head))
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

/// Where a stub could be put on a lane, if nobody is in the way. One that appears from nowhere must
/// also be beyond the braking distance of whoever is behind.
pub(crate) fn find_gap(
    context: &Context,
    population: &Population,
    kind: Kind,
    (lane, file): (LaneId, usize),
    offset_m: f32,
    appears: bool,
) -> Option<Gap> {
    let (city, Population { streets, stubs, .. }) = (&*context.city, population);
    let (table, now, spacing_m) = (stubs.table(kind), context.clock.now(), SPACING_M[kind]);
    let offset_of = |row| course::offset(table, row, now);
    let link_to = |row: usize| table.members()[row] + 1;
    let braking_mps2 = context.config.concealment.braking_mps2;
    let braking_m = |speed: f32| if appears { speed * speed / (2.0 * braking_mps2) } else { 0.0 };
    let room_behind_m = |row: usize| spacing_m + braking_m(table[TRAVEL][row].speed_mps);
    let (mut ahead, mut behind) = (None, None);
    for row in stubs.rows_from(kind, streets.queue(city, lane, file).head) {
        if offset_of(row) < offset_m {
            behind = Some(row);
            break;
        }
        ahead = Some(row);
    }

    let cell = city.cell(lane.cell());
    let own = &cell.lanes[lane.index()];
    let clear_ahead = match ahead {
        Some(row) => offset_of(row) - offset_m >= spacing_m,
        None if own.length_m - offset_m >= spacing_m => true,
        None => cell.next_links(own).iter().all(|link| {
            let tail = stubs.linked_row(streets.queue(city, link.lane, file).tail);
            tail.is_none_or(|row| own.length_m - offset_m + offset_of(row) >= spacing_m)
        }),
    };
    let clear_behind = match behind {
        Some(row) => offset_m - offset_of(row) >= room_behind_m(row),
        None => {
            let is_clear = |row: usize, to_lane_end_m: f32| {
                to_lane_end_m + table[TRAVEL][row].lane_length_m - offset_of(row)
                    >= room_behind_m(row)
            };
            let longest_m = spacing_m + braking_m(city.top_speed_mps);
            is_clear_behind(
                context,
                population,
                (lane, offset_m),
                (longest_m, LANES_BEHIND),
                &is_clear,
            )
        }
    };
    (clear_ahead && clear_behind)
        .then(|| Gap { ahead: ahead.map_or(0, link_to), behind: behind.map_or(0, link_to) })
}

/// Whether the first vehicle on every way into `lane` `is_clear` of a point `behind_m` along it,
/// looking back through empty lanes as far as `reach`, in metres and in lanes, allows.
fn is_clear_behind(
    context: &Context,
    population: &Population,
    (lane, behind_m): (LaneId, f32),
    reach: (f32, u8),
    is_clear: &impl Fn(usize, f32) -> bool,
) -> bool {
    if behind_m >= reach.0 || reach.1 == 0 {
        return true;
    }
    let (city, cell) = (&*context.city, context.city.cell(lane.cell()));
    cell.previous_links(&cell.lanes[lane.index()]).iter().all(|link| {
        let further = (link.lane, behind_m + city.lane_row(link.lane).length_m);
        match population.stubs.linked_row(population.streets.queue(city, link.lane, 0).head) {
            Some(row) => is_clear(row, behind_m),
            None => is_clear_behind(context, population, further, (reach.0, reach.1 - 1), is_clear),
        }
    })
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
    let Population { streets, stubs, .. } = population;
    let (ahead, behind) = (stubs.linked_row(gap.ahead), stubs.linked_row(gap.behind));
    let link = stubs.table(kind).members()[row] + 1;
    let hops = stubs.table(kind)[TRAVEL][row].hops.wrapping_add(1);
    let next_lane = stubs.route(context, streets, Location::new(kind as usize, row), lane, hops);
    let travels = &mut stubs.table_mut(kind)[TRAVEL];
    let travel = &mut travels[row];
    (travel.lane, travel.next_lane, travel.hops) = (lane, next_lane, hops);
    (travel.ahead, travel.behind) = (gap.ahead, gap.behind);
    travel.lane_length_m = context.city.lane_row(lane).length_m;

    let state = &mut streets.cells[context.city.cell_index(lane.cell())];
    state.stubs += 1;
    let queue = &mut state.queues[lane.index()][usize::from(travel.file)];
    *ahead.map_or(&mut queue.head, |ahead| &mut travels[ahead].behind) = link;
    *behind.map_or(&mut queue.tail, |behind| &mut travels[behind].ahead) = link;
}

/// Keeps a stub that has just been put on a lane from running into whoever is ahead, and whoever is
/// behind from running into it.
pub(crate) fn limit_newcomer(stubs: &mut Stubs, kind: Kind, row: usize, now: u32) {
    let travel = stubs.table(kind)[TRAVEL][row];
    let pairs = [
        stubs.linked_row(travel.ahead).map(|ahead| (ahead, row)),
        stubs.linked_row(travel.behind).map(|behind| (row, behind)),
    ];
    let table = stubs.table_mut(kind);
    for (leader, follower) in pairs.into_iter().flatten() {
        let limit_m = course::offset(table, leader, now) - SPACING_M[kind];
        if limit_m < table[TRAVEL][follower].limit_m {
            table[TRAVEL][follower].limit_m = limit_m;
            course::set_going(table, follower, table[OFFSET][follower], table[SINCE][follower]);
        }
    }
}

/// Takes a stub out of its lane's queue, if it is in one.
#[inline]
pub(crate) fn give_up_slot(context: &Context, population: &mut Population, kind: Kind, row: usize) {
    let Population { streets, stubs, .. } = population;
    let travel = stubs.table(kind)[TRAVEL][row];
    let Some(lane) = travel.lane.some() else { return };
    if kind == Kind::Person {
        stubs.unlist(row);
    }
    let (ahead, behind) = (stubs.linked_row(travel.ahead), stubs.linked_row(travel.behind));
    let state = &mut streets.cells[context.city.cell_index(lane.cell())];
    state.stubs -= 1;
    let queue = &mut state.queues[lane.index()][usize::from(travel.file)];
    let travels = &mut stubs.table_mut(kind)[TRAVEL];
    *ahead.map_or(&mut queue.head, |ahead| &mut travels[ahead].behind) = travel.behind;
    *behind.map_or(&mut queue.tail, |behind| &mut travels[behind].ahead) = travel.ahead;
    (travels[row].lane, travels[row].ahead, travels[row].behind) = (LaneId::NONE, 0, 0);
}
