//! What a host gives to a step.

use super::all::*;
use super::{Space, ToC, ToRust, Twin, Wrong};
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
    /// Its size.
    pub size: u32,
    /// The gates that the host holds shut.
    pub gates: Gates,
    /// The time to advance. More than the limit of a step is clamped.
    pub dt_seconds: f64,
    /// Who is looking.
    pub observers: List<Observer>,
    /// Taken in order. The frame has a reply to each.
    pub commands: List<Command>,
    /// What the host has put in the streets, besides the observers.
    pub bodies: List<Body>,
    /// Multiplies densities for this step only, from 0 to 100.
    pub density_scale: PerKind<f32>,
    /// Multiplies ranges for this step only, from 0 to 100.
    pub range_scale: PerKind<f32>,
    /// Instances are given relative to this point. Keep it near the camera for precision.
    pub origin: Point,
    /// Places, such as a fight, near which stubs deserve actors more.
    pub points_of_interest: List<Point>,
    /// Fragments that the host found hidden from every observer last frame.
    pub occluded_fragments: List<FragmentId>,
    /// Stubs that the host found hidden from every observer last frame.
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
