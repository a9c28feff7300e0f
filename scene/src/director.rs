//! Starts a scene's world, and makes its script and its cameras go on.

use std::sync::Arc;

use glam::DVec2;
use throng::{City, Command, Config, Observer, World};

use crate::camera::{self, Camera};
use crate::cues::Cues;
use crate::error::{Result, SceneError};
use crate::{Scene, census, setup};

/// A camera covers at most this much time in a call, as it follows every lane on its way.
const MAX_SECONDS: f64 = 60.0;

/// What a scene does as time passes: its script, its stimuli and its cameras. Keep a clone with
/// a snapshot, to go back to both.
#[derive(Clone)]
pub struct Director {
    city: Arc<City>,
    cameras: Vec<Camera>,
    cues: Cues,
}

impl Scene {
    /// Makes the scene's world in a city, which is mostly that of [`Self::map`]. `adjust` may change
    /// the config first, to give the world a tag, say.
    pub fn start(
        &self,
        city: impl Into<Arc<City>>,
        adjust: impl FnOnce(&mut Config),
    ) -> Result<(World, Director)> {
        let city = city.into();
        let patches = census::take(&city);
        if patches.is_empty() {
            let map = self.map_path().unwrap_or("the city".as_ref());
            return Err(SceneError::in_file(map, "the map has no streets that anybody may use"));
        }
        let cameras = camera::place(self, &city, &patches);
        let starts: Vec<DVec2> = cameras.iter().map(Camera::position).collect();
        let mut config = setup::config(self, &patches, &starts);
        adjust(&mut config);
        let mut world = World::new(city.clone(), config)?;
        world.set_behaviour(self.behaviour.clone())?;
        let cues = Cues::new(&self.cues, self.populate(&mut world)?);
        Ok((world, Director { city, cameras, cues }))
    }
}

impl Director {
    /// Moves the scene's cameras on by up to a minute, and replaces `observers` with them.
    pub fn move_cameras(&mut self, dt_seconds: f64, observers: &mut Vec<Observer>) -> Result<()> {
        if !(0.0..=MAX_SECONDS).contains(&dt_seconds) {
            return Err(SceneError(format!("dt_seconds must be from 0 to {MAX_SECONDS}")));
        }
        observers.clear();
        observers.extend(self.cameras.iter_mut().map(|it| it.advance(&self.city, dt_seconds)));
        Ok(())
    }

    /// Submits the commands that are due, and tells `each` of them. Call it before every step. Any
    /// that the world has no room for wait, as do stimuli at the camera while there is none. A kill
    /// that `Limits::hosted` has no room for is an error.
    pub fn play(
        &mut self,
        world: &mut World,
        camera: Option<&Observer>,
        each: impl FnMut(Command),
    ) -> Result<()> {
        self.cues.play(world, camera, each)
    }

    /// Makes the first so many cameras jump, and gives the mean distance. Not a stable API.
    #[doc(hidden)]
    pub fn teleport(&mut self, count: usize) -> f64 {
        let jumps = self.cameras.iter_mut().take(count).map(|camera| camera.jump(&self.city));
        jumps.sum::<f64>() / count as f64
    }
}

impl std::fmt::Debug for Director {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Director").finish_non_exhaustive()
    }
}
