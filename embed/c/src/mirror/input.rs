//! The input of a step.

use super::all::*;
use super::{BadArgument, Space, ToC, ToRust, Twin};
use super::{Versioned, zeroed};

enums! {
    #[of(throng::Interior)] enum Interior { Outdoors, Shallow, Deep }
    #[of(throng::Locomotion)] enum Locomotion { Walking, Driving, Flying }
}

flags! {
    #[of(throng::Gates)] struct Gates(u32);
}

records! {
    #[of(throng::Observer)]
    #[input(throng::Observer::new([0.0; 3], [1.0, 0.0, 0.0]), throng_observer_defaults)] #[spare(22)]
    struct Observer {
        id: u64, position: Point, eye: Point, facing: Direction, velocity: Vector, fov_deg: f32,
        vertical_fov_deg: f32, view_m: f32, lod_scale: f32, zoom: f32, altitude_m: f32,
        body_m: [f32; 2], interior: Interior, locomotion: Locomotion, cutscene: Bool, cut: Bool,
        is_harmless: Bool, is_remote: Bool,
    }
}

/// The input of one step.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Input {
    /// The size of this struct, in bytes.
    pub size: u32,
    /// The gates that the host keeps closed.
    pub gates: Gates,
    /// The time to advance, in seconds. It is clamped to the config's `max_step_seconds`.
    pub dt_seconds: f64,
    /// The cameras.
    pub observers: List<Observer>,
    /// Commands to apply, in order. The frame has a reply to each.
    pub commands: List<Command>,
    /// The host's own bodies in the streets, besides the observers.
    pub bodies: List<Body>,
    /// Multiplies densities for this step only, from 0 to 100.
    pub density_scale: PerKind<f32>,
    /// Multiplies ranges for this step only, from 0 to 100.
    pub range_scale: PerKind<f32>,
    /// Instance positions are relative to this point. Keep it near the camera for precision.
    pub origin: Point,
    /// Places, such as a fight, near which stubs rank higher for actors.
    pub points_of_interest: List<Point>,
    /// Fragments that the host found to be hidden from every observer in the last frame.
    pub occluded_fragments: List<FragmentId>,
    /// Stubs that the host found to be hidden from every observer in the last frame.
    pub occluded_stubs: List<Handle>,
}

// SAFETY: each of its fields is a twin.
unsafe impl Twin for Input {}

defaults!(Input, throng_input_defaults, size; |space| {
    let usual = throng::Input::new(1.0 / 60.0, &[]);
    Input {
        size: size_of::<Input>() as u32,
        dt_seconds: usual.dt_seconds,
        density_scale: ToC::of(&usual.density_scale, space),
        range_scale: ToC::of(&usual.range_scale, space),
        ..zeroed()
    }
});

impl Versioned for Input {
    const STARTS: &[usize] = &[];

    fn defaults() -> Self {
        Self::default()
    }
}
