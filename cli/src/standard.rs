//! The standard scenes.

use clap::ValueEnum;
use throng_scene::Scene;

use crate::failure::Result;

/// The scenes that `bench` times. They are part of the program, so that it works from anywhere.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum StandardScene {
    Street,
    City,
    Vista,
    Metropolis,
    Megacity,
}

impl StandardScene {
    fn name_and_text(self) -> (&'static str, &'static str) {
        match self {
            Self::Street => ("street", include_str!("../../fixtures/street.toml")),
            Self::City => ("city", include_str!("../../fixtures/city.toml")),
            Self::Vista => ("vista", include_str!("../../fixtures/vista.toml")),
            Self::Metropolis => ("metropolis", include_str!("../../fixtures/metropolis.toml")),
            Self::Megacity => ("megacity", include_str!("../../fixtures/megacity.toml")),
        }
    }

    pub fn name(self) -> &'static str {
        self.name_and_text().0
    }

    pub fn scene(self) -> Result<Scene> {
        let (name, text) = self.name_and_text();
        Ok(Scene::parse(text.as_bytes(), name)?)
    }
}
