//! A world together with the cameras and the host that drive it.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use glam::{DVec2, DVec3};
use throng::persist::{self, Loaded};
use throng::{City, DotOutput, Input, Observer, Simd, World};

use crate::bounds::Threads;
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
/// The frames between a recording's hashes. Taking them costs about as much as a few steps.
const HASH_EVERY: u32 = 10;

pub struct Simulation {
    world: World,
    cameras: Vec<Camera>,
    observers: Vec<Observer>,
    host: Host,
    cues: Cues,
    dt_seconds: f64,
    origin: DVec3,
    recorder: Option<Arc<Recorder>>,
    recording: Option<persist::Recorder>,
}

impl Simulation {
    pub fn new(scene: &Scene, simd: Simd, dot_output: DotOutput) -> Result<Self> {
        Self::in_city(scene, setup::load_city(scene)?, simd, dot_output)
    }

    pub fn in_city(scene: &Scene, city: City, simd: Simd, dot_output: DotOutput) -> Result<Self> {
        let patches = census::take(&city);
        if patches.is_empty() {
            let map = scene.map_path().unwrap_or("the generated city".as_ref());
            return Err(Failure::in_file(map, "the map has no streets that anybody may use"));
        }
        let bar = Bar::new("creating the world", 0);
        let cameras = camera::place(scene, &city, &patches);
        let starts: Vec<DVec2> = cameras.iter().map(Camera::position).collect();
        let mut config = setup::config(scene, &patches, &starts);
        config.simd = simd;
        config.dot_output = dot_output;
        let mut world = World::new(Arc::new(city), config)?;
        world.set_behaviour(scene.behaviour.clone())?;
        let cues = Cues::new(&scene.cues, scene.populate(&mut world)?);
        drop(bar);
        setup::warn_if_over_budget(scene, world.city());
        Ok(Self {
            cues,
            world,
            recording: None,
            cameras,
            observers: Vec::new(),
            host: Host::new(scene.seed, scene.frame_rate),
            dt_seconds: 1.0 / scene.frame_rate,
            origin: DVec3::ZERO,
            recorder: None,
        })
    }

    /// Starts a recording of the inputs, which keeps the city's file with them.
    pub fn start_recording(&mut self, city_file: &[u8]) -> Result<()> {
        self.recording = Some(persist::Recorder::new(&self.world, HASH_EVERY, city_file)?);
        Ok(())
    }

    pub fn finish_recording(&mut self) -> Option<Vec<u8>> {
        self.recording.take().map(|recording| recording.finish(&self.world))
    }

    pub fn load(&mut self, path: &Path, save: &[u8]) -> Result<Loaded> {
        let loaded = self.world.load(save).map_err(|error| Failure::in_file(path, error))?;
        self.recording.iter_mut().for_each(|recording| recording.opened(save));
        Ok(loaded)
    }

    /// Has the time of every later step recorded.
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
        let commands =
            self.host.commands(self.world.config().limits.commands - played.len() as u32);
        let mut input = Input::new(dt_seconds, &self.observers).with_commands(commands);
        input.origin = self.origin.into();

        let start = Instant::now();
        match &self.recorder {
            Some(recorder) => recorder.time_step(|| self.world.step(&input)),
            None => self.world.step(&input),
        }?;
        let elapsed = start.elapsed();
        if let Some(recording) = &mut self.recording {
            played.into_iter().for_each(|command| recording.submitted(command));
            recording.stepped(&self.world, &input);
        }
        self.host.receive(&self.world.frame())?;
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

/// Runs `work` where every step uses a pool of that many threads, or of one for each core.
pub fn with_threads<T: Send>(
    threads: Option<Threads>,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let threads = threads.map_or_else(cores, |threads| threads.0);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let refused = |error| Failure::Input(format!("cannot start {threads} threads: {error}"));
    pool.map_err(refused)?.install(work)
}
