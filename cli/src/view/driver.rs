//! Supplies a viewed world's inputs. A snapshot and a clone of the driver are all that a rewind needs.

use std::time::Duration;

use throng::persist::Player;
use throng::{Input, World};
use throng_scene::Director;

use super::pilot::Observers;
use crate::failure::{Failure, Result};
use crate::host::Host;

/// The step interval to use when no time was simulated, such as before a recording's first step.
const DEFAULT_STEP: Duration = Duration::from_micros(16_667);

#[derive(Clone)]
pub enum Driver {
    Scene(Box<Live>),
    Recording(Player),
}

#[derive(Clone)]
pub struct Live {
    pub observers: Observers,
    director: Director,
    host: Host,
    dt_seconds: f64,
}

impl Driver {
    pub fn of_scene(director: Director, cameras: u32, world: &World, frame_rate: f64) -> Self {
        let (observers, host) =
            (Observers::new(cameras), Host::new(world.config().seed, frame_rate));
        Self::Scene(Box::new(Live { observers, director, host, dt_seconds: 1.0 / frame_rate }))
    }

    /// Begins a step. Returns `false` if a recording has no more steps.
    pub fn begin(&mut self, world: &mut World) -> Result<bool> {
        match self {
            Self::Scene(live) => live.begin(world).map(|()| true),
            Self::Recording(player) => {
                let has_begun = player.begin(world).map_err(|it| Failure::Input(it.to_string()))?;
                match &player.outcome().divergence {
                    None => Ok(has_begun),
                    Some(it) => Err(Failure::Input(format!(
                        "the replay differs at frame {}, in {}.{}",
                        it.frame, it.table, it.column
                    ))),
                }
            }
        }
    }

    pub fn end(&mut self, world: &mut World) -> Result<()> {
        let frame = world.end()?;
        match self {
            Self::Scene(live) => live.host.receive(&frame),
            Self::Recording(_) => Ok(()),
        }
    }

    /// How long to wait after a step that simulated `simulated_seconds`.
    pub fn pace(simulated_seconds: f64) -> Duration {
        if simulated_seconds > 0.0 {
            Duration::from_secs_f64(simulated_seconds.min(0.5))
        } else {
            DEFAULT_STEP
        }
    }
}

impl Live {
    fn begin(&mut self, world: &mut World) -> Result<()> {
        let observers =
            self.observers.advance(&mut self.director, world.city(), self.dt_seconds)?;
        self.director.play(world, observers.first(), |_| {})?;
        // If the browser's commands have left no room for an answer, it is treated as lost.
        for &answer in self.host.commands(world.config().limits.commands) {
            _ = world.submit(answer);
        }
        Ok(world.begin(&Input::new(self.dt_seconds, observers))?)
    }
}
