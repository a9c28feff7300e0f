//! Stepping, and reading a frame.

use throng::InstancesMut;

use super::world::{Held, WORLDS, query};
use crate::boundary::failure::{self, BadArgument, Failure, Outcome, guard};
use crate::boundary::params::{In, Out, Place, Room, SizedIn, check_list};
use crate::mirror::all::*;
use crate::mirror::{Space, ToC, ToRust};

impl Held {
    pub(super) fn stage(&mut self, input: &SizedIn<Input>) -> Outcome {
        if self.published.is_stepping {
            return Err(Failure::new(
                failure::Status::OutOfTurn,
                "begin",
                "was called while a step is already running",
            ));
        }
        self.staged.take(&input.get("input")?, &self.world.config().limits, &Space::new(self.axes))
    }

    fn begin(&mut self, input: &SizedIn<Input>) -> Outcome {
        self.stage(input)?;
        self.world.begin(&self.staged.input())?;
        self.published.accept(&mut self.staged);
        Ok(())
    }

    fn end(&mut self, frame: Place<Frame>) -> Outcome {
        self.world.end()?;
        self.publish(frame)
    }

    /// Records a finished step, updates the inspector, and writes the frame.
    pub(super) fn publish(&mut self, frame: Place<Frame>) -> Outcome {
        self.published.is_stepping = false;
        if let Some(recorder) = &mut self.recorder {
            recorder.stepped(&self.world, &self.staged.input());
        }
        if let Some(inspector) = &mut self.inspector {
            match &mut self.recorder {
                Some(recorder) => inspector.serve_recorded(&mut self.world, recorder),
                None => inspector.serve(&mut self.world),
            }
            // The inspector's page may have raised a budget.
            self.reserve();
        }
        frame.put(self.published.frame(&self.world, &Space::new(self.axes)))
    }
}

fn columns(buffers: &InstanceBuffers, needed: usize) -> Outcome<InstancesMut<'_>> {
    if buffers.capacity < needed as u64 {
        return Err(Failure::new(failure::Status::Full, "buffers.capacity", "is too small"));
    }
    let mut columns = InstancesMut::default();
    macro_rules! borrow {
        ($($name:ident)*) => {$(
            let start = buffers.$name.0;
            if !start.is_null() && check_list(start, needed as u64).map_err(|it: BadArgument| it.within("buffers"))? > 0 {
                // SAFETY: the host guarantees `capacity` writable items that do not overlap the other
                // buffers.
                columns.$name = unsafe { std::slice::from_raw_parts_mut(start, needed) };
            }
        )*};
    }
    borrow!(slot x y z previous_x previous_y previous_z heading previous_heading look alpha phase speed activity class archetype);
    Ok(columns)
}

/// Advances a world by one frame. A rejected command does not fail the step: its reply has the error
/// status.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_step(
    world: WorldId,
    input: SizedIn<Input>,
    frame: Out<Frame>,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            let place = frame.open("frame")?;
            held.begin(&input)?;
            held.end(place)
        })
    })
}

/// Returns the last step's frame again.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_frame(world: WorldId, frame: Out<Frame>) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            frame.open("frame")?.put(held.published.frame(&held.world, &Space::new(held.axes)))
        })
    })
}

/// Applies one command between steps, so that its reply is available immediately.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_submit(
    world: WorldId,
    command: In<Command>,
    reply: Out<Reply>,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            let (place, space) = (reply.open("reply")?, held.space());
            let command = command.native("command", &space)?;
            let reply = held.world.submit(command)?;
            held.record(|recorder, _| recorder.submitted(command));
            place.put(ToC::of(&Ok(reply), &space))
        })
    })
}

/// Returns the status of the last step's command with this index. If the command failed, this call sets
/// the error message to the reason.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_check_reply(world: WorldId, index: u32) -> Status {
    guard(|| {
        WORLDS.read(world.0, |held| {
            held.published
                .reply(&held.world, index as usize)
                .ok_or(Failure::not_found("index"))?
                .map(drop)
        })
    })
}

/// Fails with the status and message of a system's change or command that was rejected in the last step
/// or sync point. The first 256 rejections are kept.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_check_refusal(world: WorldId, index: u32) -> Status {
    guard(|| {
        query(world, |world, _| {
            Err(world
                .frame()
                .refusals()
                .get(index as usize)
                .map_or(Failure::not_found("index"), |&it| it.into()))
        })
    })
}

/// Begins a step and applies its commands. Use it to run your own work between phases.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_begin(world: WorldId, input: SizedIn<Input>) -> Status {
    guard(|| WORLDS.write(world.0, |held| held.begin(&input)))
}

/// Runs the phases of the current step, up to and including `last`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_run_through(world: WorldId, last: Phase) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| Ok(held.world.run_through(last.native(&held.space())?)?))
    })
}

/// Returns the pass, system or sync point that the current step will run next.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_next_system(world: WorldId, next: Out<Scheduled>) -> Found {
    guard(|| {
        query(world, |world, space| {
            next.give("next", &world.next_system().ok_or(Failure::not_found("next"))?, space)
        })
    })
}

/// Runs the next pass, system or sync point of the current step, and returns which it was. Finds
/// nothing when only the end of the step remains.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_run_system(world: WorldId, ran: Out<Scheduled>) -> Found {
    guard(|| {
        WORLDS.write(world.0, |held| {
            let place = ran.open("ran")?;
            let ran = held.world.run_system()?.ok_or(Failure::not_found("ran"))?;
            place.put(ToC::of(&ran, &held.space()))
        })
    })
}

/// Runs the rest of the current step, and returns its frame.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_end(world: WorldId, frame: Out<Frame>) -> Status {
    guard(|| WORLDS.write(world.0, |held| held.end(frame.open("frame")?)))
}

/// Lists every pass, system and sync point, in order.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_schedule(
    world: WorldId,
    room: Room<Scheduled>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| query(world, |world, space| room.fill((capacity, count), world.schedule(), space)))
}

/// Returns the schedule and its dependencies as Graphviz source. The result is borrowed.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_schedule_graphviz(world: WorldId, text: Out<Text>) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            text.open("text")?.put(held.lent.twin(&held.world.schedule_graphviz(), held.axes))
        })
    })
}

/// Returns the number of dots that `throng_world_write_dots` would write.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_dot_count(world: WorldId, kind: Kind, count: Out<u64>) -> Status {
    guard(|| {
        query(world, |world, space| {
            count.give("count", &world.frame().dot_count(kind.native(space)?), space)
        })
    })
}

/// Writes the dots in view into the host's own buffers, so that the host can draw them during the next
/// step.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_write_dots(
    world: WorldId,
    kind: Kind,
    buffers: In<InstanceBuffers>,
    count: Out<u64>,
) -> Status {
    guard(|| {
        query(world, |world, space| {
            let (place, kind, frame) = (count.open("count")?, kind.native(space)?, world.frame());
            place.put(
                frame.write_dots(kind, columns(buffers.get("buffers")?, frame.dot_count(kind))?)?
                    as u64,
            )
        })
    })
}

/// Writes the stubs into the host's own buffers, so that the host can draw them during the next step.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_write_stubs(
    world: WorldId,
    kind: Kind,
    buffers: In<InstanceBuffers>,
    count: Out<u64>,
) -> Status {
    guard(|| {
        query(world, |world, space| {
            let (place, kind, frame) = (count.open("count")?, kind.native(space)?, world.frame());
            place.put(
                frame
                    .write_stubs(kind, columns(buffers.get("buffers")?, frame.stubs(kind).len())?)?
                    as u64,
            )
        })
    })
}
