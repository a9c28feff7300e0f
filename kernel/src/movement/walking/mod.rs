//! Pedestrian movement. Pedestrians walk freely within the width of their lanes. The same steering rules apply at
//! every distance from an observer, and only the update rate differs, so there is no visible transition.
//!
//! `update` is the batch pass over a block. It calls the scalar code in `attend` only for the few pedestrians who
//! are at the end of a fragment, have a task, or are near a body or a vehicle.

mod area;
mod attend;
mod barriers;
mod bodies;
mod footing;
mod kerb;
mod leg;
mod obey;
mod party;
mod roadway;
pub(crate) mod search;
mod show;
pub(crate) mod steer;
mod trips;
mod update;
mod vehicles;

use bytemuck::Zeroable;
use glam::{DVec3, Vec2, Vec3, Vec3Swizzles};
use throng_layouts::{Floats, RowBlock, Scalar, Vec2s, prefetch, set_bits};

use super::motion::Due;
use super::motion::proposal::Proposal;
use super::outline::Outline;
use super::place::Placement;
use super::{Lookout, Traffic, recount};
use crate::Kind;
use crate::base::clock::{ROUND_SECONDS, seconds, ticks_between};
use crate::city::{CellId, LaneId};
use crate::state::Context;
use crate::state::junctions::Turn;
use crate::state::stubs::Stubs;
use crate::state::stubs::course::StatusFlags;
use crate::state::stubs::tiles::Slot;
use crate::state::stubs::walker::{Walker, WalkerFlags};
use crate::state::view::Solid;
pub(crate) use bodies::reach_m as body_reach_m;
use leg::Ground;
pub(crate) use leg::room_m;
pub(crate) use obey::SETTLED_M;
pub(crate) use show::{MIN_ACTIVITY_SECONDS, RUNNING_MPS};
pub(super) use trips::plan_trips;

/// Minimum distance from a newly placed pedestrian to any other.
const SPACING_M: f32 = 0.4;
/// Minimum distance from a newly placed pedestrian to a vehicle or a body, now and over this much time.
const BOX_SPACING_M: f32 = 0.3;
const BOX_SECONDS: f32 = 0.5;
/// Maximum distance that a pedestrian walks between two updates.
const STRIDE_M: f32 = 1.2;
/// A steered person that is reported further than this outside its lane has left it.
const DISPLACED_M: f32 = 1.5;
/// The lifetime of a demand to cross. It exceeds the interval between two checks from the kerb.
const DEMAND_SECONDS: f32 = 1.0;

/// Whether a person fits at `placement`.
pub(crate) fn has_room(lookout: &Lookout, placement: &Placement) -> bool {
    let Lookout { context, stubs, .. } = *lookout;
    let point = context.city.cells[placement.cell].origin + placement.point.as_dvec3();
    // Nearby pedestrians keep their velocities until their next updates.
    let comes_near = |(slot, offset): (Slot, Vec3)| {
        let tiles = &stubs.tiles.people;
        let left_seconds = seconds(ticks_between(context.clock.now(), tiles.due[slot.block()]));
        let way = tiles.block(slot.block()).direction(slot.row()) * left_seconds.max(ROUND_SECONDS);
        let share = (-offset.dot(way) / way.length_squared().max(1.0e-6)).clamp(0.0, 1.0);
        (offset + way * share).length() <= SPACING_M
    };
    let covers = |solid: &Solid| {
        let outline = Outline::of(solid, point.xy());
        !outline.is_person()
            && solid.is_level_with(point.z as f32)
            && outline.swept(solid.velocity * BOX_SECONDS).edge().gap_m < BOX_SPACING_M
    };
    !stubs.slots_around(context, Kind::Person, point, SPACING_M + STRIDE_M).any(comes_near)
        && !context.view.bodies.near(placement.cell).any(covers)
        && !lookout.vehicles_around(point, 2.0).any(|(_, solid)| covers(&solid))
}

/// Starts a person who is on no lane walking along a fragment.
pub(crate) fn start(context: &Context, traffic: &mut Traffic, row: usize, placement: &Placement) {
    let (at, city) = (Kind::Person.at(row), &*context.city);
    let position = city.cells[placement.cell].origin + placement.point.as_dvec3();
    traffic.stubs.set_fragment(context, at, placement.fragment);
    let (slot, stubs) = (traffic.stubs.slot(Kind::Person, row), &mut *traffic.stubs);
    let (ground, mut walker) =
        (Ground::of(context, traffic.streets, stubs, slot), Walker::zeroed());
    ground.enter(&mut walker, placement.fragment);
    (walker.facing_x, walker.facing_y) = walker.along().into();
    walker.road_check_seconds = roadway::LINGERING_SECONDS;
    walker.activity_until = context.clock.after(MIN_ACTIVITY_SECONDS);
    let right_m = walker.place((position - ground.tile.origin().extend(0.0)).as_vec3()).y;
    let velocity = walker.along().extend(walker.slope).normalize() * placement.speed_mps;
    let heading = city.track(placement.fragment).heading;
    stubs.set_free_course(at, position, velocity, context.clock.now(), heading);
    stubs.walkers[slot.block()].set(slot.row(), &walker);
    let statuses = &mut stubs.tiles.people.statuses[slot.block()];
    statuses.line[slot.row()] = (right_m / walker.room_m).clamp(-1.0, 1.0);
    statuses.cues[slot.row()] = search::initial_cues(walker.along());
    publish_lanes(context, traffic, slot);
    traffic.stubs.cover(Kind::Person, slot);
    // The pedestrian avoids nothing until its first update, so schedule that update soon.
    let turn = context.clock.next_turn(placement.cell as u32);
    traffic.stubs.tiles.people.advance_timer(slot.block(), turn);
}

/// Takes a person off its lane, if it is on one.
pub(crate) fn leave(context: &Context, traffic: &mut Traffic, row: usize) {
    let slot = traffic.stubs.slot(Kind::Person, row);
    traffic.stubs.walkers[slot.block()].set(slot.row(), &Walker::zeroed());
    publish_lanes(context, traffic, slot);
}

/// Commits a batch of pedestrian updates to the ledgers and the junctions.
pub(super) fn settle(
    context: &Context,
    traffic: &mut Traffic,
    (due, proposals): (&[Due], &[Proposal]),
    migrants: &mut Vec<u32>,
) {
    let now = Turn::now(&context.clock);
    for (due, _) in due.iter().zip(proposals).filter(|(_, proposal)| proposal.moved != 0) {
        prefetch(&traffic.streets.cells[due.cell as usize]);
    }
    for (due, proposal) in due.iter().zip(proposals) {
        for slot in set_bits(proposal.moved.into()).map(|row| Slot::new(due.block as usize, row)) {
            let fragment = traffic.stubs.walkers[slot.block()].fragment[slot.row()];
            recount(context, traffic, (Kind::Person, slot), fragment, migrants);
            publish_lanes(context, traffic, slot);
        }
        for slot in set_bits(proposal.strays.into()).map(|row| Slot::new(due.block as usize, row)) {
            let position = traffic.stubs.position_in(Kind::Person, slot, context.clock.now());
            traffic.junctions.strays.note(
                traffic.stubs.handle_in(Kind::Person, slot),
                position.into(),
                proposal.endangered >> slot.row() & 1 != 0,
                now,
            );
        }
        for wanted in set_bits(proposal.waiting.into()).map(|row| &proposal.wanted[row]) {
            let (city, crossing) = (&context.city, wanted.lanes[0]);
            traffic.junctions.change(city, crossing, now, |used| {
                used.demand.make(wanted.turn, now, DEMAND_SECONDS)
            });
        }
    }
}

/// Copies a pedestrian's lanes to its status, and moves it between the per-lane lists that drivers read.
fn publish_lanes(context: &Context, traffic: &mut Traffic, slot: Slot) {
    let Traffic { stubs, junctions, .. } = traffic;
    let (block, row, now) = (slot.block(), slot.row(), Turn::now(&context.clock));
    let (walkers, tiles) = (&stubs.walkers[block], &mut stubs.tiles.people);
    let (statuses, member) = (&mut tiles.statuses[block], tiles.courses[block].member[row]);
    statuses.next_lane[row] = walkers.next_lane[row];
    let old = std::mem::replace(&mut statuses.lane[row], walkers.lane[row]);
    if old == walkers.lane[row] {
        return;
    }
    if statuses.flags[row] & StatusFlags::LISTED.bits() != 0 {
        junctions.remove_walker(&context.city, old, member, now);
        statuses.flags[row] &= !StatusFlags::LISTED.bits();
    }
    if walkers.flags[row] & WalkerFlags::CROSSED.bits() != 0 {
        junctions.add_walker(&context.city, walkers.lane[row], member, now);
        statuses.flags[row] |= StatusFlags::LISTED.bits();
    }
}

/// Clears the next lane of the pedestrians in `cell` who were heading into `gone`, which is being unloaded.
pub(crate) fn turn_from(context: &Context, traffic: &mut Traffic, cell: usize, gone: CellId) {
    let tiles = &traffic.stubs.tiles.people;
    let slots: Vec<Slot> = tiles.blocks_in(cell).flat_map(|block| tiles.slots_of(block)).collect();
    for slot in slots {
        let mut walker = traffic.stubs.walkers[slot.block()].get(slot.row());
        if walker.next_lane.cell() == gone {
            let ground = Ground::of(context, traffic.streets, traffic.stubs, slot);
            ground.choose(&mut walker, LaneId::NONE);
            traffic.stubs.walkers[slot.block()].set(slot.row(), &walker);
            traffic.stubs.tiles.people.advance_timer(slot.block(), context.clock.now());
            publish_lanes(context, traffic, slot);
        }
    }
}

/// Makes a person who has just joined a lane keep its previous velocity and facing.
pub(crate) fn carry_on(stubs: &mut Stubs, row: usize, facing: Vec2, velocity: Vec3, now: u32) {
    let (at, slot) = (Kind::Person.at(row), stubs.slot(Kind::Person, row));
    stubs.set_free_course(at, stubs.position(at, now), velocity, now, heading_of(facing));
    let walkers = &mut stubs.walkers[slot.block()];
    (walkers.facing_x[slot.row()], walkers.facing_y[slot.row()]) = facing.into();
}

/// Moves a person to the position that the host reports, if that is still near its fragment. Returns whether it did.
pub(crate) fn displace(context: &Context, stubs: &mut Stubs, row: usize, position: DVec3) -> bool {
    let (at, slot, now) =
        (Kind::Person.at(row), stubs.slot(Kind::Person, row), context.clock.now());
    let origin = stubs.tiles.people.headers[slot.block()].id.origin().extend(0.0);
    let walker = stubs.walkers[slot.block()].get(slot.row());
    let is_by_fragment = walker.place((position - origin).as_vec3()).y.abs()
        < walker.room_m + DISPLACED_M
        && position.distance(stubs.position(at, now)) < (2.0 * DISPLACED_M).into();
    if is_by_fragment {
        // The timers are relative to the start of the trajectory, which is about to be reset.
        let since = stubs.tiles.people.courses[slot.block()].since[slot.row()];
        let age_seconds = seconds(ticks_between(since, now));
        let walkers = &mut stubs.walkers[slot.block()];
        walkers.gate_check_seconds[slot.row()] -= age_seconds;
        walkers.road_check_seconds[slot.row()] -= age_seconds;
        stubs.set_free_course(at, position, stubs.velocity(at, now), now, stubs.heading(at, now));
        stubs.wake(at, now);
    }
    is_by_fragment
}

/// The heading of a direction.
#[inline]
pub(crate) fn heading_of(direction: Vec2) -> u16 {
    let (mut heading, turns): ([u16; 1], Floats<Scalar>) =
        ([0], steer::turns(Vec2s::splat(direction)));
    (turns * 65_536.0).round().store(&mut heading, 0);
    heading[0]
}
