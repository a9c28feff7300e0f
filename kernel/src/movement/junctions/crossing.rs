//! People's side of a crossing: when they may step on to it, and how they get vehicles to yield.

use throng_layouts::prefetch;

use super::claims::{Holder, fetch_holders, holders};
use super::vehicle;
use crate::city::{LaneId, LaneKind};
use crate::movement::{Traffic, TrafficView};
use crate::state::Context;
use crate::state::stubs::course;
use crate::state::stubs::drive::Turn;
use crate::{Kind, LaneState, Light, Wait, WaitCause};

/// People's lead in the order of turns: at a zebra, and on green. A vehicle that has waited longer
/// than the difference from its own gets through a stream of them.
const LEADS_SECONDS: [f32; 2] = [8.0, 120.0];
/// People ask this long before their green, or vehicles that turn on the same green would be first.
const READY_SECONDS: f32 = 1.0;
/// So early in a green, people set out even if they cannot get across in time.
const EAGER_SECONDS: f32 = 4.0;
const STRIDE_M: f32 = 0.5;

/// What somebody at a kerb does about its crossing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kerb {
    Go,
    /// Waits for a gap, and asks vehicles to yield.
    Ask,
    /// Waits for green, and need not look again for this many seconds.
    Red(f32),
}

/// What somebody who walks at `speed_mps` does at the kerb of an open crossing.
pub(crate) fn at_kerb(
    context: &Context,
    traffic: TrafficView,
    crossing: LaneId,
    speed_mps: f32,
) -> Kerb {
    prefetch(traffic.junctions.lane(&context.city, crossing));
    match red_seconds(context, traffic, crossing, speed_mps) {
        Some(seconds) if seconds > 0.0 && seconds < READY_SECONDS => Kerb::Ask,
        Some(seconds) => Kerb::Red(seconds - READY_SECONDS),
        None if traffic_wait(context, traffic, crossing).is_some() => Kerb::Ask,
        None => Kerb::Go,
    }
}

/// What somebody at the kerb of a crossing must wait for.
pub(crate) fn crossing_wait(
    context: &Context,
    traffic: TrafficView,
    crossing: LaneId,
    speed_mps: f32,
) -> Option<Wait> {
    if traffic.streets.lane_state(&context.city, crossing) != LaneState::Open {
        return Some(WaitCause::HeldLane.into());
    }
    if red_seconds(context, traffic, crossing, speed_mps).is_some() {
        return Some(WaitCause::Signal.into());
    }
    traffic_wait(context, traffic, crossing)
}

fn traffic_wait(context: &Context, traffic: TrafficView, crossing: LaneId) -> Option<Wait> {
    let (city, junctions) = (&*context.city, traffic.junctions);
    let (now, turn) = (Turn::now(&context.clock), turn_at(context, traffic, crossing));
    fetch_holders(context, traffic, city.overlaps(crossing));
    for overlap in city.overlaps(crossing) {
        let used = junctions.lane(city, overlap.lane);
        if used.is_wanted_before(turn, now) && overlap.stretches[used.turn.buses()].bits() != 0 {
            return Some(WaitCause::RightOfWay.into());
        }
        for holder in holders(context, traffic, overlap.lane, context.clock.before()) {
            // One that has stalled goes on only when its way is free. If it stands for somebody, that
            // may be the very one who would wait for it.
            let held = match holder.drive.is_stalled(now) {
                true if holder.drive.stands_for(WaitCause::Person) => continue,
                true => holder.tail_m()..holder.nose_m(),
                false => holder.held(),
            };
            let buses = usize::from(holder.drive.is_bus());
            if city.stretches(overlap.lane, crossing, buses).any(|stretch| stretch.meets(&held)) {
                return Some(Wait::new(WaitCause::RightOfWay, vehicle(traffic.stubs, holder.row)));
            }
        }
    }
    None
}

/// Notes that somebody waits at the kerb of a crossing, so that vehicles yield. It lasts a second.
pub(crate) fn ask_to_cross(context: &Context, traffic: &mut Traffic, crossing: LaneId) {
    let turn = turn_at(context, traffic.view(), crossing);
    traffic.junctions.lane_mut(&context.city, crossing).demand(turn, Turn::now(&context.clock));
}

/// If a crossing's signal does not let somebody go, the least time until it may.
fn red_seconds(
    context: &Context,
    traffic: TrafficView,
    crossing: LaneId,
    speed_mps: f32,
) -> Option<f32> {
    let signal = Some(context.city.rule(crossing).signal).filter(|&signal| signal != 0)?;
    let aspect = traffic.junctions.aspect_on_foot(context, signal);
    let is_in_time = || context.city.lane_row(crossing).length_m < aspect.left_seconds * speed_mps;
    let is_green =
        aspect.light == Light::Green && (aspect.gone_seconds < EAGER_SECONDS || is_in_time());
    (!is_green).then_some(aspect.next_green_seconds)
}

/// The turn of those at a kerb, who all go with the first to have asked.
fn turn_at(context: &Context, traffic: TrafficView, crossing: LaneId) -> Turn {
    let (now, used) = (Turn::now(&context.clock), traffic.junctions.lane(&context.city, crossing));
    let fresh = now
        .plus(-LEADS_SECONDS[usize::from(context.city.rule(crossing).signal != 0)])
        .of_bus(false);
    if used.is_wanted_before(fresh, now) { used.turn } else { fresh }
}

/// Whether no vehicle holds the ground at an offset of a people's lane, nor the rest of a crossing,
/// as somebody on one does not look again.
#[inline]
pub(crate) fn is_off_the_road(
    context: &Context,
    traffic: TrafficView,
    lane: LaneId,
    offset_m: f32,
) -> bool {
    let row = context.city.lane_row(lane);
    let end_m = if row.kind == LaneKind::Crossing { row.length_m } else { offset_m };
    let ground = offset_m - STRIDE_M..end_m + STRIDE_M;
    context.city.overlaps(lane).all(|overlap| {
        let is_over = |holder: Holder| {
            let buses = usize::from(holder.drive.is_bus());
            overlap.stretches[buses].meets(&ground)
                && context
                    .city
                    .stretches(overlap.lane, lane, buses)
                    .any(|stretch| stretch.meets(&holder.held()))
        };
        !overlap.stretches[2].meets(&ground)
            || !holders(context, traffic, overlap.lane, context.clock.now()).any(is_over)
    })
}

/// The rows of the people on a lane.
#[inline]
pub(crate) fn walkers<'a>(
    context: &Context,
    traffic: TrafficView<'a>,
    lane: LaneId,
) -> impl Iterator<Item = usize> + use<'a> {
    let is_walked = traffic.junctions.footing(&context.city, lane).is_walked != 0;
    let first = if is_walked { traffic.streets.queue(&context.city, lane).head } else { 0 };
    let people = traffic.stubs.table(Kind::Person);
    traffic.stubs.rows_from(Kind::Person, first).inspect(|&row| course::fetch_position(people, row))
}
