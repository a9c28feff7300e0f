//! Demand: the sources of members other than the background crowd.

use throng::persist::Recorder;

use super::world::{WORLDS, query};
use crate::boundary::failure::guard;
use crate::boundary::params::{Out, Room, SizedIn, SizedOut};
use crate::mirror::all::*;
use crate::mirror::{Space, ToRust};

/// Returns the demand as it was set. The result is borrowed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_demand(world: WorldId, demand: SizedOut<Demand>) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            demand.put("demand", held.lent.twin(held.world.demand(), held.axes))
        })
    })
}

/// Replaces the demand, between steps. Members that were removed from the demand or changed are
/// despawned without a pop.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_set_demand(world: WorldId, demand: SizedIn<Demand>) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            held.world.set_demand(demand.native("demand", &held.space())?)?;
            held.record(Recorder::demand_set);
            held.reserve();
            Ok(())
        })
    })
}

/// Lists the community members that are currently spawned.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_members(
    world: WorldId,
    room: Room<Member>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| query(world, |world, space| room.fill((capacity, count), world.members(), space)))
}

/// Lists the scenario points that are in use.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_scenario_users(
    world: WorldId,
    room: Room<ScenarioUser>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        query(world, |world, space| room.fill((capacity, count), world.scenario_users(), space))
    })
}

/// Lists the response units of a level that have been called and not dismissed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_responders(
    world: WorldId,
    level: u8,
    room: Room<Handle>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        query(world, |world, space| room.fill((capacity, count), world.responders(level), space))
    })
}

/// Returns the state of a prop, as of the last step.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_prop(world: WorldId, id: u64, facts: Out<PropFacts>) -> Status {
    guard(|| query(world, |world, space| facts.give("facts", &world.prop(id), space)))
}

/// Returns whether a prop may be converted to a form.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_prop_verdict(
    world: WorldId,
    id: u64,
    to: PropForm,
    verdict: Out<Verdict>,
) -> Status {
    guard(|| {
        query(world, |world, space| {
            verdict.give("verdict", &world.prop(id).verdict(to.native(space)?), space)
        })
    })
}

/// Lists the archetypes that were needed while they were not loaded, the most needed first.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_archetypes_to_load(
    world: WorldId,
    room: Room<u16>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        query(world, |world, space| room.fill((capacity, count), world.archetypes_to_load(), space))
    })
}

/// Returns the stub id of a member of a community's entry. Members are numbered from zero. The id is
/// the same in every world.
#[unsafe(no_mangle)]
pub extern "C" fn throng_member_id(
    community: Name,
    entry: Name,
    member: u16,
    id: Out<StubId>,
) -> Status {
    guard(|| {
        let member = throng::demand::Community::member_id(
            &community.get("community")?,
            &entry.get("entry")?,
            member,
        );
        id.give("id", &member, &Space::native())
    })
}
