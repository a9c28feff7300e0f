//! The host's own calls on components and entities. A change of structure is checked at once, and takes
//! effect at the next sync point.

use throng::foreign::Foreign;

use super::types::with_terms;
use super::world::{WORLDS, ask};
use crate::boundary::failure::{Failure, Outcome, guard};
use crate::boundary::params::{In, Items, Out};
use crate::mirror::all::*;
use crate::mirror::{Space, ToC, ToRust};

/// The answer to the last query.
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
        // The lists may have moved as they grew.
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

/// Lets entities have a component, and stubs of these kinds. A world has room for 112 components, of up
/// to 4,096 bytes each.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_register(world: WorldId, of: Type, kinds: KindSet) -> Status {
    guard(|| {
        edit(world, |mut world, space| {
            Ok(world.register(of.find()?, kinds.native(space)?).map(drop)?)
        })
    })
}

/// Has every stub of these kinds that is made from now on start with a component, which it registers.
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

/// Sets a resource: a value that the world has one of.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_set_resource(world: WorldId, value: In<Value>) -> Status {
    guard(|| edit(world, |mut world, _| Ok(world.set_resource(value.get("value")?.raw(0)?)?)))
}

/// Points to a resource, which may be changed in place until the next step.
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

/// Makes `count` entities, or none if they do not all fit, and lends their handles. Each value is an
/// array of `count`. They are pending until the next sync point.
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

/// Makes `count` entities with the components and phases that an entity or a stub has now, and lends
/// their handles.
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

/// Destroys an entity, or asks a stub to leave.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_destroy_entity(world: WorldId, target: Handle) -> Status {
    guard(|| edit(world, |world, _| Ok(world.0.destroy(target.into())?)))
}

/// Gives a stub or entity a component, or a new value of it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_add(world: WorldId, target: Handle, value: In<Value>) -> Status {
    guard(|| edit(world, |mut world, _| Ok(world.add(target.into(), value.get("value")?.raw(0)?)?)))
}

/// Takes a component away, if it has it.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_remove(world: WorldId, target: Handle, of: Type) -> Status {
    guard(|| edit(world, |mut world, _| Ok(world.remove(target.into(), of.find()?)?)))
}

/// Points to a component of a stub or entity, which may be changed in place until the next call that
/// changes the world.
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

/// Sends a message, which enters the queue of each system that its target matches.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_send(world: WorldId, target: Handle, message: In<Value>) -> Status {
    guard(|| {
        edit(world, |mut world, _| Ok(world.send(target.into(), message.get("message")?.raw(0)?)?))
    })
}

/// Puts a sync point after the systems that a host phase has so far. Every such phase ends with one.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_add_sync_point(world: WorldId, phase: Phase) -> Status {
    guard(|| edit(world, |world, space| Ok(world.0.add_sync_point(phase.native(space)?)?)))
}

/// Makes a sync point now, and tells how many of the changes that waited were refused.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_sync(world: WorldId, refused: Out<u64>) -> Status {
    guard(|| edit(world, |world, _| refused.open("refused")?.put(world.0.sync()?.len() as u64)))
}

/// Gives the host phases that a stub or entity takes part in.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_phases(
    world: WorldId,
    target: Handle,
    phases: Out<Phases>,
) -> Found {
    guard(|| {
        ask(world, |world, space| {
            phases.give(
                "phases",
                &world.phases(target.into()).ok_or(Failure::not_found("target"))?,
                space,
            )
        })
    })
}

/// Tells whether a handle names a stub or an entity, pending and leaving ones included.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_contains(
    world: WorldId,
    handle: Handle,
    is_there: Out<Bool>,
) -> Status {
    guard(|| {
        ask(world, |world, space| is_there.give("is_there", &world.contains(handle.into()), space))
    })
}

/// Tells whether it names one that has yet to join, and so matches no query.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_is_pending(
    world: WorldId,
    handle: Handle,
    is_pending: Out<Bool>,
) -> Status {
    guard(|| {
        ask(world, |world, space| {
            is_pending.give("is_pending", &world.is_pending(handle.into()), space)
        })
    })
}

/// Lends the stubs and entities that match some terms, until the next query or the next call that
/// changes the world.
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
