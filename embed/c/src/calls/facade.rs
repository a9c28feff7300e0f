//! Facades: thread-safe access to one component of one stub or entity.

use std::ffi::c_void;

use throng::foreign::{Facade, Foreign};

use super::world::WORLDS;
use crate::boundary::failure::{BadArgument, Failure, guard};
use crate::boundary::objects::Objects;
use crate::boundary::params::{In, Out};
use crate::mirror::all::*;

static FACADES: Objects<Facade> = Objects::new("facade");

/// An output pointer to a value of one of the host's types.
#[repr(transparent)]
pub struct Slot(*mut c_void);

/// Creates a facade for one component of a stub or entity. The target need not have the component yet.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_facade(
    world: WorldId,
    target: Handle,
    of: Type,
    facade: Out<FacadeId>,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            facade.open("facade")?.put(FacadeId(
                FACADES.add(Foreign(&mut held.world).facade(target.into(), of.find()?)?),
            ))
        })
    })
}

/// Destroys a facade. A facade may outlive its world.
#[unsafe(no_mangle)]
pub extern "C" fn throng_facade_destroy(facade: FacadeId) -> Status {
    guard(|| FACADES.destroy(facade.0))
}

/// Copies the component's value as of the last sync point. `of` must be the component's type.
#[unsafe(no_mangle)]
pub extern "C" fn throng_facade_read(facade: FacadeId, of: Type, value: Slot) -> Found {
    guard(|| {
        FACADES.read(facade.0, |facade| {
            if value.0.is_null() || of.find()? != facade.of() {
                return Err(BadArgument::new("is null, or not of the facade's type")
                    .within("value")
                    .into());
            }
            // SAFETY: the host guarantees that the pointer is writable for a value of that type.
            unsafe { facade.read(value.0.cast()) }.then_some(()).ok_or(Failure::not_found("facade"))
        })
    })
}

/// Sets the component at the next sync point.
#[unsafe(no_mangle)]
pub extern "C" fn throng_facade_write(facade: FacadeId, value: In<Value>) -> Status {
    guard(|| FACADES.read(facade.0, |facade| Ok(facade.write(value.get("value")?.raw(0)?)?)))
}

/// Sends a message to the facade's stub or entity at the next sync point.
#[unsafe(no_mangle)]
pub extern "C" fn throng_facade_call(facade: FacadeId, message: In<Value>) -> Status {
    guard(|| FACADES.read(facade.0, |facade| Ok(facade.call(message.get("message")?.raw(0)?)?)))
}
