//! Conversions between Godot's values and Throng's. A script refers to an enum variant by its snake-case name.

use std::fmt::Debug;
use std::str::FromStr;

use bitflags::Flags;
use godot::prelude::*;
use throng::{Activity, Axes, Kind};

use crate::Outcome;

pub fn to_godot(point: [f64; 3]) -> Vector3 {
    Vector3::from_array(Axes::GODOT.point_to_host(point).map(|value| value as f32))
}

pub fn from_godot(point: Vector3) -> [f64; 3] {
    Axes::GODOT.point_from_host(point.to_array().map(f64::from))
}

/// Returns a box's lowest and highest corners in Throng's axes.
pub fn corners_of(bounds: Aabb) -> [[f64; 3]; 2] {
    let ([west, north, low], [east, south, high]) =
        (from_godot(bounds.abs().position), from_godot(bounds.abs().end()));
    [[west, south, low], [east, north, high]]
}

pub fn transform_of(position: [f64; 3], heading: f32) -> Transform3D {
    Transform3D::new(
        Basis::from_axis_angle(Vector3::UP, Axes::GODOT.heading_to_host(heading)),
        to_godot(position),
    )
}

/// Returns the rotation about y of a basis, whatever its tilt and scale.
pub fn yaw_of(basis: Basis) -> f32 {
    basis.col_c().x.atan2(basis.col_c().z)
}

pub fn heading_of(basis: Basis) -> f32 {
    Axes::GODOT.heading_from_host(yaw_of(basis))
}

pub fn body_of(
    transform: Transform3D,
    velocity: Vector3,
    [length_m, width_m]: [f32; 2],
) -> throng::Body {
    let mut body = throng::Body::new(
        from_godot(transform.origin),
        heading_of(transform.basis),
        length_m,
        width_m,
    );
    body.velocity = Axes::GODOT.vector_from_host(velocity.to_array());
    body
}

pub fn kind_of(number: i64) -> Outcome<Kind> {
    let kind = usize::try_from(number).ok().and_then(|it| Kind::ON_LANES.get(it));
    Ok(*kind.ok_or("kind must be Throng.PERSON or Throng.VEHICLE")?)
}

pub fn integer<T: TryFrom<i64>>(what: &str, number: i64) -> Outcome<T> {
    Ok(T::try_from(number).map_err(|_| format!("{what} is out of range: {number}"))?)
}

/// Turns `OutOfRange` into "out_of_range".
pub fn name_of(variant: impl Debug) -> String {
    let mut name = String::new();
    for letter in format!("{variant:?}").chars().take_while(char::is_ascii_alphanumeric) {
        name.extend((letter.is_ascii_uppercase() && !name.is_empty()).then_some('_'));
        name.push(letter.to_ascii_lowercase());
    }
    name
}

pub fn named<T: Debug + Copy>(what: &str, name: &GString, all: &[T]) -> Outcome<T> {
    lookup(what, name, all.iter().map(|&it| (name_of(it), it)))
}

pub fn lookup<T>(
    what: &str,
    name: &GString,
    all: impl IntoIterator<Item = (impl AsRef<str>, T)>,
) -> Outcome<T> {
    let (wanted, mut names) = (name.to_string(), Vec::new());
    for (known, value) in all {
        if known.as_ref().eq_ignore_ascii_case(&wanted) {
            return Ok(value);
        }
        names.push(known.as_ref().to_lowercase());
    }
    Err(format!("{what} must be one of {}, not \"{wanted}\"", names.join(", ")).into())
}

/// Returns N for the name "host_N", which stands for a value that the game defines.
pub fn host_number<T: FromStr>(name: &GString) -> Option<T> {
    name.to_string().strip_prefix("host_")?.parse().ok()
}

/// Parses a set of flags. `host` gives the flag that "host_N" stands for, in a type that has such flags.
pub fn flags_of<T: Flags>(
    what: &str,
    names: &PackedStringArray,
    host: fn(u32) -> Option<T>,
) -> Outcome<T> {
    names.as_slice().iter().try_fold(T::empty(), |all, name| {
        let own = host_number(name).and_then(host);
        Ok(all.union(own.map_or_else(|| lookup(what, name, T::all().iter_names()), Ok)?))
    })
}

/// The inverse of [`flags_of`].
pub fn flag_names<T: Flags + Copy>(flags: T, host: fn(u32) -> Option<T>) -> PackedStringArray {
    let own =
        (0..).map_while(|number| Some((number, host(number)?))).filter(|it| flags.contains(it.1));
    let names = flags
        .iter_names()
        .map(|it| it.0.to_lowercase())
        .chain(own.map(|it| format!("host_{}", it.0)));
    names.map(|it| it.as_str().into()).collect()
}

pub fn activity_named(name: &GString) -> Outcome<Activity> {
    lookup(
        "activity",
        name,
        (0..=Activity::Confronting as u8).map(Activity::from_number).map(|it| (name_of(it), it)),
    )
}

/// A dictionary of optional settings.
pub struct Options(VarDictionary);

impl Options {
    pub fn new(given: VarDictionary, known: &[&str]) -> Outcome<Self> {
        for key in given.keys_array().iter_shared() {
            lookup("an option", &key.stringify(), known.iter().map(|it| (it, ())))?;
        }
        Ok(Self(given))
    }

    pub fn get<T: FromGodot>(&self, key: &str) -> Outcome<Option<T>> {
        let value = self.0.iter_shared().find(|it| it.0.stringify() == key).map(|it| it.1);
        Ok(value
            .map(|it| it.try_to_relaxed().map_err(|_| format!("the option {key} cannot be {it}")))
            .transpose()?)
    }

    /// Leaves `place` unchanged if the option is absent.
    pub fn read<T: FromGodot>(&self, key: &str, place: &mut T) -> Outcome {
        self.get(key)?.into_iter().for_each(|value| *place = value);
        Ok(())
    }
}
