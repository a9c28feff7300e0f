//! Creates a scene's world, and runs its script and cameras.

use std::sync::Arc;

use glam::DVec2;
use throng::{City, Command, Config, Observer, World};

use crate::camera::{self, Camera};
use crate::cues::Cues;
use crate::error::{Result, SceneError};
use crate::{Scene, census, setup};

/// The maximum time that cameras advance in one call. It bounds the work, as a camera visits every lane on its route.
const MAX_SECONDS: f64 = 60.0;

/// Runs the parts of a scene that change over time: the script, the stimuli and the cameras. To rewind a scene,
/// keep a clone of the director with each world snapshot.
#[derive(Clone)]
pub struct Director {
    city: Arc<City>,
    cameras: Vec<Camera>,
    cues: Cues,
}

impl Scene {
    /// Creates the scene's world in `city`, which is usually baked from [`Self::map`]. `adjust` can change the
    /// config first, for example to set the world's tag.
    pub fn start(
        &self,
        city: impl Into<Arc<City>>,
        adjust: impl FnOnce(&mut Config),
    ) -> Result<(World, Director)> {
        let city = city.into();
        let patches = census::take(&city);
        if patches.is_empty() {
            let map = self.map_path().unwrap_or("the city".as_ref());
            return Err(SceneError::in_file(
                map,
                "the map has no streets that people or vehicles may use",
            ));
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
    /// Advances the scene's cameras by `dt_seconds`, from 0 to 60, and replaces the contents of `observers` with them.
    pub fn move_cameras(&mut self, dt_seconds: f64, observers: &mut Vec<Observer>) -> Result<()> {
        if !(0.0..=MAX_SECONDS).contains(&dt_seconds) {
            return Err(SceneError(format!("dt_seconds must be from 0 to {MAX_SECONDS}")));
        }
        observers.clear();
        observers.extend(self.cameras.iter_mut().map(|it| it.advance(&self.city, dt_seconds)));
        Ok(())
    }

    /// Submits the commands that are due, and calls `each` with every one. Call this before every step.
    ///
    /// Commands that the world has no room for stay queued. Stimuli placed at the camera stay queued while
    /// `camera` is `None`. A kill that exceeds `Limits::hosted` is an error.
    pub fn play(
        &mut self,
        world: &mut World,
        camera: Option<&Observer>,
        each: impl FnMut(Command),
    ) -> Result<()> {
        self.cues.play(world, camera, each)
    }

    /// Teleports the first `count` cameras, and returns the mean distance moved. Not a stable API.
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
