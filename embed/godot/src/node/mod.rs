//! The node that owns a world.

mod commands;
mod events;
mod frame;
mod link;
mod orders;
mod queries;

use godot::classes::{ArrayMesh, Mesh, MultiMesh};
use godot::prelude::*;
use throng::{Command, Kind, PerKind, Reply, Stub, StubId, World};

use crate::Outcome;
use crate::cast::Cast;
use crate::convert::kind_of;
use crate::crowd::Crowd;
use crate::level::ThrongLevel;
use crate::observer::Audience;
use crate::running::Holder;

/// So that it sees the cameras where this frame's scripts have put them.
const LATE: i32 = 1000;

#[derive(GodotConvert, Var, Export, Clone, Copy, Default, PartialEq, Eq)]
#[godot(via = i64)]
pub enum Role {
    #[default]
    Alone,
    Server,
    Client,
}

/// Keeps a city alive round every [ThrongObserver]. Those who matter most are instanced scenes, and
/// everybody else is drawn by a [ThrongKit] child, or is in a [MultiMesh]. Members go by their ids. A method that gives false has changed nothing, and
/// [method get_error] tells why.
#[derive(GodotClass)]
#[class(init, base = Node)]
pub struct Throng {
    /// A scene file or a map. With none, a city is generated.
    #[export(file = "*.toml,*.city,*.pbf,*.osm,*.xml,*.geojson")]
    scene_file: GString,
    /// A city that is made of nodes. It takes the place of the map of [member scene_file].
    #[export]
    level: Option<Gd<ThrongLevel>>,
    /// Whether the game draws the map's buildings, so that people use their doors and may appear behind them.
    #[export]
    has_buildings: bool,
    /// Whether there are vans, lorries, bicycles and trams, whatever the scene file says.
    #[export]
    has_every_class: bool,
    /// Its part in a multiplayer game, from the next [method start] on.
    #[export]
    role: Role,
    /// How many clients a server takes.
    #[export(range = (1.0, 256.0))]
    #[init(val = 8)]
    max_clients: u32,
    /// Whether a step runs on another thread while the frame is drawn. What is shown is then a frame older. A
    /// method that is called meanwhile waits for the step.
    #[export]
    steps_in_background: bool,
    /// Whether it starts when it is ready, and steps in every frame.
    #[export]
    #[init(val = true)]
    runs_itself: bool,
    /// Drawn for each person without an actor. It faces -z.
    #[export]
    person_mesh: Option<Gd<Mesh>>,
    /// The same for vehicles, and parked cars.
    #[export]
    vehicle_mesh: Option<Gd<Mesh>>,
    /// A member's look picks its instance's colour from these.
    #[export]
    colours: PackedColorArray,
    /// Instanced for people's actors. An archetype picks one. Its root is a [Node3D].
    #[export]
    person_scenes: Array<Option<Gd<PackedScene>>>,
    /// The same for vehicles.
    #[export]
    vehicle_scenes: Array<Option<Gd<PackedScene>>>,
    /// Set it while the screen is faded out, when nothing counts as seen.
    #[var]
    is_screen_faded: bool,
    running: Holder,
    audience: Audience,
    crowds: PerKind<Crowd>,
    /// Away while actors' scripts run, so that they may call this node.
    #[init(val = Some(Cast::default()))]
    cast: Option<Cast>,
    error: String,
    base: Base<Node>,
}

#[godot_api]
impl INode for Throng {
    fn ready(&mut self) {
        for node in Kind::ON_LANES.map(|kind| self.crowds[kind].node()) {
            self.base_mut().add_child(&node);
        }
        self.base_mut().set_process_priority(LATE);
        if self.runs_itself && !self.start() {
            godot_error!("Throng: {}", self.error);
        }
    }

    fn process(&mut self, delta: f64) {
        let before = self.error.clone();
        if self.runs_itself
            && self.running.is_started()
            && !self.step(delta)
            && self.error != before
        {
            godot_error!("Throng stands still: {}", self.error);
        }
    }
}

#[godot_api]
impl Throng {
    #[constant]
    const PERSON: i64 = Kind::Person as i64;
    #[constant]
    const VEHICLE: i64 = Kind::Vehicle as i64;
    #[constant]
    const GUNSHOT: i64 = 0;
    #[constant]
    const COLLISION: i64 = 1;
    #[constant]
    const HORN: i64 = 2;

    #[constant]
    const ALONE: i64 = Role::Alone as i64;
    #[constant]
    const SERVER: i64 = Role::Server as i64;
    #[constant]
    const CLIENT: i64 = Role::Client as i64;

    /// The streets are full after a start or a cut. Show the picture from here on.
    #[signal]
    fn fill_ended();

    /// Something has happened in the city. The event has a `kind`, and mostly the `id` of a member.
    #[signal]
    fn happened(event: VarDictionary);

    /// A server or a client has a packet to send to a peer, unreliably.
    #[signal]
    fn packet_ready(peer: i64, packet: PackedByteArray);

    /// Loads [member scene_file], and puts its world in place of any other.
    #[func]
    fn start(&mut self) -> bool {
        self.attempt(Self::open)
    }

    /// Advances the city by so many seconds. Call it once a frame unless it [member runs_itself].
    #[func]
    fn step(&mut self, delta: f64) -> bool {
        self.attempt(|this| this.advance(delta))
    }

    /// Why the last method that gave false did so.
    #[func]
    fn get_error(&self) -> GString {
        self.error.as_str().into()
    }

    /// Sixteen hexadecimal digits that two runs share if their states are the same.
    #[func]
    fn get_state_hash(&mut self) -> GString {
        self.ask(|world| Ok(format!("{:016x}", world.state_hash()))).as_str().into()
    }

    /// The instances of [constant PERSON] or [constant VEHICLE]. Their colour's alpha is their
    /// opacity. Their custom data is stride phase, speed, activity and look.
    #[func]
    fn get_multimesh(&mut self, kind: i64) -> Option<Gd<MultiMesh>> {
        let kind = kind_of(kind).ok()?;
        if !std::mem::replace(&mut self.crowds[kind].is_read, true) {
            _ = self.fill_multimeshes();
        }
        Some(self.crowds[kind].instances.clone())
    }

    /// A flat mesh of the lanes of a kind, to stand in for real streets.
    #[func]
    fn make_street_mesh(&mut self, kind: i64) -> Option<Gd<ArrayMesh>> {
        self.ask(|world| Ok(crate::streets::mesh(world.city(), kind_of(kind)?)))
    }

    /// The members who matter to the story, for a saved game. It is empty if there is no world.
    #[func]
    fn save_members(&mut self) -> PackedByteArray {
        self.ask(|world| Ok(world.save()?)).into()
    }

    /// Loads what [method save_members] gave.
    #[func]
    fn load_members(&mut self, save: PackedByteArray) -> bool {
        self.attempt(|this| Ok(this.running.get()?.world.load(save.as_slice()).map(drop)?))
    }

    /// The whole state, which only this version of Throng can go on from bit for bit. It is empty on failure.
    #[func]
    fn take_snapshot(&mut self) -> PackedByteArray {
        let mut bytes = Vec::new();
        self.ask(|world| Ok(world.snapshot(&mut bytes)?));
        bytes.into()
    }

    /// Goes back to a snapshot. The actors follow in the next step.
    #[func]
    fn restore_snapshot(&mut self, snapshot: PackedByteArray) -> bool {
        self.attempt(|this| {
            let running = this.running.get()?;
            let events = running.world.restore(snapshot.as_slice())?.events;
            running.ids = running.world.stubs().map(|it| (it.handle, it.id)).collect();
            running.note(&events);
            Ok(())
        })
    }
}

fn member(world: &World, id: i64) -> Outcome<Stub> {
    Ok(world.stub_by_id(StubId(id as u64)).ok_or_else(|| format!("no member has the id {id}"))?)
}

/// Zero for a handle that names nobody.
fn id_of(world: &World, stub: throng::Handle) -> i64 {
    world.stub(stub).map_or(0, |it| it.id.0 as i64)
}

impl Throng {
    fn answer<T>(&mut self, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Option<T> {
        work(self).map_err(|error| self.error = error.to_string()).ok()
    }

    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Outcome) -> bool {
        self.answer(work).is_some()
    }

    fn ask<T: Default>(&mut self, question: impl FnOnce(&World) -> Outcome<T>) -> T {
        self.answer(|this| question(&this.running.get()?.world)).unwrap_or_default()
    }

    fn reply(&mut self, command: impl FnOnce(&World) -> Outcome<Command>) -> Option<Reply> {
        self.answer(|this| {
            let world = &mut this.running.get()?.world;
            Ok(world.submit(command(world)?)?)
        })
    }

    fn submit(&mut self, command: impl FnOnce(&World) -> Outcome<Command>) -> bool {
        self.reply(command).is_some()
    }

    /// Submits a command about a member.
    fn command(
        &mut self,
        id: i64,
        command: impl FnOnce(throng::Handle) -> Outcome<Command>,
    ) -> bool {
        self.submit(|world| command(member(world, id)?.handle))
    }
}
