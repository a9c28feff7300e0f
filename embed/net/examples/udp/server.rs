//! The dedicated server.

use std::collections::BTreeMap;
use std::io::Write;
use std::net::UdpSocket;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use renet::{ConnectionConfig, DefaultChannel, RenetServer, ServerEvent};
use renet_netcode::{ConnectToken, NetcodeServerTransport, ServerAuthentication, ServerConfig};
use throng::Input;
use throng_net::{Replicator, Rules, ServerSettings};

use crate::{Outcome, make_world, next_frame, token_path};

/// The game's protocol id, which keeps other games' clients out.
const GAME: u64 = 1;
const TOKEN_SECONDS: u64 = 300;
const TIMEOUT_SECONDS: i32 = 15;

pub fn serve(tokens: &Path, clients: u32) -> Outcome {
    let (mut world, _) = make_world()?;
    let (mut settings, mut rules) = (ServerSettings::default(), Rules::default());
    // These players claim cars from far away.
    (settings.clients, rules.reach_m) = (clients, 200.0);
    let mut replicator = Replicator::new(&world, settings)?;
    let (mut server, mut transport) =
        (RenetServer::new(ConnectionConfig::default()), listen(tokens, clients)?);

    let (mut ids, mut gone, start, mut last) = (BTreeMap::new(), 0, Instant::now(), Instant::now());
    while gone < clients && (!ids.is_empty() || start.elapsed().as_secs() < TOKEN_SECONDS) {
        let dt = next_frame(&mut last);
        server.update(dt);
        transport.update(dt, &mut server)?;
        while let Some(event) = server.get_event() {
            match event {
                ServerEvent::ClientConnected { client_id } => {
                    _ = ids.insert(client_id, replicator.connect(rules)?)
                }
                ServerEvent::ClientDisconnected { client_id, .. } => {
                    let Some(client) = ids.remove(&client_id) else { continue };
                    println!(
                        "server: client {client_id} has left, and was sent {} bytes",
                        replicator.stats(client)?.bytes_sent
                    );
                    replicator.disconnect(client)?;
                    gone += 1;
                }
            }
        }
        for (&connection, &client) in &ids {
            while let Some(packet) = server.receive_message(connection, DefaultChannel::Unreliable)
            {
                // A bad packet is counted in the client's stats, and must not stop the server.
                _ = replicator.receive(client, &packet);
            }
        }

        replicator.apply(&mut world, dt.as_secs_f64())?;
        world.step(&Input::new(dt.as_secs_f64(), replicator.observers()))?;
        replicator.replicate(&world)?;

        for (&connection, &client) in &ids {
            for packet in replicator.packets_for(client)? {
                server.send_message(connection, DefaultChannel::Unreliable, packet.to_vec());
            }
        }
        transport.send_packets(&mut server);
    }
    Ok(())
}

/// Opens a free port, and writes a token for each client, with the address and its keys.
fn listen(tokens: &Path, clients: u32) -> Outcome<NetcodeServerTransport> {
    let (socket, private_key) =
        (UdpSocket::bind("127.0.0.1:0")?, renet_netcode::generate_random_bytes());
    let (addresses, current_time): (_, Duration) =
        (vec![socket.local_addr()?], SystemTime::UNIX_EPOCH.elapsed()?);
    for number in 0..clients {
        let token = ConnectToken::generate(
            current_time,
            GAME,
            TOKEN_SECONDS,
            number.into(),
            TIMEOUT_SECONDS,
            addresses.clone(),
            None,
            &private_key,
        )?;
        let mut file = tempfile::NamedTempFile::new_in(tokens)?;
        token.write(&mut file)?;
        file.flush()?;
        file.persist(token_path(tokens, number))?;
    }
    let authentication = ServerAuthentication::Secure { private_key };
    let config = ServerConfig {
        current_time,
        max_clients: clients as usize,
        protocol_id: GAME,
        public_addresses: addresses,
        authentication,
    };
    Ok(NetcodeServerTransport::new(config, socket)?)
}
