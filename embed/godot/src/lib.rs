//! A Godot 4 extension that keeps a city alive round its cameras. It adds the nodes `Throng` and
//! `ThrongObserver`.

mod cast;
mod crowd;
mod files;
mod node;
mod observer;
mod streets;

use godot::prelude::*;
use throng::Axes;

#[allow(unsafe_code, missing_docs, reason = "it is the entry that Godot calls")]
mod entry {
    use godot::prelude::{ExtensionLibrary, gdextension};

    struct Extension;

    // SAFETY: Godot's objects are used only on the thread that calls in.
    #[gdextension]
    unsafe impl ExtensionLibrary for Extension {}
}

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn to_godot(point: [f64; 3]) -> Vector3 {
    Vector3::from_array(Axes::GODOT.point_to_host(point).map(|value| value as f32))
}

fn from_godot(point: Vector3) -> [f64; 3] {
    Axes::GODOT.point_from_host(point.to_array().map(f64::from))
}

fn kind_of(number: i64) -> Outcome<throng::Kind> {
    let kind = usize::try_from(number).ok().and_then(|it| throng::Kind::ON_LANES.get(it));
    Ok(*kind.ok_or("kind must be Throng.PERSON or Throng.VEHICLE")?)
}
