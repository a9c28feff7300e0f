//! The script API for replication, on a server and on a client. The game carries the packets.

use godot::prelude::*;
use throng_net::Rules;

use super::{Throng, id_of, member};
use crate::Outcome;
use crate::convert::{Options, flags_of, from_godot, name_of};
use crate::running::{Link, Running, SERVER_PEER};

const NO_SERVER: &str = "the Throng node's role is not server";

fn rules_of(options: VarDictionary) -> Outcome<Rules> {
    let (options, mut rules) = (
        Options::new(
            options,
            &["permissions", "bytes_per_second", "range_m", "reach_m", "top_speed_mps", "claims"],
        )?,
        Rules::default(),
    );
    options.read("bytes_per_second", &mut rules.bytes_per_second)?;
    options.read("range_m", &mut rules.range_m)?;
    options.read("reach_m", &mut rules.reach_m)?;
    options.read("top_speed_mps", &mut rules.top_speed_mps)?;
    options.read("claims", &mut rules.claims)?;
    if let Some(names) = options.get::<PackedStringArray>("permissions")? {
        rules.permissions = flags_of("a permission", &names, |_| None)?;
    }
    Ok(rules)
}

#[godot_api(secondary)]
impl Throng {
    /// On a server, accepts a peer as a client, or changes its rules: `permissions` (a list of names, such as
    /// "stimulate"), `bytes_per_second`, `range_m`, `reach_m`, `top_speed_mps` and `claims`.
    #[func]
    fn add_client(&mut self, peer: i64, rules: VarDictionary) -> bool {
        self.attempt(|this| {
            let (Link::Server(replicator, clients), rules) =
                (&mut this.running.get()?.link, rules_of(rules)?)
            else {
                Err(NO_SERVER)?
            };
            match clients.get(&peer) {
                Some(&client) => replicator.set_rules(client, rules)?,
                None => _ = clients.insert(peer, replicator.connect(rules)?),
            }
            Ok(())
        })
    }

    /// Removes a client. The members that it owns return to the traffic.
    #[func]
    fn remove_client(&mut self, peer: i64) -> bool {
        self.attempt(|this| {
            let Link::Server(replicator, clients) = &mut this.running.get()?.link else {
                Err(NO_SERVER)?
            };
            Ok(replicator.disconnect(clients.remove(&peer).ok_or("the peer is not a client")?)?)
        })
    }

    /// Tells a server where the game has spawned or teleported a client.
    #[func]
    fn place_client(&mut self, peer: i64, position: Vector3) -> bool {
        self.attempt(|this| {
            let Link::Server(replicator, clients) = &mut this.running.get()?.link else {
                Err(NO_SERVER)?
            };
            Ok(replicator.place(
                *clients.get(&peer).ok_or("the peer is not a client")?,
                from_godot(position),
            )?)
        })
    }

    /// Receives a packet from a peer's [signal packet_ready].
    #[func]
    fn receive_packet(&mut self, peer: i64, packet: PackedByteArray) -> bool {
        self.attempt(|this| match &mut this.running.get()?.link {
            Link::Server(replicator, clients) => Ok(replicator.receive(
                *clients.get(&peer).ok_or("the peer is not a client")?,
                packet.as_slice(),
            )?),
            Link::Client(mirror) if peer == SERVER_PEER => Ok(mirror.receive(packet.as_slice())?),
            _ => Err("only a server can receive packets, or a client from its server".into()),
        })
    }

    /// On a server, returns the peer that owns a member, or zero.
    #[func]
    fn get_owning_peer(&mut self, id: i64) -> i64 {
        let peer = self.answer(|this| {
            let Running { world, link: Link::Server(replicator, clients), .. } =
                this.running.get()?
            else {
                Err(NO_SERVER)?
            };
            let owner = replicator.owner(member(world, id)?.handle);
            Ok(clients.iter().find(|it| Some(*it.1) == owner).map_or(0, |it| *it.0))
        });
        peer.unwrap_or(0)
    }

    /// Takes a member from the client that owns it. The server's game then moves it, or gives it back.
    #[func]
    fn revoke(&mut self, id: i64) -> bool {
        self.attempt(|this| {
            let Running { world, link: Link::Server(replicator, _), .. } = this.running.get()?
            else {
                Err(NO_SERVER)?
            };
            replicator.revoke(member(world, id)?.handle);
            Ok(())
        })
    }

    /// Returns a client's connection state: "joining", "filling", "live", "stalled" or "refused". A node that is not a
    /// client returns "live".
    #[func]
    fn get_connection(&mut self) -> GString {
        match self.running.get().map(|it| &it.link) {
            Ok(Link::Client(mirror)) => name_of(mirror.connection()).as_str().into(),
            _ => "live".into(),
        }
    }

    /// Returns what a client owns or has asked to own, each with `id`, `car` and `state`: "asked", "granted", "refused"
    /// or "lost".
    #[func]
    fn get_claims(&mut self) -> Array<VarDictionary> {
        let Ok(Running { world, link: Link::Client(mirror), .. }) = self.running.get() else {
            return Array::new();
        };
        mirror.claims().iter().map(|it| vdict! { "id" => id_of(world, it.stub), "car" => it.parked_car as i64, "state" => name_of(it.state) }).collect()
    }
}
