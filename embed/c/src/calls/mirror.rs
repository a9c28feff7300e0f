//! The client side of replication.

use throng_net::{Mirror, NetError};

use super::world::WORLDS;
use crate::boundary::failure::{Failure, guard};
use crate::boundary::objects::Objects;
use crate::boundary::params::{Items, Out, Room, SizedIn};
use crate::mirror::Space;
use crate::mirror::all::*;

struct Client {
    mirror: Mirror,
    world: WorldId,
}

static MIRRORS: Objects<Client> = Objects::new("mirror");

/// Creates a mirror, which makes a world show the server's world. The world must never have been
/// stepped, and must have the server's city, vehicle classes and `buildings` setting. In every frame:
/// receive the packets that have arrived, step the mirror instead of the world, and send the mirror's
/// packet.
#[unsafe(no_mangle)]
pub extern "C" fn throng_mirror_create(
    world: WorldId,
    settings: SizedIn<MirrorSettings>,
    mirror: Out<MirrorId>,
) -> Status {
    guard(|| {
        let (place, settings) =
            (mirror.open("mirror")?, settings.native("settings", &Space::native())?);
        let mirror = WORLDS.write(world.0, |held| {
            held.check_is_idle()?;
            Ok(Mirror::new(&mut held.world, settings)?)
        })?;
        place.put(MirrorId(MIRRORS.add(Client { mirror, world })))
    })
}

/// Destroys a mirror. Its world cannot be used afterwards.
#[unsafe(no_mangle)]
pub extern "C" fn throng_mirror_destroy(mirror: MirrorId) -> Status {
    guard(|| MIRRORS.destroy(mirror.0))
}

/// Declares a stub component, by name, to be received from the server. Call it before the first step.
#[unsafe(no_mangle)]
pub extern "C" fn throng_mirror_declare(mirror: MirrorId, component: Name) -> Status {
    guard(|| {
        MIRRORS.write(mirror.0, |client| {
            WORLDS.read(client.world.0, |held| {
                Ok(client.mirror.declare(&held.world, &component.get("component")?)?)
            })
        })
    })
}

/// Processes a packet from the server. A late or duplicate packet is not an error.
#[unsafe(no_mangle)]
pub extern "C" fn throng_mirror_receive(
    mirror: MirrorId,
    bytes: Items<u8>,
    byte_count: usize,
) -> Status {
    guard(|| {
        MIRRORS
            .write(mirror.0, |client| Ok(client.mirror.receive(bytes.get("bytes", byte_count)?)?))
    })
}

/// Steps the mirror's world to slightly behind the server's time. The input must have exactly one
/// observer, and the real time since the last step.
#[unsafe(no_mangle)]
pub extern "C" fn throng_mirror_step(
    mirror: MirrorId,
    input: SizedIn<Input>,
    frame: Out<Frame>,
) -> Status {
    guard(|| {
        MIRRORS.write(mirror.0, |client| {
            WORLDS.write(client.world.0, |held| {
                let place = frame.open("frame")?;
                held.stage(&input)?;
                client.mirror.step(&mut held.world, &held.staged.input())?;
                held.published.accept(&mut held.staged);
                held.publish(place)
            })
        })
    })
}

/// Returns the last step's packet for the server. Not every step has one. The result is borrowed, and
/// valid until the next step.
#[unsafe(no_mangle)]
pub extern "C" fn throng_mirror_packet(mirror: MirrorId, bytes: Out<List<u8>>) -> Found {
    guard(|| {
        MIRRORS.read(mirror.0, |client| {
            bytes
                .open("bytes")?
                .put(List::lend(client.mirror.packet().ok_or(Failure::not_found("packet"))?))
        })
    })
}

/// Returns the state of the connection to the server.
#[unsafe(no_mangle)]
pub extern "C" fn throng_mirror_connection(
    mirror: MirrorId,
    connection: Out<Connection>,
) -> Status {
    guard(|| {
        MIRRORS.read(mirror.0, |client| {
            connection.give("connection", &client.mirror.connection(), &Space::native())
        })
    })
}

/// Fails if the server has rejected this mirror. The error message gives the reason.
#[unsafe(no_mangle)]
pub extern "C" fn throng_mirror_check(mirror: MirrorId) -> Status {
    guard(|| {
        MIRRORS.read(mirror.0, |client| {
            client
                .mirror
                .mismatch()
                .map_or(Ok(()), |mismatch| Err(NetError::Mismatch(mismatch).into()))
        })
    })
}

/// Lists the stubs that the client owns or has requested. A rejected or lost claim is listed for one
/// frame.
#[unsafe(no_mangle)]
pub extern "C" fn throng_mirror_claims(
    mirror: MirrorId,
    room: Room<Claim>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        MIRRORS.read(mirror.0, |client| {
            room.fill((capacity, count), client.mirror.claims().iter().copied(), &Space::native())
        })
    })
}

/// Returns the mirror's statistics.
#[unsafe(no_mangle)]
pub extern "C" fn throng_mirror_stats(mirror: MirrorId, stats: Out<MirrorStats>) -> Status {
    guard(|| {
        MIRRORS
            .read(mirror.0, |client| stats.give("stats", &client.mirror.stats(), &Space::native()))
    })
}

/// Empties the mirror's world in the next step, and joins the server again. Call it after the transport
/// has reconnected, for example.
#[unsafe(no_mangle)]
pub extern "C" fn throng_mirror_rejoin(mirror: MirrorId) -> Status {
    guard(|| {
        MIRRORS.write(mirror.0, |client| {
            client.mirror.rejoin();
            Ok(())
        })
    })
}
