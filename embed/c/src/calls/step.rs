//! Stepping, and reading a frame.

use throng::InstancesMut;

use super::world::{Held, WORLDS, ask};
use crate::boundary::failure::{self, Failure, Outcome, Wrong, guard};
use crate::boundary::params::{In, Out, Place, Room, SizedIn, check_list};
use crate::mirror::all::*;
use crate::mirror::{Space, ToC, ToRust};

impl Held {
    pub(super) fn stage(&mut self, input: &SizedIn<Input>) -> Outcome {
        if self.published.is_under_way {
            return Err(Failure::new(
                failure::Status::OutOfTurn,
                "begin",
                "was called out of turn",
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

    /// Follows a step that has ended.
    pub(super) fn publish(&mut self, frame: Place<Frame>) -> Outcome {
        self.published.is_under_way = false;
        if let Some(recorder) = &mut self.recorder {
            recorder.stepped(&self.world, &self.staged.input());
        }
        if let Some(inspector) = &mut self.inspector {
            match &mut self.recorder {
                Some(recorder) => inspector.serve_recorded(&mut self.world, recorder),
                None => inspector.serve(&mut self.world),
            }
            // A page may have raised a budget.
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
            if !start.is_null() && check_list(start, needed as u64).map_err(|it: Wrong| it.within("buffers"))? > 0 {
                // SAFETY: the host promised room for so many, apart from the other buffers.
                columns.$name = unsafe { std::slice::from_raw_parts_mut(start, needed) };
            }
        )*};
    }
    borrow!(slot x y z previous_x previous_y previous_z heading previous_heading look alpha phase speed activity class archetype);
    Ok(columns)
}

/// Advances a world by one frame. A command that is refused fails alone, in its reply.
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

/// Gives the last step's frame again.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_frame(world: WorldId, frame: Out<Frame>) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            frame.open("frame")?.put(held.published.frame(&held.world, &Space::new(held.axes)))
        })
    })
}

/// Takes one command between steps, so that its reply can be used at once.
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

/// Fails as the last step's command with this index did, and so gives its message.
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

/// Fails as a change or a command of a system did in the last step or sync. The first 256 are known.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_check_refusal(world: WorldId, index: u32) -> Status {
    guard(|| {
        ask(world, |world, _| {
            Err(world
                .frame()
                .refusals()
                .get(index as usize)
                .map_or(Failure::not_found("index"), |&it| it.into()))
        })
    })
}

/// Starts a step and takes its commands, for a host that does its own work between phases.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_begin(world: WorldId, input: SizedIn<Input>) -> Status {
    guard(|| WORLDS.write(world.0, |held| held.begin(&input)))
}

/// Runs the phases of a begun step up to and including `last`.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_run_through(world: WorldId, last: Phase) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| Ok(held.world.run_through(last.native(&held.space())?)?))
    })
}

/// Tells what a begun step would run next.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_next_system(world: WorldId, next: Out<Scheduled>) -> Found {
    guard(|| {
        ask(world, |world, space| {
            next.give("next", &world.next_system().ok_or(Failure::not_found("next"))?, space)
        })
    })
}

/// Runs one pass, system or sync point of a begun step, and tells which. None is found when only the
/// end is left.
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

/// Runs the rest of a begun step.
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
    guard(|| ask(world, |world, space| room.fill((capacity, count), world.schedule(), space)))
}

/// Lends the schedule and its dependencies, in Graphviz's language.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_schedule_graphviz(world: WorldId, text: Out<Text>) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            text.open("text")?.put(held.lent.twin(&held.world.schedule_graphviz(), held.axes))
        })
    })
}

/// Tells how many dots `throng_world_write_dots` would write.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_dot_count(world: WorldId, kind: Kind, count: Out<u64>) -> Status {
    guard(|| {
        ask(world, |world, space| {
            count.give("count", &world.frame().dot_count(kind.native(space)?), space)
        })
    })
}

/// Writes the dots in view into the host's buffers, which it can draw from during the next step.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_write_dots(
    world: WorldId,
    kind: Kind,
    buffers: In<InstanceBuffers>,
    count: Out<u64>,
) -> Status {
    guard(|| {
        ask(world, |world, space| {
            let (place, kind, frame) = (count.open("count")?, kind.native(space)?, world.frame());
            place.put(
                frame.write_dots(kind, columns(buffers.get("buffers")?, frame.dot_count(kind))?)?
                    as u64,
            )
        })
    })
}

/// The same for stubs.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_write_stubs(
    world: WorldId,
    kind: Kind,
    buffers: In<InstanceBuffers>,
    count: Out<u64>,
) -> Status {
    guard(|| {
        ask(world, |world, space| {
            let (place, kind, frame) = (count.open("count")?, kind.native(space)?, world.frame());
            place.put(
                frame
                    .write_stubs(kind, columns(buffers.get("buffers")?, frame.stubs(kind).len())?)?
                    as u64,
            )
        })
    })
}
