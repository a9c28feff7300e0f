//! What a host gives to a step.

use throng_derive::Persist;

use super::body::MAX_BODY_M;
use crate::base::error::{Error, at_most, in_range, position};
use crate::city::ids::FragmentId;
use crate::{Body, Command, Handle, Limits, PerKind};

/// The input of one step. Make it with [`Input::new`], then set what else applies.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Input<'a> {
    /// The time to advance. More than [`Limits::max_step_seconds`] is clamped.
    pub dt_seconds: f64,
    /// Who is looking.
    pub observers: &'a [Observer],
    /// Taken in order. [`Frame::replies`](crate::Frame::replies) answers each.
    pub commands: &'a [Command],
    /// What the host has put in the streets, besides the observers.
    pub bodies: &'a [Body],
    /// The gates that the host holds shut.
    pub gates: Gates,
    /// Multiplies densities for this step only, from 0 to 100.
    pub density_scale: PerKind<f32>,
    /// Multiplies ranges for this step only, from 0 to 100.
    pub range_scale: PerKind<f32>,
    /// Instances are given relative to this point. Keep it near the camera for precision.
    pub origin: [f64; 3],
    /// Places, such as a fight, near which stubs deserve actors more.
    pub points_of_interest: &'a [[f64; 3]],
    /// Fragments that the host found hidden from every observer last frame.
    pub occluded_fragments: &'a [FragmentId],
    /// Stubs that the host found hidden from every observer last frame.
    pub occluded_stubs: &'a [Handle],
}

impl<'a> Input<'a> {
    /// An ordinary step, without commands.
    pub const fn new(dt_seconds: f64, observers: &'a [Observer]) -> Self {
        Self {
            dt_seconds,
            observers,
            commands: &[],
            bodies: &[],
            gates: Gates::empty(),
            density_scale: PerKind::both(1.0),
            range_scale: PerKind::both(1.0),
            origin: [0.0; 3],
            points_of_interest: &[],
            occluded_fragments: &[],
            occluded_stubs: &[],
        }
    }

    /// The same input with these commands.
    #[must_use]
    pub const fn with_commands(self, commands: &'a [Command]) -> Self {
        Self { commands, ..self }
    }

    pub(crate) fn check(&self, limits: &Limits) -> Result<(), Error> {
        in_range("dt_seconds", [self.dt_seconds], 0.0..=1.0e9)?;
        at_most("observers", self.observers.len(), limits.observers)?;
        at_most("bodies", self.bodies.len(), limits.bodies)?;
        at_most("points_of_interest", self.points_of_interest.len(), limits.points_of_interest)?;
        at_most("occluded_fragments", self.occluded_fragments.len(), limits.occluded)?;
        at_most("occluded_stubs", self.occluded_stubs.len(), limits.occluded)?;
        in_range("density_scale", self.density_scale.values(), 0.0..=100.0)?;
        in_range("range_scale", self.range_scale.values(), 0.0..=100.0)?;
        position("origin", self.origin)?;
        self.points_of_interest
            .iter()
            .try_for_each(|&point| position("points_of_interest", point))?;
        let names = [
            "bodies.position",
            "bodies.velocity",
            "bodies.heading",
            "bodies.length_m",
            "bodies.width_m",
        ];
        self.bodies.iter().try_for_each(|body| body.check(names))?;
        self.observers.iter().try_for_each(Observer::check)
    }
}

bitflags::bitflags! {
    /// Reasons for the population to hold back.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    #[repr(transparent)]
    pub struct Gates: u32 {
        /// Time stands still: nobody moves, comes or goes, unless forced out. Actors still follow
        /// the camera.
        const PAUSED = 1;
        /// Nobody new appears. Those who exist carry on, and leave as usual. When it opens, the
        /// streets fill unseen, or at once with a cut.
        const DISABLED = 1 << 1;
        /// The host is playing back a recording: as paused, and actors stay as they are too. Even
        /// those who are forced out leave only when it is over.
        const REPLAY = 1 << 2;
        /// The screen is faded out, so nothing counts as seen.
        const SCREEN_FADED = 1 << 3;
        /// There is no observer, so nobody comes, or leaves for being far. Set by the world.
        const NO_OBSERVER = 1 << 4;
    }
}

/// How far indoors an observer is. Ranges shrink with depth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Interior {
    /// In the open.
    #[default]
    Outdoors,
    /// Indoors, with a view of the street.
    Shallow,
    /// Indoors, with none.
    Deep,
}

/// How an observer gets about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Locomotion {
    /// On foot.
    #[default]
    Walking,
    /// In a vehicle: the range for vehicles grows.
    Driving,
    /// In the air: ranges grow with `altitude_m`, and reach down to the ground.
    Flying,
}

/// A player and its camera.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct Observer {
    /// Tells it from the others as they join and leave. Those with zero are told apart by index.
    pub id: u64,
    /// The player: the population is kept round this point.
    pub position: [f64; 3],
    /// The camera: what is seen, and who becomes an actor, is judged from here.
    pub eye: [f64; 3],
    /// Where the camera looks, of any length but zero. The camera is taken to be upright.
    pub facing: [f32; 3],
    /// In metres a second.
    pub velocity: [f32; 3],
    /// The full horizontal angle of view, from 1 to 360.
    pub fov_deg: f32,
    /// The full vertical angle of view, from 1 to 180, which sets no bound. It is ignored
    /// with a `fov_deg` of 180 or more.
    pub vertical_fov_deg: f32,
    /// How far it sees, measured level.
    pub view_m: f32,
    /// The host's level-of-detail setting, which multiplies ranges. From 0.1 to 10.
    pub lod_scale: f32,
    /// The magnification of a scope, which lengthens ranges in view. From 1 to 100.
    pub zoom: f32,
    /// Its height above the ground when flying.
    pub altitude_m: f32,
    /// The length and width of the player, whom people walk round and vehicles brake for: a
    /// person's by default. Give a car's while it drives, and zeros for a free camera. It lies along
    /// the velocity, or at rest along `facing`. One who flies is in nobody's way.
    pub body_m: [f32; 2],
    /// How far indoors it is.
    pub interior: Interior,
    /// How it gets about.
    pub locomotion: Locomotion,
    /// Whether a cutscene is playing, which shortens ranges.
    pub cutscene: bool,
    /// Set for the one step in which it cuts, teleports or joins. That starts an instant fill,
    /// during which its view, and only its, is ignored.
    pub cut: bool,
    /// Others keep clear of its body, but do not fear it and are never hit by it: for a scripted camera.
    pub is_harmless: bool,
    /// Its picture is drawn on another machine, whose dots are not this world's. Dots then become stubs before they
    /// are within its braking distance, as there each is a new arrival.
    pub is_remote: bool,
}

impl Observer {
    /// Somebody standing outdoors with the camera at `position`, who sees 400 m over 90 degrees.
    pub const fn new(position: [f64; 3], facing: [f32; 3]) -> Self {
        Self {
            id: 0,
            position,
            eye: position,
            facing,
            velocity: [0.0; 3],
            fov_deg: 90.0,
            vertical_fov_deg: 180.0,
            view_m: 400.0,
            lod_scale: 1.0,
            zoom: 1.0,
            altitude_m: 0.0,
            body_m: [0.6; 2],
            interior: Interior::Outdoors,
            locomotion: Locomotion::Walking,
            cutscene: false,
            cut: false,
            is_harmless: false,
            is_remote: false,
        }
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        position("observers.position", self.position)?;
        position("observers.eye", self.eye)?;
        in_range(
            "observers.facing's length",
            [glam::Vec3::from(self.facing).length()],
            1.0e-6..=1.0e6,
        )?;
        in_range("observers.velocity", self.velocity, -1000.0..=1000.0)?;
        in_range("observers.fov_deg", [self.fov_deg], 1.0..=360.0)?;
        in_range("observers.vertical_fov_deg", [self.vertical_fov_deg], 1.0..=180.0)?;
        in_range("observers.view_m", [self.view_m], 0.0..=200_000.0)?;
        in_range("observers.lod_scale", [self.lod_scale], 0.1..=10.0)?;
        in_range("observers.body_m", self.body_m, 0.0..=MAX_BODY_M)?;
        in_range("observers.zoom", [self.zoom], 1.0..=100.0)?;
        in_range("observers.altitude_m", [self.altitude_m], 0.0..=100_000.0)
    }
}
