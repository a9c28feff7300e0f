//! Makes a scene's stimuli happen, each at its time.

use throng::behaviour::Order;
use throng::{Command, Observer, Problem, World};

use crate::failure::Result;
use crate::scene::Cue;

/// The cues that are yet to come, latest first.
pub struct Cues(Vec<Cue>);

impl Cues {
    pub fn new(cues: &[Cue]) -> Self {
        let mut cues = cues.to_vec();
        cues.sort_by(|a, b| a.at_seconds.total_cmp(&b.at_seconds));
        cues.reverse();
        Self(cues)
    }

    /// Submits those that are due, and gives how many. Any that the world has no room for wait.
    pub fn play(&mut self, world: &mut World, camera: &Observer) -> Result<u32> {
        let (now, mut played) = (world.frame().time_seconds(), 0);
        while let Some(cue) = self.0.last().filter(|cue| cue.at_seconds <= now) {
            let mut stimulus = cue.stimulus;
            if cue.is_at_camera {
                stimulus.position = camera.position;
                stimulus.position[2] -= f64::from(camera.altitude_m);
            }
            match world.submit(Command::Behaviour(Order::Stimulate(stimulus))) {
                Err(error) if matches!(error.problem, Problem::TooMany { .. }) => break,
                reply => reply?,
            };
            self.0.pop();
            played += 1;
        }
        Ok(played)
    }
}
