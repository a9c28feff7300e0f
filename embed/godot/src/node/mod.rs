//! The node that owns a world.

use godot::classes::{ArrayMesh, Mesh, MultiMesh};
use godot::prelude::*;
use throng::behaviour::{Order, Stimulus, StimulusKind};
use throng::{Axes, Command, EventKind, Gates, Input, Kind, LaneState, PerKind, World};
use throng_scene::Director;

use crate::cast::Cast;
use crate::crowd::Crowd;
use crate::observer::Audience;
use crate::{Outcome, from_godot, kind_of};

/// A lane is sought this near to a point.
const REACH_M: f64 = 30.0;
/// So that it sees the cameras where this frame's scripts have put them.
const LATE: i32 = 1000;

/// Keeps a city alive round every [ThrongObserver]. Those who matter most are instanced scenes, and
/// everybody else is in a [MultiMesh]. A method that gives false has changed nothing, and
/// [method get_error] tells why.
#[derive(GodotClass)]
#[class(init, base = Node)]
pub struct Throng {
    /// A scene file or a map. With none, a city is generated.
    #[export(file = "*.toml,*.city,*.pbf,*.osm,*.xml,*.geojson")]
    scene_file: GString,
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
    running: Option<(World, Director)>,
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
        if self.runs_itself && self.running.is_some() && !self.step(delta) && self.error != before {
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

    /// The streets are full after a start or a cut. Show the picture from here on.
    #[signal]
    fn fill_ended();

    /// Loads [member scene_file], and puts its world in place of any other.
    #[func]
    fn start(&mut self) -> bool {
        self.attempt(|this| {
            this.check_turn()?;
            let (mut world, director) = crate::files::open(&this.scene_file)?;
            world.set_instance_axes(Axes::GODOT);
            (this.running, this.audience) = (Some((world, director)), Audience::default());
            this.with_cast(|cast, _| cast.clear());
            Ok(())
        })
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
    fn get_state_hash(&self) -> GString {
        let hash = self.running.as_ref().map(|(world, _)| format!("{:016x}", world.state_hash()));
        hash.unwrap_or_default().as_str().into()
    }

    /// The instances of [constant PERSON] or [constant VEHICLE]. Their colour's alpha is their
    /// opacity. Their custom data is stride phase, speed, activity and look.
    #[func]
    fn get_multimesh(&self, kind: i64) -> Option<Gd<MultiMesh>> {
        Some(self.crowds[kind_of(kind).ok()?].instances.clone())
    }

    /// A flat mesh of the lanes of a kind, to stand in for real streets.
    #[func]
    fn make_street_mesh(&self, kind: i64) -> Option<Gd<ArrayMesh>> {
        crate::streets::mesh(self.running.as_ref()?.0.city(), kind_of(kind).ok()?)
    }

    /// The time of day, from 0 to 24.
    #[func]
    fn get_hour(&self) -> f32 {
        self.running.as_ref().map_or(0.0, |(world, _)| world.frame().hour())
    }

    /// Sets it.
    #[func]
    fn set_hour(&mut self, hour: f32) -> bool {
        self.submit(|_| Ok(Command::SetHour { hour }))
    }

    /// Makes a [constant GUNSHOT], [constant COLLISION] or [constant HORN] heard.
    #[func]
    fn stimulate(&mut self, stimulus: i64, position: Vector3) -> bool {
        self.submit(|_| {
            let kind = match stimulus {
                Self::GUNSHOT => StimulusKind::GUNSHOT,
                Self::COLLISION => StimulusKind::COLLISION,
                Self::HORN => StimulusKind::HORN,
                _ => Err("stimulus must be Throng.GUNSHOT, Throng.COLLISION or Throng.HORN")?,
            };
            Ok(Command::Behaviour(Order::Stimulate(Stimulus::new(kind, from_godot(position)))))
        })
    }

    /// Closes or reopens the lane of a kind that is nearest to a point, within 30 m.
    #[func]
    fn set_lane_closed(&mut self, kind: i64, position: Vector3, is_closed: bool) -> bool {
        self.submit(|world| {
            let near = world.city().nearest_lane(from_godot(position), kind_of(kind)?, REACH_M);
            let state = if is_closed { LaneState::Closed } else { LaneState::Open };
            Ok(Command::SetLane { lane: near.ok_or("no such lane is near")?.lane, state })
        })
    }

    /// The members who matter to the story, for a saved game. It is empty if there is no world.
    #[func]
    fn save_members(&mut self) -> PackedByteArray {
        let save = self.running.as_ref().and_then(|(world, _)| world.save().ok());
        save.unwrap_or_default().into()
    }

    /// Loads what [method save_members] gave.
    #[func]
    fn load_members(&mut self, save: PackedByteArray) -> bool {
        self.attempt(|this| Ok(this.world()?.load(save.as_slice()).map(drop)?))
    }
}

impl Throng {
    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> Outcome) -> bool {
        work(self).map_err(|error| self.error = error.to_string()).is_ok()
    }

    fn world(&mut self) -> Outcome<&mut World> {
        Ok(&mut self.running.as_mut().ok_or("it has not been started")?.0)
    }

    fn submit(&mut self, command: impl FnOnce(&World) -> Outcome<Command>) -> bool {
        self.attempt(|this| {
            let world = this.world()?;
            Ok(world.submit(command(world)?).map(drop)?)
        })
    }

    fn check_turn(&self) -> Outcome {
        Ok(self.cast.as_ref().map(drop).ok_or("an actor's script cannot start or step the city")?)
    }

    fn with_cast(&mut self, work: impl FnOnce(&mut Cast, &mut Gd<Node>)) {
        let Some(mut cast) = self.cast.take() else { return };
        work(&mut cast, &mut self.base_mut());
        self.cast = Some(cast);
    }

    fn advance(&mut self, delta: f64) -> Outcome {
        self.check_turn()?;
        let tree = self.base().get_tree_or_null().ok_or("it is not in the tree")?;
        let (world, director) = self.running.as_mut().ok_or("it has not been started")?;
        self.audience.look(&tree, delta);
        director.play(world, self.audience.observers.first(), |_| {})?;
        // An answer that the world has no room for waits for the next step.
        if let Some(Cast { answers, .. }) = &mut self.cast {
            while answers.pop_front_if(|answer| world.submit(*answer).is_ok()).is_some() {}
        }
        let mut input = Input::new(delta, &self.audience.observers);
        input.gates.set(Gates::SCREEN_FADED, self.is_screen_faded);
        let frame = world.step(&input)?;

        let meshes = PerKind::new(self.person_mesh.as_ref(), self.vehicle_mesh.as_ref());
        for kind in Kind::ON_LANES {
            self.crowds[kind].fill(frame, kind, meshes[kind], self.colours.as_slice());
        }
        let (events, actors) = (frame.events().to_vec(), frame.actors().to_vec());
        let wardrobe = PerKind::new(self.person_scenes.clone(), self.vehicle_scenes.clone());
        self.with_cast(|cast, stage| {
            cast.act(&events, stage, &wardrobe);
            cast.place(&actors);
        });
        if events.iter().any(|event| event.kind == EventKind::FillEnded) {
            self.signals().fill_ended().emit();
        }
        Ok(())
    }
}
