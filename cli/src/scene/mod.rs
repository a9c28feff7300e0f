//! A scene: everything that decides a run. It comes from the defaults, a file and the flags.

mod behaviour;
mod demand;
mod demand_tables;
mod file;
mod mistake;
mod position;
mod script;
mod spanned;
mod text;
mod vehicles;

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use glam::DVec2;
use serde::Deserialize;
use throng::behaviour::{Settings, Stimulus};
use throng::demand::Demand;
use throng::{Budgets, City, Corpses, Density, World};

use crate::args::RunArgs;
use crate::failure::Result;
use demand::DemandTables;
use mistake::{Checked, Source};
use script::ScriptTable;
pub use script::{Action, Time, member_name};
use vehicles::VehiclesTable;

const DEFAULT_FRAMES: u32 = 600;
const DEFAULT_FRAME_RATE: f64 = 60.0;
const DEFAULT_HOUR: f32 = 12.0;
const DEFAULT_VIEW_M: f32 = 400.0;
const DEFAULT_FOV_DEG: f32 = 90.0;
const DEFAULT_ALTITUDE_M: f32 = 120.0;
const WALKING_MPS: f64 = 1.4;
const DRIVING_MPS: f64 = 14.0;
const FLYING_MPS: f64 = 30.0;

pub struct Scene {
    pub city: CitySource,
    pub seed: u64,
    pub hour: f32,
    pub day_speed: f32,
    pub frames: u32,
    pub frame_rate: f64,
    pub budgets: Budgets,
    /// Whether ranges grow until the budgets are used.
    pub grow_ranges: bool,
    pub density: Density,
    /// Never empty.
    pub cameras: Vec<CameraGroup>,
    pub vehicles: VehiclesTable,
    pub behaviour: Settings,
    pub cues: Vec<Cue>,
    pub pooled_actors: u32,
    pub corpses: Corpses,
    demand: DemandTables,
    script: Vec<ScriptTable>,
    /// Kept for the mistakes that show only in the city.
    source: Source,
}

/// A stimulus, and when it happens.
#[derive(Clone, Copy)]
pub struct Cue {
    pub at_seconds: f64,
    pub stimulus: Stimulus,
    /// Whether it happens where the first camera then is, rather than at its own position.
    pub is_at_camera: bool,
}

pub enum CitySource {
    Map(PathBuf),
    /// Without a size it grows to fit; without a seed it takes the scene's.
    Generated {
        seed: Option<u64>,
        size_m: Option<f64>,
        block_m: Option<f64>,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, ValueEnum)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum CameraKind {
    #[default]
    Walk,
    Drive,
    Fly,
    Spin,
    Teleport,
}

/// Observers that move alike.
#[derive(Clone, Copy)]
pub struct CameraGroup {
    pub kind: CameraKind,
    pub count: u32,
    /// They start on the lane nearest to this, and not each in a region of its own.
    pub start: Option<DVec2>,
    pub speed_mps: f64,
    pub view_m: f32,
    pub fov_deg: f32,
    /// Applies to `fly` alone.
    pub altitude_m: f32,
}

impl CameraGroup {
    pub fn new(kind: CameraKind) -> Self {
        let speed_mps = match kind {
            CameraKind::Walk | CameraKind::Teleport => WALKING_MPS,
            CameraKind::Drive => DRIVING_MPS,
            CameraKind::Fly => FLYING_MPS,
            CameraKind::Spin => 0.0,
        };
        let altitude_m = if kind == CameraKind::Fly { DEFAULT_ALTITUDE_M } else { 0.0 };
        let (view_m, fov_deg) = (DEFAULT_VIEW_M, DEFAULT_FOV_DEG);
        Self { kind, count: 1, start: None, speed_mps, view_m, fov_deg, altitude_m }
    }
}

/// The scenes that `bench` times. They are part of the program, so that it works from anywhere.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum StandardScene {
    Street,
    City,
    Vista,
    Metropolis,
    Megacity,
}

impl StandardScene {
    fn name_and_text(self) -> (&'static str, &'static str) {
        match self {
            Self::Street => ("street", include_str!("../../../fixtures/street.toml")),
            Self::City => ("city", include_str!("../../../fixtures/city.toml")),
            Self::Vista => ("vista", include_str!("../../../fixtures/vista.toml")),
            Self::Metropolis => ("metropolis", include_str!("../../../fixtures/metropolis.toml")),
            Self::Megacity => ("megacity", include_str!("../../../fixtures/megacity.toml")),
        }
    }

    pub fn name(self) -> &'static str {
        self.name_and_text().0
    }

    pub fn scene(self) -> Result<Scene> {
        let (name, text) = self.name_and_text();
        file::parse(text.into(), Path::new(name))
    }
}

impl Default for Scene {
    fn default() -> Self {
        Self {
            city: CitySource::Generated { seed: None, size_m: None, block_m: None },
            seed: 1,
            hour: DEFAULT_HOUR,
            frames: DEFAULT_FRAMES,
            frame_rate: DEFAULT_FRAME_RATE,
            budgets: Budgets::default(),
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
    /// The scene that the input gives, with the flags laid over it.
    pub fn from_args(args: &RunArgs) -> Result<Self> {
        let is_scene =
            |path: &Path| path.extension().is_some_and(|e| e.eq_ignore_ascii_case("toml"));
        let mut scene = match &args.input {
            Some(path) if is_scene(path) => file::parse(text::read(path)?, path)?,
            Some(path) => Self { city: CitySource::Map(path.clone()), ..Self::default() },
            None => Self::default(),
        };
        scene.seed = args.seed.map_or(scene.seed, |seed| seed.0);
        scene.hour = args.hour.map_or(scene.hour, |hour| hour.0);
        scene.frames = args.frames.map_or(scene.frames, |frames| frames.0);
        scene.set_budgets(
            args.dots.map(|n| n.0),
            args.stubs.map(|n| n.0),
            args.actors.map(|n| n.0),
        );
        for group in &mut scene.cameras {
            if let Some(kind) = args.camera.filter(|&kind| kind != group.kind) {
                // A speed and an altitude belong to the kind that they were given for.
                let CameraGroup { count, start, view_m, fov_deg, .. } = *group;
                *group = CameraGroup { count, start, view_m, fov_deg, ..CameraGroup::new(kind) };
            }
            group.view_m = args.view.map_or(group.view_m, |view| view.0);
        }
        if let Some(observers) = args.observers {
            scene.set_observers(observers.0);
        }
        Ok(scene)
    }

    /// Gives a world the scene's demand, and gives back the script for that world's city.
    pub fn populate(&self, world: &mut World) -> Result<Vec<(Time, Action)>> {
        let mut populate = || {
            let (demand, script) = self.demand_and_script(Some(world.city()))?;
            world.set_demand(demand).map_err(|refusal| self.demand.mistake(&refusal))?;
            Checked::Ok(script)
        };
        populate().map_err(|mistake| mistake.in_file(&self.source))
    }

    /// How many steps the script has.
    pub fn script_length(&self) -> usize {
        self.script.len()
    }

    fn demand_and_script(&self, city: Option<&City>) -> Checked<(Demand, Vec<(Time, Action)>)> {
        let demand = self.demand.demand(city)?;
        let step = |(number, table): (u64, &ScriptTable)| {
            Ok((table.time()?, table.action(number, (&self.demand, &demand), city)?))
        };
        let script = (0..).zip(&self.script).map(step).collect::<Checked<_>>()?;
        Ok((demand, script))
    }

    pub fn map_path(&self) -> Option<&Path> {
        match &self.city {
            CitySource::Map(path) => Some(path),
            CitySource::Generated { .. } => None,
        }
    }

    pub fn observers(&self) -> u32 {
        self.cameras.iter().map(|group| group.count).sum()
    }

    pub fn longest_view_m(&self) -> f32 {
        self.cameras.iter().map(|group| group.view_m).fold(0.0, f32::max)
    }

    fn set_budgets(&mut self, dots: Option<u32>, stubs: Option<u32>, actors: Option<u32>) {
        self.budgets = Budgets::totals(
            dots.unwrap_or(self.budgets.dots.total()),
            stubs.unwrap_or(self.budgets.stubs.total()),
            actors.unwrap_or(self.budgets.actors.total()),
        );
    }

    /// Shares `wanted` among the groups in their present proportions.
    fn set_observers(&mut self, wanted: u32) {
        let present = self.observers();
        let (mut passed, mut given) = (0, 0);
        for group in &mut self.cameras {
            passed += group.count;
            group.count = (passed * wanted).div_ceil(present) - given;
            given += group.count;
        }
        self.cameras.retain(|group| group.count > 0);
    }
}
