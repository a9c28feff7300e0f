//! A scene: the defaults, overridden by a file.

use std::path::{Path, PathBuf};

use glam::DVec2;
use serde::Deserialize;
use throng::behaviour::{Settings, Stimulus};
use throng::demand::Demand;
use throng::{Budgets, City, Corpses, Density, World};

use crate::error::Result;
use crate::file::demand::DemandTables;
use crate::file::mistake::{Checked, Source};
use crate::file::places::PlaceTables;
use crate::file::position::Position;
use crate::file::script::{Action, ScriptTable, Time};
use crate::file::vehicles::VehiclesTable;
use crate::file::{self, text};

const DEFAULT_FRAMES: u32 = 600;
const DEFAULT_FRAME_RATE: f64 = 60.0;
const DEFAULT_HOUR: f32 = 12.0;
const DEFAULT_VIEW_M: f32 = 400.0;
const DEFAULT_FOV_DEG: f32 = 90.0;
const DEFAULT_ALTITUDE_M: f32 = 120.0;
const WALKING_MPS: f64 = 1.4;
const DRIVING_MPS: f64 = 14.0;
const FLYING_MPS: f64 = 30.0;

/// All the settings that determine a run. The default is one walking camera in a generated city, at noon.
pub struct Scene {
    pub(crate) city: CitySource,
    /// Whether the host draws buildings. If so, a generated city includes them.
    pub(crate) buildings: bool,
    pub(crate) places: PlaceTables,
    pub(crate) seed: u64,
    pub(crate) hour: f32,
    pub(crate) day_speed: f32,
    pub(crate) frames: u32,
    pub(crate) frame_rate: f64,
    pub(crate) totals: Totals,
    /// Whether ranges grow until the budgets are used.
    pub(crate) grow_ranges: bool,
    pub(crate) density: Density,
    /// Never empty.
    pub(crate) cameras: Vec<CameraGroup>,
    pub(crate) vehicles: VehiclesTable,
    pub(crate) behaviour: Settings,
    pub(crate) cues: Vec<Cue>,
    pub(crate) pooled_actors: u32,
    pub(crate) corpses: Corpses,
    pub(crate) demand: DemandTables,
    pub(crate) script: Vec<ScriptTable>,
    /// Kept to report errors that are only found once the city exists.
    pub(crate) source: Source,
}

/// The budgets that the user has set. Unset budgets scale with the number of observers.
#[derive(Clone, Copy, Default)]
pub struct Totals {
    pub dots: Option<u32>,
    pub stubs: Option<u32>,
    pub actors: Option<u32>,
}

/// A stimulus, and when it happens.
#[derive(Clone, Copy)]
pub struct Cue {
    pub at_seconds: f64,
    pub stimulus: Stimulus,
    /// Whether the stimulus happens at the first camera's position instead of its own.
    pub is_at_camera: bool,
}

pub enum CitySource {
    Map(PathBuf),
    /// Without a size, the city grows to fit the scene. Without a seed, it uses the scene's seed.
    Generated {
        seed: Option<u64>,
        size_m: Option<f64>,
        block_m: Option<f64>,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "docs would become the program's help")]
pub enum CameraKind {
    #[default]
    Walk,
    Drive,
    Fly,
    Spin,
    Teleport,
    // A path needs points, which only a scene file can provide.
    #[cfg_attr(feature = "clap", value(skip))]
    Path,
}

/// Observers with the same camera settings.
#[derive(Clone)]
pub struct CameraGroup {
    pub kind: CameraKind,
    pub count: u32,
    /// If set, all start on the lane nearest to this point, instead of each in its own region.
    pub start: Option<DVec2>,
    pub speed_mps: f64,
    pub view_m: f32,
    pub fov_deg: f32,
    /// Only for `fly` cameras.
    pub altitude_m: f32,
    pub body_m: Option<[f32; 2]>,
    /// `points` and `is_loop` are only for `path` cameras.
    pub points: Vec<Position>,
    pub is_loop: bool,
}

impl CameraGroup {
    pub fn new(kind: CameraKind) -> Self {
        let speed_mps = match kind {
            CameraKind::Walk | CameraKind::Teleport => WALKING_MPS,
            CameraKind::Drive | CameraKind::Path => DRIVING_MPS,
            CameraKind::Fly => FLYING_MPS,
            CameraKind::Spin => 0.0,
        };
        let altitude_m = if kind == CameraKind::Fly { DEFAULT_ALTITUDE_M } else { 0.0 };
        let (view_m, fov_deg) = (DEFAULT_VIEW_M, DEFAULT_FOV_DEG);
        Self {
            kind,
            count: 1,
            start: None,
            speed_mps,
            view_m,
            fov_deg,
            altitude_m,
            body_m: None,
            points: Vec::new(),
            is_loop: false,
        }
    }
}

impl Default for Scene {
    fn default() -> Self {
        Self {
            city: CitySource::Generated { seed: None, size_m: None, block_m: None },
            buildings: false,
            places: PlaceTables::default(),
            seed: 1,
            hour: DEFAULT_HOUR,
            frames: DEFAULT_FRAMES,
            frame_rate: DEFAULT_FRAME_RATE,
            totals: Totals::default(),
            grow_ranges: true,
            density: Density::default(),
            cameras: vec![CameraGroup::new(CameraKind::default())],
            vehicles: VehiclesTable::default(),
            behaviour: Settings::default(),
            cues: Vec::new(),
            day_speed: 1.0,
            pooled_actors: 0,
            corpses: Corpses::default(),
            demand: DemandTables::default(),
            script: Vec::new(),
            source: Source::default(),
        }
    }
}

impl Scene {
    /// Reads a scene file, whose name must end in `.toml`. Any other file is treated as a map, and gives the
    /// default scene in that city.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        match path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("toml")) {
            true => Self::parse(&text::read(path)?, path),
            false => Ok(Self { city: CitySource::Map(path.into()), ..Self::default() }),
        }
    }

    /// Parses the bytes of a scene file. `path` is used in error messages, and map paths are relative to its folder.
    pub fn parse(bytes: &[u8], path: impl AsRef<Path>) -> Result<Self> {
        file::parse(text::decode(bytes, path.as_ref())?, path.as_ref())
    }

    /// The path of the scene's map, or `None` if the city is generated.
    pub fn map_path(&self) -> Option<&Path> {
        match &self.city {
            CitySource::Map(path) => Some(path),
            CitySource::Generated { .. } => None,
        }
    }

    /// The number of steps in a run.
    pub fn frames(&self) -> u32 {
        self.frames
    }

    /// Steps per simulated second.
    pub fn frame_rate(&self) -> f64 {
        self.frame_rate
    }

    /// The number of cameras, which is at least one.
    pub fn observers(&self) -> u32 {
        self.cameras.iter().map(|group| group.count).sum()
    }

    /// The names of the scene's response levels, in order.
    pub fn responder_names(&self) -> impl Iterator<Item = &str> {
        self.demand.responders.iter().map(|table| table.name.get_ref().as_str())
    }

    /// Sets the scene's demand on a world, and returns the script resolved against that world's city.
    pub(crate) fn populate(&self, world: &mut World) -> Result<Vec<(Time, Action)>> {
        let mut populate = || {
            let (demand, script) = self.demand_and_script(Some(world.city()))?;
            world.set_demand(demand).map_err(|refusal| self.demand.mistake(&refusal))?;
            Checked::Ok(script)
        };
        populate().map_err(|mistake| mistake.in_file(&self.source))
    }

    /// The number of actions in the script.
    pub(crate) fn script_length(&self) -> usize {
        self.script.len()
    }

    pub(crate) fn demand_and_script(
        &self,
        city: Option<&City>,
    ) -> Checked<(Demand, Vec<(Time, Action)>)> {
        let demand = self.demand.demand(city)?;
        let step = |(number, table): (u64, &ScriptTable)| {
            Ok((table.time()?, table.action(number, (&self.demand, &demand), city)?))
        };
        let script = (0..).zip(&self.script).map(step).collect::<Checked<_>>()?;
        Ok((demand, script))
    }

    pub(crate) fn longest_view_m(&self) -> f32 {
        self.cameras.iter().map(|group| group.view_m).fold(0.0, f32::max)
    }

    pub(crate) fn set_budgets(
        &mut self,
        dots: Option<u32>,
        stubs: Option<u32>,
        actors: Option<u32>,
    ) {
        let old = self.totals;
        self.totals = Totals {
            dots: dots.or(old.dots),
            stubs: stubs.or(old.stubs),
            actors: actors.or(old.actors),
        };
    }

    /// The parked-car budget follows the stub budget. The other vehicle budgets follow the actor budget.
    pub(crate) fn budgets(&self) -> Budgets {
        let Totals { dots, stubs, actors } = self.totals;
        let set = Budgets::totals(dots.unwrap_or(0), stubs.unwrap_or(0), actors.unwrap_or(0));
        let grown = Budgets::default().for_observers(self.observers());
        let source = |total: Option<u32>| if total.is_some() { set } else { grown };
        let mut budgets = source(actors);
        budgets.dots = source(dots).dots;
        (budgets.stubs, budgets.parked_cars) = (source(stubs).stubs, source(stubs).parked_cars);
        budgets
    }

    /// The maximum number of people that the script kills in a day.
    pub(crate) fn killings(&self) -> u32 {
        self.script.iter().map(ScriptTable::killings).fold(0, u32::saturating_add)
    }
}

impl std::fmt::Debug for Scene {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Scene").field("path", &self.source.path).finish_non_exhaustive()
    }
}
