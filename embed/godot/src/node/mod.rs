//! The node that owns a world.

mod commands;
mod events;
mod frame;
mod history;
mod link;
mod orders;
mod props;
mod queries;

use godot::classes::{ArrayMesh, Mesh, MultiMesh};
use godot::prelude::*;
use throng::{Command, Kind, PerKind, Reply, Stub, StubId, Token, World};

use crate::Outcome;
use crate::cast::Actors;
use crate::convert::{corners_of, kind_of};
use crate::crowd::Crowd;
use crate::level::ThrongLevel;
use crate::observer::Observers;
use crate::running::Holder;

/// The process priority. The node runs late, so that it sees the cameras where this frame's scripts have put them.
const LATE: i32 = 1000;

#[derive(GodotConvert, Var, Export, Clone, Copy, Default, PartialEq, Eq)]
#[godot(via = i64)]
pub enum Role {
    #[default]
    Alone,
    Server,
    Client,
}

/// Keeps a city populated around every [ThrongObserver]. The most important members get instanced scenes, called
/// actors. The rest are drawn by a [ThrongKit] child, or from a [MultiMesh]. Scripts refer to members by id. A method
/// that returns false has changed nothing, and [method get_error] says why.
#[derive(GodotClass)]
#[class(init, base = Node)]
pub struct Throng {
    /// A scene file or a map. If this is empty, a city is generated.
    #[export(file = "*.toml,*.city,*.pbf,*.osm,*.xml,*.geojson")]
    scene_file: GString,
    /// A city that is made of nodes. It replaces the map of [member scene_file].
    #[export]
    level: Option<Gd<ThrongLevel>>,
    /// Whether the game draws the map's buildings. If so, people use their doors and may spawn behind them.
    #[export]
    has_buildings: bool,
    /// Whether there are vans, lorries, bicycles and trams, whatever the scene file says.
    #[export]
    has_every_class: bool,
    /// The node's role in a multiplayer game. Applies from the next [method start].
    #[export]
    role: Role,
    /// The maximum number of clients of a server.
    #[export(range = (1.0, 256.0))]
    #[init(val = 8)]
    max_clients: u32,
    /// Whether each step runs on a worker thread while the frame is drawn. What is shown is then one frame older. A
    /// method that is called during a step waits for the step to end.
    #[export]
    steps_in_background: bool,
    /// Delays each background spawn by a step, in which a script can call [method veto_spawn]. Applies from the next [method start].
    #[export]
    vets_spawns: bool,
    /// Whether the node starts when it is ready, and steps in every frame.
    #[export]
    #[init(val = true)]
    runs_itself: bool,
    /// The mesh for each person that has no actor. It must face -z.
    #[export]
    person_mesh: Option<Gd<Mesh>>,
    /// The mesh for each vehicle that has no actor, and for parked cars. It must face -z.
    #[export]
    vehicle_mesh: Option<Gd<Mesh>>,
    /// The instances' colours. A member's look selects one.
    #[export]
    colours: PackedColorArray,
    /// The scenes for people's actors. A member's archetype selects one. The root must be a [Node3D].
    #[export]
    person_scenes: Array<Option<Gd<PackedScene>>>,
    /// The scenes for vehicles' actors. A member's archetype selects one. The root must be a [Node3D].
    #[export]
    vehicle_scenes: Array<Option<Gd<PackedScene>>>,
    /// Set this while the screen is faded out. Nothing then counts as seen.
    #[var]
    is_screen_faded: bool,
    /// Multiplies the densities of people (x) and of vehicles (y), from 0 to 100.
    #[var]
    #[init(val = Vector2::ONE)]
    density_scale: Vector2,
    /// Multiplies the ranges of people (x) and of vehicles (y), from 0 to 100.
    #[var]
    #[init(val = Vector2::ONE)]
    range_scale: Vector2,
    /// Places, such as a fight, near which members are more likely to get actors.
    #[var]
    points_of_interest: PackedVector3Array,
    /// The ids of the members that the game has found hidden from every observer. Keep the list up to date in each frame.
    #[var]
    occluded_members: PackedInt64Array,
    running: Holder,
    /// The [ThrongBody] nodes of the last step, in the order that the world got them.
    bodies: Vec<InstanceId>,
    last_token: Token,
    observers: Observers,
    crowds: PerKind<Crowd>,
    /// `None` while actors' scripts run, so that they can call this node.
    #[init(val = Some(Actors::default()))]
    cast: Option<Actors>,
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
            godot_error!("Throng cannot step: {}", self.error);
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

    /// Emitted when the streets are full after a start or a cut. Keep the screen covered until then.
    #[signal]
    fn fill_ended();

    /// Emitted for each event in the city. The event has a `kind`, and the `id` of its member or zero.
    #[signal]
    fn happened(event: VarDictionary);

    /// Emitted when a server or a client has a packet for a peer. Send it over an unreliable channel.
    #[signal]
    fn packet_ready(peer: i64, packet: PackedByteArray);

    /// Loads [member scene_file] and creates its world, which replaces any earlier world.
    #[func]
    fn start(&mut self) -> bool {
        self.attempt(Self::open)
    }

    /// Advances the city by `delta` seconds. Call this once per frame if [member runs_itself] is off.
    #[func]
    fn step(&mut self, delta: f64) -> bool {
        self.attempt(|this| this.advance(delta))
    }

    /// Returns the error of the last method that failed.
    #[func]
    fn get_error(&self) -> GString {
        self.error.as_str().into()
    }

    /// Returns sixteen hexadecimal digits, which are equal for two runs whose states are equal.
    #[func]
    fn get_state_hash(&mut self) -> GString {
        self.ask(|world| Ok(format!("{:016x}", world.state_hash()))).as_str().into()
    }

    /// Returns the instances of [constant PERSON] or [constant VEHICLE]. The alpha of an instance's colour is its
    /// opacity. Its custom data is stride phase, speed, activity and look.
    #[func]
    fn get_multimesh(&mut self, kind: i64) -> Option<Gd<MultiMesh>> {
        let kind = kind_of(kind).ok()?;
        if !std::mem::replace(&mut self.crowds[kind].is_read, true) {
            _ = self.fill_multimeshes();
        }
        Some(self.crowds[kind].instances.clone())
    }

    /// Returns a flat mesh of the lanes of a kind, as a placeholder for real streets.
    #[func]
    fn make_street_mesh(&mut self, kind: i64) -> Option<Gd<ArrayMesh>> {
        self.ask(|world| Ok(crate::streets::mesh(world.city(), kind_of(kind)?)))
    }

    /// Returns the members that matter to the story, for a saved game. The result is empty if there is no world.
    #[func]
    fn save_members(&mut self) -> PackedByteArray {
        self.ask(|world| Ok(world.save()?)).into()
    }

    /// Loads the result of [method save_members].
    #[func]
    fn load_members(&mut self, save: PackedByteArray) -> bool {
        self.attempt(|this| Ok(this.running.get()?.world.load(save.as_slice()).map(drop)?))
    }

    /// Removes the members in a box from the city, and returns them for [method import_region]. Empty on failure.
    #[func]
    fn export_region(&mut self, bounds: Aabb) -> PackedByteArray {
        let [low, high] = corners_of(bounds);
        self.answer(|this| Ok(this.running.get()?.world.export_region(low, high)?))
            .unwrap_or_default()
            .into()
    }

    /// Adds the members that [method export_region] returned, with the same ids. Fails if one of the ids is in use.
    #[func]
    fn import_region(&mut self, region: PackedByteArray) -> bool {
        self.attempt(|this| {
            Ok(this.running.get()?.world.import_region(region.as_slice()).map(drop)?)
        })
    }

    /// Returns the whole state. Only this version of Throng can continue from it bit for bit. The result is empty on
    /// failure.
    #[func]
    fn take_snapshot(&mut self) -> PackedByteArray {
        let mut bytes = Vec::new();
        self.ask(|world| Ok(world.snapshot(&mut bytes)?));
        bytes.into()
    }

    /// Restores a snapshot. The actors are updated in the next step.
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

/// Returns zero for a null or stale handle.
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
            let reply = world.submit(command(world)?)?;
            if reply.token != Token::default() {
                this.last_token = reply.token;
            }
            Ok(reply)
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
