//! Scene files for Throng. A [`Scene`] names or generates a city, and defines a world's settings and demand.
//! Its [`Director`] then plays the script, and moves scripted cameras for a host that has none of its own.
//!
//! ```
//! use throng::Input;
//! use throng_scene::Scene;
//!
//! let scene = Scene::parse(b"hour = 18\n[city]\nsize_m = 600", "evening.toml")?;
//! let city = scene.map(&mut |_| {})?.bake()?;
//! let (mut world, mut director) = scene.start(city, |config| config.tag = 7)?;
//!
//! let mut observers = Vec::new();
//! for _ in 0..60 {
//!     director.move_cameras(1.0 / 60.0, &mut observers)?;
//!     director.play(&mut world, observers.first(), |_| {})?;
//!     world.step(&Input::new(1.0 / 60.0, &observers))?;
//! }
//! assert!(world.frame().stats().stubs.people > 0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bounds;
mod camera;
mod census;
mod cues;
mod director;
mod error;
mod file;
#[allow(missing_docs, reason = "only the program uses it")]
mod overrides;
#[allow(missing_docs, reason = "only the program uses it")]
mod random;
mod scene;
mod setup;

pub use director::Director;
pub use error::SceneError;
pub use scene::Scene;

/// Items shared with the `throng` program. Not a stable API.
#[doc(hidden)]
pub mod internals {
    pub use crate::bounds::{
        Actors, Dots, Frames, Hour, Observers, Seed, Stubs, Threads, View, grouped,
    };
    pub use crate::error::unreadable;
    pub use crate::file::classes::ClassSet;
    pub use crate::file::script::member_name;
    pub use crate::overrides::Overrides;
    pub use crate::random::{Purpose, Random};
    pub use crate::scene::CameraKind;
    pub use crate::setup::{LATENCY_SECONDS, Shortfall, client_world, map_within, shortfalls};
}
