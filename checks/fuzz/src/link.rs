//! A server and a client, with the packets to one of them tampered with.

use throng::systems::Component;
use throng::{Command, Control, Input, KindSet, World};
use throng_net::{
    Mirror, MirrorSettings, NetError, Permissions, Replicator, Rules, ServerSettings,
};

use crate::{ONLOOKER, small_world};

const DT_SECONDS: f64 = 0.1;
const MAX_FRAMES: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Server,
    Client,
}

#[derive(Component, Clone, Copy)]
struct Mood {
    level: f32,
    is_calm: bool,
}

fn world() -> World {
    let mut world = small_world();
    world
        .give_new_stubs(KindSet::PEOPLE, Mood { level: 1.0, is_calm: true })
        .expect("there is room");
    world
}

/// Each packet takes a byte for a mode, a byte for a length, and so many more. They replace the packet, or
/// flip its bits from an offset on, so that most inputs get past the header.
fn change(packet: &[u8], script: &mut &[u8]) -> Vec<u8> {
    let (mut packet, [mode, length, rest @ ..]) = (packet.to_vec(), *script) else {
        return packet.to_vec();
    };
    let bytes;
    (bytes, *script) = rest.split_at(rest.len().min((*length).into()));
    let offset = usize::from(mode >> 1);
    if mode & 1 != 0 {
        packet.truncate(offset);
    }
    packet.resize(packet.len().max(offset + bytes.len()), 0);
    packet[offset..].iter_mut().zip(bytes).for_each(|(byte, flips)| *byte ^= flips);
    packet
}

pub fn tamper(victim: End, mut script: &[u8]) {
    let (mut server, mut client) = (world(), world());
    let (mut settings, mut rules) = (ServerSettings::default(), Rules::default());
    (settings.clients, rules.stubs, rules.reach_m, rules.permissions) =
        (1, 200, 500.0, Permissions::all());
    let mut run = || -> Result<(), NetError> {
        let (mut replicator, mut mirror) = (
            Replicator::new(&server, settings)?,
            Mirror::new(&mut client, MirrorSettings::default())?,
        );
        replicator.declare(&server, "Mood")?;
        mirror.declare(&client, "Mood")?;
        let id = replicator.connect(rules)?;
        let mut pass = |end: End, packet: &[u8]| {
            if end == victim { change(packet, &mut script) } else { packet.to_vec() }
        };
        for frame in 0..MAX_FRAMES {
            let stub = client.stubs().nth(frame).map(|it| it.handle).unwrap_or_default();
            let command = if frame % 3 == 0 {
                Command::Kill { stub }
            } else {
                Command::SetControl { stub, control: Control::Host }
            };
            mirror
                .step(&mut client, &Input::new(DT_SECONDS, &ONLOOKER).with_commands(&[command]))?;
            mirror
                .packet()
                .inspect(|packet| _ = replicator.receive(id, &pass(End::Server, packet)));
            replicator.apply(&mut server, DT_SECONDS)?;
            server.step(&Input::new(DT_SECONDS, replicator.observers()))?;
            replicator.replicate(&server)?;
            for (_, packet) in replicator.packets() {
                let taken = mirror.receive(&pass(End::Client, packet));
                assert!(
                    victim == End::Client || taken != Err(NetError::Malformed),
                    "a server writes sound packets"
                );
            }
        }
        Ok(())
    };
    run().expect("no packet makes a later call fail");
    server.validate().expect("no packet harms the server");
    client.validate().expect("no packet harms the client");
}
