//! A world together with the cameras and the host that drive it.

use std::sync::Arc;
use std::time::Instant;

use glam::{DVec2, DVec3};
use throng::{DotOutput, Input, Observer, Simd, World};

use crate::camera::{self, Camera};
use crate::console::Bar;
use crate::cues::Cues;
use crate::failure::{Failure, Result};
use crate::figures::milliseconds;
use crate::host::Host;
use crate::profile::Recorder;
use crate::scene::Scene;
use crate::{census, setup};

/// The origin of the output moves in steps of this size, and so seldom.
const ORIGIN_STEP_M: f64 = 2048.0;
/// A fill that takes longer than this will not end.
const MAX_FILL_FRAMES: usize = 2000;

pub struct Simulation {
    world: World,
    cameras: Vec<Camera>,
    observers: Vec<Observer>,
    host: Host,
    cues: Cues,
    dt_seconds: f64,
    origin: DVec3,
    recorder: Option<Arc<Recorder>>,
}

impl Simulation {
    pub fn new(scene: &Scene, simd: Simd, dot_output: DotOutput) -> Result<Self> {
        let city = setup::load_city(scene)?;
        let patches = census::take(&city);
        if patches.is_empty() {
            let map = scene.map_path().unwrap_or("the generated city".as_ref());
            return Err(Failure::in_file(map, "the map has no streets that anybody may use"));
        }
        setup::warn_if_over_budget(scene, &city);
        let _bar = Bar::new("creating the world", 0);
        let cameras = camera::place(scene, &city, &patches);
        let starts: Vec<DVec2> = cameras.iter().map(Camera::position).collect();
        let mut config = setup::config(scene, &patches, &starts);
        config.simd = simd;
        config.dot_output = dot_output;
        let mut world = World::new(Arc::new(city), config)?;
        world.set_behaviour(scene.behaviour.clone())?;
        Ok(Self {
            world,
            cues: Cues::new(&scene.cues),
            cameras,
            observers: Vec::new(),
            host: Host::new(scene.seed, scene.frame_rate),
            dt_seconds: 1.0 / scene.frame_rate,
            origin: DVec3::ZERO,
            recorder: None,
        })
    }

    /// Has every later step recorded.
    pub fn record_with(&mut self, recorder: Arc<Recorder>) {
        self.world.set_profiler(Some(recorder.clone()));
        self.recorder = Some(recorder);
    }

    /// Makes the first so many cameras jump, and gives the mean distance.
    pub fn teleport(&mut self, count: usize) -> f64 {
        let jumps = self.cameras[..count].iter_mut().map(|camera| camera.jump(self.world.city()));
        jumps.sum::<f64>() / count as f64
    }

    /// Steps until one shows that a fill is over, and gives the time of each.
    pub fn fill(&mut self) -> Result<Vec<f64>> {
        let mut times_ms = Vec::new();
        while times_ms.len() < MAX_FILL_FRAMES {
            times_ms.push(self.step()?);
            if !self.is_filling() {
                return Ok(times_ms);
            }
        }
        Err(Failure::Input(format!("failed check: still filling after {MAX_FILL_FRAMES} frames")))
    }

    /// Runs a frame, and gives the milliseconds that the world's step alone took.
    pub fn step(&mut self) -> Result<f64> {
        let (city, dt_seconds) = (self.world.city(), self.dt_seconds);
        self.observers.clear();
        self.observers
            .extend(self.cameras.iter_mut().map(|camera| camera.advance(city, dt_seconds)));
        // Several observers are spread round the city's own origin, which then suits them best.
        if let [only] = &self.cameras[..] {
            self.origin = ((only.position() / ORIGIN_STEP_M).round() * ORIGIN_STEP_M).extend(0.0);
        }
        let played = self.cues.play(&mut self.world, &self.observers[0])?;
        let commands = self.host.commands(self.world.config().limits.commands - played);
        let mut input = Input::new(dt_seconds, &self.observers).with_commands(commands);
        input.origin = self.origin.into();

        let start = Instant::now();
        let frame = match &self.recorder {
            Some(recorder) => recorder.time_step(|| self.world.step(&input)),
            None => self.world.step(&input),
        }?;
        let elapsed = start.elapsed();
        self.host.receive(&frame)?;
        Ok(milliseconds(elapsed))
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    pub fn world_mut(&mut self) -> &mut World {
        &mut self.world
    }

    pub fn is_filling(&self) -> bool {
        self.world.frame().stats().filling
    }

    /// The observers of the last step.
    pub fn observers(&self) -> &[Observer] {
        &self.observers
    }

    /// What the last frame's instances are relative to.
    pub fn origin(&self) -> DVec3 {
        self.origin
    }
}

/// Runs `work` where every step uses a pool of that many threads.
pub fn with_threads<T: Send>(threads: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let refused = |error| Failure::Input(format!("cannot start {threads} threads: {error}"));
    pool.map_err(refused)?.install(work)
}
