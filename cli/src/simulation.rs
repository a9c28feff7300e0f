//! A world together with the cameras and the host that drive it.

use crate::network::Network;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use glam::DVec3;
use throng::persist::{self, Loaded};
use throng::{City, DotOutput, Input, Observer, Simd, World};
use throng_scene::internals::Threads;
use throng_scene::{Director, Scene};

use crate::console::Bar;
use crate::failure::{Failure, Result};
use crate::figures::milliseconds;
use crate::host::Host;
use crate::profile::Recorder;
use crate::setup;
use crate::shortage::Shortages;

/// The output origin moves in steps of this size, so it moves rarely.
const ORIGIN_STEP_M: f64 = 2048.0;
/// A fill that takes longer than this is assumed never to end.
const MAX_FILL_FRAMES: usize = 2000;
/// The number of frames between a recording's hashes. Hashing costs about as much as a few steps.
const HASH_EVERY: u32 = 10;

pub struct Simulation {
    world: World,
    director: Director,
    observers: Vec<Observer>,
    host: Host,
    responder_names: Vec<String>,
    shortages: Shortages,
    dt_seconds: f64,
    origin: DVec3,
    recorder: Option<Arc<Recorder>>,
    recording: Option<persist::Recorder>,
    /// If set, the cameras belong to its clients, and `world` is the server's.
    network: Option<Network>,
}

/// A frame as some observers see it.
#[derive(Clone, Copy)]
pub struct Shown<'a> {
    pub world: &'a World,
    pub observers: &'a [Observer],
    /// The origin that the frame's instances are relative to.
    pub origin: DVec3,
    pub is_cut: bool,
    pub responder_names: &'a [String],
}

impl Shown<'_> {
    pub fn for_first_observer(self) -> Self {
        Self { observers: &self.observers[..1], ..self }
    }
}

pub fn origin_near(observer: &Observer) -> DVec3 {
    ((DVec3::from(observer.position) / ORIGIN_STEP_M).round() * ORIGIN_STEP_M).with_z(0.0)
}

impl Simulation {
    pub fn new(scene: &Scene, simd: Simd, dot_output: DotOutput) -> Result<Self> {
        Self::in_city(scene, setup::load_city(scene)?, simd, dot_output)
    }

    pub fn in_city(scene: &Scene, city: City, simd: Simd, dot_output: DotOutput) -> Result<Self> {
        let bar = Bar::new("creating the world", 0);
        let (world, director) =
            scene.start(city, |config| (config.simd, config.dot_output) = (simd, dot_output))?;
        drop(bar);
        setup::warn_if_over_budget(scene, &world);
        Ok(Self {
            host: Host::new(world.config().seed, scene.frame_rate()),
            world,
            responder_names: scene.responder_names().map(String::from).collect(),
            shortages: Shortages::default(),
            director,
            recording: None,
            network: None,
            observers: Vec::new(),
            dt_seconds: 1.0 / scene.frame_rate(),
            origin: DVec3::ZERO,
            recorder: None,
        })
    }

    /// Starts recording the inputs. The recording embeds the city file.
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

    /// Profiles all later steps with `recorder`.
    pub fn record_with(&mut self, recorder: Arc<Recorder>) {
        self.world.set_profiler(Some(recorder.clone()));
        self.recorder = Some(recorder);
    }

    pub fn stop_profiling(&mut self) {
        self.world.set_profiler(None);
        self.recorder = None;
    }

    /// Teleports the first `count` cameras, and returns the mean distance moved.
    pub fn teleport(&mut self, count: usize) -> f64 {
        self.director.teleport(count)
    }

    /// Steps until a frame reports that the fill is over, and returns the time of each step.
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

    /// Runs a frame, and returns the time of the world's step alone, in milliseconds.
    pub fn step(&mut self) -> Result<f64> {
        let dt_seconds = self.dt_seconds;
        self.director.move_cameras(dt_seconds, &mut self.observers)?;
        // Several observers are spread around the city's origin, so that origin is kept for them.
        if let [only] = &self.observers[..] {
            self.origin = origin_near(only);
        }
        let mut played = Vec::new();
        self.director.play(&mut self.world, self.observers.first(), |it| played.push(it))?;
        if let Some(network) = &mut self.network {
            played.extend(network.before_step(&mut self.world, &self.observers, dt_seconds)?);
        }
        let observers = self.network.as_ref().map_or(&self.observers[..], Network::observers);
        let commands =
            self.host.commands(self.world.config().limits.commands - played.len() as u32);
        let mut input = Input::new(dt_seconds, observers).with_commands(commands);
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
        self.shortages.watch(&self.world);
        if let Some(network) = &mut self.network {
            network.after_step(&self.world, milliseconds(elapsed), dt_seconds)?;
        }
        Ok(milliseconds(elapsed))
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    pub fn serve(&mut self, network: Network) {
        self.network = Some(network);
    }

    pub fn network(&self) -> Option<&Network> {
        self.network.as_ref()
    }

    pub fn shown(&self) -> Shown<'_> {
        let Self { world, observers, origin, responder_names, .. } = self;
        Shown { world, observers, origin: *origin, is_cut: self.is_filling(), responder_names }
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

    /// The origin that the last frame's instances are relative to.
    pub fn origin(&self) -> DVec3 {
        self.origin
    }
}

/// Runs `work` in a rayon pool of `threads` threads, or of one thread per core.
pub fn with_threads<T: Send>(
    threads: Option<Threads>,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    let cores = || std::thread::available_parallelism().map_or(1, usize::from);
    let threads = threads.map_or_else(cores, |threads| threads.0);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    let to_failure = |error| Failure::Input(format!("cannot start {threads} threads: {error}"));
    pool.map_err(to_failure)?.install(work)
}
