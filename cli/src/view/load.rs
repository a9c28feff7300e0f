//! Loads a scene or a recording into a world, and reloads it on another thread when its file changes.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use throng::city::CityPlan;
use throng::persist::{FileKind, Recording};
use throng::{DotOutput, World};
use throng_maps::Map;
use throng_scene::Scene;
use throng_scene::internals::Overrides;

use super::driver::Driver;
use crate::commands::map_of_recording;
use crate::failure::{Failure, Result};
use crate::{input, setup};

/// A file is loaded once it has been unchanged for this long, to avoid reading a half-written file.
const WATCH_INTERVAL: Duration = Duration::from_millis(200);

pub enum Source {
    Input(Option<PathBuf>),
    /// A recording uploaded by a browser, with its name.
    Sent(String, Vec<u8>),
}

pub enum LoadRequest {
    Open(String, Vec<u8>),
    /// Returns to the input given on the command line.
    GoBack,
}

pub struct Loaded {
    pub world: World,
    pub driver: Driver,
    pub title: String,
    pub plan: CityPlan,
    pub map_path: Option<PathBuf>,
    /// The number of steps, for a recording.
    pub length: Option<u64>,
    pub is_sent: bool,
}

impl Source {
    pub fn load(self, overrides: Overrides) -> Result<Loaded> {
        match self {
            Self::Sent(name, bytes) => {
                Ok(Loaded { is_sent: true, ..recording(Path::new(&name), &bytes)? })
            }
            Self::Input(Some(path)) if is_throng_file(&path) => {
                recording(&path, &input::read(&path, FileKind::Recording)?)
            }
            Self::Input(Some(path)) => {
                let opened = Scene::open(&path)?;
                // A scene file chooses whether it has buildings. A bare map always has them.
                let buildings = overrides.buildings || opened.map_path() == Some(&path);
                scene(&Overrides { buildings, ..overrides }.over(opened), title_of(&path))
            }
            Self::Input(None) => scene(
                &Overrides { buildings: true, ..overrides }.over(Scene::default()),
                "a generated city".into(),
            ),
        }
    }
}

/// Whether the file is in one of Throng's binary formats. Saves and snapshots count too, so that the error can
/// name their kind. Pipes are not probed, as they cannot be read twice.
fn is_throng_file(path: &Path) -> bool {
    let mut head = [0; input::HEAD_BYTES as usize];
    path.is_file()
        && std::fs::File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok()
        && FileKind::of(&head).is_some()
}

fn title_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into()
}

fn scene(scene: &Scene, title: String) -> Result<Loaded> {
    let map = setup::load_map(scene)?;
    let (world, director) = scene.start(setup::bake(&map)?, |_| {})?;
    let driver = Driver::of_scene(director, scene.observers(), &world, scene.frame_rate());
    Ok(Loaded {
        world,
        driver,
        title,
        plan: map.plan,
        map_path: scene.map_path().map(Into::into),
        length: None,
        is_sent: false,
    })
}

fn recording(path: &Path, bytes: &[u8]) -> Result<Loaded> {
    let recording = Recording::open(bytes).map_err(|error| Failure::in_file(path, error))?;
    let (map, mut config): (Map, _) = (map_of_recording(path, &recording)?, recording.config());
    (config.simd, config.dot_output) = (throng::Simd::Auto, DotOutput::InView);
    let world = World::new(setup::bake(&map)?, config)?;
    let player = recording.player(&world).map_err(|error| Failure::in_file(path, error))?;
    let driver = Driver::Recording(player);
    Ok(Loaded {
        world,
        driver,
        title: title_of(path),
        plan: map.plan,
        map_path: None,
        length: Some(recording.steps()),
        is_sent: false,
    })
}

type Stamp = Option<(SystemTime, u64)>;

fn stamp_of(path: &Option<PathBuf>) -> Stamp {
    let metadata = path.as_ref()?.metadata().ok().filter(|it| it.is_file())?;
    Some((metadata.modified().ok()?, metadata.len()))
}

pub struct Loader {
    /// The input, and the map that it names.
    paths: [Option<PathBuf>; 2],
    /// The files' stamps when they were last loaded, and when they were last checked.
    loaded: [Stamp; 2],
    seen: [Stamp; 2],
    checked_at: Instant,
    overrides: Overrides,
    waiting: Option<Source>,
    loading: Option<JoinHandle<Result<Loaded>>>,
}

impl Loader {
    pub fn watching(input: Option<PathBuf>, overrides: Overrides) -> Self {
        let (loaded, checked_at) = ([stamp_of(&input), None], Instant::now());
        Self {
            paths: [input, None],
            loaded,
            seen: loaded,
            checked_at,
            overrides,
            waiting: None,
            loading: None,
        }
    }

    pub fn watch_too(&mut self, map: Option<PathBuf>) {
        if map != self.paths[1] {
            (self.loaded[1], self.paths[1]) = (stamp_of(&map), map);
        }
    }

    /// Queues a browser's load request, if any, and returns the result of a load that has finished.
    pub fn poll(&mut self, asked: Option<LoadRequest>) -> Option<Result<Loaded>> {
        let asked = asked.map(|request| match request {
            LoadRequest::Open(name, bytes) => Source::Sent(name, bytes),
            LoadRequest::GoBack => Source::Input(self.paths[0].clone()),
        });
        if let Some(source) = asked.or_else(|| self.changed_input()) {
            self.waiting = Some(source);
        }
        if self.loading.is_none() {
            let overrides = self.overrides;
            self.loading = self
                .waiting
                .take()
                .map(|source| std::thread::spawn(move || source.load(overrides)));
        }
        let outcome = self.loading.take_if(|thread| thread.is_finished())?.join();
        let outcome = outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        if let Ok(Loaded { driver: Driver::Scene(_), map_path, .. }) = &outcome {
            self.watch_too(map_path.clone());
        }
        Some(outcome)
    }

    fn changed_input(&mut self) -> Option<Source> {
        if self.checked_at.elapsed() < WATCH_INTERVAL {
            return None;
        }
        self.checked_at = Instant::now();
        let now = self.paths.each_ref().map(stamp_of);
        let is_settled = std::mem::replace(&mut self.seen, now) == now;
        (is_settled && std::mem::replace(&mut self.loaded, now) != now)
            .then(|| Source::Input(self.paths[0].clone()))
    }
}
