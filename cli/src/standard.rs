//! The standard scenes.

use std::path::PathBuf;

use clap::ValueEnum;
use throng_scene::Scene;

use crate::failure::Result;

/// The environment variable that names a folder of real maps.
const MAPS_VARIABLE: &str = "THRONG_MAPS";

/// The scenes that `bench` times. They are embedded, so that the program works from any folder.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum StandardScene {
    Street,
    City,
    Vista,
    Metropolis,
    Megacity,
    Hub,
    Helsinki,
}

impl StandardScene {
    fn name_and_text(self) -> (&'static str, &'static str) {
        match self {
            Self::Street => ("street", include_str!("../scenes/street.toml")),
            Self::City => ("city", include_str!("../scenes/city.toml")),
            Self::Vista => ("vista", include_str!("../scenes/vista.toml")),
            Self::Metropolis => ("metropolis", include_str!("../scenes/metropolis.toml")),
            Self::Megacity => ("megacity", include_str!("../scenes/megacity.toml")),
            Self::Hub => ("hub", include_str!("../scenes/hub.toml")),
            Self::Helsinki => ("helsinki", include_str!("../scenes/helsinki.toml")),
        }
    }

    pub fn name(self) -> &'static str {
        self.name_and_text().0
    }

    /// Parses the scene. Its map path, if any, is relative to the folder of real maps.
    pub fn scene(self) -> Result<Scene> {
        let (name, text) = self.name_and_text();
        Ok(Scene::parse(text.as_bytes(), maps_folder().unwrap_or_default().join(name))?)
    }
}

/// Why a standard scene cannot be played here, if it cannot.
pub fn reason_to_skip(scene: &Scene) -> Option<String> {
    let map = scene.map_path()?;
    match maps_folder() {
        None => Some(format!("{MAPS_VARIABLE} does not name a folder with {}", map.display())),
        Some(_) => (!map.exists()).then(|| format!("there is no {}", map.display())),
    }
}

fn maps_folder() -> Option<PathBuf> {
    std::env::var_os(MAPS_VARIABLE).filter(|folder| !folder.is_empty()).map(PathBuf::from)
}
