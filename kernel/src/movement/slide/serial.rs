//! The general, serial case of a dot's turn: across a cell border, off the end of a chain, or despawning.

use throng_layouts::set_bits;

use super::is_over_quota;
use crate::base::classes::Modes;
use crate::base::random::Purpose;
use crate::base::timers::Timer;
use crate::city::cell::{TrackFlags, to_metres};
use crate::city::{FragmentId, LaneId};
use crate::movement::place::keeps_out;
use crate::state::Context;
use crate::state::dots::record::{Dot, driving_beats};
use crate::state::dots::{Address, Dots, Header, despawn_dot, has_headway, spot_of};
use crate::state::ledger::Streets;
use crate::state::report::Report;
use crate::state::view::{PopException, Transition};
use crate::{HeldBack, Kind};

/// The number of random lanes that a dot tries at the end of a chain.
const TRIES: u64 = 3;
/// A dot that can neither move on nor despawn unnoticed waits this long, then tries both again.
const STAND_BEATS: u16 = 16;

/// Turns the dots of a block whose legs have ended, and returns their number.
pub(super) fn turn_block(
    context: &Context,
    streets: &mut Streets,
    dots: &mut Dots,
    report: &mut Report,
    block: usize,
) -> usize {
    let now = context.clock.beat();
    let mut turns = 0;
    for row in set_bits(dots.blocks[block].ended(context.simd, now).into()) {
        // A removed dot is replaced by another dot, whose leg may have ended too.
        while row < dots.headers[block].len.into() && dots.blocks[block].end[row].has_expired(now) {
            turn(context, streets, dots, report, Address::new(block, row));
            turns += 1;
        }
    }
    dots.rewind_timer(block, now);
    turns
}

fn turn(
    context: &Context,
    streets: &mut Streets,
    dots: &mut Dots,
    report: &mut Report,
    address: Address,
) {
    let now = context.clock.beat();
    let Header { cell: home, kind, .. } = dots.headers[address.block()];
    let (mut dot, mut cell) = (dots.get(address), home as usize);
    dot.fade = dot.fade.settled(now);
    let is_gone = |dot: &Dot| dot.fade.is_out() && dot.fade.is_over(now);
    while dot.end.has_expired(now) && !is_gone(&dot) {
        match next_fragment(context, streets, dots, cell, kind, &dot) {
            Some(next) => {
                cell = cross(context, streets, dots, report, (cell, kind), &mut dot, next)
            }
            None => stall(context, streets, dots, report, (cell, kind), &mut dot),
        }
    }
    if is_gone(&dot) {
        dots.destroy(address);
    } else if cell == home as usize {
        dots.set(address, &dot);
    } else if dots.store(cell, kind, &dot) {
        dots.unstore(address);
        streets.activate(cell);
    } else {
        report.hold_back(HeldBack::CAPACITY);
        let spot = spot_of(context, cell, kind, &dot);
        let transition = context.departure(&spot).overridden(PopException::Capacity);
        if !dot.fade.is_out() {
            despawn_dot(context, streets, dots, report, (&mut dot, &spot), transition);
        } else if let Transition::Instant(exception) = transition {
            report.count_exception(exception);
        }
        dots.destroy(address);
    }
}

/// The next fragment of the chain or, at the chain's end, the first fragment of another lane that has a gap.
#[inline]
fn next_fragment(
    context: &Context,
    streets: &Streets,
    dots: &Dots,
    cell: usize,
    kind: Kind,
    dot: &Dot,
) -> Option<FragmentId> {
    let city = &*context.city;
    let track = &city.cells[cell].fragments.track[usize::from(dot.fragment)];
    let is_open = |&next: &FragmentId| {
        let track = city.track(next);
        let is_inside_lane = !track.flags.contains(TrackFlags::FIRST);
        !streets.cells[city.cell_index(next.cell())].is_closed(track.lane)
            && (is_inside_lane
                || !keeps_out(context, (kind, dot.look), city.cell(next.cell()), track))
    };
    let (lane, access) =
        (LaneId::new(city.cells[cell].id, track.lane.into()), context.access(kind, dot.look));
    let is_cycleway = |next: LaneId| city.cell(next.cell()).is_cycleway(next.index());
    let turns_off = access.modes == Modes::BICYCLE
        && track.flags.contains(TrackFlags::LAST)
        && city.next_lanes(lane).any(is_cycleway);
    track.chain_next.some().filter(|next| !turns_off && is_open(next)).or_else(|| {
        let at_lane_end = usize::from(dot.fragment) + 1 == city.lane_row(lane).fragments().end;
        let draw = context.draw(Purpose::DotRoute, dot.slot.into(), dot.end.into());
        (0..if at_lane_end { TRIES } else { 0 }).find_map(|attempt| {
            let next = streets.choose_road(city, (lane, access), || draw.then(attempt))?;
            let first = FragmentId::new(next.cell(), city.lane_row(next).fragments().start);
            let end = dot.end.wrapping_add(driving_beats(city.track(first)));
            (kind == Kind::Person
                || has_headway(city, streets, dots, first, end, context.clock.beat()))
            .then_some(first)
        })
    })
}

/// Starts a dot on fragment `next`, and returns the index of that fragment's cell.
#[inline]
fn cross(
    context: &Context,
    streets: &mut Streets,
    dots: &mut Dots,
    report: &mut Report,
    (from, kind): (usize, Kind),
    dot: &mut Dot,
    next: FragmentId,
) -> usize {
    let city = &*context.city;
    let to = city.cell_index(next.cell());
    let last = FragmentId::new(city.cells[from].id, dot.fragment.into());
    let start = to_metres(dot.goal) + (city.cells[from].origin - city.cells[to].origin).as_vec3();
    let (home, track) = (&city.cells[to], city.track(next));
    dot.go_on(
        kind,
        start,
        (next.index(), track),
        context.lane_keeping_at_end(kind, dot.look, home, track),
    );
    if dot.fade.is_out() {
        return to;
    }

    streets.leave(from, last, kind);
    streets.enter(to, next, kind);
    let count = streets.cells[to].counts[next.index()];
    if is_over_quota(context, streets, (to, next.index()), kind, count) {
        let spot = spot_of(context, to, kind, dot);
        let despawned =
            despawn_dot(context, streets, dots, report, (dot, &spot), context.departure(&spot));
        report.stats.dots_lifted.over_quota += u32::from(despawned);
    }
    to
}

fn stall(
    context: &Context,
    streets: &mut Streets,
    dots: &mut Dots,
    report: &mut Report,
    (cell, kind): (usize, Kind),
    dot: &mut Dot,
) {
    dot.stand_until(context.clock.beat().wrapping_add(STAND_BEATS));
    if !dot.fade.is_out() {
        let spot = spot_of(context, cell, kind, dot);
        let despawned =
            despawn_dot(context, streets, dots, report, (dot, &spot), context.departure(&spot));
        report.stats.dots_lifted.stalled += u32::from(despawned);
    }
    if dot.fade.is_out() {
        dot.stand_until(dot.fade.end);
    }
}
