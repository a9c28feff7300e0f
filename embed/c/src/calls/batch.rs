//! The host's systems, and the calls that a system can make while it runs.

use throng::foreign::{self, Foreign, MAX_TERMS};

use super::queries::{in_box, nearest};
use super::types::with_terms;
use super::world::WORLDS;
use crate::boundary::failure::{self, BadArgument, Failure, Outcome, guard};
use crate::boundary::names::intern;
use crate::boundary::params::{In, Items, Out, Room, SizedIn, User};
use crate::mirror::all::*;
use crate::mirror::{Space, ToC, ToRust};

/// A system. It may be called on several threads at once, for different rows, and must access only what
/// its terms declare. The world is busy while a system runs, so use the calls on the batch.
pub type System = Option<unsafe extern "C" fn(user: User, batch: *const Batch)>;

/// What a batch's `context` points to.
struct Context<'b, 'a, 'w> {
    batch: &'b mut foreign::Batch<'a, 'w>,
    space: Space,
}

fn call(system: System, user: User, axes: throng::Axes, batch: &mut foreign::Batch) {
    let (mut columns, mut terms) = ([Pointer(std::ptr::null_mut()); MAX_TERMS], 0);
    for (column, pointer) in columns.iter_mut().zip(batch.pointers()) {
        (column.0, terms) = (pointer.cast(), terms + 1);
    }
    let space = Space::new(axes);
    let (count, time) = (batch.rows() as u64, ToC::of(&batch.time(), &space));
    let mut context = Context { batch, space };
    let twin = Batch {
        count,
        columns: List::lend(&columns[..terms]),
        time,
        context: Pointer((&raw mut context).cast()),
    };
    if let Some(system) = system {
        // SAFETY: the host guarantees a function with this signature.
        unsafe { system(user, &twin) };
    }
}

fn inside(batch: &In<Batch>, body: impl FnOnce(&mut foreign::Batch, &Space) -> Outcome) -> Outcome {
    // SAFETY: the host guarantees that this is the batch of a system call running on this thread.
    let context = unsafe { batch.get("batch")?.context.0.cast::<Context>().as_mut() };
    let Context { batch, space } =
        context.ok_or(BadArgument::new("was not passed to a system").within("batch"))?;
    body(batch, space)
}

/// Adds a system at the end of a host phase. A system has up to 32 terms. Register their components and
/// set their resources first.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_add_system(
    world: WorldId,
    options: SizedIn<SystemOptions>,
    terms: Items<Term>,
    term_count: usize,
    system: System,
    user: User,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            let (given, axes) = (options.get("options")?, held.axes);
            system.ok_or(Failure::new(failure::Status::Invalid, "system", "is null"))?;
            let mut options = throng::systems::SystemOptions::default();
            options.name = Some(intern(given.name.get().map_err(|error| error.within("name"))?))
                .filter(|it| !it.is_empty());
            options.queue_bytes = Some(given.queue_bytes).filter(|&bytes| bytes > 0);
            options.is_serial = given.is_serial.0 != 0;
            let (phase, function) =
                (given.phase.native(&held.space())?, move |batch: &mut foreign::Batch| {
                    call(system, user, axes, batch)
                });
            with_terms(&terms, term_count, |terms| {
                Ok(Foreign(&mut held.world).add_system(phase, terms, function, options)?)
            })
        })
    })
}

/// Returns the handle of a row.
#[unsafe(no_mangle)]
pub extern "C" fn throng_batch_handle(batch: In<Batch>, row: u64, handle: Out<Handle>) -> Status {
    guard(|| {
        inside(&batch, |batch, space| {
            let found = usize::try_from(row).ok().and_then(|row| batch.handle(row));
            handle.give(
                "handle",
                &found.ok_or(BadArgument::new("is past the last row").within("row"))?,
                space,
            )
        })
    })
}

/// Returns random bits that depend only on the seed, the system, the frame, the row's handle, the
/// message and `draw`. They do not depend on the order of execution.
#[unsafe(no_mangle)]
pub extern "C" fn throng_batch_random(
    batch: In<Batch>,
    row: u32,
    draw: u32,
    bits: Out<u64>,
) -> Status {
    guard(|| inside(&batch, |batch, _| bits.open("bits")?.put(batch.random(row as usize, draw)?)))
}

/// Returns a pointer to a component of another stub or entity. The system needs a look-up term for the
/// type.
#[unsafe(no_mangle)]
pub extern "C" fn throng_batch_look_up(
    batch: In<Batch>,
    target: Handle,
    of: Type,
    value: Out<Untyped>,
) -> Found {
    guard(|| {
        inside(&batch, |batch, _| {
            let found =
                batch.look_up(of.find()?, target.into())?.ok_or(Failure::not_found("target"))?;
            value.open("value")?.put(Pointer(found.cast()))
        })
    })
}

/// Sends a message. Later systems receive it in this step, and the other systems in the next step.
#[unsafe(no_mangle)]
pub extern "C" fn throng_batch_send(
    batch: In<Batch>,
    target: Handle,
    message: In<Value>,
) -> Status {
    guard(|| {
        inside(&batch, |batch, _| Ok(batch.send(target.into(), message.get("message")?.raw(0)?)?))
    })
}

/// Adds a component to a stub or entity, or replaces its value, at the next sync point.
#[unsafe(no_mangle)]
pub extern "C" fn throng_batch_add(batch: In<Batch>, target: Handle, value: In<Value>) -> Status {
    guard(|| inside(&batch, |batch, _| Ok(batch.add(target.into(), value.get("value")?.raw(0)?)?)))
}

/// Removes a component from a stub or entity at the next sync point.
#[unsafe(no_mangle)]
pub extern "C" fn throng_batch_remove(batch: In<Batch>, target: Handle, of: Type) -> Status {
    guard(|| inside(&batch, |batch, _| Ok(batch.remove(target.into(), of.find()?)?)))
}

/// Creates an entity at the next sync point. Pass one value for each of the system's create terms, in
/// the order of the terms.
#[unsafe(no_mangle)]
pub extern "C" fn throng_batch_create(
    batch: In<Batch>,
    values: Items<Value>,
    value_count: usize,
    phases: Phases,
) -> Status {
    guard(|| {
        inside(&batch, |batch, space| {
            let values = values.get("values", value_count)?;
            let error =
                BadArgument::new("must have one value for each create term").within("values");
            let mut all = [values.first().ok_or(error)?.raw(0)?; MAX_TERMS];
            let raws = all.get_mut(..values.len()).ok_or(error)?;
            for (raw, value) in raws.iter_mut().zip(values) {
                *raw = value.raw(0)?;
            }
            Ok(batch.create(phases.native(space)?, raws)?)
        })
    })
}

/// Destroys an entity, or requests that a stub be despawned, at the next sync point.
#[unsafe(no_mangle)]
pub extern "C" fn throng_batch_destroy_entity(batch: In<Batch>, target: Handle) -> Status {
    guard(|| inside(&batch, |batch, _| Ok(batch.destroy(target.into())?)))
}

/// Clones an entity at the next sync point.
#[unsafe(no_mangle)]
pub extern "C" fn throng_batch_clone_entity(batch: In<Batch>, original: Handle) -> Status {
    guard(|| inside(&batch, |batch, _| Ok(batch.clone_entity(original.into())?)))
}

/// Sets the phases that a stub or entity takes part in, at the next sync point.
#[unsafe(no_mangle)]
pub extern "C" fn throng_batch_set_phases(
    batch: In<Batch>,
    target: Handle,
    phases: Phases,
) -> Status {
    guard(|| {
        inside(&batch, |batch, space| Ok(batch.set_phases(target.into(), phases.native(space)?)?))
    })
}

/// Queues a command. The next step applies it after the commands of its input.
#[unsafe(no_mangle)]
pub extern "C" fn throng_batch_submit(batch: In<Batch>, command: In<Command>) -> Status {
    guard(|| inside(&batch, |batch, space| Ok(batch.submit(command.native("command", space)?)?)))
}

/// The same as `throng_world_stub`, for use in a system.
#[unsafe(no_mangle)]
pub extern "C" fn throng_batch_stub(batch: In<Batch>, handle: Handle, stub: Out<Stub>) -> Found {
    guard(|| {
        inside(&batch, |batch, space| {
            stub.give(
                "stub",
                &batch.world().stub(handle.into()).ok_or(Failure::not_found("handle"))?,
                space,
            )
        })
    })
}

/// The same as `throng_world_stub_by_id`, for use in a system.
#[unsafe(no_mangle)]
pub extern "C" fn throng_batch_stub_by_id(batch: In<Batch>, id: StubId, stub: Out<Stub>) -> Found {
    guard(|| {
        inside(&batch, |batch, space| {
            stub.give(
                "stub",
                &batch.world().stub_by_id(throng::StubId(id.0)).ok_or(Failure::not_found("id"))?,
                space,
            )
        })
    })
}

/// The same as `throng_world_stubs_within`, for use in a system.
#[unsafe(no_mangle)]
pub extern "C" fn throng_batch_stubs_within(
    batch: In<Batch>,
    centre: In<Point>,
    radius_m: f64,
    room: Room<Handle>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        inside(&batch, |batch, space| {
            room.fill(
                (capacity, count),
                batch.world().stubs_within(centre.native("centre", space)?, radius_m),
                space,
            )
        })
    })
}

/// The same as `throng_world_stubs_in_box`, for use in a system.
#[unsafe(no_mangle)]
pub extern "C" fn throng_batch_stubs_in_box(
    batch: In<Batch>,
    low: In<Point>,
    high: In<Point>,
    room: Room<Handle>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        inside(&batch, |batch, space| {
            let [low, high] = in_box(&low, &high, space)?;
            room.fill((capacity, count), batch.world().stubs_in_box(low, high), space)
        })
    })
}

/// The same as `throng_world_nearest_stubs`, for use in a system.
#[unsafe(no_mangle)]
pub extern "C" fn throng_batch_nearest_stubs(
    batch: In<Batch>,
    point: In<Point>,
    room: Room<Neighbour>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        inside(&batch, |batch, space| {
            nearest(batch.world(), &point, (room, capacity, count), space)
        })
    })
}

/// Lists the most recently published events: this step's in the last host phase, and the previous
/// step's in earlier phases.
#[unsafe(no_mangle)]
pub extern "C" fn throng_batch_events(
    batch: In<Batch>,
    room: Room<Event>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        inside(&batch, |batch, space| {
            room.fill((capacity, count), batch.world().frame().events().iter().copied(), space)
        })
    })
}
