//! The input that a host passes to a step.

use throng_derive::Persist;

use super::body::MAX_BODY_M;
use crate::base::error::{Error, at_most, in_range, position};
use crate::city::ids::FragmentId;
use crate::{Body, Command, Handle, Limits, PerKind};

/// The input of one step. Create it with [`Input::new`], then set any other fields that apply.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Input<'a> {
    /// The time to advance. It is clamped to [`Limits::max_step_seconds`].
    pub dt_seconds: f64,
    /// The players and their cameras.
    pub observers: &'a [Observer],
    /// Commands, which run in order. [`Frame::replies`](crate::Frame::replies) has the result of
    /// each.
    pub commands: &'a [Command],
    /// The host's obstacles in the streets, other than the observers.
    pub bodies: &'a [Body],
    /// The gates that the host sets for this step.
    pub gates: Gates,
    /// Multiplies densities for this step only, from 0 to 100.
    pub density_scale: PerKind<f32>,
    /// Multiplies ranges for this step only, from 0 to 100.
    pub range_scale: PerKind<f32>,
    /// Instance positions are relative to this point. Keep it near the camera for precision.
    pub origin: [f64; 3],
    /// Places, such as a fight, near which stubs rank higher for actors.
    pub points_of_interest: &'a [[f64; 3]],
    /// Fragments that the host found hidden from every observer last frame.
    pub occluded_fragments: &'a [FragmentId],
    /// Stubs that the host found hidden from every observer last frame.
    pub occluded_stubs: &'a [Handle],
}

impl<'a> Input<'a> {
    /// Creates the input for an ordinary step, without commands.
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

    /// Returns this input with these commands.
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
    /// Flags that suspend parts of the simulation.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    #[repr(transparent)]
    pub struct Gates: u32 {
        /// Time is stopped. No member moves, spawns or despawns, except by a forced despawn. Actors
        /// are still assigned as the camera moves.
        const PAUSED = 1;
        /// No new members spawn. Existing members continue, and despawn as usual. When the flag is
        /// cleared, the streets refill out of view, or at once with a cut.
        const DISABLED = 1 << 1;
        /// The host is playing back a recording. This is like `PAUSED`, but actors do not change
        /// either, and even forced despawns wait until it ends.
        const REPLAY = 1 << 2;
        /// The screen is faded out, so nothing counts as seen.
        const SCREEN_FADED = 1 << 3;
        /// There is no observer, so no member spawns, or despawns because of distance. The world
        /// sets this flag.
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
    /// Indoors, with no view of the street.
    Deep,
}

/// How an observer travels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Persist)]
#[non_exhaustive]
#[repr(u8)]
pub enum Locomotion {
    /// On foot.
    #[default]
    Walking,
    /// In a vehicle: the range for vehicles grows.
    Driving,
    /// In the air: ranges grow with `altitude_m`, and extend down to the ground.
    Flying,
}

/// A player and its camera.
#[derive(Clone, Copy, Debug, PartialEq, Persist)]
#[non_exhaustive]
#[repr(C)]
#[persist(named)]
pub struct Observer {
    /// Identifies the observer as observers are added and removed. Observers with an id of zero are
    /// identified by index.
    pub id: u64,
    /// The player: the population is kept round this point.
    pub position: [f64; 3],
    /// The camera position, from which visibility and actor ranking are computed.
    pub eye: [f64; 3],
    /// The camera's view direction, of any non-zero length. The camera is assumed to be upright.
    pub facing: [f32; 3],
    /// In metres per second.
    pub velocity: [f32; 3],
    /// The full horizontal field of view, from 1 to 360.
    pub fov_deg: f32,
    /// The full vertical field of view, from 1 to 180, where 180 means no limit. It is ignored if
    /// `fov_deg` is 180 or more.
    pub vertical_fov_deg: f32,
    /// The view distance, measured horizontally.
    pub view_m: f32,
    /// The host's level-of-detail setting, which multiplies ranges. From 0.1 to 10.
    pub lod_scale: f32,
    /// The magnification of a scope, which lengthens ranges in view. From 1 to 100.
    pub zoom: f32,
    /// The height above the ground when flying.
    pub altitude_m: f32,
    /// The length and width of the player, whom pedestrians walk round and vehicles brake for. The
    /// default is a person's size. Use a car's size while the player drives, and zeros for a free
    /// camera. The length is aligned with the velocity, or with `facing` when stationary. A flying
    /// observer obstructs nothing.
    pub body_m: [f32; 2],
    /// How far indoors the observer is.
    pub interior: Interior,
    /// How the observer travels.
    pub locomotion: Locomotion,
    /// Whether a cutscene is playing, which shortens ranges.
    pub cutscene: bool,
    /// Set this for the one step in which the observer cuts, teleports or joins. It starts an
    /// instant fill, which ignores this observer's view but no other observer's.
    pub cut: bool,
    /// Stubs avoid the observer's body, but do not fear it and are never hit by it. Use this for a
    /// scripted camera.
    pub is_harmless: bool,
    /// The observer's view is drawn on another machine, which has different dots from this world.
    /// Dots then become stubs before they are within the observer's braking distance, because on
    /// that machine each new stub is a spawn.
    pub is_remote: bool,
}

impl Observer {
    /// Creates an observer that stands outdoors with its camera at `position`, a view distance of
    /// 400 m and a 90-degree field of view.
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
