//! The inspector, inside the host's process.

use super::world::WORLDS;
use crate::boundary::failure::{self, Failure, guard};
use crate::boundary::params::Out;
use crate::mirror::all::*;

#[cfg(all(feature = "inspector", not(target_family = "wasm")))]
pub(crate) use throng_inspect::Inspector;

/// A build without the inspector has an uninhabited type in its place.
#[cfg(not(all(feature = "inspector", not(target_family = "wasm"))))]
pub(crate) use absent::Inspector;

#[cfg(not(all(feature = "inspector", not(target_family = "wasm"))))]
mod absent {
    pub enum Inspector {}

    impl Inspector {
        pub fn on_port(_: u16) -> Result<Self, &'static str> {
            Err("this library was built without the inspector")
        }

        pub fn address(&self) -> std::net::SocketAddr {
            match *self {}
        }

        pub fn serve(&mut self, _: &mut throng::World) {}

        pub fn serve_recorded(&mut self, _: &mut throng::World, _: &mut throng::persist::Recorder) {
        }
    }
}

/// Starts the inspector, which shows a world to browsers on this machine, and returns the port that it
/// listens on. Port zero picks a free port. The inspector is updated at the end of each step. Changes
/// made from its page are included in the world's recording.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_open_inspector(
    world: WorldId,
    port: u16,
    opened: Out<u16>,
) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| {
            let place = opened.open("opened")?;
            let inspector = Inspector::on_port(port).map_err(|error| {
                let why = format!("cannot open the inspector on port {port}: {error}");
                Failure::with_message(failure::Status::Unsupported, why)
            })?;
            place.put(held.inspector.insert(inspector).address().port())
        })
    })
}

/// Stops the inspector, and frees the world's history.
#[unsafe(no_mangle)]
pub extern "C" fn throng_world_close_inspector(world: WorldId) -> Status {
    guard(|| {
        WORLDS.write(world.0, |held| match held.inspector.take() {
            Some(_) => Ok(held.world.keep_history(0)?),
            None => Ok(()),
        })
    })
}
