//! The server side of replication.

use throng_net::Replicator;

use super::world::WORLDS;
use crate::boundary::failure::{Failure, guard};
use crate::boundary::objects::Objects;
use crate::boundary::params::{In, Items, Out, Room, SizedIn};
use crate::mirror::all::*;
use crate::mirror::{Space, ToC};

struct Server {
    replicator: Replicator,
    world: WorldId,
    axes: throng::Axes,
}

static REPLICATORS: Objects<Server> = Objects::new("replicator");

impl From<ClientId> for throng_net::ClientId {
    fn from(client: ClientId) -> Self {
        Self(client.0)
    }
}

/// Creates a replicator for a world. Set the world's demand first. In every frame: receive the packets
/// that have arrived, call apply, step the world with the replicator's observers, call replicate, and
/// send each client's packets.
#[unsafe(no_mangle)]
pub extern "C" fn throng_replicator_create(
    world: WorldId,
    settings: SizedIn<ServerSettings>,
    replicator: Out<ReplicatorId>,
) -> Status {
    guard(|| {
        let (place, settings) =
            (replicator.open("replicator")?, settings.native("settings", &Space::native())?);
        let server = WORLDS.read(world.0, |held| {
            Ok(Server {
                replicator: Replicator::new(&held.world, settings)?,
                world,
                axes: held.axes,
            })
        })?;
        place.put(ReplicatorId(REPLICATORS.add(server)))
    })
}

/// Destroys a replicator. Stubs that its clients own stay under the host's control.
#[unsafe(no_mangle)]
pub extern "C" fn throng_replicator_destroy(replicator: ReplicatorId) -> Status {
    guard(|| REPLICATORS.destroy(replicator.0))
}

/// Declares a stub component, by name, to be replicated. Every mirror must declare the same components
/// in the same order. Call it before any client connects.
#[unsafe(no_mangle)]
pub extern "C" fn throng_replicator_declare(replicator: ReplicatorId, component: Name) -> Status {
    guard(|| {
        REPLICATORS.write(replicator.0, |server| {
            WORLDS.read(server.world.0, |held| {
                Ok(server.replicator.declare(&held.world, &component.get("component")?)?)
            })
        })
    })
}

/// Allocates memory for a client that the transport has accepted. The client joins with its first
/// packet.
#[unsafe(no_mangle)]
pub extern "C" fn throng_replicator_connect(
    replicator: ReplicatorId,
    rules: SizedIn<Rules>,
    client: Out<ClientId>,
) -> Status {
    guard(|| {
        REPLICATORS.write(replicator.0, |server| {
            let (place, rules) = (client.open("client")?, rules.native("rules", &Space::native())?);
            place.put(ClientId(server.replicator.connect(rules)?.0))
        })
    })
}

/// Removes a client. The stubs that it owns return to the world at the next apply call.
#[unsafe(no_mangle)]
pub extern "C" fn throng_replicator_disconnect(
    replicator: ReplicatorId,
    client: ClientId,
) -> Status {
    guard(|| {
        REPLICATORS.write(replicator.0, |server| Ok(server.replicator.disconnect(client.into())?))
    })
}

/// Changes a client's rules, except for its stub capacity.
#[unsafe(no_mangle)]
pub extern "C" fn throng_replicator_set_rules(
    replicator: ReplicatorId,
    client: ClientId,
    rules: SizedIn<Rules>,
) -> Status {
    guard(|| {
        REPLICATORS.write(replicator.0, |server| {
            Ok(server
                .replicator
                .set_rules(client.into(), rules.native("rules", &Space::native())?)?)
        })
    })
}

/// Sets a client's position, for example when the game spawns the player. The client's camera is then
/// trusted only near that position.
#[unsafe(no_mangle)]
pub extern "C" fn throng_replicator_place(
    replicator: ReplicatorId,
    client: ClientId,
    position: In<Point>,
) -> Status {
    guard(|| {
        REPLICATORS.write(replicator.0, |server| {
            Ok(server
                .replicator
                .place(client.into(), position.native("position", &Space::new(server.axes))?)?)
        })
    })
}

/// Processes a packet from a client. A rejected packet is counted in the client's statistics.
#[unsafe(no_mangle)]
pub extern "C" fn throng_replicator_receive(
    replicator: ReplicatorId,
    client: ClientId,
    bytes: Items<u8>,
    byte_count: usize,
) -> Status {
    guard(|| {
        REPLICATORS.write(replicator.0, |server| {
            Ok(server.replicator.receive(client.into(), bytes.get("bytes", byte_count)?)?)
        })
    })
}

/// Applies the clients' permitted requests, and computes their observers. Call it before each step,
/// with the real time since the last call.
#[unsafe(no_mangle)]
pub extern "C" fn throng_replicator_apply(replicator: ReplicatorId, dt_seconds: f64) -> Status {
    guard(|| {
        REPLICATORS.write(replicator.0, |server| {
            WORLDS.write(server.world.0, |held| {
                server.replicator.apply(&mut held.world, dt_seconds)?;
                held.record(|recorder, _| {
                    server.replicator.commands().iter().for_each(|&it| recorder.submitted(it))
                });
                Ok(())
            })
        })
    })
}

/// Lists one observer for each client that has joined. Include them in the next step's observers.
#[unsafe(no_mangle)]
pub extern "C" fn throng_replicator_observers(
    replicator: ReplicatorId,
    room: Room<Observer>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        REPLICATORS.read(replicator.0, |server| {
            room.fill(
                (capacity, count),
                server.replicator.observers().iter().copied(),
                &Space::new(server.axes),
            )
        })
    })
}

/// Lists the clients' commands that the world accepted in the last apply call.
#[unsafe(no_mangle)]
pub extern "C" fn throng_replicator_commands(
    replicator: ReplicatorId,
    room: Room<Command>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        REPLICATORS.read(replicator.0, |server| {
            room.fill(
                (capacity, count),
                server.replicator.commands().iter().copied(),
                &Space::new(server.axes),
            )
        })
    })
}

/// Writes the packets of the clients that are due an update. Call it after each step.
#[unsafe(no_mangle)]
pub extern "C" fn throng_replicator_replicate(replicator: ReplicatorId) -> Status {
    guard(|| {
        REPLICATORS.write(replicator.0, |server| {
            WORLDS.read(server.world.0, |held| Ok(server.replicator.replicate(&held.world)?))
        })
    })
}

/// Returns one of the packets last written for a client. Increase `index` from zero until nothing is
/// found. The result is borrowed, and valid until the next replicate call or until any client
/// disconnects.
#[unsafe(no_mangle)]
pub extern "C" fn throng_replicator_packet(
    replicator: ReplicatorId,
    client: ClientId,
    index: u32,
    bytes: Out<List<u8>>,
) -> Found {
    guard(|| {
        REPLICATORS.read(replicator.0, |server| {
            let (place, packet) = (
                bytes.open("bytes")?,
                server.replicator.packets_for(client.into())?.nth(index as usize),
            );
            place.put(List::lend(packet.ok_or(Failure::not_found("index"))?))
        })
    })
}

/// Returns a client's statistics.
#[unsafe(no_mangle)]
pub extern "C" fn throng_replicator_stats(
    replicator: ReplicatorId,
    client: ClientId,
    stats: Out<ClientStats>,
) -> Status {
    guard(|| {
        REPLICATORS.read(replicator.0, |server| {
            stats.give("stats", &server.replicator.stats(client.into())?, &Space::native())
        })
    })
}

/// Finds the client that owns a stub.
#[unsafe(no_mangle)]
pub extern "C" fn throng_replicator_owner(
    replicator: ReplicatorId,
    stub: Handle,
    client: Out<ClientId>,
) -> Found {
    guard(|| {
        REPLICATORS.read(replicator.0, |server| {
            let (place, owner) = (client.open("client")?, server.replicator.owner(stub.into()));
            place.put(ToC::of(&owner.ok_or(Failure::not_found("stub"))?, &Space::native()))
        })
    })
}

/// Lists the stubs that a client owns.
#[unsafe(no_mangle)]
pub extern "C" fn throng_replicator_owned(
    replicator: ReplicatorId,
    client: ClientId,
    room: Room<Handle>,
    capacity: usize,
    count: Out<u64>,
) -> Status {
    guard(|| {
        REPLICATORS.read(replicator.0, |server| {
            server.replicator.stats(client.into())?;
            let owned = server.replicator.owned().filter(|it| it.1 == client.into());
            room.fill((capacity, count), owned.map(|it| it.0), &Space::native())
        })
    })
}

/// Takes a stub from the client that owns it, if any. The stub stays where it is, under the host's
/// control.
#[unsafe(no_mangle)]
pub extern "C" fn throng_replicator_revoke(replicator: ReplicatorId, stub: Handle) -> Status {
    guard(|| {
        REPLICATORS.write(replicator.0, |server| {
            server.replicator.revoke(stub.into());
            Ok(())
        })
    })
}
