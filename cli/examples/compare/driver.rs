//! Holds one world, and steps it on request. Requests and replies are lines of JSON.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use glam::DVec3;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::{Deserialize, Serialize};
use serde_json::{Value, to_value};
use throng::{Command, DotOutput, EventKind, Input, Observer, Phase, Simd, World};
use throng_scene::internals::{Observers, Overrides};
use throng_scene::{Director, Scene};

use crate::Result;

/// Untimed steps at the start of a turn. They refill the caches that the other side has used.
const LEAD_IN_FRAMES: u32 = 10;
/// Steps after a teleport's fill, in which those left behind are despawned.
const AFTERMATH_FRAMES: u32 = 30;
/// A fill that takes longer than this will not end.
const MAX_FILL_FRAMES: usize = 2000;
/// The host builds an actor in up to this many steps.
const MAX_LATENCY_FRAMES: u64 = 30;
/// The origin of the output moves in steps of this size.
const ORIGIN_STEP_M: f64 = 2048.0;

#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Makes the world and its first frame on two threads. The reply is the seconds that took.
    Open { file: PathBuf, observers: Option<u32> },
    /// Ends the fill, and plays so many simulated seconds. The reply is null.
    WarmUp { seconds: u32 },
    /// The reply is a [`Step`] for each frame.
    Time { mode: Mode, frames: u32 },
    /// The reply is a [`Memory`].
    Memory,
    /// Makes the first observer jump, or all. The reply is a [`Teleport`].
    Teleport { all: bool },
}

/// How steps are run. Every mode does the same work, so one warm world serves for all.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Mode {
    /// One thread, and the best SIMD level.
    Default,
    Scalar,
    TwoThreads,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Step {
    pub ms: f64,
    pub move_ms: f64,
    /// The counts that [`WORK`] names.
    pub work: [u32; WORK.len()],
}

pub const WORK: [&str; 6] =
    ["dots", "stubs", "actors", "dots positioned", "stubs positioned", "stubs updated"];

#[derive(Serialize, Deserialize)]
pub struct Memory {
    pub world_bytes: u64,
    /// The most that the process has had resident, where the system tells.
    pub peak_bytes: Option<u64>,
}

#[derive(Serialize, Deserialize)]
pub struct Teleport {
    pub observers: usize,
    pub worst_ms: f64,
    pub frames_until_full: usize,
    /// The dots and stubs when the fill ended, as a share of those before the jump.
    pub fullness: f64,
}

/// Answers requests until its input ends.
pub fn serve() -> Result<()> {
    let mut driver = Driver::new()?;
    for line in std::io::stdin().lines() {
        println!("{}", driver.answer(serde_json::from_str(&line?)?)?);
    }
    Ok(())
}

/// The map that a scene needs and this machine lacks, if any.
pub fn missing_map(file: &Path) -> Result<Option<PathBuf>> {
    Ok(read_scene(file)?.map_path().filter(|map| !map.exists()).map(Path::to_owned))
}

/// Reads a scene, whose map is sought in `THRONG_MAPS`.
fn read_scene(file: &Path) -> Result<Scene> {
    let bytes = std::fs::read(file).map_err(|error| format!("{}: {error}", file.display()))?;
    let maps = PathBuf::from(std::env::var_os("THRONG_MAPS").unwrap_or_default());
    Ok(Scene::parse(&bytes, maps.join(file.file_name().unwrap_or_default()))?)
}

struct Driver {
    one_thread: ThreadPool,
    two_threads: ThreadPool,
    game: Option<Game>,
}

impl Driver {
    fn new() -> Result<Self> {
        let pool = |threads| ThreadPoolBuilder::new().num_threads(threads).build();
        Ok(Self { one_thread: pool(1)?, two_threads: pool(2)?, game: None })
    }

    fn answer(&mut self, request: Request) -> Result<Value> {
        let pool = match request {
            Request::Open { .. } | Request::Time { mode: Mode::TwoThreads, .. } => {
                &self.two_threads
            }
            _ => &self.one_thread,
        };
        pool.install(|| {
            Ok(match (request, &mut self.game) {
                (Request::Open { file, observers }, slot) => {
                    let start = Instant::now();
                    slot.insert(Game::open(&file, observers)?).step()?;
                    to_value(start.elapsed().as_secs_f64())?
                }
                (_, None) => return Err("no scene is open".into()),
                (Request::WarmUp { seconds }, Some(game)) => to_value(game.warm_up(seconds)?)?,
                (Request::Time { mode, frames }, Some(game)) => to_value(game.time(mode, frames)?)?,
                (Request::Memory, Some(game)) => to_value(game.memory())?,
                (Request::Teleport { all }, Some(game)) => to_value(game.teleport(all)?)?,
            })
        })
    }
}

/// A world, its cameras, and a host that builds every actor late.
struct Game {
    world: World,
    director: Director,
    observers: Vec<Observer>,
    frame_rate: f64,
    frame: u64,
    /// The host's answers, by the frame that they are due in and then by actor.
    answers: BTreeMap<(u64, u64), Command>,
    actors_built: u64,
}

impl Game {
    fn open(file: &Path, observers: Option<u32>) -> Result<Self> {
        let overrides = Overrides { observers: observers.map(Observers), ..Overrides::default() };
        let scene = overrides.over(read_scene(file)?);
        let city = scene.map(&mut |_| {})?.bake()?;
        let (mut world, director) =
            scene.start(city, |config| config.dot_output = DotOutput::InView)?;
        let start = Instant::now();
        world.set_stopwatch(Some(Arc::new(move || start.elapsed())));
        Ok(Self {
            world,
            director,
            observers: Vec::new(),
            frame_rate: scene.frame_rate(),
            frame: 0,
            answers: BTreeMap::new(),
            actors_built: 0,
        })
    }

    fn warm_up(&mut self, seconds: u32) -> Result<()> {
        self.fill()?;
        self.play((f64::from(seconds) * self.frame_rate) as u32).map(drop)
    }

    fn time(&mut self, mode: Mode, frames: u32) -> Result<Vec<Step>> {
        self.set_simd(if matches!(mode, Mode::Scalar) { Simd::Scalar } else { Simd::Auto })?;
        self.play(LEAD_IN_FRAMES)?;
        self.play(frames)
    }

    fn memory(&self) -> Memory {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB"));
        let peak_kb = peak.and_then(|number| number.trim().parse::<u64>().ok());
        Memory { world_bytes: self.world.memory().total(), peak_bytes: peak_kb.map(|kb| kb * 1024) }
    }

    fn teleport(&mut self, all: bool) -> Result<Teleport> {
        self.time(Mode::Default, 0)?;
        let (observers, before) = (if all { self.observers.len() } else { 1 }, self.members());
        self.director.teleport(observers);
        let fill = self.fill()?;
        let fullness = self.members() / before;
        let aftermath = self.play(AFTERMATH_FRAMES)?;
        let worst_ms = fill.iter().chain(&aftermath).map(|step| step.ms).fold(0.0, f64::max);
        // The last step of the fill only shows that it is over.
        Ok(Teleport { observers, worst_ms, frames_until_full: fill.len() - 1, fullness })
    }

    fn members(&self) -> f64 {
        let stats = self.world.frame().stats();
        f64::from(stats.dots.total() + stats.stubs.total())
    }

    fn set_simd(&mut self, simd: Simd) -> Result<()> {
        let mut config = *self.world.config();
        if std::mem::replace(&mut config.simd, simd) != simd {
            self.world.configure(config)?;
        }
        Ok(())
    }

    fn fill(&mut self) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        while steps.len() < MAX_FILL_FRAMES {
            steps.push(self.step()?);
            if !self.world.frame().stats().filling {
                return Ok(steps);
            }
        }
        Err(format!("still filling after {MAX_FILL_FRAMES} frames").into())
    }

    fn play(&mut self, frames: u32) -> Result<Vec<Step>> {
        (0..frames).map(|_| self.step()).collect()
    }

    /// Runs a frame, of which only the world's step is timed.
    fn step(&mut self) -> Result<Step> {
        let dt_seconds = 1.0 / self.frame_rate;
        self.director.move_cameras(dt_seconds, &mut self.observers)?;
        self.director.play(&mut self.world, self.observers.first(), |_| {})?;
        let commands = self.due_answers();
        let mut input = Input::new(dt_seconds, &self.observers).with_commands(&commands);
        if let [only] = &self.observers[..] {
            let origin = (DVec3::from(only.position) / ORIGIN_STEP_M).round() * ORIGIN_STEP_M;
            input.origin = origin.with_z(0.0).into();
        }
        let start = Instant::now();
        self.world.step(&input)?;
        let ms = start.elapsed().as_secs_f64() * 1.0e3;
        self.build_actors();
        let stats = self.world.frame().stats();
        let work = [
            stats.dots.total(),
            stats.stubs.total(),
            stats.actors.total(),
            stats.dots_positioned,
            stats.stubs_positioned,
            stats.stubs_updated,
        ];
        Ok(Step { ms, move_ms: f64::from(stats.phase_seconds(Phase::Move)) * 1.0e3, work })
    }

    fn due_answers(&mut self) -> Vec<Command> {
        self.frame += 1;
        let later = self.answers.split_off(&(self.frame + 1, 0));
        std::mem::replace(&mut self.answers, later).into_values().collect()
    }

    fn build_actors(&mut self) {
        for event in self.world.frame().events() {
            if let EventKind::BuildActor { token, .. } = event.kind {
                self.actors_built += 1;
                let actor = self.actors_built;
                let due = self.frame + 1 + actor % MAX_LATENCY_FRAMES;
                self.answers.insert((due, actor), Command::ActorBuilt { token, actor });
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn warm_driver() -> Driver {
        let mut driver = Driver::new().unwrap();
        let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../fixtures/street.toml").into();
        driver.answer(Request::Open { file, observers: None }).unwrap();
        driver.answer(Request::WarmUp { seconds: 2 }).unwrap();
        driver
    }

    #[test]
    fn every_mode_times_a_warm_world_at_its_own_simd_level() {
        let outcomes = [Mode::Default, Mode::Scalar, Mode::TwoThreads].map(|mode| {
            let mut driver = warm_driver();
            let reply = driver.answer(Request::Time { mode, frames: 3 }).unwrap();
            let steps: Vec<Step> = serde_json::from_value(reply).unwrap();
            assert_eq!(steps.len(), 3);
            assert!(steps.iter().all(|step| 0.0 < step.move_ms && step.move_ms < step.ms));
            assert!(steps[0].work[..5].iter().all(|&count| count > 50), "{:?}", steps[0].work);
            let world = &driver.game.as_ref().unwrap().world;
            assert!(world.frame().time_seconds() > 2.0);
            (world.state_hash(), world.config().simd)
        });
        assert_eq!(outcomes.map(|(_, simd)| simd), [Simd::Auto, Simd::Scalar, Simd::Auto]);
        assert_eq!(outcomes[0], outcomes[2]);
    }
}
