//! A client's end of replication.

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

/// Makes a world that has never been stepped show a server's. It must have the server's city, vehicle
/// classes and setting of `buildings`. In every frame: receive the packets that have arrived, step the
/// mirror in place of the world, and send its packet.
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

/// Destroys a mirror. Its world is then of no more use.
#[unsafe(no_mangle)]
pub extern "C" fn throng_mirror_destroy(mirror: MirrorId) -> Status {
    guard(|| MIRRORS.destroy(mirror.0))
}

/// Takes a component of stubs from the server, by its name. Call it before the first step.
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

/// Takes a packet from the server. One that is late or doubled is no error.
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

/// Steps its world to the server's time, a little late. The input has exactly one observer, and the
/// real time since the last step.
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

/// Lends what the last step has for the server, until the next. Not every step has something.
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

/// Tells how it stands with its server.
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

/// Fails if the server has refused it, and so gives the cause as its message.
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

/// Lists what it owns or has asked for. A claim that is refused or lost is listed for one frame.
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

/// Gives its figures.
#[unsafe(no_mangle)]
pub extern "C" fn throng_mirror_stats(mirror: MirrorId, stats: Out<MirrorStats>) -> Status {
    guard(|| {
        MIRRORS
            .read(mirror.0, |client| stats.give("stats", &client.mirror.stats(), &Space::native()))
    })
}

/// Empties its world in the next step, and joins afresh: after the transport has reconnected, say.
#[unsafe(no_mangle)]
pub extern "C" fn throng_mirror_rejoin(mirror: MirrorId) -> Status {
    guard(|| {
        MIRRORS.write(mirror.0, |client| {
            client.mirror.rejoin();
            Ok(())
        })
    })
}
