//! Calls on components and entities, made outside systems. A structural change is checked immediately,
//! and takes effect at the next sync point.

use throng::foreign::Foreign;

use super::types::with_terms;
use super::world::{WORLDS, query};
use crate::boundary::failure::{Failure, Outcome, guard};
use crate::boundary::params::{In, Items, Out};
use crate::mirror::all::*;
use crate::mirror::{Space, ToC, ToRust};

/// The result of the last query.
#[derive(Default)]
pub(crate) struct Matches {
    rows: Vec<Rows>,
    handles: Vec<Handle>,
    columns: Vec<Untyped>,
}

impl Matches {
    fn find(&mut self, mut world: Foreign, terms: &[throng::foreign::Term]) -> Outcome<List<Rows>> {
        let Self { rows, handles, columns } = self;
        rows.clear();
        handles.clear();
        columns.clear();
        world.query(terms, |batch| {
            let start = handles.len();
            handles.extend((0..).map_while(|row| batch.handle(row)).map(|it| Handle(it.to_bits())));
            columns.extend(batch.pointers().map(|column| Pointer(column.cast())));
            rows.push(Rows { handles: List::lend(&handles[start..]), columns: List::lend(&[]) });
        })?;
        // The vectors may have been reallocated as they grew, so set the pointers now.
        let mut start = 0;
        for (index, rows) in rows.iter_mut().enumerate() {
            let end = start + rows.handles.count as usize;
            rows.handles = List::lend(&handles[std::mem::replace(&mut start, end)..end]);
            rows.columns = List::lend(&columns[index * terms.len()..][..terms.len()]);
        }
        Ok(List::lend(rows))
    }
}

fn edit(world: WorldId, body: impl FnOnce(Foreign, &Space) -> Outcome) -> Outcome {
    WORLDS.write(world.0, |held| body(Foreign(&mut held.world), &Space::native()))
}

/// Registers a component for entities, and for stubs of the given kinds. A world can have 112
/// components, of up to 4,096 bytes each.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_register(world: WorldId, of: Type, kinds: KindSet) -> Status {
    guard(|| {
        edit(world, |mut world, space| {
            Ok(world.register(of.find()?, kinds.native(space)?).map(drop)?)
        })
    })
}

/// Registers a component, and gives this value of it to every new stub of the given kinds.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_give_new_stubs(
    world: WorldId,
    kinds: KindSet,
    value: In<Value>,
) -> Status {
    guard(|| {
        edit(world, |mut world, space| {
            Ok(world.give_new_stubs(kinds.native(space)?, value.get("value")?.raw(0)?)?)
        })
    })
}

/// Sets a resource: a value of which the world has a single instance.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_set_resource(world: WorldId, value: In<Value>) -> Status {
    guard(|| edit(world, |mut world, _| Ok(world.set_resource(value.get("value")?.raw(0)?)?)))
}

/// Returns a pointer to a resource, which you may modify in place until the next step.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_resource(world: WorldId, of: Type, value: Out<Untyped>) -> Found {
    guard(|| {
        edit(world, |world, _| {
            value
                .open("value")?
                .put(Pointer(world.resource(of.find()?).ok_or(Failure::not_found("type"))?.cast()))
        })
    })
}

/// Creates `count` entities, or none if they do not all fit, and returns their handles as a borrowed
/// list. Each value is an array of `count` items. The entities are pending until the next sync point.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_spawn(
    world: WorldId,
    values: Items<Value>,
    value_count: usize,
    count: u32,
    phases: Phases,
    handles: Out<List<Handle>>,
) -> Status {
    guard(|| {
        edit(world, |world, space| {
            let (place, values) = (handles.open("handles")?, values.get("values", value_count)?);
            let types = values.iter().map(|value| value.of.find()).collect::<Outcome<Vec<_>>>()?;
            if count > world.0.config().limits.entities {
                return Err(Failure::new(
                    crate::boundary::failure::Status::Full,
                    "count",
                    "is more than limits.entities",
                ));
            }
            let all = || {
                (0..count as usize).flat_map(|row| values.iter().map(move |value| value.raw(row)))
            };
            all().try_for_each(|value| value.map(drop))?;
            let created = world
                .spawn_batch((phases.native(space)?, &types, count as usize), all().flatten())?;
            place.put(ToC::of(&created, space))
        })
    })
}

/// Creates `count` entities with the current components and phases of an entity or stub, and returns
/// their handles as a borrowed list.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_clone_entity(
    world: WorldId,
    original: Handle,
    count: u32,
    handles: Out<List<Handle>>,
) -> Status {
    guard(|| {
        edit(world, |world, space| {
            handles
                .open("handles")?
                .put(ToC::of(&world.0.clone_entity(original.into(), count as usize)?, space))
        })
    })
}

/// Destroys an entity, or requests that a stub be despawned.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_destroy_entity(world: WorldId, target: Handle) -> Status {
    guard(|| edit(world, |world, _| Ok(world.0.destroy(target.into())?)))
}

/// Adds a component to a stub or entity, or replaces its value.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_add(world: WorldId, target: Handle, value: In<Value>) -> Status {
    guard(|| edit(world, |mut world, _| Ok(world.add(target.into(), value.get("value")?.raw(0)?)?)))
}

/// Removes a component from a stub or entity, if it has that component.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_remove(world: WorldId, target: Handle, of: Type) -> Status {
    guard(|| edit(world, |mut world, _| Ok(world.remove(target.into(), of.find()?)?)))
}

/// Returns a pointer to a component of a stub or entity. You may modify the component in place until
/// the next call that changes the world.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_get(
    world: WorldId,
    target: Handle,
    of: Type,
    value: Out<Untyped>,
) -> Found {
    guard(|| {
        edit(world, |world, _| {
            let found =
                world.get(target.into(), of.find()?)?.ok_or(Failure::not_found("target"))?;
            value.open("value")?.put(Pointer(found.cast()))
        })
    })
}

/// Sets the host phases that a stub or entity takes part in.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_set_phases(
    world: WorldId,
    target: Handle,
    phases: Phases,
) -> Status {
    guard(|| {
        edit(world, |world, space| Ok(world.0.set_phases(target.into(), phases.native(space)?)?))
    })
}

/// Sends a message. It is queued for each system that matches its target.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_send(world: WorldId, target: Handle, message: In<Value>) -> Status {
    guard(|| {
        edit(world, |mut world, _| Ok(world.send(target.into(), message.get("message")?.raw(0)?)?))
    })
}

/// Adds a sync point after the systems added to a host phase so far. Every host phase also ends with
/// one.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_add_sync_point(world: WorldId, phase: Phase) -> Status {
    guard(|| edit(world, |world, space| Ok(world.0.add_sync_point(phase.native(space)?)?)))
}

/// Runs a sync point now, and returns the number of queued changes that were rejected.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_sync(world: WorldId, refused: Out<u64>) -> Status {
    guard(|| edit(world, |world, _| refused.open("refused")?.put(world.0.sync()?.len() as u64)))
}

/// Returns the host phases that a stub or entity takes part in.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_phases(
    world: WorldId,
    target: Handle,
    phases: Out<Phases>,
) -> Found {
    guard(|| {
        query(world, |world, space| {
            phases.give(
                "phases",
                &world.phases(target.into()).ok_or(Failure::not_found("target"))?,
                space,
            )
        })
    })
}

/// Returns whether a handle refers to a stub or entity, including one that is pending or being
/// despawned.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_contains(
    world: WorldId,
    handle: Handle,
    is_there: Out<Bool>,
) -> Status {
    guard(|| {
        query(world, |world, space| {
            is_there.give("is_there", &world.contains(handle.into()), space)
        })
    })
}

/// Returns whether a stub or entity is pending: it has not joined the world yet, and matches no query.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_is_pending(
    world: WorldId,
    handle: Handle,
    is_pending: Out<Bool>,
) -> Status {
    guard(|| {
        query(world, |world, space| {
            is_pending.give("is_pending", &world.is_pending(handle.into()), space)
        })
    })
}

/// Returns the stubs and entities that match the terms. The result is borrowed, and valid until the
/// next query or the next call that changes the world.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_query(
    world: WorldId,
    terms: Items<Term>,
    term_count: usize,
    matches: Out<List<Rows>>,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            let place = matches.open("matches")?;
            with_terms(&terms, term_count, |terms| {
                place.put(held.matches.find(Foreign(&mut held.world), terms)?)
            })
        })
    })
}
