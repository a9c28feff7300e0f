//! A client whose player walks around and steals a car.

use std::fs::File;
use std::net::UdpSocket;
use std::path::Path;
use std::time::{Duration, Instant, SystemTime};

use glam::Vec2;
use renet::{ConnectionConfig, DefaultChannel, RenetClient};
use renet_netcode::{ClientAuthentication, ConnectToken, NetcodeClientTransport};
use throng::{Body, Command, Control, EventKind, Input, Kind, World};
use throng_net::{ClaimState, Connection, Mirror, MirrorSettings};

use crate::{Outcome, make_world, next_frame};

/// Plays for `time` after the initial fill. Returns the final number of stubs, and how many of them it owns.
pub fn play(token: &Path, time: Duration) -> Outcome<(u32, usize)> {
    let (mut world, mut director) = make_world()?;
    let mut mirror = Mirror::new(&mut world, MirrorSettings::default())?;
    let (mut client, mut transport) =
        (RenetClient::new(ConnectionConfig::default()), connect(token)?);

    let (mut observers, mut commands, mut played, mut last) =
        (Vec::new(), Vec::new(), Duration::ZERO, Instant::now());
    while played < time {
        let dt = next_frame(&mut last);
        client.update(dt);
        transport.update(dt, &mut client)?;
        while let Some(packet) = client.receive_message(DefaultChannel::Unreliable) {
            mirror.receive(&packet)?;
        }

        director.move_cameras(dt.as_secs_f64(), &mut observers)?;
        if mirror.connection() == Connection::Live {
            commands.extend(steal_or_drive(&world, &mirror, observers[0].position));
            played += dt;
        }
        let frame = mirror
            .step(&mut world, &Input::new(dt.as_secs_f64(), &observers).with_commands(&commands))?;
        // A game draws the frame and builds its actors here, just as it does with no server.
        commands.clear();
        for event in frame.events() {
            if let EventKind::BuildActor { token, .. } = event.kind {
                commands.push(Command::ActorBuilt { token, actor: token.to_bits() });
            }
        }

        if let Some(packet) = mirror.packet().filter(|_| client.is_connected()) {
            client.send_message(DefaultChannel::Unreliable, packet.to_vec());
        }
        if client.is_connected() {
            transport.send_packets(&mut client)?;
        }
    }
    let (stats, owned) = (
        world.frame().stats(),
        mirror.claims().iter().filter(|it| it.state == ClaimState::Granted).count(),
    );
    println!(
        "client {}: {} stubs, {} actors, {} dots, {owned} stolen",
        transport.client_id(),
        stats.stubs.total(),
        stats.actors.total(),
        stats.dots.total()
    );
    transport.disconnect();
    Ok((stats.stubs.total(), owned))
}

/// Claims a nearby car, or drives the claimed car in a circle.
fn steal_or_drive(world: &World, mirror: &Mirror, position: [f64; 3]) -> Option<Command> {
    let Some(claim) = mirror.claims().first() else {
        let cars = world.stubs_within(position, 150.0).filter_map(|stub| world.stub(stub));
        // Try a different car in each frame: another client may own one, and asking is the only way to find out.
        let cars: Vec<_> = cars.filter(|it| it.kind == Kind::Vehicle).collect();
        let car = cars.get(world.frame().number() as usize % cars.len().max(1))?;
        return Some(Command::SetControl { stub: car.handle, control: Control::Host });
    };
    let car = world.stub(claim.stub)?;
    let mut body = Body::new(car.position, car.heading + 0.01, 4.5, 1.8);
    body.velocity = (5.0 * Vec2::from_angle(body.heading)).extend(0.0).into();
    Some(Command::Report { stub: car.handle, body })
}

/// Waits for the server to write the token.
fn connect(token: &Path) -> Outcome<NetcodeClientTransport> {
    let start = Instant::now();
    while !token.exists() && start.elapsed().as_secs() < 60 {
        std::thread::sleep(Duration::from_millis(50));
    }
    let mut file = File::open(token).map_err(|error| format!("{}: {error}", token.display()))?;
    let authentication =
        ClientAuthentication::Secure { connect_token: ConnectToken::read(&mut file)? };
    Ok(NetcodeClientTransport::new(
        SystemTime::UNIX_EPOCH.elapsed()?,
        authentication,
        UdpSocket::bind("127.0.0.1:0")?,
    )?)
}
